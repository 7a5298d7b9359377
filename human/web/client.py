"""The driver of a session in a browser, which the page steps once per animation frame."""

import base64
import gc
import json
import math
import secrets
from collections.abc import Callable, Sequence
from typing import Any

from ...paradigms.contract import Body
from ...paradigms.design.agenda import Agenda
from ...paradigms.primitives import render_stimulus
from ...support.errors import InputError
from ..display import Drawable, InputEvent, KeyEvent, NoiseMask, PointerEvent, TextEvent
from ..errors import DeviceError
from ..session import steps
from ..session.context import FlowContext
from ..session.dry_run import list_plan_stimuli
from ..session.flow import Session, SessionTask
from ..session.scene import Scene
from ..session.scene_setup import collect_screen_cues, prepare_scene
from . import messages
from .devices import BrowserDevices
from .display_phrases import adapt_phrases
from .drawables import JSON_ENCODER, format_drawables, make_picture
from .headset import HeadsetScene, PinchKeys, compute_posture
from .own_plan import restore_plan
from .settings import HAND_TRACKER
from .trial_log import TrialLogWriter
from .virtual_keys import VirtualKeys

_MAX_FRAME_S = 5.0
"""A longer frame counts as a loss of focus, which a computer that sleeps may not report."""
_EVENT_TYPES = {"key": KeyEvent, "pointer": PointerEvent, "text": TextEvent}


