"""Validation and conversion of user-supplied columns and arrays."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..numerics.arrays import FloatArray
from ..support.errors import InputError, format_suggestion

MAX_MEDIAN_RT_S = 30.0


def require_columns(table: pd.DataFrame, names: Iterable[str]) -> None:
    """Raise `InputError` unless `table` is a DataFrame with exactly one column for each of `names`."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"The table must be a pandas DataFrame, not {type(table).__name__}.")
    for name in names:
        if name not in table.columns:
            raise InputError(f"The table has no column '{name}'. {format_suggestion(name, table.columns)}")
        if list(table.columns).count(name) > 1:
            raise InputError(f"The table has more than one column '{name}'.")


def require_choice(name: str, value: object, choices: Collection[Any]) -> None:
    """Raise `InputError` unless `value`, the value of the parameter `name`, is one of `choices`."""
    if value not in list(choices):
        raise InputError(f"{name} cannot be '{value}'. {format_suggestion(value, choices)}")


def to_name_list(names: str | Iterable[str]) -> list[str]:
    """Return `names` as a list. A single string becomes a list of one name."""
    return [names] if isinstance(names, str) else list(names)


def to_numbers(values: Any, name: str) -> FloatArray:
    """Convert `values` to a vector of finite floats, with NaN for missing values."""
    if np.ndim(values) != 1:
        raise InputError(f"'{name}' must be a one-dimensional sequence of numbers.")
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        numbers = values.astype(float)
    elif (column := pd.Series(values)).dtype.kind in "mM":
        raise InputError(f"'{name}' holds dates or durations. Convert them to seconds.")
    else:
        try:
            numbers = column.to_numpy(float, copy=True, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(f"'{name}' must hold numbers: {error}.") from None
    if np.isinf(numbers).any():
        raise InputError(f"'{name}' is infinite in row {np.isinf(numbers).argmax() + 1}.")
    return np.asarray(numbers, float)


def _have_same_subjects(first: pd.Index, second: pd.Index) -> bool:
    """Return whether two indexes have the same labels, or the same name and overlapping labels.

    The latter holds for two results of `groupby("subject")`.
    """
    if not (first.is_unique and second.is_unique):
        return False
    if any(first.names) and first.names == second.names:
        return not set(first).isdisjoint(second)
    return set(first) == set(second)


def to_paired_samples(first: Any, second: Any) -> tuple[FloatArray, FloatArray]:
    """Convert paired samples to two vectors of equal length.

    Series of the same subjects are paired by label, and all other inputs by position.
    """
    if (
        isinstance(first, pd.Series)
        and isinstance(second, pd.Series)
        and _have_same_subjects(first.index, second.index)
    ):
        labels = first.index.union(second.index, sort=False)
        first = first.reindex(labels)
        second = second.reindex(labels)
    first_values = to_numbers(first, "first")
    second_values = to_numbers(second, "second")
    if len(first_values) != len(second_values):
        raise InputError(
            f"Paired samples must have equal lengths, but first has {len(first_values)} and second has "
            f"{len(second_values)}."
        )
    return first_values, second_values


def to_binary(values: Any, name: str) -> FloatArray:
    """Convert `values` to a vector of 1 for true, 0 for false and NaN for missing."""
    numbers = to_numbers(values, name)
    if (is_invalid := (numbers != 0) & (numbers != 1) & ~np.isnan(numbers)).any():
        row = is_invalid.argmax()
        raise InputError(
            f"'{name}' must be true or false (1 or 0), but is {numbers[row]:g} in row {row + 1}."
        )
    return numbers


def to_seconds(values: Any, name: str) -> FloatArray:
    """Convert response times to floats, rejecting them if their median implies milliseconds."""
    numbers = to_numbers(values, name)
    if (numbers > MAX_MEDIAN_RT_S).any() and (median := np.nanmedian(numbers)) > MAX_MEDIAN_RT_S:
        raise InputError(f"'{name}' must be in seconds, but its median is {median:g}. Divide by 1000.")
    return numbers


def require_contaminant_rate(contaminant_rate: float) -> None:
    """Raise `InputError` unless `contaminant_rate` is in [0, 1)."""
    if not 0 <= contaminant_rate < 1:
        raise InputError(f"contaminant_rate must be at least 0 and below 1, but is {contaminant_rate}.")


def validate_rts_and_choices(rt: Any, upper: Any, name: str = "upper") -> tuple[FloatArray, FloatArray]:
    """Return `rt` in seconds and `upper` as 1 or 0, both with NaN for missing values."""
    times = to_seconds(rt, "rt")
    choices = to_binary(upper, name)
    if len(times) != len(choices):
        raise InputError(f"rt and {name} must have equal lengths, but have {len(times)} and {len(choices)}.")
    if (is_nonpositive := times <= 0).any():
        raise InputError(
            f"'rt' must be above 0, but is {times[is_nonpositive][0]:g} in row {is_nonpositive.argmax() + 1}."
        )
    return times, choices
