"""An agent that operates the rig: it gets the delivered stimuli and responds by keys and pointer."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...agent.contract import Act, Agent, NoAgent, Senses
from ...agent.environments.world import BuiltInWorld
from ...agent.stage import SimulatedStage
from ...dataset.recorder import TrialRecorder
from ...human.display import PointerEvent
from ...human.session.context import FlowContext
from ...human.session.forms import make_keystroke
from ...human.session.scene import Scene
from ...human.session.stage import HumanStage
from ...numerics import IntArray, Noise
from ...paradigms.contract import Trial
from ...paradigms.design.plan import Plan
from ...paradigms.messages import Request, Response, Tick
from ...paradigms.primitives import render_stimulus
from ...protocols.protocol import Protocol
from ...simulation.loop import run_trial_loop
from ...simulation.simulate import begin_batch, make_subject
from ...support.settings import Settings

_NOT_FINISHED = np.zeros(1, bool)
_NO_RESPONSE = ("", np.inf, 0.0)
"""The sentinel action, time and value that mean that no response is pending."""


class _GuessingAgent(Agent[Settings]):
    """A random responder for a paradigm that has no agent.

    It answers each question. It selects a random option 0.5 s after a touch, or else 1.5 s after the last
    stimulus.
    """

    Parameters = Settings

    def begin(self, subject_of_row: IntArray, noise: Noise) -> None:
        self._noise = noise
        self._next_response = _NO_RESPONSE
        self._was_touched = False

    def step(self, senses: Senses) -> Act:
        for percept in senses.percepts:
            rendered = render_stimulus(percept.stimulus)
            time = float(percept.time[0])
            uniform_draw = float(self._noise.uniform("guess", round(1000 * time))[0, 0])
            actions = [(name, len(options)) for name, options in self.situation.actions.items() if options]
            if question := rendered.question:
                self._next_response = (
                    "answer",
                    time + 1,
                    question.low + uniform_draw * (question.high - question.low),
                )
            elif actions and not self._was_touched:
                self._was_touched = rendered.touch_site is not None
                self._next_response = (
                    actions[0][0],
                    time + (0.5 if self._was_touched else 1.5),
                    int(uniform_draw * actions[0][1]),
                )
        action, time, value = self._next_response
        if time > senses.time:
            return Act()
        self._next_response = _NO_RESPONSE
        self._was_touched = False
        return Act(responses=[Response(action, np.zeros(1, int), np.array([time]), np.array([value], float))])


def get_agent_class(protocol: Protocol) -> type[Agent[Any]]:
    """Return the agent of `protocol`, or one that guesses if it has none."""
    return _GuessingAgent if protocol.agent is NoAgent else protocol.agent


class Autopilot:
    """Responds at the rig with the agent that `run` would simulate in the same slot."""

    def __init__(self, protocol: Protocol, plan: Plan, history: list["Autopilot"]) -> None:
        """Create the agent of one task. `history` is shared by a session's tasks, and has their turns."""
        self._history = history
        self._initial_state: dict[str, float] = {}
        self._protocol = protocol
        self._plan = plan
        self._situation = protocol.situation_of(plan.slot)
        subject = make_subject(protocol, plan.slot, session=plan.session)
        agent_class = get_agent_class(protocol)
        agent_class.check(subject.parameters, self._situation)
        # A warm-up trial loads and compiles code that would otherwise stall the first frames.
        self._agent = agent_class([subject.parameters], self._situation)
        trial = subject.plan.trials[0]
        self._reset_agent(trial)
        run_trial_loop(
            TrialRecorder(plan.start([trial]), protocol.declaration, None, False), self._simulated_stage
        )
        self._agent = agent_class([subject.parameters], self._situation)

    def _reset_agent(self, trial: Trial) -> None:
        body = self._plan.paradigm_of(trial).body
        noise = Noise([self._plan.noise_key(trial)])
        begin_batch(self._agent, np.zeros(1, int), noise, [self._initial_state])
        self._simulated_stage = SimulatedStage(
            self._agent, BuiltInWorld(replace(self._situation, body=body), 1), noise
        )
        self._time = 0.0
        self._pending_requests: list[Request] = []

    def start_trial(self, trial: Trial, context: FlowContext, scene: Scene) -> None:
        """Reset the agent for `trial` and move the pointer to the body's start posture."""
        if self._history[-1:] != [self]:
            state = self._history[-1]._agent.get_state() if self._history else {}
            self._initial_state = {name: float(values[0]) for name, values in state.items()}
            self._history.append(self)
        self._reset_agent(trial)
        self._context = context
        self._scene = scene
        self._move_pointer({joint.name: joint.start for joint in scene.body.joints})

    def advance_agent(self, stage: HumanStage, tick: Tick) -> None:
        """Step the agent up to `tick.time`, and inject its movements and responses as input events."""
        protocol = self._protocol
        self._pending_requests += [
            Request((delivery.cue,), delivery.rows, delivery.time) for delivery in tick.deliveries
        ]
        while self._time + protocol.step_s <= tick.time:
            agent_tick = self._simulated_stage.step(self._pending_requests, _NOT_FINISHED)
            self._pending_requests = []
            self._time = agent_tick.time
            for sample in agent_tick.samples:
                if sample.recording == "body":
                    self._move_pointer({name: float(values[0]) for name, values in sample.signals.items()})
            for response in agent_tick.responses:
                time = stage.trial_start + float(response.time[0])
                value = float(response.value[0])
                if options := protocol.paradigm.declaration.actions.get(response.action):
                    rig = self._context.rig
                    self._context.inject_events(
                        make_keystroke(str(rig.keys[options[int(value)]]), time + rig.key_latency_s)
                    )
                elif form := stage.screen.form:
                    self._context.inject_events(form.simulate_response(response.action, value, time))

    def _move_pointer(self, posture: dict[str, float]) -> None:
        if self._scene.body.is_tracked:
            self._context.inject_events(
                [PointerEvent(*self._scene.posture_to_pointer(posture), self._context.time)]
            )
