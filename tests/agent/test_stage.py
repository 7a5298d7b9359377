"""Tests of what a paradigm receives from an agent: the body's signals, and not the agent's internal state."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from yokelab.agent import SimpleAgent
from yokelab.agent.registry import AGENTS
from yokelab.paradigms import Column, Question
from yokelab.runner import load_protocol

RHI_OVERRIDES = {"rhi.duration_s": 2, "design.repetitions": 1, "design.blocks": 1}
TASK_OVERRIDES = {
    "rhi": RHI_OVERRIDES,
    "reaching": {"reaching.duration_s": 0.4, "design.repetitions": 1},
    "acce": {"design.repetitions": 1, "design.blocks": 1},
}


@pytest.mark.parametrize("task", TASK_OVERRIDES)
def test_simulate_scores_trials_independently_of_agent_signals(subject_simulator, task):
    protocol = load_protocol(task, TASK_OVERRIDES[task])
    names = {name for agent in AGENTS.values() for name in agent.signals}
    names |= {joint.name for joint in protocol.paradigm.body.joints}

    class Misreporting(protocol.agent):
        def step(self, senses):
            return replace(super().step(senses), signals=dict.fromkeys(names, 99.0 + 0 * senses.active))

    section = protocol.resolved()["agent"] | {"model": Misreporting}
    expected, actual = (subject_simulator(protocol, change)[0].trials for change in ({}, {"agent": section}))
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)


class AnsweringAgent(SimpleAgent):
    def act(self, moment):
        if any(isinstance(event.stimulus, Question) for event in moment.events):
            self.respond("answer", 0)


class ActingPusher(AnsweringAgent):
    action_names = ("acceleration",)

    def start_trial(self):
        self.set_action("acceleration", (10, 0))


class SignallingPusher(AnsweringAgent):
    signals = dict.fromkeys(("shoulder_acceleration", "elbow_acceleration"), Column(description=""))
    shoulder_acceleration, elbow_acceleration = 10.0, 0.0


@pytest.mark.parametrize("agent", [ActingPusher, SignallingPusher])
def test_simulated_stage_records_force_of_held_arm(subject_simulator, agent):
    tables = subject_simulator("rhi", RHI_OVERRIDES | {"agent.model": agent})[0]
    lever_m = 0.3595 * np.cos(np.radians(31.218))
    assert tables.trials["attempted_acceleration"].to_numpy() == pytest.approx(lever_m * np.radians(10))
    assert tables.traces["body"]["shoulder_acceleration"].unique().tolist() == [10]
    assert "shoulder_deg" not in tables.traces["body"]


def test_simulated_stage_passes_threat_signal_to_paradigm(subject_simulator):
    class Startled(AnsweringAgent):
        signals = {"conductance_us": Column(description="Skin conductance.")}  # noqa: RUF012
        conductance_us = 2.0

        def act(self, moment):
            super().act(moment)
            self.conductance_us += 0.5 * sum(event.channel == "threat" for event in moment.events)

    tables = subject_simulator("rhi", RHI_OVERRIDES | {"agent.model": Startled, "rhi.threat": {}})[0]
    assert tables.trials["threat_response"].tolist() == [0.5] * 6
