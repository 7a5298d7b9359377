"""The normal prior of a model parameter, which agents declare and analyses use."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InputError


@dataclass(frozen=True)
class Prior:
    """The prior of a parameter whose subject values are normally distributed around the group value.

    Attributes:
        centre: The prior median of the group value. A `FreeParameter` takes it in its natural unit.
        sd: The SD of that normal prior, on the parameter's scale. On a log scale, 0.7 is a factor of 2.
        spread: The scale of the half-normal prior on the between-subject SD, on the same scale, or None if
            all subjects share one value.
    """

    centre: float
    sd: float
    spread: float | None = 0.5

    def __post_init__(self) -> None:
        scales = [self.sd] if self.spread is None else [self.sd, self.spread]
        try:
            is_valid = math.isfinite(self.centre) and all(0 < scale < math.inf for scale in scales)
        except TypeError:
            is_valid = False
        if not is_valid:
            raise InputError(
                "A prior needs a finite centre, and a finite sd and spread above 0, but has "
                f"centre={self.centre}, sd={self.sd} and spread={self.spread}."
            )

    def to_effect_prior(self, predictor_sd: float = 1.0) -> "Prior":
        """Return the zero-centred prior of a difference between conditions, or of a slope on a predictor.

        The effect of one `predictor_sd` has this prior's `sd` and `spread`.
        """
        return Prior(0.0, self.sd / predictor_sd, None if self.spread is None else self.spread / predictor_sd)

    def compute_z_score(self, value: Any) -> Any:
        """Return the signed distance of the group `value`, a number or an array, from `centre` in SDs."""
        return (value - self.centre) / self.sd

    def compute_penalties(self, subject_values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return each subject's part of the negative log prior density, up to a constant.

        A shared value has one prior, which is divided among the subjects. Otherwise, each subject's value has
        the variance of the group value plus the expected between-subject variance.
        """
        variance = len(subject_values) * self.sd**2 if self.spread is None else self.sd**2 + self.spread**2
        return (subject_values - self.centre) ** 2 / (2 * variance)


def stack_priors(priors: Sequence[Prior]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the centres and the SDs of `priors` as two arrays, for vectorized or compiled code."""
    return np.array([prior.centre for prior in priors], float), np.array(
        [prior.sd for prior in priors], float
    )
