import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yokelab.analysis import Exclusions, screen_trials
from yokelab.support.errors import InputError

TRIALS = pd.DataFrame(
    [
        (True, "ok", 0.1, False, "practice", "practice"),
        (False, "false_start", np.nan, None, "false_start", "false_start"),
        (False, "miss", np.nan, False, "miss", "miss"),
        (False, "ok", 0.1, False, "too_fast", "too_fast"),
        (False, "ok", 2.5, True, "too_slow", "too_slow"),
        (False, "ok", 0.5, False, "error", ""),
        (False, "ok", 0.5, None, "", "no_value"),
        (False, "ok", 0.15, True, "", ""),
    ],
    columns=["practice", "status", "response_time", "correct", "why response_time", "why correct"],
    index=[3] * 8,
).astype({"correct": "boolean"})


@pytest.mark.parametrize("measure", ["response_time", "correct"])
def test_screen_trials_assigns_first_matching_reason(measure):
    screening = screen_trials(TRIALS, measure, Exclusions(rt_max_s=2))
    assert screening.reasons.fillna("").tolist() == TRIALS[f"why {measure}"].tolist()
    assert screening.to_dict()["counts"]["miss"] == 1


def test_screen_trials_needs_only_response_time_column():
    assert screen_trials(pd.DataFrame({"response_time": [0.4, None, 0.1]})).counts == {
        "miss": 1,
        "too_fast": 1,
    }


def test_screen_trials_keeps_other_measures_of_unanswered_trial():
    trials = pd.DataFrame({"status": ["miss"], "drift_cm": [1.0], "ownership": [np.nan]})
    assert screen_trials(trials, "drift_cm").counts == {}
    assert screen_trials(trials, "ownership").counts == {"miss": 1}


def test_screen_trials_groups_outliers_by_cell_and_accuracy_by_subject():
    trials = pd.DataFrame(
        {
            "subject": ["a"] * 20 + ["b"] * 4,
            "cell": ["fast"] * 10 + ["slow"] * 14,
            "response_time": [0.4] * 9 + [0.9] * 15,
            "correct": [True] * 22 + [False] * 2,
        }
    )
    screening = screen_trials(trials, rules=Exclusions(rt_sd=2.5, min_accuracy=0.6), cells=["cell"])
    assert screening.counts == {"low_accuracy": 4, "outlier": 1}
    assert screening.reasons[9] == "outlier"


@given(st.lists(st.tuples(st.sampled_from("ab"), st.none() | st.floats(0, 3), st.none() | st.booleans())))
def test_screen_trials_accounts_for_every_row(rows):
    trials = pd.DataFrame(rows, columns=["subject", "response_time", "correct"])
    screening = screen_trials(trials, rules=Exclusions(rt_sd=1, min_accuracy=0.5))
    assert len(screening.kept) + sum(screening.counts.values()) == len(rows)
    assert screening.reasons.isna().sum() == len(screening.kept)


def test_screen_trials_rejects_milliseconds_and_unknown_columns():
    with pytest.raises(InputError, match="seconds"):
        screen_trials(pd.DataFrame({"response_time": [512, 634]}))
    with pytest.raises(InputError, match="Did you mean 'response_time'"):
        screen_trials(TRIALS, "respons_time")
