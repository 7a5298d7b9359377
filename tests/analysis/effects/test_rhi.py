import numpy as np
import pandas as pd
import pytest

from yokelab.analysis import rhi_measures, towards_hand
from yokelab.support.errors import InputError


@pytest.fixture
def trials():
    levels = {"subject": range(6), "position": ["left", "center", "right"], "stimulation": ["sync", "async"]}
    table = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    gain = np.where(table["stimulation"] == "sync", 1, 0.25) * (1 + (table["subject"] - 2.5) / 10)
    drift = gain * table["position"].map({"left": -3, "center": 0.1, "right": 1})
    return table.assign(drift_cm=drift, ownership=2 * gain, control=-1, force_n=np.nan, practice=False)


def test_rhi_measures_reports_drift_in_lab_coordinates_and_towards_hand(trials):
    practice = trials[:1].assign(practice=True, drift_cm=99)
    result = rhi_measures(pd.concat([trials, practice]))
    assert result.cells["mean"][:6].tolist() == pytest.approx([-3, -0.75, 0.1, 0.025, 1, 0.25])
    assert result.towards["mean"].tolist() == pytest.approx([2, 0.5])
    assert result.asymmetry["ratio"].tolist() == pytest.approx([3, 3])
    tests = result.tests.set_index(["measure", "comparison"])["mean"]
    assert tests["drift_cm", "sync minus async, towards the hand"] == pytest.approx(1.5)
    assert tests["drift_cm", "sync: left minus right, towards the hand"] == pytest.approx(2)
    assert tests["ownership", "sync: ownership minus control"] == pytest.approx(3)
    assert "Practice and void trials left out: 1." in result.flags
    assert towards_hand(trials).isna().tolist() == (trials["position"] == "center").tolist()


def test_rhi_measures_accepts_table_without_positions(reference_directory):
    table = pd.read_csv(reference_directory / "typed/rhi_long.csv").eval("drift_cm = post - pre")
    result = rhi_measures(table, subject="participant")
    assert result.towards["mean"].tolist() == pytest.approx([2.3333, 0.75], abs=1e-4)
    assert result.tests.loc[0, ["statistic", "df"]].tolist() == pytest.approx([19, 5])


def test_rhi_measures_summarizes_sparse_tables_without_tests(trials):
    single_subject = rhi_measures(trials.query("subject == 0"))
    assert single_subject.tests.empty
    assert "fewer than two subjects" in single_subject.flags[0]
    assert rhi_measures(trials.query("position == 'center'")).towards.empty
    assert rhi_measures(trials[["subject", "drift_cm"]]).tests["comparison"].tolist() == [
        "towards the hand, against 0"
    ]
    with pytest.raises(InputError, match="Did you mean 'center'"):
        rhi_measures(trials.replace("center", "centre"))
