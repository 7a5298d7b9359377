"""Staircases: the course of each track, and the tracks that have no threshold."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ....paradigms.design.quest_plus import MIN_BAYES_FACTOR
from ....paradigms.design.settings import Design
from ....paradigms.design.staircase import STAIRCASE
from ....support.errors import InputError
from ....support.text_formatting import format_count, format_subjects, lowercase_first
from ...figures.layers import draw_unit_lines, map_hue
from ...figures.style import compute_opacity
from ..content import Figure, Item, Method, ReportWarning, Table
from ..exclusion_reasons import describe_subject_counts, explain_excluded_subjects, iter_unpaired_methods
from ..groups import Group
from ..panels import Panel, compute_grid_size, draw_panels
from ..staircase_tracks import StaircaseTracks

TITLE = "Staircases"
ORDER = 18
_MAX_PANELS = 12


def describe_group(group: Group) -> Iterator[Item]:
    """Yield the tracks and thresholds, if the design has staircases."""
    if not (staircases := group.staircases):
        return
    tracks, included_tracks = staircases.table, staircases.included
    if not tracks.empty:
        keys = [str(name) for name in tracks.columns[: list(tracks).index("threshold")]]
        note = "In the stored unit of each staircase’s setting."
        yield Table("staircase-tracks", "The threshold of each track", tracks, note, part="files")
        yield _build_track_figure(group, staircases.design, included_tracks, keys)
    if staircases.problem:
        raise InputError(staircases.problem)
    if len(staircases.bayesian_names) < len(staircases.design.staircases):
        yield Method(
            "A staircase’s threshold was the mean level at its last reversals, taken in complete pairs. A "
            "track with over a third of its trials at a limit of the staircase had no threshold.",
            topic="analysis",
        )
    if staircases.bayesian_names:
        yield Method(
            "A QUEST+ track’s threshold was the posterior mean of the curve’s midpoint. A track had no "
            "threshold if over a third of that posterior lay at or beyond a limit, or if the Bayes factor "
            f"for the curves against a constant response rate was below {MIN_BAYES_FACTOR}.",
            topic="analysis",
        )
        yield _build_posterior_table(group, staircases)
    if staircases.is_rejected.any():
        yield ReportWarning(
            f"{staircases.describe_rejected_tracks()}. They have no threshold, so the means omit the most "
            f"extreme{' or noisy' * bool(included_tracks['uninformative'].any())} tracks."
        )
    if len(unfinished := included_tracks.loc[~included_tracks["finished"] & ~staircases.is_rejected]):
        ending, unit = (
            ("stop rule", "trials") if staircases.bayesian_names else ("last reversal", "reversals")
        )
        yield ReportWarning(
            f"Of {format_count(len(included_tracks), 'track')}, {len(unfinished):,} ended before their "
            f"{ending} ({format_subjects(unfinished['subject'].unique().tolist())}). Their thresholds are "
            f"from fewer {unit} than they needed, or are missing."
        )
    for outcome in staircases.outcomes.values():
        if explanations := explain_excluded_subjects(group, outcome):
            yield Method(
                describe_subject_counts(group, explanations), lowercase_first(outcome.label), "exclusions"
            )
        yield from iter_unpaired_methods(outcome)


def _build_posterior_table(group: Group, staircases: StaircaseTracks) -> Table:
    tracks = staircases.included.dropna(subset="threshold_sd").groupby(STAIRCASE, observed=True)
    headers = {"trials": "Trials", "threshold_sd": "Posterior SD", "curve_sd": "Curve SD", "slope": "Slope"}
    table = tracks[list(headers)].median().rename(columns=headers)
    table.insert(0, "Tracks", tracks.size())
    settings = [staircases.design.staircases[name].setting for name in table.index]
    table.insert(0, "Setting", [group.names.format_factor(setting) for setting in settings])
    note = (
        "Values are medians over the tracks that have a threshold. The threshold’s posterior SD and the "
        "curve’s SD are in the setting’s unit. The slope is the change in probability per unit at the "
        "threshold."
    )
    title = "The precision and slope of the QUEST+ tracks"
    return Table("staircase-posteriors", title, table.reset_index(names="Staircase"), note, in_paper=True)


def _build_track_figure(group: Group, design: Design, tracks: pd.DataFrame, keys: list[str]) -> Figure:
    names = [name for name in design.staircases if (tracks[STAIRCASE] == name).any()][:_MAX_PANELS]
    colors = group.level_colors.get_colors(STAIRCASE, names)
    trials = group.trials.loc[group.included_trials.index]
    panels = []
    for name, color in zip(names, colors, strict=True):
        setting, rows = design.staircases[name].setting, trials.loc[trials[STAIRCASE] == name]
        levels = rows[setting].abs() if group.declaration.factor(setting).signed else rows[setting]
        mean = tracks.loc[tracks[STAIRCASE] == name, "threshold"].mean()
        plot = partial(_plot_tracks, levels, rows.groupby(keys).ngroup(), mean, color)
        panels.append(Panel(plot, "Trial of the track", group.names.format_factor(setting), name))
    note = "Each line is one track. A dashed line is the mean of the tracks’ thresholds."
    draw = partial(draw_panels, panels)
    return Figure("staircases", "The course of the staircases", draw, note, compute_grid_size(len(names)))


def _plot_tracks(levels: pd.Series, track_indices: pd.Series, mean: float, color: str, ax: Axes) -> None:
    hue, opacity = map_hue(levels.to_frame(), None, [color]), compute_opacity(track_indices.nunique(), 0.6)
    positions = levels.groupby(track_indices).cumcount() + 1
    draw_unit_lines(ax, positions, levels, hue, track_indices, lw=0.8, alpha=opacity)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if pd.notna(mean):
        ax.axhline(mean, c="0.2", lw=1, ls="--")
