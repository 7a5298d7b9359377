"""Validation that a protocol's curves and correlations name its own tasks, measures, scores and levels."""

from collections.abc import Mapping, Sequence

from ..analysis.measures import list_analysis_levels, list_base_measures
from ..analysis.scores import FIT_PREFIX, Score
from ..analysis.settings import AnalysisSettings, ScoreReference
from ..paradigms.design.layout import DesignLayout
from ..support.yaml_file import KeyPath, SettingsFile
from .validation import require_level, require_name


def check_scores(document: SettingsFile, settings: AnalysisSettings, layout: DesignLayout) -> None:
    """Raise an `InputError` at the first key of `analysis` whose scores the design cannot give."""
    declaration, design = layout.declaration, layout.design
    measures = [measure.column for measure in list_base_measures(declaration, design, settings)]
    levels = list_analysis_levels(declaration, design)
    if settings.change_from and not design.task:
        raise document.make_error(("analysis", "change_from"), "names another task, so it needs `tasks`.")
    for column, curve in settings.curves.items():
        key = ("analysis", "curves", column)
        require_name(document, key, "measure", column, measures)
        for name in curve.baseline:
            columns = [*declaration.factors, *declaration.columns]
            require_name(document, (*key, "baseline", name), "column", name, columns)
        if curve.factor in design.adapted:
            problem = f"the levels of {curve.factor} depend on the responses, which would bias a curve."
            raise document.make_error((*key, "factor"), f"{problem} Use the staircase's threshold.")
        if curve.factor not in settings.factors:
            require_name(document, (*key, "factor"), "factor", curve.factor, levels)
            if sum(not isinstance(level, str) for level in levels[curve.factor]) < curve.min_level_count:
                problem = (
                    f"a {curve.shape} curve needs {curve.min_level_count} numeric levels of {curve.factor}."
                )
                raise document.make_error((*key, "factor"), problem)


def check_correlations(
    document: SettingsFile, settings: AnalysisSettings, scores: Mapping[str, Sequence[Score]]
) -> None:
    """Raise an `InputError` at the first score of `analysis.correlations` that the tasks do not have.

    Args:
        document: The protocol file.
        settings: Its `analysis` section.
        scores: By task name, the result of `list_scores`.
    """
    for index, correlation in enumerate(settings.correlations or ()):
        for reference in correlation.scores:
            _check_reference(document, ("analysis", "correlations", index), reference, scores)


def _check_reference(
    document: SettingsFile, key: KeyPath, reference: ScoreReference, scores: Mapping[str, Sequence[Score]]
) -> None:
    named = {f"{task}.{score.name}": score for task, task_scores in scores.items() for score in task_scores}
    name = (
        f"{next(iter(scores))}.{reference.name}"
        if not reference.task and len(scores) == 1
        else reference.score
    )
    if reference.name.startswith(FIT_PREFIX) and name.rpartition(".")[0] in scores:
        return  # The models that will be fitted are unknown.
    require_name(document, key, "score", name, named)
    factors = named[name].factors
    for factor, level in reference.where.items():
        require_name(document, key, f"remaining factor of {name}:", factor, factors)
        if factors[factor]:
            require_level(document, key, factor, level, factors[factor])
