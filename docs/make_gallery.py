"""Regenerate the pictures of the gallery and the README. `make gallery` runs this on a virtual display.

A screen is a frame of `yokelab collect --autopilot` in the PsychoPy window, or one eye's view in the headset
emulator. A figure is a screenshot of the report on simulated agents.
"""

import argparse
import io
import runpy
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from PIL import Image, ImageGrab, ImageOps
from playwright.sync_api import Page

import yokelab
from yokelab.benchmarks.browser_driver import launch_chromium, serve_protocol
from yokelab.human import clock
from yokelab.human.display import Drawable, Hand
from yokelab.human.errors import SessionAbortedError

IMAGES = Path(__file__).resolve().parent / "images"
SESSION_TIMEOUT_S = 600
"""The simulated time within which a session must show the selected frame."""
FramePredicate = Callable[[Sequence[Drawable]], bool]


class HeadsetScene(NamedTuple):
    """A moment of a trial in the headset emulator."""

    side: str
    settings: tuple[str, ...]
    """The `--set` values that select one cell, and prolong its stimulus for the slow software renderer."""
    start_drawable: str
    """A fragment of the frame at which the head turns to `gaze_deg`, and `script` runs."""
    gaze_deg: tuple[float, float, float]
    drawable: str
    """A fragment of the frame to capture."""
    script: str = "null"


class Entry(NamedTuple):
    """The selection of one study's pictures."""

    figure: str
    """The stem of a file in the report's `figures` directory."""
    screen: FramePredicate | HeadsetScene
    """The test of the window's frame to capture, or the scene in the headset."""
    skipped_frame_count: int = 0
    """The number of matching frames before the captured one."""
    overrides: dict[str, Any] | None = None
    """The protocol keys that shorten the simulation."""


def match_frame(*fragments: str, min_hand_y_cm: float | None = None) -> FramePredicate:
    """Return a test that a frame's `repr` has all `fragments`, and that a hand is above `min_hand_y_cm`."""
    return lambda frame: (
        all(fragment in repr(frame) for fragment in fragments)
        and (min_hand_y_cm is None or any(type(item) is Hand and item.y_cm > min_hand_y_cm for item in frame))
    )


STROKE_SCENE = HeadsetScene(
    side="left",
    settings=(
        "design={factors: {position: [right], stimulation: [sync]}}",
        *("rhi.probes=0", "rhi.stroke_interval_s=11", "rhi.stroke_s=10"),
    ),
    start_drawable="'Hand'",
    gaze_deg=(20, -47, 0),
    drawable="pressed_brush",
)
GRASP_SCENE = HeadsetScene(
    side="right",
    settings=(
        "design={factors: {orientation: [upright], distractor: [left], finger: [thumb], soa: [midway]}}",
        *("acce.stimulation_s=5", "acce.response_timeout_s=30", "acce.movement_timeout_s=30"),
    ),
    start_drawable="revolved",
    gaze_deg=(-20, -30, 0),
    drawable="ellipsoid",
    script="emulator.runReach({delayS: 0.3, distanceCm: 24, durationS: 1.1, graspDeg: 12})",
)
ENTRIES = {
    "rhi": Entry("drift_cm", match_frame("pressed_brush"), 8),
    "rhi-classic": Entry("ownership", match_frame("seemed to be my own", "ButtonRow"), 10),
    "rhi-distance": Entry("ownership", match_frame("pressed_brush"), 8),
    "rhi-window": Entry("owned-curve", match_frame("pressed_brush", "coverage=0.3")),
    "rhi-2afc": Entry("chose_right-curve", match_frame("pressed_brush"), 3),
    "moving-hand": Entry("agency", match_frame("Hand(", "deepskyblue"), 75),
    "acce": Entry("response_time", match_frame("'red'", min_hand_y_cm=-3)),
    "cce": Entry("response_time", match_frame("Hand(", "'red'", "Touch:")),
    "pps": Entry("response_time-boundary", match_frame("Touch:", "'skyblue'")),
    "simultaneity": Entry("simultaneous-curve", match_frame("colour='white'", "Touch:")),
    "temporal-order": Entry("touch_first-curve", match_frame("Flash first")),
    "questionnaire": Entry("noticing", match_frame("heartbeat"), 10),
    "reaching": Entry("reach-over-time", match_frame("Hand("), 5),
    "rhi-vr": Entry("drift_cm", STROKE_SCENE),
    "acce-vr": Entry("response_time", GRASP_SCENE),
    "rhi-rood2020": Entry("drift_cm", match_frame("Move the line")),
    "reaching-rood2020": Entry("reach-over-time", match_frame("Hand("), 5, {"design.repetitions": 5}),
    "acce-weigert2021": Entry("response_time", match_frame("'red'", "rotation_deg=180", min_hand_y_cm=-3)),
}


