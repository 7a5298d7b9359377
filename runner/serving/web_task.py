"""One task in a browser: the stimuli of all its groups, and the rig that presents them."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ...human.session.dry_run import collect_plan_cues, list_plan_stimuli
from ...human.session.scene import Scene, requires_life_size
from ...human.web.settings import assign_touch_lines, make_web_rig
from ...paradigms.design.plan import Plan
from ...paradigms.primitives import render_stimulus
from ...paradigms.stimulus import Stimulus
from ...protocols.battery import Battery
from ...protocols.protocol import Protocol

_MIN_SCANNED_SLOTS = 20
_MAX_SCANNED_SLOTS = 1000


class WebTask:
    """The task `name` of `battery`. With `demo`, its rig has no devices."""

    def __init__(self, battery: Battery, name: str, demo: bool) -> None:
        self.protocol = protocol = battery.tasks[name]
        self.settings = settings = battery.first_task.sections.web
        self.plans = _list_group_plans(protocol)
        """A plan for each of the task's own groups in each session."""
        self.stimuli = _list_stimuli(protocol, self.plans)
        self.renderings = [*map(render_stimulus, self.stimuli)]
        declarations = [task.declaration for task in battery.tasks.values()]
        all_sites = tuple(dict.fromkeys(site for item in declarations for site in item.touch_sites))
        sites = all_sites if settings.touch == "audio" else protocol.declaration.touch_sites
        body = self.plans[0].paradigm.body
        lines = assign_touch_lines(settings, sites, any(item.has_sounds for item in declarations), body.side)
        self.rig = make_web_rig(settings, protocol.declaration, body, lines, demo)
        """The rig, with the same position and scale for every group."""
        self.size_cm = (0.0, 0.0)
        """The width and height that the stimuli need on a flat screen."""
        self.is_over_hand = False
        """Whether the middle of the screen is over the resting hand, and not the middle of the stimuli."""
        if not settings.is_headset:
            self._position_stimuli(settings.get_scale(name))

    def make_scenes(self) -> list[Scene]:
        """Return a scene for the body of each group. Its size is arbitrary."""
        bodies = dict.fromkeys(plan.paradigm.body for plan in self.plans)
        return [Scene((1, 1), self.rig.screen, body, self.protocol.sections.sitting) for body in bodies]

    def _position_stimuli(self, scale: float) -> None:
        points = np.array(
            [
                point
                for scene in self.make_scenes()
                for stimulus in self.stimuli
                for point in scene.compute_bounding_points(stimulus)
            ]
            or [(0.0, 0.0)]
        )
        self.is_over_hand = (
            scale == 1 and not self.settings.hand_cm and any(map(requires_life_size, self.stimuli))
        )
        center = (points.min(axis=0) + points.max(axis=0)) / 2 * (not self.is_over_hand)
        hand_cm = self.settings.hand_cm or tuple((np.round(-scale * center, 1) + 0.0).tolist())
        screen = self.rig.screen.model_copy(update={"scale": scale, "hand_cm": hand_cm})
        self.rig = self.rig.model_copy(update={"screen": screen})
        width, height = (
            math.ceil(20 * extent) / 10 for extent in np.abs(hand_cm + scale * points).max(axis=0)
        )
        self.size_cm = width, height


def _list_group_plans(task: Protocol) -> list[Plan]:
    slots = {tuple(group.values()): slot for slot, group in reversed([*enumerate(task.layout.groups, 1)])}
    return [task.plan(slot, session) for slot in sorted(slots.values()) for session in task.sessions]


def _list_stimuli(task: Protocol, plans: list[Plan]) -> list[Stimulus]:
    """Return the stimuli of `plans`, and of further slots for as long as those draw new files."""
    stimuli = dict.fromkeys(stimulus for plan in plans for stimulus in _list_plan_stimuli(plan))
    files, last_new_slot = _collect_files(stimuli), 0
    for slot in range(1, _MAX_SCANNED_SLOTS + 1):
        if not files or slot > 2 * last_new_slot + _MIN_SCANNED_SLOTS:
            break
        for stimulus in _list_plan_stimuli(task.plan(slot)):
            if new_files := _collect_files([stimulus]) - files:
                stimuli[stimulus], files, last_new_slot = None, files | new_files, slot
    return [*stimuli]


def _list_plan_stimuli(plan: Plan) -> list[Stimulus]:
    return list_plan_stimuli(plan, collect_plan_cues(plan))


def _collect_files(stimuli: Iterable[Stimulus]) -> set[Path]:
    return {file for stimulus in stimuli for file in render_stimulus(stimulus).files}
