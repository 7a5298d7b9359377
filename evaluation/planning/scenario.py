"""Simulated studies of one protocol at several sizes, each analysed as in the report."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ...paradigms.design.plan import Plan
from ...paradigms.design.settings import SESSION
from ...paradigms.design.thresholds import get_threshold_column
from ...protocols.battery import Battery
from ...protocols.loading import load_protocol
from ...protocols.protocol import Protocol
from ...simulation.battery import simulate_battery
from ...simulation.simulate import SimulatedSubject
from ...simulation.studies import compute_traceless_batch_size, override_parameters, tabulate_study
from ...simulation.unmodeled import find_unmodeled_measures, require_modeled
from ...support.errors import InputError, format_suggestion
from .study_tests import CORRELATIONS, StudyTests, TaskData, link_baselines

_MAX_STUDIES_PER_BATCH = 20
_MAX_TRIALS_PER_BATCH = 80_000
"""The limit of the trials of all tasks that are in memory together, unless one study has more."""
_EFFICIENT_ROW_COUNT = 20_000
"""The number of concurrent trials above which a simulation needs more memory, but is no faster per trial."""
StudySize = tuple[int, int]
"""A subject count, and the repetition count of the varied task, which is 0 if there is none."""


@dataclass(frozen=True)
class PowerScenario:
    """The study sizes of a power analysis for one protocol.

    A smaller study consists of the first subjects of the largest, with the first repetitions of each cell.

    Attributes:
        battery: The tasks of the largest study.
        null: The same tasks with agents that have no effect.
        varied_task: The task whose repetitions vary. It is None if none of several tasks was selected.
        sizes: The sizes of the studies, largest last.
        measures: The task and the name of each measure that is tested.
        has_correlations: Whether the correlations are tested too.
        alpha: The significance level.
        unmodeled: The result of `find_unmodeled_measures` for each task.
        omissions: A sentence for each default measure or stated test that is left out as unmodeled.
    """

    battery: Battery
    null: Battery | None
    varied_task: str | None
    sizes: Sequence[StudySize]
    measures: Sequence[tuple[str, str]]
    has_correlations: bool
    alpha: float
    unmodeled: Mapping[str, Mapping[str, str]]
    omissions: Sequence[str]

    @classmethod
    def from_battery(
        cls,
        battery: Battery,
        task: str | None,
        subjects: Sequence[int],
        repetitions: Sequence[int],
        measures: Sequence[str],
        null: Mapping[str, Mapping[str, float]],
        alpha: float,
    ) -> Self:
        """Create a scenario from `battery` and the arguments of `power`, with `null` by task."""
        varied = battery.get_task(task) if task or repetitions or len(battery.tasks) == 1 else None
        default_subject_count = battery.first_task.sections.simulation.subjects
        default_repetitions = varied.sections.design.repetitions if varied else 0
        sizes = {
            (subject_count, repetition_count)
            for subject_count in subjects or [default_subject_count]
            for repetition_count in repetitions or [default_repetitions]
        }
        if not subjects and not repetitions:
            half_count = max(2 * battery.slot_count, math.ceil(default_subject_count / 2))
            sizes.add((min(default_subject_count, half_count), default_repetitions))
            if varied and not varied.layout.adapted:
                sizes.add((default_subject_count, math.ceil(default_repetitions / 2)))
        if varied and (max_repetitions := max(sizes)[1]) != default_repetitions:
            blocks = varied.sections.design.blocks
            varied = load_protocol(
                varied, {"design.repetitions": math.ceil(max_repetitions / blocks) * blocks}
            )
            battery = replace(battery, tasks={**battery.tasks, varied.task_name: varied})
        correlations = battery.first_task.sections.analysis.correlations
        has_correlations = not (task or measures) and (
            len(battery.tasks) > 1 if correlations is None else bool(correlations)
        )
        unmodeled = {name: find_unmodeled_measures(member) for name, member in battery.tasks.items()}
        tasks = [varied] if varied else [*battery.tasks.values()]
        selected = _select_measures(battery, tasks, measures, unmodeled)
        for reference in (item for planned in correlations or () for item in planned.scores):
            if has_correlations:
                owner = battery.get_task(reference.task)
                require_modeled(owner, unmodeled[owner.task_name], [reference.name], "analysis.correlations")
        return cls(
            battery,
            _make_null_battery(battery, null) if any(null.values()) else None,
            varied and varied.task_name,
            sorted(sizes),
            selected,
            has_correlations,
            alpha,
            unmodeled,
            [*_iter_omissions(battery, [] if measures else tasks, unmodeled)],
        )

    @property
    def factors_without_effect(self) -> list[str]:
        """The group and session factors that are only labels, since `agent.groups` does not use them."""
        battery = self.battery
        levels = {name: battery.levels[name] for name in battery.label_factors}
        levels[SESSION] = battery.first_task.sections.design.sessions
        return [
            name
            for name, factor_levels in levels.items()
            if len(factor_levels) > 1
            and not any(task.sections.agent.groups.get(name) for task in battery.tasks.values())
        ]

    @property
    def studies_per_batch(self) -> int:
        """The number of studies that are simulated together."""
        study_count = trial_count = 0
        for task in self.battery.tasks.values():
            session_count, plan_length = self.sizes[-1][0] * len(task.sessions), len(task.plan(1).trials)
            row_count = min(compute_traceless_batch_size(task), _EFFICIENT_ROW_COUNT)
            study_count = max(
                study_count, row_count // session_count // (1 if task.goes_in_turn else plan_length)
            )
            trial_count += session_count * plan_length
        return max(1, min(study_count, _MAX_STUDIES_PER_BATCH, _MAX_TRIALS_PER_BATCH // trial_count))

    def analyze_studies(self, first: int, stop: int) -> list[dict[str, Any]]:
        """Simulate the studies from index `first` up to `stop`, and run the report's tests on each.

        Each study has its own slots. The corresponding null study uses the same plans and noise.

        Returns:
            One result of `StudyTests` for each study, size and measure, with the further keys `is_null`,
            `measure`, `subjects`, `repetitions` and `trials`.
        """
        max_subjects, tasks = self.sizes[-1][0], self.battery.tasks
        slots = range(first * max_subjects + 1, stop * max_subjects + 1)
        session_plans = [
            {name: _make_plan(task, slot, session) for name, task in tasks.items()}
            for slot in slots
            for session in self.battery.first_task.sessions
        ]
        analyses = []
        for battery, sizes in ((self.battery, self.sizes), (self.null, self.sizes[-1:])):
            if battery is None:
                continue
            sessions = [
                {
                    name: SimulatedSubject(plan, battery.tasks[name].parameters_of(plan.slot, plan.session))
                    for name, plan in plans.items()
                }
                for plans in session_plans
            ]
            simulate_battery(battery, sessions, trials_only=True)
            task_studies = [
                self._iter_task_data(task, [session[name] for session in sessions], range(first, stop), sizes)
                for name, task in battery.tasks.items()
            ]
            for size, *task_data in zip([*sizes] * (stop - first), *task_studies, strict=True):
                tests = StudyTests(battery, link_baselines(task_data), self.alpha)
                analyses += self._iter_analyses(tests, size)
        return analyses

    def _iter_task_data(
        self,
        task: Protocol,
        subjects: Sequence[SimulatedSubject],
        study_indices: range,
        sizes: Sequence[StudySize],
    ) -> Iterator[TaskData]:
        """Yield the data of `task` in each study, at each of `sizes`."""
        study = tabulate_study(task, subjects)
        trials = study.trials.loc[~study.trials["practice"]]
        # The analysis may split a task by the between-subject factors of the others.
        groups = pd.DataFrame([self.battery.get_group(int(label)) for label in study.participants["subject"]])
        participants = study.participants.join(groups.drop(columns=study.participants, errors="ignore"))
        trial_study, subject_index = np.divmod(
            trials["subject"].astype(int).to_numpy() - 1, self.sizes[-1][0]
        )
        repetition = _get_repetition_numbers(task, trials) if task.task_name == self.varied_task else 0
        for study_index in study_indices:
            for subject_count, repetition_count in sizes:
                is_included = (trial_study == study_index) & (subject_index < subject_count)
                included_trials = trials.loc[is_included & (repetition <= repetition_count)]
                yield TaskData(task, included_trials, participants, self.unmodeled[task.task_name])

    def _iter_analyses(self, tests: StudyTests, size: StudySize) -> Iterator[dict[str, Any]]:
        is_null, tasks = tests.battery is self.null, self.battery.tasks
        repetitions = {
            name: size[1] if name == self.varied_task else task.sections.design.repetitions
            for name, task in tasks.items()
        }
        trials = {
            name: repetitions[name] * math.prod(map(len, task.layout.within.values())) * len(task.sessions)
            for name, task in tasks.items()
        }
        header = {"is_null": is_null, "subjects": size[0]}
        for task, name in self.measures:
            label = f"{task}.{name}" if self.battery.has_tasks else name
            counts = {"measure": label, "repetitions": repetitions[task], "trials": trials[task]}
            yield header | counts | tests.test_measure(task, name)
        if self.has_correlations and not is_null:  # A null agent need not remove a correlation.
            counts = {"measure": CORRELATIONS, "repetitions": size[1], "trials": sum(trials.values())}
            yield header | counts | tests.test_correlations()


def _make_plan(task: Protocol, slot: int, session: str | None) -> Plan:
    plan = task.plan(slot, session)
    if task.goes_in_turn:
        return plan
    # Trials are independent, so practice has no effect.
    return replace(plan, trials=tuple(trial for trial in plan.trials if not trial.practice))


def select_null_values(battery: Battery, null: Mapping[str, float] | None) -> dict[str, dict[str, float]]:
    """Return by task the values of `null` that its agent has, or by default the agent's own null values."""
    if not null:
        return {name: dict(task.agent.null) for name, task in battery.tasks.items()}
    fields = {name: task.agent.Parameters.model_fields for name, task in battery.tasks.items()}
    unknown_keys = null.keys() - {key for keys in fields.values() for key in keys}  # Validation reports them.
    return {
        name: {key: null[key] for key in null if key in (*keys, *unknown_keys)}
        for name, keys in fields.items()
    }


