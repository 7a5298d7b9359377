"""Tests of the files that sessions store. Never regenerate them.

In `online-1`, `results.txt` is a scripted participant's session on a mock of JATOS. The data set has the same
uploads up to the questionnaire's first page, as `serve` stored them.
"""

import json
import shutil
from pathlib import Path

import pytest

import yokelab
from yokelab.dataset import Study
from yokelab.dataset.rig_file import read_rig_records
from yokelab.dataset.writer import open_writer
from yokelab.human.session.config import SessionConfig
from yokelab.human.session.markers import assign_task_codes, build_marker_table
from yokelab.paradigms import Acce, InputError
from yokelab.runner.collecting.study_directory import load_study_battery
from yokelab.runner.collecting.text_versions import record_translations
from yokelab.runner.serving.admission import Visitor
from yokelab.runner.serving.platforms import make_platform
from yokelab.runner.serving.roster import Roster
from yokelab.runner.serving.service import open_service
from yokelab.runner.serving.web_study import WebStudy

TEST_DIRECTORY = Path(__file__).parent
ONLINE_DIRECTORY = TEST_DIRECTORY / "online-1"
PROTOCOL, RESULTS = ONLINE_DIRECTORY / "protocol.yaml", ONLINE_DIRECTORY / "results.txt"
UPLOADS = [json.loads(line)["upload"] for line in RESULTS.read_text().strip().splitlines()]
TOKEN = "0" * 64


def assert_session_is_stored(directory):
    timing, traits = (json.loads(UPLOADS[index])["scores"] for index in (2, 6))
    for task, scores, columns in (
        ("timing", timing, ["response_time", "simultaneous"]),
        ("traits", traits, ["heart", "posture"]),
    ):
        row = yokelab.load(directory, task=task).trials.iloc[0]
        assert [float(row[name]) for name in columns] == pytest.approx(
            [float(scores[name]) for name in columns], rel=1e-5
        )
    assert yokelab.list_texts(directory)["text"].tolist() == ["Très bien, 你好"]


def test_open_service_resumes_version_1_session_at_its_draft(tmp_path):
    out = shutil.copytree(ONLINE_DIRECTORY, tmp_path / "copy") / "data"
    study = WebStudy(load_study_battery(out / "code/protocol.yaml", out, None, None), demo=True)
    with open_service(study, out, Roster(None, 1, 2, 60), make_platform("CODE1", None, None), 1) as service:
        reply = service.resume_session(Visitor(tokens=[TOKEN], parameters={"PROLIFIC_PID": "p1"}))
        progress = json.loads(reply["setup"])["progress"]["tasks"]
        assert progress["traits"]["draft_answers"] == json.loads(UPLOADS[5])["answers"]
        replies = [service.receive_upload(TOKEN, upload.encode()) for upload in UPLOADS[6:]]
        service.writer.finish()
    assert replies[-1]["completion"]["code"] == "CODE1"
    assert_session_is_stored(out)


def test_import_jatos_reads_version_1_results(tmp_path):
    outcome = yokelab.import_jatos(RESULTS, PROTOCOL, tmp_path / "data")
    assert outcome.notes == []
    assert_session_is_stored(outcome.path)


def test_import_jatos_reads_version_1_list_of_runs(tmp_path):
    (tmp_path / "data-private").mkdir()
    shutil.copy(ONLINE_DIRECTORY / "jatos_runs.json", tmp_path / "data-private")
    assert "was erased" in yokelab.import_jatos(RESULTS, PROTOCOL, tmp_path / "data").notes[0]


def test_read_rig_records_reads_version_1_and_refuses_newer_one(tmp_path):
    path = TEST_DIRECTORY / "rigs-1.json"
    assert [record["browser"]["display"] for record in read_rig_records(path)] == ["screen"]
    (newer := tmp_path / "rigs.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="needs a newer yokelab"):
        read_rig_records(newer)


def test_build_marker_table_keeps_codes_of_version_1():
    """A resumed study rewrites the table, so a changed code would mislabel its earlier recordings."""
    expected = json.loads((TEST_DIRECTORY / "markers-1.json").read_bytes())
    assert build_marker_table(Acce.declaration, assign_task_codes(["first", "second"])) == expected


def test_record_translations_writes_version_1(tmp_path):
    expected = json.loads((TEST_DIRECTORY / "translations-1.json").read_bytes())
    declaration = Acce.declaration.model_copy(update={"instructions": ("Sit still.",)})
    study = Study(name="worded", origin="collect", declaration=declaration)
    with open_writer(tmp_path, study) as writer:
        record_translations(writer, study, SessionConfig(translations=expected["translations"]), 1)
    assert json.loads((tmp_path / "code/wording/1-translations.json").read_bytes()) == expected
