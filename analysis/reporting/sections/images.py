"""Grids of the images that the agent stored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import matplotlib.figure
import numpy as np
from numpy.typing import NDArray

from ...figures import plot_image
from ...figures.style import escape_text
from ..content import Figure, Item
from ..groups import Group
from ..panels import PAGE_WIDTH_INCHES

TITLE = "Images"
ORDER = 60
RUN_ORDER = -1
ImageGrid = Mapping[str, Mapping[str, NDArray[Any]]]
"""Images by row label, then by column title."""


def describe_group(group: Group) -> Iterator[Item]:
    """Yield one figure for each grid of images that the agent stored."""
    grids: dict[str, dict[str, dict[str, NDArray[Any]]]] = defaultdict(lambda: defaultdict(dict))
    for (title, label, column_title), image in (
        group.dataset.exhibits.items() if group.kind == "agent" else ()
    ):
        grids[title][label][column_title] = image
    for title, grid in grids.items():
        column_titles = list(
            dict.fromkeys(column_title for row_images in grid.values() for column_title in row_images)
        )
        cell_inches = min(1.5, (PAGE_WIDTH_INCHES - 1) / len(column_titles))
        size = (1 + cell_inches * len(column_titles), 0.4 + cell_inches * len(grid))
        note = "From the first agent. Red is above zero and blue below, on one scale in each line."
        yield Figure(title, title, partial(_draw_image_grid, grid, column_titles), note, size)


def _compute_color_limit(images: Iterable[NDArray[Any]]) -> float:
    """Return the largest 99.9th percentile of the absolute values, or their maximum if that is zero."""
    limits = np.max([np.quantile(np.abs(image.astype(float)), [0.999, 1]) for image in images], axis=0)
    return float(limits[0] or limits[1] or 1)


def _draw_image_grid(grid: ImageGrid, column_titles: list[str], figure: matplotlib.figure.Figure) -> None:
    axes = figure.subplots(len(grid), len(column_titles), squeeze=False)
    for row, (label, row_images) in zip(axes, grid.items(), strict=True):
        limit = _compute_color_limit(row_images.values())
        for ax, column_title in zip(row, column_titles, strict=True):
            if column_title in row_images:
                plot_image(row_images[column_title], ax=ax, limit=limit)
            else:
                ax.set_axis_off()
        row[0].set_ylabel(escape_text(label))
        if row[-1].images and row_images[column_titles[-1]].dtype != np.uint8:
            figure.colorbar(row[-1].images[0], cax=row[-1].inset_axes((1.05, 0.05, 0.06, 0.9)))
    for ax, column_title in zip(axes[0], column_titles, strict=True):
        ax.set_title(escape_text(column_title))
