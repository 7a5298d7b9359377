"""The predictive distribution of the paper's fit of the free-energy model."""

from dataclasses import dataclass

import numpy as np

from ...numerics import FloatArray, key_of
from ...paradigms.conventions import CORRECT, RESPONSE_TIME
from ..likelihood.candidates import ScreenedTrials
from ..predictive import Predictor, TrialSamples, screen_samples
from .objective import ConditionTable

_COPY_COUNT = 40


@dataclass(frozen=True, eq=False)
class PooledPredictor(Predictor):
    """A predictor that draws each trial of any subject from the simulated trials of its condition.

    Attributes:
        screened: The fitted trials.
        conditions: The condition of each of those trials.
        times: The simulated response times, conditions × trials, with infinity for a miss.
        choices: The simulated choices, which are positive if they are correct.
    """

    screened: ScreenedTrials
    conditions: ConditionTable
    times: FloatArray
    choices: FloatArray

    def sample_replicates(self) -> TrialSamples:
        rng = np.random.default_rng(key_of(self.conditions.seed, "replicates"))
        condition = self.conditions.condition_index
        drawn = condition, rng.integers(self.times.shape[1], size=(_COPY_COUNT, len(condition)))
        columns = {}
        for name, simulated in ((RESPONSE_TIME, self.times), (CORRECT, self.choices > 0)):
            columns[name] = np.full((_COPY_COUNT, len(self.screened.data.trials)), np.nan)
            columns[name][:, self.screened.trials.index] = np.where(
                np.isfinite(self.times[drawn]), simulated[drawn], np.nan
            )
        return screen_samples(self.screened.data, columns)

    def sample_held_out_subjects(self) -> None:
        return None

    def sample_held_out_trials(self) -> None:
        return None
