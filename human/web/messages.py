"""The JSON messages between a participant's browser and the server."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter

from ...paradigms.contract import Trial
from ...paradigms.declaration import Declaration
from ...paradigms.design.schedule import Segment
from ...paradigms.design.settings import Design
from ..rig import Rig
from ..session.config import Page, SessionConfig
from .settings import DisplayKind

MAX_SESSION_S = 12 * 3600
MAX_TICKS = 2_000_000
"""The limit of frames in one trial, which is over two hours at 240 Hz."""
_NON_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}

Name = Annotated[str, Field(max_length=200)]
_Text = Annotated[str, Field(max_length=10_000)]
Count = Annotated[int, Field(ge=0, le=10**9)]
Seconds = Annotated[float, Field(ge=-60, le=MAX_SESSION_S)]
Value = Annotated[
    bool | int | float | _Text | None,
    AfterValidator(lambda value: _NON_FINITE.get(value, value)),
]
"""A cell of the trial table. JSON has no NaN, so that is sent as a string."""
Values = Annotated[Mapping[Name, Value], Field(max_length=5000)]
PageAnswers = Annotated[Mapping[Name, FiniteFloat | _Text | None], Field(max_length=5000)]


class Message(BaseModel):
    """The base class of messages."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, ser_json_inf_nan="strings")


class DisplayInfo(Message):
    """The display and the devices, as the page has measured them."""

    display: DisplayKind
    width_cm: float = Field(ge=3, le=1000)
    height_cm: float = Field(ge=3, le=1000)
    width_px: float = Field(ge=1, le=100_000)
    height_px: float = Field(ge=1, le=100_000)
    refresh_hz: float = Field(ge=1, le=1000)
    browser: str = Field(pattern=r"^[A-Za-z ]{1,30}[0-9]{0,4}$")
    devices: Mapping[Annotated[str, Field(pattern=r"^[a-z_]{1,40}$")], FiniteFloat] = Field(
        default={}, max_length=20
    )


class TaskSetup(Message):
    """One task's trials for one participant, without the conditions of other groups."""

    paradigm: str
    """The class, as `module:qualname`."""
    settings: Mapping[str, Any]
    design: Design
    declaration: Declaration
    adapted: tuple[str, ...]
    seed: int
    trials: tuple[Trial, ...]
    rig: Rig
    texts: SessionConfig


class TaskProgress(Message):
    """What a participant has done in one task. See the fields of `SessionTask`."""

    scores: tuple[Values, ...] = ()
    draft_responses: tuple[tuple[str, float], ...] = ()
    draft_answers: PageAnswers = {}


class Progress(Message):
    """The state of a session whose demographic questions have been answered."""

    elapsed_s: float
    tasks: Mapping[str, TaskProgress] = {}


class Wave(Message):
    """A decoded sound file, as base64 of float32 samples × channels."""

    channel_count: int
    samples: str


class SessionSetup(Message):
    """Everything that a browser needs to run one participant's session."""

    format_version: Literal[1] = 1
    demo: bool
    slot: int
    session: str | None
    tasks: Mapping[str, TaskSetup]
    schedule: tuple[Segment, ...]
    instructions: tuple[Page, ...]
    pictures: Mapping[str, tuple[float, float]]
    """The size in pixels of each page's picture, by the path that the protocol gives."""
    waves: Mapping[str, Wave]
    asks_demographics: bool = True
    progress: Progress | None = None


class TrialLog(Message):
    """The ticks of one trial. Each event starts with the index of its tick in `times`."""

    times: list[Seconds] = Field(min_length=1, max_length=MAX_TICKS)
    deliveries: list[tuple[Count, Count, Seconds]] = Field(max_length=MAX_TICKS)
    """The index of the cue among all that the batch has requested, and the time of its onset."""
    responses: list[tuple[Count, Name, Seconds, FiniteFloat | None]] = Field(max_length=100_000)
    """The action, the time and the value, which is None for speech."""
    samples: list[tuple[Count, Seconds, list[FiniteFloat]]] = Field(max_length=MAX_TICKS)
    """The time, and the value of each of the body's joints."""


class SessionValues(Message):
    """The columns of a trial that only the browser knows."""

    start_time: float = Field(ge=0, le=MAX_SESSION_S)
    dropped_frames: Count
    sound_dropout: bool
    focus_losses: Count


class ParticipantUpload(Message):
    """The answers to the demographic questions."""

    type: Literal["participant"] = "participant"
    answers: Mapping[Name, int | Name | None] = Field(max_length=1000)


class TaskUpload(Message):
    """A request for the scores of earlier tasks that `task` uses."""

    type: Literal["task"] = "task"
    task: Name


class RigUpload(Message):
    """The display on which `task` starts or resumes."""

    type: Literal["rig"] = "rig"
    task: Name
    page_id: str = Field(pattern=r"^[0-9a-f]{16}$")
    """A random value for each loading of the page, by which a repeated upload is recognized."""
    display: DisplayInfo
    screen_scale: float = Field(gt=0, le=10)


class TrialUpload(Message):
    """A finished trial, with the scores that the browser computed."""

    type: Literal["trial"] = "trial"
    task: Name
    log: TrialLog
    scores: Values
    recording: str | None = None
    """The microphone's audio, as base64 of a WAV file."""


class DraftUpload(Message):
    """An unfinished trial, with the answers on its completed pages."""

    type: Literal["draft"] = "draft"
    task: Name
    log: TrialLog
    scores: Values
    answers: PageAnswers


class TextUpload(Message):
    """The free text of the item `name`."""

    type: Literal["text"] = "text"
    task: Name
    trial_key: tuple[Count, Count]
    name: Name
    text: _Text


class FinishUpload(Message):
    """The end of the last task."""

    type: Literal["finish"] = "finish"


Upload = ParticipantUpload | TaskUpload | RigUpload | TrialUpload | DraftUpload | TextUpload | FinishUpload
UPLOAD_ADAPTER: TypeAdapter[Upload] = TypeAdapter(
    Annotated[Upload, Field(discriminator="type")], config=ConfigDict(defer_build=True)
)


class TaskReply(Message):
    """The reply to a `TaskUpload`: the task, the name and the value of each score."""

    earlier_scores: tuple[tuple[str, str, Value], ...]

    @property
    def scores_by_key(self) -> dict[tuple[str, str], Any]:
        """The value of `Agenda.earlier_scores`."""
        return {(task, name): value for task, name, value in self.earlier_scores}


class DebriefPage(Message):
    """A page of the debriefing, with its picture as a data URL."""

    text: str
    picture: str | None = None


class Completion(Message):
    """What the browser gets only after the server has stored the whole session."""

    debrief: tuple[DebriefPage, ...]
    code: str | None = None
    url: str | None = None
