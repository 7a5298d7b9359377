"""Scores as measures of a report, including the subjects' parameters in stored fits."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import pandas as pd

from ...dataset.fits import catch_corrupt_tables, is_stale, list_fit_directories, read_fit_record
from ...dataset.record_fields import to_dataframe
from ...dataset.sharing.view import SharedDataset
from ...paradigms.declaration import Measure
from ...support.errors import InputError
from ...support.text_formatting import lowercase_first
from ..effects import Effects, PreparedTrials
from ..effects.correlations import CorrelationResult
from ..effects.pipeline import prepare_derived_measure
from ..effects.scores import ScoreEstimator, SubjectScores
from ..figures.style import LevelColors
from ..scores import FIT_PREFIX, Score, make_column_name
from ..settings import AnalysisSettings
from .apa_format import format_unit
from .factor_labels import FactorFormatter
from .outcomes import Outcome, get_display_unit

_MIN_SCORED_FRACTION = 0.5
"""The fraction of the subjects who need a curve's score, for it to be tested without a hypothesis."""


def get_score_unit(scores: SubjectScores) -> tuple[str, float]:
    """Return the display unit of `scores`, and the factor that converts stored values to it."""
    score, source = scores.score, scores.estimator.source
    if scores.estimator.curve:
        return ("ms", 1000) if score.units == "s" else (format_unit(score.units), 1)
    unit, scale = get_display_unit(source.measure, source.prepared.declaration)
    return "percentage points" if unit == "%" and score.is_derived else unit, scale


def list_score_labels(result: CorrelationResult, has_tasks: bool) -> list[str]:
    """Return the name of each score for a sentence, such as `window width in “ownership”`."""
    labels = []
    for task, scores in zip(result.tasks, result.scores, strict=True):
        names = FactorFormatter(scores.estimator.source.prepared)
        phrases = [names.format_phrase(*item) for item in scores.estimator.where.items()]
        labels.append(
            " ".join([lowercase_first(scores.score.label), *phrases, *[f"in “{task}”"] * has_tasks])
        )
    return labels


def is_mostly_scored(scores: SubjectScores) -> bool:
    """Return whether enough of the analysed subjects have an overall value to describe the group."""
    if scores.estimator.source.screening.kept.empty:
        return False
    subject_count = scores.estimator.target_rows["subject"].nunique()
    return scores.overall["value"].count() >= max(2, _MIN_SCORED_FRACTION * subject_count)


def build_score_outcomes(
    scores: Mapping[str, SubjectScores],
    settings: AnalysisSettings,
    participants: pd.DataFrame,
    level_colors: LevelColors,
) -> dict[str, Outcome]:
    """Return each hypothesized score, and the curve scores and the first change that most subjects have."""
    hypothesized = {hypothesis.measure for hypothesis in settings.hypotheses or ()}
    changes = (
        name for name, values in scores.items() if values.score.change_from and is_mostly_scored(values)
    )
    hypothesized.add(next(changes, ""))
    outcomes = {}
    for name, values in scores.items():
        is_named = name in hypothesized and (values.score.is_derived or name.startswith(FIT_PREFIX))
        is_named |= settings.hypotheses is None and bool(values.score.planned_contrasts)
        with suppress(InputError):  # The section on scores gives the reason.
            if is_named or (values.score.curve and is_mostly_scored(values)):
                prepared = values.prepare_measure(participants)
                unit, scale = get_score_unit(values)
                outcomes[name] = Outcome(prepared, prepared.get_measure(name), scale, unit, level_colors)
    return outcomes


def list_curve_measures(scores: Mapping[str, SubjectScores], outcomes: Mapping[str, Outcome]) -> set[str]:
    """Return the measures that the figure of a curve shows: its source, and its scores without factors."""
    names = set()
    for name, values in scores.items():
        if (curve := values.score.curve) and (name in outcomes or curve.shape == "boundary"):
            names |= {values.estimator.source.column, *([] if values.estimator.factors else [name])}
    return names


def read_fitted_scores(
    dataset: SharedDataset, kind: str, prepared: PreparedTrials, participants: pd.DataFrame
) -> dict[str, SubjectScores]:
    """Return each parameter that a current fit to the subjects of `kind` estimated for each of them."""
    by_subject = prepared.trials.groupby("subject")
    between = [
        name for name, column in prepared.factor_columns.items() if by_subject[column].nunique().max() == 1
    ]
    groups = by_subject[between].first().astype(object).infer_objects().reset_index()
    scores = {}
    for fit_name, parameter, values in _iter_fitted_parameters(dataset, kind):
        name = make_column_name(f"{FIT_PREFIX}{fit_name}_{parameter}", {}).replace(".", "p")
        measure = Measure(
            column=name, label=f"Fitted {parameter.replace('_', ' ')} ({fit_name})", factors=tuple(between)
        )
        table = groups.assign(**{name: groups["subject"].map(values)})
        source = Effects(prepare_derived_measure(prepared, table, measure, None, participants), measure)
        score = Score(name, measure.label, None, measure, dict.fromkeys(between, ()))
        scores[name] = SubjectScores(score, ScoreEstimator(source))
    return scores


def _iter_fitted_parameters(dataset: SharedDataset, kind: str) -> Iterator[tuple[str, str, pd.Series]]:
    """Yield the name of a fit, the name of a parameter, and its estimates by subject."""
    for directory in list_fit_directories(dataset):
        # The section on fits reports a corrupt or stale fit.
        with suppress(InputError), catch_corrupt_tables(directory):
            record = read_fit_record(directory)
            if record.kind != kind or not record.tables.subjects or is_stale(record, dataset):
                continue
            table = to_dataframe(record.tables.subjects)
            if "parameter" in table:  # A hierarchical fit has one row for each subject and parameter.
                table = table.pivot(index="subject", columns="parameter", values="mean")
                table = table.loc[:, table.nunique() > 1]
            else:  # A parameter that all subjects share has no interval of its own.
                table = table.set_index("subject")[[name for name in table if f"{name}_low" in table]]
            for parameter, values in table.rename(index=dataset.labels).astype(float).items():
                yield (
                    directory.name.removeprefix("fit-").removeprefix(f"{dataset.study.task}-"),
                    str(parameter),
                    values,
                )
