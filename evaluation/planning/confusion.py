"""The confusion matrix of a model recovery, from each model's scores in each simulated study."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...numerics import FloatArray

_SIGNS = {"aic": -1, "bic": -1, "held_out": 1}
"""The sign with which a higher value of each criterion is better."""
_TIE_TOLERANCE = 1e-6


def compute_selections(scores: FloatArray) -> FloatArray:
    """Return each model's fraction of each study's selection, from `scores` as studies × models.

    Models that tie for the highest score get equal fractions. A missing score is lower than any other, so a
    study without any score is a tie of all models. Each row therefore sums to 1.
    """
    scores = np.where(np.isfinite(scores), scores, -np.inf)
    is_best = scores >= scores.max(axis=1, keepdims=True) - _TIE_TOLERANCE
    return is_best / is_best.sum(axis=1, keepdims=True)


def _to_matrix(scores: pd.DataFrame, criterion: str, names: Sequence[str]) -> FloatArray:
    return _SIGNS[criterion] * scores[criterion].to_numpy(float).reshape(-1, len(names))


def tabulate_confusion(scores: pd.DataFrame, keys: list[str], names: Sequence[str]) -> pd.DataFrame:
    """Return the fraction of studies that each model wins, for each combination of `keys` and criterion.

    `scores` has one row for each of the models `names` in each study, in that order.
    """
    rows = []
    for key, group in scores.groupby(keys, sort=False, dropna=False):
        for criterion in _SIGNS:
            if criterion == "held_out" or group[criterion].notna().any():
                rates = compute_selections(_to_matrix(group, criterion, names)).mean(axis=0)
                wins = {f"{name}_wins": rate for name, rate in zip(names, rates, strict=True)}
                rows.append({**dict(zip(keys, key, strict=True)), "criterion": criterion, **wins})
    return pd.DataFrame(rows)


def tabulate_advantages(scores: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Return one row of `scores` for each study, with the `accuracy` and `advantage` of its true `model`.

    The advantage is its held-out score minus the best of the others, or 0 if either is missing.
    """
    matrix = _to_matrix(scores, "held_out", names)
    is_true = (scores["fitted"] == scores["model"]).to_numpy().reshape(matrix.shape)
    advantages = matrix[is_true] - np.fmax.reduce(np.where(is_true, np.nan, matrix), axis=1)
    return scores.loc[is_true.ravel()].assign(
        accuracy=compute_selections(matrix)[is_true], advantage=np.nan_to_num(advantages)
    )
