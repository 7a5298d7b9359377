import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from yokelab.analysis import fit_measure, fit_mixed, repeated_anova
from yokelab.paradigms.declaration import Measure


def make_measure(*factors, column="y"):
    return Measure(column=column, label="Outcome", factors=factors)


def simulate_study(seed=0, subject_count=16, repeats=10, slopes=(1, 1, 1)):
    """Simulate a study with zero mean effects. `slopes` are the SDs of the subjects' a, b and a:b effects."""
    rng = np.random.default_rng(seed)
    subject, a, b, _ = np.indices((subject_count, 2, 3, repeats)).reshape(4, -1)
    y = rng.normal(size=len(a)) + rng.normal(size=subject_count)[subject]
    for sd, level in zip(slopes, (a, b, 3 * a + b), strict=True):
        y += rng.normal(0, sd, (subject_count, 6))[subject, level]
    return pd.DataFrame({"subject": subject, "a": a == 1, "b": np.array(list("pqr"))[b], "y": y})


def test_fit_measure_maximal_model_gives_exact_balanced_tests():
    table = simulate_study()
    fit = fit_measure(table, make_measure("a", "b"))
    assert fit.formula == "y ~ a + b + a:b + (1 + a + b + a:b | subject)"
    assert fit.flags == ()
    assert fit.tests.loc["a", "p"] == pytest.approx(
        repeated_anova(table, "y", ["a"]).table.loc["a", "p"], rel=1e-4
    )
    differences = np.diff(table.pivot_table("y", "subject", "b"))
    mean = differences.mean(axis=0)
    hotelling = 16 * mean @ np.linalg.solve(np.cov(differences.T), mean) * 14 / (2 * 15)
    assert fit.tests.loc["b", ["statistic", "df"]].tolist() == pytest.approx([hotelling, 14], rel=1e-4)


def test_fit_measure_simplifies_singular_model_to_refittable_formula():
    table = simulate_study(slopes=(1, 0, 0))
    cells, pairs = (
        table.groupby(["subject", "a", *extra_factors])["y"].transform("mean")
        for extra_factors in (["b"], [])
    )
    table["y"] += pairs - cells + (table["b"] == "p")
    fit = fit_measure(table, make_measure("a", "b"))
    assert fit.formula.endswith("(1 + a || subject)")
    assert not fit.singular
    assert "correlations" in fit.steps[0]
    assert "b, a:b" in fit.steps[1]
    refit = fit_mixed(fit.formula, table, contrasts="sum")
    assert refit.log_likelihood == pytest.approx(fit.log_likelihood)
    assert fit.tests["df"].tolist() == pytest.approx([15, 924, 924], rel=1e-3)
    np.testing.assert_allclose(fit.tests["p"], refit.tests["p"], rtol=1e-3)


def test_fit_measure_equals_paired_t_test_unless_slope_has_no_variance():
    has_slopes = set()
    for seed in range(25):
        table = simulate_study(seed, 8, slopes=(0.2, 0, 0))
        paired = repeated_anova(table, "y", "a").table.loc["a"]
        fit = fit_measure(table, make_measure("a"))
        has_slopes.add(has_slope := "1 + a" in fit.formula)
        expected = paired if has_slope else fit_mixed("y ~ a + (1 | subject)", table).tests.loc["a"]
        assert fit.tests.loc["a", "p"] == pytest.approx(expected["p"], rel=1e-2)
    assert has_slopes == {True, False}


@pytest.mark.integration
def test_fit_measure_has_nominal_false_positive_rate_with_slope_variance():
    studies = (simulate_study([4, seed], 8, slopes=(0, 0.3, 0)) for seed in range(60))
    p = np.array([fit_measure(table, make_measure("b")).tests["p"].item() for table in studies])
    assert stats.binomtest(int((p < 0.2).sum()), len(p), 0.2).pvalue > 0.01


def test_fit_measure_does_not_scale_f_of_slopes_with_rank_one():
    table = simulate_study(subject_count=8)
    table["y"] -= table.groupby(["subject", "b"])["y"].transform("mean")
    table["y"] += (table["b"] == "p") * (table["subject"] % 2) + table["subject"] // 2
    fit = fit_measure(table, make_measure("b"))
    assert fit.singular
    unscaled = fit_mixed(fit.formula, table).tests
    np.testing.assert_allclose(fit.tests[["statistic", "df"]], unscaled[["statistic", "df"]], rtol=1e-3)


