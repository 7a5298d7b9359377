"""A forced choice between two rubber hands (Chancel and Ehrsson 2020)."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ...numerics import FloatArray, IntArray
from ...support.plausible_range import PlausibleRange
from ...support.settings import Settings, Side
from ..contract import Batch, Body, Paradigm, Trial
from ..conventions import RUBBER_HAND
from ..declaration import Column, Curve, Declaration, Level, Measure
from ..messages import TIME_TOLERANCE_S, Cue, Request, Tick
from ..stimuli import Limb, Question, Shape, Touch
from .components import MISTIMED, ClearPhase, PhasedBatch, ProbePhase, TimedPhase

HAND_CHOICE = "right_hand"
"""The `about` of the question, whose answer is 1 for the hand on the right."""
_SIDES = {"left": -1, "right": 1}
_MIN_SEPARATION_CM = 10
_MIN_LEAD_S = 0.2
"""The time that the devices need between the appearance of the hands and the first tap."""
_Delay = Annotated[float, PlausibleRange(high=1), Field(ge=-10, le=10)]
_Distance = Annotated[float, PlausibleRange(low=1), Field(ge=0, le=70)]


def compute_hand_delays(left_delay_s: Any, right_delay_s: Any, lag_s: Any) -> tuple[Any, Any]:
    """Return the left and the right hand's delay including `lag_s`. The arguments are numbers or arrays."""
    return left_delay_s - np.maximum(lag_s, 0), right_delay_s + np.minimum(lag_s, 0)


class TwoHandsSettings(Settings):
    """The `rhi_2afc` section of a protocol. `left` and `right` name the positions of the two rubber hands."""

    hand: Side = Field(default="right", description="The hidden hand, which both rubber hands resemble.")
    left_delay_s: _Delay = Field(default=0.0, description="The felt tap minus the left hand's seen tap.")
    right_delay_s: _Delay = Field(default=0.0, description="The felt tap minus the right hand's seen tap.")
    lag_s: _Delay = Field(
        default=0.0,
        description="A further lag of the seen taps: the left hand's if positive, else the right's.",
    )
    left_distance_cm: _Distance = Field(default=8.0, description="From the hidden hand, to its left.")
    right_distance_cm: _Distance = Field(default=8.0, description="From the hidden hand, to its right.")
    taps: int = Field(default=6, ge=1, le=100)
    first_tap_s: Annotated[float, PlausibleRange(high=30)] = Field(default=1.0, gt=0, le=600)
    tap_interval_s: Annotated[float, PlausibleRange(high=30)] = Field(default=2.0, ge=0.1, le=60)
    tap_s: float = Field(default=0.2, ge=0.01, le=10, description="The duration of a seen or felt tap.")
    timing_tolerance_s: Annotated[float, PlausibleRange(high=0.1)] = Field(
        default=0.02,
        gt=0,
        le=10,
        description="A larger error of a hand's mean delivered delay gives the status `mistimed`.",
    )
    answer_timeout_s: float = Field(default=60.0, gt=0, le=600)
    move_text: str = "Lift your hand and move your fingers. Then rest it in its place again."
    question_text: str = "Which of the two hands felt more like your own?"
    answer_labels: tuple[str, str] = ("The left one", "The right one")

    @model_validator(mode="after")
    def _validate_layout_and_timing(self) -> Self:
        if self.left_distance_cm + self.right_distance_cm < _MIN_SEPARATION_CM:
            raise ValueError(
                f"the hands would overlap: left_distance_cm and right_distance_cm must add up to at least "
                f"{_MIN_SEPARATION_CM}"
            )
        delays_s = self.delays_s.values()
        if max(map(abs, delays_s)) > self.tap_interval_s / 2 or self.tap_s > self.tap_interval_s:
            raise ValueError(
                "tap_interval_s must be at least tap_s, and twice each hand's delay including lag_s, so that "
                "the seen tap is paired with its own felt tap"
            )
        if self.first_tap_s < (min_first_tap_s := max(*delays_s, 0) + _MIN_LEAD_S) - TIME_TOLERANCE_S:
            raise ValueError(f"first_tap_s must be at least {min_first_tap_s:g} with these delays")
        return self

    @property
    def delays_s(self) -> dict[str, float]:
        """The time of the felt tap minus that of the seen tap, including `lag_s`, by side."""
        delays_s = compute_hand_delays(self.left_delay_s, self.right_delay_s, self.lag_s)
        return dict(zip(_SIDES, map(float, delays_s), strict=True))

    @property
    def in_view_s(self) -> float:
        """The time for which the hands are visible. It does not depend on the delays."""
        return self.first_tap_s + (self.taps - 0.5) * self.tap_interval_s + self.tap_s

    def get_offset_cm(self, side: str) -> float:
        """Return the position of the rubber hand on `side`, to the right of the hidden hand."""
        return _SIDES[side] * getattr(self, f"{side}_distance_cm")


