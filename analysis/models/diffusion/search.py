"""The optimizer of the diffusion likelihood.

It takes the steps of `numerics.quasi_newton` for a single unit, in compiled loops, because an evaluation of
the likelihood can be faster than one call of NumPy's solver. The first fit must compile these loops, so they
allocate nothing and use no array expressions.
"""

import math
from collections.abc import Callable
from typing import Any

from ....numerics.arrays import FloatArray
from ....numerics.compiling import compile_in_place
from ....numerics.quasi_newton import MAX_DAMPING
from ....numerics.wiener_runs import evaluate_cost

LOW, HIGH, SCALE, _POINT, _GRADIENT, _PROPOSAL, _NEW_GRADIENT, _CHANGE, _PRODUCT, VECTOR_COUNT = range(10)
"""The rows of `vectors`, which has one column for each entry."""
_MAX_RESTARTS = 12
_MAX_ITERATIONS = 200
_EARLY_STOP_FACTOR = 3.0
_EARLY_STOP_MARGIN = 1.0
"""Early stopping assumes that the cost can fall by at most `_EARLY_STOP_FACTOR` times the predicted decrease,
plus this margin.
"""


@compile_in_place
def _propose_step(vectors: FloatArray, hessian: FloatArray, system: FloatArray, damping: float) -> float:
    """Set the proposal by Gauss-Jordan elimination, and return the predicted decrease of an undamped step."""
    size = len(hessian)
    for row in range(size):
        for column in range(size + 1):
            system[row, column] = hessian[row, column] if column < size else vectors[_GRADIENT, row]
    for pivot in range(size):
        point, is_rising = vectors[_POINT, pivot], vectors[_GRADIENT, pivot] > 0
        if point <= vectors[LOW, pivot] if is_rising else point >= vectors[HIGH, pivot]:
            system[pivot, pivot] = math.inf  # An entry at an active bound does not move.
            continue
        for row in range(size):
            factor = system[row, pivot] / system[pivot, pivot] * (row != pivot)
            for column in range(size, pivot, -1):
                system[row, column] -= factor * system[pivot, column]
    predicted_decrease = 0.0
    for row in range(size):
        point, descent = vectors[_POINT, row], system[row, size] / system[row, row]
        predicted_decrease += descent * vectors[_GRADIENT, row] / 2
        vectors[_PROPOSAL, row] = min(vectors[HIGH, row], max(vectors[LOW, row], point - descent / damping))
    return predicted_decrease


@compile_in_place
def _update_search(vectors: FloatArray, hessian: FloatArray, decrease: float, damping: float) -> float:
    """Move to the proposal if `decrease` is positive, update `hessian`, and return the new damping."""
    size = len(hessian)
    slope = new_slope = curvature = 0.0
    for row in range(size):
        product = 0.0
        for column in range(size):
            product += hessian[row, column] * (vectors[_PROPOSAL, column] - vectors[_POINT, column])
        vectors[_PRODUCT, row] = product
        step = vectors[_PROPOSAL, row] - vectors[_POINT, row]
        slope += step * vectors[_GRADIENT, row]
        new_slope += step * vectors[_NEW_GRADIENT, row]
        curvature += step * product
    if not decrease > 0:
        return 3 * damping
    weight = 0.8 * curvature / max(curvature - new_slope + slope, 0.8 * curvature)
    damped_curvature = weight * (new_slope - slope) + (1 - weight) * curvature
    for row in range(size):
        gradient, product = vectors[_NEW_GRADIENT, row], vectors[_PRODUCT, row]
        vectors[_CHANGE, row] = change = (
            weight * (gradient - vectors[_GRADIENT, row]) + (1 - weight) * product
        )
        vectors[_POINT, row], vectors[_GRADIENT, row] = vectors[_PROPOSAL, row], gradient
        for column in range(row + 1 if 1e-100 < curvature < math.inf else 0):
            hessian[row, column] = hessian[column, row] = (
                hessian[row, column]
                + change * vectors[_CHANGE, column] / damped_curvature
                - product * vectors[_PRODUCT, column] / curvature
            )
    return max(1.0, damping / 9) if -decrease - slope <= damping * curvature + 1e-9 else 3 * damping


@compile_in_place
def minimize_from_starts(
    trials: Any,
    points: FloatArray,
    vectors: FloatArray,
    hessian: FloatArray,
    system: FloatArray,
    incumbent_cost: float,
    python_cost: Callable[[FloatArray, FloatArray, FloatArray], float] | None,
) -> tuple[int, float, bool]:
    """Move each row of `points` to a local minimum in place, varying its first `len(hessian)` entries.

    The Hessian is initialized from the outer products of the scores, and the search restarts until the cost
    no longer decreases.

    Args:
        trials: The `TrialRuns` of the simple model, or None.
        points: The starting points.
        vectors: A work buffer whose rows `LOW`, `HIGH` and `SCALE` have each entry's bounds and scale.
        hessian: A work buffer of entries × entries.
        system: A work buffer of entries × (entries + 1).
        incumbent_cost: If it is finite, the search is only precise enough to choose between starting points,
            and stops early if it cannot reach this cost.
        python_cost: `DiffusionProblem.evaluate_cost` in place of `trials`, for a call of `py_func`.

    Returns:
        The row index of the best point, its cost, and whether its search converged.
    """
    is_coarse = incumbent_cost < math.inf
    best_index, best_cost, is_best_converged = 0, math.inf, False
    for index in range(len(points)):
        cost = predicted_decrease = math.inf
        for _ in range(_MAX_RESTARTS):
            for row in range(len(hessian)):
                start = min(vectors[HIGH, row], max(vectors[LOW, row], points[index, row]))
                vectors[_POINT, row] = vectors[_PROPOSAL, row] = start
                for column in range(len(hessian)):
                    hessian[row, column] = (row == column) / vectors[SCALE, row] ** 2
            damping, initial_cost = 1.0, math.inf
            for iteration in range(_MAX_ITERATIONS):
                proposal, information = vectors[_PROPOSAL], hessian[: 0 if iteration else len(hessian)]
                gradient = vectors[_NEW_GRADIENT if iteration else _GRADIENT]
                if python_cost is None:
                    new_cost = evaluate_cost(trials, proposal, gradient, information)
                else:
                    new_cost = python_cost(proposal, gradient, information)
                if iteration:
                    damping = _update_search(vectors, hessian, cost - new_cost, damping)
                    cost = new_cost if new_cost < cost else cost
                else:
                    cost = initial_cost = new_cost
                predicted_decrease = _propose_step(vectors, hessian, system, damping)
                min_cost = cost - _EARLY_STOP_FACTOR * predicted_decrease - _EARLY_STOP_MARGIN
                if (
                    predicted_decrease < (2e-3 if is_coarse else 1e-7)
                    or cost == math.inf
                    or damping > MAX_DAMPING
                    or (iteration >= 2 and min_cost > incumbent_cost)
                ):
                    break
            for row in range(len(hessian)):
                points[index, row] = vectors[_POINT, row]
            if is_coarse or not initial_cost - cost >= 1e-4:
                break
        else:
            predicted_decrease = math.inf
        if cost < best_cost:
            best_index, best_cost, is_best_converged = index, cost, predicted_decrease < 1e-2
    return best_index, best_cost, is_best_converged
