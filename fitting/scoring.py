"""The proper scoring rule by which fits and baselines are compared: the CRPS of each held-out trial."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..dataset.fit_record import HeldOutUnit
from ..numerics import BoolArray, FloatArray, IntArray
from ..paradigms.conventions import CORRECT, RESPONSE_TIME
from .cells import FitData
from .predictive import Predictor, TrialSamples

MISS = "miss"
"""The name of the yes/no outcome that a trial of a response time task has no usable response."""
TrialLosses = Mapping[str, FloatArray]
"""For each outcome, the CRPS of each row of `FitData.trials`, with NaN where it is not scored."""
_MISS_REASONS = ("miss", "too_slow", "error", "outlier")
_MIN_BINARY_SPREAD = 0.05
"""The spread of a yes/no outcome with a rate of about 5%, so that a few rare events cannot dominate."""


def compute_crps(samples: FloatArray, observed: FloatArray, is_fair: bool = True) -> FloatArray:
    """Return the continuous ranked probability score of each column of `samples`, ignoring NaN samples.

    The fair estimator (Ferro 2014) is unbiased for the distribution from which two or more samples were
    drawn. Otherwise the samples are themselves the distribution. A column without samples gives NaN.
    """
    ordered = np.sort(samples, axis=0)
    counts = np.isfinite(ordered).sum(axis=0)
    weights = 2 * np.arange(len(ordered))[:, None] + 1 - counts
    half_difference = np.nansum(weights * ordered, axis=0) / np.maximum(counts * (counts - is_fair), 1)
    distance = np.nansum(np.abs(ordered - observed), axis=0) / np.maximum(counts, 1)
    return np.where((counts > 0) & np.isfinite(observed), distance - half_difference, np.nan)


def compute_empirical_crps(pool: FloatArray, observed: FloatArray) -> FloatArray:
    """Return the CRPS of the empirical distribution of `pool` for each of `observed`."""
    pool = np.sort(pool)
    count = len(pool)
    sums = np.append(0, pool.cumsum())
    below = np.searchsorted(pool, observed)
    distance = ((2 * below - count) * observed + sums[-1] - 2 * sums[below]) / count
    return distance - (2 * np.arange(count) + 1 - count) @ pool / count**2


@dataclass(frozen=True, eq=False)
class ScoredOutcome:
    """One scored variable.

    Attributes:
        measure: The measure whose samples predict it, and whose factors define its cells.
        values: Its value in each row of `FitData.trials`, with NaN in a row that is not scored.
        is_binary: Whether its values are 0 and 1, in which case the CRPS is the Brier score.
    """

    measure: str
    values: FloatArray
    is_binary: bool

    @cached_property
    def is_scored(self) -> BoolArray:
        """A mask of the scored rows."""
        return np.isfinite(self.values)

    @cached_property
    def spread(self) -> float:
        """The mean CRPS of the values under their own distribution, which is the unit of the score."""
        values = self.values[self.is_scored]
        spread = float(compute_empirical_crps(values - values[0], values - values[0]).mean())
        return max(spread, _MIN_BINARY_SPREAD) if self.is_binary else spread


def _build_outcomes(data: FitData) -> dict[str, ScoredOutcome]:
    """Return the measures that can be scored and, if the data have response times, `MISS`.

    A measure is scored on the trials that have a value. Response times therefore refer to correct responses,
    accuracy to answered trials, and `MISS` accounts for the remaining trials.
    """
    outcomes = {
        name: ScoredOutcome(name, data.observed[name], effects.measure.kind == "yes_no")
        for name, effects in data.effects.items()
    }
    if RESPONSE_TIME in outcomes:
        source = outcomes.get(CORRECT, outcomes[RESPONSE_TIME])
        effects = data.effects[source.measure]
        has_levels = effects.prepared.trials[effects.stored_factors].notna().all(axis=1)
        is_miss = (effects.screening.reasons.isin(_MISS_REASONS) & has_levels).reindex(data.trials.index)
        is_miss = is_miss.to_numpy(bool, na_value=False) & _is_of_subject_with(data, source.is_scored)
        outcomes[MISS] = ScoredOutcome(
            source.measure, np.where(is_miss | source.is_scored, is_miss, np.nan), True
        )
    return {name: outcome for name, outcome in outcomes.items() if outcome.spread > 0}


def _is_of_subject_with(data: FitData, mask: BoolArray) -> BoolArray:
    """Return a mask of all trials of the subjects who have a trial in `mask`."""
    return np.bincount(data.subject_index, mask)[data.subject_index] > 0


class TrialScorer:
    """Scores predictions of the trials of `data`, in each of its `outcomes`."""

    def __init__(self, data: FitData) -> None:
        self.data = data
        self.outcomes = _build_outcomes(data)

    def compute_losses(self, samples: TrialSamples) -> TrialLosses:
        """Return the fair CRPS of `samples` for each outcome that they predict.

        A subject without any sample of a measure is not scored on it. Any other trial without a sample gets
        the worst loss of a prediction within the range of the data, so an omission is never an advantage.
        """
        losses = {}
        for name, outcome in self.outcomes.items():
            if (sample := samples.get(outcome.measure)) is None or np.isnan(sample).all():
                continue
            values = outcome.values
            loss = compute_crps(np.isnan(sample).astype(float) if name == MISS else sample, values)
            low, high = (0, 1) if outcome.is_binary else (np.nanmin(values), np.nanmax(values))
            loss = np.where(np.isnan(loss), np.maximum(values - low, high - values), loss)
            is_predicted = _is_of_subject_with(self.data, np.isfinite(sample).sum(axis=0) > 0)
            losses[name] = np.where(is_predicted, loss, np.nan)
        return losses

    def compute_held_out_losses(self, predictor: Predictor) -> dict[HeldOutUnit, TrialLosses]:
        """Return the losses for held-out `subjects` and `trials`, if `predictor` predicts them."""
        samples: dict[HeldOutUnit, TrialSamples | None] = {
            "subjects": predictor.sample_held_out_subjects(),
            "trials": predictor.sample_held_out_trials(),
        }
        return {held_out: self.compute_losses(sample) for held_out, sample in samples.items() if sample}

    def sum_scores(self, losses: TrialLosses, cases: IntArray) -> pd.DataFrame:
        """Return minus the sum of `losses` for each of `cases` and each outcome, in units of its spread.

        A case without scored trials has 0, and one whose trials were not predicted has NaN.
        """
        outcomes = self.outcomes
        return pd.DataFrame(
            {
                name: -np.bincount(cases, np.where(outcomes[name].is_scored, loss, 0)) / outcomes[name].spread
                for name, loss in losses.items()
            },
            range(cases.max() + 1),
        )


def score_predictor(predictor: Predictor, data: FitData) -> pd.DataFrame:
    """Return each subject's held-out scores, where higher is better and 0 is a perfect prediction.

    Returns:
        A table with one row for each of `data.subjects`. Its columns have two levels: what was `held_out`
        (`subjects` or `trials`), and the `measure`. A value is NaN if the subject was not predicted. Compare
        models only on the rows and columns that all of them have.
    """
    scorer = TrialScorer(data)
    tables = {
        held_out: scorer.sum_scores(losses, data.subject_index)
        for held_out, losses in scorer.compute_held_out_losses(predictor).items()
    }
    table = pd.concat(tables, axis=1, names=["held_out", "measure"])
    return table.set_axis(pd.Index(data.subjects, name="subject"))
