"""Tests of the aCCE paradigm with a scripted subject whose timing is known exactly."""

import itertools
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yokelab.paradigms.contract import Trial
from yokelab.paradigms.messages import Delivery, Response, Sample, Tick
from yokelab.paradigms.stimuli import Cursor
from yokelab.paradigms.tasks.acce import Acce, AcceSettings, is_congruent
from yokelab.paradigms.timetable import Timetable

STEP_S, FOREPERIOD_S = 1 / 60, 0.5
CELL = {"orientation": "upright", "distractor": "right", "finger": "index", "soa": "midway"}


def run_scripted_trial(
    soa="midway",
    movement_delay_s=0.4,
    speed=50.0,
    response_delay_s=0.45,
    choice=1,
    switch_release_s=None,
    draws=None,
    block=1,
    rotation_deg=0.0,
    return_time_s=-1.0,
    **settings,
):
    """Run one trial, and return its scores and its deliveries, timed from the bottle's appearance.

    The hand starts `movement_delay_s` after the bottle appears and moves at a constant `speed`. The response
    comes `response_delay_s` after the touch. `switch_release_s` is when a start switch is released.
    """
    paradigm = Acce(AcceSettings(**settings))
    batch = paradigm.start(
        [Trial(1, block, CELL | {"soa": soa}, {"foreperiod_s": FOREPERIOD_S, **(draws or {})})]
    )
    timetable, tick, delivered, rows = Timetable(1), Tick(0.0), [], np.array([0])
    bottle_time = STEP_S + FOREPERIOD_S
    response_time = (
        bottle_time + response_delay_s if response_delay_s is not None and response_delay_s < 0 else np.inf
    )
    for step in itertools.count(1):
        timetable.add(batch.advance(tick))
        if batch.finished[0]:
            return {name: values[0] for name, values in batch.score().items()}, delivered
        now = step * STEP_S
        deliveries = [
            Delivery(cue, rows, request.due, np.maximum(request.due, tick.time))
            for request in timetable.take(now, batch.finished)
            for cue in request.cues
        ]
        for delivery in deliveries:
            delivered.append((delivery.cue, delivery.due[0] - bottle_time, delivery.time[0] - bottle_time))
            if delivery.cue.channel == "touch" and response_delay_s is not None:
                response_time = delivery.time[0] + response_delay_s
        responses = [Response("finger", rows, np.array([response_time]), np.array([choice], float))]
        signals = {
            "reach_cm": np.array([max(0, now - bottle_time - movement_delay_s) * speed]),
            "rotation_deg": np.full(1, rotation_deg),
        }
        if now < return_time_s:
            signals["reach_cm"] = np.full(1, 30.0)
        if switch_release_s is not None:
            signals["start_switch"] = np.array([float(now < bottle_time + switch_release_s)])
        tick = Tick(
            now,
            deliveries,
            responses * bool(tick.time < response_time <= now),
            [Sample("body", now, signals)],
        )


def filter_by_channel(delivered, channel):
    return [(cue.stimulus, due, time) for cue, due, time in delivered if cue.channel == channel]


def test_is_congruent_follows_finger_landing_side():
    for hand, orientation, side, finger in (
        ("right", "upright", "right", "index"),
        ("right", "upright", "left", "thumb"),
        ("right", "inverted", "right", "thumb"),
        ("right", "inverted", "left", "index"),
        ("left", "upright", "right", "thumb"),
        ("left", "inverted", "right", "index"),
    ):
        other_finger = "thumb" if finger == "index" else "index"
        assert is_congruent(orientation, side, finger, hand)
        assert not is_congruent(orientation, side, other_finger, hand)
    assert run_scripted_trial()[0]["congruent"]
    assert not run_scripted_trial(hand="left")[0]["congruent"]


@given(st.floats(0.3, 0.8), st.floats(30, 55), st.floats(0.15, 1.0))
def test_acce_interpolates_landmark_and_response_times(movement_delay_s, speed, response_delay_s):
    score, delivered = run_scripted_trial(
        movement_delay_s=movement_delay_s, speed=speed, response_delay_s=response_delay_s
    )
    landmark_times = [score[name] for name in ("movement_onset_time", "midway_time", "arrival_time")]
    assert landmark_times == pytest.approx(
        [movement_delay_s + distance_cm / speed for distance_cm in (1, 15, 29)]
    )
    assert (score["status"], score["correct"]) == ("ok", True)
    assert score["response_time"] == pytest.approx(response_delay_s)
    assert score["stimulation_time"] == pytest.approx(filter_by_channel(delivered, "touch")[0][2])


