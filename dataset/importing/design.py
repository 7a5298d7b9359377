"""User-defined factors and columns, and the declaration of an imported table."""

import itertools
import keyword
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...paradigms.conventions import CORRECT
from ...paradigms.declaration import TRIAL_COLUMNS, Column, Declaration, Level, Measure
from ...support.text_formatting import capitalize_first, format_list
from ..columns import KEPT_COLUMN_DESCRIPTION, PARTICIPANT_COLUMNS
from ..tables.grid import map_cells
from ..tables.numbers import is_numeric_column
from ..tables.text_matching import parse_any_number, to_ascii
from .ambiguities import AmbiguousInputError
from .levels import (
    find_missing_levels,
    read_fixed_levels,
    read_recoded,
    read_user_levels,
    to_boolean_array,
)
from .numbers import parse_numeric_levels, read_numbers
from .recognition import TaskReader
from .subjects import make_bids_labels
from .table import RawTable

MAX_LEVELS = 50
_RESERVED_NAMES = {*TRIAL_COLUMNS, *PARTICIPANT_COLUMNS, *keyword.kwlist, "onset", "duration"}


def make_stored_name(column_name: str, task: TaskReader, used_names: Iterable[str] = ()) -> str:
    """Convert `column_name` to an unused identifier that is valid in a model formula."""
    reserved = {*_RESERVED_NAMES, *task.roles, *(role.column for role in task.roles.values()), *used_names}
    stem = "_".join(re.findall(r"[a-z0-9]+", to_ascii(column_name.casefold())))[:40]
    if not stem[:1].isalpha():
        stem = f"column_{stem}".rstrip("_")
    numbered_names = (f"{stem}_{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([stem], numbered_names) if name not in reserved)


def read_factor(table: RawTable, name: str, column_name: str) -> Any:
    """Return each row's level of the factor `name`: a task-defined level, a number or the typed text."""
    role = table.task.get_role(name)
    if role.vocabulary:
        levels = read_fixed_levels(table, name, column_name)
        return to_boolean_array(levels) if role.boolean else levels
    levels = read_user_levels(table, name, column_name)
    if (level_count := len(set(levels))) > MAX_LEVELS:
        raise AmbiguousInputError(
            f"{table.name}: column '{column_name}' has {level_count} levels, but a factor can have at most "
            f"{MAX_LEVELS}."
        )
    if name == "session":
        return map_cells(levels, make_bids_labels(list(pd.unique(levels))).__getitem__)
    return parse_numeric_levels(table, column_name, levels) if is_numeric_column(levels) else levels


def read_kept_column(table: RawTable, name: str, column_name: str) -> tuple[Any, Column]:
    """Read a column that is stored but not analysed: as numbers if all values are, else as text."""
    description = f"{KEPT_COLUMN_DESCRIPTION}{column_name}' of the imported table."
    texts = map_cells(read_recoded(table, name, column_name), lambda text: text.replace("\n", " "))
    texts[find_missing_levels(table, name, column_name)] = None
    if is_numeric_column(texts):
        return read_numbers(table, name, column_name), Column(description=description)
    return texts, Column(description=description, kind="text")


def list_levels(values: pd.Series, declared_levels: Sequence[Level] = ()) -> tuple[Level, ...]:
    """Return the distinct `values` in declaration order, or else sorted with numbers before words."""
    observed_levels = values.dropna().unique().tolist()
    if set(observed_levels) <= set(declared_levels):
        return tuple(level for level in declared_levels if level in observed_levels)
    if values.dtype.kind == "f":
        return tuple(int(level) if level.is_integer() else level for level in sorted(observed_levels))
    return tuple(
        sorted(
            observed_levels, key=lambda text: (np.nan_to_num(parse_any_number(str(text)), nan=np.inf), text)
        )
    )


def build_declaration(
    table: RawTable,
    trials: pd.DataFrame,
    task: Declaration,
    extra_factors: Sequence[str],
    kept_columns: Mapping[str, Column],
) -> Declaration:
    """Return the declaration `task`, restricted to the table's columns and extended by the user's."""
    factor_names = [name for name in (*task.factors, *extra_factors) if name in trials]
    signed_names = [
        name for name in factor_names if task.factor(name).signed and trials[name].dtype.kind == "f"
    ]
    trials = trials.assign(**{name: trials[name].abs() for name in signed_names})
    main_trials = trials.loc[~trials["practice"]]
    factors = {
        name: list_levels(trials[name], (*task.factors.get(name, ()), *task.factor(name).optional))
        for name in factor_names
    }
    crossed_factors = _select_crossed_factors(table, main_trials, task.measures[0].factors, extra_factors)
    factor_details = {}
    for name in dict.fromkeys([*crossed_factors, *factors]):
        is_between = (
            main_trials[name].nunique() > 1 and main_trials.groupby("subject")[name].nunique().max() == 1
        )
        factor_details[name] = task.factor(name).model_copy(update={"between": bool(is_between)})
    _warn_about_empty_cells(
        table, main_trials, [name for name in crossed_factors if not factor_details[name].between]
    )
    columns = {
        name: column for name, column in task.columns.items() if name in trials and name not in factors
    }
    measures = [measure for measure in task.measures if measure.column in columns]
    for name, role in table.task.roles.items():
        column = role.column or name
        if role.is_measure and column in columns and column not in table.task.declaration.columns:
            label = capitalize_first(column.replace("_", " "))
            measures.append(
                Measure(column=column, label=label, factors=(), contrasts=task.measures[0].contrasts)
            )
    adapted_measures = []
    for measure in measures:
        items = [name for name in columns if re.fullmatch(rf"{measure.column}_\d+", name)]
        control = measure.control if measure.control in columns else None
        explicit_fields = measure.model_dump(exclude_unset=True)
        explicit_fields["control_items"] = [name for name in columns if re.fullmatch(rf"{control}_\d+", name)]
        adapted_measures.append(
            Measure.model_validate(
                explicit_fields | {"factors": crossed_factors, "items": items, "control": control}
            )
        )
    return Declaration(
        task=task.task,
        title=task.title,
        factors=factors,
        factor_details=factor_details,
        columns={**columns, **kept_columns},
        measures=tuple(adapted_measures),
    )


def _select_crossed_factors(
    table: RawTable, main_trials: pd.DataFrame, declared_factors: Sequence[str], extra_factors: Sequence[str]
) -> list[str]:
    """Return the default model's factors: declared ones that vary, and fully crossed extra ones."""
    crossed_factors = [
        name for name in declared_factors if name in main_trials and main_trials[name].nunique() > 1
    ]
    for name in extra_factors:
        cells = main_trials[[*crossed_factors, name]].drop_duplicates()
        if len(cells) < math.prod(cells.nunique()):
            table.notes.append(
                f"'{name}' is not modelled, as it is not fully crossed with {format_list(crossed_factors)}."
            )
        elif main_trials[name].nunique() > 1:
            crossed_factors.append(name)
    return crossed_factors


def _warn_about_empty_cells(table: RawTable, main_trials: pd.DataFrame, within_factors: list[str]) -> None:
    has_result = main_trials["status"].eq("ok") | main_trials.filter([CORRECT]).any(axis=1)
    cell_counts = (
        main_trials.loc[has_result, ["subject", *within_factors]].drop_duplicates()["subject"].value_counts()
    )
    if incomplete_subjects := sorted(
        cell_counts.index[(cell_counts < cell_counts.max()) & (cell_counts > 0)]
    ):
        table.notes.append(
            f"These IDs lack a cell of {' by '.join(within_factors)}: {format_list(incomplete_subjects, 12)}."
        )
