"""The table, figure and sentences of a ranking of fits."""

from collections.abc import Iterator
from functools import partial

import matplotlib.figure
import pandas as pd

from ..figures.layers import draw_points, map_hue
from ..figures.style import NEUTRAL_COLOR, escape_text
from ..ranking import DECISIVE_SES, Ranking
from .apa_format import format_number, format_symbol
from .content import Figure, Finding, Item, Method, ReportWarning, Table

_HEADERS = {
    "fit": "Model",
    "held_out": "Score",
    "shortfall": "Shortfall",
    "held_out_subjects": "New subjects",
    "held_out_trials": "New trials",
    "log_likelihood": "Log-likelihood",
}
_PANEL_TITLES = {
    "held_out": "Overall",
    "held_out_subjects": "Held-out subjects",
    "held_out_trials": "Held-out trials",
}


def iter_ranking_items(ranking: Ranking) -> Iterator[Item]:
    """Yield the report items of `ranking`, which must have baselines."""
    yield Method(
        "Models were compared by five-fold cross-validation, with the continuous ranked probability score "
        "(CRPS) of each trial, scaled by the spread of its measure. The baselines were the other subjects' "
        "values overall (grand_mean) and in the same cell (cell_means), and a mixed model with a mean for "
        "each cell and random intercepts for subjects and for their cells (mixed_model)."
    )
    rows = ranking.table
    rows = rows.assign(fit=rows["fit"].mask(rows["in_sample"], rows["fit"] + ", in-sample"))
    table = Table(
        "ranking",
        "Fits and baselines, ranked by held-out prediction",
        rows.drop(columns=["model", "kind", "misfit", "in_sample"]),
        f"The score is {ranking.criterion}. {format_symbol('SE')} is that of the shortfall from the best.",
        _HEADERS,
        1,
    )
    figure = Figure(
        "ranking",
        "Held-out scores of the fits and the baselines",
        partial(_draw_ranking, rows),
        "Circles are fits, squares their agents' defaults, and triangles baselines. "
        f"Higher is better, and 0 is the grand mean. Bars are {DECISIVE_SES} standard errors of the "
        "shortfall, so a model whose bar reaches the dashed line cannot be told from the best.",
        (7.0, 1.3 + 0.3 * len(rows)),
    )
    yield from (table, figure)
    yield from (ReportWarning(f"Ranking: {flag}") for flag in ranking.flags)
    first, second = rows.iloc[0], rows.iloc[1]
    verb = "led" if second["shortfall"] > DECISIVE_SES * second["se"] else "did not clearly lead"
    text = (
        f"Held-out data were predicted best by {_describe_row(first)}. It {verb} {_describe_row(second)}: "
        f"the difference was {format_number(second['shortfall'], 1)}, "
        f"{format_symbol('SE')} = {format_number(second['se'], 1)}."
    )
    for kind in sorted({"fit", "baseline"} - {first["kind"], second["kind"]}):
        text += f" The best {kind} was {_describe_row(rows.loc[rows['kind'] == kind].iloc[0])}."
    yield Finding(text, [table, figure])


def _describe_row(row: pd.Series) -> str:
    prefix = "the baseline " if row["kind"] == "baseline" else ""
    return f"{prefix}{row['fit']} (score {format_number(row['held_out'], 1)})"


def _draw_ranking(rows: pd.DataFrame, figure: matplotlib.figure.Figure) -> None:
    columns = [name for name in _PANEL_TITLES if name in rows]
    columns = columns if len(columns) == len(_PANEL_TITLES) else columns[:1]
    (axes,) = figure.subplots(1, len(columns), sharex=True, sharey=True, squeeze=False)
    positions = range(len(rows))
    hue = map_hue(rows, "kind", levels=["fit", "defaults", "baseline"])
    margin = DECISIVE_SES * rows["se"]
    axes[0].hlines(positions, rows["held_out"] - margin, rows["held_out"] + margin, color=NEUTRAL_COLOR)
    for ax, name in zip(axes, columns, strict=True):
        ax.axvline(0, color="0.75", linewidth=0.8)
        ax.axvline(rows[name].max(), color="0.6", linewidth=0.8, linestyle="--")
        draw_points(ax, rows[name], positions, hue, s=36, zorder=3)
        ax.set(title=_PANEL_TITLES[name], xlabel="Score (%)", ylabel="")
    axes[0].set_yticks(positions, [escape_text(name) for name in rows["fit"]])
    axes[0].set_ylim(len(rows) - 0.5, -0.5)
