"""The held-out losses of the statistical baselines, which predict trials without a model of the task."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from ..analysis.mixed.formula import parse_formula
from ..analysis.mixed.frame import build_model_frame
from ..analysis.mixed.model import MixedModel, fit_model
from ..dataset.fit_record import CELL_MEANS, GRAND_MEAN, MIXED_MODEL, HeldOutUnit
from ..numerics import BoolArray, FloatArray, IntArray
from ..support.errors import InputError
from .cells import FitData
from .predictive import assign_subject_folds, assign_trial_folds
from .scoring import ScoredOutcome, TrialLosses, TrialScorer, compute_crps, compute_empirical_crps

_MAX_LEVELS = 20
_BIN_COUNT = 10
"""The number of equally frequent bins of a numeric factor with more than `_MAX_LEVELS` levels."""
_NORMAL_QUANTILES = special.ndtri((np.arange(40) + 0.5) / 40)[:, None]
_RANDOM_EFFECTS = (" + (1 | subject) + (1 | subject:cell)", " + (1 | subject)", "")
"""The random effects of the mixed model. The first that the data identify are used."""
_NEWTON_ITERATIONS = 12


def compute_baseline_losses(
    scorer: TrialScorer, names: Collection[str]
) -> dict[tuple[str, HeldOutUnit], TrialLosses]:
    """Return the losses of each baseline, for held-out subjects and for held-out trials.

    With too few subjects to hold any out, the other trials take the role of the other subjects. The mixed
    model, which is slower, is fitted only to the outcomes in `names`.
    """
    data = scorer.data
    folds: dict[HeldOutUnit, IntArray] = {"trials": assign_trial_folds(data)}
    if not data.has_few_subjects:
        folds["subjects"] = assign_subject_folds(data)
    losses: dict[tuple[str, HeldOutUnit], dict[str, FloatArray]] = {}
    for name, outcome in scorer.outcomes.items():
        cells = _index_cells(data, outcome)
        pool_folds = folds.get("subjects", folds["trials"])
        grand_mean = _score_pools(outcome, 0 * cells, pool_folds, np.zeros(len(cells)))
        cell_means = _score_pools(outcome, cells, pool_folds, grand_mean)
        is_log = not outcome.is_binary and data.effects[outcome.measure].measure.kind == "response_time"
        table = pd.DataFrame({"value": outcome.values, "subject": data.subject_index, "cell": cells})
        score_fold = partial(
            _score_mixed_model, table, outcome, is_log and bool(np.nanmin(outcome.values) > 0)
        )
        for unit, unit_folds in folds.items():
            by_baseline = {GRAND_MEAN: grand_mean, CELL_MEANS: cell_means}
            if name in names:
                by_baseline[MIXED_MODEL] = cell_means.copy()
                for is_test in unit_folds == np.unique(unit_folds)[:, None]:
                    with suppress(InputError):  # Without variance in the cells, it equals `cell_means`.
                        by_baseline[MIXED_MODEL][is_test] = score_fold(is_test)
            for baseline, loss in by_baseline.items():
                losses.setdefault((baseline, unit), {})[name] = loss
    return dict(losses)


def _index_cells(data: FitData, outcome: ScoredOutcome) -> IntArray:
    """Return the index of each trial's combination of the factor levels of `outcome`."""
    effects = data.effects[outcome.measure]
    keys = [np.zeros(len(data.trials))]
    for name in effects.stored_factors:
        levels = effects.prepared.trials[name].reindex(data.trials.index).cat
        is_binned = len(levels.categories) > _MAX_LEVELS and effects.is_numeric(name)
        keys.append(
            np.ceil(
                np.asarray(_BIN_COUNT * levels.codes.rank(pct=True) if is_binned else levels.codes, float)
            )
        )
    return np.unique(np.column_stack(keys), axis=0, return_inverse=True)[1]


