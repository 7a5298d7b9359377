"""Simulated copies of a data set's subjects, with one value for each of the subjects' trials."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...analysis.stats.exclusions import has_status
from ...dataset.reader import hash_trials
from ...numerics import FloatArray, IntArray, key_of
from ...paradigms.design.plan import Plan
from ...paradigms.design.settings import SESSION
from ...protocols.protocol import Protocol
from ...simulation.simulate import SimulatedSubject
from ...simulation.studies import simulate_study
from ...simulation.yoking import Yoke
from ...support.errors import InputError
from ..cells import FitData, require_known_scales
from ..design import get_trial_levels, make_matched_plans
from ..job import Job, ProgressCallback, ignore_progress
from ..predictive import TrialSamples

SPREAD_PREFIX = "spread of "
"""The prefix of a parameter's name that denotes its between-subject SD."""
_CHUNK_TRIALS = 6000
_CHUNK_PLANS = 100
"""The approximate number of distinct plans in a chunk. Further subjects repeat them with their own noise."""


@dataclass(frozen=True, eq=False)
class TrialSimulator:
    """Agents that repeat the trials of each subject in `data`.

    Attributes:
        protocol: The result of `match_protocol_to_data`.
        data: The real subjects' trials.
        job: The job that runs and checkpoints the simulations.
    """

    protocol: Protocol
    data: FitData
    job: Job = field(default_factory=Job)
    _latest_plans: dict[tuple[int, int], list[list[Plan]]] = field(default_factory=dict, init=False)
    """The plans of the latest chunk by seed and number of copies, which a search uses at every point."""

    def simulate(
        self,
        values: Mapping[str, Any],
        stream: str,
        copy_count: int,
        progress_callback: ProgressCallback = ignore_progress,
    ) -> TrialSamples:
        """Simulate `copy_count` copies of each subject, and return the measures that the agent produces.

        Args:
            values: Each parameter's exact values, broadcastable to copies × subjects. With another entry
                under `SPREAD_PREFIX` and its name, subjects vary around those values by that SD. All other
                parameters vary as in the protocol.
            stream: The name of the random stream. Equal streams have equal trials and noise.
            copy_count: The number of copies.
            progress_callback: Receives the completed fraction.
        """
        require_known_scales(self.data, self.protocol.declaration)
        shape = copy_count, len(self.data.subjects)
        chunk_count = min(copy_count, math.ceil(copy_count * len(self.data.trials) / _CHUNK_TRIALS))
        chunks = [
            (
                [stream, index, self.protocol.task_name, self._trials_hash],
                len(copies),
                {name: np.broadcast_to(value, shape)[copies].ravel() for name, value in values.items()},
            )
            for index, copies in enumerate(np.array_split(np.arange(copy_count), chunk_count))
        ]
        results = self.job.map_chunks(self._simulate_chunk, chunks, progress_callback)
        samples = {name: np.vstack([np.array(part[name], float) for part in results]) for name in results[0]}
        return {name: sample for name, sample in samples.items() if np.isfinite(sample).any()}

    def simulate_folds(self, values: Mapping[str, FloatArray], folds: IntArray, stream: str) -> TrialSamples:
        """Simulate each trial at the `values` (folds × copies × subjects) of its entry of `folds`."""
        fold_count, copy_count, subject_count = next(iter(values.values())).shape
        if self.protocol.goes_in_turn:  # A trial may depend on earlier ones, so each fold needs all trials.
            stacked = {name: column.reshape(-1, subject_count) for name, column in values.items()}
            return {
                name: np.choose(folds, sample.reshape(fold_count, copy_count, -1))
                for name, sample in self.simulate(stacked, stream, fold_count * copy_count).items()
            }
        unit_data, first_rows = self.data.split_subjects(folds)
        index = folds[first_rows], slice(None), self.data.subject_index[first_rows]
        unit_values = {name: column[index].T for name, column in values.items()}
        return replace(self, data=unit_data).simulate(unit_values, stream, copy_count)

    def _simulate_chunk(self, chunk: tuple[list[Any], int, dict[str, FloatArray]]) -> dict[str, FloatArray]:
        stream, copy_count, values = chunk
        seed = key_of(self.protocol.sections.seed, *stream) >> 1
        protocol = replace(self.protocol, sections=self.protocol.sections.model_copy(update={"seed": seed}))
        try:
            trials = simulate_study(protocol, self._make_subjects(protocol, copy_count, values)).trials
        except ArithmeticError as error:
            ranges = ", ".join(f"{name} from {x.min():.3g} to {x.max():.3g}" for name, x in values.items())
            raise InputError(
                f"The agent failed with {ranges}: {type(error).__name__}: {error}. Restrict its "
                "parameters to their valid range, as in Field(default=0.3, ge=0.01, le=2)."
            ) from error
        trials = trials.sort_values([*trials.columns.intersection([SESSION]), "trial"], ignore_index=True)
        return self._align_trials(FitData(trials, protocol.declaration, self.data.trial_rules), copy_count)

    def _make_subjects(
        self, protocol: Protocol, copy_count: int, values: Mapping[str, FloatArray]
    ) -> list[SimulatedSubject]:
        """Return the sessions of simulated subjects, of whom number i copies subject i modulo their count."""
        subject_count = len(self.data.subjects)
        key = protocol.sections.seed, min(copy_count, math.ceil(_CHUNK_PLANS / subject_count))
        if key not in self._latest_plans:
            self._latest_plans.clear()
            self._latest_plans[key] = make_matched_plans(protocol, self.data, key[1])
        plans = self._latest_plans[key]
        yokes = [self._make_yokes(sessions, index % subject_count) for index, sessions in enumerate(plans)]
        names = [name for name in values if not name.startswith(SPREAD_PREFIX)]
        spread = {name: sd for name, sd in protocol.spread.items() if name not in names}
        subjects = []
        for index in range(copy_count * subject_count):
            row = {name: float(column[index]) for name, column in values.items()}
            typical = {name: row.pop(name) for name in names}
            sds = spread | {name.removeprefix(SPREAD_PREFIX): sd for name, sd in row.items()}
            repetition, plan_index = divmod(index, len(plans))
            for plan, yoke in zip(plans[plan_index], yokes[plan_index], strict=True):
                slot = plan.slot + repetition * len(plans) * len(protocol.layout.groups)
                parameters = protocol.draw_parameters(slot, plan.session, typical, sds)
                subjects.append(SimulatedSubject(replace(plan, slot=slot), parameters, yoke))
        return subjects

    @cached_property
    def _trials_hash(self) -> str:
        """The part of a chunk that separates the noise and the checkpoints of the tasks of one job."""
        return hash_trials(self.data.trials)

    @cached_property
    def _trial_levels(self) -> pd.DataFrame:
        return get_trial_levels(self.data)

    def _make_yokes(self, plans: Sequence[Plan], subject_index: int) -> list[Yoke | None]:
        """Fix the adapted settings, such as a staircase's level, at those that the real subject received."""
        names = list(self.protocol.layout.adapted)
        if not names or not plans or not set(names) <= set(self.data.trials):
            return [None] * len(plans)
        levels = self._trial_levels.loc[self._trial_levels["subject"] == self.data.subjects[subject_index]]
        factors = [name for name in plans[0].trials[0].cell if name in levels and name not in names]
        settings = self.data.trials.loc[levels.index, names].astype(float)
        settings = settings.assign(
            **{name: settings[name].abs() for name in names if self.data.declaration.factor(name).signed}
        )
        pending: dict[tuple[Any, ...], list[Any]] = {}
        for cell, changes in zip(levels[factors].to_numpy(object), settings.to_dict("records"), strict=True):
            pending.setdefault(tuple(cell), []).append(changes)
        yokes: list[Yoke | None] = []
        for plan in plans:
            trials = [
                plan.adapted(trial, queue.pop(0))
                for trial in plan.trials
                if not trial.practice and (queue := pending.get(tuple(trial.cell[name] for name in factors)))
            ]
            yokes.append(Yoke("", plan.slot, trials, {}, plan.session))
        return yokes

    def _align_trials(self, simulated: FitData, copy_count: int) -> dict[str, FloatArray]:
        """Pair the k-th real trial of a subject and cell with the k-th trial of each copy in that cell."""
        data = self.data
        subject_count = len(data.subjects)
        subject_index = data.subject_index
        samples = {name: np.full((copy_count, len(data.trials)), np.nan) for name in data.effects}
        real_rows = self._trial_levels.index.to_numpy()
        simulated_rows = get_trial_levels(simulated).index.to_numpy()
        slots = simulated.trials["subject"].astype(int).to_numpy()[simulated_rows]
        cases = np.concatenate(
            [
                np.add.outer(subject_count * np.arange(copy_count), subject_index[real_rows]).ravel(),
                (slots - 1) // len(self.protocol.layout.groups),
            ]
        )
        for name in data.effects.keys() & simulated.effects.keys():
            real_trials, simulated_trials = (part.effects[name].prepared.trials for part in (data, simulated))
            keys = cases
            for factor in data.effects[name].stored_factors:
                if factor in simulated_trials and factor not in self.protocol.layout.adapted:
                    levels = real_trials[factor].cat.categories
                    real_codes = real_trials[factor].cat.codes.to_numpy()[real_rows]
                    codes = levels.get_indexer(pd.Index(simulated_trials[factor].astype(object)))
                    codes = np.concatenate([np.tile(real_codes, copy_count), codes[simulated_rows]])
                    keys = pd.factorize(keys * (len(levels) + 1) + codes + 1)[0]
            partners = _find_partners(*np.split(keys, [copy_count * len(real_rows)]))
            column = simulated.get_comparable_values(name, data).reindex(simulated_rows).to_numpy(float)
            samples[name][:, real_rows] = np.append(column, np.nan)[partners].reshape(copy_count, -1)
            has_data = np.bincount(subject_index, np.isfinite(data.observed[name]))[subject_index] > 0
            was_asked = data.trials[name].notna().to_numpy() | has_status(data.trials, "miss")
            samples[name][:, ~(has_data & was_asked)] = np.nan
        return samples


def _find_partners(keys: IntArray, candidate_keys: IntArray) -> IntArray:
    """Return, for the k-th occurrence of each key, the index of its k-th candidate, or −1 if it has none.

    If a key has too few candidates, they are used again from the first.
    """
    order = np.argsort(candidate_keys, kind="stable")
    first, stop = (np.searchsorted(candidate_keys[order], keys, side) for side in ("left", "right"))
    occurrence = pd.Series(keys).groupby(keys).cumcount().to_numpy()
    return np.append(order, -1)[np.where(stop > first, first + occurrence % np.maximum(stop - first, 1), -1)]
