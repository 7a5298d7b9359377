"""The trials, events and traces of a batch or a session, and the merging of a session's parts."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..numerics import IntArray
from ..paradigms.declaration import Column

Columns = dict[str, NDArray[Any]]
"""A table as arrays by column name. For one session, this is many times faster than a data frame."""
Table = Mapping[str, Any] | pd.DataFrame
TRIAL_KEY_COLUMNS = ["trial", "attempt"]
"""The columns that identify one of a subject's trials in every table."""
EVENT_COLUMNS = {
    "onset": Column(
        description="From the start of the sitting; as planned, if `delivered` is n/a.", units="s"
    ),
    "duration": Column(description="As asked for; n/a for a stimulus that stays.", units="s"),
    "trial": Column(description="The trial.", kind="integer"),
    "attempt": Column(description="The attempt at that trial.", kind="integer"),
    "event": Column(description="What kind of event this is.", kind="level", levels=("stimulus", "response")),
    "trial_type": Column(description="The stimulus's channel, or the response's action.", kind="text"),
    "value": Column(description="The stimulus in words, `off`, or the response's value.", kind="text"),
    "planned": Column(description="When the stimulus was due, from the start of the trial.", units="s"),
    "delivered": Column(description="When the event took place, from the start of the trial.", units="s"),
    "contingent": Column(description="Whether the subject's behaviour set the planned time.", kind="boolean"),
    "stimulus": Column(description="All fields of the stimulus, as JSON.", kind="text"),
}


def to_columns(table: Table) -> Columns:
    """Return each column of `table` as an array. Text and nullable values get the dtype `object`."""
    columns = {}
    for name, values in table.items():
        is_nullable = isinstance(getattr(values, "dtype", None), pd.api.extensions.ExtensionDtype)
        array = np.asarray(values, object if is_nullable else None)
        columns[name] = np.array(values, object) if array.dtype.kind == "U" else array
    return columns


def select_rows(columns: Columns, rows: slice | NDArray[Any]) -> Columns:
    """Return the `rows` of each of `columns`."""
    return {name: values[rows] for name, values in columns.items()}


class TrialTables:
    """Trials with their events and traces. Tables from a `TrialRecorder` have a `row` column."""

    def __init__(
        self, trials: Table, events: Table | None = None, traces: Mapping[str, Table] | None = None
    ) -> None:
        self.trial_columns = to_columns(trials)
        self.event_columns = None if events is None else to_columns(events)
        self.trace_columns = {name: to_columns(trace) for name, trace in (traces or {}).items()}

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A copy of `trial_columns` as a data frame."""
        return pd.DataFrame(self.trial_columns).infer_objects()

    @cached_property
    def events(self) -> pd.DataFrame | None:
        """A copy of `event_columns` as a data frame."""
        return None if self.event_columns is None else pd.DataFrame(self.event_columns).infer_objects()

    @cached_property
    def traces(self) -> dict[str, pd.DataFrame]:
        """A copy of `trace_columns` as a data frame for each recording."""
        return {name: pd.DataFrame(trace).infer_objects() for name, trace in self.trace_columns.items()}


def slice_tables(tables: TrialTables, start: int, stop: int) -> TrialTables:
    """Return the part of a recorder's `tables` whose `row` is in the range from `start` to `stop`."""

    def slice_columns(columns: Columns) -> Columns:
        return select_rows(columns, slice(*columns["row"].searchsorted((start, stop)).tolist()))

    return TrialTables(
        slice_columns(tables.trial_columns),
        tables.event_columns and slice_columns(tables.event_columns),
        {name: slice_columns(trace) for name, trace in tables.trace_columns.items()},
    )


def find_trial_indices(trials: Columns, table: Columns) -> IntArray:
    """Return, for each event or sample in `table`, the position of its trial in one session's `trials`."""
    numbers, attempts = (np.asarray(trials[key], int) for key in TRIAL_KEY_COLUMNS)
    positions = np.zeros((numbers.max() + 1, attempts.max() + 1), int)
    positions[numbers, attempts] = np.arange(len(numbers))
    return positions[tuple(np.asarray(table[key], int) for key in TRIAL_KEY_COLUMNS)]


def _concatenate_parts(parts: Sequence[Columns]) -> Columns:
    """Concatenate `parts`, without their `row`. A column that a part lacks is NaN there."""
    columns = {}
    for name in {name: None for part in parts for name in part if name != "row"}:
        arrays = [part[name] if name in part else np.full(len(part["trial"]), np.nan) for part in parts]
        dtype = object if len({array.dtype for array in arrays}) > 1 else None
        columns[name] = np.concatenate(arrays, dtype=dtype) if len(arrays) > 1 else arrays[0]
    return columns


def merge_session_tables(
    parts: Sequence[TrialTables], block_starts_s: Mapping[int, float] | None = None
) -> TrialTables:
    """Merge one subject's `parts`, with trials in running order and onsets from the session start.

    With `block_starts_s`, as in simulations, each trial starts when the previous one ends, except that each
    listed block starts at its time. Otherwise each part's `start_time` must already be set.
    """
    trials = _concatenate_parts([part.trial_columns for part in parts])
    trials = select_rows(trials, np.lexsort([trials[key] for key in ("trial", "attempt", "block")]))
    if block_starts_s is not None:
        start_times = trials["start_time"] = np.append(0.0, trials["trial_duration"][:-1].cumsum())
        for block, start_s in sorted(block_starts_s.items()):
            first = trials["block"].searchsorted(block)
            start_times[first:] += start_s - start_times[first]

    def concatenate_in_order(tables: Sequence[Columns]) -> Columns:
        table = _concatenate_parts(tables)
        trial_indices = find_trial_indices(trials, table)
        is_sorted = (trial_indices[1:] >= trial_indices[:-1]).all()
        return table if is_sorted else select_rows(table, trial_indices.argsort(kind="stable"))

    events = None
    if event_tables := [part.event_columns for part in parts if part.event_columns]:
        events = concatenate_in_order(event_tables)
        events["onset"] = events["onset"] + trials["start_time"][find_trial_indices(trials, events)]
        # Older session logs have no `stimulus`.
        events = {name: events.get(name, np.full(len(events["onset"]), None)) for name in EVENT_COLUMNS}
    traces = {
        name: concatenate_in_order([part.trace_columns[name] for part in parts if name in part.trace_columns])
        for name in dict.fromkeys(name for part in parts for name in part.trace_columns)
    }
    return TrialTables(trials, events, traces)
