"""Display labels for factors and their levels, derived from the task's declaration."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from ...paradigms.declaration import Contrast
from ...support.text_formatting import capitalize_first
from ..effects import PreparedTrials
from .apa_format import append_unit, format_column_name, format_display_level, format_unit

_CENTERED_TERM = re.compile(r"^scale\((\w+), scale = FALSE\)$")
_NUMBER_PATTERN = re.compile(r"[−+-]?[\d.]+")
_NOUN_FACTORS = ("condition", "group", "session", "staircase")
"""Factors whose name follows the level as a noun, as in `the “patient” group`."""


@dataclass(frozen=True)
class FactorFormatter:
    """Formatter of the factor and level labels of one trial table."""

    prepared: PreparedTrials

    @cached_property
    def _shared_levels(self) -> set[str]:
        """The levels that occur in more than one varied factor, such as `left`."""
        trials = self.prepared.trials
        factors = [trials[column].cat.categories for column in self.prepared.factor_columns.values()]
        counts = Counter(level for levels in factors if len(levels) > 1 for level in levels)
        return {level for level, count in counts.items() if count > 1}

    def get_label(self, factor: str) -> str:
        """Return the display label of `factor`, such as `distance`."""
        return self.prepared.get_factor(factor).label or format_column_name(factor)

    def format_factor(self, factor: str | None) -> str:
        """Return the label of `factor` with its unit, such as `distance (cm)`. It is empty for None."""
        if factor is None:
            return ""
        unit = format_unit(self.prepared.get_factor(factor).units)
        return f"{self.get_label(factor)} ({unit})" if unit else self.get_label(factor)

    def format_term(self, term: str) -> str:
        """Format a model term, such as `congruency × SOA`."""
        parts = (_CENTERED_TERM.sub(r"\1", part) for part in term.split(":"))
        return " × ".join(map(self.get_label, parts))

    def format_level(self, factor: str, level: Any) -> str:
        """Format `level` so that it is unambiguous alone, such as `early`, `10 cm` or `distance 2`."""
        text = format_display_level(level)
        if not _NUMBER_PATTERN.fullmatch(text):
            return f"{self.get_label(factor)} {text}" if text in self._shared_levels else text
        unit = format_unit(self.prepared.get_factor(factor).units)
        return append_unit(text, unit) if unit else f"{self.get_label(factor)} {text}"

    def format_phrase(self, factor: str, level: Any) -> str:
        """Format `level` for a sentence, such as `with the eyes open` or `at distance 10 cm`."""
        details = self.prepared.get_factor(factor)
        label = self.get_label(factor)
        text = format_display_level(level)
        if str(level) in details.phrases:
            return details.phrases[str(level)]
        if _NUMBER_PATTERN.fullmatch(text):
            return (
                f"{'in' if label in _NOUN_FACTORS else 'at'} {label} "
                f"{append_unit(text, format_unit(details.units))}"
            )
        return f"in the “{text}” {label}" if label in _NOUN_FACTORS else f"where {label} was “{text}”"

    def format_pair(self, contrast: Contrast) -> tuple[str, str]:
        """Format the first and the second level of `contrast` with `format_level`."""
        factor = contrast.factor
        return self.format_level(factor, contrast.first), self.format_level(factor, contrast.second)

    def format_contrast(self, contrast: Contrast, operator: str = "minus") -> str:
        """Format the difference of the levels of `contrast`, such as `near minus far`."""
        return f" {operator} ".join(self.format_pair(contrast))

    def format_cell(self, levels: Mapping[str, Any]) -> str:
        """Format `levels` as a panel title, such as `Distance: 10 cm, group: patient`."""
        parts = []
        for factor, level in levels.items():
            text = format_display_level(level)
            if _NUMBER_PATTERN.fullmatch(text):
                text = append_unit(text, format_unit(self.prepared.get_factor(factor).units))
            parts.append(
                text if self.prepared.get_factor(factor).words else f"{self.get_label(factor)}: {text}"
            )
        return capitalize_first(", ".join(parts))

    def assign_conditions(self, rows: pd.DataFrame, factors: list[str]) -> pd.DataFrame:
        """Return `rows` sorted by `factors`, with a categorical `condition` that names their levels."""
        rows = rows.sort_values(factors, kind="stable")
        labels = [
            ", ".join(map(self.format_level, factors, levels)) for levels in rows[factors].to_numpy(object)
        ]
        return rows.assign(condition=pd.Categorical(labels, list(dict.fromkeys(labels))))

    @property
    def headers(self) -> dict[str, str]:
        """The table header of each factor, by column name."""
        return {
            column: capitalize_first(self.format_factor(column))
            for column in self.prepared.factor_columns.values()
        }
