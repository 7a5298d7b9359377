import numpy as np
import pytest

from yokelab.dataset.recorder import TrialRecorder
from yokelab.paradigms import Delivery, Limb, Question, Response, Sample, Tick, Timetable
from yokelab.runner import load_protocol
from yokelab.simulation.loop import run_trial_loop


class ScriptedSubject:
    """A scripted 60 Hz subject with a stimulus latency of 25 ms, who pushes while a hand is visible."""

    def __init__(self, answers):
        self.answers, self.time, self.timetable = iter(answers), 0.0, Timetable(1)
        self.question_time = self.limb_onset_time = np.inf

    def step(self, requests, finished):
        self.time += 1 / 60
        self.timetable.add(requests)
        due = self.timetable.take(self.time - 0.025, finished)
        deliveries = [
            Delivery(cue, request.rows, request.due, request.due + 0.025)
            for request in due
            for cue in request.cues
        ]
        for delivery in deliveries:
            if isinstance(delivery.cue.stimulus, Question):
                self.question_time = delivery.time[0]
            elif isinstance(delivery.cue.stimulus, Limb):
                self.limb_onset_time = delivery.time[0]
        responses = []
        if self.time > self.question_time + 0.5:
            if (answer := next(self.answers)) is not None:
                responses = [
                    Response(
                        "answer", np.array([0]), np.array([self.question_time + 0.5]), np.array([answer])
                    )
                ]
            self.question_time = np.inf
        force = Sample(
            "force", self.time, {"force_n": np.array([2.5 if self.time > self.limb_onset_time else 2.0])}
        )
        return Tick(self.time, deliveries, responses, [force])


def run_scripted_trial(answers):
    overrides = {"rhi.duration_s": 6, "rhi.probes": 2, "rhi.answer_timeout_s": 2}
    protocol = load_protocol("rhi", overrides | {"design.factors": {"position": ["left"]}})
    trial = protocol.plan(1).trials[0]
    record = TrialRecorder(protocol.paradigm.start([trial]), protocol.paradigm.declaration)
    run_trial_loop(record, ScriptedSubject(answers))
    return trial, record.build_tables()


def test_rubber_hand_scores_answers_and_force():
    row = run_scripted_trial([0.0, 1.0, 2.0, -1.0, -2.0, 3.0, -2.0])[1].trials.iloc[0]
    assert (row.status, row.pre_cm, row.post_cm, row.drift_cm) == ("ok", 1.5, -1.5, -3.0)
    assert (row.ownership, row.control, row.offset_cm) == (3, -2, -15)
    assert row.force_n == pytest.approx(0.5)
    assert np.isnan(row.attempted_acceleration)


def test_rubber_hand_times_strokes_from_limb_delivery():
    trial, tables = run_scripted_trial([0.0] * 7)
    events = tables.events.set_index("trial_type")
    visual_times = events.loc["stroke", "planned"].to_numpy() - events.loc["limb", "delivered"]
    assert visual_times == pytest.approx([1, 3, 5])
    tactile_delays = events.loc["touch", "planned"].to_numpy() - events.loc["stroke", "planned"].to_numpy()
    assert tactile_delays == pytest.approx(trial.draws["delays_s"])


def test_rubber_hand_scores_probe_timeout_as_miss():
    row = run_scripted_trial([0.0, 1.0, None, 4.0, 4.0, 3.0, -2.0])[1].trials.iloc[0]
    assert (row.status, row.pre_cm, row.drift_cm, row.ownership) == ("miss", 1.0, 3.0, 3)
