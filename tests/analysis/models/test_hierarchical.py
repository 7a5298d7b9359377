import json

import numpy as np
import pandas as pd
import pytest

from yokelab.analysis import GroupParameter, fit_diffusion_hierarchical, sample_hierarchy
from yokelab.analysis.models.hierarchical.parameters import build_hierarchy
from yokelab.analysis.models.hierarchical.posterior import Posterior
from yokelab.numerics import derivatives, wiener_sample
from yokelab.support.errors import InputError
from yokelab.support.workers import Executor

SCHOOL_EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
SCHOOL_STANDARD_ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def test_sample_hierarchy_matches_quadrature_on_eight_schools():
    fit = sample_hierarchy(
        lambda point: -(((point[:, 0] - SCHOOL_EFFECTS) / SCHOOL_STANDARD_ERRORS) ** 2) / 2,
        pd.DataFrame({"subject": list("abcdefgh")}),
        [GroupParameter("effect", 0, 5, 5)],
        draws=800,
        tune=200,
    )
    mean, between_sd = np.meshgrid(np.linspace(-20, 30, 200), np.arange(0.05, 25, 0.1))
    variances = between_sd[..., None] ** 2 + SCHOOL_STANDARD_ERRORS**2
    costs = ((SCHOOL_EFFECTS - mean[..., None]) ** 2 / variances + np.log(variances)).sum(axis=-1)
    weights = np.exp(-(costs + (mean**2 + between_sd**2) / 25) / 2)
    for row, grid in ((fit.group.loc["effect"], mean), (fit.spread.loc["effect"], between_sd)):
        exact = np.average(grid, weights=weights)
        assert row["mean"] == pytest.approx(exact, abs=0.25)
        assert row["sd"] == pytest.approx(np.average((grid - exact) ** 2, weights=weights) ** 0.5, rel=0.08)
    assert fit.flags == ()
    assert fit.inference_data.posterior["effect"].shape == (4, 800)


@pytest.mark.integration
def test_sample_hierarchy_gives_same_draws_in_workers():
    arguments = (
        lambda point: -(((point[:, 0] - SCHOOL_EFFECTS) / SCHOOL_STANDARD_ERRORS) ** 2) / 2,
        pd.DataFrame({"subject": list("abcdefgh")}),
        [GroupParameter("effect", 0, 5, 5)],
    )
    local, parallel = (
        sample_hierarchy(*arguments, draws=20, tune=20, executor=Executor(jobs)).draws for jobs in (1, 2)
    )
    assert (local.coefficients == parallel.coefficients).all() and len(np.unique(local.means[:, -1])) == 4


def test_posterior_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    units = pd.DataFrame({"subject": np.repeat(range(4), 3), "level": list("xyz") * 4})
    units["group"] = units["subject"] % 2
    parameters = [GroupParameter("p", 1, 2, 0.5), GroupParameter("q", 0, 1), GroupParameter("r", 0, 1, 2)]
    targets = rng.normal(size=(12, 3))
    precision_matrix = np.array([[3, 1, 1], [1, 2, -1], [1, -1, 4]])

    def compute_likelihood(point):
        gradients = (targets - point) @ precision_matrix
        return -(gradients * (targets - point)).sum(axis=1) / 2, gradients

    posterior = Posterior(
        build_hierarchy(units, parameters, {"p": "level", "r": "group"}), compute_likelihood, None
    )
    position = rng.normal(size=posterior.size)
    numeric = derivatives(lambda point: posterior.compute_log_density(point)[0], position)
    np.testing.assert_allclose(posterior.compute_log_density(position)[1], numeric, rtol=1e-5, atol=1e-5)


