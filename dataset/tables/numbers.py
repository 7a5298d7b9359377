"""Parsing of a column of numbers in any locale."""

import re

import numpy as np
import pandas as pd

from ...numerics import FloatArray
from .grid import CellArray, map_cells
from .text_matching import parse_any_number, parse_number

_AMBIGUOUS_NUMBER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}$"
"""Matches a number whose separator could be a decimal mark or a thousands separator."""


class AmbiguousNumberError(ValueError):
    """A number, in `text`, whose separator the other numbers of its column do not explain."""

    def __init__(self, text: str) -> None:
        super().__init__(
            f"{text} is {parse_number(text, '.'):g} with a decimal point, and {parse_number(text, ','):g} "
            "with a comma."
        )
        self.text = text


def parse_numbers(texts: CellArray, decimal_mark: str | None = None) -> FloatArray:
    """Return `texts` as floats, with NaN for each text that is not a number.

    Raises:
        AmbiguousNumberError: If `decimal_mark` is None, and `texts` do not determine it.
    """
    mark = decimal_mark or _detect_decimal_mark(texts)
    values = np.full(len(texts), np.nan)
    if mark == ".":
        values[:] = pd.to_numeric(texts, errors="coerce")
    is_unparsed = ~np.isfinite(values)
    values[is_unparsed] = map_cells(texts[is_unparsed], lambda text: parse_number(text, mark), float)
    if not decimal_mark:  # a column that mixes 0,5 and 1.5 is unambiguous
        values[np.isnan(values)] = map_cells(texts[np.isnan(values)], parse_any_number, float)
    return values


def parse_any_numbers(texts: CellArray) -> FloatArray:
    """Apply `parse_any_number` to each of `texts`. Unlike `parse_numbers`, this never raises."""
    codes, unique_texts = pd.factorize(texts)
    values = np.array(pd.to_numeric(unique_texts, errors="coerce"), float)
    is_unparsed = ~np.isfinite(values)
    values[is_unparsed] = [parse_any_number(text) for text in unique_texts[is_unparsed]]
    return values[codes]


def _detect_decimal_mark(texts: CellArray) -> str:
    lines = "\n".join(texts.tolist())
    if not re.search(rf"(?m)^{_AMBIGUOUS_NUMBER}", lines):
        return "."
    marks = [
        mark
        for mark in ".,"
        if mark in lines and re.search(rf"(?m)^(?!{_AMBIGUOUS_NUMBER}).*\{mark}\d*$", lines)
    ]
    if len(marks) == 1:
        return marks[0]
    ambiguous_texts = sorted(
        re.findall(rf"(?m)^{_AMBIGUOUS_NUMBER}", lines), key=lambda text: "," not in text
    )
    integers = [float(text) for text in re.findall(r"(?m)^\d+$", lines)]
    # Next to 512 and 634, 1.204 is more likely to mean 1204 than a value near 1.
    is_implausibly_small = integers and np.median(integers) > 20 * np.median(
        [abs(parse_any_number(text)) for text in ambiguous_texts[:1000]]
    )
    if "," not in lines and not is_implausibly_small:
        return "."
    raise AmbiguousNumberError(ambiguous_texts[0])


def is_numeric_column(texts: CellArray) -> bool:
    """Return whether all non-missing `texts` are numbers. Zero-padded codes such as 007 are not."""
    unique_texts = set(texts) - {None}
    return all(not np.isnan(parse_any_number(text)) and not re.match(r"0\d", text) for text in unique_texts)
