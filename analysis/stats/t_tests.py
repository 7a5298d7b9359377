"""t tests with effect sizes and Bayes factors, equivalence tests, t intervals, and Holm's correction.

statsmodels is imported on first use, because it loads `scipy.stats`, which takes about 0.5 s.
"""

from numbers import Real
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ...numerics.arrays import FloatArray
from ...support.errors import InputError
from ..inputs import to_numbers, to_paired_samples
from ..result import TAIL_PROBABILITY, Result

PRIOR_SCALE = np.sqrt(0.5)
"""The scale of the Cauchy prior on the standardized effect: the default of JASP and R's BayesFactor."""


class TTest(Result):
    """The result of `t_test` or `welch_test`."""

    n: int
    n_dropped: int
    mean: float
    """The mean of the values, or of first minus second."""
    low: float
    high: float
    statistic: float
    df: float
    p: float
    effect_size: float
    effect_low: float
    effect_high: float
    bayes_factor: float
    """The evidence for an effect over none, BF₁₀. Below 1/3, it is usually read as evidence for none."""
    flags: tuple[str, ...]


class EquivalenceTest(Result):
    """The result of `equivalence_test`."""

    n: int
    n_dropped: int
    mean: float
    """The mean of the values, or of first minus second."""
    low: float
    """With `high`, the 90% interval of `mean`, which lies within ± `margin` exactly if `p` is below .05."""
    high: float
    margin: float
    df: float
    p: float
    flags: tuple[str, ...]


def _solve_noncentrality(statistic: float, df: float, probability: float) -> float:
    """Return the noncentrality at which P(t ≤ `statistic`) equals `probability`."""
    if abs(statistic) > 300:  # For so large a t, only the variance of the denominator matters.
        return statistic * np.sqrt(special.chdtri(df, probability if statistic > 0 else 1 - probability) / df)
    return float(special.nctdtrinc(df, probability, statistic))


def _compute_bayes_factor(statistic: float, df: float, effective_size: float) -> float:
    """Return the JZS Bayes factor: equation 1 of Rouder et al. (2009), summed over a grid of log g."""
    log_g, step = np.linspace(-12, 60, 577, retstep=True)
    variance_ratio = 1 + effective_size * PRIOR_SCALE**2 * np.exp(log_g)
    log_ratio = (df + 1) / 2 * (np.log1p(statistic**2 / df) - np.log1p(statistic**2 / (variance_ratio * df)))
    log_prior = -(np.log(2 * np.pi) + log_g + np.exp(-log_g)) / 2
    with np.errstate(over="ignore"):
        return float(step * np.exp(log_ratio - np.log(variance_ratio) / 2 + log_prior).sum())


def _build_t_test(
    values: FloatArray,
    mean: float,
    se: float,
    test: tuple[Any, Any, Any],
    interval: tuple[float, float],
    effect_per_t: float,
    bayes_factor: float,
) -> TTest:
    """Build the result from statsmodels' `test` (t, p, df) and `interval`, unless `se` is rounding error."""
    sample_size = int((~np.isnan(values)).sum())
    varies = se > 1e-12 * np.nanmax(np.abs(values))
    statistic, p, df = test
    if not varies:
        statistic = p = bayes_factor = np.nan
        interval = (np.nan, np.nan)
    low_noncentrality, high_noncentrality = (
        _solve_noncentrality(statistic, df, tail) if varies else np.nan
        for tail in (1 - TAIL_PROBABILITY, TAIL_PROBABILITY)
    )
    return TTest(
        n=sample_size,
        n_dropped=len(values) - sample_size,
        mean=float(mean),
        low=float(interval[0]),
        high=float(interval[1]),
        statistic=float(statistic),
        df=float(df),
        p=float(p),
        effect_size=float(statistic * effect_per_t),
        effect_low=float(low_noncentrality * effect_per_t),
        effect_high=float(high_noncentrality * effect_per_t),
        bayes_factor=bayes_factor,
        flags=() if varies else ("The values do not vary, so there is no test.",),
    )


def _drop_missing(values: FloatArray) -> FloatArray:
    if len(present := values[~np.isnan(values)]) < 2:
        raise InputError(f"A t test needs two or more values, but has {len(present)}.")
    return present


def t_test(first: ArrayLike, second: ArrayLike | None = None) -> TTest:
    """Run Student's one-sample or paired t test.

    Args:
        first: One value per subject. If `second` is None, it is tested against 0.
        second: The values to subtract. Series with the same labels are paired by label, and all other
            inputs by position.

    Returns:
        The test, with Cohen's d_z and the JZS Bayes factor of Rouder et al. (2009).
    """
    from statsmodels.stats.weightstats import DescrStatsW

    values = to_numbers(first, "first") if second is None else np.subtract(*to_paired_samples(first, second))
    present = _drop_missing(values)
    sample_size = len(present)
    sample = DescrStatsW(present)
    with np.errstate(invalid="ignore", divide="ignore"):
        test = sample.ttest_mean()
        bayes_factor = _compute_bayes_factor(test[0], sample_size - 1, sample_size)
    interval = sample.tconfint_mean(2 * TAIL_PROBABILITY)
    se = cast(float, sample.std_mean)
    return _build_t_test(values, present.mean(), se, test, interval, 1 / np.sqrt(sample_size), bayes_factor)


