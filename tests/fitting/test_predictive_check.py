"""Tests of the predictive check, on replicates from known distributions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from yokelab.analysis.reporting.content import Finding
from yokelab.analysis.reporting.fits.checks import iter_check_items
from yokelab.dataset.fit_record import get_check_status
from yokelab.dataset.fits import read_fit_record
from yokelab.fitting.cells import FitData
from yokelab.fitting.predictive_check import MISFIT_ALPHA, check_replicates
from yokelab.fitting.result import read_fit
from yokelab.runner import load_protocol

PROTOCOL = load_protocol("rhi")
STORED_FITS = sorted((Path(__file__).parents[1] / "stored").glob("fit-*/derivatives/*"))


def make_design(subject_count, repetitions=6, is_between=False):
    subject = np.repeat(np.arange(subject_count), 2 * repetitions)
    is_sync = (subject if is_between else np.arange(len(subject))) % 2 == 0
    return pd.DataFrame({"subject": subject.astype(str), "stimulation": np.where(is_sync, "sync", "async")})


def draw_studies(design, rng, count, effect=1.0, level_sd=1.0, noise=None, correlation=0.0):
    """Return drift and ownership, each as studies × trials, with correlated subject levels."""
    subject = design["subject"].astype(int).to_numpy()
    first, second = rng.normal(size=(2, count, subject.max() + 1))[..., subject]
    second = correlation * first + (1 - correlation**2) ** 0.5 * second
    errors = noise(rng, first.shape) if noise else rng.normal(size=first.shape)
    return {
        "drift_cm": level_sd * first + effect * (design["stimulation"] == "sync").to_numpy() + errors,
        "ownership": np.round(second + rng.normal(size=first.shape)).clip(-3, 3),
    }


def make_data(design, study):
    trials = design.assign(**{name: values[0] for name, values in study.items()})
    return FitData(trials, PROTOCOL.declaration, PROTOCOL.sections.analysis.exclusions)


def check_study(design, seed=0, copy_count=20, **truth):
    """Check a model with the defaults of `draw_studies` against a study with the settings in `truth`."""
    rng = np.random.default_rng(seed)
    data = make_data(design, draw_studies(design, rng, 1, **truth))
    return check_replicates(data, draw_studies(design, rng, copy_count))[0]


def list_failed_kinds(checks):
    return {check.kind for check in checks if check.status == "failed"}


def test_check_replicates_matches_t_test_of_primary_contrast():
    design, rng = make_design(16), np.random.default_rng(1)
    study = {"drift_cm": draw_studies(design, rng, 1, effect=0.5)["drift_cm"]}
    constant = {"drift_cm": np.tile(0.1 * (design["stimulation"] == "sync").to_numpy(), (20, 1))}
    data = make_data(design, study)
    checks, predictions = check_replicates(data, constant)
    means = data.trials.pivot_table("drift_cm", "subject", "stimulation")
    expected = stats.ttest_1samp(means["sync"] - means["async"], 0.1)
    assert checks[0].statistic == "stimulation: sync minus async"
    assert (checks[0].predicted, checks[0].p) == pytest.approx((0.1, expected.pvalue), rel=0.02)
    assert checks[0].alpha == pytest.approx(0.8 * MISFIT_ALPHA)
    rows = predictions.set_index(["statistic", "stimulation"])
    assert rows.loc[("mean", "sync"), ["observed", "se"]].tolist() == pytest.approx(
        [means["sync"].mean(), means["sync"].sem()]
    )
    assert rows["observed"]["SD between subjects", "async"] == pytest.approx(means["async"].std())


@pytest.mark.parametrize(
    ("truth", "kind"),
    [
        ({"effect": 0.3}, "planned contrast"),
        ({"noise": lambda rng, shape: rng.normal(1.5, 1, shape)}, "mean"),
        ({"noise": lambda rng, shape: rng.normal(0, 1.8, shape)}, "SD within subjects"),
        ({"level_sd": 3}, "SD between subjects"),
        ({"noise": lambda rng, shape: rng.exponential(1, shape) - 1}, "quantile"),
        ({"correlation": 0.95}, "correlation"),
    ],
)
def test_check_replicates_detects_each_kind_of_misfit(truth, kind):
    assert kind in list_failed_kinds(check_study(make_design(40), **truth))


@pytest.mark.parametrize("design", [make_design(1, 60), make_design(2, 30), make_design(40, is_between=True)])
def test_check_replicates_detects_reversed_effect_in_any_design(design):
    assert "planned contrast" in list_failed_kinds(check_study(design, copy_count=100, effect=-1))


def test_check_replicates_rarely_rejects_true_model():
    design = make_design(12, 2)
    assert sum(bool(list_failed_kinds(check_study(design, seed))) for seed in range(8)) <= 1


@settings(max_examples=8)
@given(st.integers(1, 7), st.integers(1, 3), st.booleans(), st.floats(0.3, 1), st.integers(0, 1000))
def test_check_replicates_explains_each_unchecked_statistic(
    subject_count, repetitions, is_between, fraction, seed
):
    design = make_design(subject_count, repetitions, is_between).sample(frac=fraction, random_state=seed)
    checks = check_study(design.sort_index().reset_index(drop=True), seed)
    assert {check.measure for check in checks} == {"drift_cm", "ownership"}
    assert np.nansum([check.alpha for check in checks]) <= MISFIT_ALPHA + 1e-12
    for check in checks:
        assert (check.status == "not checked") == bool(check.reason)
        assert check.reason or (0 <= check.p <= 1 and check.low <= check.predicted <= check.high)


def test_check_replicates_does_not_pass_without_power():
    assert get_check_status(check_study(make_design(1, 1), effect=50)) == "not checked"


def test_check_replicates_does_not_pass_measure_that_model_lacks():
    design, rng = make_design(12), np.random.default_rng(2)
    data = make_data(design, draw_studies(design, rng, 1))
    checks, predictions = check_replicates(data, {"drift_cm": draw_studies(design, rng, 20)["drift_cm"]})
    assert get_check_status(checks) == "partly checked" and set(predictions["measure"]) == {"drift_cm"}
    record = read_fit_record(STORED_FITS[0])
    record = record.model_copy(update={"tables": record.tables.model_copy(update={"checks": tuple(checks)})})
    *_, finding = iter_check_items(record, PROTOCOL.declaration, "mine")
    assert "only partly checked" in finding.text and "Ownership was not checked, because" in finding.text


@pytest.mark.parametrize("directory", STORED_FITS, ids=lambda directory: directory.name)
def test_read_fit_does_not_show_earlier_check_as_passed(directory):
    result = read_fit(directory)
    assert result.check != "passed" and result.misfit is not False
    (finding,) = iter_check_items(read_fit_record(directory), PROTOCOL.declaration, "mine")
    assert isinstance(finding, Finding) and "passed" not in finding.text
