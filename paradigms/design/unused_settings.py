"""Detection of paradigm settings that a protocol gives, but that no trial of its design uses."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...support.text_formatting import format_list
from ..declaration import Level, format_level
from .cell_layout import Cell, CellLayout
from .settings import CONDITION
from .staircase import STAIRCASE

Key = tuple[str, ...]
"""The parts of a dotted key."""


def find_unused_settings(layout: CellLayout) -> dict[Key, str]:
    """Return an explanation for each protocol key that gives a setting a value that no trial uses.

    It covers the values in the paradigm's section that differ from their defaults, and the settings that a
    factor or a condition varies.
    """
    paradigm, design = layout.paradigm, layout.design
    fields = type(paradigm.settings).model_fields
    explanations = {
        (paradigm.declaration.task, *key): explain_unused_setting(layout, key)
        for key in _iter_leaf_keys(paradigm.settings.model_dump(mode="json", exclude_defaults=True))
        if key[0] in fields and not fields[key[0]].is_required()
    }
    for name in filter(layout.is_setting, design.factors):
        explanations["design", "factors", name] = _explain_cells(layout, (name,), layout.iter_cells())
    for name in filter(layout.is_setting, fields):
        # One condition may repeat an unused value for symmetry with another that uses it.
        if conditions := [label for label, changes in design.conditions.items() if name in changes]:
            cells = (cell for cell in layout.iter_cells() if cell[CONDITION] in conditions)
            explanations["design", "conditions", conditions[0], name] = _explain_cells(layout, (name,), cells)
    return {key: explanation for key, explanation in explanations.items() if explanation}


def explain_unused_setting(layout: CellLayout, key: Key) -> str | None:
    """Explain why no trial uses the value at `key` of the paradigm's section, or return None if one may."""
    remaining_cells = (
        cell for cell in layout.iter_cells() if not _is_replaced(key, layout.get_changes(cell))
    )
    if (first_cell := next(remaining_cells, None)) is not None:
        return _explain_cells(layout, key, itertools.chain([first_cell], remaining_cells))
    if key[0] in layout.design.factors:
        remedy = f"Change its levels in design.factors.{key[0]}."
    else:
        remedy = f"Change it in design.{'staircases' if key[0] in layout.design.adapted else 'conditions'}."
    return f"the design sets {'.'.join(key)} itself. {remedy}"


def _explain_cells(layout: CellLayout, key: Key, cells: Iterable[Cell]) -> str | None:
    """Explain why the paradigm declares `key` as unused in all of `cells`, or return None if it does not."""
    causes: dict[str, dict[str, None]] = {}
    for cell in cells:
        for changes in _iter_changes(layout, cell):
            variant = layout.get_variant(changes)
            cause = variant.get_unused_settings(cell).get(key[0])
            if cause is None or cause in variant.adapts:  # `adapt` may set any value
                return None
            value = cell[cause] if cause in cell else getattr(variant.settings, cause)
            has_level = isinstance(value, Level) and cause not in layout.design.adapted
            causes.setdefault(cause, {})[format_level(value) if has_level else ""] = None
    phrases = [
        f"the given {cause}" if "" in values else f"{cause}={', '.join(values):.80}"
        for cause, values in causes.items()
    ]
    return f"it is not used with {' or '.join(phrases)}. Remove it, or change {format_list(causes)}."


def _iter_changes(layout: CellLayout, cell: Cell) -> Iterator[Mapping[str, Any]]:
    """Yield the changed settings of `cell`, and for a staircase also those at each of its limits."""
    changes = layout.get_changes(cell)
    changes |= {rule.setting: rule.fallback for rule in layout.design.from_tasks if rule.applies_to(cell)}
    yield changes
    if layout.design.staircases:
        rule = layout.design.staircases[str(cell[STAIRCASE])]
        yield from (changes | {rule.setting: limit} for limit in rule.limits)


def _is_replaced(key: Key, changes: Any) -> bool:
    """Return whether `changes` replace the value at `key`. A mapping replaces only the keys that it has."""
    if not isinstance(changes, Mapping):
        return True
    return bool(key) and key[0] in changes and _is_replaced(key[1:], changes[key[0]])


def _iter_leaf_keys(content: Mapping[str, Any]) -> Iterator[Key]:
    for name, value in content.items():
        if isinstance(value, Mapping) and value:
            yield from ((name, *key) for key in _iter_leaf_keys(value))
        else:
            yield (name,)
