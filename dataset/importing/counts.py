"""Tables of counts, in which a row stands for several trials."""

import re
from collections.abc import Mapping
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from ...numerics import BoolArray, FloatArray, IntArray
from ...support.errors import InputError
from ..tables.text_matching import normalize_column_name, tokenize_column_name
from .ambiguities import AmbiguousInputError
from .numbers import read_numbers
from .roles import list_descriptive_columns
from .table import RawTable, encode_combinations

TOTAL = "trial count"
"""The temporary column of each row's number of trials. No stored column has a space in its name."""
_MAX_TRIALS = 5_000_000
_TRIAL_COUNT_NAMES = (
    "ntrials",
    "ntrial",
    "numtrials",
    "trialcount",
    "totaltrials",
    "numberoftrials",
    "trials",
)
_TOTAL_NAMES = ("n", "total", "ntotal", "outof", "reps", "nreps", "repetitions")
_FREQUENCY_NAMES = ("n", "count", "counts", "freq", "frequency")
_MAX_ANSWERS = 6
_SCREENED_ROWS = 20


def check_counts(table: RawTable, factor_levels: Mapping[str, np.ndarray], practice: BoolArray) -> None:
    """Raise if the table seems to hold counts that no option declares, or has several rows for a count.

    `factor_levels` has each row's level, by the name of each factor's column.
    """
    blocks = map(table.peek_column, (*table.roles.get("block", ()), *table.pooled_columns))
    cells = encode_combinations([table.ids, practice, *factor_levels.values(), *blocks], len(table))
    unused_columns = [
        name
        for name in list_descriptive_columns(table)
        if name not in {*factor_levels, *table.pooled_columns, *table.used_columns}
    ]
    if table.settings.out_of or table.settings.frequency:
        _check_one_row_per_cell(table, cells, unused_columns)
        return
    for role, column_name in table.list_role_columns():
        if role not in table.task.measure_readers and column_name not in table.pooled_columns:
            _check_measure_is_not_counted(table, role, column_name, cells, unused_columns)


def _is_count(values: FloatArray) -> bool:
    values = values[~np.isnan(values)]
    return bool(len(values) and (values >= 0).all() and (values % 1 == 0).all())


def _check_measure_is_not_counted(
    table: RawTable, role: str, column_name: str, cells: IntArray, others: list[str]
) -> None:
    values = table.peek_numbers(column_name)
    is_count = _is_count(values)
    is_binary = len(set(table.peek_column(column_name))) <= 3 and not (values > 1).any()
    if not (is_count or is_binary):
        return
    first_values = np.array([table.peek_numbers(name)[:_SCREENED_ROWS] for name in others])
    answers = []
    for name in others:
        totals, key = table.peek_numbers(name), normalize_column_name(name)
        if not _is_count(totals) or np.nanmax(totals) < 2:
            continue
        options = []
        if is_count and key in ("no", "nno", "numno") and "yes" in tokenize_column_name(column_name):
            options = [f"--out-of {column_name}+{name}"]
        elif (
            is_count and not (values > totals).any() and _is_total(table, name, values, others, first_values)
        ):
            options = [f"--out-of {name}"]
        is_frequency = key in (*_FREQUENCY_NAMES, *_TRIAL_COUNT_NAMES)
        if is_binary and (options or is_frequency):
            factors = [
                other for other in others if other != name and not _is_unique(table, [table.ids], other)
            ]
            if not _is_unique(table, [cells], column_name, *factors):
                continue  # Single trials repeat a response within a cell, but counts do not.
            if is_frequency and not _is_unique(table, [cells], *factors):
                options.insert(0, f"--frequency {name}")
        answers += options
    is_named_yes = "yes" in tokenize_column_name(column_name) or table.task.get_role(role).kind == "yes_no"
    if answers or (is_count and is_named_yes and len(set(values[values > 1])) > 2):
        raise AmbiguousInputError(
            f"{table.name}: each row of '{column_name}' seems to stand for several trials. If it counts yes "
            "responses, give the number of trials with --out-of COLUMN or --out-of NUMBER. --pool says that "
            "each row is one trial.",
            *answers,
            f"--pool {column_name}",
        )


def _is_unique(table: RawTable, keys: list[np.ndarray], *column_names: str) -> bool:
    """Return whether no two rows have the same `keys` and the same values in `column_names`."""
    codes = encode_combinations([*keys, *map(table.peek_column, column_names)], len(table))
    return codes.max() + 1 == len(table)


def _is_counter(values: FloatArray) -> bool:
    return 2 * int(np.count_nonzero(np.diff(values) == 1)) > len(values)


