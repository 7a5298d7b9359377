"""Reduction of simulated trials to one value per subject, using the same effects as the report."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from ...analysis.effects import Effects
from ...analysis.effects.tables import average_by_subject
from ...numerics import FloatArray
from ...protocols.finding import FindingFile, Levels, Selection, TaskKey
from ...support.errors import InputError, format_suggestion


class FindingNotApplicableError(Exception):
    """Raised when an agent provides no data for a finding. The message is stored as the reason."""


@dataclass(frozen=True)
class AgentData:
    """The simulated data of one agent in the protocols of one finding."""

    finding: FindingFile
    effects: Mapping[tuple[TaskKey, str], Effects]
    """The effects, by task and measure."""
    _values: dict[str, pd.Series] = field(default_factory=dict)

    def select_subjects(self) -> pd.Index:
        """Return the subjects that completed all of the finding's protocols and satisfy its `among`."""
        subject_sets = [set(effects.prepared.trials["subject"]) for effects in self.effects.values()]
        subjects = pd.Index(sorted(set.intersection(*subject_sets), key=int))
        if (among := self.finding.content.among) is not None:
            return subjects[self.compute_values(among).reindex(subjects) >= among.reaches]
        return subjects

    def compute_values(self, selection: Selection) -> pd.Series:
        """Return the value of `selection` for each subject."""
        key = selection.model_dump_json(include=set(Selection.model_fields))
        if key not in self._values:
            self._values[key] = self._apply_selection(selection, [])
        return self._values[key]

    def compute_values_by_level(self, selection: Selection, factor: str) -> pd.DataFrame:
        """Return the values of `selection`, with one row per subject and one column per level of `factor`."""
        return self._apply_selection(selection, [factor]).unstack(factor)

    def _apply_selection(self, selection: Selection, by: list[str]) -> pd.Series:
        effects = self.effects[self.finding.resolve_task(selection), selection.measure]
        values = _summarize_subjects(effects, selection, selection.where, by)
        if selection.minus is not None:
            values = values - _summarize_subjects(
                effects, selection, {**selection.where, **selection.minus}, by
            )
        return selection.times * values


def get_numeric_levels(table: pd.DataFrame) -> FloatArray:
    """Return the levels of the factor whose levels are the columns of `table`."""
    levels = pd.Index(table.columns.tolist())
    if not pd.api.types.is_numeric_dtype(levels):
        raise InputError(
            f"along needs numeric levels, but the factor '{table.columns.name}' has {levels.tolist()}."
        )
    return levels.to_numpy(float)


def estimate_slope(levels: FloatArray, means: FloatArray) -> float:
    """Return the least-squares slope of `means` on `levels`, or NaN for fewer than two levels."""
    return float(np.polyfit(levels, means, 1)[0]) if len(levels) >= 2 else math.nan


def estimate_width(levels: FloatArray, means: FloatArray) -> float:
    """Return the SD of a Gaussian curve whose height, center and SD are fitted to `means` by least squares.

    The SD is at most the range of `levels`. It is NaN for fewer than four levels, or if no mean is positive.
    """
    if len(levels) < 4 or means.max() <= 0:
        return math.nan
    span = np.ptp(levels)
    x = (levels - levels.min()) / span
    fit = least_squares(
        lambda point: point[0] * np.exp(-(((x - point[1]) / point[2]) ** 2) / 2) - means / means.max(),
        [1, np.average(x, weights=means.clip(0)).clip(0, 1), 0.2],
        bounds=([0, 0, 0.01], [np.inf, 1, 1]),
    )
    return float(span * fit.x[2])


def _summarize_subjects(effects: Effects, selection: Selection, where: Levels, by: list[str]) -> pd.Series:
    """Return each subject's `selection.per_subject` in the cells of `where`, which have equal weights."""
    groups = [*by, selection.along] if selection.per_subject in _CURVE_ESTIMATORS and selection.along else by
    rows, column = _select_rows(effects, where, groups, selection.as_stored), effects.column
    if selection.per_subject == "sd":
        return rows.groupby(["subject", *by], observed=True)[column].std()
    cells = average_by_subject(rows, [column], list(dict.fromkeys([*effects.stored_factors, *groups])))
    means = average_by_subject(cells, [column], groups).set_index(["subject", *groups])[column]
    if selection.per_subject == "mean":
        return means
    curves, estimate = means.unstack(selection.along), _CURVE_ESTIMATORS[selection.per_subject]
    levels = get_numeric_levels(curves)
    values = [estimate(levels[~np.isnan(curve)], curve[~np.isnan(curve)]) for curve in curves.to_numpy(float)]
    return pd.Series(values, curves.index)


def _select_rows(effects: Effects, where: Levels, by: list[str], as_stored: bool) -> pd.DataFrame:
    """Return the screened trials in the cells of `where`, after checking the factors and levels."""
    trials = effects.prepared.trials
    selected_levels = {
        name: levels if isinstance(levels, tuple) else (levels,) for name, levels in where.items()
    }
    for name in [*selected_levels, *by]:
        if name not in trials:
            raise InputError(
                f"its protocol has no factor '{name}'. "
                f"{format_suggestion(name, effects.prepared.factor_columns)}"
            )
        available_levels = trials[name].dropna().unique().tolist()
        for level in selected_levels.get(name, ()):
            if level not in available_levels:
                raise InputError(
                    f"its protocol has no level '{level}' of {name}. "
                    f"{format_suggestion(level, available_levels)}"
                )
    if effects.screening.kept.empty:
        raise FindingNotApplicableError(f"It gives no {effects.column}.")
    rows = effects.stored_rows if as_stored else effects.rows
    for name, levels in selected_levels.items():
        rows = rows.loc[rows[name].isin(levels)]
    if rows.empty:
        raise FindingNotApplicableError(f"It gives no {effects.column} in the cells that the finding needs.")
    return rows


_CURVE_ESTIMATORS = {"slope": estimate_slope, "width": estimate_width}
