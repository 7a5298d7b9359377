"""What a study requires of a participant's device, and how to make it fit a laptop."""

import math
import random
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...human.session.dry_run import collect_cues
from ...human.web.settings import Requirements, TouchSite
from ...paradigms.primitives import render_stimulus
from ...paradigms.stimulus import Stimulus
from ...support.errors import InputError
from ...support.settings import Side
from .web_task import WebTask

_LAPTOP_SCREEN_CM = (28.0, 16.0)
"""The area that a 13-inch screen of any proportions covers."""


def compute_requirements(tasks: Collection[WebTask], demo: bool) -> Requirements:
    """Return what a device needs to present all of `tasks`."""
    settings, rigs = next(iter(tasks)).settings, [task.rig for task in tasks]
    width, height = np.max([task.size_cm for task in tasks], axis=0).tolist()
    sites = {
        output.line: TouchSite(label=task.protocol.sections.sitting.translate_word(site), line=output.line)
        for task in tasks
        for site, output in task.rig.touch.items()
    }
    sound_lines = next((rig.sound.lines for rig in rigs if rig.sound), ())
    return Requirements(
        displays=("screen", "touch_screen") if demo and not settings.is_headset else settings.displays,
        min_size_cm=None if demo or settings.is_headset else (width, height),
        touch=settings.touch if sites else None,
        touch_sites=tuple(sites.values()),
        sound_lines=sound_lines,
        audio_line_count=max([*sound_lines, *(sites if settings.touch == "audio" else ())], default=0),
        microphone=any(rig.microphone for rig in rigs),
        hand=list_hands(tasks)[0],
        frequency_hz=settings.frequency_hz,
        level=settings.level,
    )


def list_hands(tasks: Collection[WebTask]) -> list[Side]:
    """Return the distinct hands that `tasks` use."""
    bodies = [plan.paradigm.body for task in tasks for plan in task.plans]
    return [*dict.fromkeys(body.side for body in [body for body in bodies if body.joints] or bodies[:1])]


def describe_laptop_changes(task: WebTask) -> str | None:
    """Return the sentence with the changes after which `task` fits a laptop, or None if it fits."""
    if not np.greater(task.size_cm, _LAPTOP_SCREEN_CM).any():
        return None
    scale = math.floor(20 * task.rig.screen.scale / np.divide(task.size_cm, _LAPTOP_SCREEN_CM).max()) / 20
    changes = [f"set web.scale to {scale:g} or less", *filter(None, [describe_probe_removal(task)])]
    cause = (
        "At web.scale 1, the middle of the screen lies over the real hand, so the screen must reach as far "
        "as the stimuli on both sides of it. At any other scale, the stimuli are centred, and need less. "
    )
    return f"{cause * task.is_over_hand}Most laptops are too small. For them, {' and '.join(changes)}."


def describe_probe_removal(task: WebTask) -> str | None:
    """Return the change that removes the location probes, which need a scale of 1, or None if there are none.

    A dry run finds the integer setting that does so at 0.
    """
    if not _has_location_probe(task.stimuli):
        return None
    plan = task.plans[0]
    trial = plan.trials[0]
    for name in (name for name, value in plan.paradigm.settings if type(value) is int and value):
        with suppress(InputError):
            paradigm = plan.layout.get_variant(changes := {**trial.changes, name: 0})
            variant = replace(trial, changes=changes, draws=paradigm.draw(trial.cell, random.Random(0)))
            if not _has_location_probe(cue.stimulus for cue in collect_cues(paradigm, [variant])):
                return f"set {paradigm.declaration.task}.{name} to 0"
    return "leave out the location probes"


def _has_location_probe(stimuli: Iterable[Stimulus | None]) -> bool:
    return any(
        (question := render_stimulus(item).question) and question.kind == "location" for item in stimuli
    )