class TwoHandsBatch(PhasedBatch):
    """Running trials with two rubber hands."""

    def __init__(self, settings: TwoHandsSettings, trials: Sequence[Trial]) -> None:
        super().__init__(trials)
        size, timeout_s = len(trials), settings.answer_timeout_s
        self._settings = settings
        row_delays_s = [settings.model_copy(update=dict(trial.changes)).delays_s for trial in trials]
        self._delays_s = {side: np.array([delays[side] for delays in row_delays_s]) for side in _SIDES}
        # The sum of each channel's onsets, from which the mean delivered delays follow.
        self._onset_sums = {
            channel: np.zeros(size) for channel in ("touch", *(f"{side}_tap" for side in _SIDES))
        }
        limb_cues = [
            Cue(f"{side}_limb", Limb((0.0, 0.0), "forearm", settings.get_offset_cm(side)), settings.in_view_s)
            for side in _SIDES
        ]
        move = Question("confirm", "move_hand", settings.move_text)
        choice = Question("yes_no", HAND_CHOICE, settings.question_text, 0, 1, anchors=settings.answer_labels)
        self._tapping = TimedPhase(
            [0] * size, lambda _: limb_cues, settings.in_view_s, 0.5, self._request_taps
        )
        self._choice = ProbePhase(np.zeros((size, 1)), lambda _: choice, timeout_s)
        self.phases = [
            ProbePhase(np.zeros((size, 1)), lambda _: move, timeout_s),
            ClearPhase(size, "question"),
            self._tapping,
            self._choice,
        ]

    def _request_taps(self, rows: IntArray, _: Cue) -> list[Request]:
        settings = self._settings
        offsets_s = {Cue("touch", Touch("hand"), settings.tap_s): np.zeros(len(rows))}
        for side, delays_s in self._delays_s.items():
            contact = Shape(settings.get_offset_cm(side), 0, 2.5, 2.5, "orange")
            offsets_s[Cue(f"{side}_tap", contact, settings.tap_s)] = -delays_s[rows]
        first_time = self._tapping.onset_time[rows] + settings.first_tap_s
        return [
            Request((cue,), rows, first_time + index * settings.tap_interval_s + offset_s)
            for index in range(settings.taps)
            for cue, offset_s in offsets_s.items()
        ]

    def advance(self, tick: Tick) -> Sequence[Request]:
        for delivery in tick.deliveries:
            if (onset_sum := self._onset_sums.get(delivery.cue.channel)) is not None:
                onset_sum[delivery.rows] += delivery.time if delivery.measured else np.nan
        return super().advance(tick)

    def score(self) -> Mapping[str, NDArray[Any]]:
        settings, sums = self._settings, self._onset_sums
        delivered_s: dict[str, FloatArray] = {
            side: (sums["touch"] - sums[f"{side}_tap"]) / settings.taps for side in _SIDES
        }
        errors_s = np.abs([delivered_s[side] - self._delays_s[side] for side in _SIDES])
        is_mistimed = (errors_s > settings.timing_tolerance_s + TIME_TOLERANCE_S).any(axis=0)
        status = np.select([is_mistimed, self._choice.is_missed], ["mistimed", "miss"], "ok")
        return {
            "status": status,
            "chose_right": np.where(status == "ok", self._choice.answers[:, 0] == 1, np.array(None)),
            **{f"delivered_{side}_delay_s": delay_s for side, delay_s in delivered_s.items()},
        }