def test_fit_diffusion_hierarchical_matches_hssm_posterior(reference_directory):
    """HSSM's a is half the separation, and its lapses are 5% of density 1/20 at each boundary."""
    hssm_summary = pd.read_csv(reference_directory / "hierarchical/cavanagh_hssm.csv", index_col=0)
    fit = fit_diffusion_hierarchical(
        pd.read_csv(reference_directory / "hierarchical/cavanagh.csv"),
        upper="response",
        fixed={"w": 0.5},
        priors={"v": (0.5, 2, 1), "a": (2, 2, 1), "t0": (0.5, 0.5, 0.3)},
        contaminant_rate=0.1 / 1.05,
        contaminant_window_s=20,
        chains=2,
        draws=400,
        tune=150,
    )
    for name, factor in {"v": 1, "a": 2, "t0": 1}.items():
        for table, suffix in ((fit.group, "mu"), (fit.spread, "sigma")):
            mean, sd = factor * hssm_summary.loc[f"{name[0]}_1|subj_{suffix}", ["mean", "sd"]]
            assert table.loc[name, "mean"] == pytest.approx(mean, abs=sd / 4)


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(10), 120)
    easy = np.tile([False, True], 600)
    v = rng.normal(1, 0.5, 10)[subject] + 0.8 * easy
    a = rng.normal(1.3, 0.1, 10)[subject] + 0.5 * (subject >= 5)
    rt, upper = wiener_sample(rng.random((1200, 5)), a, v, 0.3)
    group = np.where(subject >= 5, "old", "young")
    return pd.DataFrame(
        {"subject": subject, "easy": easy, "age": group, "response_time": rt, "correct": upper}
    )


def test_fit_diffusion_hierarchical_recovers_effects_and_flags_low_ess(study):
    options = {"fixed": {"w": 0.5}, "by": {"v": "easy", "a": "age"}, "chains": 2, "draws": 60, "tune": 100}
    fit = fit_diffusion_hierarchical(study, **options)
    assert fit.group.index.tolist() == ["a[old]", "a[young]", "v[False]", "v[True]", "t0"]
    assert fit.spread.index.tolist() == ["a", "v", "v, effect of easy", "t0"]
    for name, true_value in {"v[True] minus v[False]": 0.8, "a[young] minus a[old]": -0.5}.items():
        row = fit.differences.loc[name]
        assert abs(row["mean"] - true_value) < 3 * row["sd"] < 0.6 * abs(true_value)
        assert row["above_zero"] == pytest.approx(float(true_value > 0), abs=0.02)
    assert fit.subjects.query("parameter == 'a[old]'")["subject"].tolist() == list("56789")
    assert any("effective samples" in flag for flag in fit.flags)
    assert not any("Misfit" in flag for flag in fit.flags)
    assert (
        json.loads(fit.to_json())["group"]
        == json.loads(fit_diffusion_hierarchical(study, **options).to_json())["group"]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"priors": {"drift": (0, 1, 1)}}, "Valid: a, v, t0"),
        ({"priors": {"v": (0, -1, 1)}}, r"priors\['v'\]: .* above 0"),
        ({"priors": {"v": 2}}, "three numbers"),
        ({"by": {"v": "response_time"}}, "2 to 20 levels"),
        ({"by": {"v": "ease"}}, "Did you mean 'easy'"),
        ({"contaminant_window_s": 1}, "slowest response"),
        ({"chains": 1}, "2 chains"),
    ],
)
def test_fit_diffusion_hierarchical_rejects_invalid_options(study, options, message):
    with pytest.raises(InputError, match=message):
        fit_diffusion_hierarchical(study, **options)


def test_fit_diffusion_hierarchical_recovers_drift_rate_variability():
    subject = np.arange(3000) // 500
    v = np.linspace(1.5, 2.5, 6)[subject]
    rt, upper = wiener_sample(np.random.default_rng(0).random((3000, 5)), 1.8, v, 0.3, sv=1.5)
    trials = pd.DataFrame({"subject": subject, "response_time": rt, "correct": upper})
    options = {"contaminant_rate": 0, "chains": 2, "draws": 60, "tune": 80}
    group = fit_diffusion_hierarchical(trials, free=("a", "v", "t0", "sv"), **options).group
    assert group["mean"].tolist() == pytest.approx([1.8, 2, 0.3, 1.5], rel=0.15)


def test_sample_hierarchy_propagates_likelihood_exception():
    def compute_failing_likelihood(point):
        if abs(point[0, 0]) > 1.5:
            raise ZeroDivisionError("far out")
        return -(point[:, 0] ** 2) / 50

    with pytest.raises(ZeroDivisionError, match="far out"):
        sample_hierarchy(
            compute_failing_likelihood,
            pd.DataFrame({"subject": [1, 2]}),
            [GroupParameter("p", 0, 1, 1)],
            draws=50,
            tune=50,
        )
