"""The validation of a protocol against what a browser can do."""

from collections.abc import Iterator, Mapping

import numpy as np

from ...human.rig import list_response_options
from ...human.session.context import FlowContext
from ...human.session.scene import Scene
from ...human.session.scene_setup import collect_screen_cues, prepare_scene
from ...human.web.headset import HeadsetScene, check_headset_body
from ...human.web.settings import MAX_TOUCH_SITES
from ...paradigms.contract import Body
from ...paradigms.design.cell_layout import format_changes
from ...protocols.battery import Battery
from ...support.errors import InputError, format_suggestion
from ...support.text_formatting import format_list
from .web_requirements import describe_laptop_changes, describe_probe_removal
from .web_task import WebTask

_NARROWEST_SCREEN_CM = (400.0, 300.0)
"""A screen on which any stimulus fits, with the narrowest proportions for which forms are checked."""
_MAX_SCREEN_CM = (120.0, 68.0)
"""The size of a 55-inch screen."""


def check_setting_names(battery: Battery) -> None:
    """Raise an `InputError` if the `web` section names a response option or a task that does not exist."""
    settings = battery.first_task.sections.web
    options = [
        option for task in battery.tasks.values() for option in list_response_options(task.declaration)
    ]
    for option in settings.keys.keys() - {*options}:
        hint = format_suggestion(option, dict.fromkeys(options))
        raise InputError(f"{battery.name}: web.keys.{option}: no task has this response option. {hint}")
    for name in settings.scale.keys() - battery.tasks.keys() if isinstance(settings.scale, Mapping) else ():
        hint = format_suggestion(name, battery.tasks)
        raise InputError(f"{battery.name}: web.scale.{name}: there is no such task. {hint}")


def check_observations(body: Body) -> None:
    """Raise an `InputError` if `body` observes a signal that only a sensor can give."""
    if signals := body.observed_signals:
        raise InputError(f"A browser has no sensor for the body's {format_list(signals)}.")


def check_task(task: WebTask, demo: bool, needs_immediate_scores: bool) -> None:
    """Raise an `InputError` with all changes that `task` needs, so that one edit of the protocol suffices."""
    if problems := [*_iter_problems(task, demo, needs_immediate_scores)]:
        if not demo and task.rig.screen.scale == 1:
            problems += filter(None, [describe_laptop_changes(task)])
        if task.protocol.sections.analysis.hypotheses and len(problems) > 1:
            problems.append("Remove any of analysis.hypotheses that test what you leave out.")
        raise InputError("\n".join(problems))
    settings, rig = task.settings, task.rig
    for plan in task.plans:
        if settings.is_headset:
            check_headset_body(plan.paradigm.body, settings.touch == "controller")
        context, cues = FlowContext(rig, _NARROWEST_SCREEN_CM, 1 / 60), collect_screen_cues(plan, rig)
        scene_type = HeadsetScene if settings.is_headset else Scene
        next(prepare_scene(context, plan, task.protocol.sections.sitting, cues, True, scene_type))


def _iter_problems(task: WebTask, demo: bool, needs_immediate_scores: bool) -> Iterator[str]:
    settings, protocol, rig = task.settings, task.protocol, task.rig
    config, sites = protocol.sections.sitting, protocol.declaration.touch_sites
    if settings.touch and len(sites) > MAX_TOUCH_SITES[settings.touch]:
        yield (
            f"web.touch: {settings.touch} can deliver {MAX_TOUCH_SITES[settings.touch]} of the "
            f"task's touch sites, which are {format_list(sites)}. Use web.touch: audio."
        )
    if rig.screen.scale != 1 and (removal := describe_probe_removal(task)):
        yield (
            f"web.scale must be 1, not {rig.screen.scale:g}, because participants locate their real hand "
            f"on the screen. Use a screen that is large enough, or {removal}."
        )
    if config.experimenter_enters or any(
        config.is_entered(rendered.question) for rendered in task.renderings
    ):
        yield "A browser has no experimenter, so it cannot use sitting.experimenter_enters or a ruler."
    if demo:
        return
    if sites and not settings.touch:
        yield (
            f"The task touches {format_list(sites)}, but web.touch names no device. Set it to "
            "audio, phone or controller, or try the task with --demo."
        )
    if np.greater(task.size_cm, _MAX_SCREEN_CM).any():
        yield "The stimuli need a screen of {:g} by {:g} cm. Set web.scale, or use smaller distances.".format(
            *task.size_cm
        )
    yield from _iter_experimenter_problems(task)
    if sensors := protocol.paradigm.body.sensors:
        yield f"A browser has no sensor for {', '.join(sensors)}. Use `yokelab collect`."
    if rig.microphone and sum(map(bool, protocol.declaration.actions.values())) != 1:
        yield "web.responses: voice needs a paradigm with exactly one action that has options."
    if rig.microphone and needs_immediate_scores:
        yield (
            "web.responses: voice cannot be used in an adaptive design, because the words are "
            "coded only after the session."
        )


def _iter_experimenter_problems(task: WebTask) -> Iterator[str]:
    """Yield each action that needs an experimenter, with the levels that occur only in its trials."""
    levels_by_action: dict[str | None, dict[str, None]] = {}
    for plan in task.plans:
        for trial in plan.trials:
            levels = levels_by_action.setdefault(
                plan.paradigm_of(trial).get_experimenter_action(trial.cell), {}
            )
            levels |= {format_changes({factor: level}): None for factor, level in trial.cell.items()}
    possible_levels = levels_by_action.pop(None, {})
    for action, levels in levels_by_action.items():
        own_levels = [level for level in levels if possible_levels and level not in possible_levels]
        advice = (
            f"Leave {format_list(own_levels)} out of the design." if own_levels else "Use `yokelab collect`."
        )
        yield f"A browser has no experimenter to {action}. {advice}"
