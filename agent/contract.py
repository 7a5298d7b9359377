"""The interface of simulated subjects. An agent receives sensory input, never a condition label."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..numerics import BoolArray, FloatArray, IntArray
from ..paradigms.contract import Body
from ..paradigms.declaration import Column, Declaration
from ..paradigms.messages import Response
from ..paradigms.spaces import VELOCITY
from ..paradigms.stimulus import Stimulus
from ..support.errors import InputError
from ..support.settings import Settings

if TYPE_CHECKING:
    from ..models.free_parameter import FreeParameter
    from ..numerics import Noise
    from . import likelihood

ParametersT = TypeVar("ParametersT", bound=Settings)


@dataclass(frozen=True)
class Situation:
    """The information that a subject has before any trial: body, available actions and step length."""

    body: Body
    actions: Mapping[str, tuple[str, ...]]
    """The options of each discrete action, by action name."""
    step_s: float


@dataclass(frozen=True)
class Percept:
    """A stimulus whose onset lies within this step. Arms are excluded: they arrive as images."""

    channel: str
    stimulus: Stimulus | None
    """The stimulus, or None if the channel was cleared."""
    rows: IntArray
    time: FloatArray
    """The onset in each of `rows`, in seconds from the start of the trial."""


@dataclass(frozen=True)
class View:
    """The read-only image of each row on one channel, or None. Rows with equal tokens share an image."""

    images: list[NDArray[np.uint8] | None]
    tokens: IntArray
    """Opaque identifiers that change whenever the image changes; 0 for a row without an image."""


@dataclass(frozen=True)
class Senses:
    """The input for one step of a batch."""

    time: float
    """The end of the step, in seconds from the start of the trial."""
    active: BoolArray
    """Whether the trial of each row is still running."""
    percepts: Sequence[Percept]
    posture: FloatArray
    """The position of each joint, rows × joints. It has no columns if the body does not observe `posture`."""
    views: Mapping[str, View]
    """The view of each channel. A channel is absent until it has displayed an image."""
    observations: Mapping[str, FloatArray] = field(default_factory=dict)
    """The body's observations other than `posture`, by name, each of shape (rows, *shape)."""


@dataclass(frozen=True)
class Act:
    """The output of one step. Its arrays are not copied, so the agent must not modify them later."""

    velocity: FloatArray | None = None
    """The commanded velocity of each joint, rows × joints."""
    responses: Sequence[Response] = ()
    signals: Mapping[str, FloatArray] = field(default_factory=dict)
    """The agent's internal state, for the recording `agent`."""
    actions: Mapping[str, FloatArray] = field(default_factory=dict)
    """The continuous actions other than `velocity`, by name, each of shape (rows, *shape).

    An action that the body does not declare is ignored. An omitted action is read from `signals` if they
    include all of its `Space.signals`. Otherwise it is zero, or absent if it is optional.
    """


@dataclass(frozen=True)
class Exhibit:
    """An image for the report, with gray levels as uint8 or signed values as floats."""

    figure: str
    label: str
    image: NDArray[Any]
    row: int | None = None
    """The row of the image's trial, whose design cell becomes the title. If None, `heading` is used."""
    heading: str = ""


