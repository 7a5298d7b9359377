import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, special, stats
from statsmodels.formula import api as smf
from threadpoolctl import threadpool_info, threadpool_limits

from yokelab.analysis import compare_mixed, fit_mixed, repeated_anova, step_mixed
from yokelab.analysis.mixed import estimates
from yokelab.analysis.mixed.f_tests import build_hypotheses, compute_f_ratio
from yokelab.numerics.differences import derivatives
from yokelab.support.errors import InputError


def load_reference_case(reference, name):
    path = reference / "mixed" / name
    return pd.read_csv(path.with_suffix(".csv")), json.loads(path.with_suffix(".json").read_text())


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(0)
    subject, a, b, _ = np.indices((12, 2, 3, 8)).reshape(4, -1)
    x = rng.normal(size=len(a))
    mean = a * (1 + rng.normal(0, 0.7, 12)[subject]) + rng.normal(0, 1, 12)[subject]
    y, hit = mean + rng.normal(size=len(a)), rng.random(len(a)) < special.expit(mean)
    return pd.DataFrame(
        {"s": subject, "a": a == 1, "b": np.array(list("pqr"))[b], "x": x, "y": y, "hit": hit}
    )


@pytest.mark.parametrize("criterion", ["reml", "ml"])
@pytest.mark.parametrize("name", ["sleepstudy", "penicillin", "rt21_regular", "rt210", "dyestuff2"])
def test_fit_mixed_matches_lmertest(reference_directory, name, criterion):
    table, expected = load_reference_case(reference_directory, name)
    fit = fit_mixed(expected["formula"], table, reml=criterion == "reml")
    expected = expected[criterion]
    assert (fit.converged, fit.singular) == (True, expected["singular"])
    assert fit.log_likelihood == pytest.approx(expected["logLik"], abs=1e-6)
    fixed = pd.DataFrame(expected["fixed"])
    np.testing.assert_allclose(
        fit.coefficients[["estimate", "se", "df"]], fixed[["Estimate", "Std. Error", "df"]], rtol=1e-4
    )
    np.testing.assert_allclose(fit.coefficients["p"], fixed["Pr(>|t|)"], rtol=1e-2)
    sds = [row["sdcor"] for row in expected["varcomp"] if "var2" not in row]
    np.testing.assert_allclose(fit.variances["sd"], sds, rtol=1e-4, atol=1e-6)
    correlations = [row["sdcor"] for row in expected["varcomp"] if "var2" in row]
    np.testing.assert_allclose(fit.correlations["correlation"].tolist(), correlations, atol=1e-4)


@pytest.mark.parametrize("name", ["rt21", "rt21_unbalanced"])
def test_fit_mixed_flags_singular_fit_and_reaches_lmertest_likelihood(reference_directory, name):
    table, expected = load_reference_case(reference_directory, name)
    reml, ml = (fit_mixed(expected["formula"], table, reml) for reml in (True, False))
    assert reml.log_likelihood == pytest.approx(expected["reml"]["logLik"], abs=1e-6)
    assert all(fit.singular and "Singular" in fit.flags[0] for fit in (reml, ml))
    # lme4 stops before the ML optimum here, so the reference is the multivariate normal density.
    assert ml.log_likelihood >= expected["ml"]["logLik"]
    estimates, direct_log_likelihood = ml.model.estimates, 0
    residuals = table["rt"].to_numpy() - ml.model.fixed.matrix @ estimates.beta
    for rows in table.groupby("participant").indices.values():
        z = estimates.blocks[0].columns.matrix[rows]
        covariance = z @ estimates.random_covariances[0] @ z.T + estimates.sigma**2 * np.eye(len(rows))
        direct_log_likelihood += stats.multivariate_normal.logpdf(residuals[rows], cov=covariance)
    assert ml.log_likelihood == pytest.approx(direct_log_likelihood, abs=1e-6)


@pytest.mark.parametrize("contrasts", ["treatment", "sum"])
@pytest.mark.parametrize("name", ["sleepstudy", "rt21_regular"])
def test_fit_mixed_type_three_tests_match_lmertest_in_any_coding(reference_directory, name, contrasts):
    table, expected = load_reference_case(reference_directory, name)
    tests = fit_mixed(expected["formula"], table, contrasts=contrasts).tests
    expected_table = pd.DataFrame(expected["anova_type3"])
    assert tests.index.tolist() == expected_table["term"].tolist()
    np.testing.assert_allclose(
        tests[["statistic", "df_effect", "df", "p"]],
        expected_table[["F value", "NumDF", "DenDF", "Pr(>F)"]],
        rtol=1e-3,
    )


