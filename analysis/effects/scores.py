"""The values of each subject's scores, overall and in each cell of the remaining factors."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ...numerics.arrays import BoolArray
from ...paradigms.declaration import Contrast, Curve, Declaration, Level
from ...paradigms.design.settings import SESSION, Design
from ...paradigms.design.staircase import STAIRCASE
from ...paradigms.design.thresholds import thresholds
from ...support.errors import InputError
from ..models.boundary import fit_subject_boundary, locate_boundary
from ..models.estimate import Estimate
from ..models.psychometric.individual import estimate_curve_scores
from ..scores import Score, list_scores
from ..settings import AnalysisSettings
from .curves import BASELINE, X, infer_curve, select_curve_rows, summarize_gradients
from .measure import Effects
from .pipeline import prepare_derived_measure, prepare_trials
from .preparation import PreparedTrials
from .tables import iter_cells, select_cell
from .thresholds import prepare_thresholds


@dataclass(frozen=True, eq=False)
class ScoreEstimator:
    """Computes each subject's mean of `source`, or its `contrast` or `curve`. A curve's scores share it."""

    source: Effects
    contrast: Contrast | None = None
    curve: Curve | None = None
    where: Mapping[str, Any] = field(default_factory=dict)
    """The columns and levels to which the trials are restricted."""

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The screened trials from which the scores are computed."""
        rows = select_curve_rows(self.source, self.curve) if self.curve else self.source.rows
        return self.select_rows(rows, self.where)

    def select_rows(self, rows: pd.DataFrame, cell: Mapping[str, Any]) -> pd.DataFrame:
        """Return the `rows` in `cell`, and the baseline trials that they share with other cells."""
        if not self.curve or not self.curve.baseline:
            return select_cell(rows, cell)
        shared = {name: level for name, level in cell.items() if name not in self.curve.baseline}
        is_baseline = rows[BASELINE]
        return pd.concat(
            [select_cell(rows.loc[~is_baseline], cell), select_cell(rows.loc[is_baseline], shared)]
        )

    @cached_property
    def target_rows(self) -> pd.DataFrame:
        """`rows` without the baseline trials."""
        return self.rows.loc[~self.rows[BASELINE]] if self.curve else self.rows

    @cached_property
    def factors(self) -> list[str]:
        """The columns of the remaining factors that vary."""
        used_name = getattr(self.contrast or self.curve, "factor", None)
        excluded = (self.source.prepared.factor_columns.get(used_name or ""), *[STAIRCASE] * bool(self.curve))
        return [
            name
            for name in self.source.factors
            if name not in excluded and self.target_rows[name].nunique() > 1
        ]

    @cached_property
    def overall(self) -> pd.DataFrame:
        """The result of `estimate` for all trials of each subject."""
        return self.estimate(self.rows)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The result of `estimate` in each cell of `factors`, with their columns."""
        if not self.factors:
            return self.overall
        tables = [
            self.estimate(self.select_rows(self.rows, cell), is_overall=False)
            .loc[lambda table, subjects=cell_rows["subject"]: table["subject"].isin(subjects.unique())]
            .assign(**cell)
            for cell, cell_rows in iter_cells(self.target_rows, self.factors)
        ]
        return pd.concat(tables, ignore_index=True).astype(self.rows.dtypes[self.factors].to_dict())

    def estimate(self, rows: pd.DataFrame, is_overall: bool = True) -> pd.DataFrame:
        """Return the `subject`, `parameter`, `value` and `cause` of each estimate from a subset of `rows`.

        A value is present even if it has a `cause`, provided that it can be computed.
        """
        if self.curve:
            estimates = [
                (subject, parameter, *estimate)
                for subject, subject_rows in rows.groupby("subject")
                for parameter, estimate in self._fit_curve(subject_rows, self.curve)[0].items()
            ]
            return pd.DataFrame(estimates, columns=["subject", "parameter", "value", "cause"])
        keys = [rows[name] for name in ("subject", *self.factors)]
        values = rows[self.source.column]
        if self.contrast:
            levels = rows[self.source.prepared.factor_columns[self.contrast.factor]]
            first, second = (
                values.where(levels == level).groupby(keys, observed=True).mean()
                for level in (self.contrast.first, self.contrast.second)
            )
            means = (first - second).groupby("subject").mean()
            is_missing, cause = means.isna(), "no cell has trials at both levels of the contrast"
        else:
            means = values.groupby(keys, observed=True).mean().groupby("subject").mean()
            within = [name for name in self.factors if name in self.source.within and name != SESSION]
            level_counts = rows.groupby("subject")[within].nunique()
            is_missing = (level_counts < level_counts.max()).any(axis=1) & is_overall
            cause = "a level of a within-subject factor has no trials"
        causes = pd.Series(cause, means.index).where(is_missing)
        return pd.DataFrame({"parameter": "value", "value": means, "cause": causes}).reset_index()

    def _fit_curve(
        self, rows: pd.DataFrame, curve: Curve, subsets: Iterable[BoolArray] = ()
    ) -> list[dict[str, Estimate]]:
        """Return the estimates from one subject's `rows`, and then from each of the masks `subsets`."""
        column = self.source.column
        if curve.shape != "boundary":
            yes = rows[column].to_numpy(float) / self.source.scale
            return estimate_curve_scores(rows[X].to_numpy(float), yes, curve, subsets)
        gradient, *others = summarize_gradients(
            rows, column, self.factors, curve, [np.ones(len(rows), bool), *subsets]
        )
        fits = [fit_subject_boundary(gradient, curve.assume_sigmoid), *map(locate_boundary, others)]
        return [{"location": fit.boundary} for fit in fits]

    def estimate_subsets(self, parameter: str, subjects: pd.Index, masks: BoolArray) -> pd.DataFrame:
        """Return `parameter` of each of `subjects` (index) from each of the `masks` of `rows` (columns).

        The values are not withheld for a cause, because a part of the trials need not support a score.
        """
        if not self.curve:
            columns = [self.estimate(self.rows.loc[mask]).set_index("subject")["value"] for mask in masks]
            return pd.concat(columns, axis=1, ignore_index=True).reindex(subjects)
        indices = self.rows.groupby("subject").indices
        fits = (
            self._fit_curve(self.rows.iloc[indices[name]], self.curve, masks[:, indices[name]])[1:]
            for name in subjects
        )
        return pd.DataFrame([[fit[parameter].value for fit in row] for row in fits], subjects)


