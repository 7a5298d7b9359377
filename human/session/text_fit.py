"""The font size at which a text fits its box. It is estimated, so that it is equal on every display."""

import textwrap
import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from ...support.errors import InputError
from ..display import ButtonRow, Drawable, Label

_CHARACTER_WIDTH = 0.6
"""A generous mean width of a Latin character, in units of the font size."""
LINE_HEIGHT = 1.4
_MAX_WORD_LENGTH = 24
"""A longer run without spaces, as in Thai, may be broken anywhere."""
_MIN_FONT_SIZE = 1 / 72
"""The smallest legible font size as a fraction of the screen's height, which is 15 of 1080 pixels."""


def fit_label(label: Label) -> Label:
    """Return `label` with its font size reduced until the text fits its box without a broken word."""
    text = "".join("x " if unicodedata.east_asian_width(char) in "WF" else char for char in label.text)
    word_length = min(max(map(len, text.split()), default=1), _MAX_WORD_LENGTH)
    size = min(label.size_cm, label.width_cm / (_CHARACTER_WIDTH * word_length))
    while True:
        column_count = max(round(label.width_cm / (_CHARACTER_WIDTH * size)), 1)
        line_count = sum(len(textwrap.wrap(line, column_count)) or 1 for line in text.strip().split("\n"))
        if line_count * size * LINE_HEIGHT <= label.height_cm:
            return replace(label, size_cm=size)
        size *= 0.95


def check_legible(drawables: Iterable[Drawable], size_cm: tuple[float, float], advice: str) -> None:
    """Raise an `InputError` with `advice` if a text in `drawables` would be too small on the screen."""
    for drawable in drawables:
        labels = [drawable] if isinstance(drawable, Label) else []
        if isinstance(drawable, ButtonRow):
            box = (0.84 * drawable.pitch_cm, drawable.height_cm, 0.28 * drawable.height_cm)
            labels = [Label(text, 0, 0, *box) for text in drawable.labels]
        for label in labels:
            if label.text and fit_label(label).size_cm < _MIN_FONT_SIZE * size_cm[1]:
                raise InputError(
                    f"The text “{label.text:.60}” would be too small to "
                    f"read on the screen of {size_cm[0]:.0f} by {size_cm[1]:.0f} cm. {advice}"
                )
