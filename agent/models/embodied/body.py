"""The embodied agent's beliefs about one seen hand: its ownership, and the recalibration that it causes."""

from typing import TYPE_CHECKING

import numpy as np

from ....numerics import BoolArray, FloatArray, IntArray
from ...strokes import compute_logit
from .parameters import ParameterArrays
from .timing import TimingSense

if TYPE_CHECKING:
    from ....numerics import Noise

_MATCH_LOG_RATIO = 3.5
"""L₀, the evidence for ownership from a hand that matches in position, rotation and appearance."""
_INDEPENDENT_EVENTS = 3
"""The number of independent observations that a whole series of strokes or movements is worth."""
_CRITERION_SD = 0.3
"""The noise of the yes-or-no criterion, divided by 1 − λ. With no evidence, the answer is a guess."""
_MIN_PLAUSIBILITY = 1 / 3
"""A less plausible hand is not judged to be one's own, whatever the timing."""


class BodyModel:
    """The beliefs of each row about one seen hand.

    Attributes:
        state: The beliefs. A behavior writes the seen pose and its distance, and `advance` updates the rest.
        is_visible: Whether each running trial showed the hand in the latest step.
    """

    def __init__(self, parameters: ParameterArrays, noise: "Noise", step_s: float, stream: str = "") -> None:
        """Start with no evidence. Models with different values of `stream` differ only in choice noise."""
        from . import kernels

        row_count = len(noise.keys)
        self._advance_body = kernels.advance_body  # Imported late: validation does not need numba.
        self._parameters, self._step_s = parameters, step_s
        self._constants = kernels.BodyParameters(*map(parameters.__getitem__, kernels.BodyParameters._fields))
        self.state = kernels.BodyState(*np.zeros((8, row_count)), *np.zeros((2, 2, row_count)))
        self.is_visible: BoolArray = np.zeros(row_count, bool)
        self._turn_disparity = np.zeros(row_count)
        self._resting_posture = np.zeros((2, row_count))
        self._timing = TimingSense(parameters, noise)
        window_error, drift_error = noise.normal("body", width=2).T
        self._choice_error = noise.normal(f"choice{stream}")[:, 0]
        self._assumed_factor = np.exp(parameters["window_noise"] * window_error)
        self._prior_log_odds = compute_logit(parameters["common_cause_prior"])
        self._final_drift_cm = parameters["resting_drift_cm"] + parameters["drift_noise_cm"] * drift_error

    def set_appearance(self, turn_deg: FloatArray, mismatch: FloatArray | float = 0.0) -> None:
        """Set the terms of L (eq. 2) for the seen hand's rotation θ and its mismatch m."""
        parameters = self._parameters
        self._turn_disparity = (((turn_deg + 180) % 360 - 180) / parameters["turn_sd_deg"]) ** 2
        penalty = (self._turn_disparity + (mismatch / parameters["mismatch_sd"]) ** 2) / 2
        self.state.appearance[:] = compute_logit(parameters["ownership_prior"]) + _MATCH_LOG_RATIO - penalty

    def add_event_pairs(
        self,
        rows: IntArray,
        asynchrony_s: FloatArray,
        masked_fraction: FloatArray | float = 0.0,
        rotation_deg: FloatArray | float = 0.0,
    ) -> None:
        """Update E (eq. 5 and 6) for a stroke or a movement. `asynchrony_s` is felt minus seen."""
        stray_fraction, rate, turn_sd_deg = (
            self._parameters[name][rows] for name in ("stray_strokes", "evidence_rate", "turn_sd_deg")
        )
        _, log_ratio = self._timing.sense_asynchrony(
            rows, asynchrony_s, masked_fraction, self._assumed_factor[rows]
        )
        disparity = (
            self.state.disparity[rows] + self._turn_disparity[rows] + (rotation_deg / turn_sd_deg) ** 2
        )
        log_odds = self._prior_log_odds[rows] + log_ratio - disparity / 2
        evidence = np.logaddexp(np.log(stray_fraction), np.log1p(-stray_fraction) + log_odds)
        self.state.evidence[rows] += rate * (_INDEPENDENT_EVENTS * evidence - self.state.evidence[rows])

    def compute_match(
        self, rows: IntArray, asynchrony_s: FloatArray, rotation_deg: FloatArray | float = 0.0
    ) -> FloatArray:
        """Return how well a seen event matches a felt or a predicted one, from 0 to 1 (eq. 14)."""
        sensed_s, _ = self._timing.sense_asynchrony(rows, asynchrony_s)
        delay = sensed_s / self._parameters["unrelated_sd_s"][rows]
        return np.exp(-(delay**2 + (rotation_deg / self._parameters["turn_sd_deg"][rows]) ** 2) / 2)

    def advance(self, is_visible: BoolArray, posture: FloatArray | None = None) -> None:
        """Advance the beliefs by one step. `posture` is joints × rows, or None for a hand at rest."""
        self.is_visible = is_visible
        posture = self._resting_posture if posture is None else posture
        self._advance_body(self._constants, self.state, posture, is_visible, self._step_s)

    def compute_resting_drift_cm(self, rows: IntArray, time: float) -> FloatArray:
        """Return u (eq. 10), the spontaneous drift of the felt hand towards the midline at `time`."""
        return -self._final_drift_cm[rows] * np.expm1(-time / self._parameters["recalibration_s"][rows])

    def is_owned(self, rows: IntArray) -> BoolArray:
        """Return the yes-or-no judgment of ownership."""
        weighted_evidence = self._parameters["touch_weight"][rows] * self.state.evidence[rows]
        criterion = _CRITERION_SD * (1 - self._parameters["stray_strokes"][rows]) * self._choice_error[rows]
        return (self.state.plausibility[rows] > _MIN_PLAUSIBILITY) & (weighted_evidence > criterion)

    def compute_choice_score(self, rows: IntArray) -> FloatArray:
        """Return the score by which this hand competes with another in a forced choice (eq. 20)."""
        state, parameters = self.state, self._parameters
        return (
            state.appearance[rows]
            - state.disparity[rows] / 2
            + parameters["touch_weight"][rows] * state.evidence[rows]
            + parameters["rating_noise"][rows] * self._choice_error[rows]
        )
