"""Complete `rhi-vr` and `acce-vr` in the WebXR emulator with scripted hands, and check the stored data.

With `--screenshots DIRECTORY`, both eyes' views of each screen are saved there. That runs a demo, because
large frames keep the processor too busy for the audio clock.
"""

import argparse
import io
import math
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
from playwright.sync_api import Browser

import yokelab
from yokelab.benchmarks.browser_driver import (
    Device,
    Participant,
    launch_chromium,
    run_yokelab,
    serve_protocol,
)
from yokelab.benchmarks.browser_driver.checks import check_scores
from yokelab.benchmarks.browser_driver.responses import Drawable, select_drawables
from yokelab.human.session.forms import INPUT_LOCKOUT_S
from yokelab.human.web.texts import TEXTS

FrameHandler = Callable[[list[Drawable]], object]
DIRECTORY = Path(__file__).resolve().parent
SCRIPTS = (DIRECTORY.parents[1] / "node_modules/iwer/build/iwer.js", DIRECTORY / "emulator.js")
SMALL_VIEW, LARGE_VIEW = {"width": 160, "height": 80}, {"width": 1200, "height": 600}
SOFTWARE_RENDERING = ("--use-angle=swiftshader", "--enable-unsafe-swiftshader")
HEAD_CM = {"left": (30, -35, 42), "right": (-20, -35, 42)}
"""The head's true position, from the table under the knuckle of the task's hand."""
PANEL_CM = (85, 28)
"""The distance of the panel's center ahead of the head, and its height."""
HAND_SHIFT_CM = 4
"""The distance by which the hidden hand is put back to the right of its aligned position."""
ANSWERS_CM = (-1.0, 2.5)
REACH_CM, REACH_S = 33, 1.1
GRASPS = {0: (12, "pinch", "thumb"), 180: (160, "middle_pinch", "index")}
"""The grasp angle, the pose of the left hand and its response, by the bottle's rotation."""
OVERRIDES = {
    "rhi-vr": (
        "rhi.duration_s=6",
        "rhi.stroke_s=1.8",
        "rhi.probes=1",
        "design={factors: {position: [right], stimulation: [sync]}}",
    ),
    "acce-vr": (
        "design={factors: {distractor: [left], finger: [index], soa: [onset]}, repeat_void: 2}",
        "acce.response_timeout_s=30",
        "acce.movement_timeout_s=30",
        "acce.stimulation_s=3",
        "sitting.questions={}",
    ),
}


