import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.oneway import anova_oneway

from yokelab.analysis import default_tests, fit_mixed, repeated_anova
from yokelab.analysis.mixed.f_tests import build_ratio_table
from yokelab.analysis.stats.anova import TermRatio
from yokelab.paradigms.declaration import Measure
from yokelab.support.errors import InputError


def make_measure(*factors, column="y"):
    return Measure(column=column, label="Outcome", factors=factors)


def simulate_study(seed=0, subject_count=12, levels=3, repeats=2):
    """Simulate a study with zero mean effects. The first five subjects form a group with larger variance."""
    rng = np.random.default_rng(seed)
    subject, a, b, _ = np.indices((subject_count, 2, levels, repeats)).reshape(4, -1)
    y = rng.normal(size=len(a)) + rng.normal(size=subject_count)[subject]
    y += (
        rng.normal(size=(subject_count, 2))[subject, a] + rng.normal(size=(subject_count, levels))[subject, b]
    )
    table = {"subject": subject, "group": subject < 5, "a": a, "b": 10 * b, "y": y * (1 + (subject < 5))}
    return pd.DataFrame(table).assign(age=20 + 7 * subject % 11)


def test_default_tests_equals_welch_test_for_two_groups():
    table = simulate_study()
    tests = default_tests(table, make_measure("a", "group"))
    means = table.pivot_table("y", "subject", "a")
    for term, values in (("group", means.mean(axis=1)), ("a:group", means[1] - means[0])):
        welch = stats.ttest_ind(values[:5], values[5:], equal_var=False)
        row = tests.table.loc[term, ["statistic", "df_effect", "df", "p"]]
        assert row.tolist() == pytest.approx([welch.statistic**2, 1, welch.df, welch.pvalue])
    assert tests.factors["a:group"] == ("a", "group")


