"""Separation of a table's trials and misses from its other rows, by the rules of the export format."""

import shlex
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...numerics import BoolArray, IntArray
from ...support.errors import InputError
from ...support.text_formatting import format_count, format_list
from ..tables.grid import map_cells
from ..tables.text_matching import match_columns, parse_any_number
from .ambiguities import AmbiguousInputError
from .conditions import evaluate_condition, format_condition, parse_condition
from .corrections import apply_corrections
from .json_results import FINISHED_COLUMN
from .levels import find_missing_levels
from .roles import list_descriptive_columns
from .table import RawTable, encode_combinations

_MAX_CONSECUTIVE_SCREENS = 8
"""The longest series of instruction screens that is told from a block of trials without a question."""


def filter_rows(table: RawTable) -> None:
    """Apply the user's corrections, and skip the files, results and rows that the settings leave out."""
    apply_corrections(table)
    _skip_files_without_trials(table)
    _skip_unfinished_results(table)
    _apply_filters(table)


def select_trials(table: RawTable, factors: Mapping[str, str]) -> None:
    """Skip non-trial rows and clear the results of misses. `factors` maps factors to column names."""
    trial_key_columns = match_columns(table.settings.one_row_per, table.column_names)
    if trial_key_columns and len(trial_key_columns) >= len(table.settings.one_row_per):
        trial_key_columns += [
            *table.roles.get("subject", ()),
            *match_columns(table.settings.results, table.column_names),
        ]
        equals_previous = [
            column[1:] == column[:-1]
            for column in (table.file_indices, *map(table.peek_column, trial_key_columns))
        ]
        table.skip_rows(
            np.append(False, np.all(equals_previous, axis=0)), "with a further response in a trial"
        )
    _clear_missed_trials(table)
    is_measured = table.find_measured_rows()
    if not is_measured.any():
        raise InputError(f"{table.name}: no row has a measurement.")
    if not is_measured.all():
        is_non_trial = ~is_measured & _find_non_trial_rows(table, factors, is_measured)
        _check_skipped_rows_are_untimed(table, is_non_trial, int(is_measured.sum()))
        table.skip_rows(is_non_trial, "holding no trial")
    if table.settings.logs_every_screen:
        table.skip_rows(_find_instruction_screens(table, factors), "holding an instruction screen")


def _skip_files_without_trials(table: RawTable) -> None:
    """Skip files that lack the measure columns or have no rows, as when a participant quit early."""
    lacks_columns = [table.find_rows_without_column(name) for _, name in table.list_role_columns()]
    table.skip_rows(np.all(lacks_columns, axis=0), "in files with no trials")
    if skipped_files := sorted(set(range(len(table.sheets))) - set(np.unique(table.file_indices))):
        names = format_list((table.sheets[file_index].path.name for file_index in skipped_files), 12)
        table.notes.append(f"These files have no trials, and were left out: {names}.")


def _skip_unfinished_results(table: RawTable) -> None:
    """Skip and name the results that the export marks as unfinished, unless `--pool` names their mark."""
    conditions = [f"{FINISHED_COLUMN}=false"] if FINISHED_COLUMN in table.column_names else []
    for condition in conditions or table.settings.unfinished:
        (column_name,) = parse_condition(table, "unfinished", condition)[0][:1] or [None]
        if column_name is None or column_name in table.pooled_columns:
            continue
        rows = evaluate_condition(table, "unfinished", condition)
        result_columns = match_columns(table.settings.results, table.column_names)
        results = table.encode_rows([*result_columns, *table.roles.get("subject", ())]) * len(table.sheets)
        results += table.file_indices
        descriptions = [
            f"{table.format_location(is_member)} ({format_count(int(is_member.sum()), 'row')})"
            for is_member in (rows & (results == result) for result in pd.unique(results[rows])[:12])
        ]
        if descriptions:
            table.notes.append(
                f"{format_count(len(set(results[rows])), 'result was', 'results were')} not finished, and "
                f"left out: {format_list(descriptions)}. --pool {shlex.quote(column_name)} keeps them."
            )
        table.skip_rows(rows, "of unfinished results")


def _apply_filters(table: RawTable) -> None:
    """Apply each `where`. If the user selects values of a column, the format's tests of it are ignored."""
    parsed = {condition: parse_condition(table, "where", condition) for condition in table.settings.where}
    for condition, (column_names, comparison, _) in parsed.items():
        if comparison == "=" and condition not in table.format.where:
            table.pooled_columns.update(column_names)
    for condition, (column_names, _, _) in parsed.items():
        is_from_format = condition in table.format.where
        if not (is_from_format and table.pooled_columns.intersection(column_names)):
            passed = evaluate_condition(table, "where", condition)
            if passed.any() or not is_from_format:
                format_reason = f"that are not trials according to '{', '.join(column_names)}'"
                table.skip_rows(~passed, format_reason if is_from_format else f"failing the test {condition}")


