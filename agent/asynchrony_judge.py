"""The judgment of the asynchrony of two brief stimuli."""

from collections.abc import Callable, Iterator

import numpy as np

from ..numerics import BoolArray, FloatArray, IntArray
from ..paradigms.messages import Response
from .contract import Senses
from .response_schedule import ResponseSchedule

_CHANNELS = ("flash", "tone", "touch")
"""An asynchrony is the onset on the later of these channels minus that on the earlier one."""
_LATENCY_S = 0.5


class StimulusPairs:
    """The onsets of each row's two stimuli."""

    def __init__(self, row_count: int) -> None:
        self._onset_time = np.full((row_count, len(_CHANNELS)), np.nan)

    def update(self, senses: Senses) -> Iterator[tuple[IntArray, FloatArray, FloatArray]]:
        """Yield the rows whose pair is completed in this step, with its asynchrony and its later onset."""
        for percept in senses.percepts:
            if percept.stimulus is not None and percept.channel in _CHANNELS:
                self._onset_time[percept.rows, _CHANNELS.index(percept.channel)] = percept.time
                rows = percept.rows[np.isfinite(self._onset_time[percept.rows]).sum(axis=1) == 2]
                onset_time = self._onset_time[rows]
                first, second = onset_time[np.isfinite(onset_time)].reshape(-1, 2).T
                yield rows, second - first, np.maximum(first, second)


class AsynchronyJudge:
    """A choice between the two options of `action`, at a constant latency after both stimuli have begun."""

    def __init__(
        self, action: str, row_count: int, choose_option: Callable[[IntArray, FloatArray], BoolArray]
    ) -> None:
        """Start a batch. `choose_option(rows, asynchrony_s)` returns True for the second option."""
        self._choose_option = choose_option
        self._pairs = StimulusPairs(row_count)
        self._schedule = ResponseSchedule(action, row_count)

    def step(self, senses: Senses) -> list[Response]:
        """Process the stimuli in `senses`, and return the responses that are due in this step."""
        for rows, asynchrony_s, onset_time in self._pairs.update(senses):
            self._schedule.add(
                rows, onset_time + _LATENCY_S, self._choose_option(rows, asynchrony_s).astype(float)
            )
        return self._schedule.pop_due(senses.time)
