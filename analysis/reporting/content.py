"""The item types that a section can add to a report."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeVar

import matplotlib.figure
import pandas as pd

from ...support.errors import InputError

Topic = Literal["participants", "design", "procedure", "apparatus", "exclusions", "analysis", "details"]


@dataclass(frozen=True, eq=False)
class Table:
    """A table of results. The page and LaTeX round its values; CSV and results.json keep full precision."""

    name: str
    """The file stem and the key in results.json, such as `response_time-cells`."""
    title: str
    rows: pd.DataFrame
    """Columns listed in `tables.STATISTIC_HEADERS`, such as `p` and `low`, get APA headers and formats."""
    note: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    decimals: int | Mapping[str, int] | None = None
    """The decimal places of columns in a measure's unit. The default gives about three significant digits."""
    part: Literal["results", "quality", "methods", "exported", "files"] = "results"
    """The part of the supplement that shows the table.

    An `exported` table is only in results.json and the directory `tables`. `files` is for long data tables,
    which are only written as CSV.
    """
    in_paper: bool = False
    """Whether the table belongs to the paper, and not to the supplement."""
    texts: pd.DataFrame | None = None
    """The formatted cells to display in place of `rows`, by header."""


@dataclass(frozen=True, eq=False)
class Figure:
    """A figure, defined by the function that draws it."""

    name: str
    title: str
    draw: Callable[[matplotlib.figure.Figure], object]
    """Draws on an empty figure. The report adds its style and the watermark for simulated or demo data.

    It is pickled for another process, so it must be a `partial` that holds only the values to draw.
    """
    note: str = ""
    size: tuple[float, float] = (7.0, 3.0)
    """The width and height in inches. A page is 7 inches wide."""
    in_paper: bool = False
    """Whether the figure belongs to the paper, and not to the supplement."""
    replaces: str = ""
    """The name of a figure whose position in the paper this one takes. That one moves to the supplement."""
    part: Literal["results", "quality"] = "results"
    """The part of the supplement that shows the figure."""


@dataclass(frozen=True, eq=False)
class Finding:
    """Sentences that report numbers from the tables in `sources`, formatted with `apa_format`."""

    text: str
    sources: Sequence[Table | Figure] = ()
    in_paper: bool = False
    """Whether the finding belongs to the paper's results, and not to its section of the supplement."""
    is_confirmatory: bool = False
    """Whether it reports a hypothesis. Every other finding is marked as exploratory."""

    @property
    def part(self) -> str:
        """The part of the supplement that shows the finding, which is that of its first source."""
        return self.sources[0].part if self.sources and not self.in_paper else "results"


@dataclass(frozen=True)
class Summary:
    """Plain-language sentences without statistics. Summaries precede the findings."""

    text: str
    is_confirmatory: bool = False


@dataclass(frozen=True)
class ReportWarning:
    """A warning that affects the interpretation of a result."""

    text: str
    measure_label: str = ""
    """The label of the measure that the warning applies to, as in `Method`."""


@dataclass(frozen=True)
class Omission:
    """A result that applies to these data, but cannot be computed from them."""

    what: str
    reason: str


@dataclass(frozen=True)
class Method:
    """Sentences for the methods."""

    text: str
    measure_label: str = ""
    """The label of the measure that `text` applies to. Identical texts of several measures are merged."""
    topic: Topic = "details"
    """The paragraph of the paper's methods that contains `text`. `details` is that of the supplement."""


@dataclass(frozen=True, eq=False)
class RScript:
    """R code for analysis.R, in which `data` is available as the data frame `trials`."""

    title: str
    code: str
    data: Table
    """A table with `part="files"`. The section must also yield it."""
    is_slow: bool = False
    """Whether the code may take minutes to run. Slow code is placed last."""


Item = Table | Figure | Summary | Finding | ReportWarning | Omission | Method | RScript
ItemT = TypeVar("ItemT", bound=Item)


def catch_omission(description: str, items: Iterator[Item]) -> Iterator[Item]:
    """Yield from `items`. On InputError, yield an `Omission` with its message and stop."""
    try:
        yield from items
    except InputError as error:
        yield Omission(description, str(error))


def try_build_item(description: str, build_item: Callable[[], ItemT]) -> Generator[Item, None, ItemT | None]:
    """Yield and return the result of `build_item`. On InputError, yield an `Omission` and return None."""
    try:
        item = build_item()
    except InputError as error:
        yield Omission(description, str(error))
        return None
    yield item
    return item
