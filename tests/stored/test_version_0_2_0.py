"""Tests of the formats that version 0.2.0 wrote. All their data are simulated. Never regenerate them."""

import shutil
from pathlib import Path

import pytest

import yokelab
from yokelab.dataset.preregistration import read_stored_preregistration
from yokelab.dataset.pseudonyms import read_key
from yokelab.dataset.records import read_record
from yokelab.dataset.withdrawals import read_withdrawals
from yokelab.evaluation.planning.records import PowerRecord
from yokelab.evaluation.planning.recovery import read_recovery
from yokelab.evaluation.scorecard.scoring import read_scorecard

DIRECTORY = Path(__file__).with_name("0.2.0")


def test_load_opens_tasks_of_version_3_and_run_repeats_their_plans(tmp_path):
    dataset = yokelab.load(DIRECTORY / "agents")
    illusion = dataset.select_task("illusion")
    assert (dataset.tasks, dataset.study.has_title) == (["window", "illusion"], True)
    assert illusion.trials["drift_cm"].tolist() == pytest.approx(
        [0.452351, -2.07728, 1.436746, -0.674956], abs=1e-6
    )
    assert illusion.traces("agent").shape == (32, 21) and len(illusion.events) > 0
    twins = yokelab.run(DIRECTORY / "agents/code/protocol.yaml", tmp_path, yoke=dataset)
    assert twins.select_task("illusion").trials["stimulation"].equals(illusion.trials["stimulation"])


def test_check_finds_no_deviation_from_version_2_preregistration():
    preregistration = read_stored_preregistration(DIRECTORY / "agents")
    assert preregistration.format_version == 2 and preregistration.is_intact
    for overrides, deviation_count in (({}, 0), ({"tasks.illusion.rhi.probes": 2}, 1)):
        warnings = yokelab.check(DIRECTORY / "study.yaml", overrides).warnings
        assert sum("deviates from the preregistration" in text for text in warnings) == deviation_count


def test_load_and_erase_read_private_records_of_an_import(tmp_path):
    for name in ("imported", "imported-private"):
        shutil.copytree(DIRECTORY / name, tmp_path / name)
    dataset = yokelab.load(tmp_path / "imported")
    assert dataset.trials["ownership"].tolist() == [2, -3, 3, -1] and "ratings.csv" in dataset.account[0]
    yokelab.erase(dataset.path, ["simulated beta"], yes=True)
    assert read_key(dataset.path).imported == {"simulated alpha": "anonc9f4d0"}
    assert read_withdrawals(dataset.path).counts == {"human": 2}


def test_readers_open_power_recovery_and_scorecard():
    assert read_record(PowerRecord, DIRECTORY / "power.json").power[0]["rate"] == 0.25
    assert read_recovery(DIRECTORY).parameters["r"].tolist() == pytest.approx([0.292, 0.905, 0.454], abs=1e-3)
    assert read_scorecard(DIRECTORY).table["value"].tolist() == pytest.approx([5 / 3, -1.625])
