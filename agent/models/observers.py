"""Baselines for ownership and simultaneity judgments: the two observers of Chancel, Ehrsson and Ma (2022).

Each measures a trial's asynchrony once, with noise of SD σ, and says yes if the measurement lies within
±k. The Bayesian observer derives k from σ and its prior. The fixed-criterion observer has one k for all σ.
Position contributes only to ownership.
"""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field

from ...models.free_parameter import FreeParameter, Prior
from ...numerics import BoolArray, FloatArray, IntArray
from ...paradigms.conventions import RESPONSE_TIME
from ...paradigms.declaration import Column, Declaration
from ...support.errors import InputError
from ..asynchrony_judge import AsynchronyJudge
from ..binomial_likelihood import BinomialLikelihood
from ..constructs import PositionAndOwnership
from ..contract import Act, Agent, Senses, Situation
from ..likelihood import Observations, ParameterValues
from ..response_model import AnswerParameters, ResponseModel
from ..strokes import StrokePairs, compute_common_cause_log_ratio, compute_logit
from ..vision.image_feature_cache import ImageFeatureCache
from ..vision.visual_agent import ARM_CHANNEL
from ..vision.visual_noise import compute_timing_sd, estimate_masked_fraction

if TYPE_CHECKING:
    from ...numerics import Noise

_JUDGMENT = "simultaneity"
"""The action of a simultaneity judgment."""


class ObserverParameters(AnswerParameters):
    """Parameters shared by both observers.

    The temporal defaults are the means of Chancel et al. The spatial defaults are not, since that study did
    not measure position.
    """

    timing_sd_s: float = Field(default=0.116, ge=0.001, le=10, description="σ without visual noise.")
    noise_exponent: float = Field(
        default=0.6, ge=0, le=10, description="σ is divided by (1 − masked fraction) to this power."
    )
    lapse_rate: float = Field(default=0.08, ge=0, le=1, description="The fraction of guessed yes/no answers.")
    visual_weight: float = Field(
        default=0.15, ge=0, le=1, description="The weight of an owned hand in the felt position."
    )


class BayesianParameters(ObserverParameters):
    """Parameters of `BayesianObserver`."""

    common_prior: float = Field(default=0.8, gt=0, lt=1, description="p(C = 1).")
    unrelated_sd_s: float = Field(default=0.348, ge=0.001, le=100, description="S, of asynchronies if C = 2.")
    distance_sd_cm: float = Field(default=10.0, ge=0.1, le=1e6, description="SD of the seen offset if C = 1.")
    unrelated_sd_cm: float = Field(default=25.0, ge=0, le=1e6, description="The additional SD if C = 2.")


class FixedCriterionParameters(ObserverParameters):
    """Parameters of `FixedCriterionObserver`."""

    criterion_s: float = Field(
        default=0.3, ge=0, le=10, description="k, the largest asynchrony that is accepted."
    )


def _compute_log_odds(
    parameters: ParameterValues, asynchrony_s: Any, sd_s: FloatArray, offset_cm: FloatArray | None
) -> FloatArray:
    """Return the posterior log odds of C = 1 against C = 2, given `asynchrony_s` and any `offset_cm`."""
    temporal_log_ratio = compute_common_cause_log_ratio(asynchrony_s, sd_s, parameters["unrelated_sd_s"])
    log_odds = compute_logit(parameters["common_prior"]) + temporal_log_ratio
    if offset_cm is None:
        return log_odds
    return log_odds + compute_common_cause_log_ratio(
        offset_cm, parameters["distance_sd_cm"], parameters["unrelated_sd_cm"]
    )


_TIMING_SD = FreeParameter("timing_sd_s", 0.005, 2, prior=Prior(0.12, 0.8), plausible=(0.07, 0.2))
_NOISE_EXPONENT = FreeParameter("noise_exponent", 0.01, 5, prior=Prior(0.6, 0.8), plausible=(0.4, 1.2))
_LAPSE_RATE = FreeParameter("lapse_rate", 0.001, 0.6, "logit", prior=Prior(0.06, 1.0), plausible=(0.02, 0.12))


