import itertools
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yokelab.paradigms import Agenda, InputError
from yokelab.paradigms.design.ordering import make_latin_square_row, shuffle_with_max_run
from yokelab.runner import load_protocol


def load_plan(name="acce", slot=1, **design):
    return load_protocol(name, {f"design.{key}": value for key, value in design.items()}).plan(slot)


def get_max_run_length(values):
    return max(len(list(group)) for _, group in itertools.groupby(values))


@given(
    st.integers(1, 3),
    st.integers(1, 3),
    st.sampled_from(["shuffle", "latin_square", "fixed"]),
    st.integers(1, 500),
)
def test_plan_balances_cells_within_each_block(blocks, repetitions_per_block, order, slot):
    trials = load_plan(
        slot=slot, blocks=blocks, repetitions=blocks * repetitions_per_block, order=order
    ).trials
    counts = Counter((trial.block, *trial.cell.values()) for trial in trials if not trial.practice)
    assert len(counts) == 24 * blocks
    assert set(counts.values()) == {repetitions_per_block}
    assert [trial.number for trial in trials] == list(range(1, len(trials) + 1))


@given(
    st.lists(st.integers(2, 3), min_size=1, max_size=3), st.integers(1, 6), st.integers(2, 5), st.integers()
)
def test_shuffle_with_max_run_preserves_cells_and_respects_limit(sizes, repetitions, limit, seed):
    cells = list(itertools.product(*(map(str, range(size)) for size in sizes))) * repetitions
    order = shuffle_with_max_run(cells, limit, random.Random(seed))
    assert sorted(order) == sorted(cells)
    assert max(map(get_max_run_length, zip(*order, strict=True))) <= limit


def test_plan_rejects_infeasible_max_run():
    with pytest.raises(InputError, match="max_run"):
        load_plan(max_run=1)


@pytest.mark.parametrize("size", [2, 3, 6, 7])
def test_make_latin_square_row_balances_positions_and_successors(size):
    rows = [make_latin_square_row(range(size), row) for row in range(size * (1 + size % 2))]
    position_counts = Counter((position, item) for row in rows for position, item in enumerate(row))
    successors = Counter(pair for row in rows for pair in itertools.pairwise(row))
    assert (len(position_counts), len(set(position_counts.values()))) == (size * size, 1)
    assert (len(successors), len(set(successors.values()))) == (size * (size - 1), 1)


def test_plan_block_by_is_constant_per_block_and_counterbalanced():
    def list_block_levels(slot):
        trials = load_plan("rhi", slot, block_by="stimulation", blocks=2).trials
        return list(dict.fromkeys((trial.block, trial.cell["stimulation"]) for trial in trials))

    assert list_block_levels(1) == [(1, "sync"), (2, "async")]
    assert list_block_levels(2) == [(1, "async"), (2, "sync")]


def test_plan_hash_depends_only_on_paradigm_design_seed_and_slot():
    def compute_hash(overrides, slot=3):
        return load_protocol("rhi", overrides).plan(slot).hash

    unrelated = {"agent.model": "causal_inference", "simulation.subjects": 7, "name": "other"}
    assert compute_hash(unrelated) == compute_hash({})
    changed = [{}, {"seed": 1}, {"rhi.offset_cm": 10}, {"design.repetitions": 10}]
    assert len({*map(compute_hash, changed), compute_hash({}, slot=4)}) == 5


def test_agenda_repeats_invalid_trials_at_block_end_up_to_limit():
    agenda, completed = Agenda(load_plan(practice={"trials": 0})), []
    while agenda.pending:
        trial = agenda.pending[0]
        agenda.record_result(trial, {"status": "false_start" if trial.number == 2 else "miss"})
        completed.append((trial.number, trial.attempt))
    assert completed[47:51] == [(48, 1), (2, 2), (2, 3), (49, 1)]
    assert len(completed) == 146


@pytest.mark.parametrize(
    ("first_correct_round", "rounds", "passed"), [(1, 1, True), (2, 2, True), (9, 3, False)]
)
def test_agenda_repeats_practice_until_passed(first_correct_round, rounds, passed):
    agenda, count = Agenda(load_plan()), 0
    while (trial := agenda.pending[0]).practice:
        agenda.record_result(
            trial, {"status": "ok", "correct": np.bool_(trial.attempt >= first_correct_round)}
        )
        count += 1
    assert (count, agenda.practice_passed) == (12 * rounds, passed)


def test_plan_crosses_block_order_with_latin_square_order():
    design = {
        "block_by": "stimulation",
        "blocks": 2,
        "order": "latin_square",
        "factors.position": ["left", "right"],
    }
    first_cells = {tuple(load_plan("rhi", slot, **design).trials[0].cell.values()) for slot in range(1, 5)}
    assert len(first_cells) == 4
