"""Finite-difference derivatives, and the pseudo-inverse of a Hessian.

The parameters lie along the last axis of a point. In a point of units × parameters, each parameter is
perturbed in all units at once, which gives each unit's derivative if its result depends only on its own row.
In the results the parameters lie along the first axis, before the axes of the function's value.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import FloatArray

Function = Callable[[Any], Any]
Array = NDArray[Any]


def _broadcast_steps(point: Array, step: ArrayLike) -> Array:
    return np.full(point.shape[-1], step, point.dtype)


def _divide_by_steps(differences: Array, steps: Array) -> Array:
    return differences / steps.reshape(-1, *[1] * (differences.ndim - 1))


def derivatives(function: Function, at: FloatArray, step: ArrayLike | None = None) -> FloatArray:
    """Compute first derivatives by central differences, with two evaluations for each parameter.

    Args:
        function: Maps a point to a number or an array.
        at: The point at which to differentiate.
        step: One step size for all parameters, or one for each. The default is 1e-4, multiplied by the
            parameter's magnitude if that is above 1.

    Returns:
        The derivative by each parameter.
    """
    steps = _broadcast_steps(at, 1e-4 * np.maximum(1, np.abs(at)) if step is None else step)
    differences = np.array([function(at + offset) - function(at - offset) for offset in np.diag(steps)])
    return _divide_by_steps(differences, 2 * steps)


def forward_derivatives(
    function: Function, at: Array, step: ArrayLike, *, value: Any = None, batched: bool = False
) -> tuple[Array, Array]:
    """Compute first derivatives by one-sided differences, with one evaluation for each parameter.

    Args:
        function: Maps a point to a number or an array.
        at: The point at which to differentiate. Its dtype is preserved.
        step: One step size for all parameters, or one for each. A negative step gives a backward difference,
            for use at an upper bound.
        value: The function's value at the point, if it is known.
        batched: Whether the function takes all the points at once, stacked along a first axis.

    Returns:
        The value, and the derivative by each parameter.
    """
    steps = _broadcast_steps(at, step)
    points = [at + offset for offset in np.diag(steps)]
    if value is None:
        points.insert(0, at)
    values = np.asarray(function(np.array(points)) if batched else [function(point) for point in points])
    if value is None:
        value = values[0]
        values = values[1:]
    return value, _divide_by_steps(values.reshape(-1, *np.shape(value)) - value, steps)


def second_derivatives(function: Function, at: FloatArray, step: ArrayLike) -> tuple[FloatArray, FloatArray]:
    """Compute first and second derivatives by central differences of function values.

    If a gradient function is available, applying `derivatives` to it is faster.

    Args:
        function: Maps a point to a number or an array.
        at: The point at which to differentiate.
        step: One step size for all parameters, or one for each.

    Returns:
        The first derivatives, and the second derivatives with the parameters along the first two axes.
    """
    steps = _broadcast_steps(at, step)
    offsets = np.diag(steps)
    center_value = function(at)
    forward_values = np.array([function(at + offset) for offset in offsets])
    backward_values = np.array([function(at - offset) for offset in offsets])
    second_differences = forward_values + backward_values - 2 * center_value
    hessian = np.empty((len(steps), *second_differences.shape))
    for first in range(len(steps)):
        hessian[first, first] = second_differences[first] / steps[first] ** 2
        for second in range(first):
            joint_offset = offsets[first] + offsets[second]
            joint_difference = function(at + joint_offset) + function(at - joint_offset) - 2 * center_value
            mixed_derivative = (joint_difference - second_differences[first] - second_differences[second]) / (
                2 * steps[first] * steps[second]
            )
            hessian[first, second] = mixed_derivative
            hessian[second, first] = mixed_derivative
    return _divide_by_steps(forward_values - backward_values, 2 * steps), hessian


def inverse_where_curved(hessian: FloatArray) -> FloatArray:
    """Return the pseudo-inverse of `hessian`, restricted to the directions of positive curvature."""
    eigenvalues, eigenvectors = np.linalg.eigh((hessian + hessian.T) / 2)
    is_positive = eigenvalues > 1e-12 * eigenvalues.max(initial=0)
    return eigenvectors[:, is_positive] / eigenvalues[is_positive] @ eigenvectors[:, is_positive].T
