"""Means over equally weighted subjects, with bootstrap intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from itertools import chain
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from ...numerics.arrays import FloatArray
from ...support.errors import InputError
from ..inputs import require_columns, to_name_list, to_numbers
from ..result import TAIL_PROBABILITY, Result
from .t_tests import compute_mean_intervals

RESAMPLE_COUNT = 2000
_MIN_BOOTSTRAP_SUBJECTS = 6
STATISTICS = ("n_subjects", "mean", "sd", "se", "low", "high")
_RESAMPLE_BATCH_SIZE = 250


class GroupSummary(Result):
    """Means over subjects, in each cell of a design."""

    table: pd.DataFrame
    """One row per cell: `n_subjects`, `mean`, `sd`, `se`, and the 95% interval's `low` and `high`."""
    by_subject: pd.DataFrame = field(repr=False)
    """The columns `subject`, the factors that define a cell, and the subject's `value`."""
    counts: pd.DataFrame | None = None
    """The number of trials with each outcome in each cell."""
    flags: tuple[str, ...] = ()

    def clipped(self, low: float, high: float) -> Self:
        """Return a copy with the intervals clipped to the measure's range, from `low` to `high`."""
        bounds = self.table[["low", "high"]].clip(low, high)
        return replace(self, table=self.table.assign(low=bounds["low"], high=bounds["high"]))


class Agreement(Result):
    """The correlation of two groups' cell means, with its 95% interval."""

    r: float
    low: float
    high: float
    n_cells: int


def _iter_resample_batches(subject_count: int, rng: np.random.Generator) -> Iterator[FloatArray]:
    """Yield batches of bootstrap samples. Each row holds the number of draws of each subject."""
    for _ in range(RESAMPLE_COUNT // _RESAMPLE_BATCH_SIZE):
        draws = rng.integers(subject_count, size=(_RESAMPLE_BATCH_SIZE, subject_count))
        draws += subject_count * np.arange(_RESAMPLE_BATCH_SIZE)[:, None]
        yield np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)


