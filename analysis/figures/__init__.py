"""Report figures. Each function draws on the axes passed to it and changes no global style."""

from .cells import plot_cells
from .curves import plot_curves, plot_distribution
from .divergences import plot_divergences
from .images import plot_image
from .style import PALETTE, STYLE

__all__ = [
    "PALETTE",
    "STYLE",
    "plot_cells",
    "plot_curves",
    "plot_distribution",
    "plot_divergences",
    "plot_image",
]
