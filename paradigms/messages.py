"""The messages that a batch of trials exchanges with its subjects.

Times are seconds from the start of the trial. `rows` holds indices into the batch, and the other arrays of a
message have one value for each of those rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..numerics import FloatArray, IntArray
from .stimulus import Stimulus

TIME_TOLERANCE_S = 1e-9
"""The tolerance below which two times are equal apart from rounding error."""


@dataclass(frozen=True)
class Cue:
    """A stimulus on a channel.

    It is presented for `duration_s`, or until the channel's next cue or the end of the trial. A `stimulus` of
    None clears the channel.
    """

    channel: str
    stimulus: Stimulus | None
    duration_s: float | None = None


@dataclass(frozen=True)
class Request:
    """A request for simultaneous cues, at `due` or as soon after it as their slowest device allows."""

    cues: tuple[Cue, ...]
    rows: IntArray
    due: FloatArray
    contingent: bool = False
    """True if the time depends on the subject's own movement, so that a yoked twin must not copy it."""
    withdraws: bool = False
    """True to cancel all earlier requests that are still pending for these rows."""


@dataclass(frozen=True)
class Delivery:
    """The record that a cue was presented to the subject at `time`."""

    cue: Cue
    rows: IntArray
    due: FloatArray
    time: FloatArray
    contingent: bool = False
    measured: bool = True
    """False if `time` is only when an experimenter was prompted. The time is then stored as missing."""


@dataclass(frozen=True)
class Response:
    """A discrete action. `value` is an answer, an index into the action's options, or NaN if uncoded."""

    action: str
    rows: IntArray
    time: FloatArray
    value: FloatArray


@dataclass(frozen=True)
class Sample:
    """Continuous signals at one time, each with a value for every row of the batch."""

    recording: str
    time: float
    signals: Mapping[str, FloatArray]
    internal: bool = False
    """True for an agent's internal state. Participants have no such signals, so do not score them."""


@dataclass(frozen=True)
class Tick:
    """The events between the previous tick and `time`. Responses and samples are in time order."""

    time: float
    deliveries: Sequence[Delivery] = ()
    responses: Sequence[Response] = ()
    samples: Sequence[Sample] = ()
