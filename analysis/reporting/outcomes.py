"""A measure's effects in its display unit, with labels for the measure and its factors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from ...paradigms.conventions import RESPONSE_TIME
from ...paradigms.declaration import Declaration, Direction, Measure
from ...support.text_formatting import format_list, lowercase_first
from ..effects import Effects, PreparedTrials
from ..effects.table_of_tests import EffectTest, list_tests
from ..figures.style import LevelColors
from ..mixed.formula import parse_formula
from .apa_format import choose_decimals, format_quantity, format_unit
from .content import Table
from .factor_labels import FactorFormatter

RT = RESPONSE_TIME
_DISPLAY_UNITS = {"response_time": ("ms", 1000), "yes_no": ("%", 100)}
"""By measure kind, the display unit and the factor that converts stored values to it."""


def get_display_unit(measure: Measure, declaration: Declaration) -> tuple[str, float]:
    """Return the display unit of `measure`, and the factor that converts stored values to it."""
    column = declaration.columns.get(measure.column)
    stored_unit = (format_unit(column.units if column else None), 1)
    return measure.display or _DISPLAY_UNITS.get(measure.kind, stored_unit)


@dataclass(frozen=True, eq=False)
class Outcome(Effects):
    """The effects of one measure, expressed in the display unit `unit`."""

    unit: str = ""
    level_colors: LevelColors = field(default_factory=LevelColors)

    @classmethod
    def from_measure(cls, prepared: PreparedTrials, measure: Measure, level_colors: LevelColors) -> Self:
        """Create an outcome in the declared display unit of `measure`, or in the default for its kind."""
        unit, scale = get_display_unit(measure, prepared.declaration)
        return cls(prepared, measure, scale, unit, level_colors)

    @property
    def label(self) -> str:
        """The label of the measure, such as `Drift`."""
        return self.measure.label

    @property
    def aligned_label(self) -> str:
        """The label of the direction-aligned values, such as `Drift towards the target`."""
        direction = self.direction or self._prealigned_direction
        return f"{self.label} {direction.towards}" if direction else self.label

    @property
    def sign_note(self) -> str:
        """A sentence, with a leading space, that explains the stored sign.

        It is empty if there is no direction.
        """
        if self._prealigned_direction:
            return f" Positive values are {self._prealigned_direction.towards}."
        return f" Positive values are {self.direction.stored}." if self.direction else ""

    @property
    def _prealigned_direction(self) -> Direction | None:
        """The measure's direction if the data lack its factor and thus count as aligned, else None."""
        direction = self.measure.direction
        return direction if direction and direction.factor not in self.stored_rows else None

    @property
    def is_binary(self) -> bool:
        """Whether the measure is a yes/no value in each trial."""
        return self.measure.kind == "yes_no"

    @property
    def difference_unit(self) -> str:
        """The unit of a difference between two means."""
        return "percentage points" if self.unit == "%" else self.unit

    @property
    def sampling_unit(self) -> str:
        """The unit over which intervals and tests are computed: `trial` or `subject`."""
        return "trial" if self.is_single else "subject"

    @property
    def axis_limits(self) -> tuple[float, float] | None:
        """The limits of an axis that shows the whole scale, if this is a rating with a known one."""
        if self.measure.kind != "rating" or not (scale := self.rating_scale):
            return None
        low, high = self.scale * scale.low, self.scale * scale.high
        return low - 0.04 * (high - low), high + 0.04 * (high - low)

    @property
    def contrast_levels(self) -> list[Any]:
        """The two levels of the primary contrast. The effect is the first minus the second."""
        return [self.headline.contrast.first, self.headline.contrast.second] if self.headline else []

    @cached_property
    def table_of_tests(self) -> list[EffectTest]:
        """The tests that the findings state. See `list_tests`."""
        return list_tests(self)

    @cached_property
    def names(self) -> FactorFormatter:
        """The formatter for factor and level labels."""
        return FactorFormatter(self.prepared)

    @cached_property
    def decimals(self) -> int:
        """The number of decimal places for values in `unit`."""
        if self.measure.kind in _DISPLAY_UNITS and self.measure.display is None:
            return 1
        decimals = choose_decimals(self.stored_rows[self.column].std() / 2)
        if self.headline:  # a within-subject difference can be far smaller than the SD of the trials
            row = self.headline.overall
            return min(max(decimals, choose_decimals(row["high"] - row["low"]) - 1), decimals + 2)
        return decimals

    @cached_property
    def analyzed_table(self) -> Table:
        """The modelled rows as a table for export, with the columns that the measure's models need."""
        columns = ["subject", *self.factors, *self.prepared.settings.covariates, self.column]
        note = f"The values are those of {lowercase_first(self.format_title(self.aligned_label))}."
        if self.formula:
            columns += parse_formula(self.formula).columns
            note = "The values are as stored."
        elif self.is_binary:
            note = "The values are 1 for yes and 0 for no."
        rows = self.modelled_rows[list(dict.fromkeys(columns))]
        title = f"The rows that the models of {lowercase_first(self.label)} had"
        return Table(f"analysed-{self.column}", title, rows, note, part="files")

    def format_title(self, text: str = "") -> str:
        """Return `text`, or the measure's label if `text` is empty, with the unit in parentheses."""
        return (text or self.label) + (f" ({self.unit})" if self.unit else "")

    def format_by_clause(self, factors: Sequence[str]) -> str:
        """Return a title suffix that lists `factors`, such as ` by distance (cm) and group`."""
        return f" by {format_list(map(self.names.format_factor, factors))}" if factors else ""

    def format_value(self, value: float) -> str:
        """Format `value` with the measure's decimal places and unit."""
        return format_quantity(value, self.decimals, self.unit)

    def get_palette(self, factor: str | None) -> list[str] | None:
        """Return the colours that the stored levels of `factor` have throughout the report."""
        if factor is None:
            return None
        return self.level_colors.get_colors(factor, self.stored_rows[factor].cat.categories.tolist())
