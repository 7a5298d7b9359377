"""The starting points of the search for the diffusion model's highest likelihood maximum."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ....numerics.arrays import FloatArray
from .problem import T0, DiffusionProblem, W

_MAX_GAPS = 4
_MIN_GAP_FRACTION = 0.25
"""The minimum gap after the fastest responses, as a fraction of the shortest decision time."""
_EDGE_STEP = 0.3
"""The fraction of the shortest decision time by which t0 is raised to exclude a barely explained response."""
_EDGE_W_STEP = 0.08
_ONSET_FACTOR = 1.5
"""The decision time of a newly explained response, as a multiple of the density's onset time."""
_NO_ERRORS_LOG_RATE = -12.0
"""The log error rate at which all errors are contaminants."""
_RARE_ERROR_COUNT = 10
_MAX_FAST_ERRORS = 6
_FIRST_ERROR_FRACTION = 0.7
"""The decision time of the fastest explained error, as a fraction of the modal error time."""


class _Move(NamedTuple):
    """A change of a point: factors on a and on v and sv, and shifts of w and of one or all t0 entries."""

    a_factor: float
    v_factor: float = 1.0
    t0_shift: float = 0.0
    w_shift: float = 0.0
    t0_entry: int | None = None


def make_initial_point(problem: DiffusionProblem, leading_edge: float, median: float) -> FloatArray:
    """Return a starting point from the RTs' `leading_edge` and `median`, and the choice proportions."""
    non_decision_s = max(leading_edge / 2, leading_edge - 0.25 * (median - leading_edge) - 0.005)
    logits, mean_abs_logit = problem.choice_logits
    a = math.sqrt(2.5 * (median - non_decision_s) * mean_abs_logit / math.tanh(mean_abs_logit / 2))
    initial_parameters = np.array([a, 0.0, non_decision_s, 0.5, 0.5, 0.2, (median - non_decision_s) / 3])
    point = initial_parameters[problem.layout.entry_parameter_indices] + logits / a
    if problem.layout.slopes:
        point = _initialize_slopes(problem, point)
    return np.minimum(np.maximum(point, problem.low), problem.high)


def _initialize_slopes(problem: DiffusionProblem, point: FloatArray) -> FloatArray:
    """Set the slopes to the least-squares fit to the initial parameters, or 0 if the intercept is free."""
    target_parameters = np.clip(point[problem.entry_indices[:, :7]], *problem.limits)
    point = np.clip(point, problem.low, problem.high)
    for parameter_index in set(problem.layout.term_parameter_indices[7:]):
        terms = 7 + np.flatnonzero(problem.layout.term_parameter_indices[7:] == parameter_index)
        intercept_indices = problem.entry_indices[:, parameter_index]
        point[intercept_indices] = np.clip(
            target_parameters[:, parameter_index],
            problem.low[intercept_indices],
            problem.high[intercept_indices],
        )
        residuals = target_parameters[:, parameter_index] - point[intercept_indices]
        point[problem.entry_indices[0, terms]] = np.linalg.lstsq(problem.weights[:, terms], residuals)[0]
    return point


def _compute_onset_s(distance: float, drift: float) -> float:
    """Return the decision time before which the density at a boundary is below e⁻⁷ of its later value."""
    product = max(distance * drift, 0.0)
    return distance * distance / (product + 7 + math.sqrt(49 + 14 * product))


