"""Hierarchical Bayesian fitting of any simulator, by a likelihood that is learned from its simulations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...agent.population import convert_spread
from ...analysis.models.hierarchical.draws import HierarchyDraws
from ...analysis.models.hierarchical.parameters import GroupParameter, build_hierarchy
from ...analysis.models.hierarchical.result import HierarchicalFit
from ...analysis.models.hierarchical.sampling import draw_hierarchy, require_sampler, sample_hierarchy
from ...models.free_parameter import FreeParameter
from ...numerics import FloatArray, IntArray, key_of
from ...protocols.protocol import Protocol
from ...support.errors import InputError
from ...support.text_formatting import format_subjects
from ...support.workers import Executor
from ..cells import FOLD_COUNT, MIN_SUBJECTS, FitData
from ..design import describe_design, get_trial_levels
from ..hierarchy import HierarchyOptions, compute_subject_points, encode_posterior
from ..job import Job, ProgressCallback, ignore_progress
from ..result import EstimationResult
from .free_parameters import resolve_free_parameters
from .learned_likelihood import LearnedLikelihood
from .moments import count_fitted_trials, list_unproduced_warnings
from .predictor import SimulatedPredictor
from .self_checks import check_calibration, list_range_warnings
from .training import SIMULATION_RANGE, TrainingSet, UnitSimulator, simulate_training_set
from .trial_simulator import TrialSimulator

Task = tuple[FitData, Protocol]
_SIMULATION_FRACTION = 0.6
"""The approximate fraction of a fit's duration that its training simulations take."""
_REFIT_DRAWS, _REFIT_TUNE = 50, 50
_PARTICLE_COUNT = 1000


def fit_by_simulated_bayes(
    tasks: Sequence[Task],
    job: Job,
    progress_callback: ProgressCallback = ignore_progress,
    *,
    options: HierarchyOptions,
    free: Sequence[str] = (),
    simulations: int | None = None,
) -> list[EstimationResult]:
    """Sample one posterior from all `tasks` of the same subjects, and return its result for each task.

    Args:
        tasks: The trials of each task, with the result of `match_protocol_to_data`.
        job: The job that runs the simulations.
        progress_callback: Receives the completed fraction.
        options: The hierarchy and the number of draws.
        free: The parameters to fit. Defaults to those that the agent declares for any of the tasks.
        simulations: The number of simulated subjects from which the likelihood is learned.
    """
    require_sampler(draws=options.draws)
    if simulations is not None and not SIMULATION_RANGE[0] <= simulations <= SIMULATION_RANGE[1]:
        raise InputError(
            "--simulations must be from {:,} to {:,}, not {}.".format(*SIMULATION_RANGE, simulations)
        )
    units, simulator = make_unit_simulator(tasks, job, options, free)
    estimator = SimulatedBayes.train(
        simulator,
        units,
        options,
        simulations,
        lambda fraction: progress_callback(_SIMULATION_FRACTION * fraction),
    )
    posterior = estimator.sample_posterior(job.executor)
    progress_callback(0.8)

    parameters = simulator.parameters
    tables, flags = options.summarize(posterior, parameters)
    tables["calibration"], calibration_flags = check_calibration(
        estimator.training_set, estimator.likelihood, estimator.make_rng("calibration")
    )
    flags = [
        *list_range_warnings(estimator.training_set, units["subject"].tolist()),
        *calibration_flags,
        *flags,
    ]
    values = {
        name: float(value) for name, value in simulator.to_values(posterior.draws.typical_point).items()
    }
    subject_points = compute_subject_points(posterior, units)
    draws = _PredictiveDraws(estimator, posterior.draws)
    designs = "; and ".join(dict.fromkeys(describe_design(protocol) for _, protocol in tasks))
    description = (
        f"hierarchical Bayes, {options.describe()}. The likelihood of each subject's cell statistics was "
        "learned by neural ratio estimation (Durkan, Murray & Papamakarios, 2020) from "
        f"{len(estimator.training_set.points):,} simulated subjects{f', over {designs}' * bool(designs)}"
    )
    files = encode_posterior(posterior)
    results = []
    for index, (data, protocol) in enumerate(tasks):
        measures = list(estimator.training_set.samples[index])
        twins = {
            label: {name: getattr(protocol.parameters, name) for name in protocol.spread}
            | {
                name: float(x)
                for name, x in simulator.to_values(subject_points.loc[label].to_numpy()).items()
            }
            for label in data.subjects
        }
        results.append(
            EstimationResult(
                description=description,
                **count_fitted_trials(data, measures),
                parameters=posterior.group.rename(columns={"mean": "estimate"}).reset_index(),
                values=values,
                spread=_get_fitted_spread(protocol, parameters, posterior, values),
                twins=twins,
                tables=tables,
                flags=[
                    *flags,
                    *list_unproduced_warnings(name for name in data.effects if name not in measures),
                ],
                files=files,
                predictor=draws.make_predictor(index),
            )
        )
    return results


