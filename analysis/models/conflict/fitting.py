"""Fitting the conflict model to a group's average subject, or to each subject."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from ....models.conflict import CONFLICT
from ....numerics.arrays import FloatArray, IntArray
from ....numerics.conflict import PARAMETERS
from ....numerics.contaminants import CONTAMINANT_RATE, Contaminants
from ....numerics.optimizer import Minimum
from ....paradigms.conventions import CONGRUENT
from ....support.errors import InputError
from ....support.text_formatting import format_subjects
from ...inputs import require_columns, require_contaminant_rate, to_binary, validate_rts_and_choices
from ...result import TAIL_PROBABILITY, Result
from ..deadlines import censor_times, resolve_table_deadlines
from ..goodness_of_fit import compute_quasirandom_fractions, estimate_clock_tick
from .problem import ConflictProblem, to_values, validate_parameters
from .result import ConflictFit

DEFAULT_FIXED_PARAMETERS = {name: CONFLICT.defaults[name] for name in CONFLICT.fixed}
MIN_TRIALS = 20
"""The minimum trial count of each congruency for a fit, and of a subject for inclusion in a group fit."""
MIN_SUBJECTS = 5
"""The minimum subject count for confidence intervals over subjects."""
_MAY_BE_NEGLIGIBLE = ("amplitude", "start_shape", "non_decision_sd_s")
"""The parameters whose interval may span any factor, because it may include a negligible effect."""


class ConflictFits(Result):
    """The conflict-model fits of individual subjects."""

    table: pd.DataFrame
    """One row for each subject whose trials could be fitted."""
    flags: tuple[str, ...]
    fits: dict[Any, ConflictFit] = field(repr=False)


@dataclass(frozen=True)
class _Alignment:
    """Each subject's response times, shifted and scaled to the group's mean median and interdecile range."""

    rt: FloatArray
    subject: IntArray
    medians: FloatArray
    ranges: FloatArray

    @classmethod
    def from_trials(cls, rows: pd.DataFrame) -> "_Alignment":
        """Compute each subject's median and interdecile range from the `subject` and `rt` columns.

        If timeouts hide a subject's ninth decile, proportionally lower quantiles are used for all subjects.
        """
        subject = pd.factorize(rows["subject"])[0]
        rt = rows["rt"].to_numpy(copy=True)
        is_response = ~rows["is_timeout"].to_numpy()
        min_response_fraction = (np.bincount(subject, is_response) / np.bincount(subject)).min()
        probabilities = np.array([0.1, 0.5, 0.9]) * min(1, min_response_fraction / 0.9)
        # Jitter the times: with a coarse clock each median is a tick, so the aligned medians would form a
        # spike.
        if subject.any():
            for subject_mask in ((subject == index) & is_response for index in range(subject.max() + 1)):
                rt[subject_mask] += estimate_clock_tick(rt[subject_mask]) * (
                    compute_quasirandom_fractions(rt[subject_mask]) - 0.5
                )
        first_deciles, medians, ninth_deciles = np.transpose(
            [
                np.quantile(rt[subject == subject_index], probabilities)
                for subject_index in range(subject.max() + 1)
            ]
        )
        if (ninth_deciles == first_deciles).any():
            raise InputError(
                "The response times of a subject hardly vary (the 0.1 and 0.9 quantiles are equal), so the "
                "conflict model cannot be fitted."
            )
        return cls(rt, subject, medians, ninth_deciles - first_deciles)

    def compute_aligned_times(self, excluded_subject: int | None = None) -> FloatArray:
        """Return the aligned response times, with `excluded_subject` omitted from the group means."""
        included = np.arange(len(self.medians)) != excluded_subject
        standardized = (self.rt - self.medians[self.subject]) / self.ranges[self.subject]
        return np.maximum(self.medians[included].mean() + standardized * self.ranges[included].mean(), 1e-3)


def _compute_jackknife_errors(
    problem: ConflictProblem, scores: FloatArray, covariance: FloatArray, alignment: _Alignment
) -> FloatArray:
    """Return jackknife standard errors, approximating each leave-one-subject-out fit by one Newton step."""
    subject_count = len(alignment.medians)
    newton_steps = []
    for excluded_subject in range(subject_count):
        included = alignment.subject != excluded_subject
        newton_steps.append(
            covariance
            @ scores
            @ problem.count_trials(alignment.compute_aligned_times(excluded_subject), included)
            / included.mean()
        )
    return np.sqrt((subject_count - 1) * np.var(newton_steps, axis=0))


def _fit_trials(
    rows: pd.DataFrame, fixed: Mapping[str, float], contaminant_rate: float, dropped_count: int
) -> ConflictFit:
    correct, congruent, is_timeout = (
        rows[name].to_numpy(bool) for name in ("correct", CONGRUENT, "is_timeout")
    )
    if (min_count := np.bincount(congruent[~is_timeout], minlength=2).min()) < MIN_TRIALS:
        raise InputError(
            f"A fit needs at least {MIN_TRIALS} congruent and {MIN_TRIALS} incongruent trials, but one of "
            f"the conditions has {min_count}."
        )
    alignment = _Alignment.from_trials(rows)
    rt = alignment.compute_aligned_times()
    contaminants = Contaminants(float(rt.max()), contaminant_rate, misses=bool(is_timeout.any()))
    problem = ConflictProblem(rt, correct, congruent, is_timeout, fixed, contaminants)
    optimum = problem.find_best_maximum(problem.make_initial_points())
    free = problem.free
    names = [name for name in PARAMETERS if name not in fixed]
    log_densities, scores = problem.compute_scores(optimum.point)
    covariance = np.linalg.inv(
        problem.compute_information(log_densities, scores) + 1e-2 * np.eye(len(names))
    ).astype(float)
    standard_errors = np.sqrt(np.diag(covariance))
    correlations = pd.DataFrame(covariance / np.outer(standard_errors, standard_errors), names, names)
    subject_count = len(alignment.medians)
    margin = np.zeros(len(PARAMETERS))
    if subject_count >= MIN_SUBJECTS:
        jackknife_errors = _compute_jackknife_errors(problem, scores, covariance, alignment)
        margin[free] = special.stdtrit(subject_count - 1, 1 - TAIL_PROBABILITY) * jackknife_errors
    else:
        margin[free] = special.ndtri(1 - TAIL_PROBABILITY) * standard_errors
    low, high = (to_values(np.clip(optimum.point + sign * margin, *problem.bounds))[free] for sign in (-1, 1))
    intervals = dict(zip(names, zip(low.tolist(), high.tolist(), strict=True), strict=True))
    return ConflictFit(
        parameters=dict(zip(PARAMETERS, to_values(optimum.point).tolist(), strict=True)) | dict(fixed),
        free=tuple(names),
        intervals=intervals,
        intervals_over="subjects" if subject_count >= MIN_SUBJECTS else "trials",
        correlations=correlations,
        log_likelihood=-optimum.cost,
        n=len(rows),
        n_dropped=dropped_count,
        n_timeouts=int(is_timeout.sum()),
        n_subjects=subject_count,
        converged=optimum.converged,
        estimate_flags=_list_estimate_flags(problem, optimum, intervals, subject_count),
        problem=problem,
        trial_scores=problem.interpolate_scores(scores),
    )


def _list_estimate_flags(
    problem: ConflictProblem,
    optimum: Minimum,
    intervals: Mapping[str, tuple[float, float]],
    subject_count: int,
) -> tuple[str, ...]:
    flags = []
    if not optimum.converged:
        flags.append("The fit did not converge.")
    is_at_bound = problem.free & (np.abs(problem.bounds - optimum.point).min(axis=0) < 1e-3)
    if names_at_bound := np.array(PARAMETERS)[is_at_bound].tolist():
        flags.append(f"At a bound: {', '.join(names_at_bound)}.")
    unidentified = [name for name, (low, high) in intervals.items() if 0 < 10 * low < high]
    if unidentified := [name for name in unidentified if name not in _MAY_BE_NEGLIGIBLE]:
        flags.append(
            f"Unidentified, as the interval spans more than a factor of 10: {', '.join(unidentified)}."
        )
    if 1 < subject_count < MIN_SUBJECTS:
        flags.append(f"With under {MIN_SUBJECTS} subjects, the intervals hold only for these subjects.")
    return tuple(flags)


def _select_complete_trials(
    trials: pd.DataFrame,
    rt: str,
    correct: str,
    congruent: str,
    subject: str | None,
    deadline_s: ArrayLike | None,
) -> pd.DataFrame:
    """Return the timeouts and the trials without missing values, with standard column names."""
    require_columns(trials, [rt, correct, congruent])
    if subject == "subject" and subject not in trials:
        subject = None
    require_columns(trials, [subject] if subject else [])
    times, is_correct = validate_rts_and_choices(trials[rt], trials[correct], correct)
    deadlines = resolve_table_deadlines(trials, deadline_s, rt, correct, [congruent], subject)
    times, is_timeout = censor_times(times, deadlines)
    columns = {
        "rt": times,
        "correct": np.where(is_timeout, 0, is_correct),
        "is_timeout": is_timeout,
        CONGRUENT: to_binary(trials[congruent], congruent),
        "subject": trials[subject].array if subject else "",
    }
    return pd.DataFrame(columns).dropna().astype({"correct": bool, CONGRUENT: bool})


def _validate_options(fixed: Mapping[str, float] | None, contaminant_rate: float) -> Mapping[str, float]:
    fixed = DEFAULT_FIXED_PARAMETERS if fixed is None else fixed
    validate_parameters(fixed)
    require_contaminant_rate(contaminant_rate)
    if len(fixed) == len(PARAMETERS):
        raise InputError(f"`fixed` contains all {len(PARAMETERS)} parameters, so there is nothing to fit.")
    return fixed


def fit_conflict(
    trials: pd.DataFrame,
    *,
    rt: str = "response_time",
    correct: str = "correct",
    congruent: str = CONGRUENT,
    subject: str | None = "subject",
    fixed: Mapping[str, float] | None = None,
    contaminant_rate: float = CONTAMINANT_RATE,
    deadline_s: ArrayLike | None = None,
) -> ConflictFit:
    """Fit the diffusion model for conflict tasks (Ulrich et al. 2015) by maximum likelihood.

    Several subjects are fitted as their average subject: each subject's response times are first shifted and
    scaled to the group's mean median and mean interdecile range.

    Args:
        trials: One row for each trial. Rows with missing values, except timeouts, are dropped and counted.
        rt: The column of response times, in seconds.
        correct: The column that indicates whether the response was correct.
        congruent: The column that indicates whether the distractor was congruent with the target.
        subject: The column of subject IDs. A table without a `subject` column is treated as one subject.
        fixed: Fixed values by parameter name. By default `shape` is 2, as in the paper; `{}` frees it.
        contaminant_rate: The fixed fraction of trials that are guesses, uniform up to the slowest response.
        deadline_s: The response deadline, as for `fit_diffusion`.

    Returns:
        The estimates, with their confidence intervals, goodness-of-fit tests and warnings (`flags`).
    """
    fixed = _validate_options(fixed, contaminant_rate)
    rows = _select_complete_trials(trials, rt, correct, congruent, subject, deadline_s)
    has_min_trials = (~rows["is_timeout"]).groupby(rows["subject"], observed=True).transform(
        "sum"
    ) >= MIN_TRIALS
    if not has_min_trials.any():
        raise InputError(
            f"A fit needs a subject with at least {MIN_TRIALS} complete trials, but `trials` has none."
        )
    fit = _fit_trials(
        rows.loc[has_min_trials], fixed, contaminant_rate, len(trials) - int(has_min_trials.sum())
    )
    if has_min_trials.all():
        return fit
    excluded_subjects = format_subjects(rows.loc[~has_min_trials, "subject"].unique().tolist())
    return replace(
        fit, estimate_flags=(*fit.estimate_flags, f"Left out for too few trials: {excluded_subjects}.")
    )


def fit_conflict_by_subject(
    trials: pd.DataFrame,
    *,
    rt: str = "response_time",
    correct: str = "correct",
    congruent: str = CONGRUENT,
    subject: str = "subject",
    fixed: Mapping[str, float] | None = None,
    contaminant_rate: float = CONTAMINANT_RATE,
    deadline_s: ArrayLike | None = None,
) -> ConflictFits:
    """Fit the conflict model to each subject separately. The arguments are those of `fit_conflict`.

    Returns:
        A table with one row for each subject, and the fits. `flags` lists the subjects whose fit failed.
    """
    require_columns(trials, [subject])
    fixed = _validate_options(fixed, contaminant_rate)
    fits = {}
    flags = []
    trial_counts = trials[subject].value_counts()
    complete_trials = _select_complete_trials(trials, rt, correct, congruent, subject, deadline_s)
    for name, subject_rows in complete_trials.groupby("subject", observed=True):
        try:
            fits[name] = _fit_trials(
                subject_rows, fixed, contaminant_rate, int(trial_counts[name]) - len(subject_rows)
            )
        except InputError as error:
            flags.append(f"Subject {name} could not be fitted. {error}")
    if not fits:
        raise InputError(f"No subject could be fitted. {flags[0] if flags else 'There are no trials.'}")
    rows = [
        {
            "subject": name,
            "n": fit.n,
            "n_timeouts": fit.n_timeouts,
            **{parameter: fit.parameters[parameter] for parameter in fit.free},
            "log_likelihood": fit.log_likelihood,
            "misfit_p": fit.misfit_p,
            "converged": fit.converged,
            "flags": " ".join(fit.flags),
        }
        for name, fit in fits.items()
    ]
    if flagged_count := sum(bool(row["flags"]) for row in rows):
        flags.append(f"{flagged_count} of {len(fits)} fits are doubtful: see their flags.")
    return ConflictFits(table=pd.DataFrame(rows), flags=tuple(flags), fits=fits)
