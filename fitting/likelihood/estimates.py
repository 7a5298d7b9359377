"""Results of a maximum-likelihood fit: estimates with intervals, fitted agents and warnings."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from ...agent.likelihood import get_likelihood_class
from ...analysis.result import TAIL_PROBABILITY
from ...models.free_parameter import SharingMode
from ...numerics import FloatArray, derivatives
from ...protocols.protocol import Protocol
from ...support.text_formatting import format_list
from ..cells import FitData
from ..diagnostics import ParameterDiagnostics, is_unidentified, list_fit_warnings
from ..job import Job, ProgressCallback, ignore_progress
from ..result import EstimationResult
from .candidates import (
    CandidateModel,
    ScreenedTrials,
    make_candidate_families,
    screen_for_likelihood,
)
from .group import GroupEstimate, estimate_between_variance, estimate_group
from .maximum import LikelihoodMaximum, compare_maxima, maximize_all
from .predictions import (
    build_distribution_tables,
    list_pooling_warnings,
    require_predicted_measure,
    summarize_log_likelihoods,
)
from .predictor import make_maximum_predictor

_INTERVAL_ITERATIONS = 6
_SHARING_DESCRIPTIONS = {
    "effects": "with each subject's own baseline and shared effects",
    "all": "pooled over subjects",
    "none": "for each subject",
}


def fit_by_likelihood(
    data: FitData,
    protocol: Protocol,
    job: Job,
    progress_callback: ProgressCallback = ignore_progress,
    *,
    share: SharingMode = "effects",
    form: str | None = None,
) -> EstimationResult:
    """Fit the protocol's agent and its competing models to the same trials by maximum likelihood.

    Args:
        data: The trials to fit.
        protocol: A protocol whose agent has a likelihood.
        job: The job that runs the optimizations.
        progress_callback: Receives the completed fraction.
        share: Which parameters the subjects share.
        form: The form of the model. By default all forms are compared, and the most general is reported.
    """
    likelihood = get_likelihood_class(protocol.agent)
    assert likelihood
    screened = screen_for_likelihood(data, likelihood)
    families, flags = make_candidate_families(screened, protocol, share, form)
    maxima = maximize_all(families, protocol.sections.seed, job, progress_callback)
    reported = maxima[len(families[0]) - 1]
    result = summarize_maximum(screened, reported, protocol, job)
    return replace(result, flags=[*result.flags, *flags], comparison=compare_maxima(maxima))


def summarize_maximum(
    screened: ScreenedTrials, maximum: LikelihoodMaximum, protocol: Protocol, job: Job
) -> EstimationResult:
    """Return the estimates, fitted agents and predictions of the model at `maximum`."""
    candidate = maximum.candidate
    likelihood = candidate.likelihood
    group = estimate_group(maximum)

    def compute_variance(weights: Mapping[str, float]) -> float:
        row = np.array([weights.get(name, 0.0) for name in candidate.parameter_names])
        return estimate_between_variance(maximum.point @ row, group.unit_covariance @ row @ row)

    population = likelihood.population(candidate.to_parameter_values(group.typical), compute_variance)
    require_predicted_measure(screened, candidate, maximum.point)
    tables = build_distribution_tables(screened, candidate, maximum.point)
    if not candidate.shared.all():
        tables["subjects"] = _build_subject_table(screened, maximum, group)
    model = likelihood.label or candidate.agent
    method = f"maximum likelihood of the model '{model}', {_SHARING_DESCRIPTIONS[candidate.share]}"
    return EstimationResult(
        description="; ".join(filter(None, [method, likelihood.note])),
        subjects=screened.subjects,
        n_trials=len(screened.trials),
        left_out=screened.left_out,
        parameters=_compute_intervals(candidate, group),
        values=population.parameters,
        spread=population.spread,
        twins={}
        if candidate.shared.all()
        else get_twin_parameters(candidate, maximum.point, screened.subjects),
        tables=tables,
        held_out=summarize_log_likelihoods(screened, candidate, maximum.held_out),
        likelihood=likelihood,
        predictor=make_maximum_predictor(screened, maximum, group, population, protocol, job),
        flags=[
            *_list_warnings(screened, maximum, group),
            *list_pooling_warnings(screened, candidate),
            *population.flags,
            *likelihood.flags,
        ],
    )


def get_twin_parameters(
    candidate: CandidateModel, point: FloatArray, subjects: list[str]
) -> dict[str, dict[str, float]]:
    """Return the agent's parameters for each of `subjects`, from that subject's row of `point`."""
    return {
        subject: dict(candidate.to_agent_parameters(row))
        for subject, row in zip(subjects, point, strict=True)
    }


def _compute_intervals(candidate: CandidateModel, group: GroupEstimate) -> pd.DataFrame:
    """Return each quantity's minimum and maximum on the confidence ellipsoid of the typical point.

    For a fitted parameter this is the Wald interval on its scale. For a derived quantity it follows the
    nonlinearity of the function, unlike the delta method.
    """

    def compute_reported(row: FloatArray) -> FloatArray:
        return np.array(list(candidate.to_reported_values(row).values()), float)

    def find_extremum(index: int, radius: float) -> float:
        row = group.typical
        values = []
        for _ in range(_INTERVAL_ITERATIONS):
            gradient = derivatives(compute_reported, row)[:, index]
            if gradient[group.is_biased].any():
                return math.nan
            direction = group.covariance @ gradient
            row = np.clip(
                group.typical + radius * direction / math.sqrt(gradient @ direction + 1e-300),
                *candidate.bounds,
            )
            values.append(compute_reported(row)[index])
        return max(values) if radius > 0 else min(values)

    t = special.stdtrit(min(group.df, 1e9), 1 - TAIL_PROBABILITY)
    rows = [
        (name, float(estimate), find_extremum(index, -t), find_extremum(index, t))
        for index, (name, estimate) in enumerate(candidate.to_reported_values(group.typical).items())
    ]
    return pd.DataFrame(rows, columns=["parameter", "estimate", "low", "high"])


def _list_warnings(screened: ScreenedTrials, maximum: LikelihoodMaximum, group: GroupEstimate) -> list[str]:
    candidate = maximum.candidate
    unidentified = is_unidentified(np.diag(group.covariance))
    diagnostics = [
        ParameterDiagnostics(parameter, at_bound.any() if shared else at_bound, unidentified[index])
        for index, (parameter, shared, at_bound) in enumerate(
            zip(candidate.likelihood.parameters, candidate.shared, maximum.at_bound.T, strict=True)
        )
        if parameter.role != "nuisance"
    ]
    flags = list_fit_warnings(
        diagnostics, screened.subjects, converged=maximum.converged, has_few_subjects=math.isinf(group.df)
    )
    if names := list(itertools.compress(candidate.parameter_names, group.is_biased)):
        flags.append(
            f"The subjects' estimates of {format_list(names)} are so imprecise that their mean is biased, "
            "so it has no interval. Add --bayes to get one."
        )
    return flags


def _build_subject_table(
    screened: ScreenedTrials, maximum: LikelihoodMaximum, group: GroupEstimate
) -> pd.DataFrame:
    candidate = maximum.candidate
    table = pd.DataFrame({"subject": screened.subjects, **candidate.to_reported_values(maximum.point)})
    for index in np.flatnonzero(~candidate.shared):
        parameter = candidate.likelihood.parameters[index]
        margin = special.ndtri(1 - TAIL_PROBABILITY) * np.sqrt(group.unit_covariance[:, index, index])
        for suffix, sign in (("low", -1), ("high", 1)):
            scaled = np.clip(maximum.point[:, index] + sign * margin, *candidate.bounds[:, index])
            table[f"{parameter.name}_{suffix}"] = parameter.from_scale(scaled)
    table["log_likelihood"] = candidate.compute_unit_log_likelihoods(maximum.point)
    table["at_bound"] = np.asarray(maximum.at_bound[:, ~candidate.shared].any(axis=1))
    return table
