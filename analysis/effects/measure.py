"""All tests of one measure in one group of subjects."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from ...paradigms.conventions import CONTROL, is_control_rating, select_control_ratings
from ...paradigms.declaration import Contrast, Level
from ...support.errors import InputError, format_suggestion
from .differences import Difference
from .modeled import ModeledMeasure
from .tables import (
    ALL_LEVELS,
    Row,
    average_by_subject,
    build_adjusted_table,
    compute_zero_test_row,
    iter_cells,
    select_cell,
)


@dataclass(frozen=True, eq=False)
class Effects(ModeledMeasure):
    """The effects of one measure. Each property is computed on first access.

    Values are in the stored unit times `scale`. They are multiplied by the sign of the measure's direction,
    except in the properties whose names start with `stored`.
    """

    def difference(self, contrast: Contrast) -> Difference:
        """Return the difference between the two levels that `contrast` names, for any of `factors`."""
        return Difference(contrast, self)

    def find_difference(self, factor: str, levels: tuple[Any, Any] | None = None) -> Difference:
        """Return the difference of two `levels` of `factor`. By default, it must have only two."""
        for difference in self.contrasts:
            contrast = difference.contrast
            if contrast.factor == factor and levels in (None, (contrast.first, contrast.second)):
                return difference
        first, second = levels or self.levels(factor)
        return self.difference(Contrast(factor=factor, first=first, second=second))

    def find_factor(self, name: str) -> str:
        """Return the column of the factor that a setting calls `name`."""
        factor = self.prepared.factor_columns.get(name, name)
        if factor not in self.factors:
            raise InputError(f"'{name}' did not vary. {format_suggestion(name, self.factors)}")
        return factor

    def find_level(self, factor: str, level: Level) -> Any:
        """Return the level of `factor` that a setting calls `level`."""
        levels = self.levels(factor)
        for candidate in levels:
            if candidate in (level, str(level)):
                return candidate
        raise InputError(f"'{factor}' has no level '{level}'. {format_suggestion(level, levels)}")

    def find_cell(self, where: Mapping[str, Level]) -> dict[str, Any]:
        """Return the columns and levels that the setting `where` names."""
        factors = map(self.find_factor, where)
        return {
            factor: self.find_level(factor, level)
            for factor, level in zip(factors, where.values(), strict=True)
        }

    @cached_property
    def contrasts(self) -> list[Difference]:
        """The planned contrasts that the data support, then one for each other two-level factor.

        The direction factor has a contrast only if one is planned.
        """
        # A t test is invalid for single binary responses.
        if self.is_single and self.measure.kind == "yes_no":
            return []
        contrasts = []
        for planned in self.measure.contrasts:
            factor = self.prepared.factor_columns.get(planned.factor)
            if factor in self.factors and {planned.first, planned.second} <= {*self.levels(factor)}:
                contrasts.append(planned.model_copy(update={"factor": factor}))
        planned_factors = {contrast.factor for contrast in contrasts}
        for factor in self.conditions:
            levels = self.levels(factor)
            if len(levels) == 2 and factor not in planned_factors:
                first, second = reversed(levels) if self.is_numeric(factor) else levels
                contrasts.append(Contrast(factor=factor, first=first, second=second))
        return [self.difference(contrast) for contrast in contrasts]

    @property
    def headline(self) -> Difference | None:
        """The first of `contrasts`, or None if there is none, or if it is unplanned and `series` is not
        empty.
        """
        if not self.contrasts:
            return None
        first = self.contrasts[0]
        return first if self.is_planned(first) or not self.series else None

    def is_planned(self, difference: Difference) -> bool:
        """Return whether the measure declares a contrast of the same factor as `difference`."""
        columns = self.prepared.factor_columns
        return any(
            columns.get(planned.factor) == difference.contrast.factor for planned in self.measure.contrasts
        )

    @property
    def series(self) -> list[str]:
        """The numeric factors with three or more levels."""
        return [name for name in self.factors if self.is_numeric(name) and len(self.levels(name)) > 2]

    @property
    def contrast(self) -> str | None:
        """The factor of the `headline` contrast, or None."""
        return self.headline.contrast.factor if self.headline else None

    @property
    def conditions(self) -> list[str]:
        """The factors other than the direction factor."""
        return [name for name in self.factors if not (self.direction and name == self.direction.factor)]

    @property
    def moderators(self) -> list[str]:
        """The factors other than that of the `headline` contrast."""
        return [name for name in self.factors if name != self.contrast]

    @cached_property
    def sides(self) -> Difference | None:
        """The sign-aligned measure in one direction minus that in the other, or None unless both occur."""
        if self.direction is None or self.direction.factor not in self.factors:
            return None
        levels = self.levels(self.direction.factor)
        if len(levels) != 2:
            return None
        return self.difference(Contrast(factor=self.direction.factor, first=levels[0], second=levels[1]))

    @cached_property
    def minus_control(self) -> Self | None:
        """The effects of the measure minus its control ratings on the same trial: the illusion index."""
        trials = self.prepared.trials
        controls = self._list_control_columns()
        illusion_index = trials[self.column] - trials[controls].astype(float).mean(axis=1, skipna=False)
        if illusion_index.isna().all():
            return None
        control = controls[0] if len(controls) == 1 else CONTROL
        column = f"{self.column}_minus_{control}"
        updates = {"column": column, "label": f"{self.measure.label} minus {control.replace('_', ' ')}"}
        updates |= {"kind": "number", "against_zero": True, "control": None}
        prepared = replace(self.prepared, trials=trials.assign(**{column: illusion_index}))
        return replace(self, prepared=prepared, measure=self.measure.model_copy(update=updates))

    def _list_control_columns(self) -> list[str]:
        """Return the control ratings on the measure's scale, or else the `control` that it declares."""
        declared = [name for name in [self.measure.control] if name and name in self.prepared.trials]
        if declared and not is_control_rating(declared[0]):
            return declared
        columns = self.prepared.declaration.columns
        names = [
            measure.column
            for measure in self.prepared.list_recorded_measures()
            if measure.kind == self.measure.kind == "rating"
            and measure.column in columns
            and columns[measure.column].scale == self.rating_scale
        ]
        names += [name for name in declared if self.prepared.trials[name].notna().any()]
        return select_control_ratings(self.column, dict.fromkeys(names))

    @cached_property
    def _headline_cells(self) -> pd.DataFrame:
        """`subject_cells`, with only complete pairs of `headline` if a subject has other factors' cells."""
        if self.headline is None or not self.headline.paired or len(self.within) < 2:
            return self.subject_cells
        contrast = self.headline.contrast
        keys = ["subject", *self.moderators]
        compared = self.subject_cells[contrast.factor].isin([contrast.first, contrast.second])
        pairs = compared.groupby([self.subject_cells[key] for key in keys], observed=True).transform("sum")
        return self.subject_cells.loc[~compared | (pairs == 2)]

    def zero_rows(self, by: tuple[str, ...] = ()) -> list[Row]:
        """Return the t test against zero at each level of the `headline` factor, crossed with `by`."""
        factors = [self.contrast, *by] if self.contrast else list(by)
        return [
            where | self.compute_zero_row(where) for where, _ in iter_cells(self._headline_cells, factors)
        ]

    def compute_zero_row(self, where: Mapping[str, Any]) -> Row:
        """Return the t test against zero of the subjects' means at the levels `where`."""
        return compute_zero_test_row(
            select_cell(self._headline_cells, where).groupby("subject")["value"].mean()
        )

    @cached_property
    def against_zero(self) -> pd.DataFrame:
        """`zero_rows`, then those at the levels of each moderator, with Holm's `p_adjusted` over them."""
        all_levels = dict.fromkeys(filter(None, [self.contrast, *self.moderators]), ALL_LEVELS)
        overall, *families = (
            [all_levels | row for row in self.zero_rows(by)] for by in [(), *zip(self.moderators)]
        )
        return build_adjusted_table(overall, families)

    @cached_property
    def trends(self) -> list[Row]:
        """The t test of the subjects' slopes against zero, for each within-subject factor in `series`."""
        return [self.compute_trend_row(factor) for factor in self.series if factor in self.within]

    def compute_trend_row(self, factor: str, per_doubling: bool = False) -> Row:
        """Return the t test of the subjects' slopes over `factor`, or over its base-2 logarithm."""
        means = average_by_subject(self.subject_cells, ["value"], [factor])
        levels = means[factor].astype(float)
        slopes = _compute_slopes(means, levels.map(math.log2) if per_doubling else levels)
        return {"factor": factor, **compute_zero_test_row(slopes)}

    @cached_property
    def tests(self) -> pd.DataFrame:
        """All tests that the data support, starting with `headline`, or else with the main effects.

        The columns are `test` (its name), `kind` (contrast, zero, trend or term), `estimate` and `p`. If the
        terms could not be tested, accessing `term_tests` raises the error with the reason.
        """
        rows = [
            (difference.name, "contrast", difference.overall["mean"], difference.overall["p"])
            for difference in self.contrasts
        ]
        for row in self.zero_rows() if self.measure.against_zero else ():
            name = f"{self.contrast}: {row[self.contrast]} against zero" if self.contrast else "against zero"
            rows.append((name, "zero", row["mean"], row["p"]))
        rows += [(f"{row['factor']}: slope", "trend", row["mean"], row["p"]) for row in self.trends]
        with suppress(InputError):
            terms = [(str(term), "term", math.nan, p) for term, p in self.terms["p"].items()]
            leading = [] if self.headline else [row for row in terms if row[0] in self.conditions]
            rows = [*leading, *rows, *(row for row in terms if row not in leading)]
        return pd.DataFrame(rows, columns=["test", "kind", "estimate", "p"])


def _compute_slopes(means: pd.DataFrame, levels: pd.Series) -> pd.Series:
    """Return the least-squares slope of `value` on `levels` for each subject with two or more of them."""
    centered = levels - levels.groupby(means["subject"]).transform("mean")
    sums = pd.DataFrame({"xy": centered * means["value"], "xx": centered**2}).groupby(means["subject"]).sum()
    sums = sums.loc[sums["xx"] > 0]
    return sums["xy"] / sums["xx"]