def test_fit_mixed_unbalanced_tests_match_lmertest_up_to_reference_level(reference_directory):
    table, expected = load_reference_case(reference_directory, "rt21_unbalanced")
    fit = fit_mixed(expected["formula"], table)
    expected_table = pd.DataFrame(expected["anova_type3"])
    np.testing.assert_allclose(fit.tests["statistic"], expected_table["F value"], rtol=1e-3)
    # lmerTest compares each level with the first, so its df change with the levels' names.
    helmert = linalg.helmert(3)
    from_first = helmert.T[1:] - helmert.T[0]
    dfs = [
        compute_f_ratio(fit.model, weights if len(weights) == 1 else from_first @ weights).df
        for weights in build_hypotheses(fit.model).values()
    ]
    np.testing.assert_allclose(dfs, expected_table["DenDF"], rtol=1e-3)


@pytest.mark.parametrize("name", ["sleepstudy", "penicillin", "rt21_regular"])
def test_compare_mixed_likelihood_ratios_match_lme4(reference_directory, name):
    table, expected = load_reference_case(reference_directory, name)
    last_row = compare_mixed([expected["formula"], expected["lrt"]["reduced"]], table).table.iloc[-1]
    assert last_row[["chi2", "df", "p"]].tolist() == pytest.approx(
        [expected["lrt"][key] for key in ("chisq", "df", "p")], rel=1e-4
    )


def test_fit_mixed_intercept_equals_mean_without_subject_variance():
    fit = fit_mixed("y ~ 1 + (1 | s)", pd.DataFrame({"s": np.repeat(range(6), 4), "y": [1, 2, 4, 9] * 6}))
    assert fit.coefficients.loc["(Intercept)", "estimate"] == pytest.approx(4)
    assert fit.singular
    assert "no variance" in fit.flags[0]


def test_compare_mixed_uses_same_rows_and_maximum_likelihood(study):
    incomplete = study.assign(y=study["y"].mask(study.index == 0), x=study["x"].mask(study.index == 1))
    comparison = compare_mixed(["y ~ a + (1 | s)", "y ~ a + x + (1 | s)", "y ~ a + b + (1 | s)"], incomplete)
    assert (comparison.n_observations, comparison.n_dropped) == (len(study) - 2, 2)
    assert comparison.table["aic"][0] == pytest.approx(
        fit_mixed("y ~ a + (1 | s)", study[2:], reml=False).aic
    )
    assert comparison.table["p"].isna().tolist() == [True, False, True]
    assert "does not contain" in comparison.flags[0]


def test_step_mixed_drops_null_terms_and_respects_marginality(study):
    result = step_mixed("y ~ a * b + x + (1 + a | s)", study)
    assert result.final.formula == "y ~ a + (1 + a | s)"
    assert set(result.table.query("step == 1")["term"]) == {"x", "a:b"}


def test_mixed_fit_contrasts_equal_paired_t_test_in_balanced_design(study):
    fit = fit_mixed("y ~ a * b + (1 + a | s)", study)
    means = study.pivot_table("y", "s", "a")
    paired = stats.ttest_rel(means[False], means[True])
    row = fit.contrasts("a").loc[0, ["statistic", "df", "p", "low", "high"]]
    assert row.tolist() == pytest.approx(
        [paired.statistic, 11, paired.pvalue, *paired.confidence_interval()], rel=1e-4
    )
    np.testing.assert_allclose(fit.means("b", "a")["estimate"], study.groupby(["b", "a"])["y"].mean())
    within = fit.contrasts("b", by=["a"])
    assert within.loc[5, ["a", "first", "second"]].tolist() == [True, "q", "r"]
    assert within["p_adjusted"].min() == pytest.approx(min(1, 6 * within["p"].min()))


def test_mixed_fit_means_weight_cells_equally(study):
    unbalanced = study[(study["b"] != "p") | (study.index % 4 == 0)]
    expected = unbalanced.groupby(["a", "b"])["y"].mean().groupby("a").mean()
    np.testing.assert_allclose(fit_mixed("y ~ a * b", unbalanced).means("a")["estimate"], expected)


