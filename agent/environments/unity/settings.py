"""The `simulation.unity` section of a protocol."""

from pathlib import Path

from pydantic import Field

from ....support.settings import Settings


class UnitySettings(Settings):
    """Settings of the connection to a Unity scene."""

    executable: Path | None = Field(
        default=None, description="The path of a Unity build. If omitted, press Play in the editor."
    )
    arguments: tuple[str, ...] = Field(default=(), description="Command-line arguments for the build.")
    port: int | None = Field(default=None, ge=1024, le=65535, description="5004 for the editor, else 5005.")
    time_scale: float = Field(default=20.0, gt=0, le=100, description="Unity's Time.timeScale.")
    timeout_s: int = Field(default=60, ge=1, le=3600, description="The timeout for a reply from the scene.")
