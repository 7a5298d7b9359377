"""Interactive tests and measurements of a rig. Only the experimenter sees these screens."""

import statistics
from dataclasses import dataclass, field
from itertools import pairwise

from .. import clock
from ..display import Drawable, make_rectangle
from ..rig import Output
from ..session.forms import NumberForm, TextPage
from ..session.markers import TRIAL_CODE
from ..session.presenter import InstructionPresenter
from ..session.scene import Scene
from ..session.steps import Flow, SendTrigger
from ..session.trial_screen import make_photodiode_patch
from ..voice_key import estimate_threshold
from .driver import DesktopDriver
from .round_trip import MAX_LATENCY_CHANGE_S, measure_round_trip

_LINE_WIDTH_FRACTION = 0.5
_TIMED_FRAME_COUNT = 120
_SPEECH_DURATION_S = 4.0


@dataclass
class CalibrationResult:
    """The results of testing a rig. `str()` gives a summary."""

    findings: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    measured: dict[tuple[str, str], float] = field(default_factory=dict)
    """New values for the rig file, by section and key."""

    def __str__(self) -> str:
        width = max(map(len, self.findings), default=0)
        return "\n".join(f"{name:<{width}}  {finding}" for name, finding in self.findings.items())


def run_calibration(driver: DesktopDriver, scene: Scene, attended: bool) -> Flow[CalibrationResult]:
    """Test each device of the rig and return the results.

    Args:
        driver: The open rig, which must also run this flow.
        scene: The layout of the prompts.
        attended: If False, skip the tests that need an experimenter to look, feel or speak.
    """
    result = CalibrationResult()
    presenter = InstructionPresenter(driver.context, scene)
    rig = driver.context.rig
    yield from _measure_frame_timing(driver, presenter, result)
    if attended:
        yield from _measure_screen(presenter, result)
    for name, output in rig.outputs.items():
        yield from _check_output(presenter, name, output, attended, result)
    if attended:
        yield from _check_keys(presenter, result)
    if sensors := {name: sensor for name, sensor in rig.signals.items() if sensor.key is None}:
        yield from _check_sensors(presenter, attended, result)
        result.findings |= {
            f"signals.{name}": f"reads {presenter.context.read_sensor(sensor):.4g}"
            for name, sensor in sensors.items()
        }
    if rig.round_trip:
        yield from _check_round_trip(driver, presenter, attended, result)
    if rig.markers:
        presenter.context.queue_commands(SendTrigger(TRIAL_CODE, clock.now()))
        yield from presenter.context.present_for([presenter.scene.make_label("Sending a marker")], 0.2)
        result.findings["markers"] = ", ".join(f"{kind} {name} is open" for kind, name in rig.markers.devices)
    if attended and (rig.noise or rig.microphone):
        yield from _check_sound(driver, presenter, result)
    return result


def _measure_frame_timing(
    driver: DesktopDriver, presenter: InstructionPresenter, result: CalibrationResult
) -> Flow[None]:
    context = presenter.context
    drawables = [presenter.scene.make_label("Timing the screen")]
    times = []
    yield from context.present_frame(drawables)
    initial_dropped_count = driver.frame_pacer.dropped_count
    for frame_index in range(_TIMED_FRAME_COUNT):
        yield from context.present_frame(drawables + make_photodiode_patch(context, frame_index % 30 < 3))
        times.append(context.frame_onset)
    intervals = [1000 * (later - earlier) for earlier, later in pairwise(times)]
    sync_description = (
        "synchronized to the refresh"
        if driver.frame_pacer.has_vsync
        else "paced by the clock, because vsync is NOT active"
    )
    result.findings["frames"] = (
        f"{1 / driver.frame_pacer.period_s:.2f} Hz, {sync_description}; SD "
        f"{statistics.stdev(intervals):.2f} ms, "
        f"longest {max(intervals):.1f} ms, {driver.frame_pacer.dropped_count - initial_dropped_count} of "
        f"{_TIMED_FRAME_COUNT} dropped"
    )


def _measure_screen(presenter: InstructionPresenter, result: CalibrationResult) -> Flow[None]:
    context = presenter.context
    scene = presenter.scene
    assumed_width_cm, assumed_height_cm = context.size_cm
    stored_width_cm = context.rig.screen.width_cm
    text = "Hold a ruler to the line. How long is it, in millimetres?"
    line = make_rectangle(0, -0.25 * assumed_height_cm, _LINE_WIDTH_FRACTION * assumed_width_cm, 0.3, "white")
    if stored_width_cm:
        text += f"\nWith no number, it stays at {10 * _LINE_WIDTH_FRACTION * stored_width_cm:.0f}."
    length_mm = yield from presenter.run_form(
        NumberForm(context, scene, text, (50, 2500), bool(stored_width_cm), [line], allows_decimals=True)
    )
    width_cm = length_mm / 10 / _LINE_WIDTH_FRACTION if length_mm > 0 else assumed_width_cm
    result.measured["screen", "width_cm"] = width_cm
    result.findings["screen"] = f"{width_cm:.1f} by {width_cm * assumed_height_cm / assumed_width_cm:.1f} cm"
    x, y = (cm * assumed_width_cm / width_cm for cm in context.rig.screen.hand_cm)
    cross: list[Drawable] = [make_rectangle(x, y, 3, 0.15, "orange"), make_rectangle(x, y, 0.15, 3, "orange")]
    text = "The cross is the position of the resting hand.\nA hidden hand has its middle knuckle under it."
    yield from presenter.run_form(TextPage(context, scene, "", [*cross, scene.make_label(text, 0.35, 0.25)]))


