"""The interface between a paradigm and its subjects.

A paradigm draws trials and starts a batch of them. On each tick the batch receives the new events and
requests stimuli, and at the end it computes the scores. Agents run thousands of rows on a simulated clock; a
human participant runs a batch of one row on the wall clock.
"""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..numerics import BoolArray, FloatArray, IntArray
from ..support.errors import InputError as InputError
from ..support.errors import ProtocolWarning as ProtocolWarning
from ..support.plausible_range import PlausibleRange as PlausibleRange
from ..support.settings import Settings as Settings
from ..support.settings import Side
from .arm import ARM_JOINTS, HELD_ARM_ACTIONS, Arm, Camera
from .declaration import Declaration, Level
from .messages import Request, Sample, Tick
from .planar_hand import PLANAR_JOINTS
from .prose import format_alternatives
from .spaces import POSTURE, VELOCITY, Space
from .stimulus import Stimulus

SettingsT = TypeVar("SettingsT", bound=Settings)
Draws = Mapping[str, Any]


@dataclass(frozen=True)
class Trial:
    """One trial of a plan."""

    number: int
    block: int
    cell: Mapping[str, Level]
    """The level of each factor."""
    draws: Draws
    """The trial's random values, as numbers or lists of numbers."""
    attempt: int = 1
    changes: Mapping[str, Any] = field(default_factory=dict)
    """The settings that differ from the protocol's. They apply to its batch, except those in `by_row`."""
    closes_block: bool = False
    """Whether this is the last planned trial of its block."""

    @property
    def practice(self) -> bool:
        """Whether this is a practice trial."""
        return self.block == 0


@dataclass(frozen=True)
class Joint:
    """A degree of freedom. Its position is the signal `name` of the recording `body`."""

    name: str
    start: float
    low: float
    high: float


@dataclass(frozen=True)
class Body:
    """The part of the subject's body that the task uses, with its continuous observations and actions."""

    side: Side = "right"
    joints: tuple[Joint, ...] = ()
    held: bool = False
    arm: Arm = Arm()  # noqa: RUF009 (immutable)
    camera: Camera = Camera()  # noqa: RUF009
    observations: tuple[Space, ...] = (POSTURE,)
    """The values that the environment provides to an agent at each step, in addition to the stimuli."""
    actions: tuple[Space, ...] = (VELOCITY,)
    """The continuous values that an agent outputs at each step. The declaration has the discrete actions.

    For a held arm, the default also includes the optional actions `acceleration` and `force`.
    """
    sensors: tuple[str, ...] = ()
    """The signals that a rig must give in place of the joints. With any, the pointer never moves the body."""

    def __post_init__(self) -> None:
        if self.is_held_arm and self.actions == (VELOCITY,):
            object.__setattr__(self, "actions", HELD_ARM_ACTIONS)
        spaces = (*self.observations, *self.actions)
        for space in spaces:
            if space.signals and len(space.signals) != (size := math.prod(self.get_shape(space))):
                raise InputError(
                    f"Body: the space '{space.name}' has {size} elements, but signals={space.signals} has "
                    f"{len(space.signals)} names."
                )
        signals = [
            *(joint.name for joint in self.joints if not self.held),
            *(name for space in spaces for name in space.signals),
        ]
        for names in ([space.name for space in spaces], signals):
            if len(set(names)) < len(names):
                raise InputError(
                    f"Body: the name '{max(names, key=names.count)}' is declared more than once."
                )

    @property
    def is_held_arm(self) -> bool:
        """Whether the body is a shoulder and an elbow that cannot move."""
        return self.held and tuple(joint.name for joint in self.joints) == ARM_JOINTS

    @property
    def is_tracked(self) -> bool:
        """Whether a participant moves the joints, and a tracker or the pointer measures them."""
        return bool(self.joints) and not self.held and not self.sensors

    @property
    def observed_signals(self) -> list[str]:
        """The recorded signals of the required observations. For a participant, each needs a sensor."""
        return [name for space in self.observations if not space.optional for name in space.signals]

    @property
    def is_planar_hand(self) -> bool:
        """Whether the body is a hand that slides on the table."""
        return tuple(joint.name for joint in self.joints) == PLANAR_JOINTS

    def get_shape(self, space: Space) -> tuple[int, ...]:
        """Return the shape of one subject's value of `space`."""
        return (len(self.joints),) if space.shape == "joints" else space.shape


