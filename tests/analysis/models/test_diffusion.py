import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from yokelab.analysis import fit_diffusion, fit_diffusion_by_subject
from yokelab.analysis.models.diffusion.fitting import refit_without_st0
from yokelab.analysis.models.diffusion.maximum_likelihood import find_local_maximum
from yokelab.analysis.models.diffusion.starts import make_initial_point
from yokelab.benchmarks.diffusion import count_suboptimal_fits
from yokelab.numerics import minimise, wiener_cdf, wiener_log_pdf, wiener_sample
from yokelab.numerics.differences import derivatives
from yokelab.numerics.wiener_runs import evaluate_cost
from yokelab.support.errors import InputError

ALL_PARAMETERS = ("a", "v", "t0", "w", "sv", "sw", "st0")
TRUE_PARAMETERS = {"a": 1.5, "v": 1.2, "t0": 0.3, "w": 0.5}


def simulate_trials(trial_count, seed=0, **overrides):
    return wiener_sample(np.random.default_rng(seed).random((trial_count, 5)), **TRUE_PARAMETERS | overrides)


@pytest.mark.parametrize(("name", "free"), [("A", ALL_PARAMETERS[:4]), ("B", ALL_PARAMETERS)])
def test_fit_diffusion_reaches_best_known_likelihood(reference_directory, name, free):
    best_known_nll = pd.read_csv(reference_directory / f"diffusion/ddm_{name}_mle.csv", index_col="set")[
        "best_nll_any_tool"
    ]
    for index, rows in pd.read_csv(reference_directory / f"diffusion/ddm_{name}_data.csv").groupby("set"):
        fit = fit_diffusion(rows["rt"], rows["upper"], free, contaminant_rate=0)
        assert fit.converged
        assert fit.log_likelihood == pytest.approx(-best_known_nll[index], abs=0.01)
        assert fit.log_density(rows["rt"], rows["upper"]).sum() == pytest.approx(fit.log_likelihood, abs=1e-3)


@pytest.mark.parametrize(("model", "free"), [("wiener", ALL_PARAMETERS[:4]), ("full", ALL_PARAMETERS[:6])])
def test_fit_diffusion_reaches_published_objectives_on_human_data(reference_directory, model, free):
    trials = pd.read_csv(reference_directory / "human/rr98.csv").query("not outlier")
    for published in pd.read_csv(reference_directory / f"human/rr98_fits_{model}.csv").itertuples():
        rows = trials[(trials["id"] == published.id) & (trials["instruction"] == published.instruction)]
        by = {"v": pd.cut(rows["strength"], [-0.5, 10.5, 13.5, 16.5, 19.5, 32.5], labels=False)}
        data = rows["rt"], rows["response"] == "light"
        fit = fit_diffusion(*data, free, contaminant_rate=0, by=by)
        assert -fit.log_density(*data, by).sum() <= published.objective + 1e-5


