"""Plot of an image that an agent stored."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

_MIN_LIMIT = 1e-30
"""A scale without width would draw zero in blue."""


def plot_image(image: NDArray[Any], *, ax: Axes, limit: float | None = None) -> Axes:
    """Plot a uint8 image in greyscale, or any other image on a diverging colour scale.

    Args:
        image: A two-dimensional array.
        ax: The axes to draw on, which are returned.
        limit: The diverging scale runs from blue at `-limit` to red at `limit`. The default is the largest
            absolute value. With 0, every value except zero is saturated.
    """
    import seaborn

    if image.dtype == np.uint8:
        ax.imshow(image, cmap="gray", vmin=0, vmax=255, interpolation_stage="data")
    else:
        limit = (float(np.abs(image).max()) or 1) if limit is None else (limit or _MIN_LIMIT)
        ax.imshow(image.astype(float), cmap="RdBu_r", vmin=-limit, vmax=limit)
    ax.set(xticks=[], yticks=[])
    seaborn.despine(ax=ax, left=True, bottom=True)
    return ax