@dataclass(frozen=True, eq=False)
class SubjectScores:
    """The values of one score, in its stored unit. Each table is computed on first access."""

    score: Score
    estimator: ScoreEstimator

    @cached_property
    def overall(self) -> pd.DataFrame:
        """Each subject's `value`, indexed by `subject`. Where it is NaN, `cause` says why."""
        source = self.estimator.source
        subjects = pd.Index(source.prepared.trials["subject"].unique(), name="subject")
        if source.screening.kept.empty:
            table = pd.DataFrame({"value": np.nan, "cause": None}, subjects[:0])
        else:
            table = self._select_values(self.estimator.overall).set_index("subject")
        reasons = source.exclusion_reasons.groupby(source.prepared.trials["subject"]).last()
        missing = subjects.difference(table.index)
        causes = ("no trial is left after the exclusions (" + reasons.reindex(missing) + ")").fillna(
            "no trial has the required levels"
        )
        return pd.concat([table, causes.to_frame("cause")]).reindex(subjects).astype({"value": float})

    @property
    def has_values(self) -> bool:
        """Whether any subject has a value, overall or in a cell. It is False if `overall` would raise."""
        with suppress(InputError):
            return bool(self.overall["value"].count() or self.cells["value"].count())
        return False

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The columns `subject`, `value`, `cause` and the remaining factors, for each cell with trials."""
        return self._select_values(self.estimator.cells)

    def _select_values(self, estimates: pd.DataFrame) -> pd.DataFrame:
        table = estimates.loc[estimates["parameter"] == self.score.parameter].drop(columns="parameter")
        return table.assign(value=table["value"].where(table["cause"].isna())).reset_index(drop=True)

    def restrict(self, where: Mapping[str, Level]) -> Self:
        """Return the score of only the trials at the levels `where` of the remaining factors."""
        cell = self.estimator.source.find_cell(where)
        if unknown := [name for name in cell if name not in self.estimator.factors]:
            raise InputError(f"'{unknown[0]}' is not one of the remaining factors of '{self.score.name}'.")
        return replace(self, estimator=replace(self.estimator, where=cell)) if cell else self

    def prepare_measure(self, participants: pd.DataFrame | None = None) -> PreparedTrials:
        """Prepare `cells` for `measure_effects`, as a table whose only measure has the score's name."""
        prepared = self.estimator.source.prepared
        names = {column: prepared.get_stored_name(column) for column in self.estimator.factors}
        table = (
            self.cells.drop(columns="cause").rename(columns={"value": self.score.name}).rename(columns=names)
        )
        levels = {name: tuple(table[name].cat.categories) for name in names.values()}
        declaration = prepared.declaration.model_copy(
            update={"factors": {**prepared.declaration.factors, **levels}}
        )
        table = table.assign(
            **{name: table[name].astype(table[name].cat.categories.dtype) for name in levels}
        )
        measure = self.score.to_measure().model_copy(update={"factors": tuple(levels)})
        return prepare_derived_measure(
            replace(prepared, declaration=declaration), table, measure, self.score.units, participants
        )


