"""Whole sessions that are stepped by hand, on a simulated clock and with no display, device or file."""

import json
import math
import subprocess
import sys
from contextlib import contextmanager
from itertools import zip_longest

import pytest

from yokelab.dataset.session_log import SessionLog
from yokelab.human import clock
from yokelab.human.display import KeyEvent, Label, PointerEvent
from yokelab.human.errors import DeviceError, SessionAbortedError
from yokelab.human.rig import Rig
from yokelab.human.session import steps
from yokelab.human.session.columns import add_session_columns
from yokelab.human.session.config import Phrases
from yokelab.human.session.context import FlowContext
from yokelab.human.session.flow import Session, SessionTask
from yokelab.human.session.forms import make_keystroke
from yokelab.human.session.scene_setup import collect_screen_cues, prepare_scene
from yokelab.paradigms import Shape
from yokelab.paradigms.design.agenda import Agenda
from yokelab.paradigms.design.schedule import Segment
from yokelab.runner import load_protocol

PHRASES = Phrases()
REFRESH_HZ = 64
"""A power of two makes frame times exact, so that no score depends on the origin of the clock."""
OVERRIDES = {
    "acce": {
        "design.repetitions": 1,
        "design.blocks": 2,
        "design.block_by": "orientation",
        "design.break_s": 1,
        "design.practice": {"trials": 2, "accuracy": 0},
        "design.factors": {"distractor": ["left"], "soa": ["early"]},
        "design.max_run": None,
    },
    "rhi": {
        "design.repetitions": 1,
        "design.blocks": 1,
        "design.factors": {"position": ["left", "right"], "stimulation": ["async"]},
        "rhi.duration_s": 3,
        "rhi.probes": 1,
    },
}
RIG_SECTIONS = {
    "acce": {
        "screen": {"width_cm": 60, "hand_cm": [0, -10], "scale": 0.5, "latency_s": 0.01},
        "touch": {"thumb": {"serial": "a", "line": 1}, "index": {"serial": "a", "line": 2}},
        "keys": {"thumb": "f", "index": "j"},
    },
    "rhi": {
        "screen": {"width_cm": 60},
        "touch": {"hand": {"serial": "a", "line": 1, "latency_s": 0.03}},
        "keys": {},
    },
}


class MockParticipant:
    """A participant whose input depends only on the frames and pulses so far."""

    def __init__(self):
        self.texts = []
        self._text, self._text_frame_count, self._bottle_frame_count, self._touch_count = "", 0, 0, 0

    def respond(self, drawables, delivered_pulses, time):
        """Return the input events that follow from the frame `drawables` at `time`."""
        text = "\n".join(drawable.text for drawable in drawables if isinstance(drawable, Label))
        if text != self._text:
            self._text, self._text_frame_count = text, 0
            self.texts.append(text)
        self._text_frame_count += 1
        events = self._answer_form(time) if self._text_frame_count % 30 == 0 else []
        touches = [pulse for pulse in delivered_pulses if pulse.duration_s]
        for pulse in touches[self._touch_count :]:
            self._touch_count += 1
            events += make_keystroke("fjj"[self._touch_count % 3], pulse.time + 0.41 + self._touch_count / 97)
        bottles = [shape for shape in drawables if isinstance(shape, Shape) and shape.colour == "seagreen"]
        self._bottle_frame_count = self._bottle_frame_count + 1 if bottles else 0
        if drawables and not text:
            fraction = min(max((self._bottle_frame_count - 20) / 40, 0), 1)
            x_cm = (-3 if bottles and bottles[0].rotation_deg else 3) * min(2 * fraction, 1)
            events.append(PointerEvent(x_cm, -10 + 15 * fraction, time))
        return events

    def _answer_form(self, time):
        if PHRASES.locate in self._text:
            # The line accepts a click only after it has left its start, which may be at the target.
            return [PointerEvent(20, 0, time), PointerEvent(len(self.texts) / 4, 0, time, click=True)]
        keys_by_hint = {
            PHRASES.proceed: ["space"],
            PHRASES.choose: ["left", "space"],
            PHRASES.number: ["3", "4", "return"],
        }
        keys = next((keys for hint, keys in keys_by_hint.items() if hint in self._text), [])
        return [event for key in keys for event in make_keystroke(key, time)]


