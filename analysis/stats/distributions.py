"""Group-level response-time distributions. No function here screens the trials that it receives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...numerics.arrays import FloatArray
from ...paradigms.conventions import CONGRUENT
from ...support.errors import InputError
from ..inputs import require_choice, require_columns, to_binary, to_name_list, to_numbers
from .exclusions import find_correct_rejections, has_status
from .groups import GroupSummary, build_labeled_table, summarize_subjects

PROBABILITIES = (0.1, 0.3, 0.5, 0.7, 0.9)


def _build_rt_table(
    trials: pd.DataFrame, by: list[str], subject: str, rt: str, **extra_columns: FloatArray
) -> pd.DataFrame:
    require_columns(trials, [rt])
    return build_labeled_table(trials, subject, by, rt=to_numbers(trials[rt], rt), **extra_columns)


def _drop_incomplete_rows(table: pd.DataFrame) -> tuple[pd.DataFrame, tuple[str, ...]]:
    complete = table.dropna()
    missing_count = len(table) - len(complete)
    flags = (
        (f"Trials left out for a missing value: {missing_count} of {len(table)}.",) if missing_count else ()
    )
    return complete, flags


def summarize_rts(
    trials: pd.DataFrame,
    by: Sequence[str] = (),
    *,
    subject: str = "subject",
    rt: str = "response_time",
    correct: str = "correct",
    seed: int = 0,
) -> GroupSummary:
    """Compute mean correct and error RTs and the error rate among coded responses.

    In a go/no-go task, correct rejections count as correct, and the error rate includes the misses.

    Args:
        trials: One row per trial, including errors and misses.
        by: The factors that define the cells.
        subject: The column of subject labels.
        rt: The column of response times. The results have its unit.
        correct: The column that indicates whether a response was correct.
        seed: The random seed of the bootstrap intervals.

    Returns:
        One row per cell and `measure`. `counts` has the number of trials with each outcome.
    """
    by = to_name_list(by)
    has_accuracy = correct in trials or correct != "correct"
    accuracy = np.full(len(trials), np.nan)
    if has_accuracy:
        require_columns(trials, [correct])
        accuracy = to_binary(trials[correct], correct)
    table = _build_rt_table(trials, by, subject, rt)
    missed = table["rt"].isna().to_numpy() | has_status(trials, "miss")
    is_withheld = find_correct_rejections(trials, rt, correct)
    if not is_withheld.any():
        accuracy[missed] = np.nan
    outcomes = {
        "trials": np.ones(len(table), bool),
        "correct": accuracy == 1,
        "errors": (accuracy == 0) & ~missed,
        "misses": missed & ~is_withheld,
        "uncoded": np.isnan(accuracy) & ~missed,
    }
    labels = [table[name] for name in by]
    counts = pd.DataFrame(outcomes).groupby(labels or np.zeros(len(table)), dropna=False).sum()
    measures = {
        "rt_correct": table["rt"].where(outcomes["correct"]),
        "rt_error": table["rt"].where(outcomes["errors"]),
        "rt_uncoded": table["rt"].where(outcomes["uncoded"]),
        "error_rate": 1 - accuracy,
    }
    means = pd.DataFrame(measures).groupby([table["subject"], *labels]).mean().rename_axis(columns="measure")
    by_subject = means.melt(ignore_index=False).reset_index()
    return summarize_subjects(
        by_subject, [*by, "measure"], seed, counts=counts.reset_index(drop=not by, allow_duplicates=True)
    )


def _compute_subject_quantiles(
    table: pd.DataFrame, cells: list[str], probabilities: Sequence[float]
) -> pd.DataFrame:
    """Return each subject's quantiles in each cell.

    The i-th of n sorted values is at probability (i − ½) / n, which is R's type 5.
    """
    points = np.unique(to_numbers(probabilities, "probabilities"))
    if not len(points) or not np.all((points >= 0) & (points <= 1)):
        raise InputError(
            f"probabilities must be one or more values between 0 and 1, but is {points.tolist()}."
        )
    grouped = table.groupby(["subject", *cells])
    sizes = grouped.size()
    counts = sizes.to_numpy()[:, None]
    ordered = table["rt"].to_numpy()[np.lexsort((table["rt"], grouped.ngroup()))]
    fractional_indices = np.cumsum(counts, axis=0) - counts + np.clip(points * counts - 0.5, 0, counts - 1)
    values = np.interp(fractional_indices.ravel(), np.arange(len(ordered)), ordered) if len(ordered) else []
    rows = sizes.index.repeat(len(points)).to_frame(index=False)
    return rows.assign(probability=np.tile(points, len(sizes)), value=values)


def rt_quantiles(
    trials: pd.DataFrame,
    by: Sequence[str] = (),
    probabilities: Sequence[float] = PROBABILITIES,
    *,
    subject: str = "subject",
    rt: str = "response_time",
    seed: int = 0,
) -> GroupSummary:
    """Compute the mean of the subjects' RT quantiles in each cell (Ratcliff, 1979).

    Args:
        trials: Screened trials.
        by: The factors that define the cells.
        probabilities: The probabilities of the quantiles, which are R's type 5.
        subject: The column of subject labels.
        rt: The column of response times. The results have its unit.
        seed: The random seed of the bootstrap intervals.

    Returns:
        One row per cell and `probability`.
    """
    by = to_name_list(by)
    table, flags = _drop_incomplete_rows(_build_rt_table(trials, by, subject, rt))
    return summarize_subjects(
        _compute_subject_quantiles(table, by, probabilities), [*by, "probability"], seed, flags=flags
    )


def delta_plot(
    trials: pd.DataFrame,
    factor: str = CONGRUENT,
    levels: tuple[Any, Any] = (True, False),
    by: Sequence[str] = (),
    probabilities: Sequence[float] = PROBABILITIES,
    *,
    subject: str = "subject",
    rt: str = "response_time",
    seed: int = 0,
) -> GroupSummary:
    """Compute an effect at each RT quantile (De Jong, Liang and Lauber, 1994).

    Args:
        trials: Screened trials.
        factor: The factor of the effect.
        levels: Two levels of `factor`. The effect is the RT at the second minus the RT at the first.
        by: Additional factors that define the cells.
        probabilities: The probabilities of the quantiles.
        subject: The column of subject labels.
        rt: The column of response times. The results have its unit.
        seed: The random seed of the bootstrap intervals.

    Returns:
        The effect for each cell and `probability`. The column `rt` is the mean of the two quantiles.
    """
    by = to_name_list(by)
    table, flags = _drop_incomplete_rows(_build_rt_table(trials, [*by, factor], subject, rt))
    cells = [*by, "probability"]
    for level in levels:
        require_choice(f"A level of '{factor}'", level, table[factor].unique().tolist())
    first, second = (
        _compute_subject_quantiles(table[table[factor] == level], by, probabilities).set_index(
            ["subject", *cells]
        )["value"]
        for level in levels
    )
    effects = pd.DataFrame({"rt": (first + second) / 2, "value": second - first}).reset_index()
    if incomplete_subject_count := effects.loc[effects["value"].isna(), "subject"].nunique():
        flags += (
            "Subjects who lack one of the two levels in a cell, and are left out of it: "
            f"{incomplete_subject_count}.",
        )
    return summarize_subjects(effects, cells, seed, flags=flags)


def conditional_accuracy(
    trials: pd.DataFrame,
    by: Sequence[str] = (),
    bins: int = 5,
    *,
    subject: str = "subject",
    rt: str = "response_time",
    correct: str = "correct",
    seed: int = 0,
) -> GroupSummary:
    """Compute the accuracy in equal-count RT bins of each subject and cell.

    If the trial count is not a multiple of `bins`, the fastest bins have one more trial.

    Args:
        trials: Trials screened for the accuracy measure. They must include the errors.
        by: The factors that define the cells.
        bins: The number of bins.
        subject: The column of subject labels.
        rt: The column of response times. The results have its unit.
        correct: The column that indicates whether a response was correct.
        seed: The random seed of the bootstrap intervals.

    Returns:
        The proportion correct for each cell and `bin`. The column `rt` is the bin's mean response time.
    """
    by = to_name_list(by)
    if bins < 1 or bins % 1:
        raise InputError(f"bins must be an integer of at least 1, but is {bins}.")
    require_columns(trials, [correct])
    table, flags = _drop_incomplete_rows(
        _build_rt_table(trials, by, subject, rt, value=to_binary(trials[correct], correct))
    )
    times = table.groupby(["subject", *by])["rt"]
    sizes = times.transform("size")
    rank = times.rank(method="first").astype(int) - 1
    min_bin_size = np.maximum(1, sizes // bins)
    table = table.assign(
        bin=1 + np.maximum(rank // (min_bin_size + 1), (rank - sizes % bins) // min_bin_size)
    )
    has_too_few_trials = sizes < bins
    if len(has_too_few_trials) and has_too_few_trials.all():
        raise InputError(
            f"No subject has {bins} trials in a cell. Reduce `bins`, or pass fewer factors in `by`."
        )
    if has_too_few_trials.any():
        flags += (
            f"Trials left out because their subject has fewer than {bins} in the cell: "
            f"{has_too_few_trials.sum()}.",
        )
    means = table[~has_too_few_trials].groupby(["subject", *by, "bin"])[["rt", "value"]].mean().reset_index()
    return summarize_subjects(means, [*by, "bin"], seed, flags=flags)
