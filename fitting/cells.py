"""The data of a fit and their cell statistics, which every estimator predicts."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ..analysis import measure_effects, prepare_trials
from ..analysis.effects.measure import Effects
from ..analysis.settings import AnalysisSettings, Exclusions
from ..dataset.fit_record import BETWEEN_SUBJECTS, MEAN, WITHIN_SUBJECTS
from ..numerics import FloatArray, IntArray
from ..paradigms.declaration import Declaration, Measure
from ..support.errors import InputError

FOLD_COUNT = 5
MIN_SUBJECTS = 3


class Cell(NamedTuple):
    """One statistic of one measure at one combination of factor levels."""

    measure: str
    statistic: str
    levels: tuple[tuple[str, Any], ...]

    @property
    def levels_label(self) -> str:
        """The factor levels as text, such as `side: left, delay_s: 0.3`."""
        return ", ".join(f"{factor}: {level}" for factor, level in self.levels)


CellValues = Mapping[Cell, pd.Series]
"""For each cell, the value of each case that has data in it."""


@dataclass(frozen=True, eq=False)
class FitData:
    """The trials of one kind of subject in a data set, or of a simulated study.

    Attributes:
        trials: The trial table as stored, indexed from 0.
        declaration: The declaration of the task.
        exclusions: The exclusion rules that screen the trials.
        recordings: A function that returns the traces of one subject.
        keys: The columns that identify a trial within one subject.
    """

    trials: pd.DataFrame
    declaration: Declaration
    exclusions: Exclusions
    recordings: Callable[[str], Iterable[pd.DataFrame]] = lambda subject: ()
    keys: Sequence[str] = ("trial", "attempt")

    def drop_excluded_subjects(self, settings: AnalysisSettings) -> Self:
        """Return the data without the subjects that `settings` names, and without any non-responders.

        Both rules are disabled in the result, so that studies simulated to match it keep all their subjects.
        """
        excluded_subjects = list(settings.exclusions.subjects)
        if settings.exclusions.non_responders:
            prepared = prepare_trials(self.trials, self.declaration, settings, skip_missing=True)
            if skip_reason := prepared.skipped.get(("responders", "")):
                raise InputError(skip_reason)
            excluded_subjects += prepared.left_out["non_responder"]
        retained_trials = self.trials.loc[~self.trials["subject"].isin(excluded_subjects)]
        exclusions = self.exclusions.model_copy(update={"non_responders": False, "subjects": {}})
        return replace(self, trials=retained_trials.reset_index(drop=True), exclusions=exclusions)

    @cached_property
    def subjects(self) -> list[str]:
        """The subject labels, in order of appearance."""
        return self.trials["subject"].unique().tolist()

    @cached_property
    def subject_index(self) -> IntArray:
        """The index in `subjects` of each trial's subject."""
        return pd.factorize(self.trials["subject"])[0]

    def split_subjects(self, levels: IntArray) -> tuple[Self, IntArray]:
        """Treat each subject's trials at each of `levels` as a separate subject.

        Returns:
            The relabelled data with the same exclusions, and the first row of each new subject.
        """
        unit_index = pd.factorize(self.subject_index * (levels.max() + 1) + levels)[0]
        units = replace(self, trials=self.trials.assign(subject=unit_index.astype(str)))
        vars(units).update(effects=self.effects)
        return units, np.unique(unit_index, return_index=True)[1]

    def fill_from_neighbors(self, table: pd.DataFrame) -> pd.DataFrame:
        """Extend `table` to all trials. A missing row copies its subject's next row, or else the previous."""
        filled = table.reindex(self.trials.index).groupby(self.subject_index).bfill()
        return filled.groupby(self.subject_index).ffill()

    @cached_property
    def effects(self) -> dict[str, Effects]:
        """The effects of each measure and control rating that has a value after the exclusions."""
        prepared = prepare_trials(self.trials, self.declaration, AnalysisSettings(exclusions=self.exclusions))
        all_effects = (
            measure_effects(prepared, measure)
            for measure in _add_control_measures(self.declaration.measures)
            if measure.column in self.trials
        )
        return {effects.column: effects for effects in all_effects if len(effects.screening.kept)}

    @cached_property
    def observed(self) -> dict[str, FloatArray]:
        """The value of each measure in each trial, with its stored sign, or NaN if it is excluded."""
        return {
            name: effects.stored_rows[name].reindex(self.trials.index).to_numpy(float)
            for name, effects in self.effects.items()
        }

    @property
    def trial_rules(self) -> Exclusions:
        """The exclusion rules for simulated copies of the subjects, which never remove a whole subject."""
        return self.exclusions.model_copy(update={"subject_sd": None, "min_accuracy": None})

    @property
    def has_few_subjects(self) -> bool:
        """Whether there are too few subjects to estimate the between-subject variance."""
        return len(self.subjects) < MIN_SUBJECTS

    @cached_property
    def case_index(self) -> IntArray:
        """The zero-based case index of each trial.

        A case is a subject. With too few subjects, the trials are split into `FOLD_COUNT` cases instead.
        """
        if not self.has_few_subjects:
            return self.subject_index
        factors = {
            name for measure in self.declaration.measures for name in measure.factors if name in self.trials
        }
        return (
            self.trials.groupby(["subject", *sorted(factors)], dropna=False)
            .cumcount()
            .to_numpy()
            .astype(np.int64)
            % FOLD_COUNT
        )

    def compute_statistics(
        self, case_index: IntArray | None = None, reference: "FitData | None" = None
    ) -> dict[Cell, pd.Series]:
        """Return each case's mean of each measure in each cell, and also the SD of response times.

        Args:
            case_index: The case of each trial. Defaults to `self.case_index`.
            reference: For simulated trials, the data whose measures, cells and rating scale they must match.
                If it lacks the factor that gives a measure's direction, the values are sign-aligned.
        """
        reference = reference or self
        statistics: dict[Cell, pd.Series] = {}
        declared = {measure.column for measure in reference.declaration.measures}
        for name in (name for name in reference.effects if name in self.effects and name in declared):
            values = self.get_comparable_values(name, reference)
            rows = self.effects[name].stored_rows.loc[values.index]
            factors = [factor for factor in reference.effects[name].stored_factors if factor in rows]
            cases = (self.case_index if case_index is None else case_index)[rows.index]
            statistics |= _aggregate_measure(self.effects[name], values, rows[factors], cases)
        return statistics

    def compute_copy_statistics(self, samples: Mapping[str, FloatArray]) -> dict[Cell, pd.Series]:
        """Return `compute_statistics` for `samples` of copies × trials, with each copy as a new case."""
        statistics: dict[Cell, pd.Series] = {}
        for name, sample in samples.items():
            effects = self.effects[name]
            copies, rows = np.nonzero(np.isfinite(sample))
            levels = effects.prepared.trials[effects.stored_factors].iloc[rows].reset_index(drop=True)
            cases = copies * len(self.subjects) + self.subject_index[rows]
            statistics |= _aggregate_measure(
                effects, pd.Series(sample[copies, rows], name=name), levels, cases
            )
        return statistics

    def get_comparable_values(self, name: str, reference: "FitData") -> pd.Series:
        """Return the included values of the measure `name`, with the sign and rating scale of `reference`."""
        effects = self.effects[name]
        direction = effects.measure.direction
        is_sign_aligned = direction is not None and direction.factor not in reference.trials
        rows = effects.rows if is_sign_aligned else effects.stored_rows
        return _rescale_ratings(rows[name], self.declaration, reference.declaration)


