"""A subject's queue of pending trials: the plan, with its repeats and its adapted settings."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..contract import Trial
from ..conventions import CORRECT
from .plan import Plan
from .quest_plus import QuestPlusTrack
from .staircase import STAIRCASE, StaircaseTrack, get_response


def get_trial_sort_key(trial: Trial) -> tuple[int, int, int]:
    """Return the key that sorts trials into presentation order, with repeats at the end of a block."""
    return trial.block, trial.attempt, trial.number


class Agenda:
    """The queue of one subject's pending trials.

    The same scores always produce the same trials, so an interrupted session can be resumed.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._invalid_statuses = plan.layout.declaration.invalid_statuses
        self._completed_statuses = plan.layout.declaration.completed_statuses
        self._practice = [trial for trial in plan.trials if trial.practice]
        self._pending = {get_trial_sort_key(trial): trial for trial in plan.trials}
        self._practice_results: list[bool] = []
        self._tracks: dict[tuple[Any, ...], StaircaseTrack | QuestPlusTrack] = {}
        self._history: list[Mapping[str, Any]] = []
        self.is_adaptive = bool(plan.layout.adapted)
        """Whether a trial depends on earlier trials, so that only the first pending trial is final."""
        self.practice_passed: bool | None = None
        """Whether the latest complete practice round was passed, or None if none is complete."""
        self.earlier_scores: Mapping[tuple[str, str], float] = {}
        """The subject's scores that `design.from_tasks` uses, by task and score. Set them before a trial."""

    @property
    def pending(self) -> list[Trial]:
        """The trials that have not been run yet, in presentation order."""
        trials = [self._pending[key] for key in sorted(self._pending)]
        if trials and self.is_adaptive:
            trials[0] = self._adapt_trial(trials[0])
        return trials

    @property
    def pending_count(self) -> int:
        """The length of `pending`."""
        return len(self._pending)

    def record_result(self, trial: Trial, scores: Mapping[str, Any]) -> None:
        """Remove a completed trial from the queue, and add or drop trials according to its scores.

        Args:
            trial: The completed trial, which must be in `pending`.
            scores: The trial's row of the trial table.
        """
        design = self._plan.design
        del self._pending[get_trial_sort_key(trial)]
        repeats = []
        if trial.practice:
            self._practice_results.append(
                scores["status"] in self._completed_statuses and get_response(scores, CORRECT) is not False
            )
            if len(self._practice_results) == len(self._practice):
                accuracy = sum(self._practice_results) / len(self._practice)
                self._practice_results = []
                self.practice_passed = accuracy >= design.practice.accuracy
                if not self.practice_passed and trial.attempt < design.practice.rounds:
                    repeats = self._practice
        elif scores["status"] in self._invalid_statuses and trial.attempt <= design.repeat_void:
            repeats = [trial]
        for original in repeats:
            repeat = replace(original, attempt=trial.attempt + 1)
            self._pending[get_trial_sort_key(repeat)] = repeat
        if self.is_adaptive:
            self._history.append(scores)
        if track := self._get_track(trial):
            track.update_level(scores)
            if track.finished:
                self._pending = {
                    key: pending_trial
                    for key, pending_trial in self._pending.items()
                    if pending_trial.cell != trial.cell
                }

    def _get_track(self, trial: Trial) -> StaircaseTrack | QuestPlusTrack | None:
        staircases = self._plan.design.staircases
        if trial.practice or not staircases:
            return None
        if (key := tuple(trial.cell.values())) not in self._tracks:
            self._tracks[key] = staircases[str(trial.cell[STAIRCASE])].create_track()
        return self._tracks[key]

    def _adapt_trial(self, trial: Trial) -> Trial:
        paradigm = self._plan.paradigm_of(trial)
        changes = {name: getattr(paradigm.settings, name) for name in self._plan.layout.adapted}
        for rule in self._plan.design.from_tasks:
            if rule.applies_to(trial.cell):
                score = self.earlier_scores.get((rule.task, rule.score), math.nan)
                changes[rule.setting] = rule.compute_value(score)
        changes |= paradigm.adapt(trial, self._history)
        if track := self._get_track(trial):
            changes[self._plan.design.staircases[str(trial.cell[STAIRCASE])].setting] = track.level
        return self._plan.adapted(trial, changes)


class FixedAgenda:
    """A fixed queue of trials that does not depend on their outcomes, as used by a yoked twin."""

    is_adaptive = False

    def __init__(self, trials: Sequence[Trial]) -> None:
        self.pending = list(trials)

    def record_result(self, trial: Trial, scores: Mapping[str, Any]) -> None:
        """Remove the completed `trial` from the queue."""
        self.pending.remove(trial)