class Batch(ABC):
    """A set of running trials. All start at time 0, and no row may depend on another."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        self.trials = trials
        self.finished: BoolArray = np.zeros(len(trials), bool)

    @abstractmethod
    def advance(self, tick: Tick) -> Sequence[Request]:
        """Process the events of one tick, and set `finished` for the rows that have ended.

        Args:
            tick: The deliveries, responses and samples since the last call. The first tick is at time 0.

        Returns:
            Requests for further stimuli, which may be due at any later time.
        """

    @abstractmethod
    def score(self) -> Mapping[str, NDArray[Any]]:
        """Return `status` and the declared columns, with one value per row and NaN or None if missing."""

    def derive(self, sample: Sample) -> Mapping[str, FloatArray]:
        """Return derived signals to store with those of `sample`, each with one value per row."""
        return {}

    def level(self, factor: str) -> NDArray[Any]:
        """Return each row's level of `factor`."""
        return np.array([trial.cell[factor] for trial in self.trials])

    def drawn(self, name: str) -> FloatArray:
        """Return each row's random value `name`, as drawn by `Paradigm.draw`."""
        return np.array([trial.draws[name] for trial in self.trials], float)

    def unknown(self, *shape: int) -> FloatArray:
        """Return an array of NaN, of shape (rows, *shape), for times and answers that are not yet known.

        Every ordering or equality comparison with NaN is false.
        """
        return np.full((len(self.trials), *shape), np.nan)