def _add_control_measures(measures: Sequence[Measure]) -> list[Measure]:
    """Return `measures`, followed by a measure for each of their control ratings that is not one already."""
    by_column = {measure.column: measure for measure in measures}
    for measure in measures:
        if (name := measure.control) and name not in by_column:
            by_column[name] = Measure(column=name, label=name, factors=measure.factors, kind=measure.kind)
    return list(by_column.values())


def _aggregate_measure(
    effects: Effects, values: pd.Series, levels: pd.DataFrame, cases: IntArray
) -> dict[Cell, pd.Series]:
    statistics = _aggregate_by_cell(values, levels, cases, MEAN)
    if effects.measure.kind == "response_time":
        statistics |= _aggregate_by_cell(values, levels, cases, WITHIN_SUBJECTS)
    return statistics


def _aggregate_by_cell(
    values: pd.Series, levels: pd.DataFrame, cases: IntArray, statistic: str
) -> dict[Cell, pd.Series]:
    """Return each case's mean or SD of `values` for each combination of `levels` that has data."""
    grouped = values.groupby(
        [np.zeros(len(values)), *(levels[name] for name in levels), cases], observed=True
    )
    table = (grouped.mean() if statistic == MEAN else grouped.std()).dropna()
    values_by_levels: dict[tuple[Any, ...], dict[int, float]] = {}
    for (_, *key, case), value in zip(table.index.tolist(), table.tolist(), strict=True):
        values_by_levels.setdefault(tuple(key), {})[case] = value
    return {
        Cell(str(values.name), statistic, tuple(zip(levels.columns, key, strict=True))): pd.Series(
            case_values
        )
        for key, case_values in values_by_levels.items()
    }


