"""The moving hand at a rig, with the pointer as the hidden hand."""

import numpy as np
import pytest

from yokelab.human import clock
from yokelab.human.display import Hand
from yokelab.human.session.config import Phrases
from yokelab.runner import load_protocol
from yokelab.simulation.replay import list_changed_scores, replay_trials

OVERRIDES = {
    "design": {"factors": {"movement": ["active"]}, "repeat_void": 0},
    "moving_hand": {"hand": "right", "movements": 2, "probes": 1, "items": [], "delay_s": 0.305},
    "analysis.hypotheses": [],
    "sitting": {"consent": [], "questions": {}, "instructions": [], "debrief": []},
}


def get_forward_cm(elapsed_s):
    """Return a movement of 1 cm forward and back, which starts with the first jump of the target."""
    return np.sin(np.pi * np.clip(elapsed_s - 1, 0, 2) / 2) ** 2


@pytest.mark.parametrize(("amplitude_cm", "status"), [(5, "ok"), (1, "no_movement")])
def test_collect_draws_delayed_hand_and_scores_localization_against_pointer(lab, amplitude_cm, status):
    protocol, frames, pages = load_protocol("moving-hand", OVERRIDES), [], []

    def act(display):
        is_new_page = pages[-1:] != [display.text]
        pages.append(display.text)
        if hands := [drawable for drawable in display.drawables if isinstance(drawable, Hand)]:
            frames.append((clock.now(), hands[0].x_cm, hands[0].y_cm))
            display.move_pointer(2, amplitude_cm * get_forward_cm(clock.now() - frames[0][0]))
        elif is_new_page and Phrases().locate_keys in display.text:
            display.press_key("right", clock.now() + 0.4)
            display.press_key("space", clock.now() + 0.6)
        elif is_new_page and "starting position" in display.text:
            display.move_pointer(-9, 7)  # The confirmation must move the pointer back to the start.
            display.press_key("space", clock.now() + 0.3)

    lab.on_frame = act
    dataset = lab.collect(protocol=protocol, skip_pages=False, rig=lab.write_rig(touch={}, keys={}))

    times, x_cm, y_cm = np.transpose(frames)
    assert [x_cm[0], x_cm[-1]] == pytest.approx([-12, -10])  # The midline is left of a right hand.
    lags_s = np.arange(0.2, 0.5, 0.002)
    errors = [np.std(y_cm - amplitude_cm * get_forward_cm(times - times[0] - lag_s)) for lag_s in lags_s]
    rig_latency_s = 1 / 60
    assert lags_s[np.argmin(errors)] == pytest.approx(0.305 + rig_latency_s, abs=1 / 60)
    ((row, replayed),) = replay_trials(dataset, protocol)
    before_cm, after_cm = dataset.events.query("event != 'stimulus'")["value"].astype(float).iloc[1:]
    assert row["status"] == status
    assert [row["pre_cm"], row["post_cm"]] == pytest.approx([-before_cm, 2 - after_cm])
    assert list_changed_scores(row, replayed, protocol) == []


def test_collect_names_hand_and_asks_still_participant_to_move_before_repeat(lab):
    overrides = {
        "design": {"factors": {"movement": ["active"]}, "repeat_void": 1},
        "moving_hand": {"hand": "right", "movements": 1, "probes": 0, "items": []},
        "sitting": {"consent": [], "questions": {}, "debrief": []},
    }
    lab.refresh_hz = 10
    lab.collect(protocol=load_protocol("moving-hand", OVERRIDES | overrides), skip_pages=False, demo=True)
    shown_text = "\n".join(lab.pages)
    assert "your right hand" in shown_text and "relax" not in shown_text.lower()
    assert shown_text.count("moved too little") == 1
