"""Fitting the diffusion model to pooled trials, or to each subject."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ....numerics.arrays import FloatArray
from ....numerics.contaminants import CONTAMINANT_RATE
from ....numerics.optimizer import Minimum
from ....support.errors import InputError
from ...inputs import require_choice, require_columns, require_contaminant_rate, to_name_list
from ...result import Result
from ..deadlines import resolve_table_deadlines
from .ks_distance import minimize_ks_distance
from .layout import Predictors
from .maximum_likelihood import find_local_maximum, maximize_likelihood
from .options import Bounds, build_problem, resolve_ranges
from .problem import ST0, DiffusionProblem
from .result import DiffusionFit, Method

ESTIMATORS = {"ml": maximize_likelihood, "ks": minimize_ks_distance}


class DiffusionFits(Result):
    """The diffusion-model fits of individual subjects."""

    table: pd.DataFrame
    """One row for each fitted subject. `determined` is True if the fit has no warning other than misfit."""
    flags: tuple[str, ...]
    fits: dict[Any, DiffusionFit] = field(repr=False)


def fit_diffusion(
    rt: ArrayLike,
    upper: ArrayLike,
    free: Sequence[str] = ("a", "v", "t0", "w"),
    method: Method = "ml",
    contaminant_rate: float = CONTAMINANT_RATE,
    *,
    fixed: Mapping[str, float] | None = None,
    by: Mapping[str, ArrayLike] | None = None,
    predictors: Predictors | None = None,
    bounds: Bounds | None = None,
    deadline_s: ArrayLike | None = None,
    bootstrap: int = 0,
    seed: int = 0,
) -> DiffusionFit:
    """Fit the diffusion model (Ratcliff 1978) to response times and choices.

    Args:
        rt: Response times in seconds. Trials with missing values, except timeouts, are dropped and counted.
        upper: Whether each response was at the upper boundary.
        free: The names of the fitted parameters, from a, v, t0, w, sv, sw and st0.
        method: `ml` to maximize the likelihood, or `ks` to minimize the Kolmogorov-Smirnov distance.
        contaminant_rate: The fixed fraction of trials that are guesses, uniform up to the slowest response.
        fixed: Fixed values by parameter name. For a parameter with predictors, the value is its intercept.
        by: Each trial's condition label, by parameter name. The parameter is free in each condition, and is
            named like `v[easy]`.
        predictors: A table with one row for each trial, by parameter name. The parameter is an intercept plus
            a slope for each column, named like `v[coherence]`.
        bounds: The lower and upper bound, by parameter name.
        deadline_s: The response deadline, as one number or one for each trial. A missing or later response
            time is then a timeout. By default it is inferred from the times; `math.inf` drops missing times.
        bootstrap: The number of bootstrap resamples of the trials, for the confidence intervals.
        seed: The random seed of the bootstrap resamples.

    Returns:
        The estimates, with their confidence intervals, goodness-of-fit tests and warnings (`flags`).
    """
    require_choice("method", method, ESTIMATORS)
    require_contaminant_rate(contaminant_rate)
    if not isinstance(bootstrap, int) or bootstrap < 0:
        raise InputError(f"bootstrap must be a non-negative integer number of resamples, but is {bootstrap}.")
    if conflicting_names := set(by or ()) & set(fixed or ()):
        raise InputError(f"'{min(conflicting_names)}' cannot be both fixed and free by condition.")
    if predictors and method == "ks":
        raise InputError(
            "method='ks' compares the distributions of whole conditions, so predictors need method='ml'."
        )
    ranges = resolve_ranges(
        [*to_name_list(free), *(by or ()), *(predictors or ())], fixed or {}, bounds or {}
    )
    problem = build_problem(rt, upper, by, predictors, ranges, contaminant_rate, deadline_s)
    estimate = ESTIMATORS[method](problem)
    is_free = problem.free
    resamples = np.full((bootstrap, np.count_nonzero(is_free)), np.nan)
    for index in range(bootstrap):
        bootstrap_estimate = ESTIMATORS[method](problem.resample_trials(np.random.default_rng([seed, index])))
        if bootstrap_estimate.converged:
            resamples[index] = bootstrap_estimate.point[is_free]
    return _build_fit(problem, estimate, method, np.size(rt) - len(problem.rt), resamples)


def _build_fit(
    problem: DiffusionProblem, estimate: Minimum, method: Method, dropped_count: int, resamples: FloatArray
) -> DiffusionFit:
    names = problem.layout.names
    return DiffusionFit(
        method=method,
        parameters=dict(zip(names, estimate.point.tolist(), strict=True)),
        free=tuple(name for name, is_free in zip(names, problem.free.tolist(), strict=True) if is_free),
        contaminant_rate=problem.contaminants.rate,
        log_likelihood=-(estimate.cost if method == "ml" else problem.compute_cost(estimate.point)[0]),
        n=len(problem.rt),
        n_dropped=dropped_count,
        n_timeouts=problem.timeout_count,
        converged=estimate.converged,
        problem=problem,
        resamples=resamples,
    )


def refit_without_st0(fit: DiffusionFit) -> DiffusionFit:
    """Refit by maximum likelihood with st0 fixed at 0, starting from a `fit` whose st0 is close to 0."""
    high = np.where(fit.problem.layout.entry_parameter_indices == ST0, 0.0, fit.problem.high)
    problem = replace(fit.problem, high=high)
    estimate = find_local_maximum(problem, np.array(list(fit.parameters.values())))
    return _build_fit(problem, estimate, "ml", fit.n_dropped, np.empty((0, np.count_nonzero(problem.free))))


def fit_diffusion_by_subject(
    trials: pd.DataFrame,
    *,
    rt: str = "response_time",
    upper: str = "correct",
    by: Mapping[str, str] | None = None,
    predictors: Mapping[str, str | Sequence[str]] | None = None,
    subject: str = "subject",
    **options: Any,
) -> DiffusionFits:
    """Fit the diffusion model to each subject separately.

    Args:
        trials: One row for each trial.
        rt: The column of response times, in seconds.
        upper: The column that indicates whether the response was at the upper boundary.
        by: The column of conditions in which a parameter is free, by parameter name.
        predictors: The columns of which a parameter is a linear function, by parameter name.
        subject: The column of subject IDs.
        options: Keyword arguments for `fit_diffusion`.

    Returns:
        A table with one row for each subject, and the fits. `flags` lists the subjects whose fit failed.
    """
    return tabulate_fits(
        *fit_subjects_separately(trials, rt, upper, by or {}, predictors, subject, **options)
    )


def fit_subjects_separately(
    trials: pd.DataFrame,
    rt: str,
    upper: str,
    by: Mapping[str, str],
    predictors: Mapping[str, str | Sequence[str]] | None = None,
    subject: str = "subject",
    deadline_s: ArrayLike | None = None,
    **options: Any,
) -> tuple[dict[Any, DiffusionFit], dict[Any, InputError]]:
    """Return the fits of `fit_diffusion_by_subject`, and the error of each failed fit, by subject."""
    columns = {parameter_name: to_name_list(names) for parameter_name, names in (predictors or {}).items()}
    require_columns(
        trials,
        [
            subject,
            rt,
            upper,
            *by.values(),
            *(column for column_names in columns.values() for column in column_names),
        ],
    )
    fits = {}
    failures = {}
    deadlines = resolve_table_deadlines(trials, deadline_s, rt, upper, [*by.values()], subject)
    for name, indices in trials.groupby(subject).indices.items():
        subject_rows = trials.iloc[indices]
        labels = {parameter_name: subject_rows[column] for parameter_name, column in by.items()}
        tables = {parameter_name: subject_rows[names] for parameter_name, names in columns.items()}
        try:
            fits[name] = fit_diffusion(
                subject_rows[rt],
                subject_rows[upper],
                by=labels,
                predictors=tables,
                deadline_s=deadlines[indices],
                **options,
            )
        except InputError as error:
            failures[name] = error
    if not fits:
        raise InputError(
            f"No subject could be fitted. {next(iter(failures.values()), 'There are no trials.')}"
        )
    return fits, failures


def tabulate_fits(
    fits: dict[Any, DiffusionFit], failures: Mapping[Any, InputError], required_names: Sequence[str] = ()
) -> DiffusionFits:
    """Combine the subjects' `fits` and `failures` into a result with a table and warnings.

    The table has a column for each free parameter, and for each of `required_names` even if it is fixed.
    """
    names = dict.fromkeys([*(name for fit in fits.values() for name in fit.free), *required_names])
    rows = [
        {
            "subject": name,
            "n": fit.n,
            "n_timeouts": fit.n_timeouts,
            **{parameter: fit.parameters.get(parameter, np.nan) for parameter in names},
            "log_likelihood": fit.log_likelihood,
            "ks": fit.ks,
            "misfit_p": fit.misfit_p,
            "converged": fit.converged,
            "determined": not fit.estimate_flags,
            "flags": " ".join(fit.flags),
        }
        for name, fit in fits.items()
    ]
    flags = [f"Subject {name} could not be fitted. {error}" for name, error in failures.items()]
    if flagged_count := sum(bool(row["flags"]) for row in rows):
        flags.append(f"{flagged_count} of {len(fits)} fits are doubtful: see their flags.")
    return DiffusionFits(table=pd.DataFrame(rows), flags=tuple(flags), fits=fits)
