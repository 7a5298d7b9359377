"""Import rules for the rubber-hand illusion, including the unit and sign of lengths."""

import difflib
from collections import defaultdict

import numpy as np
import pandas as pd

from ....numerics import FloatArray
from ....paradigms.declaration import Declaration
from ....paradigms.tasks.rhi import DIRECTIONS, RubberHand
from ....support.errors import InputError
from ....support.text_formatting import format_list
from ...tables.text_matching import normalize_text, parse_unit, tokenize_column_name
from ..ambiguities import AmbiguousInputError
from ..design import make_stored_name
from ..levels import read_recoded
from ..numbers import check_missing_codes, find_genuine_values, make_suspect_value_error, read_numbers
from ..recognition import TaskReader, get_measure_name, read_roles
from ..roles import list_descriptive_columns, list_unused_columns, make_missing_role_error
from ..table import RawTable

_CM_PER_UNIT = {"cm": 1, "mm": 0.1, "m": 100, "in": 2.54}
_LENGTH_ROLES = ("pre", "post", "drift")
_TYPICAL_DRIFT_RANGE_CM = (0.3, 20)
"""The expected range of the 90th percentile of absolute drift. Outside it, the unit must be given."""


def _check_roles(table: RawTable) -> None:
    """Require a measure, and find the stimulation and the position by their values if no name gives them."""
    _check_unassigned_cells(table)
    measures = {get_measure_name(role) for role in table.roles if table.task.get_role(role).is_measure}
    if "drift" not in measures and len(measures & {"pre", "post"}) == 1:
        missing_role = "post" if "pre" in measures else "pre"
        raise make_missing_role_error(table, f"'{missing_role}', nor as a precomputed 'drift'", missing_role)
    if not measures:
        cells = {
            table.task.infer_cell_role(f"drift {column_name}"): column_name
            for column_name in list_unused_columns(table)
        }
        if options := [f"--column {cell.replace(':', '_')}={cells[cell]}" for cell in cells if cell]:
            raise InputError(
                f"{table.name}: no column name identifies a measure. For drift, add {' '.join(options)}."
            )
        if names := [name for name in list_unused_columns(table) if "yes" in tokenize_column_name(name)]:
            raise AmbiguousInputError(
                f"{table.name}: no column name identifies a measure. Name the one with the yes/no "
                "judgments of ownership, or another with --column ownership=NAME or --column drift=NAME.",
                *(f"--column owned={name}" for name in names),
            )
        raise make_missing_role_error(
            table, "pre, post, ownership or drift, also for a cell such as drift_sync", "drift"
        )
    _assign_position_role(table)
    if "stimulation" in {*table.roles, *table.settings.columns} or any(
        "sync" in role for role in table.roles
    ):
        return
    stimulation_words = {
        word for word, level in table.task.get_role("stimulation").vocabulary.items() if level != "none"
    }
    for column_name in (*table.roles.get("condition", ()), *list_unused_columns(table)):
        is_condition = (column_name,) == table.roles.get("condition")
        texts = (
            read_recoded(table, "stimulation", column_name)
            if is_condition
            else table.peek_column(column_name)
        )
        if stimulation_words & {normalize_text(text) for text in set(texts)}:
            table.roles["stimulation"] = table.roles.pop("condition") if is_condition else (column_name,)
            return
    table.summary.append("No column gives the stimulation; --column stimulation=NAME would name one.")


def _check_unassigned_cells(table: RawTable) -> None:
    """Raise if unused columns look like a missing cell of a wide table, with a number or a typing error."""
    vocabulary = [word for role in table.task.roles.values() if role.wide for word in role.vocabulary]
    columns_by_role = defaultdict(list)
    for column_name in list_unused_columns(table):
        words = [word for word in tokenize_column_name(column_name) if not word.isdigit()]
        words = [next(iter(difflib.get_close_matches(word, vocabulary, 1, 0.8)), word) for word in words]
        if role := table.task.infer_cell_role(" ".join(words)):
            columns_by_role[role].append(column_name)
    stated_roles = {*table.roles, *map(table.task.infer_cell_role, table.settings.columns)}
    for role in (role for role in columns_by_role if role not in stated_roles):
        option, column_names = f"--column {role.replace(':', '_')}=", columns_by_role[role]
        message = f"{table.name}: is {role.replace(':', '_')} in {format_list(map(repr, column_names), 6)}?"
        raise AmbiguousInputError(
            f"{message} Several columns are averaged.", option + ",".join(column_names), option
        )