def _check_output(
    presenter: InstructionPresenter, name: str, output: Output, attended: bool, result: CalibrationResult
) -> Flow[None]:
    context = presenter.context
    answer = "Again"
    while answer == "Again":
        drawables = [presenter.scene.make_label(f"Testing {name}")]
        for _ in range(3 if attended else 1):
            pulse = context.send_pulse(output, clock.now() + context.get_lead_time_s(output) + 0.1, 0.2)
            yield from context.present_for(drawables, 0.5)
            while pulse.time is None:
                yield from context.present_frame(drawables)
            result.findings[name] = f"sent {1000 * (pulse.time - pulse.due_time):z.1f} ms after it was due"
        question = f"Did the device for {name}, and nothing else, come on three times?"
        answers = ("Yes", "No", "Again")
        answer = answers[(yield from presenter.ask_choice(question, answers))] if attended else "Yes"
    if answer == "No":
        result.problems.append(
            f"{name} did not come on as expected. Check its device, line, level and cable."
        )


def _check_keys(presenter: InstructionPresenter, result: CalibrationResult) -> Flow[None]:
    context = presenter.context
    for name, key in context.rig.named_keys.items():
        prompt_time = clock.now()
        text = f"Press the key, pedal or switch for {name}. The rig file calls it '{key}'."
        while context.key_press_times.get(key, 0) < prompt_time:
            pressed_keys = [
                pressed_key for pressed_key, time in context.key_press_times.items() if time > prompt_time
            ]
            yield from context.present_frame(
                [presenter.scene.make_label(f"{text}\n\nPressed: {', '.join(pressed_keys) or 'nothing yet'}")]
            )
        result.findings[name] = f"'{key}' works"


def _check_sensors(presenter: InstructionPresenter, attended: bool, result: CalibrationResult) -> Flow[None]:
    context = presenter.context
    reading_counts = {device: 0 for device, values in context.input.latest_readings.items() if values}
    drawables = [presenter.scene.make_label("Reading the sensors")]
    end_time = context.time + 1.0
    while context.time < end_time:
        yield from context.present_frame(drawables)
        for device in reading_counts:
            reading_counts[device] += len(context.input.readings[device])
    result.findings |= {name: f"{count} readings per second" for (_, name), count in reading_counts.items()}
    page = TextPage(context, presenter.scene, "")
    page.start_input(clock.now())
    while attended:
        lines = [f"{name}: {context.read_sensor(sensor):.2f}" for name, sensor in context.rig.signals.items()]
        text = "\n".join(["Move or load each sensor, and check its zero, sign and scale.", "", *lines])
        events = yield from context.present_frame([*page.get_drawables(), presenter.scene.make_label(text)])
        attended = not page.process_events(events)


def _check_round_trip(
    driver: DesktopDriver, presenter: InstructionPresenter, attended: bool, result: CalibrationResult
) -> Flow[None]:
    """Measure the audio round trip and record the outcome in `result`.

    If `attended` is False the rig file is not updated, so its latency must still match the measurement.
    """
    context = presenter.context
    assert context.rig.round_trip
    measurement = yield from measure_round_trip(
        driver, context.rig.round_trip, [presenter.scene.make_label("Timing the round trip of sound")]
    )
    result.findings["round_trip"] = str(measurement)
    stored_s = context.rig.round_trip.latency_s
    if measurement.problem:
        result.problems.append(measurement.problem)
    elif (
        not attended and stored_s is not None and abs(measurement.latency_s - stored_s) > MAX_LATENCY_CHANGE_S
    ):
        result.problems.append(
            f"The measured round-trip latency of {1000 * measurement.latency_s:.1f} ms differs from the "
            f"{1000 * stored_s:.1f} ms in round_trip.latency_s. Measure it again."
        )
    else:
        result.measured["round_trip", "latency_s"] = round(measurement.latency_s, 4)
        result.measured["round_trip", "jitter_s"] = round(measurement.jitter_s, 4)


def _check_sound(
    driver: DesktopDriver, presenter: InstructionPresenter, result: CalibrationResult
) -> Flow[None]:
    context = presenter.context
    audio_input = driver.devices.audio_input
    yield from presenter.show_pages(
        "Sit as a participant will, with the headphones on. The masking noise and the vibrators come next."
    )
    start = clock.now()
    yield from presenter.play_interference()
    if audio_input:
        background = audio_input.get_samples_since(start)
        start = clock.now()
        yield from context.present_for(
            [presenter.scene.make_label("Say the response words a few times, in a normal voice.")],
            _SPEECH_DURATION_S,
        )
        if threshold := estimate_threshold(background, audio_input.get_samples_since(start)):
            result.measured["microphone", "threshold"] = threshold
            result.findings["microphone"] = f"threshold {threshold:g}"
        else:
            result.problems.append(
                "The speech level is too close to that of the room, the masking noise and the vibrators. "
                "Move the microphone closer."
            )
    if context.rig.noise and (
        yield from presenter.ask_choice("Did you hear the noise, and no vibrator through it?", ["Yes", "No"])
    ):
        result.problems.append(
            "The noise does not mask the vibrators. Check noise.audio, or raise noise.level."
        )