@pytest.mark.parametrize(("soa", "due"), [("early", 0.25), ("onset", 0.42), ("midway", 0.7)])
def test_acce_delivers_light_and_touch_together_at_each_soa(soa, due):
    _, delivered = run_scripted_trial(soa)
    ((light, *light_times),), ((touch, *touch_times),) = (
        filter_by_channel(delivered, "light"),
        filter_by_channel(delivered, "touch"),
    )
    assert light_times == touch_times
    assert touch_times[0] == pytest.approx(due)
    assert (light.x_cm, touch.site) == (2.5, "index")


def test_acce_false_start_cancels_bottle():
    score, delivered = run_scripted_trial(movement_delay_s=-0.2)
    assert score["status"] == "false_start"
    assert not filter_by_channel(delivered, "target") and not filter_by_channel(delivered, "touch")
    assert "Stay at the start" in filter_by_channel(delivered, "feedback")[0][0].text


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"response_delay_s": -0.1}, "early"),
        ({"response_delay_s": 0.09}, "early"),
        ({"response_delay_s": None}, "miss"),
        ({"response_delay_s": 2.51}, "miss"),
        ({"speed": 0}, "no_movement"),
        ({"speed": 5, "soa": "early"}, "no_movement"),
    ],
)
def test_acce_missed_or_invalid_trial_has_no_response(options, status):
    score, _ = run_scripted_trial(**options)
    assert (score["status"], score["response"], score["correct"]) == (status, None, None)
    assert np.isnan(score["response_time"])


@pytest.mark.parametrize(
    ("rotation_deg", "status"),
    [(-50, "ok"), (350, "ok"), (np.nan, "ok"), (90, "wrong_movement"), (180, "wrong_movement")],
)
def test_acce_misoriented_grasp_is_invalid(rotation_deg, status):
    score, _ = run_scripted_trial(rotation_deg=rotation_deg)
    assert score["status"] == status and np.isnan(score["response_time"]) == (status != "ok")


def test_acce_prompts_until_hand_returns_to_start():
    (hint, _, hint_time), (cleared, _, cleared_time) = filter_by_channel(
        run_scripted_trial(return_time_s=0.3, movement_delay_s=0.7)[1], "feedback"
    )
    assert "back to the start" in hint.text and cleared is None
    assert [hint_time + FOREPERIOD_S, cleared_time + FOREPERIOD_S] == pytest.approx([0, 0.3], abs=2 * STEP_S)
    assert not filter_by_channel(run_scripted_trial()[1], "feedback")


def test_acce_scores_incorrect_and_uncoded_responses_as_ok():
    score, delivered = run_scripted_trial(choice=0, block=0)
    assert (score["status"], score["response"], score["correct"]) == ("ok", "thumb", False)
    assert filter_by_channel(delivered, "feedback")[0][0].text == "That was the other finger"
    score, _ = run_scripted_trial(choice=np.nan)
    assert (score["status"], score["correct"]) == ("ok", None)
    assert score["response_time"] == pytest.approx(0.45)


def test_acce_uses_start_switch_for_movement_onset():
    score, delivered = run_scripted_trial("onset", switch_release_s=0.31)
    assert (
        0.31 <= score["movement_onset_time"] == filter_by_channel(delivered, "touch")[0][1] <= 0.31 + STEP_S
    )
    assert run_scripted_trial(switch_release_s=-0.1)[0]["status"] == "false_start"


def test_acce_variable_mapping_shifts_cursor_and_landmarks():
    draws = {"cursor_offset_cm": 6.0, "cursor_turn_deg": -20.0}
    score, delivered = run_scripted_trial(draws=draws, cursor_offset_cm=6, cursor_turn_deg=20)
    assert [cursor for cursor, _, _ in filter_by_channel(delivered, "hand")] == [Cursor(), Cursor(6, -20)]
    assert filter_by_channel(delivered, "hand")[1][2] == filter_by_channel(delivered, "target")[0][2]
    assert (score["midway_time"], score["arrival_time"]) == pytest.approx((0.4 + 12 / 50, 0.4 + 23 / 50))
    assert score["cursor_turn_deg"] == -20


def test_acce_draws_and_stores_mapping_only_if_variable():
    default_paradigm, variable_paradigm, rng = (
        Acce(AcceSettings()),
        Acce(AcceSettings(cursor_offset_cm=8)),
        random.Random(0),
    )
    assert list(default_paradigm.draw(CELL, rng)) == ["foreperiod_s"]
    assert "cursor_offset_cm" in set(variable_paradigm.declaration.columns) - set(
        default_paradigm.declaration.columns
    )
    assert {variable_paradigm.draw(CELL, rng)["cursor_offset_cm"] for _ in range(100)} == {-8, -4, 0, 4, 8}
    with pytest.raises(ValueError, match="too short a reach"):
        AcceSettings(cursor_offset_cm=29)
