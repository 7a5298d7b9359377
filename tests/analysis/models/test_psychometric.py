import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from yokelab.analysis import fit_psychometric
from yokelab.analysis.models.psychometric.individual import estimate_curve_scores
from yokelab.analysis.reporting.content import Finding, Table
from yokelab.analysis.reporting.group_building import build_groups
from yokelab.analysis.reporting.sections import psychometric
from yokelab.paradigms.declaration import Curve
from yokelab.runner import run
from yokelab.support.errors import InputError

DELAYS = np.array([-0.5, -0.3, -0.15, 0, 0.15, 0.3, 0.5])


def simulate_responses(probability, x, seed=0, **columns):
    return pd.DataFrame({"x": x, "yes": np.random.default_rng(seed).random(len(x)) < probability, **columns})


def compute_window_probability(x, center, width):
    return 0.05 + 0.85 * 0.5 ** ((2 * (x - center) / width) ** 2)


@pytest.mark.parametrize(("shape", "sign"), [("rising", 1), ("falling", -1)])
@pytest.mark.parametrize("unit", [1e-3, 1e3])
def test_fit_psychometric_recovers_parameters_at_any_scale(shape, sign, unit):
    x = np.repeat(np.arange(1.0, 10), 2000)
    fit = fit_psychometric(
        simulate_responses(0.1 + 0.85 * stats.norm.cdf(sign * (x - 4.4) / 1.2), x * unit), "yes", "x", shape
    )
    true_parameters = {
        "threshold": 4.4 * unit,
        "width": 3.29 * 1.2 * unit,
        "guess_rate": 0.1,
        "lapse_rate": 0.05,
    }
    assert fit.parameters == pytest.approx(true_parameters, rel=0.15)
    assert fit.parameters["threshold"] == pytest.approx(4.4 * unit, rel=0.02)
    assert fit.predict([fit.parameters["threshold"]])[0] == pytest.approx(0.525, abs=0.01)
    assert fit.flags == ()


def test_fit_psychometric_single_subject_intervals_cover_true_values():
    x = np.repeat(np.arange(1.0, 8), 40)
    probability = 0.5 + 0.48 * stats.norm.cdf(x - 4)
    fits = [
        fit_psychometric(simulate_responses(probability, x, seed), "yes", "x", guess_rate=0.5)
        for seed in range(60)
    ]
    for name, true_value in {"threshold": 4, "width": 3.29}.items():
        assert np.mean([fit.intervals[name][0] < true_value < fit.intervals[name][1] for fit in fits]) >= 0.87
    errors = [np.diff(fit.intervals["threshold"])[0] / 3.92 for fit in fits]
    assert np.median(errors) == pytest.approx(np.std([fit.parameters["threshold"] for fit in fits]), rel=0.3)
    assert fits[0].parameters["guess_rate"] == 0.5


@pytest.mark.parametrize("paired", [True, False])
def test_fit_psychometric_tests_window_differences_over_subjects(paired):
    subject, is_wide, x = (grid.ravel() for grid in np.meshgrid(range(12), [0, 1], np.repeat(DELAYS, 60)))
    centers = np.random.default_rng(1).normal(0.05, 0.06, 12)
    trials = simulate_responses(
        compute_window_probability(x, centers[subject], 0.4 + 0.2 * is_wide),
        x,
        noise=np.array(["low", "more"])[is_wide],
    )
    fit = fit_psychometric(
        trials.assign(subject=subject + (0 if paired else 12 * is_wide)), "yes", "x", "window", by="noise"
    )
    low, high = fit.intervals["centre[low]"]
    assert (high - low) / 2 == pytest.approx(2.2 * stats.sem(centers), rel=0.3)
    center_difference, width = fit.differences.to_dict("records")
    assert (width["first"], width["second"]) == ("more", "low")
    assert width["estimate"] == pytest.approx(0.2, abs=0.04)
    assert width["p"] < 0.001 and center_difference["p"] > 0.05
    assert (width["df"] == 11) == paired
    assert (center_difference["high"] - center_difference["low"] < high - low) == paired
    assert np.corrcoef(fit.subjects["centre"][:12], centers)[0, 1] > 0.9
    lines = fit.plot(Figure().subplots()).lines
    for curve, points, condition in zip(lines[:2], lines[2:4], fit.curves, strict=True):
        assert curve.get_ydata() == pytest.approx(fit.predict(curve.get_xdata(), condition))
        assert points.get_ydata().tolist() == fit.cells.query("condition == @condition")["observed"].tolist()
    assert json.loads(fit.to_json())["intervals_over"] == "subjects"


