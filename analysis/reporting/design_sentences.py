"""The sentences about a design that a report and a preregistration share."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...paradigms.declaration import Declaration, Factor
from ...paradigms.design.schedule import group_interleaved_tasks
from ...paradigms.design.settings import SESSION, Design
from ...paradigms.design.task_context import InheritedSetting, TaskContext
from ...paradigms.prose import format_levels
from ...support.text_formatting import capitalize_first, format_count, format_list, lowercase_first
from ..scores import Score
from .apa_format import format_symbol

_MAX_LISTED_LEVELS = 12
_ORDER_DESCRIPTIONS = {
    "shuffle": "in random order",
    "latin_square": "in an order that was counterbalanced by a balanced Latin square",
    "fixed": "in a fixed order",
}


def describe_factors(
    declaration: Declaration, levels: Mapping[str, Sequence[Any]], sizes: Mapping[str, Sequence[int]]
) -> str:
    """Return a sentence with the factors that have several `levels`, or an empty string if none has.

    Args:
        declaration: The task's declaration.
        levels: The levels of each factor.
        sizes: The number of subjects at each level, for the between-subject factors where it is known.
    """
    phrases: dict[str, list[str]] = {"within": [], "between": []}
    for name, values in levels.items():
        factor = declaration.factor(name)
        if len(values) < 2:
            continue
        if len(values) > _MAX_LISTED_LEVELS:
            text = f"{len(values)} levels"
        elif name in sizes:
            text = "; ".join(
                f"{format_levels(factor, [level])}, {format_symbol('n')} = {size:,}"
                for level, size in zip(values, sizes[name], strict=True)
            )
        else:
            text = format_levels(factor, values)
        phrases["between" if factor.between else "within"].append(f"{factor.label} ({text})")
    clauses = [f"{format_list(texts)} varied {kind} subjects" for kind, texts in phrases.items() if texts]
    return capitalize_first(f"{'; '.join(clauses)}.") if clauses else ""


def describe_trials(
    declaration: Declaration, design: Design, levels: Mapping[str, Sequence[Any]], is_complete: bool = True
) -> str:
    """Return sentences with the number, order and blocks of the trials that cross `levels`.

    `is_complete` is whether every subject reached the last trial.
    """
    cell_count = math.prod(
        len(values) for name, values in levels.items() if name not in (SESSION, *declaration.between)
    )
    trial_count = cell_count * design.repetitions
    trials = f"{'at most ' if design.staircases else ''}{format_count(trial_count, 'trial')}"
    if design.sessions:
        text = f"Each session {'had' if is_complete else 'was to have'} {trials}"
    else:
        verb = "completed" if is_complete else "was to complete"
        text = f"Each subject {verb} {'the task once' if trial_count == 1 else trials}"
    if cell_count > 1:
        text += f" ({design.repetitions:,} per condition) {_ORDER_DESCRIPTIONS[design.order]}"
        if design.order == "shuffle" and design.max_run:
            text += f", with at most {format_count(design.max_run, 'trial')} of one level in a row"
    if design.practice.trials:
        text += f", after {format_count(design.practice.trials, 'practice trial')}"
    sentences = [text]
    if design.practice.trials and design.practice.accuracy and design.practice.rounds > 1:
        sentences.append(
            f"Practice was repeated until {100 * design.practice.accuracy:g}% of its trials were correct, "
            f"for at most {design.practice.rounds} rounds"
        )
    if design.blocks > 1:
        has_own_breaks = design.break_s and (not design.task or _get_run(design.task)[0] == design.task.name)
        breaks = f", with breaks of at least {design.break_s:g} s" if has_own_breaks else ""
        sentences.append(f"The trials were divided into {design.blocks:,} blocks{breaks}")
    if design.block_by:
        label = declaration.factor(design.block_by).label
        is_inherited = design.task and design.task.round_factor
        sentences.append(
            f"Each block took its level of {label} from the other task’s block in the same round"
            if is_inherited
            else f"Each block had one level of {label}, in counterbalanced order"
        )
    return " ".join(f"{sentence}." for sentence in sentences)


def quote_tasks(names: Sequence[str]) -> str:
    """Return `names` as a list in quotation marks."""
    return format_list(f"“{name}”" for name in names)


def format_tasks(names: Sequence[str]) -> str:
    """Format `names` with their noun, such as `task “window”`, or return an empty string for none."""
    return f"task{'s' * (len(names) > 1)} {quote_tasks(names)}" if names else ""


def _list_runs(context: TaskContext) -> list[list[str]]:
    pinned_names = context.pinned_names if context.order == "interleaved" else context.names
    return group_interleaved_tasks(context.names, pinned_names)


def _get_run(context: TaskContext) -> list[str]:
    """Return the tasks whose blocks alternate with those of the task of `context`, including itself."""
    return next(run for run in _list_runs(context) if context.name in run)


def describe_task_order(context: TaskContext) -> str:
    """Return sentences with the tasks of a session and their order."""
    text = f"The session had {format_count(len(context.names), 'task')}"
    if context.order == "fixed":
        return f"{text}{', in a fixed order' * (len(context.names) > 1)}: {quote_tasks(context.names)}."
    if context.order == "counterbalanced":
        text += f": {quote_tasks(context.names)}. Their order was counterbalanced by a balanced Latin square"
        positions = [
            f"“{name}” was always task {context.names.index(name) + 1}" for name in context.pinned_names
        ]
        return f"{text}{f', but {format_list(positions)}' * bool(positions)}."
    parts = [quote_tasks(run) + " in alternating blocks" * (len(run) > 1) for run in _list_runs(context)]
    return (
        f"{text}: {', then '.join(parts)}. The instructions and any practice of alternating tasks preceded "
        "their first block, and breaks came only between rounds."
    )


def format_setting_value(rule: InheritedSetting, declaration: Declaration, value: float) -> str:
    """Format `value` in the unit of the setting of `rule`."""
    column = declaration.columns.get(rule.setting)
    return format_levels(
        Factor(units=declaration.factor(rule.setting).units or (column and column.units)), [value]
    )


def describe_inherited_setting(
    rule: InheritedSetting, declaration: Declaration, scores: Iterable[Score]
) -> str:
    """Return a sentence with the rule by which a setting followed from one of an earlier task's `scores`."""
    label = next((lowercase_first(score.label) for score in scores if score.name == rule.score), rule.score)
    setting = declaration.factor(rule.setting).label
    cells = [
        f"where {declaration.factor(name).label} was {format_levels(declaration.factor(name), [level])}"
        for name, level in rule.where.items()
    ]
    value = f"{f'{rule.times:g} times ' * (rule.times != 1)}the subject’s {label} in “{rule.task}”"
    if rule.plus:
        offset = format_setting_value(rule, declaration, abs(rule.plus))
        value += f" {'plus' if rule.plus > 0 else 'minus'} {offset}"
    low, high, fallback = (
        format_setting_value(rule, declaration, item) for item in (*rule.limits, rule.fallback)
    )
    return (
        f"{f'In the trials {format_list(cells)}, the' if cells else 'The'} {setting} was "
        f"{value}, limited to between {low} and {high}, or {fallback} if there was no such score."
    )
