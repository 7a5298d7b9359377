"""The confirmatory tests of a study. This module avoids slow imports, because `check` loads it."""

from collections.abc import Collection, Iterable, Mapping

from ..paradigms.conventions import is_control_rating
from ..paradigms.declaration import Declaration, Factor, Level, Measure
from ..paradigms.design.settings import Design
from ..paradigms.prose import format_levels
from ..support.text_formatting import capitalize_first, format_list, lowercase_first
from .measures import list_base_measures
from .scores import list_scores
from .settings import AnalysisSettings, Hypothesis

ALPHA = 0.05
"""The significance level of every test in a report."""


def list_hypotheses(
    settings: AnalysisSettings, measures: Iterable[Measure], levels: Mapping[str, Collection[Level]]
) -> list[Hypothesis]:
    """Return `settings.hypotheses`, or by default the first planned contrast of each of the task's measures.

    Args:
        settings: The `analysis` section. Its own measures, and control ratings, have no default hypothesis.
        measures: The measures that the subjects provide.
        levels: The levels of each factor. A contrast is skipped unless both of its levels occur.
    """
    if settings.hypotheses is not None:
        return list(settings.hypotheses)
    hypotheses = []
    for measure in measures:
        contrasts = [
            Hypothesis(measure=measure.column, term=contrast.factor, levels=(contrast.first, contrast.second))
            for contrast in measure.contrasts
            if contrast.factor in measure.factors
            and {contrast.first, contrast.second} <= {*levels.get(contrast.factor, ())}
        ]
        if measure.column not in settings.measures and not (
            measure.kind == "rating" and is_control_rating(measure.column)
        ):
            hypotheses += contrasts[:1]
    return hypotheses


def list_measures(declaration: Declaration, design: Design, settings: AnalysisSettings) -> list[Measure]:
    """Return each measure that a hypothesis can name, which includes the derived scores."""
    derived = [score.to_measure() for score in list_scores(declaration, design, settings) if score.is_derived]
    return [*derived, *list_base_measures(declaration, design, settings)]


def describe_level(declaration: Declaration, name: str, level: Level) -> str:
    """Return the phrase for `level` of the factor `name`, such as `where delay is 0.5 s`."""
    factor = declaration.factor(name)
    return factor.phrases.get(str(level)) or f"where {factor.label} is {format_levels(factor, [level])}"


def describe_hypothesis(hypothesis: Hypothesis, declaration: Declaration, measures: Iterable[Measure]) -> str:
    """Return `hypothesis` as a statement without a full stop. `measures` provide the labels."""
    measure = next((measure for measure in measures if measure.column == hypothesis.measure), None)
    subject = lowercase_first(measure.label) if measure else hypothesis.measure
    subject += f" {measure.direction.towards}" if measure and measure.direction else ""
    labels = [str(declaration.factor(name).label) for name in hypothesis.factors]
    if hypothesis.levels:
        first, second = (
            describe_level(declaration, hypothesis.factors[0], level) for level in hypothesis.levels
        )
        claim = f"is {hypothesis.expect or 'different'} {first} than {second}"
        effect = f"the difference between {subject} {first} and that {second}"
    elif labels:
        term = labels[0] if len(labels) == 1 else f"the interaction of {format_list(labels)}"
        claim, effect = f"depends on {term}", f"the effect of {term} on {subject}"
    else:
        claim = f"is {hypothesis.expect} than zero" if hypothesis.expect else "differs from zero"
        effect = f"the mean of {subject}"
    text = f"{subject} {claim}"
    if hypothesis.equivalence:
        column = declaration.columns.get(hypothesis.measure)
        margin = format_levels(Factor(units=column and column.units), [hypothesis.equivalence])
        text = f"{effect} is equivalent to zero, within ±{margin}"
    restrictions = [describe_level(declaration, name, level) for name, level in hypothesis.where.items()]
    return capitalize_first(", ".join([text, *restrictions]))
