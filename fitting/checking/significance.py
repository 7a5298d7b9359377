"""The tests of a statistic against its distribution in the replicates."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from ...analysis.result import TAIL_PROBABILITY
from ...dataset.fit_record import BETWEEN_SUBJECTS, CORRELATION, PLANNED, QUANTILE, WITHIN_SUBJECTS
from ...numerics import FloatArray, IntArray, key_of
from .samples import average_finite
from .statistics import Statistic

_RESAMPLE_COUNT = 2000
_RELATIVE_TOLERANCE = 1e-4
"""A difference below this fraction of the values is a rounding error."""
_SPEARMAN_VARIANCE = 1.06
"""The variance of Fisher's z of a rank correlation, times the number of subjects minus 3."""


class TestResult(NamedTuple):
    """The comparison of one statistic with its replicates.

    Attributes:
        observed: The observed value.
        se: Its standard error over the cases, or NaN.
        predicted: The mean over the replicates.
        margin: The half-width of the 95% interval of `observed` if the model is true.
        p: The two-sided p value.
        min_p: The smallest p value that any data could give with this many cases and replicates.
    """

    observed: float
    se: float
    predicted: float
    margin: float
    p: float
    min_p: float = 0.0


def run_test(statistic: Statistic, subject_count: int) -> TestResult:
    """Test `statistic` of `subject_count` subjects. Its `skip_reason` must be empty."""
    cases = np.flatnonzero(statistic.case_weights)
    scores, weights = statistic.scores[:, cases], statistic.case_weights[cases]
    if statistic.kind == CORRELATION:
        return _test_correlation(scores)
    expected = average_finite(scores[1:], axis=0)
    residuals = np.nan_to_num(scores - expected)
    estimates = (expected + residuals) @ weights
    se = _compute_standard_errors(scores[0], weights)[0]
    if statistic.kind in (WITHIN_SUBJECTS, BETWEEN_SUBJECTS):
        estimates = np.sqrt(estimates)
        se = se / max(2 * estimates[0], 1e-12)
    if statistic.kind == QUANTILE and statistic.estimates is not None:
        estimates, se = statistic.estimates, np.nan
    predicted, margin = _compute_prediction_interval(estimates)
    if statistic.kind == PLANNED and np.isfinite(se):
        subject_index = cases * subject_count // len(statistic.weights)
        tolerance = _RELATIVE_TOLERANCE * np.nanmax(np.abs(scores)) + 1e-12
        p, t_margin = _test_studentized(residuals, weights, subject_index, tolerance)
        return TestResult(estimates[0], float(se), predicted, min(margin, t_margin), p)
    return TestResult(estimates[0], float(se), predicted, margin, *_test_ranks(scores, weights))


def _compute_prediction_interval(estimates: FloatArray) -> tuple[float, float]:
    """Return the center and half-width of a new study's interval, from the replicates' `estimates`."""
    replicated = estimates[1:][np.isfinite(estimates[1:])]
    count = len(replicated)
    margin = (
        special.stdtrit(count - 1, 1 - TAIL_PROBABILITY) * replicated.std(ddof=1) * math.sqrt(1 + 1 / count)
    )
    return float(replicated.mean()), float(margin + _RELATIVE_TOLERANCE * np.abs(replicated).max())


def _compute_standard_errors(scores: FloatArray, weights: FloatArray) -> tuple[FloatArray, int]:
    """Return the SE of `scores @ weights` and its degrees of freedom. Each sign of `weights` is one group."""
    groups = [group for group in (weights > 0, weights < 0) if group.any()]
    variance = np.zeros(scores.shape[:-1])
    for group in groups:
        values, shares, size = scores[..., group], np.abs(weights[group]), group.sum()
        squares = (values - (values @ shares)[..., None]) ** 2 @ shares**2
        variance = variance + squares * (size / (size - 1) if size > 1 else np.nan)
    return np.sqrt(variance), max(len(weights) - len(groups), 1)


