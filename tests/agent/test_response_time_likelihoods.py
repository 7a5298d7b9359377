"""The samplers and gradients of the diffusion and free-energy likelihoods, against their densities."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from yokelab.agent.likelihood import Observations
from yokelab.agent.registry import AGENTS
from yokelab.analysis import fit_diffusion
from yokelab.analysis.models.diffusion.hierarchical import PRIORS
from yokelab.fitting.likelihood.candidates import CandidateModel
from yokelab.fitting.likelihood.gradient import make_scaled_gradient
from yokelab.fitting.likelihood.maximum import maximize_from_starts
from yokelab.models.diffusion import PARAMETERS
from yokelab.numerics import derivatives, wiener_sample
from yokelab.numerics.contaminants import LOWER, UNDECIDED, UPPER
from yokelab.protocols.loading import load_protocol

LIMIT_S = 0.9


def make_candidate(agent, trial_count, factors=("congruent", "soa"), subject_count=2, **columns):
    rng = np.random.default_rng(1)
    rt, correct = wiener_sample(rng.random((trial_count, 5)), 1.4, 2, 0.3, 0.45, 1, 0.2, 0.15)
    levels = {"congruent": [True, False], "soa": ["early", "onset", "midway"]}
    trials = pd.DataFrame(
        {"response_time": rt, "correct": correct.astype(float), "trial": np.arange(trial_count), "attempt": 1}
        | {name: rng.choice(levels[name], trial_count) for name in factors}
    ).assign(**columns)
    unit = np.arange(trial_count) * subject_count // trial_count
    observations = Observations(
        trials.assign(subject=unit.astype(str)),
        unit,
        load_protocol("acce").paradigm.settings,
        AGENTS[agent].Parameters(),
        rt > LIMIT_S,
        LIMIT_S,
    )
    return CandidateModel(agent, AGENTS[agent].Likelihood(observations), "none")


def draw_point(candidate, seed, **values):
    rng = np.random.default_rng(seed)
    plausible_values = {
        parameter.name: rng.uniform(*parameter.plausible_range, candidate.unit_count)
        for parameter in candidate.likelihood.parameters
    }
    return candidate.to_point(plausible_values | {"contaminant_rate": 0.08} | values)


@pytest.mark.parametrize(
    ("agent", "factors", "values"),
    [
        ("diffusion", (), {}),
        ("diffusion", ("congruent",), {}),
        ("diffusion", ("congruent", "soa"), {}),
        ("full_diffusion", (), {}),
        ("full_diffusion", ("congruent",), {"start_point": 0.3, "start_point_range": 0.8}),
    ],
)
def test_make_scaled_gradient_matches_finite_differences_for_all_outcomes(agent, factors, values):
    candidate = make_candidate(
        agent, 90, factors, 3, correct=lambda trials: trials["correct"].mask(trials["trial"] % 7 == 0)
    )
    unit, point = candidate.likelihood.data.unit, draw_point(candidate, 0, **values)
    mask = (np.arange(90) % 5 > 0) & (unit < 2)
    assert set(candidate.likelihood.outcome[mask]) == {0, 1, 2, 3}

    def compute_log_likelihoods(point):
        return np.bincount(unit, mask * candidate.compute_log_likelihoods(point))

    log_likelihoods, gradient = make_scaled_gradient(candidate, mask)(point)
    np.testing.assert_allclose(log_likelihoods, compute_log_likelihoods(point), rtol=1e-9)
    expected = derivatives(compute_log_likelihoods, point, 1e-5).T
    np.testing.assert_allclose(gradient, expected, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("agent", ["diffusion", "full_diffusion", "free_energy"])
def test_likelihood_sample_follows_density_with_contaminants_and_misses(agent):
    candidate = make_candidate(agent, 600)
    likelihood, rng = candidate.likelihood, np.random.default_rng(2)
    values = candidate.to_trial_values(draw_point(candidate, 3))
    samples = pd.concat(pd.DataFrame(likelihood.sample(values, rng)) for _ in range(40))
    assert samples["response_time"].isna().equals(samples["correct"].isna())
    bin_indices = (samples["response_time"] * 10 // 1 + 9 * samples["correct"]).fillna(18).astype(int)
    observed = pd.crosstab(np.tile(likelihood.congruency_sign, 40), bin_indices.to_numpy()).to_numpy()

    grid = np.arange(0.002, LIMIT_S, 0.004)
    times, outcomes = np.r_[grid, grid, LIMIT_S], np.repeat([LOWER, UPPER, UNDECIDED], [225, 225, 1])
    track_count = len(likelihood.first_trial)
    responses = np.tile(times, track_count), np.tile(outcomes, track_count)
    densities = likelihood.compute_model_likelihoods(
        values, np.arange(track_count).repeat(len(times)), *responses
    )
    densities = likelihood.make_contaminants(values).mixed(densities, *responses)
    densities = densities.reshape(track_count, -1) * np.where(outcomes == UNDECIDED, 1, 0.004)
    probabilities = np.add.reduceat(densities, np.arange(0, len(times), 25), axis=1)[likelihood.track]
    expected = 40 * pd.DataFrame(probabilities).groupby(likelihood.congruency_sign).sum().to_numpy()
    assert stats.chi2.sf(((observed - expected) ** 2 / expected).sum(), 36) > 0.001


def test_full_diffusion_agent_and_fit_diffusion_estimate_the_same_parameters():
    candidate = make_candidate("full_diffusion", 600, (), 1)
    likelihood = candidate.likelihood
    point = maximize_from_starts(candidate, [candidate.to_point(likelihood.starts()[0])]).point
    values = candidate.to_parameter_values(point[0])
    fit = fit_diffusion(
        likelihood.data.trials["response_time"],
        likelihood.data.trials["correct"],
        tuple(PARAMETERS),
        contaminant_rate=values["contaminant_rate"],
        deadline_s=LIMIT_S,
    )
    agent_point = np.array([values[parameter.name] for parameter in PARAMETERS.values()])
    log_likelihood = candidate.compute_log_likelihoods(point).sum()
    assert -fit.problem.compute_cost(agent_point)[0] == pytest.approx(log_likelihood)
    assert fit.log_likelihood - 2 < log_likelihood <= fit.log_likelihood


def test_make_linear_prior_gives_the_documented_priors():
    expected = {"a": (1.5, 1.5, 0.7), "v": (0, 4, 1.5), "t0": (0.4, 0.4, 0.2), "w": (0.5, 0.15, 0.1)}
    expected |= {"sv": (0.5, 1, None), "sw": (0.1, 0.2, None), "st0": (0.1, 0.2, None)}
    for symbol, prior in PRIORS.items():
        assert (prior.centre, prior.sd, prior.spread) == pytest.approx(expected[symbol])
