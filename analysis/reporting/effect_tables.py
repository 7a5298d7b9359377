"""Report tables of a measure's means and differences."""

from collections.abc import Sequence

import pandas as pd

from ...paradigms.conventions import CORRECT
from ...support.text_formatting import capitalize_first
from ..effects import Difference
from ..effects.table_of_tests import list_level_pairs
from ..effects.tables import build_adjusted_table, iter_cells
from .apa_format import PAIRED_EFFECT_SYMBOL, WELCH_EFFECT_SYMBOL, choose_decimals, format_symbol
from .content import Table
from .outcomes import Outcome


def make_difference_headers(first: str, second: str, paired: bool) -> dict[str, str]:
    """Return the column headers for a table of differences between `first` and `second`."""
    effect_symbol = PAIRED_EFFECT_SYMBOL if paired else WELCH_EFFECT_SYMBOL
    return {
        "first": capitalize_first(first),
        "second": capitalize_first(second),
        "mean": "Difference",
        "effect_size": effect_symbol,
    }


def build_cell_table(outcome: Outcome, aligned: bool = False) -> Table:
    """Tabulate the cell means, with the stored sign or `aligned` to the measure's direction."""
    trials = outcome.rows if aligned else outcome.stored_rows
    factors = outcome.factors if aligned else outcome.stored_factors
    rows = (outcome.cells if aligned else outcome.stored_cells).table.drop(columns="se")
    if outcome.is_single:
        rows = rows.rename(columns={"n_subjects": "n_trials"})
        sample_description = "trials"
    else:
        rows.insert(
            len(factors) + 1, "n_trials", [len(cell_trials) for _, cell_trials in iter_cells(trials, factors)]
        )
        sample_description = "subject means"
    if outcome.measure.kind == "response_time" and CORRECT in trials:
        sample_description += " (correct responses)"
    note = f"{format_symbol('M')} and {format_symbol('SD')} of {sample_description}."
    return Table(
        f"{outcome.column}-cells-turned" if aligned else f"{outcome.column}-cells",
        outcome.format_title(outcome.aligned_label if aligned else outcome.label)
        + outcome.format_by_clause(factors),
        rows,
        note if aligned else note + outcome.sign_note,
        decimals=outcome.decimals,
    )


def build_zero_test_table(outcome: Outcome) -> Table:
    """Tabulate the tests of the measure against zero, at each level of each factor."""
    note = f"One-sample {format_symbol('t')} tests of {outcome.sampling_unit}s’ values."
    if undirected_count := len(outcome.stored_rows) - len(outcome.rows):
        note += f" Trials with no direction ({undirected_count:,}) are not included."
    name = f"{outcome.column}-pull" if outcome.measure.direction else f"{outcome.column}-against-zero"
    title = f"{outcome.format_title(outcome.aligned_label)}, against zero"
    return Table(name, title, outcome.against_zero, note, decimals=outcome.decimals, part="exported")


def _format_tests_note(outcome: Outcome) -> str:
    return (
        f"The means of the {outcome.sampling_unit}s’ values have their {format_symbol('SD')} in parentheses, "
        "unless they are a model’s estimates."
    )


def build_difference_table(
    outcome: Outcome, difference: Difference, name: str, rows: pd.DataFrame | None = None
) -> Table:
    """Tabulate a contrast overall and at each level of each other factor, or only `rows` if given."""
    first, second = outcome.names.format_pair(difference.contrast)
    return Table(
        f"{outcome.column}-{name}",
        f"{outcome.format_title(outcome.aligned_label)}: {first} minus {second}",
        difference.table if rows is None else rows,
        _format_tests_note(outcome),
        make_difference_headers(first, second, difference.paired),
        outcome.decimals,
        "results"
        if difference.moderators and difference in (outcome.headline, outcome.sides)
        else "exported",
    )


def build_pairwise_table(outcome: Outcome, factor: str) -> Table:
    """Tabulate all pairwise differences between levels of `factor`, with Holm's correction."""
    differences = [outcome.find_difference(factor, pair) for pair in list_level_pairs(outcome, factor)]
    rows = [
        {"comparison": outcome.names.format_contrast(difference.contrast), **difference.overall}
        for difference in differences
    ]
    return Table(
        f"{outcome.column}-pairs-{factor}",
        f"{outcome.format_title(outcome.aligned_label)}: differences by "
        f"{outcome.names.format_factor(factor)}",
        build_adjusted_table([], [rows]),
        _format_tests_note(outcome),
        make_difference_headers("first", "second", factor in outcome.within),
        outcome.decimals,
        "exported",
    )


def build_trend_table(outcome: Outcome, trends: Sequence[dict[str, float]]) -> Table:
    """Tabulate the linear slopes over numeric factors."""
    rows = pd.DataFrame(trends)
    return Table(
        f"{outcome.column}-trends",
        f"{outcome.format_title(outcome.aligned_label)}: linear trends",
        rows.assign(factor=rows["factor"].map(outcome.names.format_factor)),
        f"Each subject’s least-squares slope for one unit of the factor, in one-sample {format_symbol('t')} "
        "tests.",
        {"mean": "Slope"},
        choose_decimals((rows["high"] - rows["low"]).min()),
        "exported",
    )