def _test_studentized(
    residuals: FloatArray, weights: FloatArray, subject_index: IntArray, tolerance: float
) -> tuple[float, float]:
    """Return the p value of the t test of the observed `residuals`, and the margin at which it is .05.

    The t distribution can be too narrow for skewed or discrete scores. The p value is therefore at least that
    among studies which take each subject from a random replicate.
    """
    rng = np.random.default_rng(key_of("predictive check"))
    studies = rng.integers(1, len(residuals), (_RESAMPLE_COUNT, subject_index.max() + 1))[:, subject_index]
    residuals = np.vstack([residuals[0], np.take_along_axis(residuals, studies, 0)])
    errors, df = _compute_standard_errors(residuals, weights)
    t = np.abs(residuals @ weights) / (errors + tolerance)
    p = max(2 * special.stdtr(df, -t[0]), np.mean(t[1:] >= t[0]))
    critical_t = max(special.stdtrit(df, 1 - TAIL_PROBABILITY), np.quantile(t[1:], 1 - 2 * TAIL_PROBABILITY))
    return float(p), float(critical_t * (errors[0] + tolerance))


def _combine_variances(independent_variance: float, replicated: FloatArray) -> tuple[float, float]:
    """Return the variance of a statistic and its degrees of freedom (Satterthwaite).

    Its `replicated` values vary more than `independent_variance` if the cases of a study share a subject, a
    study mean or a draw of the group's parameters. Only that excess is estimated from the few replicates.
    """
    excess = max(float(replicated.var(ddof=1)) - independent_variance, 0) + 1e-12
    variance = independent_variance + excess
    return variance, min((len(replicated) - 1) * (variance / excess) ** 2, 1e6)


def _test_ranks(scores: FloatArray, weights: FloatArray) -> tuple[float, float]:
    """Return `p` and `min_p` of van der Waerden's test, with each case compared with its own replicates.

    Ranks among the cases of all studies give small p values from few replicates, for any distribution.
    """
    is_finite = np.isfinite(scores)
    count = is_finite.sum()
    normal = np.full(scores.shape, np.nan)
    normal[is_finite] = special.ndtri(stats.rankdata(scores[is_finite]) / (count + 1))
    centered = normal - average_finite(normal, axis=0)
    sums = np.nan_to_num(centered) @ weights
    variance, df = _combine_variances(float(average_finite(centered**2, axis=0) @ weights**2), sums[1:])
    # Tied scores have a skewed sum, for which Bernstein's inequality widens the longer tail.
    skew_term = max(sums[0] * (average_finite(centered**3, axis=0) @ weights**3) / (3 * variance), 0)
    z = abs(sums[0]) / math.sqrt(variance + skew_term)
    max_score = -special.ndtri((len(weights) + 1) / 2 / (count + 1))
    max_z = max_score * np.abs(weights).sum() / math.sqrt(max(weights @ weights, variance))
    return 2 * special.stdtr(df, -z), 2 * special.stdtr(df, -max_z)


def _test_correlation(scores: FloatArray) -> TestResult:
    """Test the rank correlation of `scores`, studies × subjects × 2, on the scale of Fisher's z."""
    count = scores.shape[1]
    scores = np.where(np.isnan(scores), average_finite(scores[1:], axis=0), scores)
    ranks = stats.rankdata(scores, axis=1) - (count + 1) / 2
    norms = np.sqrt((ranks**2).sum(axis=1).prod(axis=-1))
    correlations = ranks.prod(axis=-1).sum(axis=1) / np.maximum(norms, 1e-12)  # A constant has r = 0.
    shrinkage = 1 - 1 / count  # keeps z finite, since few subjects can have r = 1 by chance
    z = np.arctanh(shrinkage * correlations)
    center = z[1:].mean()
    variance, df = _combine_variances(_SPEARMAN_VARIANCE / (count - 3), z[1:])
    distances = np.array([abs(z[0] - center), abs(center) + math.atanh(shrinkage)])
    p, min_p = 2 * special.stdtr(df, -distances / math.sqrt(variance * len(z) / (len(z) - 1)))
    predicted, margin = _compute_prediction_interval(correlations)
    return TestResult(correlations[0], math.nan, predicted, margin, *((p, min_p) if norms[0] else (1.0, 1.0)))
