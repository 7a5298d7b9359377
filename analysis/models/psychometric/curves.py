"""The fit of a psychometric function of `models/psychometric.py` to response counts.

A point is m, log s, logit γ and logit λ, with x in units of the tested range.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ....models.psychometric import (
    CURVE_PARAMETERS,
    LOCATION,
    RATE_PSEUDO_COUNTS,
    SD,
    apply_rates,
    evaluate_core,
)
from ....models.psychometric import Shape as Shape
from ....numerics.arrays import BoolArray, FloatArray
from ....numerics.differences import derivatives
from ....numerics.optimizer import Minimum, minimise
from ....support.prior import stack_priors

_UNITS = np.array([parameter.unit for parameter in CURVE_PARAMETERS])
WIDTH_FACTORS = {"rising": 2 * 1.6448536, "falling": 2 * 1.6448536, "window": 2 * math.sqrt(2 * math.log(2))}
"""The width in units of s: from F = .05 to .95, or the full width at half maximum."""
MIN_LEVELS = 3
_PRIOR_MEANS, _PRIOR_SDS = _UNITS[:2] * np.array(stack_priors([LOCATION.scaled_prior, SD.scaled_prior]))
"""The priors of m around the range's midpoint, and of log s. They only keep the estimates finite."""
_MIN_LOG_LIKELIHOOD_GAIN = 5.0
"""The minimum log-likelihood gain of a curve over a constant probability.

Constant data reach it in about 1 of 50 data sets.
"""
_LIMITS = _UNITS * [parameter.to_scale(parameter.high) for parameter in CURVE_PARAMETERS]


