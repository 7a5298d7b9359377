"""Tests of the agents and likelihoods that are built from a `ChoiceModel`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from yokelab.agent import Observations
from yokelab.models.conflict import CONFLICT
from yokelab.models.lba import LBA
from yokelab.numerics import derivatives
from yokelab.numerics.contaminants import LOWER, UNCODED, UNDECIDED, UPPER
from yokelab.runner import load_protocol


def compute_likelihoods(model, values, congruency, times, outcome):
    times = np.atleast_1d(times)
    unit = np.zeros(len(times), int)
    values = {name: np.array([value]) for name, value in values.items()}
    return model.compute_likelihoods(values, unit, unit + float(congruency), times, unit + outcome)


def make_likelihood(name, trials, unanswered):
    protocol = load_protocol("acce", {"agent.model": name})
    unit = np.zeros(len(trials), int)
    data = Observations(trials, unit, protocol.paradigm.settings, protocol.parameters, unanswered)
    return protocol.agent.Likelihood(data)


@pytest.mark.parametrize("error_rate", [-0.2, -6, -15])
def test_lba_density_matches_quadrature_over_starting_points(error_rate):
    values = LBA.defaults | {"correct_rate": 2.4, "error_rate": error_rate, "error_rate_sd": 0.6}
    gap, start_range, decision_s = values["threshold_gap"], values["start_range"], 0.45
    distances = np.linspace(gap, gap + start_range, 4001)
    rates = [
        stats.truncnorm(-mean / sd, np.inf, mean, sd) for mean, sd in ((error_rate + 0.5, 0.6), (2.4, 1))
    ]
    required_rates = distances / decision_s
    densities = [rate.pdf(required_rates) * required_rates / decision_s for rate in rates]
    for outcome in (LOWER, UPPER):
        density, survival = integrate.simpson(
            [densities[outcome], rates[1 - outcome].cdf(required_rates)], x=distances
        )
        actual = compute_likelihoods(LBA, values, -1, decision_s + values["non_decision_s"], outcome)
        assert actual == pytest.approx(density * survival / start_range**2, rel=1e-7, abs=0)


@pytest.mark.parametrize("model", [LBA, CONFLICT], ids=["lba", "conflict"])
@pytest.mark.parametrize("congruency", [-1, 0, 1])
def test_compute_likelihoods_matches_simulate_at_random_parameters(model, congruency):
    rng, count = np.random.default_rng([7, congruency + 1]), 20_000
    values = {parameter.name: rng.uniform(*parameter.plausible_range) for parameter in model.parameters}
    unit = np.zeros(count, int)
    time, is_correct = model.simulate(
        {name: np.array([value]) for name, value in values.items()},
        unit,
        unit + float(congruency),
        rng.random((count, model.uniform_count)),
    )
    grid = np.linspace(0, 2, 1001)
    error, correct, either, survival = (
        compute_likelihoods(model, values, congruency, grid, outcome)
        for outcome in (LOWER, UPPER, UNCODED, UNDECIDED)
    )
    cdfs = integrate.cumulative_trapezoid([error, correct], grid, initial=0)
    for cdf, times in zip(cdfs, (time[~is_correct], time[is_correct]), strict=True):
        assert np.sort(times).searchsorted(grid) / count == pytest.approx(cdf, abs=1.95 / count**0.5)
    assert either == pytest.approx(error + correct) and survival == pytest.approx(1 - sum(cdfs), abs=1e-3)


@pytest.mark.parametrize("task", ["cce", "acce"])
def test_choice_agent_matches_sample_of_its_likelihood(subject_simulator, task):
    settings = {"agent": {"model": "lba", "spread": {}, "parameters": {"distractor_rate": 2}}}
    (tables,) = subject_simulator(task, settings, (1,), trials_only=True)
    trials = tables.trials.query("status == 'ok'").assign(subject="1").reset_index(drop=True)
    likelihood = make_likelihood("lba", trials, np.zeros(len(trials), bool))
    values = {"contaminant_rate": np.zeros(len(trials)), "distractor_rate": np.full(len(trials), 2.0)}
    sampled = likelihood.sample(values, np.random.default_rng(1))
    assert pickle.loads(pickle.dumps(likelihood.data.held)) == likelihood.data.held
    assert pickle.loads(pickle.dumps(type(likelihood))) is type(likelihood)
    is_congruent = trials["congruent"].to_numpy(bool)
    times = trials["response_time"].to_numpy(float)
    assert stats.mannwhitneyu(times[is_congruent], times[~is_congruent], alternative="less").pvalue < 0.001
    for mask in (is_congruent, ~is_congruent):
        assert stats.ks_2samp(times[mask], sampled["response_time"][mask], nan_policy="omit").pvalue > 0.005


def test_log_likelihoods_treat_guesses_and_misses_alike_in_all_models():
    columns = {"subject": "1", "response_time": [0.001, 0.5, np.nan], "correct": [True, False, None]}
    for name in ("diffusion", "conflict", "lba"):
        likelihood = make_likelihood(name, pd.DataFrame(columns), np.array([False, False, True]))
        values = {parameter.name: parameter.full_prior.centre for parameter in likelihood.parameters}
        values["contaminant_rate"] = 0.08
        scores = likelihood.log_likelihoods({key: np.full(3, value) for key, value in values.items()})
        assert np.exp(scores[[0, 2]]) == pytest.approx([0.04 / (2 * 2.5), 0.04], rel=0.02)
        assert not {"amplitude", "distractor_rate"} & values.keys()


@pytest.mark.parametrize("name", ["conflict", "lba"])
@pytest.mark.parametrize("has_congruency", [True, False])
def test_make_gradient_function_matches_finite_differences(name, has_congruency):
    rng = np.random.default_rng(3)
    unanswered, mask = np.arange(40) % 10 == 0, np.arange(40) % 7 > 0
    columns = {"subject": "1", "response_time": np.where(unanswered, np.nan, rng.uniform(0.3, 0.8, 40))}
    columns |= {"correct": rng.choice([1, 1, 0, np.nan], 40), "response_timeout_s": 0.8}
    trials = pd.DataFrame(columns | ({"congruent": rng.random(40) < 0.5} if has_congruency else {}))
    likelihood = make_likelihood(name, trials, unanswered)
    names = [parameter.name for parameter in likelihood.parameters]
    point = np.array([[rng.uniform(*parameter.plausible_range) for parameter in likelihood.parameters]])

    def compute_total(point):
        return likelihood.log_likelihoods(dict(zip(names, point.T.repeat(40, 1), strict=True)))[mask].sum()

    total, gradient = likelihood.make_gradient_function(mask)(point)
    assert total == pytest.approx(compute_total(point))
    assert gradient[0] == pytest.approx(derivatives(compute_total, point, 1e-6), rel=2e-3)
