"""The boundary of a response time over distance, for a group as a whole."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import special

from ....paradigms.declaration import Curve
from ....support.text_formatting import lowercase_first
from ...effects import ALL_LEVELS
from ...effects.curves import BASELINE, X, summarize_gradients
from ...effects.scores import ScoreEstimator, SubjectScores
from ...effects.tables import average_by_subject
from ...figures.layers import draw_intervals, draw_lines, map_hue
from ...models.boundary import BoundaryFit, fit_group_boundary
from ...stats.groups import summarize_cells
from ..apa_format import choose_decimals, format_p_value, format_quantity, format_symbol
from ..content import Figure, Finding, Item, Method, Summary, Table, catch_omission
from ..groups import Group
from ..outcomes import Outcome
from ..panels import (
    Panel,
    compute_grid_size,
    draw_panels,
    list_panels,
)
from ..score_measures import get_score_unit

TITLE = "Boundary"
ORDER = 26.5


def describe_group(group: Group) -> Iterator[Item]:
    """Yield the group's boundary overall and in each cell of the other factors, or why there is none."""
    for scores in group.scores.values():
        if (curve := scores.score.curve) and curve.shape == "boundary":
            outcome = group.outcomes[scores.estimator.source.column]
            description = f"The boundary of {lowercase_first(outcome.label)}"
            yield from catch_omission(description, _iter_boundary_items(group, outcome, scores, curve))


def _fit_subjects(estimator: ScoreEstimator, curve: Curve, rows: pd.DataFrame) -> BoundaryFit:
    masks = [(rows["subject"] == label).to_numpy() for label in rows.loc[~rows[BASELINE], "subject"].unique()]
    return fit_group_boundary(
        summarize_gradients(rows, estimator.source.column, estimator.factors, curve, masks)
    )


def _iter_boundary_items(
    group: Group, outcome: Outcome, scores: SubjectScores, curve: Curve
) -> Iterator[Item]:
    estimator, label = scores.estimator, lowercase_first(outcome.label)
    factor = outcome.prepared.factor_columns.get(curve.factor, curve.factor)
    cells = [{}, *(list_panels(estimator.target_rows, estimator.factors) if estimator.factors else ())]
    selections = [estimator.select_rows(estimator.rows, cell) for cell in cells]
    fits = [_fit_subjects(estimator, curve, rows) for rows in selections]
    unit, scale = get_score_unit(scores)
    decimals = choose_decimals(scale * np.ptp(estimator.rows[X]) / 5)
    rows = [
        dict.fromkeys(estimator.factors, ALL_LEVELS)
        | cell
        | {
            "boundary": np.nan if fit.boundary.cause else scale * fit.boundary.value,
            "amplitude": np.nan if fit.boundary.cause else outcome.scale * fit.amplitude,
            "p_flat": fit.p_flat,
            "p_linear": fit.p_linear,
            "cause": fit.boundary.cause,
        }
        for cell, fit in zip(cells, fits, strict=True)
    ]
    headers = {
        "boundary": f"Boundary ({unit})" if unit else "Boundary",
        "amplitude": outcome.format_title("Far minus near"),
        "p_flat": format_symbol("p", "flat"),
        "p_linear": format_symbol("p", "linear"),
        "cause": "Why there is none",
    }
    note = "The sigmoid is tested against a constant and a straight line, with no correction for the rows."
    table = Table(
        f"{outcome.column}-boundary",
        f"The group’s boundary of {label}",
        pd.DataFrame(rows),
        note,
        headers,
        decimals,
    )
    titles = [outcome.names.format_cell(cell) or "Overall" * (len(cells) > 1) for cell in cells]
    has_baseline = estimator.rows[BASELINE].any()
    y_label = outcome.format_title(f"{outcome.label} minus baseline" if has_baseline else "")
    panels = [
        Panel(
            partial(_plot_gradient, _summarize_gradient(outcome, trials), fit, outcome.scale),
            outcome.names.format_factor(factor),
            y_label,
            title,
        )
        for title, trials, fit in zip(titles, selections, fits, strict=True)
    ]
    figure = Figure(
        table.name,
        f"{outcome.label} over {outcome.names.get_label(factor)}",
        partial(draw_panels, panels, sharey=True),
        "Marks are means, with 95% CIs. A sigmoid and its midpoint are drawn only where there is a boundary.",
        compute_grid_size(len(cells)),
        in_paper=True,
    )
    yield from (table, figure)
    baseline = ", net of the unimodal baseline," if has_baseline else ""
    yield Method(
        f"A logistic function of {outcome.names.get_label(factor)} was fitted to {label}{baseline} by least "
        "squares, for each subject and for the group. Its midpoint counted as a boundary only if it had two "
        "tested distances on each side, and if the function rose and fitted significantly better than both a "
        "constant and a straight line. The tests used the largest statistic over a grid of midpoints and "
        "slopes, with a simulated null distribution (sign flips of subjects for the group)."
        + " A subject’s own boundary did not require the test against a line."
        * curve.assume_sigmoid,
        topic="analysis",
    )
    fit, count = fits[0], scores.overall["value"].count()
    if fit.boundary.cause:
        text = f"There was no evidence of an overall boundary in {label}, because {fit.boundary.cause}"
    else:
        value = format_quantity(scale * fit.boundary.value, decimals, unit)
        text = f"Overall, {label} had a boundary at {outcome.names.get_label(factor)} {value}"
    yield Summary(f"{text}.")
    if not np.isnan(fit.p_flat):
        p_flat, p_linear = map(format_p_value, (fit.p_flat, fit.p_linear))
        text += f" (against a constant, {p_flat}; against a line, {p_linear})"
    subjects = group.format_subject_count(estimator.target_rows["subject"].nunique())
    yield Finding(
        f"{text}. Of {subjects}, {count:,} had a boundary of their own.", [table, figure], in_paper=True
    )


def _summarize_gradient(outcome: Outcome, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the mean at each distance, net of each subject's baseline."""
    rows = rows.assign(value=rows[outcome.column] * outcome.scale)
    means = average_by_subject(rows.loc[~rows[BASELINE]], ["value"], [X])
    baselines = average_by_subject(rows.loc[rows[BASELINE]], ["value"], [X])
    for subject, baseline in baselines.groupby("subject"):
        is_subject = means["subject"] == subject
        means.loc[is_subject, "value"] -= np.interp(means.loc[is_subject, X], baseline[X], baseline["value"])
    return summarize_cells(means, "value", [X], seed=None).table


def _plot_gradient(cells: pd.DataFrame, fit: BoundaryFit, scale: float, ax: Axes) -> None:
    x, hue = cells[X].to_numpy(float), map_hue(cells, None)
    draw_intervals(ax, x, cells, hue, lw=0.9, alpha=0.6)
    draw_lines(ax, x, cells["mean"], hue, markers=True, ls="", ms=4.5, mew=0.5)
    if not fit.boundary.cause:
        grid = np.r_[x, np.linspace(x.min(), x.max(), 100)]
        line = scale * fit.amplitude * special.expit((grid - fit.boundary.value) / fit.slope)
        line += np.mean(cells["mean"] - line[: len(x)])
        ax.plot(grid[len(x) :], line[len(x) :], c=hue.colors[0], lw=1.4)
        ax.axvline(fit.boundary.value, c="0.4", lw=0.6, ls="--")
