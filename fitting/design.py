"""Adaptation of a protocol so that agents receive the same design as the subjects of a data set."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ..analysis.result import to_jsonable
from ..analysis.stats.exclusions import get_unplanned_masks
from ..paradigms.conventions import is_control_rating
from ..paradigms.declaration import Declaration, Level
from ..paradigms.design.plan import Plan
from ..paradigms.design.settings import SESSION
from ..paradigms.tasks.answer_scale import AnswerScale
from ..protocols.loading import apply_overrides
from ..protocols.protocol import Protocol
from ..support.errors import InputError, format_suggestion
from ..support.text_formatting import format_list
from .cells import FitData

_MAX_LEVELS = 50
_MAX_RATING_POINTS = 20
"""A rating scale with a wider range than this is treated as an analogue scale."""


def add_setting_factors(data: FitData, protocol: Protocol, pooled: Sequence[str] = ()) -> FitData:
    """Return `data` with each setting column declared as a factor, and without the `pooled` factors."""
    paradigm_declaration = protocol.paradigm.declaration
    trials = data.trials
    declaration = data.declaration
    for name, value in protocol.paradigm.settings:
        is_score = name in paradigm_declaration.columns and not paradigm_declaration.factor(name).signed
        if name not in trials or is_score or name in protocol.layout.adapted or trials[name].isna().all():
            continue
        numbers = pd.to_numeric(trials[name].astype(object), errors="coerce")
        if not isinstance(value, bool) and numbers.count() == trials[name].count():
            trials = trials.assign(**{name: numbers})
        if name not in declaration.factors:
            declaration = declaration.with_factor(name, (), paradigm_declaration.factor(name))
    if unknown := [name for name in pooled if name not in declaration.factors]:
        raise InputError(
            f"--pool {unknown[0]}: not a factor of the data. "
            f"{format_suggestion(unknown[0], declaration.factors)}"
        )
    return replace(data, trials=trials.drop(columns=list(pooled)), declaration=declaration)


def rename_columns(data: FitData, names: Mapping[str, str]) -> FitData:
    """Return `data` with columns renamed by `names`, which maps them to the paradigm's names."""
    if unknown := [name for name in names if name not in data.trials]:
        raise InputError(
            f"--rename {unknown[0]}: the data have no such column. "
            f"{format_suggestion(unknown[0], data.trials)}"
        )

    def rename_keys(mapping: Mapping[str, Any]) -> dict[str, Any]:
        return {names.get(name, name): value for name, value in mapping.items() if name not in overwritten}

    overwritten = set(names.values()) - set(names)
    declaration = data.declaration
    measures = []
    for measure in declaration.measures:
        factors = tuple(rename_keys(dict.fromkeys(measure.factors)))
        measures.append(
            measure.model_copy(
                update={"column": names.get(measure.column, measure.column), "factors": factors}
            )
        )
    changes = {
        name: rename_keys(getattr(declaration, name)) for name in ("factors", "factor_details", "columns")
    }
    trials = data.trials.drop(columns=list(overwritten), errors="ignore").rename(columns=dict(names))
    return replace(
        data,
        trials=trials,
        declaration=declaration.model_copy(update=changes | {"measures": tuple(measures)}),
    )


def get_trial_levels(data: FitData) -> pd.DataFrame:
    """Return the subject and the factor levels of each valid, non-practice trial.

    The level of a signed factor is its absolute value. A value of 0 does not identify the setting, so it is
    treated as missing.
    """
    masks = get_unplanned_masks(data.trials, data.declaration.statuses)
    planned = data.trials.loc[~pd.DataFrame(masks, data.trials.index).any(axis=1)]
    cells = planned[["subject", *(name for name in data.declaration.factors if name in planned)]].copy()
    for name in cells.columns[1:]:
        if data.declaration.factor(name).signed:
            cells[name] = cells[name].abs().mask(cells[name] == 0)
    return cells.dropna(axis=1, how="all")


def match_protocol_to_data(protocol: Protocol, data: FitData, *, imported: bool) -> Protocol:
    """Return `protocol` with the factors, levels and trial counts of `data`.

    Args:
        protocol: The protocol that produced the data, or another for the same task.
        data: The result of `add_setting_factors`.
        imported: Whether the data were imported, and so have no stored design.

    Raises:
        InputError: If a factor or level of `data` cannot be simulated.
    """
    cells = get_trial_levels(data)
    protocol = _add_control_items(protocol, data)
    for name in cells.columns[1:]:
        try:
            if changes := _get_factor_overrides(protocol, name, cells, imported):
                protocol = apply_overrides(protocol, to_jsonable(changes))
        except InputError as error:
            raise InputError(
                f"The data have the factor '{name}', which cannot be simulated with the recorded levels. "
                f"{error} If it is a setting, name that setting with --rename {name}=SETTING. Otherwise "
                f"pass the study's design with --protocol, or pool its levels with --pool {name}."
            ) from None
    return apply_overrides(
        protocol, _get_size_overrides(protocol, cells, imported) | _get_scale_overrides(protocol, data)
    )


