"""The check that a likelihood is normalized, by importance sampling of the responses.

Each trial's response is replaced by a random one of known probability q. The mean of p / q over the trials
then estimates the total of p, even for a model in which a trial depends on earlier responses. Responses are
drawn only from the observed range, outside of which a model need not be valid. The total can therefore be
shown to be below 1 only for a yes/no measure.
"""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..agent.likelihood import Likelihood, Observations, ParameterValues
from ..numerics import FloatArray
from ..paradigms.conventions import CORRECT, RESPONSE_TIME
from ..protocols.protocol import Protocol
from ..support.errors import ContractError, InputError

_MIN_DRAWS = 4000
_BIN_COUNT = 32
_MAX_CATEGORIES = 101
_TOLERANCE = 0.05
_STANDARD_ERRORS = 5
_MIN_PLAUSIBLE_TOTAL = 0.5
"""A smaller total within the observed range means that a probability was read as a density, or vice versa."""
_RESPONSE = "response"

_Draws = tuple[Mapping[str, Any], FloatArray]
"""The replaced columns, and 1 / q for each trial."""


def is_user_defined(likelihood_class: type[Likelihood]) -> bool:
    """Return whether `likelihood_class` is not built in. Only such a class needs `check_likelihood`."""
    return not likelihood_class.__module__.startswith("yokelab.agent.")


def check_likelihood(
    likelihood_class: type[Likelihood], form_index: int, likelihood: Likelihood, values: ParameterValues
) -> None:
    """Raise a `ContractError` if `likelihood`, the form at `form_index`, is not normalized at `values`."""
    total = _find_invalid_total(lambda data: likelihood_class.forms(data)[form_index], likelihood, values)
    responses = "correct and incorrect responses" if likelihood.measure == RESPONSE_TIME else "values"
    if total is not None:
        raise ContractError(
            f"{likelihood_class.__qualname__}.log_likelihoods is not normalized: over the possible "
            f"{responses} of '{likelihood.measure}', a trial's probabilities add up to about {total:.2g} "
            "instead of 1. Include every constant of the probability or density, or the model cannot be "
            "compared with others."
        )


def check_simulated_likelihood(
    likelihood_class: type[Likelihood], protocol: Protocol, trials: pd.DataFrame
) -> None:
    """Check the likelihood of the simulated `trials` at its first starting point, if it accepts so few."""
    measure = likelihood_class.select_measure(trials.columns)
    if measure not in trials or (trials := trials.loc[trials[measure].notna()]).empty:
        return
    trials = trials.assign(subject="check").dropna(axis=1, how="all").reset_index(drop=True)
    zeros = np.zeros(len(trials), np.int64)
    data = Observations(trials, zeros, protocol.paradigm.settings, protocol.parameters, zeros > 0)
    try:
        forms = likelihood_class.forms(data)
    except InputError:
        return
    for form_index, form in enumerate(forms):
        start = form.starts()[0]
        values = {
            parameter.name: zeros + start.get(parameter.name, parameter.full_prior.centre)
            for parameter in form.parameters
        }
        check_likelihood(likelihood_class, form_index, form, values)


