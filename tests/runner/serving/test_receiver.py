"""The browser's Python against the server's, with a simulated page and a participant who acts at random."""

import json
import random
import re
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import PIL.Image
import pytest
from ruamel.yaml import YAML

import yokelab
from yokelab.dataset.session_log import SessionLog, get_log_path
from yokelab.human.web.client import BrowserSession
from yokelab.protocols.battery_loading import load_battery
from yokelab.runner.collecting.enrollment import SlotAssignment, build_participant_columns
from yokelab.runner.collecting.study_directory import load_study_battery, open_study
from yokelab.runner.serving.receiver import SessionReceiver
from yokelab.runner.serving.web_study import WebStudy
from yokelab.support.errors import InputError

REFRESH_HZ = 20
DISPLAY = {"width_cm": 60, "height_cm": 34, "width_px": 1920, "height_px": 1080, "browser": "Mock 1"}
SHORT_DESIGN = {"repetitions": 1, "blocks": 1, "repeat_void": 1}
TIMING_TASK = {
    "paradigm": "simultaneity",
    "simultaneity": {"foreperiod_s": [0.7, 0.8], "timing_tolerance_s": 0.1},
    "design": {"factors": {"delay_s": [-0.2, 0, 0.2]}, **SHORT_DESIGN},
}
ITEMS = [{"about": "ownership", "name": name, "text": f"Item {name}"} for name in ("a", "b", "c")]
BATTERY = {
    "version": 1,
    "name": "web",
    "sitting": {"between_trials_s": 0.1},
    "tasks": [
        {"name": "timing", **TIMING_TASK},
        {"name": "form", "paradigm": "questionnaire", "questionnaire": {"items": ITEMS, "items_per_page": 1}},
        {
            "name": "illusion",
            "paradigm": "rhi",
            "rhi": {"duration_s": 2, "baseline_s": 0.1, "probes": 1, "items": ITEMS[:1]},
            "design": {"factors": {"position": ["left"], "stimulation": ["sync"]}, **SHORT_DESIGN},
        },
        {
            "name": "reach",
            "paradigm": "reaching",
            "reaching": {"duration_s": 1},
            "agent": {"model": "embodied"},
            "design": SHORT_DESIGN,
        },
    ],
}


class MockPage:
    """One loading of the page, which uploads at once and whose participant presses keys and clicks."""

    def __init__(self, receiver, rng, display="screen"):
        self.receiver, self.rng, self.has_keyboard = receiver, rng, display == "screen"
        self.time, self.focus_loss_count, self.uploads, self.frame, self.reply = 50.0, 0, [], [], None
        display_json = json.dumps({**DISPLAY, "display": display, "refresh_hz": REFRESH_HZ})
        self.session = BrowserSession(receiver.get_setup().model_dump_json(), display_json, lambda: self.time)

    def make_events(self):
        rng, time = self.rng, self.time - 0.01
        if self.has_keyboard and rng.random() < 0.7:
            name = rng.choice(["left", "right", "right", "space", "return", "3", "escape", "p"])
            return [{"type": "key", "name": name, "down": down, "time": time} for down in (True, False)]
        position = {"x_cm": rng.uniform(-30, 30), "y_cm": rng.uniform(-17, 12)}
        return [{"type": "pointer", **position, "time": time, "click": True}]

    def step(self):
        self.time += 1 / REFRESH_HZ
        page_input = {"frame_time": self.time, "focus_loss_count": self.focus_loss_count, "reply": self.reply}
        output = json.loads(self.session.step(json.dumps({**page_input, "events": self.make_events()})))
        assert "error" not in output
        self.frame, self.reply = output.get("frame", self.frame), None
        for upload in output.get("uploads", ()):
            self.uploads.append(json.loads(upload))
            reply = self.receiver.receive(upload)
            self.reply = reply if output.get("awaits_reply") else None
        return output

    def run_until(self, is_done):
        for _ in range(20_000):
            if (output := self.step()).get("is_finished") or is_done(output):
                return output
        raise AssertionError("the session does not end")


@pytest.fixture(autouse=True)
def _skip_collections(monkeypatch):
    for name in ("collect", "freeze", "disable"):
        monkeypatch.setattr(f"yokelab.human.web.client.gc.{name}", lambda: None)


