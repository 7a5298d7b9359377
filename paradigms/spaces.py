"""The declarations of a body's continuous observations and actions."""

import math
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Space:
    """An observation or an action: an array of real numbers with a fixed shape and bounds."""

    name: str
    shape: tuple[int, ...] | Literal["joints"] = ()
    """The shape of one subject's value: () for a scalar, or "joints" for one element per joint."""
    low: float | tuple[float, ...] = -math.inf
    """The lower bound of all elements, or of each element along the last axis."""
    high: float | tuple[float, ...] = math.inf
    """The upper bound, in the same format as `low`."""
    units: str | None = None
    description: str = ""
    signals: tuple[str, ...] = ()
    """The name of each element in the recording `body`, which the paradigm receives and `run` stores.

    If it is empty, the space is not recorded.
    """
    optional: bool = False
    """Whether an agent or an environment that does not implement this space is accepted."""


POSTURE = Space("posture", "joints", description="The position of each joint, in that joint's unit.")
"""The default observation. Its bounds and its recorded signals are those of the body's joints."""
VELOCITY = Space("velocity", "joints", description="The velocity of each joint, in its unit per second.")
"""The default action."""
