"""The linear mixed model: the profiled deviance of Bates et al. (2015), with its exact gradient."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ...numerics.arrays import FloatArray, IntArray
from ...numerics.differences import forward_derivatives, inverse_where_curved
from ...support.errors import InputError
from .design import RandomBlock
from .estimates import MixedEstimates
from .frame import find_first_rows
from .random_effects import PenalizedSystem

_MIN_RESIDUAL_SD = 1e-4
"""A residual SD below this fraction of the total SD is dominated by rounding error."""


@dataclass(frozen=True)
class _ProfiledFit:
    """The optimal β and σ for a fixed θ."""

    deviance: float
    gradient: FloatArray
    beta: FloatArray
    sigma: float
    covariance: FloatArray


class LinearEstimates(MixedEstimates):
    """REML or ML estimates. The residual variance of a row is inversely proportional to its weight."""

    def __init__(
        self,
        response: FloatArray,
        weights: FloatArray,
        cell: IntArray,
        fixed: FloatArray,
        blocks: Sequence[RandomBlock],
        reml: bool,
    ) -> None:
        row_count = len(response)
        super().__init__(fixed, blocks, find_first_rows(cell))
        if self.estimable_mask.sum() >= row_count:
            raise InputError(f"{row_count} rows are too few for a model with {fixed.shape[1]} fixed effects.")
        ols_beta = self._fixed.T @ np.bincount(cell, response) / row_count
        residuals = response - (self._fixed @ ols_beta)[cell]
        self._response_scale = np.sqrt(np.mean(residuals**2))
        if self._response_scale <= 1e-12 * np.abs(response).max():
            raise InputError("The response does not vary around the fixed effects, so nothing can be tested.")
        self._reml = reml
        self._residual_df = row_count - len(ols_beta) if reml else row_count

        weights = weights / weights.mean()
        residuals /= self._response_scale
        # The rows of a cell are collapsed to their weighted mean, except in the response's sum of squares.
        cell_weights = np.asarray(np.bincount(cell, weights), float)
        augmented = np.column_stack([self._fixed, np.bincount(cell, weights * residuals) / cell_weights])
        weighted = cell_weights[:, None] * augmented
        self._products = self._effects.compute_cross_products(cell_weights)
        self._random_by_random = (
            self._effects.transposed @ sparse.diags_array(cell_weights) @ self._effects.matrix
        )
        self._random_by_augmented = self._effects.transposed @ weighted
        self._augmented_by_augmented = augmented.T @ weighted
        self._augmented_by_augmented[-1, -1] = weights @ residuals**2

        self.theta = self._start
        self.converged = True
        if blocks:
            minimum = self._minimize_deviance(
                self._compute_deviance,
                self._start,
                np.diag(self._guess_hessian_diagonal(row_count)),
                row_count,
            )
            self.theta = minimum.point
            self.converged = minimum.converged
        self._optimum = self._compute_profile(self.theta)
        if self._optimum.sigma < _MIN_RESIDUAL_SD:
            raise InputError("The response does not vary within the groups. Analyse the groups' means.")
        self.sigma = self._response_scale * self._optimum.sigma
        self.beta = self._whitener @ (ols_beta + self._response_scale * self._optimum.beta)
        jacobian = np.log(weights).sum() / 2 - self._residual_df * np.log(self._response_scale)
        if reml:
            jacobian += np.linalg.slogdet(self._whitener)[1]
        self.log_likelihood = float(jacobian - self._optimum.deviance / 2)

    def _compute_profile(self, theta: FloatArray) -> _ProfiledFit:
        """Compute the profiled deviance at `theta`, by equations 34 and 41 of Bates et al. (2015).

        It is log |H| + ν (1 + log(2π r²/ν)), plus log |XᵀV⁻¹X| for REML.
        """
        effects = self._effects
        factors = self._unpack_factors(theta)
        system = PenalizedSystem(effects, self._products, factors)
        projected = effects.apply_factors([factor.T for factor in factors], self._random_by_augmented)
        modes = system.solve(projected)
        reduced_products = self._augmented_by_augmented - projected.T @ modes  # [X y]ᵀ V⁻¹ [X y]
        cholesky_factor = np.linalg.cholesky(reduced_products)
        residual_ss = cholesky_factor[-1, -1] ** 2
        inverse = np.linalg.inv(reduced_products[:-1, :-1])
        beta = inverse @ reduced_products[:-1, -1]
        variance = residual_ss / self._residual_df
        deviance = system.log_determinant + self._residual_df * (1 + np.log(2 * np.pi * variance))
        residual = np.append(-beta, 1)
        products_gradient = residual[:, None] * residual / variance
        if self._reml:
            deviance += 2 * np.log(np.diag(cholesky_factor)[:-1]).sum()
            products_gradient[:-1, :-1] += inverse
        unexplained = self._random_by_augmented - self._random_by_random @ effects.apply_factors(
            factors, modes
        )
        gradient = self._pack_factors(system.compute_log_determinant_gradients())
        gradient -= 2 * self._pack_factors(
            effects.compute_factor_gradients(unexplained @ products_gradient, modes)
        )
        return _ProfiledFit(float(deviance), gradient, beta, float(np.sqrt(variance)), variance * inverse)

    def _compute_deviance(self, theta: FloatArray) -> tuple[float, FloatArray]:
        try:
            profile = self._compute_profile(theta)
        except np.linalg.LinAlgError:  # θ is so large that the residual vanishes in rounding error.
            return np.inf, np.zeros_like(theta)
        return profile.deviance, profile.gradient

    @property
    def n_parameters(self) -> int:
        return len(self.beta) + len(self.theta) + 1

    @property
    def covariance(self) -> FloatArray:
        return self._response_scale**2 * self._whitener @ self._optimum.covariance @ self._whitener.T

    @cached_property
    def _sensitivity(self) -> tuple[FloatArray, FloatArray]:
        """The derivatives of the coefficients' covariance with respect to θ, and the covariance of θ."""

        def compute_gradient_and_covariance(theta: FloatArray) -> FloatArray:
            profile = self._compute_profile(theta)
            return np.append(profile.gradient, profile.covariance)

        steps = 1e-6 * np.maximum(1, self.theta**2)
        value_at_optimum = np.append(self._optimum.gradient, self._optimum.covariance)
        jacobian = forward_derivatives(
            compute_gradient_and_covariance, self.theta, steps, value=value_at_optimum
        )[1]
        hessian, covariance_derivatives = np.hsplit(jacobian, [len(self.theta)])
        return covariance_derivatives.reshape(-1, *self._optimum.covariance.shape), 2 * inverse_where_curved(
            hessian
        )

    def compute_df(self, contrasts: FloatArray) -> FloatArray:
        """Return Satterthwaite's 2 v² / Var(v) for each contrast's variance v.

        The last term of the denominator is the contribution of the residual SD.
        """
        if not self.blocks:
            return np.full(len(contrasts), float(self._residual_df))
        covariance_derivatives, theta_covariance = self._sensitivity
        weights = contrasts @ self._whitener
        variances = (weights @ self._optimum.covariance * weights).sum(axis=-1)
        relative = (weights @ covariance_derivatives * weights).sum(axis=-1) / variances
        return 2 / ((theta_covariance @ relative * relative).sum(axis=0) + 2 / self._residual_df)
