"""Intervals of the curves' parameters, and tests of their differences."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ....numerics.arrays import FloatArray
from ...result import TAIL_PROBABILITY
from ...stats.t_tests import compute_t_tests, holm
from .result import FittedCurve, StimulusAxis

MIN_SUBJECTS = 3
_DIFFERENCE_COLUMNS = ["parameter", "first", "second", "estimate", "low", "high", "t", "df", "p"]


@dataclass(frozen=True)
class SamplingError:
    """Independent deviations of a point, keyed by their source, whose squares sum to its variance."""

    deviations: Mapping[Any, FloatArray]
    df: float

    @property
    def standard_errors(self) -> FloatArray:
        """The standard error of each element of the point."""
        return np.linalg.norm(list(self.deviations.values()), axis=0)


def estimate_error_over_subjects(curve: FittedCurve) -> SamplingError:
    """Estimate the sampling error by a jackknife that refits `curve` without each subject."""
    counts = curve.counts
    points = np.array(
        [
            counts.subtract_counts(subject_counts).find_local_maximum(curve.point).point
            for subject_counts in curve.subject_counts.values()
        ]
    )
    deviations = np.zeros_like(points)
    free = points[:, counts.free]
    deviations[:, counts.free] = (free - free.mean(axis=0)) * np.sqrt((len(points) - 1) / len(points))
    return SamplingError(dict(zip(curve.subject_counts, deviations, strict=True)), len(points) - 1)


def estimate_error_over_trials(curve: FittedCurve) -> SamplingError:
    """Estimate the sampling error from the Hessian, with sources that no other condition shares."""
    cholesky_factor = np.linalg.cholesky(curve.counts.compute_covariance(curve.point))
    deviations = np.zeros((len(cholesky_factor), 4))
    deviations[:, curve.counts.free] = cholesky_factor.T
    return SamplingError({object(): deviation for deviation in deviations}, np.inf)


def tabulate_parameters(
    axis: StimulusAxis, curves: Mapping[Any, FittedCurve], sampling_errors: Mapping[Any, SamplingError]
) -> pd.DataFrame:
    """Tabulate the estimates, with intervals symmetric in optimizer coordinates. A fixed rate has none."""
    rows = []
    for condition, curve in curves.items():
        sampling_error = sampling_errors[condition]
        margin = np.where(
            curve.counts.free,
            special.stdtrit(sampling_error.df, 1 - TAIL_PROBABILITY) * sampling_error.standard_errors,
            np.nan,
        )
        columns = [axis.to_parameters(curve.point + sign * margin) for sign in (-1, 1)]
        rows += zip([condition] * 4, axis.names, axis.to_parameters(curve.point), *columns, strict=True)
    return pd.DataFrame(rows, columns=["condition", "parameter", "estimate", "low", "high"])


def _compute_difference(
    values: list[float], gradients: list[float], sampling_errors: list[SamplingError], index: int
) -> list[float]:
    """Return the difference of two `values`, with its confidence interval, t, df and p.

    The test is paired for the subjects that the conditions share, and uses Welch's df if they share none.
    """
    first, second = (
        {source: gradient * deviation[index] for source, deviation in sampling_error.deviations.items()}
        for gradient, sampling_error in zip(gradients, sampling_errors, strict=True)
    )
    standard_error = math.hypot(*(first.get(source, 0) - second.get(source, 0) for source in first | second))
    dfs = np.array([sampling_error.df for sampling_error in sampling_errors])
    df = dfs.min()
    estimate = values[0] - values[1]
    if standard_error < 1e-9 * max(map(abs, gradients)):
        return [estimate, np.nan, np.nan, np.nan, df, np.nan]
    if np.isfinite(df) and first.keys().isdisjoint(second):
        variances = np.array([np.sum(np.square(list(deviations.values()))) for deviations in (first, second)])
        df = variances.sum() ** 2 / (variances**2 / dfs).sum()
    test = compute_t_tests(np.array(estimate), np.array(standard_error**2), np.array(df))
    return [float(test[name]) for name in ("estimate", "low", "high", "statistic", "df", "p")]


def tabulate_differences(
    axis: StimulusAxis, curves: Mapping[Any, FittedCurve], sampling_errors: Mapping[Any, SamplingError]
) -> pd.DataFrame:
    """Tabulate each later minus each earlier condition, as a distance on `axis`, by the delta method."""
    rows = []
    for index, name in enumerate(axis.names[:2]):
        for second, first in itertools.combinations(curves, 2):
            points = [curves[condition].point for condition in (first, second)]
            values = [axis.to_parameters(point)[1] if index else axis.extent * point[0] for point in points]
            gradients = values if name == "width" else [axis.extent, axis.extent]
            rows.append(
                [
                    name,
                    first,
                    second,
                    *_compute_difference(
                        values, gradients, [sampling_errors[first], sampling_errors[second]], index
                    ),
                ]
            )
    table = pd.DataFrame(rows, columns=_DIFFERENCE_COLUMNS)
    return table.assign(p_adjusted=table.groupby("parameter")["p"].transform(holm) if rows else [])
