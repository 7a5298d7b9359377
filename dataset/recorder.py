"""Recording of a batch of trials tick by tick, and its conversion to tables."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..numerics import BoolArray, FloatArray
from ..paradigms.contract import Batch
from ..paradigms.declaration import Declaration
from ..paradigms.messages import TIME_TOLERANCE_S, Delivery, Response, Sample, Tick
from ..paradigms.trial_loop import build_trial_columns
from .stimuli import encode_stimulus
from .trial_tables import TRIAL_KEY_COLUMNS, Columns, TrialTables, select_rows, to_columns

_EVENT_LABEL_COLUMNS = ("duration", "event", "trial_type", "value", "contingent", "stimulus")
"""The columns whose value is the same in all rows of a delivery."""


class _RecordedSample(NamedTuple):
    """A copy of the signals of one sample, as signals × rows, and the rows whose trials were running."""

    time: float
    is_running: BoolArray
    values: FloatArray


class TrialRecorder:
    """A recorder of a batch's samples and, if `events` is True, its events.

    At most one sample is kept per `trace_interval_s`. With 0, all are kept, and with None, none.
    """

    def __init__(
        self, batch: Batch, declaration: Declaration, trace_interval_s: float | None = 0, events: bool = True
    ) -> None:
        self.batch = batch
        self._declaration = declaration
        self._interval = trace_interval_s
        self._keeps_events = events
        self._durations = np.zeros(len(batch.trials))
        self._running = np.ones(len(batch.trials), bool)
        self._events: list[Delivery | Response] = []
        self._samples: dict[str, list[_RecordedSample]] = {}
        self._signal_names: dict[str, list[str]] = {}
        self._last_interval_index: dict[str, int] = {}

    def add_tick(self, tick: Tick) -> None:
        """Record `tick`. Call this after the batch has advanced by it."""
        self._durations[self._running] = tick.time
        if self._keeps_events:
            self._events += [*tick.deliveries, *tick.responses]
        for sample in tick.samples:
            if self._is_due(sample):
                signals = {**sample.signals, **self.batch.derive(sample)}
                names = self._signal_names.setdefault(sample.recording, [*signals])
                values = np.array([signals[name] for name in names], float)
                self._samples.setdefault(sample.recording, []).append(
                    _RecordedSample(sample.time, self._running, values)
                )
        self._running = ~self.batch.finished

    def _is_due(self, sample: Sample) -> bool:
        if not self._interval:
            return self._interval is not None
        interval_index = math.floor((sample.time + TIME_TOLERANCE_S) / self._interval)
        last_index = self._last_interval_index.get(sample.recording, 0)
        self._last_interval_index[sample.recording] = interval_index
        return interval_index > last_index

    def build_tables(self, extra_columns: Mapping[str, NDArray[Any]] | None = None) -> TrialTables:
        """Return the scored trials, with events and traces sorted by row and time. `start_time` is 0."""
        table = build_trial_columns(self.batch, self._declaration, self._durations, extra_columns or {})
        shape = self._durations.shape
        trials = {name: np.broadcast_to(values, shape) for name, values in to_columns(table).items()}

        def add_keys(columns: Columns) -> Columns:
            return {key: trials[key][columns["row"]] for key in TRIAL_KEY_COLUMNS} | columns

        return TrialTables(
            trials,
            add_keys(self._build_events()) if self._events else None,
            {recording: add_keys(self._build_trace(recording)) for recording in self._samples},
        )

    def _build_trace(self, recording: str) -> Columns:
        samples = sorted(self._samples[recording], key=lambda sample: sample.time)
        is_running = np.array([sample.is_running for sample in samples]).T.copy()
        rows, sample_indices = is_running.nonzero()
        columns = {"row": rows, "time": np.array([sample.time for sample in samples], float)[sample_indices]}
        for index, name in enumerate(self._signal_names[recording]):
            columns[name] = np.array([sample.values[index] for sample in samples]).T[is_running]
        return columns

    def _build_events(self) -> Columns:
        labels, times, answers, descriptions = [], [], [], {}
        for event in self._events:
            unknown_times = np.full(len(event.rows), np.nan)
            if isinstance(event, Delivery):
                cue, stimulus = event.cue, event.cue.stimulus
                if id(stimulus) not in descriptions:
                    descriptions[id(stimulus)] = (
                        (" ".join(str(stimulus).split()), encode_stimulus(stimulus))
                        if stimulus
                        else ("off", None)
                    )
                text, cell = descriptions[id(stimulus)]
                labels.append(
                    (cue.duration_s or np.nan, "stimulus", cue.channel, text, event.contingent, cell)
                )
                times.append((event.due, event.time if event.measured else unknown_times))
            else:
                options = self._declaration.actions.get(event.action)
                answers += [
                    None if math.isnan(value) else options[int(value)] if options else f"{value:.6g}"
                    for value in event.value.tolist()
                ]
                labels.append((0.0, "response", event.action, None, True, None))
                times.append((unknown_times, event.time))
        row_counts = [len(event.rows) for event in self._events]
        label_columns = to_columns(dict(zip(_EVENT_LABEL_COLUMNS, zip(*labels, strict=True), strict=True)))
        columns = {name: values.repeat(row_counts) for name, values in label_columns.items()}
        columns["value"][columns["event"] == "response"] = answers
        planned, delivered = (np.concatenate(arrays, dtype=float) for arrays in zip(*times, strict=True))
        rows = np.concatenate([event.rows for event in self._events])
        onsets = np.where(np.isnan(delivered), planned, delivered)
        order = np.lexsort((onsets, rows))
        # In a batch, a response can arrive after its trial has ended.
        order = order[(onsets <= self._durations[rows] + TIME_TOLERANCE_S)[order]]
        columns |= {"row": rows, "onset": onsets, "planned": planned, "delivered": delivered}
        return select_rows(columns, order)