def _has_position(table: RawTable) -> bool:
    """Return whether the rubber hand's position is given, or the user has said that it is not."""
    cell_levels = {level for role in table.roles for level in role.split(":")[1:]}
    return "position" in {*table.roles, *table.settings.columns} or not cell_levels.isdisjoint(DIRECTIONS)


def _assign_position_role(table: RawTable) -> None:
    """Take the position from the sign of a factor that the task declares as signed, if it has both signs."""
    for name in (*table.settings.factors, *table.settings.between, *table.settings.within):
        column_name = table.require_column(name, "--factor")
        if table.task.declaration.factor(make_stored_name(column_name, table.task)).signed:
            values = table.peek_numbers(column_name)
            if (values < 0).any() and (values > 0).any() and not _has_position(table):
                table.roles["position"] = (column_name,)
                table.summary.append(f"The position is left where '{column_name}' is negative.")


def _get_length_unit(table: RawTable, column_name: str) -> str | None:
    header_unit = parse_unit(column_name)
    explicit_unit = table.settings.length_unit
    if header_unit in _CM_PER_UNIT and explicit_unit not in (None, header_unit):
        raise InputError(
            f"--length-unit {explicit_unit} contradicts the column name '{column_name}' in {table.name}."
        )
    return header_unit if header_unit in _CM_PER_UNIT else explicit_unit


def _read_centimeters(table: RawTable, role: str, column_name: str) -> FloatArray:
    values = read_numbers(table, role, column_name)
    scale = _CM_PER_UNIT[_get_length_unit(table, column_name) or "cm"]
    check_missing_codes(table, role, column_name, values, margin=5 / scale)
    is_too_large = (abs(values * scale) > 60) & ~find_genuine_values(table, values)
    if role == "drift" and 0 < is_too_large.mean() < 0.2:  # a larger fraction suggests a wrong unit instead
        raise make_suspect_value_error(
            table, role, column_name, is_too_large, "is too large for a drift in cm"
        )
    return values * scale


def _finalize_trials(table: RawTable, trials: pd.DataFrame, task: Declaration) -> Declaration:
    if "pre_cm" in trials and "post_cm" in trials:
        difference = trials["post_cm"] - trials["pre_cm"]
        if "drift_cm" not in trials:
            trials["drift_cm"] = difference
            table.summary.append("Proprioceptive drift is post minus pre.")
        elif (is_mismatch := abs(trials["drift_cm"].abs() - difference.abs()) > 0.151).any():
            location = table.format_location(np.isin(np.arange(len(table)), trials.index[is_mismatch]))
            table.notes.append(
                f"The table's proprioceptive drift was used, but is not post minus pre, first in {location}."
            )
    measure_columns = [role.column or name for name, role in table.task.roles.items() if role.is_measure]
    outcomes = [name for name in measure_columns if name in trials and name not in ("pre_cm", "post_cm")]
    trials["status"] = np.where(trials[outcomes].isna().all(axis=1), "miss", "ok")
    if "drift_cm" in trials:
        _check_unit(table, trials)
    elif "force_n" not in trials:
        return task
    direction = _normalize_direction(table, trials)
    convention_phrase = (
        f"were given as '{table.settings.positive}', and are" if table.settings.positive else "count as"
    )
    table.summary.append(f"Proprioceptive drift and force {convention_phrase} positive {direction}.")
    column_update = {"description": f"The change in the felt position of the hand; positive is {direction}."}
    columns = {**task.columns, "drift_cm": task.columns["drift_cm"].model_copy(update=column_update)}
    measures = task.measures
    if "position" not in trials and direction == "to the right":
        measures = tuple(measure.model_copy(update={"direction": None}) for measure in measures)
    return task.model_copy(update={"columns": columns, "measures": measures})


