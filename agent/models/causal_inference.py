"""A baseline for the rubber-hand illusion: the Bayesian observer of Samad, Chung and Shams (2015)."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from ...numerics import FloatArray, IntArray
from ...paradigms.declaration import Column
from ..constructs import PositionAndOwnership
from ..contract import Act, Agent, Senses
from ..response_model import AnswerParameters, ResponseModel
from ..strokes import StrokePairs

if TYPE_CHECKING:
    from ...numerics import Noise


class CausalInferenceParameters(AnswerParameters):
    """Parameters of `CausalInferenceAgent`.

    The SDs and `common_prior` are from the paper, which does not specify the width of its flat priors.
    """

    proprioceptive_sd_cm: float = Field(default=1.5, gt=0, le=100)
    visual_sd_cm: float = Field(default=0.1, gt=0, le=100)
    timing_sd_s: float = Field(default=0.02, gt=0, le=10, description="SD of a seen or felt stroke's time.")
    common_prior: float = Field(default=0.5, gt=0, lt=1, description="p(C = 1).")
    position_prior_sd_cm: float = Field(default=1e34, gt=0, le=1e100)
    time_prior_sd_s: float = Field(default=1e32, gt=0, le=1e100)


def compute_common_cause_log_evidence(
    first: FloatArray, second: FloatArray, first_sd: FloatArray, second_sd: FloatArray, prior_sd: FloatArray
) -> FloatArray:
    """Return log p(x₁, x₂ | C = 1) − log p(x₁, x₂ | C = 2) for x₁ = `first` and x₂ = `second`.

    The sensory noise is Gaussian, and the prior is Gaussian with mean 0 and SD `prior_sd`.
    """
    v1 = first_sd**2
    v2 = second_sd**2
    prior_variance = prior_sd**2
    determinant = v1 * v2 + prior_variance * (v1 + v2)
    common_deviance = (
        (first - second) ** 2 * prior_variance + first**2 * v2 + second**2 * v1
    ) / determinant + np.log(determinant)
    separate_deviance = (
        first**2 / (v1 + prior_variance)
        + second**2 / (v2 + prior_variance)
        + np.log(v1 + prior_variance)
        + np.log(v2 + prior_variance)
    )
    return (separate_deviance - common_deviance) / 2


class CausalInferenceAgent(PositionAndOwnership, Agent[CausalInferenceParameters]):
    """An observer that infers whether the seen and the felt hand have a common cause.

    It averages its position estimate over both causal structures and never moves. The paper has one
    observation per trial. Here the seen position is that of the seen strokes, and the asynchrony is the mean
    over the strokes so far.
    """

    Parameters = CausalInferenceParameters
    description = "the Bayesian causal inference observer (after Samad, Chung & Shams, 2015)"
    tasks = ("rhi",)
    sees = ()
    free = ("proprioceptive_sd_cm", "timing_sd_s")
    null: ClassVar = {"common_prior": 1e-300}
    default_step_s = 0.02
    default_spread: ClassVar = {"proprioceptive_sd_cm": 0.2, "timing_sd_s": 0.2, "location_noise_cm": 0.3}
    signals: ClassVar = {"gamma": Column(description="The probability that the seen hand is one's own.")}

    def begin(self, subject_of_row: IntArray, noise: "Noise") -> None:
        row_count = len(subject_of_row)
        self._parameter_values = self.each_number(subject_of_row)
        self._sensory_noise = noise.normal("senses", width=4).T
        self._felt_cm = self._parameter_values["proprioceptive_sd_cm"] * self._sensory_noise[0]
        self._hand_cm = self._felt_cm * self._compute_shrinkage(
            self._parameter_values["proprioceptive_sd_cm"] ** -2.0, slice(None)
        )
        self._common_probability = np.zeros(row_count)
        self._stroke_pairs = StrokePairs(row_count)
        self._response_model = ResponseModel(self, subject_of_row, noise)

    def step(self, senses: Senses) -> Act:
        rows, _ = self._stroke_pairs.update(senses.percepts)
        if len(rows):
            self._update_posterior(rows)
        responses = self._response_model.step(
            senses, lambda rows: (self._hand_cm[rows], self._common_probability[rows])
        )
        return Act(responses=responses, signals={"gamma": self._common_probability.copy()})

    def _compute_shrinkage(self, precision: FloatArray, rows: IntArray | slice) -> FloatArray:
        return precision / (precision + self._parameter_values["position_prior_sd_cm"][rows] ** -2.0)

    def _update_posterior(self, rows: IntArray) -> None:
        parameters = {name: values[rows] for name, values in self._parameter_values.items()}
        felt_sd = parameters["proprioceptive_sd_cm"]
        seen_sd = parameters["visual_sd_cm"]
        timing_sd = parameters["timing_sd_s"]
        felt_cm = self._felt_cm[rows]
        seen_cm = self._stroke_pairs.seen_x_cm[rows] + seen_sd * self._sensory_noise[1, rows]
        seen_time, felt_time = timing_sd * self._sensory_noise[2:, rows]
        seen_time = seen_time + self._stroke_pairs.get_mean_asynchrony(rows)
        log_odds = (
            np.log(parameters["common_prior"] / (1 - parameters["common_prior"]))
            + compute_common_cause_log_evidence(
                seen_cm, felt_cm, seen_sd, felt_sd, parameters["position_prior_sd_cm"]
            )
            + compute_common_cause_log_evidence(
                seen_time, felt_time, timing_sd, timing_sd, parameters["time_prior_sd_s"]
            )
        )
        common_probability = (1 + np.tanh(log_odds / 2)) / 2
        self._common_probability[rows] = common_probability
        precision = seen_sd**-2.0 + felt_sd**-2.0
        fused_cm = (
            (seen_cm / seen_sd**2 + felt_cm / felt_sd**2)
            / precision
            * self._compute_shrinkage(precision, rows)
        )
        self._hand_cm[rows] = common_probability * fused_cm + (
            1 - common_probability
        ) * felt_cm * self._compute_shrinkage(felt_sd**-2.0, rows)
