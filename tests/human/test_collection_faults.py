"""Failures during a session must lose no data and store no incorrect data."""

import errno
import math
import multiprocessing
import os
import re
import signal
from pathlib import Path

import pytest

from yokelab.analysis import report
from yokelab.analysis.reporting.group_building import build_groups
from yokelab.analysis.reporting.sections import sessions, subjects
from yokelab.dataset import load
from yokelab.dataset.session_log import SessionLog, list_unfinished_session_logs
from yokelab.dataset.writer import DatasetWriter
from yokelab.human import clock
from yokelab.human.display import KeyEvent
from yokelab.human.errors import DeviceError
from yokelab.paradigms import InputError
from yokelab.runner import list_participants

IGNORE_FORK_WARNING = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def call_in_trial(lab, trial_number, action):
    """Call `action` once, at the touch of trial `trial_number`."""
    results = []
    lab.on_frame = lambda display: (
        lab.touch_count == trial_number and not results and results.append(action(display))
    )


def abort_in_trial(lab, trial_number, **options):
    call_in_trial(lab, trial_number, lambda display: display.press_key("escape"))
    with pytest.raises(InputError, match="Escape"):
        lab.collect(**options)


def run_in_subprocess(target):
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    process = multiprocessing.get_context("fork").Process(target=target)
    process.start()
    process.join()
    return process.exitcode


@IGNORE_FORK_WARNING
@pytest.mark.parametrize("abort_method", ["escape", "closed window", "SIGTERM", "kill -9", "cut line"])
def test_collect_resumes_aborted_session_without_gap(lab, abort_method):
    actions = {
        "closed window": lambda display: setattr(display, "closed", True),
        "SIGTERM": lambda display: signal.raise_signal(signal.SIGTERM),
        "kill -9": lambda display: os.kill(os.getpid(), signal.SIGKILL),
    }
    if abort_method == "cut line":
        abort_in_trial(lab, 5)
        lab.session_log_path.write_bytes(lab.session_log_path.read_bytes()[:-200])
    else:
        call_in_trial(lab, 4, actions.get(abort_method, lambda display: display.press_key("escape")))
        if abort_method == "kill -9":
            assert run_in_subprocess(lab.collect) == -signal.SIGKILL
        else:
            with pytest.raises(InputError, match=r"3 trials are saved .* --resume"):
                lab.collect()
            assert lab.output_driver.closed
    assert list(SessionLog.read(lab.session_log_path).read_trial_tables()) == [(1, 1), (2, 1), (3, 1)]

    lab.on_frame = lambda display: None
    resumed = lab.collect(resume=True)
    trials = lab.collect("whole", slot=1).trials
    resumed_trials, reference_trials = (
        trials.query(f"subject == '{label}'").reset_index() for label in ("01", "whole")
    )
    compared_columns = [
        "trial",
        "attempt",
        "finger",
        "light",
        "status",
        "response",
        "correct",
        "response_time",
    ]
    assert resumed_trials["trial"].tolist() == list(range(1, 9))
    assert resumed_trials[compared_columns].round(6).equals(reference_trials[compared_columns].round(6))
    assert len({resumed.file(label, "beh.tsv").read_text().splitlines()[0] for label in ("01", "whole")}) == 1
    assert (resumed_trials["start_time"].diff()[1:] >= resumed_trials["trial_duration"].shift()[1:]).all()
    assert load(lab.output_directory).participants["resumptions"].tolist() == [1, 0]


def test_collect_keeps_unfinished_session_private_until_finish(lab, bids_errors):
    abort_in_trial(lab, 4)
    with pytest.raises(InputError, match="--resume"):
        load(lab.output_directory)
    assert lab.collect("02").participants[["subject", "slot"]].to_numpy().tolist() == [["02", 2]]
    assert not list(lab.output_directory.rglob("*01*"))
    data = lab.collect(finish=True)
    assert data.participants.set_index("subject")["complete"].to_dict() == {"02": True, "01": False}
    assert data.trials.query("subject == '01'")["trial"].tolist() == [1, 2, 3]
    assert bids_errors(lab.output_directory) is None


