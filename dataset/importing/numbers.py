"""Readers for numeric columns in any locale, with detection of missing-value codes."""

import shlex
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...numerics import BoolArray, FloatArray
from ..tables.grid import CellArray
from ..tables.numbers import AmbiguousNumberError, parse_any_numbers, parse_numbers
from ..tables.text_matching import MISSING_TOKENS, parse_any_number
from ..tables.value_checks import find_missing_value_codes, find_outliers
from .ambiguities import AmbiguousInputError
from .levels import read_recoded
from .table import RawTable

_MAX_WORDS = 20
_MIN_TIME_RATIO = 2.5
"""The factor by which a mistyped time exceeds all others. Real times have a long tail."""
_DECIMAL_MARKS = {"point": ".", "comma": ","}


def read_numbers(table: RawTable, role: str, column_name: str, recode: bool = True) -> FloatArray:
    """Return a column as floats, with NaN for missing values, after any `--level` if `recode`."""
    texts, missing_tokens = table.read_column(column_name), MISSING_TOKENS
    if recode and table.get_replacements(role, column_name):
        texts = read_recoded(table, role, column_name, use_value_labels=False)
        if np.isnan(table.peek_numbers(column_name)).all():  # Among words, `None` may be the lowest rating.
            missing_tokens = MISSING_TOKENS - {"none"}
    is_missing = table.find_missing(role, column_name, missing_tokens, recode)
    texts = np.where(is_missing, "nan", texts)
    values = _parse_texts(table, column_name, texts, texts)
    if (is_invalid := np.isnan(values) & ~is_missing).any():
        raise _make_not_a_number_error(table, role, column_name, texts, is_invalid)
    return values


def parse_numeric_levels(table: RawTable, column_name: str, levels: CellArray) -> FloatArray:
    """Return a factor's `levels`, which are all numbers, with the decimal mark of their column."""
    codes, texts = pd.factorize(levels)
    values = _parse_texts(table, column_name, levels, texts)
    # A level from a file name or from `--level` may have another mark than `--decimal` states.
    return np.where(np.isnan(values), parse_any_numbers(texts), values)[codes]


def _parse_texts(table: RawTable, column_name: str, cells: CellArray, texts: CellArray) -> FloatArray:
    """Parse `texts`. A question about the decimal mark is located in the column's `cells`."""
    try:
        return parse_numbers(texts, _DECIMAL_MARKS.get(table.settings.decimal or ""))
    except AmbiguousNumberError as error:
        raise table.make_ambiguity_error(
            column_name, cells == error.text, str(error), "--decimal point", "--decimal comma"
        ) from None


def _make_not_a_number_error(
    table: RawTable, role: str, column_name: str, texts: CellArray, is_invalid: BoolArray
) -> AmbiguousInputError:
    """Return the question about the first text in `is_invalid`: a code, or an answer that needs a number."""
    text = texts[is_invalid][0]
    typed_texts = table.read_column(column_name)
    words = {word for word in set(typed_texts[texts != "nan"]) if np.isnan(parse_any_number(word))}
    answers = [f"--missing {role}={text}"] if len(words) <= _MAX_WORDS else []
    problem = "Is it a missing-value code?" + _format_correction_hint(table, column_name, texts == text)
    if answers and 2 * np.isin(typed_texts, list(words)).sum() > (texts != "nan").sum():
        free_numbers = set(range(2) if len(words) <= 2 else range(-3, 8)) - {
            parse_any_number(other) for other in set(texts[~is_invalid])
        }
        answers = [f"--level {role}:{text}={number}" for number in sorted(free_numbers)]
        answers += [f"--missing {role}={text}"] if len(words) > 2 else []
        problem = "Which number does it stand for? With 0 and 1, the measure is a yes/no answer."
    return table.make_ambiguity_error(
        column_name, is_invalid, f"{text[:60]!r} is not a number. {problem}", *answers
    )


def find_genuine_values(table: RawTable, values: FloatArray) -> BoolArray:
    """Return a mask of the `values` that the user confirmed with `--genuine`."""
    return np.isin(values, [parse_any_number(text) for text in table.genuine_values])


def check_missing_codes(
    table: RawTable, role: str, column_name: str, values: FloatArray, margin: float
) -> None:
    """Raise if a common missing-value code is over `margin` from the other values, or too frequent."""
    codes = find_missing_value_codes(values, margin, find_genuine_values(table, values))
    for code, is_suspect in codes.items():
        if is_suspect:
            raise make_suspect_value_error(
                table, role, column_name, values == code, "looks like a missing-value code"
            )
        if code < 0 and (values[values != code] < 0).any():
            continue  # one negative value among others
        advice = f"If it stands for no value, add --missing {role}={code:g}."
        table.notes.append(
            f"{code:g} in '{column_name}' fits the other values, and was read as one. {advice}"
        )


def check_outliers(table: RawTable, role: str, columns: Mapping[str, FloatArray]) -> None:
    """Raise if a typed table has a value far from all others of the measure `role`, in any of `columns`."""
    if not table.format.typed:
        return
    values = np.concatenate(list(columns.values()))
    is_outlier = find_outliers(values)
    if table.task.get_role(role).timed:
        is_outlier &= values > _MIN_TIME_RATIO * np.nanmax(values[~is_outlier], initial=0)
        is_outlier |= find_outliers(np.log(np.where(values > 0, values, np.nan)))
    for column_name, rows in zip(columns, np.split(is_outlier, len(columns)), strict=True):
        if (
            rows.any()
            and (rows := rows & ~find_genuine_values(table, read_numbers(table, role, column_name))).any()
        ):
            raise make_suspect_value_error(table, role, column_name, rows, "is far from all other values")


def make_suspect_value_error(
    table: RawTable, role: str, column_name: str, rows: BoolArray, reason: str
) -> AmbiguousInputError:
    """Return an error that asks whether the first cell in `rows` is missing or a measurement."""
    text = table.read_column(column_name)[rows][0]
    problem = f"{text} {reason}. Is it a missing value or a measurement?"
    problem += _format_correction_hint(table, column_name, rows)
    return table.make_ambiguity_error(
        column_name, rows, problem, f"--missing {role}={text}", f"--genuine {text}"
    )


def _format_correction_hint(table: RawTable, column_name: str, rows: BoolArray) -> str:
    """Return how to correct a single typed cell. This is no answer, as only the user knows the value."""
    if rows.sum() > 1 or not table.format.typed:
        return ""
    return (
        f" To correct it instead, add --cell {shlex.quote(f'{table.format_rows(rows)}:{column_name}=VALUE')}."
    )
