"""Goodness-of-fit tests for models of two-choice response times."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ...numerics.arrays import BoolArray, FloatArray, IntArray
from ..stats.distributions import PROBABILITIES

RT_BIN_COUNT = 5
MISFIT_ALPHA = 0.05
_COLUMNS = ["condition", "fifth", "observed", "predicted", "statistic", "p"]
_LEGENDRE_ORDERS = np.arange(1, 13)
"""The orders of the Legendre polynomials into which the Anderson-Darling statistic is decomposed."""
_MIN_TRIALS_FOR_TEST = 50
"""With fewer trials in a condition, the test of its response times has an inflated type I error."""
_MIN_TRIALS_FOR_TICK = 20
_MIN_PROPORTION_DIFFERENCE = 0.03
"""A smaller difference between proportions may be due to the fixed contaminant rate alone."""
_GOLDEN_RATIO = 0.618034


@dataclass(frozen=True)
class TrialPredictions:
    """A model's predictions for each of a set of trials."""

    rt: FloatArray
    upper: BoolArray
    is_timeout: BoolArray
    """Whether each trial had no response by its `rt`."""
    response_cdf: Callable[[FloatArray], FloatArray]
    """Maps one time per trial to that trial's probability of either response by that time."""
    upper_probability: FloatArray
    """The probability of the upper boundary, conditional on the trial's response time."""
    scores: FloatArray
    """The derivatives of the log density with respect to the fitted parameters, trials × parameters."""


def estimate_clock_tick(rt: FloatArray) -> float:
    """Return the period, from 4 to 50 ms, around whose multiples `rt` clusters, or 0 if there is none.

    Such clustering occurs when responses are polled once per display frame.
    """
    fast, slow = np.quantile(rt, [0.1, 0.9])
    nearby_rts = rt[np.abs(rt - fast) < 1.0]
    if len(nearby_rts) < _MIN_TRIALS_FOR_TICK:
        return 0.0
    amplitude = np.abs(
        np.fft.rfft(np.bincount(np.round((nearby_rts - nearby_rts.min()) * 1000).astype(int)), 8000)
    )
    frequencies_hz = np.fft.rfftfreq(8000, 0.001)
    clustered = (
        (amplitude > 0.7 * len(nearby_rts))
        & (frequencies_hz >= max(20, 2 / (slow - fast + 1e-9)))
        & (frequencies_hz <= 251)
    )
    if not clustered.any():
        return 0.0
    first_peak = clustered & (frequencies_hz < 1.5 * frequencies_hz[clustered][0])
    return float(1 / frequencies_hz[first_peak][amplitude[first_peak].argmax()])


def compute_quasirandom_fractions(rt: FloatArray) -> FloatArray:
    """Return a number in [0, 1) for each of `rt`, from a low-discrepancy sequence over the ranks.

    The numbers are evenly distributed among neighboring times, regardless of trial order.
    """
    return (np.argsort(np.argsort(rt, kind="stable")).astype(float) * _GOLDEN_RATIO + 0.5) % 1


def _compute_quantile_ranks(predictions: TrialPredictions) -> FloatArray:
    """Return the predicted CDF at each response time, which is uniform if the model is correct.

    A time from a coarse clock is treated as the interval of one clock tick around it, and a timeout as the
    interval after its deadline.
    """
    rt, is_timeout = predictions.rt, predictions.is_timeout
    if tick := estimate_clock_tick(rt[~is_timeout]):
        before, after = (predictions.response_cdf(np.maximum(rt + side * tick, 0)) for side in (-0.5, 0.5))
        before = np.where(is_timeout, after, before)
    else:
        before = after = predictions.response_cdf(rt)
    return before + compute_quasirandom_fractions(rt) * (np.where(is_timeout, 1, after) - before)


def _compute_anderson_darling(ranks: FloatArray, cell: IntArray, scores: FloatArray) -> tuple[float, float]:
    """Return A² of one cell's `ranks` and its p value, corrected for parameter estimation.

    A² is a weighted sum of squared components (Durbin, Knott and Taylor 1975). Each component's projection on
    `scores` is removed, and the remainder is compared with a chi-square distribution that matches its first
    three moments.
    """
    weights = np.sqrt((2 * _LEGENDRE_ORDERS + 1) / (_LEGENDRE_ORDERS * (_LEGENDRE_ORDERS + 1)) / len(cell))
    components = np.zeros((len(ranks), len(_LEGENDRE_ORDERS)))
    components[cell] = (
        np.polynomial.legendre.legvander(2 * ranks[cell] - 1, _LEGENDRE_ORDERS[-1])[:, 1:] * weights
    )
    components -= scores @ (scores.T @ components)
    statistic = float(np.sum(components.sum(axis=0) ** 2))
    variances = np.linalg.eigvalsh(components.T @ components)
    first, second, third = (np.sum(variances**power) for power in (1, 2, 3))
    df = second**3 / third**2
    return statistic, float(special.chdtrc(df, max(0, df + (statistic - first) * second / third)))


def _compute_binomial_p(count: int, trial_count: int, probability: float) -> float:
    """Return the two-sided binomial p value, which is conservative if `probability` varies by trial."""
    upper_tail = special.bdtrc(count - 1, trial_count, probability) if count else 1.0
    return float(min(1, 2 * min(special.bdtr(count, trial_count, probability), upper_tail)))