@pytest.mark.parametrize("step", ["add_sessions", "finish"])
def test_collect_resume_recovers_from_storage_failure(lab, monkeypatch, step):
    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(InputError, match="8 trials are saved"):
        patch.setattr(DatasetWriter, step, raise_disk_full)
        lab.collect()
    assert len(lab.collect(resume=True).trials) == 8
    assert lab.touch_count == 8


def test_collect_waits_for_locked_participants_table(lab, monkeypatch, capsys):
    """Windows refuses to replace a file that is open."""
    overrides = {"design.repetitions": 1, "sitting.debrief": ["Goodbye."]}
    lab.collect("00", overrides=overrides)
    lab.pages.clear()
    replace, sleep_calls = Path.replace, []

    def replace_unless_locked(staged, path):
        if path.name == "participants.tsv" and len(sleep_calls) < 30:
            assert any("Goodbye." in page for page in lab.pages)
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(staged, path)

    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    monkeypatch.setattr("time.sleep", sleep_calls.append)
    data = lab.collect(overrides=overrides)
    assert data.subjects == ["00", "01"]
    assert capsys.readouterr().err.count("participants.tsv is open in another program") == 1


def test_collect_versions_edited_texts_and_report_lists_caveats(lab, bids_errors):
    def make_options(text):
        return {"overrides": {"design.repetitions": 1, "sitting.instructions": [text]}}

    lab.collect("01", **make_options("Be quikc."))
    lab.collect(
        "02",
        rig=lab.write_rig(round_trip={"latency_s": 0.0312, "jitter_s": 0.0004}),
        **make_options("Be quick."),
    )
    data = lab.collect("03", **make_options("Be quick."))
    assert data.participants["wording"].tolist() == [1, 2, 2]
    assert [path.name for path in (lab.output_directory / "code" / "wording").iterdir()] == ["2.json"]
    assert "Be quick." in (lab.output_directory / "code" / "wording" / "2.json").read_text()
    assert data.study.protocol["sitting"]["instructions"] == ["Be quikc."]
    assert bids_errors(lab.output_directory) is None

    abort_in_trial(lab, lab.touch_count + 3, label="04", **make_options("Be quick."))
    (group,) = build_groups([load(lab.output_directory)], {})
    items = [*sessions.describe_group(group), *subjects.describe_sample(group.sample)]
    report_text = " ".join(item.text for item in items if hasattr(item, "text"))
    assert "texts were changed during the study, for subjects 02 and 03" in report_text
    assert "session of 04 is unfinished, with 2 trials" in report_text
    assert "latency was 31.2 ms, with an SD of 0.4 ms" in report_text


@pytest.mark.report_sections("sessions", "subjects")
def test_report_finds_rig_of_named_participant_and_hides_unfinished_one(lab, mock_figure_rendering):
    options = {"overrides": {"design.repetitions": 1}}
    lab.collect("Quilla", rig=lab.write_rig(round_trip={"latency_s": 0.0312, "jitter_s": 0.0004}), **options)
    abort_in_trial(lab, lab.touch_count + 3, label="Zorn", **options)
    text = str(report(lab.output_directory).results)
    assert "latency was 31.2 ms" in text and "session of [redacted] is unfinished" in text
    (path,) = list_unfinished_session_logs(lab.output_directory)
    path.write_text("corrupt\n" + path.read_text())
    results = report(lab.output_directory).results
    assert results["left_out"] and not re.search("Quilla|Zorn", text + str(results))


def test_list_participants_gives_slots_and_states(lab):
    def list_rows():
        return (
            list_participants(lab.output_directory)[["subject", "slot", "trials", "state"]]
            .to_numpy()
            .tolist()
        )

    abort_in_trial(lab, 3)
    assert list_rows() == [["01", 1, 2, "unfinished"]]
    lab.collect("02")
    assert list_rows() == [["01", 1, 2, "unfinished"], ["02", 2, 8, "complete"]]
    lab.collect(finish=True)
    assert list_rows()[0] == ["01", 1, 2, "stored as it was"]


