"""The first-passage time distribution of `advance_decision`, computed without sampling.

The probability mass of r is held on a lattice between the thresholds, once for each sign of ŝ_v, and is
propagated with the kernel's transition. The step length is chosen so that the noise SD is one lattice
spacing. The density vanishes at the thresholds like an odd function, so this coarse lattice is sufficient.
The sign of ŝ_v is approximated by a Markov chain with the exact marginal probability at each time.
"""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ....numerics import BoolArray, FloatArray, IntArray
from ....numerics.compiling import compiled, make_jit_decorator
from ....numerics.contaminants import UNCODED, UNDECIDED
from ...decision.kernel import compute_response_weights, compute_transition
from ...motor.parameters import PERCEPTION_RATE, REFERENCE_STEP_S

_NODE_COUNT = 12
"""Node 0 is the lower threshold, and the upper one follows the last node."""
_ABSORPTION_OFFSET = 0.5 + 1 / 6
"""The time within a step to which its absorbed mass refers. The 1/6 corrects for the lattice sum."""
_PERSISTENT_FRACTION = 0.6
"""The fraction of sign changes that is counted.

They occur in bursts, which a Markov chain would spread over time. With this value, the mean decision times
match those of `advance_decision`.
"""
_MIN_PROBABILITY = 1e-7
_MAX_STEPS = 2000
_PADDING_STEPS = 4
"""The number of steps computed after the last decision, which the spline needs."""
_MIN_PARALLEL_STEPS = 30_000
"""The total step count of about 60 subjects. Below it, thread start-up cancels much of the gain."""


@make_jit_decorator(fastmath=True)
def _fill_sign_change_probabilities(gain: float, sd: float, sign_changes: FloatArray) -> None:
    """Fill `sign_changes` with each step's probabilities that ŝ_v leaves and re-enters the light's side."""
    mean = 0.0
    variance = 0.0
    correct_probability = 1.0
    for step in range(len(sign_changes)):
        midstep_mean = mean + gain * (1 - mean) / 2
        midstep_variance = (1 - gain / 2) ** 2 * variance + sd**2 / 4
        mean += gain * (1 - mean)
        variance = (1 - gain) ** 2 * variance + sd**2
        net_increase = 0.5 * math.erfc(-mean / math.sqrt(2 * variance)) - correct_probability
        # Rice's formula: the density at zero in mid-step, times the mean size of the step given that.
        speed = sd * math.sqrt(max(1 - sd**2 / (4 * midstep_variance), 0.0) / midstep_variance)
        change_probability = max(
            _PERSISTENT_FRACTION * math.exp(-(midstep_mean**2) / (2 * midstep_variance)) * speed / math.pi,
            abs(net_increase),
        )
        sign_changes[step, 0] = (change_probability - net_increase) / (2 * correct_probability)
        sign_changes[step, 1] = min(
            (change_probability + net_increase) / (2 * max(1 - correct_probability, 1e-12)), 1.0
        )
        correct_probability += net_increase


