import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from yokelab.analysis import measure_effects
from yokelab.analysis.settings import AnalysisSettings
from yokelab.paradigms.declaration import Factor
from yokelab.paradigms.tasks.rhi import RubberHand
from yokelab.support.errors import InputError

RHI = RubberHand.declaration
SIGNS = {"left": -1, "center": 0, "right": 1}


def make_rhi_trials(subject_count=6, seed=0, **extra_factors):
    """Simulate a proprioceptive drift towards the hand of 3 cm with sync, and of 1 cm otherwise."""
    levels = {
        "subject": range(subject_count),
        "position": SIGNS,
        "stimulation": ["sync", "async"],
        **extra_factors,
    }
    table = pd.DataFrame(itertools.product(*levels.values(), range(2)), columns=[*levels, "i"])
    true_drift = np.where(table["stimulation"] == "sync", 3, 1) * table["position"].map(SIGNS)
    return table.assign(drift_cm=true_drift + np.random.default_rng(seed).normal(0, 0.5, len(table)))


def test_measure_effects_tests_values_aligned_towards_hand():
    trials = make_rhi_trials()
    effects = measure_effects(trials, "drift_cm", declaration=RHI)
    lateral_trials = trials.query("position != 'center'")
    towards = lateral_trials["drift_cm"] * lateral_trials["position"].map(SIGNS)
    means = towards.groupby([lateral_trials["subject"], lateral_trials["stimulation"]]).mean().unstack()
    tests = effects.tests.set_index("test")
    assert tests.index[0] == "stimulation: sync minus async"
    assert tests["p"].iloc[0] == pytest.approx(stats.ttest_rel(means["sync"], means["async"]).pvalue)
    assert tests.loc["stimulation: async against zero", "p"] == pytest.approx(
        stats.ttest_1samp(means["async"], 0).pvalue
    )
    assert tests.loc["stimulation", "p"] < 0.001
    assert effects.cells.table["mean"].tolist() == pytest.approx([3, 1, 3, 1], abs=0.4)
    assert effects.stored_cells.table["mean"].tolist() == pytest.approx([-3, -1, 0, 0, 3, 1], abs=0.4)


@settings(max_examples=10)
@given(st.sets(st.integers(0, 71), max_size=40))
def test_difference_has_the_test_of_its_term_with_missing_trials(dropped_rows):
    effects = measure_effects(make_rhi_trials().drop(index=list(dropped_rows)), "drift_cm", declaration=RHI)
    row = effects.headline.overall
    assert row["mean"] == pytest.approx(row["first"] - row["second"])
    assert row["p"] == pytest.approx(effects.terms.loc["stimulation", "p"], nan_ok=True)


def test_measure_effects_uses_numeric_magnitude_of_signed_factor():
    trials = make_rhi_trials(offset_cm=[40, 5, 10])
    signs = trials["position"].map(SIGNS)
    trials = trials.assign(offset_cm=trials["offset_cm"] * signs * 1.0)
    trials["drift_cm"] -= 0.02 * trials["offset_cm"]
    declaration = RHI.with_factor("offset_cm", [40, 5, 10], Factor(signed=True))
    effects = measure_effects(trials, "drift_cm", declaration=declaration)
    assert effects.levels("offset_cm") == [5, 10, 40]
    assert effects.trends[0]["mean"] == pytest.approx(-0.02, abs=0.006)


def test_measure_effects_uses_participant_column_as_between_factor():
    trials = make_rhi_trials().query("position == 'right'")
    participants = pd.DataFrame({"subject": range(6), "group": ["patient", "control"] * 3})
    options = {"declaration": RHI, "participants": participants}
    effects = measure_effects(trials, "drift_cm", settings=AnalysisSettings(factors=["group"]), **options)
    means = trials.groupby("subject")["drift_cm"].mean()
    expected = stats.ttest_ind(means[1::2], means[::2], equal_var=False)
    assert effects.contrasts[1].name == "group: control minus patient"
    assert effects.contrasts[1].overall["t"] == pytest.approx(expected.statistic)
    with pytest.raises(InputError, match=r"analysis\.factors: .*Did you mean 'group'"):
        measure_effects(trials, "drift_cm", settings=AnalysisSettings(factors=["grop"]), **options)


