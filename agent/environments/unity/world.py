"""A world that uses a Unity scene instead of the built-in renderer."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ....numerics import BoolArray, FloatArray
from ....paradigms.render import Pixels, mirror_for_side
from ....paradigms.stimuli import Limb
from ....support.errors import InputError
from ...contract import Situation
from ..world import World

if TYPE_CHECKING:
    from .scene import UnityScene


class UnityWorld(World):
    """A world backed by a Unity scene with a single arm.

    That arm is also posed to render still images. If the body can move, a batch holds one trial.
    """

    def __init__(self, scene: "UnityScene", situation: Situation, size: int) -> None:
        super().__init__(situation, size)
        self._scene = scene
        self._body_image: Pixels | None = None  # None while the scene's arm is not in the body's posture

    def picture(self, limb: Limb) -> Pixels:
        if limb.form != "arm" or limb.noise or limb.turn_deg or limb.shift_cm:
            raise InputError(
                f"simulation.unity: a scene shows only a whole arm, with no noise, and this protocol needs "
                f"'{limb}'. Leave out that condition, or use the built-in world."
            )
        self._body_image = None
        return mirror_for_side(self._scene.render_pose(np.array(limb.pose_deg)), self.situation.body.side)

    def own_pictures(self, channel: str, watching: BoolArray) -> Iterator[tuple[int, Pixels]]:
        return ((row, self._restore_posture()) for row in np.flatnonzero(watching).tolist())

    def next_posture(self, velocity: FloatArray) -> FloatArray:
        self._restore_posture()
        image, posture = self._scene.move_joints(velocity[0])
        self._body_image = mirror_for_side(image, self.situation.body.side)
        return posture[None]

    def _restore_posture(self) -> Pixels:
        """Reset the scene's arm to the body's posture if it was posed elsewhere, and return its image."""
        if self._body_image is None:
            image = self._scene.render_pose(self.posture[0], self.situation.step_s)
            self._body_image = mirror_for_side(image, self.situation.body.side)
        return self._body_image
