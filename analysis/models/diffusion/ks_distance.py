"""The Kolmogorov-Smirnov method of fast-dm, with the lower boundary's times counted as negative."""

from dataclasses import replace

import numpy as np

from ....numerics.arrays import FloatArray
from ....numerics.contaminants import CONTAMINANT_RATE
from ....numerics.differences import forward_derivatives
from ....numerics.optimizer import Minimum
from .maximum_likelihood import maximize_likelihood
from .problem import DiffusionProblem

MIN_PREDICTED_DECREASE = 3e-5
_MAX_ITERATIONS = 200
_STEP_WEIGHT = 0.01
"""The weight of the step length relative to the distance.

It only selects the shortest of nearly equivalent steps.
"""


class KsDistance:
    """The Kolmogorov-Smirnov distance between the model CDF and the empirical CDF in each cell."""

    def __init__(self, problem: DiffusionProblem) -> None:
        self.problem = problem
        cell_arrays = []
        deadlines = []
        for index, cell in enumerate(problem.cells):
            is_timeout = problem.is_timeout[cell]
            deadlines.append(problem.rt[cell].max() if is_timeout.any() else np.inf)
            signed_rt, counts = np.unique(
                np.where(problem.upper, problem.rt, -problem.rt)[cell[~is_timeout]], return_counts=True
            )
            ecdf_after = np.cumsum(counts) / len(cell)
            cell_arrays.append(
                (signed_rt, np.full(len(signed_rt), index), ecdf_after - counts / len(cell), ecdf_after)
            )
        signed_rt, self._cell_indices, self._ecdf_before, self._ecdf_after = map(
            np.concatenate, zip(*cell_arrays, strict=True)
        )
        self._weights = np.array([len(cell) for cell in problem.cells]) / len(problem.rt)
        self._residual_cell_indices = np.tile(self._cell_indices, 2)
        # Append one point for each cell, at which the CDF is the probability of the lower boundary by
        # the deadline. Timeouts thus rank after all responses.
        signed_rt = np.r_[signed_rt, np.negative(deadlines)]
        self._rt = np.abs(signed_rt)
        self._upper = signed_rt > 0
        self._entry_indices = problem.entry_indices[[cell[0] for cell in problem.cells]][
            np.r_[self._cell_indices, : len(cell_arrays)]
        ]

    def compute_residuals(self, point: FloatArray) -> FloatArray:
        """Return model minus empirical CDF before each jump, then empirical minus model CDF after it."""
        return self._compute_batch_residuals(point[None])[0]

    def _compute_batch_residuals(self, points: FloatArray) -> FloatArray:
        size = len(self._cell_indices)
        rows = np.concatenate(
            [self.problem.canonicalize_point(point)[self._entry_indices] for point in points]
        )
        trials = (np.concatenate([column] * len(points)) for column in (self._rt, self._upper))
        cdf = self.problem.compute_cdf(rows, *trials).reshape(len(points), -1)
        predicted = cdf[:, size + self._cell_indices] + np.where(self._upper, cdf, -cdf)[:, :size]
        return np.concatenate([predicted - self._ecdf_before, self._ecdf_after - predicted], axis=1)

    def compute_jacobian(self, point: FloatArray, residuals: FloatArray) -> FloatArray:
        """Return the derivatives of `residuals` at `point`, with shape residuals × free parameters."""
        basis = np.eye(len(point))[self.problem.free]
        _, jacobian = forward_derivatives(
            lambda steps: self._compute_batch_residuals(point + steps @ basis),
            np.zeros(len(basis)),
            1e-6,
            value=residuals,
            batched=True,
        )
        return jacobian.T

    def compute_cell_distances(self, residuals: FloatArray) -> FloatArray:
        """Return the largest of the `residuals` in each cell."""
        distances = np.zeros(len(self._weights))
        np.maximum.at(distances, self._residual_cell_indices, residuals)
        return distances

    def compute_rms_distance(self, residuals: FloatArray) -> float:
        """Return the root mean square of the cell distances, weighted by trial count.

        Its minimum is approximately where the joint p value of the cells is highest.
        """
        return float(np.sqrt(self._weights @ self.compute_cell_distances(residuals) ** 2))

    def solve_step(
        self, residuals: FloatArray, jacobian: FloatArray, low: FloatArray, high: FloatArray
    ) -> FloatArray:
        """Return the step within ±1 that minimizes the distance for linearized `residuals`.

        Each cell's distance is an upper bound on its residuals. The solution is the shortest vector of
        weighted distances and steps under linear constraints, which is found by non-negative least squares
        (Lawson and Hanson 1974, ch. 23).
        """
        from scipy import optimize  # Imported lazily: a report only computes distances.

        parameter_count = len(low)
        scale = self.compute_rms_distance(residuals)
        max_change = np.abs(jacobian).sum(axis=1)
        is_active = (
            residuals + max_change
            >= self.compute_cell_distances(residuals - max_change)[self._residual_cell_indices]
        )
        weights = np.concatenate([np.full(parameter_count, _STEP_WEIGHT), np.sqrt(self._weights)])
        basis = np.eye(len(weights))
        residual_rows = basis[parameter_count + self._residual_cell_indices[is_active]]
        residual_rows[:, :parameter_count] = -jacobian[is_active] / scale
        rows = np.concatenate([residual_rows, basis[:parameter_count], -basis[:parameter_count]]) / weights
        lower_limits = np.concatenate(
            [residuals[is_active] / scale, np.maximum(-1, low), -np.minimum(1, high)]
        )
        system = np.vstack([rows.T, lower_limits])
        target = np.eye(len(system))[-1]
        nnls_residuals = system @ optimize.nnls(system, target)[0] - target
        return np.clip(-nnls_residuals[:parameter_count] / nnls_residuals[-1] / _STEP_WEIGHT, low, high)


