"""The `train` function, which trains a visual model for the deep active inference agent."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ..agent.vision.weights_file import (
    LearningRateSchedule,
    NetworkSize,
    TrainingConfig,
    VisualModel,
    WeightsMetadata,
)
from ..numerics import FloatArray
from ..paradigms.arm import ArmSettings
from ..protocols.loading import ProtocolSource, load_protocol
from ..support.errors import InputError
from ..support.extras import require_extra
from ..support.progress import show_progress_bar
from ..support.yaml_file import validate_settings

EPOCHS = {"quick": 20, "published": 800}


def train(
    out: str | Path | None = None,
    visual_model: VisualModel = "decoder",
    size: NetworkSize = "compact",
    schedule: LearningRateSchedule = "quick",
    *,
    protocol: ProtocolSource = "rhi",
    epochs: int | None = None,
    poses: int = 8000,
    seed: int = 0,
    progress: bool = False,
) -> WeightsMetadata:
    """Render images of a protocol's arm, train a visual model on them, and write its weights.

    A tenth of the poses is held out. A GPU is used if one is available. After an interruption, the same call
    resumes from the last complete epoch. `out` defaults to `<visual_model>.safetensors`.
    """
    loaded_protocol = load_protocol(protocol)
    settings = loaded_protocol.paradigm.settings
    if not isinstance(settings, ArmSettings):
        raise InputError(f"{protocol}: this paradigm shows no arm, so there is no visual model to train.")
    values = {"visual_model": visual_model, "size": size, "schedule": schedule, "poses": poses, "seed": seed}
    values |= {
        "epochs": EPOCHS.get(schedule, 1) if epochs is None else epochs,
        "arm": settings.arm,
        "camera": settings.camera,
    }
    values["world"] = loaded_protocol.environment.name
    training_config = validate_settings(TrainingConfig, values, "train")

    require_extra("deep", "torch", "Training a visual model")
    from ..agent.vision.training import train_decoder
    from ..paradigms.render import Pixels

    def render_poses(poses: FloatArray) -> Sequence[Pixels]:
        situation = replace(loaded_protocol.situation, body=loaded_protocol.paradigm.body)
        with closing(loaded_protocol.environment(loaded_protocol.environment_settings)) as environment:
            return environment.render_poses(situation, poses)

    with show_progress_bar(
        f"Training the {visual_model}", training_config.epochs, progress
    ) as report_progress:
        return train_decoder(
            training_config, render_poses, get_weights_path(out, visual_model), report_progress
        )


def get_weights_path(out: str | Path | None, visual_model: str) -> Path:
    """Return the path of the weights file that `train` writes."""
    return Path(out or f"{visual_model}.safetensors")