def test_fit_mixed_flags_empty_cell_and_omits_its_mean(study):
    fit = fit_mixed("y ~ a * b + (1 | s)", study[~study["a"] | (study["b"] != "q")])
    assert "empty cell for a True with b q." in fit.flags[0]
    assert fit.tests["df_effect"].tolist() == [1, 2, 1]
    assert fit.means("b")["estimate"].isna().tolist() == [False, True, False]


@pytest.mark.parametrize("right_side", ["a * b + x", "0 + b + a", "b / x", "x:a + x:b"])
def test_fit_mixed_fixed_effects_models_match_statsmodels(study, right_side):
    numeric = study.astype({"hit": int})
    pairs = (
        (fit_mixed(f"y ~ {right_side}", study, reml=False), smf.ols(f"y ~ {right_side}", study).fit()),
        (
            fit_mixed(f"hit ~ {right_side}", study, family="binomial"),
            smf.logit(f"hit ~ {right_side}", numeric).fit(disp=0),
        ),
    )
    for actual, expected in pairs:
        assert actual.log_likelihood == pytest.approx(expected.llf)
        assert sorted(actual.coefficients["estimate"]) == pytest.approx(sorted(expected.params), abs=1e-4)
    assert sorted(actual.coefficients["p"]) == pytest.approx(sorted(expected.pvalues), abs=1e-4)


def test_fit_mixed_double_bar_equals_separate_random_parts(study):
    table = study.astype({"a": float})
    double_bar_fit, separate_fit = (
        fit_mixed(f"y ~ a + {part}", table) for part in ("(a || s)", "(1 | s) + (0 + a | s)")
    )
    assert double_bar_fit.log_likelihood == pytest.approx(separate_fit.log_likelihood)
    assert double_bar_fit.correlations.empty


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_fit_mixed_is_invariant_to_units(study, scale):
    unscaled = fit_mixed("y ~ a + (a | s)", study)
    scaled = fit_mixed(
        "y ~ a + (a | s)", study.assign(y=(study["y"] + 1e4) * scale, a=(2000 + study["a"]) / scale)
    )
    np.testing.assert_allclose(scaled.tests, unscaled.tests, rtol=1e-3)


def test_fit_mixed_converges_with_large_subject_variance(study):
    fit = fit_mixed("y ~ b + (1 | s)", study.assign(y=study["y"] + 300 * study["s"]))
    assert fit.converged
    assert fit.coefficients["df"].tolist() == pytest.approx([11, 562, 562], rel=0.01)


def test_fit_mixed_logistic_likelihood_approximates_exact_integral(study):
    fit = fit_mixed("hit ~ a + (1 | s)", study, family="binomial")
    points, weights = np.polynomial.hermite_e.hermegauss(80)
    intercept, slope = fit.coefficients["estimate"]
    logits = intercept + slope * study[["a"]].to_numpy() + fit.variances["sd"][0] * points
    log_likelihoods = (
        pd.DataFrame(stats.bernoulli.logpmf(study[["hit"]], special.expit(logits))).groupby(study["s"]).sum()
    )
    exact = np.log(np.exp(log_likelihoods) @ weights / weights.sum()).sum()
    assert fit.log_likelihood == pytest.approx(exact, abs=0.1)
    assert fit.coefficients["df"].tolist() == [11, np.inf]
    np.testing.assert_allclose(fit.means("a")["estimate"], special.expit([intercept, intercept + slope]))


@pytest.mark.parametrize("random_part", ["(1 + a + b || s)", "(1 | s/a)", "(1 + a | s) + (1 | b)"])
@pytest.mark.parametrize(("response", "family"), [("hit", "binomial"), ("rating", "ordinal")])
def test_logistic_estimates_gradient_matches_finite_differences(study, random_part, response, family):
    table = study.assign(rating=study["y"].clip(-1, 2).round())
    estimates = fit_mixed(f"{response} ~ a + x + {random_part}", table, family=family).model.estimates
    point = estimates._point + np.random.default_rng(0).normal(0, 0.2, estimates.n_parameters)
    numeric = derivatives(lambda parameters: estimates._compute_deviance(parameters)[0], point)
    np.testing.assert_allclose(estimates._compute_deviance(point)[1], numeric, atol=1e-4)