def _find_invalid_total(
    make_likelihood: Callable[[Observations], Likelihood], likelihood: Likelihood, values: ParameterValues
) -> float | None:
    """Return the total probability of a trial's possible responses if it cannot be 1, and otherwise None.

    Args:
        make_likelihood: A function that returns the model of `likelihood` for other observations.
        likelihood: The likelihood of the observed trials.
        values: The parameter values of each trial. The check is most sensitive if they fit the data.
    """
    data, measure, rng = likelihood.data, likelihood.measure, np.random.default_rng(0)
    observed = data.trials[measure].loc[~data.unanswered]
    levels = observed.unique().tolist()
    repeat_count = math.ceil(_MIN_DRAWS / len(data.unit))
    subject_rows = data.trials.groupby("subject", sort=False, observed=True).indices.values()
    rows = np.concatenate([np.tile(indices, repeat_count) for indices in subject_rows])
    data = replace(
        data,
        trials=data.trials.iloc[rows].reset_index(drop=True),
        unit=data.unit[rows],
        unanswered=np.zeros(len(rows), bool),
    )
    values = {name: value[rows] for name, value in values.items()}

    def estimate_total(columns: Mapping[str, Any], weights: FloatArray) -> tuple[float, float]:
        """Return the total and its margin of error."""
        probe = make_likelihood(replace(data, trials=data.trials.assign(**columns)))
        with np.errstate(all="ignore"):
            ratios = np.nan_to_num(weights * np.exp(np.minimum(probe.log_likelihoods(values), 300)))
        return float(ratios.mean()), _TOLERANCE + _STANDARD_ERRORS * float(ratios.std()) / len(rows) ** 0.5

    def draw_categories(categories: list[Any]) -> _Draws:
        column = pd.Series(rng.choice(categories, len(rows))).astype(data.trials[measure].dtype)
        return {measure: column}, np.full(len(rows), len(categories), float)

    if measure == RESPONSE_TIME:
        total, margin = estimate_total(*_draw_timed_responses(data, observed.to_numpy(float), rng))
        return total if total > 1 + margin else None
    if set(levels) <= {0, 1}:
        total, margin = estimate_total(*draw_categories([False, True]))
        return total if abs(total - 1) > margin else None
    # Numbers may have a probability or a density, so the likelihood passes if either total is plausible.
    numbers = pd.to_numeric(observed, errors="coerce").to_numpy(float)
    is_discrete = len(levels) <= _MAX_CATEGORIES and (
        2 * len(levels) <= len(numbers) or not any(numbers % 1 > 0)
    )
    totals = [estimate_total(*draw_categories(levels))] if is_discrete else []
    if np.ptp(numbers) > 0:
        draws, weights = _draw_numbers(numbers, len(rows), rng)
        with suppress(LookupError, ValueError):  # A model of categories may reject other numbers.
            totals.append(estimate_total({measure: draws}, weights))
    if any(_MIN_PLAUSIBLE_TOTAL < total <= 1 + margin for total, margin in totals):
        return None
    return min((total for total, margin in totals if total > 1 + margin), default=None)


def _draw_numbers(
    observed: FloatArray, count: int, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """Return numbers within the range of `observed`, and 1 / q. Half of q follows the observed quantiles."""
    fractions = np.linspace(0, 1, _BIN_COUNT + 1)
    edges = np.unique([np.quantile(observed, fractions), observed.min() + fractions * np.ptp(observed)])
    widths = np.diff(edges)
    bins = rng.integers(len(widths), size=count)
    return edges[bins] + widths[bins] * rng.random(count), len(widths) * widths[bins]


def _draw_timed_responses(data: Observations, observed: FloatArray, rng: np.random.Generator) -> _Draws:
    """Draw response times and, where it was coded, whether each is correct. Misses are left out."""
    trials = data.trials
    times, weights = _draw_numbers(observed, len(trials), rng)
    columns: dict[str, Any] = {RESPONSE_TIME: times}
    if CORRECT in trials:
        is_coded, is_correct = trials[CORRECT].notna(), rng.random(len(trials)) < 0.5
        columns[CORRECT] = trials[CORRECT].mask(is_coded, pd.Series(is_correct).astype(trials[CORRECT].dtype))
        weights = weights * (1 + is_coded.to_numpy())
        if _RESPONSE in trials and len(options := trials[_RESPONSE].dropna().unique()) == 2:
            other_response = trials[_RESPONSE].map(dict(zip(options, options[::-1], strict=True)))
            is_changed = data.column(CORRECT, np.nan) == ~is_correct
            columns[_RESPONSE] = trials[_RESPONSE].mask(is_changed, other_response.astype(object))
    return columns, weights
