"""Evaluation of a finding's quantities: their estimates, intervals and limits.

Each quantity is computed on the original subjects and on bootstrap samples of them. All quantities of a
finding use the same samples, so that differences and ratios remain paired.
"""

import math
import operator
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ...analysis.result import TAIL_PROBABILITY
from ...analysis.stats.groups import RESAMPLE_COUNT
from ...numerics import FloatArray, IntArray
from ...protocols.finding import FactorCurve, Quantity, Selection
from ...support.errors import InputError
from .agent_data import AgentData, FindingNotApplicableError, get_numeric_levels
from .comparison import CellSummary, compute_rmse
from .verdict import Reading

MIN_SUBJECTS = 5
_LIMIT_OPERATORS = {
    "at_least": operator.ge,
    "above": operator.gt,
    "at_most": operator.le,
    "below": operator.lt,
}
_DECIMALS = 12
"""Estimates are rounded to this precision, so that floating-point error cannot violate an exact limit."""


def evaluate_quantities(agent_data: AgentData, subjects: pd.Index) -> list[Reading]:
    """Evaluate each quantity of a finding on `subjects`; with too few subjects, all are undefined."""
    quantities = agent_data.finding.content.quantities
    if len(subjects) < MIN_SUBJECTS:
        return [_make_reading(name, quantity, np.full(2, np.nan)) for name, quantity in quantities.items()]
    resampled = np.random.default_rng(0).integers(len(subjects), size=(RESAMPLE_COUNT, len(subjects)))
    samples = np.vstack([np.arange(len(subjects)), resampled])
    estimates_by_name: dict[str, FloatArray] = {}
    for name, quantity in quantities.items():
        with np.errstate(divide="ignore", invalid="ignore"):
            if quantity.operands:
                estimates = _compute_derived(quantity, estimates_by_name)
            else:
                estimates = _compute_statistic(quantity, agent_data, subjects, samples)
        estimates_by_name[name] = np.round(estimates, _DECIMALS)
    return [_make_reading(name, quantities[name], estimates) for name, estimates in estimates_by_name.items()]


def summarize_observed_cells(agent_data: AgentData, subjects: pd.Index) -> list[CellSummary]:
    """Return the agent's mean and SD in each cell of the finding's `observed`."""
    return [
        CellSummary.from_values(
            pd.Series(_require_enough_subjects(agent_data.compute_values(cell).reindex(subjects), cell))
        )
        for cell in agent_data.finding.content.cells.values()
    ]


def meets_criteria(quantities: Mapping[str, Quantity], readings: Sequence[Reading]) -> bool:
    """Return whether all quantities satisfy their limits; one per `any_of` tag is sufficient."""
    groups: dict[tuple[str, str], list[bool]] = {}
    for reading in readings:
        if reading.holds is not None:
            tag = quantities[reading.name].any_of
            key = ("tag", tag) if tag else ("alone", reading.name)
            groups.setdefault(key, []).append(reading.holds)
    return all(any(group) for group in groups.values())


def _compute_statistic(
    quantity: Quantity, agent_data: AgentData, subjects: pd.Index, samples: IntArray
) -> FloatArray:
    """Compute the statistic for each row of `samples`, over the subjects that have values."""

    def resample_values(selection: Selection) -> FloatArray:
        return _require_enough_subjects(agent_data.compute_values(selection).reindex(subjects), selection)[
            samples
        ]

    if quantity.mean:
        return _compute_mean(resample_values(quantity.mean))
    if quantity.sd:
        return _compute_sd(resample_values(quantity.sd))
    if quantity.d:
        values = resample_values(quantity.d)
        return _compute_mean(values) / _compute_sd(values)
    if quantity.skewness:
        values = resample_values(quantity.skewness)
        deviations = np.round(values - _compute_mean(values)[:, None], _DECIMALS)
        return _compute_mean(deviations**3) / _compute_mean(deviations**2) ** 1.5
    if quantity.quantile:
        return np.nanquantile(resample_values(quantity.quantile), quantity.quantile.probability, axis=1)
    if quantity.error:
        cells = agent_data.finding.content.cells.values()
        statistic, compute = ("mean", _compute_mean) if quantity.error == "means" else ("sd", _compute_sd)
        cells = [cell for cell in cells if getattr(cell, statistic) is not None]
        simulated = np.transpose([compute(resample_values(cell)) for cell in cells])
        observed = np.array([getattr(cell, statistic) for cell in cells])
        if quantity.error == "sd_factor":
            return np.maximum(simulated / observed, observed / simulated).max(axis=1)
        return compute_rmse(simulated, observed)
    if quantity.share:
        values = resample_values(quantity.share)
        return _compute_mean(np.where(np.isnan(values), np.nan, values >= quantity.share.reaches))
    if quantity.correlation:
        return _compute_correlation(*map(resample_values, quantity.correlation))
    assert quantity.halfway
    return _compute_halfway_level(quantity.halfway, agent_data, subjects, samples)


