"""The simulations from which the likelihood of each subject's statistics is learned, in two rounds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...models.free_parameter import FreeParameter
from ...numerics import FloatArray, IntArray, key_of
from ...support.prior import Prior, stack_priors
from ..cells import FOLD_COUNT
from ..job import ProgressCallback, ignore_progress
from ..predictive import TrialSamples, assign_trial_folds
from .learned_likelihood import LearnedLikelihood
from .moments import make_no_measure_error
from .summaries import summarize_subjects
from .trial_simulator import TrialSimulator

SIMULATION_RANGE = 1000, 1_000_000
"""The limits of the number of simulated subjects."""
_DEFAULT_SIMULATION_RANGE = 3000, 8000
_DEFAULT_TRIAL_BUDGET = 600_000
_MIN_DEFAULT_COPIES = 100
"""The networks' error is the same for all units, so it must shrink with the group's standard error."""
_FIRST_ROUND_FRACTION = 0.3
_PROPOSAL_INFLATION = 1.2
"""The factor by which each round's proposal is wider than the distribution that it must cover."""
_TEMPERING = 0.7
"""The power of the first round's rough likelihood, which keeps the second round's proposal wide."""
_PARTICLE_COUNT = 8000
_MAX_WEIGHTED_SUBJECTS = 500
_HELD_OUT_COUNT = 500


