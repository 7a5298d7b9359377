"""The flow of one participant's session, from consent to debriefing."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from ...paradigms.contract import Batch, Trial
from ...paradigms.conventions import CORRECT
from ...paradigms.declaration import Declaration
from ...paradigms.design.agenda import Agenda
from ...paradigms.design.plan import Plan
from ...paradigms.design.schedule import Segment
from ...paradigms.messages import Request, Tick
from ...paradigms.trial_loop import Scores, TrialLoop, select_coded_scores
from ..errors import DeviceError, SessionAbortedError
from ..rig import Rig
from .config import Page
from .context import FlowContext
from .entries import apply_corrections
from .input_reader import make_response
from .markers import assign_task_codes
from .presenter import InstructionPresenter
from .progress import format_progress_fields
from .scene import Scene
from .scoring import list_speech_onsets, score_trial, score_word_options
from .stage import HumanStage, start_trial_stage
from .steps import (
    Flow,
    RecordTick,
    ReportProgress,
    SelectTask,
    SendMarker,
    SendTrigger,
    SetMasking,
    StartTrialRecording,
    StoreDraft,
    StoreParticipant,
    StoreRig,
    StoreSession,
    StoreTrial,
    StoreWord,
)

MAX_GAP_S = 3600
"""The cap on the recorded gap before a resumed or unattended trial, as traces have rows for all of it."""


class ScriptedParticipant(Protocol):
    """A substitute for the participant, which responds in trials with `FlowContext.inject_events`."""

    def start_trial(self, trial: Trial, context: FlowContext, scene: Scene) -> None:
        """Prepare for `trial`, before its first frame."""
        ...

    def advance_agent(self, stage: HumanStage, tick: Tick) -> None:
        """Respond to `tick`, before the batch advances by it."""
        ...


@dataclass
class SessionTask:
    """One task of a session, with its progress."""

    plan: Plan
    declaration: Declaration
    """The paradigm's declaration, as extended by `add_session_columns`."""
    scene: Scene
    """The result of `prepare_scene`."""
    rig: Rig
    agenda: Agenda
    completed_scores: list[Scores] = field(default_factory=list)
    """The row of each completed trial, in presentation order."""
    autopilot: ScriptedParticipant | None = None
    """The substitute for the participant, if the context `is_scripted`."""
    draft_responses: Sequence[tuple[str, float]] = ()
    """Each action and value on the completed pages of the first pending trial, if that was interrupted."""
    draft_answers: Mapping[str, float | str | None] = field(default_factory=dict)
    """The answers on those pages, as in `FlowContext.page_answers`."""


