"""Tests of the scoring rule and the baselines, against their theoretical values."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from yokelab.fitting.baselines import compute_baseline_losses
from yokelab.fitting.calibration import find_calibration_sources
from yokelab.fitting.cells import FitData
from yokelab.fitting.job import Job
from yokelab.fitting.likelihood.estimates import fit_by_likelihood
from yokelab.fitting.scoring import TrialScorer, compute_crps, compute_empirical_crps, score_predictor
from yokelab.runner import load_protocol

from .test_estimates import simulate_linear_study
from .test_likelihood_predictor import SampledLinearAgent


@pytest.mark.parametrize("sample_count", [2, 8])
def test_compute_crps_is_unbiased_for_few_samples(sample_count):
    rng = np.random.default_rng(1)
    samples, observed = rng.normal(size=(sample_count, 40_000)), rng.normal(size=40_000)
    assert compute_crps(samples, observed).mean() == pytest.approx(np.pi**-0.5, abs=0.01)
    answers = (rng.random(samples.shape) < 0.3).astype(float)
    assert compute_crps(answers, np.ones(40_000)).mean() == pytest.approx(0.7**2, abs=0.01)


@given(st.lists(st.floats(-100, 100), min_size=1, max_size=8), st.floats(-200, 200))
def test_compute_empirical_crps_equals_definition(values, observed):
    pool = np.array(values)
    expected = np.abs(pool - observed).mean() - np.abs(pool - pool[:, None]).mean() / 2
    assert compute_empirical_crps(pool, np.array([observed]))[0] == pytest.approx(expected, abs=1e-9)
    padded = np.append(pool, np.nan)[:, None]
    assert compute_crps(padded, np.array([observed]), is_fair=False)[0] == pytest.approx(expected, abs=1e-9)


def test_compute_losses_scores_errors_misses_and_omissions():
    trials = pd.DataFrame(
        {
            "subject": ["a"] * 4 + ["b"],
            "status": ["ok", "ok", "miss", "ok", "ok"],
            "response_time": [0.4, 0.5, np.nan, 0.9, 0.6],
            "correct": pd.array([True, False, None, True, True], "boolean"),
        }
    )
    protocol = load_protocol("acce")
    data = FitData(trials, protocol.declaration, protocol.sections.analysis.exclusions)
    samples = {"response_time": [0.5, 0.5, 0.5, np.nan, np.nan], "correct": [1, 1, 1, np.nan, np.nan]}
    losses = TrialScorer(data).compute_losses(
        {name: np.tile(values, (2, 1)) for name, values in samples.items()}
    )
    np.testing.assert_allclose(losses["response_time"], [0.1, np.nan, np.nan, 0.5, np.nan])
    np.testing.assert_allclose(losses["correct"], [0, 1, np.nan, 1, np.nan])
    np.testing.assert_allclose(losses["miss"], [0, 0, 1, 1, np.nan])


def test_score_predictor_prefers_own_trials_to_other_subjects():
    data, protocol, *_ = simulate_linear_study(8, SampledLinearAgent)
    scores = score_predictor(fit_by_likelihood(data, protocol, Job()).predictor, data)
    assert scores.index.tolist() == data.subjects
    assert scores["trials", "drift_cm"].sum() > scores["subjects", "drift_cm"].sum() > -len(data.trials)


def make_two_cell_data(protocol_name, measure, draw_values, subject_count=200, trial_count=10):
    """Return data in which `draw_values` maps each trial's subject index and sign to its value."""
    subject = np.repeat(np.arange(subject_count), trial_count)
    sign = np.resize([-1, 1], len(subject))
    columns = {"subject": subject.astype(str), "stimulation": np.where(sign > 0, "sync", "async")}
    protocol = load_protocol(protocol_name)
    trials = pd.DataFrame(columns | {measure: draw_values(subject, sign)})
    return FitData(trials, protocol.declaration, protocol.sections.analysis.exclusions)


def test_compute_baseline_losses_matches_theory_for_normal_data():
    """A calibrated normal prediction has an expected CRPS of its SD divided by the square root of π."""
    rng = np.random.default_rng(5)
    levels = special.ndtri((np.arange(200) + 0.5) / 200)
    data = make_two_cell_data("rhi", "drift_cm", lambda i, sign: sign + levels[i] + rng.normal(size=len(i)))
    losses = compute_baseline_losses(TrialScorer(data), ["drift_cm"])
    expected_variances = {
        ("grand_mean", "subjects"): 3,
        ("cell_means", "subjects"): 2,
        ("cell_means", "trials"): 2,
        ("mixed_model", "subjects"): 2,
        ("mixed_model", "trials"): 1 + 1 / (1 + 8),  # the level is learned from eight trials
    }
    for key, variance in expected_variances.items():
        assert losses[key]["drift_cm"].mean() == pytest.approx((variance / np.pi) ** 0.5, rel=0.035)


def test_compute_baseline_losses_matches_brier_scores_for_yes_no_data():
    rng = np.random.default_rng(6)
    probability = special.expit(np.add.outer(1.5 * special.ndtri((np.arange(20) + 0.5) / 20), [-1, 1]))
    data = make_two_cell_data(
        "rhi-window", "owned", lambda i, sign: rng.random(len(i)) < probability[i, (sign + 1) // 2], 20, 100
    )
    losses = {
        key: part["owned"].mean()
        for key, part in compute_baseline_losses(TrialScorer(data), ["owned"]).items()
    }
    means = probability.mean(axis=0)
    assert losses["grand_mean", "subjects"] == pytest.approx(0.25, abs=0.005)
    assert losses["cell_means", "subjects"] == pytest.approx(np.mean(means * (1 - means)), abs=0.01)
    assert losses["mixed_model", "subjects"] == pytest.approx(losses["cell_means", "subjects"], abs=0.002)
    assert losses["mixed_model", "trials"] == pytest.approx(
        np.mean(probability * (1 - probability)), abs=0.01
    )


def test_compute_baseline_losses_accepts_constant_cells_and_one_subject():
    for subject_count in (1, 6):
        data = make_two_cell_data("rhi", "drift_cm", lambda _, sign: 1.0 * sign, subject_count)
        losses = compute_baseline_losses(TrialScorer(data), ["drift_cm"])
        assert (("cell_means", "subjects") in losses) == (subject_count > 1)
        assert losses["mixed_model", "trials"]["drift_cm"] == pytest.approx(0)
        assert losses["grand_mean", "trials"]["drift_cm"] == pytest.approx(0.5)


def test_find_calibration_sources_recognizes_only_published_data(reference_directory):
    counts = pd.read_csv(reference_directory / "human/dangelo2026.csv").query("task == 'ownership'")
    trials = counts.loc[counts.index.repeat(counts["n_trials"])]
    trials = trials.assign(owned=trials.groupby(level=0).cumcount() < trials["yes"]).reset_index(drop=True)
    trials = trials.assign(subject=trials["subject"].astype(str), delay_s=-trials["asynchrony_ms"] / 1000)
    protocol = load_protocol("rhi-window", {"agent.model": "embodied"})
    data = FitData(trials, protocol.declaration, protocol.sections.analysis.exclusions)
    (source,) = find_calibration_sources(protocol.agent, data)
    assert source.startswith("D’Angelo")
    assert not list(find_calibration_sources(SampledLinearAgent, data))
    other = replace(data, trials=trials.assign(owned=trials["owned"] & (trials.index % 15 > 0)))
    assert not list(find_calibration_sources(protocol.agent, other))
