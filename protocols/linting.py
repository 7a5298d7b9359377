"""Checks of a valid protocol for probable mistakes: settings with no effect, and implausible values.

Each function takes all the protocols of one command, which are several for a sweep. A setting has an effect
if it has one in any of them.
"""

import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..analysis.scores import MIN_CURVE_TRIALS
from ..paradigms.design.settings import SESSION
from ..paradigms.design.unused_settings import Key, explain_unused_setting, find_unused_settings
from ..support.errors import InputError, ProtocolWarning
from ..support.plausible_range import iter_range_warnings
from . import validation
from .battery import Battery, get_value
from .pictures import load_pictures
from .protocol import Protocol


def check_overrides_have_effect(
    dotted_keys: Iterable[str], protocols: Sequence[Protocol], stored: Mapping[str, Any] | None = None
) -> None:
    """Raise an `InputError` if an override of one of `dotted_keys` gives a value that nothing uses.

    Args:
        dotted_keys: The keys of the overrides.
        protocols: The protocols, with the overrides applied.
        stored: The protocol of a study that is resumed or yoked. Its values are accepted, because its plan
            hashes include them.
    """
    for dotted_key in dotted_keys:
        override_key = tuple(dotted_key.split("."))
        explanations = _intersect(_explain_override(override_key, protocol) for protocol in protocols)
        for key, explanation in explanations.items():
            if not stored or get_value(stored, key) != get_value(protocols[0].resolved(), key):
                raise InputError(_format_no_effect(key, explanation))


def check_battery_overrides(
    dotted_keys: Iterable[str], batteries: Sequence[Battery], stored: Mapping[str, Any] | None = None
) -> None:
    """Call `check_overrides_have_effect` with the tasks to which each of `dotted_keys` applies.

    `stored` has the stored protocol of each task, by name.
    """
    for dotted_key in dotted_keys:
        section, _, remainder = dotted_key.partition(".")
        tasks = [task for battery in batteries for task in battery.tasks.values()]
        if section == "tasks" and remainder:
            name, _, dotted_key = remainder.partition(".")
            tasks = [task for task in tasks if task.task_name == name]
        tasks = [task for task in tasks if task.declaration.task == section] or tasks
        check_overrides_have_effect([dotted_key], tasks, (stored or {}).get(tasks[0].task_name))


def list_battery_warnings(batteries: Sequence[Battery]) -> list[str]:
    """Return the warnings about each task of `batteries`, which name it if there are several."""
    return [*_iter_text_warnings(batteries[0]), *_iter_curve_warnings(batteries[0])] + [
        f"Task {name}: {message}" if batteries[0].has_tasks else message
        for index, name in enumerate(batteries[0].tasks)
        for message in list_warnings([[*battery.tasks.values()][index] for battery in batteries])
    ]


def list_warnings(protocols: Sequence[Protocol]) -> list[str]:
    """Return the distinct warnings about `protocols`."""
    unused_settings = _intersect(find_unused_settings(protocol.layout) for protocol in protocols)
    messages = [message for protocol in protocols for message in _iter_value_warnings(protocol)]
    messages += [_format_no_effect(key, explanation) for key, explanation in unused_settings.items()]
    return list(dict.fromkeys(messages))


def emit_warnings(protocols: Sequence[Protocol | Battery], stacklevel: int = 2) -> None:
    """Issue each warning about `protocols` as a `ProtocolWarning`. `stacklevel` counts from the caller."""
    batteries = [Battery.from_protocol(item) if isinstance(item, Protocol) else item for item in protocols]
    for message in list_battery_warnings(batteries):
        warnings.warn(message, ProtocolWarning, stacklevel=stacklevel + 1)


def _iter_text_warnings(battery: Battery) -> Iterator[str]:
    if (language := battery.first_task.sections.sitting.language) != "en":
        yield (
            f"sitting.language is '{language}', so the built-in texts are machine-translated. Have a native "
            "speaker read them before the first session."
        )
    try:
        load_pictures(battery)
    except InputError as error:
        yield f"`collect` will stop, because a page's picture is unusable. {error}"


def _iter_curve_warnings(battery: Battery) -> Iterator[str]:
    """Warn about each confirmatory test of a psychometric curve's score that has too few trials."""
    for name, task in battery.tasks.items():
        design, analysis = task.sections.design, task.sections.analysis
        for score in (score for score in task.scores if score.curve and score.curve.shape != "boundary"):
            # The factors at whose levels each test has separate curves.
            splits = [score.factors for item in analysis.hypotheses or () if item.measure == score.name] + [
                reference.where
                for correlation in analysis.correlations or ()
                for reference in correlation.scores
                if correlation.confirmatory and (reference.task or name, reference.name) == (name, score.name)
            ]
            pooled = task.layout.levels.keys() - {*task.layout.between, *max(splits, key=len, default=())}
            trial_count = design.repetitions * math.prod(len(task.layout.levels[key]) for key in pooled)
            trial_count *= 1 if any(SESSION in split for split in splits) else len(design.sessions) or 1
            if splits and trial_count < MIN_CURVE_TRIALS:
                yield (
                    f"A hypothesis tests {name}.{score.name}, but each curve has only {trial_count} trials. "
                    f"Under {MIN_CURVE_TRIALS}, many subjects get no score. Raise design.repetitions."
                )


def _iter_value_warnings(protocol: Protocol) -> Iterator[str]:
    for variant in protocol.layout.cell_variants:
        yield from iter_range_warnings(variant.settings, (variant.declaration.task,))
        yield from variant.remarks()
    yield from iter_range_warnings(protocol.sections, ())
    yield from iter_range_warnings(protocol.parameters, ("agent", "parameters"))


def _explain_override(key: Key, protocol: Protocol) -> dict[Key, str]:
    """Return an explanation for each value at or below `key` that has no effect."""
    layout, task = protocol.layout, protocol.declaration.task
    if key[:-1] == ("agent", "parameters"):
        explanation = validation.explain_unused_parameter(key[-1], layout, protocol.sections.agent.groups)
        return {key: explanation} if explanation else {}
    if key[0] == task and key[1:] and (explanation := explain_unused_setting(layout, key[1:])):
        return {key: explanation}
    if key[0] == task or key[:2] in (("design",), ("design", "factors"), ("design", "conditions")):
        unused_settings = find_unused_settings(layout).items()
        return {unused_key: text for unused_key, text in unused_settings if unused_key[: len(key)] == key}
    return {}


def _intersect(explanations_by_protocol: Iterable[dict[Key, str]]) -> dict[Key, str]:
    first, *others = explanations_by_protocol
    return {key: text for key, text in first.items() if all(key in other for other in others)}


def _format_no_effect(key: Key, explanation: str) -> str:
    return f"{'.'.join(key)} would change nothing, since {explanation}"
