import json

import numpy as np
import pandas as pd
import pytest

from yokelab.analysis import fit_conflict, fit_conflict_by_subject, sample_conflict
from yokelab.analysis.models.conflict.problem import to_point
from yokelab.analysis.models.diffusion.problem import DiffusionProblem
from yokelab.analysis.reporting.content import Figure, Finding, ReportWarning, Table
from yokelab.analysis.reporting.group_building import build_groups
from yokelab.analysis.reporting.sections import diffusion
from yokelab.dataset import import_tables
from yokelab.models.conflict import CONFLICT
from yokelab.numerics import wiener_cdf, wiener_sample
from yokelab.numerics.conflict import compute_conflict_densities, compute_decision_probabilities
from yokelab.numerics.differences import derivatives
from yokelab.support.errors import InputError

TRUE_PARAMETERS = {
    "a": 0.9,
    "v": 4.5,
    "amplitude": 0.15,
    "tau_s": 0.12,
    "shape": 2.0,
    "start_shape": 3.0,
    "non_decision_s": 0.32,
    "non_decision_sd_s": 0.03,
}
PAPER_NOISE = 4 * np.sqrt(1000)
DMCFUN_PARAMETERS = dict(
    zip(
        TRUE_PARAMETERS,
        [112.8 / PAPER_NOISE, 596 / PAPER_NOISE, 19.16 / PAPER_NOISE, 0.1224, 1.97, 2.88, 0.3226, 0.0282],
        strict=True,
    )
)


def test_compute_decision_probabilities_matches_wiener_cdf_without_pulse():
    probabilities = compute_decision_probabilities(
        np.array([list((TRUE_PARAMETERS | {"amplitude": 0, "v": 2}).values())]), 0.003, 400
    )[0, 0]
    starts = np.arange(0.0025, 1, 0.005)
    weights = (starts * (1 - starts)) ** 2
    times = 0.003 * np.arange(1, 401)
    for correct in (0, 1):
        exact = wiener_cdf(times[4::10, None], correct, 0.9, 2, w=starts) @ weights / weights.sum()
        np.testing.assert_allclose(np.cumsum(probabilities[correct])[4::10], exact, atol=1e-3)


@pytest.mark.parametrize("congruent", [0, 1])
def test_compute_conflict_densities_matches_simulation(congruent):
    rng = np.random.default_rng(congruent)
    trial_count, step = 20000, 0.001
    evidence = 0.9 * rng.beta(3, 3, trial_count)
    # Corrects for boundary crossings between steps (Broadie, Glasserman and Kou 1997).
    margin = 0.5826 * np.sqrt(step)
    times, correct = [], []
    for t in np.arange(step / 2, 1.5, step):
        pulse_derivative = 0.15 * np.exp(-t / 0.12) * (t * np.e / 0.12) * (1 / t - 1 / 0.12)
        evidence += (4.5 + (2 * congruent - 1) * pulse_derivative) * step + np.sqrt(step) * rng.normal(
            size=len(evidence)
        )
        ended = (evidence < margin) | (evidence > 0.9 - margin)
        times += [t] * ended.sum()
        correct += list(evidence[ended] > 0.45)
        evidence = evidence[~ended]
    rt = np.array(times) + rng.normal(0.32, 0.03, len(times))
    densities = compute_conflict_densities(np.array([list(TRUE_PARAMETERS.values())]), 0.003, 400)[
        0, congruent
    ]
    for boundary in (0, 1):
        simulated = (
            np.searchsorted(np.sort(rt[np.equal(correct, boundary)]), 0.003 * (np.arange(400) + 0.5))
            / trial_count
        )
        np.testing.assert_allclose(
            np.cumsum(densities[boundary]) * 0.003, simulated, atol=0.011 if boundary else 0.006
        )