class BrowserSession:
    """One participant's session on one loading of the page. All arguments and results are JSON.

    Args:
        setup_json: A `SessionSetup`.
        display_json: A `DisplayInfo`.
        read_clock: A function that returns the page's time in seconds.
    """

    def __init__(self, setup_json: str, display_json: str, read_clock: Callable[[], float]) -> None:
        self._setup = setup = messages.SessionSetup.model_validate_json(setup_json)
        self._display = display = messages.DisplayInfo.model_validate_json(display_json)
        self._read_clock = read_clock
        self._page_id = secrets.token_hex(8)
        self._devices = BrowserDevices(setup, display)
        self._task_name, first_task = next(iter(setup.tasks.items()))
        self._context = context = FlowContext(
            first_task.rig, (display.width_cm, display.height_cm), 1 / display.refresh_hz
        )
        context.has_experimenter, context.has_keyboard = False, display.display == "screen"
        context.pictures = {name: make_picture(name, size) for name, size in setup.pictures.items()}
        self._tasks: dict[str, SessionTask] = {}
        self._tracked_body: Body | None = None
        self._virtual_keys = VirtualKeys((), context.size_cm)
        self._events: list[InputEvent] = []
        self._readings: list[tuple[float, list[float]]] = []
        self._frame: Sequence[Drawable] | None = None
        self._has_presented = False
        """Whether the flow waits for the input that follows its frame."""
        self._has_presented_now = False
        self._frame_time = self._step_end_time = self._flip_time = read_clock()
        self._resume_time = 0.0
        """The time until which the flow waits. It is infinite until an awaited reply has arrived."""
        self._dropped_frame_count = self._focus_loss_count = self._freeze_count = 0
        self._is_trial = False
        self._output: dict[str, Any] = {}
        self._new_drawables: dict[str, Sequence[Drawable]] = {}
        """The output's `frame` and `preload`."""
        self._flow = self._run_session()
        self._is_started = False

    def _run_session(self) -> steps.Flow[None]:
        setup, context = self._setup, self._context
        scene_type = HeadsetScene if self._display.display == "headset" else Scene
        for name, task in setup.tasks.items():
            plan, context.rig = restore_plan(setup, name), task.rig
            cues = collect_screen_cues(plan, task.rig)
            texts = adapt_phrases(task.texts, self._display.display)
            scene = yield from prepare_scene(context, plan, texts, cues, True, scene_type)
            if not setup.demo and scene.screen != task.rig.screen:
                raise InputError(f"The stimuli of the task {name} do not fit on this screen.")
            self._devices.preload_sounds([*map(render_stimulus, list_plan_stimuli(plan, cues))])
            progress = (setup.progress and setup.progress.tasks.get(name)) or messages.TaskProgress()
            agenda = Agenda(plan)
            for scores in progress.scores:
                agenda.record_result(agenda.pending[0], scores)
            self._tasks[name] = SessionTask(
                plan,
                task.declaration,
                scene,
                task.rig,
                agenda,
                [*progress.scores],
                draft_responses=progress.draft_responses,
                draft_answers=progress.draft_answers,
            )
        gc.collect()
        gc.freeze()  # A collection over all imported objects would take many frames.
        yield from Session(
            context,
            self._tasks,
            setup.schedule,
            instructions=setup.instructions,
            asks_demographics=setup.asks_demographics,
            elapsed_s=setup.progress and setup.progress.elapsed_s,
        ).run()

    def step(self, input_json: str) -> str:
        """Advance the session to its next frame or wait, and return what the page must do."""
        self._output = output = {}
        self._new_drawables = {}
        try:
            self._read_page_input(json.loads(input_json))
            if not self._is_started:
                self._is_started = True
                self._execute_output(next(self._flow))
            while self._read_clock() >= self._resume_time and not self._has_presented_now:
                self._execute_output(self._flow.send(self._make_step_input()))
        except StopIteration:
            output["is_finished"] = True
        except InputError as error:
            output["error"] = str(error)
        if commands := self._devices.pop_commands():
            output["devices"] = commands
        output["is_trial"], output["is_typing"] = self._is_trial, self._context.is_typing
        output["tracks_hand"] = self._tracked_body is not None
        self._step_end_time = self._read_clock()
        arrays = "".join(f',"{key}":{format_drawables(items)}' for key, items in self._new_drawables.items())
        return f"{JSON_ENCODER.encode(output)[:-1]}{arrays}}}"

    def render_noise_mask(self, coverage: float, width_cm: float, height_cm: float) -> bytes:
        """Return the RGBA pixels of a `NoiseMask` with these fields."""
        return NoiseMask(coverage, 0, 0, width_cm, height_cm, 1).render_pixels().tobytes()

    def _read_page_input(self, page_input: dict[str, Any]) -> None:
        period_s, frame_time = self._context.frame_period_s, page_input["frame_time"]
        if self._has_presented:  # The frame appeared at the first refresh after it was complete.
            refresh_count = max(1, math.ceil((self._step_end_time - self._frame_time) / period_s))
            self._flip_time = min(
                self._frame_time + refresh_count * period_s, max(frame_time, self._step_end_time)
            )
            if page_input["focus_loss_count"] == self._focus_loss_count:
                self._dropped_frame_count += max(round((frame_time - self._frame_time) / period_s) - 1, 0)
                self._freeze_count += frame_time - self._frame_time > _MAX_FRAME_S
        self._frame_time, self._focus_loss_count = frame_time, page_input["focus_loss_count"]
        self._has_presented_now = False
        for fields in page_input["events"]:
            self._events += self._virtual_keys.translate_event(_EVENT_TYPES[fields.pop("type")](**fields))
        if body := self._tracked_body:
            readings = page_input.get("readings", ())
            self._readings += [(time, compute_posture(body, reading)) for time, reading in readings]
        self._devices.update(page_input.get("devices"), self._read_clock())
        if (reply := page_input.get("reply")) is not None:
            agenda = self._tasks[self._task_name].agenda
            agenda.earlier_scores = messages.TaskReply.model_validate(reply).scores_by_key
            self._resume_time = 0.0

    def _make_step_input(self) -> steps.StepInput:
        now, period_s, devices = self._read_clock(), self._context.frame_period_s, self._devices
        step_input = steps.StepInput(
            time=now,
            flip_time=self._flip_time,
            next_flip_time=self._frame_time
            + period_s * max(1, math.ceil((now - self._frame_time) / period_s)),
            lead_times_s=devices.lead_times_s,
            voice_onsets=devices.pop_voice_onsets(),
            is_speaking=devices.is_speaking,
            dropped_frame_count=self._dropped_frame_count,
            dropout_count=devices.dropout_count,
            focus_loss_count=self._focus_loss_count + self._freeze_count,
        )
        if self._has_presented:
            step_input.events, step_input.readings = self._events, {HAND_TRACKER: self._readings}
            step_input.error = DeviceError(devices.failure) if devices.failure else None
            self._events, self._readings, self._has_presented = [], [], False
        return step_input

    def _execute_output(self, step_output: steps.StepOutput) -> None:
        for command in step_output.commands:
            if isinstance(command, steps.StorageCommand):
                self._upload_command(command)
            else:
                self._execute_command(command)
        if step_output.delay_s:
            self._resume_time = self._read_clock() + step_output.delay_s
        if step_output.frame is not None:
            if (keys := self._context.offered_keys) != self._virtual_keys.keys:
                keys_type = PinchKeys if self._display.display == "headset" else VirtualKeys
                self._virtual_keys = keys_type(keys, self._context.size_cm)
            self._present_frame(self._virtual_keys.add_to_frame(step_output.frame))
            self._has_presented = self._has_presented_now = True

    def _present_frame(self, frame: Sequence[Drawable]) -> None:
        if frame != self._frame:
            self._frame = self._new_drawables["frame"] = frame

    def _execute_command(self, command: steps.DriverCommand) -> None:
        match command:
            case steps.SendPulse(pulse):
                self._devices.send_pulse(pulse, self._read_clock())
            case steps.CheckDevices() if self._devices.failure:
                raise DeviceError(self._devices.failure)
            case steps.MovePointer(x_cm, y_cm):
                self._output["pointer"] = [x_cm, y_cm]
            case steps.PreloadDrawables(drawables):
                self._new_drawables["preload"] = [*self._new_drawables.get("preload", ()), *drawables]
            case steps.ClearScreen():
                self._present_frame([])
            case steps.SetRealTime(enabled):
                self._is_trial = enabled
                if enabled:
                    self._devices.start_recording()
                    gc.collect()
                    gc.disable()
                else:
                    gc.enable()

    def _upload_command(self, command: steps.StorageCommand) -> None:
        name = self._task_name
        task = self._tasks[name]
        match command:
            case steps.RecordTick(tick, requests):
                self._log_writer.add_tick(tick, requests)
            case steps.StartTrialRecording():
                self._log_writer = TrialLogWriter(task.scene.body)
            case steps.StoreParticipant(answers):
                self._add_upload(messages.ParticipantUpload(answers=answers))
            case steps.SelectTask():
                self._select_task(command.name)
            case steps.StoreRig():
                self._add_upload(
                    messages.RigUpload(
                        task=name,
                        page_id=self._page_id,
                        display=self._display,
                        screen_scale=task.scene.screen.scale,
                    )
                )
            case steps.StoreTrial(scores, _, trial_start):
                wav_data = self._devices.encode_recording(trial_start) if task.rig.microphone else None
                recording = base64.b64encode(wav_data).decode() if wav_data else None
                log = self._log_writer.build_log()
                self._add_upload(messages.TrialUpload(task=name, log=log, scores=scores, recording=recording))
            case steps.StoreDraft(scores, answers):
                log = self._log_writer.build_log()
                self._add_upload(messages.DraftUpload(task=name, log=log, scores=scores, answers=answers))
            case steps.StoreText(trial_key, item_name, text):
                self._add_upload(
                    messages.TextUpload(task=name, trial_key=trial_key, name=item_name, text=text)
                )
            case steps.StoreSession():
                self._add_upload(messages.FinishUpload())

    def _select_task(self, name: str) -> None:
        self._task_name, task = name, self._tasks[name]
        self._tracked_body = task.scene.body if task.rig.signals else None
        if (
            task.plan.design.from_tasks and not task.agenda.earlier_scores
        ):  # Only the server has the analysis.
            self._add_upload(messages.TaskUpload(task=name))
            self._output["awaits_reply"], self._resume_time = True, math.inf

    def _add_upload(self, upload: messages.Upload) -> None:
        self._output.setdefault("uploads", []).append(upload.model_dump_json())
