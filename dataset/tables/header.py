"""Separation of a grid into column names and data rows."""

import itertools
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from ...support.errors import InputError
from .grid import CellArray, FileCells
from .text_matching import clean_text


def extract_rows(path: Path, grid: FileCells, header_row: int) -> tuple[pd.DataFrame, Counter[str]]:
    """Return the rows below the header, indexed by row number, and the other rows' counts by reason.

    `header_row` counts from 1, and is 0 if there is no header. Empty rows are neither returned nor counted.
    Columns with an empty or duplicate name are named by position.
    """
    rows = grid.rows if grid.rows.size else np.array([[""]], object)
    rows_above = rows[: max(header_row - 1, 0)]
    header = np.full(rows.shape[1], "", object)
    if header_row and grid.rows.size:
        header = rows[header_row - 1, : grid.row_lengths[header_row - 1]]
        _check_row_lengths(path, grid, header_row, len(header))
    body = rows[header_row:, : len(header)]
    is_filled = body.astype(bool).any(axis=1)
    repeats_header = is_filled & (body == header).all(axis=1)
    row_indices = np.flatnonzero(is_filled & ~repeats_header)
    names = _make_column_names(header, rows_above[-1:].ravel(), body[row_indices])
    cells = pd.DataFrame(body[row_indices], row_indices + header_row + 1, names, object)
    skipped = Counter(
        {"above the headings": sum(map(any, rows_above)), "repeating the headings": int(repeats_header.sum())}
    )
    return cells, +skipped


def _check_row_lengths(path: Path, grid: FileCells, header_row: int, width: int) -> None:
    for index in np.flatnonzero(grid.row_lengths > width):
        if index >= header_row and "".join(grid.rows[index, width:]).strip():
            advice = "A decimal comma or a note may have split a cell; put that cell in double quotes."
            raise InputError(
                f"{path}, row {index + 1}: the row has {grid.row_lengths[index]} cells, but the header has "
                f"{width}. {advice}"
            )


def _make_column_names(header: CellArray, rows_above: CellArray, body: CellArray) -> list[str]:
    """Return unique column names. A duplicate gets its group name from `rows_above`, or its position."""
    names = [" ".join(clean_text(cell).split()) for cell in header]
    counts = Counter(names)
    duplicate_indices = {index for index, name in enumerate(names) if name and counts[name] > 1}
    groups = list(
        itertools.accumulate(map(clean_text, rows_above), lambda previous, current: current or previous)
    )
    if sum(map(bool, rows_above)) > 1 and all(groups[index] for index in duplicate_indices):
        names = [
            f"{groups[index]} {name}" if index in duplicate_indices else name
            for index, name in enumerate(names)
        ]
    indices_by_name = defaultdict(list)
    for index, name in enumerate(names):
        indices_by_name[name].append(index)
    unique_names = [f"{name} #{index + 1}".strip() for index, name in enumerate(names)]
    for name, (first, *others) in indices_by_name.items():
        if name and all((body[:, other] == body[:, first]).all() for other in others):
            unique_names[first] = name
    return unique_names
