"""The account of an import: how the tables were read, and which rows were skipped."""

from collections.abc import Iterator

import pandas as pd

from ....support.text_formatting import format_count, format_list
from ..content import Item, Method, ReportWarning, Table
from ..groups import Group

TITLE = "Import"
ORDER = 1
_EXCLUSION_REASONS = ("failing ", "named by ", "of unfinished ", "of participants ")
"""The start of each reason for skipping rows that may hold trials."""


def describe_group(group: Group) -> Iterator[Item]:
    """Yield the importer's summary, notes and skipped rows, for imported data."""
    if group.dataset.study.origin != "import":
        return
    details = group.dataset.study.details
    if summary := details.get("summary"):
        yield Table("import", "How the tables were read", pd.DataFrame({"step": summary}), part="quality")
    yield from (ReportWarning(f"Import: {note}") for note in details.get("notes", ()))
    if skipped := [
        f"{format_count(row_count, 'row')} {reason}"
        for reason, row_count in details.get("skipped", {}).items()
    ]:
        yield Method(f"The import skipped {format_list(skipped)}.")
    if row_count := sum(
        count for reason, count in details.get("skipped", {}).items() if reason.startswith(_EXCLUSION_REASONS)
    ):
        rows = format_count(row_count, "row of the raw data was", "rows of the raw data were")
        yield Method(f"Before the analysis, {rows} excluded (see the supplement).", topic="exclusions")
