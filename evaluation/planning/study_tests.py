"""The report's tests of one simulated study, in the form that `power` counts."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from ...analysis import measure_effects, prepare_trials
from ...analysis.effects import Effects, PreparedTrials
from ...analysis.effects.confirmatory import (
    HypothesisResult,
    evaluate_task_hypotheses,
    select_hypotheses,
    select_task_hypotheses,
)
from ...analysis.effects.correlations import (
    CorrelationResult,
    correct_correlations,
    evaluate_correlations,
    tabulate_groups,
)
from ...analysis.effects.score_changes import derive_changes
from ...analysis.effects.scores import SubjectScores, derive_scores
from ...analysis.effects.thresholds import prepare_thresholds
from ...analysis.reporting.outcomes import get_display_unit
from ...analysis.reporting.score_measures import get_score_unit
from ...analysis.scores import make_column_name
from ...analysis.settings import AnalysisSettings, Hypothesis, PlannedCorrelation
from ...paradigms.design.thresholds import get_threshold_column, thresholds
from ...protocols.battery import Battery
from ...protocols.protocol import Protocol
from ...simulation.simulate import build_declaration
from ...support.errors import InputError

CORRELATIONS = "correlations"
"""The `measure` under which the tests of correlations are listed."""


@dataclass(frozen=True, eq=False)
class TaskData:
    """One task's trials in one simulated study. Each analysis is computed on first access."""

    protocol: Protocol
    trials: pd.DataFrame
    participants: pd.DataFrame
    unmodeled: Mapping[str, str]
    baseline: "TaskData | None" = None
    """The task that `analysis.change_from` names."""

    @cached_property
    def prepared(self) -> PreparedTrials:
        """The screened trials."""
        settings = self.protocol.sections.analysis.restrict_to_subjects()
        declaration = build_declaration(self.protocol, self.unmodeled)
        return prepare_trials(self.trials, declaration, settings, self.participants, skip_missing=True)

    @cached_property
    def _threshold_tables(self) -> dict[str, PreparedTrials]:
        design = self.protocol.sections.design
        factors = tuple(self.protocol.declaration.factors)
        return {
            get_threshold_column(setting): prepare_thresholds(
                self.prepared, thresholds(self.trials, design, factors), design, setting, self.participants
            )
            for setting in design.adapted
            if get_threshold_column(setting) not in self.unmodeled
        }

    @cached_property
    def scores(self) -> dict[str, SubjectScores]:
        """Each subject's scores, by name."""
        scores = derive_scores(
            self.prepared, self.protocol.sections.design, [*self._threshold_tables.values()]
        )
        if self.baseline:
            scores |= derive_changes(scores, self.baseline.protocol.task_name, self.baseline.scores)
        return scores

    @cached_property
    def measures(self) -> dict[str, Effects]:
        """The effects of each measure that has values, and of each derived score that has a hypothesis."""
        stated = self.protocol.sections.analysis.hypotheses
        measures = {name: measure_effects(table, name) for name, table in self._threshold_tables.items()}
        for score in self.protocol.scores:
            is_named = any(hypothesis.measure == score.name for hypothesis in stated or ())
            if score.is_derived and (is_named or (stated is None and score.planned_contrasts)):
                with suppress(InputError):  # The hypothesis then has no test.
                    measures[score.name] = self._compute_score_effects(score.name)
        recorded = self.prepared.list_recorded_measures()
        return measures | {measure.column: Effects(self.prepared, measure) for measure in recorded}

    def _compute_score_effects(self, name: str) -> Effects:
        if name not in self.scores:
            raise InputError(f"No subject has a value of {name}.")
        return measure_effects(self.scores[name].prepare_measure(self.participants), name)

    def get_effects(self, name: str) -> tuple[Effects, str, float]:
        """Return the effects of the measure or score `name`, its display unit and that unit's factor."""
        if any(score.name == name and score.is_derived for score in self.protocol.scores):
            effects = self.measures.get(name) or self._compute_score_effects(name)
            return effects, *get_score_unit(self.scores[name])
        effects = self.measures.get(name) or measure_effects(self.prepared, name)
        return effects, *get_display_unit(effects.measure, effects.prepared.declaration)


def link_baselines(tasks: Iterable[TaskData]) -> dict[str, TaskData]:
    """Return `tasks` by name, each with its `baseline`."""
    named = {data.protocol.task_name: data for data in tasks}
    return {
        name: replace(data, baseline=named[task])
        if (task := data.protocol.sections.analysis.change_from)
        else data
        for name, data in named.items()
    }