def _score_pools(outcome: ScoredOutcome, cells: IntArray, folds: IntArray, default: FloatArray) -> FloatArray:
    """Score each trial by the values of its cell in the other folds, or by `default` if there are none."""
    losses = np.where(outcome.is_scored, default, np.nan)
    for cell in np.unique(cells):
        rows = np.flatnonzero(outcome.is_scored & (cells == cell))
        for is_test in folds[rows] == np.unique(folds[rows])[:, None]:
            if not is_test.all():
                values = outcome.values[rows]
                losses[rows[is_test]] = compute_empirical_crps(values[~is_test], values[is_test])
    return losses


def _fit_mixed_model(training: pd.DataFrame, is_binary: bool) -> MixedModel:
    """Fit a mean for each cell, with as many of `_RANDOM_EFFECTS` as possible."""
    fixed = "value ~ 0 + factor(cell)" if training["cell"].nunique() > 1 else "value ~ 1"
    for random in _RANDOM_EFFECTS[training["cell"].nunique() < 2 :]:
        with suppress(InputError):
            formula = parse_formula(fixed + random)
            frame = build_model_frame(training, [formula])
            return fit_model(formula, frame, "binomial" if is_binary else "gaussian", True, "treatment")
    raise InputError("The values do not vary within cells.")


def _score_mixed_model(
    table: pd.DataFrame, outcome: ScoredOutcome, is_log: bool, is_test: BoolArray
) -> FloatArray:
    """Return the losses of the rows `is_test`, under a mixed model of the other rows of `table`."""
    training = table.loc[outcome.is_scored & ~is_test]
    limits = training["value"].min(), training["value"].max()
    if is_log:
        training = training.assign(value=np.log(training["value"]))
    estimates = _fit_mixed_model(training, outcome.is_binary).estimates
    cell_means = np.full(table["cell"].max() + 1, estimates.beta.mean())
    cell_means[np.unique(training["cell"])] = estimates.beta
    variances = {
        len(block.group): covariance.item()
        for block, covariance in zip(estimates.blocks, estimates.random_covariances, strict=True)
    }
    counts, sums = np.zeros((2, table["subject"].max() + 1, len(cell_means)))
    np.add.at(counts, (training["subject"], training["cell"]), 1)
    np.add.at(sums, (training["subject"], training["cell"]), training["value"])
    mean = variance = cell_means
    for _ in range(_NEWTON_ITERATIONS if outcome.is_binary else 1):
        fitted = special.expit(mean) if outcome.is_binary else mean
        weights = counts * (fitted * (1 - fitted) if outcome.is_binary else 1) / estimates.sigma**2
        scores = weights * (mean - cell_means) + (sums - counts * fitted) / estimates.sigma**2
        effects, variance = _condition_effects(weights, scores, variances.get(1, 0), variances.get(2, 0))
        step = cell_means + effects - mean
        mean = mean + (np.clip(step, -1, 1) if outcome.is_binary else step)
    test = table.loc[is_test]
    index = test["subject"], test["cell"]
    if outcome.is_binary:
        probability = special.expit(mean[index] + np.sqrt(variance[index]) * _NORMAL_QUANTILES).mean(axis=0)
        return (probability - outcome.values[is_test]) ** 2
    quantiles = mean[index] + np.sqrt(variance[index] + estimates.sigma**2) * _NORMAL_QUANTILES
    quantiles = np.clip(np.exp(quantiles) if is_log else quantiles, *limits)
    return compute_crps(quantiles, outcome.values[is_test], is_fair=False)


def _condition_effects(
    weights: FloatArray, scores: FloatArray, subject_variance: float, cell_variance: float
) -> tuple[FloatArray, FloatArray]:
    """Return the conditional mean and variance of each subject's intercept plus its deviation in each cell.

    `weights` is the precision of the residual of each subject and cell, and `scores` is its product with that
    residual. A subject without data has the prior.
    """
    shrinkage = 1 / (1 + cell_variance * weights)
    variance = subject_variance / (1 + subject_variance * (shrinkage * weights).sum(axis=1, keepdims=True))
    intercept = variance * (shrinkage * scores).sum(axis=1, keepdims=True)
    return shrinkage * (intercept + cell_variance * scores), shrinkage * (
        shrinkage * variance + cell_variance
    )
