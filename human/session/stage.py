"""Real-time presentation of one trial to a participant."""

from collections.abc import Mapping, Sequence

from ...numerics import BoolArray
from ...paradigms.contract import Trial
from ...paradigms.declaration import Declaration
from ...paradigms.messages import Request, Response, Tick
from ..rig import list_response_options
from .columns import MAX_ABSENCE_S
from .context import FlowContext
from .cue_scheduler import CueScheduler
from .input_reader import InputReader, make_response
from .markers import MarkerSender
from .scene import Scene
from .steps import CheckDevices, ClearScreen, Flow, PreloadDrawables, SetRealTime
from .tool_animation import ToolAnimation
from .trial_screen import TrialScreen, make_photodiode_patch

_CONFIRMATION_POLL_INTERVAL_S = 0.002


class HumanStage:
    """Presents one trial, one frame per step.

    The trial starts at the time of construction. `start_trial_stage` prepares the display for it.
    """

    def __init__(
        self,
        context: FlowContext,
        scene: Scene,
        declaration: Declaration,
        trial: Trial,
        tools: Mapping[str, ToolAnimation],
    ) -> None:
        self._context = context
        self._initial_input = context.input
        self.trial_start = context.time
        """The start time of the trial on the session clock."""
        self._now = self.trial_start
        self._marker_sender = MarkerSender(context, declaration, trial, self.trial_start)
        self._input_reader = InputReader(context, scene, declaration, self.trial_start)
        self._scheduler = CueScheduler(context, self._marker_sender, self.trial_start)
        self.screen = TrialScreen(context, scene, declaration, tools, self._input_reader)
        self._responses = self._input_reader.get_preheld_responses(self.trial_start)
        self.is_interrupted = False
        """Whether the participant has left the display, other than briefly while a question was open."""
        self._response_keys = tuple(
            (scene.session_config.translate_word(option), (str(context.rig.keys[option]),))
            for option in list_response_options(declaration)
            if not context.has_voice_key
        )

    def step(self, requests: Sequence[Request], finished: BoolArray) -> Flow[Tick]:
        """Schedule `requests`, present one frame and return the events since the previous step."""
        context, screen = self._context, self.screen
        yield from context.flush_commands()  # Scheduling needs the time after the batch has advanced.
        frame_time = context.input.next_flip_time + context.rig.screen.latency_s
        screen.schedule_tools(requests, self.trial_start)
        self._scheduler.schedule_requests(requests, finished, frame_time)
        new_stimuli = screen.update_stimuli(self._scheduler.pending, frame_time)
        form = screen.form
        form_drawables = form.get_drawables() if form else []
        focus_loss_count = context.input.focus_loss_count
        events = yield from context.present_frame(
            screen.build_drawables(frame_time, form_drawables),
            form.offered_keys if form else self._response_keys,
        )
        if context.input.focus_loss_count > focus_loss_count:
            self.is_interrupted = not form_drawables or context.time - self._now > MAX_ABSENCE_S
        for scheduled in new_stimuli:
            scheduled.display_time = context.frame_onset
            self._marker_sender.send_cue_trigger(scheduled.cue, context.frame_onset)
            if scheduled.form:
                scheduled.form.start_input(context.frame_onset)
        previous_time = self._now
        self._now = context.time

        if form and (answer := form.process_events(events)):
            for action, value in {**form.item_answers, "answer": answer[1]}.items():
                self._responses.append(make_response(action, answer[0] - self.trial_start, value))
            screen.close_form()
        self._responses += self._input_reader.read_responses(events)
        deliveries = self._scheduler.pop_deliveries(self._now)
        if deliveries and previous_time > self.trial_start:
            self._responses += self._input_reader.get_preheld_responses(previous_time)
        samples = self._input_reader.read_samples(events, self._now)
        tick = Tick(self._now - self.trial_start, deliveries, self._release_responses(), samples)
        self._marker_sender.send_tick_markers(tick)
        if context.queued_commands:  # Triggers must not wait for the batch to advance.
            yield from context.flush_commands()
        return tick

    def _release_responses(self) -> list[Response]:
        """Return the buffered responses, or none while a pulse that is due is unconfirmed.

        A response that is reported before the delivery of its stimulus would be scored as early.
        """
        if any(scheduled.pulse and scheduled.onset <= self._now for scheduled in self._scheduler.pending):
            return []
        responses = sorted(self._responses, key=lambda response: response.time[0])
        self._responses = []
        return responses

    def finish(self) -> Flow[None]:
        """Switch all outputs off and clear the screen. On return, all reported stimuli were delivered."""
        context = self._context
        yield from context.flush_commands()
        self._scheduler.stop_outputs()
        while any(scheduled.time is None for scheduled in self._scheduler.pending):
            yield from context.flush_commands(CheckDevices(), delay_s=_CONFIRMATION_POLL_INTERVAL_S)
        yield from context.flush_commands(CheckDevices(), ClearScreen(), SetRealTime(False))

    def get_column_values(self) -> dict[str, int | bool]:
        """Return the current values of `SESSION_TRIAL_COLUMNS` for this trial."""
        current_input = self._context.input
        return {
            "dropped_frames": current_input.dropped_frame_count - self._initial_input.dropped_frame_count,
            "sound_dropout": current_input.dropout_count > self._initial_input.dropout_count,
        }


def start_trial_stage(
    context: FlowContext, scene: Scene, declaration: Declaration, trial: Trial
) -> Flow[HumanStage]:
    """Present the blank frame that precedes `trial`, and return the stage that starts after it."""
    tools = {
        channel: ToolAnimation(kind, scene, context.frame_period_s)
        for channel, kind in declaration.tools.items()
        if context.rig.is_on_screen(channel)
    }
    context.queue_commands(
        SetRealTime(True), *(PreloadDrawables(tool.list_preload_drawables()) for tool in tools.values())
    )
    yield from context.present_frame(make_photodiode_patch(context, False))
    stage = HumanStage(context, scene, declaration, trial, tools)
    yield from context.flush_commands()  # Sends the trial's marker before the batch's first tick.
    return stage