class Agent(ABC, Generic[ParametersT]):
    """Several simulated subjects, each with its own parameters, that complete batches of trials.

    The behavior in a row may depend only on that row's subject, sensory input and noise.
    """

    Parameters: ClassVar[type[Settings]]
    """The schema of the protocol's `agent.parameters`."""
    description: ClassVar[str] = ""
    """A description and citation of the model, which follows "Each agent was" in a report's methods."""
    revision: ClassVar[int] = 1
    """The version of the model's equations. Increment it when equal parameters no longer give equal data.

    It is stored with each simulated data set, fit and power analysis.
    """
    tasks: ClassVar[tuple[str, ...]] = ()
    """The names of the supported paradigms. If this and `paradigms` are empty, all are supported."""
    paradigms: ClassVar[tuple[type, ...]] = ()
    """Further supported paradigms, with their subclasses. A user's task of the same name is not included."""
    sees: ClassVar[tuple[str, ...] | None] = None
    """The channels whose images the agent uses, or None for all. The world renders no other channels."""
    observation_names: ClassVar[tuple[str, ...]] = ()
    """The names of the observations that the agent requires. A body that lacks one is rejected."""
    action_names: ClassVar[tuple[str, ...]] = (VELOCITY.name,)
    """The names of the continuous actions that the agent outputs. A body that requires others is rejected."""
    default_spread: ClassVar[Mapping[str, float]] = {}
    """The default between-subject SD of each parameter, in the format of `agent.spread`."""
    shared: ClassVar[tuple[str, ...]] = ()
    """Numeric parameters that cannot differ between subjects."""
    free: ClassVar[tuple["str | FreeParameter", ...]] = ()
    """The parameters that `fit` and `recover` estimate by simulation by default.

    A parameter that is given only by name takes its bounds from its field.
    """
    Likelihood: ClassVar["type[likelihood.Likelihood] | None"] = None
    """The model's likelihood class.

    It is not inherited in a fit, because a subclass may behave differently: each subclass must declare it
    again.
    """
    rivals: ClassVar[tuple["str | type[Agent[Any]]", ...]] = ()
    """Competing models, by name or class, with a likelihood of the same measure.

    `fit` and `recover` compare them.
    """
    null: ClassVar[Mapping[str, float]] = {}
    """Parameter values that remove the agent's effects. `power` counts false positives with them."""
    calibrated_on: ClassVar[tuple[str, ...]] = ()
    """The names of the findings of `yokelab score` to which the defaults were calibrated."""
    built_in: ClassVar[tuple[str, ...]] = ()
    """The names of the findings that the model was designed to show. All other findings are predictions."""
    first_outcomes: ClassVar[Path | None] = None
    """The file in which `Scorecard.write_first_outcomes` stored the first run of the model's predictions."""
    default_step_s: ClassVar[float] = 0.01
    """The step length in seconds, unless `simulation.step_s` overrides it."""
    has_memory: ClassVar[bool] = False
    """Whether state persists across trials.

    If True, each batch holds one trial per subject, in that subject's trial order.
    """
    state_names: ClassVar[tuple[str, ...]] = ()
    """The names of the values that `set_state` takes over from the preceding task of a session."""
    unmodeled_columns: ClassVar[tuple[str, ...]] = ()
    """The paradigms' columns that the agent fills with a constant, such as the time of an answer."""
    columns: ClassVar[Mapping[str, Column]] = {}
    """The declarations of the columns that `summary` returns."""
    signals: ClassVar[Mapping[str, Column]] = {}
    """The declarations of the signals that `step` returns for the traces."""

    def __init__(self, subjects: Sequence[ParametersT], situation: Situation) -> None:
        """Initialize the agent. One instance is used for all its batches.

        Args:
            subjects: The parameters of each subject.
            situation: The body, actions and step length, which all subjects share.
        """
        self.subjects = subjects
        self.situation = situation

    @classmethod
    def check(cls, parameters: ParametersT, situation: Situation) -> None:
        """Validate `parameters` before any trial is run.

        Args:
            parameters: The parameters of the typical subject.
            situation: The body, actions and step length with which they will be used.

        Raises:
            InputError: If the parameters are unusable. The message names the key and the cause.
        """

    @classmethod
    def check_scene(
        cls,
        parameters: ParametersT,
        situation: Situation,
        image_of: Callable[[FloatArray], NDArray[np.uint8]],
    ) -> None:
        """Validate that the agent can interpret the images of an external scene.

        Args:
            parameters: The parameters of the typical subject.
            situation: The body, actions and step length.
            image_of: A function that returns the scene's image of the left arm in a given pose.

        Raises:
            InputError: If the scene is unusable. The message names the cause.
        """

    @classmethod
    def list_free_parameters(
        cls, situation: Situation, declaration: Declaration
    ) -> Sequence["str | FreeParameter"]:
        """Return the parameters to estimate by default in one task. This implementation returns `free`.

        Args:
            situation: The body, actions and step length.
            declaration: The task's factors, and those of its measures that the data have.

        Returns:
            The parameters. One that is given by name takes its bounds from `free`, if it is declared there.
        """
        return cls.free

    @classmethod
    def models_construct(cls, parameters: ParametersT, situation: Situation, about: str) -> bool:
        """Return whether the agent has a model of the answer to a question.

        An agent may answer other questions with a constant, so that a trial can continue. Such answers are
        not results of the model, and are neither tested nor fitted.

        Args:
            parameters: The parameters of the typical subject.
            situation: The body, actions and step length.
            about: The construct that the question asks about, as in `Question.about`.
        """
        return True

    @abstractmethod
    def begin(self, subject_of_row: IntArray, noise: "Noise") -> None:
        """Start a batch of trials. Each trial is one row and starts at time 0.

        Args:
            subject_of_row: For each row, the index of its subject in `subjects`.
            noise: The random number source of the rows. Draw all noise from it, so that no row depends on the
                rest of its batch.
        """

    @abstractmethod
    def step(self, senses: Senses) -> Act:
        """Advance all rows by `situation.step_s` seconds.

        Args:
            senses: The stimuli with an onset in this step, the observations and the visible images. Rows
                that are not `active` have finished, and their output is ignored.

        Returns:
            The continuous actions for the next step, the responses whose times lie within this step, and
            the value of each declared signal for each row.
        """

    def summary(self) -> Mapping[str, NDArray[Any]]:
        """Return additional columns for the trial table at the end of a batch.

        Returns:
            For each name in `columns`, an array with one value per row.
        """
        return {}

    def get_state(self) -> Mapping[str, FloatArray]:
        """Return, at the end of a batch, the state that each row's trial leaves for a following task.

        Returns:
            An array with one value per row for each name, such as the probability `ownership`.
        """
        return {}

    def set_state(self, state: Mapping[str, FloatArray]) -> None:
        """Take over, after `begin`, the state from the last trial of the directly preceding task or block.

        Args:
            state: For each of `state_names`, an array with one value per row. A value is NaN if no other task
                preceded the row's trial, or if the agent of that task has no such state.
        """

    def exhibits(self, rows: Sequence[int]) -> Sequence[Exhibit]:
        """Return images for the report at the end of a batch.

        Args:
            rows: The rows of the trials to illustrate, one for each cell of the design.

        Returns:
            Any number of images of those trials or of the model itself.
        """
        return ()

    @classmethod
    def predicted_images(
        cls, parameters: ParametersT, situation: Situation, signals: Mapping[str, FloatArray]
    ) -> Sequence[NDArray[np.uint8]] | None:
        """Return the images that the agent predicted during a stored trial, for `yokelab watch`.

        Args:
            parameters: The parameters of the typical subject.
            situation: The situation of that trial.
            signals: The agent's stored signals, each with one value per requested time point.

        Returns:
            One grayscale image per time point, from the subject's viewpoint, or None if the agent predicts no
            images.
        """
        return None

    def each(self, name: str, subject_of_row: IntArray) -> FloatArray:
        """Return the value of the numeric parameter `name` for each row of `subject_of_row`."""
        return np.array([getattr(subject, name) for subject in self.subjects], float)[subject_of_row]

    def each_number(self, subject_of_row: IntArray) -> dict[str, FloatArray]:
        """Return the per-row values of all float parameters, by name. See `each`."""
        names = [name for name, field in self.Parameters.model_fields.items() if field.annotation is float]
        return {name: self.each(name, subject_of_row) for name in names}


class NoAgent(Agent[Settings]):
    """A placeholder for a human-only protocol whose paradigm no built-in agent supports."""

    Parameters = Settings

    def begin(self, subject_of_row: IntArray, noise: "Noise") -> None:
        raise InputError(
            "No built-in agent supports this paradigm. Specify one: --set agent.model=FILE.py:CLASS"
        )

    def step(self, senses: Senses) -> Act:
        return Act()
