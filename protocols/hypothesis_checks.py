"""Validation that a protocol's hypotheses name its own task, measures, factors and levels."""

from collections.abc import Collection, Mapping, Sequence

from ..analysis.hypotheses import list_measures
from ..analysis.measures import list_analysis_levels
from ..analysis.settings import AnalysisSettings, Hypothesis
from ..paradigms.declaration import Level
from ..paradigms.design.layout import DesignLayout
from ..support.errors import format_suggestion
from ..support.yaml_file import KeyPath, SettingsFile
from .battery import Battery
from .validation import require_level, require_name


def check_hypotheses(document: SettingsFile, settings: AnalysisSettings, layout: DesignLayout) -> None:
    """Raise an `InputError` at the first key of `analysis.hypotheses` that the design cannot test."""
    for index, hypothesis in enumerate(settings.hypotheses or ()):
        _check_hypothesis(document, ("analysis", "hypotheses", index), hypothesis, settings, layout)


def assign_hypotheses(
    documents: Mapping[str | None, SettingsFile],
    hypotheses: Mapping[str | None, Sequence[Hypothesis] | None],
    battery: Battery,
) -> tuple[Hypothesis, ...] | None:
    """Validate the hypotheses of `battery`, and return them with their tasks, or None if it states none.

    `documents` and `hypotheses` have the top level under None, followed by each entry under its name.
    """
    assigned = []
    for owner, stated in hypotheses.items():
        for index, hypothesis in enumerate(stated or ()):
            key = ("analysis", "hypotheses", index)
            owners = [
                name
                for name, task in battery.tasks.items()
                for measure in list_measures(task.declaration, task.sections.design, task.sections.analysis)
                if measure.column == hypothesis.measure
            ]
            name = hypothesis.task or owner or (owners[0] if len(owners) == 1 else "")
            if name not in battery.tasks:
                problem = f"unknown task '{name}'." if name else f"name the task of {hypothesis.measure}."
                raise documents[owner].make_error(
                    (*key, "task"), f"{problem} {format_suggestion(name, battery.tasks)}"
                )
            task = battery.tasks[name]
            assigned.append(hypothesis.model_copy(update={"task": name}))
            _check_hypothesis(documents[owner], key, assigned[-1], task.sections.analysis, task.layout)
    return None if all(stated is None for stated in hypotheses.values()) else tuple(assigned)


def _check_hypothesis(
    document: SettingsFile,
    key: KeyPath,
    hypothesis: Hypothesis,
    settings: AnalysisSettings,
    layout: DesignLayout,
) -> None:
    declaration = layout.declaration
    task_name = layout.design.task.name if layout.design.task else declaration.task
    measures = {measure.column: measure for measure in list_measures(declaration, layout.design, settings)}
    levels = list_analysis_levels(declaration, layout.design)

    def check_factor(key: KeyPath, kind: str, name: str, valid_names: Collection[str]) -> None:
        hint = " To split the measures by it, list it in analysis.factors." if name in levels else ""
        require_name(document, key, kind, name, valid_names, hint)

    def check_level(key: KeyPath, factor: str, level: Level) -> None:
        if factor in levels:  # The levels of a column of participants.tsv are unknown until the data exist.
            require_level(document, key, factor, level, levels[factor])

    require_name(document, (*key, "task"), "task", hypothesis.task or task_name, [task_name])
    require_name(document, (*key, "measure"), "measure", hypothesis.measure, measures)
    factors = [*measures[hypothesis.measure].factors, *settings.factors]
    for name in hypothesis.factors:
        if hypothesis.levels:
            check_factor((*key, "term"), "factor", name, factors)
        check_factor((*key, "term"), "factor or covariate", name, [*factors, *settings.covariates])
        if name in levels and len(levels[name]) < 2:
            raise document.make_error((*key, "term"), f"the design has only one level of {name}.")
    for level_index, level in enumerate(hypothesis.levels or ()):
        check_level((*key, "levels", level_index), hypothesis.factors[0], level)
    for name, level in hypothesis.where.items():
        check_factor((*key, "where", name), "factor", name, factors)
        check_level((*key, "where", name), name, level)
