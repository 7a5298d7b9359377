"""The predictive distributions of a fit by likelihood."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ...agent.likelihood import Population, YesNoLikelihood
from ...agent.population import get_field_bounds
from ...numerics import BoolArray, FloatArray, IntArray, key_of
from ...protocols.protocol import Protocol
from ..cells import FOLD_COUNT, MIN_SUBJECTS
from ..job import Job
from ..predictive import Predictor, TrialSamples, assign_subject_folds, screen_samples
from ..simulated.predictor import count_copies
from ..simulated.trial_simulator import SPREAD_PREFIX, TrialSimulator
from .candidates import CandidateModel, ScreenedTrials
from .group import GroupEstimate
from .maximum import LikelihoodMaximum, assign_folds, find_local_maximum

_SAMPLED_TRIAL_BUDGET = 100_000
_MIN_COPIES, _MAX_COPIES = 20, 200
_POPULATION_SIZE = 100
_EM_ITERATIONS = 50
_REFIT_TOLERANCE = 1e-3
"""The optimizer's tolerance for a refit with some subjects held out."""


@dataclass(frozen=True, eq=False)
class LikelihoodPredictor(Predictor):
    """A predictor that samples from the likelihood, or simulates the agent if the likelihood has no sampler.

    Attributes:
        screened: The fitted trials. Other trials are not predicted.
        candidate: The fitted model.
        simulator: The simulator of the protocol's agent.
        population: The fitted protocol's parameters, which supply those that the likelihood does not have.
        draw_units: Takes a mask of the units to fit, a number of copies and a generator, and returns draws
            of the units' points as copies × units × parameters. Only the rows of the mask are used.
        draw_without_trials: Takes a number of copies and a generator, and returns draws of the units' points
            without each fold of their trials, as folds × copies × units × parameters.
        by: The columns whose levels divide a subject into units.
    """

    screened: ScreenedTrials
    candidate: CandidateModel
    simulator: TrialSimulator
    population: Population
    draw_units: Callable[[BoolArray, int, np.random.Generator], FloatArray]
    draw_without_trials: Callable[[int, np.random.Generator], FloatArray]
    by: tuple[str, ...] = ()

    def sample_replicates(self) -> TrialSamples:
        rng = self._make_rng("replicate parameters")
        is_fitted = np.ones(self.candidate.unit_count, bool)
        copy_count = self._count_copies(is_held_out=False)
        # Few subjects do not determine a population, and adapted stimuli suit only their own subject.
        if len(self.screened.subjects) < MIN_SUBJECTS or self.simulator.protocol.layout.adapted:
            return self._sample(self.draw_units(is_fitted, copy_count, rng)[None], "replicates")
        return self._sample(self._draw_new_subjects(is_fitted, copy_count, rng)[None], "replicates")

    def sample_held_out_subjects(self) -> TrialSamples | None:
        folds = assign_subject_folds(self.screened.data)[self._units.index]
        if len(self.screened.subjects) < MIN_SUBJECTS or len(set(folds)) < 2:
            return None
        rng = self._make_rng("held-out subject parameters")
        points = np.empty((self._count_copies(), len(folds), len(self.candidate.shared)))
        for fold in np.unique(folds):
            points[:, folds == fold] = self._draw_new_subjects(folds != fold, len(points), rng)[
                :, folds == fold
            ]
        return self._sample(points[None], "held-out subjects")

    def sample_held_out_trials(self) -> TrialSamples:
        points = self.draw_without_trials(self._count_copies(), self._make_rng("held-out trial parameters"))
        return self._sample(points, "held-out trials")

    def sample_population(self, protocol: Protocol) -> TrialSamples | None:
        """Sample the agents of `protocol`; None if they must be simulated, since no point describes them."""
        candidate = self.candidate
        names = [name for name in candidate.parameter_names if hasattr(protocol.parameters, name)]
        center = candidate.to_point({})
        fields = candidate.to_agent_parameters(center[0])
        values = candidate.to_parameter_values(center[0])
        if not self._has_sampler or any(name not in names or fields[name] != values[name] for name in fields):
            return None
        agents = [
            protocol.draw_parameters(slot, None, {}, protocol.spread) for slot in range(_POPULATION_SIZE)
        ]
        pool = np.array(
            [candidate.to_point({name: getattr(agent, name) for name in names})[0] for agent in agents]
        )
        subject = pd.factorize(self._units["subject"])[0]
        draws = self._make_rng("population").integers(
            len(pool), size=(self._count_copies(), subject.max() + 1)
        )
        return self._sample(pool[draws[None, :, subject]], "population")

    @cached_property
    def _units(self) -> pd.DataFrame:
        """The first trial of each unit."""
        return self.screened.trials.iloc[np.unique(self.candidate.likelihood.data.unit, return_index=True)[1]]

    @cached_property
    def _has_sampler(self) -> bool:
        values = self.candidate.to_trial_values(self.candidate.to_point({}))
        return self.candidate.likelihood.sample(values, self._make_rng("probe")) is not None

    def _make_rng(self, stream: str) -> np.random.Generator:
        return np.random.default_rng(key_of(self.simulator.protocol.sections.seed, stream))

    def _count_copies(self, is_held_out: bool = True) -> int:
        if not self._has_sampler:
            return count_copies(self.screened.data, is_held_out)
        if is_held_out and not isinstance(self.candidate.likelihood, YesNoLikelihood):
            return _MIN_COPIES  # Only yes/no answers are both quick to sample and noisy to score.
        return min(max(_SAMPLED_TRIAL_BUDGET // len(self.screened.data.trials), _MIN_COPIES), _MAX_COPIES)

    def _draw_new_subjects(
        self, is_fitted: BoolArray, copy_count: int, rng: np.random.Generator
    ) -> FloatArray:
        """Draw each subject from a normal distribution with the mean and covariance of the fitted units.

        A new subject is a standard normal combination of the fitted subjects' deviations, which preserves
        the correlations between parameters and between the levels of `by`.
        """
        points = self.draw_units(is_fitted, copy_count, rng)
        subject = pd.factorize(self._units["subject"])[0]
        weights = rng.standard_normal((copy_count, subject.max() + 1, subject.max() + 1))
        level = self._units.groupby([np.zeros(len(subject)), *self.by], observed=True).ngroup().to_numpy()
        new_points = np.empty_like(points)
        for is_level in level == np.unique(level)[:, None]:
            is_source = is_fitted & is_level if (is_fitted & is_level).any() else is_fitted
            mean = points[:, is_source].mean(axis=1, keepdims=True)
            deviations = (points[:, is_source] - mean) / np.sqrt(max(is_source.sum() - 1, 1))
            new_points[:, is_level] = (
                mean + weights[:, subject[is_level]][..., subject[is_source]] @ deviations
            )
        return new_points

    def _sample(self, points: FloatArray, stream: str) -> TrialSamples:
        """Sample each trial at `points`, which are folds × copies × units × parameters.

        The first axis has length 1, or one element for each fold of the trials.
        """
        points = np.clip(points, *self.candidate.bounds)
        folds = assign_folds(self.candidate, self.simulator.protocol.sections.seed) % len(points)
        if not self._has_sampler:
            return self._simulate(points, folds, stream)
        data, rng = self.screened.data, self._make_rng(stream)
        by_fold = [self._sample_likelihood(fold_points, rng) for fold_points in points]
        samples = {}
        for name in by_fold[0]:
            samples[name] = np.full((points.shape[1], len(data.trials)), np.nan)
            samples[name][:, self.screened.trials.index] = np.choose(folds, [part[name] for part in by_fold])
        if all(name in data.effects and data.effects[name].measure.kind == "yes_no" for name in samples):
            # No exclusion rule depends on the value of such an answer.
            return {name: sample + 0 * data.observed[name] for name, sample in samples.items()}
        return screen_samples(data, samples)

    def _sample_likelihood(self, points: FloatArray, rng: np.random.Generator) -> dict[str, FloatArray]:
        likelihood = self.candidate.likelihood
        copies = [likelihood.sample(self.candidate.to_trial_values(point), rng) or {} for point in points]
        return {name: np.array([copy[name] for copy in copies], float) for name in copies[0]}

    def _simulate(self, points: FloatArray, folds: IntArray, stream: str) -> TrialSamples:
        """Simulate the screened trials, each of which has one of `folds`, with one agent for each unit."""
        data, rows = self.screened.data, self.screened.trials.index
        keys = pd.DataFrame({"unit": self.candidate.likelihood.data.unit, "fold": folds}, rows)
        units, folds = data.fill_from_neighbors(keys).fillna(0).to_numpy(np.int64).T
        unit_data, first_rows = data.split_subjects(units)
        points = points[:, :, units[first_rows]]
        fitted = self.candidate.to_agent_parameters(points)
        fields = type(self.simulator.protocol.parameters).model_fields
        values: dict[str, Any] = {
            name: np.clip(value, *get_field_bounds(fields[name]))
            for name, value in (self.population.parameters | dict(fitted)).items()
        }
        values |= {
            SPREAD_PREFIX + name: sd for name, sd in self.population.spread.items() if name not in fitted
        }
        values = {name: np.broadcast_to(value, points.shape[:-1]) for name, value in values.items()}
        samples = replace(self.simulator, data=unit_data).simulate_folds(values, folds, stream)
        is_screened = data.trials.index.isin(rows)
        return {name: np.where(is_screened, sample, np.nan) for name, sample in samples.items()}


def _refit_without_units(candidate: CandidateModel, start: FloatArray, is_fitted: BoolArray) -> FloatArray:
    if is_fitted.all() or not candidate.shared.any():
        return start
    return find_local_maximum(
        candidate, start, _REFIT_TOLERANCE, is_fitted[candidate.likelihood.data.unit]
    ).point


def _shrink_estimates(estimates: FloatArray, covariances: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the units' empirical Bayes means and covariances under a normal population, fitted by EM."""
    mean = estimates.mean(axis=0)
    between = np.atleast_2d(np.cov(estimates.T, bias=True))
    shrunk, remaining = estimates, covariances
    for _ in range(_EM_ITERATIONS):
        gain = np.linalg.solve(between + covariances, between[None]).mT
        shrunk = mean + np.einsum("uij,uj->ui", gain, estimates - mean)
        remaining = between - gain @ between
        mean = shrunk.mean(axis=0)
        between = np.atleast_2d(np.cov(shrunk.T, bias=True)) + remaining.mean(axis=0)
    return shrunk, remaining


def make_maximum_predictor(
    screened: ScreenedTrials,
    maximum: LikelihoodMaximum,
    group: GroupEstimate,
    population: Population,
    protocol: Protocol,
    job: Job,
) -> LikelihoodPredictor:
    """Return the predictor of a maximum-likelihood fit, whose population excludes the estimation error."""
    candidate = maximum.candidate
    unshared = np.flatnonzero(~candidate.shared)
    covariances = group.unit_covariance[:, unshared][:, :, unshared]

    def draw_units(is_fitted: BoolArray, copy_count: int, rng: np.random.Generator) -> FloatArray:
        point = _refit_without_units(candidate, maximum.point, is_fitted)
        points = np.tile(point, (copy_count, 1, 1))
        if len(unshared) and is_fitted.sum() >= MIN_SUBJECTS:
            shrunk, remaining = _shrink_estimates(point[is_fitted][:, unshared], covariances[is_fitted])
            variances, axes = np.linalg.eigh(remaining)
            noise = rng.standard_normal((copy_count, *shrunk.shape)) * np.sqrt(np.maximum(variances, 0))
            points[np.ix_(np.arange(copy_count), np.flatnonzero(is_fitted), unshared)] = shrunk + np.einsum(
                "uij,cuj->cui", axes, noise
            )
        return points

    return LikelihoodPredictor(
        screened,
        candidate,
        TrialSimulator(protocol, screened.data, job),
        population,
        draw_units,
        lambda copy_count, _: np.repeat(maximum.fold_points[:, None], copy_count, axis=1),
    )


def _draw_posterior_units(
    points: FloatArray, scores: FloatArray, is_fitted: BoolArray, copy_count: int, rng: np.random.Generator
) -> FloatArray:
    """Draw from the posterior `points`, shifted by the linear effect of removing the other units' data.

    That effect is minus the posterior covariance of a parameter with the removed log-likelihood, of which
    `scores` has one value for each draw and unit.
    """
    removed = scores[:, ~is_fitted].sum(axis=1)
    shift = np.tensordot(removed - removed.mean(), points, 1) / len(points)
    return points[rng.integers(len(points), size=copy_count)] - shift


def make_posterior_predictor(
    screened: ScreenedTrials,
    candidate: CandidateModel,
    points: FloatArray,
    by: tuple[str, ...],
    population: Population,
    protocol: Protocol,
    job: Job,
) -> tuple[LikelihoodPredictor, FloatArray]:
    """Return the predictor of the posterior draws `points`, and each trial's held-out log predictive density.

    One fold of a subject's trials is held out by importance sampling (Gelfand 1996). The folds are those of
    the maximum-likelihood fit, so that the two methods can be compared.
    """
    observations = candidate.likelihood.data
    subject = pd.factorize(observations.trials["subject"])[0]
    unit_subject = subject[np.unique(observations.unit, return_index=True)[1]]
    block = subject * FOLD_COUNT + assign_folds(candidate, protocol.sections.seed)
    weighted = np.full(len(block), -np.inf)
    log_weights, unit_scores = [], []
    for point in points:
        scores = candidate.compute_log_likelihoods(point)
        unit_scores.append(np.bincount(observations.unit, scores))
        log_weights.append(-np.bincount(block, scores, (subject.max() + 1) * FOLD_COUNT))
        weighted = np.logaddexp(weighted, scores + log_weights[-1][block])
    probabilities = np.transpose(special.softmax(log_weights, axis=0))

    def draw_without_trials(copy_count: int, rng: np.random.Generator) -> FloatArray:
        draws = np.array([rng.choice(len(points), copy_count, p=weights) for weights in probabilities])
        unit_draws = draws.reshape(-1, FOLD_COUNT, copy_count)[unit_subject]
        return points[unit_draws.transpose(1, 2, 0), np.arange(len(unit_subject))]

    predictor = LikelihoodPredictor(
        screened,
        candidate,
        TrialSimulator(protocol, screened.data, job),
        population,
        partial(_draw_posterior_units, points, np.array(unit_scores)),
        draw_without_trials,
        by,
    )
    return predictor, weighted - np.asarray(special.logsumexp(log_weights, axis=0))[block]
