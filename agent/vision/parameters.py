"""The parameters that select a visual decoder."""

from pathlib import Path

from pydantic import Field

from ...paradigms.arm import Camera
from ..response_model import AnswerParameters
from .weights_file import VisualModel, find_builtin_weights


class SightParameters(AnswerParameters):
    """Parameters shared by all agents with a visual decoder."""

    visual_model: VisualModel = Field(default="decoder", description="Which built-in weights to use.")
    weights: Path | None = Field(default=None, description="A file from `yokelab train` to use instead.")

    def get_weights_path(self, camera: Camera) -> Path:
        """Return `weights` if it is set, or else the path of the built-in weights for `camera`."""
        return self.weights or find_builtin_weights(self.visual_model, camera)