def capture_window(name: str, predicate: FramePredicate, directory: Path) -> Image.Image:
    """Run a session of the study `name` on a simulated clock, and draw only the frame to capture."""
    from yokelab.human.desktop import window  # This import needs a display.

    time_s, match_count, screenshots = 0.0, 0, []

    def advance_clock(duration_s: float = 1 / 60) -> float:
        nonlocal time_s
        time_s += duration_s
        assert time_s < SESSION_TIMEOUT_S, f"No frame of {name} matches its entry's `screen`."
        return time_s

    class CapturingWindow(window.Window):
        def preload_drawables(self, drawables: Sequence[Drawable]) -> None:
            pass

        def flip_buffers(self) -> float:
            return advance_clock()

        def poll_events(self) -> list[Any]:
            return []

        def draw(self, drawables: Sequence[Drawable]) -> None:
            nonlocal match_count
            match_count += predicate(drawables)
            if match_count > ENTRIES[name].skipped_frame_count:
                super().draw(drawables)
                super().flip_buffers()
                screenshots.append(ImageGrab.grab())
                raise SessionAbortedError("The frame was captured.")

    with (
        patch.object(window, "Window", CapturingWindow),
        patch.multiple(clock, now=lambda: time_s, sleep=advance_clock),
        suppress(SessionAbortedError),
    ):
        yokelab.runner.collect(name, "01", directory / "session", autopilot=True)
    return screenshots[0]


def capture_headset(name: str, scene: HeadsetScene, directory: Path) -> Image.Image:
    """Take the scripted participant of `.ci/browser/headset.py` to `scene`, and capture the left eye."""
    headset = runpy.run_path(str(IMAGES.parents[1] / ".ci/browser/headset.py"))
    settings = (*scene.settings, "sitting.questions={}", "sitting.instructions=[]")
    options = [word for setting in settings for word in ("--set", setting)]
    screenshots = []

    def handle_stimuli(frame: list[dict[str, Any]]) -> None:
        if scene.start_drawable in repr(frame):
            participant.move("head", headset["HEAD_CM"][scene.side], scene.gaze_deg)
            participant.page.evaluate(scene.script)
            participant.wait_until("(text) => JSON.stringify(observed.frame).includes(text)", scene.drawable)
            participant.resize_viewport({"width": 1800, "height": 900})
            screenshots.append(participant.page.screenshot())
            raise SessionAbortedError("The frame was captured.")

    with (
        serve_protocol(name, directory / "session", "--demo", *options) as url,
        launch_chromium(*headset["SOFTWARE_RENDERING"]) as browser,
        suppress(SessionAbortedError),
    ):
        participant = headset["HeadsetParticipant"](browser, url, scene.side, None)
        participant.pass_counting_test = lambda: None  # A demo has no test of the vibrators.
        participant.run_session(handle_stimuli)
    return Image.open(io.BytesIO(screenshots[0])).crop((130, 250, 770, 650))


def load_screen(name: str, cache_directory: Path, size: tuple[int, int] = (640, 400)) -> Image.Image:
    """Return the screen of the study `name` at `size`, and capture it unless it is cached."""
    path, screen = cache_directory / f"{name}.png", ENTRIES[name].screen
    if not path.exists():
        with tempfile.TemporaryDirectory() as directory:
            if isinstance(screen, HeadsetScene):
                capture_headset(name, screen, Path(directory)).save(path)
            else:
                capture_window(name, screen, Path(directory)).save(path)
    return ImageOps.fit(Image.open(path), size, Image.Resampling.BOX)


