"""The environment that connects to a Unity scene."""

from typing import Any

from ....paradigms.contract import Paradigm
from ....support.errors import InputError
from ....support.extras import require_extra
from ...contract import Situation
from ..environment import Environment
from ..world import World
from .settings import UnitySettings


class UnitySceneEnvironment(Environment[UnitySettings]):
    """A Unity scene with one arm. Opening it starts the build, or waits for Play in the editor."""

    name = "unity"
    Settings = UnitySettings
    single_process = True

    def __init__(self, settings: UnitySettings) -> None:
        require_extra("unity", "mlagents_envs", "simulation.unity")
        from .scene import UnityScene

        super().__init__(settings)
        self._scene = UnityScene(settings)

    @classmethod
    def check_paradigm(cls, settings: UnitySettings, paradigm: Paradigm[Any]) -> None:
        declaration = paradigm.declaration
        if not declaration.has_camera_images:
            raise InputError(
                f"a Unity scene renders an arm, but paradigm='{declaration.task}' displays none."
            )

    @classmethod
    def get_max_batch_size(cls, settings: UnitySettings, paradigm: Paradigm[Any]) -> int | None:
        return None if paradigm.body.held else 1

    def make_world(self, situation: Situation, size: int) -> World:
        from .world import UnityWorld

        return UnityWorld(self._scene, situation, size)

    def close(self) -> None:
        self._scene.close()
