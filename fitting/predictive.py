"""Samples from a fitted model's predictive distributions, on which its check and its scores are based."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from ..numerics import FloatArray, IntArray, key_of
from .cells import FOLD_COUNT, FitData

TrialSamples = Mapping[str, FloatArray]
"""For each predicted measure, an array of copies × rows of `FitData.trials`.

It is screened like `FitData.observed`, so an excluded or missing value is NaN. Copies are independent, and
within a copy all trials of a subject come from one draw of that subject's parameters.
"""


class Predictor(ABC):
    """The predictive distributions of a fit. The estimator chooses the number of copies that it samples."""

    @abstractmethod
    def sample_replicates(self) -> TrialSamples:
        """Return replications of the study with new subjects, from the model that was fitted to all data."""

    @abstractmethod
    def sample_held_out_subjects(self) -> TrialSamples | None:
        """Predict each trial from a fit without its fold of `assign_subject_folds`; None for few subjects."""

    @abstractmethod
    def sample_held_out_trials(self) -> TrialSamples | None:
        """Predict each trial from a fit without its fold of the subject's trials; None if unavailable."""


def assign_subject_folds(data: FitData) -> IntArray:
    """Return the fold of each trial's subject."""
    return data.subject_index % FOLD_COUNT


def assign_trial_folds(data: FitData) -> IntArray:
    """Return a fold for each trial, stratified by subject and cell. It depends only on the data."""
    factors = {name for effects in data.effects.values() for name in effects.stored_factors}
    return assign_stratified_folds(data.trials, sorted(factors), key_of("folds"))


def assign_stratified_folds(trials: pd.DataFrame, factors: Iterable[str], seed: int) -> IntArray:
    """Return a random fold for each of `trials`, stratified by subject and by those `factors` that it has."""
    keys = ["subject", *(name for name in factors if name in trials)]
    cell = trials.groupby(keys, dropna=False, observed=True).ngroup().to_numpy()
    order = np.lexsort((np.random.default_rng(seed).random(len(cell)), cell))
    return np.argsort(order) % FOLD_COUNT


def screen_samples(data: FitData, columns: Mapping[str, FloatArray]) -> TrialSamples:
    """Apply the trial exclusion rules of `data` to sampled `columns`, each of shape copies × trials."""
    copy_count = len(next(iter(columns.values())))
    copies = data.trials.iloc[np.tile(np.arange(len(data.trials)), copy_count)].reset_index(drop=True)
    labels = np.add.outer(np.arange(copy_count) * len(data.subjects), data.subject_index).ravel().astype(str)
    sampled = {name: pd.array(values.ravel(), "Float64") for name, values in columns.items()}
    sampled = {
        name: values.astype("boolean" if pd.api.types.is_bool_dtype(copies[name]) else float)
        for name, values in sampled.items()
        if name in copies
    }
    observed = FitData(copies.assign(subject=labels, **sampled), data.declaration, data.trial_rules).observed
    return {name: observed[name].reshape(copy_count, -1) for name in columns if name in observed}
