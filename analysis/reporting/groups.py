"""Samples, the subjects of one kind in one data set, and groups, the data of a sample in one task."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...dataset.sharing.view import SharedDataset
from ...paradigms.declaration import Declaration
from ...paradigms.design.schedule import TASK_ORDER
from ...paradigms.design.settings import Design
from ...support.text_formatting import format_count
from ..effects import PreparedTrials, prepare_trials
from ..effects.confirmatory import (
    HypothesisResult,
    evaluate_task_hypotheses,
    select_hypotheses,
    select_task_hypotheses,
)
from ..effects.correlations import (
    CorrelationResult,
    correct_correlations,
    evaluate_correlations,
    tabulate_groups,
)
from ..effects.participants import select_participants
from ..effects.preparation import blank_unmodeled
from ..effects.score_changes import derive_changes
from ..effects.scores import SubjectScores, derive_scores
from ..figures.style import GROUP_COLORS, LevelColors
from ..settings import AnalysisSettings, Hypothesis, PlannedCorrelation
from ..stats.exclusions import get_unplanned_masks
from ..study_plan import flatten_settings, format_plan_value
from .content import Table
from .factor_labels import FactorFormatter
from .outcomes import Outcome
from .result_tables import build_hypothesis_table
from .score_measures import build_score_outcomes, read_fitted_scores
from .staircase_tracks import StaircaseTracks
from .task_texts import update_task_texts
from .watermarks import WATERMARKS
from .worker import Worker

_SUBJECT_NOUNS = {
    "human": ("participant", "participants"),
    "agent": ("simulated agent", "simulated agents"),
    "demo": ("demo subject", "demo subjects"),
}


@dataclass(frozen=True, eq=False)
class SubjectSample:
    """The subjects of one kind in one data set, whose hypotheses are corrected together over all tasks."""

    dataset: SharedDataset
    """The view of all tasks."""
    kind: str
    label: str
    stated_hypotheses: tuple[Hypothesis, ...] | None
    """The content of `analysis.hypotheses`. Among several tasks, each names its own."""
    groups: list["Group"] = field(default_factory=list, repr=False)
    """One group for each task that any of the subjects started."""
    selected_task: str | None = None
    """The only one of several tasks that the report shows, if `task` was given."""
    worker: Worker | None = None
    """The report's second process, with which a section may share slow computations."""

    @property
    def reported_tasks(self) -> list[str]:
        """The names of the tasks that the report shows, whether or not they have data."""
        return [self.selected_task] if self.selected_task else self.dataset.tasks

    @property
    def reported_groups(self) -> list["Group"]:
        """The groups of `reported_tasks`."""
        return [group for group in self.groups if group.task_label in self.reported_tasks]

    @property
    def watermark(self) -> str:
        """The text that marks each figure and table as simulated or demo data. It is empty for human data."""
        return WATERMARKS.get(self.kind, "")

    def format_subject_count(self, subject_count: int) -> str:
        """Format `subject_count` with the sample's noun, such as `12 participants`."""
        return format_count(subject_count, *_SUBJECT_NOUNS[self.kind])

    @cached_property
    def subjects(self) -> list[str]:
        """The labels of the subjects who have data in any task."""
        table = self.dataset.participants
        return table.loc[table["kind"] == self.kind, "subject"].tolist()

    @cached_property
    def analyzed_subjects(self) -> list[str]:
        """The subjects that are in the analysis of at least one measure of `reported_groups`."""
        labels = {label for group in self.reported_groups for label in group.analyzed_subjects}
        return [label for label in self.subjects if label in labels]

    @cached_property
    def hypotheses(self) -> list[Hypothesis]:
        """The stated or default hypotheses of all tasks, in the order of their numbers."""
        if not self.dataset.study.tasks:
            return select_hypotheses(self.groups[0].settings, self.groups[0].analyzed_measures.values())
        settings = {group.task_label: group.settings for group in self.groups}
        return select_task_hypotheses(self.stated_hypotheses, self._measures_by_task, settings)

    @property
    def _measures_by_task(self) -> dict[str, dict[str, Outcome]]:
        return {group.task_label: group.analyzed_measures for group in self.groups}

    @cached_property
    def hypothesis_results(self) -> tuple[list[HypothesisResult[Outcome]], dict[int, str]]:
        """The result of each hypothesis, and by number the reason why each other one has no test."""
        other_rows = [result.row for result in self._uncorrected_correlations.values()]
        return evaluate_task_hypotheses(
            self.hypotheses, self._measures_by_task, self.groups[0].settings, other_rows
        )

    @cached_property
    def correlations(self) -> list[tuple[PlannedCorrelation, CorrelationResult | str]]:
        """Each correlation of scores, with its uncorrected result or the reason why it has none."""
        scores = {group.task_label: group.scores for group in self.groups}
        orders = self.dataset.participants.set_index("subject").filter([TASK_ORDER])
        between = pd.concat([tabulate_groups(group.prepared for group in self.groups), orders], axis=1)
        return evaluate_correlations(self.groups[0].settings.correlations, scores, between)

    @cached_property
    def correlation_numbers(self) -> dict[int, int]:
        """The hypothesis number of each confirmatory correlation, by its index in `correlations`."""
        indices = [index for index, (planned, _) in enumerate(self.correlations) if planned.confirmatory]
        return {index: number for number, index in enumerate(indices, len(self.hypotheses) + 1)}

    @property
    def _uncorrected_correlations(self) -> dict[int, CorrelationResult]:
        results = {number: self.correlations[index][1] for index, number in self.correlation_numbers.items()}
        return {number: result for number, result in results.items() if not isinstance(result, str)}

    @cached_property
    def confirmatory_correlations(self) -> dict[int, CorrelationResult]:
        """The tested `correlations` that are hypotheses, by number, corrected with the other hypotheses."""
        results = self._uncorrected_correlations
        if self.groups[0].settings.correction != "holm":
            return results
        other_rows = [result.row for result in self.hypothesis_results[0]]
        return dict(zip(results, correct_correlations([*results.values()], other_rows), strict=True))

    @cached_property
    def hypothesis_table(self) -> Table | None:
        """The table of the tested hypotheses that the report shows, which their findings cite."""
        results = [result for group in self.reported_groups for result in group.hypothesis_results[0]]
        results.sort(key=lambda result: result.number)
        correlations = {} if self.selected_task else self.confirmatory_correlations
        if not results and not correlations:
            return None
        test_count = len(self.hypothesis_results[0]) + len(self.confirmatory_correlations)
        return build_hypothesis_table(results, correlations, bool(self.dataset.study.tasks), test_count)


