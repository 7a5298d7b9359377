"""Rendering of a trial's frames to a GIF file."""

import io
import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib.text
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from ....numerics import FloatArray
from ....paradigms.contract import Body
from ....support.errors import InputError
from ...figures.style import PALETTE, STYLE, escape_text
from ..drawing import apply_style
from ..watermarks import WATERMARK_COLOR, WATERMARKS
from . import charts, top_view
from .trial import ResponseEvent, StimulusInterval, StoredTrial

FRAMES_PER_S = 10
MAX_FRAMES = 600
_MIN_DURATION_S = 6.0
_MAX_DURATION_S = 15.0
_RESPONSE_FRAMES = 8
"""The number of frames for which a response stays visible."""
_LAST_FRAME_MS = 1500
_WIDTH_PX = 800
_HEADER_PX = 68
_VIEW_PX = 240
_CAPTION_PX = 48
_LEFT_PX = 80
_ROW_PX = 98
_GRAY_LEVELS = (0, 32, 56, 80, 104, 128, 144, 168, 188, 208, 232, 255)
"""Includes the grey levels of the visual background and of skin, so that neither is quantized unevenly."""
FrameImages = Mapping[str, Sequence[NDArray[np.uint8] | None]]
"""By panel title, a greyscale image or None for each frame."""


def compute_frame_times(duration_s: float, speed: float | None) -> FloatArray:
    """Return the trial time of each frame. If `speed` is None, the animation lasts 6 to 15 s."""
    if speed is None:
        animation_s = min(max(duration_s, _MIN_DURATION_S), _MAX_DURATION_S)
    else:
        min_speed = duration_s * FRAMES_PER_S / MAX_FRAMES
        if not min_speed <= speed < math.inf or speed <= 0:
            rounded_min_speed = math.ceil(100 * min_speed) / 100
            raise InputError(
                f"--speed must be at least {rounded_min_speed:g} and finite for this trial of "
                f"{duration_s:.3g} s, but is {speed:g}."
            )
        animation_s = duration_s / speed
    return np.linspace(0, duration_s, max(round(animation_s * FRAMES_PER_S), 2) + 1)[1:]


def encode_animation(
    trial: StoredTrial,
    body: Body,
    times: FloatArray,
    images: FrameImages,
    signals: Mapping[str, str],
    progress_callback: Callable[[int], None],
) -> bytes:
    """Render `trial` and return the bytes of a GIF file.

    Args:
        trial: The stored trial.
        body: The body geometry, which determines the arm positions on the table.
        times: The trial time of each frame, in seconds.
        images: The images that an agent observed and predicted.
        signals: The label of each signal to plot.
        progress_callback: Called with the number of completed frames.
    """
    with apply_style(STYLE):
        renderer = _FrameRenderer(trial, body, images, signals, len(times))
        palette = _build_palette(trial)
        colors = palette.getpalette() or []
        frames, previous, transparent_index = [], -1, len(colors) // 3
        for index, time in enumerate(times.tolist()):
            frame = renderer.render_frame(index, time).quantize(palette=palette, dither=Image.Dither.NONE)
            # Pillow's `optimize` also makes unchanged pixels transparent, but is ten times as slow.
            pixels = np.asarray(frame)
            frame.putpalette([*colors, 0, 0, 0])
            frame.paste(transparent_index, mask=Image.fromarray(pixels == previous))
            frames.append(frame)
            previous = pixels
            progress_callback(index + 1)
    durations = [1000 // FRAMES_PER_S] * (len(frames) - 1) + [_LAST_FRAME_MS]
    buffer = io.BytesIO()
    options = {"duration": durations, "loop": 0, "optimize": False, "transparency": transparent_index}
    frames[0].save(buffer, "GIF", save_all=True, append_images=frames[1:], **options)
    return buffer.getvalue()


def _build_palette(trial: StoredTrial) -> Image.Image:
    """Build one palette for all frames, so that static pixels do not flicker and are stored once."""
    shape_colors = top_view.list_shape_colors(trial)
    base_colors = list(
        dict.fromkeys(
            [*PALETTE[:2], WATERMARK_COLOR, top_view.TOUCH_COLOR, top_view.RESPONSE_COLOR, *shape_colors]
        )
    )[:30]
    colors = [np.full(3, gray / 255) for gray in _GRAY_LEVELS]
    for base_color in map(to_rgb, base_colors):
        colors += [
            *np.linspace(base_color, (1, 1, 1), 4, endpoint=False),
            np.mean([base_color, to_rgb(top_view.BACKGROUND_COLOR)], axis=0),
        ]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.rint(255 * np.array(colors)).astype(np.uint8).tobytes())
    return palette