def _iter_edge_moves(
    problem: DiffusionProblem, point: FloatArray, min_decision_s: float, w_shift: float
) -> Iterator[_Move | FloatArray]:
    """Yield moves, or new points, that treat more or fewer of the fastest responses as contaminants.

    A move rescales the decision times so that the median is preserved. `w_shift` points away from the errors.
    """
    for entry, sorted_rt in problem.sorted_rt_by_t0_entry.items():
        median = sorted_rt.item(len(sorted_rt) // 2)
        t0 = point.item(entry)
        first_index = int(sorted_rt.searchsorted(t0 + min_decision_s))
        if first_index > 0:
            yield make_initial_point(problem, min(sorted_rt.item(first_index - 1), median), median)
        if first_index >= len(sorted_rt) or (edge := sorted_rt.item(first_index)) >= median:
            continue
        # Treating the next responses as contaminants can only improve the fit much if a gap follows them.
        times = sorted_rt[first_index : max(first_index + 2, len(sorted_rt) // 5)].tolist()
        min_gap_s = _MIN_GAP_FRACTION * (edge - t0)
        later_edges = [later for earlier, later in pairwise(times) if later - earlier > min_gap_s][:_MAX_GAPS]
        edge_pairs = [(edge, later_edge) for later_edge in later_edges if later_edge < median]
        if edge_pairs and later_edges[0] - edge > edge - t0:  # The shape at `point` is then a poor guide.
            yield make_initial_point(problem, later_edges[0], median)
        if first_index > 0:
            old_edges = {edge, min(edge, t0 + _ONSET_FACTOR * min_decision_s)}
            edge_pairs += [(old_edge, sorted_rt.item(first_index - 1)) for old_edge in sorted(old_edges)]
        for old_edge, new_edge in edge_pairs:
            time_scale = (median - new_edge) / (median - old_edge)
            yield _Move(time_scale**0.5, time_scale**-0.5, (1 - time_scale) * (median - t0), 0.0, entry)
        yield _Move(1.0, 1 - _EDGE_STEP / 2, _EDGE_STEP * (edge - t0), w_shift, entry)


def _iter_error_moves(
    error_times: list[float], trial_count: int, a: float, v: float, t0: float, w: float
) -> Iterator[_Move]:
    """Yield moves that explain none of the rare errors, or those from each fast one on, by the start w.

    The parameters are oriented so that errors are at the lower boundary. The other responses are nearly
    inverse Gaussian, and each move preserves their mean and variance. From a distance z to the lower
    boundary, the error rate is about exp(−2zv), and the modal error time is (√(9 + 4z²v²) − 3) / 2v².
    """
    mean_s = a * (1 - w) / v

    def make_move(t0_shift: float, log_rate: float) -> _Move:
        time_scale = 1 - t0_shift / mean_s
        distance = -log_rate / (2 * v * time_scale**0.5)
        new_a = distance + a * (1 - w) * time_scale**1.5
        return _Move(new_a / a, time_scale**0.5, t0_shift, distance / new_a - w)

    current_log_rate = -2 * a * w * v
    if current_log_rate > _NO_ERRORS_LOG_RATE:
        yield make_move(0.0, min(_NO_ERRORS_LOG_RATE, 3 * current_log_rate))
    for index, time in enumerate(error_times[:_MAX_FAST_ERRORS]):
        error_count = 1 + sum(other_time < t0 + mean_s for other_time in error_times[index + 1 :])
        log_rate = math.log(error_count / trial_count)
        t0_shift = 0.0
        for _ in range(2):
            mode_s = (math.sqrt(9 + log_rate**2) - 3) / (2 * v * v * (1 - t0_shift / mean_s))
            t0_shift = min(0.0, max(time - _FIRST_ERROR_FRACTION * mode_s, 0.0) - t0)
        if t0_shift or abs(log_rate - current_log_rate) > 1:
            yield make_move(t0_shift, log_rate)
        if not t0_shift:
            return


def list_alternative_starts(problem: DiffusionProblem, point: FloatArray) -> list[list[float]]:
    """Return points near which a maximum would differ from that at `point` in its set of contaminants."""
    layout = problem.layout
    first_row = layout.compute_trial_parameters(point, problem.entry_indices[:1], problem.weights[:1])
    a, v, t0, w = first_row[0, :4].tolist()
    trial_count = len(problem.upper) - problem.timeout_count
    upper_count = int(np.count_nonzero(problem.upper))
    sign = 1 if 2 * upper_count > trial_count else -1
    is_w_free = bool(problem.free[layout.intercept_indices[W][0]])
    min_decision_s = min(_compute_onset_s(a * (1 - w), v), _compute_onset_s(a * w, -v))
    moves = list(_iter_edge_moves(problem, point, min_decision_s, _EDGE_W_STEP * sign * is_w_free))
    error_count = min(upper_count, trial_count - upper_count)
    if error_count <= max(_RARE_ERROR_COUNT, 2.5 * problem.contaminants.rate * trial_count):
        if is_w_free and sign * v > 0.5:
            error_times = sorted(problem.rt[(problem.upper != (sign > 0)) & ~problem.is_timeout].tolist())
            oriented_moves = _iter_error_moves(
                error_times, trial_count, a, sign * v, t0, 0.5 + sign * (w - 0.5)
            )
            moves += [_Move(*move[:3], sign * move.w_shift) for move in oriented_moves]
        elif error_count:
            moves += [_Move(0.7, 0.8), _Move(1.4, 1.25)]
    values = list(zip(point.tolist(), layout.entry_parameter_indices.tolist(), strict=True))
    starts = []
    for move in moves:
        if not isinstance(move, _Move):
            starts.append(move.tolist())
            continue
        a_factor, v_factor, t0_shift, w_shift, t0_entry = move
        factors = (a_factor, v_factor, 1.0, 1.0, v_factor, 1.0, 1.0)
        starts.append(start := [value * factors[index] for value, index in values])
        for entry in layout.intercept_indices[T0] if t0_entry is None else (t0_entry,):
            start[entry] += t0_shift
        for entry in layout.intercept_indices[W]:
            start[entry] += w_shift
    return starts
