"""A study that defines its own stimulus types, statuses and environment, in a file outside the package."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
from PIL import ImageSequence

from yokelab.analysis import report
from yokelab.dataset import decode_stimulus, load
from yokelab.human.devices.manager import DeviceManager
from yokelab.human.session.markers import assign_marker_codes
from yokelab.paradigms import Cue, Image, InputError, Request, Shape
from yokelab.runner import ContractError, check_paradigm, load_protocol, run, watch

STUDY_SOURCE = """
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from yokelab.agent import BuiltInWorld, Environment, SimpleAgent
from yokelab.paradigms import Batch, Body, Column, Cue, Declaration, Image, Measure, Paradigm, Request
from yokelab.paradigms import Settings, Shape, Sound, Space, Stimulus, TrialStatus

DIRECTORY = Path(__file__).parent


@dataclass(frozen=True)
class Bullseye(Stimulus):
    type_name = "bullseye"
    modality = "seen"

    x_cm: float
    colors: tuple[str, ...] = ("magenta", "lime")

    def render_primitives(self):
        return [
            Shape(self.x_cm, 0, 6 / rank, 6 / rank, color, z_cm=30)
            for rank, color in enumerate(self.colors, 1)
        ]


@dataclass(frozen=True)
class Chime(Stimulus):
    type_name = "chime"
    modality = "heard"

    x_cm: float

    def render_primitives(self):
        return [Sound(500, 0.05, x_cm=self.x_cm), Sound(750, 0.05, x_cm=self.x_cm, delay_s=0.1)]


class Orienting(Paradigm):
    class Settings(Settings):
        pass

    declaration = Declaration(
        task="orienting",
        title="Orienting",
        factors={"side": ("left", "right")},
        columns={"response_time": Column(description="From the chime to the response.", units="s")},
        measures=(Measure(column="response_time", label="Response time", factors=("side",)),),
        senses={"face": "image", "target": "bullseye", "chime": "chime"},
        actions={"judgment": ("seen", "blinked")},
        statuses={
            "blink": TrialStatus(description="Blinked at the target", invalid=True),
            "hesitant": TrialStatus(description="Answered after 0.45 s", invalid=False),
        },
    )
    body = Body(observations=(Space("glare"),), actions=())
    trial_s = 1.0

    def draw(self, cell, rng):
        return {"face": int(2 * rng.random())}

    def start(self, trials):
        return OrientingBatch(trials)


class OrientingBatch(Batch):
    def __init__(self, trials):
        super().__init__(trials)
        self.onset, self.answer_time, self.choice = self.unknown(), self.unknown(), self.unknown()

    def advance(self, tick):
        for delivery in tick.deliveries:
            if delivery.cue.channel == "chime":
                self.onset[delivery.rows] = delivery.time
        for response in tick.responses:
            self.answer_time[response.rows], self.choice[response.rows] = response.time, response.value
        self.finished[:] = tick.time >= 1
        return [self.make_request(row, trial) for row, trial in enumerate(self.trials) if tick.time == 0]

    def make_request(self, row, trial):
        x_cm = -5.0 if trial.cell["side"] == "left" else 5.0
        face = Image(DIRECTORY / f"face{trial.draws['face']}.png", 0, 8, 8, 6)
        cues = (Cue("face", face), Cue("target", Bullseye(x_cm)), Cue("chime", Chime(x_cm)))
        return Request(cues, np.array([row]), np.array([0.2]))

    def score(self):
        response_time = self.answer_time - self.onset
        conditions = [np.isnan(self.choice), self.choice == 1, response_time > 0.45]
        status = np.select(conditions, ["miss", "blink", "hesitant"], "ok")
        return {"status": status, "response_time": response_time}


class GlareWorld(BuiltInWorld):
    def get_observations(self):
        return {"glare": np.full(len(self.posture), 0.3)}


class Sunlight(Environment):
    name = "sunlight"
    observation_names, action_names = ("glare",), ()

    class Settings(Settings):
        pass

    def make_world(self, situation, size):
        return GlareWorld(situation, size)


