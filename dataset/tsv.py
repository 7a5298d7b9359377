"""BIDS tables: tab-separated, with `n/a` for missing values and `true` or `false` for booleans.

Users open these tables in spreadsheets, so text that a spreadsheet would evaluate or convert is escaped with
an apostrophe. Reading reverses the changes that a spreadsheet makes on saving, and rejects the table if they
are irreversible.
"""

import contextlib
import csv
import io
import itertools
import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..paradigms.declaration import Column
from ..support.errors import InputError
from .cells import BOOLEAN_WORDS, MISSING, format_field, unescape_cell
from .columns import MAGNITUDES_KEY
from .trial_tables import Columns, Table, to_columns

_DTYPES = {"number": "float64", "integer": "Int64", "boolean": "boolean", "level": "str", "text": "str"}
_NON_NULLABLE_DTYPES = {"boolean": "bool", "Int64": "int64"}
_NO_COLUMNS: Mapping[str, Column] = {}
_REQUIRED_COLUMNS = ("trial", "attempt", "practice", "status")
_RESTORE_ADVICE = (
    "Stored tables must not be edited: restore this one from a backup, or correct it in a text editor."
)


def cast_columns(table: pd.DataFrame, columns: Mapping[str, Column]) -> pd.DataFrame:
    """Cast each declared column to its dtype. Booleans and integers are nullable only if needed."""
    table = table.copy(deep=False)
    for name, dtype in zip(table.columns, map(str, table.dtypes), strict=True):
        target_dtype = _DTYPES[columns[name].kind] if name in columns else dtype
        if dtype != _NON_NULLABLE_DTYPES.get(target_dtype, target_dtype):
            values = table[name].astype(target_dtype)  # pyright: ignore
            table[name] = (
                values
                if values.hasnans
                else values.astype(_NON_NULLABLE_DTYPES.get(target_dtype, target_dtype))
            )  # pyright: ignore
    return table


def _get_kind(name: str, values: NDArray[Any], columns: Mapping[str, Column]) -> str | None:
    return columns[name].kind if name in columns else "number" if values.dtype.kind == "f" else None