@dataclass(frozen=True, eq=False)
class UnitSimulator:
    """A simulator of all tasks of each unit: a subject, or a subject in one condition.

    Attributes:
        tasks: For each task, a simulator whose subjects are units.
        unit_indices: For each task, the index of each of its units among all units.
        parameters: The columns of a point, which is on the parameters' scales.
    """

    tasks: Sequence[TrialSimulator]
    unit_indices: Sequence[IntArray]
    parameters: Sequence[FreeParameter]

    @property
    def unit_count(self) -> int:
        """The number of units in all tasks together."""
        return int(max(indices.max() for indices in self.unit_indices)) + 1

    @property
    def default_count(self) -> int:
        """The default number of simulated units, which is lower for long sessions and higher for many."""
        trials_per_unit = sum(len(task.data.trials) for task in self.tasks) / self.unit_count
        count = int(np.clip(_DEFAULT_TRIAL_BUDGET / trials_per_unit, *_DEFAULT_SIMULATION_RANGE))
        return min(max(count, _MIN_DEFAULT_COPIES * self.unit_count), SIMULATION_RANGE[1])

    def to_values(self, points: FloatArray) -> dict[str, Any]:
        """Convert `points`, with the parameters along the last axis, to agent parameters within bounds."""
        return {
            parameter.name: np.clip(parameter.from_scale(points[..., index]), parameter.low, parameter.high)
            for index, parameter in enumerate(self.parameters)
        }

    def simulate(
        self, points: FloatArray, stream: str, progress_callback: ProgressCallback = ignore_progress
    ) -> list[TrialSamples]:
        """Simulate each task at `points`, which are copies × units × parameters."""
        values = self._draw_common_parameters(points.shape[:2], stream) | self.to_values(points)
        return [
            task.simulate(
                {name: column[:, indices] for name, column in values.items()},
                stream,
                len(points),
                lambda fraction, index=index: progress_callback((index + fraction) / len(self.tasks)),
            )
            for index, (task, indices) in enumerate(zip(self.tasks, self.unit_indices, strict=True))
        ]

    def _draw_common_parameters(self, shape: tuple[int, ...], stream: str) -> dict[str, FloatArray]:
        """Draw the parameters that vary alike in several tasks, so that a unit has one value in all."""
        first, *others = (task.protocol for task in self.tasks)
        spread = {
            name: sd
            for name, sd in first.spread.items()
            if others
            and not any(protocol.sections.agent.groups for protocol in (first, *others))
            and all(other.spread.get(name) == sd for other in others)
            and all(getattr(other.parameters, name) == getattr(first.parameters, name) for other in others)
        }
        slots = range(math.prod(shape) if spread else 0)
        agents = [first.draw_parameters(key_of(stream, slot), None, {}, spread) for slot in slots]
        return {name: np.reshape([getattr(agent, name) for agent in agents], shape) for name in spread}

    def summarize(
        self, samples: Sequence[TrialSamples], held_out_folds: IntArray | None = None
    ) -> FloatArray:
        """Return the statistics of all tasks, with one row for each copy of each unit.

        `held_out_folds` has one fold of `assign_trial_folds` for each copy, whose trials are then ignored.
        """
        parts = []
        for task, indices, task_samples in zip(self.tasks, self.unit_indices, samples, strict=True):
            if held_out_folds is not None:
                is_held_out = held_out_folds[:, None] == assign_trial_folds(task.data)
                task_samples = {name: np.where(is_held_out, np.nan, x) for name, x in task_samples.items()}
            for summary in summarize_subjects(task.protocol, task.data, task_samples).values():
                parts.append(np.zeros((len(summary), self.unit_count, summary.shape[2])))
                parts[-1][:, indices] = summary
        return np.concatenate(parts, axis=2).reshape(-1, sum(part.shape[2] for part in parts))

    def describe_statistics(self, samples: Sequence[TrialSamples]) -> list[str]:
        """Return a description of each column of `summarize`."""
        return [
            description + f" in the task {task.protocol.task_name}" * (len(self.tasks) > 1)
            for task, task_samples in zip(self.tasks, samples, strict=True)
            for description, summary in summarize_subjects(task.protocol, task.data, task_samples).items()
            for _ in range(summary.shape[2])
        ]


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Simulated copies of all units. Rows are ordered by copy, and the last rows are not trained on.

    Attributes:
        simulator: The simulator of the units.
        points: The parameters of each row, within their bounds.
        samples: The simulated trials of each task.
        particles: A sample from the distribution of the held-out rows' `points`.
    """

    simulator: UnitSimulator
    points: FloatArray
    samples: Sequence[TrialSamples]
    particles: FloatArray

    @cached_property
    def statistics(self) -> FloatArray:
        """The statistics of each row."""
        return self.simulator.summarize(self.samples)

    @property
    def training_count(self) -> int:
        """The number of rows that are trained on."""
        return len(self.points) - min(_HELD_OUT_COUNT, len(self.points) // 5)

    @cached_property
    def observed(self) -> list[TrialSamples]:
        """The real trials of each task as one copy, in the measures that the agent produces."""
        return [
            {name: task.data.observed[name][None] for name in samples}
            for task, samples in zip(self.simulator.tasks, self.samples, strict=True)
        ]

    def train(self, rng: np.random.Generator) -> LearnedLikelihood:
        """Learn the likelihood of all trials of a unit."""
        count = self.training_count
        return LearnedLikelihood.train(self.points[:count], self.statistics[:count], rng)

    def train_without_folds(self, rng: np.random.Generator) -> tuple[LearnedLikelihood, FloatArray]:
        """Learn the likelihood of a unit's trials but one fold. Also return the real statistics by fold."""
        simulator = self.simulator
        folds = np.arange(len(self.points) // simulator.unit_count) % FOLD_COUNT
        likelihood = LearnedLikelihood.train(self.points, simulator.summarize(self.samples, folds), rng, 1)
        statistics = simulator.summarize(self.observed, np.arange(FOLD_COUNT))
        return likelihood, statistics.reshape(FOLD_COUNT, simulator.unit_count, -1)


def simulate_training_set(
    simulator: UnitSimulator,
    priors: Sequence[Prior],
    count: int,
    rng: np.random.Generator,
    progress_callback: ProgressCallback = ignore_progress,
) -> TrainingSet:
    """Simulate about `count` units: first from `priors`, and then around the real units' rough posteriors."""
    unit_count = simulator.unit_count
    bounds = np.transpose([parameter.scaled_bounds for parameter in simulator.parameters])
    first_count, second_count = (
        math.ceil(count * fraction / unit_count) * unit_count
        for fraction in (_FIRST_ROUND_FRACTION, 1 - _FIRST_ROUND_FRACTION)
    )

    def simulate(
        proposals: FloatArray, row_count: int, stream: str, start: float, stop: float
    ) -> TrainingSet:
        points, particles = np.split(np.clip(proposals, *bounds), [row_count])
        samples = simulator.simulate(
            points.reshape(-1, unit_count, len(priors)),
            stream,
            lambda fraction: progress_callback(start + fraction * (stop - start)),
        )
        return TrainingSet(simulator, points, samples, particles)

    centers, sds = stack_priors(priors)
    noise = rng.normal(size=(3, first_count + _PARTICLE_COUNT, len(priors)))
    spreads = np.array([prior.spread or 0.0 for prior in priors])
    proposals = centers + _PROPOSAL_INFLATION * (sds * noise[0] + spreads * noise[1] * noise[2])
    first = simulate(proposals, first_count, "first round", 0, _FIRST_ROUND_FRACTION)
    if not all(first.samples):
        measures = next(
            task.data.effects for task, x in zip(simulator.tasks, first.samples, strict=True) if not x
        )
        raise make_no_measure_error(measures)

    rough = LearnedLikelihood.train(first.points, first.statistics, rng, 1)
    observed = rng.permutation(simulator.summarize(first.observed))[:_MAX_WEIGHTED_SUBJECTS]
    weights = rough.compute_weights(observed, first.particles, _TEMPERING).mean(axis=0)
    covariance = np.atleast_2d(np.cov(first.particles.T, aweights=weights, ddof=0)) + np.diag((sds / 20) ** 2)
    proposals = rng.multivariate_normal(
        weights @ first.particles, _PROPOSAL_INFLATION**2 * covariance, second_count + _PARTICLE_COUNT
    )
    second = simulate(proposals, second_count, "second round", _FIRST_ROUND_FRACTION, 1)
    samples = [
        {name: np.vstack([earlier[name], later[name]]) for name in earlier if name in later}
        for earlier, later in zip(first.samples, second.samples, strict=True)
    ]
    return TrainingSet(simulator, np.vstack([first.points, second.points]), samples, second.particles)