def _rescale_ratings(
    values: pd.Series, source_declaration: Declaration, target_declaration: Declaration
) -> pd.Series:
    """Map ratings linearly from the scale of `source_declaration` to that of `target_declaration`."""
    name = str(values.name)
    source, target = (
        getattr(declaration.columns.get(name), "scale", None)
        for declaration in (source_declaration, target_declaration)
    )
    if source is None or target is None:
        return values
    return target.low + (values - source.low) * (target.high - target.low) / (source.high - source.low)


def require_known_scales(data: FitData, simulated: Declaration) -> None:
    """Raise `InputError` if ratings have no declared scale and lie outside the scale of `simulated`."""
    for name, effects in data.effects.items():
        scale = getattr(simulated.columns.get(name), "scale", None)
        values = effects.stored_rows[name]
        if not scale or getattr(data.declaration.columns.get(name), "scale", None):
            continue
        if not values.between(scale.low, scale.high).all():
            raise InputError(
                f"The data declare no rating scale for '{name}'. Its values range from {values.min():g} to "
                f"{values.max():g}, but the agents rate from {scale.low:g} to {scale.high:g}. Import the "
                "data again with --scale, or pass a --protocol that has their scale."
            )


def add_between_subject_sds(statistics: CellValues) -> dict[Cell, pd.Series]:
    """Return `statistics` with the between-subject SD of each cell mean that has several subjects.

    Each subject's entry is the SD plus that subject's influence on it, so the entries average to the SD and
    its standard error is computed like that of any other statistic.
    """
    subject_sds = {}
    for cell, values in statistics.items():
        if cell.statistic == MEAN and len(values) > 1:
            sd = values.std()
            squares = (values - values.mean()) ** 2 * len(values) / (len(values) - 1)
            subject_sds[cell._replace(statistic=BETWEEN_SUBJECTS)] = sd + (squares - sd**2) / max(
                2 * sd, 1e-12
            )
    return {**statistics, **subject_sds}


def to_matrix(statistics: CellValues, cells: Sequence[Cell], case_count: int) -> FloatArray:
    """Return `statistics` as a matrix of cases × `cells`, with NaN for missing values."""
    matrix = np.full((case_count, len(cells)), np.nan)
    for column, cell in enumerate(cells):
        if cell in statistics:
            matrix[statistics[cell].index, column] = statistics[cell]
    return matrix


def compute_column_means(matrix: FloatArray) -> FloatArray:
    """Return the mean of each column, ignoring NaN; a column without values gives NaN."""
    return pd.DataFrame(matrix).mean().to_numpy(float)


def compute_mean_covariance(matrix: FloatArray) -> FloatArray:
    """Return the sampling covariance of the column means of `matrix`."""
    counts = np.isfinite(matrix).sum(axis=0)
    influence = np.nan_to_num(matrix - compute_column_means(matrix)) / np.sqrt(
        np.maximum(counts * (counts - 1), 1)
    )
    return influence.T @ influence


def compute_sum_standard_error(differences: FloatArray) -> float:
    """Return the standard error of the sum of independent `differences`."""
    return float(differences.std(ddof=1) * math.sqrt(len(differences)))


def group_indices(keys: Sequence[Any]) -> list[IntArray]:
    """Return the indices of each distinct key, such as the cells of one statistic of one measure."""
    return [np.flatnonzero([other_key == key for other_key in keys]) for key in dict.fromkeys(keys)]


def compute_weight_matrix(
    families: Sequence[IntArray], means: FloatArray, covariance: FloatArray
) -> FloatArray:
    """Return a matrix that standardizes each family's grand mean and its differences between cells.

    Subjects differ far more in their overall level than in their effects, so a single weight for both would
    mask the effects.
    """
    weights = np.zeros_like(covariance)
    for family in families:
        size = len(family)
        block = covariance[np.ix_(family, family)]
        min_variance = (1e-3 * np.abs(means[family]).max()) ** 2 + 1e-18
        between = block.sum() / size
        within = abs(np.trace(block) - between) / max(size - 1, 1)
        mean_projection = np.full((size, size), 1 / size)
        contrast_projection = np.eye(size) - mean_projection
        weights[np.ix_(family, family)] = mean_projection / math.sqrt(
            between + min_variance
        ) + contrast_projection / math.sqrt(within + min_variance)
    return weights
