"""The statistics that the predictive check computes in the observed study and in each replicate."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...analysis.effects.differences import Difference
from ...dataset.fit_record import (
    BETWEEN_SUBJECTS,
    CORRELATION,
    EFFECT,
    MEAN,
    PLANNED,
    QUANTILE,
    WITHIN_SUBJECTS,
)
from ...numerics import FloatArray
from ...paradigms.conventions import is_control_rating
from ..cells import Cell
from .samples import MeasureSamples, average_by_index, average_finite

_MIN_SUBJECTS = 5
"""The minimum number of subjects for a between-subject SD or a correlation."""
_MIN_QUANTILE_TRIALS = 20
_PERCENTILES = (10, 50, 90)
_MAX_CROSSED_CELLS = 8
"""With more cells than this, only consecutive cells are correlated."""
_NO_VALUES = "the model gives no values there"
_NO_REPETITIONS = "each subject has only one trial in a cell"
_FEW_SUBJECTS = f"there are fewer than {_MIN_SUBJECTS} subjects"
_ADAPTED = "the stimuli were adapted to each subject"


@dataclass(frozen=True, eq=False)
class Statistic:
    """One statistic in the observed study, which is study 0, and in its replicates.

    Attributes:
        cell: The measure, the name of the statistic, and the factor levels to which it is restricted.
        kind: One of `KINDS`.
        scores: Each case's contribution, studies × cases. A correlation has a third axis for its variables.
        weights: The weight of each case. Those of a contrast between subjects have two signs.
        estimates: The value in each study, if it is not the weighted sum of `scores` or its square root.
        reason: Why the statistic cannot be checked, or "" if it can.
        is_primary: Whether this is the measure's first contrast.
    """

    cell: Cell
    kind: str
    scores: FloatArray
    weights: FloatArray
    estimates: FloatArray | None = None
    reason: str = ""
    is_primary: bool = False

    @cached_property
    def case_weights(self) -> FloatArray:
        """`weights`, with 0 for each case that lacks values, and with a total of 1 for each sign."""
        is_finite = np.isfinite(np.atleast_3d(self.scores).sum(axis=-1))
        weights = np.where(is_finite[0] & (is_finite[1:].sum(axis=0) > 1), self.weights, 0.0)
        totals = np.where(weights > 0, weights[weights > 0].sum(), -weights[weights < 0].sum())
        return weights / np.where(weights, totals, 1)

    @property
    def skip_reason(self) -> str:
        """Why the statistic cannot be checked, or "" if it can."""
        lacks_values = {*np.sign(self.weights), 0} != {*np.sign(self.case_weights), 0}
        return self.reason or (_NO_VALUES if lacks_values or not self.case_weights.any() else "")


def list_statistics(measures: Sequence[MeasureSamples], *, is_adaptive: bool) -> list[Statistic]:
    """Return all statistics of `measures`. With `is_adaptive`, the stimuli depended on the subject."""
    statistics = []
    subject_scores: list[tuple[Statistic, ...]] = []
    for samples in measures:
        effects = list(_iter_effects(samples))
        means = list(_iter_cell_means(samples))
        contrasts = [effect for effect in effects if effect.is_primary and (effect.weights > 0).all()]
        individual = [*map(_make_between_subject_sd, [*means, *contrasts]), *_iter_cell_correlations(means)]
        overall = _make_statistic(samples, MEAN, "mean", average_finite(samples.aligned_means))
        for earlier_scores in subject_scores:
            individual += itertools.starmap(
                _correlate_measures, zip(earlier_scores, [overall, *contrasts], strict=False)
            )
        subject_scores.append((overall, *contrasts))
        reason = _FEW_SUBJECTS if samples.subject_count < _MIN_SUBJECTS else _ADAPTED * is_adaptive
        statistics += [
            *effects,
            *means,
            *(replace(item, reason=reason or item.reason) for item in individual),
        ]
        if samples.effects.measure.kind != "yes_no":  # A proportion determines its whole distribution.
            statistics += _iter_distribution_statistics(samples)
    return statistics


def _make_statistic(
    samples: MeasureSamples, kind: str, name: str, scores: FloatArray, cell_index: int | None = None
) -> Statistic:
    """Return the mean of `scores` over the cases, in the cell `cell_index` or else in the whole design."""
    if cell_index is None:
        return Statistic(Cell(samples.effects.column, name, ()), kind, scores, np.ones(samples.case_count))
    cell = Cell(samples.effects.column, name, samples.cell_levels[cell_index])
    return Statistic(cell, kind, scores, samples.cell_weights[:, cell_index])


def _iter_cell_means(samples: MeasureSamples) -> Iterator[Statistic]:
    for index in range(len(samples.cells)):
        yield _make_statistic(samples, MEAN, MEAN, samples.means[..., index], index)


def _iter_effects(samples: MeasureSamples) -> Iterator[Statistic]:
    """Yield the contrasts, the slopes, and each cell's difference from the subject's mean over the cells."""
    effects = samples.effects
    for difference in effects.contrasts:
        is_primary = difference is effects.headline and not is_control_rating(effects.column)
        kind = PLANNED if is_primary or effects.is_planned(difference) else EFFECT
        yield replace(_make_contrast(samples, kind, difference), is_primary=is_primary)
    for factor in (name for name in effects.series if name in effects.within):
        levels = np.where(np.isnan(samples.aligned_means), np.nan, samples.cells[factor].to_numpy(float))
        levels -= average_finite(levels)[..., None]
        variances = average_finite(levels**2)
        slopes = average_finite(levels * samples.aligned_means) / np.where(variances > 0, variances, np.nan)
        yield _make_statistic(samples, EFFECT, f"slope over {factor}", slopes)
    # Subjects differ far more in their overall level than in their effects, which would hide an interaction.
    has_cells = np.isfinite(samples.means[0]).sum(axis=-1) > 1
    if len(samples.cells) > 2 and has_cells.any():
        centered = samples.means - average_finite(samples.means)[..., None]
        for index in range(len(samples.cells)):
            name = "difference from the subject's mean"
            yield _make_statistic(samples, EFFECT, name, centered[..., index], index)


def _make_contrast(samples: MeasureSamples, kind: str, difference: Difference) -> Statistic:
    """Return `difference` within cases, from complete pairs of cells, or else between cases."""
    contrast = difference.contrast
    cells = samples.cells.assign(_all=0, _cell=samples.cells.index)
    first, second = (
        cells.loc[cells[contrast.factor] == level] for level in (contrast.first, contrast.second)
    )
    means = samples.aligned_means
    if contrast.factor in samples.effects.within or samples.effects.is_single:
        pairs = first.merge(second, on=["_all", *difference.moderators])
        scores = average_finite(means[..., pairs["_cell_x"]] - means[..., pairs["_cell_y"]])
        if np.isfinite(scores[0]).any():
            return _make_statistic(samples, kind, difference.name, scores)
    first_scores, second_scores = (average_finite(means[..., part["_cell"]]) for part in (first, second))
    is_first = np.isfinite(first_scores[0])
    statistic = _make_statistic(
        samples, kind, difference.name, np.where(is_first, first_scores, second_scores)
    )
    return replace(
        statistic, weights=np.where(is_first, 1.0, -1.0), reason="" if is_first.any() else _NO_VALUES
    )


def _require_subjects(statistic: Statistic) -> Statistic:
    count = np.count_nonzero(statistic.case_weights)
    return replace(statistic, reason=_FEW_SUBJECTS) if 0 < count < _MIN_SUBJECTS else statistic


def _make_between_subject_sd(mean: Statistic) -> Statistic:
    scores = np.where(mean.case_weights, mean.scores, np.nan)
    counts = np.isfinite(scores).sum(axis=1, keepdims=True)
    squares = (scores - average_finite(scores)[:, None]) ** 2 * counts / np.maximum(counts - 1, 1)
    name = BETWEEN_SUBJECTS if mean.kind == MEAN else f"{BETWEEN_SUBJECTS} of {mean.cell.statistic}"
    return _require_subjects(
        Statistic(mean.cell._replace(statistic=name), BETWEEN_SUBJECTS, squares, mean.weights)
    )


def _make_correlation(cell: Cell, first: Statistic, second: Statistic) -> Statistic:
    scores = np.stack([first.scores, second.scores], axis=-1)
    return _require_subjects(Statistic(cell, CORRELATION, scores, np.ones(scores.shape[1])))


def _iter_cell_correlations(means: Sequence[Statistic]) -> Iterator[Statistic]:
    pairs = (
        itertools.combinations(means, 2) if len(means) <= _MAX_CROSSED_CELLS else itertools.pairwise(means)
    )
    for first, second in pairs:
        if (first.weights * second.weights).any():
            name = f"correlation with the cell {second.cell.levels_label}"
            yield _make_correlation(first.cell._replace(statistic=name), first, second)


def _correlate_measures(first: Statistic, second: Statistic) -> Statistic:
    name = (
        f"correlation of its {'mean' if first.kind == MEAN else 'effect'} with that of {second.cell.measure}"
    )
    if first.scores.shape != second.scores.shape:  # With few subjects, the measures have different cases.
        second = first
    return _make_correlation(first.cell._replace(statistic=name), first, second)


def _iter_distribution_statistics(samples: MeasureSamples) -> Iterator[Statistic]:
    """Yield the SD and the quantiles of each cell, and the quantiles of all residuals."""
    variances = samples.average_by_cell(samples.residuals**2)
    for index in range(len(samples.cells)):
        statistic = _make_statistic(samples, WITHIN_SUBJECTS, WITHIN_SUBJECTS, variances[..., index], index)
        is_single = np.isnan(variances[0, :, index]).all() and np.isfinite(samples.means[0, :, index]).any()
        yield replace(statistic, reason=_NO_REPETITIONS * bool(is_single))
        yield from _iter_quantiles(samples, samples.values, "", index)
    if np.isfinite(samples.residuals[0]).any():
        yield from _iter_quantiles(samples, samples.residuals, " of the residuals", None)


def _iter_quantiles(
    samples: MeasureSamples, values: FloatArray, suffix: str, cell_index: int | None
) -> Iterator[Statistic]:
    """Yield quantiles of the pooled trials. A case's score is its fraction of trials above the prediction."""
    rows: Any = slice(None) if cell_index is None else samples.cell_index == cell_index
    values = values[:, rows]
    counts = np.isfinite(values).sum(axis=1, keepdims=True)
    reason = f"there are fewer than {_MIN_QUANTILE_TRIALS} trials" * bool(
        0 < counts[0, 0] < _MIN_QUANTILE_TRIALS
    )
    positions = np.maximum(counts - 1, 0) * np.array(_PERCENTILES) / 100
    ordered = np.sort(values)
    lower, upper = (
        np.take_along_axis(ordered, bound(positions).astype(int), 1) for bound in (np.floor, np.ceil)
    )
    quantiles = lower + positions % 1 * (upper - lower)
    for percentile, estimates in zip(_PERCENTILES, quantiles.T, strict=True):
        signs = np.sign(values - pd.Series(estimates[1:]).median())
        scores = average_by_index((signs + 1) / 2, samples.case_index[rows], samples.case_count)
        statistic = _make_statistic(
            samples, QUANTILE, f"{percentile}th percentile{suffix}", scores, cell_index
        )
        yield replace(statistic, estimates=estimates, reason=reason)