@pytest.mark.parametrize(("tau_s", "slope_sign"), [(0.03, -1), (0.2, 1)])
def test_fit_conflict_recovers_falling_and_rising_delta_plots(tau_s, slope_sign):
    true_parameters = TRUE_PARAMETERS | {"tau_s": tau_s}
    trials = sample_conflict(20000, **true_parameters)
    fit = fit_conflict(trials, contaminant_rate=0)
    assert fit.flags == ()
    assert fit.parameters == pytest.approx(true_parameters, rel=0.2)
    for table in (trials, fit.sample(20000, seed=1)):
        fast, slow = (
            table.query("correct")
            .groupby("congruent")["response_time"]
            .quantile([0.2, 0.8])
            .unstack()
            .T.to_numpy()
        )
        assert np.sign((slow[0] - slow[1]) - (fast[0] - fast[1])) == slope_sign
    assert json.loads(fit.to_json())["paper_units"]["tau_ms"] == pytest.approx(1000 * tau_s, rel=0.2)


@pytest.mark.parametrize("late_s", [60, 600])
def test_fit_conflict_treats_late_outlier_as_contaminant(late_s):
    trials = sample_conflict(600, **TRUE_PARAMETERS | {"non_decision_sd_s": 0.02})
    trials.loc[0, "response_time"] = 5.0
    expected = fit_conflict(trials).parameters
    trials.loc[0, "response_time"] = late_s
    fit = fit_conflict(trials)
    assert fit.estimate_flags == ()
    for name in ("a", "v", "non_decision_s", "non_decision_sd_s"):
        assert fit.parameters[name] == pytest.approx(expected[name], rel=0.1)


def test_compute_conflict_densities_is_independent_of_batch_size():
    rows = np.array(list(TRUE_PARAMETERS.values())) * np.random.default_rng(0).uniform(0.8, 1.2, (11, 8))
    individual_densities = [compute_conflict_densities(row[None], 0.004, 300)[0] for row in rows]
    np.testing.assert_allclose(compute_conflict_densities(rows, 0.004, 300), individual_densities, atol=1e-4)


@pytest.mark.parametrize("deadline_s", [np.inf, 0.5])
@pytest.mark.parametrize("fixed", [{}, {"v": 4.0, "non_decision_s": 0.3}])
def test_conflict_problem_gradient_matches_finite_differences(fixed, deadline_s):
    problem = fit_conflict(
        sample_conflict(200, **TRUE_PARAMETERS), fixed=fixed, deadline_s=deadline_s
    ).problem
    point = to_point(np.array(list(TRUE_PARAMETERS.values())))
    expected = derivatives(lambda point: -problem.counts @ problem.compute_scores(point)[0], point)
    np.testing.assert_allclose(problem.compute_cost(point)[1], expected[problem.free], rtol=1e-3, atol=0.01)


def test_fit_conflict_aligns_subjects_of_different_speed():
    subject_trials = [
        sample_conflict(600, seed, **TRUE_PARAMETERS | {"non_decision_s": 0.22 + 0.04 * seed}).assign(
            subject=seed
        )
        for seed in range(6)
    ]
    trials = pd.concat([*subject_trials, subject_trials[0].head(3).assign(subject=9)])
    fit = fit_conflict(trials, contaminant_rate=0)
    assert fit.parameters["non_decision_sd_s"] == pytest.approx(0.03, abs=0.005)
    low, high = fit.intervals["non_decision_s"]
    assert (high - low) / 2 == pytest.approx(2.571 * 0.04 * np.std(range(6), ddof=1) / np.sqrt(6), rel=0.25)
    assert "subject 9" in fit.flags[-1]
    subject_fits = fit_conflict_by_subject(trials)
    np.testing.assert_allclose(subject_fits.table["non_decision_s"], 0.22 + 0.04 * np.arange(6), atol=0.025)
    assert "Subject 9" in subject_fits.flags[0]