class Blinker(SimpleAgent):
    observation_names, action_names = ("glare",), ()

    def start_trial(self):
        self.answer_time, self.perceived_types = np.inf, set()

    def act(self, moment):
        self.perceived_types |= {type(event.stimulus) for event in moment.events}
        if moment.events and self.perceived_types == {Image, Bullseye, Chime}:
            self.answer_time = moment.time + self.rng.uniform(0.3, 0.6)
        if moment.time >= self.answer_time:
            self.answer_time = np.inf
            has_blinked = self.rng.random() < moment.observations["glare"]
            self.respond("judgment", "blinked" if has_blinked else "seen")
"""
PROTOCOL_TEXT = """
version: 1
paradigm: orienting.py:Orienting
design: {repetitions: 4}
agent: {model: "orienting.py:Blinker"}
simulation: {subjects: 4, environment: "orienting.py:Sunlight"}
"""
RIG_SECTIONS = {"touch": {}, "keys": {"seen": "left", "blinked": "right"}}


def write_study(directory, old_text="", new_text=""):
    directory.mkdir(exist_ok=True)
    assert old_text in STUDY_SOURCE
    (directory / "orienting.py").write_text(STUDY_SOURCE.replace(old_text, new_text, 1))
    (directory / "orienting.yaml").write_text(PROTOCOL_TEXT)
    for index, color in enumerate(["orange", "blue"]):
        PIL.Image.new("RGB", (8, 6), color).save(directory / f"face{index}.png")
    return directory / "orienting.yaml"


def count_pixels(gif_path, color):
    with PIL.Image.open(gif_path) as gif:
        frames = [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]
    return [int((frame == color).all(axis=2).sum()) for frame in frames]


@pytest.fixture(scope="module")
def protocol_path(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"))


@pytest.fixture(scope="module")
def dataset(protocol_path, tmp_path_factory):
    return load(run(protocol_path, tmp_path_factory.mktemp("runs") / "data", jobs=2).path)


def test_run_stores_user_stimuli_that_decode_equal(protocol_path, dataset, tmp_path):
    module = sys.modules[type(load_protocol(protocol_path).paradigm).__module__]
    stimuli = set(map(decode_stimulus, dataset.events["stimulus"].dropna()))
    expected = {Image(f"face{index}.png", 0, 8, 8, 6) for index in (0, 1)}
    assert stimuli == expected | {cls(x_cm) for cls in (module.Bullseye, module.Chime) for x_cm in (-5, 5)}
    assert "bullseye(x_cm=5.0)" in set(dataset.events["value"])
    assert protocol_path.parent.name not in dataset.events.to_csv()
    assert run(protocol_path, tmp_path / "serial", jobs=1).events.equals(dataset.events)


def test_run_repeats_only_invalid_statuses(dataset):
    trials = dataset.trials
    assert set(trials["status"]) == {"ok", "blink", "hesitant"}
    is_repeated = trials["attempt"] < trials.groupby(["subject", "trial"])["attempt"].transform("max")
    assert is_repeated.equals((trials["status"] == "blink") & (trials["attempt"] < 3))


def test_report_excludes_only_invalid_statuses(dataset, tmp_path):
    report(dataset, tmp_path)
    counts = next(tmp_path.rglob("*exclusions.csv")).read_text()
    blink_count = (dataset.trials["status"] == "blink").sum()
    assert f"Blinked at the target,{blink_count}" in counts
    assert f"Analysed,{len(dataset.trials) - blink_count}" in counts


def test_watch_draws_user_stimulus_after_its_onset(dataset, tmp_path):
    film = watch(dataset, tmp_path, speed=1)
    pixel_counts = count_pixels(film.path, (255, 0, 255))
    assert not film.left_out and pixel_counts[0] == 0 and pixel_counts[-1] > 500


def test_run_yokes_to_user_stimuli(protocol_path, dataset, tmp_path):
    twins = run(protocol_path, tmp_path / "twins", yoke=dataset)
    assert twins.events["stimulus"].dropna().tolist() == dataset.events["stimulus"].dropna().tolist()


@pytest.mark.integration
def test_load_report_watch_and_yoke_need_no_stimulus_code(dataset, tmp_path):
    twin_source = re.sub(r"@dataclass.*(?=class Orienting\()", "", STUDY_SOURCE, flags=re.DOTALL)
    for old_text, new_text in {
        ': "bullseye"': ': "shape"',
        ': "chime"': ': "sound"',
        "Bullseye(x_cm)": "Shape(x_cm, 0, 1, 1)",
        "Chime(x_cm)": "Sound(500, 0.1)",
        "Bullseye, Chime": "Shape, Sound",
    }.items():
        twin_source = twin_source.replace(old_text, new_text)
    write_study(tmp_path / "twin", STUDY_SOURCE, twin_source)
    shutil.copytree(dataset.path, tmp_path / "data")
    code = """
