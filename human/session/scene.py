"""The mapping from the primitives of a paradigm's stimuli to drawables at screen positions."""

import bisect
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...paradigms.arm import ARM_JOINTS, get_mirror_sign
from ...paradigms.contract import Body
from ...paradigms.declaration import Declaration
from ...paradigms.primitives import VIEWPOINT_HEIGHT_CM, Primitive, project_to_table, render_stimulus
from ...paradigms.stimuli import (
    Cursor,
    Image,
    Limb,
    Question,
    Shape,
    Sound,
    Text,
    Touch,
    TrackedHand,
    locate_seen_hand,
)
from ...paradigms.stimulus import Stimulus
from ...support.errors import InputError
from ..display import (
    BLOCK_SIZE_CM,
    FORWARD_EXTENT_CM,
    NOISE_CELL_CM,
    Drawable,
    Hand,
    Label,
    NoiseMask,
    SceneObject,
    make_rectangle,
)
from ..rig import Screen
from .config import SessionConfig

ROLL_ANGLES_DEG = range(-30, 211, 15)
_ROLL_BOUNDS_DEG = [roll + ROLL_ANGLES_DEG.step / 2 for roll in ROLL_ANGLES_DEG[:-1]]
_HAND_SIZE_CM = (16.0, 2 * FORWARD_EXTENT_CM)
_POINTER_SPAN_CM = 30.0
"""The pointer travel that covers the full range of a rotational joint."""
_MAX_NOISE_SHIFT = 64
"""Each noise pattern is one large texture, shifted by up to this many cells along each axis."""


class OffScreenError(InputError):
    """The stimuli do not fit on the screen. `stimulus` is the one that extends furthest beyond it."""

    def __init__(self, message: str, stimulus: Stimulus) -> None:
        super().__init__(message)
        self.stimulus = stimulus


