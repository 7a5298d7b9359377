"""The posterior density of a hierarchical model, as the sampler evaluates it."""

from collections.abc import Callable

import numpy as np

from ....numerics.arrays import FloatArray
from ....numerics.differences import derivatives
from ....numerics.optimizer import minimise_by_unit
from ....support.errors import InputError
from .kernels import PriorGeometry, accumulate_gradients, compute_log_prior, set_points, transform_position
from .parameters import Hierarchy

LikelihoodWithGradient = Callable[[FloatArray], tuple[FloatArray, FloatArray]]
"""Maps a point of units × parameters to each unit's log-likelihood and its gradient by the unit's row."""
_HESSIAN_STEP = 0.01
"""The finite-difference step, in prior SDs."""


class Posterior:
    """A hierarchy with a likelihood, in the coordinates of `kernels`."""

    def __init__(
        self, hierarchy: Hierarchy, likelihood: LikelihoodWithGradient, start: FloatArray | None
    ) -> None:
        self.hierarchy = hierarchy
        self._likelihood = likelihood
        self._shape = len(hierarchy.subjects), len(hierarchy.prior_means)
        self._point_shape = len(hierarchy.weights), len(hierarchy.terms)
        self.geometry = PriorGeometry(
            hierarchy.unit_subject_indices,
            np.ascontiguousarray(hierarchy.weights),
            hierarchy.coefficient_parameter_indices,
            np.array([term.parameter.low for term in hierarchy.terms], float),
            np.array([term.parameter.high for term in hierarchy.terms], float),
            hierarchy.prior_means,
            hierarchy.prior_sds,
            hierarchy.subject_sd_indices,
            hierarchy.subject_sd_scales,
            np.flatnonzero(~hierarchy.shared),
            np.zeros(self._shape),
            np.zeros((*self._shape, self._shape[1])),
        )
        self.size = (
            self._shape[1]
            + len(hierarchy.subject_sd_scales)
            + self._shape[0] * len(self.geometry.varying_indices)
        )
        self._fit_quadratic_approximation(self._find_mode(self._make_initial_coefficients(start)))

    def _evaluate_subjects(self, coefficients: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return each subject's log-likelihood, and its derivatives by the subject's coefficients."""
        points = np.empty(self._point_shape)
        set_points(np.ascontiguousarray(coefficients), self.geometry, points)
        values, point_gradients = self._likelihood(points)
        gradients = np.zeros(self._shape)
        accumulate_gradients(points, np.ascontiguousarray(point_gradients), self.geometry, gradients)
        return np.asarray(np.bincount(self.hierarchy.unit_subject_indices, values), float), gradients

    def _make_initial_coefficients(self, start: FloatArray | None) -> FloatArray:
        """Return coefficients with zero effects and each subject's mean parameters from `start`."""
        hierarchy = self.hierarchy
        coefficients = np.tile(hierarchy.prior_means, (self._shape[0], 1))
        if start is not None:
            counts = np.bincount(hierarchy.unit_subject_indices)
            for term, values in zip(hierarchy.terms, np.transpose(start), strict=True):
                coefficients[:, term.coefficient_slice.start] = (
                    np.bincount(hierarchy.unit_subject_indices, values) / counts
                )
        return np.where(hierarchy.shared, coefficients.mean(axis=0), coefficients)

    def _find_mode(self, start: FloatArray) -> FloatArray:
        """Return the subjects' maximum a posteriori coefficients under the priors of the group means."""
        hierarchy = self.hierarchy
        subject_count = self._shape[0]
        prior_weights = np.where(hierarchy.shared, 1 / subject_count, 1.0)

        def compute_costs(scaled: FloatArray) -> FloatArray:
            likelihoods = self._evaluate_subjects(hierarchy.prior_means + scaled * hierarchy.prior_sds)[0]
            return scaled**2 @ prior_weights / 2 - likelihoods

        scaled = (start - hierarchy.prior_means) / hierarchy.prior_sds
        if not np.isfinite(initial_costs := compute_costs(scaled)).all():
            subject = hierarchy.subjects[np.isfinite(initial_costs).argmin()]
            raise InputError(
                f"The likelihood of subject {subject} is zero at the starting point of the search."
            )
        optimum = minimise_by_unit(
            compute_costs,
            np.arange(subject_count),
            scaled,
            -8,
            8,
            hierarchy.shared,
            tolerance=1e-3,
            longest_step=0.2,
        )
        return hierarchy.prior_means + optimum.point * hierarchy.prior_sds

    def _fit_quadratic_approximation(self, mode: FloatArray) -> None:
        """Expand each log-likelihood quadratically at `mode`, and marginalize the varying coefficients.

        They are integrated out in reverse order.
        """
        hierarchy = self.hierarchy
        geometry = self.geometry
        hessians = derivatives(
            lambda coefficients: self._evaluate_subjects(coefficients)[1],
            mode,
            _HESSIAN_STEP * hierarchy.prior_sds,
        )
        information = -np.nan_to_num(hessians.swapaxes(0, 1), posinf=0, neginf=0)
        eigenvalues, eigenvectors = np.linalg.eigh((information + information.mT) / 2)
        information = (eigenvectors * np.maximum(eigenvalues, 0)[:, None]) @ eigenvectors.mT
        linear = np.einsum("sij,sj->si", information, mode) + self._evaluate_subjects(mode)[1]
        self._means = mode.mean(axis=0)
        observed_sds = mode.std(axis=0)
        self._subject_sds = np.array(
            [
                np.clip(observed_sds[hierarchy.subject_sd_indices == index].mean(), scale / 50, 2 * scale)
                for index, scale in enumerate(hierarchy.subject_sd_scales)
            ]
        )
        for index in geometry.varying_indices[::-1]:
            geometry.linear[:, index] = linear[:, index]
            geometry.quadratic[:, index] = row = information[:, index].copy()
            prior_precision = self._subject_sds[hierarchy.subject_sd_indices[index]] ** -2
            elimination_factors = row / (row[:, [index]] + prior_precision)
            linear = linear - elimination_factors * (
                linear[:, [index]] + prior_precision * self._means[index]
            )
            information = information - elimination_factors[:, :, None] * row[:, None]
            information[:, :, index] = 0.0

    def draw_initial_position(self, seed: int) -> FloatArray:
        """Return a random position near the mode, which differs for each chain's `seed`."""
        position = np.random.default_rng(seed).uniform(-1, 1, self.size)
        means, log_subject_sds, _ = np.split(position, np.cumsum([len(self._means), len(self._subject_sds)]))
        means[:] = self._means + means * self.hierarchy.prior_sds / 20
        log_subject_sds += np.log(self._subject_sds)
        return position

    def unpack_position(self, position: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the subjects' coefficients and the units' parameters at `position`."""
        coefficients = np.empty(self._shape)
        points = np.empty(self._point_shape)
        transform_position(position, self.geometry, coefficients, points)
        return coefficients, points

    def compute_log_density(self, position: FloatArray) -> tuple[float, FloatArray]:
        """Return the unnormalized log posterior at `position`, and its gradient."""
        coefficients, points = self.unpack_position(position)
        gradient = np.zeros(self.size)
        if not np.isfinite(points.sum()):
            return -np.inf, gradient
        values, point_gradients = self._likelihood(points)
        log_prior_density = compute_log_prior(
            position, self.geometry, coefficients, points, point_gradients, gradient
        )
        return log_prior_density + float(values.sum()), gradient