@pytest.mark.parametrize(
    ("repetitions", "cause"), [(2, "trials are too few"), (20, "follow no window curve")]
)
def test_estimate_curve_scores_blames_trial_count_only_if_small(repetitions, cause):
    x, yes = np.repeat(np.arange(-2.0, 3), repetitions), np.arange(5.0 * repetitions) % 2
    assert cause in estimate_curve_scores(x, yes, Curve(shape="window", factor="x"))[0]["width"].cause


STIMULUS_LEVELS = np.repeat(np.arange(7.0), 100)


@pytest.mark.parametrize(
    ("probability", "flag"),
    [
        (0.5, "follow no rising curve"),
        (1.0, "follow no rising curve"),
        (stats.norm.cdf(3 - STIMULUS_LEVELS), "follow no rising curve"),
        (STIMULUS_LEVELS > 3, "Under two levels"),
        (np.array([0, 0.5, 0.1, 0.5, 0.9, 0.5, 1])[STIMULUS_LEVELS.astype(int)], "Misfit"),
    ],
)
def test_fit_psychometric_flags_unreliable_curves(probability, flag):
    assert flag in " ".join(
        fit_psychometric(simulate_responses(probability, STIMULUS_LEVELS), "yes", "x").flags
    )


def test_fit_psychometric_pools_staircase_levels_in_cells():
    x = np.random.default_rng(1).normal(size=500)
    trials = simulate_responses(stats.norm.cdf(x), x)
    trials.loc[:4, "x"] = np.nan
    fit = fit_psychometric(trials, "yes", "x")
    assert (len(fit.cells), fit.cells["n"].sum(), fit.n_dropped) == (12, 495, 5)
    assert fit.parameters["threshold"] == pytest.approx(0, abs=0.4)


def test_fit_psychometric_handles_subject_specific_levels():
    x = np.random.default_rng(0).uniform(-1, 1, 600)
    x[::200] = -1
    x[1::200] = 1
    trials = simulate_responses(stats.norm.cdf(3 * x), x, subject=np.arange(600) // 200)
    fit = fit_psychometric(trials, "yes", "x")
    individual_thresholds = [
        fit_psychometric(subject_rows, "yes", "x").parameters["threshold"]
        for _, subject_rows in trials.groupby("subject")
    ]
    assert fit.subjects["threshold"].tolist() == pytest.approx(individual_thresholds, abs=1e-4)
    low, high = fit.intervals["threshold"]
    jackknife_samples = [trials[trials["subject"] != subject] for subject in range(3)]
    error = 2**0.5 * np.std(
        [fit_psychometric(sample, "yes", "x").parameters["threshold"] for sample in jackknife_samples]
    )
    assert (high - low) / 2 == pytest.approx(stats.t.ppf(0.975, 2) * error, rel=0.01)


def test_report_fits_window_to_ownership_over_delay(tmp_path):
    overrides = {
        "agent.model": "bayesian_observer",
        "design.factors.visual_noise": [0, 0.5],
        "rhi.duration_s": 4,
    }
    group = build_groups([run("rhi-window", tmp_path, subjects=4, overrides=overrides)], {})[0]
    items = list(psychometric.describe_group(group))
    tables = {item.name: item.rows for item in items if isinstance(item, Table)}
    expected_fit = fit_psychometric(group.trials, "owned", "delay_s", "window", by="visual_noise")
    np.testing.assert_allclose(tables["owned-curve"]["estimate"], expected_fit.table["estimate"])
    assert "formed a window" in next(item.text for item in items if isinstance(item, Finding))


@pytest.mark.parametrize(
    ("overrides", "options", "message"),
    [
        ({"x": STIMULUS_LEVELS % 2}, {}, "3 levels of 'x'"),
        ({"yes": STIMULUS_LEVELS}, {}, "true or false"),
        ({"half": STIMULUS_LEVELS > 4}, {"by": "half"}, "there are 2 in condition “True”"),
        ({}, {"shape": "bell"}, "rising, falling, window"),
        ({}, {"guess_rate": 0.6, "lapse_rate": 0.5}, "less than 1"),
    ],
)
def test_fit_psychometric_rejects_invalid_input(overrides, options, message):
    with pytest.raises(InputError, match=message):
        fit_psychometric(simulate_responses(0.5, STIMULUS_LEVELS).assign(**overrides), "yes", "x", **options)
