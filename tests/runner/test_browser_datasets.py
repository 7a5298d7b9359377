"""The commands that read a data set, on one that a server received from browsers."""

import gzip
import json
import re
import shutil

import pytest
from typer.testing import CliRunner

import yokelab
from yokelab.dataset.recruitment import RecruitmentRecord, write_recruitment_record
from yokelab.dataset.session_log import SessionLog, get_log_path, get_private_directory
from yokelab.dataset.withdrawals import read_withdrawals
from yokelab.human.web.settings import WebSettings
from yokelab.protocols.battery_loading import load_battery
from yokelab.runner.cli import app
from yokelab.runner.collecting.enrollment import SlotAssignment, build_participant_columns
from yokelab.runner.collecting.study_directory import open_study
from yokelab.runner.serving.agent_uploads import DISPLAY, simulate_uploads
from yokelab.runner.serving.receiver import SessionReceiver
from yokelab.runner.serving.web_study import WebStudy

PROTOCOL = {
    "version": 1,
    "paradigm": "simultaneity",
    "simultaneity": {"foreperiod_s": [0.7, 0.8]},
    "design": {"factors": {"delay_s": [-0.2, 0.2]}, "repetitions": 1, "blocks": 1, "practice": {"trials": 0}},
    "web": {"displays": ["screen", "touch_screen"], "touch": "audio"},
    "analysis": {"exclusions": {"subjects": {"ffffffff": "came with ProlificG and ProlificH"}}},
}
LAPTOP = {"width_cm": 31.2937, "width_px": 19207, "height_px": 10807, "refresh_hz": 59.93}
LAPTOP |= {"browser": "Chrome 1567", "devices": {"output_latency_s": 0.04271}}
TABLET = LAPTOP | {"display": "touch_screen", "width_cm": 22.2, "refresh_hz": 120, "browser": "Quilla 1567"}
SESSIONS = {  # The slot, its previous holder, the display, and the number of uploads that arrived.
    "bbbbbbbb": (1, None, LAPTOP, None),
    "cccccccc": (1, "bbbbbbbb", LAPTOP, 3),
    "dddddddd": (1, "cccccccc", TABLET, None),
    "ffffffff": (2, None, LAPTOP, None),
    "gggggggg": (3, None, LAPTOP, None),
    "hhhhhhhh": (4, None, LAPTOP, 0),
}
PRIVATE_PATTERN = re.compile(
    rb"(?i)prolific|quilla|recorded voice|page_id|_px|output_latency|([b-h])\1{7}"
    rb"|(?<![\d.])(19207|10807|1567|31\.29\d*|59\.93)(?!\d)"
)


def write_consent(directory, label, slot):
    values = {"token_hash": label, "kind": "human", "slot": slot, "join_timestamp": 1}
    record = RecruitmentRecord(recruitment_id=f"Prolific{label[0].upper()}", **values)
    write_recruitment_record(directory, (label, None), record)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    battery, directory = load_battery(PROTOCOL), tmp_path_factory.mktemp("online") / "data"
    study = WebStudy(battery, demo=False)
    with open_study(directory, battery, in_browser=True) as writer:
        for label, (slot, replaces, display, upload_count) in SESSIONS.items():
            write_consent(directory, label, slot)
            receiver = SessionReceiver(writer, study, label, SlotAssignment(slot, replaces))
            uploads = [*simulate_uploads(battery, slot, display=DISPLAY.model_copy(update=display))]
            for text in uploads[:upload_count]:
                if display is TABLET:
                    text = text.replace('"focus_losses":0', '"focus_losses":3')
                receiver.receive(text)
        writer.finish(build_participant_columns(battery))
    get_log_path(directory, "bbbbbbbb", None).with_name("trial-0001_attempt-1.wav").write_text(
        "recorded voice"
    )
    return yokelab.load(directory)


def find_private_text(directory):
    """Return each match of `PRIVATE_PATTERN` in the names and the unpacked content of the files."""
    paths = [path for path in directory.rglob("*") if path.is_file()]
    assert paths
    return [
        (path.name, match[0])
        for path in paths
        for content in [gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()]
        for match in PRIVATE_PATTERN.finditer(f"{path.relative_to(directory)} ".encode() + content)
    ]


def join_texts(result, key):
    return " ".join(entry["text"] for entry in result.results[key])