def _to_floats(values: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray(np.where(pd.isna(values), np.nan, values) if values.dtype == object else values, float)


def _format_value(value: Any, kind: str | None) -> str:
    if pd.isna(value):
        return MISSING
    if kind in ("integer", "boolean"):
        converted = int(value) if kind == "integer" else bool(value)
        if converted != value:
            raise ValueError(f"{value!r} is not a value of the kind '{kind}'")
        return str(converted).lower()
    return str(value).lower() if not kind and isinstance(value, int | np.bool_) else format_field(str(value))


def _format_column(values: NDArray[Any], kind: str | None) -> list[str]:
    if kind == "number":
        return [f"{value:.10g}" if value == value else MISSING for value in _to_floats(values).tolist()]
    elements = values.tolist()
    cells = {value: _format_value(value, kind) for value in set(elements)}
    return [cells[value] for value in elements]


def encode_table(table: Table, columns: Mapping[str, Column] = _NO_COLUMNS) -> bytes:
    """Encode `table` as the content of a TSV file. A column is of its kind in `columns`, or of its dtype."""
    cells = [
        [format_field(name), *_format_column(values, _get_kind(name, values, columns))]
        for name, values in to_columns(table).items()
    ]
    return "\n".join([*map("\t".join, zip(*cells, strict=True)), ""]).encode()


def compute_largest_magnitudes(table: Columns, columns: Mapping[str, Column]) -> dict[str, Any]:
    """Return the sidecar entry with which `read_table` detects decimal points lost in a spreadsheet."""
    names = [name for name, values in table.items() if _get_kind(name, values, columns) == "number"]
    magnitudes = np.abs(np.array([_to_floats(table[name]) for name in names], ndmin=2))
    largest = magnitudes.max(axis=1, initial=0, where=np.isfinite(magnitudes)).tolist()
    return {
        MAGNITUDES_KEY: {name: float(f"{value:.3g}") for name, value in zip(names, largest, strict=False)}
    }


def _read_cells(path: Path) -> tuple[dict[str, Sequence[str]], list[int]]:
    """Return the cells of each column, and the row number of each non-empty row."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        first_line = text.partition("\n")[0]
        separator = next((candidate for candidate in "\t;," if candidate in first_line), "\t")
        names, *rows = list(csv.reader(io.StringIO(text), delimiter=separator, strict=True)) or [[]]
    except FileNotFoundError:
        raise InputError(f"{path} is missing from the data set.") from None
    except UnicodeError:
        raise InputError(f"{path} is not text in UTF-8. Save it again as tab-separated UTF-8.") from None
    except csv.Error as error:
        raise InputError(f"{path}: cannot be read: {error}. {_RESTORE_ADVICE}") from None
    row_numbers = [row_number for row_number, row in enumerate(rows, 2) if "".join(row).strip()]
    if not names:
        raise InputError(f"{path}: its first row, which names the columns, is empty. {_RESTORE_ADVICE}")
    columns: dict[str, Sequence[str]] = {}
    nonempty_rows = (rows[row_number - 2] for row_number in row_numbers)
    for header_cell, *cells in itertools.zip_longest(names, *nonempty_rows, fillvalue=""):
        if (name := unescape_cell(header_cell)) in columns:
            raise InputError(f"{path} has two columns named '{name}'. {_RESTORE_ADVICE}")
        if name:
            columns[name] = cells
        elif any(cells):
            row = row_numbers[[*map(bool, cells)].index(True)]
            raise InputError(
                f"{path}, row {row}: a value is in a column that has no header. {_RESTORE_ADVICE}"
            )
    return columns, row_numbers


def count_rows(path: Path) -> int:
    """Return the number of rows of a stored table, without parsing its values."""
    return len(_read_cells(path)[1])


def _parse_boolean(text: str) -> bool:
    return BOOLEAN_WORDS[text.casefold()]


def _parse_integer(text: str) -> int:
    if not (value := float(text)).is_integer() or abs(value) >= 2**63:
        raise ValueError(text)
    return int(value)


def _parse_level(text: str, levels: Sequence[str]) -> str:
    """Return the level that `text` denotes, allowing for respellings such as 0.5 for 0.50 or WAHR."""

    def normalize_level(text: str) -> object:
        try:
            return float(text)
        except ValueError:
            return BOOLEAN_WORDS.get(text.casefold(), text.casefold())

    if text in levels or not levels:
        return text
    (level,) = (level for level in levels if normalize_level(level) == normalize_level(text))
    return level


def _infer_column(cells: Sequence[str]) -> Column:
    """Infer the type of an undeclared column, such as one that a user has added."""
    texts = [
        cell.strip().replace(",", ".").casefold() for cell in set(cells) if unescape_cell(cell) is not None
    ]
    if all(re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?", text) for text in texts):
        is_integer = texts and all(re.fullmatch(r"-?\d{1,15}", text) for text in texts)
        return Column(description="", kind="integer" if is_integer else "number")
    return Column(description="", kind="boolean" if all(text in BOOLEAN_WORDS for text in texts) else "text")


def _parse_column(cells: Sequence[str], column: Column, make_error: Callable[[str, str], InputError]) -> Any:
    if column.kind == "number":
        try:
            return np.array([np.nan if cell == MISSING else float(cell) for cell in cells])
        except ValueError:
            if (comma_cell := next((cell for cell in cells if "," in cell), None)) and "." in "".join(cells):
                raise make_error(comma_cell, "has a comma where others have a decimal point") from None
    if column.kind == "integer":
        with contextlib.suppress(ValueError, OverflowError):
            return pd.arrays.IntegerArray(np.array([*map(int, cells)], np.int64), np.zeros(len(cells), bool))
    convert, expected = {
        "number": (float, "a number"),
        "integer": (_parse_integer, "a whole number"),
        "boolean": (_parse_boolean, "true or false"),
    }.get(
        column.kind,
        (lambda text: _parse_level(text, column.levels), f"one of {', '.join(column.levels):.200}"),
    )
    codes, unique_values = pd.factorize(np.array(cells, object))
    values = []
    for cell in unique_values:
        try:
            values.append(None if (text := unescape_cell(cell)) is None else convert(text))
        except (KeyError, ValueError):
            raise make_error(cell, f"is not {expected}") from None
    return pd.array(values, _DTYPES[column.kind]).take(codes)  # pyright: ignore


def read_sidecar(path: Path) -> dict[str, Any]:
    """Read the JSON sidecar of the table at `path`, or return an empty dictionary if there is none."""
    try:
        return dict(json.loads(path.with_suffix(".json").read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path.with_suffix('.json')}: cannot be read: {error}") from None


def read_table(path: Path, columns: Mapping[str, Column]) -> pd.DataFrame:
    """Read a stored table. Booleans and integers are nullable; `cast_columns` narrows them."""
    cells_by_column, row_numbers = _read_cells(path)
    sidecar = read_sidecar(path)
    if missing_columns := [name for name in columns if name in sidecar and name not in cells_by_column]:
        raise InputError(f"{path}: the header lacks the column '{missing_columns[0]}'. {_RESTORE_ADVICE}")
    if not row_numbers and any(sidecar.get(MAGNITUDES_KEY, {}).values()):
        raise InputError(f"{path} has no rows, but its sidecar describes stored values. {_RESTORE_ADVICE}")
    table = {}
    for name, cells in cells_by_column.items():

        def make_error(cell: str, problem: str, name: str = name) -> InputError:
            row = row_numbers[cells_by_column[name].index(cell)]
            return InputError(
                f"{path}, row {row}, column '{name}': {cell[:60]!r} {problem}. {_RESTORE_ADVICE}"
            )

        values = table[name] = _parse_column(cells, columns.get(name) or _infer_column(cells), make_error)
        if name in _REQUIRED_COLUMNS and name in columns and (is_missing := pd.isna(values)).any():
            raise make_error(cells[int(np.argmax(is_missing))], "is empty, but this column requires a value")
        if (largest := sidecar.get(MAGNITUDES_KEY, {}).get(name)) is not None and values.dtype.kind == "f":
            magnitudes = np.abs(np.asarray(values))
            if (is_too_large := np.isfinite(magnitudes) & (magnitudes > 2 * largest)).any():
                raise make_error(
                    cells[int(is_too_large.argmax())],
                    f"exceeds the stored {largest:g}, as if a spreadsheet had dropped its decimal point",
                )
    return pd.DataFrame(table, copy=False)
