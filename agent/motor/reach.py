"""The reach of Weigert, Lohmann and Butz (2021), driven by the prior that the hand is at the bottle."""

import math

import numpy as np

from ...numerics import FloatArray, IntArray
from ...numerics.compiling import compiled
from .parameters import ACTION_RATE, PERCEPTION_RATE, REFERENCE_STEP_S


@compiled
def advance_reach(
    rows: IntArray,
    hand: FloatArray,
    goal: FloatArray,
    action: FloatArray,
    posture: FloatArray,
    seen_goal: FloatArray,
    noise: FloatArray,
    plan_time: FloatArray,
    precisions: FloatArray,
    time: float,
    step_s: float,
) -> None:
    """Take one free-energy gradient step on the believed `hand` and `goal` and on `action`, in place.

    These three and `seen_goal` have shape axes × trials, where the axes are position (cm) and rotation (deg).
    `action` is a velocity. `posture` has shape trials × axes, and `noise` is standard normal, `rows` × axes.
    The hyperprior that the hand is at the goal applies from `plan_time`. `precisions` are Π_φ and Π_ϑ, and
    the step ends at `time`.
    """
    reference_steps = step_s / REFERENCE_STEP_S
    sensory_precision = prior_precision = sensing_gain = hand_gain = noise_sd = math.nan
    for index in range(len(rows)):
        trial = rows[index]
        planned_fraction = min(max((time - plan_time[trial]) / step_s, 0.0), 1.0)
        if precisions[0, trial] != sensory_precision:
            sensory_precision = precisions[0, trial]
            prior_precision = math.nan
            sensing_gain = -math.expm1(-PERCEPTION_RATE * sensory_precision * reference_steps)
            noise_sd = (sensory_precision * reference_steps) ** -0.5
        if precisions[1, trial] * planned_fraction != prior_precision:
            prior_precision = precisions[1, trial] * planned_fraction
            hand_gain = -math.expm1(
                -PERCEPTION_RATE * (sensory_precision + prior_precision) * reference_steps
            )
        for axis in range(len(hand)):
            sensed = posture[trial, axis] + noise_sd * noise[index, axis]
            goal[axis, trial] += sensing_gain * (seen_goal[axis, trial] - goal[axis, trial])
            optimum = (sensory_precision * sensed + prior_precision * goal[axis, trial]) / (
                sensory_precision + prior_precision
            )
            previous_hand = hand[axis, trial]
            hand[axis, trial] += hand_gain * (optimum - previous_hand)
            error = (previous_hand + hand[axis, trial]) / 2 - sensed
            action[axis, trial] += (
                ACTION_RATE * sensory_precision * error * reference_steps * planned_fraction
            )


def simulate_reach(
    distance_cm: FloatArray,
    plan_time: FloatArray,
    precisions: FloatArray,
    step_count: int,
    recorded: FloatArray | None = None,
) -> tuple[FloatArray, FloatArray]:
    """Return the actual and believed hand position after each noise-free reference step, trials × steps.

    The goal is at the known distance `distance_cm`. The hand follows the agent's action, or the `recorded`
    positions (trials × steps) where those are not NaN.
    """
    trial_count = len(distance_cm)
    rows = np.arange(trial_count)
    goal = np.array([distance_cm], float)
    (hand, action) = np.zeros((2, 1, trial_count))
    (posture, noise) = np.zeros((2, trial_count, 1))
    actual, believed = np.empty((2, step_count, trial_count))
    for step in range(step_count):
        time = (step + 1) * REFERENCE_STEP_S
        advance_reach(
            rows, hand, goal, action, posture, goal, noise, plan_time, precisions, time, REFERENCE_STEP_S
        )
        posture[:, 0] = np.minimum(posture[:, 0] + REFERENCE_STEP_S * action[0], distance_cm)
        if recorded is not None:
            np.copyto(posture[:, 0], recorded[:, step], where=~np.isnan(recorded[:, step]))
        actual[step] = posture[:, 0]
        believed[step] = hand[0]
    return actual.T, believed.T
