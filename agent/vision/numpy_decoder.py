"""The decoder g(μ) in NumPy. For a few images, this is faster than importing torch.

A layer's features have shape rows × channels. Each row is a pixel, in the order in which the layer produced
them, and `pixel_rows` maps each pixel to its row. Row 0 is not a pixel: it is the zero padding.
"""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file

from ...numerics import FloatArray, IntArray
from ...numerics.differences import forward_derivatives
from ...numerics.threads import limit_blas_threads
from ...paradigms.arm import JOINT_RANGE_DEG
from ...paradigms.render import IMAGE_SIZE
from .visual_error import FloatImage
from .weights_file import read_weights_metadata

_INITIAL_MAP_SIZE = 8


class _Convolution(NamedTuple):
    """A convolution, as one matrix product with the windows of its input."""

    windows: IntArray
    """The row indices of the input in each window."""
    weight: FloatImage
    bias: FloatImage
    """The bias, tiled to the rows × channels of the output."""

    def __call__(self, features: FloatImage) -> FloatImage:
        features[0] = 0
        outputs = features.take(self.windows, axis=0).reshape(len(self.windows), -1) @ self.weight
        return outputs.reshape(self.bias.shape) + self.bias


def _build_convolution(
    weight: FloatImage, bias: FloatImage, pixel_rows: IntArray
) -> tuple[_Convolution, IntArray]:
    """Return a layer for torch's `weight` and `bias`, and the `pixel_rows` of its output.

    A 4×4 transposed convolution with stride 2 equals a 2×2 convolution with four output pixels per window.
    """
    is_transposed = weight.shape[-1] == 4
    if is_transposed:
        width, stride = 2, 2
        kernel = weight.reshape(*weight.shape[:2], 2, 2, 2, 2)[:, :, ::-1, :, ::-1].transpose(
            2, 4, 0, 3, 5, 1
        )
    else:
        width, stride = 3, 1
        kernel = weight.transpose(2, 3, 1, 0)
    windows = sliding_window_view(np.pad(pixel_rows, 1), (width, width))
    side = len(windows)
    windows = np.pad(windows.reshape(side**2, -1), ((1, 0), (0, 0)))  # The first window produces row 0.
    rows = np.arange(len(windows) * stride**2)
    pixel_rows = (
        rows[stride**2 :].reshape(side, side, stride, stride).swapaxes(1, 2).reshape(stride * side, -1)
    )
    layer = _Convolution(windows, kernel.reshape(-1, stride**2 * len(bias)), np.tile(bias, (len(rows), 1)))
    return layer, pixel_rows[1:-1, 1:-1] if is_transposed else pixel_rows


def _compute_sigmoid(values: FloatImage) -> FloatImage:
    return np.tanh(values * 0.5) * 0.5 + 0.5


class NumpyDecoder:
    """The network of `networks.build_decoder`. Each layer's type is inferred from its weight shape."""

    def __init__(self, weights_path: Path) -> None:
        tensors = load_file(weights_path)
        self._dense: list[tuple[FloatImage, FloatImage]] = []
        self._convolutions: list[_Convolution] = []
        pixel_rows = 1 + np.arange(_INITIAL_MAP_SIZE**2).reshape(_INITIAL_MAP_SIZE, _INITIAL_MAP_SIZE)
        for layer_index in sorted({int(name.partition(".")[0]) for name in tensors}):
            weight = tensors[f"{layer_index}.weight"]
            bias = tensors[f"{layer_index}.bias"]
            if weight.ndim == 2:
                self._dense.append((weight, bias))
            else:
                layer, pixel_rows = _build_convolution(weight, bias, pixel_rows)
                self._convolutions.append(layer)
        self._pixel_rows = np.ascontiguousarray(pixel_rows)
        self._is_compact = read_weights_metadata(weights_path).recipe.size == "compact"

    def predict_images(self, poses: FloatArray) -> FloatImage:
        """Return gray levels from 0 to 1, n × 256 × 256, for `poses` (n × 2) in degrees."""
        with limit_blas_threads():
            images = [self._predict_image(pose) for pose in poses]
        return np.array(images, np.float32).reshape(-1, IMAGE_SIZE, IMAGE_SIZE)

    def linearize_at_pose(self, pose: tuple[float, float], step_deg: float) -> tuple[FloatImage, FloatImage]:
        """Return the image at `pose` and its forward-difference Jacobian (2 × 256 × 256, per degree)."""
        return forward_derivatives(self.predict_images, np.array(pose), step_deg, batched=True)

    def _predict_image(self, pose: FloatArray) -> FloatImage:
        features = (pose / JOINT_RANGE_DEG).astype(np.float32)
        for weight, bias in self._dense:
            features = self._apply_activation(weight @ features + bias)
        features = np.pad(features.reshape(-1, _INITIAL_MAP_SIZE**2).T, ((1, 0), (0, 0)))
        *hidden_layers, output_layer = self._convolutions
        for layer in hidden_layers:
            features = self._apply_activation(layer(features))
        return _compute_sigmoid(output_layer(features).take(self._pixel_rows))

    def _apply_activation(self, features: FloatImage) -> FloatImage:
        return features * _compute_sigmoid(features) if self._is_compact else np.maximum(features, 0)


def load_decoder(weights_path: Path) -> NumpyDecoder:
    """Load the decoder from `weights_path`. The result is cached until the file is modified."""
    return _load_cached_decoder(weights_path.resolve(), weights_path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _load_cached_decoder(weights_path: Path, mtime_ns: int) -> NumpyDecoder:
    return NumpyDecoder(weights_path)
