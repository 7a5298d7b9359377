"""Sessions of several tasks: their order, their rig, their storage, and stops between and within tasks."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML

from yokelab.dataset import load
from yokelab.human.devices.manager import DeviceManager
from yokelab.human.display import Hand
from yokelab.human.session.config import Phrases
from yokelab.paradigms import InputError
from yokelab.runner import list_participants, load_protocol, run

EXAMPLES = Path(__file__).parents[2] / "examples"
NO_PAGES = {"consent": [], "questions": {}, "debrief": []}


def make_battery(task_order, second_design=(), **sections):
    entry = {
        "paradigm": f"{EXAMPLES}/static_cce.py:StaticCce",
        "cce": {"foreperiod_s": [0.1, 0.1], "feedback_s": 0},
    }
    tasks = [
        {"name": "first", **entry, "sitting": {"instructions": ["About the first."]}},
        {
            "name": "second",
            **entry,
            "sitting": {"instructions": ["About the second."]},
            "design": dict(second_design),
        },
    ]
    agent = {"model": f"{EXAMPLES}/accumulator.py:Accumulator"}
    sitting = NO_PAGES | {"instructions": ["About both."], "between_trials_s": 0.1}
    return load_protocol(
        {
            "version": 1,
            "agent": agent,
            "sitting": sitting,
            "tasks": tasks,
            "task_order": task_order,
            **sections,
        }
    )


def list_presented_blocks(dataset):
    tables = [dataset.select_task(task).trials.assign(task=task) for task in dataset.tasks]
    trials = pd.concat(tables).sort_values("start_time")
    assert ((trials["start_time"] + trials["trial_duration"]).shift() - trials["start_time"]).max() < 1e-3
    return trials[["task", "block"]].drop_duplicates().to_numpy().tolist()


def stop_at_touch(lab, touch_number):
    lab.on_frame = lambda display: lab.touch_count == touch_number and display.press_key("escape")


def test_collect_interleaves_blocks_after_all_practice_as_twins_do(lab, bids_errors):
    design = {"factors": {"light": ["thumb"]}, "repetitions": 2, "blocks": 2, "break_s": 0}
    battery = make_battery("interleaved", {"practice": {"trials": 1}}, design=design)
    dataset = lab.collect(protocol=battery, skip_pages=False)
    expected = [["second", 0], ["first", 1], ["second", 1], ["first", 2], ["second", 2]]
    assert list_presented_blocks(dataset) == expected
    assert list_presented_blocks(run(battery, lab.directory / "twins", yoke=dataset)) == expected
    phrases = Phrases()
    texts = ["About both.", "About the first.", phrases.next_task, "About the second.", phrases.practice]
    texts += [phrases.begin, phrases.next_task, phrases.rest, phrases.next_task]
    assert [text for page in lab.pages for text in dict.fromkeys(texts) if text in page] == texts
    with pytest.raises(InputError, match="several tasks, so name one"):
        _ = dataset.trials
    assert bids_errors(dataset.path) is None


@pytest.mark.parametrize("touch_number", [3, 5, 7])
def test_collect_resumes_within_and_between_tasks_with_same_inherited_setting(lab, touch_number):
    rule = {
        "setting": "stimulation_s",
        "task": "first",
        "score": "response_time",
        "times": 0.5,
        "limits": [0.1, 1],
        "fallback": 1,
    }
    battery = make_battery("fixed", {"from_tasks": [rule]})
    stop_at_touch(lab, touch_number)
    with pytest.raises(InputError, match=f"{touch_number - 1} trials are saved"):
        lab.collect(protocol=battery, skip_pages=False)
    assert list_participants(lab.output_directory)[["trials", "state"]].to_numpy().tolist() == [
        [touch_number - 1, "unfinished"]
    ]
    lab.on_frame = lambda display: None
    dataset = lab.collect(protocol=battery, skip_pages=False, resume=True)
    first, second = map(dataset.select_task, dataset.tasks)
    assert first.trials["trial"].tolist() == second.trials["trial"].tolist() == [1, 2, 3, 4]
    assert second.trials["stimulation_s"].tolist() == pytest.approx([lab.rt_s / 2] * 4, abs=1e-4)
    assert list_presented_blocks(dataset) == [["first", 1], ["second", 1]]


def test_collect_finish_stores_started_tasks_and_next_participant_gets_other_order(lab):
    battery = make_battery("counterbalanced")
    stop_at_touch(lab, 3)
    with pytest.raises(InputError, match="Escape"):
        lab.collect(protocol=battery, skip_pages=False)
    lab.collect(protocol=battery, skip_pages=False, finish=True)
    assert load(lab.output_directory, task="second").subjects == []
    lab.on_frame = lambda display: None
    dataset = lab.collect("02", protocol=battery, skip_pages=False)
    assert list_participants(dataset.path)[["task_order", "trials", "state"]].to_numpy().tolist() == [
        ["first-second", 2, "stored as it was"],
        ["second-first", 8, "complete"],
    ]
    twins = run(battery, lab.directory / "twins", yoke=dataset)
    assert [twins.select_task(task).subjects for task in twins.tasks] == [["01", "02"], ["02"]]


def test_collect_uses_each_tasks_keys_and_marks_its_start(lab, monkeypatch):
    sent_codes = []
    monkeypatch.setattr(DeviceManager, "_open_markers", lambda *_: None)
    monkeypatch.setattr(DeviceManager, "send_trigger", lambda self, code, *_: sent_codes.append(code))
    lab.write_rig(tasks={"second": {"keys": {"thumb": "right", "index": "left"}}}, markers={"serial": "b"})
    dataset = lab.collect(protocol=make_battery("fixed"), skip_pages=False, rig=lab.directory / "rig.yaml")
    assert [dataset.select_task(task).trials["correct"].mean() for task in dataset.tasks] == [1, 0]
    codes = json.loads((dataset.path / "code/task-second_markers.json").read_text())["codes"]
    task_codes = [codes["task/first"], codes["task/second"]]
    assert [code for code in sent_codes if code in task_codes] == task_codes


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"tasks": {"secnd": {}}}, "line \\d+: tasks.secnd: .* Did you mean 'second'"),
        ({"prepare": ["position"]}, "does not define 'position'"),
        ({"tasks": {"first": {"prepare": ["position"]}}}, "tasks.first.prepare.*does not define"),
        (
            {"tasks": {"first": {"touch": {"thumb": {"serial": "a", "line": 1, "experimenter": True}}}}},
            "tasks.first.touch.thumb and touch.thumb are both on line 1",
        ),
        (
            {"keys": {"thumb": "left"}, "tasks": {"first": {"keys": {"index": "up"}}}},
            "task second, no key is named",
        ),
        ({"tasks": {"second": {"keys": {"index": "left"}}}}, "task second: the key 'left' is both"),
    ],
)
def test_collect_rejects_rig_that_does_not_fit_a_task(lab, sections, message):
    with pytest.raises(InputError, match=message):
        lab.collect(protocol=make_battery("fixed"), skip_pages=False, rig=lab.write_rig(**sections))


@pytest.mark.parametrize("demo", [False, True])
def test_collect_gives_one_site_a_vibrator_in_one_task_and_experimenter_in_another(lab, demo, capsys):
    page = (EXAMPLES.parent / "docs/combine-tasks.md").read_text()
    rig = YAML().load(re.search(r"```yaml\n(version: 1\nscreen:.*?)```", page, re.DOTALL)[1])
    rig["screen"]["width_cm"] = None if demo else 60
    window = {"name": "window", "paradigm": "simultaneity", "design": {"factors": {"delay_s": [0.2]}}}
    illusion = {
        "name": "illusion",
        "paradigm": "rhi",
        "rhi": {"duration_s": 3, "probes": 0, "items": []},
        "design": {"factors": {"position": ["right"], "stimulation": ["sync"]}},
    }
    battery = load_protocol({"version": 1, "sitting": NO_PAGES, "tasks": [window, illusion]})
    drawable_types = set()
    lab.on_frame = lambda display: drawable_types.update(map(type, display.drawables))
    dataset = lab.collect(
        protocol=battery, skip_pages=False, rig=lab.write_rig(**rig), demo=demo, autopilot=True
    )
    touches = [dataset.select_task(task).events.query("trial_type == 'touch'") for task in dataset.tasks]
    assert [set(events["delivered"].notna()) for events in touches] == [{True}, {False}]
    assert capsys.readouterr().out.count("Set up: position right") == 1
    assert Hand not in drawable_types
    outputs = {(pulse.output.device[0], pulse.output.experimenter) for pulse in lab.output_driver.sent}
    assert outputs == (set() if demo else {("serial", False), ("audio", True)})
    shown_text = "\n".join(lab.pages)
    assert ("off_screen.stroke: 660 Hz tone" in shown_text) == demo
    texts = ["“together”", "together:", Phrases().next_task, "marked place", Phrases().begin_task]
    assert sorted(texts, key=shown_text.index) == texts