def _is_total(
    table: RawTable, name: str, counts: FloatArray, others: list[str], first_values: FloatArray
) -> bool:
    """Return whether the column `name` is named like a number of trials, or a column has the proportions.

    `first_values` has the first `_SCREENED_ROWS` of each of `others`, which rule out most of them.
    """
    totals, key = table.peek_numbers(name), normalize_column_name(name)
    is_regular = 2 * pd.Series(totals).value_counts().max() >= len(totals)
    if (key in _TRIAL_COUNT_NAMES and not _is_counter(totals)) or (key in _TOTAL_NAMES and is_regular):
        return True
    proportions = counts / np.where(totals > 0, totals, np.nan)

    def matches_proportions(values: FloatArray) -> Any:
        expected = proportions[: values.shape[-1]]
        return (
            np.isclose([values, values / 100], expected, atol=0.006, equal_nan=True).all(axis=-1).any(axis=0)
        )

    return float(np.nanstd(proportions)) > 0.05 and any(
        matches_proportions(table.peek_numbers(other))
        for other in compress(others, matches_proportions(first_values))
    )


def _check_one_row_per_cell(table: RawTable, cells: IntArray, unused_columns: list[str]) -> None:
    """Raise if an unused column separates the counts of one subject and cell, as a factor or a task would."""
    if table.settings.frequency:
        responses = [table.peek_column(name) for _, name in table.list_role_columns()]
        cells = encode_combinations([cells, *responses], len(table))
    is_repeated = pd.Series(cells).duplicated().to_numpy()
    if not is_repeated.any():
        return
    counts = {name: len(np.unique(table.peek_column(name))) for name in unused_columns}
    gains = {name: encode_combinations([cells, table.peek_column(name)], len(table)).max() for name in counts}
    names = sorted((name for name in counts if gains[name] > cells.max()), key=counts.__getitem__)
    answers = []
    for name in names[:_MAX_ANSWERS]:
        can_name_tasks = np.isnan(table.peek_numbers(name)).all() and not table.settings.task_column
        answers += [f"--factor {name}", *[f"--task-column {name}"] * bool(can_name_tasks), f"--pool {name}"]
    if answers:
        raise AmbiguousInputError(
            f"{table.format_location(is_repeated)}: this participant has an earlier count for the same cell. "
            "Which column tells them apart?",
            *answers,
        )
    table.notes.append(
        f"{is_repeated.sum():,} rows repeat a participant's cell, and their counts were added."
    )


def read_totals(table: RawTable) -> FloatArray | None:
    """Return each row's number of trials, or None unless `--out-of` or `--frequency` is set."""
    out_of, frequency = table.settings.out_of, table.settings.frequency
    if not (entry := out_of or frequency):
        return None
    option = "--out-of" if out_of else "--frequency"
    measures = {role for role, _ in table.list_role_columns()}
    if out_of and frequency:
        raise InputError("--out-of and --frequency describe different layouts, so give only one.")
    has_items = any(
        len(names) > 1 for role, names in table.roles.items() if table.task.get_role(role).is_measure
    )
    if len(measures) > 1 or has_items or measures & {*table.task.measure_readers}:
        raise InputError(
            f"{option} needs exactly one yes/no or rating measure, because counts do not say which responses "
            f"shared a trial. {table.name} has: {', '.join(sorted(measures))}."
        )
    if out_of and re.fullmatch(r"\d{1,7}", out_of):
        totals = np.full(len(table), float(out_of))
    else:
        totals = np.zeros(len(table))
        for name in [entry] if table.find_column(entry) else entry.split("+"):
            column_name = table.require_column(name, option)
            totals += (values := read_counts(table, "n_trials", column_name))
            if (is_missing := np.isnan(values) & table.find_measured_rows()).any():
                raise table.make_ambiguity_error(column_name, is_missing, "the number of trials is missing.")
    if np.nansum(totals) > _MAX_TRIALS:
        raise InputError(f"{option} {entry}: the counts add up to more than {_MAX_TRIALS:,} trials.")
    table.summary.append("Each row's count was expanded to single trials, which have no order.")
    return totals


def read_counts(table: RawTable, role: str, column_name: str, totals: FloatArray | None = None) -> FloatArray:
    """Return a column of whole numbers from 0, which do not exceed `totals`."""
    values = read_numbers(table, role, column_name)
    limits = np.full(len(values), np.inf) if totals is None else totals
    if (is_invalid := (values < 0) | (values % 1 > 0) | (values > limits)).any():
        text, limit = table.peek_column(column_name)[is_invalid][0], limits[is_invalid][0]
        problem = f"{text!r} is not a count from 0{f' to {limit:g}' * (totals is not None)}."
        answers = [f"--missing {role}={text}"] if float(values[is_invalid][0]).is_integer() else []
        raise table.make_ambiguity_error(column_name, is_invalid, problem, *answers)
    return values


def expand_counts(table: RawTable, trials: pd.DataFrame, column: str) -> pd.DataFrame:
    """Repeat each of `trials` by its `TOTAL`. With `--out-of`, `column` counts those that become yes."""
    has_value = trials[column].notna().to_numpy()
    totals = np.where(has_value, trials.pop(TOTAL), 0).astype(int)
    expanded = trials.iloc[np.arange(len(trials)).repeat(totals)]
    if empty_count := len(table) - expanded.index.nunique():
        table.skipped["with no counted trial"] += empty_count
    if not table.settings.out_of:
        return expanded
    positions = np.arange(len(expanded)) - (np.cumsum(totals) - totals).repeat(totals)
    return expanded.assign(**{column: 1.0 * (positions < expanded[column].to_numpy())})