def make_unit_simulator(
    tasks: Sequence[Task], job: Job, options: HierarchyOptions, free: Sequence[str] = ()
) -> tuple[pd.DataFrame, UnitSimulator]:
    """Return a table with one row for each subject at each level of `by`, and these units' simulator."""
    parameters: dict[str, FreeParameter] = {}
    row_keys = []
    for data, protocol in tasks:
        options.require_columns(data)
        parameters |= {entry.name: entry for entry in resolve_free_parameters(protocol, free, data.effects)}
        row_keys.append(_get_unit_keys(data, options))
    if shared_names := [name for name in parameters if name in tasks[0][1].agent.shared]:
        raise InputError(
            f"The agent's {shared_names[0]} cannot differ between subjects, so it can only be fitted by "
            "least squares. Omit --bayes and --share none."
        )
    keys = pd.concat(row_keys, ignore_index=True)
    unit_index = keys.groupby(["subject", *options.factors], sort=False).ngroup().to_numpy()
    simulators, unit_indices = [], []
    for (data, protocol), rows in zip(
        tasks, np.split(unit_index, np.cumsum([*map(len, row_keys)])), strict=False
    ):
        unit_data, first_rows = data.split_subjects(rows)
        simulators.append(TrialSimulator(protocol, unit_data, job))
        unit_indices.append(rows[first_rows])
    units = keys.groupby(unit_index).first()
    return units, UnitSimulator(simulators, unit_indices, list(parameters.values()))


def _get_unit_keys(data: FitData, options: HierarchyOptions) -> pd.DataFrame:
    """Return the columns that define each trial's unit. A trial that is not fitted joins a neighbor's."""
    keys = data.trials[options.columns].astype(object)
    planned = keys.loc[get_trial_levels(data).index]
    for name in options.factors:
        if labels := planned["subject"][planned[name].isna()].unique().tolist():
            raise InputError(f"--by: '{name}' has no level in some trials of {format_subjects(labels)}.")
    return data.fill_from_neighbors(planned).assign(subject=keys["subject"]).fillna(planned.iloc[0])


def _get_fitted_spread(
    protocol: Protocol,
    parameters: Sequence[FreeParameter],
    posterior: HierarchicalFit,
    values: dict[str, float],
) -> dict[str, float]:
    sds = posterior.spread["mean"]
    return {name: sd for name, sd in protocol.spread.items() if name not in values} | {
        parameter.name: convert_spread(
            protocol.parameters, parameter, values[parameter.name], sds[parameter.name]
        )
        for parameter in parameters
        if parameter.name in sds
    }


@dataclass(frozen=True, eq=False)
class SimulatedBayes:
    """A learned likelihood of the units' statistics, with the hierarchy that is placed on it."""

    training_set: TrainingSet
    likelihood: LearnedLikelihood
    units: pd.DataFrame
    options: HierarchyOptions
    parameters: Sequence[GroupParameter]
    seed: int

    @classmethod
    def train(
        cls,
        simulator: UnitSimulator,
        units: pd.DataFrame,
        options: HierarchyOptions,
        simulations: int | None = None,
        progress_callback: ProgressCallback = ignore_progress,
    ) -> "SimulatedBayes":
        """Simulate `simulations` units, and learn their likelihood."""
        parameters = options.make_group_parameters(simulator.parameters)
        if units["subject"].nunique() == 1:  # The group and its only subject cannot be told apart.
            parameters = [
                replace(entry, sd=np.hypot(entry.sd, entry.spread or 0), spread=None) for entry in parameters
            ]
        hierarchy = build_hierarchy(units, parameters, options.by, options.covariates)
        seed = simulator.tasks[0].protocol.sections.seed
        rng = np.random.default_rng(key_of(seed, "training"))
        count = simulations or simulator.default_count
        training_set = simulate_training_set(simulator, hierarchy.unit_priors, count, rng, progress_callback)
        likelihood = training_set.train(rng)
        limits = zip(parameters, likelihood.points.low, likelihood.points.high, strict=True)
        parameters = [replace(entry, low=low, high=high) for entry, low, high in limits]
        return cls(training_set, likelihood, units, options, parameters, seed)

    @cached_property
    def observed(self) -> FloatArray:
        """The statistics of the real units."""
        return self.training_set.simulator.summarize(self.training_set.observed)

    def make_rng(self, *stream: str | int) -> np.random.Generator:
        """Return the random number generator of the name `stream`."""
        return np.random.default_rng(key_of(self.seed, *stream))

    @cached_property
    def start(self) -> FloatArray:
        """The posterior mean of each real unit under the last round's proposal."""
        particles = self.training_set.particles[:_PARTICLE_COUNT]
        return self.likelihood.compute_weights(self.observed, particles) @ particles

    def sample_posterior(self, executor: Executor) -> HierarchicalFit:
        """Sample the posterior of the real units, with the chains on `executor`."""
        return sample_hierarchy(
            None,
            self.units,
            self.parameters,
            with_gradient=self.likelihood.condition(self.observed),
            start=self.start,
            seed=self.seed,
            executor=executor,
            **self.options.sampler_options,
        )


