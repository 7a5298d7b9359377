"""Tests that import and report external reference files, and compare with their known values."""

import json

import pandas as pd
import pytest

from yokelab.analysis import report
from yokelab.dataset import import_tables
from yokelab.support.errors import InputError

pytestmark = pytest.mark.report_sections("measures")


@pytest.fixture
def import_reporter(reference_directory, tmp_path, mock_figure_rendering):
    """A function that imports a reference file and returns the dataset and its report's tables."""

    def import_and_report(name, task="rt", **settings):
        dataset = import_tables(reference_directory / name, task, tmp_path / "data", **settings)
        results = json.loads(report(dataset).path.with_name("results.json").read_bytes())
        return dataset, {name: pd.DataFrame(table["rows"]) for name, table in results["tables"].items()}

    return import_and_report


def test_import_tables_reproduces_published_flanker_effect(import_reporter, reference_directory):
    _, tables = import_reporter("human/flanker.csv", where="outlier=0")
    expected = pd.read_csv(reference_directory / "human/flanker_expected_summary.csv")
    assert tables["response_time-cells"]["mean"].tolist() == pytest.approx(expected["rtCor"].tolist())
    effect = tables["response_time-effect"].iloc[0]
    assert (effect["mean"], effect["df"]) == (pytest.approx(31.7648, abs=1e-4), 15) and effect["p"] < 0.001


def test_import_tables_keeps_brightness_instruction_and_strength(import_reporter, reference_directory):
    dataset, tables = import_reporter(
        "human/rr98.csv", where="outlier=FALSE", factors="instruction", keep="strength", keep_ids=True
    )
    source = pd.read_csv(reference_directory / "human/rr98.csv").query("not outlier")
    assert dataset.trials["strength"].tolist() == source["strength"].tolist()
    means = source.query("correct").groupby(["instruction", "id"])["rt"].mean().groupby("instruction").mean()
    assert tables["response_time-cells"]["mean"].tolist() == pytest.approx((1000 * means).tolist())


def test_import_tables_reads_reference_psychopy_export(import_reporter):
    dataset, tables = import_reporter(
        "exports/psychopy_posner_2014.csv", columns={"congruent": "valid", "correct": ""}
    )
    assert len(dataset.trials) == 50
    means = dataset.trials.groupby("congruent")["response_time"].mean()
    assert means.tolist() == pytest.approx([0.466127, 0.339365], abs=1e-6)
    # The report excludes times under 150 ms, which occur in the valid-cue trials.
    assert tables["response_time-cells"]["mean"].iloc[1] == pytest.approx(466.127, abs=1e-3)


def test_import_tables_reads_reference_opensesame_export(import_reporter):
    dataset, tables = import_reporter("exports/opensesame_cueing.csv", columns={"correct": ""})
    assert dataset.trials["practice"].value_counts().to_dict() == {False: 320, True: 32}
    assert tables["response_time-cells"]["mean"].tolist() == pytest.approx([687.5725], abs=1e-4)


def test_import_tables_reads_reference_jspsych_export(import_reporter):
    dataset, tables = import_reporter("exports/jspsych8_keyboard.csv")
    assert dataset.trials["response_time"].dropna().tolist() == [1.346, 0.444, 0.478]
    assert tables["response_time-cells"]["mean"].tolist() == pytest.approx([756])


@pytest.mark.parametrize(("layout", "missing"), [("long", []), ("semicolon", []), ("wide", [99])])
def test_import_tables_reads_hand_typed_rhi_study(import_reporter, layout, missing):
    dataset, tables = import_reporter(f"typed/rhi_{layout}.csv", "rhi", missing=missing)
    assert dataset.subjects == [f"P0{number}" for number in range(1, 7)]
    assert tables["drift_cm-cells"]["mean"].tolist() == pytest.approx([7 / 3, 0.75])
    assert tables["drift_cm-effect"][["t", "df"]].iloc[0].tolist() == pytest.approx([19, 5])


def test_import_tables_queries_missing_code_in_wide_table(import_reporter):
    with pytest.raises(InputError, match=r"(?s)row 8, column 'drift_sync'.*--missing drift=99"):
        import_reporter("typed/rhi_wide.csv", "rhi")
