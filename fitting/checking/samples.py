"""The observed and the replicated trials of one measure, with their means by case and cell."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ...analysis.effects.measure import Effects
from ...analysis.effects.screened import apply_direction
from ...numerics import FloatArray, IntArray
from ..cells import FitData

_MAX_CASES_PER_SUBJECT = 20


def average_finite(values: FloatArray, axis: int = -1) -> FloatArray:
    """Return the mean of the finite `values` along `axis`, or NaN without a warning if there are none."""
    counts = np.isfinite(values).sum(axis)
    return np.nansum(values, axis) / np.where(counts, counts, np.nan)


def sum_by_index(values: FloatArray, index: IntArray, size: int) -> FloatArray:
    """Return, for each row of `values`, the sum of the finite columns at each `index` below `size`."""
    indicator = sparse.csr_array((np.ones(len(index)), (index, np.arange(len(index)))), (size, len(index)))
    return (indicator @ np.where(np.isfinite(values), values, 0.0).T).T


def average_by_index(values: FloatArray, index: IntArray, size: int) -> FloatArray:
    """Return the means that correspond to `sum_by_index`, with NaN where no value is finite."""
    counts = sum_by_index(np.isfinite(values), index, size)
    return sum_by_index(values, index, size) / np.where(counts, counts, np.nan)


@dataclass(frozen=True, eq=False)
class MeasureSamples:
    """One measure in the observed study, which is study 0, and in its replicates.

    A case is a subject. With too few subjects, a subject's trials of each cell are split into several cases.

    Attributes:
        effects: The observed effects of the measure.
        cells: The factor levels of each cell.
        values: The values, studies × trials. A subject's cell is NaN in all studies unless it has both
            observed and replicated values.
        signs: The sign of each trial's direction, or NaN if it has none.
        cell_index: The cell of each trial.
        subject_index: The subject of each trial.
        subject_count: The number of subjects in the data set.
        split_count: The number of cases of each subject.
    """

    effects: Effects
    cells: pd.DataFrame
    values: FloatArray
    signs: FloatArray
    cell_index: IntArray
    subject_index: IntArray
    subject_count: int
    split_count: int

    @classmethod
    def from_replicates(cls, data: FitData, measure: str, replicates: FloatArray) -> Self:
        """Combine the observed values of `measure` with its `replicates`, copies × trials."""
        effects = data.effects[measure]
        factors = effects.stored_factors
        cells = effects.stored_rows[factors].assign(_all=0).drop_duplicates().sort_values([*factors, "_all"])
        trials = effects.prepared.trials[factors].assign(_all=0)
        cell_index = pd.MultiIndex.from_frame(cells).get_indexer(pd.MultiIndex.from_frame(trials))
        rows = np.flatnonzero(cell_index >= 0)  # A trial that the data exclude may count in a replicate.
        cell_index, subject_index = cell_index[rows], data.subject_index[rows]
        values = np.vstack([data.observed[measure], replicates])[:, rows]
        unit_index = subject_index * len(cells) + cell_index
        counts = sum_by_index(np.isfinite(values), unit_index, len(data.subjects) * len(cells))
        is_comparable = (counts[0] > 0) & ((counts[1:] > 0).sum(axis=0) > 1)
        values[:, ~is_comparable[unit_index]] = np.nan
        signs = pd.Series(1.0, rows)
        if effects.direction:
            signs = apply_direction(effects.prepared.trials.iloc[rows], signs, effects.direction)
        split_count = min(int(np.median(counts[0][counts[0] > 0])), _MAX_CASES_PER_SUBJECT)
        return cls(
            effects,
            cells[factors].reset_index(drop=True),
            values,
            np.asarray(signs, float),
            cell_index,
            subject_index,
            len(data.subjects),
            split_count if data.has_few_subjects else 1,
        )

    @cached_property
    def cell_levels(self) -> list[tuple[tuple[str, Any], ...]]:
        """The factors and levels of each cell."""
        columns = {str(name): levels.tolist() for name, levels in self.cells.items()}
        return [tuple((name, columns[name][index]) for name in columns) for index in self.cells.index]

    @cached_property
    def _unit_index(self) -> IntArray:
        """The index of each trial's combination of subject and cell."""
        return self.subject_index * len(self.cells) + self.cell_index

    @cached_property
    def case_index(self) -> IntArray:
        """The case of each trial."""
        occurrence = pd.Series(self._unit_index).groupby(self._unit_index).cumcount().to_numpy()
        return self.subject_index * self.split_count + occurrence % self.split_count

    @property
    def case_count(self) -> int:
        """The number of cases."""
        return self.subject_count * self.split_count

    def average_by_cell(self, values: FloatArray) -> FloatArray:
        """Return the means of `values`, which are studies × trials, as studies × cases × cells."""
        index = self.case_index * len(self.cells) + self.cell_index
        means = average_by_index(values, index, self.case_count * len(self.cells))
        return means.reshape(len(values), self.case_count, -1)

    @cached_property
    def cell_weights(self) -> FloatArray:
        """Weights, cases × cells, that count each observed trial of a subject and each subject equally."""
        index = self.case_index * len(self.cells) + self.cell_index
        counts = np.bincount(index, np.isfinite(self.values[0]), self.case_count * len(self.cells))
        counts = counts.reshape(self.subject_count, self.split_count, -1)
        return (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).reshape(self.case_count, -1)

    @cached_property
    def means(self) -> FloatArray:
        """The cell means with their stored sign, studies × cases × cells."""
        return self.average_by_cell(self.values)

    @cached_property
    def aligned_means(self) -> FloatArray:
        """`means`, multiplied by the sign of the measure's direction."""
        return self.average_by_cell(self.values * self.signs) if self.effects.direction else self.means

    @cached_property
    def residuals(self) -> FloatArray:
        """Each value minus its subject's cell mean, scaled to the variance of the values in that cell."""
        size = self.subject_count * len(self.cells)
        counts = sum_by_index(np.isfinite(self.values), self._unit_index, size)
        means = average_by_index(self.values, self._unit_index, size)
        scales = np.sqrt(counts / np.where(counts > 1, counts - 1, np.nan))
        return (self.values - means[:, self._unit_index]) * scales[:, self._unit_index]
