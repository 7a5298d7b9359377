"""Training of the visual models (Rood 2020, section II-C3), with a checkpoint after every epoch."""

import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from ...numerics import FloatArray, key_of
from ...paradigms.arm import JOINT_RANGE_DEG
from ...paradigms.render import BACKGROUND, Pixels
from ...support.errors import InputError
from ...support.files import write_atomically
from .networks import build_decoder, build_encoder
from .weights_file import (
    CHECKPOINT_SUFFIX,
    METADATA_KEY,
    TrainingConfig,
    WeightsMetadata,
    read_weights_metadata,
)

LATENT_VARIANCE = 0.001
VALIDATION_FRACTION = 0.1
BATCH_SIZES = {"quick": 16, "published": 200}


class _TrainingModel(nn.Module):
    """A decoder, with an encoder before it if it is trained as a VAE."""

    def __init__(self, config: TrainingConfig) -> None:
        super().__init__()
        self.decoder = build_decoder(config.size)
        self.encoder = build_encoder(config.size) if config.visual_model == "vae" else None
        # Starting from an empty scene keeps the sigmoid out of saturation.
        nn.init.constant_(list(self.decoder.parameters())[-1], math.log(BACKGROUND / (255 - BACKGROUND)))

    def forward(self, angles: Tensor, images: Tensor, generator: torch.Generator) -> Tensor:
        """Return the loss: the mean squared error, plus KL(q(z | I) ‖ N(angles, 0.001)) for the VAE."""
        if self.encoder is None:
            return nn.functional.mse_loss(self.decoder(angles), images)
        mean, log_ratio = self.encoder(images).chunk(2, dim=1)  # log_ratio = log(variance / prior variance)
        divergence = (log_ratio.exp() + (mean - angles) ** 2 / LATENT_VARIANCE - 1 - log_ratio).sum(1) / 2
        noise = torch.randn(mean.shape, generator=generator).to(mean.device)
        latent = mean + (LATENT_VARIANCE * log_ratio.exp()).sqrt() * noise
        return nn.functional.mse_loss(self.decoder(latent), images) + divergence.mean()


def compute_learning_rate(config: TrainingConfig, epoch: float) -> float:
    """Return the learning rate at `epoch`, which may be fractional.

    The published schedule starts at 0.001 and multiplies by 0.95 every 20 epochs. The quick schedule has a
    short warm-up followed by cosine decay to zero.
    """
    if config.schedule == "published":
        return 0.001 * 0.95 ** (epoch // 20)
    peak_rate = 0.003 if config.size == "compact" else 0.0005
    progress = epoch / config.epochs
    return peak_rate * min(1, 0.05 + progress / 0.02) * (1 + math.cos(math.pi * progress)) / 2


def _write_weights(path: Path, tensors: dict[str, Tensor], metadata: WeightsMetadata) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(path, save(tensors, {METADATA_KEY: metadata.model_dump_json()}))


def _collect_training_state(model: _TrainingModel, optimizer: torch.optim.Optimizer) -> dict[str, Tensor]:
    moments = optimizer.state_dict()["state"]
    optimizer_tensors = {
        f"adam/{index}/{name}": value for index, state in moments.items() for name, value in state.items()
    }
    return {**model.state_dict(), **optimizer_tensors}


def _restore_checkpoint(
    checkpoint_path: Path, model: _TrainingModel, optimizer: torch.optim.Optimizer
) -> None:
    tensors = load_file(checkpoint_path)
    model.load_state_dict({name: tensors.pop(name) for name in model.state_dict()})
    moments: dict[int, dict[str, Tensor]] = {}
    for key, value in tensors.items():
        _, index, name = key.split("/")
        moments.setdefault(int(index), {})[name] = value
    optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})


def train_decoder(
    config: TrainingConfig,
    render: Callable[[FloatArray], Sequence[Pixels]],
    output_path: Path,
    on_progress: Callable[[float], None] = lambda epochs_done: None,
) -> WeightsMetadata:
    """Train a decoder on rendered poses, write it to `output_path` and return its metadata.

    Training resumes from the checkpoint beside `output_path`, if there is one.
    """
    checkpoint_path = output_path.with_suffix(CHECKPOINT_SUFFIX)
    if output_path == checkpoint_path:
        raise InputError(f"--out={output_path} has the suffix of a checkpoint. Use the suffix .safetensors.")
    metadata = read_weights_metadata(checkpoint_path) if checkpoint_path.exists() else None
    # Equal if only the cleanup was interrupted.
    if output_path.exists() and (metadata is None or metadata != read_weights_metadata(output_path)):
        raise InputError(f"{output_path} exists already. Choose another --out, or remove it.")
    if metadata and metadata.recipe != config:
        raise InputError(
            f"{checkpoint_path} was made with other settings. Use those, or choose another --out."
        )
    output_path.parent.mkdir(parents=True, exist_ok=True)
    start_time = time.perf_counter() - (metadata.training_s if metadata else 0)

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    poses = np.random.default_rng(key_of(config.seed, "poses")).uniform(-1, 1, (config.poses, 2))
    pixels = torch.from_numpy(np.stack(render(JOINT_RANGE_DEG * poses)))[:, None].to(device)
    angles = torch.from_numpy(poses).float().to(device)
    training_count = config.poses - math.ceil(VALIDATION_FRACTION * config.poses)
    training_rows, validation_rows = torch.arange(config.poses).tensor_split([training_count])
    mean_image = torch.stack([pixels[rows].float().sum(0) for rows in training_rows.split(200)]).sum(0)
    mean_image /= 255 * training_count

    def compute_validation_mse(predict: Callable[[Tensor], Tensor]) -> float:
        with torch.no_grad():
            errors = [
                (predict(angles[rows]) - pixels[rows] / 255).square().sum()
                for rows in validation_rows.split(16)
            ]
        return float(torch.stack(errors).sum()) / (len(validation_rows) * mean_image.numel())

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(key_of(config.seed, "weights"))
        model = _TrainingModel(config).to(device, memory_format=torch.channels_last)  # pyright: ignore
    optimizer = torch.optim.Adam(model.parameters(), eps=1e-10)
    if metadata:
        _restore_checkpoint(checkpoint_path, model, optimizer)

    for epoch in range(metadata.epochs_done if metadata else 0, config.epochs):
        generator = torch.Generator().manual_seed(key_of(config.seed, "epoch", epoch))
        batches = torch.randperm(training_count, generator=generator).split(BATCH_SIZES[config.schedule])
        for index, rows in enumerate(batches):
            optimizer.param_groups[0]["lr"] = compute_learning_rate(config, epoch + index / len(batches))
            optimizer.zero_grad()
            model(angles[rows], pixels[rows] / 255, generator).backward()
            optimizer.step()
            on_progress(epoch + (index + 1) / len(batches))
        metadata = WeightsMetadata(
            recipe=config,
            epochs_done=epoch + 1,
            validation_mse=compute_validation_mse(model.decoder),
            mean_image_mse=compute_validation_mse(lambda _: mean_image),
            training_s=time.perf_counter() - start_time,
        )
        _write_weights(checkpoint_path, _collect_training_state(model, optimizer), metadata)

    assert metadata is not None
    _write_weights(output_path, model.decoder.state_dict(), metadata)
    checkpoint_path.unlink()
    return metadata
