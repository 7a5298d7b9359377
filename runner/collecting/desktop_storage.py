"""Execution of the storage commands of a session at a rig."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...dataset.bids import encode_json
from ...human.desktop.driver import DesktopDriver
from ...human.session import steps
from ...human.session.flow import SessionTask
from .session_storage import SessionStorage


@dataclass
class DesktopStorage:
    """The link from a flow on `driver` to `storage`, which adds what only the driver has measured."""

    storage: SessionStorage
    driver: DesktopDriver
    tasks: Mapping[str, SessionTask]
    marker_tables: Mapping[str, Mapping[str, Any]]
    """The marker codes of each task. It is empty if the rig sends no markers."""

    def execute_command(self, command: steps.StorageCommand) -> None:
        """Execute one storage command of the session's flow."""
        storage = self.storage
        match command:
            case steps.RecordTick(tick):
                storage.record_tick(tick)
            case steps.StartTrialRecording(batch):
                storage.start_recording(batch)
            case steps.StoreParticipant(answers):
                storage.store_participant(answers)
            case steps.SelectTask(name):
                for (task, score), value in storage.select_task(name).items():
                    if math.isnan(value):
                        print(
                            f"The task {task} gave no {score}, so {name} uses the fallback value.", flush=True
                        )
            case steps.StoreRig():
                self._store_rig()
            case steps.StoreTrial(scores, scores_by_word, trial_start):
                audio_input = self.driver.context.has_voice_key and self.driver.devices.audio_input
                is_correction = (scores["trial"], scores["attempt"]) in storage.task_log.trial_rows
                wav_data = (
                    audio_input.encode_wave_since(trial_start) if audio_input and not is_correction else None
                )
                storage.store_trial(scores, scores_by_word, wav_data)
            case steps.StoreDraft(scores, page_answers):
                storage.store_draft(scores, page_answers)
            case steps.StoreText(trial_key, name, text):
                storage.store_text(trial_key, name, text)
            case steps.StoreWord(trial_number, attempt, word):
                storage.task_log.add_word((trial_number, attempt), word)
            case steps.StoreSession():
                storage.store_session()

    def _store_rig(self) -> None:
        frame_pacer, study = self.driver.frame_pacer, self.storage.study
        if marker_table := self.marker_tables.get(study.task_label):
            self.storage.writer.write_file(
                study.get_task_path("code/markers.json"), encode_json(marker_table)
            )
        timing = {
            "refresh_hz": round(1 / frame_pacer.period_s, 2),
            "vsync": frame_pacer.has_vsync,
            "screen_scale": self.tasks[study.task_label].scene.screen.scale,
        }
        self.storage.store_rig(self.driver.context.rig, timing)
