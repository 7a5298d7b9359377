"""Derivation of the declaration for a design: its factors, columns, measures and procedure text."""

from typing import Any

from ...support.errors import SettingError
from ..conventions import UNIT_SUFFIXES, split_name
from ..declaration import Column, Contrast, Declaration, Factor, Measure
from ..prose import ADAPTED_VALUE, spell_adapted_units
from .cell_layout import CellLayout
from .sentences import describe_conditions, describe_staircases
from .settings import CONDITION, SESSION


def build_declaration(layout: CellLayout) -> Declaration:
    """Return the paradigm's declaration with the factors and the procedure text of `layout`.

    Raises:
        SettingError: If the cells cannot share one trial table.
    """
    design = layout.design
    declaration = _merge_declarations([variant.declaration for variant in layout.cell_variants])
    for name, levels in layout.levels.items():
        if name not in layout.paradigm.declaration.factors:
            if name in declaration.columns and not declaration.factor(name).signed:
                message = (
                    f"the trial table already has a column named '{name}'. Vary it by design.conditions."
                )
                raise SettingError(("design", "factors", name), message)
            declaration = declaration.with_factor(
                name, levels, _build_factor_details(layout, name, declaration)
            )
    if design.sessions:
        declaration = declaration.with_factor(SESSION, design.sessions)
    details = {
        name: _build_factor_details(layout, name, declaration) for name in (*layout.between, *layout.adapted)
    }
    adapted = {
        name: Column(description="This trial's value of the adapted setting.", units=details[name].units)
        for name in layout.adapted
        if name not in declaration.columns
    }
    used_levels = _collect_used_levels(layout)
    factors = {
        name: tuple(dict.fromkeys([*levels, *used_levels.get(name, ())]))
        for name, levels in declaration.factors.items()
    }
    changes = {
        "factors": factors,
        "factor_details": {**declaration.factor_details, **details},
        "columns": {**declaration.columns, **adapted},
        "measures": tuple(_adapt_measure(layout, measure) for measure in declaration.measures),
        "instructions": tuple(
            dict.fromkeys(
                page for variant in layout.cell_variants for page in variant.list_instructions(used_levels)
            )
        ),
    }
    declaration = declaration.model_copy(update=changes)
    return declaration.model_copy(update={"procedure": describe_procedure(layout, declaration)})


def describe_procedure(layout: CellLayout, declaration: Declaration, scale: float | None = None) -> str:
    """Return the procedure text of `layout`. With `scale`, it is that on a browser's flat screen."""
    design, paradigm, levels = layout.design, layout.cell_variants[0], _collect_used_levels(layout)
    procedure = spell_adapted_units(
        paradigm.procedure(levels) if scale is None else paradigm.describe_on_screen(levels, scale)
    )
    if design.from_tasks and not design.staircases:
        procedure = procedure.replace("adaptively chosen", "individually chosen")
    sentences = [
        procedure,
        *describe_conditions(design, declaration),
        *describe_staircases(design, declaration),
    ]
    return " ".join(sentences).strip()


def _merge_declarations(declarations: list[Declaration]) -> Declaration:
    """Return the union of the cells' columns, measures, signals, senses, statuses and other entries."""
    columns: dict[str, Column] = {}
    measures: dict[str, Measure] = {}
    for declaration in declarations:
        for name, column in declaration.columns.items():
            existing = columns.setdefault(name, column)
            if (existing.kind, existing.scale, existing.units) != (column.kind, column.scale, column.units):
                raise SettingError(("design",), f"the column {name} would be on another scale in each cell.")
        for measure in declaration.measures:
            measures.setdefault(measure.column, measure)
        if declaration.actions != declarations[0].actions:
            raise SettingError(
                ("design",), "the response options would differ between the cells. Use a task for each."
            )
    changes: dict[str, Any] = {
        "materials": " ".join(dict.fromkeys(declaration.materials for declaration in declarations)).strip(),
        "columns": columns,
        "measures": tuple(measures.values()),
        "stimulus_types": {
            name: traits
            for declaration in declarations
            for name, traits in declaration.get_user_type_traits().items()
        },
    }
    for key in ("signals", "senses", "statuses", "tools"):
        changes[key] = dict(
            entry for declaration in declarations for entry in getattr(declaration, key).items()
        )
    changes["touch_sites"] = tuple(
        dict.fromkeys(site for declaration in declarations for site in declaration.touch_sites)
    )
    return declarations[0].model_copy(update=changes)


def _build_factor_details(layout: CellLayout, name: str, declaration: Declaration) -> Factor:
    """Return the details of the factor `name`. For a setting, the unit is the suffix of its name."""
    details = declaration.factor(name)
    changes: dict[str, Any] = {"between": name in layout.between}
    if layout.is_setting(name) and name not in declaration.factor_details:
        changes["label"], changes["units"] = split_name(name, UNIT_SUFFIXES | {"m": "m"})
    return details.model_copy(update=changes)


def _adapt_measure(layout: CellLayout, measure: Measure) -> Measure:
    """Return `measure` with the condition factor replacing the factors that the conditions set.

    A measure that is recorded once per block keeps only the factors that are constant within a block.
    """
    design = layout.design
    factors = [name for name in measure.factors if name not in layout.condition_factors]
    if measure.once_a_block:
        factors = [name for name in factors if name in (design.block_by, SESSION, *layout.between)]
    contrasts = [contrast for contrast in measure.contrasts if contrast.factor in factors]
    if design.conditions and CONDITION in factors:
        first, *others = design.conditions
        contrasts += [Contrast(factor=CONDITION, first=first, second=other) for other in others]
    return measure.model_copy(update={"factors": tuple(factors), "contrasts": tuple(contrasts)})


def _collect_used_levels(layout: CellLayout) -> dict[str, tuple[Any, ...]]:
    """Return the levels that the design uses of every factor and of every setting that varies."""
    conditions = layout.design.conditions
    used_levels = dict(layout.levels)
    for name in layout.design.condition_keys:
        if name in layout.condition_factors:
            values = [
                layout.complete_cell({CONDITION: condition_name})[name] for condition_name in conditions
            ]
        else:
            values = [getattr(variant.settings, name) for variant in layout.cell_variants]
        used_levels[name] = tuple(value for index, value in enumerate(values) if value not in values[:index])
    for name in layout.adapted:
        used_levels[name] = (ADAPTED_VALUE,)
    return used_levels