class Session:
    """A participant's session at a rig. `run` returns its flow, which a driver steps."""

    def __init__(
        self,
        context: FlowContext,
        tasks: Mapping[str, SessionTask],
        schedule: Sequence[Segment],
        *,
        instructions: Sequence[Page] = (),
        asks_demographics: bool = True,
        elapsed_s: float | None = None,
    ) -> None:
        """Create a session that has not started.

        Args:
            context: The state of the rig.
            tasks: Each task, by name. The texts of the first are used for consent and debriefing.
            schedule: The order of the tasks or of their blocks.
            instructions: The pages that precede those of the tasks.
            asks_demographics: Whether to ask the protocol's `sitting.questions` after consent.
            elapsed_s: The time since an unfinished session first started. It then continues without
                consent and questions.
        """
        self._context = context
        self._tasks = tasks
        self._schedule = schedule
        self._instructions = instructions
        self._asks_demographics = asks_demographics
        self._elapsed_s = elapsed_s
        self._start_time = 0.0
        self._task = next(iter(tasks.values()))
        self._presenter = InstructionPresenter(context, self._task.scene)
        self._previous_trials: dict[str, Trial | None] = {}
        """The latest trial of each task that was introduced since the session started or resumed."""
        self._announced_task = ""
        """The task of the latest instructions or trial."""

    def run(self) -> Flow[None]:
        """Run the session. It is stored before the debriefing, in which a stop is not an error.

        Raises:
            SessionAbortedError: If the participant does not consent, or the session is stopped.
            DeviceError: If a device has failed.
        """
        context = self._context
        presenter = self._presenter
        yield from context.flush_commands()
        self._start_time = context.time - (self._elapsed_s or 0)
        if self._elapsed_s is None:
            records_voice = any(task.rig.microphone for task in self._tasks.values())
            if not (yield from presenter.request_consent(records_voice)):
                raise SessionAbortedError("The participant did not consent. Nothing was stored.")
            answers = (yield from presenter.ask_demographics()) if self._asks_demographics else {}
            yield from context.flush_commands(StoreParticipant(answers))
        self._clamp_session_start(context.time)
        for segment in self._schedule:
            yield from self._run_segment(segment)
        yield from context.flush_commands(StoreSession())
        with suppress(SessionAbortedError, DeviceError):
            yield from presenter.show_pages(*presenter.session_config.debrief)

    def _clamp_session_start(self, time: float) -> None:
        """Move the session's start so that the last trial ended 0 to `MAX_GAP_S` s before `time`."""
        last_scores = [scores for task in self._tasks.values() for scores in task.completed_scores[-1:]]
        last_trial_end = max(
            (scores["start_time"] + scores["trial_duration"] for scores in last_scores), default=0
        )
        latest_start = time - last_trial_end
        self._start_time = min(max(self._start_time, latest_start - MAX_GAP_S), latest_start)

    def _run_segment(self, segment: Segment) -> Flow[None]:
        name, context = segment.task, self._context
        task = self._tasks[name]
        is_introduced = name in self._previous_trials
        if not (pending := task.agenda.pending) or (is_introduced and pending[0].block > segment.last_block):
            return
        self._task, self._presenter = task, InstructionPresenter(context, task.scene)
        context.rig = task.rig
        presenter = self._presenter
        yield from context.flush_commands(SelectTask(name))
        if not is_introduced:
            yield from self._introduce_task(name)
        if task.plan.design.task and context.rig.markers:
            marker = f"task/{name}"
            yield from context.flush_commands(
                SendTrigger(assign_task_codes(self._tasks)[marker], context.time),
                SendMarker(marker, context.time),
            )
        intertrial_s = presenter.session_config.between_trials_s
        while (pending := task.agenda.pending) and (trial := pending[0]).block <= segment.last_block:
            fields = format_progress_fields(task.plan, pending, task.completed_scores, intertrial_s)
            yield from context.flush_commands(
                ReportProgress([name, *fields] if task.plan.design.task else fields)
            )
            takes_notes = "note" in presenter.session_config.experimenter_enters
            context.reset_trial_state((trial.number, trial.attempt), takes_notes)
            yield from self._show_transition(segment, trial)
            scores, focus_loss_count = None, None
            while scores is None:
                yield from presenter.prepare_trial(trial.cell)
                if focus_loss_count is None:
                    focus_loss_count = context.input.focus_loss_count
                scores = yield from self._run_trial(trial, focus_loss_count)
            task.completed_scores.append(scores)
            task.agenda.record_result(trial, scores)
            self._previous_trials[name], self._announced_task = trial, name
            yield from presenter.wait_for_note()
            context.note_editor.is_enabled = False
            reminder = task.plan.paradigm_of(trial).get_reminder(trial.cell, scores["status"])
            if reminder and task.agenda.pending_count:
                yield from presenter.show_pages(presenter.session_config.translate_text(reminder))
            if trial.practice:
                yield from self._report_failed_practice()

    def _introduce_task(self, name: str) -> Flow[None]:
        presenter = self._presenter
        yield from self._context.flush_commands(StoreRig())
        if self._previous_trials:
            yield from presenter.show_pages(presenter.phrases.next_task)
        yield from presenter.check_voice_key()
        if not self._previous_trials:
            yield from presenter.wait_for_recorder()
            yield from presenter.show_pages(*self._instructions)
        yield from presenter.show_instructions(self._task.declaration)
        self._previous_trials[name], self._announced_task = None, name

    def _show_transition(self, segment: Segment, trial: Trial) -> Flow[None]:
        presenter, previous_trial = self._presenter, self._previous_trials[segment.task]
        phrases = presenter.phrases
        if trial.practice:
            if previous_trial is None or previous_trial.attempt < trial.attempt:
                yield from presenter.show_pages(
                    phrases.practice if trial.attempt == 1 else phrases.practice_again
                )
        elif previous_trial is None or previous_trial.practice:
            has_begun = any(other and not other.practice for other in self._previous_trials.values())
            later_page = phrases.begin_task if segment.task == self._announced_task else phrases.next_task
            yield from presenter.show_pages(later_page if has_begun else phrases.begin)
        elif previous_trial.block != trial.block:
            if segment.starts_round or not segment.is_interleaved:
                yield from presenter.run_break(self._task.plan.design.break_s)
            else:
                yield from presenter.show_pages(phrases.next_task)

    def _report_failed_practice(self) -> Flow[None]:
        """Call the experimenter if the last allowed round of practice has just been failed."""
        pending = self._task.agenda.pending
        has_failed = self._task.agenda.practice_passed is False and pending and not pending[0].practice
        if has_failed and self._context.has_experimenter:
            instruction = "Practice was not passed. Stop with Escape, or explain the task again."
            self._context.queue_commands(SetMasking(False))
            yield from self._presenter.wait_for_experimenter(
                instruction, self._presenter.phrases.practice_failed
            )

    def _start_recording(self, trial: Trial) -> Batch:
        batch = self._task.plan.start([trial])
        self._context.queue_commands(StartTrialRecording(batch))
        return batch

    def _record_tick(self, tick: Tick, requests: Sequence[Request]) -> None:
        self._context.queue_commands(RecordTick(tick, requests))

    def _run_trial(self, trial: Trial, focus_loss_count: int) -> Flow[Scores | None]:
        """Run and store `trial`, and return its row of the trial table, with any correction or word code.

        The result is None if the stage `is_interrupted`. Only completed pages of questions are then kept.
        `focus_loss_count` is the driver's total before the first presentation of the trial.
        """
        context, task = self._context, self._task
        restored_responses = [make_response(action, 0.0, value) for action, value in task.draft_responses]
        context.page_answers = dict(task.draft_answers)
        if task.autopilot:
            task.autopilot.start_trial(trial, context, task.scene)
        batch = self._start_recording(trial)
        stage = yield from start_trial_stage(context, task.scene, task.declaration, trial)
        if not context.has_experimenter:
            self._clamp_session_start(stage.trial_start)
        loop = TrialLoop(batch, self._record_tick)
        ticks = [Tick(0.0)]

        def get_session_values() -> dict[str, Any]:
            return stage.get_column_values() | {
                "focus_losses": context.input.focus_loss_count - focus_loss_count,
                "start_time": stage.trial_start - self._start_time,
            }

        while not loop.is_finished:
            tick = yield from stage.step(loop.requests, batch.finished)
            if stage.is_interrupted:
                yield from stage.finish()
                return None
            if restored_responses:
                tick, restored_responses = replace(tick, responses=restored_responses), []
            if task.autopilot:
                task.autopilot.advance_agent(stage, tick)
            loop.advance(tick)
            ticks.append(tick)
            if context.page_answers and tick.responses and not loop.is_finished:
                scores = score_trial(batch, task.declaration, tick.time, get_session_values())
                task.draft_responses = [
                    (response.action, float(response.value[0]))
                    for tick in ticks
                    for response in tick.responses
                ]
                task.draft_answers = dict(context.page_answers)
                context.queue_commands(StoreDraft(scores, task.draft_answers))
        task.draft_responses, task.draft_answers = (), {}
        session_values = get_session_values()
        yield from stage.finish()
        yield from self._presenter.wait_for_word_end()

        while True:  # The trial is stored before its entries are reviewed, and again after each correction.
            if any(entry.is_corrected for entry in context.entries):
                ticks = [apply_corrections(tick, context.entries, stage.trial_start) for tick in ticks]
                batch = self._start_recording(trial)
                for tick in ticks:
                    yield from context.flush_commands(RecordTick(tick, batch.advance(tick)))
            scores = score_trial(batch, task.declaration, ticks[-1].time, session_values)
            scores_by_word = (
                score_word_options(task.plan, trial, ticks, scores) if context.has_experimenter else {}
            )
            yield from context.flush_commands(StoreTrial(scores, scores_by_word, stage.trial_start))
            if not (context.entries and (yield from self._presenter.review_entries())):
                break
        microphone = context.rig.microphone
        if not (scores_by_word and (trial.practice or (microphone and microphone.code_live))):
            return scores
        onset = stage.trial_start + list_speech_onsets(ticks)[0]
        word = yield from self._presenter.ask_word_code(scores_by_word, onset)
        yield from context.flush_commands(StoreWord(trial.number, trial.attempt, word))
        coded_scores = select_coded_scores(word, scores_by_word, scores)
        if trial.practice and (correct := coded_scores.get(CORRECT)) is not None:
            yield from self._presenter.show_feedback(correct)
        return {**scores, **coded_scores}
