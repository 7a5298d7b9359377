"""Report tables of medians and rank tests for a rating."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import pandas as pd

from ...support.errors import InputError
from ..effects import Difference, Effects
from ..effects.tables import Row, average_by_subject, iter_cells
from ..stats.t_tests import holm
from .apa_format import format_symbol
from .content import Table
from .outcomes import Outcome

MEDIAN_SYMBOL = format_symbol("Mdn")
RANK_EFFECT_SYMBOL = format_symbol("r", "rb")
_SYMBOLS = {"Wilcoxon": format_symbol("V"), "Mann-Whitney": format_symbol("U")}
_RANK_NOTE = (
    f"Of subject means. The statistic is Wilcoxon’s {_SYMBOLS['Wilcoxon']} (the sum of the positive ranks) "
    f"or the Mann–Whitney {_SYMBOLS['Mann-Whitney']}, with the rank-biserial correlation as the effect size"
)


def compute_median_rows(effects: Effects, by: Sequence[str]) -> list[Row]:
    """Return the median and quartiles of the subject means in each cell of `by`."""
    rows = []
    for levels, cell_rows in iter_cells(average_by_subject(effects.subject_cells, ["value"], by), by):
        q1, median, q3 = cell_rows["value"].quantile([0.25, 0.5, 0.75])
        rows.append(levels | {"n": len(cell_rows), "median": median, "q1": q1, "q3": q3})
    return rows


def build_median_table(outcome: Outcome) -> Table:
    """Tabulate the median rating in each cell."""
    return Table(
        f"{outcome.column}-medians",
        f"{outcome.format_title()}: medians{outcome.format_by_clause(outcome.factors)}",
        pd.DataFrame(compute_median_rows(outcome, outcome.factors)),
        f"The median and the quartiles of {outcome.sampling_unit}s’ values.",
        decimals=outcome.decimals,
    )


def compute_rank_row(difference: Difference) -> Row:
    """Return a contrast's two medians, with a Wilcoxon test if paired, else a Mann-Whitney test."""
    from ..stats.rank_tests import mann_whitney_test, wilcoxon_test

    means = difference.compute_subject_means()
    test = (wilcoxon_test if difference.paired else mann_whitney_test)(means["first"], means["second"])
    first, second = test.medians
    result = {"test": test.test, "n": test.n, "first": first, "second": second}
    return result | {"statistic": test.statistic, "p": test.p, "rank_size": test.effect_size}


def _iter_friedman_rows(outcome: Outcome) -> Iterator[Row]:
    from ..stats.rank_tests import friedman_test

    for factor in outcome.within:
        if len(outcome.levels(factor)) > 2:
            means = average_by_subject(outcome.subject_cells, ["value"], [factor])
            with suppress(InputError):  # raised if too few subjects have every level
                test = friedman_test(means.pivot(index="subject", columns=factor, values="value"))
                result = {"comparison": outcome.names.get_label(factor), "test": test.test, "n": test.n}
                result |= {"statistic": test.statistic, "df": test.df}
                yield result | {"p": test.p, "rank_size": test.effect_size}


def build_rank_table(outcome: Outcome) -> Table | None:
    """Tabulate a rank test for each contrast.

    Each within-subject factor with more than two levels also gets a Friedman test.
    """
    rows = []
    for difference in outcome.contrasts:
        with suppress(InputError):  # too few subjects, which the t test's sentence reports
            name = outcome.names.format_contrast(difference.contrast)
            rows.append({"comparison": name, **compute_rank_row(difference)})
    rows += _iter_friedman_rows(outcome)
    if not rows:
        return None
    columns = ["comparison", "test", "n", "first", "second", "statistic", "df", "p", "rank_size"]
    return Table(
        f"{outcome.column}-ranks",
        f"{outcome.format_title()}: robustness check by ranks",
        pd.DataFrame(rows).filter(columns),
        f"{_RANK_NOTE}; or Friedman’s χ², with Kendall’s {format_symbol('W')}.",
        {
            "first": f"{MEDIAN_SYMBOL}, first",
            "second": f"{MEDIAN_SYMBOL}, second",
            "rank_size": "Effect size",
        },
        {"first": outcome.decimals, "second": outcome.decimals, "statistic": 1},
    )


def build_item_table(items: Mapping[str, Outcome], subscales: Mapping[str, str]) -> Table:
    """Tabulate the medians of each item and subscale, with a test of the primary contrast if any.

    Args:
        items: The outcome of each item, by column name. All have the same factors.
        subscales: The subscale of each item, by column name.
    """
    first_item = next(iter(items.values()))
    headline = first_item.headline
    rows = []
    for column, item in items.items():
        item_labels = {"subscale": subscales[column], "item": column}
        if headline is None:
            rows += [item_labels | row for row in compute_median_rows(item, item.factors)]
        elif item.headline and item.headline.contrast == headline.contrast:
            with suppress(InputError):
                rows.append(item_labels | compute_rank_row(item.headline))
    if not rows:
        raise InputError(f"Too few subjects rated the items {', '.join(items)} for a rank test.")
    table = pd.DataFrame(rows)
    title = "Each item and subscale"
    if headline is None:
        return Table("items", title, table, "The median and the quartiles of subject means.", decimals=2)
    table.insert(list(table).index("p") + 1, "p_adjusted", holm(table["p"]))
    first, second = first_item.names.format_pair(headline.contrast)
    return Table(
        "items",
        f"{title}: {first} against {second}",
        table.drop(columns="test"),
        f"{_RANK_NOTE}. A reversed item is shown as it was answered.",
        {
            "first": f"{MEDIAN_SYMBOL}, {first}",
            "second": f"{MEDIAN_SYMBOL}, {second}",
            "rank_size": RANK_EFFECT_SYMBOL,
        },
        {"first": 2, "second": 2, "statistic": 1},
    )