def _require_enough_subjects(values: pd.Series | pd.DataFrame, selection: Selection) -> FloatArray:
    numbers = values.to_numpy(float)
    if np.any((~np.isnan(numbers)).sum(axis=0) < MIN_SUBJECTS):
        raise FindingNotApplicableError(
            f"Fewer than {MIN_SUBJECTS} subjects give {selection.measure} in the cells that are needed."
        )
    return numbers


def _count_values(values: FloatArray) -> IntArray:
    return (~np.isnan(values)).sum(axis=1)


def _compute_mean(values: FloatArray) -> FloatArray:
    return np.nansum(values, axis=1) / _count_values(values)


def _compute_covariance(first: FloatArray, second: FloatArray) -> FloatArray:
    products = (first - _compute_mean(first)[:, None]) * (second - _compute_mean(second)[:, None])
    return _compute_mean(products) * _count_values(products) / (_count_values(products) - 1)


def _compute_sd(values: FloatArray) -> FloatArray:
    return np.round(_compute_covariance(values, values) ** 0.5, _DECIMALS)


def _compute_correlation(first: FloatArray, second: FloatArray) -> FloatArray:
    missing = np.isnan(first + second)
    first = np.where(missing, np.nan, first)
    second = np.where(missing, np.nan, second)
    sd_products = _compute_sd(first) * _compute_sd(second)
    return _compute_covariance(first, second) / np.where(sd_products > 0, sd_products, np.nan)


def _compute_halfway_level(
    curve: FactorCurve, agent_data: AgentData, subjects: pd.Index, samples: IntArray
) -> FloatArray:
    """Return the level at which the mean first reaches half its final value.

    The means are interpolated linearly, starting from (0, 0).
    """
    table = agent_data.compute_values_by_level(curve, str(curve.along)).reindex(subjects)
    column_levels = get_numeric_levels(table)
    if column_levels.min() <= 0:
        raise InputError(
            f"halfway needs positive numeric levels, but the factor '{curve.along}' has the levels "
            f"{column_levels.tolist()}."
        )
    levels = np.array([0, *column_levels], float)
    means = np.pad(_compute_mean(_require_enough_subjects(table, curve)[samples]), ((0, 0), (1, 0)))
    fractions = means / _mask_unless_positive(means[:, -1])[:, None]
    upper_index = np.argmax(fractions >= 0.5, axis=1)
    rows = np.arange(len(fractions))
    weight = (0.5 - fractions[rows, upper_index - 1]) / (
        fractions[rows, upper_index] - fractions[rows, upper_index - 1]
    )
    return levels[upper_index - 1] + weight * (levels[upper_index] - levels[upper_index - 1])


def _compute_derived(quantity: Quantity, estimates_by_name: Mapping[str, FloatArray]) -> FloatArray:
    first, second = (
        estimates_by_name[operand] if isinstance(operand, str) else np.full(RESAMPLE_COUNT + 1, operand)
        for operand in quantity.operands
    )
    if quantity.ratio:
        return first / _mask_unless_positive(second)
    return np.abs(first - second) if quantity.gap else first - second


def _mask_unless_positive(divisor: FloatArray) -> FloatArray:
    """Return `divisor`, or NaN unless its interval is above 0, since the ratio would then be noise."""
    low, _ = _compute_interval(divisor)
    return divisor if low > 0 else np.full(len(divisor), np.nan)


def _compute_interval(estimates: FloatArray) -> tuple[float, float]:
    """Return the central 95% interval of the bootstrap values, or NaN if over 2.5% are not finite."""
    finite = estimates[1:][np.isfinite(estimates[1:])]
    if len(finite) < (1 - TAIL_PROBABILITY) * (len(estimates) - 1):
        return math.nan, math.nan
    low, high = np.quantile(finite, [TAIL_PROBABILITY, 1 - TAIL_PROBABILITY])
    return float(low), float(high)


def _make_reading(name: str, quantity: Quantity, estimates: FloatArray) -> Reading:
    def satisfies_limits(value: float) -> bool:
        return math.isfinite(value) and all(
            _LIMIT_OPERATORS[kind](value, limit) for kind, limit in quantity.limits.items()
        )

    value = float(estimates[0])
    low, high = _compute_interval(estimates)
    tested_values = (value, low, high) if quantity.clearly else (value,)
    return Reading(
        name=name,
        value=value if math.isfinite(value) else None,
        low=low if math.isfinite(low) else None,
        high=high if math.isfinite(high) else None,
        holds=all(map(satisfies_limits, tested_values)) if quantity.limits else None,
        close=any(low < limit < high for limit in quantity.limits.values()),
    )
