"""File output that the writers share."""

import csv
import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .studies import StudyParticipant, TrueStudy, format_levels

Row = dict[str, Any]


def write_rows(
    path: Path,
    rows: Iterable[Row],
    missing: str = "",
    preamble: str = "",
    encoding: str = "utf-8",
    **dialect: Any,
) -> Path:
    """Write `rows` under the union of their keys, with `missing` for an absent key, and return `path`."""
    rows = list(rows)
    with path.open("w", encoding=encoding, newline="") as file:
        file.write(preamble)
        writer = csv.DictWriter(file, list(dict.fromkeys(itertools.chain(*rows))), missing, **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_sessions(
    directory: Path, pattern: str, sessions: dict[StudyParticipant, list[Row]], merge: bool, **options: Any
) -> list[Path]:
    """Write one merged file, or one file for each participant, named by `pattern` with the ID."""
    if merge:
        return [write_rows(directory / pattern.format("all"), itertools.chain(*sessions.values()), **options)]
    paths = []
    for participant, rows in sessions.items():
        path = directory / pattern.format(participant.id)
        paths.append(write_rows(path.with_stem(path.stem + "_1" * path.exists()), rows, **options))
    return paths


def get_session_variables(participant: StudyParticipant) -> Row:
    """Return the between-subjects levels and the other columns that are constant for `participant`."""
    return format_levels(participant.levels) | participant.columns


def convert_to_json(row: Row) -> Row:
    """Return `row` with numeric text as integers, as a script stores the levels of a factor."""
    return {
        name: int(cell) if isinstance(cell, str) and cell.isdigit() else cell for name, cell in row.items()
    }


def add_causes(study: TrueStudy, irregularity: str, *causes: object) -> None:
    """Record the format's own column names and values that show `irregularity`, if `study` has it."""
    if irregularity in study.irregularities:
        study.causes |= set(map(str, causes))
