"""The visual prediction error and its weighting over spatial scales, used by both deep agents.

With a blur B for each scale, the energy of the error is ½ (s − g)ᵀ W (s − g), where W = Σ w BᵀB. Its descent
direction is Jᵀ W (s − g), and its Gauss-Newton curvature is Jᵀ W J.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ...numerics import FloatArray
from ...paradigms.render import IMAGE_SIZE

FloatImage = NDArray[np.floating[Any]]
POOL_SIZE = 4
"""If W blurs widely, images are summed over square blocks with this side length in pixels."""
_RIDGE = 1e-3
"""The fraction of its trace that is added to the curvature, to bound a barely visible joint's step."""


@lru_cache(maxsize=8)
def _compute_spectrum(scales_px: tuple[float, ...], size: int) -> FloatImage:
    """Return W in the cosine basis, where Gaussian blurs with mirrored edges are diagonal.

    Blurring by σ lowers an edge's curvature approximately as σ⁻³ once σ exceeds the arm's width, so weights
    of σ³ give the scales similar contributions.
    """
    frequency = np.pi * np.arange(size) / IMAGE_SIZE
    squared_frequency = frequency[:, None] ** 2 + frequency**2
    weights = np.maximum(scales_px, 1) ** 3.0
    spectrum = sum(
        weight * np.exp(-(scale**2) * squared_frequency)
        for weight, scale in zip(weights, scales_px, strict=True)
    )
    return np.where(spectrum > 1e-12, spectrum / weights.sum(), 0).astype(np.float32)


def apply_scale_weights(images: FloatImage, scales_px: tuple[float, ...]) -> FloatImage:
    """Apply W to each of `images`, which may be pooled. If `scales_px` is empty, W is the identity."""
    if not scales_px:
        return images
    coefficients = np.asarray(scipy.fft.dctn(images, axes=(-2, -1))) * _compute_spectrum(
        scales_px, images.shape[-1]
    )
    return np.asarray(scipy.fft.idctn(coefficients, axes=(-2, -1)))


def compute_curvature(jacobian: FloatImage, weighted_jacobian: FloatImage) -> FloatArray:
    """Return the three distinct entries of Jᵀ W J: shoulder, cross and elbow."""
    return np.array([(jacobian[i] * weighted_jacobian[j]).sum() for i, j in ((0, 0), (0, 1), (1, 1))], float)


def pool_images(images: NDArray[Any], pool_size: int = POOL_SIZE) -> NDArray[Any]:
    """Sum each of `images` over square blocks with a side of `pool_size` pixels."""
    if pool_size == 1:
        return images
    row_sums = np.asarray(sum(images[..., start::pool_size, :] for start in range(pool_size)))
    return np.asarray(sum(row_sums[..., start::pool_size] for start in range(pool_size)))


def compute_gauss_newton_step(descent_direction: FloatArray, curvature: FloatArray) -> FloatArray:
    """Return (JᵀWJ)⁻¹ JᵀW (s − g): the seen minus the predicted pose in degrees, for a linear g.

    Args:
        descent_direction: The shoulder and elbow entries of JᵀW (s − g). Each may be an array over rows.
        curvature: The three distinct entries of JᵀWJ. Each may be an array over rows.
    """
    shoulder, cross, elbow = curvature
    ridge = _RIDGE * (shoulder + elbow) + 1e-12
    shoulder = shoulder + ridge
    elbow = elbow + ridge
    steps = [
        elbow * descent_direction[0] - cross * descent_direction[1],
        shoulder * descent_direction[1] - cross * descent_direction[0],
    ]
    return np.array(steps) / (shoulder * elbow - cross**2)
