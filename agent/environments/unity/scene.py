"""A Unity scene with one left arm, whose interface docs/use-a-unity-scene.md specifies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from ....numerics import FloatArray
from ....paradigms.render import IMAGE_SIZE, Pixels
from ....support.errors import InputError
from .connection import LoopbackEnvironment
from .settings import UnitySettings

# isort: split
from mlagents_envs import exception
from mlagents_envs.base_env import ActionTuple
from mlagents_envs.side_channel.engine_configuration_channel import EngineConfigurationChannel
from mlagents_envs.side_channel.environment_parameters_channel import EnvironmentParametersChannel

_IMAGE_SHAPE = (IMAGE_SIZE, IMAGE_SIZE, 1)
_CHANNEL_FIRST_IMAGE_SHAPE = (1, IMAGE_SIZE, IMAGE_SIZE)
_JOINTS_SHAPE = (2,)
_POSE_TOLERANCE_DEG = 0.01


@contextmanager
def _translate_unity_errors(settings: UnitySettings) -> Iterator[None]:
    try:
        yield
    except exception.UnityTimeOutException:
        hint = "" if settings.executable else " Press Play in the editor once yokelab is waiting."
        raise InputError(
            f"Unity did not answer within {settings.timeout_s} s (simulation.unity.timeout_s).{hint}"
        ) from None
    except exception.UnityWorkerInUseException:
        raise InputError(
            "Unity's port is in use. Close the other run, or set simulation.unity.port."
        ) from None
    except exception.UnityCommunicatorStoppedException:
        raise InputError("Unity quit before the work was done.") from None
    except exception.UnityObservationException as error:
        raise InputError(
            "Unity's observations cannot be read. With com.unity.ml-agents 3 or later, set the camera "
            f"sensor's Compression to None. {error}"
        ) from None
    except exception.UnityException as error:
        raise InputError(f"Unity did not start, or quit before the work was done. {error}") from None


class UnityScene:
    """The connection to a running scene."""

    def __init__(self, settings: UnitySettings) -> None:
        self._settings = settings
        self._parameters = EnvironmentParametersChannel()
        engine = EngineConfigurationChannel()
        engine.set_configuration_parameters(time_scale=settings.time_scale, target_frame_rate=-1)
        with _translate_unity_errors(settings):
            self._environment = LoopbackEnvironment(
                file_name=str(settings.executable) if settings.executable else None,
                base_port=settings.port,
                timeout_wait=settings.timeout_s,
                additional_args=list(settings.arguments),
                side_channels=[self._parameters, engine],
            )

    def close(self) -> None:
        """Close the connection, and stop the build if yokelab started it."""
        with suppress(exception.UnityEnvironmentException):  # Raised if it is already closed.
            self._environment.close()

    def render_pose(self, pose_deg: FloatArray, step_s: float = 0.02) -> Pixels:
        """Reset the arm to `pose_deg` with zero velocity, and return its image."""
        for name, value in zip(("shoulder_deg", "elbow_deg", "step_s"), (*pose_deg, step_s), strict=True):
            self._parameters.set_float_parameter(name, float(value))
        with _translate_unity_errors(self._settings):
            self._environment.reset()
        image, posture = self._read_observations()
        if not np.abs(posture - pose_deg).max() <= _POSE_TOLERANCE_DEG:
            raise InputError(
                f"Unity was asked for the pose {pose_deg.round(2)} and reports {posture.round(2)}. "
                "It must apply the parameters shoulder_deg and elbow_deg when an episode begins."
            )
        return image

    def move_joints(self, velocity: FloatArray) -> tuple[Pixels, FloatArray]:
        """Apply the joint `velocity` for one step, and return the image and the posture."""
        with _translate_unity_errors(self._settings):
            action = ActionTuple(continuous=velocity[None].astype(np.float32))
            self._environment.set_actions(next(iter(self._environment.behavior_specs)), action)
            self._environment.step()
        return self._read_observations()

    def _read_observations(self) -> tuple[Pixels, FloatArray]:
        specs = self._environment.behavior_specs
        if len(specs) != 1:
            raise InputError(f"The Unity scene must have one behaviour, and has {len(specs)}.")
        ((name, spec),) = specs.items()
        shapes = [tuple(observation.shape) for observation in spec.observation_specs]
        if sorted(shapes, key=len) not in (
            [_JOINTS_SHAPE, _IMAGE_SHAPE],
            [_JOINTS_SHAPE, _CHANNEL_FIRST_IMAGE_SHAPE],
        ):
            raise InputError(
                f"The Unity scene must observe {_IMAGE_SHAPE} and {_JOINTS_SHAPE}, but observes {shapes}."
            )
        if (spec.action_spec.continuous_size, spec.action_spec.discrete_size) != (2, 0):
            raise InputError(
                f"The Unity scene must take two continuous actions, but takes {spec.action_spec}."
            )
        decision_steps, terminal_steps = self._environment.get_steps(name)
        if len(decision_steps) != 1 or len(terminal_steps):
            raise InputError(
                "The Unity scene must have one agent, which decides at every step and never ends its "
                f"episode, but {len(decision_steps)} agents requested a decision and {len(terminal_steps)} "
                "ended an episode."
            )
        joints, image = sorted(decision_steps.obs, key=np.ndim)
        return np.rint(255 * image.squeeze()).astype(np.uint8), joints[0].astype(float)
