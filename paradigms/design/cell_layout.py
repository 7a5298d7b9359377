"""The factors and cells of a design, with the paradigm settings of each cell."""

import itertools
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from ...support.errors import InputError, SettingError, format_suggestion
from ...support.settings import merge_settings
from ...support.yaml_file import validate_settings
from ..contract import Paradigm
from ..declaration import Level
from .settings import CONDITION, Design
from .staircase import STAIRCASE

Cell = Mapping[str, Level]
"""The level of each factor."""
Changes = Mapping[str, Any]
"""Settings that differ from the protocol's."""


def format_changes(changes: Mapping[str, Any]) -> str:
    """Format `changes` as `key: value` pairs, truncating each value to 60 characters."""
    return ", ".join(f"{name}: {value!s:.60}" for name, value in changes.items())


def format_label(level: Any) -> str:
    """Return `level` as text, with a boolean in lower case."""
    return str(level).lower() if isinstance(level, bool) else str(level)


def iter_combinations(levels: Mapping[str, Sequence[Level]]) -> Iterator[Cell]:
    """Yield each combination of the factors' `levels`. The last factor varies fastest."""
    return (dict(zip(levels, cell, strict=True)) for cell in itertools.product(*levels.values()))


def get_slot_indices(level_counts: Mapping[str, int], slot: int) -> dict[str, int]:
    """Return the index of each factor's level in `slot`, counted from 1. The first factor varies fastest."""
    indices, quotient = {}, slot - 1
    for name, count in level_counts.items():
        quotient, indices[name] = divmod(quotient, count)
    return indices


