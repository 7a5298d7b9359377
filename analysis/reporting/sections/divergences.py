"""KL divergence between two groups' response time distributions, in each cell."""

from collections.abc import Iterator
from functools import partial

import matplotlib.figure
import pandas as pd

from ....support.errors import InputError
from ....support.text_formatting import lowercase_first
from ...effects.tables import iter_cells
from ...figures import plot_distribution, plot_divergences
from ...figures.style import filter_rows
from ...stats.divergence import estimate_kl
from ..apa_format import format_number
from ..content import Figure, Finding, Item, Method, Omission, ReportWarning, Table, catch_omission
from ..groups import Group
from ..outcomes import RT
from ..pairs import OutcomePair
from ..panels import (
    Panel,
    compute_grid_size,
    create_grid,
    draw_panels,
    label_panel,
    list_panels,
    merge_legends,
)

TITLE = "KL divergences"
ORDER = 30
_FIELDS = ("n_observed", "n_model", "value", "low", "high", "floor_mean", "floor_high")
_HEADERS = {"value": "KL", "floor_mean": "Mean floor", "floor_high": "Top of the floor"}


def compare_groups(first: Group, second: Group) -> Iterator[Item]:
    """Yield the two response time distributions in each shared cell, and their KL divergence."""
    if RT not in first.outcomes or RT not in second.outcomes:
        return
    pair = OutcomePair((first, second), (first.outcomes[RT], second.outcomes[RT]))
    trials = pd.concat(pair.select_rows(), keys=pair.labels, names=["_group"]).reset_index(0)
    trials["_group"] = pd.Categorical(trials["_group"], pair.labels)
    yield from catch_omission("Figure of the two distributions", _iter_density_items(trials, pair))
    rows = []
    for cell, cell_trials in iter_cells(trials, pair.factors):
        description = (
            f"KL divergence for {lowercase_first(first.names.format_cell(cell))}" if cell else "KL divergence"
        )
        first_trials, second_trials = (
            cell_trials.loc[cell_trials["_group"] == label] for label in pair.labels
        )
        try:
            subjects = first_trials["subject"], second_trials["subject"]
            estimate = estimate_kl(
                first_trials["value"] / 1000, second_trials["value"] / 1000, subjects=subjects
            )
        except InputError as error:
            yield Omission(description, str(error))
            continue
        rows.append(cell | {name: getattr(estimate, name) for name in _FIELDS})
        yield from (ReportWarning(f"{description}: {flag}") for flag in estimate.flags)
    if rows:
        yield from _iter_result_items(pair, pd.DataFrame(rows))


def _iter_result_items(pair: OutcomePair, rows: pd.DataFrame) -> Iterator[Item]:
    first, second = map(lowercase_first, pair.labels)
    title = "KL divergence of the response times (nats)"
    note = (
        f"KL({first} ‖ {second}), from the trials of all subjects. The noise floor is what two groups of "
        "these sizes from one population give. It and the interval come from resampling subjects."
    )
    headers = {**_HEADERS, "n_observed": f"Trials, {first}", "n_model": f"Trials, {second}"}
    yield (table := Table("kl", title, rows, note, headers, 2))
    draw = partial(
        draw_panels, [Panel(partial(plot_divergences, rows, pair.factors), "KL divergence (nats)")]
    )
    yield (figure := Figure("kl", title, draw, f"{note} Lines are 95% CIs.", (5.0, 1.1 + 0.24 * len(rows))))
    above_floor_count = int((rows["value"] > rows["floor_high"]).sum())
    minimum, maximum = format_number(rows["value"].min()), format_number(rows["value"].max())
    if len(rows) > 1:
        result = f"ranged from {minimum} to {maximum} nats, and was above its noise floor in "
        result += f"{above_floor_count} of {len(rows)} cells"
    else:
        result = f"was {maximum} nats, {'above' if above_floor_count else 'within'} its noise floor"
    yield Finding(f"The KL divergence of the response time distributions {result}.", [figure, table])
    yield Method(
        "KL divergences were estimated by the method of Pérez-Cruz (2008), with ties broken by jitter."
    )


def _iter_density_items(trials: pd.DataFrame, pair: OutcomePair) -> Iterator[Item]:
    panels = [
        (pair.groups[0].names.format_cell(where), filter_rows(trials, where)[["value", "_group"]])
        for where in list_panels(trials, pair.factors)
    ]
    note = "All analysed trials, up to the 99.5th percentile."
    draw = partial(_draw_densities, panels, pair.colors)
    yield Figure(
        "rt-distributions", "Distributions of response time", draw, note, compute_grid_size(len(panels), 1.9)
    )


def _draw_densities(
    panels: list[tuple[str, pd.DataFrame]], palette: list[str], figure: matplotlib.figure.Figure
) -> None:
    axes = create_grid(figure, len(panels), sharex=True, sharey=True)
    for ax, (title, trials) in zip(axes, panels, strict=True):
        plot_distribution(trials, "value", "_group", ax=ax, palette=palette)
        label_panel(ax, "Response time (ms)", "Density", title)
        ax.label_outer()
    merge_legends(figure)
