"""The likelihood of choices and response times, with contaminants and misses."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from ..models.declaration import ChoiceModel, ResponseSummary, UnitValues
from ..models.free_parameter import FreeParameter, Prior
from ..numerics import BoolArray, FloatArray, IntArray
from ..numerics.contaminants import CONTAMINANT_RATE, LOWER, UNCODED, UNDECIDED, UPPER, Contaminants
from ..paradigms.conventions import CONGRUENT, CORRECT, RESPONSE_TIME
from ..support.errors import InputError
from .likelihood import GradientFunction, Likelihood, Observations, ParameterValues

CONTAMINANTS = FreeParameter(
    "contaminant_rate", 0.0002, 0.1, "logit", role="nuisance", prior=Prior(CONTAMINANT_RATE / 2, 1.5)
)
"""The contaminant rate. It is fitted, since too high a fixed rate treats slow responses as guesses."""
_MIN_RELIABLE_TRIALS = 100


class ResponseTimeLikelihood(Likelihood):
    """The joint density of the response and the response time. `parameters` includes `CONTAMINANTS`.

    Trials with equal parameters and equal inputs form a *track* and share one computation.

    Attributes:
        congruency_sign: For each trial, +1 if congruent, −1 if incongruent, and 0 in data without congruency.
        outcome: For each trial, `LOWER` (an error), `UPPER` (correct), `UNCODED` or `UNDECIDED`.
        time: The response time of each trial, or `limit_s` if there was no response.
        limit_s: The maximum response time that counts as a response.
        track: The track index of each trial.
        first_trial: The index of the first trial of each track.
    """

    measure = RESPONSE_TIME
    conditions = (CONGRUENT,)

    def __init__(self, data: Observations) -> None:
        super().__init__(data)
        self.congruency_sign = 2 * data.column(CONGRUENT, 0.5) - 1
        if CONGRUENT in data.trials and len(np.unique(self.congruency_sign)) < 2:
            raise InputError(
                "A fit needs both congruent and incongruent trials, but `congruent` has the same value in "
                f"all {len(data.trials)} trials."
            )
        times = data.column(RESPONSE_TIME, np.nan)
        correct = data.column(CORRECT, np.nan)
        timeout_s = data.column("response_timeout_s").max()
        self.limit_s = float(min(data.rt_max_s or np.inf, max(timeout_s, np.nanmax(times))))
        self.time = np.where(data.unanswered, self.limit_s, times)
        self.outcome = np.select(
            [data.unanswered, correct == 1, correct == 0], [UNDECIDED, UPPER, LOWER], UNCODED
        )
        self._cached_likelihoods = (b"", self.time)
        if len(self.time) < _MIN_RELIABLE_TRIALS * data.trials["subject"].nunique():
            self.flags = [
                f"With under {_MIN_RELIABLE_TRIALS} trials a subject, the estimates are rough and their "
                "intervals may be too narrow, most of all for the threshold and the non-decision time."
            ]
        self.assign_tracks()

    def assign_tracks(self, *columns: Any) -> None:
        """Assign trials to the same track if they are equal in unit, congruency and `columns`."""
        keys = np.column_stack([self.data.unit, self.congruency_sign, *columns])
        _, self.first_trial, self.track = np.unique(keys, axis=0, return_index=True, return_inverse=True)

    @abstractmethod
    def compute_model_likelihoods(
        self, values: ParameterValues, track: IntArray, time: FloatArray, outcome: IntArray
    ) -> FloatArray:
        """Return the model's density of each outcome, or its survival probability if it is undecided.

        Args:
            values: The value of each parameter on each trial of the data.
            track: The track index of each response.
            time: The response time of each response.
            outcome: The outcome code of each response.
        """

    def make_contaminants(self, values: ParameterValues) -> Contaminants:
        """Return the contaminant process at `values`."""
        return Contaminants(self.limit_s, float(values[CONTAMINANTS.name][0]), misses=True)

    def log_likelihoods(self, values: ParameterValues) -> FloatArray:
        key = b"".join(
            value[self.first_trial].tobytes() for name, value in values.items() if name != CONTAMINANTS.name
        )
        cached_key, likelihoods = self._cached_likelihoods
        if key != cached_key:  # Otherwise only the contaminant rate has changed.
            likelihoods = self.compute_model_likelihoods(values, self.track, self.time, self.outcome)
            self._cached_likelihoods = (key, likelihoods)
        return np.log(self.make_contaminants(values).mixed(likelihoods, self.time, self.outcome))

    def densities(self, values: ParameterValues, times: FloatArray) -> FloatArray:
        track_count = len(self.first_trial)
        track = np.repeat(np.arange(track_count), len(times))
        densities = self.compute_model_likelihoods(
            values, track, np.tile(times, track_count), np.full(len(track), UPPER)
        )
        return densities.reshape(track_count, -1)[self.track] + 1e-300

    def contaminate(
        self, values: ParameterValues, time: FloatArray, is_correct: Any, rng: np.random.Generator
    ) -> dict[str, FloatArray]:
        """Return the result of `sample` for the model's responses, after contaminants and the time limit."""
        contaminants = self.make_contaminants(values)
        kind, guess_fraction, guess = rng.random((3, len(time)))
        is_guess = kind < contaminants.guess_rate
        time = np.where(is_guess, guess_fraction * self.limit_s, time)
        is_miss = ~is_guess & ((kind < contaminants.rate) | (time > self.limit_s))
        return {
            RESPONSE_TIME: np.where(is_miss, np.nan, time),
            CORRECT: np.where(is_miss, np.nan, np.where(is_guess, guess < 0.5, is_correct)),
        }

    def summarize_responses(self) -> ResponseSummary:
        """Return the statistics of each unit from which starting points are derived."""
        unit = self.data.unit
        times = self.data.trials[RESPONSE_TIME].mask(self.data.unanswered).astype(float)
        correct_count, error_count = (np.bincount(unit, self.outcome == code) for code in (UPPER, LOWER))
        incongruent_s, congruent_s = (
            times.where(self.congruency_sign == sign).groupby(unit).median().to_numpy() for sign in (-1, 1)
        )
        return ResponseSummary(
            log_odds=np.clip(np.log((correct_count + 20) / (error_count + 1)), 1, 6),
            get_quantile=lambda probability: times.groupby(unit).quantile(probability).to_numpy(),
            effect_s=np.nan_to_num(incongruent_s - congruent_s),
        )