def minimize_ks_distance(problem: DiffusionProblem) -> Minimum:
    """Minimize the Kolmogorov-Smirnov distance by a trust-region search on the linearized residuals.

    This search does not stall where the distance is not differentiable.
    """
    initial_contaminants = replace(
        problem.contaminants, rate=max(CONTAMINANT_RATE, problem.contaminants.rate)
    )
    point = maximize_likelihood(replace(problem, contaminants=initial_contaminants)).point
    distance = KsDistance(problem)
    free = problem.free
    residuals = distance.compute_residuals(point)
    radius = 0.05
    jacobian = None
    for _ in range(_MAX_ITERATIONS if free.any() else 0):
        if jacobian is None:
            jacobian = distance.compute_jacobian(point, residuals)
        # Within the trust region, no single parameter changes a residual by more than `radius`.
        step_scales = radius / np.maximum(np.abs(jacobian).max(axis=0), 1e-3)
        step_bounds = ((bound - point)[free] / step_scales for bound in (problem.low, problem.high))
        step = step_scales * distance.solve_step(residuals, jacobian * step_scales, *step_bounds)
        current_distance = distance.compute_rms_distance(residuals)
        if (
            predicted_decrease := current_distance
            - distance.compute_rms_distance(residuals + jacobian @ step)
        ) < MIN_PREDICTED_DECREASE:
            return Minimum(problem.canonicalize_point(point), current_distance, True)
        candidate = point.copy()
        candidate[free] += step
        candidate_residuals = distance.compute_residuals(candidate)
        gain_ratio = (
            current_distance - distance.compute_rms_distance(candidate_residuals)
        ) / predicted_decrease
        if gain_ratio > 0:
            point = candidate
            residuals = candidate_residuals
            jacobian = None
        if gain_ratio > 0.6:
            radius *= 2
        elif gain_ratio <= 0.25:
            radius *= 0.4
    return Minimum(
        problem.canonicalize_point(point), distance.compute_rms_distance(residuals), not free.any()
    )
