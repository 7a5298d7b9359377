import numpy as np
import pandas as pd
import pytest

from yokelab import analysis
from yokelab.paradigms.declaration import Measure
from yokelab.support.errors import InputError

IS_PATIENT = np.arange(1, 14) > 8


@pytest.fixture(scope="module")
def y_means(trials):
    return trials.pivot_table("y", "s", "a")


@pytest.fixture(scope="module")
def ratings(trials):
    return trials.query("item == 1 and b == 'p'").pivot_table("rating", "s", "a")


@pytest.mark.parametrize(
    ("name", "design"),
    [
        ("within", {"within": ["a", "b"]}),
        ("between", {"between": "group"}),
        ("mixed", {"within": ["a", "b"], "between": "group"}),
        ("covariate", {"within": "b", "between": "group", "covariates": "age"}),
    ],
)
def test_repeated_anova_matches_afex(trials, r_results, name, design):
    expected = pd.DataFrame(r_results["anova"][name]).set_index("term")
    actual = analysis.repeated_anova(trials, "y", subject="s", **design).table
    assert set(actual.index) == set(expected.index)
    np.testing.assert_allclose(
        actual.assign(df=actual["df"] * actual["epsilon"])[
            ["statistic", "df", "p_corrected", "partial_eta_squared"]
        ],
        expected.loc[actual.index, ["F", "den Df", "Pr(>F)", "pes"]],
    )


def test_default_tests_within_subjects_matches_afex(trials, r_results):
    actual = analysis.default_tests(trials, Measure(column="y", label="Y", factors=("a", "b")), subject="s")
    np.testing.assert_allclose(
        actual.table[["statistic", "df_effect", "df", "p", "partial_eta_squared"]],
        pd.DataFrame(r_results["anova"]["within"])[["F", "num Df", "den Df", "Pr(>F)", "pes"]],
    )


def test_wilcoxon_test_and_other_rank_tests_match_r(trials, r_results, y_means, ratings):
    actual = {
        "wilcoxon": analysis.wilcoxon_test(y_means["on"], y_means["off"][::-1]),
        "wilcoxon_ties": analysis.wilcoxon_test(0.1 * ratings["on"] + 0.7, 0.1 * ratings["off"] + 0.7),
        "mann_whitney": analysis.mann_whitney_test(y_means["off"][IS_PATIENT], y_means["off"][~IS_PATIENT]),
        "mann_whitney_ties": analysis.mann_whitney_test(
            ratings["off"][IS_PATIENT], ratings["off"][~IS_PATIENT]
        ),
        "friedman": analysis.friedman_test(trials.pivot_table("rating", "s", "b", aggfunc="max")),
    }
    for name, test in actual.items():
        expected = r_results["ranks"][name]
        assert (test.statistic, test.p) == pytest.approx((expected["statistic"], expected["p"])), name


def test_correlation_test_matches_r(r_results, y_means, ratings):
    actual = {
        name: analysis.correlation_test(y_means["off"], ratings["off"], name)
        for name in ("pearson", "spearman")
    }
    for name, test in actual.items():
        expected = r_results["ranks"][name]
        assert (test.r, test.p) == pytest.approx((expected["estimate"], expected["p"]))
    assert [actual["pearson"].low, actual["pearson"].high] == pytest.approx(
        r_results["ranks"]["pearson"]["interval"]
    )


def test_t_test_and_welch_test_bayes_factors_match_r(r_results, y_means):
    actual = {
        "paired": analysis.t_test(y_means["on"], y_means["off"]).bayes_factor,
        "large": analysis.t_test(y_means["off"] - 7).bayes_factor,
        "groups": analysis.welch_test(y_means["off"][IS_PATIENT], y_means["off"][~IS_PATIENT]).bayes_factor,
    }
    assert actual == pytest.approx(r_results["bayes"], rel=1e-4)


def test_rank_test_effect_sizes_match_manual_counts():
    assert analysis.wilcoxon_test([1, -2, 3, 4, 0, None]).effect_size == pytest.approx((8 - 2) / 10)
    assert analysis.mann_whitney_test([2, 5], [1, 3, 4]).effect_size == pytest.approx((4 - 2) / 6)
    assert analysis.friedman_test([[1, 2, 3], [2, 5, 9], [0, None, 1]]).effect_size == pytest.approx(1)


def test_rank_test_has_nan_for_constant_values():
    for result in (
        analysis.wilcoxon_test([1, 2], [1, 2]),
        analysis.mann_whitney_test([1, 1], [1]),
        analysis.friedman_test([[1, 1, 1], [2, 2, 2]]),
        analysis.correlation_test([1, 1, 1, 1], [1, 2, 3, 4]),
    ):
        assert np.isnan(result.p)
        assert result.flags
    with pytest.raises(InputError, match="three or more"):
        analysis.friedman_test([[1, 2], [2, 3]])
