"""The validation, replay and storage of what one participant's browser uploads."""

import base64
import io
import json
import time
import wave
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from ...dataset.private_texts import EXPERIMENTER_NAMES
from ...dataset.session_log import SessionLog, get_log_path
from ...dataset.writer import DatasetWriter
from ...human.session.flow import MAX_GAP_S
from ...human.session.scoring import is_same_score, list_speech_onsets, score_trial, score_word_options
from ...human.web import messages
from ...human.web.trial_log import TrialReplay
from ...paradigms.contract import Trial
from ...paradigms.trial_loop import Scores
from ...support.errors import InputError
from ..collecting.enrollment import SlotAssignment, list_draft_responses, restore_agendas
from ..collecting.session_storage import SessionStorage
from .web_study import WebStudy

_TIME_TOLERANCE_S = 1e-6
_MAX_RESUMPTIONS = 500
_MAX_TEXT_VERSIONS = 2000


class SessionReceiver:
    """The server's side of one session, which continues its stored log if there is one.

    An upload that has been stored before changes nothing. The receivers of one dataset share its
    writer, so all must be used in one thread.
    """

    def __init__(
        self,
        writer: DatasetWriter,
        study: WebStudy,
        label: str,
        assignment: SlotAssignment,
        session: str | None = None,
        start_timestamp: float | None = None,
    ) -> None:
        self._study, self._assignment, self._session = study, assignment, session
        self._schedule = study.battery.get_schedule(assignment.slot)
        plans = study.battery.make_plans(assignment.slot, session)
        path = get_log_path(writer.path, label, session)
        session_log = SessionLog.read(path) if path.exists() else None
        self._agendas = restore_agendas(writer.study, plans, session_log)
        kind = study.kind
        if session_log and session_log.kind != kind:
            raise InputError(f"'{label}' started as kind {session_log.kind}, and cannot continue as {kind}.")
        self._storage = SessionStorage(
            writer, study.battery, plans, self._agendas, label, kind, assignment.replaces, session_log
        )
        self._storage.start_timestamp = start_timestamp or time.time()
        self._storage.is_stored = writer.has_session(label, session)

    @property
    def is_stored(self) -> bool:
        """Whether the session's files are in the dataset."""
        return self._storage.is_stored

    @property
    def is_complete(self) -> bool:
        """Whether no trial is pending."""
        return not any(agenda.pending_count for agenda in self._agendas.values())

    @property
    def trial_count(self) -> int:
        """The number of finished trials."""
        return sum(len(task_log.trial_rows) for task_log in self._task_logs.values())

    @property
    def planned_count(self) -> int:
        """The number of finished and pending trials."""
        return self.trial_count + sum(agenda.pending_count for agenda in self._agendas.values())

    @property
    def _task_logs(self) -> dict[str, SessionLog]:
        return {name: log for name in self._agendas if (log := self._storage.read_task_log(name))}

    def get_setup(self) -> messages.SessionSetup:
        """Return the setup with which a browser starts or resumes the session."""
        setup = self._study.make_session_setup(self._assignment.slot, self._session)
        progress = self._storage.session_log and messages.Progress(
            elapsed_s=time.time() - self._storage.session_log.start_timestamp,
            tasks={
                name: messages.TaskProgress(
                    scores=tuple(task_log.list_scores()),
                    draft_responses=tuple(list_draft_responses(task_log)),
                    draft_answers=task_log.draft_answers,
                )
                for name, task_log in self._task_logs.items()
            },
        )
        return setup.model_copy(update={"progress": progress, "asks_demographics": self._assignment.is_new})

    def receive(self, content: bytes | str) -> dict[str, Any]:
        """Store the upload `content`, and return the reply.

        Raises:
            InputError: If the upload is invalid. Nothing is then stored.
            OSError: If it cannot be written. It may then be sent again.
        """
        upload = _parse_upload(content)
        storage = self._storage
        if isinstance(upload, messages.ParticipantUpload):
            if storage.session_log is None:
                storage.store_participant(self._validate_answers(upload.answers))
            return {}
        _require(storage.session_log is not None, "the participant's answers must be the first upload")
        if isinstance(upload, messages.FinishUpload):
            _require(self.is_complete, f"only {self.trial_count} of {self.planned_count} trials have arrived")
            self.store_if_complete()
            return {"is_finished": True}
        _require(upload.task in self._agendas, f"there is no task {upload.task!r:.60}")
        sources = [rule.task for rule in storage.plans[upload.task].design.from_tasks]
        _require(
            not any(self._agendas[source].pending_count for source in sources),
            f"the task {upload.task} needs the scores of a task that is unfinished",
        )
        earlier_scores = storage.select_task(upload.task)
        match upload:
            case messages.TaskUpload():
                scores = tuple((*key, value) for key, value in earlier_scores.items())
                return json.loads(messages.TaskReply(earlier_scores=scores).model_dump_json())
            case messages.RigUpload():
                self._store_rig(upload)
            case messages.TextUpload():
                self._store_text(upload)
            case _:
                self._store_trial(upload)
                self.store_if_complete()
        return {}

    def store_if_complete(self) -> None:
        """Add the session to the dataset if no trial is pending. The browser's last upload may never come."""
        if self.is_complete:
            self.store_unfinished()

    def store_unfinished(self) -> None:
        """Add the session to the dataset with the trials that have arrived, unless it is stored already."""
        if self._storage.session_log is None:
            raise InputError(f"'{self._storage.label}' has no trial to store.")
        if not self.is_stored:
            self._storage.store_session()

    def _validate_answers(self, answers: Mapping[str, int | str | None]) -> dict[str, int | str | None]:
        config = self._study.battery.first_task.sections.sitting
        questions = config.questions if self._assignment.is_new else {}
        _require(answers.keys() == questions.keys(), "the answers are not those of sitting.questions")
        for name, question in questions.items():
            possible_answers = question.options or range(question.low, question.high + 1)
            is_possible = question.optional if answers[name] is None else answers[name] in possible_answers
            _require(is_possible, f"the answer to '{name}' is not a possible one")
        return {name: answers[name] for name in questions}

    def _store_rig(self, upload: messages.RigUpload) -> None:
        display, rig, rigs = upload.display, self._study.tasks[upload.task].rig, self._storage.task_log.rigs
        if any(entry["browser"]["page_id"] == upload.page_id for entry in rigs):
            return
        _require(len(rigs) <= _MAX_RESUMPTIONS, f"the task was resumed more than {_MAX_RESUMPTIONS} times")
        _require(display.display in self._study.requirements.displays, f"a {display.display} is not allowed")
        timing = {
            "browser_display": display.display,
            "refresh_hz": round(display.refresh_hz, 2),
            "screen_scale": upload.screen_scale,
        }
        self._storage.store_rig(rig, timing, {**display.model_dump(), "page_id": upload.page_id})

    def _get_pending_trial(self, name: str, key: tuple[Any, Any]) -> Trial | None:
        """Return the trial `key` of the task `name`, which must be the next, or None if it is stored."""
        if key in self._storage.task_log.trial_rows:
            return None
        _require(bool(self._storage.task_log.rigs), "the display must be described before the first trial")
        for segment in self._schedule:
            if (pending := self._agendas[segment.task].pending) and pending[0].block <= segment.last_block:
                if (segment.task, pending[0].number, pending[0].attempt) == (name, *key):
                    return pending[0]
                break
        raise _make_upload_error(f"trial {key[0]!r:.20} of the task {name} is not the next one")

    def _store_text(self, upload: messages.TextUpload) -> None:
        if self._get_pending_trial(upload.task, upload.trial_key):
            is_item_name = upload.name.isidentifier() and upload.name not in EXPERIMENTER_NAMES
            _require(is_item_name, f"{upload.name!r:.60} is not the name of an item")
            _require(len(self._storage.task_log.texts) < _MAX_TEXT_VERSIONS, "there are too many texts")
            self._storage.store_text(upload.trial_key, upload.name, upload.text)

    def _store_trial(self, upload: messages.TrialUpload | messages.DraftUpload) -> None:
        name, storage = upload.task, self._storage
        if not (
            trial := self._get_pending_trial(name, (upload.scores.get("trial"), upload.scores.get("attempt")))
        ):
            return
        try:
            replay, scores = self._replay_trial(upload, trial)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise _make_upload_error(f"the paradigm cannot replay it: {error}") from None
        is_draft = isinstance(upload, messages.DraftUpload)
        _require(replay.is_finished != is_draft, "the trial does not end with its last tick")
        for column, value in scores.items():
            _require(
                is_same_score(value, upload.scores.get(column)),
                f"its replay gives {column}={value!r:.60}, not {upload.scores.get(column)!r:.60}",
            )
        if isinstance(upload, messages.DraftUpload):
            _require(bool(upload.answers), "a draft has no answers")
            draft, times = storage.task_log.draft, ["start_time", "trial_duration"]
            if not draft or any(draft.trials[name].item() != scores[name] for name in times):
                storage.store_draft(scores, upload.answers)
            return
        is_spoken = bool(upload.recording or list_speech_onsets(replay.ticks))
        _require(
            not is_spoken or bool(upload.recording and self._study.tasks[name].rig.microphone),
            "speech needs a microphone and a recording",
        )
        scores_by_word = score_word_options(storage.plans[name], trial, replay.ticks, scores)
        storage.store_trial(
            scores, scores_by_word, _decode_recording(upload.recording) if upload.recording else None
        )
        self._agendas[name].record_result(trial, scores)

    def _replay_trial(
        self, upload: messages.TrialUpload | messages.DraftUpload, trial: Trial
    ) -> tuple[TrialReplay, Scores]:
        storage = self._storage
        plan, declaration = storage.plans[upload.task], storage.study.declaration
        session_values = messages.SessionValues.model_validate(upload.scores, extra="ignore")
        previous_end_s = max(
            (
                row["start_time"] + row["trial_duration"]
                for task_log in self._task_logs.values()
                for row in [*task_log.trial_rows.values()][-1:]
            ),
            default=0,
        )
        gap_s = session_values.start_time - previous_end_s
        _require(
            -_TIME_TOLERANCE_S <= gap_s <= MAX_GAP_S + _TIME_TOLERANCE_S,
            f"the trial starts {gap_s:g} s after the previous one",
        )
        batch = plan.start([trial])
        storage.start_recording(batch)
        replay = TrialReplay(
            batch,
            plan.paradigm.body,
            declaration.actions,
            storage.record_tick,
            list_draft_responses(storage.task_log),
        )
        replay.replay_log(upload.log)
        return replay, score_trial(batch, declaration, upload.log.times[-1], session_values.model_dump())


def _parse_upload(content: bytes | str) -> messages.Upload:
    try:
        return messages.UPLOAD_ADAPTER.validate_json(content)
    except ValidationError as error:
        detail = error.errors()[0]
        raise _make_upload_error(f"{'.'.join(map(str, detail['loc'])):.100}: {detail['msg']:.200}") from None


def _decode_recording(text: str) -> bytes:
    try:
        wav_data = base64.b64decode(text, validate=True)
        wave.open(io.BytesIO(wav_data)).close()
    except (ValueError, EOFError, wave.Error) as error:
        raise _make_upload_error(f"the recording is not a WAV file: {error}") from None
    return wav_data


def _make_upload_error(problem: str) -> InputError:
    return InputError(f"The upload is invalid: {problem}.")


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise _make_upload_error(problem)
