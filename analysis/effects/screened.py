"""The screened, sign-aligned trials of one measure in one group of subjects, and their means."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ...paradigms.declaration import Direction, Measure, Scale
from ...support.errors import InputError
from ..inputs import require_choice
from ..stats.exclusions import Screening, screen_trials
from ..stats.groups import GroupSummary, summarize_cells
from .preparation import PreparedTrials
from .tables import average_by_subject, remove_unused_levels


def apply_direction(trials: pd.DataFrame, values: pd.Series, direction: Direction) -> pd.Series:
    """Multiply `values` by the sign of each trial's level. A level with no direction gives NaN."""
    levels = trials[direction.factor].astype(object)
    for level in levels.dropna().unique():
        require_choice(f"'{direction.factor}'", level, direction.signs)
    signs = levels.map(direction.signs).to_numpy(float, na_value=np.nan)
    return values * np.where(signs == 0, np.nan, signs)


@dataclass(frozen=True, eq=False)
class ScreenedMeasure:
    """The trials and cell means from which `Effects` computes its tests."""

    prepared: PreparedTrials
    measure: Measure
    scale: float = 1.0

    @property
    def column(self) -> str:
        """The name of the measure's column in every trial table of this object."""
        return self.measure.column

    @property
    def rating_scale(self) -> Scale | None:
        """The declared rating scale of the measure, or None."""
        column = self.prepared.declaration.columns.get(self.column)
        return column.scale if column else None

    @cached_property
    def declared_factors(self) -> list[str]:
        """The columns of the measure's factors, whether they vary or not."""
        columns = self.prepared.factor_columns
        return [columns[name] for name in self.measure.factors if name in columns]

    @cached_property
    def screening(self) -> Screening:
        """The included trials with their stored values, and the exclusion reason of each other trial."""
        rules = self.prepared.settings.exclusions
        if self.measure.kind in ("rating", "yes_no"):  # A response on a bounded scale is never an outlier.
            rules = rules.model_copy(update={"trial_sd": None})
        screen = partial(
            screen_trials,
            self.prepared.trials,
            self.column,
            rules,
            cells=self.declared_factors,
            made_from=self.prepared.sources.get(self.column, ()),
            statuses=self.prepared.declaration.statuses,
        )
        screening = screen(subjects=self.prepared.left_out)
        if rules.subject_sd is None or screening.kept.empty:
            return screening
        outliers = self._find_outlying_subjects(screening.kept, rules.subject_sd)
        return screen(subjects={**self.prepared.left_out, "outlying_subject": outliers})

    def _find_outlying_subjects(self, included_trials: pd.DataFrame, max_sd: float) -> list[str]:
        """Return the subjects whose mean is more than `max_sd` SDs from the mean of their group."""
        values = included_trials[self.column].astype(float)
        direction = self.measure.direction
        if direction and direction.factor in included_trials:
            values = apply_direction(included_trials, values, direction)
        cells = average_by_subject(included_trials.assign(value=values), ["value"], self.declared_factors)
        counts = cells.groupby("subject")[self.declared_factors].nunique().max()
        between = [name for name in self.declared_factors if counts[name] == 1]
        means = average_by_subject(cells, ["value"], between)
        group = means.groupby(between or np.zeros(len(means)), observed=True)["value"]
        distance = (means["value"] - group.transform("mean")).abs()
        group_sd = group.transform("std")
        return means.loc[(distance > max_sd * group_sd) & (group_sd > 0), "subject"].tolist()

    @cached_property
    def stored_factors(self) -> list[str]:
        """The factors that vary in `stored_rows`."""
        return _select_crossed_factors(self.screening.kept, self.declared_factors)

    @cached_property
    def stored_rows(self) -> pd.DataFrame:
        """The screened trials with their stored sign, those without a direction included."""
        included_trials = self.screening.kept.dropna(subset=self.stored_factors)
        if included_trials.empty:
            raise InputError("No trial is left after the exclusions.")
        values = included_trials[self.column].astype(float) * self.scale
        return remove_unused_levels(included_trials.assign(**{self.column: values}))

    @cached_property
    def direction(self) -> Direction | None:
        """The measure's direction, or None if no trial has one.

        Data without the direction factor are treated as sign-aligned already.
        """
        direction = self.measure.direction
        if direction is None or direction.factor not in self.stored_rows:
            return None
        has_sign = apply_direction(self.stored_rows, self.stored_rows[self.column], direction).notna().any()
        return direction if has_sign else None

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The screened trials, multiplied by the sign of the measure's direction."""
        rows = self.stored_rows
        if self.direction is None:
            return rows
        rows = rows.assign(**{self.column: apply_direction(rows, rows[self.column], self.direction)})
        return remove_unused_levels(rows.dropna(subset=self.column))

    @cached_property
    def exclusion_reasons(self) -> pd.Series:
        """The reason for each trial that is not in `stored_rows`: that of `screening`, or `no_level`."""
        has_no_level = self.prepared.trials[self.stored_factors].isna().any(axis=1)
        return self.screening.reasons.mask(self.screening.reasons.isna() & has_no_level, "no_level")

    @cached_property
    def excluded_subjects(self) -> dict[str, list[str]]:
        """Each subject who has trials but none in `rows`, with their `exclusion_reasons` by frequency.

        The reason for a trial that is only in `stored_rows` is `no_direction`.
        """
        reasons = self.exclusion_reasons.copy()
        if reasons.isna().any() and self.direction:
            signs = apply_direction(self.stored_rows, self.stored_rows[self.column], self.direction)
            reasons.loc[signs.index[signs.isna()]] = "no_direction"
        subjects = self.prepared.trials["subject"]
        is_excluded = ~subjects.isin(subjects[reasons.isna()].unique())
        return {
            str(label): subject_reasons.value_counts().index.tolist()
            for label, subject_reasons in reasons[is_excluded].groupby(subjects[is_excluded], sort=False)
        }

    @cached_property
    def factors(self) -> list[str]:
        """The factors that vary in `rows`, except those whose level is determined by another factor."""
        return (
            self.stored_factors
            if self.direction is None
            else _select_crossed_factors(self.rows, self.stored_factors)
        )

    @cached_property
    def is_single(self) -> bool:
        """Whether there is only one subject. Intervals and tests are then computed over its trials."""
        return self.stored_rows["subject"].nunique() == 1

    def cases(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return `rows`, with each trial labelled as a separate subject if there is only one subject."""
        return rows.assign(subject=rows.index) if self.is_single else rows

    @cached_property
    def subject_cells(self) -> pd.DataFrame:
        """The columns `subject`, the factors, and `value`, which is the subject's mean in that cell."""
        means = average_by_subject(self.cases(self.rows), [self.column], self.factors)
        return means.rename(columns={self.column: "value"})

    @cached_property
    def cells(self) -> GroupSummary:
        """The mean of the subjects' means in each cell, with `se` and an interval."""
        return self.summary(self.cases(self.rows), self.factors)

    @cached_property
    def stored_cells(self) -> GroupSummary:
        """The equivalent of `cells` for `stored_rows`."""
        if self.direction is None:
            return self.cells
        return self.summary(self.cases(self.stored_rows), self.stored_factors)

    def summary(self, cases: pd.DataFrame, by: list[str]) -> GroupSummary:
        """Return the mean of the measure over `cases` in each cell of `by`."""
        cells = summarize_cells(cases, self.column, by, seed=None)  # the interval of a t test of the mean
        if self.measure.kind == "rating" and self.rating_scale:
            return cells.clipped(self.scale * self.rating_scale.low, self.scale * self.rating_scale.high)
        if self.measure.kind != "yes_no":
            return cells
        if self.is_single:  # With few errors, a t interval is too narrow.
            return replace(cells, table=cells.table.assign(low=math.nan, high=math.nan))
        return cells.clipped(0, self.scale)

    def levels(self, factor: str) -> list[Any]:
        """Return the levels of `factor` that occur in `rows`, in category order."""
        return self.rows[factor].cat.categories.tolist()

    def is_numeric(self, factor: str) -> bool:
        """Return whether the levels of `factor` are numbers."""
        return pd.api.types.is_numeric_dtype(self.rows[factor].cat.categories)

    @cached_property
    def within(self) -> list[str]:
        """The within-subject factors: those of which at least one subject has several levels."""
        counts = self.subject_cells.groupby("subject")[self.factors].nunique().max()
        return [name for name in self.factors if counts[name] > 1]

    @property
    def between(self) -> list[str]:
        """The between-subject factors: those of which each subject has one level."""
        return [name for name in self.factors if name not in self.within]


def _select_crossed_factors(trials: pd.DataFrame, factors: list[str]) -> list[str]:
    """Return the `factors` that vary, except those determined by another retained factor."""
    varying_factors = [name for name in factors if trials[name].nunique() > 1]
    codes = {name: trials[name].cat.codes.to_numpy(np.int64) for name in varying_factors}

    def is_determined_by(name: str, other: str) -> bool:
        pairs = codes[other] * (codes[name].max() + 2) + codes[name]
        return len(np.unique(pairs)) == len(np.unique(codes[other]))

    for name in reversed(varying_factors.copy()):
        if any(is_determined_by(name, other) for other in varying_factors if other != name):
            varying_factors.remove(name)
    return varying_factors