def _clear_missed_trials(table: RawTable) -> None:
    """Clear the results of missed trials, whose recorded time is only the response deadline.

    A missing-value code in a score column also marks a miss.
    """
    rules = {
        condition: (
            evaluate_condition(table, "misses", condition),
            parse_condition(table, "misses", condition)[0],
        )
        for condition in table.settings.misses
    }
    for role, column_name in table.list_role_columns("score"):
        rules[f"a code for no value in '{column_name}'"] = (table.find_missing_codes(role, column_name), [])
    result_columns = [name for _, name in table.list_role_columns() + table.list_role_columns("answer")]
    for rule, (is_miss, tested_columns) in rules.items():
        score_columns = [name for _, name in table.list_role_columns("score") if name in tested_columns]
        if is_miss.any():
            table.summary.append(f"Trials with {rule} count as misses, and their times were dropped.")
            table.is_declared_miss |= table.expand_mask(is_miss)
            for column_name in result_columns + score_columns:
                table.replace_column(column_name, np.where(is_miss, "n/a", table.peek_column(column_name)))


def _find_non_trial_rows(table: RawTable, factors: Mapping[str, str], is_measured: BoolArray) -> BoolArray:
    """Return a mask of the rows that, if they have no measurement, cannot be misses.

    A miss has an ID and a level of each factor, and occurs on a type of screen that has recorded results.
    """
    indicators = [find_missing_levels(table, role, column_name) for role, column_name in factors.items()]
    indicators += [table.read_column(column_name) == "" for column_name in table.roles.get("subject", ())]

    screens, parts = (
        match_columns(names, table.column_names) for names in (table.settings.screens, table.settings.parts)
    )
    # A level of the user's factor that never has a result may be a withheld response.
    factor_parts = [column_name for column_name in parts if column_name in factors.values()]
    other_parts = [column_name for column_name in parts if column_name not in factor_parts]
    types = _encode_screen_types(table, screens, other_parts)
    indicators.append(~np.isin(types, types[is_measured]))
    if (is_scored := _find_scored_rows(table)) is not None:
        stimuli = table.encode_rows(match_columns(table.settings.stimulus, table.column_names))
        indicators.append(~is_scored & ~np.isin(stimuli, stimuli[is_measured]))
    is_non_trial = np.any(indicators, axis=0)
    for column_name in set(factor_parts) - table.pooled_columns:
        texts = table.peek_column(column_name)
        if (rows := ~is_non_trial & ~pd.Index(texts).isin(texts[is_measured])).any():
            levels = pd.unique(texts[rows])
            problem = (
                f"the rows with {format_list(map(repr, levels), 4)} never have a result. Are they other "
                "events, or trials?"
            )
            answers = (
                f"--where {format_condition(column_name, levels, negate=True)}",
                f"--pool {column_name}",
            )
            raise table.make_ambiguity_error(column_name, rows, problem, *answers)
    return is_non_trial


def _encode_screen_types(table: RawTable, screens: list[str], parts: list[str]) -> IntArray:
    """Return a code for each row's values in these columns. A loop counter in `parts` is only on or off."""
    columns = [table.peek_column(column_name) for column_name in screens]
    for column_name in parts:
        columns.append(
            map_cells(
                table.peek_column(column_name), lambda text: "0" if text.replace(".", "").isdigit() else text
            )
        )
    return encode_combinations(columns, len(table))


def _find_scored_rows(table: RawTable) -> BoolArray | None:
    """Return a mask of the rows with a score or a declared miss, or None if no row has a score."""
    scores = []
    for role, name in table.list_role_columns("score"):
        is_unscored = np.any([table.find_value(name, text) for text in table.settings.unscored], axis=0)
        scores.append(~(table.find_missing(role, name) | is_unscored))
    return np.any([*scores, table.get_declared_misses()], axis=0) if np.any(scores) else None


def _check_skipped_rows_are_untimed(table: RawTable, is_skipped: BoolArray, measured_count: int) -> None:
    """Raise if most rows would be skipped, although another column seems to hold their measurements."""
    role, measure_column = table.list_role_columns()[0]
    if is_skipped.sum() <= 2 * measured_count or role in table.settings.columns:
        return
    for column_name in list_descriptive_columns(table):
        texts = table.peek_column(column_name)[is_skipped]
        values = map_cells(texts, lambda text: parse_any_number(text.strip("[]")), float)
        values = values[values > 0]
        is_varied = len(np.unique(values)) > min(len(values) / 2, 50)
        is_timestamp = np.mean(np.diff(values) >= 0) > 0.75 if len(values) > 1 else True
        if len(values) > 2 * measured_count and is_varied and not is_timestamp:
            raise AmbiguousInputError(
                f"{table.name}: only {format_count(measured_count, 'row has', 'rows have')} a value in "
                f"'{measure_column}', and {len(values):,} others have one in '{column_name}'. Which are the "
                "trials?",
                f"--column {role}={column_name}",
                f"--column {role}={measure_column}",
            )


