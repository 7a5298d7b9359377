"""The visual models of Rood (2020): a decoder g(μ) from joint angles to an image, and a VAE's encoder.

The networks take angles divided by the joint range and return gray levels in [0, 1].
"""

from itertools import pairwise

from torch import nn

from .weights_file import NetworkSize


def _build_dense_layers(widths: tuple[int, ...], activation: type[nn.Module]) -> list[nn.Module]:
    pairs = pairwise(widths)
    return [layer for inputs, outputs in pairs for layer in (nn.Linear(inputs, outputs), activation())]


def build_decoder(size: NetworkSize) -> nn.Sequential:
    """Build a decoder with dense layers to an 8×8 map, then five 2× upsampling layers to 256×256.

    The published size has 9.0 M weights. The compact size is narrower, omits the 3×3 convolutions, and has a
    smooth activation, which keeps its Jacobian continuous.
    """
    is_published = size == "published"
    activation = nn.ReLU if is_published else nn.SiLU
    hidden = (1024,) if is_published else (96, 128)
    channels = (128, 128, 64, 32, 16) if is_published else (48, 48, 32, 16, 8)
    layers = [
        *_build_dense_layers((2, *hidden, channels[0] * 64), activation),
        nn.Unflatten(1, (channels[0], 8, 8)),
    ]
    for inputs, outputs in pairwise(channels):
        layers += [nn.ConvTranspose2d(inputs, outputs, 4, stride=2, padding=1), activation()]
        if is_published:
            layers += [nn.Conv2d(outputs, outputs, 3, padding=1), activation()]
    return nn.Sequential(*layers, nn.ConvTranspose2d(channels[-1], 1, 4, stride=2, padding=1), nn.Sigmoid())


def build_encoder(size: NetworkSize) -> nn.Sequential:
    """Build an encoder from an image to the mean and log-variance of both joint angles.

    The compact size first downsamples the image to 64×64 pixels.
    """
    if size == "published":
        layers = []
        channels = (1, 16, 32, 64, 128, 128)
        hidden = (4096, 1024, 512)
    else:
        layers = [nn.AvgPool2d(4)]
        channels = (1, 8, 16, 16)
        hidden = (256, 64)
    for inputs, outputs in pairwise(channels):
        layers = [*layers, nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]
    dense = _build_dense_layers((channels[-1] * 64, *hidden), nn.ReLU)
    return nn.Sequential(*layers, nn.Flatten(), *dense, nn.Linear(hidden[-1], 4))
