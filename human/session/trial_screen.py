"""The content of the screen during one trial: stimuli, tools, the open form and the photodiode patch."""

from collections.abc import Mapping, Sequence

from ...paradigms.declaration import Declaration
from ...paradigms.messages import Request
from ..display import Drawable, Label, NoiseMask, make_rectangle
from .context import FlowContext
from .cue_scheduler import ScheduledStimulus
from .forms import Form
from .input_reader import InputReader
from .question_forms import make_question_form
from .scene import Scene
from .tool_animation import ToolAnimation

_PATCH_DURATION_S = 0.05
_PATCH_SIZE_CM = 2.0


def make_photodiode_patch(context: FlowContext, is_on: bool) -> list[Drawable]:
    """Return the photodiode patch, or an empty list if the rig has no photodiode."""
    if not (corner := context.rig.screen.photodiode):
        return []
    width_cm, height_cm = context.size_cm
    x = (width_cm - _PATCH_SIZE_CM) / 2 * (1 if corner.endswith("right") else -1)
    y = (height_cm - _PATCH_SIZE_CM) / 2 * (1 if corner.startswith("top") else -1)
    return [make_rectangle(x, y, _PATCH_SIZE_CM, _PATCH_SIZE_CM, "white" if is_on else "black")]


def _get_z_order(drawable: Drawable) -> int:
    """Return the drawing layer: 0 for objects on the table, 1 for noise and 2 for text."""
    if isinstance(drawable, Label):
        return 2
    return 1 if isinstance(drawable, NoiseMask) else 0


class TrialScreen:
    """The visible stimuli of one trial. `tools` has the animation of each channel that shows a tool."""

    def __init__(
        self,
        context: FlowContext,
        scene: Scene,
        declaration: Declaration,
        tools: Mapping[str, ToolAnimation],
        input_reader: InputReader,
    ) -> None:
        self.form: Form | None = None
        """The form that is waiting for an answer, if any."""
        self._context = context
        self._scene = scene
        self._channels = list(declaration.senses)
        self._tools = tools
        self._input_reader = input_reader
        self._on_screen: dict[str, ScheduledStimulus] = {}
        self._patch_end_time = 0.0

    def schedule_tools(self, requests: Sequence[Request], trial_start: float) -> None:
        """Schedule the approach of a tool for each cue of `requests` that has one."""
        for request in requests:
            for tool in self._tools.values() if request.withdraws else ():
                tool.cancel_scheduled()
            for cue in request.cues:
                if tool := self._tools.get(cue.channel):
                    tool.schedule_contact(cue, trial_start + float(request.due[0]))

    def update_stimuli(
        self, pending: Sequence[ScheduledStimulus], frame_time: float
    ) -> list[ScheduledStimulus]:
        """Update the stimuli that are visible at `frame_time`, and return those of `pending` that are new."""
        cutoff_time = frame_time + self._context.frame_period_s / 2
        new_stimuli = [
            scheduled
            for scheduled in pending
            if not (scheduled.pulse or scheduled.display_time) and scheduled.onset < cutoff_time
        ]
        for scheduled in sorted(new_stimuli, key=lambda scheduled: scheduled.onset):
            cue = scheduled.cue
            if question := scheduled.rendered.question:
                scheduled.form = make_question_form(question, self._context, self._scene)
            if tool := self._tools.get(cue.channel):
                tool.start_contact(cue, frame_time)
            if self._context.rig.is_on_screen(cue.channel):
                self._on_screen[cue.channel] = scheduled
                if cue.stimulus:
                    self._patch_end_time = cutoff_time + _PATCH_DURATION_S - self._context.frame_period_s
        self._on_screen = {
            channel: scheduled
            for channel, scheduled in self._on_screen.items()
            if not scheduled.display_time
            or scheduled.duration_s is None
            or scheduled.display_time + scheduled.duration_s > cutoff_time
        }
        self.form = next((scheduled.form for scheduled in self._on_screen.values() if scheduled.form), None)
        return new_stimuli

    def close_form(self) -> None:
        """Remove the question whose `form` has been answered."""
        for channel, scheduled in list(self._on_screen.items()):
            if scheduled.form is self.form:
                del self._on_screen[channel]
                if (question := scheduled.rendered.question) and question.kind == "confirm":
                    self._input_reader.recenter_pointer()
        self.form = None

    def build_drawables(self, frame_time: float, form_drawables: list[Drawable]) -> list[Drawable]:
        """Return the frame's drawables in z-order.

        Tools are hidden during a question, as they are landmarks.
        """
        table_drawables: list[Drawable] = []
        for channel in self._channels:
            scheduled = self._on_screen.get(channel)
            if tool := self._tools.get(channel):
                table_drawables += [] if form_drawables else tool.get_drawables(frame_time)
            elif scheduled:
                table_drawables += self._get_stimulus_drawables(scheduled, frame_time)
        table_drawables.sort(key=_get_z_order)
        return (
            table_drawables
            + form_drawables
            + make_photodiode_patch(self._context, frame_time < self._patch_end_time)
        )

    def _get_stimulus_drawables(self, scheduled: ScheduledStimulus, frame_time: float) -> list[Drawable]:
        if scheduled.static_drawables is not None:
            return scheduled.static_drawables
        drawables = []
        primitives = scheduled.rendered.get_frame(frame_time - (scheduled.display_time or frame_time))
        hand = scheduled.rendered.tracked_hand
        posture = self._input_reader.get_delayed_posture(hand.delay_s if hand else 0)
        for primitive in primitives:
            drawables += self._scene.map_primitive(primitive, posture)
        if not scheduled.rendered.follows_posture and primitives == scheduled.rendered.primitives:
            scheduled.static_drawables = drawables
        return drawables
