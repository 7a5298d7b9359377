"""The embodied agent's sense of asynchrony, which all its tasks share."""

from typing import TYPE_CHECKING

import numpy as np

from ....numerics import FloatArray, IntArray
from ...strokes import compute_common_cause_log_ratio
from ...vision.visual_noise import compute_timing_sd
from .parameters import ParameterArrays

if TYPE_CHECKING:
    from ....numerics import Noise


class TimingSense:
    """The sensed asynchrony of two events. Its error is a latency, which lasts for the whole trial."""

    def __init__(self, parameters: ParameterArrays, noise: "Noise", stream: str = "") -> None:
        """Draw each row's error. Senses with different values of `stream` have independent errors."""
        self._parameters = parameters
        self._error = noise.normal(f"latency{stream}")[:, 0]

    def sense_asynchrony(
        self,
        rows: IntArray,
        asynchrony_s: FloatArray,
        masked_fraction: FloatArray | float = 0.0,
        assumed_factor: FloatArray | float = 1.0,
    ) -> tuple[FloatArray, FloatArray]:
        """Return x (eq. 3) and its log likelihood ratio of a common cause (eq. 4).

        Args:
            rows: The rows that sense a pair of events.
            asynchrony_s: The time of the touch minus that of the seen event.
            masked_fraction: The fraction of the image that is masked by noise.
            assumed_factor: The SD that the ratio assumes, divided by the true SD.
        """
        baseline_sd_s, weber_fraction, pss_s, unrelated_sd_s = (
            self._parameters[name][rows]
            for name in ("synchrony_sd_s", "weber_fraction", "pss_s", "unrelated_sd_s")
        )
        sd_s = compute_timing_sd(np.hypot(baseline_sd_s, weber_fraction * asynchrony_s), masked_fraction)
        sensed_s = asynchrony_s - pss_s + sd_s * self._error[rows]
        common_sd_s = assumed_factor * compute_timing_sd(baseline_sd_s, masked_fraction)
        return sensed_s, compute_common_cause_log_ratio(sensed_s, common_sd_s, unrelated_sd_s)
