"""Rendering of text to images, in any writing system."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont, features

from ...support.errors import InputError, format_suggestion
from ..session.text_fit import LINE_HEIGHT

_DEFAULT_FONT = "DejaVu Sans"
_COMPLEX_SCRIPT_PATTERN = re.compile("[\u0590-\u109f\u1780-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]")
"""Matches the characters that need shaping or right-to-left layout."""


def find_font(texts: Iterable[str], family: str | None) -> Path:
    """Return the file of `family`, or of the first installed font that covers all of `texts`."""
    characters = {
        character
        for text in texts
        for character in text
        if character.isprintable() and not character.isspace()
    }
    if _COMPLEX_SCRIPT_PATTERN.search("".join(characters)) and not features.check("raqm"):
        raise InputError("The protocol's language needs the FriBiDi library. On Debian, install libfribidi0.")
    fonts = sorted(
        (font for font in font_manager.fontManager.ttflist if not font.name.startswith("Last Resort")),
        key=lambda font: (font.name != _DEFAULT_FONT, font.style != "normal", font.weight != 400, font.name),
    )
    if family and family not in (names := sorted({font.name for font in fonts})):
        raise InputError(f"sitting.font: '{family}' is not installed. {format_suggestion(family, names)}")
    missing_by_font = []
    for font in (font for font in fonts if family in (None, font.name)):
        charmap = font_manager.get_font(font.fname).get_charmap()
        missing_by_font.append(sorted(character for character in characters if ord(character) not in charmap))
        if not missing_by_font[-1]:
            return Path(font.fname)
    raise InputError(
        f"sitting.font: {family or 'every installed font'} lacks some characters of the protocol, such as "
        f"{' '.join(min(missing_by_font, key=len)[:8])}. Install a font for the language, such as one of "
        "the Noto family, and delete matplotlib's font cache."
    )


class TextRenderer:
    """Renders text in one font."""

    def __init__(self, font_file: Path) -> None:
        self._font_bytes = font_file.read_bytes()  # Read once, so that no frame waits for the disk.
        self._fonts: dict[int, ImageFont.FreeTypeFont] = {}

    def render_text(self, text: str, width: float, height: float, size: float, color: str) -> Image.Image:
        """Render centered RGBA text in the largest font size up to `size` that fits. Sizes are in pixels."""
        while True:
            font = self._get_font(max(1, round(size)))
            lines = [
                line
                for paragraph in text.strip().split("\n")
                for line in _wrap_paragraph(paragraph, font, width)
            ]
            if len(lines) * size * LINE_HEIGHT <= height or size < 2:
                break
            size *= 0.9
        max_line_width = max(font.getlength(line) for line in lines)
        alpha = Image.new(
            "L", (2 * round(max_line_width / 2 + size), 2 * round(len(lines) * size * LINE_HEIGHT / 2 + 2))
        )
        draw = ImageDraw.Draw(alpha)
        for index, line in enumerate(lines):
            draw.text((alpha.width / 2, 2 + (index + 0.5) * size * LINE_HEIGHT), line, 255, font, "mm")
        image = Image.new("RGBA", alpha.size, color)
        image.putalpha(alpha)
        return image

    def render_buttons(self, labels: Sequence[str], pitch: float, height: float) -> Image.Image:
        """Render a row of gray buttons with `labels`, `pitch` pixels apart."""
        row = Image.new("RGBA", (2 * round(len(labels) * pitch / 2), 2 * round(height / 2)))
        for index, label in enumerate(labels):
            left, right = (round((index + edge) * pitch) for edge in (0.05, 0.95))
            row.paste("#383838", (left, 0, right, row.height))
            text = self.render_text(label, 0.84 * pitch, height, 0.28 * height, "white")
            row.alpha_composite(text, ((left + right - text.width) // 2, (row.height - text.height) // 2))
        return row

    def _get_font(self, size: int) -> ImageFont.FreeTypeFont:
        if size not in self._fonts:
            self._fonts[size] = ImageFont.truetype(io.BytesIO(self._font_bytes), size)
        return self._fonts[size]


def _wrap_paragraph(paragraph: str, font: ImageFont.FreeTypeFont, width: float) -> Iterator[str]:
    """Yield lines that fit `width`, breaking at spaces, or between characters as in Chinese."""
    line = ""
    for word in re.findall(r"\s*\S+", paragraph):
        for token in [word] if font.getlength(word) <= width else word:
            if line and font.getlength(line + token) > width:
                yield line
                line = ""
            line = (line + token).lstrip()
    yield line