def test_measure_effects_applies_covariates_only_to_measures_without_formula():
    trials = make_rhi_trials().query("position == 'right'").eval("ownership = drift_cm")
    options = {
        "declaration": RHI,
        "participants": pd.DataFrame({"subject": range(6), "age": [21, 35, 28, 44, 30, 52]}),
        "settings": AnalysisSettings(covariates=["age"], models={"drift_cm": "drift_cm ~ stimulation"}),
    }
    assert measure_effects(trials, "drift_cm", **options).terms.index.tolist() == ["stimulation"]
    assert "age" in measure_effects(trials, "ownership", **options).terms.index


def test_measure_effects_excludes_outlying_trials_and_subjects():
    trials = make_rhi_trials(subject_count=12, repeat=range(5))
    trials.loc[trials["subject"] == 3, "drift_cm"] *= 5  # Its mean in lab coordinates stays near zero.
    trials.loc[0, "drift_cm"] = 40
    settings = AnalysisSettings(exclusions={"trial_sd": 2.8, "subject_sd": 3})
    screening = measure_effects(trials, "drift_cm", declaration=RHI, settings=settings).screening
    assert screening.counts == {"outlying_subject": 60, "outlier": 1}
    assert screening.reasons[0] == "outlier"
    assert 3 not in screening.kept["subject"].tolist()


def test_measure_effects_custom_measure_inherits_task_contrasts():
    trials = make_rhi_trials()
    trials["scr"] = 0.5 * (trials["stimulation"] == "sync") + trials["subject"] / 10
    settings = AnalysisSettings(measures={"scr": {"label": "Skin conductance", "units": "µS"}})
    effects = measure_effects(trials, "scr", declaration=RHI, settings=settings)
    assert effects.tests.loc[0, ["test", "estimate"]].tolist() == [
        "stimulation: sync minus async",
        pytest.approx(0.5),
    ]


def test_measure_effects_requires_turned_for_signed_source_measure():
    def compute_doubled_effects(**options):
        settings = AnalysisSettings(measures={"double": {"formula": "2 * drift_cm", **options}})
        return measure_effects(make_rhi_trials(), "double", declaration=RHI, settings=settings)

    drift = measure_effects(make_rhi_trials(), "drift_cm", declaration=RHI).headline.overall["mean"]
    assert compute_doubled_effects(turned=True).headline.overall["mean"] == pytest.approx(2 * drift)
    with pytest.raises(InputError, match=r"analysis\.measures\.double: .*Add `turned: true`"):
        compute_doubled_effects()


def test_measure_effects_custom_measure_inherits_rt_exclusions(acce_dataset):
    settings = AnalysisSettings(measures={"speed": {"formula": "1 / response_time"}})
    times, speeds = (
        measure_effects(acce_dataset, name, settings=settings) for name in ("response_time", "speed")
    )
    assert speeds.screening.counts == times.screening.counts
    assert speeds.rows["speed"].tolist() == pytest.approx((1 / times.rows["response_time"]).tolist())


def test_find_responders_accepts_factor_named_like_result_column():
    trials = make_rhi_trials(time=["pre", "post"])
    trials["ownership"] = np.where((trials["subject"] == 0) & (trials["time"] == "pre"), -3, 3)
    rules = {"responders": {"where": {"time": "pre"}}, "exclusions": {"non_responders": True}}
    analysis_settings = AnalysisSettings.model_validate({"factors": ["time"], **rules})
    effects = measure_effects(trials, "drift_cm", declaration=RHI, settings=analysis_settings)
    assert effects.rows["subject"].unique().tolist() == [1, 2, 3, 4, 5]


def test_measure_effects_counts_undefined_formula_result_as_missing():
    trials = make_rhi_trials().assign(ratio=lambda table: np.arange(len(table)) % 5)
    rules = AnalysisSettings(measures={"log_ratio": {"formula": "log(ratio)"}})
    effects = measure_effects(trials, "log_ratio", declaration=RHI, settings=rules)
    assert effects.screening.counts == {"no_value": (trials["ratio"] == 0).sum()}
