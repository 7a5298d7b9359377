"""The bounded least-squares search that matches simulated statistics to those of the data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from ...models.free_parameter import FreeParameter
from ...numerics import BoolArray, FloatArray, forward_derivatives
from ..diagnostics import is_at_bound, is_unidentified

_JACOBIAN_STEP = 0.15
"""The finite-difference step. It is large because simulated choices and ratings are discontinuous."""
_MAX_EVALUATIONS = 20
_DISPLACEMENT_SD = 2.0
"""The SD of a weak prior around the starting point, which keeps an unidentified parameter there."""


@dataclass(frozen=True)
class LeastSquaresSolution:
    """The solution of a least-squares search.

    Attributes:
        point: The estimates on their scales.
        jacobian: The Jacobian of the standardized residuals at `point`, statistics × parameters.
        inverse_hessian: The inverse Hessian, including the prior around the starting point.
        at_bound: A mask of the elements of `point` that are at a bound.
        converged: Whether the optimizer converged.
    """

    point: FloatArray
    jacobian: FloatArray
    inverse_hessian: FloatArray
    at_bound: BoolArray
    converged: bool

    @property
    def unidentified(self) -> BoolArray:
        """A mask of the elements of `point` that the data do not identify."""
        return is_unidentified(np.diag(self.inverse_hessian))


def solve_least_squares(
    compute_residuals: Callable[[FloatArray], FloatArray],
    parameters: Sequence[FreeParameter],
    start: FloatArray,
) -> LeastSquaresSolution:
    """Minimize the sum of squared residuals within the bounds of `parameters`.

    Args:
        compute_residuals: Maps points × parameters to standardized residuals, points × statistics, so that
            several points can be simulated in parallel.
        parameters: The elements of a point.
        start: The starting point.
    """
    low, high = np.transpose([parameter.scaled_bounds for parameter in parameters])
    center = np.clip(start, low, high)
    identity = np.eye(len(center))

    def compute_jacobian(point: FloatArray) -> FloatArray:
        steps = np.where(point + _JACOBIAN_STEP <= high, _JACOBIAN_STEP, -_JACOBIAN_STEP)
        return forward_derivatives(
            lambda points: compute_residuals(np.clip(points, low, high)), point, steps, batched=True
        )[1].T

    def add_prior_residuals(points: FloatArray) -> FloatArray:
        return np.hstack([compute_residuals(points), (points - center) / _DISPLACEMENT_SD])

    starts = np.clip(np.vstack([center, center + identity, center - identity]), low, high)
    best_start = starts[(add_prior_residuals(starts) ** 2).sum(axis=1).argmin()]

    def to_point(shifted: FloatArray) -> FloatArray:
        """Convert the optimizer's variables, which start at 1 to fix its trust region and tolerance."""
        return np.clip(best_start + (shifted - 1), low, high)

    result = optimize.least_squares(
        lambda shifted: add_prior_residuals(to_point(shifted)[None])[0],
        np.ones(len(center)),
        lambda shifted: np.vstack([compute_jacobian(to_point(shifted)), identity / _DISPLACEMENT_SD]),  # pyright: ignore
        (low - best_start + 1, high - best_start + 1),
        "dogbox",
        ftol=0.01,
        xtol=0.01,
        max_nfev=_MAX_EVALUATIONS,
    )
    point = to_point(result.x)
    jacobian = compute_jacobian(point)
    inverse_hessian = np.linalg.inv(jacobian.T @ jacobian + identity / _DISPLACEMENT_SD**2).astype(float)
    return LeastSquaresSolution(
        point, jacobian, inverse_hessian, is_at_bound(point, low, high), bool(result.success)
    )
