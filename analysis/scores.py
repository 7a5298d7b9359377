"""The names and units of the scores of a task's subjects. `check` loads this, so it avoids slow imports."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from ..paradigms.declaration import Contrast, Curve, Declaration, Level, Measure, format_level
from ..paradigms.design.settings import Design
from ..paradigms.design.staircase import STAIRCASE
from ..paradigms.design.thresholds import get_threshold_column
from ..support.text_formatting import capitalize_first, lowercase_first
from .measures import list_analysis_levels, list_base_measures
from .settings import AnalysisSettings

FIT_PREFIX = "fit_"
"""The start of the name of a fitted parameter's score, which exists only once a fit is stored."""
MIN_CURVE_TRIALS = 40
"""With fewer trials, a subject's typical psychometric curve often fits no better than a constant."""
LOG_UNITS = "log₁₀ units"
Parameter = Literal["value", "location", "width"]
"""The result of an estimator that is the score. Only a curve has a `location` and a `width`."""
_CURVE_LABELS = {
    "window_width": "Window width",
    "pss": "PSS",
    "pse": "PSE",
    "threshold": "Threshold",
    "jnd": "JND",
    "boundary": "Boundary",
}
_SIGN_WORDS = str.maketrans({"-": "minus", "−": "minus", "+": "plus"})


@dataclass(frozen=True)
class Score:
    """A value of each subject: the mean of `source`, a `contrast` of it, or a parameter of its `curve`."""

    name: str
    label: str
    units: str | None
    """The stored unit, such as `s`."""
    source: Measure
    factors: Mapping[str, tuple[Level, ...]]
    """The remaining factors, with their levels if the design fixes them. Each of their cells has a value."""
    contrast: Contrast | None = None
    curve: Curve | None = None
    parameter: Parameter = "value"
    planned_contrasts: tuple[Contrast, ...] = ()
    """The contrasts of the score itself, of which the first is a default hypothesis."""
    change_from: str | None = None
    """The task whose value of the same score is subtracted."""

    @property
    def is_derived(self) -> bool:
        """Whether the score is a new measure, and not the mean of `source`."""
        return bool(self.contrast or self.curve or self.change_from)

    def to_measure(self) -> Measure:
        """Return the score as a measure that has one value for each subject and cell."""
        measure = Measure(
            column=self.name,
            label=self.label,
            factors=tuple(self.factors),
            kind="number",
            against_zero=bool(self.contrast or self.change_from) or self.name.endswith("pss"),
        )
        return measure.model_copy(update={"contrasts": self.planned_contrasts})


def list_scores(
    declaration: Declaration,
    design: Design | None = None,
    settings: AnalysisSettings | None = None,
    inferred_curves: Mapping[str, Curve] | None = None,
) -> list[Score]:
    """List a task's scores: thresholds, curve scores, contrasts, means and changes. The first is primary.

    Args:
        declaration: The task's declaration for this design.
        design: The protocol's `design` section. Imported data have none.
        settings: The `analysis` section, which may add measures, factors and curves.
        inferred_curves: By measure, the curve that the data suggest if it declares none.
    """
    design, settings = design or Design(), settings or AnalysisSettings()
    levels = list_analysis_levels(declaration, design)
    threshold_units = {get_threshold_column(name): declaration.factor(name).units for name in design.adapted}
    means, curves, contrasts = [], [], []
    for measure in list_base_measures(declaration, design, settings):
        described = settings.measures.get(measure.column) or declaration.columns.get(measure.column)
        units = threshold_units.get(measure.column, described.units if described else None)
        factors = {name: levels.get(name, ()) for name in (*measure.factors, *settings.factors)}
        means.append(mean := Score(measure.column, measure.label, units, measure, factors))
        contrasts += _iter_contrast_scores(mean, declaration)
        declared = settings.curves.get(measure.column, measure.curve)
        if declared and (
            declared.factor in settings.factors
            or len(levels.get(declared.factor, ())) >= declared.min_level_count
        ):
            curves += _iter_curve_scores(mean, declared, declaration, measure.contrasts)
        elif inferred_curves and measure.column in inferred_curves:
            curves += _iter_curve_scores(mean, inferred_curves[measure.column], declaration, ())
    name_counts = Counter([*(score.name for score in [*means, *curves, *contrasts]), *declaration.columns])
    derived = [_qualify_name(score) if name_counts[score.name] > 1 else score for score in curves + contrasts]
    scores = [*means[: len(threshold_units)], *derived, *means[len(threshold_units) :]]
    return scores + [make_change_score(score, task) for score in scores if (task := settings.change_from)]


