"""The figures and tables of the analysis of Weigert, Lohmann and Butz (2021)."""

from collections.abc import Iterator, Mapping
from functools import partial

import matplotlib.figure
import pandas as pd

from ...figures.layers import draw_bars, draw_histogram, draw_points, get_level_indices, map_hue
from ...figures.style import NEUTRAL_COLOR, PALETTE, abbreviate_level, escape_text
from ..content import Figure, Item, Table
from ..panels import create_grid, merge_legends
from .figures import compute_time_limit, draw_criteria

_HEADERS = {
    "n_parameters": "Parameters",
    "published": "As in the paper",
    "value": "Corrected",
    "floor_high": "Noise floor",
    "published_bic": "BIC as in the paper",
    "weighted_bic": "BIC weighted by trials",
}


def iter_weigert_items(tables: Mapping[str, pd.DataFrame]) -> Iterator[Item]:
    """Yield the paper's figures and tables, together with the corrected values."""
    citation = "Weigert et al. (2021)"
    divergences = tables["divergences"]
    summary = tables["summary"]
    yield Figure(
        "figure-2",
        f"Observed and fitted distributions, as in Fig. 2 of {citation}",
        partial(_draw_histograms, tables["histograms"]),
        size=(7.0, 4.6),
    )
    yield Figure(
        "figure-3",
        f"The observed and the predicted effect, as in Fig. 3 of {citation}",
        partial(_draw_bars, tables["predictions"]),
        "Means of all responses, pooled over subjects, with standard errors over trials.",
    )
    yield Figure(
        "divergences",
        f"KL divergence in each condition, as in {citation} and corrected",
        partial(_draw_divergences, divergences),
        "The paper's estimator gives 1 for equal distributions. The grey band is the mean noise floor.",
    )
    yield Figure(
        "bic",
        f"The BIC of {citation}, and the same weighted by trials",
        partial(
            draw_criteria,
            summary,
            {name: _HEADERS[name] for name in ("published_bic", "weighted_bic")},
        ),
        "Lower is better. Neither rests on a likelihood: rely on the models compared by likelihood.",
        (7.0, 1.6),
    )
    yield Table(
        "summary",
        f"Divergences and BIC, as in {citation}",
        summary,
        "r is Spearman's correlation of the divergences with SOA. The paper's BIC is 2ΣKL + p ln n. "
        "The weighted one takes each corrected divergence once for each trial.",
        _HEADERS,
        decimals={"mean": 2, "least": 2, "most": 2, "published_bic": 0, "weighted_bic": 0},
    )
    if "steps" in tables:
        steps = tables["steps"].assign(term=tables["steps"]["term"].str.replace(":", " × "))
        is_last_step = steps["step"] == steps.groupby("model")["step"].transform("max")
        yield Table(
            "steps",
            f"Stepwise comparison of models of the divergences, as in {citation}",
            steps.loc[
                steps["dropped"] | is_last_step, ["model", "step", "term", "chi2", "df", "p", "dropped"]
            ],
            "Linear models, since the paper names no grouping factor, backwards from all two-way "
            "interactions. With so few values, these likelihood-ratio tests find too many effects.",
        )
    yield Table("divergences", "KL divergence by condition", divergences, headers=_HEADERS, part="files")
    yield Table("diffusion", "Diffusion parameters by condition", tables["diffusion"], part="files")


def _draw_histograms(table: pd.DataFrame, figure: matplotlib.figure.Figure) -> None:
    """Draw the paper's Fig. 2, with one row for each condition and one column for each model."""
    names = ["observed", "predicted"]
    panels = table.groupby(["condition", "model"], sort=False)
    axes = figure.subplots(len(panels) // 2, 2, sharex=True, sharey=True, squeeze=False).flat
    for ax, ((condition, model), rows) in zip(axes, panels, strict=True):
        densities = rows.melt("time", names, "source", "density")
        hue = map_hue(densities, "source", levels=names)
        draw_histogram(ax, densities["time"], densities["density"], hue, alpha=0.5, legend=True)
        ax.set(title=escape_text(f"{model}\n{condition}"), xlim=(0, compute_time_limit(table)))
    figure.axes[0].set_ylim(0)
    figure.supxlabel("Response time (ms)")
    figure.supylabel("Density (1/s)")
    merge_legends(figure)


def _draw_bars(table: pd.DataFrame, figure: matplotlib.figure.Figure) -> None:
    """Draw the paper's Fig. 3: observed and predicted mean response times in two panels."""
    levels = list(table["soa"].unique())
    positions = get_level_indices(table["soa"], levels)
    hue = map_hue(table, "congruent", (PALETTE[1], PALETTE[0]), ["congruent", "incongruent"])
    axes = create_grid(figure, 2, sharex=True, sharey=True)
    for ax, name, error_column in zip(axes, ("observed", "predicted"), ("se", "predicted_se"), strict=True):
        draw_bars(ax, positions, table[name], hue, orient="x", width=0.8, gap=0.05, legend=True)
        x = positions + hue.compute_offsets(0.4)
        ax.errorbar(x, table[name], table[error_column], fmt="none", ecolor=NEUTRAL_COLOR)
        ax.set_xticks(range(len(levels)), [abbreviate_level(level) for level in levels])
        ax.set(title=name, xlabel="SOA")
    axes[0].set_ylabel("Response time (ms)")
    merge_legends(figure)


def _draw_divergences(table: pd.DataFrame, figure: matplotlib.figure.Figure) -> None:
    """Draw each condition's divergence by SOA, with the paper's estimator and with bias correction."""
    levels = list(table["soa"].unique())
    hue = map_hue(table, "model", levels=list(table["model"].unique()))
    jitter = 0.025 * (table.groupby(["model", "soa"]).cumcount() - 3.5)
    x = get_level_indices(table["soa"], levels) + hue.compute_offsets(0.34) + jitter
    axes = create_grid(figure, 2)
    for ax, name in zip(axes, ("published", "value"), strict=True):
        draw_points(ax, x, table[name], hue, s=22, legend=True)
        ax.set_xticks(range(len(levels)), [abbreviate_level(level) for level in levels])
        ax.set(title=_HEADERS[name], xlabel="SOA", ylabel="KL divergence (nats)")
    axes[1].axhspan(0, table["floor_high"].mean(), color="0.87", zorder=0)
    merge_legends(figure)