@dataclass(frozen=True, eq=False)
class _PredictiveDraws:
    """The parameters from which each task's predictions are simulated, as copies × units × parameters."""

    estimator: SimulatedBayes
    posterior: HierarchyDraws

    @cached_property
    def _unit_folds(self) -> IntArray:
        return pd.factorize(self.estimator.units["subject"])[0] % FOLD_COUNT

    @cached_property
    def _new_subjects(self) -> FloatArray:
        """Draws of each unit from the population that is fitted without its subject's fold."""
        estimator, folds = self.estimator, self._unit_folds
        points = np.empty((_PARTICLE_COUNT, len(folds), len(estimator.parameters)))
        for fold in np.unique(folds):
            likelihood = estimator.likelihood.condition(estimator.observed, folds != fold)
            refit = draw_hierarchy(
                self.posterior.hierarchy,
                likelihood,
                estimator.start,
                1,
                _REFIT_DRAWS,
                _REFIT_TUNE,
                estimator.seed,
            )
            draws = refit.draw_new_subjects(len(points), estimator.make_rng("new subjects", fold))
            points[:, folds == fold] = draws[:, folds == fold]
        return points

    @cached_property
    def _weights_without_trials(self) -> FloatArray:
        """The weights of `_new_subjects` given all but one fold of a unit's trials: units × folds × draws."""
        likelihood, statistics = self.estimator.training_set.train_without_folds(
            self.estimator.make_rng("folds")
        )
        return np.array(
            [
                likelihood.compute_weights(statistics[:, unit], self._new_subjects[:, unit])
                for unit in range(len(self._unit_folds))
            ]
        )

    def _draw_without_trials(self, fold: int, copy_count: int) -> FloatArray:
        thresholds = self._weights_without_trials[:, fold, :-1].cumsum(axis=1)
        uniforms = self.estimator.make_rng("held-out trials", fold).random((copy_count, len(thresholds), 1))
        return self._new_subjects[(thresholds < uniforms).sum(axis=2), np.arange(len(thresholds))]

    def make_predictor(self, task_index: int) -> SimulatedPredictor:
        """Return the predictor of one task."""
        simulator = self.estimator.training_set.simulator
        task = simulator.tasks[task_index]
        has_population = self.estimator.units["subject"].nunique() >= MIN_SUBJECTS

        def get_values(points: FloatArray) -> dict[str, Any]:
            return simulator.to_values(points[:, simulator.unit_indices[task_index]])

        def draw_replicates(copy_count: int) -> dict[str, Any]:
            rng = self.estimator.make_rng("replicates")
            # Few subjects do not determine a population, and adapted stimuli suit only their own subject.
            if has_population and not task.protocol.layout.adapted:
                return get_values(self.posterior.draw_new_subjects(copy_count, rng))
            return get_values(rng.choice(self.posterior.get_unit_points(copy_count), copy_count))

        return SimulatedPredictor(
            task,
            draw_replicates,
            (lambda copy_count: get_values(self._new_subjects[:copy_count])) if has_population else None,
            lambda fold, copy_count: get_values(self._draw_without_trials(fold, copy_count)),
            is_precise=True,
        )
