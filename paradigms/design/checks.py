"""Validation of a design against its paradigm. Each error names the protocol key to correct."""

import difflib
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...support.errors import SettingError, format_suggestion
from ..contract import Body, Paradigm
from ..declaration import TRIAL_COLUMNS
from .cell_layout import Cell, CellLayout, Changes, format_changes, format_label, iter_combinations
from .settings import CONDITION, MAX_CELLS, MAX_TRIALS, SESSION
from .staircase import STAIRCASE

_RESERVED_NAMES = {*TRIAL_COLUMNS, "subject", "row", "kind", "slot", SESSION, STAIRCASE}


def check_design(layout: CellLayout) -> None:
    """Raise a `SettingError` if the design of `layout` is invalid. Each check relies on the earlier ones."""
    _check_factors(layout)
    _check_conditions(layout)
    _check_cell_settings(layout)
    _check_paradigm_levels(layout)
    _check_counts(layout)
    _check_inherited_settings(layout)


def _check_factors(layout: CellLayout) -> None:
    design = layout.design
    for name, levels in design.factors.items():
        key = ("design", "factors", name)
        if not levels or min(len(set(levels)), len(set(map(format_label, levels)))) < len(levels):
            raise SettingError(key, "needs at least one level, and each level only once.")
        if name in design.adapted or name in design.condition_keys:
            raise SettingError(
                key, f"'{name}' is also set by a condition or a staircase. Set it in one place."
            )
        if layout.is_setting(name):
            if isinstance(getattr(layout.paradigm.settings, name), tuple | Mapping):
                problem = f"only scalar settings can be factors, and '{name}' is not one."
                raise SettingError(key, f"{problem} Vary it by design.conditions.")
        elif name not in layout.paradigm_factors and not (design.task and design.task.round_factor == name):
            _check_label(layout, name, key)
    for name, source in ((CONDITION, design.conditions), (STAIRCASE, design.staircases)):
        if source and (name in design.factors or name in layout.paradigm_factors):
            raise SettingError(("design", f"{name}s"), f"the design has a factor '{name}' already.")
    for name in layout.between:
        if name not in layout.extra_levels and (
            name not in layout.paradigm_factors or name in layout.condition_factors
        ):
            hint = format_suggestion(name, [*layout.paradigm_factors, *layout.extra_levels])
            key = ("design", "given" if name in design.given else "between")
            raise SettingError(key, f"'{name}' needs its levels in design.factors. {hint}")
    if math.prod(map(len, layout.extra_levels.values())) > MAX_CELLS:
        raise SettingError(("design", "factors"), f"more than the limit of {MAX_CELLS:,} combinations.")


def _check_label(layout: CellLayout, name: str, key: tuple[str, ...]) -> None:
    """Check that a factor that is neither paradigm-defined nor a setting is a participant attribute."""
    valid_names = [*layout.paradigm_factors, *layout.setting_names]
    spellings = {
        layout.paradigm.declaration.factor(valid_name).label or valid_name: valid_name
        for valid_name in valid_names
    }
    spellings |= {valid_name: valid_name for valid_name in valid_names}
    close_matches = difflib.get_close_matches(name.casefold(), spellings, n=1, cutoff=0.75)
    if name not in layout.design.given and (close_matches or name not in layout.design.between):
        hint = f"If it labels participant groups, add the line `given: [{name}]` to the design."
        if close_matches:
            raise SettingError(
                key,
                f"unknown factor. {format_suggestion(spellings[close_matches[0]], valid_names)} {hint}",
            )
        raise SettingError(key, f"unknown factor. {hint} {format_suggestion(name, valid_names)}")
    if name in _RESERVED_NAMES or not (name.isascii() and name.isidentifier()):
        raise SettingError(
            key,
            f"the factor name '{name}' is reserved or invalid. Choose another, made of letters, digits "
            "and underscores.",
        )


def _check_conditions(layout: CellLayout) -> None:
    """Check the names that the conditions and the staircases set."""
    design = layout.design
    for name, condition in design.conditions.items():
        for key in condition:
            if key not in layout.setting_names and key not in layout.paradigm_factors:
                hint = format_suggestion(key, [*layout.paradigm_factors, *layout.setting_names])
                raise SettingError(("design", "conditions", name, key), f"unknown factor or setting. {hint}")
            if key in design.adapted:
                raise SettingError(
                    ("design", "conditions", name, key), f"'{key}' is also set by a staircase."
                )
    for name, rule in design.staircases.items():
        if not layout.is_setting(rule.setting):
            key = ("design", "staircases", name, "setting")
            raise SettingError(
                key, f"unknown setting. {format_suggestion(rule.setting, layout.setting_names)}"
            )


def _check_cell_settings(layout: CellLayout) -> None:
    """Check that the paradigm accepts the settings of each cell, and that a subject keeps one body."""
    for cell in iter_combinations(layout.extra_levels):
        changes, key = layout.get_changes(cell), _get_error_key(layout, cell)
        variant = layout.get_variant(changes, key)
        layout.get_variant(layout.get_batch_changes(changes), key)  # A batch starts with these settings.
        subject_changes = layout.get_changes({name: cell[name] for name in layout.between if name in cell})
        for name in changes.keys() - subject_changes.keys():
            if name in layout.paradigm.constant:
                message = f"{name} cannot vary between a subject's trials. List it under design.between."
                raise SettingError(_get_error_key(layout, cell, name), message)
        if _strip_joint_limits(variant.body) != _strip_joint_limits(
            layout.get_variant(subject_changes, key).body
        ):
            message = f"{format_changes(changes)} changes the body, which cannot vary within a subject."
            raise SettingError(key, f"{message} List it under design.between.")
        if layout.design.staircases:
            _check_staircase(layout, str(cell[STAIRCASE]), changes, variant)


