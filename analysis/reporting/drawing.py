"""Rendering of a section's figure in the report style, without a GUI backend."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import matplotlib.figure
import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.layout_engine import ConstrainedLayoutEngine

from ..figures.style import build_theme, escape_text
from .content import Figure
from .watermarks import WATERMARK_COLOR

DOTS_PER_INCH = {"svg": 200, "pdf": 300, "png": 300}
"""The resolution by format. In SVG and PDF it applies only to images and rasterized line collections."""
_WATERMARK_INCHES = 0.18
_FILE_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "yokelab", "pdf.fonttype": 42}
"""Settings that keep text editable and make equal data produce identical files."""
_SAVEFIG_OPTIONS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None, "Creator": "yokelab"}},
    "pdf": {"metadata": {"CreationDate": None, "Creator": "yokelab"}},
    "png": {"metadata": {"Software": "yokelab"}, "pil_kwargs": {"compress_level": 3}},
}


@contextmanager
def apply_style(style: dict[str, Any]) -> Iterator[None]:
    """Use matplotlib's default settings updated with `style`, and suppress warnings about missing glyphs."""
    with matplotlib.style.context(style, after_reset=True), warnings.catch_warnings():
        # An SVG viewer renders text in its own fonts, so glyphs missing from the local fonts are harmless.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def render_figure(figure: Figure, watermark: str, resolutions: Mapping[str, int]) -> dict[str, bytes]:
    """Draw `figure`, compute its layout once, and return its file in each format.

    Args:
        figure: The figure.
        watermark: The text for its corner, such as `Simulated data`, or an empty string.
        resolutions: The resolution in dpi for each of the formats `svg`, `pdf` and `png` to save.
    """
    width, height = figure.size
    full_height = height + (_WATERMARK_INCHES if watermark else 0)
    height_fraction = height / full_height
    with apply_style(build_theme() | _FILE_STYLE):
        layout = ConstrainedLayoutEngine(rect=(0, 1 - height_fraction, 1, height_fraction), wspace=0.05)
        canvas = matplotlib.figure.Figure((width, full_height), layout=layout)
        FigureCanvasAgg(canvas)
        figure.draw(canvas)
        if watermark:
            text_style = {"ha": "right", "va": "bottom", "size": 8, "weight": "bold", "c": WATERMARK_COLOR}
            canvas.text(0.995, 0.04 / full_height, escape_text(watermark), **text_style)
        for axis in (axis for ax in canvas.axes for axis in (ax.xaxis, ax.yaxis)):
            # Positioning even an empty label measures every tick, in each pass.
            if not axis.get_label_text():
                axis.set_label_coords(0.5, 0.5)
        layout.execute(canvas)
        canvas.set_layout_engine(None)  # otherwise each format recomputes the layout
        files = {}
        for format_name, dpi in resolutions.items():
            buffer = io.BytesIO()
            canvas.savefig(buffer, format=format_name, dpi=dpi, **_SAVEFIG_OPTIONS[format_name])
            files[format_name] = buffer.getvalue()
    return files


def encode_figure(figure: Figure, watermark: str) -> bytes:
    """Return the SVG file of `render_figure`."""
    return render_figure(figure, watermark, {"svg": DOTS_PER_INCH["svg"]})["svg"]
