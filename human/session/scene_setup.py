"""Setup before a session: list the plan's stimuli, validate them for the rig and preload them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...paradigms.contract import Body, Trial
from ...paradigms.declaration import Level, format_level
from ...paradigms.design.plan import Plan
from ...paradigms.messages import Cue
from ...paradigms.primitives import render_stimulus
from ...paradigms.stimuli import Limb
from ...paradigms.stimulus import Stimulus
from ...support.errors import InputError
from ..rig import Rig
from .config import SessionConfig
from .context import FlowContext
from .dry_run import collect_cues, collect_plan_cues, list_plan_stimuli
from .notes import NOTE_KEY
from .question_forms import make_question_form
from .scene import OffScreenError, Scene, list_possible_texts
from .steps import Flow, PreloadDrawables
from .text_fit import check_legible

_HAND_WIDTH_CM = 8


def iter_strings(content: Any) -> Iterator[str]:
    """Yield every string in the nested dicts, lists and tuples of `content`."""
    if isinstance(content, str):
        yield content
    elif isinstance(content, dict | list | tuple):
        for item in content.values() if isinstance(content, dict) else content:
            yield from iter_strings(item)


def collect_screen_cues(plan: Plan, rig: Rig) -> dict[Cue, Trial]:
    """Return the on-screen cues that a dry run of `plan` finds, each with a trial that has it.

    Raises:
        InputError: If a rubber hand would overlap the participant's hand, or a physical object must be
            moved without a prompt to the experimenter.
    """
    cues = collect_plan_cues(plan)
    for channel, output in rig.off_screen.items():
        trials_by_rendering = {
            render_stimulus(cue.stimulus): trial for cue, trial in cues.items() if cue.channel == channel
        }
        limb_trials = []
        for rendered, trial in trials_by_rendering.items():
            if rendered.limb and rendered.limb.pose_deg:
                _check_hand_clearance(rendered.limb, trial, plan.paradigm.body)
                limb_trials.append(trial)
        object_trials = [
            trial
            for rendered, trial in trials_by_rendering.items()
            if (rendered.flat_objects and output) or rendered.tracked_hand
        ]
        _check_setup_prompts(f"The real '{channel}' must be moved", [*limb_trials, *object_trials], rig)
    for site in rig.touch:  # The experimenter must set whatever a felt type adds to its plain touch.
        trials_by_action = {
            plan.paradigm_of(trial).get_experimenter_action(trial.cell): trial
            for cue, trial in cues.items()
            if (rendered := render_stimulus(cue.stimulus)).touch_site == site
            and cue.stimulus not in rendered.primitives
        }
        _check_setup_prompts(
            f"The stimulator of '{site}' must be adjusted", [*trials_by_action.values()], rig
        )
    return {cue: trial for cue, trial in cues.items() if rig.is_on_screen(cue.channel)}


def _check_hand_clearance(limb: Limb, trial: Trial, body: Body) -> None:
    x_cm = body.arm.lateral_cm(np.array(limb.pose_deg), body.side) + limb.shift_cm
    if limb.form != "none" and abs(x_cm) < _HAND_WIDTH_CM:
        cell = ", ".join(f"{factor}: {format_level(level)}" for factor, level in trial.cell.items())
        raise InputError(
            f"A physical hand cannot lie on the participant's hand, as it would in ({cell}). "
            "Leave that level out of design.factors."
        )


def _check_setup_prompts(change: str, trials: Sequence[Trial], rig: Rig) -> None:
    """Raise an `InputError` if `trials` need different physical setups but have the same prompt.

    The data would otherwise record a setup that the experimenter was never asked to make.
    """
    trials_by_prompt: dict[tuple[Level, ...], Trial] = {}
    for trial in trials:
        other_trial = trials_by_prompt.setdefault(tuple(trial.cell[factor] for factor in rig.prepare), trial)
        if factors := [name for name, level in trial.cell.items() if level != other_trial.cell[name]]:
            raise InputError(
                f"{change} between trials, and the experimenter would get no prompt. "
                f"In the rig file, add to `prepare` whichever of these changes it: {', '.join(factors)}."
            )


def prepare_scene(
    context: FlowContext,
    plan: Plan,
    session_config: SessionConfig,
    cues: Mapping[Cue, Trial],
    allow_rescale: bool,
    scene_type: type[Scene] = Scene,
) -> Flow[Scene]:
    """Fit the stimuli to the screen, and preload their textures before the first trial.

    Args:
        context: The state of the rig.
        plan: The planned trials of the session.
        session_config: The protocol's `sitting` section.
        cues: The result of `collect_screen_cues`.
        allow_rescale: Whether the scene may be shifted and scaled down to fit.
        scene_type: The projection of the table onto the display.

    Raises:
        InputError: If a stimulus does not fit on the screen. The message names the responsible settings.
    """
    paradigm = plan.paradigm
    trials = {cue.stimulus: trial for cue, trial in cues.items() if cue.stimulus}
    stimuli = list_plan_stimuli(plan, cues)
    if (
        "note" in session_config.experimenter_enters
        and context.rig.microphone
        and NOTE_KEY in context.rig.keys.values()
    ):
        raise InputError(
            f"The key '{NOTE_KEY}' opens a note, so the rig's `keys` cannot code a word with it."
        )
    on_screen_stimuli = [
        stimulus for stimulus in stimuli if not session_config.is_entered(render_stimulus(stimulus).question)
    ]
    scene = scene_type(context.size_cm, context.rig.screen, paradigm.body, session_config)
    try:
        scene = scene.fit_to_screen(on_screen_stimuli, allow_rescale)
    except OffScreenError as error:
        trial = trials.get(error.stimulus)
        causes = ", ".join(_iter_overflow_causes(plan, trial, scene, error.stimulus)) if trial else ""
        raise InputError(f"{causes}: {error}" if causes else str(error)) from None
    stimuli += list_possible_texts(paradigm.declaration, iter_strings(paradigm.settings.model_dump()))
    for stimulus in stimuli:
        if question := render_stimulus(stimulus).question:
            drawables = make_question_form(question, context, scene).get_drawables()
            advice = "Shorten it, or use fewer anchors" + (" or items_per_page." if question.items else ".")
            check_legible(drawables, scene.size_cm, advice)
            context.queue_commands(PreloadDrawables(drawables))
        context.queue_commands(PreloadDrawables(scene.list_preload_drawables(stimulus)))
    yield from context.flush_commands()
    return scene


def _iter_overflow_causes(plan: Plan, trial: Trial, scene: Scene, stimulus: Stimulus) -> Iterator[str]:
    """Yield the length settings of `trial` whose reduction would reduce the overflow of `stimulus`."""
    paradigm = plan.paradigm_of(trial)
    for name, value in paradigm.settings:
        if not (name.endswith("_cm") and isinstance(value, int | float) and value):
            continue
        try:
            shortened_trial = replace(trial, changes={**trial.changes, name: type(value)(0.8 * value)})
            cues = collect_cues(plan.paradigm_of(shortened_trial), [shortened_trial])
        except InputError:
            continue
        same_type_stimuli = [
            cue.stimulus for cue in cues if cue.stimulus and type(cue.stimulus) is type(stimulus)
        ]
        if max(map(scene.compute_overflow_cm, same_type_stimuli), default=np.inf) < scene.compute_overflow_cm(
            stimulus
        ):
            yield f"{paradigm.declaration.task}.{name} is {value:g}"
