"""Conversion of delimited text to a grid of cells."""

import csv
import io
import itertools
import math
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes
from numpy.typing import NDArray

from ...numerics import IntArray
from ...support.errors import InputError

MAX_BYTES = 500_000_000
MAX_CELLS = 50_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
HEADER_SEARCH_ROWS = 50
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
CellArray = NDArray[np.object_]
HeaderScorer = Callable[[Iterable[str]], int]
"""A function that counts the expected column names among the cells of a row."""


@dataclass(frozen=True)
class FileCells:
    """The cells of one file."""

    rows: CellArray
    row_lengths: IntArray
    """The length of each row before it was padded with empty cells."""
    encoding: str | None = None
    """The encoding of a text file; None for other file types."""
    value_labels: dict[str, dict[Any, str]] = field(default_factory=dict)
    """SPSS value labels, keyed by column name."""
    skipped: Counter[str] = field(default_factory=Counter)
    """The number of the file's rows that are not in `rows`, by reason."""


def map_cells(texts: CellArray, convert: Callable[[str], Any], dtype: type = object) -> NDArray[Any]:
    """Apply `convert` to every cell of `texts`, calling it once for each distinct text."""
    codes, unique_texts = pd.factorize(texts)
    return np.array([convert(text) for text in unique_texts], dtype)[codes]


def decode_text(path: Path, content: bytes, encoding: str | None = None) -> tuple[str, str]:
    """Return the text in `content` and its encoding, which is detected if `encoding` is None."""
    encoding = encoding or _detect_encoding(content)
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"--encoding {encoding}: no such encoding. Common are cp1252 and utf-16.") from None
    except UnicodeError:
        raise InputError(f"{path} is not text in {encoding}. Name its encoding with --encoding.") from None
    return text, encoding


def _detect_encoding(content: bytes) -> str:
    """Return the first of `_ENCODINGS` that can decode `content`.

    The detector's plausibility threshold is disabled, because it is meaningless for numeric tables.
    """
    matches = from_bytes(content, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    return min((match.encoding for match in matches), key=_ENCODINGS.index, default=_ENCODINGS[0])


def build_grid(path: Path, rows: Iterator[list[str]]) -> FileCells:
    """Collect `rows` into a padded grid. Strings are interned, since exports repeat most values."""
    cells: list[str] = []
    row_lengths: list[int] = []
    width = 0
    while chunk := list(itertools.islice(rows, 200)):
        row_lengths += map(len, chunk)
        cells += map(sys.intern, itertools.chain.from_iterable(chunk))
        width = max(width, *row_lengths[-200:])
        if width > MAX_COLUMNS or len(row_lengths) > MAX_ROWS or len(row_lengths) * width > MAX_CELLS:
            limits = f"{MAX_COLUMNS:,} columns, {MAX_ROWS:,} rows or {MAX_CELLS:,} cells"
            raise InputError(f"{path}: larger than the limit of {limits}.")
    grid = np.full((len(row_lengths), width), "", object)
    grid[np.arange(width) < np.array(row_lengths, int)[:, None]] = np.fromiter(cells, object, len(cells))
    return FileCells(grid, np.array(row_lengths, int))


def find_header_row(rows: Iterable[Iterable[str]], score_header: HeaderScorer) -> tuple[tuple[int, int], int]:
    """Return the score and index of the first row with the highest score.

    If every row scores 0, the row with the most non-empty cells is chosen.
    """
    scores = [(score := score_header(row), 0 if score else sum(map(bool, row))) for row in rows]
    return (max(scores), scores.index(max(scores))) if scores else ((0, 0), 0)


def find_separator(text: str, score_header: HeaderScorer) -> tuple[str, list[str]]:
    """Return the separator that gives `text` the best header row, and the cells of that row."""
    first_lines = [
        line[:100_000].replace('"', "") for line in text[:1_000_000].splitlines()[:HEADER_SEARCH_ROWS]
    ]
    separators = [candidate for candidate in ",;\t|" if candidate in "".join(first_lines)]
    if not separators:
        separators = [" " if all(" " in line.strip() for line in first_lines if line) else ","]
    best_rows = {
        candidate: find_header_row((line.split(candidate) for line in first_lines), score_header)
        for candidate in separators
    }
    separator = max(separators, key=lambda candidate: best_rows[candidate][0])
    return separator, first_lines[best_rows[separator][1]].split(separator) if first_lines else []


def split_text(path: Path, text: str, separator: str) -> FileCells:
    """Split `text`, which was read from `path`, into cells."""
    csv.field_size_limit(MAX_BYTES)
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        grid = build_grid(path, reader)
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Look for a stray double quote.") from None
    if reader.line_num > len(grid.rows):
        for row_number, row in enumerate(grid.rows, 1):
            # Two ditto marks parsed as a quoted cell.
            if any(cell[:1] == separator and "\n" in cell for cell in row):
                raise InputError(
                    f"{path}, row {row_number}: a stray double quote joins this row to the next."
                )
    return grid
