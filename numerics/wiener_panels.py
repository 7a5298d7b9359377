"""Quadrature nodes for averaging the diffusion model over its starting point and non-decision time.

Both ranges are divided into panels within which the density changes little, and each panel has a
Gauss-Legendre rule. All trials are reflected to the lower boundary. A column of `trials` is a, v,
max_decision_s, w, sv, sw, st0, where `max_decision_s` is the decision time at the minimum non-decision time.
"""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from .arrays import BoolArray, FloatArray, IntArray
from .compiling import compile_in_place

_MAX_LOG_CHANGE = 4.0
"""The maximum change of the log density within one panel."""
_MAX_START_PANELS = 12
_MAX_TIME_PANELS = 48
_BLOCK_SIZE = 512
"""The number of trials that are processed at once, which bounds the memory use."""


class QuadraturePanels(NamedTuple):
    """Intervals of non-decision time, each for one trial and one starting point."""

    table: FloatArray
    """One row for each panel: its trial index, its starting point as a fraction of sw, that point's weight,
    and the interval's limits as fractions of st0.
    """
    rule: FloatArray
    """Two rows: the quadrature nodes within an interval, from 0 to 1, and their weights."""


@cache
def _make_gauss_legendre_rule(order: int) -> FloatArray:
    points, weights = np.polynomial.legendre.leggauss(order)
    return np.array([(points + 1) / 2, weights / 2])


def _make_start_nodes(
    trials: FloatArray, order: int, log_cutoff: float
) -> tuple[IntArray, FloatArray, FloatArray]:
    """Return the trial index, the offset as a fraction of sw, and the weight of each starting point."""
    a, v, max_decision_s, w, _, sw, _ = trials
    # Early passages come only from the starts nearest to the boundary.
    start_range = np.maximum(a * np.abs(sw), 1e-12)
    min_start = a * w - start_range / 2
    drift_distance = np.abs(v) * max_decision_s
    span = np.minimum(
        start_range,
        drift_distance
        + np.sqrt((min_start + drift_distance) ** 2 + 2 * log_cutoff * max_decision_s)
        - min_start,
    )
    counts = (
        np.minimum(
            _MAX_START_PANELS,
            1 + span * (min_start + span + drift_distance) / (2 * _MAX_LOG_CHANGE * max_decision_s),
        )
        // 1
    )
    trial_indices, panel = np.nonzero(np.arange(counts.max()) < counts[:, None])
    width = (span / (start_range * counts))[trial_indices, None]
    points, weights = _make_gauss_legendre_rule(order)
    shift = np.copysign(1.0, sw)[trial_indices, None] * ((panel[:, None] + points) * width - 0.5)
    return trial_indices.repeat(order), shift.ravel(), (weights * width).ravel()


@compile_in_place
def _split_time_ranges(trials: FloatArray, nodes: FloatArray, log_cutoff: float, panels: FloatArray) -> int:
    """Split each row of `nodes`, which spans st0, into rows of `panels`, and return the number of these."""
    count = 0
    for node in range(len(nodes)):
        trial, shift = int(nodes[node, 0]), nodes[node, 1]
        a, v, max_decision_s = trials[0, trial], trials[1, trial], trials[2, trial]
        st0 = max(trials[6, trial], 1e-100)
        # The density rises as exp(-onset / t) and falls as exp(-decay * t).
        onset = (a * (trials[3, trial] + trials[5, trial] * shift)) ** 2 / 2
        decay = (v * v + (math.pi / a) ** 2) / 2
        min_decision_s = 1 / (1 / max_decision_s + (log_cutoff + v * v * max_decision_s / 2) / onset)
        max_width = max(_MAX_LOG_CHANGE / decay, 2 * st0 / _MAX_TIME_PANELS)
        begin, range_end = 0.0, min((max_decision_s - min_decision_s) / st0, 1.0)
        for _ in range(_MAX_TIME_PANELS):
            time = max_decision_s - st0 * begin
            step = min(max_width, time * min(0.6, time / (time + onset / _MAX_LOG_CHANGE)))
            end = min(range_end, begin + step / st0)
            panels[count, 0], panels[count, 1], panels[count, 2] = trial, shift, nodes[node, 2]
            panels[count, 3], panels[count, 4] = begin, end
            begin, count = end, count + 1
            if not end < range_end:
                break
    return count


def reflect_to_lower_boundary(rt: FloatArray, upper: BoolArray, rows: FloatArray) -> FloatArray:
    """Return one column for each trial, mapping the upper boundary to the lower one with -v and 1 - w."""
    trials = rows.T.copy()
    np.negative(trials[1], out=trials[1], where=upper)
    np.subtract(rt, trials[2], out=trials[2])
    np.subtract(1, trials[3], out=trials[3], where=upper)
    return trials


def iter_panel_blocks(trials: FloatArray, included: BoolArray, order: int) -> Iterator[QuadraturePanels]:
    """Yield the panels of the `included` trials in blocks. Their `max_decision_s` must be above 0."""
    log_cutoff = 4.0 * order  # Regions whose log density is this far below the peak are omitted.
    included_indices = included.nonzero()[0]
    has_sw, has_st0 = np.count_nonzero(trials[5]), np.count_nonzero(trials[6])
    for offset in range(0, len(included_indices), _BLOCK_SIZE):
        block, shift, weight = included_indices[offset : offset + _BLOCK_SIZE], 0.0, 1.0
        if has_sw:
            indices, shift, weight = _make_start_nodes(trials.take(block, axis=1), order, log_cutoff)
            block = block[indices]
        table = np.empty((len(block), 5))
        table[:, 0], table[:, 1], table[:, 2], table[:, 3], table[:, 4] = block, shift, weight, 0.0, 1.0
        if has_st0:
            panels = np.empty((_MAX_TIME_PANELS * len(table), 5))
            table = panels[: _split_time_ranges(trials, table, log_cutoff, panels)]
        yield QuadraturePanels(table, _make_gauss_legendre_rule(order if has_st0 else 1))
