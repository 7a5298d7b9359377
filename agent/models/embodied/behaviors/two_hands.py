"""The embodied agent's forced choice between two rubber hands."""

from typing import TYPE_CHECKING

from .....numerics import IntArray
from .....paradigms.stimuli import Question
from ....contract import Act, Senses
from ....response_model import ANSWER_LATENCY_S
from ....response_schedule import ResponseSchedule
from ....strokes import StrokePairs
from ..body import BodyModel
from ..vision import SeenArm
from .base import Behavior

if TYPE_CHECKING:
    from .....numerics import Noise

HAND_CHANNELS = {"left_limb": "left_tap", "right_limb": "right_tap"}
"""The channel of each hand's image, and that of the taps on it."""


class TwoHandsBehavior(Behavior):
    """An observer that infers the ownership of each hand separately, and chooses the likelier one."""

    free = ("synchrony_sd_s", "touch_weight")

    def begin(self, subject_of_row: IntArray, noise: "Noise") -> None:
        super().begin(subject_of_row, noise)
        row_count, situation = len(subject_of_row), self.situation
        self._hands = [
            (
                SeenArm(channel, row_count, self.subjects[0], situation.body),
                BodyModel(self.values, noise, situation.step_s, channel),
                StrokePairs(row_count, tap_channel),
            )
            for channel, tap_channel in HAND_CHANNELS.items()
        ]
        self._schedule = ResponseSchedule("answer", row_count)

    def step(self, senses: Senses) -> Act:
        for seen_arm, body_model, stroke_pairs in self._hands:
            if seen_arm.update(senses):
                seen_arm.update_beliefs(body_model)
            body_model.advance(seen_arm.is_visible & senses.active)
            rows, lead_s = stroke_pairs.update(senses.percepts)
            if len(rows):
                body_model.add_event_pairs(rows, -lead_s)
        for percept in senses.percepts:
            if isinstance(percept.stimulus, Question):
                left, right = (
                    body_model.compute_choice_score(percept.rows) for _, body_model, _ in self._hands
                )
                self._schedule.add(
                    percept.rows, percept.time + ANSWER_LATENCY_S, (right > left).astype(float)
                )
        return Act(responses=self._schedule.pop_due(senses.time))
