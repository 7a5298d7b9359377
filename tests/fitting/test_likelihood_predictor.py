"""Tests of the predictive distributions of a fit by likelihood, on a linear model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from yokelab.agent import YesNoLikelihood
from yokelab.fitting.cells import FitData
from yokelab.fitting.design import match_protocol_to_data
from yokelab.fitting.job import Job
from yokelab.fitting.likelihood.estimates import fit_by_likelihood
from yokelab.runner import load_protocol

from .test_estimates import TRIAL_COUNT, LinearAgent, LinearLikelihood, simulate_linear_study


class SampledLinearAgent(LinearAgent):
    class Likelihood(LinearLikelihood):
        def sample(self, values, rng):
            return {"drift_cm": rng.normal(self.compute_means(values))}


def compute_subject_means(samples):
    return samples["drift_cm"].reshape(len(samples["drift_cm"]), -1, TRIAL_COUNT).mean(axis=2)


def test_sample_replicates_has_between_subject_variance_of_data():
    data, protocol, means, _ = simulate_linear_study(20, SampledLinearAgent)
    replicated = compute_subject_means(fit_by_likelihood(data, protocol, Job()).predictor.sample_replicates())
    assert replicated.mean() == pytest.approx(means.mean(), abs=0.03)
    assert replicated.std() == pytest.approx(means.std(ddof=1), rel=0.05)
    assert abs(np.corrcoef(replicated.mean(axis=0), means)[0, 1]) < 0.6


def test_held_out_samples_do_not_depend_on_held_out_values():
    data, protocol, *_ = simulate_linear_study(10, SampledLinearAgent)
    shifted = replace(data, trials=data.trials.copy())
    shifted.trials.loc[0, "drift_cm"] += 30
    first, second = (fit_by_likelihood(study, protocol, Job()).predictor for study in (data, shifted))
    for method in ("sample_held_out_subjects", "sample_held_out_trials"):
        changes = (getattr(second, method)()["drift_cm"] - getattr(first, method)()["drift_cm"]).mean(axis=0)
        assert abs(changes[0]) < 0.015 and np.abs(changes).max() > 0.05  # a leak would be 30 / 400


@pytest.mark.parametrize("goes_in_turn", [False, True])
def test_predictor_simulates_agent_if_likelihood_has_no_sampler(monkeypatch, goes_in_turn):
    """Two subjects with opposite answers get their own fitted parameters in the simulation."""
    rows = [
        (name, delay, (trial > 0) == (name == "yes"))
        for name in ("yes", "no")
        for delay in (0.2, 0.3)
        for trial in range(12)
    ]
    trials = pd.DataFrame(rows, columns=["subject", "delay_s", "owned"])
    overrides = {"agent.model": "fixed_criterion", "rhi.duration_s": 2, "design.factors.visual_noise": [0]}
    protocol = load_protocol("rhi-window", overrides)
    data = FitData(trials, protocol.declaration, protocol.sections.analysis.exclusions)
    protocol = match_protocol_to_data(protocol, data, imported=True)
    predictor = fit_by_likelihood(data, protocol, Job(), share="none").predictor
    expected = predictor.sample_held_out_trials()["owned"].reshape(-1, 2, 24).mean(axis=(0, 2))
    monkeypatch.setattr(YesNoLikelihood, "sample", lambda *_: None)
    monkeypatch.setattr("yokelab.fitting.likelihood.predictor.count_copies", lambda *_: 10)
    monkeypatch.setattr(type(protocol), "goes_in_turn", goes_in_turn)
    simulated = replace(predictor).sample_held_out_trials()["owned"].reshape(10, 2, 24).mean(axis=(0, 2))
    assert simulated == pytest.approx(expected, abs=0.08) and simulated[0] > simulated[1] + 0.5