def test_fit_mixed_omits_tests_under_separation(study):
    fit = fit_mixed("hit ~ a + (1 | s)", study.assign(hit=study["hit"] | study["a"]), family="binomial")
    assert not fit.converged
    assert fit.tests["p"].isna().all()
    assert fit.coefficients["p"].isna().all()
    assert "without errors" in fit.flags[0]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ a + (1 | ss)", "Did you mean 's'"),
        ("b ~ a + (1 | s)", "must hold numbers"),
        ("log(y) ~ a + (1 | s)", "undefined"),
        ("y ~ a + (1 | x)", "confounded with the residual"),
        ("y ~ a + (1 | one)", "two levels"),
        ("y ~ factor(x) + (1 | s)", "levels"),
        ("one ~ a + (1 | s)", "does not vary"),
        ("copy ~ a + (1 | s)", "does not vary"),
        ("y ~ none + (1 | s)", "Fewer than two rows"),
    ],
)
def test_fit_mixed_rejects_invalid_models(study, formula, message):
    with pytest.raises(InputError, match=message):
        fit_mixed(formula, study.assign(one=1, none=np.nan, copy=study["s"]))


def test_fit_mixed_logistic_df_follow_relevant_grouping(study):
    table = study.assign(finger=study.index % 2, group=study["s"] < 5)
    fit = fit_mixed("hit ~ group + a + x + (1 + a | s) + (1 | finger)", table, family="binomial")
    assert fit.tests["df"].tolist() == [10, 10, np.inf]


def test_fit_mixed_omits_partial_eta_squared_for_trial_level_df(study):
    tests = fit_mixed("y ~ a + b + (1 + a | s)", study).tests
    expected = repeated_anova(study, "y", "a", subject="s").table["partial_eta_squared"].item()
    assert tests["partial_eta_squared"].tolist() == pytest.approx([expected, np.nan], rel=1e-4, nan_ok=True)


@pytest.mark.parametrize("formula", ["y ~ x + (1 | s) + (x | s)", "y ~ x + factor(s) + (1 | s)"])
def test_fit_mixed_flags_duplicate_effects_as_unidentified(study, formula):
    assert any(flag.startswith("Unidentified") for flag in fit_mixed(formula, study).flags)


@settings(max_examples=8)
@given(
    st.integers(0, 1000),
    st.sampled_from(["y ~ a * b + (a * b || s)", "y ~ a * b + (b | s)", "hit ~ a + b + (a || s)"]),
    st.sampled_from(["treatment", "sum"]),
)
def test_fit_mixed_tests_are_invariant_to_labels_order_and_coding(study, seed, formula, contrasts):
    rng = np.random.default_rng(seed)
    table = study.sample(frac=0.8, random_state=seed)
    renamed = table[::-1].assign(
        a=~table["a"],
        b=table["b"].map(dict(zip("pqr", rng.permutation(list("xyz")), strict=True))),
        s=table["s"].map(dict(enumerate(rng.permutation(12)))),
    )
    family = "binomial" if formula.startswith("hit") else "gaussian"
    first = fit_mixed(formula, table, family=family)
    np.testing.assert_allclose(
        first.tests, fit_mixed(formula, renamed, family=family, contrasts=contrasts).tests, rtol=2e-3
    )


def test_fit_mixed_treats_counts_proportions_and_text_identically(study):
    counts = study.groupby(["s", "a"], as_index=False).agg(hits=("hit", "sum"), n=("hit", "size"))
    right_side = "~ a + (1 | s)"
    single = fit_mixed(f"hit {right_side}", study, family="binomial")
    text = fit_mixed(f"said {right_side}", study.assign(said=np.where(study["hit"], "yes", "no")))
    paired = fit_mixed(f"cbind(hits, n - hits) {right_side}", counts)
    proportion_fit = fit_mixed(f"hits / n {right_side}", counts, family="binomial", weights="n")
    for fit in (text, paired, proportion_fit):
        np.testing.assert_allclose(fit.coefficients, single.coefficients, rtol=1e-3)
    assert proportion_fit.log_likelihood == pytest.approx(paired.log_likelihood)
    assert "said is yes" in text.steps[0]
    with pytest.raises(InputError, match="true or false"):
        fit_mixed(f"hits / n {right_side}", counts, family="binomial")


