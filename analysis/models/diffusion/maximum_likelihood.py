"""Maximum-likelihood estimation of the diffusion model, with multiple starting points."""

import math
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from ....numerics.optimizer import Minimum
from ....support.errors import InputError
from .problem import DiffusionProblem
from .search import HIGH, LOW, SCALE, VECTOR_COUNT, minimize_from_starts
from .starts import list_alternative_starts, make_initial_point

_INITIAL_STEP_SCALES = np.array([1, 1, 1, 1, 0.3, 0.1, 0.1])
"""The trial scores carry little information on sv, sw and st0, so unscaled initial steps would overshoot."""


def find_local_maximum(
    problem: DiffusionProblem, starts: ArrayLike, incumbent_cost: float = math.inf
) -> Minimum:
    """Maximize the likelihood from each of one or more `starts`, and return the best result.

    With a finite `incumbent_cost`, the result is only precise enough to choose between starting points.
    """
    points = np.array(starts, ndmin=2)
    size = len(problem.low) - 3 * problem.uses_runs  # The last three entries are sv, sw and st0.
    points[:, size:] = 0.0
    vectors = np.empty((VECTOR_COUNT, size))
    vectors[HIGH] = problem.high[:size]
    arguments = points, vectors, np.empty((size, size)), np.empty((size, size + 1)), incumbent_cost
    if problem.uses_runs:
        vectors[LOW], vectors[SCALE] = problem.low[:size], problem.scales[:size]
        result = minimize_from_starts(problem.runs, *arguments, None)
    else:
        vectors[LOW] = problem.search_low
        vectors[SCALE] = problem.scales * _INITIAL_STEP_SCALES[problem.layout.entry_parameter_indices]
        result = cast(Any, minimize_from_starts).py_func(None, *arguments, problem.evaluate_cost)
    best_index, cost, converged = result
    return Minimum(points[best_index], float(cost), bool(converged))


def maximize_likelihood(problem: DiffusionProblem) -> Minimum:
    """Return the highest likelihood maximum found by a multi-start search.

    With contaminants there can be several local maxima, since each fast response and each rare error may or
    may not be a contaminant. The search restarts from those alternatives until none improves the likelihood.
    """
    sorted_rt = problem.sorted_rt
    leading_edge = sorted_rt.item(int(min(0.1, problem.contaminants.rate) * len(sorted_rt)))
    initial_point = make_initial_point(problem, leading_edge, sorted_rt.item(len(sorted_rt) // 2))
    best = find_local_maximum(problem, initial_point)
    if best.cost == math.inf:
        raise InputError(
            f"The fastest response, {sorted_rt[0]:g} s, is below the lower bound of t0. Lower t0, or set "
            "contaminant_rate above 0."
        )
    while problem.contaminants.rate and (starts := list_alternative_starts(problem, best.point)):
        candidate = find_local_maximum(problem, starts, best.cost)
        if not candidate.cost < best.cost - 1e-3:
            break
        best = find_local_maximum(problem, candidate.point)
    if problem.compiled:
        return best
    point = problem.canonicalize_point(best.point)
    return Minimum(point, problem.compute_cost(point)[0], best.converged)