class ManualDriver:
    """A driver that keeps all commands in a list, and presents a frame by advancing a counter."""

    def __init__(self, task, slot=1):
        protocol = load_protocol(task, OVERRIDES[task])
        self.participant, self.commands, self.events, self.error = MockParticipant(), [], [], None
        self.time = self._flip_time = 50.0
        self._waiting_pulses, self._delivered_pulses = [], []
        self._flow = self._run_session(protocol, protocol.plan(slot), Rig(version=1, **RIG_SECTIONS[task]))

    def _run_session(self, protocol, plan, rig):
        context = FlowContext(rig, (60.0, 34.0), 1 / REFRESH_HZ)
        cues = collect_screen_cues(plan, rig)
        scene = yield from prepare_scene(context, plan, protocol.sections.sitting, cues, allow_rescale=False)
        task = SessionTask(plan, add_session_columns(protocol.declaration), scene, rig, Agenda(plan))
        yield from Session(context, {"task": task}, [Segment("task", plan.design.blocks)]).run()

    def iter_frames(self):
        """Step the session, and yield the participant's latest text after each frame."""
        output = next(self._flow)
        while True:
            step_input = self._execute_output(output)
            if output.frame is not None:
                yield self.participant.texts[-1]
            try:
                output = self._flow.send(step_input)
            except StopIteration:
                return

    def _execute_output(self, output):
        self.commands += output.commands
        for command in output.commands:
            if isinstance(command, steps.SendPulse):
                self._waiting_pulses.append(command.pulse)
            elif isinstance(command, steps.ClearScreen):
                self._present_frame([])
        self.time += output.delay_s
        events = []
        if output.frame is not None:
            self._present_frame(output.frame)
            events = [event for event in self.events if event.time <= self.time]
            self.events = [event for event in self.events if event.time > self.time]
        for pulse in list(self._waiting_pulses):
            if pulse.due_time - pulse.output.latency_s <= self.time:
                self._waiting_pulses.remove(pulse)
                if pulse.claim():
                    pulse.time = pulse.due_time
                    self._delivered_pulses.append(pulse)
        return steps.StepInput(
            self.time,
            self._flip_time,
            self._get_next_flip_time(),
            events,
            error=self.error,
            lead_times_s={("serial", "a"): 0.002},
        )

    def _get_next_flip_time(self):
        return (math.floor(self.time * REFRESH_HZ + 1e-4) + 1) / REFRESH_HZ

    def _present_frame(self, drawables):
        self.time = self._flip_time = self._get_next_flip_time()
        self.events += self.participant.respond(drawables, self._delivered_pulses, self.time)

    def list_commands(self, command_type):
        return [command for command in self.commands if isinstance(command, command_type)]

    def list_scores(self):
        return [command.scores for command in self.list_commands(steps.StoreTrial)]


@contextmanager
def forbid_input_and_output():
    """Make printing, opening a file, sleeping and reading a clock fail the test."""

    def fail_test(*arguments, **_):
        raise AssertionError(f"The flow made a forbidden call with the arguments {arguments}.")

    with pytest.MonkeyPatch.context() as patch:
        for name in ("builtins.print", "builtins.open", "io.open", "os.open", "time.sleep", "time.time"):
            patch.setattr(name, fail_test)
        for name in ("now", "sleep"):
            patch.setattr(clock, name, fail_test)
        yield


def run_manually(driver):
    with forbid_input_and_output():
        list(driver.iter_frames())
    return driver


