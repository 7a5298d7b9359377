"""The R script that refits the report's models from the exported data files."""

from collections.abc import Iterator

import pandas as pd

from ..mixed.r_code import format_r_string, format_r_vector
from .apa_format import strip_markup
from .content import RScript, Table
from .document import Document, ReportEntry

_SCRIPT_HEADER = """\
# Makes the report's F tests and fits its models again. In this folder, run: Rscript analysis.R
# It needs: install.packages(c("afex", "car", "lme4", "lmerTest", "ordinal"))
# Logistic and ordinal models of the trials come last, since R may need many minutes for each.
#
# Each data/analysed-*.csv holds the trials that were not excluded, as they were modelled.
# Its note in the report, under Files, gives the unit and the sign.
"""


def encode_script(document: Document) -> bytes | None:
    """Return the bytes of analysis.R, or None if nothing was tested.

    User-supplied text appears only inside R string literals.
    """
    scripts = sorted(document.get_entries(RScript), key=lambda entry: entry.item.is_slow)
    if not scripts:
        return None
    names = {entry.item: entry.name for entry in document.get_tables("files")}
    lines = [_SCRIPT_HEADER]
    data = None
    for entry in scripts:
        if entry.item.data is not data:
            data = entry.item.data
            lines += _iter_read_csv_lines(data, names[data])
        lines += [f'cat("\\n==", {format_r_string(_format_title(entry))}, "==\\n")', entry.item.code]
    return "\n".join(lines).encode()


def _format_title(entry: ReportEntry[RScript]) -> str:
    suffix = f" ({entry.scope.watermark})" if entry.scope.watermark else ""
    return strip_markup(entry.title) + suffix


def _iter_read_csv_lines(data: Table, name: str) -> Iterator[str]:
    """Yield R code that reads `data` with explicit column types, to preserve levels like `01` or `NA`."""
    classes = ["numeric" if _is_numeric(values) else "character" for _, values in data.rows.items()]
    yield f'trials <- read.csv({format_r_string(f"data/{name}.csv")}, na.strings = "", encoding = "UTF-8",'
    yield f"  colClasses = {format_r_vector(classes)})"
    yield f"names(trials) <- {format_r_vector(map(str, data.rows.columns))}"


def _is_numeric(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values.cat.categories if values.dtype == "category" else values)