def test_fit_conflict_fits_flanker_data_better_than_dmcfun(reference_directory):
    subject_trials = pd.read_csv(reference_directory / "human/flanker.csv").query("outlier == 0")
    trials = subject_trials.assign(
        response_time=subject_trials["RT"] / 1000, correct=1 - subject_trials["Error"]
    )
    fit = fit_conflict(trials.assign(congruent=subject_trials["Comp"] == "comp"), subject="Subject")
    times = pd.read_csv(reference_directory / "human/flanker_expected_delta.csv")[
        ["meanIncomp", "meanComp"]
    ].T
    accuracy = pd.read_csv(reference_directory / "human/flanker_expected_caf.csv")[
        ["accPerIncomp", "accPerComp"]
    ].T

    def compute_errors(parameters):
        cells = [
            cell
            for _, cell in sample_conflict(100000, **parameters)
            .sort_values("response_time")
            .groupby("congruent")
        ]
        quantiles = [
            1000 * cell.query("correct")["response_time"].quantile(np.arange(1, 20) / 20) for cell in cells
        ]
        quintile_accuracies = [cell["correct"].to_numpy().reshape(5, -1).mean(axis=1) for cell in cells]
        return np.array(
            [
                np.mean((np.array(quantiles) - times.to_numpy()) ** 2),
                np.mean((quintile_accuracies - accuracy.to_numpy()) ** 2),
            ]
        )

    assert (compute_errors(fit.parameters) < compute_errors(DMCFUN_PARAMETERS)).all()


def build_diffusion_section(trials, directory):
    trials.rename(columns={"response_time": "rt"}).astype({"correct": int, "congruent": int}).to_csv(
        directory / "t.csv", index=False
    )
    dataset = import_tables([directory / "t.csv"], "rt", directory / "data", rt_unit="s")
    items = list(diffusion.describe_group(build_groups([dataset], {})[0]))
    texts = " ".join(item.text for item in items if isinstance(item, ReportWarning | Finding))
    return texts, {item.name: item.title for item in items if isinstance(item, Table | Figure)}


def test_report_selects_conflict_model_if_it_predicts_better(tmp_path):
    trials = sample_conflict(2400, **TRUE_PARAMETERS).assign(subject=np.arange(2400) // 600)
    texts, titles = build_diffusion_section(trials, tmp_path)
    assert "The conflict diffusion model predicted better" in texts
    assert "does not describe" not in texts
    assert titles["diffusion-check"] == "The conflict diffusion model against the data"


def test_report_selects_simple_ddm_if_it_generated_the_data(tmp_path, monkeypatch):
    # The report must not use the simple model's kernel, as compiling it takes seconds.
    monkeypatch.delattr(DiffusionProblem, "runs")
    congruent = np.arange(1200) % 2 == 0
    rt, correct = wiener_sample(np.random.default_rng(0).random((1200, 5)), 1.4, 1 + 1.5 * congruent, 0.3)
    trials = pd.DataFrame({"subject": np.arange(1200) // 300, "congruent": congruent, "correct": correct})
    texts, titles = build_diffusion_section(trials.assign(response_time=rt), tmp_path)
    assert "The plain diffusion model predicted better" in texts
    assert "does not describe" not in texts
    assert titles["diffusion"] == "Parameters of the diffusion model"


def test_report_warns_if_neither_diffusion_model_fits(tmp_path):
    trials = sample_conflict(1600, **TRUE_PARAMETERS).assign(subject=np.arange(1600) // 400)
    trials["response_time"] += 0.4 * (np.arange(1600) % 3 == 0)
    assert "does not describe these data" in build_diffusion_section(trials, tmp_path)[0]


@pytest.mark.parametrize(
    ("overrides", "options", "message"),
    [
        ({"congruent": True}, {}, "incongruent trials"),
        ({"congruent": "comp"}, {}, "must hold numbers"),
        ({"response_time": 400}, {}, "seconds"),
        ({"response_time": 0.4}, {}, "hardly vary"),
        ({}, {"fixed": {"tau": 0.1}}, "Did you mean 'tau_s'"),
        ({}, {"fixed": {"shape": 1}}, "must lie between"),
        ({}, {"subject": "person"}, "no column 'person'"),
    ],
)
def test_fit_conflict_rejects_invalid_input(overrides, options, message):
    with pytest.raises(InputError, match=message):
        fit_conflict(sample_conflict(100, **TRUE_PARAMETERS).assign(**overrides), **options)


def test_fit_conflict_flags_start_shape_at_bound():
    parameters = CONFLICT.defaults | {"start_shape": 1.5}
    trials = sample_conflict(1000, 2, **parameters)
    fixed = {name: value for name, value in parameters.items() if name != "start_shape"}
    fit = fit_conflict(trials, fixed=fixed | {"a": 1.3 * parameters["a"]})
    assert fit.parameters["start_shape"] == pytest.approx(1.5) and "At a bound: start_shape." in fit.flags
