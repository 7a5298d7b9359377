"""Hierarchical Bayesian fitting of any model that has a likelihood.

On each parameter's scale, the subjects are normally distributed around the group mean.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...agent.likelihood import get_likelihood_class
from ...analysis.models.hierarchical.result import HierarchicalFit
from ...analysis.models.hierarchical.sampling import sample_hierarchy
from ...analysis.result import TAIL_PROBABILITY
from ...protocols.protocol import Protocol
from ..cells import FitData
from ..hierarchy import HierarchyOptions, compute_subject_points, encode_posterior
from ..job import Job, ProgressCallback, ignore_progress
from ..result import EstimationResult
from .candidates import (
    CandidateModel,
    make_candidates,
    screen_for_likelihood,
    select_form,
)
from .estimates import get_twin_parameters
from .gradient import make_scaled_gradient
from .maximum import COARSE_TOLERANCE, find_local_maximum
from .predictions import (
    build_distribution_tables,
    list_pooling_warnings,
    summarize_log_likelihoods,
)
from .predictor import make_posterior_predictor

_HELD_OUT_DRAWS = 400


def fit_by_bayes(
    data: FitData,
    protocol: Protocol,
    job: Job,
    progress_callback: ProgressCallback = ignore_progress,
    *,
    options: HierarchyOptions,
    form: str | None = None,
) -> EstimationResult:
    """Sample the posterior of the protocol's agent under the priors that its parameters declare.

    Args:
        data: The trials to fit.
        protocol: A protocol whose agent has a likelihood.
        job: The job that runs the chains and simulates any predictions.
        progress_callback: Receives the completed fraction.
        options: The hierarchy and the number of draws.
        form: The form of the model. Defaults to the most general form.
    """
    options.require_columns(data)
    factors = options.factors
    likelihood = get_likelihood_class(protocol.agent)
    assert likelihood
    screened = screen_for_likelihood(data, likelihood, factors)
    candidate = select_form([make_candidates(screened, protocol, options.share, factors)], form)[0][-1]
    group_parameters = options.make_group_parameters(candidate.likelihood.parameters)
    observations = candidate.likelihood.data
    units = observations.trials[options.columns].groupby(observations.unit).first()
    start = find_local_maximum(
        candidate, candidate.to_point(candidate.likelihood.starts()[0]), COARSE_TOLERANCE
    ).point
    progress_callback(0.05)
    posterior = sample_hierarchy(
        candidate.compute_unit_log_likelihoods,
        units,
        group_parameters,
        with_gradient=make_scaled_gradient(candidate),
        start=start,
        seed=protocol.sections.seed,
        executor=job.executor,
        **options.sampler_options,
    )
    progress_callback(0.9)

    subject_points = compute_subject_points(posterior, units).to_numpy(float)
    sds = posterior.spread["mean"]
    population = candidate.likelihood.population(
        candidate.to_parameter_values(posterior.draws.typical_point),
        lambda weights: sum((weight * sds.get(name, 0.0)) ** 2 for name, weight in weights.items()),
    )
    tables, flags = options.summarize(posterior, candidate.likelihood.parameters)
    tables |= build_distribution_tables(screened, candidate, posterior.mean_point)
    flags += [*list_pooling_warnings(screened, candidate, factors), *population.flags]
    predictor, held_out = make_posterior_predictor(
        screened,
        candidate,
        posterior.draws.get_unit_points(_HELD_OUT_DRAWS),
        factors,
        population,
        protocol,
        job,
    )
    model = candidate.likelihood.label or candidate.agent
    method = f"hierarchical Bayes on the model '{model}', {options.describe()}"
    return EstimationResult(
        description="; ".join(filter(None, [method, candidate.likelihood.note])),
        subjects=screened.subjects,
        n_trials=len(screened.trials),
        left_out=screened.left_out,
        parameters=_build_group_table(candidate, posterior, options.by),
        values=population.parameters,
        spread=population.spread,
        twins=get_twin_parameters(candidate, subject_points, screened.subjects),
        tables=tables,
        flags=[*flags, *candidate.likelihood.flags],
        held_out=summarize_log_likelihoods(screened, candidate, held_out),
        files=encode_posterior(posterior),
        likelihood=candidate.likelihood,
        predictor=predictor,
    )


def _build_group_table(
    candidate: CandidateModel, posterior: HierarchicalFit, by: Mapping[str, str]
) -> pd.DataFrame:
    """Return the group parameters and, if `by` is empty, the quantities that the model derives."""
    table = posterior.group.rename(columns={"mean": "estimate"})
    if not by:
        draws = {
            name: posterior.inference_data.posterior[name].to_numpy() for name in candidate.parameter_names
        }
        likelihood = candidate.likelihood
        for name, values in likelihood.reported(
            likelihood.agent_parameters(draws, likelihood.data.held)
        ).items():
            if name not in draws:
                summary = [
                    values.mean(),
                    values.std(ddof=1),
                    *np.quantile(values, [TAIL_PROBABILITY, 1 - TAIL_PROBABILITY]),
                ]
                table.loc[name, ["estimate", "sd", "low", "high"]] = summary
    return table.reset_index()
