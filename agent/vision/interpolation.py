"""Interpolation within unit squares, one for each row.

The corners are in the order (0, 0), (0, 1), (1, 0), (1, 1), and `points` have shape 2 × rows.
"""

import numpy as np

from ...numerics import FloatArray
from ...numerics.compiling import compiled


@compiled
def interpolate_bilinear(corners: FloatArray, points: FloatArray) -> FloatArray:
    """Interpolate `corners` (rows × corners × functions) at `points`, and return functions × rows."""
    row_count, _, function_count = corners.shape
    values = np.empty((function_count, row_count))
    for row in range(row_count):
        x = points[0, row]
        y = points[1, row]
        for function in range(function_count):
            low = (1 - y) * corners[row, 0, function] + y * corners[row, 1, function]
            high = (1 - y) * corners[row, 2, function] + y * corners[row, 3, function]
            values[function, row] = (1 - x) * low + x * high
    return values


@compiled
def _evaluate_hermite(
    t: float, start: float, end: float, start_slope: float, end_slope: float
) -> tuple[float, float]:
    """Return the value and slope at `t` of the cubic with the given values and slopes at 0 and 1."""
    quadratic = 3 * (end - start) - 2 * start_slope - end_slope
    cubic = start_slope + end_slope - 2 * (end - start)
    return start + t * (start_slope + t * (quadratic + t * cubic)), start_slope + t * (
        2 * quadratic + 3 * t * cubic
    )


@compiled
def interpolate_bicubic(
    corners: FloatArray, gradients: FloatArray, points: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Interpolate a function and its gradient at `points` with Hermite splines, exactly for cubics.

    The mixed derivatives at the corners are Adini twists (Farin 2002, Curves and Surfaces for CAGD).

    Args:
        corners: The function values, rows × corners.
        gradients: The gradients, rows × corners × 2.
        points: The coordinates at which to interpolate, 2 × rows.

    Returns:
        The values, and the gradients as 2 × rows.
    """
    values = np.empty(len(corners))
    slopes = np.empty((2, len(corners)))
    for row in range(len(corners)):
        x = points[0, row]
        y = points[1, row]
        f = corners[row]
        fx = gradients[row, :, 0]
        fy = gradients[row, :, 1]
        mean_twist = f[3] - f[2] - f[1] + f[0]
        fxy = (
            fx[1] - fx[0] + fy[2] - fy[0] - mean_twist,
            fx[1] - fx[0] + fy[3] - fy[1] - mean_twist,
            fx[3] - fx[2] + fy[2] - fy[0] - mean_twist,
            fx[3] - fx[2] + fy[3] - fy[1] - mean_twist,
        )
        # Interpolate along x on the edges y = 0 and y = 1, then along y.
        low, low_x = _evaluate_hermite(x, f[0], f[2], fx[0], fx[2])
        high, high_x = _evaluate_hermite(x, f[1], f[3], fx[1], fx[3])
        low_y, low_xy = _evaluate_hermite(x, fy[0], fy[2], fxy[0], fxy[2])
        high_y, high_xy = _evaluate_hermite(x, fy[1], fy[3], fxy[1], fxy[3])
        values[row], slopes[1, row] = _evaluate_hermite(y, low, high, low_y, high_y)
        slopes[0, row], _ = _evaluate_hermite(y, low_x, high_x, low_xy, high_xy)
    return values, slopes