class _FrameRenderer:
    """Frame renderer that draws the static background once and the dynamic artists for each frame."""

    def __init__(
        self,
        trial: StoredTrial,
        body: Body,
        images: FrameImages,
        signals: Mapping[str, str],
        frame_count: int,
    ) -> None:
        self._trial = trial
        self._images = images
        self._frame_s = trial.duration_s / frame_count
        column_count = 3 if len(signals) > 4 or len(signals) == 3 else max(min(len(signals), 2), 1)
        view_px = min(_VIEW_PX, (_WIDTH_PX - 40) // (len(images) + 1) - 10)
        lanes_px = 16 * max(len(charts.list_lanes(trial)), 1)
        events_top = _HEADER_PX + view_px + _CAPTION_PX
        signals_top = events_top + lanes_px + 45
        self._height_px = signals_top + _ROW_PX * math.ceil(len(signals) / column_count) + 8
        self._figure = Figure((_WIDTH_PX / 100, self._height_px / 100), dpi=100)
        self._canvas = FigureCanvasAgg(self._figure)

        left = (_WIDTH_PX - (len(images) + 1) * (view_px + 10) + 10) // 2
        self._views = {}
        for title in images:
            ax = self._add_axes(left, _HEADER_PX, view_px, view_px)
            ax.set(title=escape_text(title), facecolor=top_view.BACKGROUND_COLOR, xticks=[], yticks=[])
            self._views[title] = (left, _HEADER_PX, left + view_px, _HEADER_PX + view_px)
            left += view_px + 10
        self._top_view = top_view.TopViewPanel(
            self._add_axes(left, _HEADER_PX, view_px, view_px), trial, body
        )

        self._charts = [self._add_axes(_LEFT_PX, events_top, _WIDTH_PX - _LEFT_PX - 20, lanes_px)]
        charts.draw_events(self._charts[0], trial)
        column_px = (_WIDTH_PX - _LEFT_PX + 35) // column_count
        for index, (name, label) in enumerate(signals.items()):
            row, column = divmod(index, column_count)
            ax = self._add_axes(
                _LEFT_PX + column * column_px, signals_top + row * _ROW_PX, column_px - 55, 54
            )
            charts.draw_signal(ax, trial, name, label)
            self._charts.append(ax)

        footer_top = self._height_px - 20
        self._add_text(10, 8, escape_text(_format_title(trial)), size=10)
        self._add_text(_WIDTH_PX / 2, footer_top, "Time in the trial (s)", ha="center")
        watermark = WATERMARKS.get(trial.kind, "")
        self._add_text(
            _WIDTH_PX - 10, footer_top, watermark, ha="right", weight="bold", color=WATERMARK_COLOR
        )
        self._caption = self._add_text(
            _WIDTH_PX / 2, _HEADER_PX + view_px + 8, "", ha="center", animated=True
        )
        self._clock = self._add_text(10, footer_top, "", animated=True)
        self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(self._figure.bbox)

    def _add_axes(self, left: int, top: int, width: int, height: int) -> Axes:
        bottom = 1 - (top + height) / self._height_px
        return self._figure.add_axes((left / _WIDTH_PX, bottom, width / _WIDTH_PX, height / self._height_px))

    def _add_text(self, left: float, top: float, text: str, **style: Any) -> matplotlib.text.Text:
        return self._figure.text(left / _WIDTH_PX, 1 - top / self._height_px, text, va="top", **style)

    def render_frame(self, index: int, time: float) -> Image.Image:
        """Render the frame with number `index`, which shows the trial at `time`."""
        self._canvas.restore_region(self._background)
        intervals = self._trial.get_stimuli_between(time - self._frame_s, time)
        recent_responses = [
            response
            for response in self._trial.responses
            if 0 <= time - response.time < _RESPONSE_FRAMES * self._frame_s
        ]
        response = recent_responses[-1] if recent_responses else None
        dynamic_artists: list[Artist] = self._top_view.create_artists(time, intervals, response)
        dynamic_artists += [ax.axvline(time, color=PALETTE[1], lw=1) for ax in self._charts]
        self._caption.set_text(escape_text(_format_caption(intervals, response)))
        self._clock.set_text(f"{time:.2f} s, at {self._frame_s * FRAMES_PER_S:.2g} × speed")
        for artist in (*dynamic_artists, self._caption, self._clock):
            self._figure.draw_artist(artist)
        for artist in dynamic_artists:
            artist.remove()
        frame = Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")
        for title, (left, top, right, bottom) in self._views.items():
            if (image := self._images[title][index]) is not None:
                scaled = Image.fromarray(image).resize((right - left, bottom - top), Image.Resampling.BOX)
                frame.paste(scaled, (left, top))
        return frame


def _format_title(trial: StoredTrial) -> str:
    row = trial.row
    levels = [
        f"{name} {row[name]:g}" if isinstance(row[name], float) else f"{name} {row[name]}"
        for name in trial.declaration.factors
        if name in row
    ]
    if row["status"] != "ok":
        levels.append(f"status {row['status']}")
    title = f"{trial.declaration.title}: subject {row['subject']}, trial {row['trial']}"
    return "\n".join(line[:120] for line in (title, ", ".join(levels)))


def _format_caption(intervals: Sequence[StimulusInterval], response: ResponseEvent | None) -> str:
    """Return the text of the current stimuli, with the latest response on a second line."""
    texts = []
    for interval in intervals:
        texts += [f"“{text}”" for text in interval.rendered.texts]
        if interval.is_text_only or interval.rendered.sounds:
            texts.append(f"{interval.channel}: {interval.value_text}")
    response_text = ""
    if response:
        topic = f" ({response.question.about.replace('_', ' ')})" if response.question else ""
        response_text = f"Last response{topic}: {_format_response(response)}"
    return "\n".join(textwrap.shorten(line, 130) for line in ("; ".join(texts), response_text))


def _format_response(response: ResponseEvent) -> str:
    if response.question is None or not response.value_text:
        return response.value_text or "given"
    match response.question.kind:
        case "location":
            return f"{float(response.value_text):z.1f} cm".replace("-", "−")
        case "rating" | "analogue":
            return f"{float(response.value_text):z.3g}".replace("-", "−")
        case "yes_no":
            return "yes" if float(response.value_text) else "no"
        case _:
            return "given"
