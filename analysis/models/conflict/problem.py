"""The likelihood of trials under the conflict model, and its maximization."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ....models.conflict import CONFLICT, estimate_starts
from ....models.declaration import ResponseSummary
from ....numerics.arrays import BoolArray, FloatArray, IntArray
from ....numerics.conflict import (
    PARAMETERS,
    add_non_decision_time,
    compute_conflict_densities,
    compute_decision_probabilities,
    integrate_densities,
    pull_back_integral,
)
from ....numerics.contaminants import UNDECIDED, Contaminants
from ....numerics.differences import forward_derivatives
from ....numerics.optimizer import Minimum, minimise
from ....support.errors import InputError
from ...inputs import require_choice

BOUNDS = {parameter.name: (parameter.low, parameter.high) for parameter in CONFLICT.parameters}
_IS_LOG_SCALED = np.array([parameter.scale == "log" for parameter in CONFLICT.parameters])
_UNITS = np.array([parameter.unit for parameter in CONFLICT.parameters])
_STEPS_TO_MEDIAN = 120
_MAX_GRID_STEPS = 1800
"""The maximum grid length.

Only contaminants are slower, so a later response is counted at the end of the grid.
"""
_MIN_DENSITY = 1e-9
_GRADIENT_STEP = 1e-5
_DECISION_PARAMETER_COUNT = PARAMETERS.index("non_decision_s")


def to_point(values: FloatArray) -> FloatArray:
    """Transform parameter `values` to optimizer coordinates: logarithms, except for the scaled amplitude."""
    return np.where(_IS_LOG_SCALED, np.log(np.where(_IS_LOG_SCALED, values, 1)), values / _UNITS)


def to_values(point: FloatArray) -> FloatArray:
    """Transform optimizer coordinates to parameter values. This is the inverse of `to_point`."""
    return np.where(_IS_LOG_SCALED, np.exp(np.minimum(point, 700)), point * _UNITS)


@dataclass(frozen=True)
class ConflictProblem:
    """Trials binned on a time grid, so that the cost of a fit does not grow with the trial count."""

    rt: FloatArray
    correct: BoolArray
    congruent: BoolArray
    is_timeout: BoolArray
    """Whether each trial had no response by its deadline, which is its `rt`. Its `correct` is False."""
    fixed: Mapping[str, float]
    contaminants: Contaminants

    @cached_property
    def has_timeouts(self) -> bool:
        """Whether the grid has a third outcome, no response, after errors and correct responses."""
        return bool(self.is_timeout.any())

    @cached_property
    def step_s(self) -> float:
        """The time step of the grid, in seconds."""
        return float(np.median(self.rt)) / _STEPS_TO_MEDIAN

    @cached_property
    def times(self) -> FloatArray:
        """The grid times in seconds, which extend past the slowest response that the model could explain."""
        return self.step_s * np.arange(int(self._last_step) + 2, dtype=np.float64)

    @property
    def _last_step(self) -> float:
        return min(self.contaminants.window_s / self.step_s, _MAX_GRID_STEPS)

    @cached_property
    def free(self) -> BoolArray:
        """The mask of the `PARAMETERS` that are fitted."""
        return np.array([name not in self.fixed for name in PARAMETERS])

    @cached_property
    def bounds(self) -> FloatArray:
        """The lower and upper bounds, in optimizer coordinates."""
        parameter_bounds = np.array(
            [(self.fixed[name],) * 2 if name in self.fixed else BOUNDS[name] for name in PARAMETERS]
        )
        if self.free[-1]:
            parameter_bounds[-1] = np.maximum(parameter_bounds[-1], 1.5 * self.step_s)
        return to_point(parameter_bounds.T)

    def _locate_on_grid(self, rt: FloatArray) -> tuple[IntArray, FloatArray]:
        """Return the preceding index in the flattened grid for each `rt`, and the fraction to the next."""
        step_index, fraction = np.divmod(np.clip(rt / self.step_s, 0, self._last_step), 1)
        row = (2 + self.has_timeouts) * self.congruent + self.correct + 2 * self.is_timeout
        return row * len(self.times) + step_index.astype(np.int64), fraction

    def count_trials(self, rt: FloatArray, included: BoolArray | bool = True) -> FloatArray:
        """Count the `included` trials on the flattened grid, splitting each `rt` between two neighbours."""
        size = 2 * (2 + self.has_timeouts) * len(self.times)
        grid_index, fraction = self._locate_on_grid(rt)
        counts = np.bincount(grid_index, included * (1 - fraction), size) + np.bincount(
            grid_index + 1, included * fraction, size
        )
        return np.asarray(counts, float)

    @cached_property
    def counts(self) -> FloatArray:
        """The counts of all trials on the flattened grid."""
        return self.count_trials(self.rt)

    def compute_densities(self, points: FloatArray) -> FloatArray:
        """Return the densities including contaminants, with shape points × congruent × outcome × times.

        The outcome of no response has the probability of none by that time, in place of a density.
        """
        return self._mix_outcomes(compute_conflict_densities(to_values(points), self.step_s, len(self.times)))

    def _mix_outcomes(self, model_densities: FloatArray) -> FloatArray:
        likelihoods = (1 - self.contaminants.rate) * model_densities + self.contaminants.density
        if self.has_timeouts:
            cdf = integrate_densities(model_densities.sum(axis=2, keepdims=True)) * self.step_s
            survival = self.contaminants.mixed(np.maximum(1 - cdf, 0), self.times, UNDECIDED)
            likelihoods = np.concatenate([likelihoods, survival], axis=2)
        return likelihoods + _MIN_DENSITY

    def compute_scores(self, point: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the log densities on the flattened grid, and their derivatives by the free parameters."""

        def compute_flat_densities(free: FloatArray) -> FloatArray:
            points = np.tile(point, (len(free), 1))
            points[:, self.free] = free
            return self.compute_densities(points).reshape(len(free), -1)

        density, density_gradients = forward_derivatives(
            compute_flat_densities, point[self.free], _GRADIENT_STEP, batched=True
        )
        return np.log(density), density_gradients / density

    @cached_property
    def _offsets(self) -> FloatArray:
        """A row of zeros, then the finite-difference step of each free parameter of the decision process."""
        steps = _GRADIENT_STEP * np.eye(_DECISION_PARAMETER_COUNT, len(PARAMETERS))
        return np.vstack([np.zeros(len(PARAMETERS)), steps[self.free[:_DECISION_PARAMETER_COUNT]]])

    def compute_cost(self, point: FloatArray) -> tuple[float, FloatArray]:
        """Return the negative log-likelihood, and its derivatives by the free parameters.

        Unlike `compute_scores`, this adds the non-decision time for only one set of parameters.
        """
        rows = to_values(point + self._offsets)
        probabilities = compute_decision_probabilities(rows, self.step_s, len(self.times))
        densities, pull_back = add_non_decision_time(rows[:1], probabilities[:1], self.step_s)
        likelihoods = self._mix_outcomes(densities)
        weights = (self.contaminants.rate - 1) * self.counts.reshape(likelihoods.shape) / likelihoods
        if self.has_timeouts:
            weights = weights[:, :, :2] - self.step_s * pull_back_integral(weights[:, :, 2:])
        by_probabilities, by_non_decision = pull_back(weights * (densities > 0))
        sums = probabilities.reshape(len(rows), -1) @ by_probabilities.ravel()
        by_log_non_decision = (by_non_decision[0] * rows[0, -2:])[self.free[-2:]]
        gradient = np.concatenate([(sums[1:] - sums[0]) / _GRADIENT_STEP, by_log_non_decision])
        return float(-self.counts @ np.log(likelihoods.ravel())), gradient

    def interpolate_scores(self, scores: FloatArray) -> FloatArray:
        """Return the `scores` of `compute_scores` at each trial, with shape trials × free parameters."""
        grid_index, fraction = self._locate_on_grid(self.rt)
        return (scores[:, grid_index] * (1 - fraction) + scores[:, grid_index + 1] * fraction).T

    def compute_information(self, log_densities: FloatArray, scores: FloatArray) -> FloatArray:
        """Return the expected Fisher information of the free parameters from `compute_scores` output.

        With timeouts, the expectation would need each trial's deadline, so the trials' own scores are used.
        """
        if self.has_timeouts:
            return (scores * self.counts) @ scores.T
        trial_counts = np.repeat(np.bincount(self.congruent, minlength=2), 2 * len(self.times))
        return (scores * trial_counts * np.exp(log_densities) * self.step_s) @ scores.T

    def find_local_maximum(self, start: FloatArray, tolerance: float = 1e-3) -> Minimum:
        """Maximize the likelihood by a local search from `start`."""
        low, high = self.bounds
        point = np.clip(start, low, high)
        log_densities, scores = self.compute_scores(point)
        initial_free = point[self.free]

        def compute_cost(free: FloatArray) -> tuple[float, FloatArray]:
            if (free == initial_free).all():
                return float(-self.counts @ log_densities), -scores @ self.counts
            point[self.free] = free
            return self.compute_cost(point)

        hessian = self.compute_information(log_densities, scores) + np.eye(self.free.sum())
        free_bounds = low[self.free], high[self.free]
        optimum = minimise(
            compute_cost, initial_free, *free_bounds, curvature=hessian, tolerance=tolerance, longest_step=0.5
        )
        point[self.free] = optimum.point
        return Minimum(point, optimum.cost, optimum.converged)

    def make_initial_points(self) -> list[FloatArray]:
        """Return the model's starting points for these trials, in optimizer coordinates."""
        accuracy = np.clip(self.correct[~self.is_timeout].mean(), 0.6, 0.99)
        summary = ResponseSummary(
            log_odds=np.log(accuracy / (1 - accuracy)),
            get_quantile=partial(np.quantile, self.rt),
            effect_s=np.median(self.rt[~self.congruent]) - np.median(self.rt[self.congruent]),
        )
        return [
            to_point(np.array([start[name] for name in PARAMETERS])) for start in estimate_starts(summary)
        ]

    def find_best_maximum(self, starts: list[FloatArray]) -> Minimum:
        """Return the highest of the local likelihood maxima reached from `starts`."""
        coarse_optima = [self.find_local_maximum(start, 0.02) for start in starts]
        return self.find_local_maximum(min(coarse_optima, key=lambda optimum: optimum.cost).point)


def validate_parameters(parameters: Mapping[str, float]) -> None:
    """Raise `InputError` for an unknown name, or for a value outside `BOUNDS`, where the grid is valid."""
    for name, value in parameters.items():
        require_choice("A parameter", name, PARAMETERS)
        low, high = BOUNDS[name]
        if not low * (1 - 1e-9 * np.sign(low)) <= value <= high * (1 + 1e-9):
            raise InputError(f"'{name}' must lie between {low:g} and {high:g}, but is {value:g}.")
