"""The predictive distributions of a fit by simulation."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..cells import FOLD_COUNT, FitData
from ..predictive import Predictor, TrialSamples, assign_trial_folds
from .trial_simulator import TrialSimulator

ParameterSampler = Callable[[int], Mapping[str, Any]]
"""Maps a number of copies to the `values` of `TrialSimulator.simulate`."""
_TRIAL_BUDGET = 3000
_MAX_COPIES = 100
_MIN_REPLICATES = 20
_MIN_HELD_OUT_COPIES = 8


def count_copies(data: FitData, is_held_out: bool = True) -> int:
    """Return the number of copies of `data` to simulate for a held-out prediction, or else as replicates."""
    minimum = _MIN_HELD_OUT_COPIES if is_held_out else _MIN_REPLICATES
    return min(max(math.ceil(_TRIAL_BUDGET / len(data.trials)), minimum), _MAX_COPIES)


@dataclass(frozen=True, eq=False)
class SimulatedPredictor(Predictor):
    """A predictor that simulates the agent with parameters from an estimator's samplers.

    Attributes:
        simulator: The simulator of the fitted trials.
        population: Samples new subjects from the fit to all data.
        without_subjects: Samples each subject from a fit without that subject's fold.
        without_trials: For a fold, samples each subject from a fit without that fold of the trials. If it is
            None, the model has no individual parameters, and `without_subjects` predicts those trials too.
        is_precise: Whether held-out predictions use as many copies as replicates, which lowers their noise.
    """

    simulator: TrialSimulator
    population: ParameterSampler
    without_subjects: ParameterSampler | None
    without_trials: Callable[[int, int], Mapping[str, Any]] | None = None
    is_precise: bool = False

    def sample_replicates(self) -> TrialSamples:
        copy_count = count_copies(self.simulator.data, is_held_out=False)
        return self.simulator.simulate(self.population(copy_count), "replicates", copy_count)

    def sample_held_out_subjects(self) -> TrialSamples | None:
        return self._held_out_subjects

    @cached_property
    def _held_out_subjects(self) -> TrialSamples | None:
        if self.without_subjects is None:
            return None
        copy_count = count_copies(self.simulator.data, is_held_out=not self.is_precise)
        return self.simulator.simulate(self.without_subjects(copy_count), "held-out subjects", copy_count)

    def sample_held_out_trials(self) -> TrialSamples | None:
        if self.without_trials is None:
            return self._held_out_subjects
        copy_count = count_copies(self.simulator.data, is_held_out=not self.is_precise)
        by_fold = [self.without_trials(fold, copy_count) for fold in range(FOLD_COUNT)]
        shape = copy_count, len(self.simulator.data.subjects)
        values = {
            name: np.stack([np.broadcast_to(fold_values[name], shape) for fold_values in by_fold])
            for name in by_fold[0]
        }
        return self.simulator.simulate_folds(
            values, assign_trial_folds(self.simulator.data), "held-out trials"
        )