import sys, yokelab
from yokelab.dataset import decode_stimulus
dataset = yokelab.load("data")
yokelab.report(dataset, "report")
yokelab.watch(dataset, "film", speed=4)
print(*sorted({type(decode_stimulus(cell)).__name__ for cell in dataset.events["stimulus"].dropna()}))
print([name for name in sys.modules if name.startswith(("yokelab_plugin", "orienting"))])
print(len(yokelab.run("twin/orienting.yaml", "twins", yoke=dataset).trials))
"""
    output = subprocess.check_output([sys.executable, "-P", "-c", code], cwd=tmp_path, text=True)
    assert output.splitlines() == ["Image StoredStimulus", "[]", str(len(dataset.trials))]
    assert count_pixels(tmp_path / "film" / "trial.gif", (255, 0, 255))[-1] > 500
    assert "Blinked at the target" in next((tmp_path / "report").rglob("*exclusions.csv")).read_text()


def test_collect_presents_user_stimuli_and_repeats_invalid_trial(lab, tmp_path, capsys):
    protocol_path, frames, keys = write_study(tmp_path / "study"), set(), iter(["right", *["left"] * 8])
    lab.respond_to_touch = lambda display, pulse: (
        pulse.sounds and display.press_key(next(keys), pulse.time + 0.3)
    )

    def record_frame(display):
        if display.find_shapes("magenta"):
            frames.add(tuple(display.drawables))

    lab.on_frame = record_frame
    rig = lab.write_rig(**RIG_SECTIONS, sound={"latency_s": 0.01})
    dataset = lab.collect(protocol=protocol_path, rig=rig)
    assert {frame[0] for frame in frames} == {
        Image(tmp_path / "study" / f"face{index}.png", 0, 8, 8, 6) for index in (0, 1)
    }
    assert {frame[1:] for frame in frames} == {
        (Shape(x_cm, 0, 12, 12, "magenta"), Shape(x_cm, 0, 6, 6, "lime")) for x_cm in (-10, 10)
    }
    assert dataset.trials["status"].tolist() == ["blink", *["ok"] * 8]
    assert dataset.trials["response_time"].tolist() == pytest.approx([0.3] * 9, abs=1e-5)
    assert "last 8: 1 invalid" in capsys.readouterr().out
    sounds = [pulse for pulse in lab.output_driver.sent if pulse.sounds]
    assert [pulse.samples.shape for pulse in sounds] == [(7200, 2)] * 9
    is_louder_on_right = [bool(np.diff(pulse.samples.max(axis=0))[0] > 0) for pulse in sounds]
    assert is_louder_on_right == (dataset.trials["side"] == "right").tolist()
    delivered = dataset.events.groupby("trial_type")["delivered"].apply(list)
    assert delivered["chime"] == pytest.approx(delivered["target"], abs=1e-5)
    sidecars = [json.loads(path.read_text()) for path in dataset.path.rglob("*_beh.json")]
    assert "blink (invalid): Blinked at the target." in sidecars[0]["status"]["Description"]
    report(dataset, tmp_path / "report")
    assert "chime minus target" in next((tmp_path / "report").rglob("*timing.csv")).read_text()


def test_collect_sends_trigger_at_onset_of_sound(lab, protocol_path, monkeypatch):
    triggers = []
    monkeypatch.setattr(DeviceManager, "_open_markers", lambda *_: None)
    monkeypatch.setattr(DeviceManager, "send_trigger", lambda _, *trigger: triggers.append(trigger))
    rig = lab.write_rig(**RIG_SECTIONS, sound={}, markers={"serial": "b"})
    lab.respond_to_touch = lambda display, pulse: None
    dataset = lab.collect(protocol=protocol_path, rig=rig, overrides={"design.repetitions": 1})
    chime_code = assign_marker_codes(dataset.declaration)["stimulus/chime"]
    onsets = [pulse.time for pulse in lab.output_driver.sent if pulse.sounds]
    assert len(onsets) == 2 and [time for code, time, _ in triggers if code == chime_code] == onsets


def test_collect_demo_shows_label_for_sound(lab, protocol_path):
    lab.collect(protocol=protocol_path, demo=True, overrides={"design.repetitions": 1})
    assert any("500 Hz tone at (5, 0) cm" in page for page in lab.pages)


def test_collect_rejects_rig_without_sound_before_consent(lab, protocol_path):
    with pytest.raises(InputError, match="sound: no output is named for the sounds of 'chime'"):
        lab.collect(protocol=protocol_path, rig=lab.write_rig(**RIG_SECTIONS), skip_pages=False)
    assert lab.pages == []


@pytest.mark.parametrize("name", ["face0.png", "face1.png"])
def test_collect_rejects_missing_file_of_any_trial_before_consent(lab, tmp_path, name):
    protocol_path = write_study(tmp_path / "study")
    (tmp_path / "study" / name).unlink()
    with pytest.raises(InputError, match=f"{name} cannot be read as a PNG or JPEG image"):
        lab.collect(protocol=protocol_path, demo=True, skip_pages=False)
    assert lab.pages == []


def check_study(directory, old_text="", new_text=""):
    protocol = load_protocol(write_study(directory, old_text, new_text))
    check_paradigm(type(protocol.paradigm), {"simulation.environment": protocol.environment})


@pytest.mark.parametrize(
    ("old_text", "new_text", "message"),
    [
        ('"blink", "hesitant"]', '"sneeze", "sneeze"]', "'status' must be one of"),
        ("Bullseye(x_cm))", 'Bullseye(x_cm, ["red"]))', "must be hashable"),
        ("colors: tuple[str, ...]", "colors: tuple[int, ...]", "is not restored from its stored form"),
        ("z_cm=30", "z_cm=np.random.random()", "must depend only on the fields"),
        ("Bullseye(x_cm))", "Shape(0, 0, 1, 1))", "is declared for a bullseye"),
        ("def render_primitives", "def render", "Bullseye must define `render_primitives`"),
        ('.png"', '.jpg"', "cannot be read as a PNG or JPEG image"),
    ],
)
def test_check_paradigm_rejects_faulty_extension(tmp_path, old_text, new_text, message):
    with pytest.raises(ContractError, match=message):
        check_study(tmp_path, old_text, new_text)


def test_check_paradigm_requires_feedback_files_in_list_stimuli(tmp_path):
    feedback = Image(tmp_path / "feedback.png", 0, 0, 1, 1)
    PIL.Image.new("RGB", (1, 1)).save(feedback.file)
    protocol = load_protocol(write_study(tmp_path))
    overrides = {"simulation.environment": protocol.environment}

    class FeedbackBatch(type(protocol.paradigm.start([]))):
        def advance(self, tick):
            cues = (Cue("face", feedback),)
            requests = [Request(cues, response.rows, response.time, True) for response in tick.responses]
            return [*super().advance(tick), *requests]

    class FeedbackParadigm(type(protocol.paradigm)):
        def start(self, trials):
            return FeedbackBatch(trials)

    with pytest.raises(ContractError, match=r"feedback\.png is not loaded before the session"):
        check_paradigm(FeedbackParadigm, overrides)
    FeedbackParadigm.list_stimuli = lambda self: [feedback]
    check_paradigm(FeedbackParadigm, overrides)


def test_check_paradigm_accepts_extension(tmp_path):
    check_study(tmp_path)


@pytest.mark.parametrize(
    ("old_text", "new_text", "message"),
    [
        ('"blink", "hesitant"]', '"sneeze", "sneeze"]', "the status 'sneeze', which is not declared"),
        ("@dataclass(frozen=True)", "", "Bullseye must be decorated with @dataclass"),
        ("@dataclass(frozen=True)", "@dataclass(unsafe_hash=True)", "Bullseye must be decorated"),
        (': "image"', ': "Image"', "unknown stimulus type 'Image'. Did you mean 'image'"),
    ],
)
def test_run_rejects_faulty_extension_before_storing_subject(tmp_path, old_text, new_text, message):
    with pytest.raises(InputError, match=message):
        run(write_study(tmp_path, old_text, new_text), tmp_path / "data")
    assert not list(tmp_path.glob("data/sub-*"))