def _find_instruction_screens(table: RawTable, factors: Mapping[str, str]) -> BoolArray:
    """Return a mask of the timed screens that never have a score or a level, if they are few."""
    screens, parts, stimuli = (
        match_columns(patterns, table.column_names)
        for patterns in (table.settings.screens, table.settings.parts, table.settings.stimulus)
    )
    is_described = np.zeros(len(table), bool)
    for role, column_name in factors.items():
        is_described |= ~find_missing_levels(table, role, column_name)
    if (is_scored := _find_scored_rows(table)) is not None:
        # Some programs score every screen, so a score counts only on a type of screen that has levels.
        types = table.encode_rows(screens)
        is_described |= is_scored & (np.isin(types, types[is_described]) | ~is_described.any())
    displays = _encode_screen_types(table, [*screens, *stimuli], parts)
    is_screen = table.find_measured_rows() & ~np.isin(displays, displays[is_described]) & is_described.any()
    series = np.cumsum(~is_screen)[is_screen] * len(table.sheets) + table.file_indices[is_screen]
    longest_series = np.unique(series, return_counts=True)[1].max(initial=0)
    is_minor = 2 * is_screen.sum() < len(table) and longest_series <= _MAX_CONSECUTIVE_SCREENS
    return is_screen & is_minor


def check_trials_are_complete(table: RawTable, factors: Mapping[str, str], practice: BoolArray) -> BoolArray:
    """Raise if a main trial lacks a level, or a score that the export gives other trials.

    Practice trials without a level are skipped. Return the remaining part of the mask `practice`.
    """
    for role, column_name in factors.items():
        is_missing = find_missing_levels(table, role, column_name)
        if row_count := int((is_missing & ~practice).sum()):
            texts = pd.unique(table.peek_column(column_name)[is_missing])
            answers = [f"--where {format_condition(column_name, texts, negate=True)}"]
            if list(texts) == [""]:
                answers.insert(int(table.settings.logs_every_screen), f"--fill-down {column_name}")
            if not table.task.get_role(role).vocabulary:
                answers.append(f"--level {role}:{max(texts)}=none")
            answers = [] if is_missing.all() else answers
            if role in table.roles:
                answers.insert(0 if is_missing.mean() > 0.75 else len(answers), f"--column {role}=")
            problem = f"the row has data but no level ({format_count(row_count, 'such row')})."
            raise table.make_ambiguity_error(column_name, is_missing & ~practice, problem, *answers)
        table.skip_rows(is_missing, f"of practice with no value for '{column_name}'")
        practice = practice[~is_missing]
    _check_trials_are_scored(table, ~practice)
    return practice


def _check_trials_are_scored(table: RawTable, is_main: BoolArray) -> None:
    """Raise if some main trials have a score, and others that are not evidently misses have none.

    Where every row is meant to be a trial, only a gap that most results have is more than a missing value.
    """
    is_scored = _find_scored_rows(table)
    if is_scored is None or not (is_scored & is_main).any():
        return
    column_name = table.list_role_columns("score")[0][1]
    texts = table.peek_column(column_name)
    is_unscored = (
        ~is_scored & is_main & (table.find_measured_rows() | np.isin(texts, table.settings.unscored))
    )
    result_counts = [len(np.unique(table.results[rows])) for rows in (is_unscored, is_main)]
    is_systematic = result_counts[0] >= 0.8 * result_counts[1] and is_unscored.sum() >= max(
        is_main.sum() / 20, 3
    )
    is_suspect = is_systematic or (table.settings.logs_every_screen and is_unscored.any())
    if is_suspect and column_name not in table.pooled_columns:
        values = pd.unique(texts[is_unscored])
        scored, unscored = (format_condition(column_name, values, negate) for negate in (True, False))
        problem = (
            f"{format_count(int(is_unscored.sum()), 'row has', 'rows have')} no score, and "
            f"{(is_scored & is_main).sum():,} have one. Which are the trials? --pool keeps them all."
        )
        answers = [f"--where {scored}", f"--practice {scored}"]
        answers = answers if is_unscored.mean() <= 0.5 or table.settings.unscored else answers[::-1]
        answers += [f"--practice {unscored}", f"--where {unscored}", f"--pool {column_name}"]
        raise table.make_ambiguity_error(column_name, is_unscored, problem, *answers)
