"""A base class for agents that are written for a single trial instead of a batch."""

import copy
import heapq
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..numerics import FloatArray, IntArray
from ..paradigms.messages import TIME_TOLERANCE_S, Response
from ..paradigms.spaces import VELOCITY
from ..paradigms.stimulus import Stimulus
from ..support.errors import InputError, format_suggestion
from ..support.settings import Settings
from .contract import Act, Agent, Senses

if TYPE_CHECKING:
    from ..numerics import Noise


@dataclass(frozen=True)
class Event:
    """A stimulus whose onset lies within the current step."""

    channel: str
    stimulus: Stimulus | None
    time: float


@dataclass(slots=True)  # A frozen dataclass is several times slower to construct.
class Moment:
    """The sensory input of one subject in one step."""

    time: float
    events: Sequence[Event]
    posture: FloatArray
    images: Mapping[str, NDArray[np.uint8] | None]
    observations: Mapping[str, Any] = field(default_factory=dict)
    """The body's observations other than `posture`, by name: a number for a scalar, or else an array."""


class SimpleAgent(Agent[Any]):
    """An agent that handles one trial at a time. Define `act`, and `start_trial` to initialize state.

    Each trial gets a deep copy of the agent, so no list or array created in `__init__` is shared. With
    `has_memory`, each subject keeps its copy from one trial to the next.
    """

    Parameters: ClassVar[type[Settings]] = Settings
    parameters: Any
    """The parameters of this subject."""
    rng: np.random.Generator
    """The random number generator of this trial. Draw all noise from it."""
    velocity: Sequence[float] | float
    """The commanded velocity of each joint. Set it to move the body."""
    _now: float
    _action_values: dict[str, FloatArray]
    _scheduled_responses: list[tuple[float, str, float]]

    def start_trial(self) -> None:
        """Initialize the state of a trial. `parameters` and `rng` are already set."""

    @abstractmethod
    def act(self, moment: Moment) -> None:
        """Process one step. It may call `respond` and `set_action`, and assign `velocity` and its signals.

        Args:
            moment: The time, the stimuli with an onset in this step, the observations and the visible images.
        """

    def set_action(self, name: str, value: ArrayLike) -> None:
        """Set a continuous action until it is set again. Each action is zero at the start of a trial.

        Args:
            name: One of `action_names`, other than `velocity`. It is ignored if the body does not declare it.
            value: An array of the action's shape, or one number for all of its elements.
        """
        if name in self._action_values:
            try:
                self._action_values[name][...] = value
            except (TypeError, ValueError):
                raise InputError(
                    f"{type(self).__name__}: the action '{name}' needs numbers of the shape "
                    f"{self._action_values[name].shape}, but got {value!r:.60}."
                ) from None
        elif name == VELOCITY.name:
            raise InputError(f"{type(self).__name__}: assign self.velocity to set the action '{name}'.")
        elif name not in self.action_names:
            raise InputError(
                f"{type(self).__name__}: the action '{name}' is not declared in `action_names`. "
                f"{format_suggestion(name, self.action_names)}"
            )

    def respond(self, action: str, value: str | float, at: float | None = None) -> None:
        """Schedule a response for the current or a later time.

        Args:
            action: A key of `situation.actions`.
            value: One of that action's options, or the numeric answer to a question.
            at: The response time in seconds from the start of the trial. It defaults to the current time.
        """
        actions = self.situation.actions
        if action not in actions:
            raise InputError(
                f"{type(self).__name__}: unknown action '{action}'. {format_suggestion(action, actions)}"
            )
        if (options := actions[action]) and value not in options:
            raise InputError(
                f"{type(self).__name__}: '{action}' has no option '{value}'. "
                f"{format_suggestion(value, options)}"
            )
        time = self._now if at is None else at
        if not time >= self._now - self.situation.step_s - TIME_TOLERANCE_S:
            raise InputError(
                f"{type(self).__name__}: at={time:g} is in the past. It counts from the start of the trial, "
                f"which was {self._now:g} s ago; for a delay, use at=moment.time + delay."
            )
        heapq.heappush(
            self._scheduled_responses, (time, action, options.index(str(value)) if options else float(value))
        )

    def begin(self, subject_of_row: IntArray, noise: "Noise") -> None:
        if not hasattr(self, "_prototype"):
            self._prototype = copy.copy(self)
            self._subject_instances: dict[int, Self] = {}
        self._row_instances: list[Self] = []
        body = self.situation.body
        self._batch_actions = {
            space.name: np.zeros((len(subject_of_row), *body.get_shape(space)))
            for space in body.actions
            if space.name in self.action_names and space.name != VELOCITY.name
        }
        for subject, key in zip(subject_of_row.tolist(), noise.keys.tolist(), strict=True):
            instance = (
                self._subject_instances[subject]
                if subject in self._subject_instances
                else self._copy_prototype()
            )
            if self.has_memory:
                self._subject_instances[subject] = instance
            instance.parameters = self.subjects[subject]
            instance.rng = np.random.default_rng(key)
            instance.velocity = 0.0
            row = len(self._row_instances)
            instance._action_values = {name: values[row, ...] for name, values in self._batch_actions.items()}
            instance._now = 0.0
            instance._scheduled_responses = []
            instance.start_trial()
            self._row_instances.append(instance)

    def _copy_prototype(self) -> Self:
        shared_objects = {id(self.subjects): self.subjects, id(self.situation): self.situation}
        try:
            return copy.deepcopy(self._prototype, shared_objects)
        except TypeError as error:
            raise InputError(
                f"{type(self).__name__}: the attributes set in __init__ cannot be copied for each trial "
                f"({error}). Define shared objects on the class, or create them in start_trial."
            ) from None

    def step(self, senses: Senses) -> Act:
        events: dict[int, list[Event]] = {}
        for percept in senses.percepts:
            for row, time in zip(percept.rows.tolist(), percept.time.tolist(), strict=True):
                events.setdefault(row, []).append(Event(percept.channel, percept.stimulus, time))
        posture = senses.posture
        body = self.situation.body
        velocity = np.zeros((len(body.joints), len(posture))).T  # The layout of `posture`, for speed.
        views = senses.views.items()
        observations = senses.observations.items()
        can_move = bool(velocity.size) and not body.held
        responses = []
        for row in np.flatnonzero(senses.active).tolist():
            instance = self._row_instances[row]
            instance._now = senses.time
            images = {channel: view.images[row] for channel, view in views} if views else {}
            observed = {name: values[row] for name, values in observations} if observations else {}
            instance.act(Moment(senses.time, events.get(row, ()), posture[row], images, observed))
            if can_move:
                velocity[row] = instance.velocity
            while (
                instance._scheduled_responses
                and instance._scheduled_responses[0][0] <= senses.time + TIME_TOLERANCE_S
            ):
                time, action, value = heapq.heappop(instance._scheduled_responses)
                responses.append(
                    Response(action, np.array([row]), np.array([time]), np.array([value], float))
                )
        actions = {name: values.copy() for name, values in self._batch_actions.items()}
        return Act(velocity, responses, self._collect_attributes(self.signals), actions)

    def summary(self) -> Mapping[str, NDArray[Any]]:
        return self._collect_attributes(self.columns)

    def _collect_attributes(self, names: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
        return {
            name: np.array([getattr(instance, name, np.nan) for instance in self._row_instances])
            for name in names
        }
