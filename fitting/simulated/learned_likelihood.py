"""The learned likelihood of each subject's statistics, with the standardization of its inputs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...analysis.models.hierarchical.posterior import LikelihoodWithGradient
from ...numerics import FloatArray
from ...numerics.neural_likelihood import MEMBER_COUNT, NeuralLikelihood, normalize_weights


class Standardizer:
    """The mean, SD and range of each column of a sample."""

    def __init__(self, sample: FloatArray) -> None:
        self.mean, self.sd = sample.mean(axis=0), sample.std(axis=0)
        self.low, self.high = sample.min(axis=0), sample.max(axis=0)

    def apply(self, values: FloatArray) -> FloatArray:
        """Return the z scores of the columns that vary, limited to the sample's range."""
        is_varying = self.high > self.low
        return (np.clip(values, self.low, self.high) - self.mean)[:, is_varying] / self.sd[is_varying]

    def compress(self, values: FloatArray) -> FloatArray:
        """Return the result of `apply` with logarithmic tails beyond about two SDs."""
        return 2 * np.arcsinh(self.apply(values) / 2)


@dataclass(frozen=True, eq=False)
class LearnedLikelihood:
    """A `NeuralLikelihood` in the units of the parameters' scales and of the statistics.

    Callers of `condition` must keep the points within the range of the simulations.

    Attributes:
        network: The trained network.
        points: The standardizer of the simulated parameters.
        statistics: The standardizer of their statistics.
    """

    network: NeuralLikelihood
    points: Standardizer
    statistics: Standardizer

    @classmethod
    def train(
        cls,
        points: FloatArray,
        statistics: FloatArray,
        rng: np.random.Generator,
        member_count: int = MEMBER_COUNT,
    ) -> Self:
        """Learn the likelihood from the `statistics` that were simulated at `points`."""
        point_scaler, statistic_scaler = Standardizer(points), Standardizer(statistics)
        inputs = point_scaler.apply(points), statistic_scaler.compress(statistics)
        return cls(NeuralLikelihood.train(*inputs, rng, member_count), point_scaler, statistic_scaler)

    def compute_weights(self, statistics: FloatArray, particles: FloatArray, power: float = 1) -> FloatArray:
        """Return the posterior weights of `particles` from a prior, for each row of `statistics`."""
        return normalize_weights(power * self.evaluate_pairs(statistics, particles)).astype(float)

    def evaluate_pairs(self, statistics: FloatArray, points: FloatArray) -> FloatArray:
        """Return the log-likelihood of each row of `statistics` (rows) at each of `points` (columns)."""
        return self.network.evaluate_pairs(self.statistics.compress(statistics), self.points.apply(points))

    def condition(self, statistics: FloatArray, is_fitted: Any = True) -> LikelihoodWithGradient:
        """Return the likelihood of units with `statistics`. It is constant for units not in `is_fitted`."""
        embeddings = self.network.embed(self.statistics.compress(statistics))
        embeddings *= np.reshape(is_fitted, (-1, 1))

        def evaluate(points: FloatArray) -> tuple[FloatArray, FloatArray]:
            values, gradients = self.network.evaluate(
                embeddings, (points - self.points.mean) / self.points.sd
            )
            return values, gradients / self.points.sd

        return evaluate
