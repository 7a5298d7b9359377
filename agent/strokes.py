"""Pairing of seen and felt strokes, and the evidence that a pair gives for a common cause."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..numerics import FloatArray, IntArray
from ..paradigms.stimuli import Shape, Touch
from ..paradigms.tasks.threat import THREAT_CHANNEL
from .contract import Percept


def compute_logit(probability: Any) -> FloatArray:
    """Return the log odds of `probability`. They are finite even at 0 and 1."""
    probability = np.clip(probability, 1e-12, 1 - 1e-12)
    return np.log(probability / (1 - probability))


def compute_common_cause_log_ratio(disparity: Any, sd: Any, unrelated_sd: Any) -> FloatArray:
    """Return ln N(x; σ²) − ln N(x; σ² + S²) for a temporal or spatial visuotactile disparity x.

    Args:
        disparity: x, the difference between the seen and the felt value.
        sd: σ, the SD of the disparity under a common cause.
        unrelated_sd: S, the additional SD under separate causes.
    """
    variance_ratio = (unrelated_sd / sd) ** 2
    return (np.log1p(variance_ratio) - (disparity / sd) ** 2 * variance_ratio / (1 + variance_ratio)) / 2


class StrokePairs:
    """The latest seen and felt stroke of each row. A pair is complete once both have occurred."""

    def __init__(self, row_count: int, channel: str | None = None) -> None:
        """Track the seen strokes on `channel`, or by default on any channel but that of a threat."""
        self._channel = channel
        self.seen_time = np.zeros(row_count)
        self.felt_time = np.zeros(row_count)
        self.seen_x_cm = np.zeros(row_count)
        self.count = np.zeros(row_count, int)
        self._asynchrony_sum = np.zeros(row_count)
        self._has_seen = np.zeros(row_count, bool)
        self._has_felt = np.zeros(row_count, bool)

    def update(self, percepts: Sequence[Percept]) -> tuple[IntArray, FloatArray]:
        """Process one step's `percepts`, and return the newly paired rows and their asynchrony t_v − t_t."""
        if not percepts:
            return np.empty(0, int), np.empty(0)
        for percept in percepts:
            is_tracked = (
                percept.channel == self._channel if self._channel else percept.channel != THREAT_CHANNEL
            )
            if is_tracked and isinstance(percept.stimulus, Shape):
                self.seen_time[percept.rows] = percept.time
                self._has_seen[percept.rows] = True
                self.seen_x_cm[percept.rows] = percept.stimulus.x_cm
            elif isinstance(percept.stimulus, Touch):
                self.felt_time[percept.rows] = percept.time
                self._has_felt[percept.rows] = True
        rows = np.flatnonzero(self._has_seen & self._has_felt)
        self._has_seen[rows] = False
        self._has_felt[rows] = False
        self.count[rows] += 1
        asynchrony = self.seen_time[rows] - self.felt_time[rows]
        self._asynchrony_sum[rows] += asynchrony
        return rows, asynchrony

    def get_mean_asynchrony(self, rows: IntArray) -> FloatArray:
        """Return the mean t_v − t_t of the pairs so far in `rows`, or NaN for a row without a pair."""
        return self._asynchrony_sum[rows] / np.where(self.count[rows], self.count[rows], np.nan)
