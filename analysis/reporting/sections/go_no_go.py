"""Go/no-go tasks: how their accuracy is scored, and their signal detection measures."""

from collections.abc import Iterator

import pandas as pd
from scipy import special

from ....paradigms.conventions import CORRECT
from ....support.errors import InputError
from ....support.text_formatting import format_list
from ...stats.exclusions import find_correct_rejections
from ...stats.groups import summarize_cells
from ..apa_format import format_interval, format_number
from ..content import Finding, Item, Method, Table
from ..groups import Group
from ..outcomes import RT
from ..sentences import format_where

TITLE = "Signal detection"
ORDER = 28
_SENSITIVITY = "Sensitivity, d′"


def describe_group(group: Group) -> Iterator[Item]:
    """Yield the hit and false-alarm rates, d′ and the criterion, if withholding a response can be correct."""
    if CORRECT not in group.outcomes or not find_correct_rejections(group.trials).any():
        return
    yield Method(
        "A trial without a response counted as correct if the response had to be withheld, and otherwise as "
        "an error.",
        topic="analysis",
    )
    outcome = group.outcomes[CORRECT]
    trials = outcome.stored_rows
    responded = trials[RT].notna()
    is_go = responded == (trials[CORRECT] > 0)
    has_no_go = (~is_go & ~responded).groupby([trials[name] for name in outcome.factors] or [0] * len(trials))
    if trials.get("response", pd.Series()).nunique() > 1 or (~is_go & ~has_no_go.transform("any")).any():
        raise InputError("A wrong response on a go trial cannot be distinguished from a false alarm.")
    by = [name for name in outcome.factors if is_go.groupby(trials[name]).nunique().min() == 2]
    counts = responded.groupby([is_go, *(trials[name] for name in ["subject", *by])]).agg(["sum", "size"])
    rates = counts["sum"] / counts["size"]
    z_scores = ((counts["sum"] + 0.5) / (counts["size"] + 1)).map(special.ndtri)
    if is_go.nunique() < 2:
        raise InputError("The exclusions leave no go trial, or no no-go trial.")
    measures = {
        "Hit rate (%)": 100 * rates.xs(True),
        "False-alarm rate (%)": 100 * rates.xs(False),
        _SENSITIVITY: z_scores.xs(True) - z_scores.xs(False),
        "Criterion, c": -(z_scores.xs(True) + z_scores.xs(False)) / 2,
    }
    tables = {
        label: summarize_cells(values.reset_index(name="value"), "value", by, seed=None).table
        for label, values in measures.items()
    }
    table = Table(
        "signal-detection",
        f"Signal detection measures{outcome.format_by_clause(by)}",
        pd.concat(tables, names=["measure"]).reset_index(0).drop(columns="se"),
        "Each is computed for each subject. For d′ and c, 0.5 was added to each count of hits, misses, false "
        "alarms and correct rejections (Hautus, 1995). A positive criterion is a bias towards withholding.",
        decimals=2,
        in_paper=True,
    )
    yield table
    sensitivities = [
        f"{format_number(row['mean'], 2)} {format_interval(row, 2)} "
        + format_where(outcome.names, {name: row[name] for name in by})
        for row in tables[_SENSITIVITY].to_dict("records")
    ]
    text = f"Mean sensitivity (d′, with its 95% CI) was {format_list(map(str.strip, sensitivities), 6)}."
    yield Finding(text, [table], in_paper=True)
