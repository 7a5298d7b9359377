"""The tables, the figure and the sentences of a fit's predictive check."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import matplotlib.figure
import numpy as np
import pandas as pd

from ....dataset.fit_record import (
    BETWEEN_SUBJECTS,
    CORRELATION,
    EFFECT,
    KINDS,
    MEAN,
    PLANNED,
    QUANTILE,
    WITHIN_SUBJECTS,
    CheckedStatistic,
    FitRecord,
    get_check_status,
)
from ....dataset.record_fields import to_dataframe
from ....paradigms.declaration import Declaration
from ....support.text_formatting import capitalize_first, format_count, format_list
from ...figures.layers import draw_points, map_hue
from ...figures.style import PALETTE, abbreviate_level, escape_text
from ..apa_format import format_column_name
from ..content import Figure, Finding, Item, Method, Table
from ..outcomes import get_display_unit
from ..panels import PAGE_WIDTH_INCHES, merge_legends

_KIND_LABELS = {
    PLANNED: "planned contrasts",
    EFFECT: "other effects",
    MEAN: "cell means",
    WITHIN_SUBJECTS: "SDs within subjects",
    BETWEEN_SUBJECTS: "SDs between subjects",
    QUANTILE: "quantiles",
    CORRELATION: "correlations",
}
_VERDICTS = {
    "passed": "passed its predictive check",
    "failed": "failed its predictive check",
    "partly checked": "was only partly checked against the data",
    "not checked": "was not checked against the data",
}
_VALUE_COLUMNS = ["observed", "predicted", "low", "high"]
_MAX_LISTED_FAILURES = 10
_AXIS_LIMIT = 4
"""The largest deviation that the figure shows, in half-widths of the 95% interval."""


def iter_check_items(record: FitRecord, declaration: Declaration, name: str) -> Iterator[Item]:
    """Yield the outcome of the predictive check of the fit `name`, for each measure and kind of statistic."""
    verdict = f"The fitted model {name} {_VERDICTS[record.check_status]}."
    checks = record.tables.checks
    if not checks:
        yield Finding(f"{verdict} An earlier yokelab stored it. Fit it again to check every measure.")
        return
    labels = {check.measure: capitalize_first(format_column_name(check.measure)) for check in checks}
    labels |= {measure.column: measure.label for measure in declaration.measures if measure.column in labels}
    rows = to_dataframe(checks).assign(
        label=lambda table: table["measure"].map(labels),
        order=lambda table: table["kind"].map(KINDS.index),
    )
    yield Method(
        "Each statistic of the data was compared with its distribution in studies simulated from the fitted "
        "model, at a familywise level of .05 (weighted Bonferroni), most of it for any planned contrasts."
    )
    yield Table(
        "checks", f"Every statistic of the predictive check, {name}", to_dataframe(checks), part="files"
    )
    rows = rows.assign(measure_index=pd.factorize(rows["measure"])[0])
    groups = rows.groupby(["measure_index", "order"])
    figure = Figure(
        "checks",
        f"The predictive check of {name}",
        partial(_draw_deviations, [group for _, group in groups]),
        "Each point is one statistic. If the model is true, 95% of them lie in the grey band. A statistic "
        "fails only if it is also significant after the correction for multiple tests. Points beyond the "
        "axis are drawn at its end.",
        (PAGE_WIDTH_INCHES, 1.15 + 0.2 * len(groups)),
    )
    yield figure
    failures = rows.loc[rows["status"] == "failed"].sort_values(["order", "p"])
    tables = [_build_failure_table(failures, declaration, name)] if len(failures) else []
    yield from tables
    yield Finding(" ".join([verdict, *_iter_sentences(checks, labels)]), [figure, *tables])


def _iter_sentences(checks: Sequence[CheckedStatistic], labels: Mapping[str, str]) -> Iterator[str]:
    """Yield the kinds of statistic that failed and that passed in each measure, and those not checked."""
    for measure, label in labels.items():
        measure_checks = [check for check in checks if check.measure == measure]
        if get_check_status(measure_checks) == "not checked":
            reasons = dict.fromkeys(check.reason for check in measure_checks)
            yield f"{label} was not checked, because {format_list(reasons)}."
            continue
        kinds: dict[str, list[str]] = {
            "failed": [],
            "passed": [],
            "passed where checked": [],
            "not checked": [],
        }
        for kind in KINDS:
            if statuses := {check.status for check in measure_checks if check.kind == kind}:
                outcome = (
                    "failed"
                    if "failed" in statuses
                    else "passed where checked"
                    if len(statuses) > 1
                    else statuses.pop()
                )
                kinds[outcome].append(_KIND_LABELS[kind])
        clauses = [
            f"{format_list(names)} {'were ' * (outcome == 'not checked')}{outcome}"
            for outcome, names in kinds.items()
            if names
        ]
        yield f"{label}: {'; '.join(clauses)}."


def _build_failure_table(failures: pd.DataFrame, declaration: Declaration, name: str) -> Table:
    rows = failures.head(_MAX_LISTED_FAILURES).copy()
    for measure in declaration.measures:
        unit, scale = get_display_unit(measure, declaration)
        has_unit = (rows["measure"] == measure.column) & (rows["kind"] != CORRELATION)
        rows.loc[has_unit, _VALUE_COLUMNS] *= scale
        rows.loc[has_unit, "label"] += f" ({unit})" if unit else ""
    note = (
        f"{format_count(len(failures), 'statistic')} failed. The interval is that of the observed value if "
        "the model is true, and p is not corrected for multiple tests."
    )
    rows = rows.assign(measure=rows["label"])[["measure", "statistic", "cell", *_VALUE_COLUMNS, "p"]]
    return Table("failed-checks", f"The most important statistics that {name} misses", rows, note, decimals=2)


def _draw_deviations(groups: Sequence[pd.DataFrame], figure: matplotlib.figure.Figure) -> None:
    """Draw one line of points for each of `groups`, which are the statistics of one measure and kind."""
    ax = figure.subplots()
    rows = pd.concat([group.assign(y=index) for index, group in enumerate(groups)])
    deviations = (rows["observed"] - rows["predicted"]) / np.maximum(rows["high"] - rows["predicted"], 1e-12)
    hue = map_hue(rows, "status", (PALETTE[0], PALETTE[1]), ["passed", "failed"])
    ax.axvspan(-1, 1, color="0.9", lw=0, zorder=0)
    draw_points(ax, deviations.clip(-_AXIS_LIMIT, _AXIS_LIMIT), rows["y"], hue, s=24, alpha=0.8, legend=True)
    tick_labels = []
    for index, group in enumerate(groups):
        first = group.iloc[0]
        is_new_measure = not index or first["measure"] != groups[index - 1]["measure"].iloc[0]
        if is_new_measure and index:
            ax.axhline(index - 0.5, c="0.6", lw=0.6)
        tick_labels.append(f"{abbreviate_level(first['label'])}: {_KIND_LABELS[first['kind']]}")
        skipped = group.loc[group["status"] == "not checked"]
        if len(skipped) == len(group):
            text = f"Not checked: {first['reason']}"
            ax.text(0, index, escape_text(text), ha="center", va="center", size=7, style="italic", c="0.25")
        elif len(skipped):
            tick_labels[-1] += f" ({len(skipped)} not checked)"
    ax.set_yticks(range(len(groups)), tick_labels)
    ax.set(xlim=(-_AXIS_LIMIT - 0.2, _AXIS_LIMIT + 0.2), ylim=(len(groups) - 0.5, -0.5))
    ax.set_xlabel("Observed minus predicted,\nin half-widths of the 95% interval")
    merge_legends(figure)
