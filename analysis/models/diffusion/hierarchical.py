"""The hierarchical diffusion model (Vandekerckhove, Tuerlinckx and Lee 2011)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ....models.diffusion import make_linear_prior
from ....numerics.arrays import FloatArray, IntArray
from ....numerics.contaminants import CONTAMINANT_RATE
from ....numerics.wiener_densities import PARAMETERS
from ....numerics.wiener_runs import evaluate_cost
from ....support.errors import InputError
from ....support.prior import Prior
from ...inputs import (
    require_choice,
    require_columns,
    require_contaminant_rate,
    to_name_list,
    to_numbers,
    validate_rts_and_choices,
)
from ..deadlines import censor_times, resolve_table_deadlines
from ..goodness_of_fit import compute_misfit_table, format_misfit_warnings
from ..hierarchical.parameters import GroupParameter
from ..hierarchical.result import HierarchicalFit
from ..hierarchical.sampling import CHAINS, DRAWS, TUNE, sample_hierarchy
from .layout import ParameterLayout
from .options import build_problem, resolve_ranges
from .problem import DiffusionProblem
from .starts import make_initial_point

PRIORS = {symbol: make_linear_prior(symbol) for symbol in PARAMETERS}


class _UnitLikelihood:
    """The likelihood of a point that has one row of entries for each unit."""

    def __init__(self, problem: DiffusionProblem, unit_indices: IntArray) -> None:
        entry_count = len(problem.low)
        unit_count = unit_indices.max() + 1
        self._free = np.flatnonzero(problem.free)
        self._point = np.tile(np.where(problem.free, 0.0, problem.low), (unit_count, 1))
        self._problem = stacked_problem = replace(
            problem,
            layout=ParameterLayout(problem.layout.entries),
            entry_indices=problem.entry_indices + entry_count * unit_indices[:, None],
            low=np.tile(problem.low, unit_count),
            high=np.tile(problem.high, unit_count),
        )
        is_compiled = problem.compiled & ~problem.is_timeout
        self._runs = (
            stacked_problem.select_trials(np.flatnonzero(is_compiled)).runs if problem.compiled else None
        )
        self._uncompiled_problem = stacked_problem.select_trials(np.flatnonzero(~is_compiled))
        self._uncompiled_unit_indices = unit_indices[~is_compiled]
        self._empty_information = np.empty((0, 0))

    def __call__(self, point: FloatArray) -> tuple[FloatArray, FloatArray]:
        self._point[:, self._free] = point
        unit_count, entry_count = self._point.shape
        values, cost_gradients = np.zeros(unit_count), np.zeros(self._point.shape)
        if runs := self._runs:
            evaluate_cost(runs, self._point.ravel(), cost_gradients.ravel(), self._empty_information)
            values -= np.bincount(runs.entry_indices[:, 0] // entry_count, runs.costs, unit_count)
        if len(self._uncompiled_unit_indices):
            trial_values, term_scores = self._uncompiled_problem.compute_log_likelihoods(self._point.ravel())
            values += np.bincount(self._uncompiled_unit_indices, trial_values, unit_count)
            cost_gradients -= self._uncompiled_problem.sum_term_scores(term_scores).reshape(unit_count, -1)
        return values, -cost_gradients.take(self._free, axis=1)

    def list_misfit_flags(self, point: FloatArray, cells: Mapping[str, IntArray]) -> list[str]:
        """Return the goodness-of-fit warnings for `cells` at `point`, with trials pooled over subjects."""
        self._point[:, self._free] = point
        # Without scores, the tests are conservative.
        predictions = self._problem.predict_trials(self._point.ravel(), np.empty((len(self._problem.rt), 0)))
        return format_misfit_warnings(compute_misfit_table(predictions, cells))


def _parse_prior(name: str, value: object) -> Prior:
    """Return the argument `priors[name]`, which is a `Prior` or the three values of its fields."""
    if isinstance(value, Prior):
        return value
    if not isinstance(value, tuple | list) or len(value) != 3:
        raise InputError(f"priors['{name}'] must be three numbers (centre, sd and spread), but is {value!r}.")
    try:
        return Prior(*value)
    except InputError as error:
        raise InputError(f"priors['{name}']: {error}") from None


def _make_group_parameters(problem: DiffusionProblem, priors: Mapping[str, Prior]) -> list[GroupParameter]:
    """Return a `GroupParameter` for each free entry, with its prior from `priors` or `PRIORS`.

    The default prior of a slope is that of its parameter, centred on 0 and scaled to one SD of the predictor.
    """
    parameters = []
    for entry_index in np.flatnonzero(problem.free).tolist():
        entry = problem.layout.entries[entry_index]
        prior = PRIORS[entry.parameter_name]
        if entry.predictor is not None:
            values = problem.weights[problem.entry_indices == entry_index]
            prior = prior.to_effect_prior(float(values.std()) or 1.0)
        low, high = float(problem.low[entry_index]), float(problem.high[entry_index])
        parameters.append(GroupParameter.from_prior(entry.name, priors.get(entry.name, prior), low, high))
    for name in priors:
        require_choice("A parameter in `priors`", name, [parameter.name for parameter in parameters])
    return parameters


def fit_diffusion_hierarchical(
    trials: pd.DataFrame,
    *,
    rt: str = "response_time",
    upper: str = "correct",
    subject: str = "subject",
    free: Sequence[str] = ("a", "v", "t0", "w"),
    fixed: Mapping[str, float] | None = None,
    by: Mapping[str, str] | None = None,
    predictors: Mapping[str, str | Sequence[str]] | None = None,
    priors: Mapping[str, Prior | tuple[float, float, float | None]] | None = None,
    contaminant_rate: float = CONTAMINANT_RATE,
    contaminant_window_s: float | None = None,
    deadline_s: ArrayLike | None = None,
    chains: int = CHAINS,
    draws: int = DRAWS,
    tune: int = TUNE,
    seed: int = 0,
) -> HierarchicalFit:
    """Fit a hierarchical Bayesian diffusion model to all subjects. This requires the `bayes` extra.

    Args:
        trials: One row for each trial. Rows with missing values, except timeouts, are dropped.
        rt: The column of response times, in seconds.
        upper: The column that indicates whether the response was at the upper boundary.
        subject: The column of subject IDs.
        free: The names of the fitted parameters, as for `fit_diffusion`.
        fixed: Fixed values by parameter name.
        by: The column of within- or between-subject conditions on which a parameter depends, by its name.
        predictors: The columns of which a parameter is a linear function, by parameter name. Slopes are
            subject-specific.
        priors: Overrides of `PRIORS`, by parameter name: the mean and SD of the normal prior on the group
            mean, and the scale of the half-normal prior on the between-subject SD (None for one shared
            value), as a tuple or a `Prior`.
        contaminant_rate: The fixed fraction of trials that are guesses.
        contaminant_window_s: The maximum response time of a guess. The default is the slowest response.
        deadline_s: The response deadline, as for `fit_diffusion`.
        chains: The number of chains.
        draws: The number of draws kept from each chain.
        tune: The number of tuning draws at the start of each chain.
        seed: The random seed. The same seed gives the same draws.

    Returns:
        Tables of group, subject and condition effects, warnings (`flags`), and the draws for ArviZ.
    """
    by = dict(by or {})
    columns = {parameter_name: to_name_list(names) for parameter_name, names in (predictors or {}).items()}
    parsed_priors = {name: _parse_prior(name, value) for name, value in (priors or {}).items()}
    keys = list(dict.fromkeys([subject, *by.values()]))
    required_columns = [*keys, rt, upper, *(name for names in columns.values() for name in names)]
    require_columns(trials, required_columns)
    require_contaminant_rate(contaminant_rate)
    if conflicting_names := set(by) & set(fixed or ()):
        raise InputError(f"'{min(conflicting_names)}' cannot be both fixed and free by condition.")
    # Validate before dropping rows, so that errors give the row numbers of the input.
    validate_rts_and_choices(trials[rt], trials[upper], upper)
    deadlines = resolve_table_deadlines(trials, deadline_s, rt, upper, keys[1:], subject)
    is_present = trials[list(dict.fromkeys(required_columns))].notna()
    is_present.loc[censor_times(to_numbers(trials[rt], rt), deadlines)[1], [rt, upper]] = True
    is_complete = is_present.all(axis=1).to_numpy()
    trials, deadlines = trials.loc[is_complete], deadlines[is_complete]
    ranges = resolve_ranges([*to_name_list(free), *by, *columns], fixed or {}, {})
    tables = {parameter_name: trials[names] for parameter_name, names in columns.items()}
    problem = build_problem(trials[rt], trials[upper], None, tables, ranges, contaminant_rate, deadlines)
    if contaminant_window_s is not None:
        if not contaminant_window_s >= problem.rt.max():
            raise InputError(
                f"contaminant_window_s={contaminant_window_s} must be at least the slowest response, "
                f"{problem.rt.max():g} s."
            )
        problem = replace(
            problem, contaminants=replace(problem.contaminants, window_s=float(contaminant_window_s))
        )
    grouped = trials.groupby(keys, observed=True)
    unit_indices = np.asarray(grouped.ngroup(), np.int64)
    units = grouped.size().index.to_frame(index=False)
    units["subject"] = units[subject]
    subject_rt = pd.Series(problem.rt).groupby(trials[subject].to_numpy())
    leading_edges = subject_rt.quantile(min(0.1, contaminant_rate), interpolation="lower")
    medians = subject_rt.median()
    start = np.array(
        [make_initial_point(problem, leading_edges[name], medians[name]) for name in units["subject"]]
    )
    likelihood = _UnitLikelihood(problem, unit_indices)
    fit = sample_hierarchy(
        None,
        units,
        _make_group_parameters(problem, parsed_priors),
        by=by,
        with_gradient=likelihood,
        start=start[:, problem.free],
        chains=chains,
        draws=draws,
        tune=tune,
        seed=seed,
    )
    conditions = np.array([", ".join(map(str, levels)) for levels in units[keys[1:]].to_numpy(object)])[
        unit_indices
    ]
    cells = {str(name): np.flatnonzero(conditions == name) for name in np.unique(conditions)}
    return replace(fit, flags=(*likelihood.list_misfit_flags(fit.mean_point, cells), *fit.flags))