class ChoiceLikelihood(ResponseTimeLikelihood):
    """The likelihood of the `ChoiceModel` that a subclass sets as `model`."""

    model: ClassVar[ChoiceModel]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "model" in vars(cls):
            cls.label, cls.parameters = cls.model.label, (CONTAMINANTS, *cls.model.free_parameters)

    def __init__(self, data: Observations) -> None:
        super().__init__(data)
        if CONGRUENT not in data.trials:
            unidentified = self.model.distractor_parameters
            self.parameters = tuple(
                parameter for parameter in self.parameters if parameter.name not in unidentified
            )
        self._first_unit_trial = np.unique(data.unit, return_index=True)[1]

    def get_unit_values(self, values: ParameterValues) -> UnitValues:
        """Return each unit's value of each model parameter. One that `values` lacks has the protocol's."""
        trials = self._first_unit_trial
        return {
            name: values[name][trials]
            if name in values
            else np.full(len(trials), getattr(self.data.held, name))
            for name in self.model.defaults
        }

    def compute_model_likelihoods(
        self, values: ParameterValues, track: IntArray, time: FloatArray, outcome: IntArray
    ) -> FloatArray:
        assert self.model.compute_likelihoods
        trial = self.first_trial[track]
        return self.model.compute_likelihoods(
            self.get_unit_values(values), self.data.unit[trial], self.congruency_sign[trial], time, outcome
        )

    def make_gradient_function(self, trial_mask: BoolArray) -> GradientFunction | None:
        if (differentiate := self.model.differentiate_likelihoods) is None:
            return None
        unit, congruency = self.data.unit[trial_mask], self.congruency_sign[trial_mask]
        time, outcome = self.time[trial_mask], self.outcome[trial_mask]
        names, unit_count = [parameter.name for parameter in self.parameters], len(self._first_unit_trial)
        held_values = self.get_unit_values({})
        contaminant_likelihoods = Contaminants(self.limit_s, 1.0, misses=True).mixed(0.0, time, outcome)

        def evaluate(values: FloatArray) -> tuple[FloatArray, FloatArray]:
            unit_values = {**held_values, **dict(zip(names, values.T, strict=True))}
            likelihoods, pullback = differentiate(unit_values, unit, congruency, time, outcome)
            rate, differences = unit_values[CONTAMINANTS.name][unit], contaminant_likelihoods - likelihoods
            mixture = likelihoods + rate * differences
            rate_gradient = np.bincount(unit, differences / mixture, unit_count)
            gradients = {**pullback((1 - rate) / mixture), CONTAMINANTS.name: rate_gradient}
            log_likelihoods = np.bincount(unit, np.log(mixture), unit_count)
            return np.asarray(log_likelihoods, float), np.column_stack([gradients[name] for name in names])

        return evaluate

    def sample(self, values: ParameterValues, rng: np.random.Generator) -> Mapping[str, FloatArray]:
        uniforms = rng.uniform(np.finfo(float).tiny, 1, (len(self.time), self.model.uniform_count))
        responses = self.model.simulate(
            self.get_unit_values(values), self.data.unit, self.congruency_sign, uniforms
        )
        return self.contaminate(values, *responses, rng)

    def starts(self) -> Sequence[ParameterValues]:
        estimate_starts = self.model.estimate_starts
        return estimate_starts(self.summarize_responses()) if estimate_starts else super().starts()
