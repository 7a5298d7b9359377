"""Tests of the check that a user's likelihood is normalized."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from yokelab.agent import FreeParameter, Likelihood, Observations
from yokelab.agent.registry import AGENTS
from yokelab.fitting.cells import FitData
from yokelab.fitting.likelihood.candidates import ScreenedTrials, make_candidates
from yokelab.runner import ContractError, check_agent, load_protocol
from yokelab.simulation.normalization import check_likelihood

COUNT = 120
RNG = np.random.default_rng(5)
COLUMNS = {
    "subject": np.repeat(["1", "2"], COUNT // 2),
    "owned": RNG.random(COUNT) < 0.7,
    "rating": RNG.binomial(6, 0.7, COUNT),
    "drift_cm": RNG.normal(7, 1, COUNT),
    "rounded_cm": np.round(2 * RNG.normal(7, 1, COUNT)) / 2,
    "response_time": 0.7 * RNG.lognormal(0, 0.3, COUNT),
    "correct": RNG.random(COUNT) < 0.7,
    "congruent": RNG.random(COUNT) < 0.5,
}


def score_with_history(data, level):
    """Return the log probability of an answer that tends to repeat the previous one."""
    sign = 2 * data.column("owned") - 1
    return special.log_expit(sign * (level + 2 * np.r_[0, sign[:-1]]))


MODELS = {
    "yes_no": ("owned", lambda data, level: stats.bernoulli.logpmf(data.column("owned"), level)),
    "history": ("owned", score_with_history),
    "discrete": ("rating", lambda data, level: stats.binom.logpmf(data.column("rating"), 6, level)),
    "continuous": ("drift_cm", lambda data, level: stats.norm.logpdf(data.column("drift_cm"), 10 * level)),
    "rounded": ("rounded_cm", lambda data, level: stats.norm.logpdf(data.column("rounded_cm"), 10 * level)),
    "response_time": (
        "response_time",
        lambda data, level: (
            stats.lognorm.logpdf(data.column("response_time"), 0.3, scale=level)
            + stats.bernoulli.logpmf(data.column("correct"), level)
        ),
    ),
}


def make_agent(kind, factor):
    class ScaledAgent(AGENTS["psychometric_window"]):
        class Likelihood(Likelihood):
            measure, parameters = MODELS[kind][0], (FreeParameter("guess_rate", 0.01, 0.99, "logit"),)

            def log_likelihoods(self, values):
                return MODELS[kind][1](self.data, values["guess_rate"]) + np.log(factor)

    return ScaledAgent


def make_fit_candidates(agent):
    protocol = load_protocol("rhi", {"agent.model": agent})
    trials = pd.DataFrame(COLUMNS)
    data = FitData(trials, protocol.declaration, protocol.sections.analysis.exclusions)
    return make_candidates(ScreenedTrials(data, trials, np.zeros(COUNT, bool), {}), protocol, "none")


@pytest.mark.parametrize("kind", MODELS)
def test_make_candidates_rejects_only_likelihood_that_is_too_large(kind):
    assert len(make_fit_candidates(make_agent(kind, 1))) == 1
    with pytest.raises(ContractError, match=r"not normalized.* about (2\.[6-9]|3|3\.[1-3]) instead of 1"):
        make_fit_candidates(make_agent(kind, 3))


@pytest.mark.parametrize("factor", [3, 0.5])
def test_check_agent_rejects_scaled_yes_no_likelihood(factor):
    with pytest.raises(ContractError, match="not normalized"):
        check_agent(make_agent("yes_no", factor), "rhi-window", {"rhi.duration_s": 2}, trials=1)


@pytest.mark.parametrize("name", ["conflict", "lba", "full_diffusion", "diffusion"])
def test_check_likelihood_accepts_builtin_response_time_models(name):
    protocol = load_protocol("acce", {"agent.model": name})
    unit = np.zeros(COUNT, int)
    data = Observations(
        pd.DataFrame(COLUMNS), unit, protocol.paradigm.settings, protocol.parameters, unit > 0
    )
    likelihood = protocol.agent.Likelihood.forms(data)[-1]
    start = {parameter.name: parameter.full_prior.centre for parameter in likelihood.parameters}
    values = {name: unit + value for name, value in (start | likelihood.starts()[0]).items()}
    assert check_likelihood(protocol.agent.Likelihood, -1, likelihood, values) is None
