"""Standard errors and identifiability checks for the entries of a fitted parameter vector."""

from dataclasses import replace

import numpy as np

from ....numerics.arrays import BoolArray, FloatArray
from ....numerics.contaminants import Contaminants
from ....numerics.differences import derivatives
from ....numerics.wiener_trials import BOUNDARY_MARGIN
from .maximum_likelihood import find_local_maximum
from .problem import A, DiffusionProblem, V, W

_BOUND_TOLERANCES = np.array([1e-3, 1e-3, 1e-3, 1e-3, 0.01, 0.005, 1e-3])
"""For each of the seven parameters, the distance within which it counts as at its bound."""
_PROFILE_THRESHOLD = 1.92
"""The decrease in log-likelihood at the limits of a 95% profile-likelihood interval."""


def is_at_bound(problem: DiffusionProblem, point: FloatArray) -> BoolArray:
    """Return whether each entry is at a bound, or its parameter's predictors put some trial at one."""
    parameter_indices = problem.layout.entry_parameter_indices
    bound_distances = np.minimum(
        point - problem.low, np.minimum(problem.high, problem.compute_sw_limits(point)) - point
    )
    rows = problem.compute_trial_parameters(point, problem.entry_indices, problem.weights)
    trial_bound_distances = np.minimum(rows - problem.limits[0], problem.limits[1] - rows).min(axis=0)
    return (
        np.minimum(bound_distances / problem.scales, trial_bound_distances[parameter_indices])
        < _BOUND_TOLERANCES[parameter_indices]
    )


def compute_hessian_errors(
    problem: DiffusionProblem, point: FloatArray, is_interior: BoolArray
) -> FloatArray:
    """Return standard errors from the observed information.

    An error is infinite along a flat direction, and NaN where `is_interior` is False.
    """
    errors = np.full(len(point), np.nan)
    if not is_interior.any():
        return errors
    step_scales = problem.scales / 10
    basis = np.diag(step_scales)[is_interior]
    with np.errstate(invalid="ignore"):
        hessian = derivatives(
            lambda step: basis @ problem.compute_cost(point + step @ basis)[1], np.zeros(len(basis))
        )
    eigenvalues, eigenvectors = np.linalg.eigh(np.nan_to_num(hessian + hessian.T) / 2)
    is_flat = eigenvalues < 1e-6
    finite_errors = (
        np.sqrt(eigenvectors[:, ~is_flat] ** 2 @ (1 / eigenvalues[~is_flat])) * step_scales[is_interior]
    )
    errors[is_interior] = np.where((eigenvectors[:, is_flat] ** 2).sum(axis=1) > 1e-4, np.inf, finite_errors)
    return errors


def _find_one_sided_entries(problem: DiffusionProblem, point: FloatArray) -> list[int]:
    """Return the a, v and w entries whose trials all end at one boundary, ignoring contaminants."""
    uncontaminated = replace(problem, contaminants=Contaminants(problem.contaminants.window_s, 0.0))
    # The columns count all trials, the observed upper responses and the expected upper responses.
    counts = np.zeros((len(point), 3))
    for cell in (cell[~problem.is_timeout[cell]] for cell in problem.cells):
        if not len(cell):
            continue
        sampled_trials = cell[:: len(cell) // 20 + 1] if problem.layout.slopes else cell[:1]
        rows = problem.compute_trial_parameters(
            point, problem.entry_indices[sampled_trials], problem.weights[sampled_trials]
        )
        upper_probability = uncontaminated.compute_cdf(
            rows, np.full(len(sampled_trials), np.inf), np.ones(len(sampled_trials), bool)
        ).mean()
        counts[problem.entry_indices[cell[0], [A, V, W]]] += (
            len(cell),
            problem.upper[cell].sum(),
            len(cell) * upper_probability,
        )
    minority_counts = np.minimum(counts[:, 1:], counts[:, :1] - counts[:, 1:]).min(axis=1)
    return np.flatnonzero((counts[:, 0] > 0) & (minority_counts < 0.5) & problem.free).tolist()


def find_unbounded_entries(problem: DiffusionProblem, point: FloatArray) -> BoolArray:
    """Return the mask of entries whose trials reach only one boundary and fit as well at twice the value.

    Without errors, the response times alone may still identify a parameter, especially if other parameters
    are shared with conditions that have errors. The other parameters are therefore refitted with this one
    doubled. For w, the distance to the boundary is halved instead.
    """
    is_unbounded = np.zeros(len(point), bool)
    parameter_indices = problem.layout.entry_parameter_indices
    can_widen = problem.free & np.isfinite(problem.high)
    low = np.where(
        can_widen & (parameter_indices == W), np.minimum(problem.low, BOUNDARY_MARGIN), problem.low
    )
    high = np.where(
        can_widen & (parameter_indices == W), np.maximum(problem.high, 1 - BOUNDARY_MARGIN), problem.high
    )
    high = np.where(can_widen & (parameter_indices == A), np.maximum(high, 2.5 * point), high)
    for entry in _find_one_sided_entries(problem, point):
        trial_mask = (problem.entry_indices == entry).any(axis=1)
        reached_boundary = float(problem.upper[trial_mask & ~problem.is_timeout].mean() > 0.5)
        extreme_point = np.where(parameter_indices == W, (point + reached_boundary) / 2, 2 * point)
        is_entry = np.arange(len(point)) == entry
        profile_problem = replace(
            problem, low=np.where(is_entry, extreme_point, low), high=np.where(is_entry, extreme_point, high)
        )
        # a and w can grow together, since the likelihood depends only on the distance to the reached
        # boundary.
        is_coupled = np.isin(np.arange(len(point)), problem.entry_indices[trial_mask][:, [A, W]])
        starts = [
            np.clip(start, profile_problem.low, profile_problem.high)
            for start in (point, np.where(is_coupled, extreme_point, point))
        ]
        cost_threshold = problem.compute_cost(point)[0] + _PROFILE_THRESHOLD
        is_unbounded[entry] = any(
            find_local_maximum(profile_problem, start).cost < cost_threshold for start in starts
        )
    return is_unbounded
