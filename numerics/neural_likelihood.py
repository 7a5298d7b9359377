"""A likelihood that is learned from simulations by contrast (Durkan, Murray and Papamakarios 2020).

Up to a function of the statistics x, the log-likelihood of the parameters θ is the dot product u(θ) · v(x) of
two networks' outputs. They learn to select, for each simulated x, its own θ among those of a batch. The
result does not depend on the distribution from which θ was drawn, so it can be combined with any prior.
"""

import copy
import itertools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize

from .arrays import FloatArray
from .perceptrons import Perceptrons
from .threads import limit_blas_threads

MEMBER_COUNT = 4
"""The default size of the ensemble, whose mean has less noise than one member."""
_BATCH_SIZE = 128
_CYCLE_EPOCHS = 6, 8, 16, 32
_VALIDATION_COUNT = 500
_LEARNING_RATE = 0.03
_WARM_UP_FRACTION = 0.05
_NORMALIZATION_BLOCK_ROWS = 500
_NORMALIZATION_STEPS = 4
_MIN_LOG_WEIGHT = -30
"""Smaller weights would lead to subnormal numbers, which slow the arithmetic."""


def normalize_weights(log_weights: FloatArray, axis: int = -1) -> FloatArray:
    """Return weights that are proportional to exp(`log_weights`) and sum to 1 along `axis`."""
    weights = log_weights - log_weights.max(axis, keepdims=True)
    np.exp(np.maximum(weights, _MIN_LOG_WEIGHT, out=weights), out=weights)
    return np.divide(weights, weights.sum(axis, keepdims=True), out=weights)


def _compute_scores(pair_values: FloatArray) -> FloatArray:
    """Return the log probability with which each case selects its own point, from `evaluate_pairs`."""
    return np.log(np.diag(normalize_weights(pair_values)))


@dataclass(frozen=True, eq=False)
class NeuralLikelihood:
    """The mean log-likelihood of an ensemble. Inputs have one row per case, and columns of order 1."""

    parameter_networks: Perceptrons
    statistic_networks: Perceptrons

    @classmethod
    @limit_blas_threads()
    def train(
        cls,
        points: FloatArray,
        statistics: FloatArray,
        rng: np.random.Generator,
        member_count: int = MEMBER_COUNT,
    ) -> Self:
        """Learn the likelihood from the `statistics` that were simulated at `points`.

        Training continues in ever longer cycles, for as long as each improves on held-out cases by more than
        one standard error. Weakly informative statistics are otherwise overfitted, which narrows posteriors.
        """
        width = max(32, 8 * points.shape[1])
        sizes = width, width, width // 2
        best = cls(
            *(Perceptrons.initialize(member_count, [x.shape[1], *sizes], rng) for x in (points, statistics))
        )
        held_out, rows = np.split(rng.permutation(len(points)), [min(_VALIDATION_COUNT, len(points) // 8)])
        best_scores = None
        for epoch_count in _CYCLE_EPOCHS:
            candidate = copy.deepcopy(best)
            candidate._run_cycle(points[rows], statistics[rows], epoch_count, rng)
            scores = _compute_scores(candidate.evaluate_pairs(statistics[held_out], points[held_out]))
            gains = np.ones_like(scores) if best_scores is None else scores - best_scores
            if gains.sum() > 0:
                best, best_scores = candidate, scores
            if gains.sum() < gains.std() * len(gains) ** 0.5:
                break
        best._temper(points[held_out], statistics[held_out])
        best._normalize(points, statistics, rng)
        return best

    def _temper(self, points: FloatArray, statistics: FloatArray) -> None:
        """Scale the log-likelihood by the factor up to 1 that best predicts these held-out cases.

        This is temperature scaling (Guo et al. 2017), which removes the confidence that is due to noise.
        """
        values = self.evaluate_pairs(statistics, points).astype(float)
        result = optimize.minimize_scalar(
            lambda factor: -_compute_scores(factor * values).sum(), bounds=(0, 1), options={"xatol": 0.01}
        )
        self.statistic_networks.weights[-1][:] *= result.x

    def _normalize(self, points: FloatArray, statistics: FloatArray, rng: np.random.Generator) -> None:
        """Set the output bias of v to its optimum for the whole ensemble, by Newton's method.

        The bias adds a function of θ alone, which makes the likelihood integrate to the same value at every
        θ. Stochastic training leaves a small error in it, and a hierarchy sums that error over all subjects.
        """
        biases = self.statistic_networks.weights[-1][:, -1]
        blocks = np.array_split(
            rng.permutation(len(points)), math.ceil(len(points) / _NORMALIZATION_BLOCK_ROWS)
        )
        block_outputs = [
            np.hstack([*self.parameter_networks.forward(points[rows]).outputs]) for rows in blocks
        ]
        for _ in range(_NORMALIZATION_STEPS):
            gradient = np.zeros(biases.size)
            information = np.eye(biases.size)  # The identity damps the step.
            for rows, outputs in zip(blocks, block_outputs, strict=True):
                weights = normalize_weights(np.hstack([*self.embed(statistics[rows])]) @ outputs.T)
                u = outputs - outputs.mean(axis=0)
                expected_u = (weights @ u).astype(float)
                gradient -= expected_u.sum(axis=0)
                information += u.T * weights.sum(axis=0, dtype=float) @ u - expected_u.T @ expected_u
            biases += len(biases) * np.linalg.solve(information, gradient).reshape(biases.shape)

    def _run_cycle(
        self, points: FloatArray, statistics: FloatArray, epoch_count: int, rng: np.random.Generator
    ) -> None:
        """Train each member on its own batches, with a learning rate that rises and falls linearly."""
        batch_count = math.ceil(len(points) / _BATCH_SIZE)
        orders = np.tile(np.arange(len(points)), (len(self.parameter_networks.weights[0]), 1))
        epochs = (np.array_split(rng.permuted(orders, axis=1), batch_count, 1) for _ in range(epoch_count))
        for step, rows in enumerate(itertools.chain.from_iterable(epochs), 1):
            fraction = step / (epoch_count * batch_count + 1)
            rate = _LEARNING_RATE * min(
                fraction / _WARM_UP_FRACTION, (1 - fraction) / (1 - _WARM_UP_FRACTION)
            )
            u = self.parameter_networks.forward(points[rows])
            v = self.statistic_networks.forward(statistics[rows])
            errors = normalize_weights(u.outputs @ v.outputs.mT, axis=1)
            errors -= np.eye(rows.shape[1], dtype="f4")
            self.parameter_networks.descend(u, errors @ v.outputs, rate)
            self.statistic_networks.descend(v, errors.mT @ u.outputs, rate)

    def embed(self, statistics: FloatArray) -> FloatArray:
        """Return v(x) divided by the number of members, as members × cases × outputs."""
        outputs = self.statistic_networks.forward(statistics).outputs
        return outputs / len(outputs)

    def evaluate(self, embeddings: FloatArray, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return each embedded case's log-likelihood at its row of `points`, and the gradient by that row."""
        u = self.parameter_networks.forward(points)
        gradients = self.parameter_networks.compute_input_gradient(u, embeddings)
        return np.einsum("mck,mck->c", u.outputs, embeddings).astype(float), gradients.sum(0, float)

    def evaluate_pairs(self, statistics: FloatArray, points: FloatArray) -> FloatArray:
        """Return the log-likelihood of each row of `statistics` (rows) at each of `points` (columns)."""
        outputs = self.parameter_networks.forward(points).outputs
        return np.hstack([*self.embed(statistics)]) @ np.hstack([*outputs]).T
