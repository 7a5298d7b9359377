"""The desktop driver, which steps a flow with an open window and the devices of a rig."""

import gc
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NoReturn

from .. import clock
from ..devices.manager import DeviceManager
from ..display import InputEvent
from ..errors import DeviceError, SessionAbortedError
from ..media import MediaLibrary
from ..rig import Rig
from ..session import steps
from ..session.context import FlowContext
from ..session.steps import DriverCommand, Flow, ResultT, StepInput, StepOutput, StorageCommand
from .frame_pacer import Display, FramePacer


def _reject_storage(command: StorageCommand) -> NoReturn:
    raise TypeError(f"The flow sent {type(command).__name__}, but run_flow was called without `store`.")


class DesktopDriver:
    """The open display and devices of a rig. It runs flows that were built on its `context`."""

    def __init__(
        self, rig: Rig, display: Display, devices: DeviceManager, is_scripted: bool, media: MediaLibrary
    ) -> None:
        self.devices = devices
        self.frame_pacer = FramePacer(display)
        self.context = FlowContext(rig, display.size_cm, self.frame_pacer.period_s, is_scripted)
        self.stop_reason = ""
        """If set, the flow is stopped at its next frame with this message."""
        self._display = display
        self._media = media
        self._flip_time = 0.0
        display.set_pointer(0, 0)

    def run_flow(
        self, flow: Flow[ResultT], store: Callable[[StorageCommand], None] = _reject_storage
    ) -> ResultT:
        """Step `flow` until it returns, and return its result. `store` executes its storage commands."""
        try:
            with closing(flow):
                output = next(flow)
                while True:
                    step_input = self._execute_output(output, store)
                    try:
                        output = flow.send(step_input)
                    except StopIteration as stop:
                        return stop.value
        finally:
            gc.enable()

    def _execute_output(self, output: StepOutput, store: Callable[[StorageCommand], None]) -> StepInput:
        for command in output.commands:
            if isinstance(command, StorageCommand):
                store(command)
            else:
                self._execute_command(command)
        if output.delay_s:
            clock.sleep(output.delay_s)
        if output.frame is None:
            return self._read_input()
        frame = output.frame
        if simulated_outputs := self.devices.simulated_outputs:
            frame = [*frame, *simulated_outputs.make_labels(self.context.rig, self.context.size_cm)]
        self._flip_time = self.frame_pacer.present_frame(frame)
        events: list[InputEvent] = []
        try:
            events = self._display.poll_events()
            if self.stop_reason:
                raise SessionAbortedError(self.stop_reason)
            self.devices.check()
        except (SessionAbortedError, DeviceError) as error:
            return self._read_input(events, error=error)
        return self._read_input(events, include_readings=True)

    def _execute_command(self, command: DriverCommand) -> None:
        devices = self.devices
        match command:
            case steps.SendPulse(pulse):
                if pulse.sounds:
                    pulse.samples = self._media.get_samples(pulse.sounds)
                devices.send_pulse(pulse)
            case steps.SendTrigger(code, time, pulse):
                devices.send_trigger(code, time, pulse)
            case steps.SendMarker(name, time) if devices.outlet:
                devices.outlet.push(name, time)
            case steps.SetMasking(enabled):
                devices.set_masking(enabled)
            case steps.CheckDevices():
                devices.check()
            case steps.MovePointer(x_cm, y_cm):
                self._display.set_pointer(x_cm, y_cm)
            case steps.PreloadDrawables(drawables):
                self._display.preload_drawables(drawables)
            case steps.ClearScreen():
                self._flip_time = self.frame_pacer.present_frame([])
            case steps.SetRealTime(True):
                gc.collect()
                gc.disable()
                if devices.audio_input:
                    devices.audio_input.extend_history()
            case steps.SetRealTime(False):
                gc.enable()
            case steps.NotifyExperimenter(text):
                print(text, flush=True)
            case steps.EchoTyping(text):  # The next output overwrites this line.
                print(f"> {text[-70:]}".ljust(78) if text else " " * 78, end="\r", flush=True)
            case steps.ReportProgress(fields):
                statuses = [f"{name}: {status}" for name, status in devices.get_statuses().items()]
                print(" | ".join([*fields, *statuses]), flush=True)

    def _read_input(
        self,
        events: Sequence[InputEvent] = (),
        error: SessionAbortedError | DeviceError | None = None,
        include_readings: bool = False,
    ) -> StepInput:
        devices = self.devices
        sources = devices.sources.items()
        audio_input = devices.audio_input
        return StepInput(
            time=clock.now(),
            flip_time=self._flip_time,
            next_flip_time=self.frame_pacer.predict_next_flip(),
            events=events,
            readings={key: source.pop_readings() for key, source in sources} if include_readings else {},
            error=error,
            latest_readings={key: source.latest for key, source in sources},
            lead_times_s=devices.get_lead_times_s(),
            voice_onsets=devices.pop_voice_onsets(),
            is_speaking=audio_input is not None and audio_input.voice_key.is_speaking,
            is_recorder_missing=devices.outlet is not None and not devices.outlet.has_consumers,
            dropped_frame_count=self.frame_pacer.dropped_count,
            dropout_count=devices.dropouts,
        )