def _make_null_battery(battery: Battery, null: Mapping[str, Mapping[str, float]]) -> Battery:
    """Return `battery` with each task's `null` values, and without differences between groups."""
    tasks = {}
    for name, task in battery.tasks.items():
        spread = {key: sd for key, sd in task.spread.items() if key not in null[name]}
        tasks[name] = load_protocol(
            override_parameters(task, null[name]), {"agent.spread": spread, "agent.groups": {}}
        )
    return replace(battery, tasks=tasks)


def _list_measures(task: Protocol) -> list[str]:
    """Return the names of the thresholds and declared measures of `task`. The first is primary."""
    thresholds = map(get_threshold_column, task.sections.design.adapted)
    return [*thresholds, *(measure.column for measure in task.declaration.measures)]


def _iter_omissions(
    battery: Battery, default_tasks: Sequence[Protocol], unmodeled: Mapping[str, Mapping[str, str]]
) -> Iterator[str]:
    """Yield a sentence for each unmodeled hypothesis, and unmodeled primary measure of `default_tasks`."""
    for task in default_tasks:
        for name in unmodeled[task.task_name].keys() & _list_measures(task)[:1]:
            yield f"{unmodeled[task.task_name][name]} It is left out."
    for name, task in battery.tasks.items():
        for hypothesis in task.sections.analysis.hypotheses or ():
            if reason := unmodeled[name].get(hypothesis.measure):
                yield f"{reason} Its hypotheses are left out, also from the correction of the others."


