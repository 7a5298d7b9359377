"""A human participant and an agent complete the identical experiment."""

import math
from pathlib import Path

import numpy as np
import pytest

from yokelab.human import clock
from yokelab.protocols.battery import Battery
from yokelab.runner import load_protocol, run
from yokelab.simulation.replay import list_changed_scores, replay_trials

SHORT_OVERRIDES = {
    "acce": {
        "design.repetitions": 1,
        "design.blocks": 1,
        "design.practice": {"trials": 2},
        "design.factors": {"distractor": ["left"]},
        "design.max_run": None,
    },
    "rhi": {
        "design.repetitions": 1,
        "design.blocks": 1,
        "rhi.duration_s": 4,
        "rhi.probes": 1,
        "agent.model": "causal_inference",
    },
}
STUDIES_DIRECTORY = Path(__file__).parents[2] / "examples/studies"
SHORT_RHI_OVERRIDES = {"rhi.duration_s": 2, "rhi.probes": 1, "agent.model": "causal_inference"}
STUDY_OVERRIDES = {
    "questionnaire": {},
    "patients": {"design.factors.stimulation": ["sync"]},
    "distances": {"design.factors.offset_cm": [10, 20], "design.factors.stimulation": ["async", "none"]},
    "objects": {"design.factors.stimulation": ["sync"]},
    "window": {"design.factors.delay_s": [-0.25, 0.25], "design.repetitions": 1},
    "staircase": {"design.repetitions": 3}
    | {
        f"design.staircases.touch_{name}.{key}": value
        for name in ("late", "early")
        for key, value in (("reversals", 2), ("skip_reversals", 0))
    },
}


def set_up_acce_participant(lab):
    """Simulate a participant who reaches along a curve, makes errors and has one false start."""
    rng, state = np.random.default_rng(1), {"bottle": math.inf, "frames": 0}

    def move_pointer(display):
        state["frames"] = state["frames"] + 1 if display.find_shapes("grey") else 0
        state["bottle"] = min(state["bottle"], clock.now()) if display.find_shapes("seagreen") else math.inf
        reach_fraction = np.clip((clock.now() - state["bottle"] - 0.33) / 0.7, 0, 1) ** 2
        if lab.touch_count == 4 and state["frames"] == 15 and "jumped" not in state:
            state["jumped"] = reach_fraction = 0.2
        inverted = any(bottle.rotation_deg for bottle in display.find_shapes("seagreen"))
        display.move_pointer((-3 if inverted else 3) * min(2 * reach_fraction, 1), -10 + 15 * reach_fraction)

    lab.on_frame = move_pointer
    lab.respond_to_touch = lambda display, pulse: display.press_key(
        rng.choice(["left", "right"]), pulse.time + rng.uniform(0.3, 0.9)
    )
    return lab.write_rig(screen={"width_cm": 60, "hand_cm": [0, -10], "scale": 0.5})


def set_up_rhi_participant(lab):
    rng, lab.keys = np.random.default_rng(1), {}
    lab.on_frame = lambda display: (
        rng.random() < 0.05 and display.move_pointer(rng.uniform(-15, 15), -2.7, click=True)
    )
    return lab.write_rig(touch={"hand": {"serial": "a", "line": 1, "latency_s": 0.03}}, keys={})


@pytest.mark.parametrize(
    ("task", "set_up_participant"), [("acce", set_up_acce_participant), ("rhi", set_up_rhi_participant)]
)
def test_collect_uses_agent_plan_and_replays_to_same_events_and_scores(lab, task, set_up_participant):
    protocol = load_protocol(task, SHORT_OVERRIDES[task])
    human_data = lab.collect(protocol=protocol, rig=set_up_participant(lab), slot=2)
    agent_data = run(protocol, lab.directory / "agents", subjects=2)

    hashes = agent_data.participants.set_index("slot")["plan_hash"]
    assert hashes[2] == human_data.participants["plan_hash"].item() != hashes[1]
    declaration = protocol.paradigm.declaration
    order = ["trial", "block", "practice", *declaration.factors]
    planned = [
        dataset.query("attempt == 1")[order].to_numpy().tolist()
        for dataset in (human_data.trials, agent_data.trials.query("subject == '002'"))
    ]
    assert planned[0] == planned[1]
    assert set(human_data.trials["status"]) == ({"ok", "false_start"} if task == "acce" else {"ok"})

    assert_replay_matches(protocol, human_data, lab.directory)
    row, replayed_tables = next(replay_trials(human_data, protocol))
    column = declaration.measures[0].column
    assert list_changed_scores({**row, column: 99.0}, replayed_tables, protocol) == [column]


@pytest.mark.integration
@pytest.mark.parametrize("study", STUDY_OVERRIDES)
def test_collect_and_run_give_same_trials_for_each_study(lab, study):
    protocol = load_protocol(
        STUDIES_DIRECTORY / f"{study}.yaml", SHORT_RHI_OVERRIDES | STUDY_OVERRIDES[study]
    )
    session = protocol.sessions[-1]
    given_factors = Battery.from_protocol(protocol).given_factors
    levels = {name: protocol.layout.get_group(4)[name] for name in given_factors}
    human_data = lab.collect(
        protocol=protocol, rig=set_up_rhi_participant(lab), slot=4, session=session, levels=levels
    )
    agent_data = run(protocol, lab.directory / "agents", subjects=4)
    assert agent_data.sittings["plan_hash"].iloc[-1] == human_data.sittings["plan_hash"].item()
    assert set(human_data.trials["status"]) == {"ok"}
    yoked_data = assert_replay_matches(protocol, human_data, lab.directory)
    stimuli = [
        dataset.events.query("event == 'stimulus'")[["trial", "stimulus"]]
        .fillna("")
        .sort_values(["trial", "stimulus"])
        for dataset in (human_data, yoked_data)
    ]
    assert stimuli[0].to_numpy().tolist() == stimuli[1].to_numpy().tolist()


def assert_replay_matches(protocol, human_data, directory):
    """Assert that a yoked agent gets the same stimulus delays, and that a replay gives the stored scores."""
    yoked_data = run(protocol, directory / "twins", yoke=human_data.path)
    human_events, yoked_events = (
        dataset.events.query("not contingent").sort_values(["trial", "attempt", "trial_type", "planned"])
        for dataset in (human_data, yoked_data)
    )
    lags = [(table["delivered"] - table["planned"]).tolist() for table in (human_events, yoked_events)]
    assert len(human_events) and lags[1] == pytest.approx(lags[0], abs=1e-6)

    for row, replayed_tables in replay_trials(human_data, protocol):
        assert list_changed_scores(row, replayed_tables, protocol) == []
        events = human_data.events.query(f"trial == {row['trial']} and attempt == {row['attempt']}")
        key_columns = ["event", "trial_type", "value"]
        events, replayed = (
            table.round(6).sort_values(["delivered", *key_columns])
            for table in (events, replayed_tables.events)
        )
        assert replayed[key_columns].to_numpy().tolist() == events[key_columns].to_numpy().tolist()
        # An immediate request follows the tick, which is up to one frame later for a participant.
        tolerance_s = np.where(events["contingent"], 1 / 60 + 0.005, 2e-6)
        assert not (np.abs(replayed["planned"].to_numpy() - events["planned"].to_numpy()) > tolerance_s).any()
    return yoked_data
