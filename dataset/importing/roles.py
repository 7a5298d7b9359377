"""Assignment of columns to roles, from the user's settings, the export format or column names."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...numerics import BoolArray, IntArray
from ...support.errors import InputError, format_suggestion
from ...support.text_formatting import format_list
from ..tables.grid import map_cells
from ..tables.text_matching import (
    is_missing_token,
    match_columns,
    match_wildcard,
    normalize_column_name,
    normalize_text,
)
from .ambiguities import AmbiguousInputError
from .recognition import load_builtin_formats
from .table import RawTable


def find_roles(table: RawTable) -> dict[str, tuple[str, ...]]:
    """Return the column names for each role that `table` has."""
    roles = _get_explicit_roles(table)
    assigned_columns = {column_name for column_names in roles.values() for column_name in column_names}
    assigned_columns |= {table.require_column(name, "--keep") for name in table.settings.keep}
    assigned_columns.update(*(sheet.participant_columns for sheet in table.sheets))
    unassigned_columns = [
        column_name for column_name in table.column_names if column_name not in assigned_columns
    ]
    ranks: dict[str, dict[str, int]] = defaultdict(dict)
    measure_columns = {table.find_column(name) for name in table.settings.measures}
    bookkeeping_columns = match_columns(table.settings.bookkeeping, unassigned_columns)
    for column_name in (name for name in unassigned_columns if name not in bookkeeping_columns):
        inferred = table.task.infer_role(column_name)
        if column_name in measure_columns:  # a column that --measure names has no second role
            measure_roles = (
                name
                for name, role in table.task.roles.items()
                if role.is_measure and normalize_column_name(column_name) in (name, *role.headings)
            )
            inferred = next(((name, 0) for name in measure_roles), inferred)
        if inferred:
            ranks[inferred[0]][column_name] = inferred[1]
    stems: list[str] = []  # the texts that the format's `*` matched in the measure's column names
    for name in dict.fromkeys([*table.task.roles, *ranks]):
        role = table.task.get_role(name)
        choices = table.format.columns.get(name)
        if name not in roles and choices != "" and not table.settings.columns.get(role.unless or ""):
            inferred_columns = [
                column_name for column_name, rank in ranks[name].items() if rank == min(ranks[name].values())
            ]
            matches = [
                _match_format_columns(choices or "", stem, unassigned_columns) for stem in stems or ["*"]
            ]
            format_columns = list(dict.fromkeys(itertools.chain(*matches)))
            if role.is_measure:
                format_columns = _filter_candidates(table, format_columns)
            elif role.kind == "answer" and measure_columns.intersection(format_columns):
                format_columns = []
            elif stems and "*" in (choices or "") and format_columns:
                roles[name] = tuple(
                    dict.fromkeys(column_names[0] for column_names in matches if column_names)
                )
                continue
            elif "*" in (choices or ""):
                format_columns = inferred_columns or format_columns
            roles[name] = _require_single_column(table, name, format_columns or inferred_columns)
        if role.is_measure and choices and roles.get(name):
            patterns = [choice.strip() for choice in re.split("[|,]", choices) if "*" in choice]
            stems = [
                match[1]
                for column_name in roles[name]
                for pattern in patterns
                if (match := match_wildcard(pattern, column_name))
            ]
    return {
        name: _merge_columns(table, name, column_names)
        for name, column_names in roles.items()
        if column_names
    }


def _find_filled_cells(table: RawTable, column_names: Sequence[str]) -> BoolArray:
    """Return whether each row has a value in each of `column_names`, with one row for each column."""
    return ~np.array([map_cells(table.peek_column(name), is_missing_token, bool) for name in column_names])


def _merge_columns(table: RawTable, role: str, column_names: tuple[str, ...]) -> tuple[str, ...]:
    """Merge the columns of `role` into the first, if they hold the results of different trials."""
    role_spec = table.task.get_role(role)
    if len(column_names) == 1 or (role_spec.is_measure and not role_spec.timed):
        return column_names
    is_filled = _find_filled_cells(table, column_names)
    if role_spec.timed and is_filled.sum(axis=0).max() > 1:
        return column_names
    texts = np.array([table.peek_column(column_name) for column_name in column_names])
    table.replace_column(column_names[0], texts[is_filled.argmax(axis=0), np.arange(len(table))])
    table.used_columns.update(column_names)
    table.summary.append(f"'{column_names[0]}' was merged with {format_list(map(repr, column_names[1:]))}.")
    return column_names[:1]


def _get_explicit_roles(table: RawTable) -> dict[str, tuple[str, ...]]:
    roles = {}
    for role_key, name in table.settings.columns.items():
        role = (
            role_key.casefold()
            if role_key.casefold() in table.task.roles
            else table.task.infer_cell_role(role_key)
        )
        if not role:
            raise InputError(
                f"--column {role_key}={name}: no such role. {format_suggestion(role_key, table.task.roles)} "
                "--factor and --measure add other columns."
            )
        has_items = table.task.get_role(role).kind not in ("label", "factor") and not table.find_column(name)
        names = name.split(",") if has_items else [name]
        roles[role] = tuple(
            table.require_column(item_name, f"--column {role_key}") for item_name in names if item_name
        )
    return roles


def _match_format_columns(choices: str, stem: str, unassigned_columns: list[str]) -> list[str]:
    """Return the `unassigned_columns` that match the first of a format's `choices` with any match.

    `stem` replaces the first `*` of each pattern.
    """
    for choice in choices.split("|"):
        patterns = [pattern.strip().replace("*", stem, 1) for pattern in choice.split(",")]
        if column_names := [
            name for pattern in patterns for name in match_columns([pattern], unassigned_columns)
        ]:
            return list(dict.fromkeys(column_names))
    return []


def _filter_candidates(table: RawTable, candidates: list[str]) -> list[str]:
    """Drop `candidates` that duplicate another or have under a tenth of the most distinct values.

    Columns from instruction screens typically have so few values.
    """
    if len(candidates) < 2:
        return candidates
    values = {
        column_name: {
            normalize_text(text) for text in set(table.peek_column(column_name)) if not is_missing_token(text)
        }
        for column_name in candidates
    }
    ranked_columns = sorted(candidates, key=lambda column_name: (-len(values[column_name]), len(column_name)))
    selected_columns = ranked_columns[:1]
    for column_name in ranked_columns[1:]:
        is_redundant = any(
            20 * len(values[column_name] - values[selected_column]) <= len(values[column_name])
            for selected_column in selected_columns
        )
        value_count, max_count = len(values[column_name]), len(values[ranked_columns[0]])
        if not is_redundant and 10 * value_count >= max_count and (value_count > 1 or max_count < 5):
            selected_columns.append(column_name)
    return selected_columns


def _require_single_column(table: RawTable, role: str, column_names: list[str]) -> tuple[str, ...]:
    if len(column_names) > 1:
        answers = [
            f"--column {role.replace(':', '_')}={column_name}" for column_name in [*column_names[:12], ""]
        ]
        if table.task.get_role(role).timed:
            answers[-1:] = [
                f"--column {role}={','.join(names)}"
                for names in _list_alternating_columns(table, column_names)
            ]
        raise AmbiguousInputError(f"{table.name}: several columns could have the role '{role}'.", *answers)
    return tuple(column_names)


def _list_alternating_columns(table: RawTable, column_names: list[str]) -> list[tuple[str, ...]]:
    """Return sets of `column_names` that never have a value in the same row, as the blocks of one task do.

    Each set starts with the first column. One has only those that are at least half as full.
    """
    is_filled = _find_filled_cells(table, column_names)
    counts = is_filled.sum(axis=1)
    selections = []
    for min_fraction in (0.5, 0.0):
        indices = [0]
        for index in range(1, len(column_names)):
            overlaps = (is_filled[indices].any(axis=0) & is_filled[index]).any()
            if counts[index] > min_fraction * counts[0] and not overlaps:
                indices.append(index)
        selections.append(tuple(column_names[index] for index in indices))
    return [names for names in dict.fromkeys(selections) if len(names) > 1]


def list_unused_columns(table: RawTable) -> list[str]:
    """Return the names of the columns that have no role and that no option has read."""
    used_columns = table.used_columns.union(*table.roles.values())
    return [column_name for column_name in table.column_names if column_name not in used_columns]


def list_descriptive_columns(table: RawTable) -> list[str]:
    """Return the columns without a role that may describe a row, which the tool's bookkeeping does not."""
    excluded = {name for names in table.roles.values() for name in names}
    excluded.update(match_columns(table.settings.bookkeeping, table.column_names))
    excluded.difference_update(match_columns(table.settings.parts, table.column_names))
    return [column_name for column_name in table.column_names if column_name not in excluded]


