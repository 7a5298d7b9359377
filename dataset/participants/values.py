"""The values of one column of `participants.tsv`, with the importer's parsing and checks."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...numerics import FloatArray
from ..cells import BOOLEAN_WORDS
from ..tables.numbers import AmbiguousNumberError, is_numeric_column, parse_numbers
from ..tables.text_matching import (
    LEVEL_TOKENS,
    is_missing_token,
    normalize_text,
    parse_any_number,
    parse_number,
)
from ..tables.value_checks import (
    MISSING_VALUE_CODES,
    find_missing_value_codes,
    find_outliers,
    find_respellings,
)


class SuspectValue(NamedTuple):
    """A cell that may be a typing error."""

    row_index: int
    problem: str
    can_be_genuine: bool = True


def format_value(value: Any) -> str:
    """Return the text of a sidecar's `value`, which is empty for None."""
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def is_missing_text(text: str) -> bool:
    """Return whether `text` is a missing value in any column."""
    return is_missing_token(text) and normalize_text(text) not in LEVEL_TOKENS


def matches_value(text: str, value: Any) -> bool:
    """Return whether `text` is `value`, as yokelab writes it or as a spreadsheet saves it."""
    stored_text = format_value(value)
    if text == stored_text or normalize_text(text) == normalize_text(stored_text):
        return True
    if value is None:
        return is_missing_text(text)
    if stored_text in ("true", "false"):
        return BOOLEAN_WORDS.get(text.casefold()) == (stored_text == "true")
    numbers = [parse_number(text, decimal_mark) for decimal_mark in ".,"]
    if not isinstance(value, float) or value.is_integer():
        return any(number == parse_any_number(stored_text) for number in numbers)
    decimal_count = len(match[1]) if (match := re.search(r"[.,](\d{2,})$", text)) else 15
    return round(value, decimal_count) in numbers or any(
        _has_same_digits(number, value) for number in numbers
    )


def _has_same_digits(number: float, value: float) -> bool:
    """Return whether `number` is `value`, allowing for a decimal point that was read as a digit separator."""
    if not number / value > 0:
        return False
    exponent = round(math.log10(number / value))
    return (exponent == 0 or exponent >= 3) and math.isclose(number, value * 10.0**exponent, rel_tol=1e-5)


def find_matching_value(text: str, values: Iterable[Any]) -> list[Any]:
    """Return those of `values` that `text` denotes. An exact spelling excludes the others."""
    matches = [value for value in values if matches_value(text, value)]
    return [value for value in matches if format_value(value) == text][:1] or matches


def build_array(values: Sequence[Any]) -> Any:
    """Return the sidecars' `values` as an array of their own type, with None as a missing value."""
    types = {type(value) for value in values if value is not None}
    if types <= {int, float} and types != {int}:
        return np.array(values, float)
    return pd.array(values, "Int64" if types == {int} else "boolean" if types == {bool} else "str")  # pyright: ignore


def _parse_numeric_column(texts: Sequence[str], genuine_texts: Collection[str]) -> FloatArray | None:
    """Return `texts` as numbers, or None if one of them is a word.

    Raises:
        AmbiguousNumberError: If the decimal mark is ambiguous.
    """
    is_missing = np.array([is_missing_token(text) and text not in genuine_texts for text in texts], bool)
    cells = np.array(texts, object)
    if not is_numeric_column(cells[~is_missing]) or (
        is_missing.all() and not all(map(is_missing_text, texts))
    ):
        return None
    return parse_numbers(np.where(is_missing, "nan", cells))


def normalize_numbers(texts: Sequence[str]) -> list[str]:
    """Return `texts`, with decimal points and no digit separators if they are a column of numbers."""
    with suppress(AmbiguousNumberError):
        if (numbers := _parse_numeric_column(texts, ())) is not None and not np.isnan(numbers).all():
            return [
                ""
                if math.isnan(number)
                else text
                if parse_any_number(text) == number and re.fullmatch(r"[-.\de]+", text)
                else f"{number:.15g}"
                for text, number in zip(texts, numbers.tolist(), strict=True)
            ]
    return list(texts)


def parse_column(texts: Sequence[str], genuine_texts: Collection[str] = ()) -> Any:
    """Return `texts` as numbers, booleans or text. A missing-value token in `genuine_texts` is a level."""
    with suppress(AmbiguousNumberError):
        if (numbers := _parse_numeric_column(texts, genuine_texts)) is not None:
            present_numbers = numbers[~np.isnan(numbers)]
            is_integer = (
                len(present_numbers) and ((present_numbers % 1 == 0) & (abs(present_numbers) < 1e15)).all()
            )
            return pd.Series(numbers).astype("Int64").array if is_integer else numbers
    levels = [None if is_missing_text(text) and text not in genuine_texts else text for text in texts]
    if all(level is None or level.casefold() in BOOLEAN_WORDS for level in levels):
        return build_array([level and BOOLEAN_WORDS[level.casefold()] for level in levels])
    return build_array(levels)


def list_suspect_values(
    texts: Sequence[str], genuine_texts: Collection[str], options: Collection[str], needs_numbers: bool
) -> list[SuspectValue]:
    """Return the cells of a column that fail the importer's checks.

    Args:
        texts: The cells.
        genuine_texts: The values that the user has confirmed.
        options: The possible answers, if the column holds the answers to a multiple-choice question.
        needs_numbers: Whether the analysis uses the column as numbers.
    """
    try:
        numbers = _parse_numeric_column(texts, genuine_texts)
    except AmbiguousNumberError as error:
        problem = f"{error} Write it with no thousands separator, or with another number of decimals."
        return [SuspectValue(list(texts).index(error.text), problem, False)]
    if numbers is not None and not options:
        return _list_suspect_numbers(texts, numbers, genuine_texts)
    values = parse_column(texts, genuine_texts)
    present_texts = {index: text for index, text in enumerate(texts) if not pd.isna(values[index])}
    if values.dtype == "boolean":
        return []
    respellings = find_respellings(np.array([*present_texts.values()], object), genuine_texts)
    suspects = []
    for index, text in present_texts.items():
        if needs_numbers and math.isnan(parse_any_number(text)) and normalize_text(text) not in LEVEL_TOKENS:
            suspects.append(SuspectValue(index, f"'{text:.60}' is not a number.", False))
        elif options and text not in (*options, *genuine_texts):
            suspects.append(SuspectValue(index, f"'{text:.60}' is not one of {', '.join(options)}."))
        elif text in respellings:
            problem = f"'{text:.60}' may be another spelling of '{respellings[text]:.60}'."
            suspects.append(SuspectValue(index, problem))
    return suspects


def _list_suspect_numbers(
    texts: Sequence[str], numbers: FloatArray, genuine_texts: Collection[str]
) -> list[SuspectValue]:
    is_genuine = np.isin(numbers, [parse_any_number(text) for text in genuine_texts])
    others = numbers[~np.isnan(numbers) & ~np.isin(numbers, MISSING_VALUE_CODES)]
    codes = find_missing_value_codes(numbers, np.ptp(others) / 2 if len(others) else 0, is_genuine)
    is_code = np.isin(numbers, [code for code, is_implausible in codes.items() if is_implausible])
    is_outlier = find_outliers(np.where(is_code, np.nan, numbers)) & ~is_genuine
    return [
        SuspectValue(int(index), f"{texts[index]} {problem}.")
        for mask, problem in (
            (is_code, "looks like a missing-value code"),
            (is_outlier, "lies far outside the other values"),
        )
        for index in np.flatnonzero(mask)
    ]
