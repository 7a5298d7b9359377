"""Estimation of the visual noise level from an image's pixels alone."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ...paradigms.render import Pixels

_TILE_PX = 32
_MAX_MASKED_FRACTION = 0.99


def find_unmasked_pixels(image: "Pixels") -> NDArray[np.bool_]:
    """Return whether each pixel has the gray level of skin or of the table (the modal level)."""
    from ...paradigms.render import SKIN

    background = np.bincount(image[::4, ::4].ravel()).argmax().item()
    return (image == background) | (image == SKIN)


def estimate_masked_fraction(image: "Pixels") -> float:
    """Return the fraction of `image` masked by noise: the median over tiles, which ignores the arm."""
    tile_count = len(image) // _TILE_PX
    unmasked_fractions = (
        find_unmasked_pixels(image)[::2, ::2]
        .reshape(tile_count, _TILE_PX // 2, tile_count, -1)
        .mean(axis=(1, 3))
    )
    return 1 - float(np.median(unmasked_fractions))


def compute_timing_sd(baseline_sd: Any, masked_fraction: Any, exponent: Any = 0.5) -> Any:
    """Return the SD of a sensed asynchrony, σ = σ₀ / (1 − n)^exponent.

    σ₀ is `baseline_sd` and n is `masked_fraction`. With an exponent of ½, precision is proportional to the
    unmasked fraction.
    """
    return baseline_sd / (1 - np.minimum(masked_fraction, _MAX_MASKED_FRACTION)) ** exponent