def _resembles_id(codes: IntArray) -> bool:
    """Return whether `codes` has several values, each in one run of several rows."""
    return bool(0 < np.count_nonzero(np.diff(codes)) == codes.max() and np.bincount(codes).min() > 1)


def make_missing_role_error(
    table: RawTable, description: str, role: str, *other_answers: str
) -> AmbiguousInputError:
    """Return the error for a `role` that no column has.

    For a measure, the suggested answers are the numeric columns with the most distinct values.
    """
    column_names = list_unused_columns(table)
    if table.task.get_role(role).is_measure:
        numbers = {name: set(filter(np.isfinite, table.peek_numbers(name))) for name in column_names}
        column_names = [column_name for column_name in column_names if numbers[column_name]]
        counter_columns = [
            column_name
            for column_name in column_names
            if np.ptp(list(numbers[column_name])) == len(numbers[column_name]) - 1
        ]
        column_names.sort(
            key=lambda column_name: (column_name in counter_columns, -len(numbers[column_name]))
        )
    elif role == "subject":
        column_names.sort(key=lambda column_name: not _resembles_id(table.encode_rows([column_name])))
    hint = f"The columns are {format_list(table.column_names, 40)}."
    if all(column_name.startswith("#") for column_name in table.column_names):
        first_row = format_list(
            f"{column_name[1:]}: '{table.peek_column(column_name)[0]:.20}'"
            for column_name in table.column_names[:40]
        )
        hint = f"The table has no header, so each role needs a column number. The first row has {first_row}."
        for name, export_format in load_builtin_formats().items():
            if export_format.heading_row == 0 and not table.settings.format:
                hint += f" For {export_format.name}, add --format {name}. {export_format.remark}"
    answers = [f"--column {role}={column_name.removeprefix('#')}" for column_name in column_names[:3]]
    message = (
        f"{table.name}: no column was recognised as {description}; name it with --column {role}=NAME. {hint}"
    )
    return AmbiguousInputError(message, *answers, *other_answers)