def _add_control_items(protocol: Protocol, data: FitData) -> Protocol:
    """Return `protocol` with the paradigm's default control items, if only `data` has control ratings."""
    settings = protocol.paradigm.settings
    field = type(settings).model_fields.get("items")
    if field is None or field.is_required() or not any(map(is_control_rating, data.effects)):
        return protocol
    missing = set(filter(is_control_rating, data.effects)) - {item.about for item in settings.items}
    if not (controls := [item for item in field.default if item.about in missing]):
        return protocol
    content = [item.model_dump(mode="json", exclude_unset=True) for item in (*settings.items, *controls)]
    return apply_overrides(protocol, {f"{protocol.declaration.task}.items": content})


def _get_factor_overrides(
    protocol: Protocol, name: str, cells: pd.DataFrame, imported: bool
) -> dict[str, Any]:
    """Return the overrides that add the data's factor `name` to `protocol`."""
    design = protocol.sections.design
    declared = protocol.declaration.factors.get(name, ())
    levels = sorted(cells[name].dropna().unique().tolist())
    is_between = len(levels) > 1 and cells.groupby("subject")[name].nunique().max() == 1
    is_setting = name in type(protocol.paradigm.settings).model_fields
    is_paradigm_factor = name in protocol.paradigm.declaration.factors
    is_set_elsewhere = (
        any(name in condition for condition in design.conditions.values()) or name in design.adapted
    )
    if len(levels) > _MAX_LEVELS:
        raise InputError(f"It has {len(levels)} levels, but the maximum is {_MAX_LEVELS}.")
    if set(levels) <= set(declared) and (
        not imported or is_set_elsewhere or not (is_paradigm_factor or is_setting)
    ):
        return {}
    if is_set_elsewhere and not declared:
        return {}
    if name == SESSION:
        return {"design.sessions": levels}
    if is_setting and not is_paradigm_factor and len(levels) == 1 and not declared:
        return {f"{protocol.declaration.task}.{name}": levels[0]}
    if is_paradigm_factor or is_setting:
        other_between = [factor for factor in design.between if factor != name]
        return {
            f"design.factors.{name}": levels,
            "design.between": [*other_between, name] if is_between else other_between,
        }
    if is_between:
        return {f"design.factors.{name}": levels, "design.given": list(dict.fromkeys([*design.given, name]))}
    if len(levels) > 1:
        raise InputError(f"It is neither a factor nor a setting of {protocol.declaration.task}.")
    return {}


def _get_size_overrides(protocol: Protocol, cells: pd.DataFrame, imported: bool) -> dict[str, Any]:
    """Return the overrides that match the trial count per subject to the data.

    Staircases need none, because they have their own stopping rules.
    """
    design = protocol.sections.design
    if protocol.layout.adapted:
        return {}
    known_factors = _list_known_factors(protocol, cells)
    max_trial_count = int(cells.groupby(["subject", *known_factors]).size().max())
    unknown_factors = {
        name: levels for name, levels in protocol.layout.within.items() if name not in known_factors
    }
    changes: dict[str, Any] = {}
    for name, levels in unknown_factors.items():
        if (
            name not in cells
            and (directional_levels := _select_directional_levels(protocol.declaration, name, levels))
            != levels
        ):
            changes[f"design.factors.{name}"] = list(directional_levels)
            unknown_factors[name] = directional_levels
    crossed_cell_count = math.prod(map(len, unknown_factors.values()))
    if not imported and not changes and max_trial_count <= design.repetitions * crossed_cell_count:
        return {}
    block_by = design.block_by if design.block_by in known_factors else None
    if max_trial_count == 1:
        changes["design.between"] = [
            *design.between,
            *(name for name in unknown_factors if len(unknown_factors[name]) > 1),
        ]
    return changes | {
        "design.repetitions": math.ceil(max_trial_count / crossed_cell_count),
        "design.blocks": len(protocol.layout.within[block_by]) if block_by else 1,
        "design.block_by": block_by,
        "design.max_run": None,
    }


