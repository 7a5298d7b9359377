"""Descriptive agents whose yes/no answers follow a psychometric curve over a sensed asynchrony.

The level is the time of the touch minus that of the seen stroke, or that of the second stimulus of a pair
minus that of the first. With two rubber hands, it is the absolute asynchrony of the left hand minus that of
the right hand.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ...models.declaration import CurveModel
from ...models.psychometric import CURVES
from ...numerics import BoolArray, FloatArray, IntArray
from ...paradigms.conventions import RESPONSE_TIME
from ...paradigms.stimuli import Question
from ...paradigms.tasks.rhi_2afc import HAND_CHOICE, compute_hand_delays
from ...support.errors import InputError
from ..asynchrony_judge import AsynchronyJudge
from ..binomial_likelihood import BinomialLikelihood
from ..contract import Act, Senses, Situation
from ..declared import DeclaredAgent
from ..likelihood import Likelihood, Observations, ParameterValues
from ..response_model import ANSWER_LATENCY_S, AnswerParameters
from ..response_schedule import ResponseSchedule
from ..strokes import StrokePairs

if TYPE_CHECKING:
    from ...numerics import Noise

_HAND_DELAYS = ("left_delay_s", "right_delay_s", "lag_s")
_STROKE_CHANNELS = ("stroke", "left_tap", "right_tap")
_MIN_LEVELS = 3


class CurveLikelihood(BinomialLikelihood):
    """The likelihood of the `CurveModel` that a subclass sets as `model`."""

    model: ClassVar[CurveModel]
    measure = "owned"
    other_measures = ("simultaneous", "touch_first", "tone_first", "chose_right")
    conditions = ("delay_s", *_HAND_DELAYS)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.label, cls.parameters = cls.model.label, cls.model.free_parameters

    def __init__(self, data: Observations) -> None:
        super().__init__(data)
        if self.measure == "chose_right":
            left_s, right_s = compute_hand_delays(*map(data.get_delays, _HAND_DELAYS))
            self._level = np.abs(left_s) - np.abs(right_s)
        else:
            self._level = data.get_delays("delay_s")
        if (level_count := len(np.unique(self._level))) < _MIN_LEVELS:
            raise InputError(
                f"A curve needs {_MIN_LEVELS} asynchronies, but the trials have {level_count}. If the data "
                "have them in another column, pass --rename COLUMN=delay_s, or COLUMN=lag_s for two hands."
            )
        self.parameters = self.model.restrict_parameters(self._level)

    def chance_of_yes(self, values: ParameterValues) -> FloatArray:
        return self.model.compute_probability({**dict(self.data.held), **values}, self._level)

    def starts(self) -> Sequence[ParameterValues]:
        center, extent = np.mean(self._level), np.ptp(self._level)
        return [
            {"location_s": center + shift * extent, "sd_s": width * extent}
            for shift, width in ((0, 0.2), (-0.25, 0.1), (0.25, 0.1))
        ]


class _CurveAgent(DeclaredAgent):
    """An agent that answers yes with the probability that `model` gives for the sensed level.

    It answers a rating of ownership with an end of the scale, and any other question with a constant.
    """

    model: ClassVar[CurveModel]  # pyright: ignore[reportIncompatibleVariableOverride]
    sees = ()
    default_step_s = 0.05
    unmodeled_columns = (RESPONSE_TIME,)

    @classmethod
    def get_likelihood_base(cls) -> type[Likelihood]:
        return CurveLikelihood

    @classmethod
    def models_construct(cls, parameters: Any, situation: Situation, about: str) -> bool:
        return about == HAND_CHOICE or AnswerParameters().is_ownership_topic(about)

    def begin(self, subject_of_row: IntArray, noise: "Noise") -> None:
        row_count = len(subject_of_row)
        self._values = self.each_number(subject_of_row)
        self._uniform = noise.uniform("answer")[:, 0]
        (self._action,) = self.situation.actions
        self._judgment = AsynchronyJudge(self._action, row_count, self._sample_answers)
        self._pairs = [StrokePairs(row_count, channel) for channel in _STROKE_CHANNELS]
        self._schedule = ResponseSchedule(self._action, row_count)

    def _sample_answers(self, rows: IntArray, level: FloatArray) -> BoolArray:
        """Return whether each of `rows` says yes. One without strokes has no `level`, and can only guess."""
        values = {name: column[rows] for name, column in self._values.items()}
        probability = self.model.compute_probability(values, level)
        return self._uniform[rows] < np.where(np.isnan(level), values["guess_rate"], probability)

    def step(self, senses: Senses) -> Act:
        if self.situation.actions[self._action]:
            return Act(responses=self._judgment.step(senses))
        for pairs in self._pairs:
            pairs.update(senses.percepts)
        for percept in senses.percepts:
            if isinstance(question := percept.stimulus, Question) and question.kind != "onset":
                answers = self._answer_question(question, percept.rows)
                self._schedule.add(percept.rows, percept.time + ANSWER_LATENCY_S, answers)
        return Act(responses=self._schedule.pop_due(senses.time))

    def _answer_question(self, question: Question, rows: IntArray) -> FloatArray:
        low, high = (0, 1) if question.kind == "yes_no" else (question.low, question.high)
        if not self.models_construct(self.subjects[0], self.situation, question.about):
            return np.full(len(rows), float(low))
        lead_s, left_s, right_s = (pairs.get_mean_asynchrony(rows) for pairs in self._pairs)
        level = np.abs(left_s) - np.abs(right_s) if question.about == HAND_CHOICE else -lead_s
        return np.where(self._sample_answers(rows, level) != question.reversed, high, low).astype(float)


class WindowCurveAgent(_CurveAgent):
    """An agent with a Gaussian temporal binding window."""

    model = CURVES["window"]
    tasks = ("rhi", "simultaneity")


class RisingCurveAgent(_CurveAgent):
    """An agent whose probability of a yes is a cumulative normal of the level."""

    model = CURVES["rising"]
    tasks = ("rhi_2afc", "rhi", "simultaneity")


class FallingCurveAgent(_CurveAgent):
    """An agent whose probability of a yes is a mirrored cumulative normal of the level."""

    model = CURVES["falling"]
    tasks = ("temporal_order", "rhi", "simultaneity")
