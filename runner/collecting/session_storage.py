"""The storage of a participant's session in its session log and in the dataset, for any display."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...dataset.columns import AGE_COLUMN, MAX_AGE
from ...dataset.private_texts import write_text_table
from ...dataset.recorder import TrialRecorder
from ...dataset.session_log import SessionLog, TrialKey
from ...dataset.study import Study, SubjectKind
from ...dataset.trial_tables import TrialTables
from ...dataset.writer import DatasetWriter
from ...human.rig import Rig
from ...human.session.columns import BROWSER_TRIAL_COLUMNS
from ...paradigms.contract import Batch
from ...paradigms.design.agenda import Agenda
from ...paradigms.design.plan import Plan
from ...paradigms.design.settings import SESSION
from ...paradigms.messages import Tick
from ...paradigms.trial_loop import Scores
from ...protocols.battery import Battery
from ...simulation.earlier_scores import compute_earlier_scores
from .enrollment import hash_plans, store_session
from .text_versions import record_text_version, record_translations


@dataclass
class SessionStorage:
    """The storage of one session. What a `store` method is given is on disk when it returns."""

    writer: DatasetWriter
    battery: Battery
    plans: Mapping[str, Plan]
    agendas: Mapping[str, Agenda]
    label: str
    kind: SubjectKind
    replaces: str | None
    """The label of the participant who previously held the slot."""
    session_log: SessionLog | None
    """The log of a resumed session. For a new session it is None until the participant has consented."""
    start_timestamp: float = field(default_factory=time.time)
    is_stored: bool = field(default=False, init=False)
    """Whether the session's files are in the dataset."""
    study: Study = field(init=False)
    """The study of the current task."""
    task_log: SessionLog = field(init=False)
    _task_logs: dict[str, SessionLog] = field(default_factory=dict, init=False)
    _recorder: TrialRecorder = field(init=False)

    def get_log(self) -> SessionLog:
        """Return the session log, which must exist."""
        assert self.session_log, "store_participant must be the first call in a new session"
        return self.session_log

    def read_task_log(self, name: str) -> SessionLog | None:
        """Return the log of the task `name`, or None if it has not started. It is read only once."""
        if name not in self._task_logs and self.session_log:
            task_log = self.session_log.read_task(self.writer.study.studies_by_task[name].task)
            self._task_logs |= {name: task_log} if task_log else {}
        return self._task_logs.get(name)

    def store_participant(self, answers: Mapping[str, Any]) -> None:
        """Create the session log of a participant who has consented, with their `answers`."""
        plan = next(iter(self.plans.values()))
        if isinstance(age := answers.get(AGE_COLUMN), int):
            answers = {**answers, AGE_COLUMN: min(age, MAX_AGE)}
        participant_metadata = {
            "slot": plan.slot,
            "plan_hash": hash_plans(self.plans),
            "replaces": self.replaces,
            **self.battery.get_group(plan.slot),
            **answers,
            **({SESSION: plan.session} if plan.session else {}),
        }
        self.session_log = SessionLog.create(
            self.writer.path, self.label, self.kind, participant_metadata, self.start_timestamp
        )

    def select_task(self, name: str) -> Mapping[tuple[str, str], float]:
        """Make `name` the current task, and set and return its agenda's `earlier_scores`."""
        self.study = self.writer.study.studies_by_task[name]
        self.task_log = self.read_task_log(name) or self.get_log().open_task(self.study.task)
        self._task_logs[name] = self.task_log

        def read_trials(task: str) -> pd.DataFrame:
            task_log = self.read_task_log(task)
            return pd.DataFrame(task_log.list_scores() if task_log else [])

        if not self.agendas[name].earlier_scores:
            self.agendas[name].earlier_scores = compute_earlier_scores(self.battery, name, read_trials)
        return self.agendas[name].earlier_scores

    def store_rig(
        self, rig: Rig, timing: Mapping[str, Any], browser: Mapping[str, Any] | None = None
    ) -> None:
        """Store the `rig`, the `timing` and the texts with which the current task starts or resumes."""
        writer, study = self.writer, self.study
        session_config = self.battery.tasks[study.task_label].sections.sitting
        version = record_text_version(writer, study, session_config, self.battery.instructions)
        record_translations(writer, study, session_config, version)
        rig_content = rig.model_dump(mode="json", exclude_defaults=True)
        self.task_log.add_rig(rig_content, {**timing, "wording": version}, browser)

    def start_recording(self, batch: Batch) -> None:
        """Start recording the one trial of `batch` in memory."""
        self._recorder = TrialRecorder(batch, self.study.declaration)

    def record_tick(self, tick: Tick) -> None:
        """Record the `tick` by which the batch has just advanced, with its texts as they were shown."""
        if tick.deliveries:
            translate = self.battery.tasks[self.study.task_label].sections.sitting.translate_text
            deliveries = [
                replace(delivery, cue=replace(delivery.cue, stimulus=stimulus.translate_texts(translate)))
                if (stimulus := delivery.cue.stimulus)
                else delivery
                for delivery in tick.deliveries
            ]
            tick = replace(tick, deliveries=deliveries)
        self._recorder.add_tick(tick)

    def store_trial(
        self, scores: Scores, scores_by_word: Mapping[str, Scores], wav_data: bytes | None
    ) -> None:
        """Store the recorded trial. See `StoreTrial`."""
        self.task_log.add_trial(self._build_tables(scores), scores_by_word, wav_data)
        del self._recorder

    def store_draft(self, scores: Scores, page_answers: Mapping[str, Any]) -> None:
        """Store the unfinished trial as it is recorded so far."""
        self.task_log.add_draft(self._build_tables(scores), page_answers)

    def store_text(self, trial_key: TrialKey, name: str, text: str) -> None:
        """Store a free text, a note or a correction privately."""
        self.task_log.add_text(trial_key, name, text)
        write_text_table(self.task_log)

    def store_session(self) -> None:
        """Write the session's files into the dataset."""
        store_session(self.writer, self.get_log(), self.plans, self.agendas)
        self.is_stored = True

    def _build_tables(self, scores: Scores) -> TrialTables:
        tables = self._recorder.build_tables(
            {name: np.array([scores[name]]) for name in BROWSER_TRIAL_COLUMNS if name in scores}
        )
        tables.trial_columns["start_time"] = np.array([scores["start_time"]])
        return tables