def _select_measures(
    battery: Battery,
    tasks: Sequence[Protocol],
    names: Sequence[str],
    unmodeled: Mapping[str, Mapping[str, str]],
) -> list[tuple[str, str]]:
    """Return the task and the name of each of `names`, or by default of each task's primary measures.

    Raises:
        InputError: If one of `names`, or without them a hypothesized measure, is unmodeled.
    """
    known: dict[str, list[tuple[str, str]]] = {}
    defaults = []
    for task in tasks:
        measures = _list_measures(task)
        modeled = [name for name in measures if name not in unmodeled[task.task_name]]
        hypothesized = [hypothesis.measure for hypothesis in task.sections.analysis.hypotheses or ()]
        if not names:
            require_modeled(task, unmodeled[task.task_name], hypothesized, "analysis.hypotheses")
        defaults += [(task.task_name, name) for name in (battery.has_tasks and hypothesized) or modeled[:1]]
        for name in dict.fromkeys([*measures, *(score.name for score in task.scores)]):
            for text in (name, *[f"{task.task_name}.{name}"] * battery.has_tasks):
                known.setdefault(text, []).append((task.task_name, name))
    for name in names:
        if len(known.get(name, ())) != 1:
            problem = "several tasks have it, so write TASK.MEASURE" if name in known else "unknown measure"
            valid_names = [text for text in known if ("." in text) == (len(tasks) > 1)]
            raise InputError(f"--measure {name}: {problem}. {format_suggestion(name, valid_names)}")
    selected = [known[name][0] for name in names] or defaults
    for task_name, name in selected or [entries[0] for entries in known.values()]:
        require_modeled(battery.tasks[task_name], unmodeled[task_name], [name], "--measure")
    return list(dict.fromkeys(selected))


def _get_repetition_numbers(protocol: Protocol, trials: pd.DataFrame) -> Any:
    """Return each trial's repetition number within its cell, starting at 1.

    A trial with end-of-block questions gets the number 1, so that every study size includes it.
    """
    repetition = trials.groupby(["subject", *protocol.declaration.factors], dropna=False)["trial"].rank(
        "dense"
    )
    block_measures = [measure.column for measure in protocol.declaration.measures if measure.once_a_block]
    return repetition.mask(trials[block_measures].notna().any(axis=1), 1).to_numpy()
