"""A psychometric curve of each yes/no measure over a numeric factor, fitted to the pooled responses."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ....paradigms.declaration import Curve
from ....support.errors import InputError
from ....support.text_formatting import capitalize_first, format_list, lowercase_first
from ...effects.curves import X, count_responses
from ...effects.scores import ScoreEstimator
from ...models.psychometric.fitting import fit_psychometric
from ...models.psychometric.individual import is_one_sided
from ...models.psychometric.result import PsychometricFit
from ..apa_format import ALPHA, choose_decimals, format_interval, format_p_value, format_quantity, format_unit
from ..content import Figure, Finding, Item, Method, ReportWarning, Table, catch_omission
from ..groups import Group
from ..outcomes import Outcome
from ..panels import Panel, draw_panels

TITLE = "Psychometric curves"
ORDER = 26
_CURVE_DESCRIPTIONS = {
    "rising": "a rising cumulative normal, with its threshold midway and its width from 5 to 95%",
    "falling": "a falling cumulative normal, with its threshold midway and its width from 95 to 5%",
    "window": "a bell, whose width is the full width at half its height above the floor",
}
_PARAMETER_LABELS = {"guess_rate": "floor", "lapse_rate": "1 − ceiling"}


def describe_group(group: Group) -> Iterator[Item]:
    """Yield the curve of each yes/no measure that has one, for each combination of the other factors."""
    for estimator in dict.fromkeys(scores.estimator for scores in group.scores.values()):
        if (curve := estimator.curve) and curve.shape != "boundary":
            outcome = group.outcomes[estimator.source.column]
            description = f"The psychometric curve of {lowercase_first(outcome.label)}"
            yield from catch_omission(description, _iter_curve_items(outcome, estimator, curve))


def _describe_floor(outcome: Outcome, curve: Curve, is_inferred: bool) -> str:
    if curve.guess_rate is None:
        return "a free floor"
    if not is_inferred:
        return f"a floor of {curve.guess_rate:g}"
    count = round(1 / curve.guess_rate)
    source = "" if count == count_responses(outcome.rows) else ", a number inferred from the accuracies"
    return f"a floor at chance (1 in {count} alternatives{source})"


def _iter_curve_items(outcome: Outcome, estimator: ScoreEstimator, curve: Curve) -> Iterator[Item]:
    stimulus = outcome.prepared.factor_columns.get(curve.factor, curve.factor)
    other_factors = estimator.factors
    trials = outcome.names.assign_conditions(estimator.rows, other_factors)
    trials = trials[["subject", "condition"]].assign(x=trials[X], yes=trials[outcome.column])
    options = curve.model_dump(include={"shape", "guess_rate", "log_axis"})
    is_inferred = not outcome.prepared.settings.curves.get(outcome.column, outcome.measure.curve)
    if not is_inferred and is_one_sided(curve, trials["x"].to_numpy()):  # The data have only one flank.
        options["shape"] = "falling" if trials["x"].max() > 0 else "rising"
    fit = fit_psychometric(trials, "yes", "x", by="condition" if other_factors else None, **options)
    if len(fit.without_curve) == len(fit.curves):
        problem = "neither rise, fall nor peak with" if is_inferred else f"form no {curve.shape} curve over"
        raise InputError(
            f"No curve fits '{outcome.column}': the responses {problem} {outcome.names.get_label(stimulus)}."
        )
    curve_label = f"{lowercase_first(outcome.label)} over {outcome.names.get_label(stimulus)}"
    rows = fit.table.loc[~fit.table["condition"].isin(fit.without_curve)]
    locations = rows.loc[rows["parameter"] == fit.axis.names[0], "estimate"]
    # If every location is extrapolated, as with accuracy near its ceiling, the curve is not a main result.
    in_paper = bool(locations.between(fit.cells["x"].min(), fit.cells["x"].max()).any())
    axis_text = " on a logarithmic axis" if fit.log_axis else ""
    if fit.log_axis and fit.n < len(outcome.rows):
        axis_text += " (without the level 0)"
    error_text = (
        "a jackknife over subjects" if fit.intervals_over == "subjects" else "the likelihood of the trials"
    )
    shape_text = "The best of three shapes" if is_inferred else "The curve"
    floor_text = _describe_floor(outcome, curve, is_inferred)
    yield Method(
        f"A psychometric curve (Wichmann & Hill, 2001) of {curve_label} was fitted to the pooled "
        f"responses{outcome.format_by_clause(other_factors)}{axis_text}, with {floor_text} and a free lapse "
        f"rate. {shape_text} was {_CURVE_DESCRIPTIONS[fit.shape]}; "
        f"intervals came from {error_text}.",
        topic="analysis" if in_paper else "details",
    )
    for flag in fit.flags:
        yield ReportWarning(f"The curve of {curve_label}. {flag}")

    name = f"{outcome.column}-curve"
    unit = format_unit(outcome.prepared.get_factor(stimulus).units)
    decimals = choose_decimals(locations.min() / 5 if fit.log_axis else fit.axis.extent / 20)
    display_rows = rows.assign(parameter=rows["parameter"].replace(_PARAMETER_LABELS)).drop(
        columns=[] if other_factors else ["condition"]
    )
    unit_note = f"The {fit.axis.names[0]} and the width are in {unit}. " if unit else ""
    if fit.log_axis:
        unit_note = "Widths and differences are in log₁₀ units. "
    note = f"{unit_note}The curve is {_CURVE_DESCRIPTIONS[fit.shape]}."
    table = Table(name, f"The curve of {curve_label}", display_rows, note, decimals=max(decimals, 2))
    note = "Marks are the observed means, with 95% CIs. Lines are the fitted curves."
    figure = Figure(
        name,
        f"The curve of {curve_label}",
        partial(draw_panels, [_build_panel(outcome, stimulus, other_factors, fit)]),
        note,
        (5.0, 3.3),
        in_paper=in_paper,
        replaces=outcome.column,
    )
    sources = [table, figure]
    differences = fit.differences.loc[
        ~fit.differences[["first", "second"]].isin(fit.without_curve).any(axis=1)
    ]
    if len(differences):
        title = f"Differences between the curves of {curve_label}"
        note = (
            f"{unit_note}Each is the first minus the second. p is adjusted by Holm’s method for each "
            "parameter."
        )
        sources.append(
            Table(f"{name}-differences", title, differences, note, decimals=3 if fit.log_axis else decimals)
        )
    yield from sources
    if fit.intervals_over == "subjects":
        yield Table(f"{name}-subjects", f"Each subject’s curve of {curve_label}", fit.subjects, part="files")
    yield Finding(
        _format_finding(fit, curve_label, rows, differences, decimals, unit), sources, in_paper=in_paper
    )


def _format_finding(
    fit: PsychometricFit,
    curve_label: str,
    rows: pd.DataFrame,
    differences: pd.DataFrame,
    decimals: int,
    unit: str,
) -> str:
    """Report each condition's window width or threshold, and the significant differences."""
    parameter = "width" if fit.shape == "window" else "threshold"
    if fit.log_axis and parameter == "width":
        decimals, unit = 2, "log₁₀ units"
    values = [
        f"{format_quantity(row['estimate'], decimals, unit)} {format_interval(row, decimals)}"
        + (f" at {row['condition']}" if fit.by else "")
        for row in rows.loc[rows["parameter"] == parameter].to_dict("records")
    ]
    shape = "formed a window" if fit.shape == "window" else f"followed a {fit.shape} curve"
    pooled = "pooled " if fit.intervals_over == "subjects" else ""
    text = (
        f"{capitalize_first(curve_label)} {shape}, with a {pooled}{parameter} (and 95% CI) of "
        f"{format_list(values, 6)}."
    )
    tested = differences.loc[differences["parameter"] == parameter].dropna(subset="p_adjusted")
    if tested.empty:
        return text
    subscript = "Holm" if len(tested) > 1 else ""
    pairs = [
        f"{row['first']} and {row['second']} ({format_p_value(row['p_adjusted'], subscript)})"
        for row in tested.loc[tested["p_adjusted"] < ALPHA].to_dict("records")
    ]
    if not pairs:
        return f"{text} No two {parameter}s differed significantly."
    return f"{text} The {parameter} differed {format_list([f'between {pair}' for pair in pairs], 4)}."


def _build_panel(outcome: Outcome, stimulus: str, other_factors: list[str], fit: PsychometricFit) -> Panel:
    cells = fit.cells
    if {*outcome.factors} == {stimulus, *other_factors}:  # Use the report's means, so each has one interval.
        means = outcome.names.assign_conditions(outcome.cells.table, other_factors)
        cells = (means[["mean", "low", "high"]] / outcome.scale).rename(columns={"mean": "observed"})
        cells = cells.assign(x=means[stimulus].astype(float), condition=means["condition"])
        cells = cells.loc[(cells["x"] > 0) | (not fit.log_axis)]
    palette = outcome.get_palette(other_factors[0]) if len(other_factors) == 1 else None
    plot = partial(_plot_curves, replace(fit, cells=cells), palette, outcome.scale)
    return Panel(plot, outcome.names.format_factor(stimulus), outcome.format_title())


def _plot_curves(fit: PsychometricFit, palette: list[str] | None, scale: float, ax: Axes) -> None:
    fit.plot(ax, palette).yaxis.set_major_formatter(PercentFormatter(100 / scale, symbol=""))