@dataclass(frozen=True)
class Scene:
    """The projection of the paradigm's table onto one screen for one participant."""

    size_cm: tuple[float, float]
    screen: Screen
    body: Body
    session_config: SessionConfig

    def to_screen(self, x_cm: float, y_cm: float) -> tuple[float, float]:
        """Convert table coordinates to screen coordinates, both in centimeters."""
        (x, y), scale = self.screen.hand_cm, self.screen.scale
        return x + scale * x_cm, y + scale * y_cm

    def make_label(
        self, text: str, y: float = 0.0, height: float = 0.6, size: float = 1.0, color: str = "white"
    ) -> Label:
        """Return a horizontally centered label.

        `y` and `height` are fractions of the screen height. `size` is relative to the default font size.
        """
        width_cm, height_cm = self.size_cm
        label_width_cm = min(0.9 * width_cm, 1.3 * height_cm)
        return Label(text, 0, y * height_cm, label_width_cm, height * height_cm, size * height_cm / 27, color)

    def describe_responses(self, words: Sequence[str]) -> list[str]:
        """Return a line of instructions for each response option in `words`, if there is no keyboard."""
        return [*words]

    def project_object(self, flat_object: Shape | Image) -> Shape | Image:
        """Return `flat_object` at the table position where this display shows it."""
        return project_visible_object(flat_object)

    def make_location_drawables(self, x_cm: float, labels: Sequence[Label]) -> list[Drawable]:
        """Return the line of a location probe at the table position `x_cm`, and `labels` moved with it."""
        width, height = self.size_cm
        x, limit = self.to_screen(x_cm, 0)[0], 0.3 * width
        moved = [replace(label, x_cm=min(max(x, -limit), limit), width_cm=0.4 * width) for label in labels]
        return [*moved, make_rectangle(x, -0.02 * height, 0.15, 0.68 * height, "white")]

    def make_drawables(self, stimulus: Stimulus, posture: Mapping[str, float]) -> list[Drawable]:
        """Return the drawables for `stimulus`, with the participant's joints at `posture`."""
        primitives = render_stimulus(stimulus).get_frame(0)
        return [drawable for primitive in primitives for drawable in self.map_primitive(primitive, posture)]

    def list_preload_drawables(self, stimulus: Stimulus) -> list[Drawable]:
        """Return the drawables for `stimulus`, at each roll of the hand if it follows the movement."""
        rolls = ROLL_ANGLES_DEG if stimulus.follows_movement else [0]
        return [item for roll in rolls for item in self.make_drawables(stimulus, {"rotation_deg": roll})]

    def map_primitive(self, stimulus: Primitive, posture: Mapping[str, float]) -> list[Drawable]:
        """Return the drawables for one primitive.

        The labels for a `Touch` and a `Sound` are used only in demo mode. A `Question` is drawn by its form.
        """
        scale = self.screen.scale
        match stimulus:
            case Shape() | Image():
                stimulus = project_visible_object(stimulus)
                x, y = self.to_screen(stimulus.x_cm, stimulus.y_cm)
                size = {"width_cm": scale * stimulus.width_cm, "height_cm": scale * stimulus.height_cm}
                return [replace(stimulus, x_cm=x, y_cm=y, **size)]
            case Limb():
                return [*self._make_limb_drawables(stimulus, posture), *self._make_noise_drawables(stimulus)]
            case Cursor():
                angle_deg = posture.get("rotation_deg", 90) + stimulus.turn_deg
                roll = ROLL_ANGLES_DEG[bisect.bisect_left(_ROLL_BOUNDS_DEG, angle_deg)]
                # The grasp point is in front of the hand's center, on the side of the palm.
                lateral_cm = -3 * math.cos(math.radians(roll)) * get_mirror_sign(self.body.side)
                forward_cm = posture.get("reach_cm", 0) + stimulus.offset_cm
                if stimulus.path_cm:
                    reaches = [reach for reach, _ in stimulus.path_cm]
                    shifts = [displayed - reach for reach, displayed in stimulus.path_cm]
                    forward_cm += float(np.interp(forward_cm, reaches, shifts))
                x, y = self.to_screen(lateral_cm, forward_cm - 3)
                return [Hand(self.body.side, x, y, scale, self.screen.skin, roll_deg=roll)]
            case TrackedHand():
                x, y = locate_seen_hand(
                    posture.get("x_cm", 0), posture.get("y_cm", 0), stimulus.offset_cm, stimulus.rotation_deg
                )
                return [self._make_flat_hand(float(x), float(y), -stimulus.turn_deg)]
            case Text():
                text = self.session_config.translate_text(stimulus.text)
                return [replace(self.make_label(text, size=1.2), background_color="black")]
            case Touch():
                width, height = self.size_cm
                text = (
                    f"{self.session_config.phrases.touch}: "
                    f"{self.session_config.translate_word(stimulus.site)}"
                )
                corner = (0.3 * width, 0.4 * height, 0.3 * width, 0.2 * height)
                return [Label(text, *corner, height / 22, "black", "gold")]
            case Sound():
                width, height = self.size_cm
                corner = (-0.3 * width, 0.4 * height, 0.3 * width, 0.2 * height)
                text = str(stimulus) if self.session_config.language == "en" else "♪"
                return [Label(text, *corner, height / 22, "black", "skyblue")]
            case Question():
                return []

    def _make_limb_drawables(self, limb: Limb, posture: Mapping[str, float]) -> list[Drawable]:
        if limb.form == "none":
            return []
        x, y, angle_deg = self._compute_limb_pose(limb, posture)
        if limb.form == "object":
            return [SceneObject("block", *self.to_screen(x, y), self.screen.scale, angle_deg)]
        return [self._make_flat_hand(x, y, angle_deg)]

    def _make_flat_hand(self, x_cm: float, y_cm: float, angle_deg: float) -> Hand:
        screen, position = self.screen, self.to_screen(x_cm, y_cm)
        return Hand(self.body.side, *position, screen.scale, screen.skin, angle_deg, None, screen.photograph)

    def _make_noise_drawables(self, limb: Limb) -> list[Drawable]:
        """Return a noise mask that covers the whole screen, so that it gives no position cue."""
        if not limb.noise:
            return []
        scale = self.screen.scale
        margin_cm = _MAX_NOISE_SHIFT * NOISE_CELL_CM
        width, height = (cm / scale + margin_cm for cm in self.size_cm)
        steps = divmod(limb.pattern % _MAX_NOISE_SHIFT**2, _MAX_NOISE_SHIFT)
        x, y = (scale * (NOISE_CELL_CM * step - margin_cm / 2) for step in steps)
        return [NoiseMask(limb.noise, x, y, width, height, scale)]

    def _compute_limb_pose(self, limb: Limb, posture: Mapping[str, float]) -> tuple[float, float, float]:
        """Return the table x and y of the hand's center, and the forearm's clockwise angle in degrees."""
        arm = self.body.arm
        pose = np.array(limb.pose_deg or [posture.get(joint, 0) for joint in ARM_JOINTS], float)
        hand, rest, straight = 100 * arm.hand_m(np.array([pose, (0, 0), (pose[0], 0)]), self.body.side)
        angle_rad = math.atan2(hand[0] - straight[0], 100 * arm.forearm_m * math.cos(math.radians(pose[1])))
        x_cm = float(hand[0] - rest[0]) + limb.shift_cm
        return x_cm, float(hand[2] - rest[2]), math.degrees(angle_rad) - limb.turn_deg

    def _iter_pointer_mappings(self) -> Iterator[tuple[str, float, int, float]]:
        """Yield the name, start value, table axis and gain per cm of each pointer-controlled joint."""
        axes = (0, 1) if tuple(joint.name for joint in self.body.joints) == ARM_JOINTS else (1, 0)
        for joint, axis in zip(self.body.joints, axes, strict=False):
            gain = 1 if joint.name.endswith("_cm") else (joint.high - joint.low) / _POINTER_SPAN_CM
            is_mirrored = axis == 0 and not self.body.is_planar_hand
            yield (
                joint.name,
                joint.start,
                axis,
                gain * (get_mirror_sign(self.body.side) if is_mirrored else 1),
            )

    def pointer_to_posture(self, x_cm: float, y_cm: float) -> dict[str, float]:
        """Return the joint values for the pointer at (`x_cm`, `y_cm`) on the screen.

        The first joint follows forward movement and the second sideways movement. For the arm it is the
        reverse.
        """
        displacement = [
            (position - origin) / self.screen.scale
            for position, origin in zip((x_cm, y_cm), self.screen.hand_cm, strict=True)
        ]
        posture = {
            name: start + gain * displacement[axis]
            for name, start, axis, gain in self._iter_pointer_mappings()
        }
        return {
            joint.name: min(max(posture.get(joint.name, joint.start), joint.low), joint.high)
            for joint in self.body.joints
        }

    def posture_to_pointer(self, posture: Mapping[str, float]) -> tuple[float, float]:
        """Return the screen position of the pointer that corresponds to `posture`."""
        displacement = [0.0, 0.0]
        for name, start, axis, gain in self._iter_pointer_mappings():
            displacement[axis] = (posture[name] - start) / gain
        return self.to_screen(*displacement)

    def compute_bounding_points(self, stimulus: Stimulus) -> list[tuple[float, float]]:
        """Return the table points of `stimulus` that must be on the screen. A forearm may be clipped."""
        rendered = render_stimulus(stimulus)
        primitives = (*rendered.get_frame(0), *rendered.get_frame(math.inf))
        return [point for primitive in primitives for point in self._compute_primitive_bounds(primitive)]

    def _compute_primitive_bounds(self, stimulus: Primitive) -> list[tuple[float, float]]:
        match stimulus:
            case Shape() | Image():
                stimulus = project_visible_object(stimulus)
                size = (stimulus.width_cm, stimulus.height_cm)
                return compute_bounding_box(stimulus.x_cm, stimulus.y_cm, stimulus.rotation_deg, size)
            case Limb(form="object"):
                return compute_bounding_box(*self._compute_limb_pose(stimulus, {}), BLOCK_SIZE_CM)
            case Limb(form="arm"):
                x, y, _ = self._compute_limb_pose(stimulus, {})
                return compute_bounding_box(x, y, 0, _HAND_SIZE_CM)
            case Limb(form="forearm"):
                return compute_bounding_box(*self._compute_limb_pose(stimulus, {}), _HAND_SIZE_CM)
            case Cursor():
                return compute_bounding_box(0, 0, 0, (16, 10))
            case TrackedHand():
                ends = (
                    locate_seen_hand(0, y, stimulus.offset_cm, rotation_deg)
                    for y, rotation_deg in (
                        (0, 0),
                        (stimulus.reach_cm, 0),
                        (stimulus.reach_cm, stimulus.rotation_deg),
                    )
                )
                return [
                    point
                    for x, y in ends
                    for point in compute_bounding_box(x, y, stimulus.turn_deg, _HAND_SIZE_CM)
                ]
            case Question(kind="location"):
                return [(stimulus.low, 0), (stimulus.high, 0)]
            case _:
                return []

    def compute_overflow_cm(self, stimulus: Stimulus) -> float:
        """Return how far `stimulus` extends beyond the screen edge. The value is negative if it fits."""
        screen_points = [self.to_screen(*corner) for corner in self.compute_bounding_points(stimulus)]
        if not screen_points:
            return -math.inf
        return float((np.abs(screen_points) - np.divide(self.size_cm, 2)).max())

    def fit_to_screen(self, stimuli: Iterable[Stimulus], allow_rescale: bool) -> "Scene":
        """Return this scene if all `stimuli` fit on the screen, or else a shifted and scaled copy.

        Args:
            stimuli: All stimuli that will be presented.
            allow_rescale: Whether the scene may be shifted and scaled down, as in demo mode.

        Raises:
            OffScreenError: If the stimuli do not fit and `allow_rescale` is False.
        """
        stimuli = list(stimuli)
        life_size = any(map(requires_life_size, stimuli))
        if life_size and not allow_rescale and self.screen.scale != 1:
            raise InputError(
                f"The rig's screen.scale must be 1, not {self.screen.scale:g}, because this paradigm "
                "presents positions at life size."
            )
        worst_stimulus = max(stimuli, key=self.compute_overflow_cm, default=None)
        if worst_stimulus is None or self.compute_overflow_cm(worst_stimulus) <= 0:
            return self
        corners = np.array(
            [corner for stimulus in stimuli for corner in self.compute_bounding_points(stimulus)]
        )
        low = corners.min(axis=0)
        high = corners.max(axis=0)
        max_scale = float(np.divide(self.size_cm, np.maximum(high - low, 1e-9)).min())
        scale = 1.0 if life_size and max_scale >= 1 else math.floor(100 * min(1, 0.96 * max_scale)) / 100
        x, y = (np.round(-scale * (low + high) / 2, 1) + 0.0).tolist()
        if allow_rescale:
            return replace(self, screen=self.screen.model_copy(update={"scale": scale, "hand_cm": (x, y)}))
        advice = f"In the rig's screen section, set hand_cm: [{x:g}, {y:g}] and scale: {scale:g}."
        if life_size and scale < 1:
            advice = "Use a larger screen, or smaller distances in the protocol."
        raise OffScreenError(
            f"{_describe_stimulus(worst_stimulus)} reaches {self.compute_overflow_cm(worst_stimulus):.1f} "
            "cm beyond the screen of "
            f"{self.size_cm[0]:.0f} by {self.size_cm[1]:.0f} cm. The stimuli span {high[0] - low[0]:.0f} by "
            f"{high[1] - low[1]:.0f} cm. {advice}",
            worst_stimulus,
        )


