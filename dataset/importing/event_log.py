"""Conversion of a Presentation log from a row for each event to a result for each stimulus."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...support.errors import InputError
from ..tables.grid import FileCells, map_cells
from ..tables.numbers import parse_any_numbers
from ..tables.text_matching import normalize_text

LOG_SIGNATURE = b"Scenario -"
"""The first bytes of a Presentation log, which tell it from the `.log` files of other programs."""
_HEADER_CELLS = ("eventtype", "filename")
"""The normalized column names that mark the header of each table in a log."""
_ADDED_COLUMNS = ["Response", "RT", "Outcome", "Screen"]


def pair_responses(path: Path, grid: FileCells) -> FileCells:
    """Return the event table of a log, with the response, time and outcome in the row of each stimulus.

    The log's own `Pair Index` names the response. In a log without pairs, it is the first response that
    follows in the same `Trial`, and `Screen` repeats the stimulus's code.
    """
    is_header = map_cells(grid.rows.ravel(), lambda text: normalize_text(text) in _HEADER_CELLS, bool)
    header_indices = np.flatnonzero(is_header.reshape(grid.rows.shape).any(axis=1))
    if not len(header_indices):
        raise InputError(f"{path} is not a Presentation log: no row names the column 'Event Type'.")
    header_index, end_index, *_ = [*header_indices, len(grid.rows)]
    names = [normalize_text(cell) for cell in grid.rows[header_index]]
    if "ttime" not in names:
        return grid  # only the table of stimuli, which has the times already
    is_filled = np.asarray(grid.rows.astype(bool).any(axis=1))
    indices = header_index + 1 + np.flatnonzero(is_filled[header_index + 1 : end_index])
    events = pd.DataFrame(grid.rows[indices], columns=pd.Index(names), dtype=object)
    events = events.loc[:, ~events.columns.duplicated()]
    events = events.reindex(
        columns=["trial", "eventtype", "code", "time", "ttime", "stimtype", "pairindex"], fill_value=""
    )
    is_response = events["eventtype"].map(normalize_text).to_numpy() == "response"
    pairs = pd.to_numeric(events["pairindex"], errors="coerce").fillna(0) - 1
    is_scored = not events["stimtype"].map(normalize_text).isin(["", "other"]).all()
    if not is_scored:
        next_responses = pd.Series(np.where(is_response, np.arange(len(events)), np.nan))
        pairs = next_responses.groupby(events["trial"]).bfill().mask(is_response).fillna(-1)
    pairs = np.asarray(pairs, np.int64)
    stimuli = np.flatnonzero(pairs >= 0)
    if len(invalid := stimuli[~np.append(is_response, False)[pairs[stimuli].clip(max=len(events))]]):
        raise InputError(
            f"{path}, row {indices[invalid[0]] + 1}: 'Pair Index' does not refer to a response. Import the "
            "log as Presentation wrote it, without deleting or sorting rows."
        )
    times = np.column_stack([parse_any_numbers(events[name].to_numpy()) for name in ("time", "ttime")])
    differences = times[pairs[stimuli]] - times[stimuli]
    is_same_trial = events["trial"].to_numpy()[pairs[stimuli]] == events["trial"].to_numpy()[stimuli]
    added = np.full((end_index, len(_ADDED_COLUMNS)), "", object)
    added[header_index] = _ADDED_COLUMNS
    added[indices[stimuli], 0] = events["code"].to_numpy()[pairs[stimuli]]
    added[indices[stimuli], 1] = [
        f"{time:.0f}" for time in np.where(is_same_trial, differences[:, 1], differences[:, 0])
    ]
    added[indices, 2] = events["stimtype"] if is_scored else ""
    added[indices, 3] = "" if is_scored else events["code"]
    width = grid.row_lengths[header_index]
    return replace(
        grid,
        rows=np.hstack([grid.rows[:end_index, :width], added]),
        row_lengths=np.full(end_index, width + len(_ADDED_COLUMNS)),
        skipped=+Counter({"in the summary tables below the events": int(is_filled[end_index:].sum())}),
    )
