"""The names and definitions of scores, which a report and a preregistration share."""

from collections.abc import Iterable, Mapping, Sequence

from ...paradigms.declaration import Curve, Declaration, format_level
from ...support.text_formatting import format_list, lowercase_first
from ..hypotheses import describe_level
from ..scores import Score
from ..settings import ScoreReference

_LOCATION_NAMES = {
    "pss": "point of subjective simultaneity (PSS)",
    "pse": "point of subjective equality (PSE)",
    "threshold": "threshold",
}


def format_score_reference(reference: ScoreReference, scores: Mapping[str, Sequence[Score]]) -> str:
    """Format `reference` with its label in `scores`, which are by task name. A fit's score keeps its name."""
    task = reference.task or next(iter(scores))
    labels = {score.name: lowercase_first(score.label) for score in scores.get(task, ())}
    cells = [f"where {name} is {format_level(level)}" for name, level in reference.where.items()]
    tasks = [f"in “{task}”"] * ([*scores] != [task])
    return " ".join([labels.get(reference.name, reference.name), *cells, *tasks])


def describe_curve_scores(curve: Curve, has_fixed_center: bool, factor_labels: Iterable[str]) -> str:
    """Return sentences with the fit of a psychometric `curve` to each subject, and its two scores."""
    location = _LOCATION_NAMES[curve.location]
    if curve.shape == "window":
        shape = "a Gaussian"
        definition = "The window width was its full width at half maximum (2.355 SD)"
        definition += (
            ", with its centre fixed at 0" if has_fixed_center else f", and the {location} its centre"
        )
    else:
        shape = "a cumulative normal"
        definition = (
            f"The {location} was its midpoint, and the just-noticeable difference (JND) was half the "
            "distance between its 25% and 75% points (0.674 SD)"
        )
    cells = f", overall and by {labels}" if (labels := format_list(factor_labels)) else ""
    correction = " and Firth’s (1993) bias reduction" * (curve.shape != "window")
    floor = "a free floor" if curve.guess_rate is None else "a fixed floor"
    return (
        f"To score each subject, {shape} with {floor} and a free ceiling was fitted to their "
        f"responses{cells}, by maximum likelihood with weak priors{correction}. {definition}."
    )


def describe_score(score: Score, declaration: Declaration) -> str:
    """Return a sentence that defines a mean, a contrast, a change or a boundary."""
    source = lowercase_first(score.source.label)
    source += f" {score.source.direction.towards}" if score.source.direction else ""
    if score.change_from:
        definition = f"each subject’s score minus the same score in “{score.change_from}”"
    elif score.curve:
        factor = declaration.factor(score.curve.factor).label
        definition = f"the midpoint of a logistic function of each subject’s {source} over {factor}"
    elif contrast := score.contrast:
        first, second = (
            describe_level(declaration, contrast.factor, level) for level in (contrast.first, contrast.second)
        )
        definition = f"each subject’s mean {source} {first} minus that {second}"
    else:
        definition = f"each subject’s mean {source}, with equal weights for all conditions"
    return f"The score “{score.label}” was {definition}."