@pytest.mark.parametrize("variation", [(0.8, 0.3, 0.1), (0.8, -0.3, 0.1), (0.8, 0.97, 0.1), (0, 0, 0)])
def test_diffusion_problem_gradient_matches_finite_differences(variation):
    problem = replace(fit_diffusion(*simulate_trials(100)).problem, compiled=False)
    point = np.array([1.4, 1.0, 0.28, 0.45, *variation])
    numeric = derivatives(lambda point: problem.compute_cost(point)[0], point)
    np.testing.assert_allclose(problem.compute_cost(point)[1], numeric, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("rate", [0, 0.02])
@pytest.mark.parametrize("trial_count", [17, 64, 301])
def test_fit_diffusion_simple_model_matches_full_model_without_variability(trial_count, rate):
    rt, upper = simulate_trials(trial_count, trial_count)
    terms = {"by": {"v": np.arange(trial_count) % 2}, "predictors": {"a": {"x": np.arange(trial_count) % 3}}}
    fit = fit_diffusion(rt, upper, contaminant_rate=rate, **terms)
    point = np.array(list(fit.parameters.values())) * 0.95
    full, compiled = ((np.empty(9), np.zeros((9, 9))) for _ in range(2))
    full_problem = replace(fit.problem, compiled=False)
    assert evaluate_cost(fit.problem.runs, point, *compiled) == pytest.approx(
        full_problem.evaluate_cost(point, *full)
    )
    np.testing.assert_allclose(
        fit.problem.compute_scores(point), full_problem.compute_scores(point), atol=1e-9
    )
    np.testing.assert_allclose(compiled[0][:6], full[0][:6], rtol=1e-9)
    np.testing.assert_allclose(compiled[1][:6, :6], full[1][:6, :6], rtol=1e-9)
    uncompiled_optimum = find_local_maximum(full_problem, point)
    assert uncompiled_optimum.cost == pytest.approx(-fit.log_likelihood, abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_find_local_maximum_matches_numpy_optimizer_at_bounds(seed):
    problem = fit_diffusion(*simulate_trials(150, seed), bounds={"v": (0, 1), "a": (1.5, 3)}).problem
    start = [2, 0.5, 0.25, 0.5, 0, 0, 0]
    expected = minimise(problem.compute_cost, start, problem.low, problem.high, longest_step=0.05)
    assert find_local_maximum(problem, start).point == pytest.approx(expected.point, abs=1e-3)


def test_refit_without_st0_matches_simple_ddm_fit():
    rt, upper = simulate_trials(200)
    fit = refit_without_st0(fit_diffusion(rt, upper, ("a", "v", "t0", "w", "st0")))
    expected = fit_diffusion(rt, upper)
    assert fit.parameters == pytest.approx(expected.parameters, abs=1e-3)
    assert (fit.free, fit.flags) == (expected.free, expected.flags)
    assert fit.aic == pytest.approx(expected.aic, abs=1e-4)


@pytest.mark.parametrize("method", ["ml", "ks"])
@pytest.mark.parametrize("overrides", [{"v": -1.5}, {"a": 2.0}])
def test_fit_diffusion_recovers_negative_drift_rate_and_full_separation(method, overrides):
    trials = wiener_sample(stats.qmc.Sobol(5, seed=0).random(4096), **TRUE_PARAMETERS | overrides)
    fit = fit_diffusion(*trials, method=method, contaminant_rate=0)
    assert {name: fit.parameters[name] for name in TRUE_PARAMETERS} == pytest.approx(
        TRUE_PARAMETERS | overrides, rel=0.02
    )
    assert fit.flags == ()
    assert "full separation" in str(fit)


def test_fit_diffusion_is_robust_to_one_fast_outlier():
    rt, upper = simulate_trials(200)
    rt_with_outlier = np.r_[0.02, rt[1:]]
    assert fit_diffusion(rt_with_outlier, upper).parameters == pytest.approx(
        fit_diffusion(rt, upper).parameters, rel=0.02
    )
    assert fit_diffusion(rt_with_outlier, upper, contaminant_rate=0).parameters["t0"] < 0.02


def test_fit_diffusion_flags_a_and_w_as_unidentified_without_errors():
    fit = fit_diffusion(*simulate_trials(400, a=3, v=5))
    assert fit.unidentified == ("a", "w")
    assert "Unidentified" in fit.flags[0]
    assert np.isnan(fit.standard_errors["a"])


def test_fit_diffusion_identifies_error_free_condition_by_shared_separation():
    labels = np.repeat(["easy", "hard"], 200)
    rt, upper = simulate_trials(400, v=np.where(labels == "easy", 6, 1))
    assert upper[:200].all()
    fit, resampled = (
        fit_diffusion(rt, upper, fixed={"w": 0.5}, by={"v": labels}, bootstrap=count) for count in (0, 100)
    )
    assert fit.estimate_flags == ()
    assert fit.standard_errors["v[easy]"] == pytest.approx(resampled.standard_errors["v[easy]"], rel=0.25)
    assert fit.intervals["v[easy]"][0] < 6 < fit.intervals["v[easy]"][1]


def test_fit_diffusion_flags_separation_if_all_errors_are_contaminants():
    rt, upper = simulate_trials(30, a=3, v=12)
    fit = fit_diffusion(np.r_[rt, 0.1, 1.5], np.r_[upper, False, False], fixed={"w": 0.5})
    assert "a" in fit.unidentified


def test_fit_diffusion_finds_highest_maximum_of_hard_data_sets():
    fast_errors_near_start = [50742, 51576, 51694, 52607, 53894, 53943, 55074, 57412]
    rare_errors_as_contaminants = [50248, 51057, 51140, 53275, 55287]
    rare_errors_as_decisions = [51881, 52366]
    later_leading_edge = [50326, 51839, 52733, 55702, 56729, 57685, 900796]
    earlier_leading_edge = [51360, 54481, 55706, 56006, 900382, 900501]
    seeds = [*fast_errors_near_start, *rare_errors_as_contaminants, *rare_errors_as_decisions]
    assert count_suboptimal_fits([*seeds, *later_leading_edge, *earlier_leading_edge]) == 0


def test_fit_diffusion_finds_highest_local_maximum():
    multimodal_count = 0
    for seed in range(60):
        rt, upper = simulate_trials(122, seed, st0=0.15)
        rt[:4] = np.random.default_rng(seed).uniform(0.15, 0.4, 4)
        fit = fit_diffusion(rt, upper)
        starts = [
            make_initial_point(fit.problem, leading_edge, np.median(rt)) for leading_edge in np.sort(rt)[:20]
        ]
        costs = [find_local_maximum(fit.problem, start).cost for start in starts]
        multimodal_count += np.ptp(costs) > 0.1
        assert -fit.log_likelihood <= min(costs) + 0.01
    assert multimodal_count > 30


def test_fit_diffusion_by_subject_flags_misfit_first_on_flanker_data(reference_directory):
    trials = pd.read_csv(reference_directory / "human/flanker.csv").query("outlier == 0")
    trials = trials.assign(
        subject=trials["Subject"], response_time=trials["RT"] / 1000, correct=1 - trials["Error"]
    )
    fits = fit_diffusion_by_subject(trials).fits.values()
    assert sum(fit.misfit_p < 0.05 for fit in fits) >= 9
    assert all(fit.flags[0].startswith("Misfit") for fit in fits if fit.misfit_p < 0.05)


def test_fit_diffusion_flags_fast_errors_but_not_quantized_times():
    rt, upper = simulate_trials(1000, v=2)
    upper[np.argsort(rt)[:200:5]] = False
    fit = fit_diffusion(rt, upper, fixed={"w": 0.5})
    assert fit.flags[0].startswith("Misfit")
    fastest = fit.misfit.query("fifth == 1").iloc[0]
    assert fastest["p"] < 0.001 and fastest["observed"] < fastest["predicted"] - 0.1
    false_positive_count = 0
    for seed in range(20):
        rt, upper = simulate_trials(3000, seed)
        quantized_rt = np.round(rt * 60) / 60 + np.random.default_rng(seed).normal(0, 1e-4, 3000)
        false_positive_count += fit_diffusion(quantized_rt, upper, contaminant_rate=0).misfit_p < 0.05
    assert false_positive_count <= 3


@pytest.mark.parametrize("unit", [1, 1e-4, 1e4])
def test_fit_diffusion_recovers_predictor_slopes_at_any_scale(unit):
    x, z = np.random.default_rng(1).uniform(size=(2, 3000))
    rt, upper = simulate_trials(3000, v=-1 + 3 * x, a=1.2 + 0.6 * z)
    predictors = {"v": pd.DataFrame({"coherence": x * unit}), "a": {"caution": z + 10}}
    fit = fit_diffusion(rt, upper, predictors=predictors, contaminant_rate=0)
    assert fit.flags == ()
    for name, true_value in {"v": -1, "v[coherence]": 3 / unit, "a": 1.2 - 6, "a[caution]": 0.6}.items():
        assert abs(fit.parameters[name] - true_value) < 3 * fit.standard_errors[name] < 0.3 * abs(true_value)
    assert fit.log_density(rt, upper, predictors=predictors).sum() == pytest.approx(fit.log_likelihood)
    assert fit.sample(3000, predictors=predictors)[1][x > 0.8].mean() > 0.85
    with pytest.raises(InputError, match=r"v\[coherence\]"):
        fit.sample(10)


def test_fit_diffusion_with_dummy_predictors_matches_fit_by_condition():
    labels = np.repeat(["x", "y"], 300)
    rt, upper = simulate_trials(600, a=np.where(labels == "x", 1, 2))
    dummy_coded_fit = fit_diffusion(rt, upper, predictors={"a": pd.get_dummies(labels)})
    condition_fit = fit_diffusion(rt, upper, by={"a": labels})
    assert dummy_coded_fit.parameters == pytest.approx(condition_fit.parameters | {"a": 0}, abs=1e-3)
    assert dummy_coded_fit.standard_errors == pytest.approx(condition_fit.standard_errors, rel=0.01)
    assert dummy_coded_fit.quantiles["predicted_share"][0] == pytest.approx(upper.mean(), abs=0.03)


@pytest.mark.parametrize("method", ["ml", "ks"])
def test_fit_diffusion_flags_true_value_outside_bounds(method):
    fit = fit_diffusion(*simulate_trials(300, a=14, v=2), method=method, fixed={"w": 0.5, "t0": 0.3})
    assert "a" in fit.at_bound
    assert fit_diffusion(*simulate_trials(300), method=method, bounds={"v": (0, 0.5)}).at_bound == ("v",)


@pytest.mark.parametrize("method", ["ml", "ks"])
def test_fit_diffusion_supports_fixed_shared_and_condition_parameters(method):
    labels = np.repeat(["=1+1", "慢"], 1500)
    rt, upper = simulate_trials(3000, v=np.where(labels == "慢", 0.5, 2))
    fit = fit_diffusion(rt, upper, method=method, contaminant_rate=0, fixed={"w": 0.5}, by={"v": labels})
    assert fit.free == ("a", "v[=1+1]", "v[慢]", "t0")
    assert [fit.parameters[name] for name in fit.free] == pytest.approx([1.5, 2, 0.5, 0.3], abs=0.12)
    quantiles = fit.quantiles.query("boundary == 'upper'")
    np.testing.assert_allclose(quantiles["predicted"], quantiles["observed"], rtol=0.06)
    np.testing.assert_allclose(quantiles["predicted_share"], quantiles["observed_share"], atol=0.02)
    assert fit.sample(3000, by={"v": labels})[1].mean() == pytest.approx(upper.mean(), abs=0.03)
    with pytest.raises(InputError, match=r"v\[慢\]"):
        fit.log_density(rt, upper)


def test_fit_diffusion_ks_method_lowers_scipy_ks_statistic():
    rt, upper = simulate_trials(122)
    ml, ks = (fit_diffusion(rt, upper, method=method, contaminant_rate=0) for method in ("ml", "ks"))

    def compute_signed_cdf(signed_rt):
        boundary_cdf = wiener_cdf(np.abs(signed_rt), signed_rt > 0, **ks.parameters)
        return wiener_cdf(np.inf, False, **ks.parameters) + np.sign(signed_rt) * boundary_cdf

    assert ks.ks == pytest.approx(
        stats.kstest(np.where(upper, rt, -rt), compute_signed_cdf).statistic, abs=1e-9
    )
    assert ks.ks < 0.9 * ml.ks


def test_fit_diffusion_intervals_cover_true_values_and_match_bootstrap():
    fits = [fit_diffusion(*simulate_trials(300, seed), contaminant_rate=0) for seed in range(200)]
    for name, true_value in TRUE_PARAMETERS.items():
        assert (
            0.9
            <= np.mean([fit.intervals[name][0] < true_value < fit.intervals[name][1] for fit in fits])
            <= 0.99
        )
    first, repeated = (
        fit_diffusion(*simulate_trials(300), contaminant_rate=0, bootstrap=100) for _ in range(2)
    )
    assert first.intervals == repeated.intervals
    assert first.standard_errors == pytest.approx(fits[0].standard_errors, rel=0.4)


def test_fit_diffusion_models_contaminants_as_uniform_mixture():
    rt, upper = simulate_trials(100)
    fit = fit_diffusion(rt, upper, contaminant_rate=0.1)
    density = 0.9 * np.exp(wiener_log_pdf(rt, upper, **fit.parameters)) + 0.05 / rt.max()
    assert fit.log_likelihood == pytest.approx(np.log(density).sum())
    np.testing.assert_allclose(fit.log_density(rt, upper), np.log(density))


def test_fit_diffusion_by_subject_fits_separately_and_lists_failures():
    rt, upper = simulate_trials(403)
    rt[0] = np.nan
    trials = pd.DataFrame(
        {"subject": np.repeat(["a", "b", "c"], [200, 200, 3]), "response_time": rt, "correct": upper}
    )
    result = fit_diffusion_by_subject(trials)
    assert result.fits["b"].parameters == fit_diffusion(rt[200:400], upper[200:400]).parameters
    assert result.fits["a"].n_dropped == 1
    assert result.table["subject"].tolist() == ["a", "b"]
    assert "Subject c" in result.flags[0]
    assert json.loads(result.fits["a"].to_json())["n"] == 199


RT, UPPER = np.linspace(0.3, 1, 20), np.arange(20) % 4 > 0


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"rt": RT * 1000}, "seconds"),
        ({"rt": RT - 0.5}, "above 0"),
        ({"rt": RT[:5]}, "must have equal lengths"),
        ({"rt": [], "upper": []}, "are too few to fit"),
        ({"rt": np.ones(20)}, "are too few to fit"),
        ({"upper": UPPER + 1}, "true or false"),
        ({"free": ("a", "v", "ter")}, "Valid: a, v, t0"),
        ({"free": ("a", "v")}, "'t0' must be free"),
        ({"method": "chi2"}, "ml, ks"),
        ({"fixed": {"w": 1.2}}, "'w' must lie"),
        ({"fixed": {"t0": 0.5}, "contaminant_rate": 0}, "fastest response"),
        ({"by": {"v": [1, 2]}}, "label for each"),
        ({"predictors": {"v": RT}}, "must be a table"),
        ({"predictors": {"v": {"x": RT[:3]}}}, "a value for each"),
        ({"predictors": {"v": {"x": RT, "y": 2 * RT}}}, "linear combination of the others"),
        ({"predictors": {"v": {"x": RT}}, "method": "ks"}, "need method='ml'"),
        ({"contaminant_rate": 2}, "contaminant_rate"),
        ({"bootstrap": -1}, "bootstrap"),
    ],
)
def test_fit_diffusion_rejects_invalid_input(overrides, message):
    with pytest.raises(InputError, match=message):
        fit_diffusion(**{"rt": RT, "upper": UPPER} | overrides)
