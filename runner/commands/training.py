from pathlib import Path
from typing import Annotated, Literal

from typer import Option, Typer

commands = Typer()


@commands.command("train")
def train_model(
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The output file. Defaults to MODEL.safetensors.")
    ] = None,
    model: Annotated[Literal["decoder", "vae"], Option(help="The visual model.")] = "decoder",
    size: Annotated[Literal["compact", "published"], Option(help="0.5 or 9.0 million weights.")] = "compact",
    schedule: Annotated[Literal["quick", "published"], Option(help="20 or 800 epochs.")] = "quick",
    protocol: Annotated[str, Option(help="The protocol whose arm and camera to use.")] = "rhi",
    epochs: Annotated[int | None, Option(help="The number of epochs. Defaults to the schedule's.")] = None,
    poses: Annotated[int, Option(help="The number of poses to render; a tenth is held out.")] = 8000,
    seed: int = 0,
) -> None:
    """Train a visual model for the deep agent. Repeat the command to resume after an interruption."""
    from ..training import get_weights_path, train

    metadata = train(
        out, model, size, schedule, protocol=protocol, epochs=epochs, poses=poses, seed=seed, progress=True
    )
    print(
        f"Held-out mean squared error: {metadata.validation_mse:.2e} (the mean image: "
        f"{metadata.mean_image_mse:.2e})"
    )
    print(f"Weights: {get_weights_path(out, model)}")