def test_report_describes_browsers_and_has_no_private_text(dataset, tmp_path, mock_figure_rendering):
    result = yokelab.report(dataset, tmp_path)
    methods = join_texts(result, "methods")
    for text in (
        "on a computer’s screen for 3 participants and on a touch screen for 1 participant.",
        "The screens were 22 to 31 cm wide, and refreshed at 60 to 120 Hz.",
        "bank card",
        "the audio output drove at 200 Hz",
        "The physical latency of the vibration was not measured.",
        "dropped in 0 of 8 trials, and the page lost the focus in 2 trials of 1 participant.",
        "omits 2 participants who consented but did not finish",
        "In 1 case, a counterbalancing slot was assigned again",
        "The browsers were Chrome (3) and other (1).",
    ):
        assert methods.count(text) == 1, text
    assert not re.search("PsychoPy|xperimenter|pedal|--resume", methods + join_texts(result, "warnings"))
    assert result.results["tables"]["focus-losses"]["rows"] == [
        {"subject": "row3", "affected": 2, "losses": 6}
    ]
    assert find_private_text(tmp_path) == []


@pytest.mark.report_sections("browsers")
def test_export_is_valid_bids_with_apparatus_and_no_private_text(
    dataset, tmp_path, bids_errors, mock_figure_rendering
):
    path = yokelab.export(dataset, tmp_path / "copy", authors="First Author", license="CC0-1.0").path
    assert len({text for _, text in find_private_text(dataset.path)}) > 10
    assert find_private_text(path) == []
    assert "The screens were 22 to 31 cm wide" in join_texts(
        yokelab.report(path, tmp_path / "report"), "methods"
    )
    assert bids_errors(path) is None


def test_list_participants_has_recruitment_ids_and_sessions_without_log(dataset):
    table = yokelab.list_participants(dataset.path).set_index("recruitment_id").sort_index()
    assert table["subject"].tolist() == [*SESSIONS]
    assert table["trials"].tolist() == [2, 1, 2, 2, 2, 0]
    assert table.query("state == 'unfinished'").index.tolist() == ["ProlificC", "ProlificH"]


def test_erase_accepts_recruitment_ids_and_leaves_no_trace(dataset, tmp_path, directory_reader):
    for source in (dataset.path, get_private_directory(dataset.path)):
        shutil.copytree(source, tmp_path / source.name)
    yokelab.erase(tmp_path / "data", ["prolificb", "ProlificC", "ProlificH"], yes=True)
    content = repr(directory_reader(tmp_path))
    assert re.findall(r"Prolific[BCH]|b{8}|c{8}|h{8}|recorded voice", content) == []
    assert yokelab.list_participants(tmp_path / "data")["recruitment_id"].str[-1].tolist() == [*"DFG"]
    assert read_withdrawals(tmp_path / "data").counts == {"human": 3}


def test_erase_removes_only_participant_who_has_only_consented(tmp_path):
    with open_study(tmp_path / "data", load_battery(PROTOCOL), in_browser=True):
        write_consent(tmp_path / "data", "bbbbbbbb", 1)
    yokelab.erase(tmp_path / "data", "ProlificB", yes=True)
    assert [*get_private_directory(tmp_path / "data").iterdir()] == []


def test_texts_command_escapes_terminal_control_characters(tmp_path):
    with open_study(tmp_path / "data", load_battery(PROTOCOL), in_browser=True):
        SessionLog.create(tmp_path / "data", "a", "human", {}, 0).add_text((1, 1), "comment", "é\x1b[2J\x9b")
    assert r"é\x1b[2J\x9b" in CliRunner().invoke(app, ["texts", str(tmp_path / "data")]).stdout


def test_run_yokes_twins_to_participants_who_share_slot(dataset, tmp_path):
    twins = yokelab.run(dataset.path / "code/protocol.yaml", tmp_path, yoke=dataset)
    columns = ["subject", "trial", "delay_s"]
    assert twins.trials[columns].equals(dataset.trials[columns])


def test_preregister_plans_and_describes_web_section(tmp_path):
    path = tmp_path / "study.yaml"
    path.write_text(json.dumps(PROTOCOL | {"analysis": {}}))
    files = yokelab.preregister(path, tmp_path / "plan.md")
    assert json.loads(files.plan_path.read_bytes())["plan"]["web"].keys() == WebSettings.model_fields.keys()
    for text in ("on a computer’s screen or on a touch screen", "bank card", "drove at 200 Hz"):
        assert text in files.document_path.read_text("utf-8")
    assert "web.level deviates" in str(yokelab.check(path, {"web.level": 1}))