class Paradigm(ABC, Generic[SettingsT]):
    """The base class of experiments. `Settings` defines the protocol section with the task's name."""

    Settings: ClassVar[type[Settings]]
    declaration: Declaration
    constant: ClassVar[tuple[str, ...]] = ()
    """Settings that must be equal in all of a subject's trials. Any other can be a within-subject factor."""
    by_row: ClassVar[tuple[str, ...]] = ()
    """Settings that only `draw` uses, or that the batch reads from each trial's `changes`.

    Trials that differ only in these settings are simulated in one batch, which is faster.
    """
    requires_timed_touch: ClassVar[bool] = False
    """Whether scoring needs the measured onset of each touch, so that an experimenter cannot give it."""
    adapts: ClassVar[tuple[str, ...]] = ()
    """The numeric settings that `adapt` sets. Each is stored as a column, and copied by a yoked twin."""

    def __init__(self, settings: SettingsT) -> None:
        self.settings = settings

    @property
    def body(self) -> Body:
        """The body that the task uses. By default it has no joints."""
        return Body()

    @property
    def hashed_settings(self) -> dict[str, Any]:
        """The settings that are included in a plan's hash: those that differ from their defaults."""
        return self.settings.model_dump(mode="json", exclude_defaults=True)

    @property
    @abstractmethod
    def trial_s(self) -> float:
        """The approximate duration of a trial, in seconds."""

    def remarks(self) -> list[str]:
        """Return a warning for each setting that is valid but probably a mistake.

        To warn about the magnitude of one setting, declare its `PlausibleRange` instead.
        """
        return []

    def get_unused_settings(self, cell: Mapping[str, Level]) -> Mapping[str, str]:
        """Return the settings that have no effect on a trial in `cell`.

        A setting that no trial uses is rejected as an override, and causes a warning in a protocol file.
        Settings that a factor, a condition or a staircase replaces are found without this method.

        Args:
            cell: The trial's level of each factor.

        Returns:
            For each such setting, the name of the factor or other setting whose value makes it unused.
        """
        return {}

    def get_experimenter_action(self, cell: Mapping[str, Level]) -> str | None:
        """Return what an experimenter must do in a trial of `cell`, such as `move the hand`, if anything.

        A browser session has no experimenter, so it refuses a plan with such a trial.
        """
        return None

    def get_reminder(self, cell: Mapping[str, Level], status: str) -> str | None:
        """Return the page that a participant reads after a trial of `cell` with `status`, if any."""
        return None

    def list_instructions(self, levels: Mapping[str, Sequence[Level]]) -> Sequence[str]:
        """Return the instruction pages for a design with `levels`. By default they are the declaration's."""
        return self.declaration.instructions

    def list_stimuli(self) -> Sequence[Stimulus]:
        """Return the stimuli with files that only a response or a movement causes, such as feedback.

        Files are loaded before a session. A dry run finds those of the other stimuli.
        """
        return ()

    def procedure(self, levels: Mapping[str, Sequence[Level]]) -> str:
        """Return the description of a trial for the methods section of a report.

        By default it is the declaration's `procedure`, with each `{setting}` placeholder filled in.

        Args:
            levels: The levels of each factor that the design uses, including settings that vary.
        """
        return self.declaration.procedure.format_map(self.in_words(levels))

    def describe_on_screen(self, levels: Mapping[str, Sequence[Level]], scale: float) -> str:
        """Return the `procedure` in a browser whose flat screen has `scale` cm for each cm of a setting."""
        return self.procedure(levels)

    def in_words(self, levels: Mapping[str, Sequence[Any]]) -> dict[str, str]:
        """Format each setting as text, such as `0 to 0.1`, or `10 or 20` if `levels` lists its values."""
        return {name: format_alternatives(levels.get(name, [value])) for name, value in self.settings}

    def draw(self, cell: Mapping[str, Level], rng: random.Random) -> Draws:
        """Draw a trial's random values, which become part of the plan.

        Args:
            cell: The trial's level of each factor.
            rng: The generator. Use only `random` and `uniform`, which are stable across Python versions.

        Returns:
            Numbers, or lists of numbers, by name.
        """
        return {}

    def adapt(self, trial: Trial, scores: Sequence[Mapping[str, Any]]) -> Mapping[str, float]:
        """Compute the next trial's settings from the subject's responses so far.

        It is called only if `adapts` names a setting. It must be a pure function of its arguments, because a
        resumed session calls it again.

        Args:
            trial: The next trial, as planned.
            scores: The session's rows of the trial table so far, in presentation order, with practice.

        Returns:
            The next trial's values of the settings in `adapts`.
        """
        return {}

    @abstractmethod
    def start(self, trials: Sequence[Trial]) -> Batch:
        """Create a batch of trials that all use this paradigm's settings.

        Args:
            trials: One trial for each row of the batch. They may belong to different subjects.

        Returns:
            The batch, before its first tick.
        """


class Stage(Protocol):
    """Subjects and their environment: agents in a simulation, or a participant with the hardware."""

    def step(self, requests: Sequence[Request], finished: BoolArray) -> Tick:
        """Schedule new requests, and advance by one tick.

        Args:
            requests: The requests that the batch has just returned.
            finished: A mask of the rows whose trials have ended. They receive no further stimuli.

        Returns:
            The deliveries, responses and samples of the tick.
        """
        ...


def grouped(
    rows: IntArray, keys: Sequence[Hashable] | Mapping[int, Hashable] | NDArray[Any]
) -> Iterator[tuple[Any, IntArray]]:
    """Group `rows` by their entry in `keys`, so that each distinct stimulus needs only one request."""
    groups: dict[Any, list[int]] = {}
    for row in rows.tolist():
        groups.setdefault(keys[row], []).append(row)
    return ((key, np.array(members)) for key, members in groups.items())