def evaluate_curve(shape: Shape, point: FloatArray, x: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return ψ at each `x`, and its derivatives by the four elements of `point`."""
    scale = math.exp(point[1])
    z = (x - point[0]) / scale
    core_probability, core_derivative = evaluate_core(shape, z)
    guess, lapse = special.expit(point[2:])
    amplitude = 1 - guess - lapse
    jacobian = [
        -amplitude * core_derivative / scale,
        -amplitude * core_derivative * z,
        (1 - core_probability) * guess * (1 - guess),
        -core_probability * lapse * (1 - lapse),
    ]
    return apply_rates(core_probability, guess, lapse), np.array(jacobian)


@dataclass(frozen=True)
class ResponseCounts:
    """The trial count and yes count at each stimulus level, and the curve shape to fit to them."""

    x: FloatArray
    n: FloatArray
    yes: FloatArray
    shape: Shape
    fixed: FloatArray
    """The fixed elements of the point, with NaN for the free ones."""
    rate_prior: tuple[float, float] = RATE_PSEUDO_COUNTS
    """The prior on γ and λ, as pseudo-counts of trials with and without a lapse."""

    @property
    def free(self) -> BoolArray:
        """The mask of the point's elements that are fitted."""
        return np.isnan(self.fixed)

    def expand_point(self, free: FloatArray) -> FloatArray:
        """Return the full point that has the values `free` as its free elements."""
        point = self.fixed.copy()
        point[self.free] = free
        return point

    def subtract_counts(self, subset: "ResponseCounts") -> "ResponseCounts":
        """Return these counts minus those of `subset`, such as one subject's trials."""
        level_indices = self.x.searchsorted(subset.x)
        n = self.n.copy()
        yes = self.yes.copy()
        n[level_indices] -= subset.n
        yes[level_indices] -= subset.yes
        return replace(self, n=n, yes=yes)

    def _compute_probabilities(self, point: FloatArray) -> tuple[FloatArray, FloatArray]:
        probability, jacobian = evaluate_curve(self.shape, point, self.x)
        return np.minimum(np.maximum(probability, 1e-12), 1 - 1e-12), jacobian

    def compute_log_likelihood(self, point: FloatArray) -> float:
        """Return the log-likelihood of the trials at `point`, excluding the priors."""
        probability = self._compute_probabilities(point)[0]
        return float(self.yes @ np.log(probability) + (self.n - self.yes) @ np.log1p(-probability))

    def is_flat(self, point: FloatArray) -> bool:
        """Return whether a constant probability fits about as well as `point`, or the curve is inverted."""
        mean = self.yes.sum() / self.n.sum()
        constant_log_likelihood = self.n.sum() * (
            special.xlogy(mean, mean) + special.xlogy(1 - mean, 1 - mean)
        )
        return bool(
            self.compute_log_likelihood(point) < constant_log_likelihood + _MIN_LOG_LIKELIHOOD_GAIN
            or special.expit(point[2:]).sum() >= 1
        )

    def compute_cost(self, free: FloatArray) -> tuple[float, FloatArray]:
        """Return the negative log posterior at the `free` values, and its gradient."""
        point = self.expand_point(free)
        probability, jacobian = self._compute_probabilities(point)
        value = -self.yes @ np.log(probability) - (self.n - self.yes) @ np.log1p(-probability)
        gradient = jacobian @ ((self.n * probability - self.yes) / (probability * (1 - probability)))
        z_scores = (point[:2] - _PRIOR_MEANS) / _PRIOR_SDS
        gradient[:2] += z_scores / _PRIOR_SDS
        prior_lapse_count, prior_non_lapse_count = self.rate_prior
        gradient[2:] += (prior_lapse_count + prior_non_lapse_count) * special.expit(
            point[2:]
        ) - prior_lapse_count
        rates = point[2:][self.free[2:]]
        prior = (
            z_scores @ z_scores / 2
            + (
                (prior_lapse_count + prior_non_lapse_count) * np.logaddexp(0, rates)
                - prior_lapse_count * rates
            ).sum()
        )
        return float(value + prior), gradient[self.free]

    def _compute_information(self, point: FloatArray) -> FloatArray:
        """Return the Fisher information at `point`, plus a diagonal term that approximates the priors."""
        probability, jacobian = self._compute_probabilities(point)
        jacobian = jacobian[self.free]
        return (jacobian * self.n / (probability * (1 - probability))) @ jacobian.T + np.eye(
            len(jacobian)
        ) / 4

    def compute_covariance(self, point: FloatArray) -> FloatArray:
        """Return the covariance of the free elements, from the Hessian of the log posterior at `point`."""
        hessian = derivatives(lambda free: self.compute_cost(free)[1], point[self.free])
        eigenvalues, eigenvectors = np.linalg.eigh((hessian + hessian.T) / 2)
        return eigenvectors / np.maximum(eigenvalues, 0.01) @ eigenvectors.T

    def find_local_maximum(self, start: FloatArray) -> Minimum:
        """Maximize the posterior by a local search from `start`."""
        limits = _LIMITS[self.free]
        hessian = self._compute_information(self.expand_point(start[self.free]))
        optimum = minimise(
            self.compute_cost,
            start[self.free],
            -limits,
            limits,
            curvature=hessian,
            tolerance=1e-7,
            longest_step=1,
        )
        return Minimum(self.expand_point(optimum.point), optimum.cost, optimum.converged)

    def reduce_bias(self, point: FloatArray) -> Minimum:
        """Refit from the maximum `point`, with Firth's (1993) pseudo-counts for the location and the width.

        Each level gains its leverage in trials, half of them with a yes. With few trials, the uncorrected
        curve is too steep.
        """
        probability, jacobian = self._compute_probabilities(point)
        weighted = jacobian[:2] * np.sqrt(self.n / (probability * (1 - probability)))
        information = weighted @ weighted.T + np.diag(_PRIOR_SDS**-2)
        leverages = (weighted * np.linalg.solve(information, weighted)).sum(axis=0)
        return replace(self, n=self.n + leverages, yes=self.yes + leverages / 2).find_local_maximum(point)

    def find_best_maximum(self) -> Minimum:
        """Return the best maximum from a narrow, a medium and a wide curve, each located by grid search."""
        proportions = (self.yes + 0.5) / (self.n + 1)
        rates = special.logit(np.clip([proportions.min(), 1 - proportions.max()], 0.02, 0.4))
        fits = []
        for scale in (0.03, 0.12, 0.4):
            grid = [np.array([location, math.log(scale), *rates]) for location in np.linspace(-0.5, 0.5, 13)]
            fits.append(
                self.find_local_maximum(
                    max(
                        grid,
                        key=lambda point: self.compute_log_likelihood(self.expand_point(point[self.free])),
                    )
                )
            )
        return min(fits, key=lambda fit: fit.cost)