class HeadsetParticipant(Participant):
    """A participant in the emulated headset, whose task uses the hand of `side`."""

    def __init__(self, browser: Browser, url: str, side: str, screenshots: Path | None) -> None:
        script = ";".join(path.read_text() for path in SCRIPTS)
        super().__init__(browser, url, Device(side, 900, 600, 1), [script], screenshots)
        self.side, self.free_side = side, "right" if side == "left" else "left"
        self.free_x_cm = 2 * HEAD_CM[side][0]

    def move(self, target: str, position_cm: object, angles_deg: object = (0, 0, 0)) -> None:
        """Move `target`, which is `head`, `left` or `right`, and wait until the page has seen it."""
        name = "device" if target == "head" else f"device.hands.{target}"
        self.page.evaluate(f"(pose) => emulator.move(emulator.{name}, ...pose)", [position_cm, angles_deg])
        self.responder.wait_for_steps()

    def rest_hands(self, x_cm: float = 0) -> None:
        """Sit upright, and lay both hands on the table with the task's hand at `x_cm`."""
        for hand in ((self.side, x_cm), (self.free_side, self.free_x_cm)):
            self.page.evaluate("(hand) => emulator.restHand(...hand)", hand)
        self.move("head", HEAD_CM[self.side], (0, -25, 0))

    def wait_until(self, predicate: str, argument: object = None) -> None:
        """Wait until the JavaScript function `predicate` is true of `argument`. Fail if the page does."""
        deadline = time.monotonic() + 60
        while not self.page.evaluate(predicate, argument):
            dialog = self.page.inner_text("#dialog")
            has_failed = self.errors or TEXTS["error_heading"] in dialog or time.monotonic() > deadline
            assert not has_failed, (predicate, argument, self.errors, dialog)
            time.sleep(0.03)

    def wait_for_panel(self, text: str) -> None:
        """Wait until the panel has drawn the start of `text`."""
        self.wait_until(
            "(text) => [...emulator.paintedLines].some((line) => line.startsWith(text))", text[:30]
        )

    def interrupt_session(self, script: str, text_key: str) -> None:
        """Run `script`, and check that the session pauses with the text `text_key`."""
        self.page.evaluate(f"() => {{ emulator.paintedLines.clear(); {script} }}")
        self.wait_for_panel(TEXTS[text_key])
        step_count = self.page.evaluate("() => observed.stepCount")
        self.save_screenshot(text_key)
        self.responder.wait_for_steps()
        assert self.page.evaluate("() => observed.stepCount") == step_count

    def wait_for_step(self) -> None:
        """Wait until the paused session has resumed."""
        step_count = self.page.evaluate("() => observed.stepCount")
        self.wait_until("(count) => observed.stepCount > count + 1", step_count)

    def save_screenshot(self, name: str) -> None:
        if self._screenshot_directory and name not in self._screenshot_names:
            size = self.page.viewport_size
            self.resize_viewport(LARGE_VIEW)
            super().save_screenshot(name)
            self.resize_viewport(size)

    def resize_viewport(self, size: dict[str, int]) -> None:
        """Resize the viewport and the emulator's framebuffer, whose software rendering is slow."""
        self.page.set_viewport_size(size)
        self.page.evaluate("(size) => Object.assign(emulator.device.appCanvas ?? {}, size)", size)
        self.responder.wait_for_steps()

    def measure_line(self) -> tuple[float, float]:
        """Return the true x and z of the drawn location line, by triangulation between both eyes' images."""
        eye_height_cm, size_px = 15, 300
        self.move("head", (HAND_SHIFT_CM, 0, eye_height_cm), (0, -90, 0))
        self.resize_viewport({"width": 2 * size_px, "height": size_px})
        row = np.array(PIL.Image.open(io.BytesIO(self.page.screenshot())).convert("L"), float)[size_px // 2]
        self.resize_viewport(SMALL_VIEW)
        self.move("head", HEAD_CM[self.side], (0, -25, 0))
        tangents = np.linspace(-1, 1, size_px) * (1 - 1 / size_px)  # The field of view is 90 degrees.
        left, right = (np.average(tangents, weights=np.maximum(eye - 120, 0)) for eye in np.split(row, 2))
        distance_cm = 100 * self.page.evaluate("() => emulator.device.ipd") / (left - right)
        return HAND_SHIFT_CM + distance_cm * (left + right) / 2, eye_height_cm - distance_cm

    def enter_headset(self, label: str) -> None:
        """Click the button `label` with the hands in the air, and then lay them on the table."""
        self.rest_hands()
        self.move(self.side, (0, 0, 20))
        self.page.evaluate("() => emulator.paintedLines.clear()")
        self.click_button(label, f"before-{label.split()[0].lower()}")
        self.wait_for_panel(TEXTS["align_hands"])
        self.save_screenshot("align_hands")
        self.resize_viewport(SMALL_VIEW)
        self.rest_hands()

    def enter_study(self) -> None:
        """Go from the first page to the session's first frame."""
        self.read_information()
        self.enter_headset(TEXTS["enter_headset"])
        self.wait_until("() => !emulator.device.activeSession")
        self.resize_viewport(LARGE_VIEW)
        if not self._screenshot_directory:
            self.pass_counting_test()
        self.click_button("I agree", "consent")
        self.enter_headset(TEXTS["start"])
        self.wait_until("() => observed.stepCount")

    def pass_counting_test(self) -> None:
        """Count the vibrations that the page has planned."""
        self.click_button("Next")
        self.wait_for_text("Count only")
        for count in self.page.evaluate("() => emulator.counts"):
            self.click_button(TEXTS["start"])
            self.click_button(str(count))

    def pinch_fingers(self) -> None:
        """Pinch and release the free hand's thumb and index finger."""
        for value in (1, 0):
            self.page.evaluate(f"() => emulator.device.hands.{self.free_side}.updatePinchValue({value})")
            self.responder.wait_for_steps()

    def point_at(self, x_cm: float, y_cm: float) -> None:
        """Aim the free hand at a point of the panel, which faces the head."""
        head_x, head_y, head_z = HEAD_CM[self.side]
        tilt_rad = math.atan2(head_z - PANEL_CM[1], PANEL_CM[0])
        target = (
            head_x + x_cm,
            head_y + PANEL_CM[0] + y_cm * math.sin(tilt_rad),
            PANEL_CM[1] + y_cm * math.cos(tilt_rad),
        )
        hand = (self.free_x_cm, 0, 12)
        right, forward, up = np.subtract(target, hand)
        angles = np.degrees([math.atan2(-right, forward), math.atan2(up, math.hypot(right, forward)), 0])
        self.move(self.free_side, hand, angles.tolist())

    def answer_form(self, frame: list[Drawable]) -> None:
        """Confirm a page, select the last but one button of a row, or enter a number."""
        time.sleep(INPUT_LOCKOUT_S)
        rows = select_drawables(frame, "ButtonRow")
        if len(rows) > 1:
            buttons = [
                (row["x_cm"], row["y_cm"]) for label in "34✓" for row in rows if row["labels"] == [label]
            ]
        else:
            buttons = [((len(row["labels"]) - 3) / 2 * row["pitch_cm"], row["y_cm"]) for row in rows] or [
                (9, -12)
            ]
        for position in buttons:
            self.point_at(*position)
            self.save_screenshot(re.sub(r"\W+", "-", select_drawables(frame, "Label")[0]["text"])[:24])
            self.pinch_fingers()

    def run_session(
        self, handle_stimuli: FrameHandler, prepare_form: FrameHandler = lambda _: None
    ) -> list[dict]:
        """Answer each form, pass each other frame to `handle_stimuli`, and return the trial uploads."""
        self.enter_study()
        frame, deadline = None, math.inf
        while not self.page.evaluate("() => observed.output.is_finished || observed.output.error"):
            previous_frame, frame = frame, self.page.evaluate("() => observed.frame")
            if frame != previous_frame:
                deadline = time.monotonic() + 20
            assert time.monotonic() < deadline and not self.errors, (frame, self.errors)
            if {drawable["type"] for drawable in frame} & {"LocationLine", "Hand", "OwnHand"}:
                handle_stimuli(frame)
            elif frame:
                prepare_form(frame)
                self.answer_form(frame)
            time.sleep(0.03)
        self.resize_viewport(LARGE_VIEW)
        assert "have been stored" in self.read_completion()
        (rig,) = self.list_uploads("rig")
        head_cm = [rig["display"]["devices"][f"head_{axis}_cm"] for axis in "xyz"]
        np.testing.assert_allclose(head_cm, HEAD_CM[self.side], atol=0.01)
        return self.list_uploads("trial")


def complete_rhi(participant: HeadsetParticipant) -> list[dict]:
    """Answer with a known drift, with the hand away from its aligned position, after two interruptions."""
    interruptions = [
        ("emulator.device.recenter()", "align_hands"),
        ("emulator.shiftHand('left', 2.5)", "rest_hand"),
    ]
    page, answers_cm = participant.page, [ANSWERS_CM[0]] * len(interruptions) + [*ANSWERS_CM]

    def handle_stimuli(frame: list[Drawable]) -> None:
        if lines := select_drawables(frame, "LocationLine"):
            answer_cm = answers_cm.pop(0)
            time.sleep(INPUT_LOCKOUT_S)
            for target_cm in (answer_cm + 3, answer_cm):
                movement_cm = (target_cm - lines[0]["x_cm"]) / 2
                page.evaluate("(cm) => emulator.shiftHand('right', cm)", movement_cm)
                participant.responder.wait_for_steps()
                lines = select_drawables(page.evaluate("() => observed.frame"), "LocationLine")
            participant.save_screenshot("location")
            np.testing.assert_allclose(participant.measure_line(), (HAND_SHIFT_CM + answer_cm, 0.2), atol=0.3)
            participant.pinch_fingers()
        elif interruptions:
            participant.interrupt_session(*interruptions.pop(0))
            participant.rest_hands()
            participant.wait_for_step()
        elif select_drawables(frame, "SceneObject", kind="pressed_brush"):
            participant.move("head", HEAD_CM["left"], (15, -45, 0))
            participant.save_screenshot("stroke")

    def reposition_hand(frame: list[Drawable]) -> None:
        if any(label["text"].startswith("Lift") for label in select_drawables(frame, "Label")):
            page.evaluate("(x) => emulator.restHand('left', x)", HAND_SHIFT_CM)

    uploads = participant.run_session(handle_stimuli, reposition_hand)
    assert not answers_cm
    return uploads


def complete_acce(participant: HeadsetParticipant) -> list[dict]:
    """Grasp each bottle as `GRASPS` says. The first trial loses the hand, and then leaves VR."""
    page, is_interrupted = participant.page, False
    has_bottle = "observed.frame.some(({ form }) => form === 'revolved')"

    def handle_stimuli(frame: list[Drawable]) -> None:
        nonlocal is_interrupted
        if not (bottles := select_drawables(frame, "TableObject", form="revolved")):
            return
        rotation_deg = bottles[0]["content"]["rotation_deg"]
        if is_interrupted:
            grasp_deg, pose, _ = GRASPS[rotation_deg]
            reach = {"delayS": 0.3, "distanceCm": REACH_CM, "durationS": REACH_S, "graspDeg": grasp_deg}
            participant.save_screenshot(f"bottle-{rotation_deg:g}")
            page.evaluate("(reach) => emulator.runReach(reach)", reach)
            participant.wait_until("() => emulator.device.hands.right.poseId === 'grasp'")
            participant.save_screenshot(f"grasp-{rotation_deg:g}")
            page.evaluate("(pose) => { emulator.device.hands.left.poseId = pose; }", pose)
            participant.wait_until(f"() => !{has_bottle}")
            participant.rest_hands()
            return
        is_interrupted = True
        participant.interrupt_session("emulator.device.hands.right.connected = false", "rest_hand")
        page.evaluate(
            "() => { emulator.device.hands.right.connected = true; emulator.device.activeSession.end(); }"
        )
        participant.resize_viewport(LARGE_VIEW)
        participant.enter_headset(TEXTS["enter_headset"])
        participant.wait_for_step()

    return participant.run_session(handle_stimuli)


def check_rhi(trials: pd.DataFrame) -> None:
    """Check the scripted drift and ratings."""
    np.testing.assert_allclose(trials[["pre_cm", "post_cm"]], [ANSWERS_CM], atol=0.011)
    assert trials[["ownership", "control", "focus_losses"]].to_numpy().tolist() == [[2, 2, 2]]


def check_acce(trials: pd.DataFrame) -> None:
    """Check the scripted grasps and responses, and the time from the onset (2 cm) to arrival (30 cm)."""
    grasps_deg, _, responses = zip(
        *(GRASPS[180 * (level == "inverted")] for level in trials["orientation"]), strict=True
    )
    assert tuple(trials["response"]) == responses and trials["focus_losses"].tolist() == [1, 0], trials
    np.testing.assert_allclose(trials["grasp_deg"], grasps_deg, atol=0.1)
    durations_s = trials["arrival_time"] - trials["movement_onset_time"]
    np.testing.assert_allclose(durations_s, REACH_S * 28 / REACH_CM, atol=0.002)


def check_refusal(browser: Browser, url: str) -> None:
    """Check that a browser without a headset is refused before the consent question."""
    participant = Participant(browser, url)
    participant.wait_for_text(TEXTS["needs_headset"])
    assert not participant.read_browser_storage()
    participant.context.close()


def main() -> None:
    """Complete and check the protocols that the command line selects."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--screenshots", type=Path, metavar="DIRECTORY")
    parser.add_argument("--protocol", choices=[*OVERRIDES])
    options = parser.parse_args()
    for protocol, side, complete, check in (
        ("rhi-vr", "left", complete_rhi, check_rhi),
        ("acce-vr", "right", complete_acce, check_acce),
    ):
        if options.protocol not in (None, protocol):
            continue
        overrides = [argument for override in OVERRIDES[protocol] for argument in ("--set", override)]
        with tempfile.TemporaryDirectory() as directory:
            people, agents = Path(directory, "people"), Path(directory, "agents")
            with (
                serve_protocol(protocol, people, *overrides, *["--demo"] * bool(options.screenshots)) as url,
                launch_chromium(*SOFTWARE_RENDERING) as browser,
            ):
                check_refusal(browser, url)
                trial_uploads = complete(HeadsetParticipant(browser, url, side, options.screenshots))
            run_yokelab("run", protocol, *overrides, "--subjects", 1, "--out", agents, "--no-report")
            person, agent = yokelab.load(people), yokelab.load(agents)
            print(person.trials.T)
            assert person.participants["plan_hash"].item() == agent.participants["plan_hash"].item()
            check_scores(person.trials, trial_uploads)
            assert (person.trials["status"] == "ok").all()
            check(person.trials)


if __name__ == "__main__":
    main()
