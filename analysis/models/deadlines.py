"""Response deadlines, which censor response times: of a timeout, only a lower bound is known."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...numerics.arrays import BoolArray, FloatArray
from ...support.errors import InputError
from ..inputs import require_columns, to_name_list, to_numbers
from ..stats.exclusions import get_unplanned_masks, require_choice_task

_MIN_TAIL_COUNT = 10
"""The number of responses just before the slowest one that shows a cutoff. An uncut tail has about 3."""
_TAIL_RATIO = 0.25
"""Each timeout requires this many such responses. An exponential tail has e − 1 in its last time constant."""
_SUFFICIENT_TAIL_FRACTION = 0.04
"""This fraction of the responses is enough for any number of timeouts."""
_MAX_LAPSE_FRACTION = 0.1
"""If more of all trials than this lack a response, a small sample need not reach a minimum count."""


def _find_cutoff(rt: FloatArray, is_subset: bool) -> float:
    """Return the slowest of `rt` if the responses before it are dense enough to explain the missing ones."""
    responses = rt[~np.isnan(rt)]
    missing_count = len(rt) - len(responses)
    if len(responses) < _MIN_TAIL_COUNT:
        return math.inf
    median, ninth_decile, slowest = np.quantile(responses, [0.5, 0.9, 1])
    tail_count = np.count_nonzero(responses > slowest - (ninth_decile - median) / math.log(5))
    required_count = min(_TAIL_RATIO * missing_count, _SUFFICIENT_TAIL_FRACTION * len(responses))
    if is_subset or missing_count <= _MAX_LAPSE_FRACTION * len(rt):
        required_count = max(required_count, _MIN_TAIL_COUNT if is_subset else _MIN_TAIL_COUNT / 2)
    return float(slowest) if tail_count >= required_count else math.inf


def resolve_deadlines(
    rt: FloatArray,
    deadline_s: ArrayLike | None,
    conditions: Sequence[ArrayLike] = (),
    subjects: ArrayLike | None = None,
) -> FloatArray:
    """Return each trial's deadline, which is infinite if the trial is not censored.

    If `deadline_s` is None, a missing `rt` is censored at the slowest response of the smallest set of trials
    that is visibly cut off: those of its subject and condition, of its condition, of its subject, or all.
    If none is, the trial is a lapse or a recording failure, which is no evidence of a slow decision.
    """
    if deadline_s is not None:
        deadlines = np.asarray(deadline_s, float)
        if deadlines.shape not in ((), rt.shape) or not (deadlines > 0).all():
            raise InputError(
                f"The deadline must be above 0, as one number or one for each of the {len(rt)} trials."
            )
        return np.broadcast_to(deadlines, rt.shape)
    deadlines = np.full(len(rt), np.inf)
    is_missing = np.isnan(rt)
    if is_missing.any():
        cell_keys = [np.asarray(labels) for labels in conditions]
        subject_keys = [] if subjects is None else [np.asarray(subjects)]
        for keys in (subject_keys + cell_keys, cell_keys, subject_keys, []):
            groups = pd.Series(rt).groupby(keys or np.zeros(len(rt)), sort=False)
            for indices in map(np.asarray, groups.indices.values()):
                is_unresolved = is_missing[indices] & np.isinf(deadlines[indices])
                if is_unresolved.any():
                    deadlines[indices[is_unresolved]] = _find_cutoff(rt[indices], len(indices) < len(rt))
    return deadlines


def resolve_table_deadlines(
    trials: pd.DataFrame,
    deadline_s: ArrayLike | None,
    rt: str,
    correct: str,
    conditions: Sequence[str],
    subject: str | None,
) -> FloatArray:
    """Run `resolve_deadlines` on a choice task's table. Practice and invalid trials are never censored."""
    require_columns(trials, [rt, *conditions, *to_name_list(subject or ())])
    if deadline_s is None:
        require_choice_task(trials, rt, correct, " If their times were only removed, pass `deadline_s`.")
    times = to_numbers(trials[rt], rt)
    is_planned = ~np.any([*get_unplanned_masks(trials, {}).values()], axis=0)
    labels = [trials[name] for name in conditions]
    deadlines = resolve_deadlines(times, deadline_s, labels, trials.get(subject))
    return np.where(is_planned, deadlines, np.inf)


def censor_times(rt: FloatArray, deadlines: FloatArray) -> tuple[FloatArray, BoolArray]:
    """Return `rt` with each timeout at its deadline, and the mask of timeouts: missing or later times."""
    is_timeout = np.isfinite(deadlines) & ~(rt <= deadlines)
    return np.where(is_timeout, deadlines, rt), is_timeout