def derive_scores(
    prepared: PreparedTrials,
    design: Design | None = None,
    threshold_tables: Sequence[PreparedTrials] = (),
) -> dict[str, SubjectScores]:
    """Return the scores of the measures that have values, by name. The first is the primary score.

    Args:
        prepared: The task's trials.
        design: The protocol's `design` section. Imported data have none.
        threshold_tables: The result of `prepare_thresholds` for each adapted setting that has thresholds.
    """
    sources = {
        measure.column: Effects(table, measure)
        for table in (*threshold_tables, prepared)
        for measure in table.list_recorded_measures()
    }
    inferred_curves = {}
    for column, source in sources.items():
        if column not in prepared.settings.curves and not source.measure.curve:
            with suppress(InputError):
                if curve := infer_curve(source):
                    inferred_curves[column] = curve
    # A user's measure is in the prepared declaration too, but has the scores that `check` lists for it.
    measures = [
        item for item in prepared.declaration.measures if item.column not in prepared.settings.measures
    ]
    declaration = prepared.declaration.model_copy(update={"measures": tuple(measures)})
    estimators: dict[tuple[str, Contrast | None, bool], ScoreEstimator] = {}
    scores = {}
    for score in list_scores(declaration, design, prepared.settings, inferred_curves):
        source = sources.get(score.source.column)
        if score.change_from:  # `derive_changes` computes it, from the scores of both tasks.
            continue
        if source and (not score.contrast or score.contrast.factor in source.measure.factors):
            key = (source.column, score.contrast, bool(score.curve))
            estimator = estimators.setdefault(key, ScoreEstimator(source, score.contrast, score.curve))
            scores[score.name] = SubjectScores(score, estimator)
    return scores


def compute_scores(
    trials: pd.DataFrame,
    declaration: Declaration,
    design: Design | Mapping[str, Any] | None = None,
    settings: AnalysisSettings | None = None,
    participants: pd.DataFrame | None = None,
) -> dict[str, SubjectScores]:
    """Compute the scores of one or more subjects, after the exclusions of `settings`.

    A subject's score of a declared curve does not depend on the other subjects.

    Args:
        trials: The stored trials of one task and one kind of subject, with a `subject` column.
        declaration: The task's declaration.
        design: The protocol's `design` section, which staircase thresholds need.
        settings: The protocol's `analysis` section. If None, the default settings apply.
        participants: One row per `subject`. The settings may refer to its columns.

    Returns:
        By name, each score whose measure has a value. `scores["window_width"].overall.loc["01"]` has the
        `value` of subject 01, or NaN and its `cause`.
    """
    design = Design.model_validate(design or {})
    settings = (settings or AnalysisSettings()).restrict_to_subjects(trials["subject"].unique().tolist())
    prepared = prepare_trials(trials, declaration, settings, participants, skip_missing=True)
    tracks = thresholds(trials, design, tuple(declaration.factors)) if design.adapted else pd.DataFrame()
    threshold_tables = [
        prepare_thresholds(prepared, tracks, design, setting, participants)
        for setting in design.adapted
        if not tracks.empty
    ]
    return derive_scores(prepared, design, threshold_tables)