@pytest.mark.parametrize(("subject_count", "variances"), [(15, "equal"), (14, "bf")])
def test_default_tests_uses_separate_variances_for_unequal_groups(subject_count, variances):
    table = simulate_study(subject_count=subject_count).assign(group=lambda rows: rows["subject"] // 5)
    means = table.groupby("subject")["y"].mean()
    expected = anova_oneway(means, means.index // 5, use_var=variances)
    actual = default_tests(table, make_measure("group")).table.loc[
        "group", ["statistic", "df_effect", "df", "p"]
    ]
    assert actual.tolist() == pytest.approx([expected.statistic, *expected.df, expected.pvalue])


def test_default_tests_detects_seven_level_effect_in_six_subjects():
    table = simulate_study(subject_count=6, levels=7)
    tests = default_tests(table.assign(y=table["y"] + table["b"] / 5), make_measure("b"))
    assert tests.table.loc["b", "p"] < 0.001
    assert "(Huynh & Feldt, 1976)" in tests.method


def test_default_tests_analyzes_accuracy_as_proportions():
    table = simulate_study(repeats=10).assign(correct=lambda rows: rows["y"] > -2)
    tests = default_tests(table, make_measure("a", column="correct"))
    proportions = table.pivot_table("correct", "subject", "a")
    assert tests.scale == "proportions"
    assert tests.table.loc["a", "p"] == pytest.approx(stats.ttest_rel(proportions[0], proportions[1]).pvalue)


def test_default_tests_includes_and_flags_subject_with_empty_cell():
    table = simulate_study(subject_count=40)
    complete = default_tests(table, make_measure("a", "b"))
    incomplete = default_tests(table[:-2], make_measure("a", "b"))
    assert (incomplete.n_subjects, incomplete.incomplete) == (40, ("39",))
    assert "subject 39" in incomplete.flags[0]
    np.testing.assert_allclose(incomplete.table["df"], complete.table["df"], rtol=0.05)
    np.testing.assert_allclose(incomplete.table["p"], complete.table["p"], atol=0.1)


def test_default_tests_handles_stratum_without_residual_variance():
    table = simulate_study(subject_count=6, levels=2, repeats=1)
    table["y"] = table["subject"] * (1 + table["a"]) % 5 + table["b"] * (table["subject"] % 2)
    tests = default_tests(table[1:], make_measure("a", "b"))
    assert tests.table["p"].notna().all()


def test_default_tests_adjusts_for_subject_and_trial_covariates():
    table = simulate_study()
    by_subject = default_tests(table, make_measure("a"), covariates=["age"])
    ancova = repeated_anova(table, "y", "a", covariates="age").table
    np.testing.assert_allclose(
        by_subject.table.loc[["a", "age", "a:age"], "p"], ancova["p"][["a", "age", "age:a"]]
    )
    table["time"] = np.random.default_rng(1).normal(size=len(table))
    by_trial = default_tests(
        table.assign(y=table["y"] + table["time"]), make_measure("a"), covariates=["time"]
    )
    assert (by_trial.scale, list(by_trial.factors.values())) == ("trials", [("a",), ("time",)])
    assert by_trial.table["p"].iloc[1] < 0.001


def test_default_tests_handles_single_subject_formula_and_no_factor():
    table = simulate_study()
    assert "one subject" in default_tests(table.query("subject == 0"), make_measure("a")).flags[0]
    formula = "y ~ b + (1 | subject)"
    custom_tests = default_tests(table, make_measure("a"), formula=formula)
    assert custom_tests.table["p"].to_dict() == pytest.approx(fit_mixed(formula, table).tests["p"].to_dict())
    assert default_tests(table.assign(a=1), make_measure("a")).table.empty


def test_default_tests_requires_formula_to_contain_covariates():
    table = simulate_study()
    with pytest.raises(InputError, match="covariates has age, which formula="):
        default_tests(table, make_measure("a"), covariates=["age"], formula="y ~ a + (1 | subject)")
    tests = default_tests(table, make_measure("a"), covariates="age", formula="y ~ a + age + (1 | subject)")
    assert tests.table.index.tolist() == ["a", "age"]


def test_default_tests_returns_nan_for_untestable_terms():
    table = simulate_study()
    zero_error_tests = default_tests(table.assign(y=table["a"] + table["subject"]), make_measure("a"))
    one_per_group_tests = default_tests(table.query("subject in (4, 5)"), make_measure("group"))
    for tests in (zero_error_tests, one_per_group_tests):
        assert tests.table["p"].isna().all()
        assert tests.flags
    with pytest.raises(InputError, match="one value for each subject"):
        repeated_anova(table, "y", between="a")


@settings(max_examples=15)
@given(st.integers(0, 1000), st.sampled_from([0, 0.2]), st.permutations(["a", "b", "group"]))
def test_default_tests_is_invariant_to_labels_and_order(seed, missing_fraction, factors):
    rng = np.random.default_rng(seed)
    table = simulate_study(seed).sample(frac=1 - missing_fraction, random_state=seed)
    renamed = table.sample(frac=1, random_state=seed + 1)
    for name in ("subject", *factors):
        levels = table[name].unique()
        renamed[name] = renamed[name].map(
            dict(zip(levels, rng.permutation(len(levels)).astype(str), strict=True))
        )
    first = default_tests(table, make_measure("a", "b", "group"))
    second = default_tests(renamed, make_measure(*factors))
    order = [
        next(term for term, term_columns in second.factors.items() if set(term_columns) == set(columns))
        for columns in first.factors.values()
    ]
    np.testing.assert_allclose(first.table.abs(), second.table.loc[order].abs(), rtol=2e-3)


def test_default_tests_reports_subject_with_missing_covariate():
    table = simulate_study()
    tests = default_tests(
        table.assign(age=table["age"].mask(table["subject"] == 3)), make_measure("a"), covariates="age"
    )
    assert (tests.left_out, tests.n_subjects) == (("3",), 11)
    assert tests.method.endswith("; 1 subject without a value of age could not be included.")
    assert tests.flags == ("The tests leave out subject 3, for lack of a value of age.",)
    assert default_tests(table, make_measure("a"), covariates="age").left_out == ()


def test_default_tests_has_nominal_false_positive_rate_with_nested_levels():
    """The design is that of `rhi` with two offsets, whose center position has only an offset of zero."""
    subject, position, stimulation, offset = np.indices((20, 3, 2, 3)).reshape(4, -1)
    design = {"subject": subject, "position": position, "stimulation": stimulation, "offset": offset}
    table = pd.DataFrame(design).query("(position == 1) == (offset == 0)")
    measure = make_measure("position", "stimulation", "offset")
    rng = np.random.default_rng(11)
    studies = (table.assign(y=rng.normal(table["subject"], 1 + table["offset"])) for _ in range(60))
    tests = pd.concat(default_tests(study, measure).table for study in studies)
    assert (tests["df_effect"] == 1).all()
    assert stats.binomtest(int((tests["p"] < 0.05).sum()), len(tests), 0.05).pvalue > 0.01


@settings(max_examples=20)
@given(seed=st.integers(0, 999), subject_count=st.integers(3, 12), covariates=st.sampled_from([[], ["time"]]))
def test_default_tests_has_no_numerator_df_below_one(seed, subject_count, covariates):
    rng = np.random.default_rng(seed)
    table = simulate_study(seed, subject_count, levels=4).query("a == 1 or b > 10")
    table = table.assign(time=rng.normal(size=len(table))).sample(frac=0.8, random_state=rng)
    tests = default_tests(table, make_measure("a", "b"), covariates=covariates).table.dropna(subset="p")
    assert len(tests)
    assert (tests["df_effect"] >= 1).all()


def test_build_ratio_table_raises_epsilon_to_its_lower_bound():
    table = build_ratio_table({"a": TermRatio(4.0, 49, 490, 0.01, 0.2)})
    assert table.loc["a", "df_effect"] == 1
    assert table.loc["a", "p"] == pytest.approx(stats.f.sf(4, 1, 10))


def test_build_ratio_table_omits_term_without_degrees_of_freedom():
    ratios = {"none": TermRatio(13.5, 1, 0.001, 1, 1), "some": TermRatio(13.5, 1, 2, 1, 0.9)}
    assert build_ratio_table(ratios).isna().all(axis=1).tolist() == [True, False]


def test_default_tests_fits_no_mixed_model_to_six_factors_with_missing_rows():
    names = list("abcdef")
    table = pd.DataFrame(np.indices((12, *[2] * 6)).reshape(7, -1).T, columns=["subject", *names])
    table["y"] = table["a"] + np.random.default_rng(6).normal(table["subject"])
    complete, incomplete = (
        default_tests(rows, make_measure(*names)) for rows in (table, table.sample(frac=0.98, random_state=6))
    )
    assert incomplete.fit is None and incomplete.table["p"].count() == 63
    assert incomplete.table.loc["a", "estimate"] == pytest.approx(
        complete.table.loc["a", "estimate"], abs=0.05
    )
