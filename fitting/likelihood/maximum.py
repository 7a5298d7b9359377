"""Maximum-likelihood optimization of candidate models, and their comparison on the same trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from ...analysis.result import compute_information_criteria
from ...dataset.fit_record import ComparedModel
from ...numerics import BoolArray, FloatArray, IntArray, Minimum, key_of, minimise_by_unit
from ..cells import FOLD_COUNT, compute_sum_standard_error
from ..diagnostics import is_at_bound
from ..job import Job, ProgressCallback, ignore_progress
from ..predictive import assign_stratified_folds
from .candidates import CandidateModel
from .gradient import make_penalized_cost

COARSE_TOLERANCE = 5e-3
_FINE_TOLERANCE = 2e-4
"""The optimizer's tolerances, in log-likelihood per unit."""


@dataclass(frozen=True, eq=False)
class LikelihoodMaximum:
    """The maximum-likelihood point of one candidate model.

    Attributes:
        candidate: The fitted model.
        point: The estimates, units × parameters.
        converged: Whether the optimizer converged.
        fold_points: The estimates with each fold of the trials held out.
        held_out: Each trial's log-likelihood at the point that was fitted without its fold.
    """

    candidate: CandidateModel
    point: FloatArray
    converged: bool
    fold_points: FloatArray
    held_out: FloatArray

    @cached_property
    def log_likelihood(self) -> float:
        """The total log-likelihood of all trials."""
        return float(self.candidate.compute_log_likelihoods(self.point).sum())

    @property
    def at_bound(self) -> BoolArray:
        """A mask of the elements of `point` that are at a bound."""
        low, high = self.candidate.bounds
        return is_at_bound(self.point, low, high)


def sum_by_subject(candidate: CandidateModel, scores: FloatArray) -> FloatArray:
    """Sum `scores` by subject, or return them unchanged if there are too few subjects for an SE."""
    subject = pd.factorize(candidate.likelihood.data.trials["subject"])[0]
    return np.asarray(np.bincount(subject, scores), float) if subject.max() >= 4 else scores


def find_local_maximum(
    candidate: CandidateModel,
    start: FloatArray,
    tolerance: float = _FINE_TOLERANCE,
    trial_mask: BoolArray | bool = True,
) -> Minimum:
    """Maximize the penalized log-likelihood of the trials in `trial_mask`, beginning at `start`."""
    unit = candidate.likelihood.data.unit
    trial_counts = np.bincount(unit)

    def compute_costs(point: FloatArray) -> FloatArray:
        return (
            np.where(trial_mask, -candidate.compute_log_likelihoods(point), 0.0)
            + (candidate.compute_penalties(point) / trial_counts)[unit]
        )

    low, high = candidate.bounds
    objective = make_penalized_cost(candidate, trial_mask)
    return minimise_by_unit(
        compute_costs, unit, start, low, high, candidate.shared, tolerance=tolerance, with_gradient=objective
    )


def maximize_from_starts(candidate: CandidateModel, starts: Sequence[FloatArray]) -> Minimum:
    """Optimize from each of `starts`, keep each unit's best unshared parameters, and refine the result."""
    results = [find_local_maximum(candidate, start, COARSE_TOLERANCE) for start in starts]
    best = min(results, key=lambda result: result.cost).point
    points = np.where(candidate.shared, best, [result.point for result in results])
    choice = np.argmax([candidate.compute_objective(point) for point in points], axis=0)
    return find_local_maximum(candidate, points[choice, np.arange(len(choice))])


def _maximize_family(
    families: Sequence[Sequence[CandidateModel]], family: int
) -> list[tuple[FloatArray, bool]]:
    """Fit each form of a family, starting from the previous form's maximum.

    The additional parameters start both at their prior's center and at the top of their plausible range.
    """
    results = []
    starts = families[family][0].likelihood.starts()
    for form_index, candidate in enumerate(families[family]):
        if form_index:
            previous_values = families[family][form_index - 1].to_parameter_values(results[-1][0])
            upper_values = {
                parameter.name: parameter.plausible_range[1] for parameter in candidate.likelihood.parameters
            }
            starts = [previous_values, upper_values | previous_values]
        result = maximize_from_starts(candidate, [candidate.to_point(start) for start in starts])
        results.append((result.point, result.converged))
    return results


def assign_folds(candidate: CandidateModel, seed: int) -> IntArray:
    """Return a random fold for each trial, stratified by subject and condition."""
    likelihood = candidate.likelihood
    return assign_stratified_folds(likelihood.data.trials, likelihood.conditions, key_of(seed, "folds"))


def _refit_without_fold(
    candidates: Sequence[CandidateModel], points: Sequence[FloatArray], folds: IntArray, chunk: Sequence[int]
) -> FloatArray:
    index, fold = chunk
    return find_local_maximum(candidates[index], points[index], trial_mask=folds != fold).point


def maximize_all(
    families: Sequence[Sequence[CandidateModel]],
    seed: int,
    job: Job,
    progress_callback: ProgressCallback = ignore_progress,
) -> list[LikelihoodMaximum]:
    """Fit each model to all trials, and again with each fold held out.

    Args:
        families: The forms of each model, simplest first.
        seed: The seed of the fold assignment.
        job: The job that runs the optimizations.
        progress_callback: Receives the completed fraction.

    Returns:
        The maxima, in the order of the families and their forms.
    """
    candidates = [candidate for family in families for candidate in family]
    results = job.map_chunks(
        partial(_maximize_family, families),
        range(len(families)),
        lambda fraction: progress_callback(fraction / 2),
    )
    results = [result for family in results for result in family]
    points = [np.array(point) for point, _ in results]

    folds = assign_folds(candidates[0], seed)
    chunks = [(index, fold) for index in range(len(candidates)) for fold in range(FOLD_COUNT)]
    refit = partial(_refit_without_fold, candidates, points, folds)
    refits = job.map_chunks(refit, chunks, lambda fraction: progress_callback(0.5 + fraction / 2))
    maxima = []
    for index, candidate in enumerate(candidates):
        fold_points = np.array(refits[index * FOLD_COUNT : (index + 1) * FOLD_COUNT])
        held_out = np.choose(folds, [candidate.compute_log_likelihoods(point) for point in fold_points])
        maxima.append(LikelihoodMaximum(candidate, points[index], results[index][1], fold_points, held_out))
    return maxima


def compare_maxima(maxima: Sequence[LikelihoodMaximum]) -> tuple[ComparedModel, ...]:
    """Return the information criteria and the held-out score of each of `maxima`."""
    best = max(maxima, key=lambda maximum: maximum.held_out.sum())
    models = []
    for maximum in maxima:
        score_differences = sum_by_subject(best.candidate, best.held_out - maximum.held_out)
        models.append(
            ComparedModel(
                model=maximum.candidate.label,
                agent=maximum.candidate.agent,
                n_parameters=maximum.candidate.n_parameters,
                log_likelihood=maximum.log_likelihood,
                **compute_information_criteria(
                    maximum.log_likelihood, maximum.candidate.n_parameters, len(maximum.held_out)
                ),
                held_out=maximum.held_out.sum(),
                held_out_se=np.nan if maximum is best else compute_sum_standard_error(score_differences),
                converged=maximum.converged,
            )
        )
    return tuple(models)
