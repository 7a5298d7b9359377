"""The response model that maps the beliefs of the rubber-hand agents to answers."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from ..numerics import FloatArray, IntArray
from ..paradigms.conventions import CONTROL
from ..paradigms.messages import Response
from ..paradigms.stimuli import Question
from ..support.settings import Settings
from .contract import Agent, Senses
from .response_schedule import ResponseSchedule

if TYPE_CHECKING:
    from ..numerics import Noise

ANSWER_LATENCY_S = 1.0
ONSET_THRESHOLD = 2 / 3
"""The ownership probability that corresponds to a rating of +1, the usual criterion for the illusion."""
_SEVEN_POINT_SCALE_RANGE = 6

BeliefGetter = Callable[[IntArray], tuple[FloatArray, FloatArray]]
"""A function that returns the hand position in cm and the ownership probability for the given rows."""


def split_keywords(about: str) -> set[str]:
    """Return the words of a question's `about`, and the whole of it, in lower case."""
    return {about.lower(), *re.split(r"[\W_]+", about.lower())}


class AnswerParameters(Settings):
    """Parameters of the response model, which all rubber-hand agents share."""

    location_noise_cm: float = Field(
        default=1.0, ge=0, le=100, description="SD of one localization judgment."
    )
    rating_noise: float = Field(
        default=0.6, ge=0, le=100, description="SD of one rating before rounding, on a seven-point scale."
    )
    agrees_with: tuple[str, ...] = Field(
        default=("ownership", "embodiment", "illusion", "location", "referral", "touch"),
        description="Keywords in an item's `about` that mark it as true if the seen hand is one's own.",
    )

    def is_ownership_topic(self, about: str) -> bool:
        """Return whether a statement about `about` has one of the keywords of `agrees_with`."""
        keywords = split_keywords(about)
        return CONTROL not in keywords and not keywords.isdisjoint(map(str.lower, self.agrees_with))


class ResponseModel:
    """A response model that answers each question after 1 s, from the beliefs at question onset.

    A location judgment is the believed position of the hand. Owning the seen hand implies that one's hand is
    where it is seen and is touched where it is touched. A statement about any keyword in `agrees_with`
    therefore has the probability of ownership. Any other statement, and any `control` item, has probability
    0. A rating maps that probability linearly onto its scale, and a yes/no answer is a two-point rating. An
    onset response is given when ownership first exceeds `ONSET_THRESHOLD` while the question is displayed.
    """

    def __init__(
        self,
        agent: Agent[Any],
        subject_of_row: IntArray,
        noise: "Noise",
        compute_yes_probability: Callable[[IntArray, FloatArray], FloatArray] | None = None,
    ) -> None:
        """Initialize the response model for one batch.

        Args:
            agent: An agent whose parameters derive from `AnswerParameters`.
            subject_of_row: The subject index of each row, as for `Agent.begin`.
            noise: The random number source, as for `Agent.begin`.
            compute_yes_probability: An agent-specific rule for yes/no answers. It takes the rows and the
                probability of the statement.
        """
        self._compute_yes_probability = compute_yes_probability
        row_count = len(subject_of_row)
        self._noise = noise
        self._location_sd = agent.each("location_noise_cm", subject_of_row)
        self._rating_sd = agent.each("rating_noise", subject_of_row)
        self._is_ownership_topic = agent.subjects[0].is_ownership_topic
        self._question_count = np.zeros(row_count, int)
        self._rating_bias = np.zeros(row_count)
        self._schedule = ResponseSchedule("answer", row_count)
        self._awaiting_onset = np.zeros(row_count, bool)
        self._onset_channel: str | None = None

    def step(self, senses: Senses, get_beliefs: BeliefGetter) -> list[Response]:
        """Process the questions in `senses` and return the responses that are due in this step."""
        beliefs = None
        for percept in senses.percepts:
            question = percept.stimulus
            rows = percept.rows
            if not isinstance(question, Question):
                if percept.channel == self._onset_channel:
                    self._awaiting_onset[rows] = False
            elif question.kind == "onset":
                self._onset_channel = percept.channel
                self._awaiting_onset[rows] = self._is_ownership_topic(question.about)
            else:
                self._awaiting_onset[rows] = False
                self._question_count[rows] += 1
                # One call for all rows is faster, because each start of a marker is a percept of its own.
                hand_cm, ownership = beliefs = beliefs or get_beliefs(np.arange(len(senses.active)))
                answers = self._sample_answers(question, rows, hand_cm[rows], ownership[rows])
                self._schedule.add(rows, percept.time + ANSWER_LATENCY_S, answers)
        if self._onset_channel is not None:
            self._schedule_onset_responses(senses.time, get_beliefs)
        return self._schedule.pop_due(senses.time)

    def _schedule_onset_responses(self, time: float, get_beliefs: BeliefGetter) -> None:
        pending_rows = np.flatnonzero(self._awaiting_onset)
        if len(pending_rows):
            _, ownership = get_beliefs(pending_rows)
            rows = pending_rows[ownership > ONSET_THRESHOLD]
            self._awaiting_onset[rows] = False
            self._schedule.add(rows, time, 1.0)

    def _compute_probability(self, question: Question, rows: IntArray, ownership: FloatArray) -> FloatArray:
        """Return the probability of the statement of `question`, before any reversal."""
        return ownership * self._is_ownership_topic(question.about)

    def _sample_answers(
        self, question: Question, rows: IntArray, hand_cm: FloatArray, ownership: FloatArray
    ) -> FloatArray:
        error = self._noise[rows].normal("answer", self._question_count[rows])[:, 0]
        if question.kind == "location":
            return np.clip(hand_cm + self._location_sd[rows] * error, question.low, question.high)
        low, high = (0, 1) if question.kind == "yes_no" else (question.low, question.high)
        probability = self._compute_probability(question, rows, ownership)
        if question.reversed:
            probability = 1 - probability
        if question.kind == "yes_no" and self._compute_yes_probability:
            uniform = self._noise[rows].uniform("answer", self._question_count[rows])[:, 0]
            return (uniform < self._compute_yes_probability(rows, probability)).astype(float)
        deviation = (self._rating_bias[rows] + self._rating_sd[rows] * error) / _SEVEN_POINT_SCALE_RANGE
        return question.round_answers(low + (high - low) * (probability + deviation))