def _get_error_key(layout: CellLayout, cell: Cell, setting: str | None = None) -> tuple[str, ...]:
    """Return the protocol key at which to report an error in `cell`, or in its `setting`."""
    if setting in layout.design.factors:
        return ("design", "factors", str(setting))
    for factor in (CONDITION, STAIRCASE):
        if factor in cell and not layout.is_label(factor):
            return ("design", f"{factor}s", str(cell[factor]))
    settings = [name for name in cell if layout.is_setting(name)]
    return ("design", "factors", *settings) if len(settings) == 1 else ("design", "factors")


def _check_staircase(layout: CellLayout, name: str, changes: Changes, variant: Paradigm[Any]) -> None:
    rule, key = layout.design.staircases[name], ("design", "staircases", name)
    boolean_columns = [
        column_name for column_name, column in variant.declaration.columns.items() if column.kind == "boolean"
    ]
    if rule.response not in boolean_columns:
        raise SettingError(
            (*key, "response"),
            f"not a yes/no column. {format_suggestion(rule.response, boolean_columns)}",
        )
    if rule.setting in variant.declaration.columns and not variant.declaration.factor(rule.setting).signed:
        raise SettingError((*key, "setting"), f"the trial table already has a column named '{rule.setting}'.")
    for level in (*rule.limits, *rule.list_levels()):
        layout.get_variant({**changes, rule.setting: level}, (*key, "limits"))


def _check_inherited_settings(layout: CellLayout) -> None:
    design = layout.design
    for index, rule in enumerate(design.from_tasks):
        key = ("design", "from_tasks", index)
        if not layout.is_setting(rule.setting) or rule.setting in layout.paradigm.constant:
            names = [
                name
                for name in filter(layout.is_setting, layout.setting_names)
                if name not in layout.paradigm.constant
            ]
            raise SettingError(
                (*key, "setting"),
                f"not a setting that can vary. {format_suggestion(rule.setting, names)}",
            )
        declaration = layout.paradigm.declaration
        is_column = rule.setting in declaration.columns and not declaration.factor(rule.setting).signed
        if is_column or rule.setting in (*design.factors, *design.adapted):
            raise SettingError(
                (*key, "setting"),
                f"'{rule.setting}' is also a factor or a column, or is set by a staircase.",
            )
        matching_cells = list(filter(rule.applies_to, layout.iter_cells()))
        if not matching_cells:
            raise SettingError(
                (*key, "where"),
                f"no cell has these levels. The design has {format_changes(layout.levels)}.",
            )
        for cell in matching_cells:
            if any(
                other.setting == rule.setting and other.applies_to(cell)
                for other in design.from_tasks[:index]
            ):
                raise SettingError(
                    key, f"an earlier rule also sets {rule.setting} in ({format_changes(cell)})."
                )
            for limit in rule.limits:
                layout.get_variant({**layout.get_changes(cell), rule.setting: limit}, (*key, "limits"))


def _check_paradigm_levels(layout: CellLayout) -> None:
    """Check the levels of the paradigm-defined factors, in the conditions and in `design.factors`."""
    for name, condition in layout.design.conditions.items():
        for factor in layout.condition_factors:
            key = ("design", "conditions", name)
            if factor not in condition:
                raise SettingError(key, f"another condition sets {factor}, so this one must too.")
            layout.resolve_level(factor, condition[factor], (*key, factor))
    for name in layout.paradigm_factors:
        for level in layout.design.factors.get(name, ()):
            layout.resolve_level(name, level, ("design", "factors", name))


def _check_counts(layout: CellLayout) -> None:
    design, within = layout.design, layout.within
    if design.block_by is not None and design.block_by not in within:
        raise SettingError(
            ("design", "block_by"), f"unknown factor. {format_suggestion(design.block_by, within)}"
        )
    block_type_count = len(within[design.block_by]) if design.block_by else 1
    if design.blocks % block_type_count:
        raise SettingError(
            ("design", "blocks"),
            f"must be a multiple of the {block_type_count} levels of {design.block_by}.",
        )
    if design.repetitions % (design.blocks // block_type_count):
        raise SettingError(
            ("design", "blocks"),
            f"{design.repetitions} repetitions cannot be shared evenly "
            f"among the {design.blocks // block_type_count} blocks that hold each cell. "
            "Change design.blocks or design.repetitions.",
        )
    if (trial_count := design.repetitions * math.prod(map(len, within.values()))) > MAX_TRIALS:
        message = f"{trial_count:,} trials per subject is over the limit of {MAX_TRIALS:,}."
        raise SettingError(("design", "repetitions"), message)
    for name, rule in design.staircases.items():
        if requirement := rule.explain_min_trials(design.repetitions):
            message = (
                f"{design.repetitions} trials per track is too few: the staircase '{name}' needs "
                f"{requirement}."
            )
            raise SettingError(("design", "repetitions"), message)


def _strip_joint_limits(body: Body) -> Body:
    return replace(body, joints=tuple(replace(joint, low=0, high=0) for joint in body.joints))
