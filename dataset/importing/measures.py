"""Readers for measure columns (numbers, ratings and yes/no answers) in long or wide tables."""

import itertools
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...numerics import FloatArray
from ...paradigms.declaration import Column
from ..tables.text_matching import BOOLEAN_LEVELS, normalize_text, parse_unit
from .ambiguities import AmbiguousInputError
from .counts import TOTAL, expand_counts, read_counts
from .levels import find_missing_levels, read_fixed_levels, read_recoded
from .numbers import (
    check_missing_codes,
    check_outliers,
    read_numbers,
)
from .recognition import get_measure_name
from .scales import parse_explicit_scales, read_rating_scales
from .table import RawTable

_YES_NO_ANSWERS = BOOLEAN_LEVELS | {"y": "true", "n": "false"}


def read_measures(
    table: RawTable, factors: Mapping[str, Any], totals: FloatArray | None
) -> tuple[pd.DataFrame, dict[str, Column]]:
    """Return the trials with `factors`, indexed by table row, and the declarations of their measures.

    `totals` has each row's number of trials, if the table holds counts.
    """
    results: dict[str, dict[str, FloatArray]] = {}
    columns: dict[str, Column] = {}
    roles = {
        role: column_names
        for role, column_names in table.roles.items()
        if table.task.get_role(role).is_measure
    }
    measure_columns: dict[str, list[str]] = defaultdict(list)
    for name, column_name in table.list_role_columns():
        measure_columns[name].append(column_name)
    subscales = {get_measure_name(role) for role, column_names in roles.items() if column_names[1:]}
    binary_measures = {
        name
        for name in measure_columns
        if table.settings.out_of or _is_yes_no(table, name, measure_columns[name], name in subscales)
    }
    rating_columns = {
        name: column_names
        for name, column_names in measure_columns.items()
        if name not in (*binary_measures, *table.task.measure_readers)
        and (
            table.task.get_role(name).kind == "rating" or name in (*subscales, *parse_explicit_scales(table))
        )
    }
    rating_scales = read_rating_scales(table, rating_columns)
    quantities: dict[str, dict[str, FloatArray]] = defaultdict(dict)
    for role, column_names in roles.items():
        name = get_measure_name(role)
        role_spec = table.task.get_role(name)
        stored_name = role_spec.column or name
        column = Column(
            description=f"The measure '{name}' of the imported table.", units=parse_unit(column_names[0])
        )
        if name in table.task.measure_readers:
            items = [
                table.task.measure_readers[name](table, name, column_name) for column_name in column_names
            ]
            column = table.task.declaration.columns[stored_name]
        elif name in rating_scales:
            items = [read_numbers(table, name, column_name) for column_name in column_names]
            column = Column(
                description="The rating, on the scale of the imported table.", scale=rating_scales[name]
            )
        elif name in binary_measures:
            items = [_read_yes_counts(table, name, column_name, totals) for column_name in column_names]
            if len(column_names) == 1:
                stored_name = role_spec.yes_no_column or stored_name
                column = Column(description="Whether the answer was yes.", kind="boolean")
        else:
            items = [read_numbers(table, name, column_name) for column_name in column_names]
            for column_name, values in zip(column_names, items, strict=True):
                check_missing_codes(table, name, column_name, values, margin=1)
            column = table.task.declaration.columns.get(stored_name, column)
        if name not in (*rating_scales, *binary_measures):
            quantities[name] |= zip(column_names, items, strict=True)
        results[role] = {
            stored_name: items[0] if len(items) == 1 else pd.DataFrame(np.array(items)).mean().to_numpy()
        }
        columns[stored_name] = column
        if len(items) > 1 and name in rating_scales:
            for item_number, column_name in enumerate(column_names, 1):
                results[role][f"{stored_name}_{item_number}"] = items[item_number - 1]
                columns[f"{stored_name}_{item_number}"] = Column(
                    description=f"The item '{column_name}'.", scale=column.scale
                )
    for name, values_by_column in quantities.items():
        check_outliers(table, name, values_by_column)
    if totals is None:
        return _reshape_to_long(table, results, factors), columns
    trials = _reshape_to_long(table, results, {**factors, TOTAL: totals})
    return expand_counts(table, trials, next(iter(columns))), columns


def _read_yes_counts(table: RawTable, role: str, column_name: str, totals: FloatArray | None) -> FloatArray:
    """Return each row's number of yes responses, which is 0 or 1 without `--out-of`."""
    if table.settings.out_of:
        return read_counts(table, role, column_name, totals)
    levels = read_fixed_levels(table, role, column_name, _YES_NO_ANSWERS)
    return np.where(pd.isna(levels), np.nan, levels == "true")


def _is_yes_no(table: RawTable, name: str, column_names: list[str], has_items: bool) -> bool:
    """Return whether the measure `name` is binary, by its role or by the values in all its columns.

    Columns of 0 and 1 are numbers if they are items, have a scale, or are a quantity that the task declares.
    """
    role = table.task.get_role(name)
    if role.kind == "yes_no" or name in table.task.measure_readers:
        return role.kind == "yes_no"
    words = set()
    for column_name in column_names:
        texts = read_recoded(table, name, column_name)[~find_missing_levels(table, name, column_name)]
        words |= set(map(normalize_text, set(texts)))
    scales = parse_explicit_scales(table)
    is_quantity = role.column or has_items or name in scales or (role.kind == "rating" and "" in scales)
    return words <= _YES_NO_ANSWERS.keys() and (
        bool(words - {"0", "1"}) or (len(words) == 2 and not is_quantity)
    )


def _reshape_to_long(
    table: RawTable, results: dict[str, dict[str, FloatArray]], factors: Mapping[str, Any]
) -> pd.DataFrame:
    """Reshape `results` to one row for each table row and cell of the wide factors.

    A measure that names no level of a factor, such as a shared baseline, applies to every level.
    """
    levels_by_role = {role: set(role.split(":")[1:]) for role in results}
    wide_factors = {}
    for factor, role_spec in table.task.roles.items():
        if levels := [
            level
            for level in role_spec.levels
            if role_spec.wide and any(level in role_levels for role_levels in levels_by_role.values())
        ]:
            wide_factors[factor] = levels
    if duplicated_factors := sorted(wide_factors.keys() & factors.keys()):
        raise AmbiguousInputError(
            f"{table.name} has the factor '{duplicated_factors[0]}' both in column names and as a column.",
            f"--column {duplicated_factors[0]}=",
        )
    cell_tables = []
    unused_roles = set(results)
    for cell in itertools.product(*wide_factors.values()):
        matching_roles = sorted(
            (role for role in results if levels_by_role[role] <= set(cell)),
            key=lambda role: len(levels_by_role[role]),
        )
        if not wide_factors or any(levels_by_role[role] for role in matching_roles):
            selected_roles = {get_measure_name(role): role for role in matching_roles}.values()
            unused_roles -= set(selected_roles)
            values = {name: array for role in selected_roles for name, array in results[role].items()}
            cell_tables.append(
                pd.DataFrame({**factors, **dict(zip(wide_factors, cell, strict=True)), **values})
            )
    if unused_roles:
        role = min(unused_roles).replace(":", "_")
        raise AmbiguousInputError(
            f"{table.name}: '{role}' needs a design cell in its column name, as the other measures have.",
            f"--column {role}=",
        )
    if wide_factors:
        table.summary.append(
            f"Each row gave {len(cell_tables)} trials, one for each {' and '.join(wide_factors)}."
        )
    return pd.concat(cell_tables).sort_index(kind="stable")