def test_collect_rejects_conflicting_session_without_writing(lab):
    lab.collect("s1")
    abort_in_trial(lab, 10)
    before = lab.snapshot_files()
    cases = [
        ({"label": "s1"}, "has a participant 's1' already"),
        ({"label": "S1"}, "has a participant 's1' already"),
        ({"label": "s1", "resume": True}, "stored already"),
        ({"label": "01"}, "unfinished session"),
        ({"label": "1", "resume": True}, "no unfinished session of '1'. Did you mean '01'"),
        ({"label": "../x"}, "letters"),
        ({"resume": True, "overrides": {"cce.timeout_s": 3}}, "cce.timeout_s was 2.0"),
        ({"resume": True, "seed": 1}, "seed was 0"),
        ({"resume": True, "demo": True}, "started as kind human in slot 2"),
        ({"resume": True, "slot": 1}, "started as kind human in slot 2"),
        (
            {"label": "x", "overrides": {"sitting.questions": {"slot": {"text": "?"}}}},
            "another value under the name",
        ),
    ]
    for options, message in cases:
        with pytest.raises(InputError, match=message):
            lab.collect(**options)
    assert lab.snapshot_files() == before


@pytest.mark.integration
def test_collect_rejects_concurrent_process(lab, cli_runner):
    def start_second_process(display):
        before, stored = lab.snapshot_files(), lab.output_directory / "code" / "protocol.yaml"
        result = cli_runner("collect", stored, "--participant", "01", "--out", lab.output_directory, "--demo")
        outcomes.append((result.returncode, result.stderr, lab.snapshot_files() == before))

    outcomes = []
    call_in_trial(lab, 2, start_second_process)
    assert len(lab.collect().trials) == 8
    advice = "If that is `yokelab serve`, stop it or use its experimenter's page."
    assert outcomes == [(1, f"Error: Another process is writing to {lab.output_directory}. {advice}\n", True)]


ACCE_OVERRIDES = {
    "design.repetitions": 1,
    "design.blocks": 1,
    "design.practice.trials": 0,
    "design.factors": {"orientation": ["upright"], "distractor": ["left"], "soa": ["early"]},
}


@pytest.mark.parametrize("protocol", ["cce", "acce"])
@pytest.mark.parametrize("fault", ["pressed before", "held"])
def test_collect_scores_key_press_before_stimulus_as_early(lab, protocol, fault):
    def respond_to_touch(display, pulse):
        if lab.touch_count > 1:
            display.press_key("left", pulse.time + 0.4)
        elif fault == "held":  # Hold the key until after the next touch, with auto-repeat events.
            display.events += [
                KeyEvent("right", True, pulse.time + 0.4 + 0.03 * count) for count in range(60)
            ]
            display.events.append(KeyEvent("right", False, pulse.time + 2.3))
        else:
            display.press_key("right", pulse.time + 0.4)
            display.press_key("right", pulse.time + 1.3)

    def move_pointer(display):
        bottle_frame_counts.append(bottle_frame_counts[-1] + 1 if display.find_shapes("seagreen") else 0)
        display.move_pointer(3.75, 6 if bottle_frame_counts[-1] > 20 else -10)

    bottle_frame_counts, lab.respond_to_touch, lab.on_frame = [0], respond_to_touch, move_pointer
    rig = lab.write_rig(screen={"width_cm": 60, "hand_cm": [0, -10], "scale": 0.5})
    trials = lab.collect(
        rig=rig, **({"protocol": "acce", "overrides": ACCE_OVERRIDES} if protocol == "acce" else {})
    ).trials
    assert trials["status"].tolist()[:2] == ["ok", "early"]
    assert math.isnan(trials["response_time"][1])
    assert trials.query("status == 'ok'")["response_time"].round(6).unique().tolist() == [0.4]
    assert trials.query("trial == 2")["status"].tolist()[-1] == "ok"


