"""Local minimization of a smooth cost within bounds, by the method in `quasi_newton`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .arrays import BoolArray, FloatArray, IntArray
from .differences import forward_derivatives
from .quasi_newton import Search

Objective = Callable[[FloatArray], tuple[float, FloatArray]]
"""Maps a point to the cost and its gradient."""
_GRADIENT_STEP = 1e-6
_RIDGE = 0.01


@dataclass(frozen=True)
class Minimum:
    """The result of a minimization: the final point, its cost, and whether the search converged."""

    point: FloatArray
    cost: float
    converged: bool


def minimise(
    objective: Objective,
    start: ArrayLike,
    low: ArrayLike = -np.inf,
    high: ArrayLike = np.inf,
    *,
    curvature: FloatArray | None = None,
    tolerance: float = 1e-8,
    longest_step: float = np.inf,
) -> Minimum:
    """Find a local minimum of a cost with a gradient, such as a negative log-likelihood.

    Args:
        objective: Returns the cost and its gradient at a point. The cost may be infinite, except at `start`.
        start: The initial point. Parameters should be of order one, unless `curvature` is given.
        low: The lower bound of all parameters, or of each.
        high: The upper bound of all parameters, or of each.
        curvature: A positive definite estimate of the Hessian, such as the outer products of the scores.
        tolerance: The search has converged once the predicted decrease of a full step is below this value.
        longest_step: The maximum change of any parameter in one step.

    Returns:
        The point, the cost there, and whether the search converged.
    """
    low, high = np.asarray(low, float), np.asarray(high, float)
    point = np.clip(np.array([start], float), low, high)
    cost, gradient = objective(point[0].copy())
    if not np.isfinite(cost):
        return Minimum(point[0], float(cost), False)
    if curvature is None:
        curvature = np.eye(point.size) * max(1.0, np.linalg.norm(gradient))
    state = (np.array([value], float) for value in (cost, gradient, curvature))
    search = Search(low, high, np.zeros(point.size, bool), longest_step, point, *state)
    latest_gradient = np.empty(point.shape)

    def compute_costs(point: FloatArray) -> FloatArray:
        cost, latest_gradient[0] = objective(point[0])
        return np.array([cost], float)

    converged = search.run(compute_costs, lambda _: latest_gradient, tolerance)
    return Minimum(search.point[0], float(search.costs[0]), converged)


def minimise_by_unit(
    trial_costs: Callable[[FloatArray], FloatArray],
    unit: IntArray,
    start: FloatArray,
    low: ArrayLike,
    high: ArrayLike,
    shared: BoolArray,
    *,
    tolerance: float = 2e-4,
    longest_step: float = 0.5,
    with_gradient: Callable[[FloatArray], tuple[FloatArray, FloatArray]] | None = None,
) -> Minimum:
    """Maximize a likelihood with both shared and unit-specific parameters, such as those of subjects.

    No gradient is needed. A unit's trials depend only on its own row of the point, so one evaluation gives a
    derivative for every unit. The Hessian is initialized from the outer products of the trial scores.

    Args:
        trial_costs: Returns each trial's negative log-likelihood at a point of units × parameters.
        unit: Each trial's row index in the point.
        start: The initial point, constant within each shared column. Parameters should be of order one.
        low: The lower bound of all parameters, or of each.
        high: The upper bound of all parameters, or of each.
        shared: For each parameter, whether all units have one value.
        tolerance: The search has converged once a full step's predicted decrease per unit is below this
            value.
        longest_step: The maximum change of any parameter in one step.
        with_gradient: Returns the sum of each unit's `trial_costs` and its gradient, in place of finite
            differences after the first step.

    Returns:
        The point, the total cost there, and whether the search converged.
    """
    low, high = np.asarray(low, float), np.asarray(high, float)
    point = np.ascontiguousarray(np.clip(start, low, high))
    unit_count, parameter_count = point.shape
    latest_trial_costs = np.array(trial_costs(point), float)
    latest_gradient = np.empty(point.shape)

    def sum_by_unit(values: FloatArray) -> FloatArray:
        return np.asarray(np.bincount(unit, values, unit_count), float)

    def compute_costs(point: FloatArray) -> FloatArray:
        if with_gradient:
            costs, latest_gradient[:] = with_gradient(point)
            return np.array(costs, float)
        latest_trial_costs[:] = trial_costs(point)
        return sum_by_unit(latest_trial_costs)

    def compute_scores(point: FloatArray) -> FloatArray:
        return forward_derivatives(trial_costs, point, _GRADIENT_STEP, value=latest_trial_costs)[1]

    def compute_gradient(point: FloatArray) -> FloatArray:
        if with_gradient:
            return latest_gradient
        return np.array([sum_by_unit(score) for score in compute_scores(point)]).T

    initial_scores = compute_scores(point)
    gradient = np.array([sum_by_unit(score) for score in initial_scores]).T
    products = np.array(
        [[sum_by_unit(score * other_score) for score in initial_scores] for other_score in initial_scores]
    ).T
    state = point, sum_by_unit(latest_trial_costs), gradient, products + _RIDGE * np.eye(parameter_count)
    search = Search(low, high, np.array(shared, bool), longest_step, *state)
    converged = search.run(compute_costs, compute_gradient, tolerance * unit_count)
    return Minimum(search.point, float(search.costs.sum()), converged)
