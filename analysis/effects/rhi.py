"""The measures of the rubber-hand illusion, from one row per trial or per subject and cell."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from ...paradigms.declaration import Measure, TrialStatus
from ...paradigms.tasks.rhi import TOWARDS_RUBBER_HAND, RubberHand
from ...support.errors import InputError
from ..inputs import require_choice, require_columns, to_numbers
from ..result import Result
from ..stats.exclusions import get_unplanned_masks
from ..stats.groups import summarize_cells
from ..stats.t_tests import holm
from . import Effects, apply_direction, prepare_trials
from .tables import Row, average_by_subject

_DECLARATION = RubberHand.declaration
_FACTORS = ("position", "stimulation")
_MEASURES = ("drift_cm", "attempted_acceleration", "force_n", "ownership", "control")
_TEST_COLUMNS = ["n", "mean", "low", "high", "t", "df", "p", "effect_size", "effect_low", "effect_high"]


class RhiMeasures(Result):
    """The means and tests of a rubber-hand study."""

    cells: pd.DataFrame
    """The cell means in lab coordinates: lateral measures are positive to the subject's right."""
    towards: pd.DataFrame
    """The lateral measures towards the rubber hand, with left and right weighted equally."""
    asymmetry: pd.DataFrame
    """The mean towards a hand on the left, that towards one on the right, and their ratio."""
    tests: pd.DataFrame
    flags: tuple[str, ...]


def towards_hand(trials: pd.DataFrame, measure: str = "drift_cm") -> pd.Series:
    """Return a lateral measure of each trial, with its sign aligned towards the rubber hand.

    Args:
        trials: One row per trial. A table without `position` is treated as sign-aligned already.
        measure: A column that is positive to the subject's right.

    Returns:
        The values, positive towards the rubber hand, and missing where that hand is at the center.
    """
    require_columns(trials, [measure])
    values = pd.Series(to_numbers(trials[measure], measure), trials.index, name=measure)
    return (
        apply_direction(trials, values, TOWARDS_RUBBER_HAND)
        if TOWARDS_RUBBER_HAND.factor in trials
        else values
    )


def rhi_measures(
    trials: pd.DataFrame,
    *,
    subject: str = "subject",
    seed: int = 0,
    statuses: Mapping[str, TrialStatus] | None = None,
) -> RhiMeasures:
    """Summarize and test the proprioceptive drift, attempted acceleration, force and ratings present.

    The tests are those of `measure_effects`, and therefore those of the report.

    Args:
        trials: The trials, with `position` and `stimulation` if these varied. Practice and invalid
            trials are excluded.
        subject: The column of subject labels.
        seed: The random seed of the bootstrap intervals.
        statuses: The `statuses` of the paradigm's declaration, of which the invalid ones are excluded.

    Returns:
        The cell means, the means towards the hand, their asymmetry, and t tests over subjects.
    """
    table, flags = _validate_trials(trials, subject, statuses or {})
    factors = [name for name in _FACTORS if name in table]
    stimulation_factors = [name for name in factors if name == "stimulation"]
    prepared = prepare_trials(table, _DECLARATION)
    declared = {measure.column: measure for measure in _DECLARATION.measures}
    control_measure = Measure(column="control", label="Control", factors=_FACTORS)
    cells = {}
    towards = {}
    asymmetry = {}
    tests = []
    for name in [name for name in _MEASURES if name in table]:
        effects = Effects(prepared, declared.get(name, control_measure))
        cells[name] = summarize_cells(effects.stored_rows, name, factors, seed=seed).table
        if effects.measure.direction and (effects.direction or "position" not in table):
            means = average_by_subject(effects.rows, [name], factors)
            towards[name] = summarize_cells(means, name, stimulation_factors, seed=seed).table
            if effects.sides:
                sides = pd.DataFrame(
                    effects.sides.compute_test_rows(
                        [by for by in stimulation_factors if by in effects.factors]
                    )
                )
                sides = sides.rename(columns={"first": "left", "second": "right"})
                sides = sides.filter([*stimulation_factors, "left", "right"])
                asymmetry[name] = sides.assign(ratio=sides["left"] / sides["right"])
        elif effects.measure.direction:
            continue
        for comparison, row in _iter_comparisons(effects):
            if effects.is_single or row["n"] < 2:
                flags.append(f"{name}, {comparison}: fewer than two subjects, so there is no test.")
                continue
            tests.append({"measure": name, "comparison": comparison, **row})
            if pd.isna(row["t"]):
                flags.append(f"{name}, {comparison}: The values do not vary, so there is no test.")
    results = pd.DataFrame(tests, columns=["measure", "comparison", *_TEST_COLUMNS])
    results["p_adjusted"] = results.groupby("measure")["p"].transform(holm)
    return RhiMeasures(
        cells=_concat_measure_tables(cells),
        towards=_concat_measure_tables(towards),
        asymmetry=_concat_measure_tables(asymmetry),
        tests=results.rename(columns={"t": "statistic"}),
        flags=tuple(flags),
    )


def _validate_trials(
    trials: pd.DataFrame, subject: str, statuses: Mapping[str, TrialStatus]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the non-empty columns of the valid non-practice trials, and warnings about exclusions."""
    require_columns(trials, [subject])
    unplanned = np.any(list(get_unplanned_masks(trials, statuses).values()), axis=0)
    flags = [f"Practice and void trials left out: {unplanned.sum()}."] if unplanned.any() else []
    table = trials.loc[~unplanned].filter([*_FACTORS, *_MEASURES]).dropna(axis=1, how="all")
    if not table.columns.isin(_MEASURES).any():
        raise InputError(f"The table has no value of any of {', '.join(_MEASURES)}.")
    for name in map(str, table.columns):
        if name in _FACTORS:
            for level in table[name].dropna().unique():
                require_choice(
                    f"'{name}'", level, [*_DECLARATION.factors[name], *_DECLARATION.factor(name).optional]
                )
        else:
            table[name] = to_numbers(table[name], name)
        if missing_count := table[name].isna().sum():
            flags.append(f"Trials without a value of {name}: {missing_count} of {len(table)}.")
    return table.assign(subject=trials.loc[~unplanned, subject].to_numpy()), flags


def _iter_comparisons(effects: Effects) -> Iterator[tuple[str, Row]]:
    """Yield the name and the test row of each comparison of a measure."""
    suffix = ", towards the hand" if effects.measure.direction else ""
    by = ["stimulation"] if "stimulation" in effects.factors else []
    for difference in effects.contrasts:
        if difference.contrast.factor in by:
            yield (
                f"{difference.contrast.first} minus {difference.contrast.second}{suffix}",
                difference.overall,
            )
    families = {}
    if effects.measure.against_zero:
        families["towards the hand, against 0"] = effects.zero_rows()
    if effects.sides:
        families["left minus right, towards the hand"] = effects.sides.compute_test_rows(by)
    if effects.minus_control:
        families["ownership minus control"] = effects.minus_control.zero_rows()
    for comparison, rows in families.items():
        for row in rows:
            level = row.get("stimulation", row.get("position"))
            yield (f"{level}: {comparison}" if level else comparison), row


def _concat_measure_tables(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    if not tables:
        return pd.DataFrame()
    return pd.concat(tables, names=["measure"]).reset_index(0).reset_index(drop=True)