def welch_test(first: ArrayLike, second: ArrayLike) -> TTest:
    """Run Welch's (1947) t test of independent samples, whose variances may differ.

    Args:
        first: One value per subject of the first group.
        second: One value per subject of the group to subtract.

    Returns:
        The test, with Hedges' g on the mean of the two variances, and the JZS Bayes factor of Rouder et
        al. (2009), which assumes equal variances.
    """
    from statsmodels.stats.weightstats import CompareMeans

    raw_samples = [to_numbers(first, "first"), to_numbers(second, "second")]
    first_values, second_values = map(_drop_missing, raw_samples)
    difference = first_values.mean() - second_values.mean()
    sizes = np.array([len(first_values), len(second_values)])
    variances = np.array([first_values.var(ddof=1), second_values.var(ddof=1)])
    comparison = CompareMeans.from_data(first_values, second_values)
    se = cast(float, comparison.std_meandiff_separatevar)
    with np.errstate(invalid="ignore", divide="ignore"):
        test = comparison.ttest_ind(usevar="unequal")
        interval = comparison.tconfint_diff(2 * TAIL_PROBABILITY, usevar="unequal")
        effect_df = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
        # With one degree of freedom the estimate has no mean, so no correction can remove its bias.
        correction = 1 - 3 / (4 * effect_df - 1) if effect_df > 1 + 1e-9 else np.nan
        effect_per_t = se / np.sqrt(variances.mean()) * correction
        student_t, _, student_df = comparison.ttest_ind(usevar="pooled")
        bayes_factor = _compute_bayes_factor(student_t, student_df, sizes.prod() / sizes.sum())
    values = np.concatenate(raw_samples)
    return _build_t_test(values, difference, se, test, interval, effect_per_t, bayes_factor)


def build_estimate_test(estimate: float, se: float, df: float, sd: float, is_between: bool) -> TTest:
    """Return the t test of a model's `estimate` of a difference, which `sd` standardizes.

    If the difference `is_between` groups, the effect size has Hedges' correction. `n` is not set.
    """
    test = {name: float(value) for name, value in compute_t_tests(*np.array([estimate, se**2, df])).items()}
    effect_per_t = se / sd * (1 - is_between * 3 / (4 * df - 1)) if sd > 0 and df > 1 else np.nan
    bayes_factor = _compute_bayes_factor(test["statistic"], df, (sd / se) ** 2) if sd > 0 else np.nan
    statistics = test["statistic"], test["p"], df
    return _build_t_test(
        np.zeros(1), estimate, se, statistics, (test["low"], test["high"]), effect_per_t, bayes_factor
    )


def compute_mean_intervals(values: FloatArray) -> FloatArray:
    """Return the lower and upper bounds of the 95% t interval of each column's mean, or NaN for one row."""
    from statsmodels.stats.weightstats import DescrStatsW

    with np.errstate(invalid="ignore"):
        return np.array(DescrStatsW(values).tconfint_mean(2 * TAIL_PROBABILITY))


def compute_t_tests(estimate: FloatArray, variance: FloatArray, df: FloatArray) -> dict[str, FloatArray]:
    """Return t tests and confidence intervals of model estimates, with NaN unless `variance` is positive."""
    se = np.sqrt(np.where(variance > 0, variance, np.nan))
    half_width = special.stdtrit(df, 1 - TAIL_PROBABILITY) * se
    return {
        "estimate": estimate,
        "se": se,
        "df": df,
        "statistic": estimate / se,
        "p": 2 * special.stdtr(df, -np.abs(estimate / se)),
        "low": estimate - half_width,
        "high": estimate + half_width,
    }


def compute_equivalence(mean: float, high: float, df: float, margin: float) -> dict[str, float]:
    """Return `margin`, the 90% interval and the larger p of Schuirmann's (1987) two one-sided tests.

    `high` is the upper limit of the 95% t interval of `mean`.
    """
    se = (high - mean) / special.stdtrit(df, 1 - TAIL_PROBABILITY)
    half_width = float(se * special.stdtrit(df, 1 - 2 * TAIL_PROBABILITY))
    p = float(special.stdtr(df, (abs(mean) - margin) / se)) if se > 0 else np.nan
    return {"margin": float(margin), "low": mean - half_width, "high": mean + half_width, "p": p}


def equivalence_test(
    first: ArrayLike, second: ArrayLike | None = None, *, margin: float, paired: bool = True
) -> EquivalenceTest:
    """Test whether a mean or a difference is within ± `margin`, by two one-sided tests (Schuirmann, 1987).

    Args:
        first: One value per subject. If `second` is None, its mean is compared with 0.
        second: The values to subtract.
        margin: The smallest effect of interest, in the unit of the values.
        paired: Whether `second` is paired with `first` as in `t_test`, or independent as in `welch_test`.

    Returns:
        The larger p value of the two tests, and the 90% interval.
    """
    if not isinstance(margin, Real) or not 0 < margin < np.inf:
        raise InputError(f"margin must be a positive finite number, but is {margin!r}.")
    test = t_test(first, second) if paired or second is None else welch_test(first, second)
    return EquivalenceTest(
        n=test.n,
        n_dropped=test.n_dropped,
        mean=test.mean,
        df=test.df,
        flags=test.flags,
        **compute_equivalence(test.mean, test.high, test.df, margin),
    )


def holm(p_values: ArrayLike) -> FloatArray:
    """Apply Holm's (1979) correction to a family of tests.

    Args:
        p_values: The p values of the family. A missing value stays missing and is not counted.

    Returns:
        The adjusted p values, in the same order.
    """
    from statsmodels.stats.multitest import multipletests

    p = to_numbers(p_values, "p_values")
    if (is_present := ~np.isnan(p)).any():
        p[is_present] = multipletests(p[is_present], method="holm")[1]
    return p
