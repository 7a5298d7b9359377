"""A timed response to a stimulus: its window, its status, its feedback and its scores."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ....numerics import BoolArray, FloatArray, IntArray
from ....support.settings import Settings
from ...contract import Trial
from ...messages import Cue, Request, Response, Tick
from ...stimuli import Text
from .phases import Phase


class ResponseFeedback(Settings):
    """The texts that follow a practice trial, and a missed or invalid trial.

    A subclass adds the text for another status as a field with the name of that status.
    """

    duration_s: float = Field(default=0.8, ge=0, le=10)
    correct: str = "Correct"
    wrong: str = "Wrong"
    miss: str = "Please answer sooner"
    early: str = "You answered too early"


class ResponseWindow:
    """The first response of each row, and the status and the feedback that follow from it.

    The owner sets `onset_time` from the deliveries. A spoken response has no `choice` until it is coded, so
    each score that depends on the choice must pass through `mask_uncoded`.
    """

    def __init__(
        self,
        trials: Sequence[Trial],
        timeout_s: float,
        anticipation_s: float,
        feedback: ResponseFeedback,
        correct_choice: FloatArray | None = None,
    ) -> None:
        """Initialize the window.

        Args:
            trials: The trials of the batch.
            timeout_s: The time from `onset_time` after which a response is ignored.
            anticipation_s: The response time below which a response is early.
            feedback: The texts for the channel `feedback`.
            correct_choice: The index of each row's correct option, if there is one, for practice feedback.
        """
        size = len(trials)
        self.onset_time: FloatArray = np.full(size, np.nan)
        """The time from which the response is timed."""
        self.choice: FloatArray = np.full(size, np.nan)
        """The index of the chosen option, or NaN."""
        self.status: NDArray[Any] = np.full(size, "ok", object)
        self.is_pending: BoolArray = np.ones(size, bool)
        """Whether each row's status is still undecided."""
        self.end_time: FloatArray = np.full(size, np.nan)
        """The time at which the stimuli or the feedback of a decided row end."""
        self._time = np.full(size, np.nan)
        self._timeout_s, self._anticipation_s, self._feedback = timeout_s, anticipation_s, feedback
        self._correct_choice = np.full(size, np.nan) if correct_choice is None else correct_choice
        self._is_practice = np.array([trial.practice for trial in trials])

    @property
    def has_responded(self) -> BoolArray:
        """Whether each row has a response."""
        return ~np.isnan(self._time)

    @property
    def is_early(self) -> BoolArray:
        """Whether each row responded before `onset_time`, or within `anticipation_s` of it."""
        return self.has_responded & ~(self._time >= self.onset_time + self._anticipation_s)

    @property
    def response_time(self) -> FloatArray:
        """The time from `onset_time` to the response, or NaN unless the status is `ok`."""
        return np.where(self.status == "ok", self._time - self.onset_time, np.nan)

    def has_timed_out(self, now: float) -> BoolArray:
        """Return whether each row's timeout has passed at the time `now`."""
        return now > self.onset_time + self._timeout_s

    def record_response(self, response: Response, open_time: FloatArray) -> None:
        """Record `response` where it is a row's first between its `open_time` and its timeout."""
        rows, time = response.rows, response.time
        is_first = self.is_pending[rows] & np.isnan(self._time[rows]) & (time >= open_time[rows])
        is_first &= ~(time > self.onset_time[rows] + self._timeout_s)
        self._time[rows[is_first]], self.choice[rows[is_first]] = time[is_first], response.value[is_first]

    def apply_outcomes(
        self, outcomes: Mapping[str, BoolArray], now: float, stimulus_end_time: FloatArray
    ) -> list[Request]:
        """Give each pending row the first status whose mask is true, and return the feedback requests.

        Feedback withdraws the row's pending stimuli. A row without feedback ends at `stimulus_end_time`, or
        at `now` if that has passed.
        """
        requests = []
        for status, mask in outcomes.items():
            if not (np.count_nonzero(mask) and len(rows := np.flatnonzero(mask & self.is_pending))):
                continue
            self.is_pending[rows], self.status[rows] = False, status
            self.end_time[rows] = np.fmax(now, stimulus_end_time[rows])
            rows_by_text = {status: rows}
            if status == "ok":
                practice_rows = rows[self._is_practice[rows]]
                error = np.abs(self.choice - self._correct_choice)[practice_rows]  # NaN if uncoded
                rows_by_text = {"correct": practice_rows[error == 0], "wrong": practice_rows[error > 0]}
            for name, group in rows_by_text.items():
                if len(group) and (text := getattr(self._feedback, name, None)) is not None:
                    cues = (Cue("feedback", Text(text)),)
                    requests.append(Request(cues, group, np.full(len(group), now), True, withdraws=True))
                    self.end_time[group] = now + self._feedback.duration_s
        return requests

    def mask_uncoded(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return `values`, with None in each row that is not `ok` or has no coded choice."""
        return np.where((self.status == "ok") & ~np.isnan(self.choice), values, np.array(None))

    def score_choice(self, options: Sequence[str]) -> dict[str, NDArray[Any]]:
        """Return the columns `status`, `response`, `correct` and `response_time`."""
        return {
            "status": self.status,
            "response": self.mask_uncoded(np.array(options, object)[np.nan_to_num(self.choice).astype(int)]),
            "correct": self.mask_uncoded(self.choice == self._correct_choice),
            "response_time": self.response_time,
        }


class ResponsePhase(Phase):
    """A phase that presents stimuli and waits for one response, with the status `ok`, `early` or `miss`."""

    def __init__(
        self,
        window: ResponseWindow,
        request_stimuli: Callable[[IntArray, float], list[Request]],
        target_channels: Sequence[str],
    ) -> None:
        """Initialize the phase.

        Args:
            window: The window that records the response. It accepts responses from the start of this phase.
            request_stimuli: A function that returns the requests for the rows that start at a given time.
            target_channels: The channels of the target. The response is timed from the last of their onsets.
        """
        size = len(window.status)
        super().__init__(size)
        self.window, self.end_time = window, window.end_time
        self.onset_times = {channel: np.full(size, np.nan) for channel in target_channels}
        """The time of each row's first delivery on each target channel."""
        self._request_stimuli = request_stimuli
        self._start_time, self._stimulus_end_time = np.full(size, np.nan), np.full(size, np.nan)

    def start(self, rows: IntArray, now: float) -> list[Request]:
        self._start_time[rows] = now
        return self._request_stimuli(rows, now)

    def advance(self, tick: Tick) -> list[Request]:
        for delivery in tick.deliveries:
            cue, is_active = delivery.cue, self.is_active[delivery.rows]
            rows, time = delivery.rows[is_active], delivery.time[is_active]
            if cue.duration_s is not None:
                self._stimulus_end_time[rows] = np.fmax(self._stimulus_end_time[rows], time + cue.duration_s)
            if cue.stimulus and (onset_time := self.onset_times.get(cue.channel)) is not None:
                onset_time[rows] = np.fmin(onset_time[rows], time)
                self.window.onset_time = np.max(list(self.onset_times.values()), axis=0)
        for response in tick.responses:
            if response.action != "answer":  # That action belongs to a question.
                self.window.record_response(response, self._start_time)
        return self.window.apply_outcomes(
            self.compute_outcomes(tick.time), tick.time, self._stimulus_end_time
        )

    def compute_outcomes(self, now: float) -> dict[str, BoolArray]:
        """Return the mask of each status at the time `now`, in order of precedence."""
        window = self.window
        return {"early": window.is_early, "ok": window.has_responded, "miss": window.has_timed_out(now)}