class TwoRubberHands(Paradigm[TwoHandsSettings]):
    """The choice of the rubber hand that feels more like one's own (Chancel and Ehrsson 2020)."""

    Settings = TwoHandsSettings
    constant = ("hand",)
    by_row = ("left_delay_s", "right_delay_s", "lag_s")
    declaration = Declaration(
        task="rhi_2afc",
        title="Forced choice between two rubber hands",
        factors={},
        columns={
            "chose_right": Column(
                description="The hand on the right felt more like one's own.", kind="boolean"
            ),
            **{
                f"delivered_{side}_delay_s": Column(
                    description=f"The mean delivered time of the felt tap minus the {side} seen tap.",
                    units="s",
                )
                for side in _SIDES
            },
        },
        measures=(
            Measure(
                column="chose_right",
                label="Rate of choosing the hand on the right",
                factors=(),
                curve=Curve(shape="rising", factor="lag_s", location="pse"),
            ),
        ),
        senses={
            **{f"{side}_limb": "limb" for side in _SIDES},
            **{f"{side}_tap": "shape" for side in _SIDES},
            "touch": "touch",
            "question": "question",
        },
        tools={f"{side}_tap": "brush" for side in _SIDES},
        touch_sites=("hand",),
        actions={"answer": ()},
        statuses=MISTIMED,
        instructions=(
            "Rest your hand in its marked place, where you cannot see it, and keep it still and relaxed. "
            "Use your other hand for the mouse or the keys.",
            "In each round you will see two hands being tapped, and feel taps on your own hand. Look between "
            "the two hands, and then choose the one that felt more like your own. If you are not sure, "
            "guess.",
        ),
        procedure=(
            "In a two-alternative forced-choice version of the rubber hand illusion (Chancel & Ehrsson, "
            f"2020), the {{hand}} hand was hidden, and one {RUBBER_HAND} lay {{left_distance_cm}} cm to its "
            "left and another {right_distance_cm} cm to its right. In each trial, all three received {taps} "
            "taps of {tap_s} s, one every {tap_interval_s} s. {timing} The task was to choose the hand that "
            "felt more like one’s own. A trial was invalid if a hand’s mean delivered delay was off by more "
            "than {timing_tolerance_s} s."
        ),
    )

    @property
    def body(self) -> Body:
        return Body(self.settings.hand)

    @property
    def trial_s(self) -> float:
        return self.settings.in_view_s + 5

    def procedure(self, levels: Mapping[str, Sequence[Level]]) -> str:
        texts = self.in_words(levels)
        has_delays = {texts["left_delay_s"], texts["right_delay_s"]} != {"0"}
        sentences = [
            "The felt taps followed the seen ones by {left_delay_s} s on the left and by {right_delay_s} s "
            "on the right (negative if the touch came first)."
        ] * has_delays
        if texts["lag_s"] != "0":
            sentences.append(
                f"The seen taps of one hand were {'further ' * has_delays}delayed by {{lag_s}} s (positive "
                "for the hand on the left, and negative for that on the right)."
            )
        timing = " ".join(sentences) or "All taps were synchronous."
        return self.declaration.procedure.format_map(texts | {"timing": timing.format_map(texts)})

    def start(self, trials: Sequence[Trial]) -> Batch:
        return TwoHandsBatch(self.settings, trials)
