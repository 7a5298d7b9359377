"""The likelihood of a set of trials under the diffusion model."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from ....numerics.arrays import BoolArray, FloatArray, IntArray
from ....numerics.contaminants import UNDECIDED, Contaminants
from ....numerics.wiener_distribution import compute_cdf
from ....numerics.wiener_runs import TrialRuns, compute_trial_terms, make_trial_runs
from ....numerics.wiener_trials import QUADRATURE_ORDER, WienerTrials, compute_max_sw
from ..goodness_of_fit import TrialPredictions
from .layout import DEFAULT_LAYOUT, ParameterLayout

A, V, T0, W, SV, SW, ST0 = range(7)


@dataclass(frozen=True)
class DiffusionProblem:
    """Trials, with the layout and bounds of the parameter vector. A fixed entry has equal bounds."""

    rt: FloatArray
    upper: BoolArray
    is_timeout: BoolArray
    """Whether each trial had no response by its deadline, which is its `rt`. Its `upper` is False."""
    layout: ParameterLayout
    entry_indices: IntArray
    """The entry index of each term, with shape trials × terms."""
    weights: FloatArray
    low: FloatArray
    high: FloatArray
    limits: FloatArray
    """The lower and upper limits of a trial's seven parameters, finite only for those with predictors."""
    contaminants: Contaminants
    compiled: bool
    """Whether `wiener_runs` computes the responses' likelihood, which requires that sv, sw and st0 are 0."""

    @cached_property
    def timeout_count(self) -> int:
        """The number of trials without a response by their deadline."""
        return int(np.count_nonzero(self.is_timeout))

    @cached_property
    def uses_runs(self) -> bool:
        """Whether `runs` covers the whole likelihood."""
        return self.compiled and not self.timeout_count

    @cached_property
    def free(self) -> BoolArray:
        """The mask of the entries that are fitted."""
        return self.low < self.high

    @cached_property
    def _trial_cell_indices(self) -> IntArray:
        cell = np.zeros(len(self.rt), np.int64)
        if self.layout is not DEFAULT_LAYOUT:
            for entry_indices in self.entry_indices.T[np.ptp(self.entry_indices, axis=0) > 0]:
                cell = np.unique(cell * len(self.low) + entry_indices, return_inverse=True)[1]
        return cell

    @cached_property
    def cells(self) -> list[IntArray]:
        """The trial indices of each combination of conditions."""
        return [
            np.flatnonzero(self._trial_cell_indices == cell)
            for cell in range(self._trial_cell_indices.max() + 1)
        ]

    @cached_property
    def sorted_rt(self) -> FloatArray:
        """The response times in ascending order."""
        return np.sort(self.rt)

    @cached_property
    def sorted_rt_by_t0_entry(self) -> dict[int, FloatArray]:
        """The sorted response times of the trials of each free t0 entry, by entry index."""
        if self.layout is DEFAULT_LAYOUT:
            return {T0: self.sorted_rt} if self.free[T0] else {}
        entry_indices = self.entry_indices[:, T0]
        entries = range(entry_indices.min(), entry_indices.max() + 1)
        return {entry: np.sort(self.rt[entry_indices == entry]) for entry in entries if self.free[entry]}

    @cached_property
    def choice_logits(self) -> tuple[FloatArray, float]:
        """The log odds of the upper boundary for each v entry, else 0, and their mean magnitude."""
        entry_count = len(self.low)
        counts = np.bincount(self.entry_indices[:, V], ~self.is_timeout, entry_count)
        upper_counts = np.bincount(self.entry_indices[:, V], self.upper, entry_count)
        logits = np.log((upper_counts + 0.5) / (counts - upper_counts + 0.5))
        mean_abs_logit = max(0.1, np.abs(logits) @ counts / counts.sum())
        return logits, mean_abs_logit

    def format_cell_name(self, cell: IntArray) -> str:
        """Return the comma-separated condition labels of `cell`, or an empty string if it has none."""
        labels = dict.fromkeys(
            self.layout.entries[entry_index].condition for entry_index in self.entry_indices[cell[0]]
        )
        return ", ".join(label for label in labels if label is not None)

    @cached_property
    def scales(self) -> FloatArray:
        """The scale of each entry: 1, or for a slope the change that moves its parameter by about 1."""
        scales = np.ones(len(self.low))
        if self.layout.slopes:
            scales[self.entry_indices[0, 7:]] = 1 / np.sqrt(np.mean(self.weights[:, 7:] ** 2, axis=0))
        return scales

    def resample_trials(self, rng: np.random.Generator) -> "DiffusionProblem":
        """Return a copy whose trials are resampled with replacement within each cell."""
        return self.select_trials(np.concatenate([rng.choice(cell, len(cell)) for cell in self.cells]))

    def select_trials(self, trial_indices: IntArray) -> "DiffusionProblem":
        """Return a copy that has only the trials at `trial_indices`."""
        return replace(
            self,
            rt=self.rt[trial_indices],
            upper=self.upper[trial_indices],
            is_timeout=self.is_timeout[trial_indices],
            entry_indices=self.entry_indices[trial_indices],
            weights=self.weights[trial_indices],
        )

    @cached_property
    def runs(self) -> TrialRuns:
        """The trials in the format of the compiled likelihood, which has no term for timeouts."""
        return make_trial_runs(
            self.rt,
            self.upper,
            [*self.weights[:, 7:].T, 2 * self._trial_cell_indices + self.upper],
            self.entry_indices,
            self.weights,
            self.layout.term_parameter_indices,
            self.limits,
            self.contaminants,
        )

    @cached_property
    def _trials(self) -> WienerTrials:
        return WienerTrials(
            self.rt,
            np.where(self.is_timeout, UNDECIDED, self.upper),
            np.column_stack([self.entry_indices, self.weights]),
            self.layout.entry_parameter_indices[self.free[: len(self.layout.entries)]],
            self.contaminants,
        )

    def compute_log_likelihoods(self, point: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return each trial's log-likelihood, and its derivatives by the entries of the trial's terms.

        The likelihood is even in sv and sw, so the optimizer may cross zero. An sw above its maximum is
        clipped, with a quadratic penalty.
        """
        rows = self.layout.compute_trial_parameters(point, self.entry_indices, self.weights)
        if self.layout.slopes and not self.is_within_limits(rows).all():
            return np.full(len(rows), -np.inf), np.zeros(self.entry_indices.shape)
        if self.uses_runs:
            values, scores = compute_trial_terms(self.runs, point)
        else:
            values, scores, _ = self._trials.compute_log_likelihoods(rows, self.contaminants.rate, 1.0)
        if self.layout.slopes:
            scores = scores[:, self.layout.term_parameter_indices] * self.weights
        return values, scores

    def sum_term_scores(self, term_scores: FloatArray) -> FloatArray:
        """Sum the per-trial `term_scores` into the log-likelihood's gradient by the entries."""
        return np.asarray(np.bincount(self.entry_indices.ravel(), term_scores.ravel(), len(self.low)), float)

    def _to_entry_scores(self, term_scores: FloatArray) -> FloatArray:
        entry_scores = np.zeros((len(term_scores), len(self.low)))
        np.put_along_axis(entry_scores, self.entry_indices, term_scores, axis=1)
        return entry_scores

    def evaluate_cost(self, point: FloatArray, gradient: FloatArray, information: FloatArray) -> float:
        """Return the negative log-likelihood at `point`, and write its gradient to `gradient`.

        If `information` is not empty, the outer products of the trial scores are added to it.
        """
        values, term_scores = self.compute_log_likelihoods(point)
        gradient[:] = -self.sum_term_scores(term_scores)
        if len(information):
            scores = self._to_entry_scores(term_scores)
            information += scores.T @ scores
        return -float(values.sum())

    def compute_cost(self, point: FloatArray) -> tuple[float, FloatArray]:
        """Return the negative log-likelihood at `point`, and its gradient."""
        gradient = np.empty(len(point))
        return self.evaluate_cost(point, gradient, np.empty(0)), gradient

    def is_within_limits(self, rows: FloatArray) -> BoolArray:
        """Return whether each row of parameters lies within `limits`."""
        return np.asarray(((self.limits[0] <= rows) & (rows <= self.limits[1])).all(axis=1))

    def compute_sw_limits(self, point: FloatArray) -> FloatArray:
        """Return each entry's maximum that keeps starting points off the boundaries, finite only for sw."""
        limits = np.full(len(point), np.inf)
        if np.isinf(self.limits[:, [W, SW]]).all():
            np.minimum.at(limits, self.entry_indices[:, SW], compute_max_sw(point[self.entry_indices[:, W]]))
        return limits

    @cached_property
    def is_sign_invariant(self) -> BoolArray:
        """The mask of the entries that the optimizer may make negative, as only their magnitude matters."""
        return np.resize(self.layout.is_sv_or_sw, len(self.low)) & (self.high > 0) & (self.low >= 0)

    @cached_property
    def search_low(self) -> FloatArray:
        """The optimizer's lower bounds, which let sv and sw cross zero."""
        return np.where(self.is_sign_invariant & (self.low == 0), -self.high, self.low)

    def canonicalize_point(self, point: FloatArray) -> FloatArray:
        """Return the equivalent of the optimizer's `point` with sv and sw in their valid ranges."""
        if not np.count_nonzero(self.is_sign_invariant):
            return point
        return np.minimum(
            np.where(self.is_sign_invariant, np.abs(point), point), self.compute_sw_limits(point)
        )

    def compute_trial_parameters(
        self, point: FloatArray, entry_indices: IntArray, weights: FloatArray
    ) -> FloatArray:
        """Return the seven parameters of each trial at `point`, given its `entry_indices` and `weights`."""
        rows = self.layout.compute_trial_parameters(self.canonicalize_point(point), entry_indices, weights)
        if self.layout.slopes:
            rows[:, SW] = np.minimum(rows[:, SW], np.maximum(compute_max_sw(rows[:, W]), 0))
        return rows

    def compute_cdf(self, rows: FloatArray, rt: FloatArray, upper: BoolArray) -> FloatArray:
        """Return the probability of a response at boundary `upper` by `rt`, for each row of parameters."""
        return self.contaminants.mixed_cdf(compute_cdf(rt, upper, rows, QUADRATURE_ORDER), rt)

    def predict_trials(self, point: FloatArray, scores: FloatArray) -> TrialPredictions:
        """Return the model's predictions for each trial at `point`."""
        rows = self.compute_trial_parameters(point, self.entry_indices, self.weights)
        all_upper = np.ones(len(rows), bool)

        def compute_response_cdf(times: FloatArray) -> FloatArray:
            return self.compute_cdf(rows, times, all_upper) + self.compute_cdf(rows, times, ~all_upper)

        lower, upper = (
            replace(self, upper=is_upper).compute_log_likelihoods(point)[0]
            for is_upper in (~all_upper, all_upper)
        )
        upper_probability = special.expit(np.maximum(upper, -700) - np.maximum(lower, -700))
        return TrialPredictions(
            self.rt, self.upper, self.is_timeout, compute_response_cdf, upper_probability, scores
        )

    def compute_scores(self, point: FloatArray) -> FloatArray:
        """Return the derivatives of each trial's log density by the free entries, multiplied by `scales`."""
        return (self._to_entry_scores(self.compute_log_likelihoods(point)[1]) * self.scales)[:, self.free]
