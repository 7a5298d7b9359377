"""The batch that runs and scores trials of the rubber-hand illusion."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....numerics import BoolArray, FloatArray, IntArray
from ...arm import ARM_ACCELERATION
from ...contract import Trial
from ...conventions import HAND_POSITION, SEEN_POSITION
from ...messages import TIME_TOLERANCE_S, Cue, Request, Sample, Tick
from ...stimuli import Limb, Question, Shape, Touch
from ...tendon_vibration import TendonVibration
from ..components import ClearPhase, OnsetButton, PhasedBatch, ProbePhase, TimedPhase
from ..components.running_mean import RunningMean
from ..questionnaire import compute_row_means
from ..threat import CONTACT_S, THREAT_CHANNEL, PeakOverBaseline
from .free_hand import POSITION_SIGNAL, FreeHand
from .settings import APPEARANCE_SETTINGS, DIRECTIONS, RhiSettings

_SHOULDER_SIGNAL, _ELBOW_SIGNAL = ARM_ACCELERATION.signals


class RhiBatch(PhasedBatch):
    """Running RHI trials. All rows follow the same phases, each advancing when its subject answers."""

    def __init__(self, settings: RhiSettings, trials: Sequence[Trial]) -> None:
        super().__init__(trials)
        size, timeout_s = len(trials), settings.answer_timeout_s
        self._settings = settings
        self._questionnaire = settings.questionnaire
        self._item_order = np.tile(np.arange(len(settings.items)), (size, 1))
        if settings.shuffle_items:
            self._item_order = self.drawn("item_order").astype(int)
        self._in_view_s = settings.in_view_s
        self._button = OnsetButton(size, "ownership", self._in_view_s) if settings.onset_button else None
        appearances = [
            tuple(trial.changes.get(name, getattr(settings, name)) for name in APPEARANCE_SETTINGS)
            for trial in trials
        ]
        distance_cm = np.array(
            [trial.changes.get("offset_cm", settings.offset_cm) for trial in trials], float
        )
        self._offset_cm = distance_cm * np.array(
            [DIRECTIONS[position] for position in self.level("position")]
        )
        self._seen_cm = np.full(size, np.nan)  # differs from the nominal offset for a fixed pose
        self._is_stroked = self.level("stimulation") != "none"
        self._delays_s = self.drawn("delays_s")
        self._visual_stroke_times_s = np.tile(settings.stroke_times_s, (size, 1))
        if settings.stroke_jitter_s:
            self._visual_stroke_times_s += self.drawn("jitters_s")
        self._acceleration = RunningMean(size)
        self._force = RunningMean(size)
        self._baseline = RunningMean(size)
        self._threat_response = settings.threat and PeakOverBaseline(settings.threat, size)

        move_question = Question("confirm", "move_hand", settings.move_text)
        *own_starts_cm, seen_starts_cm = np.hsplit(
            self.drawn("starts_cm"), [settings.probes, 2 * settings.probes]
        )
        self._pre, self._post = (
            ProbePhase(starts_cm, self._make_location_question, timeout_s) for starts_cm in own_starts_cm
        )
        self._seen = ProbePhase(seen_starts_cm, self._make_seen_question, timeout_s)
        self._free_hand = FreeHand(settings, (self._pre, self._post)) if settings.free_hand else None
        patterns = [trial.draws.get("pattern", 0) for trial in trials]
        noises_deg = [
            trial.changes.get("proprioceptive_noise_deg", settings.proprioceptive_noise_deg)
            for trial in trials
        ]
        limb_keys = list(zip(appearances, self._offset_cm.tolist(), patterns, noises_deg, strict=True))
        self._stroking = TimedPhase(
            limb_keys, self._make_limb_cues, self._in_view_s, settings.baseline_s, self._request_contacts
        )
        self._limb_onset_time = self._stroking.onset_time
        is_rated = np.array([settings.ask_after == "trial" or trial.closes_block for trial in trials])
        self._ratings = ProbePhase(self._item_order, self._questionnaire.make_question, timeout_s, is_rated)
        self.phases = [
            ProbePhase(np.zeros((size, 1)), lambda _: move_question, timeout_s),
            self._pre,
            ClearPhase(size, "question"),
            self._stroking,
            self._post,
            self._seen,
            self._ratings,
        ]

    def advance(self, tick: Tick) -> Sequence[Request]:
        is_stroking_phase = self._stroking.is_active.copy()
        requests = super().advance(tick)
        if self._button:
            self._button.record_presses(tick, self._limb_onset_time)
        if self._free_hand:
            self._free_hand.record_tick(tick, self._limb_onset_time)
        for sample in tick.samples:
            if not sample.internal:
                self._accumulate_sample(sample, is_stroking_phase)
        return requests

    def _make_location_question(self, start_cm: float) -> Question:
        """Return the probe whose marker starts at `start_cm`, or whose ruler has that offset."""
        range_cm = self._settings.probe_range_cm
        if ruler := self._settings.ruler:
            return ruler.make_question(start_cm, range_cm)
        return Question("location", HAND_POSITION, self._settings.probe_text, -range_cm, range_cm, start_cm)

    def _make_seen_question(self, start_cm: float) -> Question:
        text = self._settings.ruler.seen_text if self._settings.ruler else self._settings.seen_probe_text
        return replace(self._make_location_question(start_cm), about=SEEN_POSITION, text=text)

    def _make_limb_cues(self, key: tuple[tuple[Any, ...], float, int, float]) -> list[Cue]:
        appearance, offset_cm, pattern, noise_deg = key
        settings = self._settings.model_copy(update=dict(zip(APPEARANCE_SETTINGS, appearance, strict=True)))
        cues = [Cue("limb", settings.make_limb(offset_cm, pattern), self._in_view_s)]
        if noise_deg:
            cues.append(Cue("vibration", TendonVibration(noise_deg), self._in_view_s))
        return [*cues, self._button.cue] if self._button else cues

    def _request_contacts(self, rows: IntArray, limb_cue: Cue) -> list[Request]:
        """Return the requests for the strokes and the threat of `rows`, whose limb has just appeared."""
        limb = limb_cue.stimulus
        assert isinstance(limb, Limb)
        self._seen_cm[rows] = self._make_contact_shape(limb).x_cm
        requests = self._request_strokes(rows[self._is_stroked[rows]], limb)
        if self._settings.threat:
            knife = Cue(THREAT_CHANNEL, self._make_contact_shape(limb), CONTACT_S)
            requests.append(Request((knife,), rows, self._threat_time[rows]))
        return requests

    def _make_contact_shape(self, limb: Limb) -> Shape:
        """Return the shape that marks the centre of the rubber hand."""
        arm = self._settings.arm
        side = self._settings.hand
        x_cm, _, y_cm = (
            np.round(100 * (arm.hand_m(np.array(limb.pose_deg), side) - arm.hand_m(np.zeros(2), side)), 2)
            + 0.0
        )
        return Shape(float(x_cm) + limb.shift_cm, float(y_cm), 2.5, 2.5, "orange")

    @property
    def _threat_time(self) -> FloatArray:
        settings = self._settings
        assert settings.threat
        return self._limb_onset_time + settings.duration_s + settings.probe_delay_s + settings.threat.after_s

    def _request_strokes(self, rows: IntArray, limb: Limb) -> list[Request]:
        """Return the requests for the visual and tactile strokes that fall within `duration_s`."""
        settings = self._settings
        visual_cue = Cue("stroke", self._make_contact_shape(limb), settings.stroke_s)
        tactile_cue = Cue("touch", Touch("hand"), settings.stroke_s)
        requests = []
        for visual_time_s, delay_s in zip(
            self._visual_stroke_times_s[rows].T, self._delays_s[rows].T, strict=True
        ):
            for cue, time in ((visual_cue, visual_time_s), (tactile_cue, visual_time_s + delay_s)):
                if (within := time < settings.duration_s).any():
                    requests.append(
                        Request((cue,), rows[within], (self._limb_onset_time[rows] + time)[within])
                    )
        return requests

    def _compute_time_in_view(self, time: float, until_s: float) -> FloatArray:
        elapsed_s = time - self._limb_onset_time
        return np.where(
            (elapsed_s > TIME_TOLERANCE_S) & (elapsed_s <= until_s + TIME_TOLERANCE_S), elapsed_s, np.nan
        )

    def _compute_lateral_acceleration(self, signals: Mapping[str, FloatArray]) -> FloatArray:
        joints = signals[_SHOULDER_SIGNAL], signals[_ELBOW_SIGNAL]
        return self._settings.arm.lateral_at_rest(*joints, self._settings.hand)

    def _accumulate_sample(self, sample: Sample, is_stroking_phase: BoolArray) -> None:
        stroking = self._compute_time_in_view(sample.time, self._settings.duration_s) > 0
        if _SHOULDER_SIGNAL in sample.signals:
            self._acceleration.add_values(self._compute_lateral_acceleration(sample.signals), stroking)
        if "force_n" in sample.signals:
            resting = is_stroking_phase & ~(sample.time > self._limb_onset_time)
            self._force.add_values(sample.signals["force_n"], stroking)
            self._baseline.add_values(sample.signals["force_n"], resting)
        threat = self._settings.threat
        if threat and self._threat_response and threat.signal in sample.signals:
            self._threat_response.add_sample(sample.signals[threat.signal], sample.time - self._threat_time)

    def derive(self, sample: Sample) -> Mapping[str, FloatArray]:
        derived = {"stroking_time": self._compute_time_in_view(sample.time, self._in_view_s)}
        if not sample.internal and _SHOULDER_SIGNAL in sample.signals:
            derived["attempted_acceleration"] = self._compute_lateral_acceleration(sample.signals)
        if self._free_hand and POSITION_SIGNAL not in sample.signals:
            position_cm = self._free_hand.compute_position_cm(sample)
            derived |= {} if position_cm is None else {POSITION_SIGNAL: position_cm}
        return derived

    def score(self) -> Mapping[str, NDArray[Any]]:
        before, after = self._pre.answers, self._post.answers
        ratings = np.take_along_axis(self._ratings.answers, self._item_order.argsort(axis=1), 1)
        missed = self._pre.is_missed | self._post.is_missed | self._seen.is_missed | self._ratings.is_missed
        optional_columns = {}
        if ruler := self._settings.ruler:
            names, positions_cm = self._settings.reading_names, np.hstack([before, after, self._seen.answers])
            optional_columns |= ruler.compute_columns(names, self.drawn("starts_cm"), positions_cm)
        if self._free_hand:
            true_before, true_after = self._free_hand.positions.at_answers_cm
            before, after = before - true_before[..., 0], after - true_after[..., 0]
            optional_columns["movement_cm"] = self._free_hand.movement_cm
        if self._settings.probe_sd:
            optional_columns["pre_sd_cm"] = before.std(axis=1, ddof=1)
        if self._settings.seen_probes:
            side = np.where(self._offset_cm, np.sign(self._offset_cm), np.nan)
            optional_columns["seen_shift_cm"] = side * (self._seen_cm - compute_row_means(self._seen.answers))
        return {
            **optional_columns,
            "status": np.where(missed, "miss", "ok"),
            "offset_cm": self._offset_cm,
            "pre_cm": compute_row_means(before),
            "post_cm": compute_row_means(after),
            "drift_cm": compute_row_means(after) - compute_row_means(before),
            "ownership": self.unknown(),
            "control": self.unknown(),
            "attempted_acceleration": self._acceleration.mean,
            "force_n": self._force.mean - self._baseline.mean,
            **self._questionnaire.compute_scores(ratings),
            **({"onset_time": self._button.onset_s} if self._button else {}),
            **({"threat_response": self._threat_response.value} if self._threat_response else {}),
        }