class _WindowLikelihood(BinomialLikelihood):
    """p(yes) = λ/2 + (1 − λ) [Φ((k − Δ)/σ) − Φ((−k − Δ)/σ)], for an asynchrony Δ and a lapse rate λ."""

    measure = "owned"
    other_measures = ("simultaneous",)
    conditions: ClassVar[tuple[str, ...]] = ("delay_s", "visual_noise")

    def __init__(self, data: Observations) -> None:
        super().__init__(data)
        if "stimulation" in data.trials and (data.trials["stimulation"] == "none").any():
            raise InputError(
                "The observers judge an asynchrony, so exclude the trials with no stroking "
                "(stimulation='none')."
            )
        self._delay_s = data.get_delays("delay_s")
        self._masked_fraction = data.column("visual_noise", getattr(data.settings, "visual_noise", 0.0))
        if np.ptp(self._masked_fraction) == 0:
            self.parameters = tuple(
                parameter for parameter in self.parameters if parameter is not _NOISE_EXPONENT
            )

    @abstractmethod
    def compute_criterion_s(self, parameters: ParameterValues, sd_s: FloatArray) -> FloatArray:
        """Return the criterion k for each trial, in seconds."""

    def chance_of_yes(self, values: ParameterValues) -> FloatArray:
        from scipy.special import ndtr

        parameters = {**dict(self.data.held), **values}
        sd_s = compute_timing_sd(
            parameters["timing_sd_s"], self._masked_fraction, parameters["noise_exponent"]
        )
        k = self.compute_criterion_s(parameters, sd_s)
        window_probability = ndtr((k - self._delay_s) / sd_s) - ndtr((-k - self._delay_s) / sd_s)
        return parameters["lapse_rate"] / 2 + (1 - parameters["lapse_rate"]) * window_probability


class BayesianLikelihood(_WindowLikelihood):
    """The likelihood of `BayesianObserver`.

    Its criterion is given by k² = σ²(σ² + S²)/S² · [2 logit p + ln(1 + S²/σ²)], where p is the prior
    probability of a common cause after conditioning on position.
    """

    conditions = ("delay_s", "visual_noise", "offset_cm")
    parameters = (
        _TIMING_SD,
        _NOISE_EXPONENT,
        FreeParameter(
            "common_prior", 0.02, 0.9999, "logit", prior=Prior(0.75, 1.5, 1), plausible=(0.55, 0.9)
        ),
        _LAPSE_RATE,
    )

    def __init__(self, data: Observations) -> None:
        super().__init__(data)
        self._offset_cm = data.column("offset_cm") if self.measure == "owned" else None

    def compute_criterion_s(self, parameters: ParameterValues, sd_s: FloatArray) -> FloatArray:
        synchronous_log_odds = _compute_log_odds(parameters, 0.0, sd_s, self._offset_cm)
        variance = sd_s**2 * (1 + (sd_s / parameters["unrelated_sd_s"]) ** 2)
        return np.sqrt(2 * variance * np.maximum(synchronous_log_odds, 0))


class FixedCriterionLikelihood(_WindowLikelihood):
    """The likelihood of `FixedCriterionObserver`, whose criterion k is a free parameter."""

    parameters = (
        _TIMING_SD,
        _NOISE_EXPONENT,
        FreeParameter("criterion_s", 0.005, 3, prior=Prior(0.3, 0.8), plausible=(0.18, 0.4)),
        _LAPSE_RATE,
    )

    def compute_criterion_s(self, parameters: ParameterValues, sd_s: FloatArray) -> FloatArray:
        return parameters["criterion_s"]

    def starts(self) -> Sequence[ParameterValues]:
        """Add a start for a subject who rarely says yes. The others would explain that by lapses."""
        return [*super().starts(), {"criterion_s": 0.02}]