@pytest.mark.parametrize(("levels", "subject_count"), [(7, 6), (15, 12), (50, 12)])
def test_fit_measure_uses_one_variance_and_correction_for_many_levels(levels, subject_count):
    rng = np.random.default_rng(0)
    subject, delay, _ = np.indices((subject_count, levels, 3)).reshape(3, -1)
    y = 3 * delay / levels + rng.normal(size=(subject_count, levels))[subject, delay] + subject
    table = pd.DataFrame({"subject": subject, "delay": delay, "y": y + rng.normal(size=len(y))})
    fit = fit_measure(table, make_measure("delay"))
    assert fit.formula.endswith("(1 | subject) + (1 | subject:factor(delay))")
    expected = repeated_anova(table, "y", "delay").table["p_corrected"].item()
    assert fit.tests["p"].item() == pytest.approx(expected, rel=1e-2)


@pytest.mark.parametrize("copies", [1, 3])
def test_fit_measure_equals_paired_t_test_with_one_value_per_cell(copies):
    table = simulate_study(repeats=1, slopes=(0.3, 0, 0)).query("b == 'p'")
    fit = fit_measure(pd.concat([table] * copies), make_measure("a", "b"))
    assert fit.formula == "y ~ a + (1 | subject)"
    assert "b had one level" in fit.steps[0]
    paired = stats.ttest_rel(table["y"][table["a"]], table["y"][~table["a"]])
    assert fit.tests.loc["a", "p"] == pytest.approx(paired.pvalue, rel=1e-4)


@pytest.mark.parametrize("repeats", [1, 5])
def test_fit_measure_equals_two_sample_t_test_for_between_factor(repeats):
    table = (
        simulate_study(repeats=repeats).query("b == 'p' and a").assign(group=lambda rows: rows["subject"] % 2)
    )
    fit = fit_measure(table, make_measure("group"))
    means = table.groupby("subject")["y"].mean()
    assert fit.tests["p"].iloc[0] == pytest.approx(stats.ttest_ind(means[::2], means[1::2]).pvalue, rel=1e-4)
    assert "between subjects" in fit.steps[0]


def test_fit_measure_handles_single_subject_and_no_factor():
    assert "one subject" in fit_measure(simulate_study(subject_count=1), make_measure("a", "b")).flags[0]
    fit = fit_measure(simulate_study(), make_measure())
    assert fit.formula == "y ~ 1 + (1 | subject)"
    assert fit.tests.empty


def test_fit_measure_uses_logistic_model_for_boolean_measure():
    table = simulate_study(repeats=20)
    table["correct"] = (table["y"] + 3 * table["a"] > 0).astype("boolean").mask(table.index == 0)
    fit = fit_measure(table, make_measure("a", column="correct"))
    assert (fit.family, fit.n_dropped, fit.converged) == ("binomial", 1, True)
    assert "(1 + a |" in fit.formula
    assert fit.tests["p"].iloc[0] < 0.01
    custom_fit = fit_measure(
        table, make_measure("a", column="correct"), formula="correct ~ b + (1 | subject)"
    )
    assert (custom_fit.family, custom_fit.tests.index.tolist()) == ("binomial", ["b"])


def test_fit_measure_preserves_special_characters_in_names():
    names = {"a": "=1+1", "b": "$x$ `条件`", "y": "my rt", "subject": "who | what"}
    plain_table = simulate_study().assign(b=lambda rows: pd.Categorical(rows["b"], ["r", "unused", "q", "p"]))
    special_character_table = plain_table.assign(
        b=plain_table["b"].cat.rename_categories({"r": "<b>"})
    ).rename(columns=names)
    fit = fit_measure(
        special_character_table,
        make_measure(names["a"], names["b"], column=names["y"]),
        subject=names["subject"],
    )
    np.testing.assert_allclose(fit.tests, fit_measure(plain_table, make_measure("a", "b")).tests)
    assert fit.means(names["b"])[names["b"]].tolist() == ["<b>", "q", "p"]
    assert json.loads(fit.to_json())["tests"][0]["term"] == "=1+1"
    assert fit_mixed(fit.formula, special_character_table).n_parameters == fit.n_parameters


def test_fit_measure_fits_ordinal_model_to_ratings():
    table = simulate_study(slopes=(1, 0, 0)).assign(
        y=lambda rows: (rows["y"] + 2 * rows["a"]).round().clip(-3, 3)
    )
    fit = fit_measure(table, make_measure("a"), family="ordinal")
    assert (fit.kind, fit.converged, fit.formula) == (
        "ordinal mixed model",
        True,
        "y ~ a + (1 + a | subject)",
    )
    assert fit.tests.loc["a", "df"] == 15
    assert fit.tests.loc["a", "p"] < 0.001


@pytest.mark.parametrize("group", [np.arange(60) % 2, np.arange(60) // 30])
def test_fit_measure_uses_subject_df_for_single_responses_in_any_order(group):
    responses = np.random.default_rng(1).random(60) < 0.3 + 0.4 * group
    fit = fit_measure(
        pd.DataFrame({"subject": range(60), "group": group, "y": responses}), make_measure("group")
    )
    assert fit.tests.loc["group", "df"] == 58
