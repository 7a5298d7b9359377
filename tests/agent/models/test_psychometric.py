"""Tests of the agents whose yes/no answers depend on one sensed asynchrony."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from yokelab.agent import Observations
from yokelab.dataset import import_tables
from yokelab.fitting.likelihood.candidates import CandidateModel
from yokelab.fitting.likelihood.maximum import maximize_from_starts
from yokelab.fitting.study_protocol import resolve_battery
from yokelab.numerics import derivatives
from yokelab.paradigms import InputError
from yokelab.runner import load_protocol
from yokelab.simulation.unmodeled import find_unmodeled_measures

LEVELS = [-0.3, -0.1, 0, 0.2]
SHIFTED = {"location_s": 0.1, "sd_s": 0.15, "guess_rate": 0.02, "lapse_rate": 0.2}


def make_likelihood(protocol, trials):
    unit = np.zeros(len(trials), int)
    data = Observations(trials, unit, protocol.paradigm.settings, protocol.parameters, unit > 0)
    return protocol.agent.Likelihood(data)


@pytest.mark.parametrize(
    ("model", "task", "measure", "factor", "overrides"),
    [
        ("psychometric_window", "rhi-window", "owned", "delay_s", {"rhi.duration_s": 2}),
        ("psychometric_falling", "temporal-order", "touch_first", "delay_s", {}),
        ("psychometric_rising", "rhi-2afc", "chose_right", "lag_s", {"rhi_2afc.taps": 1}),
        ("bayesian_observer", "simultaneity", "simultaneous", "delay_s", {}),
        ("fixed_criterion", "simultaneity", "simultaneous", "delay_s", {}),
    ],
)
def test_chance_of_yes_matches_simulated_answers(subject_simulator, model, task, measure, factor, overrides):
    agent = {"model": model, "spread": {}, "parameters": SHIFTED if "psychometric" in model else {}}
    factors = {factor: LEVELS} | ({"position": ["right"]} if measure == "owned" else {})
    settings = overrides | {"agent": agent, "design.factors": factors, "design.repetitions": 120}
    (tables,) = subject_simulator(task, settings, (1,), trials_only=True)
    trials = tables.trials.query("not practice")
    likelihood = make_likelihood(load_protocol(task, settings), trials)
    cells = trials.assign(expected=likelihood.chance_of_yes({})).groupby(factor)[[measure, "expected"]].mean()
    observed, expected = cells.to_numpy(float).T
    assert likelihood.measure == measure and np.ptp(expected) > 0.3
    assert stats.chi2.sf(120 * np.sum((observed - expected) ** 2 / (expected * (1 - expected))), 4) > 0.005


def test_bayesian_likelihood_ignores_position_for_simultaneity():
    protocol = load_protocol("simultaneity", {"agent.model": "bayesian_observer"})
    likelihood = make_likelihood(protocol, pd.DataFrame({"simultaneous": [True], "delay_s": [0.3]}))
    ratio = (0.348 / 0.116) ** 2
    criterion_s = 0.116 * np.sqrt((1 + 1 / ratio) * (2 * np.log(4) + np.log1p(ratio)))
    expected = 0.04 + 0.92 * np.diff(stats.norm.cdf([-criterion_s, criterion_s], 0.3, 0.116))
    assert likelihood.chance_of_yes({}) == pytest.approx(expected)
    assert list(find_unmodeled_measures(protocol)) == ["response_time"]


@pytest.mark.parametrize(("delays", "message"), [([-200, 0, 200], "in seconds"), ([0, 0, 0.2], "needs 3")])
def test_curve_likelihood_rejects_unusable_delays(delays, message):
    protocol = load_protocol("simultaneity", {"agent.model": "psychometric_window"})
    with pytest.raises(InputError, match=message):
        make_likelihood(protocol, pd.DataFrame({"simultaneous": True, "delay_s": delays}))


@pytest.mark.parametrize("model", ["psychometric_window", "bayesian_observer"])
def test_make_gradient_function_matches_trials_of_each_unit(model):
    protocol, rng = load_protocol("simultaneity", {"agent.model": model}), np.random.default_rng(4)
    trials = pd.DataFrame({"simultaneous": rng.random(60) < 0.5, "delay_s": rng.choice(LEVELS, 60)})
    unit, mask = np.arange(60) // 20, rng.random(60) < 0.8
    data = Observations(trials, unit, protocol.paradigm.settings, protocol.parameters, unit < 0)
    likelihood = protocol.agent.Likelihood(data)
    point = np.column_stack(
        [rng.uniform(*parameter.plausible_range, 3) for parameter in likelihood.parameters]
    )

    def compute_totals(point):
        values = {parameter.name: point[unit, index] for index, parameter in enumerate(likelihood.parameters)}
        return np.bincount(unit, mask * likelihood.log_likelihoods(values))

    totals, gradient = likelihood.make_gradient_function(mask)(point)
    assert totals == pytest.approx(compute_totals(point))
    assert gradient == pytest.approx(derivatives(compute_totals, point, 1e-6).T, rel=1e-3)


def test_fixed_criterion_starts_find_maximum_of_subject_who_rarely_says_yes():
    protocol = load_protocol("simultaneity", {"agent.model": "fixed_criterion"})
    delays = np.repeat([-0.5, -0.35, -0.2, -0.1, 0, 0.1, 0.2, 0.35, 0.5], 16)
    trials = pd.DataFrame({"simultaneous": np.arange(144) % 24 == 0, "delay_s": delays})
    candidate = CandidateModel("fixed_criterion", make_likelihood(protocol, trials), "none")
    maximum = maximize_from_starts(candidate, list(map(candidate.to_point, candidate.likelihood.starts())))
    constant_log_likelihood = stats.bernoulli.logpmf(trials["simultaneous"], 1 / 24).sum()
    assert candidate.compute_log_likelihoods(maximum.point).sum() > constant_log_likelihood - 1


def test_resolve_battery_selects_task_of_renamed_answer(tmp_path):
    table = pd.DataFrame({"subject": 1, "delay_s": LEVELS * 2, "yes": [0, 1, 1, 0, 0, 0, 1, 1]})
    table.to_csv(tmp_path / "answers.csv", index=False)
    dataset = import_tables(tmp_path / "answers.csv", "yesno", tmp_path / "data", factors=["delay_s"])
    for measure, task in {"owned": "rhi", "simultaneous": "simultaneity"}.items():
        battery = resolve_battery("bayesian_observer", dataset, None, {}, {"yes": measure})
        declaration = battery.get_task(None).declaration
        assert declaration.task == task and measure in declaration.columns
