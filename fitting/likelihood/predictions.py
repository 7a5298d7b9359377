"""Predictions of a likelihood at a point: cell means and distributions."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...analysis.effects.tables import iter_cells
from ...dataset.fit_record import HeldOutPredictions
from ...dataset.reader import hash_trials
from ...numerics import FloatArray
from ...paradigms.conventions import CORRECT, RESPONSE_TIME
from ...paradigms.design.staircase import STAIRCASE
from ...support.errors import InputError
from ...support.text_formatting import format_list
from ..cells import FitData
from .candidates import CandidateModel, ScreenedTrials
from .maximum import sum_by_subject

BIN_WIDTH_S = 0.05
_POINTS_PER_BIN = 5


def _disable_outlier_trimming(data: FitData) -> FitData:
    """Return `data` without outlier trimming, because a likelihood predicts the whole distribution."""
    if data.exclusions.rt_sd is None and data.exclusions.trial_sd is None:
        return data
    return replace(data, exclusions=data.exclusions.model_copy(update={"rt_sd": None, "trial_sd": None}))


def require_predicted_measure(screened: ScreenedTrials, candidate: CandidateModel, point: FloatArray) -> None:
    """Raise `InputError` if the likelihood's sampler produces none of the data's measures."""
    likelihood = candidate.likelihood
    sample = likelihood.sample(candidate.to_trial_values(point), np.random.default_rng(0))
    if sample is not None and not sample.keys() & screened.data.effects:
        raise InputError(
            "The model predicts none of the data's measures. Its `sample` must return "
            f"'{likelihood.measure}', and imported data need --measure {likelihood.measure}."
        )


def build_distribution_tables(
    screened: ScreenedTrials, candidate: CandidateModel, point: FloatArray
) -> dict[str, pd.DataFrame]:
    """Return the observed and predicted densities of correct responses, if the likelihood has densities."""
    effects = _disable_outlier_trimming(screened.data).effects.get(RESPONSE_TIME)
    if effects is None:
        return {}
    edges = np.arange(0, effects.stored_rows[RESPONSE_TIME].quantile(0.999) + 4 * BIN_WIDTH_S, BIN_WIDTH_S)
    step = BIN_WIDTH_S / _POINTS_PER_BIN
    times = np.arange(step / 2, edges[-1], step, dtype=float)
    densities = candidate.likelihood.densities(candidate.to_trial_values(point), times)
    if densities is None:
        return {}
    trials = (
        effects.prepared.trials.loc[screened.trials.index].reset_index(drop=True).loc[~screened.unanswered]
    )
    parts = []
    for levels, rows in iter_cells(trials, effects.stored_factors):
        correct_rows = rows.loc[rows[CORRECT].fillna(True).astype(bool)] if CORRECT in rows else rows
        columns = {
            "time": edges[1:] - BIN_WIDTH_S / 2,
            "observed": np.histogram(correct_rows[RESPONSE_TIME], edges)[0] / len(rows) / BIN_WIDTH_S,
            "predicted": densities[rows.index].mean(axis=0).reshape(-1, _POINTS_PER_BIN).mean(axis=1),
        }
        parts.append(pd.DataFrame(levels | columns))
    return {"distributions": pd.concat(parts, ignore_index=True)}


def list_pooling_warnings(
    screened: ScreenedTrials, candidate: CandidateModel, by: tuple[str, ...] = ()
) -> list[str]:
    """Return a warning that names the factors of the measure whose levels the model pools."""
    effects = screened.data.effects.get(candidate.likelihood.measure)
    trials = candidate.likelihood.data.trials
    modeled_factors = [name for name in (*candidate.likelihood.conditions, *by) if name in trials]
    cells = trials.groupby([np.zeros(len(trials)), *modeled_factors], dropna=False)
    factors = [name for name in (effects.stored_factors if effects else ()) if name in trials]
    pooled = [
        name
        for name in factors
        if name not in (*modeled_factors, STAIRCASE) and cells[name].nunique().max() > 1
    ]
    if not pooled:
        return []
    return [
        f"The model does not tell the levels of {format_list(pooled)} apart. Its predictions show each of "
        "them."
    ]


def summarize_log_likelihoods(
    screened: ScreenedTrials, candidate: CandidateModel, scores: FloatArray
) -> HeldOutPredictions:
    """Return the record of `scores`, which are the log-likelihoods of the held-out trials."""
    trials = pd.DataFrame({candidate.likelihood.measure: screened.unanswered, "row": screened.trials.index})
    return HeldOutPredictions(
        log_likelihoods=tuple(sum_by_subject(candidate, scores)), scored=hash_trials(trials)
    )