@dataclass(frozen=True, eq=False)
class StudyTests:
    """The tests of one simulated study. A test that cannot be computed counts as not significant.

    Each result has the `tests` as (name, kind, estimate, p), the `unit` of the estimates, the `contrasted`
    factors, and any `problems`. It has `lacks_factors` if no study of the design can have a test.
    """

    battery: Battery
    tasks: Mapping[str, TaskData]
    alpha: float

    def test_measure(self, task: str, name: str) -> dict[str, Any]:
        """Run the tests of the measure `name` of `task`."""
        result = {"tests": [], "unit": "", "contrasted": [], "problems": (problems := [])}
        try:
            effects, result["unit"], scale = self.tasks[task].get_effects(name)
            problems += [
                f"The tests do without this. {reason}" for reason in effects.prepared.skipped.values()
            ]
            scaled_tests = effects.tests.assign(estimate=scale * effects.tests["estimate"])
            result["tests"] = scaled_tests[["test", "kind", "estimate", "p"]].to_numpy().tolist()
            result["tests"] += self._test_hypotheses(task, name, effects, scale)
            result["contrasted"] = [contrast.contrast.factor for contrast in effects.contrasts]
            if not result["tests"] and not effects.factors:
                result["lacks_factors"] = True
                problems.append(
                    f"{name} has no test, because each subject has one value of it and the design has no "
                    "further factor with two levels. Add one to design.factors, or choose another --measure."
                )
            elif effects.tests["p"].isna().any() or (effects.factors and effects.terms.empty):
                problems.append("A test had too few subjects or no variance, which counts as no effect.")
        except InputError as error:
            problems.append(str(error))
        return result

    def test_correlations(self) -> dict[str, Any]:
        """Run the test of each correlation. Only a confirmatory one is corrected."""
        results = [result for _, result in self._correlations if not isinstance(result, str)]
        confirmatory = [result for result in results if result.planned.confirmatory]
        if confirmatory and self._settings.correction == "holm":
            others, _ = evaluate_task_hypotheses(self._hypotheses, self._measures, self._settings)
            confirmatory = correct_correlations(confirmatory, [other.row for other in others])
        tests = [
            [_format_correlation(result), "correlation", result.row["r"], _get_p(result)]
            for result in [*confirmatory, *(result for result in results if not result.planned.confirmatory)]
        ]
        problems = [result for _, result in self._correlations if isinstance(result, str)]
        return {"tests": tests, "unit": "", "contrasted": [], "problems": problems}

    @property
    def _settings(self) -> AnalysisSettings:
        return self.battery.first_task.sections.analysis

    @property
    def _measures(self) -> dict[str, dict[str, Effects]]:
        return {name: data.measures for name, data in self.tasks.items()}

    @cached_property
    def _hypotheses(self) -> list[Hypothesis]:
        if not self.battery.has_tasks:
            return select_hypotheses(self._settings, next(iter(self._measures.values())).values())
        settings = {name: task.sections.analysis for name, task in self.battery.tasks.items()}
        return select_task_hypotheses(self.battery.hypotheses, self._measures, settings)

    @cached_property
    def _correlations(self) -> list[tuple[PlannedCorrelation, CorrelationResult | str]]:
        groups = tabulate_groups(data.prepared for data in self.tasks.values())
        labels = next(iter(self.tasks.values())).trials["subject"].unique()
        orders = pd.DataFrame([self.battery.get_order_metadata(int(label)) for label in labels], labels)
        scores = {name: data.scores for name, data in self.tasks.items()}
        return evaluate_correlations(self._settings.correlations, scores, pd.concat([groups, orders], axis=1))

    def _test_hypotheses(self, task: str, name: str, effects: Effects, scale: float) -> list[list[Any]]:
        """Return the tests of the hypotheses about one measure, unless they would only repeat a contrast."""
        settings, hypotheses = self._settings, self._hypotheses
        correlation_count = sum(planned.confirmatory for planned in settings.correlations or ())
        count = len(hypotheses) + correlation_count if settings.correction == "holm" else 1
        if count < 2 and not self.battery.tasks[task].sections.analysis.hypotheses:
            return []
        results, _ = evaluate_task_hypotheses(hypotheses, {task: {name: effects}}, settings)
        # The other tests can change a verdict only between Bonferroni's level and alpha.
        if any(self.alpha / count <= result.row["p"] < self.alpha for result in results):
            other_rows = [
                result.row
                for planned, result in (self._correlations if correlation_count else ())
                if planned.confirmatory and not isinstance(result, str)
            ]
            results, _ = evaluate_task_hypotheses(hypotheses, self._measures, settings, other_rows)
        return [
            [
                f"H{result.number}" + " after correction" * (count > 1),
                "hypothesis",
                scale * result.test.row.get("mean", math.nan),
                _get_p(result),
            ]
            for result in results
            if (result.hypothesis.task or task, result.hypothesis.measure) == (task, name)
        ]


def _get_p(result: HypothesisResult[Effects] | CorrelationResult) -> float:
    """Return the corrected p value of a hypothesis, or 1 if the effect has the unexpected direction."""
    return result.row.get("p_adjusted", result.row["p"]) if result.is_as_expected else 1.0


def _format_correlation(result: CorrelationResult) -> str:
    names = (make_column_name(reference.score, reference.where) for reference in result.planned.scores)
    return " with ".join(names) + " (hypothesis, after any correction)" * result.planned.confirmatory