def make_change_score(score: Score, baseline_task: str) -> Score:
    """Return `score` minus its value in `baseline_task`."""
    label = f"Change in {lowercase_first(score.label)} from “{baseline_task}”"
    return Score(
        f"{score.name}_change", label, score.units, score.source, score.factors, change_from=baseline_task
    )


def _qualify_name(score: Score) -> Score:
    """Return `score` with the name of its measure, because another score or a column has the same name."""
    label = f"{score.label} of {lowercase_first(score.source.label)}"
    return replace(score, name=f"{score.source.column}_{score.name}", label=label)


def _iter_curve_scores(
    mean: Score, curve: Curve, declaration: Declaration, contrasts: tuple[Contrast, ...]
) -> Iterator[Score]:
    names: dict[str, Parameter]
    if curve.shape == "boundary":
        names = {"boundary": "location"}
    elif curve.shape == "window":
        names = {"window_width": "width", curve.location: "location"}
    elif curve.location == "pss":  # Temporal precision is the usual result, and the PSS is only a bias.
        names = {"jnd": "width", "pss": "location"}
    else:
        names = {curve.location: "location", "jnd": "width"}
    factors = {name: levels for name, levels in mean.factors.items() if name not in (curve.factor, STAIRCASE)}
    planned = tuple(
        item for item in contrasts if item.factor in factors and item.factor not in curve.baseline
    )
    for index, (name, parameter) in enumerate(names.items()):
        units = (
            LOG_UNITS if curve.log_axis and parameter == "width" else declaration.factor(curve.factor).units
        )
        yield Score(
            name,
            _CURVE_LABELS[name],
            units,
            mean.source,
            factors,
            None,
            curve,
            parameter,
            planned * (not index),
        )


def _iter_contrast_scores(mean: Score, declaration: Declaration) -> Iterator[Score]:
    """Yield a score for each planned within-subject contrast whose two levels the design has."""
    contrasts = [
        contrast
        for contrast in dict.fromkeys(mean.source.contrasts)
        if not declaration.factor(contrast.factor).between
        and {contrast.first, contrast.second} <= {*mean.factors.get(contrast.factor, ())}
    ]
    for index, contrast in enumerate(contrasts):
        first, second = ({contrast.factor: level} for level in (contrast.first, contrast.second))
        name = make_column_name(f"{make_column_name(mean.name, first)}_minus", second).replace(".", "p")
        label = f"{mean.label} effect ({format_level(contrast.first)} minus {format_level(contrast.second)})"
        if (
            contrast.name != Contrast.model_fields["name"].default
            and mean.source.column in declaration.columns
        ):
            name, label = make_column_name(contrast.name.lower(), {}), capitalize_first(contrast.name)
        elif index == 0:
            name = f"{mean.name}_effect"
        factors = {factor: levels for factor, levels in mean.factors.items() if factor != contrast.factor}
        yield replace(mean, name=name, label=label, factors=factors, contrast=contrast)


def make_column_name(stem: str, cell: Mapping[str, Any]) -> str:
    """Return a column name such as `rt_early`, or `rt_delay_minus0.3` for a numeric level."""
    parts = [stem]
    for factor, level in cell.items():
        text = format_level(level)
        is_number = re.fullmatch(r"[−+-]?[\d.]+", text)
        parts.append(f"{factor}_{text.translate(_SIGN_WORDS)}" if is_number else text)
    return re.sub(r"[^\w.]+", "_", "_".join(parts)).strip("_.")