@pytest.fixture
def open_receiver(tmp_path):
    """Return a function that opens the study of a protocol, and returns a factory of fresh receivers."""
    with ExitStack() as stack:

        def open_dataset(protocol, slot=1):
            battery = load_battery(protocol)
            study = WebStudy(battery, demo=True)
            writer = open_dataset.writer = stack.enter_context(
                open_study(tmp_path / "data", battery, in_browser=True)
            )
            open_dataset.load = lambda: (
                writer.finish(build_participant_columns(battery)),
                yokelab.load(writer.path),
            )[1]
            return lambda: SessionReceiver(writer, study, "a", SlotAssignment(slot))

        yield open_dataset


@pytest.mark.parametrize(("seed", "display"), [(1, "screen"), (2, "touch_screen")])
def test_receiver_stores_browser_scores_despite_reloads_and_duplicates(open_receiver, seed, display):
    make_receiver, rng, uploads, output = open_receiver(BATTERY), random.Random(seed), [], {}
    while not output.get("is_finished"):
        page = MockPage(make_receiver(), rng, display)
        output = page.run_until(
            lambda output: (
                any(
                    '"type":"draft"' in text or '"type":"trial"' in text for text in output.get("uploads", ())
                )
                and rng.random() < 0.6
            )
        )
        uploads += page.uploads
        for upload in page.uploads[-2:]:
            make_receiver().receive(json.dumps(upload))
    dataset = open_receiver.load()

    assert sum(upload["type"] == "participant" for upload in uploads) == 1
    assert dataset.participants["kind"].tolist() == ["demo"]
    for name, task in load_battery(BATTERY).tasks.items():
        trials = dataset.select_task(name).trials
        sent = pd.DataFrame(
            [item["scores"] for item in uploads if item["type"] == "trial" and item["task"] == name]
        )
        assert len(trials) == len(sent) >= len(task.plan(1).trials)
        assert trials["status"].tolist() == sent["status"].tolist()
        for column in (name for name, column in task.declaration.columns.items() if column.kind == "number"):
            assert trials[column].tolist() == pytest.approx(
                sent[column].astype(float).tolist(), rel=1e-5, nan_ok=True
            )
    assert dataset.select_task("form").trials[["a", "b", "c"]].notna().all(axis=None)
    assert dataset.select_task("illusion").trials["drift_cm"].notna().all()


def test_focus_loss_repeats_trial_during_stimulus_but_not_during_question(open_receiver):
    protocol = {**BATTERY, "tasks": BATTERY["tasks"][2:3], "sitting": {"questions": {}}}
    page = MockPage(open_receiver(protocol)(), random.Random(3))

    def shows(drawable_type):
        return lambda output: output["is_trial"] and any(item["type"] == drawable_type for item in page.frame)

    page.run_until(shows("Hand"))
    page.time, page.focus_loss_count = page.time + 5000, 1
    page.run_until(lambda output: not output["is_trial"])
    page.run_until(shows("ButtonRow"))
    page.focus_loss_count = 2
    page.run_until(lambda output: False)
    dataset = open_receiver.load()

    assert dataset.trials[["focus_losses", "status"]].to_numpy().tolist() == [[2, "ok"]]
    assert dataset.trials["start_time"].item() < 3601
    strokes = dataset.events.query("trial_type == 'stroke'")
    assert len(strokes) and ((strokes["delivered"] - strokes["planned"]).abs() < 1 / REFRESH_HZ).all()


def test_long_freeze_in_questionnaire_continues_at_same_page(open_receiver):
    protocol = {**BATTERY, "tasks": BATTERY["tasks"][1:2], "sitting": {"questions": {}}}
    page = MockPage(open_receiver(protocol)(), random.Random(4))
    page.run_until(lambda output: any(item.get("text") == "Item c" for item in page.frame))
    answers = page.uploads[-1]["answers"]
    page.time += 20 * 3600
    page.run_until(lambda output: not output["is_trial"])
    page.run_until(lambda output: any(item.get("text", "").startswith("Item") for item in page.frame))

    assert "Item c" in [item.get("text") for item in page.frame]
    page.run_until(lambda output: False)
    row = open_receiver.load().trials.iloc[0]
    assert (row["status"], row["focus_losses"], row["a"]) == ("ok", 1, answers["a"])


