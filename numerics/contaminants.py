"""Contaminant trials, which the decision model does not explain (Ratcliff and Tuerlinckx 2002)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .arrays import FloatArray

LOWER, UPPER, UNCODED, UNDECIDED = range(4)
"""The trial outcomes: a response at either boundary, a timed response of unknown identity, or no response by
the given time.

The first two equal False and True, or an error and a correct response.
"""
CONTAMINANT_RATE = 0.02


@dataclass(frozen=True)
class Contaminants:
    """A fixed fraction of trials that are guesses, uniform over both responses and over a time window.

    Args:
        window_s: The maximum response time of a guess: the deadline, or else the slowest response.
        rate: The fraction of all trials that are contaminants.
        misses: Whether the data include trials without a response. If so, half of the contaminants are
            misses.
    """

    window_s: float
    rate: float = CONTAMINANT_RATE
    misses: bool = False

    @property
    def guess_rate(self) -> float:
        """The fraction of all trials that are guesses."""
        return self.rate / 2 if self.misses else self.rate

    @property
    def density(self) -> float:
        """The density that guesses add to either response, within the window."""
        return self.guess_rate / (2 * self.window_s)

    def mixed(self, likelihood: ArrayLike, rt: ArrayLike, outcome: ArrayLike) -> FloatArray:
        """Return each trial's likelihood under the mixture of the decision model and contaminants.

        Args:
            likelihood: The decision model's density of each response, or its probability of no response by
                `rt`.
            rt: The time of each response, or the time by which there was none.
            outcome: `LOWER`, `UPPER`, `UNCODED` or `UNDECIDED`, for each trial.
        """
        elapsed_fraction = np.divide(rt, self.window_s)
        response_count = np.where(np.equal(outcome, UNCODED), 2, 1)
        guess_density = np.where(elapsed_fraction <= 1, response_count * self.density, 0.0)
        no_response_probability = self.rate - self.guess_rate * np.minimum(1, elapsed_fraction)
        contaminant_likelihood = np.where(
            np.equal(outcome, UNDECIDED), no_response_probability, guess_density
        )
        return (1 - self.rate) * np.asarray(likelihood, float) + contaminant_likelihood

    def mixed_cdf(self, probability: ArrayLike, rt: ArrayLike) -> FloatArray:
        """Return the mixture's probability of one response by `rt`, given that of the decision model."""
        return (1 - self.rate) * np.asarray(probability, float) + self.density * np.minimum(rt, self.window_s)