@pytest.mark.parametrize("task", ["rhi", "acce"])
def test_session_stepped_by_hand_gives_same_screens_and_scores_as_collect(lab, task):
    driver = run_manually(ManualDriver(task))

    participant = MockParticipant()
    lab.confirms_pages, lab.keys, lab.refresh_hz = False, {}, REFRESH_HZ
    lab.on_frame = lambda display: display.events.extend(
        participant.respond(display.drawables, lab.output_driver.sent, clock.now())
    )
    lab.collect(
        protocol=task, overrides=OVERRIDES[task], rig=lab.write_rig(**RIG_SECTIONS[task]), skip_pages=False
    )
    session_log = SessionLog.read(lab.session_log_path)

    assert "invited" in driver.participant.texts[0] and "Thank you" in driver.participant.texts[-1]
    assert driver.participant.texts == participant.texts
    (stored_participant,) = driver.list_commands(steps.StoreParticipant)
    assert stored_participant.answers == {"handedness": "right", "age": 34, "sex": "male"}
    assert stored_participant.answers.items() <= session_log.participant_metadata.items()
    scores = driver.list_scores()
    assert [row["status"] for row in scores] == ["ok"] * {"rhi": 2, "acce": 6}[task]
    assert len({row[{"rhi": "post_cm", "acce": "response_time"}[task]] for row in scores}) == len(scores)
    for row, key in zip(scores, session_log.read_trial_tables(), strict=True):
        logged_row = session_log.get_scores(key)
        assert row == pytest.approx(logged_row, abs=1e-9, nan_ok=True)
        assert list(map(type, row.values())) == list(map(type, logged_row.values()))


def test_session_is_independent_of_interleaved_sessions():
    arguments = [("acce", 1), ("acce", 2), ("rhi", 1)]
    drivers = [ManualDriver(*session_arguments) for session_arguments in arguments]
    with forbid_input_and_output():
        list(zip_longest(*(driver.iter_frames() for driver in drivers)))
    actual = [json.dumps(driver.list_scores()) for driver in drivers]
    assert len(set(actual)) == len(arguments)
    assert actual == [
        json.dumps(run_manually(ManualDriver(*session_arguments)).list_scores())
        for session_arguments in arguments
    ]


def test_session_sends_no_store_command_during_trial():
    command_types = (
        steps.SetRealTime | steps.StoreParticipant | steps.StoreRig | steps.StoreTrial | steps.StoreSession
    )
    commands = run_manually(ManualDriver("rhi")).list_commands(command_types)
    assert [getattr(command, "enabled", type(command)) for command in commands] == [
        steps.StoreParticipant,
        steps.StoreRig,
        *[True, False, steps.StoreTrial] * 2,
        steps.StoreSession,
    ]


@pytest.mark.parametrize(
    ("presses_escape", "error", "message"),
    [
        (True, None, "Escape"),
        (False, DeviceError("unplugged"), "unplugged"),
        (True, DeviceError("unplugged"), "Escape"),
        (True, SessionAbortedError("signal"), "signal"),
    ],
)
def test_session_raises_stop_or_device_error_except_in_debriefing(presses_escape, error, message):
    def run_until_stopped(driver, page_text):
        for text in driver.iter_frames():
            if page_text in text:
                driver.error = error
                driver.events += [KeyEvent("escape", True, driver.time)] * presses_escape

    driver = ManualDriver("rhi")
    with pytest.raises((SessionAbortedError, DeviceError), match=message):
        run_until_stopped(driver, PHRASES.begin)
    assert not driver.list_commands(steps.StoreSession)

    driver = ManualDriver("rhi")
    run_until_stopped(driver, "That was all.")
    assert driver.list_commands(steps.StoreSession)


def test_session_modules_import_no_desktop_or_storage_library():
    code = (
        "import sys, yokelab.human.session.flow, yokelab.human.session.scene_setup;"
        "print(sorted({'pandas', 'scipy', 'psychopy', 'yokelab.dataset'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True).strip() == "[]"