def test_adaptive_trials_of_browser_equal_those_of_server_after_reload(open_receiver):
    rule = {
        "setting": "delay_s",
        "response": "simultaneous",
        "start": 0.2,
        "limits": [0, 0.4],
        "steps": [0.05],
    }
    inherited = {
        "setting": "duration_s",
        "task": "timing",
        "score": "delay_s_threshold",
        "limits": [1, 3],
        "fallback": 1.5,
    }
    design = {"staircases": {"late": {**rule, "reversals": 3, "skip_reversals": 0}}, "repetitions": 4}
    illusion = BATTERY["tasks"][2]
    tasks = [
        {**BATTERY["tasks"][0], "design": design},
        {**illusion, "design": {**illusion["design"], "from_tasks": [inherited]}},
    ]
    make_receiver, rng, output, uploads = open_receiver({**BATTERY, "tasks": tasks}), random.Random(5), {}, []
    while not output.get("is_finished"):
        page = MockPage(make_receiver(), rng)
        output = page.run_until(
            lambda _, page=page: sum(item["type"] == "trial" for item in page.uploads) == 2
        )
        uploads += page.uploads
    dataset = open_receiver.load()

    sent = [upload["scores"] for upload in uploads if upload["type"] == "trial"]
    assert dataset.select_task("timing").trials["delay_s"].tolist() == pytest.approx(
        [row["delay_s"] for row in sent[:-1]]
    )
    assert dataset.select_task("illusion").trials["duration_s"].item() == sent[-1]["duration_s"] != 2


def _change_response(upload):
    upload["log"]["responses"][-1][3] = 1 - upload["log"]["responses"][-1][3]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (_change_response, "its replay gives"),
        (lambda upload: upload["scores"].update(trial=3), "is not the next one"),
        (lambda upload: upload["scores"].update(start_time=40_000), "s after the previous one"),
        (lambda upload: upload["log"]["times"].append(99), "had ended before"),
        (lambda upload: upload["log"]["times"].pop(), "does not end|tick index"),
        (lambda upload: upload["log"]["deliveries"].append([1, 99, 0]), "has not requested"),
        (lambda upload: upload["log"]["responses"].append([1, "answer", 0.01, 5]), "is not possible"),
        (lambda upload: upload["log"]["samples"].append([1, 0, [1]]), "does not match the body"),
        (lambda upload: upload.update(recording="AAAA"), "needs a microphone"),
        (lambda upload: (upload.clear(), upload.update(type="finish")), "only 0 of 3 trials"),
    ],
)
def test_receiver_rejects_edited_trial_and_then_accepts_original(open_receiver, edit, message):
    receiver = open_receiver(
        {"version": 1, **TIMING_TASK, "sitting": {"questions": {}, "instructions": []}}
    )()
    page, held_uploads = MockPage(receiver, random.Random(0)), []
    page.make_events = lambda: [
        {"type": "key", "name": name, "down": down, "time": page.time - 0.01}
        for name in ("space", "left")
        for down in (True, False)
        if round(page.time * REFRESH_HZ) % 30 == 0
    ]
    page.receiver = SimpleNamespace(
        receive=lambda text: held_uploads.append(text) if '"type":"trial"' in text else receiver.receive(text)
    )
    page.run_until(lambda output: held_uploads)
    upload = json.loads(held_uploads[0])
    edit(upload)

    with pytest.raises(InputError, match=message):
        receiver.receive(json.dumps(upload))
    assert receiver.trial_count == 0
    receiver.receive(held_uploads[0])
    assert receiver.trial_count == 1


def test_setup_omits_other_groups_hypotheses_and_debriefing():
    conditions = {"nearby": {"offset_cm": 11.5}, "remote": {"offset_cm": 23.5}}
    overrides = {
        "design.conditions": conditions,
        "design.between": ["condition"],
        "sitting.debrief": ["We deceived you."],
    }
    study = WebStudy(load_battery("rhi-classic", overrides), demo=True)
    setup_json = study.make_session_setup(1, None).model_dump_json()

    assert "nearby" in setup_json and "11.5" in setup_json
    assert not any(text in setup_json for text in ("remote", "23.5", "deceived", "hypotheses", "contrast"))
    assert study.make_completion("C0DE").debrief[0].text == "We deceived you."