class _Observer(PositionAndOwnership, Agent[Any]):
    """An observer of one asynchrony, or of the seen strokes' position and mean asynchrony. It never moves."""

    tasks = ("rhi", "simultaneity")
    unmodeled_columns = (RESPONSE_TIME,)
    sees = (ARM_CHANNEL,)
    default_step_s = 0.05
    default_spread: ClassVar = {"timing_sd_s": 0.3, "visual_weight": 0.7, "location_noise_cm": 0.3}
    signals: ClassVar = {"gamma": Column(description="The probability that the seen hand is one's own.")}

    @classmethod
    def list_free_parameters(
        cls, situation: Situation, declaration: Declaration
    ) -> Sequence["str | FreeParameter"]:
        return [name for name in cls.free if name != "visual_weight" or _JUDGMENT not in situation.actions]

    @abstractmethod
    def ownership(
        self, value: ParameterValues, asynchrony_s: FloatArray, sd_s: FloatArray, offset_cm: FloatArray | None
    ) -> FloatArray:
        """Return γ from the measured asynchrony, its SD and the seen offset. The answer is yes if γ > ½."""

    def begin(self, subject_of_row: IntArray, noise: "Noise") -> None:
        row_count = len(subject_of_row)
        self._parameter_values = self.each_number(subject_of_row)
        self._timing_error = noise.normal("asynchrony")[:, 0]
        self._gamma = np.zeros(row_count)
        self._stroke_pairs = StrokePairs(row_count)
        self._image_features = ImageFeatureCache(
            ARM_CHANNEL, row_count, lambda image: [estimate_masked_fraction(image)], 1
        )
        self._response_model = ResponseModel(self, subject_of_row, noise, self._compute_yes_probability)
        self._noise = noise
        self._judgment = AsynchronyJudge(_JUDGMENT, row_count, self._judge_simultaneity)

    def step(self, senses: Senses) -> Act:
        if _JUDGMENT in self.situation.actions:
            responses = self._judgment.step(senses)
        else:
            self._image_features.update(senses)
            pairs = self._stroke_pairs
            if len(rows := pairs.update(senses.percepts)[0]):
                self._update_gamma(rows, pairs.get_mean_asynchrony(rows), pairs.seen_x_cm[rows])
            responses = self._response_model.step(senses, self._get_beliefs)
        return Act(responses=responses, signals={"gamma": self._gamma.copy()})

    def _update_gamma(self, rows: IntArray, asynchrony_s: FloatArray, offset_cm: FloatArray | None) -> None:
        parameters = {name: values[rows] for name, values in self._parameter_values.items()}
        (masked_fraction,) = self._image_features.features[:, rows]
        sd_s = compute_timing_sd(parameters["timing_sd_s"], masked_fraction, parameters["noise_exponent"])
        measured_s = asynchrony_s + sd_s * self._timing_error[rows]
        self._gamma[rows] = self.ownership(parameters, measured_s, sd_s, offset_cm)

    def _judge_simultaneity(self, rows: IntArray, asynchrony_s: FloatArray) -> BoolArray:
        self._update_gamma(rows, asynchrony_s, None)
        uniform = self._noise[rows].uniform(_JUDGMENT)[:, 0]
        return uniform < self._compute_yes_probability(rows, self._gamma[rows])

    def _get_beliefs(self, rows: IntArray) -> tuple[FloatArray, FloatArray]:
        gamma = self._gamma[rows]
        return gamma * self._parameter_values["visual_weight"][rows] * self._stroke_pairs.seen_x_cm[
            rows
        ], gamma

    def _compute_yes_probability(self, rows: IntArray, probability: FloatArray) -> FloatArray:
        lapse_rate = self._parameter_values["lapse_rate"][rows]
        return lapse_rate / 2 + (1 - lapse_rate) * (probability > 0.5)


class BayesianObserver(_Observer):
    """An observer that infers a common cause of the seen and felt hand from timing and position."""

    Parameters = BayesianParameters
    Likelihood = BayesianLikelihood
    description = "a Bayesian causal inference observer (after Chancel, Ehrsson & Ma, 2022)"
    rivals = ("fixed_criterion",)
    free = ("common_prior", "timing_sd_s", "visual_weight")
    null: ClassVar = {"common_prior": 1e-12}
    calibrated_on = ("drift", "window", "visual-noise")
    default_spread: ClassVar = {"common_prior": 1.5, **_Observer.default_spread}

    def ownership(
        self, value: ParameterValues, asynchrony_s: FloatArray, sd_s: FloatArray, offset_cm: FloatArray | None
    ) -> FloatArray:
        return (1 + np.tanh(_compute_log_odds(value, asynchrony_s, sd_s, offset_cm) / 2)) / 2


class FixedCriterionObserver(_Observer):
    """An observer that reports ownership if the measured asynchrony is small, ignoring its uncertainty."""

    Parameters = FixedCriterionParameters
    Likelihood = FixedCriterionLikelihood
    description = "an observer with a fixed criterion of synchrony (after Chancel, Ehrsson & Ma, 2022)"
    rivals = ("bayesian_observer",)
    free = ("criterion_s", "timing_sd_s", "visual_weight")
    null: ClassVar = {"criterion_s": 0.0}
    calibrated_on = BayesianObserver.calibrated_on
    default_spread: ClassVar = {"criterion_s": 0.3, **_Observer.default_spread}

    def ownership(
        self, value: ParameterValues, asynchrony_s: FloatArray, sd_s: FloatArray, offset_cm: FloatArray | None
    ) -> FloatArray:
        return (np.abs(asynchrony_s) < value["criterion_s"]).astype(float)