def _bootstrap_cell_means(values: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Return the column means of `values` (subjects × cells), then one row per bootstrap sample.

    NaN values are ignored.
    """
    present = ~np.isnan(values)
    filled = np.nan_to_num(values)
    batches = chain([np.ones((1, len(values)))], _iter_resample_batches(len(values), rng))
    with np.errstate(invalid="ignore"):
        return np.vstack([draws @ filled / (draws @ present) for draws in batches])


def _compute_interval(values: FloatArray, seed: int | None) -> FloatArray:
    """Return the interval bounds for each column of `values` (subjects × cells, without NaN).

    The percentiles are widened by the ratio of t to z, because unadjusted percentile intervals have too low a
    coverage in small groups.
    """
    subject_count = len(values)
    if seed is None or subject_count < _MIN_BOOTSTRAP_SUBJECTS:
        return compute_mean_intervals(values)
    t = special.stdtrit(subject_count - 1, 1 - TAIL_PROBABILITY)
    tail = special.ndtr(-t * np.sqrt(subject_count / (subject_count - 1)))
    ordered = np.sort(values.T)
    sums = np.hstack(
        [ordered @ draws.T for draws in _iter_resample_batches(subject_count, np.random.default_rng(seed))]
    )
    sums.sort()  # Several times faster than np.quantile, which matters for the many cells of a time course.
    lower_index, fraction = np.divmod(np.array([tail, 1 - tail]) * (RESAMPLE_COUNT - 1), 1)
    lower_index = lower_index.astype(int)
    return (
        sums[:, lower_index] + fraction * (sums[:, lower_index + 1] - sums[:, lower_index])
    ).T / subject_count


def summarize_subjects(
    by_subject: pd.DataFrame, cells: list[str], seed: int | None, **extra: object
) -> GroupSummary:
    """Summarize `value` over subjects in each cell. Any other column, such as `rt`, is averaged."""
    by_subject = by_subject.dropna(subset="value").reset_index(drop=True)
    if by_subject.empty:
        raise InputError("There are no values to summarise.")
    grouped = by_subject.groupby(cells or np.zeros(len(by_subject)))
    table = grouped[[name for name in by_subject if name not in ("subject", "value", *cells)]].mean()
    table[list(STATISTICS[:4])] = grouped["value"].agg(["size", "mean", "std", "sem"])
    sizes = table["n_subjects"].to_numpy()
    order = np.argsort(grouped.ngroup().to_numpy(), kind="stable")
    cell = grouped.ngroup().to_numpy()[order]
    values = by_subject["value"].to_numpy()[order]
    bounds = np.full((2, len(table)), np.nan)
    for subject_count in np.unique(sizes[sizes > 1]):
        bounds[:, sizes == subject_count] = _compute_interval(
            values[sizes[cell] == subject_count].reshape(-1, subject_count).T, seed
        )
    table["low"], table["high"] = bounds
    return GroupSummary(table=table.reset_index(drop=not cells), by_subject=by_subject, **extra)  # pyright: ignore


def build_labeled_table(
    table: pd.DataFrame, subject: str, by: Sequence[str], **values: FloatArray
) -> pd.DataFrame:
    """Return the columns `subject` and `by` of `table` together with `values`, for grouping."""
    require_columns(table, [subject, *by])
    reserved_names = {subject, "subject", "value", "measure", "probability", "bin", *STATISTICS, *values}
    for name in by:
        if name in reserved_names or by.count(name) > 1:
            raise InputError(f"Cannot group by '{name}': the result has another column of that name.")
    labels = {"subject": table[subject].array, **{name: table[name].array for name in by}}
    return pd.DataFrame(labels | values)


def _compute_cell_means(table: pd.DataFrame, measure: str, by: list[str], subject: str) -> pd.DataFrame:
    require_columns(table, [measure])
    trials = build_labeled_table(table, subject, by, value=to_numbers(table[measure], measure))
    return trials.groupby(["subject", *by])["value"].mean().reset_index()


def summarize_cells(
    table: pd.DataFrame,
    measure: str,
    by: Sequence[str] = (),
    *,
    subject: str = "subject",
    seed: int | None = 0,
) -> GroupSummary:
    """Compute the mean of the subjects' means in each cell.

    Args:
        table: One row per trial, or per subject and cell.
        measure: The column to average. Missing values are skipped.
        by: The factors that define the cells.
        subject: The column of subject labels.
        seed: The random seed of the bootstrap. If it is None, or with fewer than six subjects, a t
            interval is used.

    Returns:
        The group's means with their intervals, and each subject's means.
    """
    by = to_name_list(by)
    return summarize_subjects(_compute_cell_means(table, measure, by, subject), by, seed)


def standardize_cells(
    table: pd.DataFrame, measure: str, by: Sequence[str], *, subject: str = "subject", seed: int = 0
) -> GroupSummary:
    """Summarize each subject's cell means as z scores, to compare patterns across units.

    The arguments are those of `summarize_cells`. A subject whose cell means are all equal is excluded and
    counted in `flags`.
    """
    by = to_name_list(by)
    means = _compute_cell_means(table, measure, by, subject)
    subject_values = means.groupby("subject")["value"]
    subject_sd = subject_values.transform("std")
    means["value"] = (means["value"] - subject_values.transform("mean")) / subject_sd.where(subject_sd > 0)
    constant_subject_count = means.loc[~(subject_sd > 0), "subject"].nunique()
    flags = (
        (f"Subjects left out for having no pattern: {constant_subject_count}.",)
        if constant_subject_count
        else ()
    )
    return summarize_subjects(means, by, seed, flags=flags)


def pattern_agreement(first: GroupSummary, second: GroupSummary, *, seed: int = 0) -> Agreement:
    """Compute the correlation of two groups' means over their shared cells.

    Args:
        first: The result of `summarize_cells` or `standardize_cells`.
        second: The corresponding result for another group, with the same factors.
        seed: The random seed of the bootstrap, which resamples each group's subjects independently.

    Returns:
        Pearson's r with its interval, and the number of cells.
    """
    cells = [name for name in first.by_subject if name not in ("subject", "value")]
    if not cells or set(first.by_subject) != set(second.by_subject):
        raise InputError(
            "first and second need the same one or more factors, but have the columns "
            f"{list(first.by_subject)} and {list(second.by_subject)}."
        )
    wide_tables = [
        group.by_subject.pivot(index="subject", columns=cells, values="value") for group in (first, second)
    ]
    shared = [cell for cell in wide_tables[0].columns if cell in wide_tables[1].columns]
    if len(shared) < 3:
        raise InputError(f"first and second need three or more cells in common, but have {len(shared)}.")
    rng = np.random.default_rng(seed)
    samples = [table[shared].to_numpy() for table in wide_tables]
    first_means, second_means = (pd.DataFrame(_bootstrap_cell_means(values, rng)) for values in samples)
    first_means, second_means = (
        means.sub(means.mean(axis=1, skipna=False), axis=0) for means in (first_means, second_means)
    )
    r = (first_means * second_means).sum(axis=1) / (
        (first_means**2).sum(axis=1) * (second_means**2).sum(axis=1)
    ) ** 0.5
    low, high = (
        r[1:].quantile([TAIL_PROBABILITY, 1 - TAIL_PROBABILITY])
        if min(map(len, samples)) > 1
        else (np.nan, np.nan)
    )
    return Agreement(r=float(r[0]), low=float(low), high=float(high), n_cells=len(shared))