@pytest.mark.parametrize(
    ("protocol", "overrides", "message"),
    [
        ("cce", {}, "web.touch names no device"),
        ("cce", {"web.touch": "phone", "web.displays": ["touch_screen"]}, "can deliver 1 of"),
        ("cce", {"web.touch": "audio", "web.keys.thumb": "right"}, "the same key"),
        ("cce", {"web.touch": "audio", "web.keys.thumbs": "f"}, "no task has this response option"),
        ("rhi", {"web.touch": "audio", "web.scale": 0.5}, "locate their real hand"),
        ("rhi", {"web.touch": "audio", "rhi.proprioceptive_noise_deg": 2}, "no experimenter to vibrate"),
        ("rhi", {"web.touch": "audio", "rhi.free_hand": True}, "no sensor for hand_x_cm"),
        ("questionnaire", {"sitting.experimenter_enters": ["rating"]}, "has no experimenter"),
        ("reaching", {"web.displays": ["headset"], "agent.model": "embodied"}, "cannot measure"),
    ],
)
def test_web_study_refuses_protocol_that_browser_cannot_run(protocol, overrides, message):
    with pytest.raises(InputError, match=message):
        WebStudy(load_battery(protocol, overrides), demo=False)


def test_web_study_lists_all_changes_for_laptops_and_manual_has_them():
    with pytest.raises(InputError) as error:
        WebStudy(load_battery("moving-hand"), demo=False)
    for text in ("Leave movement: passive out", "web.scale to 0.5 ", "moving_hand.probes to 0", "hypotheses"):
        assert text in str(error.value)
    page = (Path(__file__).parents[3] / "docs/run-online.md").read_text("utf-8")
    content = YAML(typ="safe").load(re.search(r"moving hand to laptops.*?```yaml(.*?)```", page, re.S)[1])
    study = WebStudy(load_battery(content), demo=False)
    assert "too small" not in study.describe_requirements()
    config = study.battery.first_task.sections.sitting
    assert "experimenter" not in " ".join(config.pages)


def test_open_study_stores_pictures_with_which_its_protocol_is_served_again(tmp_path):
    path, picture, out = tmp_path / "study.yaml", tmp_path / "images/hand.png", tmp_path / "data"
    sitting = {"questions": {}, "debrief": [{"picture": "images/hand.png"}]}
    path.write_text(json.dumps({"version": 1, **TIMING_TASK, "sitting": sitting}))
    picture.parent.mkdir()
    PIL.Image.new("RGB", (3, 2)).save(picture)
    study = WebStudy(load_battery(path), demo=True)
    with open_study(out, study.battery, in_browser=True):
        pass
    assert not [*out.glob("code/**/*.*")]
    with open_study(out, study.battery, in_browser=True) as writer:
        SessionReceiver(writer, study, "a", SlotAssignment(1)).receive('{"type":"participant","answers":{}}')

    PIL.Image.new("RGB", (2, 3)).save(picture)
    with pytest.raises(InputError, match="new file name"), open_study(out, study.battery, in_browser=True):
        pass
    picture.unlink()
    battery = load_study_battery(out / "code/protocol.yaml", out, None, None)
    with open_study(out, battery, in_browser=True):
        assert WebStudy(battery, demo=True).make_completion() == study.make_completion()


def test_receiver_records_changed_instructions_of_whole_session_as_new_wording(tmp_path):
    versions = []
    for label, text in zip("abcd", ("Sit.", "Stand.", "Sit.", "Stand."), strict=True):
        sitting = {"questions": {}, "instructions": [text]}
        study = WebStudy(load_battery({**BATTERY, "tasks": BATTERY["tasks"][:1], "sitting": sitting}), True)
        with open_study(tmp_path / "data", study.battery, in_browser=True) as writer:
            MockPage(SessionReceiver(writer, study, label, SlotAssignment(1)), random.Random(0)).step()
        task_log = SessionLog.read(get_log_path(writer.path, label)).read_task("timing")
        versions.append(task_log.rigs[0]["timing"]["wording"])
    assert versions == [1, 2, 1, 2]
    assert "Stand." in (writer.path / "code/wording/task-timing_2.json").read_text()
