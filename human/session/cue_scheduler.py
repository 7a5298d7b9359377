"""The onsets of one trial's cues, and the pulses of those that a device presents."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...numerics import BoolArray
from ...paradigms.messages import Cue, Delivery, Request
from ...paradigms.primitives import RenderedStimulus, render_stimulus
from ...paradigms.timetable import Timetable
from ..display import Drawable
from ..pulse import MAX_PULSE_DURATION_S, Pulse
from ..rig import Output
from .context import FlowContext
from .forms import Form
from .input_reader import SINGLE_ROW_INDEX
from .markers import MarkerSender

_TONE_DURATION_S = 0.2


@dataclass(eq=False)
class ScheduledStimulus:
    """A cue with a fixed onset, presented on the screen or as a pulse. Times are on the session clock."""

    cue: Cue
    rendered: RenderedStimulus
    duration_s: float | None
    request: Request
    onset: float
    pulse: Pulse | None
    display_time: float | None = None
    form: Form | None = None
    static_drawables: list[Drawable] | None = None
    """The drawables of its first frame, unless they move or depend on the posture."""

    @property
    def time(self) -> float | None:
        """The time at which the cue reaches the participant, or None until that is confirmed."""
        return self.pulse.time if self.pulse else self.display_time


class CueScheduler:
    """Schedules cues ahead, to offset device latency, in a trial that starts at `trial_start`."""

    def __init__(self, context: FlowContext, marker_sender: MarkerSender, trial_start: float) -> None:
        self.pending: list[ScheduledStimulus] = []
        """The stimuli that are scheduled, but not yet reported as delivered."""
        self._context = context
        self._rig = context.rig
        self._marker_sender = marker_sender
        self._trial_start = trial_start
        self._outputs = list(self._rig.outputs.values())
        self._sound_output = self._rig.sound and self._rig.sound.outputs["left"]
        self._timetable = Timetable(1)
        self._pulses: dict[str, list[Pulse]] = {}  # All pulses that were sent, by channel.

    def schedule_requests(self, requests: Sequence[Request], finished: BoolArray, frame_time: float) -> None:
        """Queue `requests`, and fix the onset of those that are due soon after the frame at `frame_time`."""
        context = self._context
        self._timetable.add(requests)
        if any(request.withdraws for request in requests):
            self._cancel_pending()
        lead_s = max((context.get_lead_time_s(output) for output in self._outputs), default=0)
        horizon = max(frame_time, context.time + lead_s) + 3 * context.frame_period_s
        for request in self._timetable.take(horizon - self._trial_start, finished):
            self._schedule_request(request, frame_time)

    def _get_output(self, cue: Cue, rendered: RenderedStimulus) -> Output | None:
        """Return the output that presents `cue`, or None if no device does."""
        if cue.stimulus is None:
            return None
        if (site := rendered.touch_site) is not None:
            return self._rig.touch.get(site)
        if rendered.sounds:
            return self._sound_output
        off_screen = self._rig.off_screen
        side = "right" if sum(flat_object.x_cm for flat_object in rendered.flat_objects) > 0 else "left"
        return off_screen.get(f"{cue.channel}.{side}", off_screen.get(cue.channel))

    def _schedule_request(self, request: Request, frame_time: float) -> None:
        """Schedule all cues of `request` for one common onset.

        The onset is the earliest time at which the request is due and every device is ready. It is aligned to
        a frame if any cue is drawn.
        """
        context = self._context
        period_s = context.frame_period_s
        renderings = [render_stimulus(cue.stimulus) for cue in request.cues]
        outputs = list(map(self._get_output, request.cues, renderings))
        ready_time = max(
            (context.time + context.get_lead_time_s(output) for output in outputs if output), default=0
        )
        onset = self._trial_start + float(request.due[0])
        if all(outputs):
            onset = max(onset, ready_time)
        else:  # A quarter-frame tolerance keeps jitter from delaying a cue that is due on a frame.
            onset = frame_time + period_s * math.ceil(
                max((onset - frame_time) / period_s - 0.25, (ready_time - frame_time) / period_s, 0)
            )
        for cue, rendered, output in zip(request.cues, renderings, outputs, strict=True):
            self._switch_off(cue.channel, onset)
            pulse = self._send_pulses(cue, rendered, output, onset) if output else None
            if pulse:
                self._marker_sender.send_cue_trigger(cue, onset, pulse)
            duration_s = rendered.limit_duration(cue.duration_s)
            self.pending.append(ScheduledStimulus(cue, rendered, duration_s, request, onset, pulse))

    def _send_pulses(self, cue: Cue, rendered: RenderedStimulus, output: Output, onset: float) -> Pulse:
        """Send the pulses for `cue` and return the first.

        An experimenter output gets a short tone at the onset, and another at the end of a stimulus over 1 s.
        """
        duration_s = MAX_PULSE_DURATION_S if cue.duration_s is None else cue.duration_s
        spans = [(onset, duration_s)]
        if output.experimenter:
            spans = [
                (onset, _TONE_DURATION_S),
                *([(onset + duration_s, _TONE_DURATION_S)] if duration_s > 1 else []),
            ]
        sounds = rendered.sounds
        pulses = [
            self._context.send_pulse(output, *span, cue.channel if sounds else None, sounds) for span in spans
        ]
        self._pulses.setdefault(cue.channel, []).extend(pulses)
        return pulses[0]

    def _switch_off(self, channel: str, time: float) -> None:
        """End all pulses of `channel` that would still be active at `time`."""
        for pulse in self._pulses.pop(channel, []):
            if pulse.due_time + pulse.duration_s > time and not (pulse.due_time > time and pulse.cancel()):
                self._context.send_pulse(pulse.output, max(time, pulse.due_time), 0, pulse.sound_channel)
        self.pending = [
            scheduled for scheduled in self.pending if not (scheduled.pulse and scheduled.pulse.is_canceled)
        ]

    def _cancel_pending(self) -> None:
        """Cancel the stimuli that have not started. A claimed pulse is still delivered and reported."""
        self.pending = [
            scheduled
            for scheduled in self.pending
            if (not scheduled.pulse.cancel() if scheduled.pulse else scheduled.display_time)
        ]

    def stop_outputs(self) -> None:
        """Cancel the stimuli that have not started, and end all pulses now."""
        self._cancel_pending()
        for channel in list(self._pulses):
            self._switch_off(channel, self._context.time)

    def pop_deliveries(self, now: float) -> list[Delivery]:
        """Remove the stimuli that have reached the participant by `now`, and return their deliveries."""
        deliveries = []
        for scheduled in list(self.pending):
            if (time := scheduled.time) is not None and time <= now:
                self.pending.remove(scheduled)
                request = scheduled.request
                pulse = scheduled.pulse
                measured = (
                    not pulse.output.experimenter if pulse else self._rig.is_on_screen(scheduled.cue.channel)
                )
                elapsed_s = np.array([time - self._trial_start])
                deliveries.append(
                    Delivery(
                        scheduled.cue, SINGLE_ROW_INDEX, request.due, elapsed_s, request.contingent, measured
                    )
                )
        return sorted(deliveries, key=lambda delivery: delivery.time[0])
