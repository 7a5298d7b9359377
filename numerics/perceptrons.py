"""Ensembles of small multilayer perceptrons, with their derivatives and their optimizer.

The derivatives are written out, because a sampler needs them about 100,000 times for small batches, where an
automatic differentiation library spends most of its time on overhead.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from .arrays import FloatArray
from .compiling import LOOP_OPTIONS, make_jit_decorator

_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.04
_NEWTON_SCHULZ_STEPS = 3


class ForwardPass(NamedTuple):
    """The outputs (members × rows × outputs), each layer's input, and the slopes of the activations."""

    outputs: FloatArray
    layer_inputs: list[FloatArray]
    slopes: list[FloatArray]


@dataclass(frozen=True, eq=False)
class Perceptrons:
    """Independent perceptrons of one shape, with smooth rectifiers as activations, in single precision.

    Attributes:
        weights: For each layer, an array of members × (inputs + 1) × outputs. The last input is the bias.
        momenta: The moving averages of their gradients.
    """

    weights: Sequence[FloatArray]
    momenta: Sequence[FloatArray]

    @classmethod
    def initialize(cls, member_count: int, sizes: Sequence[int], rng: np.random.Generator) -> Self:
        """Return perceptrons with random weights, whose layers have `sizes` from input to output."""
        weights = [
            rng.normal(0, (input_count + 1) ** -0.5, (member_count, input_count + 1, count)).astype("f4")
            for input_count, count in itertools.pairwise(sizes)
        ]
        return cls(weights, [np.zeros_like(layer) for layer in weights])

    def forward(self, inputs: FloatArray) -> ForwardPass:
        """Evaluate `inputs`, which are rows × inputs, or members × rows × inputs."""
        layer_inputs, slopes = [inputs.astype("f4")], []
        for weights in self.weights[:-1]:
            layer_inputs.append(layer_inputs[-1] @ weights[:, :-1])
            slopes.append(_activate(layer_inputs[-1], weights))
        weights = self.weights[-1]
        return ForwardPass(layer_inputs[-1] @ weights[:, :-1] + weights[:, -1:], layer_inputs, slopes)

    def _backpropagate(self, forward: ForwardPass, output_gradient: FloatArray) -> list[FloatArray]:
        """Return the gradient by each layer's drive, first layer first."""
        gradients = [output_gradient]
        for weights, slope in zip(self.weights[:0:-1], forward.slopes[::-1], strict=True):
            gradients.insert(0, gradients[0] @ weights[:, :-1].mT * slope)
        return gradients

    def compute_input_gradient(self, forward: ForwardPass, output_gradient: FloatArray) -> FloatArray:
        """Convert a gradient by the outputs of `forward` to the gradient by each member's inputs."""
        return self._backpropagate(forward, output_gradient)[0] @ self.weights[0][:, :-1].mT

    def descend(self, forward: ForwardPass, output_gradient: FloatArray, rate: float) -> None:
        """Update the weights by one step of Muon (Jordan et al. 2024), an orthogonalized momentum method."""
        gradients = self._backpropagate(forward, output_gradient)
        for weights, momentum, inputs, drive_gradient in zip(
            self.weights, self.momenta, forward.layer_inputs, gradients, strict=True
        ):
            gradient = np.concatenate([inputs.mT @ drive_gradient, drive_gradient.sum(1, keepdims=True)], 1)
            momentum *= _MOMENTUM
            momentum += gradient
            weights -= rate * (_orthogonalize(gradient + _MOMENTUM * momentum) + _WEIGHT_DECAY * weights)


@make_jit_decorator(**LOOP_OPTIONS)
def _activate(drive: FloatArray, weights: FloatArray) -> FloatArray:
    """Add the biases in `weights` to `drive`, replace it by its activation, and return the slopes.

    The activation is SiLU with an algebraic sigmoid, which is ten times as fast as an exponential one.
    """
    slopes = np.empty_like(drive)
    half, one, four = np.float32(0.5), np.float32(1), np.float32(4)
    for member in range(drive.shape[0]):
        biases = weights[member, -1]
        for row in range(drive.shape[1]):
            values, row_slopes = drive[member, row], slopes[member, row]
            for index in range(len(values)):
                x = values[index] + biases[index]
                ratio = x / np.sqrt(x * x + four)
                gate = half + half * ratio
                values[index], row_slopes[index] = x * gate, gate + half * ratio * (one - ratio * ratio)
    return slopes


def _orthogonalize(matrices: FloatArray) -> FloatArray:
    """Move the singular values of each matrix towards 1, by a quintic Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalize(matrices.mT).mT
    matrices = matrices / (np.sqrt((matrices * matrices).sum(axis=(1, 2), keepdims=True)) + 1e-7)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        matrices = 3.4445 * matrices + (2.0315 * gram @ gram - 4.775 * gram) @ matrices
    return matrices
