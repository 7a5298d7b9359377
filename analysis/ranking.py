"""The ranking of stored fits, their agents' defaults and the baselines by their held-out scores."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from ..dataset.fit_record import (
    BASELINES,
    DEFAULTS,
    FITTED,
    GRAND_MEAN,
    MISFIT_BY_STATUS,
    FitRecord,
    HeldOutUnit,
)
from ..dataset.fits import is_stale, read_fit_record
from ..dataset.reader import Dataset
from ..numerics.arrays import FloatArray
from ..support.errors import InputError
from ..support.text_formatting import format_list, format_subjects
from .result import Result

DECISIVE_SES = 2
"""The number of standard errors by which two scores must differ to be told apart."""
_Key = tuple[HeldOutUnit, str]
"""What is held out, and the measure."""
_Scores = dict[_Key, FloatArray]
_EARLIER_VERSION = (
    "An earlier version of yokelab stored it without the present held-out scores. Repeat the fit."
)


class Ranking(Result):
    """Fits, the defaults of their agents and baselines, ordered by their held-out predictions.

    Attributes:
        criterion: A description of the score in the `held_out` column, with the measures that it covers.
        table: One row for each `fit`, best first, with its `model` and its `kind` (fit, defaults or
            baseline). `held_out` is its score (higher is better), `shortfall` the difference from the best
            score, and `se` the standard error of that difference. `held_out_subjects` and `held_out_trials`
            are the two parts of the score. `log_likelihood` is that of held-out trials, if all fits have one
            of the same trials. `check` and `misfit` are those of `Fit`, and `in_sample` tells
            whether an agent was calibrated on these data. For several tasks, the first column is `task`.
            If a model has several fits, `compare` adds their `method`, and as `variant` the options and code
            hashes in which they differ.
        differences: For each pair of fits, the `difference` in `held_out` by which `fit` exceeds `other`,
            and its standard error `se`.
        flags: Warnings that name the baselines that the best fit does not beat, the fits that cannot be
            distinguished from it, and everything that is left out.
    """

    criterion: str
    table: pd.DataFrame
    differences: pd.DataFrame | None = None
    flags: tuple[str, ...]


class _RankedRow(NamedTuple):
    """The descriptive columns of one row of `Ranking.table`."""

    fit: str
    model: str
    kind: str
    check: str = ""
    misfit: bool | None = None
    in_sample: bool = False


_CaseScores = Mapping[_RankedRow, FloatArray]
_GRAND_MEAN_ENTRY = _RankedRow(GRAND_MEAN, GRAND_MEAN, "baseline")


def read_comparable_fits(
    dataset: Dataset, directories: Mapping[str, Path]
) -> tuple[dict[str, FitRecord], dict[str, str]]:
    """Return the fits in `directories` that can be ranked, and the reason why each other one cannot be."""
    records, reasons = {}, {}
    for name, directory in directories.items():
        try:
            records[name] = _read_comparable_fit(directory, dataset)
        except InputError as error:
            reasons[name] = str(error)
    if any(record.held_out.scores for record in records.values()):
        reasons |= {name: _EARLIER_VERSION for name, record in records.items() if not record.held_out.scores}
    return {name: record for name, record in records.items() if name not in reasons}, reasons


def _read_comparable_fit(directory: Path, dataset: Dataset) -> FitRecord:
    record = read_fit_record(directory)
    if record.trials_hash is not None and is_stale(record, dataset):
        raise InputError("It was fitted to other trials than the data set now contains. Repeat the fit.")
    if not record.held_out.scores and not record.held_out.log_likelihoods:
        raise InputError(
            "It has no held-out scores. If an earlier version of yokelab stored it, repeat the fit."
        )
    if not np.isfinite(record.held_out.log_likelihoods or ()).all():
        raise InputError("Its log-likelihood of held-out trials is not finite.")
    return record


def rank_fits(records: Mapping[str, FitRecord]) -> Ranking:
    """Rank `records`, the result of `read_comparable_fits`, which must not be empty.

    Raises:
        InputError: If the fits used different trials, or have no predictions in common.
    """
    (first_name, first), *others = records.items()
    if differing := [
        name
        for name, record in others
        if (record.trials_hash, record.exclusions, record.held_out.cases)
        != (first.trials_hash, first.exclusions, first.held_out.cases)
    ]:
        raise InputError(
            f"{first_name} was fitted to other trials than {format_list(differing)}: the subjects or the "
            "exclusions differ. Select the fits to compare with `yokelab compare --fit`."
        )
    fits = {
        _RankedRow(
            name,
            record.model,
            "fit",
            record.check_status,
            MISFIT_BY_STATUS.get(record.check_status),
            bool(record.held_out.calibration_sources),
        ): record
        for name, record in records.items()
    }
    log_likelihoods = {}
    if first.held_out.scored and all(record.held_out.scored == first.held_out.scored for _, record in others):
        log_likelihoods = {entry: np.array(record.held_out.log_likelihoods) for entry, record in fits.items()}
    if first.held_out.scores:
        predictions, defaults, flags = _collect_scores(fits)
        by_unit = _convert_to_percentages(predictions)
        scores = {entry: np.mean([part[entry] for part in by_unit.values()], axis=0) for entry in predictions}
        measures = format_list(dict.fromkeys(measure for _, measure in predictions[_GRAND_MEAN_ENTRY]))
        criterion = (
            f"the percentage by which the CRPS of {measures} in held-out {format_list(by_unit)} is below "
            "that of the grand mean"
        )
    elif log_likelihoods:
        by_unit, defaults, scores, criterion = (
            {},
            {},
            log_likelihoods,
            "the log-likelihood of held-out trials",
        )
        flags = [
            "An earlier version of yokelab stored these fits without baselines. Repeat them to add those."
        ]
    else:
        raise InputError(f"{first_name} cannot be compared with the other fits. {_EARLIER_VERSION}")
    scores = dict(sorted(scores.items(), key=lambda item: -item[1].sum()))
    parts = {f"held_out_{unit}": part for unit, part in by_unit.items()} | {"log_likelihood": log_likelihoods}
    pairs = itertools.combinations([entry for entry in scores if entry.kind == "fit"], 2)
    differences = [
        (entry.fit, other.fit, *_compute_lead(scores[entry], scores[other])) for entry, other in pairs
    ]
    return Ranking(
        criterion=criterion,
        table=_build_table(scores, parts),
        differences=pd.DataFrame(differences, columns=["fit", "other", "difference", "se"]),
        flags=(*_iter_verdicts(scores, by_unit, defaults), *_iter_in_sample_flags(fits), *flags),
    )


def _build_table(scores: _CaseScores, parts: Mapping[str, _CaseScores]) -> pd.DataFrame:
    """Return the table of the sorted `scores`, with one more column for each of `parts` that is not empty."""
    best = next(iter(scores.values()))
    rows = []
    for entry, values in scores.items():
        shortfall, se = _compute_lead(best, values)
        rows.append(
            {"fit": entry.fit, "model": entry.model, "kind": entry.kind}
            | {"held_out": values.sum(), "shortfall": shortfall, "se": se}
            | {name: np.sum(part.get(entry, np.nan)) for name, part in parts.items() if part}
            | entry._asdict()
        )
    return pd.DataFrame(rows)


def _compute_lead(scores: FloatArray, other_scores: FloatArray) -> tuple[float, float]:
    """Return the difference between two sums of scores over the same cases, and its standard error."""
    differences = pd.Series(scores - other_scores)
    return float(differences.sum()), float(differences.std() * len(differences) ** 0.5)


def _get_scores(record: FitRecord, predictor: str) -> _Scores:
    return {
        (scores.unit, scores.measure): np.array(scores.values)
        for scores in record.held_out.scores
        if scores.predictor == predictor
    }


def _collect_scores(
    fits: Mapping[_RankedRow, FitRecord],
) -> tuple[dict[_RankedRow, _Scores], dict[_RankedRow, _RankedRow], list[str]]:
    """Return the scores of all rows, the row of each fit's defaults, and warnings about what is not scored.

    Only what every fit predicts is scored, so that no fit gains by omitting a measure or a subject.
    """
    records = list(fits.values())
    scores = {entry: _get_scores(record, FITTED) for entry, record in fits.items()}
    baselines = {name: [_get_scores(record, name) for record in records] for name in BASELINES}
    reference, spreads = baselines[GRAND_MEAN][0], records[0].held_out.spreads
    keys = [
        key
        for key in reference
        if all(key in part for part in (*scores.values(), *baselines[GRAND_MEAN]))
        # Options such as --rename can give one name to different values.
        and np.allclose(
            [record.held_out.spreads.get(key[1], np.nan) for record in records],
            spreads.get(key[1], np.nan),
            atol=0,
        )
    ]
    masks = {key: np.isfinite([part[key] for part in scores.values()]).all(axis=0) for key in keys}
    masks = {key: mask for key, mask in masks.items() if mask.any()}
    measures = {measure for _, measure in masks}
    if not any(reference[key][mask].any() for key, mask in masks.items()):
        raise InputError(
            f"{format_list(entry.fit for entry in fits)} predict no measure in common whose values vary."
        )
    flags = []
    if omitted := {
        measure: None for part in baselines[GRAND_MEAN] for _, measure in part if measure not in measures
    }:
        flags.append(f"The ranking does not cover {format_list(omitted)}, which not every fit predicts.")
    cases = np.array(records[0].held_out.cases)
    if omitted := list(dict.fromkeys(cases[~np.all(list(masks.values()), axis=0)].tolist())):
        flags.append(
            f"The ranking leaves out data of {format_subjects(omitted)}, which not every fit predicts."
        )

    # The defaults of a model's fits share a row only if their scores are equal, as its code may have changed.
    groups: dict[tuple[str, bytes], list[_RankedRow]] = {}
    for entry, record in fits.items():
        part = _get_scores(record, DEFAULTS)
        if all(key in part and np.isfinite(part[key][mask]).all() for key, mask in masks.items()):
            values = np.concatenate([part[key][mask] for key, mask in masks.items()])
            groups.setdefault((entry.model, values.tobytes()), []).append(entry)
        else:
            flags.append(f"The defaults of {entry.fit} are not ranked, because they could not be simulated.")
    defaults: dict[_RankedRow, _RankedRow] = {}
    for (model, _), entries in groups.items():
        name = label = f"{model} (defaults)"
        if len(entries) < sum(entry.model == model for entry in fits):
            name = f"{model} (defaults of {', '.join(entry.fit for entry in entries)})"
        row = _RankedRow(name, label, "defaults", in_sample=entries[0].in_sample)
        scores[row] = _get_scores(fits[entries[0]], DEFAULTS)
        defaults |= dict.fromkeys(entries, row)
    for name, parts in baselines.items():  # A fit with --pool stores baselines without the pooled factors.
        best = {key: max((part[key] for part in parts), key=np.sum) for key in masks}
        scores[_RankedRow(name, name, "baseline")] = best
    masked = {
        entry: {key: np.where(mask, part[key], 0) for key, mask in masks.items()}
        for entry, part in scores.items()
    }
    return masked, defaults, flags


def _convert_to_percentages(scores: Mapping[_RankedRow, _Scores]) -> dict[HeldOutUnit, _CaseScores]:
    """Add up the measures, scaled so that the cases sum to 0 for the grand mean and to 100 without error."""
    by_unit: dict[HeldOutUnit, _CaseScores] = {}
    for unit in get_args(HeldOutUnit):
        if keys := [key for key in scores[_GRAND_MEAN_ENTRY] if key[0] == unit]:
            totals = {entry: np.sum([part[key] for key in keys], axis=0) for entry, part in scores.items()}
            zero = totals[_GRAND_MEAN_ENTRY]
            by_unit[unit] = {entry: 100 * (total - zero) / -zero.sum() for entry, total in totals.items()}
    return by_unit


def _iter_verdicts(
    scores: _CaseScores, by_unit: Mapping[HeldOutUnit, _CaseScores], defaults: Mapping[_RankedRow, _RankedRow]
) -> Iterator[str]:
    """Yield the warnings about the first fit among the sorted `scores`."""
    best, *others = (entry for entry in scores if entry.kind == "fit")
    label = f"the best fit, {best.fit}," if others else best.fit
    if best.misfit:
        yield f"{'Even ' + label if others else label} fails its predictive check."
    baselines = [entry for entry in scores if entry.kind == "baseline" or entry == defaults.get(best)]
    for unit, part in by_unit.items():
        names: dict[str, list[str]] = {"is worse than": [], "only ties": []}
        for entry in baselines:
            lead, se = _compute_lead(part[best], part[entry])
            if not lead > DECISIVE_SES * se:
                names["is worse than" if lead < -DECISIVE_SES * se else "only ties"].append(entry.fit)
        if verdict := ", and ".join(f"{verb} {format_list(rows)}" for verb, rows in names.items() if rows):
            yield f"On held-out {unit}, {label} does not beat every baseline: it {verdict}."
    leads = {entry.fit: _compute_lead(scores[best], scores[entry]) for entry in others}
    if tied := [name for name, (lead, se) in leads.items() if lead <= DECISIVE_SES * se]:
        yield f"These data cannot tell {format_list(tied)} from {best.fit}: the difference is under two SEs."


def _iter_in_sample_flags(fits: Mapping[_RankedRow, FitRecord]) -> Iterator[str]:
    sources = {entry.model: fits[entry].held_out.calibration_sources for entry in fits if entry.in_sample}
    for model, citations in sources.items():
        yield (
            f"The ranking is in-sample for {model}, whose equations and defaults were calibrated on these "
            f"data ({'; '.join(citations)}), so its scores are optimistic."
        )
