"""Formatting of a table for display, and its encoding as CSV and LaTeX."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...support.text_formatting import capitalize_first
from . import apa_format
from .apa_format import format_symbol
from .content import Table

STATISTIC_HEADERS = {
    **{name: format_symbol(name) for name in ("n", "t", "F", "z", "df", "p", "r")},
    "n_subjects": format_symbol("n"),
    "n_trials": "Trials",
    "mean": format_symbol("M"),
    "median": format_symbol("Mdn"),
    "q1": format_symbol("Q", "1"),
    "q3": format_symbol("Q", "3"),
    "sd": format_symbol("SD"),
    "se": format_symbol("SE"),
    "low": "95% CI",
    "df_effect": format_symbol("df", "effect"),
    "bayes_factor": apa_format.BAYES_FACTOR,
    "epsilon": "ε",
    "chi2": "χ²",
    "p_adjusted": format_symbol("p", "Holm"),
    "effect_size": format_symbol("d", "z"),
    "effect_low": "95% CI",
    "r_low": "95% CI",
    "partial_eta_squared": apa_format.PARTIAL_ETA_SQUARED,
}
"""Headers by column name. A column ending in `low` is merged with the one ending in `high`, and a mean
`first` with `first_sd`."""

_LATEX_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # LaTeX would parse these as options of a line break.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "²": r"\textsuperscript{2}",
        "°": r"\textdegree{}",
        "—": "---",
        "–": "--",
        "\u00a0": "~",
        "\n": " ",
        "−": "$-$",
        "×": r"$\times$",
        "±": r"$\pm$",
        "∞": r"$\infty$",
        "‖": r"$\|$",
        "α": r"$\alpha$",
        "₁": r"\textsubscript{1}",
        "₀": r"\textsubscript{0}",
        "ε": r"$\varepsilon$",
        "ρ": r"$\rho$",
        "γ": r"$\gamma$",
        "η": r"$\eta$",
        "χ": r"$\chi$",
        apa_format.ITALIC: r"\textit{",
        apa_format.SUBSCRIPT: r"\textsubscript{",
        apa_format.END_ITALIC: "}",
        apa_format.END_SUBSCRIPT: "}",
    }
)


@dataclass(frozen=True)
class FormattedColumn:
    """A table column, rounded and formatted for display."""

    header: str
    cells: list[str]
    numeric: bool

    @property
    def width(self) -> int:
        """The length in characters of the longest cell or header word, up to 60."""
        return min(60, max(map(len, [*self.cells, *apa_format.strip_markup(self.header).split(), ""])))


def format_columns(table: Table, factor_headers: Mapping[str, str]) -> list[FormattedColumn]:
    """Format the columns of `table` as text.

    Args:
        table: The table to format.
        factor_headers: The header of each possible factor, by column name. Factor levels are never rounded.
    """
    if table.texts is not None:
        return [
            FormattedColumn(
                str(header), cells.tolist(), bool(index) and header not in factor_headers.values()
            )
            for index, (header, cells) in enumerate(table.texts.items())
            if (cells != apa_format.MISSING).any()
        ]
    rows = table.rows
    columns = []
    for name in map(str, rows.columns):
        values = rows[name]
        prefix = name.removesuffix("low")
        if name.endswith("high") and f"{name.removesuffix('high')}low" in rows:
            continue
        if name.endswith("_sd") and name.removesuffix("_sd") in rows:
            continue
        if name in STATISTIC_HEADERS and values.isna().all():
            continue
        numeric = pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)
        numeric = numeric and name not in factor_headers
        if not numeric:
            cells = [_format_text_cell(value) for value in values]
        elif name.endswith("low") and f"{prefix}high" in rows:
            decimals = _choose_column_decimals(table, name)
            bounds = zip(values, rows[f"{prefix}high"], strict=True)
            cells = [
                apa_format.format_interval({name: low, f"{prefix}high": high}, decimals, prefix)
                for low, high in bounds
            ]
        elif f"{name}_sd" in rows:
            decimals = _choose_column_decimals(table, name)
            pairs = zip(values, rows[f"{name}_sd"], strict=True)
            cells = [apa_format.format_mean_cell(mean, sd, decimals) for mean, sd in pairs]
        else:
            decimals = _choose_column_decimals(table, name)
            cells = [apa_format.format_statistic(name, value, decimals) for value in values]
        header = table.headers.get(
            name,
            factor_headers.get(name)
            or STATISTIC_HEADERS.get(name)
            or capitalize_first(apa_format.format_column_name(name)),
        )
        columns.append(FormattedColumn(header, cells, numeric))
    return columns


def _format_text_cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return apa_format.MISSING if pd.isna(value) else apa_format.format_display_level(value)


def _choose_column_decimals(table: Table, name: str) -> int:
    if pd.api.types.is_integer_dtype(table.rows[name]):
        return 0
    specified = table.decimals if isinstance(table.decimals, int | None) else table.decimals.get(name)
    return apa_format.choose_decimals(table.rows[name].abs().mean() / 10) if specified is None else specified


def escape_latex(text: str) -> str:
    """Escape `text` so that LaTeX prints it literally."""
    return text.translate(_LATEX_ESCAPES)


def encode_csv(rows: pd.DataFrame) -> bytes:
    """Encode `rows` as CSV, with text escaped so that a spreadsheet does not run it as a formula.

    Booleans are written as 1 and 0, which R, JASP and SPSS all read.
    """
    escaped = rows.copy(deep=False)
    for index, dtype in enumerate(rows.dtypes):
        if pd.api.types.is_bool_dtype(dtype):
            escaped.isetitem(index, rows.iloc[:, index].astype("Int64").array)
        elif not pd.api.types.is_numeric_dtype(dtype):
            values = rows.iloc[:, index].to_numpy(object)
            if any(_escape_formula(value) != value for value in set(values) if isinstance(value, str)):
                escaped.isetitem(index, np.array([_escape_formula(value) for value in values], object))
    headers = [_escape_formula(name) for name in rows]
    return escaped.to_csv(header=headers, index=False, lineterminator="\n").encode()


def _escape_formula(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    is_formula = re.match(r"\s*[=+\-@]", value) and not re.fullmatch(r"[+-][\d.]+", value)
    return apa_format.strip_markup(f"'{value}" if is_formula else value)