@contextmanager
def open_report(name: str, cache_directory: Path, pixel_ratio: float) -> Iterator[Page]:
    """Yield the report of the study `name` in Chromium, and simulate the study unless it is cached."""
    path = cache_directory / name / "derivatives/report/report.html"
    if not path.exists():
        yokelab.report(yokelab.run(name, cache_directory / name, overrides=ENTRIES[name].overrides))
    with launch_chromium() as browser:
        page = browser.new_page(viewport={"width": 864, "height": 1200}, device_scale_factor=pixel_ratio)
        page.goto(path.resolve().as_uri())
        yield page


def get_figure_selector(name: str) -> str:
    """Return the CSS selector of the main figure in the report of the study `name`."""
    return f'figure:has(a[href="figures/{ENTRIES[name].figure}.svg"])'


def save_palette_image(image: Image.Image, path: Path, color_count: int) -> None:
    """Save `image` as a PNG file with at most `color_count` colors."""
    image.convert("RGB").quantize(color_count, Image.Quantize.MAXCOVERAGE, kmeans=1).save(path, optimize=True)


def write_study_pictures(name: str, cache_directory: Path) -> None:
    """Write the screen and the main figure of the study `name`."""
    save_palette_image(load_screen(name, cache_directory), IMAGES / f"gallery/{name}-screen.png", 96)
    with open_report(name, cache_directory, 1.25) as page:
        figure = Image.open(io.BytesIO(page.locator(f"{get_figure_selector(name)} img").screenshot()))
    save_palette_image(figure, IMAGES / f"gallery/{name}-figure.png", 64)


def write_overview(cache_directory: Path) -> None:
    """Write two screens of the rubber-hand illusion beside the summary and one figure of its report."""
    name = "rhi-classic"
    with open_report(name, cache_directory, 1) as page:
        hidden = f"#paper > :not({get_figure_selector(name)}), #supplement, #files, footer, .note"
        page.add_style_tag(content=hidden + "{display: none} body {padding-block: 1rem 0}")
        page.add_style_tag(content="figure {margin-bottom: 0}")
        paper = Image.open(io.BytesIO(page.locator("body").screenshot()))
    overview, gap_px = Image.new("RGB", (1600, paper.height), "white"), 8
    overview.paste(paper, (overview.width - paper.width, 0))
    size = (overview.width - paper.width - gap_px, (paper.height - gap_px) // 2)
    for index, study in enumerate(("rhi", name)):
        overview.paste(load_screen(study, cache_directory, size), (0, index * (size[1] + gap_px)))
    overview.save(IMAGES / "overview.png", optimize=True)


def write_animation() -> None:
    """Write the animation of one synchronous trial of the default agent."""
    overrides = {"rhi.duration_s": 20, "design.factors": {"position": ["right"], "stimulation": ["sync"]}}
    with tempfile.TemporaryDirectory() as directory:
        dataset = yokelab.run("rhi", directory, subjects=1, overrides=overrides)
        signals = ["gamma", "believed_drift_cm", "free_energy"]
        shutil.copy(yokelab.runner.watch(dataset, signals=signals, speed=3.5).path, IMAGES / "watch.gif")


def main() -> None:
    """Write the pictures that the command line names."""
    targets = [*ENTRIES, "overview", "watch"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=targets, help=f"By default, all of {', '.join(targets)}.")
    parser.add_argument("--cache", type=Path, help="A directory that keeps screens and reports for reuse.")
    options = parser.parse_args()
    if unknown_names := set(options.names) - set(targets):
        parser.error(f"unknown names: {', '.join(sorted(unknown_names))}")
    with tempfile.TemporaryDirectory() as directory:
        cache_directory = options.cache or Path(directory)
        cache_directory.mkdir(parents=True, exist_ok=True)
        for name in options.names:
            print(f"== {name}", flush=True)
            if name == "overview":
                write_overview(cache_directory)
            elif name == "watch":
                write_animation()
            else:
                write_study_pictures(name, cache_directory)


if __name__ == "__main__":
    main()