def _check_unit(table: RawTable, trials: pd.DataFrame) -> None:
    table.applied_settings.add(("length_unit", ""))
    length_roles = [role for role in table.roles if get_measure_name(role) in _LENGTH_ROLES]
    units = {
        _get_length_unit(table, column_name) for role in length_roles for column_name in table.roles[role]
    }
    drift_percentile_90 = trials["drift_cm"].abs().quantile(0.9)
    if None in units and (
        units - {None, "cm"}
        or 0 < drift_percentile_90 < _TYPICAL_DRIFT_RANGE_CM[0]
        or drift_percentile_90 > _TYPICAL_DRIFT_RANGE_CM[1]
    ):
        likely_units = sorted(map(str, units - {None, "cm"})) or sorted(
            _CM_PER_UNIT, key=lambda unit: abs(np.log(drift_percentile_90 * _CM_PER_UNIT[unit] / 3))
        )
        message = (
            f"{table.name}: the length unit is ambiguous; the 90th percentile of absolute drift is "
            f"{drift_percentile_90:.3g}."
        )
        raise AmbiguousInputError(message, *(f"--length-unit {unit}" for unit in likely_units))
    names = sorted(unit or "cm, as no other unit was stated" for unit in units)
    table.summary.append(f"Lengths were read in {' and '.join(names)}.")


def _normalize_direction(table: RawTable, trials: pd.DataFrame) -> str:
    """Make lengths positive to the right or, without positions, towards the rubber hand.

    Return the phrase that describes the positive direction.
    """
    table.applied_settings.add(("positive", ""))
    positive = table.settings.positive
    sign = -1 if positive in ("left", "away") else 1
    if "position" in trials and positive in ("towards", "away"):
        sign = sign * trials["position"].map(DIRECTIONS).replace(0, sign).to_numpy()
    if not positive and "drift_cm" in trials:
        _check_direction(
            table, trials.loc[trials["stimulation"] == "sync"] if "stimulation" in trials else trials
        )
    for name in trials.columns.intersection(["pre_cm", "post_cm", "drift_cm", "force_n"]):
        trials[name] = trials[name] * sign + 0.0
    is_lateral = "position" in trials or positive in ("left", "right")
    return "to the right" if is_lateral else "towards the rubber hand"


def _check_direction(table: RawTable, sync_trials: pd.DataFrame) -> None:
    if "position" in sync_trials:
        mean_drift_towards_hand = (
            (sync_trials["drift_cm"] * sync_trials["position"].map(DIRECTIONS))
            .groupby(sync_trials["position"])
            .mean()
        )
        if (mean_drift_towards_hand < 0).any():
            problem = (
                "if positive is to the right, the drift is away from the rubber hand on the "
                f"{mean_drift_towards_hand.idxmin()}"
            )
            answers = [f"--positive {direction}" for direction in ("towards", "right", "left", "away")]
            raise AmbiguousInputError(f"{table.name}: {problem}. Which direction is positive?", *answers)
        return
    if not _has_position(table):
        _check_no_column_reverses_drift(table, sync_trials["drift_cm"].dropna())
    if (mean_drift := sync_trials["drift_cm"].mean()) < 0:
        raise AmbiguousInputError(
            f"{table.name}: the mean drift is {mean_drift:.2g} cm, which is away from the rubber hand if "
            "positive is towards it. Which direction is positive?",
            "--positive away",
            "--positive towards",
        )


def _check_no_column_reverses_drift(table: RawTable, drift: pd.Series) -> None:
    """Raise if the mean of `drift`, indexed by row, has opposite signs for two values of a column."""
    factor_columns = [name for _, name in table.list_role_columns("factor")]
    for column_name in dict.fromkeys([*factor_columns, *list_descriptive_columns(table)]):
        sides = table.peek_column(column_name)[drift.index]
        signs = np.sign(table.peek_numbers(column_name)[drift.index])
        groups = drift.groupby(signs if (signs < 0).any() else sides)
        if 2 <= groups.ngroups <= 3 and groups.size().min() >= 3:
            t_values = groups.mean() / groups.sem()
            if t_values.min() < -2 and t_values.max() > 2:
                means = format_list(f"{mean:.2g}" for mean in groups.mean())
                raise AmbiguousInputError(
                    f"{table.name}: the mean drift is {means} cm for the values of '{column_name}', so they "
                    "would cancel. Does that column give the side of the rubber hand?",
                    f"--column position={column_name}",
                    "--column position=",
                )


READER = TaskReader(
    RubberHand.declaration,
    read_roles("rhi"),
    _check_roles,
    _finalize_trials,
    dict.fromkeys(_LENGTH_ROLES, _read_centimeters),
)
