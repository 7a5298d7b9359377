"""The paper's fit of the free-energy model: CMA-ES on the KL divergences of simulated response times."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ...agent.decision.kernel import CHOICE, ELAPSED, advance_decision, make_initial_state
from ...agent.decision.parameters import DECISION_PARAMETERS
from ...agent.models.free_energy.likelihood import FreeEnergyLikelihood
from ...agent.motor.parameters import REFERENCE_STEP_S
from ...agent.motor.response_likelihood import CORRECT, ERROR, SOAS
from ...analysis.stats.divergence import break_ties, compute_sorted_kl
from ...numerics import FloatArray, key_of
from ...numerics.contaminants import UNDECIDED
from ...paradigms.tasks.acce import Acce
from ...support.errors import InputError
from ..likelihood.candidates import MIN_TRIALS

PARAMETERS = (*DECISION_PARAMETERS, "non_decision_s")
FIT_TRIAL_COUNT = 100
"""The number of trials that are simulated in each condition during the fit."""
BOUNDS = np.log([(0.005, 0.005, 1e-4, 0.005, 0.01), (2, 2, 1, 1, 2)])
_MAX_EVALUATIONS = 2000
_NO_RESPONSES_KL = 100.0


class ConditionTable:
    """The cells of the design, each with the trials that have a response."""

    def __init__(self, likelihood: FreeEnergyLikelihood, seed: int) -> None:
        self.likelihood = likelihood
        self.seed = seed
        trials = likelihood.data.trials.assign(
            soa=pd.Categorical(likelihood.data.trials["soa"], SOAS),
            congruent=pd.Categorical.from_codes(
                1 * (likelihood.congruency_sign < 0), pd.Index(["congruent", "incongruent"])
            ),
        )
        factors = [name for name in Acce.declaration.factors if name in trials and trials[name].notna().all()]
        cells = trials.groupby([*factors, "congruent"], observed=True)
        self.factors = factors if len(factors) == len(Acce.declaration.factors) else ["congruent", "soa"]
        self.table = cells.size().index.to_frame(index=False)
        self.condition_index = cells.ngroup().to_numpy()
        self.rows = [
            np.flatnonzero((self.condition_index == cell) & (likelihood.outcome != UNDECIDED))
            for cell in self.table.index
        ]
        if min(np.isin(likelihood.outcome[rows], (ERROR, CORRECT)).sum() for rows in self.rows) < MIN_TRIALS:
            raise InputError(f"The paper's analysis needs {MIN_TRIALS} coded responses in each condition.")
        rng = np.random.default_rng(key_of(seed, "ties"))
        self.times = [break_ties(likelihood.time[rows], rng) for rows in self.rows]


class ResponseTimeSimulator:
    """A simulator of the free-energy model that uses the same reaches and noise at every call."""

    def __init__(self, conditions: ConditionTable, trial_count: int) -> None:
        likelihood = conditions.likelihood
        rng = np.random.default_rng(key_of(conditions.seed, "paper", trial_count))
        self.conditions = conditions
        tracks = np.concatenate([rng.choice(likelihood.track[rows], trial_count) for rows in conditions.rows])
        steps = np.minimum(
            np.arange(math.ceil(likelihood.limit_s / REFERENCE_STEP_S)) + 1, likelihood.proximity.shape[1] - 1
        )
        self.mapping = np.ascontiguousarray(
            (likelihood.congruency_sign[likelihood.first_trial, None] * likelihood.proximity[:, steps])[
                tracks
            ]
        )
        self.normal = rng.standard_normal((*self.mapping.shape, 2))
        self.uniform = rng.random(self.mapping.shape)
        row_count = len(tracks)
        self._start = make_initial_state(row_count)
        self._parameters = np.empty((row_count, len(DECISION_PARAMETERS)))
        self._inputs = (
            np.ones((row_count, 2)),
            self.mapping,
            np.full(row_count, REFERENCE_STEP_S),
            self.normal,
            self.uniform,
        )

    def simulate_responses(self, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the response times and choices at `values`, each as conditions × trials.

        A miss has an infinite time. The choice is positive for a correct response.
        """
        self._parameters[:] = values[:4]
        state = advance_decision(self._start, self._parameters, *self._inputs)
        times = state[:, ELAPSED] + values[4]
        times[(state[:, CHOICE] == 0) | (times > self.conditions.likelihood.limit_s)] = np.inf
        shape = len(self.conditions.rows), -1
        return times.reshape(shape), state[:, CHOICE].reshape(shape)

    def compute_objective(self, values: FloatArray) -> float:
        """Return the sum of the squared KL divergences at the parameter `values`."""
        return float(
            (compute_published_divergences(self.conditions, self.simulate_responses(values)[0]) ** 2).sum()
        )


def compute_published_divergences(conditions: ConditionTable, times: FloatArray) -> FloatArray:
    """Return each condition's Pérez-Cruz estimate as the paper computes it, without the final −1."""
    times, counts = np.sort(times), np.isfinite(times).sum(axis=1)
    return np.array(
        [
            compute_sorted_kl(observed, model[:count]) + 1 if count > 2 else _NO_RESPONSES_KL
            for observed, model, count in zip(conditions.times, times, counts, strict=True)
        ]
    )


def fit_free_energy(conditions: ConditionTable) -> tuple[FloatArray, bool]:
    """Return the five parameters, fitted by CMA-ES on the log scale, and whether it converged."""
    import cma

    simulator = ResponseTimeSimulator(conditions, FIT_TRIAL_COUNT)
    rng = np.random.default_rng(key_of(conditions.seed, "cma"))
    options = {
        "bounds": BOUNDS.tolist(),
        "maxfevals": _MAX_EVALUATIONS,
        "tolx": 0.01,
        "verbose": -9,
        "seed": math.nan,  # prevents cma from seeding NumPy's global generator
        "randn": lambda *shape: rng.standard_normal(shape),
    }
    values = np.clip(
        [getattr(conditions.likelihood.data.held, name) for name in PARAMETERS],
        *np.exp(BOUNDS + np.array([[0.1], [-0.1]])),
    )
    values[4] = max(0.8 * np.quantile(np.concatenate(conditions.times), 0.05), 0.02)
    optimizer: Any = cma.CMAEvolutionStrategy(np.log(values), 0.3, options)
    while not optimizer.stop():
        points = optimizer.ask()
        optimizer.tell(points, [simulator.compute_objective(np.exp(point)) for point in points])
    return np.exp(optimizer.result.xbest), "maxfevals" not in optimizer.stop()
