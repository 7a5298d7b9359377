"""Simulation-based fitting of the group's parameters and their between-subject SDs."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...dataset.fit_record import MEAN
from ...numerics import BoolArray, FloatArray
from ...protocols.protocol import Protocol
from ..cells import (
    FOLD_COUNT,
    FitData,
    add_between_subject_sds,
    compute_column_means,
    compute_mean_covariance,
    compute_weight_matrix,
    group_indices,
    to_matrix,
)
from ..design import describe_design
from ..diagnostics import clip_correction, list_fit_warnings
from ..job import Job, ProgressCallback, ignore_progress
from ..predictive import assign_subject_folds, assign_trial_folds
from ..result import EstimationResult
from .free_parameters import list_diagnostics, resolve_free_parameters
from .moments import (
    SimulationCache,
    SpreadParameter,
    TargetStatistics,
    count_fitted_trials,
    list_unproduced_warnings,
    prepare_start,
)
from .predictor import SimulatedPredictor
from .search import solve_least_squares
from .trial_simulator import SPREAD_PREFIX, TrialSimulator

NO_INTERVALS_FLAG = "A least-squares fit by simulation has no intervals. Add --bayes to get them."
_MIN_SIMULATED_TRIALS = 400
"""The minimum trial count of one simulation. A smaller study is simulated in several copies."""
_MIN_RESAMPLE_COPIES = 4
"""The minimum number of copies of each subject in the final correction, which uses new noise."""


def fit_group(
    data: FitData,
    protocol: Protocol,
    job: Job,
    progress_callback: ProgressCallback = ignore_progress,
    *,
    free: Sequence[str] = (),
    spread: bool = True,
) -> EstimationResult:
    """Match the cell means of simulated subjects to those of `data`, and with `spread` also their SDs.

    Args:
        data: The trials to fit.
        protocol: The result of `match_protocol_to_data`.
        job: The job that runs the simulations.
        progress_callback: Receives the completed fraction.
        free: The parameters to fit. Defaults to those that the agent declares.
        spread: Whether to fit the between-subject SD of each free parameter that has one, if there are enough
            subjects.
    """
    parameters = resolve_free_parameters(protocol, free, data.effects)
    protocol, start = prepare_start(protocol, parameters)
    subject_count = len(data.subjects)
    statistics = data.compute_statistics()
    if spread and subject_count >= FOLD_COUNT:
        statistics |= add_between_subject_sds(
            {cell: values for cell, values in statistics.items() if len(values) >= FOLD_COUNT}
        )
        sds = {parameter.name: sd for parameter in parameters if (sd := protocol.spread.get(parameter.name))}
        parameters += [
            SpreadParameter(SPREAD_PREFIX + name, sd / 30, min(20 * sd, 10), parameter_name=name)
            for name, sd in sds.items()
        ]
        start = np.append(start, np.log(list(sds.values())))
    copy_count = math.ceil(
        max(protocol.sections.simulation.subjects / subject_count, _MIN_SIMULATED_TRIALS / len(data.trials))
    )
    cache = SimulationCache(
        TrialSimulator(protocol, data),
        "fit",
        copy_count,
        parameters,
        list(statistics),
        job,
        progress_callback,
        dict(protocol.spread),
    )
    initial_statistics = cache.simulate_points([start])[0]
    targets = TargetStatistics.from_statistics(statistics, data.case_index.max() + 1, initial_statistics)
    data_covariance = compute_mean_covariance(targets.observed)
    families = group_indices([cell[:2] for cell in targets.cells])
    weights = compute_weight_matrix(
        families,
        targets.means,
        data_covariance + compute_mean_covariance(initial_statistics[:, targets.mask]),
    )

    def compute_residuals(points: FloatArray) -> FloatArray:
        """Return the weighted residuals at `points`; a cell without simulated values counts as 0."""
        means = np.array(
            [compute_column_means(matrix[:, targets.mask]) for matrix in cache.simulate_points(points)]
        )
        return (np.nan_to_num(means) - targets.means) @ weights

    solution = solve_least_squares(compute_residuals, parameters, start)
    # Derivative of the point by the observed means.
    influence = solution.inverse_hessian @ solution.jacobian.T @ weights
    larger_cache = replace(
        cache,
        stream="more",
        copy_count=max(_MIN_RESAMPLE_COPIES, 2 * copy_count),
        progress_callback=ignore_progress,
    )
    solution_statistics, more_statistics = (
        entry.simulate_points([solution.point])[0][:, targets.mask] for entry in (cache, larger_cache)
    )
    pooled_statistics = np.vstack([solution_statistics, more_statistics])
    correction = influence @ np.nan_to_num(
        compute_column_means(solution_statistics) - compute_column_means(pooled_statistics)
    )
    row = solution.point + clip_correction(correction)
    values, sds = cache.to_agent_settings(row)
    diagnostics = list_diagnostics(protocol, parameters, solution.at_bound, solution.unidentified)
    flags = list_fit_warnings(diagnostics, data.subjects, converged=solution.converged)
    flags += list_unproduced_warnings(
        cell.measure for cell in statistics if cell not in targets.cells and cell.statistic == MEAN
    )
    estimates = cache.to_simulator_values(row)
    table = pd.DataFrame(
        [(entry.name, estimates[entry.name]) for entry in parameters], columns=["parameter", "estimate"]
    )
    return EstimationResult(
        description=f"weighted least squares on {len(targets.cells)} cell statistics "
        f"of {len(pooled_statistics)} "
        f"simulated subjects, with common random numbers, over {describe_design(protocol)}",
        **count_fitted_trials(data, (cell.measure for cell in targets.cells)),
        parameters=table.assign(low=np.nan, high=np.nan),
        values=values,
        spread=sds,
        tables={},
        flags=[*flags, NO_INTERVALS_FLAG],
        predictor=_make_predictor(TrialSimulator(protocol, data, job), cache, targets, row, influence),
    )


def _make_predictor(
    simulator: TrialSimulator,
    cache: SimulationCache,
    targets: TargetStatistics,
    row: FloatArray,
    influence: FloatArray,
) -> SimulatedPredictor:
    """Approximate each fit without a fold by one linear step from `row`.

    `influence` is the derivative of `row` with respect to the observed means.
    """
    data = simulator.data
    get_values = cache.to_simulator_values

    def refit_without(is_held_out: BoolArray) -> dict[str, float]:
        training = replace(data, trials=data.trials.loc[~is_held_out].reset_index(drop=True))
        cases = data.case_index[~is_held_out]
        statistics = add_between_subject_sds(training.compute_statistics(cases, data))
        means = compute_column_means(to_matrix(statistics, targets.cells, len(targets.observed)))
        return get_values(row + clip_correction(influence @ np.nan_to_num(means - targets.means)))

    def get_held_out_values(copy_count: int) -> dict[str, FloatArray]:
        folds = assign_subject_folds(data)
        refits = pd.DataFrame([refit_without(folds == fold) for fold in range(folds.max() + 1)])
        subject_rows = refits.iloc[np.arange(len(data.subjects)) % FOLD_COUNT]
        return {str(name): column.to_numpy() for name, column in subject_rows.items()}

    if not data.has_few_subjects:
        return SimulatedPredictor(simulator, lambda _: get_values(row), get_held_out_values)
    return SimulatedPredictor(
        simulator,
        lambda _: get_values(row),
        None,
        lambda fold, _: refit_without(assign_trial_folds(data) == fold),
    )