def _get_scale_overrides(protocol: Protocol, data: FitData) -> dict[str, Any]:
    """Return the overrides that make agents use the data's rating scale, if it is one integer scale."""
    columns = [measure.column for measure in protocol.declaration.measures if measure.column in data.effects]
    scales = {name: data.effects[name].rating_scale for name in columns if data.effects[name].rating_scale}
    data_bounds = {(rating_scale.low, rating_scale.high) for rating_scale in scales.values() if rating_scale}
    protocol_bounds = {
        (protocol_scale.low, protocol_scale.high)
        for name in scales
        if (protocol_scale := protocol.declaration.columns[name].scale)
    }
    if len(data_bounds) != 1 or data_bounds == protocol_bounds:
        return {}
    ((low, high),) = data_bounds
    if low % 1 or high % 1:
        return {}
    scale = {
        "kind": "rating" if high - low <= _MAX_RATING_POINTS else "analogue",
        "low": int(low),
        "high": int(high),
    }
    settings = protocol.paradigm.settings
    return {
        f"{protocol.declaration.task}.{name}": scale
        for name, value in settings
        if isinstance(value, AnswerScale)
    }


def _select_directional_levels(
    declaration: Declaration, factor: str, levels: tuple[Level, ...]
) -> tuple[Level, ...]:
    """Return the `levels` that have a direction, if `factor` gives the direction of a measure.

    Data that lack this factor are already sign-aligned, so they included no level without a direction.
    """
    for measure in declaration.measures:
        if measure.direction and measure.direction.factor == factor:
            return tuple(level for level in levels if measure.direction.signs.get(str(level))) or levels
    return levels


def _list_known_factors(protocol: Protocol, cells: pd.DataFrame) -> list[str]:
    """Return the factors whose level is known for every trial, both in the data and in a plan."""
    return [name for name in protocol.plan(1).trials[0].cell if name in cells and cells[name].notna().all()]


def describe_design(protocol: Protocol) -> str:
    """Return the design as text, such as `side (left and right) and delay_s (0 and 0.3)`."""
    levels = protocol.layout.levels.items()
    return format_list(
        f"{name} "
        f"({format_list(f'{level:g}' if isinstance(level, float) else level for level in factor_levels)})"
        for name, factor_levels in levels
    )


def make_matched_plans(protocol: Protocol, data: FitData, copy_count: int) -> list[list[Plan]]:
    """Return session plans for simulated subjects, with the real subjects' trial count in each cell.

    Args:
        protocol: The result of `match_protocol_to_data`.
        data: The real subjects' trials.
        copy_count: The number of simulated subjects for each real subject.

    Returns:
        The plans of each simulated subject: the first copy of every real subject in order, then the second
        copy of each, and so on.
    """
    cells = get_trial_levels(data)
    known_factors = _list_known_factors(protocol, cells)
    groups = protocol.layout.groups
    cells_by_subject = {
        subject: rows[known_factors].to_dict("records") or [{}] * len(rows)
        for subject, rows in cells.groupby("subject")
    }
    plans = []
    for copy in range(copy_count):
        for subject_index, subject in enumerate(data.subjects):
            trials = cells_by_subject.get(subject, [])
            matching_groups = [
                index for index, group in enumerate(groups) if _matches_group(group, trials)
            ] or [0]
            slot = (
                len(plans) * len(groups) + matching_groups[(copy + subject_index) % len(matching_groups)] + 1
            )
            counts = Counter(tuple(cell.values()) for cell in trials)
            plans.append(
                [
                    _truncate_plan(protocol, protocol.plan(slot, session), known_factors, counts)
                    for session in protocol.sessions
                ]
            )
    return [[plan for plan in subject_plans if plan.trials] for subject_plans in plans]


def _matches_group(group: Mapping[str, Level], trials: Sequence[Mapping[Any, Any]]) -> bool:
    return not trials or all(trials[0].get(name, level) == level for name, level in group.items())


def _truncate_plan(
    protocol: Protocol, plan: Plan, factors: Sequence[str], counts: Counter[tuple[Any, ...]]
) -> Plan:
    """Keep the first trials of each cell of `plan`, up to `counts`, which is decremented in place."""
    if protocol.layout.adapted:
        return plan
    retained_trials = []
    for trial in plan.trials:
        cell = tuple(trial.cell[name] for name in factors)
        if trial.practice:
            if protocol.agent.has_memory:
                retained_trials.append(trial)
        elif counts[cell] > 0:
            counts[cell] -= 1
            retained_trials.append(trial)
    return replace(plan, trials=tuple(retained_trials))
