"""The generic agent of a `ChoiceModel`, which reports the touched finger while a light distracts it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ..models.declaration import ChoiceModel as ChoiceModel
from ..numerics import BoolArray, FloatArray, IntArray
from ..paradigms.stimuli import Shape, Touch
from ..paradigms.tasks.cce import CrossmodalCongruency
from .contract import Act, Senses
from .declared import DeclaredAgent
from .likelihood import Likelihood
from .motor.parameters import ReachParameters
from .motor.reacher import Reacher
from .response_schedule import ResponseSchedule
from .response_time_likelihood import ChoiceLikelihood

if TYPE_CHECKING:
    from ..numerics import Noise


class _DelegatingReacher(Reacher[ReachParameters]):
    """A reacher that takes each decision from `sample_responses(rows, congruency)`."""

    sample_responses: Callable[[IntArray, FloatArray], tuple[FloatArray, BoolArray]]

    def decide(self, senses: Senses, open_rows: BoolArray) -> Mapping[str, FloatArray]:
        if len(rows := np.flatnonzero(open_rows)):
            touch, light = self.stimuli[rows].T
            time, is_correct = self.sample_responses(rows, touch * light * self.index_side(rows))
            self.choose(rows, np.where(is_correct, touch, -touch), time)
        return {}


class ChoiceAgent(DeclaredAgent):
    """An agent that samples its response from `model` at touch onset. A subclass only sets `model`.

    With a resting hand, a light is congruent if it is at the touched finger. With a hand that can move, the
    agent reaches with the default `ReachParameters`, and a light is congruent if it is on the side where the
    touched finger will land.
    """

    model: ClassVar[ChoiceModel]  # pyright: ignore[reportIncompatibleVariableOverride]
    tasks = ("acce",)
    paradigms = (CrossmodalCongruency,)
    """A plain table is fitted with the timeout of the first task, as it is by the other aCCE agents."""
    sees = ()

    @classmethod
    def get_likelihood_base(cls) -> type[Likelihood] | None:
        return ChoiceLikelihood if cls.model.compute_likelihoods else None

    def begin(self, subject_of_row: IntArray, noise: "Noise") -> None:
        subjects, self._unit = np.unique(subject_of_row, return_inverse=True)
        self._values = self.each_number(subjects)
        self._uniforms = noise.uniform("decision", width=self.model.uniform_count)
        self._responses: dict[float, tuple[FloatArray, BoolArray]] = {}
        """The responses of all rows, by congruency. One call for all rows is faster than one in each step."""
        ((action, self._fingers),) = self.situation.actions.items()
        self._schedule = ResponseSchedule(action, len(subject_of_row))
        self._light_side = np.zeros(len(subject_of_row))
        """+1 after a light at the second of `_fingers`, and −1 after a light at the first."""
        self._reacher = None
        if self.situation.body.joints:
            self._reacher = _DelegatingReacher([ReachParameters(non_decision_s=0)], self.situation)
            self._reacher.sample_responses = self._sample_responses
            self._reacher.begin(np.zeros_like(subject_of_row), noise)

    def _sample_responses(self, rows: IntArray, congruency: FloatArray) -> tuple[FloatArray, BoolArray]:
        time, is_correct = np.empty(len(rows)), np.empty(len(rows), bool)
        for sign in set(congruency.tolist()):
            if sign not in self._responses:
                signs = np.full(len(self._unit), sign)
                self._responses[sign] = self.model.simulate(self._values, self._unit, signs, self._uniforms)
            has_sign = congruency == sign
            time[has_sign], is_correct[has_sign] = (
                column[rows[has_sign]] for column in self._responses[sign]
            )
        return time, is_correct

    def step(self, senses: Senses) -> Act:
        if self._reacher:
            return replace(self._reacher.step(senses), signals={})
        light_sides = {f"{finger}_light": side for finger, side in zip(self._fingers, (-1, 1), strict=True)}
        for percept in sorted(senses.percepts, key=lambda percept: isinstance(percept.stimulus, Touch)):
            rows = percept.rows
            if isinstance(percept.stimulus, Shape) and percept.channel in light_sides:
                self._light_side[rows] = light_sides[percept.channel]
            elif isinstance(percept.stimulus, Touch):
                touched = self._fingers.index(percept.stimulus.site)
                time, is_correct = self._sample_responses(rows, (2 * touched - 1) * self._light_side[rows])
                self._schedule.add(rows, percept.time + time, np.where(is_correct, touched, 1.0 - touched))
        return Act(responses=self._schedule.pop_due(senses.time))
