"""A subject's trial plan, which depends only on the paradigm, design, seed, slot and session."""

import hashlib
import itertools
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ...numerics import key_of, stream_of
from ..contract import Batch, Paradigm, Trial
from ..declaration import Level
from .cell_layout import Changes
from .layout import DesignLayout
from .ordering import (
    Levels,
    count_latin_square_rows,
    make_latin_square_row,
    shuffle_items,
    shuffle_with_max_run,
)
from .settings import SESSION, Design


@dataclass(frozen=True)
class Plan:
    """The ordered trials of one session, with their random values."""

    layout: DesignLayout
    seed: int
    slot: int
    session: str | None
    trials: tuple[Trial, ...]
    hashed_settings: Mapping[str, Any]
    """The settings that are included in the hash: those that differ from their defaults."""

    @property
    def design(self) -> Design:
        """The protocol's `design` section."""
        return self.layout.design

    @property
    def group(self) -> Mapping[str, Level]:
        """The subject's level of each between-subject factor."""
        return self.layout.get_group(self.slot)

    @cached_property
    def paradigm(self) -> Paradigm[Any]:
        """The paradigm with this subject's body. Individual trials may change other settings."""
        return self.paradigm_of(self.trials[0])

    def paradigm_of(self, trial: Trial) -> Paradigm[Any]:
        """Return the paradigm with the settings of `trial`."""
        return self.layout.get_variant(trial.changes)

    def start(self, trials: Sequence[Trial]) -> Batch:
        """Create a batch of `trials`, which must have the same `batch_changes`."""
        return self.layout.get_variant(self.batch_changes(trials[0])).start(trials)

    def batch_changes(self, trial: Trial) -> Changes:
        """Return the changed settings of `trial` that apply to its whole batch."""
        return self.layout.get_batch_changes(trial.changes)

    def adapted(self, trial: Trial, changes: Changes) -> Trial:
        """Return `trial` with `changes` applied and its random values redrawn for the new settings."""
        changes = {**trial.changes, **changes}
        rng = stream_of(
            *_make_stream_prefix(self.design, self.seed, self.slot, self.session), "adapted", trial.number
        )
        return replace(trial, changes=changes, draws=self.layout.get_variant(changes).draw(trial.cell, rng))

    def noise_key(self, trial: Trial) -> int:
        """Return the key of a simulated subject's noise stream in `trial`."""
        return key_of(
            *_make_stream_prefix(self.design, self.seed, self.slot, self.session), trial.number, trial.attempt
        )

    @cached_property
    def hash(self) -> str:
        """A digest that is equal for two plans only if they have the same trials and settings."""
        trials = [(trial.block, trial.cell, trial.draws) for trial in self.trials]
        content = [self.layout.paradigm.declaration.task, self.hashed_settings, trials]
        if self.design.conditions or self.design.staircases:
            content.append(self.design.model_dump(mode="json", include={"conditions", "staircases"}))
        if self.design.from_tasks:
            content.append(self.design.model_dump(mode="json", include={"from_tasks"}))
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def make_plan(
    paradigm: Paradigm[Any], design: Design, seed: int, slot: int, session: str | None = None
) -> Plan:
    """Generate the trials of one session.

    Args:
        paradigm: The paradigm, with its settings.
        design: The design, which defines the trials and their order.
        seed: The protocol's random seed.
        slot: The counterbalancing slot, counted from 1.
        session: The session label, in a study with several sessions.

    Returns:
        The plan, which is identical for a human participant and for an agent.
    """
    return make_plan_from_layout(DesignLayout(paradigm, design), seed, slot, session)


def make_plan_from_layout(layout: DesignLayout, seed: int, slot: int, session: str | None = None) -> Plan:
    """Generate a plan as `make_plan` does, from a `layout` that is already validated."""
    design, levels = layout.design, layout.within
    stream_prefix = _make_stream_prefix(design, seed, slot, session)
    cells: list[Levels] = list(itertools.product(*levels.values()))
    rng = stream_of(*stream_prefix, "practice")
    rounds = range(math.ceil(design.practice.trials / len(cells)))
    practice = [cell for _ in rounds for cell in shuffle_items(cells, rng)][: design.practice.trials]

    index_in_group = (slot - 1) // len(layout.groups)  # so that each group is counterbalanced separately
    block_types = [cells]
    if design.block_by:
        factor_index = list(levels).index(design.block_by)
        order = make_latin_square_row(levels[design.block_by], index_in_group)
        block_types = [[cell for cell in cells if cell[factor_index] == level] for level in order]
    blocks = [
        _order_block(block_types, design, stream_prefix, index_in_group, block)
        for block in range(design.blocks)
    ]

    constant_levels = {**layout.get_group(slot), **({SESSION: session} if session else {})}
    resolved_cells = {}
    for cell in cells:
        cell_levels = layout.complete_cell({**dict(zip(levels, cell, strict=True)), **constant_levels})
        changes = layout.get_changes(cell_levels)
        variant = layout.get_variant(changes)
        resolved_cells[cell] = (
            cell_levels,
            variant.settings.model_dump(mode="json", include=set(changes)),
            variant,
        )
    trials: list[Trial] = []
    for block, block_cells in enumerate([practice, *blocks]):
        rng = stream_of(*stream_prefix, "draws", block)
        for position, cell in enumerate(block_cells, 1):
            cell_levels, changes, paradigm = resolved_cells[cell]
            draws = paradigm.draw(cell_levels, rng)
            trials.append(
                Trial(len(trials) + 1, block, cell_levels, draws, 1, changes, position == len(block_cells))
            )
    return Plan(layout, seed, slot, session, tuple(trials), layout.paradigm.hashed_settings)


def _make_stream_prefix(design: Design, seed: int, slot: int, session: str | None) -> tuple[int | str, ...]:
    """Return the prefix of the names of the random streams of one task in one session."""
    scopes = [f"session {session}"] if session else []
    return seed, slot, *scopes, *([f"task {design.task.name}"] if design.task else [])


def _order_block(
    block_types: list[list[Levels]],
    design: Design,
    stream_prefix: tuple[int | str, ...],
    index_in_group: int,
    block: int,
) -> list[Levels]:
    cells = block_types[block % len(block_types)]
    repetitions = design.repetitions * len(block_types) // design.blocks
    if design.order == "latin_square":
        # Slots cycle through all block orders before they advance to the next row, so that block order and
        # trial order are crossed.
        first_row = (
            index_in_group // count_latin_square_rows(len(block_types))
            + block // len(block_types) * repetitions
        )
        return [
            cell
            for row in range(first_row, first_row + repetitions)
            for cell in make_latin_square_row(cells, row)
        ]
    if design.order == "fixed":
        return cells * repetitions
    rng = stream_of(*stream_prefix, "order", block)
    if design.max_run is None:
        return shuffle_items(cells * repetitions, rng)
    return shuffle_with_max_run(cells * repetitions, design.max_run, rng)