@make_jit_decorator(fastmath=True, error_model="numpy")
def _propagate_mass(
    drift: float,
    leak: float,
    bias: FloatArray,
    sign_changes: FloatArray,
    kernel: FloatArray,
    absorption: FloatArray,
) -> None:
    """Fill `absorption` with the probability of reaching the lower and upper threshold in each step.

    All quantities are in lattice spacings. A node moves by `drift` − `leak` · (node − visual term), plus any
    change in the visual term, which is ±`bias`. This is applied as an exponential tilt of the unbiased
    `kernel`.
    """
    mass = np.zeros((2, _NODE_COUNT))
    next_mass = np.zeros((2, _NODE_COUNT))
    sums = np.zeros(_NODE_COUNT)
    tilts = np.zeros(_NODE_COUNT)
    mass[0, _NODE_COUNT // 2] = 1.0
    for step in range(len(absorption)):
        for changed in range(2):
            shift = (1 - 2 * changed) * bias[step + 1] - (1 - leak) * bias[step]
            shift = min(max(shift, -2.0 * _NODE_COUNT), 2.0 * _NODE_COUNT)
            target_factor = math.exp(shift)
            origin_factor = math.exp(-shift * (1 - leak))
            for source in range(2):
                if source:  # The negative sign mirrors the positive one.
                    shift = -shift
                    target_factor = 1 / target_factor
                    origin_factor = 1 / origin_factor
                target = source ^ changed
                probability = sign_changes[step, source] if changed else 1 - sign_changes[step, source]
                tilt = 1.0
                factor = probability * math.exp(-shift * (drift + shift / 2))
                for node in range(_NODE_COUNT):
                    tilts[node] = tilt
                    tilt *= target_factor
                # Mass absorbed from a node is assigned to the threshold toward which its step leads.
                split_node = min(
                    max(math.ceil((_NODE_COUNT / 2 - drift - shift) / (1 - leak)), 1), _NODE_COUNT
                )
                for side in range(2):
                    absorbed = 0.0
                    for node in range(_NODE_COUNT):
                        sums[node] = 0.0
                    for origin in range(split_node if side else 1, _NODE_COUNT if side else split_node):
                        factor *= origin_factor
                        weight = factor * mass[source, origin]
                        absorbed += probability * mass[source, origin]
                        for node in range(_NODE_COUNT):
                            sums[node] += weight * kernel[origin, node]
                    for node in range(_NODE_COUNT):
                        absorbed -= sums[node] * tilts[node]
                        next_mass[target, node] += sums[node] * tilts[node]
                    absorption[step, side] += absorbed
        for node in range(_NODE_COUNT):
            mass[0, node] = next_mass[0, node]
            mass[1, node] = next_mass[1, node]
            next_mass[0, node] = next_mass[1, node] = 0.0
        if mass.sum() < _MIN_PROBABILITY:
            return


@compiled
def _compute_log_absorption(absorption: FloatArray, side: int, step: int) -> float:
    return math.log(_MIN_PROBABILITY + (abs(absorption[step, side]) if 0 <= step < len(absorption) else 0.0))


@compiled
def _interpolate_absorption(absorption: FloatArray, side: int, position: float) -> float:
    """Interpolate `absorption` at `position` with a Catmull-Rom spline through its logarithms."""
    index = math.floor(position)
    first = _compute_log_absorption(absorption, side, index - 1)
    second = _compute_log_absorption(absorption, side, index)
    third = _compute_log_absorption(absorption, side, index + 1)
    fourth = _compute_log_absorption(absorption, side, index + 2)
    fraction = position - index
    quadratic = 2 * first - 5 * second + 4 * third - fourth
    cubic = 3 * (second - third) + fourth - first
    return max(
        math.exp(second + fraction * (third - first + fraction * (quadratic + fraction * cubic)) / 2)
        - _MIN_PROBABILITY,
        0.0,
    )


@compiled
def compute_lattice_steps(
    parameters: FloatArray, track: IntArray, decision_s: FloatArray
) -> tuple[FloatArray, IntArray]:
    """Return each track's step length, and the number of steps that covers its last decision.

    Args:
        parameters: The values (Π_t, Π_v, k_i, θ) of each track. The trials of a track share these and a
            mapping.
        track: The track index of each decision.
        decision_s: The time of each decision.
    """
    step_lengths_s = np.zeros(len(parameters))
    step_counts = np.full(len(parameters), _PADDING_STEPS)
    for track_index in range(len(parameters)):
        tactile_precision = parameters[track_index, 0]
        touch_weight, _ = compute_response_weights(
            tactile_precision, parameters[track_index, 1], parameters[track_index, 2]
        )
        spacing = 2 * parameters[track_index, 3] / _NODE_COUNT
        rate = PERCEPTION_RATE * tactile_precision / REFERENCE_STEP_S
        step_lengths_s[track_index] = -math.log1p(-2 / PERCEPTION_RATE * (spacing / touch_weight) ** 2) / (
            2 * rate
        )
    for trial in range(len(track)):
        required_steps = min(
            int(decision_s[trial] / step_lengths_s[track[trial]]) + _PADDING_STEPS, _MAX_STEPS
        )
        step_counts[track[trial]] = max(step_counts[track[trial]], required_steps)
    return step_lengths_s, step_counts


@make_jit_decorator(nogil=True)
def compute_absorption(
    parameters: FloatArray, mapping: FloatArray, step_lengths_s: FloatArray, step_counts: IntArray
) -> FloatArray:
    """Return the probability of reaching each threshold in each step, concatenated over tracks.

    Args:
        parameters: The values (Π_t, Π_v, k_i, θ) of each track.
        mapping: The mapping strength, tracks × reference steps from stimulation onset, positive if the light
            is congruent.
        step_lengths_s: The step lengths from `compute_lattice_steps`.
        step_counts: The step counts from `compute_lattice_steps`.
    """
    absorption = np.zeros((step_counts.sum(), 2))
    kernel = np.zeros((_NODE_COUNT, _NODE_COUNT))
    sign_changes = np.zeros((0, 2))
    drift = leak = visual_gain = math.nan
    start = 0
    for track in range(len(parameters)):
        tactile_precision = parameters[track, 0]
        visual_precision = parameters[track, 1]
        touch_weight, light_weight = compute_response_weights(
            tactile_precision, visual_precision, parameters[track, 2]
        )
        spacing = 2 * parameters[track, 3] / _NODE_COUNT
        step_s = step_lengths_s[track]
        gain, _ = compute_transition(tactile_precision, step_s)
        if gain != leak:  # A subject's tracks share the kernel and the sign change probabilities.
            leak = gain
            drift = gain * (touch_weight / spacing + _NODE_COUNT / 2)
            for origin in range(1, _NODE_COUNT):
                for node in range(1, _NODE_COUNT):
                    crossing_probability = math.exp(-2 * origin * node) + math.exp(
                        -2 * (_NODE_COUNT - origin) * (_NODE_COUNT - node)
                    )
                    distance = node - origin - drift + leak * origin
                    kernel[origin, node] = (
                        math.exp(-(distance**2) / 2) * (1 - crossing_probability) / math.sqrt(2 * math.pi)
                    )
        gain, sd = compute_transition(visual_precision, step_s)
        if gain != visual_gain or len(sign_changes) < step_counts[track]:
            visual_gain = gain
            sign_changes = np.zeros((3 * step_counts[track] // 2, 2))
            _fill_sign_change_probabilities(gain, sd, sign_changes)

        bias = np.zeros(step_counts[track] + 1)
        for step in range(1, len(bias)):
            position = min(step * step_s / REFERENCE_STEP_S, mapping.shape[1] - 1.000001)
            left_value = mapping[track, int(position)]
            right_value = mapping[track, int(position) + 1]
            bias[step] = (
                light_weight
                / spacing
                * (left_value + (position - int(position)) * (right_value - left_value))
            )
        _propagate_mass(
            drift, leak, bias, sign_changes, kernel, absorption[start : start + step_counts[track]]
        )
        start += step_counts[track]
    return absorption


def compute_absorption_parallel(
    parameters: FloatArray, mapping: FloatArray, step_lengths_s: FloatArray, step_counts: IntArray
) -> FloatArray:
    """Run `compute_absorption` on two threads if the steps total at least `_MIN_PARALLEL_STEPS`."""
    if step_counts.sum() < _MIN_PARALLEL_STEPS:
        return compute_absorption(parameters, mapping, step_lengths_s, step_counts)
    half = len(step_counts) // 2
    with ThreadPoolExecutor(1) as executor:
        first_half = executor.submit(
            compute_absorption, parameters[:half], mapping[:half], step_lengths_s[:half], step_counts[:half]
        )
        second_half = compute_absorption(
            parameters[half:], mapping[half:], step_lengths_s[half:], step_counts[half:]
        )
        return np.concatenate([first_half.result(), second_half])


@compiled
def compute_decision_likelihood(
    absorption: FloatArray,
    step_lengths_s: FloatArray,
    step_counts: IntArray,
    track: IntArray,
    decision_s: FloatArray,
    outcome: IntArray,
) -> FloatArray:
    """Return each trial's outcome density at `decision_s`, or its survival probability if undecided.

    `absorption` is the result of `compute_absorption`. `step_lengths_s` and `step_counts` are the results of
    `compute_lattice_steps`.
    """
    likelihood = np.zeros(len(outcome))
    ends = np.cumsum(step_counts)
    for trial in range(len(outcome)):
        track_index = track[trial]
        track_absorption = absorption[ends[track_index] - step_counts[track_index] : ends[track_index]]
        position = decision_s[trial] / step_lengths_s[track_index] - _ABSORPTION_OFFSET
        if outcome[trial] == UNDECIDED:
            survival = 1.0
            for step in range(len(track_absorption)):
                survival -= (track_absorption[step, 0] + track_absorption[step, 1]) * min(
                    max(position + 0.5 - step, 0.0), 1.0
                )
            likelihood[trial] = max(survival, 0.0)
            continue
        for side in range(2):
            if outcome[trial] == side or outcome[trial] == UNCODED:
                likelihood[trial] += (
                    _interpolate_absorption(track_absorption, side, position) / step_lengths_s[track_index]
                )
    return likelihood


def sample_decisions(
    absorption: FloatArray,
    step_lengths_s: FloatArray,
    step_counts: IntArray,
    track: IntArray,
    rng: np.random.Generator,
) -> tuple[FloatArray, BoolArray]:
    """Sample a decision time for each element of `track`, and whether it is at the upper threshold.

    The time is uniform within its step, and infinite if the track's steps end without a decision. The other
    arguments are those of `compute_decision_likelihood`.
    """
    cumulative = np.concatenate([[0.0], np.maximum(absorption, 0).cumsum()])
    first_step = (step_counts.cumsum() - step_counts)[track]
    level, step_fraction = rng.random((2, len(track)))
    row, side = np.divmod(cumulative.searchsorted(cumulative[2 * first_step] + level, "right") - 1, 2)
    decision_s = (row - first_step + _ABSORPTION_OFFSET - 0.5 + step_fraction) * step_lengths_s[track]
    return np.where(row - first_step < step_counts[track], decision_s, np.inf), side == 1
