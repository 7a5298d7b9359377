"""Discovery of input files, and of the header and data rows in each."""

import glob
import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ...support.errors import InputError
from ..study import STUDY_FILE
from ..tables.grid import HEADER_SEARCH_ROWS, CellArray, FileCells, find_header_row
from ..tables.header import extract_rows
from ..tables.text_matching import parse_any_number
from .event_log import LOG_SIGNATURE
from .files import WORKBOOK_SUFFIXES, read_grid
from .recognition import FormatRecognizer, load_builtin_formats
from .settings import ImportSettings

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".iqdat", ".json", ".sav", *WORKBOOK_SUFFIXES)


@dataclass(frozen=True)
class Sheet:
    """The table in one file. The index of `cells` holds spreadsheet row numbers."""

    path: Path
    sha256: str
    grid: FileCells
    format: ImportSettings
    cells: pd.DataFrame
    skipped: Counter[str]
    participant_columns: tuple[str, ...] = ()
    """The columns that were joined from a table of participants. They get no role by their name."""


def find_files(patterns: Iterable[str | Path]) -> list[Path]:
    """Expand file names, glob patterns and directories to files, excluding workbook lock files."""
    paths = []
    for name in patterns:
        # Windows shells do not expand glob patterns.
        matches = [] if Path(name).exists() else sorted(glob.glob(str(name)))  # noqa: PTH207
        for path in map(Path, matches or [name]):
            paths += _find_tables(path) if path.is_dir() else [path]
    paths = [path for path in paths if not path.name.startswith(("~$", "._", ".~lock"))]
    if not paths:
        raise InputError("No table was found to import.")
    return paths


def _find_tables(directory: Path) -> list[Path]:
    """Find the tables in `directory` recursively.

    If any file name matches that of a built-in format, only such files are returned.
    """
    tables = []
    for parent, subdirectories, names in os.walk(directory):
        subdirectories[:] = [
            name for name in subdirectories if not re.fullmatch(r"\..*|derivatives|sourcedata", name)
        ]
        subdirectories[:] = [name for name in subdirectories if not Path(parent, name, STUDY_FILE).exists()]
        tables += [Path(parent, name) for name in names if _is_table(Path(parent, name))]
    patterns = [
        export_format.file_name
        for export_format in load_builtin_formats().values()
        if export_format.file_name
    ]
    recognized_paths = [
        path for path in tables if any(re.fullmatch(pattern, path.name) for pattern in patterns)
    ]
    return sorted(recognized_paths or tables)


def _is_table(path: Path) -> bool:
    if path.suffix.lower() != ".log":
        return path.name.lower().endswith(_TABLE_SUFFIXES)
    with path.open("rb") as file:
        return LOG_SIGNATURE in file.read(2 * len(LOG_SIGNATURE))


def read_sheet(path: Path, content: bytes, recognizer: FormatRecognizer) -> Sheet:
    """Parse the table in a file. Columns with an empty or duplicate name are named by position."""
    grid = read_grid(path, content, recognizer)
    rows = grid.rows if grid.rows.size else np.array([[""]], object)
    (score, _), best_index = find_header_row(rows[:HEADER_SEARCH_ROWS], recognizer.score_header)
    export_format = recognizer.detect_format(path, list(rows[best_index]))
    settings = recognizer.settings
    header_row = export_format.heading_row if settings.heading_row is None else settings.heading_row
    if header_row is None:
        header_row = (
            0
            if _starts_with_data(rows[best_index : best_index + HEADER_SEARCH_ROWS], score > 0)
            else best_index + 1
        )
    if header_row > len(rows):
        raise InputError(f"--heading-row {header_row}: {path} has only {len(rows)} rows.")
    cells, skipped = extract_rows(path, grid, header_row)
    name_pattern = settings.file_name or export_format.file_name
    if name_pattern and (name_match := re.fullmatch(name_pattern, path.name)):
        entities = name_match.groupdict("")
        names = [f"{name} (file name)" if name in cells else name for name in entities]
        cells = cells.assign(**dict(zip(names, entities.values(), strict=True))).astype(object)
    return Sheet(
        path, hashlib.sha256(content).hexdigest(), grid, export_format, cells, skipped + grid.skipped
    )


def _starts_with_data(rows: CellArray, has_role_name: bool) -> bool:
    """Return whether the first of `rows` is data: it has numbers in the same columns as the second.

    If `has_role_name`, one of its words must also recur in a later row.
    """
    is_numeric = ~np.isnan([[parse_any_number(cell) for cell in row] for row in rows[:2]])
    words_recur = (rows[1:] == rows[0])[:, ~is_numeric[0]].any()
    return (
        is_numeric[0].any() and (is_numeric[0] == is_numeric[-1]).all() and (words_recur or not has_role_name)
    )