def test_device_clock_keeps_response_times_despite_offset_and_drift(lab):
    device_clock, delays = clock.DeviceClock("the keyboard", offset_count=5), [0.004, 0, 0.011]

    def to_device_time(session_time):
        return 1e9 + session_time * (1 + 50e-6)

    def synchronize_clock(display):
        delays.append(delays.pop(0))  # The clock readings have varying delays.
        device_clock.synchronize(to_device_time(clock.now() - delays[0]))

    lab.on_frame = synchronize_clock
    lab.respond_to_touch = lambda display, pulse: display.press_key(
        "left", device_clock.to_session_time(to_device_time(pulse.time + 0.4))
    )
    overrides = {"design.repetitions": 13, "cce.foreperiod_s": [0.1, 0.1], "sitting.between_trials_s": 0}
    times = lab.collect(overrides=overrides).trials["response_time"]
    assert [times[0], times[49]] == pytest.approx([0.4, 0.4], abs=1e-4)


def test_collect_stores_no_trial_for_unconfirmed_pulse(lab):
    deliver, dropped_pulses = lab.output_driver.deliver, []

    def check_timeout():
        if dropped_pulses and clock.now() > dropped_pulses[0].due_time + 5:
            raise DeviceError("It did not confirm a pulse.")

    def deliver_or_drop(pulse):
        deliver(pulse) if lab.touch_count < 3 else dropped_pulses.append(pulse)

    lab.output_driver.deliver, lab.on_frame = (
        deliver_or_drop,
        lambda display: (dropped_pulses and display.press_key("left"), check_timeout()),
    )
    with pytest.raises(DeviceError, match=r"did not confirm a pulse.\n3 trials are saved"):
        lab.collect()
    assert len(SessionLog.read(lab.session_log_path).trial_rows) == 3


def test_collect_keeps_response_time_after_late_confirmation(lab):
    unconfirmed = []

    def confirm_pulses(display):
        for pulse in [pulse for pulse in unconfirmed if clock.now() > pulse.due_time + 0.6]:
            pulse.time = pulse.due_time
            unconfirmed.remove(pulse)

    def deliver_late(pulse):
        unconfirmed.append(pulse)
        displays[-1].press_key("left", pulse.due_time + 0.4)

    displays = []
    lab.output_driver.deliver, lab.on_frame = (
        deliver_late,
        lambda display: (displays.append(display), confirm_pulses(display)),
    )
    assert lab.collect().trials["response_time"].tolist() == pytest.approx([0.4] * 8)


def test_collect_aborts_when_stimulator_is_unplugged(realtime_lab, board):
    def respond_and_unplug(display):
        if len(board.pulses) > len(answered):
            answered.append(display.press_key("left", clock.now() + 0.15))
        if len(answered) == 2 and not display.drawables:
            board.unplug()

    answered, realtime_lab.on_frame = [], respond_and_unplug
    touch = {site: {"serial": board.port, "line": line} for line, site in enumerate(("thumb", "index"), 1)}
    overrides = {"cce.foreperiod_s": [0.1, 0.1], "cce.feedback_s": 0, "sitting.between_trials_s": 0.05}
    with pytest.raises(DeviceError, match=rf"(?s)device on {board.port} has failed.*2 trials are saved"):
        realtime_lab.collect(rig=realtime_lab.write_rig(touch=touch), overrides=overrides)
    assert len(SessionLog.read(realtime_lab.session_log_path).trial_rows) == 2


@IGNORE_FORK_WARNING
def test_collect_aborts_on_full_disk_and_resumes(lab):
    resource = pytest.importorskip("resource")

    def run_session():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        call_in_trial(
            lab,
            4,
            lambda _: resource.setrlimit(
                resource.RLIMIT_FSIZE, (lab.session_log_path.stat().st_size + 99, -1)
            ),
        )
        with pytest.raises(InputError, match=r"cannot be written: File too large.\n3 trials are saved"):
            lab.collect()
        assert lab.output_driver.closed

    assert run_in_subprocess(run_session) == 0
    assert not lab.session_log_path.read_bytes().endswith(b"\n")
    assert lab.collect(resume=True).trials["trial"].tolist() == list(range(1, 9))