def project_visible_object(flat_object: Shape | Image) -> Shape | Image:
    """Return `flat_object` projected onto the table. Raise an `InputError` if it is above the viewpoint."""
    if projected := project_to_table(flat_object):
        return projected
    raise InputError(
        f"The {flat_object} cannot be shown on a flat display, because z_cm must be below "
        f"{VIEWPOINT_HEIGHT_CM:g}."
    )


def list_possible_texts(declaration: Declaration, strings: Iterable[str]) -> list[Stimulus]:
    """Return each of `strings` as a stimulus to preload, if the paradigm has a channel for text."""
    return [Text(string) for string in strings] if Text.type_name in declaration.senses.values() else []


def compute_bounding_box(
    x: float, y: float, rotation_deg: float, size: tuple[float, float]
) -> list[tuple[float, float]]:
    """Return two opposite corners of the axis-aligned bounding box of a rotated rectangle."""
    cos = abs(math.cos(math.radians(rotation_deg)))
    sin = abs(math.sin(math.radians(rotation_deg)))
    half_width = (cos * size[0] + sin * size[1]) / 2
    half_height = (sin * size[0] + cos * size[1]) / 2
    return [(x - half_width, y - half_height), (x + half_width, y + half_height)]


def requires_life_size(stimulus: Stimulus) -> bool:
    """Return whether `stimulus` is compared with the participant's real hand, so that it cannot be scaled."""
    return isinstance(stimulus, Limb | TrackedHand) or (
        isinstance(stimulus, Question) and stimulus.kind == "location"
    )


def _describe_stimulus(stimulus: Stimulus) -> str:
    match stimulus:
        case Limb(form="object"):
            return "The control object"
        case Limb() | Cursor() | TrackedHand():
            return "The virtual hand"
        case Question():
            return "The range of the location probe"
        case Shape():
            return f"A {stimulus}"
        case _:
            return f"The {stimulus}"
