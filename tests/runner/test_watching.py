import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor

from yokelab.analysis.reporting.animation import top_view
from yokelab.analysis.reporting.animation.rendering import compute_frame_times
from yokelab.analysis.reporting.animation.trial import read_stored_trial
from yokelab.paradigms import InputError
from yokelab.runner import run, watch

SHORT_OVERRIDES = {
    "rhi": {"duration_s": 3, "probes": 1, "async_delay_s": [0.6, 0.6]},
    "design": {"factors": {"position": ["right"], "stimulation": ["async"]}},
}


@pytest.fixture(scope="module")
def short_rhi_dataset(tmp_path_factory):
    return run("rhi", tmp_path_factory.mktemp("stroked"), subjects=2, overrides=SHORT_OVERRIDES)


def read_frames(animation):
    with Image.open(animation.path) as image:
        frames = []
        for index in range(image.n_frames):
            image.seek(index)
            frames.append(np.asarray(image.convert("RGB")))
    return frames


def make_color_mask(frame, color):
    """Return a mask of the pixels with `color` in the view panels at the top of `frame`."""
    red, green, blue = np.moveaxis(frame[68:308] == ImageColor.getrgb(color), 2, 0)
    return red & green & blue


@pytest.mark.integration
def test_watch_draws_stimuli_at_delivery_times(short_rhi_dataset, tmp_path):
    animation = watch(short_rhi_dataset, tmp_path, subject="2", speed=2, signals=["believed_drift_cm"])
    frames = read_frames(animation)
    row = short_rhi_dataset.trials.query("subject == '002'").iloc[0]
    times = compute_frame_times(row["trial_duration"], 2)
    assert len(frames) == animation.frames == len(times) and animation.left_out == ()
    events = short_rhi_dataset.events.query("subject == '002'").set_index("trial_type")
    left_view = slice(30, 270)
    for channel, color, columns in [
        ("touch", top_view.TOUCH_COLOR, slice(None)),
        ("stroke", "orange", slice(None)),
        ("limb", top_view.SKIN_COLOR, left_view),
    ]:
        start, duration = events.loc[[channel], ["delivered", "duration"]].to_numpy()[0]
        visible_times = times[[make_color_mask(frame, color)[:, columns].sum() > 100 for frame in frames]]
        assert (
            start <= visible_times[0] <= start + 0.21
            and start + duration - 0.01 <= visible_times[-1] <= start + duration + 0.21
        )
    assert make_color_mask(frames[20], top_view.SKIN_COLOR)[:, 280:520].sum() > 500  # the predicted arm
    assert (
        watch(short_rhi_dataset, tmp_path, subject="sub-002", speed=2, signals=["believed_drift_cm"])
        == animation
    )
    with pytest.raises(InputError, match="never replaced"):
        watch(short_rhi_dataset, tmp_path, speed=50)


def test_stored_trial_matches_answers_to_questions(short_rhi_dataset):
    trial = read_stored_trial(short_rhi_dataset, None, None, None)
    answers = {
        reply.question.about: float(reply.value_text)
        for reply in trial.responses
        if reply.question.kind != "confirm"
    }
    assert answers["ownership"] == trial.row["ownership"]
    assert answers["hand_position"] == pytest.approx(trial.row["post_cm"], abs=1e-4)
    questions = [presentation for presentation in trial.stimulus_intervals if presentation.rendered.question]
    assert [event.end for event in questions] == pytest.approx([event.time for event in trial.responses])


def test_watch_draws_hand_reaching_bottle(acce_dataset, tmp_path):
    frames = read_frames(watch(acce_dataset, tmp_path, speed=2))
    trial = read_stored_trial(acce_dataset, None, None, None)
    assert not trial.row["practice"] and "tactile_evidence" in trial.traces
    assert not make_color_mask(frames[0], "seagreen").any()
    bottle = np.nonzero(make_color_mask(frames[-1], "seagreen"))[0].mean()
    first, last = (
        np.nonzero(make_color_mask(frame, top_view.SKIN_COLOR)[5:-5, 290:510])[0].mean()
        for frame in (frames[0], frames[-1])
    )
    assert abs(last - bottle) < 40 < 100 < first - bottle


def test_watch_does_not_run_code_named_in_dataset(short_rhi_dataset, tmp_path):
    directory = shutil.copytree(short_rhi_dataset.path, tmp_path / "data")
    (tmp_path / "theirs.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    study = json.loads((directory / "code/study.json").read_bytes())
    study["protocol"]["paradigm"] = study["protocol"]["agent"]["model"] = f"{tmp_path / 'theirs.py'}:Theirs"
    (directory / "code/study.json").write_text(json.dumps(study))
    animation = watch(directory, speed=50, signals="believed_drift_cm")
    assert animation.path == directory / "derivatives/watch/subject-001-trial-1/trial.gif"
    assert "its code is not run" in str(animation) and not (tmp_path / "ran").exists()


def test_watch_shows_version_1_stimuli_as_text(tmp_path):
    animation = watch(Path(__file__).parents[1] / "stored/dataset-1", tmp_path, speed=50)
    assert "only as text" in str(animation) and len(read_frames(animation)) == animation.frames


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subject": "9"}, "no subject '9'"),
        ({"trial": 7}, "no trial 7. Its trials are 1 to 1"),
        ({"session": "pre"}, "no sessions"),
        ({"signals": ["believed_drift"]}, "Did you mean 'believed_drift_cm'"),
        ({"speed": 0}, "at least 0.1"),
        ({"speed": float("nan")}, "at least 0.1"),
    ],
)
def test_watch_rejects_invalid_options(short_rhi_dataset, options, message):
    with pytest.raises(InputError, match=message):
        watch(short_rhi_dataset, **options)
    assert not (short_rhi_dataset.path / "derivatives").exists()
