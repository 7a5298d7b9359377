"""The embodied agent's judgments of the simultaneity and the order of two stimuli."""

from abc import abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from .....models.free_parameter import FreeParameter
from .....numerics import FloatArray, IntArray
from .....support.prior import Prior
from ....asynchrony_judge import StimulusPairs
from ....contract import Act, Senses
from ....response_schedule import ResponseSchedule
from ....strokes import compute_logit
from ..timing import TimingSense
from .base import Behavior

if TYPE_CHECKING:
    from .....numerics import Noise

_FREE_PSS = FreeParameter(
    "pss_s", -1, 1, "linear", unit=0.1, prior=Prior(0, 0.5, 0.3), plausible=(-0.05, 0.05)
)


class _TimingBehavior(Behavior):
    """A choice by the sign of the evidence, which is slower for weaker evidence (eq. 21)."""

    def begin(self, subject_of_row: IntArray, noise: "Noise") -> None:
        super().begin(subject_of_row, noise)
        (action,) = self.situation.actions
        self._timing = TimingSense(self.values, noise, action)
        self._pairs = StimulusPairs(len(subject_of_row))
        self._schedule = ResponseSchedule(action, len(subject_of_row))
        self._latency_factor = np.exp(self.values["planning_variability"] * noise.normal("planning")[:, 0])

    @abstractmethod
    def _compute_evidence(self, rows: IntArray, sensed_s: FloatArray, log_ratio: FloatArray) -> FloatArray:
        """Return the evidence for the second option."""

    def step(self, senses: Senses) -> Act:
        for pair in self._pairs.update(senses):
            self._judge(*pair)
        return Act(responses=self._schedule.pop_due(senses.time))

    def _judge(self, rows: IntArray, asynchrony_s: FloatArray, onset_time: FloatArray) -> None:
        evidence = self._compute_evidence(rows, *self._timing.sense_asynchrony(rows, asynchrony_s))
        strength = np.maximum(np.abs(evidence), 1e-9)
        decision_s = (
            self.values["planning_s"][rows] * self._latency_factor[rows] * np.tanh(strength) / strength
        )
        response_time = onset_time + self.values["non_decision_s"][rows] + decision_s
        self._schedule.add(rows, response_time, (evidence > 0).astype(float))


class SimultaneityBehavior(_TimingBehavior):
    """An observer that answers “together” if a common cause is more probable than separate causes."""

    free = ("synchrony_sd_s", _FREE_PSS, "simultaneity_prior", "non_decision_s")

    def _compute_evidence(self, rows: IntArray, sensed_s: FloatArray, log_ratio: FloatArray) -> FloatArray:
        return compute_logit(self.values["simultaneity_prior"][rows]) + log_ratio


class OrderBehavior(_TimingBehavior):
    """An observer that answers by the sign of the sensed asynchrony."""

    free = ("synchrony_sd_s", _FREE_PSS, "non_decision_s")

    def _compute_evidence(self, rows: IntArray, sensed_s: FloatArray, log_ratio: FloatArray) -> FloatArray:
        return -sensed_s / self.values["synchrony_sd_s"][rows]
