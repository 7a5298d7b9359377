"""A yes/no likelihood whose gradient is computed from the counts of each cell."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from ..numerics import BoolArray, FloatArray, IntArray
from .likelihood import GradientFunction, YesNoLikelihood

_RELATIVE_STEP = 1e-7
_EPSILON = 1e-12


class BinomialLikelihood(YesNoLikelihood):
    """A likelihood whose `chance_of_yes` depends on a trial only through its unit and its `conditions`."""

    @cached_property
    def _cells(self) -> tuple[IntArray, IntArray, Self]:
        """Each trial's cell, each cell's unit, and the model with a trial per cell and finite difference."""
        data = self.data
        keys = [data.unit, *(name for name in self.conditions if name in data.trials)]
        groups = data.trials.groupby(keys, observed=True, dropna=False).ngroup().to_numpy()
        _, first_trial, cell = np.unique(groups, return_index=True, return_inverse=True)
        rows = np.tile(first_trial, len(self.parameters) + 1)
        trials = data.trials.iloc[rows].reset_index(drop=True)
        cell_data = replace(data, trials=trials, unit=data.unit[rows], unanswered=data.unanswered[rows])
        return cell, data.unit[first_trial], type(self)(cell_data)

    def make_gradient_function(self, trial_mask: BoolArray) -> GradientFunction:
        cell, unit, cell_likelihood = self._cells
        yes_counts, no_counts = (
            np.bincount(cell, trial_mask & (self._is_yes == yes)) for yes in (True, False)
        )
        names = [parameter.name for parameter in self.parameters]
        shifts = np.eye(len(names), len(names) + 1, 1)[..., None]
        unit_index = (np.arange(len(names) + 1)[:, None] * (unit.max() + 1) + unit).ravel()

        def evaluate(values: FloatArray) -> tuple[FloatArray, FloatArray]:
            # The steps point toward ½, so that a probability stays valid.
            steps = _RELATIVE_STEP * np.copysign(np.abs(values) + 0.01, 0.5 - values)
            shifted = (values.T[:, None] + shifts * steps.T[:, None]).reshape(len(names), -1)[:, unit_index]
            probability = cell_likelihood.chance_of_yes(dict(zip(names, shifted, strict=True)))
            probability = probability.reshape(-1, len(unit))
            scores = yes_counts * np.log(probability + _EPSILON) + no_counts * np.log(
                1 - probability + _EPSILON
            )
            sums = np.bincount(unit_index, scores.ravel()).reshape(len(scores), -1)
            return sums[0], (sums[1:] - sums[0]).T / steps

        return evaluate