def test_fit_mixed_drops_rows_with_zero_counts(study):
    counts = study.groupby(["s", "b"], as_index=False).agg(hits=("hit", "sum"), n=("hit", "size"))
    counts.loc[counts["b"] == "r", ["hits", "n"]] = 0
    fit = fit_mixed("cbind(hits, n - hits) ~ b + (1 | s)", counts)
    assert (fit.coefficients.index.tolist(), fit.n_dropped) == (["(Intercept)", "b[q]"], 12)


def test_fit_mixed_ordinal_requires_ordered_response(study):
    ratings = pd.cut(study["y"], [-9, 0, 1, 9], labels=["none", "weak", "strong"])
    fit = fit_mixed("felt ~ a + (1 | s)", study.assign(felt=ratings), family="ordinal")
    assert fit.coefficients.index.tolist() == ["none|weak", "weak|strong", "a[True]"]
    assert fit.contrasts("a")["estimate"].item() == pytest.approx(-fit.coefficients["estimate"].iloc[2])
    for table, message in (
        (study.assign(felt=ratings.astype(str)), "order"),
        (study.assign(felt=ratings.astype(str).astype("category")), "order"),
        (study.assign(felt=study["y"]), "30"),
    ):
        with pytest.raises(InputError, match=message):
            fit_mixed("felt ~ a + (1 | s)", table, family="ordinal")


def test_fit_mixed_sparse_crossed_likelihood_matches_normal_density():
    rng = np.random.default_rng(0)
    s, item = rng.integers(120, size=(2, 330))
    table = pd.DataFrame({"s": s, "item": item, "y": rng.normal(size=330)})
    table["y"] += rng.normal(size=120)[s] + rng.normal(size=120)[item]
    fit = fit_mixed("y ~ 1 + (1 | s) + (1 | item)", table, reml=False)
    assert fit.converged
    assert fit.model.estimates._effects.is_sparse
    parts = [s[:, None] == s, item[:, None] == item, np.eye(330)]
    covariance = sum(sd**2 * part for sd, part in zip(fit.variances["sd"], parts, strict=True))
    residuals = table["y"] - fit.coefficients["estimate"].item()
    assert fit.log_likelihood == pytest.approx(stats.multivariate_normal.logpdf(residuals, cov=covariance))


def test_fit_mixed_matches_reference_values_on_external_data(reference_directory):
    def read_table(name):
        return pd.read_csv(reference_directory / "inference" / f"{name}.csv")

    formula = "correct ~ factor(congruent) + (1 | subject) + (1 | finger)"
    row = fit_mixed(formula, read_table("acce_accuracy"), family="binomial").coefficients.iloc[1]
    assert row[["statistic", "p"]].tolist() == pytest.approx([4.361, 1.293e-5], rel=0.02)
    formula = "response ~ instruction * validity * plausibility + (validity * plausibility || id)"
    assert fit_mixed(formula, read_table("sk2011")).tests.loc["validity", "statistic"] == pytest.approx(
        4.1208, abs=1e-3
    )
    fit = fit_mixed("angle ~ recipe * log(temp - 170) + (1 | recipe:replicate)", read_table("cake"))
    assert fit.means("recipe")["estimate"].tolist() == pytest.approx([33.90181, 32.51080, 32.36418])
    fit = fit_mixed("angle ~ recipe * factor(temperature) + (1 | recipe:replicate)", read_table("cake_empty"))
    assert "recipe A with temperature 175" in fit.flags[0]
    assert fit.tests["statistic"].tolist() == pytest.approx([0.2318, 17.3033, 1.0877], abs=1e-4)


def test_fit_mixed_limits_blas_to_one_thread_and_restores_limit(study, monkeypatch):
    def get_blas_thread_counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def record_and_minimize(*args, original=estimates.minimise, **options):
        recorded_counts.append(get_blas_thread_counts())
        return original(*args, **options)

    recorded_counts = []
    monkeypatch.setattr(estimates, "minimise", record_and_minimize)
    with threadpool_limits(2):
        initial_counts = get_blas_thread_counts()
        fit_mixed("y ~ a + (1 | s)", study)
        assert (recorded_counts, get_blas_thread_counts()) == ([{1}], initial_counts)
