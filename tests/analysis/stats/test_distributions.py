import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from yokelab.analysis import (
    conditional_accuracy,
    delta_plot,
    fit_ex_gaussian,
    pattern_agreement,
    rt_quantiles,
    standardize_cells,
    summarize_cells,
    summarize_rts,
)
from yokelab.support.errors import InputError

COLUMN_NAMES = {"subject": "Subject", "rt": "RT"}


@pytest.fixture(scope="module")
def flanker(reference_directory):
    return pd.read_csv(reference_directory / "human/flanker.csv").eval("correct = Error == 0")


def load_expected(reference, name):
    return pd.read_csv(reference / f"human/flanker_expected_{name}.csv")


def test_summarize_rts_matches_dmcfun(reference_directory, flanker):
    expected_table = load_expected(reference_directory, "summary")
    screened_summary = summarize_rts(flanker.query("outlier == 0"), ["Comp"], **COLUMN_NAMES).table.set_index(
        "measure"
    )
    np.testing.assert_allclose(
        screened_summary.loc["rt_correct", ["mean", "sd", "se"]],
        expected_table[["rtCor", "sdRtCor", "seRtCor"]],
    )
    np.testing.assert_allclose(
        screened_summary.loc["rt_error", ["mean", "sd"]], expected_table[["rtErr", "sdRtErr"]]
    )
    # DMCfun's error rate includes the outliers.
    rates = summarize_rts(flanker, ["Comp"], **COLUMN_NAMES).table.query("measure == 'error_rate'")
    np.testing.assert_allclose(
        100 * rates[["mean", "sd", "se"]], expected_table[["perErr", "sdPerErr", "sePerErr"]]
    )


def test_delta_plot_matches_dmcfun(reference_directory, flanker):
    trials = flanker.query("outlier == 0 and correct")
    actual = delta_plot(
        trials, "Comp", ("comp", "incomp"), probabilities=np.arange(1, 20) / 20, **COLUMN_NAMES
    ).table
    expected_table = load_expected(reference_directory, "delta")[
        ["meanBin", "meanEffect", "sdEffect", "seEffect"]
    ]
    np.testing.assert_allclose(actual[["rt", "mean", "sd", "se"]], expected_table)


def test_conditional_accuracy_matches_dmcfun(reference_directory, flanker):
    actual = conditional_accuracy(flanker.query("outlier == 0"), ["Comp"], **COLUMN_NAMES).table
    expected_table = load_expected(reference_directory, "caf")
    np.testing.assert_allclose(
        actual["mean"], np.r_[expected_table["accPerComp"], expected_table["accPerIncomp"]]
    )
    np.testing.assert_allclose(actual["rt"][:5], expected_table["meanBin"])


def test_summarize_rts_counts_every_outcome():
    trials = pd.DataFrame(
        {
            "subject": 1,
            "response_time": [0.4, 0.6, 0.3, None, 0.9],
            "correct": [True, True, False, False, None],
        }
    )
    summary = summarize_rts(trials)
    assert summary.to_dict()["counts"] == [
        {"trials": 5, "correct": 2, "errors": 1, "misses": 1, "uncoded": 1}
    ]
    means = dict(summary.table[["measure", "mean"]].to_numpy())
    assert means == pytest.approx(
        {"rt_correct": 0.5, "rt_error": 0.3, "rt_uncoded": 0.9, "error_rate": 1 / 3}
    )
    assert rt_quantiles(trials).flags == ("Trials left out for a missing value: 1 of 5.",)


@given(st.lists(st.lists(st.floats(0.1, 3), min_size=1, max_size=8), min_size=1, max_size=4))
def test_rt_quantiles_equal_mean_of_numpy_quantiles(rts_by_subject):
    trials = pd.DataFrame(
        [(index, rt) for index, rts in enumerate(rts_by_subject) for rt in rts],
        columns=["subject", "response_time"],
    )
    subject_quantiles = [np.quantile(rts, [0, 0.3, 0.9], method="hazen") for rts in rts_by_subject]
    np.testing.assert_allclose(
        rt_quantiles(trials, probabilities=[0, 0.3, 0.9]).table["mean"], np.mean(subject_quantiles, axis=0)
    )


@pytest.mark.parametrize("subject_count", [4, 8, 20])
def test_summarize_cells_intervals_have_nominal_coverage_in_small_groups(subject_count):
    subject, cell = np.indices((subject_count, 1000)).reshape(2, -1)
    table = pd.DataFrame(
        {"subject": subject, "cell": cell, "y": np.random.default_rng(0).normal(size=len(cell))}
    )
    summary = summarize_cells(table, "y", ["cell"]).table
    assert 0.92 < ((summary["low"] < 0) & (summary["high"] > 0)).mean() < 0.97
    single_cell = summarize_cells(table[cell == 5][::-1], "y").table
    assert single_cell["low"][0] == pytest.approx(summary["low"][5])


def test_pattern_agreement_ignores_units_and_preserves_level_order():
    subject, cell = np.indices((10, 4)).reshape(2, -1)
    noise = np.random.default_rng(0).normal(0, 0.3, (2, 40))
    levels = pd.Categorical.from_codes(cell, list("dcba"))
    table = pd.DataFrame(
        {"subject": subject, "cell": levels, "y": cell + noise[0], "z": 50 * (cell + noise[1]) + subject}
    )
    first, second = (standardize_cells(table, name, ["cell"]) for name in "yz")
    assert first.table["cell"].tolist() == list("dcba")
    agreement = pattern_agreement(first, second)
    assert agreement.r == pytest.approx(np.corrcoef(first.table["mean"], second.table["mean"])[0, 1])
    assert 0.9 < agreement.low < agreement.r < agreement.high <= 1


def test_fit_ex_gaussian_matches_scipy():
    rt = stats.exponnorm.rvs(3, 400, 40, size=500, random_state=0)
    fit = fit_ex_gaussian(np.r_[rt, np.nan])
    shape, mu, sigma = stats.exponnorm.fit(rt)
    assert [fit.mu, fit.sigma, fit.tau] == pytest.approx([mu, sigma, shape * sigma], rel=1e-4)
    assert fit.log_likelihood == pytest.approx(stats.exponnorm.logpdf(rt, shape, mu, sigma).sum())
    assert abs(fit.tau - 120) < 2 * fit.standard_errors["tau"] < 20
    assert (fit.flags, fit.n_dropped) == ((), 1)
    assert "tau" in fit_ex_gaussian(2000 - rt).flags[0]


def test_rt_quantiles_and_other_distribution_functions_reject_invalid_input():
    trials = pd.DataFrame({"subject": 1, "response_time": [0.4, 0.5], "congruent": ["yes", "no"]})
    with pytest.raises(InputError, match="Valid: yes, no"):
        delta_plot(trials)
    with pytest.raises(InputError, match="no column 'correct'"):
        conditional_accuracy(trials)
    with pytest.raises(InputError, match="No subject has 5 trials"):
        conditional_accuracy(trials.assign(correct=True))
    with pytest.raises(InputError, match="between 0 and 1"):
        rt_quantiles(trials, probabilities=[10, 50])
    for function in (rt_quantiles, summarize_rts):
        with pytest.raises(InputError, match="no values"):
            function(trials[:0])