@dataclass(frozen=True, eq=False)
class Group:
    """The subjects of one sample who started one task, with the settings of their analysis."""

    sample: SubjectSample
    dataset: SharedDataset
    """The view through which every section reads, so that none can write a name, a date or a path."""
    settings: AnalysisSettings
    level_colors: LevelColors = field(default_factory=LevelColors)
    """The colours of the factor levels, shared by all groups of one report."""
    color: str = GROUP_COLORS[0]
    """The colour of this group in comparisons."""
    yoke_source: "Group | None" = None
    """The group in the same report to which these subjects are yoked, if any."""

    @property
    def kind(self) -> str:
        """The kind of subject: `human`, `agent` or `demo`."""
        return self.sample.kind

    @property
    def label(self) -> str:
        """The label of the sample, such as `People`."""
        return self.sample.label

    @property
    def task(self) -> str | None:
        """The task's name, or None in a data set of one `paradigm`."""
        return self.dataset.study.task

    @property
    def task_label(self) -> str:
        """`task`, or else the name of the paradigm's task."""
        return self.dataset.study.task_label

    def is_comparable(self, other: "Group") -> bool:
        """Return whether `other` has the same task: by name if both have one, and else by paradigm."""
        if self.task and other.task:
            return self.task == other.task
        return self.dataset.study.declaration.task == other.dataset.study.declaration.task

    @cached_property
    def declaration(self) -> Declaration:
        """The stored declaration, with current texts that name the hand that these subjects saw."""
        declaration = update_task_texts(self.dataset, self.subjects)
        return declaration if self.kind == "agent" else declaration.model_copy(update={"unmodeled": {}})

    @property
    def protocol(self) -> Mapping[str, Any]:
        """The stored protocol, which is empty for imported data."""
        return self.dataset.study.protocol or {}

    def format_subject_count(self, subject_count: int) -> str:
        """Format `subject_count` with the group's noun, such as `12 participants`."""
        return self.sample.format_subject_count(subject_count)

    @cached_property
    def flat_settings(self) -> dict[str, str]:
        """The protocol, analysis and study settings that determined the results, by dotted key."""
        settings = {
            **self.protocol,
            "analysis": self.settings.model_dump(mode="json"),
            **self.dataset.study.details,
        }
        ignored_keys = ("summary", "notes", *(() if self.kind == "agent" else ("agent", "simulation")))
        shown = {key: value for key, value in settings.items() if key not in ignored_keys}
        return {key: format_plan_value(value) for key, value in flatten_settings(shown)}

    @cached_property
    def participants(self) -> pd.DataFrame:
        """One row for each of the group's stored subjects."""
        return select_participants(self.dataset, self.kind, self.settings)

    @property
    def subjects(self) -> list[str]:
        """The subject labels."""
        return self.participants["subject"].tolist()

    @cached_property
    def trials(self) -> pd.DataFrame:
        """All stored trial rows of the group, without the values of which an agent has no model."""
        table = blank_unmodeled(self.dataset.trials, self.declaration)
        return table.loc[table["subject"].isin(self.subjects)].reset_index(drop=True)

    def sort_by_subject(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return `table` with its rows in the natural order of their `subject`."""
        indices = {label: index for index, label in enumerate(self.subjects)}
        return table.sort_values("subject", key=lambda labels: labels.map(indices), ignore_index=True)

    def match_twins(self, other: "Group") -> dict[str, str]:
        """Map each yoked twin in this group to its source subject in `other`."""
        source = self.sample.dataset.source.study.details.get("yoked_to", {})
        if "twin_of" not in self.participants or source.get("name") != other.dataset.source.study.name:
            return {}
        # Another data set may have the same name and labels, so the subject list must also match.
        if not {*source["subjects"]} <= {*other.sample.dataset.source.subjects}:
            return {}
        twins = self.participants.loc[self.participants["twin_of"].isin(other.subjects)]
        return dict(zip(twins["subject"], twins["twin_of"], strict=True))

    @cached_property
    def prepared(self) -> PreparedTrials:
        """The trials prepared for analysis, with each factor as an ordered categorical.

        Yoked twins take the factors and covariates that only their source participants have, such as age. The
        twins' data set never stores these, because it may be shared as simulated data.
        """
        participants = self.participants
        if self.yoke_source:
            source_participants = self.yoke_source.participants.set_index("subject")
            requested = (*self.settings.factors, *self.settings.covariates)
            missing_columns = [
                name for name in source_participants if name in requested and name not in participants
            ]
            participants = participants.join(source_participants[missing_columns], on="twin_of")
        settings = self.settings.restrict_to_subjects(self.trials["subject"].unique().tolist())
        return prepare_trials(self.trials, self.declaration, settings, participants, skip_missing=True)

    @cached_property
    def skipped_settings(self) -> dict[tuple[str, str], str]:
        """`PreparedTrials.skipped`, without the user's measures that belong to another task of the sample."""
        measures = {name for group in self.sample.groups for name in group.prepared.settings.measures}
        return {
            (key, name): message
            for (key, name), message in self.prepared.skipped.items()
            if key != "measures" or name not in measures
        }

    @cached_property
    def names(self) -> FactorFormatter:
        """The formatter for factor and level labels."""
        return FactorFormatter(self.prepared)

    @cached_property
    def factors(self) -> dict[str, list[Any]]:
        """The observed levels of each design factor."""
        columns = self.prepared.factor_columns
        return {
            columns[name]: self.prepared.trials[columns[name]].cat.categories.tolist()
            for name in self.prepared.declaration.factors
            if name in columns
        }

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        """Each measure that has at least one value, by column name."""
        return {
            measure.column: Outcome.from_measure(self.prepared, measure, self.level_colors)
            for measure in self.prepared.list_recorded_measures()
        }

    @cached_property
    def staircases(self) -> StaircaseTracks | None:
        """The staircase tracks, or None if there are none, or if an agent has no model of a response."""
        if not self.protocol.get("design", {}).get("staircases"):
            return None
        design = Design.model_validate(self.protocol["design"])
        if any(rule.response in self.declaration.unmodeled for rule in design.staircases.values()):
            return None
        factors = tuple(self.declaration.factors)
        return StaircaseTracks(
            design, self.trials, factors, self.prepared, self.participants, self.level_colors
        )

    @cached_property
    def scores(self) -> dict[str, SubjectScores]:
        """Each subject's scores, fitted parameters and changes, by name. The first is the primary score."""
        task = self.settings.change_from
        baseline = next(
            (item for item in self.sample.groups if task and item.task == task != self.task), None
        )
        changes = (
            derive_changes(self.own_scores, baseline.task_label, baseline.own_scores) if baseline else {}
        )
        return self.own_scores | changes

    @cached_property
    def own_scores(self) -> dict[str, SubjectScores]:
        """The part of `scores` that depends on no other task."""
        thresholds = [item.prepared for item in self.staircases.outcomes.values()] if self.staircases else []
        design = Design.model_validate(self.protocol.get("design", {}))
        fitted = read_fitted_scores(self.dataset, self.kind, self.prepared, self.participants)
        return derive_scores(self.prepared, design, thresholds) | fitted

    @cached_property
    def score_outcomes(self) -> dict[str, Outcome]:
        """The scores that are tested as measures, by name."""
        return build_score_outcomes(self.scores, self.settings, self.participants, self.level_colors)

    @cached_property
    def analyzed_measures(self) -> dict[str, Outcome]:
        """The thresholds of any staircases and the tested scores, followed by `outcomes`."""
        return (self.staircases.outcomes if self.staircases else {}) | self.score_outcomes | self.outcomes

    @cached_property
    def hypothesis_results(self) -> tuple[list[HypothesisResult[Outcome]], dict[int, str]]:
        """The part of `SubjectSample.hypothesis_results` that concerns this task."""
        results, failures = self.sample.hypothesis_results
        numbers = {
            number
            for number, hypothesis in enumerate(self.sample.hypotheses, 1)
            if self.task in (None, hypothesis.task)
        }
        own_failures = {number: reason for number, reason in failures.items() if number in numbers}
        return [result for result in results if result.number in numbers], own_failures

    @cached_property
    def analyzed_subjects(self) -> list[str]:
        """The subjects that are in the analysis of at least one measure."""
        excluded = [outcome.excluded_subjects for outcome in self.outcomes.values()]
        labels = self.trials["subject"].unique()
        return [label for label in labels if any(label not in reasons for reasons in excluded)]

    def list_subjects_without(self, flag: str) -> list[str]:
        """Return the analysed subjects who have a session in which `flag`, such as `complete`, is false."""
        sessions = self.dataset.sittings
        if flag not in sessions:
            return []
        labels = {*sessions.loc[sessions[flag].astype(str).str.lower() == "false", "subject"]}
        return [label for label in self.analyzed_subjects if label in labels]

    @cached_property
    def included_trials(self) -> pd.DataFrame:
        """The trials that ran as planned, without practice trials and excluded subjects."""
        table = self.prepared.trials
        screened_subjects = {
            label
            for outcome in self.outcomes.values()
            for label in table.loc[outcome.exclusion_reasons.isna(), "subject"].unique()
        }
        is_unplanned = np.any(list(get_unplanned_masks(table, self.declaration.statuses).values()), axis=0)
        return table.loc[table["subject"].isin(screened_subjects) & ~is_unplanned]
