"""The figure of a measure: its cell means and each subject's effect."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ...support.text_formatting import format_list
from ..effects import Difference
from ..figures import PALETTE, plot_cells
from ..figures.cells import MAX_CONNECTED_SUBJECTS
from ..stats.groups import GroupSummary
from .content import Figure
from .outcomes import Outcome
from .panels import (
    Panel,
    compute_grid_size,
    draw_panels,
    list_panels,
)

_MAX_PANELS = 5


@dataclass(frozen=True)
class _FactorLayout:
    """The assignment of factors to the x-axis, colour and panels."""

    x: str | None
    hue: str | None
    panels: list[str]

    @property
    def factors(self) -> list[str]:
        """The distinct factors that the layout uses."""
        return list(dict.fromkeys(name for name in (self.x, self.hue, *self.panels) if name))


def _choose_layout(outcome: Outcome, factors: list[str]) -> _FactorLayout:
    """Choose at most three factors to plot.

    Side factors, and between-subject factors after the first, are dropped first.
    """
    if len(factors) == 1 and factors[0] in outcome.series:  # One line connects the means.
        return _FactorLayout(factors[0], None, [])
    level_counts = {name: outcome.stored_rows[name].nunique() for name in factors}
    hue_candidates = [name for name in factors if level_counts[name] <= len(PALETTE)]
    hue = (
        outcome.contrast
        if outcome.contrast in hue_candidates
        else min(hue_candidates, key=level_counts.__getitem__, default=None)
    )
    low_priority = [*outcome.prepared.direction_factors, *outcome.between[1:]]
    other_factors = [name for name in factors if name != hue]
    other_factors.sort(key=lambda name: (name in low_priority, -level_counts[name]))
    panels = [name for name in other_factors[1:] if level_counts[name] <= _MAX_PANELS]
    return _FactorLayout(other_factors[0] if other_factors else hue, hue, panels[:1])


def build_effect_figure(outcome: Outcome, in_paper: bool = True) -> Figure:
    """Build the figure of `outcome`. Simple designs keep the stored sign, to show both directions."""
    direction = outcome.direction
    use_stored_sign = direction is None or (
        direction.factor in outcome.factors and len(outcome.stored_factors) <= 2
    )
    if use_stored_sign:
        factors = outcome.stored_factors
        cells = outcome.stored_cells
    else:
        factors = [name for name in outcome.factors if direction and name != direction.factor]
        cells = outcome.cells
    all_factors = outcome.stored_factors if use_stored_sign else outcome.factors
    layout = _choose_layout(outcome, factors)
    note = f"Small marks are {outcome.sampling_unit}s; large marks are means, with 95% CIs."
    if cells.by_subject["subject"].nunique() > MAX_CONNECTED_SUBJECTS:
        note += " The width of a row of small marks shows how many have that value."
    if use_stored_sign:
        note += outcome.sign_note
    if averaged_factors := [name for name in all_factors if name not in layout.factors]:
        values = cells.by_subject.rename(columns={"value": outcome.column})
        cells = outcome.summary(values, layout.factors)
        note += f" Values are averaged over {format_list(map(outcome.names.get_label, averaged_factors))}."
    effect = outcome.headline if outcome.headline and outcome.headline.paired else None
    label = outcome.label if use_stored_sign else outcome.aligned_label
    summary = cells if layout.x else _add_constant_factor(cells)
    plot = partial(
        plot_cells, summary, layout.x or "level", layout.hue, palette=outcome.get_palette(layout.hue)
    )
    panels = [
        Panel(
            partial(plot, where=where),
            outcome.names.format_factor(layout.x),
            "" if index else outcome.format_title(label),
            outcome.names.format_cell(where),
            outcome.measure.against_zero,
            outcome.axis_limits,
            shares_y=index > 0,
        )
        for index, where in enumerate(list_panels(cells.table, layout.panels))
    ]
    if effect:
        x_factors = [name for name in (*outcome.between, layout.x) if name in effect.moderators]
        panel, is_estimated = _build_effect_panel(outcome, effect, x_factors[:1])
        panels.append(panel)
        direction_text = f", {direction.towards}" if direction else ""
        note += f" The last panel shows each subject’s {effect.contrast.name}{direction_text}."
        if is_estimated:
            note += " A large mark there is the tested model’s estimate, and not the mean of the small marks."
    draw = partial(
        draw_panels,
        panels,
        legend_title=outcome.names.format_factor(layout.hue),
        width_ratios=(1.7, 1) if effect and len(panels) == 2 else None,
    )
    size = (5.4, 3.2) if len(panels) == 1 and len(cells.table) > 4 else compute_grid_size(len(panels), 2.7)
    title = label + outcome.format_by_clause(layout.factors)
    return Figure(outcome.column, title, draw, note, size, in_paper=in_paper)


def _build_effect_panel(outcome: Outcome, effect: Difference, by: list[str]) -> tuple[Panel, bool]:
    """Return the panel of each subject's `effect`, and whether a tested estimate differs from their mean."""
    subjects = effect.compute_subject_means(by)
    rows = pd.DataFrame(effect.compute_test_rows(by)).astype({name: subjects[name].dtype for name in by})
    summary = GroupSummary(table=rows, by_subject=subjects)
    plot = (
        partial(plot_cells, summary, *by)
        if by
        else partial(plot_cells, _add_constant_factor(summary), "level")
    )
    levels = outcome.names.format_contrast(effect.contrast, "−")
    x_label = outcome.names.format_factor(by[0]) if by else ""
    means = subjects.groupby(by, observed=True)["value"].mean() if by else subjects["value"].mean()
    is_estimated = not np.allclose(rows["mean"], means, equal_nan=True)
    return Panel(plot, x_label, outcome.format_title(levels), has_zero_line=True), is_estimated


def _add_constant_factor(summary: GroupSummary) -> GroupSummary:
    return GroupSummary(table=summary.table.assign(level=""), by_subject=summary.by_subject.assign(level=""))
