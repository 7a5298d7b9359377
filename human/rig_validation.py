"""Validation of a rig against the requirements of a paradigm."""

from collections.abc import Iterator

from ..paradigms.contract import Body
from ..paradigms.declaration import Declaration
from ..support.errors import format_suggestion
from .rig import SIDES, Rig, list_response_options

RigProblem = tuple[tuple[str, ...], str]
"""A key path in the rig file, and the description of the problem with it."""
_DEMO_HINT = "To try the task with none, use --demo without --rig."


def _list_visual_channels(declaration: Declaration) -> list[str]:
    traits = declaration.get_channel_traits()
    return [name for name in traits if traits[name].modality == "seen" and traits[name].is_positioned]


def list_rig_names(declaration: Declaration, body: Body) -> dict[str, list[str]]:
    """Return the names that the paradigm of `declaration` defines for each section of a rig file."""
    channels = _list_visual_channels(declaration)
    joints = [joint.name for joint in body.joints]
    signals = dict.fromkeys([*declaration.signals, *joints])
    return {
        "touch": list(declaration.touch_sites),
        "off_screen": [*channels, *(f"{channel}.{side}" for channel in channels for side in SIDES)],
        "prepare": list(declaration.factors),
        "keys": list_response_options(declaration),
        "signals": [name for name in signals if not (body.sensors and name in joints)],
    }


def iter_rig_problems(
    rig: Rig, declaration: Declaration, body: Body, requires_timed_touch: bool = False
) -> Iterator[RigProblem]:
    """Yield each problem that prevents the paradigm of `declaration` from running on `rig`."""
    channel_traits = declaration.get_channel_traits()
    visual_channels = _list_visual_channels(declaration)
    joints = [joint.name for joint in body.joints]
    for section, names in list_rig_names(declaration, body).items():
        for name in getattr(rig, section):
            if name not in names:
                yield (
                    (section, name),
                    f"the {declaration.task} paradigm does not define '{name}'. "
                    f"{format_suggestion(name, names)}",
                )
    for site in declaration.touch_sites:
        if site not in rig.touch:
            yield ("touch",), f"no stimulator is named for '{site}'. {_DEMO_HINT}"
        elif requires_timed_touch and rig.touch[site].experimenter:
            yield (
                ("touch", site, "experimenter"),
                f"the {declaration.task} paradigm needs the time of each touch, which is not measured if the "
                "experimenter gives it. Use a stimulator. If the experimenter gives the touches of another "
                "task, move this output to tasks.NAME.touch of that task.",
            )
    for channel, traits in channel_traits.items():
        if traits.modality == "heard" and not rig.sound:
            yield (
                ("sound",),
                f"no output is named for the sounds of '{channel}'. Add `sound: {{audio: default}}`. "
                + _DEMO_HINT,
            )
    for option in list_response_options(declaration):
        if option not in rig.keys:
            yield ("keys",), f"no key is named for '{option}'. With a microphone, keys code the words."
    for channel in visual_channels:
        if (f"{channel}.left" in rig.off_screen) != (f"{channel}.right" in rig.off_screen):
            yield ("off_screen",), f"both {channel}.left and {channel}.right are needed, or neither."
        if (
            channel_traits[channel].follows_movement
            and not rig.is_on_screen(channel)
            and rig.uses_pointer(body)
        ):
            yield ("signals",), f"with '{channel}' off the screen, a tracker must give {joints[0]}."
    for name in body.sensors:
        if name not in rig.signals:
            yield ("signals",), f"no sensor is named for '{name}'. {_DEMO_HINT}"
    if len({rig.signals[joint].device for joint in joints if joint in rig.signals}) > 1:
        yield ("signals",), f"{' and '.join(joints)} must come from one device."
    if rig.microphone and sum(map(bool, declaration.actions.values())) != 1:
        yield ("microphone",), "spoken responses need a paradigm with exactly one action that has options."


def iter_missing_measurements(rig: Rig) -> Iterator[RigProblem]:
    """Yield each value of `rig` that `yokelab rig` has not measured."""
    if rig.microphone and rig.microphone.threshold is None:
        yield ("microphone", "threshold"), "not measured yet. Run `yokelab rig` on this file."
    if rig.round_trip and rig.round_trip.latency_s is None:
        yield ("round_trip", "latency_s"), "not measured yet. Run `yokelab rig` on this file."
    if rig.screen.width_cm is None:
        yield ("screen", "width_cm"), "not measured yet. Run `yokelab rig` on this file."
