"""Replay of stored trials: the paradigm receives a subject's stored events again, and scores them anew."""

import heapq
import itertools
import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..agent.stage import AGENT_RECORDING
from ..dataset.reader import Dataset
from ..dataset.recorder import TrialRecorder
from ..dataset.trial_tables import TrialTables
from ..numerics import BoolArray
from ..paradigms.messages import Delivery, Request, Response, Sample, Tick
from ..paradigms.timetable import Timetable
from ..protocols.protocol import Protocol
from .loop import run_trial_loop
from .yoking import build_yokes

_STEP_S = 0.005
_ROWS = np.zeros(1, int)


class ReplayStage:
    """A stage for one stored trial, on a clock whose rate differs from the screen's.

    Responses and signals arrive as they were stored. A stimulus is delivered only if the paradigm requests
    it, at the time at which the subject received it.
    """

    def __init__(
        self, events: pd.DataFrame, traces: Mapping[str, pd.DataFrame], actions: Mapping[str, Sequence[str]]
    ) -> None:
        self._timetable, self._time = Timetable(1), 0.0
        self._queue: list[tuple[float, int, Delivery | Response | Sample]] = []
        self._sequence_numbers = itertools.count()
        self._onsets: dict[str, deque[float]] = {}
        for kind, name, value, time in events[["event", "trial_type", "value", "delivered"]].to_numpy():
            if kind == "stimulus":
                self._onsets.setdefault(name, deque()).append(time)
            else:
                number = (
                    math.nan if pd.isna(value) else actions[name].index(value) if actions[name] else value
                )
                self._enqueue(time, Response(name, _ROWS, np.array([time]), np.array([number], float)))
        for recording, trace in traces.items():
            signals = trace.drop(columns=["subject", "session", "trial", "attempt", "time"], errors="ignore")
            for time, values in zip(trace["time"], signals.to_numpy(float), strict=True):
                self._enqueue(
                    time, Sample(recording, time, dict(zip(signals.columns, values[:, None], strict=True)))
                )

    def _enqueue(self, time: float, message: Delivery | Response | Sample) -> None:
        heapq.heappush(self._queue, (time, next(self._sequence_numbers), message))

    def step(self, requests: Sequence[Request], finished: BoolArray) -> Tick:
        """Advance by one step. See `Stage.step`."""
        self._time += _STEP_S
        self._timetable.add(requests)
        for request in self._timetable.take(self._time + _STEP_S, finished):
            for cue in request.cues:
                if onsets := self._onsets.get(cue.channel):
                    is_measured = not math.isnan(time := onsets.popleft())
                    times = np.array([time]) if is_measured else request.due
                    self._enqueue(
                        times[0], Delivery(cue, _ROWS, request.due, times, request.contingent, is_measured)
                    )
        messages: dict[type, list[Any]] = {Delivery: [], Response: [], Sample: []}
        while self._queue and self._queue[0][0] <= self._time:
            *_, message = heapq.heappop(self._queue)
            messages[type(message)].append(message)
        return Tick(self._time, *messages.values())


def replay_trials(dataset: Dataset, protocol: Protocol) -> Iterator[tuple[Mapping[Any, Any], TrialTables]]:
    """Yield each stored row of the trials of one task, with the tables that its replay gives."""
    declaration, keys = protocol.declaration, dataset.keys
    traces = {name: dataset.traces(name) for name in dataset.recordings if name != AGENT_RECORDING}
    rows = iter(dataset.trials.to_dict("records"))
    for yoke in build_yokes(dataset, protocol):
        plan = protocol.plan(yoke.slot, yoke.session)
        for trial, row in zip(yoke.trials, rows, strict=False):

            def select_rows(table: pd.DataFrame, row: Mapping[Any, Any] = row) -> pd.DataFrame:
                return table.loc[(table[keys] == [row[key] for key in keys]).all(axis=1)]

            trial_traces = {name: select_rows(trace) for name, trace in traces.items()}
            recorder = TrialRecorder(plan.start([trial]), declaration, None)
            run_trial_loop(
                recorder, ReplayStage(select_rows(dataset.events), trial_traces, declaration.actions)
            )
            yield row, recorder.build_tables()


def list_changed_scores(stored: Mapping[Any, Any], replayed: TrialTables, protocol: Protocol) -> list[str]:
    """Return the columns of one trial in which `replayed` differs from `stored` by more than rounding."""

    def is_equal(first: Any, second: Any) -> bool:
        if pd.isna(first) or pd.isna(second):
            return pd.isna(first) and pd.isna(second)
        return (
            math.isclose(first, second, rel_tol=1e-5, abs_tol=1e-4)
            if isinstance(first, float)
            else first == second
        )

    names = ("status", *protocol.declaration.columns)
    return [name for name in names if not is_equal(stored[name], replayed.trials[name].item())]
