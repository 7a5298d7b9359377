"""Readouts of the internal state of an agent with a held arm, which are stored and plotted but not scored.

They apply to any agent whose signals have the conventional names below.
"""

from collections.abc import Mapping

import numpy as np

from ..numerics import FloatArray
from ..paradigms.arm import ARM_ACCELERATION
from ..paradigms.contract import Body
from ..paradigms.declaration import Column, Declaration, TimeCourse

_BELIEF_SIGNALS = ("shoulder_belief_deg", "elbow_belief_deg")
_READOUT_COLUMNS = {
    "believed_drift_cm": Column(description="The believed hand, to the right of the real.", units="cm"),
    "attempted_acceleration": Column(description="Of the hand, to the right.", units="m/s^2"),
}
_OWNERSHIP_COURSE = TimeCourse(
    name="gamma", title="Belief that the seen hand is one’s own", signals={"gamma": "Probability γ"}
)


def compute_readouts(body: Body, signals: Mapping[str, FloatArray]) -> dict[str, FloatArray]:
    """Return the lateral position and acceleration of the hand that the agent's `signals` imply."""
    readouts = {}
    if body.is_held_arm:
        if all(name in signals for name in _BELIEF_SIGNALS):
            belief = np.stack([signals[name] for name in _BELIEF_SIGNALS], axis=1)
            readouts["believed_drift_cm"] = body.arm.lateral_cm(belief, body.side)
        if all(name in signals for name in ARM_ACCELERATION.signals):
            shoulder, elbow = (signals[name] for name in ARM_ACCELERATION.signals)
            readouts["attempted_acceleration"] = body.arm.lateral_at_rest(shoulder, elbow, body.side)
    return readouts


def declare_readouts(declaration: Declaration, body: Body) -> Declaration:
    """Return `declaration` with the signals and the time courses of the readouts for `body`.

    The believed position is plotted in the figure that shows the attempted acceleration. A declaration
    without time courses keeps its default of one figure per signal.
    """
    if not body.is_held_arm:
        return declaration
    courses = [
        course.model_copy(update={"signals": {"believed_drift_cm": "Believed drift", **course.signals}})
        if "attempted_acceleration" in course.signals
        else course
        for course in declaration.time_courses
    ]
    if courses and all(course.name != _OWNERSHIP_COURSE.name for course in courses):
        courses.append(_OWNERSHIP_COURSE)
    signals = {**_READOUT_COLUMNS, **declaration.signals}
    return declaration.model_copy(update={"signals": signals, "time_courses": tuple(courses)})
