import numpy as np
import pandas as pd
import pytest

from yokelab.analysis import compare_mixed, fit_mixed

LINEAR_CASES = ["slopes_ml", "between", "crossed", "nested", "singular", "empty", "weights", "log", "poly"]


def fit_reference_case(trials, expected):
    rows = {
        "all": trials,
        "uneven": trials[((trials.index + 1) % 7 > 1) | (trials["s"] > 6)],
        "empty": trials.query("a == 'on' or b != 'p'"),
    }[expected["rows"]]
    return fit_mixed(expected["formula"], rows, expected["reml"], weights=expected["weights"])


def get_sorted_sds(expected):
    return sorted(row["sdcor"] for row in expected["variances"] if "var2" not in row)


@pytest.mark.parametrize("name", LINEAR_CASES)
def test_fit_mixed_linear_matches_lmertest(trials, r_results, name):
    expected = r_results["linear"][name]
    fit = fit_reference_case(trials, expected)
    assert (fit.converged, fit.singular) == (True, expected["singular"])
    assert fit.log_likelihood == pytest.approx(expected["log_likelihood"], abs=1e-6)
    np.testing.assert_allclose(sorted(fit.variances["sd"]), get_sorted_sds(expected), rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(
        fit.coefficients[["estimate", "se", "df"]],
        pd.DataFrame(expected["coefficients"])[["Estimate", "Std. Error", "df"]],
        rtol=1e-4,
    )
    np.testing.assert_allclose(
        fit.tests[["statistic", "df_effect", "df"]],
        pd.DataFrame(expected["tests"])[["F value", "NumDF", "DenDF"]],
        rtol=1e-3,
    )
    if expected["means"]:
        means = pd.DataFrame(expected["means"])
        np.testing.assert_allclose(
            fit.means(means.columns[0])[["estimate", "se", "df", "low"]],
            means[["emmean", "SE", "df", "lower.CL"]],
            rtol=1e-4,
        )


def test_fit_mixed_singular_fit_matches_lmertest(trials, r_results):
    expected = r_results["linear"]["slopes"]
    fit = fit_reference_case(trials, expected)
    assert (fit.converged, fit.singular) == (True, True)
    assert fit.log_likelihood == pytest.approx(expected["log_likelihood"], abs=1e-6)
    np.testing.assert_allclose(fit.tests["statistic"], pd.DataFrame(expected["tests"])["F value"], rtol=1e-3)


def test_compare_mixed_likelihood_ratio_matches_lme4(trials, r_results):
    last_row = compare_mixed(["y ~ a * b + (a | s)", "y ~ a + (a | s)"], trials).table.iloc[-1]
    assert last_row[["chi2", "df", "p"]].to_dict() == pytest.approx(r_results["ratio"], rel=1e-5)


@pytest.mark.parametrize("name", ["slopes", "crossed", "crossed_slopes"])
def test_fit_mixed_logistic_matches_glmer(trials, r_results, name):
    expected = r_results["logistic"][name]
    fit = fit_mixed(expected["formula"], trials, family="binomial")
    assert (fit.converged, fit.singular) == (True, expected["singular"])
    assert fit.log_likelihood == pytest.approx(expected["log_likelihood"], abs=1e-5)
    np.testing.assert_allclose(sorted(fit.variances["sd"]), get_sorted_sds(expected), rtol=1e-4)
    estimates = [row["Estimate"] for row in expected["coefficients"]]
    np.testing.assert_allclose(fit.coefficients["estimate"], estimates, atol=1e-4)
    np.testing.assert_allclose(fit.coefficients["se"], expected["se"], rtol=1e-3)


@pytest.mark.parametrize("name", ["intercepts", "slopes", "crossed"])
def test_fit_mixed_ordinal_matches_clmm(trials, r_results, name):
    expected = r_results["ordinal"][name]
    fit = fit_mixed(expected["formula"], trials, family="ordinal")
    coefficients = pd.DataFrame(expected["coefficients"])
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(expected["log_likelihood"], abs=1e-5)
    assert fit.coefficients.index[:4].tolist() == coefficients["term"][:4].tolist()
    np.testing.assert_allclose(fit.variances["sd"], expected["sds"], rtol=1e-3)
    np.testing.assert_allclose(fit.coefficients["estimate"], coefficients["Estimate"], atol=1e-4)
    np.testing.assert_allclose(fit.coefficients["se"], coefficients["Std. Error"], rtol=5e-3)