def compute_misfit_table(predictions: TrialPredictions, cells: Mapping[str, IntArray]) -> pd.DataFrame:
    """Run two kinds of goodness-of-fit test in each condition, with Bonferroni's correction.

    Each kind has half of the error rate. The row with no `fifth` holds the Anderson-Darling test of the
    response times. The other rows compare the proportion of upper-boundary responses with the prediction, in
    each RT quintile.
    """
    ranks = _compute_quantile_ranks(predictions)
    basis, singular_values, _ = np.linalg.svd(predictions.scores, full_matrices=False)
    basis = basis[:, singular_values > 1e-7 * singular_values.max(initial=0)]
    rows = []
    for condition, cell in cells.items():
        if len(cell) >= _MIN_TRIALS_FOR_TEST:
            statistic, p = _compute_anderson_darling(ranks, cell, basis)
            rows.append((condition, np.nan, np.nan, np.nan, statistic, 2 * len(cells) * p))
        responses = cell[~predictions.is_timeout[cell]]
        sorted_trials = responses[np.argsort(predictions.rt[responses], kind="stable")]
        for quintile, trials in enumerate(np.array_split(sorted_trials, RT_BIN_COUNT), 1):
            if len(trials):
                count = int(predictions.upper[trials].sum())
                observed = count / len(trials)
                predicted = float(predictions.upper_probability[trials].mean())
                p = 2 * len(cells) * RT_BIN_COUNT * _compute_binomial_p(count, len(trials), predicted)
                rows.append((condition, quintile, observed, predicted, np.nan, p))
    return pd.DataFrame([(*row[:-1], min(1.0, row[-1])) for row in rows], columns=_COLUMNS)


def _format_choice_misfit(row: Mapping[Any, Any], upper: str) -> str:
    return (
        f"in fifth {row['fifth']:.0f} of the responses, from the fastest, {row['observed']:.0%} are {upper}, "
        f"where the model predicts {row['predicted']:.0%}"
    )


def _format_condition(condition: str) -> str:
    return f" in condition {condition}" if condition else ""


def format_misfit_warnings(table: pd.DataFrame, upper: str = "at the upper boundary") -> list[str]:
    """Describe the most significant test in a `compute_misfit_table` result, if any is significant."""
    p_values = table["p"].to_numpy()
    if p_values.min() >= MISFIT_ALPHA:
        return []
    worst = table.iloc[int(p_values.argmin())].to_dict()
    p = "p < .001" if worst["p"] < 0.001 else f"p = {worst['p']:.3f}".replace("0.", ".")
    if pd.isna(worst["fifth"]):
        return [
            f"Misfit{_format_condition(worst['condition'])}: the times are not distributed as predicted "
            f"({p})."
        ]
    return [f"Misfit{_format_condition(worst['condition'])}: {_format_choice_misfit(worst, upper)} ({p})."]


def describe_group_misfit(tables: Sequence[pd.DataFrame], upper: str) -> list[str]:
    """Describe the group's misfit, if any, from each subject's `compute_misfit_table` result.

    A misfit is either more rejected fits than expected by chance, or a difference between observed and
    predicted choice proportions that is consistent across subjects.
    """
    from statsmodels.stats.proportion import binom_test
    from statsmodels.stats.weightstats import DescrStatsW

    if len(tables) == 1:
        return format_misfit_warnings(tables[0], upper)
    sentences = []
    failed_count = sum(table["p"].min() < MISFIT_ALPHA for table in tables)
    if binom_test(failed_count, len(tables), MISFIT_ALPHA, alternative="larger") < MISFIT_ALPHA:
        sentences.append(f"{failed_count} of {len(tables)} subjects’ fits fail a test of misfit.")
    rows = pd.concat(tables)
    grouped = rows.assign(gap=rows["observed"] - rows["predicted"]).groupby(["condition", "fifth"])
    means = grouped[["observed", "predicted", "gap"]].mean()
    with np.errstate(invalid="ignore", divide="ignore"):
        p_values = grouped["gap"].agg(lambda gaps: DescrStatsW(gaps).ttest_mean()[1])
    significant = means.loc[
        (p_values * len(means) < MISFIT_ALPHA) & (means["gap"].abs() > _MIN_PROPORTION_DIFFERENCE)
    ].reset_index()
    if len(significant):
        worst = significant.iloc[int(significant["gap"].abs().argmax())].to_dict()
        sentences.append(
            f"On average{_format_condition(worst['condition'])}, {_format_choice_misfit(worst, upper)}."
        )
    return sentences


def compute_quantile_table(
    times: FloatArray, cells: Mapping[str, tuple[FloatArray, BoolArray, BoolArray, FloatArray]]
) -> pd.DataFrame:
    """Return observed and predicted RT quantiles and proportions for each condition and boundary.

    Args:
        times: A time grid that extends beyond nearly all response times.
        cells: Maps each condition to its response times, whether each is at the upper boundary, whether
            each is a timeout, and the model's cumulative probability at each of `times` for the lower and the
            upper boundary. With timeouts, the predictions are for responses by their mean deadline.
    """
    probabilities = np.array(PROBABILITIES)
    rows = []
    for condition, (rt, upper, is_timeout, cdf) in cells.items():
        deadline = rt[is_timeout].mean() if is_timeout.any() else times[-1]
        for boundary, side in (("upper", 1), ("lower", 0)):
            boundary_rts = rt[(upper == side) & ~is_timeout]
            observed = (
                np.quantile(boundary_rts, probabilities, method="hazen")
                if len(boundary_rts)
                else probabilities * np.nan
            )
            response_probability = np.interp(deadline, times, cdf[side])
            predicted = np.interp(probabilities * response_probability, cdf[side], times)
            proportions = len(boundary_rts) / len(rt), response_probability
            rows += [
                (condition, boundary, *row, *proportions)
                for row in zip(probabilities, observed, predicted, strict=True)
            ]
    columns = [
        "condition",
        "boundary",
        "probability",
        "observed",
        "predicted",
        "observed_share",
        "predicted_share",
    ]
    return pd.DataFrame(rows, columns=columns)
