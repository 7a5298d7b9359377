"""One measure in two groups: each subject's values in the cells that both designs share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from ...paradigms.declaration import Direction
from ...support.errors import InputError
from ...support.text_formatting import lowercase_first
from ..effects.tables import iter_cells
from ..stats.groups import GroupSummary
from .apa_format import format_display_level
from .groups import Group
from .outcomes import Outcome


def match_twin_pairs(first: Group, second: Group) -> dict[str, str]:
    """Map each subject of `second` to its yoked counterpart in `first`, where there is one."""
    return second.match_twins(first) or {source: twin for twin, source in first.match_twins(second).items()}


def _match_identically_seeded(first: Group, second: Group) -> dict[str, str]:
    """Pair agents with the same model, seed and slot, since they share their traits and noise."""
    signatures = [
        (group.kind, group.protocol.get("seed"), group.protocol.get("agent", {}).get("model"), group.factors)
        for group in (first, second)
    ]
    if first.kind != "agent" or signatures[0] != signatures[1] or first.subjects != second.subjects:
        return {}
    slots = [group.participants["slot"].tolist() for group in (first, second)]
    return {label: label for label in first.subjects} if slots[0] == slots[1] else {}


@dataclass(frozen=True)
class OutcomePair:
    """A measure of one group and the corresponding measure of another."""

    groups: tuple[Group, Group]
    outcomes: tuple[Outcome, Outcome]

    @property
    def labels(self) -> list[str]:
        """The labels of the two groups."""
        return [group.label for group in self.groups]

    @property
    def colors(self) -> list[str]:
        """The colours of the two groups."""
        return [group.color for group in self.groups]

    @cached_property
    def twins(self) -> dict[str, str]:
        """The yoked pairs from `match_twin_pairs`, or else the pairs of identically seeded agents."""
        return match_twin_pairs(*self.groups) or _match_identically_seeded(*self.groups)

    @property
    def by_trial(self) -> bool:
        """Whether each group has one subject, so that tests are computed over trials."""
        return all(outcome.is_single for outcome in self.outcomes)

    @property
    def is_paired(self) -> bool:
        """Whether subjects are compared with their twins."""
        return bool(self.twins) and not self.by_trial

    @cached_property
    def factors(self) -> list[str]:
        """The factors that both groups varied."""
        first, second = self.outcomes
        return [name for name in first.stored_factors if name in second.stored_factors]

    @cached_property
    def contrast(self) -> str | None:
        """The factor of the primary contrast, if it is the same in both groups."""
        first, second = self.outcomes
        is_shared = first.contrast and first.contrast == second.contrast and not self.by_trial
        return first.contrast if is_shared and {*first.contrast_levels} == {*second.contrast_levels} else None

    @property
    def direction(self) -> Direction | None:
        """The measure's direction, if the trials of either group have one."""
        return self.outcomes[0].direction or self.outcomes[1].direction

    @property
    def is_always_aligned(self) -> bool:
        """Whether the shared cells average over directions, so that unaligned values would cancel."""
        return self.direction is not None and self.direction.factor not in self.factors

    def select_rows(self, aligned: bool = False) -> list[pd.DataFrame]:
        """Return each group's trials in the shared cells, with a `value` column.

        Paired subjects get the same `subject` label.
        """
        tables = []
        for index, outcome in enumerate(self.outcomes):
            if self.direction and self.direction.factor in outcome.rows and not outcome.direction:
                raise InputError(
                    f"The direction factor '{self.direction.factor}' gives no trial of "
                    f"{lowercase_first(self.labels[index])} a direction."
                )
            rows = outcome.rows if aligned or self.is_always_aligned else outcome.stored_rows
            subjects = (outcome.cases(rows) if self.by_trial else rows)["subject"].astype(str)
            twins = self.twins if index and self.is_paired else {}
            subjects = subjects.map(
                {
                    label: f"0 {twins[label]}" if label in twins else f"{index} {label}"
                    for label in subjects.unique()
                }
            )
            tables.append(rows[self.factors].assign(subject=subjects, value=rows[outcome.column]))
        if not self.factors:
            return tables
        cells = [pd.MultiIndex.from_frame(table[self.factors]) for table in tables]
        tables = [
            table.loc[table_cells.isin(other_cells)]
            for table, table_cells, other_cells in zip(tables, cells, cells[::-1], strict=True)
        ]
        if tables[0].empty:
            raise InputError(
                f"The two groups have no combination of levels of {', '.join(self.factors)} in common."
            )
        levels = {
            name: tables[0][name].cat.remove_unused_categories().cat.categories for name in self.factors
        }
        return [
            table.assign(
                **{name: table[name].cat.set_categories(categories) for name, categories in levels.items()}
            )
            for table in tables
        ]

    def compute_cell_means(self, aligned: bool = False) -> list[pd.Series]:
        """Return each subject's mean in each shared cell, for each group."""
        keys = ["subject", *self.factors]
        return [table.groupby(keys, observed=True)["value"].mean() for table in self.select_rows(aligned)]

    def compute_effects(self) -> list[pd.Series]:
        """Return each subject's contrast effect in each cell of the other factors, for each group."""
        first, second = self.outcomes[0].contrast_levels
        wide = [means.unstack(self.contrast) for means in self.compute_cell_means(aligned=True)]
        return [(table[first] - table[second]).dropna().rename("value") for table in wide]

    def merge_summaries(self, summaries: Sequence[GroupSummary], by: Sequence[str]) -> GroupSummary:
        """Merge the two groups' `summaries` into one with the factors `_group` and `_cell`."""

        def concatenate_tables(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
            table = (
                pd.concat(tables, keys=self.labels, names=["_group"])
                .reset_index(0)
                .sort_values([*by], kind="stable")
            )
            names = [
                "\n".join(format_display_level(row[name]) for name in by) for row in table.to_dict("records")
            ]
            return table.assign(
                _group=pd.Categorical(table["_group"], self.labels),
                _cell=pd.Categorical(names, list(dict.fromkeys(names))),
            )

        tables, subjects = zip(*((summary.table, summary.by_subject) for summary in summaries), strict=True)
        return replace(
            summaries[0], table=concatenate_tables(tables), by_subject=concatenate_tables(subjects)
        )


def split_by_cell(
    values: Sequence[pd.Series], by: Sequence[str]
) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Return each cell of `by` with a table of one row per subject and one column per group."""
    means = [series.groupby(["subject", *by], observed=True).mean() for series in values]
    return iter_cells(pd.concat(means, axis=1, keys=[0, 1]).reset_index(), by)
