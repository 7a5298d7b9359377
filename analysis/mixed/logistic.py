"""Logistic and ordinal mixed models, by Laplace's approximation with its exact gradient.

Both are the cumulative logit model of McCullagh (1980): P(Y ≤ k) = F(αₖ − η), with η = Xβ + ZΛu and F the
logistic function. The thresholds α sum to zero, so a binary response has one threshold, at zero.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import linalg, special

from ...numerics.arrays import FloatArray, IntArray
from ...numerics.differences import derivatives, inverse_where_curved
from .design import RandomBlock, find_independent_columns
from .estimates import MixedEstimates
from .frame import factorize_rows, find_first_rows
from .random_effects import PenalizedSystem

_MAX_NEWTON_ITERATIONS = 100
_MODE_TOLERANCE = 1e-9


class LogisticEstimates(MixedEstimates):
    """Maximum-likelihood estimates. `counts` holds each row's frequency of each ordered category."""

    _max_step = 1.0
    """The maximum step, in logits. After a longer step, the search for the modes converges slowly."""

    def __init__(
        self, counts: FloatArray, cell: IntArray, fixed: FloatArray, blocks: Sequence[RandomBlock]
    ) -> None:
        # The rows of a cell are collapsed to one row per observed category.
        totals = np.column_stack([np.bincount(cell, category) for category in counts.T])
        cells, self._category = np.nonzero(totals)
        self._counts = totals[cells, self._category]
        super().__init__(fixed, blocks, find_first_rows(cell)[cells])
        self._modes = np.zeros(self._effects.size)
        self._threshold_basis = linalg.helmert(counts.shape[1] - 1).T
        self._split_indices = np.cumsum([len(self._start), self._fixed.shape[1]])

        proportions = totals.sum(axis=0) / totals.sum()
        marginal = special.logit(np.cumsum(proportions)[:-1])
        initial_beta = np.average(self._fixed, axis=0, weights=self._counts) * -marginal.mean()
        start = np.concatenate([self._start, initial_beta, marginal @ self._threshold_basis])
        minimum = self._minimize_deviance(
            self._compute_deviance, start, self._guess_hessian(proportions), len(cells)
        )
        self._point = minimum.point
        self.converged = minimum.converged
        self.theta, whitened, threshold_coordinates = np.split(minimum.point, self._split_indices)
        self.beta = self._whitener @ whitened
        self.thresholds = self._threshold_basis @ threshold_coordinates
        self.log_likelihood = -minimum.cost / 2
        self.separated = self._is_separable()

    def _guess_hessian(self, proportions: FloatArray) -> FloatArray:
        """Return the initial Hessian: that of a linear model for β, and an approximation for θ and α."""
        weights = self._counts * (1 - np.sum(proportions**3)) / 3
        factors = self._unpack_factors(self._start)
        system = PenalizedSystem(self._effects, self._effects.compute_cross_products(weights), factors)
        weighted = weights[:, None] * self._fixed
        projected = self._effects.apply_factors(factors, self._effects.transposed @ weighted)
        hessian = linalg.block_diag(
            np.diag(self._guess_hessian_diagonal(weights.sum())),
            2 * (self._fixed.T @ weighted - projected.T @ system.solve(projected)),
            2 * weights.sum() * np.eye(self._threshold_basis.shape[1]),
        )
        return np.asarray(hessian)

    def _find_modes(
        self, edges: FloatArray, factors: list[FloatArray]
    ) -> tuple[float, FloatArray, PenalizedSystem] | None:
        """Find the conditional modes of u by Newton's method with step halving.

        `edges` holds each row's lower and upper threshold, minus Xβ. The result is the penalized deviance
        without the category-width term, F at `edges`, and H. It is None if the search fails.
        """
        effects = self._effects
        transposed = [factor.T for factor in factors]

        def compute_penalized_deviance(modes: FloatArray) -> tuple[float, FloatArray]:
            cdf = special.expit(edges - effects.matrix @ effects.apply_factors(factors, modes))
            with np.errstate(divide="ignore"):
                return modes @ modes - 2 * self._counts @ np.log(cdf[1] * (1 - cdf[0])), cdf

        modes = self._modes
        value, cdf = compute_penalized_deviance(modes)
        for _ in range(_MAX_NEWTON_ITERATIONS):
            if not np.isfinite(value):
                return None
            weights = self._counts * (cdf * (1 - cdf)).sum(axis=0)
            scores = self._counts * (cdf.sum(axis=0) - 1)
            system = PenalizedSystem(effects, effects.compute_cross_products(weights), factors)
            step = system.solve(effects.apply_factors(transposed, effects.transposed @ scores) - modes)
            if np.abs(step).max(initial=0) < _MODE_TOLERANCE:
                self._modes = modes
                return value, cdf, system
            while (candidate := compute_penalized_deviance(modes + step))[0] > value + 1e-12 * (
                1 + abs(value)
            ):
                step /= 2
            modes = modes + step
            value, cdf = candidate
        return None

    def _compute_deviance(self, point: FloatArray) -> tuple[float, FloatArray]:
        """Return −2 log p(y | u) + |u|² + log |H| at the modes u, and its gradient in θ, β and α."""
        theta, beta, threshold_coordinates = np.split(point, self._split_indices)
        effects = self._effects
        factors = self._unpack_factors(theta)
        cutpoints = np.concatenate([[-np.inf], self._threshold_basis @ threshold_coordinates, [np.inf]])
        sides = np.array([self._category, self._category + 1])
        widths = np.diff(cutpoints)
        mode_result = (
            self._find_modes(cutpoints[sides] - self._fixed @ beta, factors) if (widths > 0).all() else None
        )
        if mode_result is None:
            return np.inf, np.zeros_like(point)
        value, cdf, system = mode_result
        # F(a) − F(b) = F(a) (1 − F(b)) (1 − exp(b − a)), and the last part is the same for a whole category.
        category_totals = np.bincount(self._category, self._counts)
        value += system.log_determinant - 2 * category_totals @ np.log(-np.expm1(-widths))

        # log |H| also changes through the weights, both directly and as the modes move.
        densities = self._counts * cdf * (1 - cdf)
        curvature_terms = densities * (1 - 2 * cdf) * system.compute_leverages()
        mode_adjustment = system.solve(
            effects.apply_factors(
                [factor.T for factor in factors], effects.transposed @ -curvature_terms.sum(axis=0)
            )
        )
        edge_gradient = 2 * self._counts * (cdf - [[0], [1]]) + curvature_terms
        edge_gradient += densities * (effects.matrix @ effects.apply_factors(factors, mode_adjustment))
        eta_gradient = -edge_gradient.sum(axis=0)
        scores = self._counts * (cdf.sum(axis=0) - 1)
        theta_gradient = self._pack_factors(system.compute_log_determinant_gradients())
        theta_gradient += self._pack_factors(
            effects.compute_factor_gradients(effects.transposed @ eta_gradient, self._modes)
        )
        theta_gradient += self._pack_factors(
            effects.compute_factor_gradients(effects.transposed @ scores, mode_adjustment)
        )
        width_gradient = 2 * category_totals * np.exp(-widths) / np.expm1(-widths)
        cutpoint_gradient = np.bincount(sides.ravel(), edge_gradient.ravel())[1:-1] - np.diff(width_gradient)
        return float(value), np.concatenate(
            [theta_gradient, eta_gradient @ self._fixed, cutpoint_gradient @ self._threshold_basis]
        )

    def _is_separable(self) -> bool:
        """Return whether the likelihood increases indefinitely along some direction of β and α.

        This is separation as defined by Albert and Anderson (1984).
        """
        has_lower = self._category > 0
        has_upper = self._category < len(self._threshold_basis)
        lower_constraints = np.hstack(
            [self._fixed[has_lower], -self._threshold_basis[self._category[has_lower] - 1]]
        )
        upper_constraints = np.hstack(
            [self._fixed[has_upper], -self._threshold_basis[self._category[has_upper]]]
        )
        row_codes = factorize_rows(
            [np.vstack([lower_constraints, upper_constraints])],
            len(lower_constraints) + len(upper_constraints),
        )
        on_both_sides = lower_constraints[
            np.isin(row_codes[: len(lower_constraints)], row_codes[len(lower_constraints) :])
        ]
        if len(on_both_sides) and find_independent_columns(on_both_sides).all():
            return False
        from scipy import optimize  # The import is slow, and most fits return before this line.

        margins = np.unique(np.vstack([lower_constraints, -upper_constraints]), axis=0)
        solution = optimize.linprog(-margins.sum(axis=0), -margins, np.zeros(len(margins)), bounds=(-1, 1))
        return bool(solution.success and solution.fun < -1e-4)

    @property
    def n_parameters(self) -> int:
        return len(self._point)

    @cached_property
    def joint_covariance(self) -> FloatArray:
        """The joint covariance matrix of `beta` followed by `thresholds`."""
        hessian = derivatives(lambda point: self._compute_deviance(point)[1], self._point)
        back_transform = np.asarray(linalg.block_diag(self._whitener, self._threshold_basis))
        return (
            2
            * back_transform
            @ inverse_where_curved(hessian)[len(self.theta) :, len(self.theta) :]
            @ back_transform.T
        )

    @property
    def covariance(self) -> FloatArray:
        return self.joint_covariance[: len(self.beta), : len(self.beta)]

    @cached_property
    def _absorbed_directions(self) -> list[FloatArray]:
        return [
            self._find_absorbed_directions(grouping.index, grouping.values)
            for grouping in self._effects.groupings
        ]

    def compute_df(self, contrasts: FloatArray) -> FloatArray:
        """Return the number of groups that each contrast generalizes over, minus the between-group effects.

        A grouping applies if it has a random effect for the contrast, or if the contrast compares its groups.
        If several apply, the minimum over those with nonzero variance is used. If none applies, the df are
        infinite, which gives lme4's z test.
        """
        weights = contrasts @ self._whitener
        tolerance = 1e-6 * np.linalg.norm(weights, axis=1)
        min_df = np.full(len(weights), np.inf)
        max_df = np.zeros(len(weights))
        for block_indices, directions, df in zip(
            self.grouping_blocks, self._absorbed_directions, self.group_dfs, strict=True
        ):
            involved = np.linalg.norm(weights @ directions, axis=1) > tolerance
            max_df[involved] = np.maximum(max_df[involved], max(df, 1))
            if any(self.ranks[block_index] for block_index in block_indices):
                min_df[involved] = np.minimum(min_df[involved], max(df, 1))
        return np.where(np.isinf(min_df) & (max_df > 0), max_df, min_df)


def build_category_counts(codes: IntArray, weights: FloatArray) -> FloatArray:
    """Return one row per response, with its weight in the column of its category."""
    return np.eye(codes.max() + 1)[codes] * weights[:, None]
