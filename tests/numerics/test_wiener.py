import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from yokelab.numerics import (
    Contaminants,
    wiener_cdf,
    wiener_likelihood,
    wiener_log_pdf,
    wiener_pdf,
    wiener_sample,
)
from yokelab.numerics.contaminants import LOWER, UNCODED, UNDECIDED, UPPER

FULL_MODEL = {"a": 1.4, "v": 1.5, "t0": 0.3, "w": 0.45, "sv": 1.0, "sw": 0.3, "st0": 0.15}
model_strategy = st.fixed_dictionaries(
    {
        "a": st.floats(0.4, 4),
        "v": st.floats(-8, 8),
        "t0": st.floats(0, 0.5),
        "w": st.floats(0.3, 0.7),
        "sv": st.floats(0, 3),
        "sw": st.floats(0, 0.5),
        "st0": st.floats(0, 0.4),
    }
)


def test_wiener_pdf_and_cdf_match_reference(reference_directory):
    rows = pd.read_csv(reference_directory / "diffusion/wiener_reference.csv")
    arguments = rows["t"], rows["boundary"] == "upper", *(rows[name] for name in FULL_MODEL)
    for function, column in ((wiener_pdf, "pdf"), (wiener_log_pdf, "logpdf"), (wiener_cdf, "cdf")):
        np.testing.assert_allclose(function(*arguments), rows[column], rtol=0, atol=1e-9)


@given(model_strategy)
def test_wiener_cdf_sums_to_one_over_boundaries(model):
    assert wiener_cdf(np.inf, [True, False], **model).sum() == pytest.approx(1, abs=1e-9)


@given(model_strategy, st.booleans())
def test_wiener_pdf_integrates_to_cdf(model, upper):
    times = model["t0"] + model["st0"] + np.array([0.05, 0.6])
    area = integrate.fixed_quad(lambda rt: wiener_pdf(rt, upper, **model), *times, n=40)[0]
    assert area == pytest.approx(np.diff(wiener_cdf(times, upper, **model))[0], abs=1e-8)


def test_wiener_pdf_and_cdf_are_independent_of_other_trials():
    rng = np.random.default_rng(0)
    rt = rng.uniform(0.25, 2, 1100)
    model = {name: FULL_MODEL[name] * (rng.random(1100) < 0.5) for name in ("sv", "sw", "st0")}
    for function in (wiener_pdf, wiener_cdf):
        batch_values = function(rt, True, **FULL_MODEL | model)
        for trial in range(0, 1100, 57):
            trial_parameters = {name: values[trial] for name, values in model.items()}
            assert function(rt[trial], True, **FULL_MODEL | trial_parameters) == pytest.approx(
                batch_values[trial], rel=1e-10
            )


def test_wiener_pdf_and_cdf_handle_times_before_t0_and_nan():
    times = [-1, 0.3, np.nan]
    np.testing.assert_array_equal(wiener_pdf(times, True, **FULL_MODEL), [0, 0, np.nan])
    np.testing.assert_array_equal(wiener_cdf(times, True, **FULL_MODEL), [0, 0, np.nan])
    assert wiener_pdf(np.ones((3, 1)), True, a=[1, 2], v=0).shape == (3, 2)


@pytest.mark.parametrize("model", [FULL_MODEL, {"a": 0.5, "v": 0}, {"a": 4, "v": -9, "w": 0.97}])
def test_wiener_sample_follows_cdf(model):
    rt, upper = wiener_sample(np.random.default_rng(0).random((4000, 5)), **model)
    cdf_values = wiener_cdf(np.inf, False, **model) * upper + wiener_cdf(rt, upper, **model)
    assert stats.kstest(cdf_values, "uniform").pvalue > 0.01


def test_wiener_sample_matches_closed_form_mean_and_accuracy():
    rt, upper = wiener_sample(stats.qmc.Sobol(5, seed=0).random(2**14), a=2, v=0.8)
    assert rt.mean() == pytest.approx(np.tanh(0.8) / 0.8, abs=1e-3)
    assert upper.mean() == pytest.approx(1 / (1 + np.exp(-1.6)), abs=1e-3)


@given(model_strategy, st.floats(1e-6, 1 - 1e-6))
def test_wiener_sample_returns_exact_quantile_of_each_row(model, quantile_level):
    model = model | {"sv": 0, "sw": 0, "st0": 0}
    rows = np.array([[0.5, quantile_level, 0.5, 0.5, 0.5], [0.9] * 5])
    (rt, _), (upper, _) = wiener_sample(rows, **model)
    assert np.divide(*wiener_cdf([rt, np.inf], upper, **model)) == pytest.approx(quantile_level, abs=1e-7)
    assert wiener_sample(rows[:1], **model)[0] == rt


@pytest.mark.parametrize("overrides", [{"a": 0}, {"w": 1}, {"sw": 0.95}, {"sv": -1}, {"v": np.nan}])
def test_wiener_pdf_rejects_invalid_parameters(overrides):
    with pytest.raises(ValueError, match="diffusion model"):
        wiener_pdf(1, True, **FULL_MODEL | overrides)


@pytest.mark.parametrize("misses", [False, True])
@pytest.mark.parametrize("limit_s", [0.6, 2.0])
def test_wiener_likelihood_with_contaminants_sums_to_one_over_outcomes(misses, limit_s):
    contaminants = Contaminants(1.5, 0.2, misses)

    def compute_likelihood(rt, outcome):
        return contaminants.mixed(wiener_likelihood(rt, outcome, a=1.6, v=0.8, t0=0.3, w=0.4), rt, outcome)

    times = np.arange(0.0005, limit_s, 0.001)
    uncoded_density = compute_likelihood(times, UNCODED)
    np.testing.assert_allclose(
        uncoded_density, compute_likelihood(times, LOWER) + compute_likelihood(times, UPPER)
    )
    assert uncoded_density.sum() * 0.001 + compute_likelihood([limit_s], UNDECIDED)[0] == pytest.approx(
        1, abs=1e-4
    )