class CellLayout:
    """The cells of a design, with the settings of each. `DesignLayout` adds their validation."""

    def __init__(self, paradigm: Paradigm[Any], design: Design) -> None:
        self.paradigm = paradigm
        self.design = design
        self.paradigm_factors = paradigm.declaration.factors
        self.setting_names = list(type(paradigm.settings).model_fields)
        self.between = tuple(dict.fromkeys([*design.given, *design.between]))
        """The names of the between-subject factors."""
        self._variants: dict[str, Paradigm[Any]] = {"{}": paradigm}

    @cached_property
    def extra_levels(self) -> dict[str, tuple[Level, ...]]:
        """The levels of each factor that the design adds to the paradigm-defined ones."""
        extra_levels = {
            name: tuple(self._coerce_level(name, level) for level in levels)
            for name, levels in self.design.factors.items()
            if name not in self.paradigm_factors
        }
        generated = {CONDITION: self.design.conditions, STAIRCASE: self.design.staircases}
        return extra_levels | {name: tuple(source) for name, source in generated.items() if source}

    @cached_property
    def cell_variants(self) -> list[Paradigm[Any]]:
        """One paradigm instance for the settings of each cell."""
        return [self.get_variant(self.get_changes(cell)) for cell in iter_combinations(self.extra_levels)]

    @cached_property
    def levels(self) -> dict[str, tuple[Level, ...]]:
        """The levels of each factor that is crossed with the others. The paradigm's own keep their order."""
        levels = {}
        for name in (name for name in self.paradigm_factors if name not in self.condition_factors):
            if name in self.design.factors:
                requested = {self.resolve_level(name, level) for level in self.design.factors[name]}
            else:
                requested = {
                    level for variant in self.cell_variants for level in variant.declaration.factors[name]
                }
            levels[name] = tuple(level for level in self._list_valid_levels(name) if level in requested)
        return levels | self.extra_levels

    def get_variant(self, changes: Changes, key: tuple[str | int, ...] = ("design",)) -> Paradigm[Any]:
        """Return the paradigm with `changes` applied. A validation error is reported at `key`."""
        cache_key = json.dumps(changes, sort_keys=True)
        if cache_key not in self._variants:
            content = merge_settings(self.paradigm.settings.model_dump(mode="json"), changes)
            try:
                settings = validate_settings(
                    type(self.paradigm.settings), content, f"with {format_changes(changes)}"
                )
            except InputError as error:
                raise SettingError(key, str(error)) from None
            self._variants[cache_key] = type(self.paradigm)(settings)
        return self._variants[cache_key]

    def get_changes(self, cell: Cell) -> dict[str, Any]:
        """Return the settings that a full or partial `cell` changes, with a staircase at its start level."""
        changes = {name: level for name, level in cell.items() if self.is_setting(name)}
        if self.design.conditions and CONDITION in cell:
            condition = self.design.conditions[str(cell[CONDITION])]
            changes |= {name: value for name, value in condition.items() if name not in self.paradigm_factors}
        if self.design.staircases and STAIRCASE in cell:
            rule = self.design.staircases[str(cell[STAIRCASE])]
            changes[rule.setting] = rule.start
        return changes

    def get_batch_changes(self, changes: Changes) -> Changes:
        """Return those of a trial's `changes` that apply to its whole batch."""
        return {name: value for name, value in changes.items() if name not in self.paradigm.by_row}

    def complete_cell(self, cell: Cell) -> dict[str, Level]:
        """Return `cell` with the factor levels that its condition sets added."""
        if not self.design.conditions:
            return dict(cell)
        condition = self.design.conditions[str(cell[CONDITION])]
        implied = {name: self.resolve_level(name, condition[name]) for name in self.condition_factors}
        return {**implied, **cell}

    def iter_cells(self) -> Iterator[Cell]:
        """Yield each combination of `levels`, with the levels that its condition sets."""
        return map(self.complete_cell, iter_combinations(self.levels))

    @cached_property
    def groups(self) -> list[dict[str, Level]]:
        """The between-subject levels of each slot in one cycle, which also crosses other tasks' factors."""
        level_counts = dict(self.design.task.slot_factors) if self.design.task else {}
        level_counts |= {name: len(self.levels[name]) for name in self.between}
        slots = range(1, math.prod(level_counts.values()) + 1)
        return [
            {name: self.levels[name][indices[name]] for name in self.between}
            for indices in (get_slot_indices(level_counts, slot) for slot in slots)
        ]

    def get_group(self, slot: int) -> dict[str, Level]:
        """Return the between-subject levels of the counterbalancing `slot`."""
        return self.groups[(slot - 1) % len(self.groups)]

    @property
    def within(self) -> dict[str, tuple[Level, ...]]:
        """The levels of the factors that are crossed within each subject."""
        return {name: levels for name, levels in self.levels.items() if name not in self.between}

    @cached_property
    def max_trial_s(self) -> float:
        """The approximate trial duration of the longest cell, in seconds."""
        return max(variant.trial_s for variant in self.cell_variants)

    @property
    def adapted(self) -> tuple[str, ...]:
        """The names of the settings that are adapted to a subject's responses."""
        return tuple(dict.fromkeys([*self.design.adapted, *self.design.inherited, *self.paradigm.adapts]))

    def is_setting(self, name: str) -> bool:
        """Return whether the factor `name` varies one of the paradigm's settings."""
        return name in self.setting_names and name not in self.paradigm_factors

    def is_label(self, name: str) -> bool:
        """Return whether the factor `name` only labels a participant group and does not affect the trials."""
        is_generated = (name == CONDITION and self.design.conditions) or (
            name == STAIRCASE and self.design.staircases
        )
        return not (is_generated or name in self.paradigm_factors or name in self.setting_names)

    @property
    def label_factors(self) -> tuple[str, ...]:
        """The between-subject factors that only label participant groups."""
        return tuple(filter(self.is_label, self.between))

    @cached_property
    def condition_factors(self) -> list[str]:
        """The names of the paradigm-defined factors whose levels the conditions set."""
        return [name for name in self.paradigm_factors if name in self.design.condition_keys]

    def resolve_level(self, factor: str, value: Any, key: tuple[str, ...] = ()) -> Level:
        """Return the level of the paradigm-defined `factor` that `value` denotes, or report it at `key`."""
        valid_levels = self._list_valid_levels(factor)
        for level in valid_levels:
            if level in (value, format_label(value)):
                return level
        raise SettingError(key, f"unknown level '{value}'. {format_suggestion(value, valid_levels)}")

    def _list_valid_levels(self, factor: str) -> list[Level]:
        declarations = [type(self.paradigm).declaration, self.paradigm.declaration]
        default = [level for declaration in declarations for level in declaration.factors.get(factor, ())]
        return list(dict.fromkeys([*default, *self.paradigm.declaration.factor(factor).optional]))

    def _coerce_level(self, name: str, level: Level | bool) -> Level:
        """Convert `level` to a label, or to the type of the setting `name`, so that 10 and 10.0 are equal."""
        if isinstance(level, bool) or not self.is_setting(name):
            return format_label(level)
        field = type(self.paradigm.settings).model_fields[name]
        return float(level) if isinstance(level, int) and "float" in str(field.annotation) else level
