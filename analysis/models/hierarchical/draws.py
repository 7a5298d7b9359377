"""The raw posterior draws of a hierarchical model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ....numerics.arrays import FloatArray
from .parameters import Hierarchy


@dataclass(frozen=True, eq=False)
class HierarchyDraws:
    """Draws on the sampling scales. The first two axes of each array are chains and draws.

    Attributes:
        hierarchy: The model's coefficients and their priors.
        means: The group mean of each coefficient.
        subject_sds: The between-subject SDs.
        coefficients: Each subject's coefficients.
        sample_stats: The sampler's diagnostics.
    """

    hierarchy: Hierarchy
    means: FloatArray
    subject_sds: FloatArray
    coefficients: FloatArray
    sample_stats: Any

    @property
    def typical_point(self) -> FloatArray:
        """The posterior mean of each parameter's group mean, over conditions and at the covariates' means."""
        terms = self.hierarchy.terms
        means = self.means[..., [term.coefficient_slice.start for term in terms]]
        return self.hierarchy.clip_points(means).mean(axis=(0, 1))

    def get_unit_points(self, count: int) -> FloatArray:
        """Return at least `count` evenly spaced draws, or else all, as draws × units × parameters."""
        coefficients = self.coefficients.reshape(-1, *self.coefficients.shape[2:])
        return self.hierarchy.compute_points(coefficients[:: max(1, len(coefficients) // count)])

    def draw_new_subjects(self, count: int, rng: np.random.Generator) -> FloatArray:
        """Draw `count` samples of new subjects with the same conditions and covariates, as units' points."""
        chain, draw = (rng.integers(size, size=count) for size in self.means.shape[:2])
        sds = np.column_stack([self.subject_sds[chain, draw], np.zeros(count)])
        noise = rng.normal(size=(count, *self.coefficients.shape[2:]))
        deviations = noise * sds[:, None, self.hierarchy.subject_sd_indices]
        return self.hierarchy.compute_points(self.means[chain, draw, None] + deviations)
