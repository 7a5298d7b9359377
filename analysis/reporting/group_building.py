"""Construction of a report's groups from its data sets and the overrides of their analysis."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...dataset.reader import Dataset
from ...dataset.sharing.columns import list_analysis_columns
from ...dataset.sharing.settings import is_generic_title
from ...dataset.sharing.view import SharedDataset, assign_report_labels, share_dataset
from ...support.errors import InputError, format_suggestion
from ..figures.style import GROUP_COLORS, LevelColors
from .group_settings import MEASURE_KEYS, check_excluded_labels, resolve_analysis, translate_exclusions
from .groups import Group, SubjectSample
from .worker import Worker

_GROUP_LABELS = {"human": "People", "agent": "Agents", "demo": "Demo"}


def build_groups(
    datasets: Sequence[Dataset],
    overrides: Mapping[str, Any],
    task_overrides: Mapping[str, Mapping[str, Any]] | None = None,
    task: str | None = None,
    worker: Worker | None = None,
) -> list[Group]:
    """Build the groups of `datasets`. Human groups come first, as the reference for comparisons.

    Args:
        datasets: The data sets, with all their tasks. Each gives one group for each kind of subject and task.
        overrides: Overrides of the `analysis` section of each task that they fit.
        task_overrides: Further overrides, by task name.
        task: The only task whose groups are returned. Each sample still has the groups of all its tasks.
        worker: The second process, if there is one.
    """
    task_overrides = task_overrides or {}
    _check_task_names(datasets, [*task_overrides, *filter(None, [task])])
    analyses = {id(dataset): resolve_analysis(dataset, overrides, task_overrides) for dataset in datasets}
    columns = {
        name
        for analysis in analyses.values()
        for settings in analysis.settings_by_task.values()
        for name in list_analysis_columns(settings.model_dump())
    }
    subject_labels = assign_report_labels(datasets)
    views = [(share_dataset(dataset, subject_labels, columns), analyses[id(dataset)]) for dataset in datasets]
    task_views = {id(view): _load_tasks(view) for view, _ in views}
    check_excluded_labels([view for view, _ in views], overrides)
    sources = [
        (view, analysis, kind) for view, analysis in views for kind in view.participants["kind"].unique()
    ]
    sources.sort(key=lambda source: source[2] != "human")
    labels = _list_sample_labels([(view.source, kind) for view, _, kind in sources])
    level_colors = LevelColors()
    groups = []
    for (view, analysis, kind), label, color in zip(sources, labels, itertools.cycle(GROUP_COLORS)):
        sample = SubjectSample(
            view,
            kind,
            label,
            analysis.hypotheses,
            selected_task=task if view.study.tasks else None,
            worker=worker,
        )
        groups += [
            Group(sample, task_view, translate_exclusions(settings, view), level_colors, color)
            for task_view, settings in zip(
                task_views[id(view)], analysis.settings_by_task.values(), strict=True
            )
            if (task_view.participants["kind"] == kind).any()
        ]
    groups = [_link_yoke_source(group, groups) for group in groups]
    for group in groups:
        group.sample.groups.append(group)
    _check_overrides_applied(groups, overrides)
    for name, values in task_overrides.items():
        _check_overrides_applied([group for group in groups if group.task_label == name], values)
    return _select_groups(groups, task) if task else groups


def _check_task_names(datasets: Sequence[Dataset], names: Sequence[str]) -> None:
    known_names = dict.fromkeys(name for dataset in datasets for name in dataset.tasks)
    for name in names:
        if name not in known_names:
            raise InputError(f"These data have no task '{name}'. {format_suggestion(name, known_names)}")


def _load_tasks(dataset: SharedDataset) -> list[SharedDataset]:
    """Return the view of each task. Its trials are loaded here, so a corrupt table aborts the report."""
    views = [dataset.select_task(name) for name in dataset.tasks]
    if not sum(len(view.source.trials) for view in views):
        raise InputError(f"{dataset.path} has no trials yet.")
    return views


def _list_sample_labels(sources: Sequence[tuple[Dataset, str]]) -> list[str]:
    """Return a distinct label for each pair of a data set and a kind of subject."""
    kind_counts = Counter(kind for _, kind in sources)
    label_counts = Counter[str]()
    labels = []
    for dataset, kind in sources:
        label, directory_name = _GROUP_LABELS[kind], dataset.path.resolve().name
        if kind_counts[kind] > 1 and is_generic_title(directory_name, dataset.study):
            label += f" ({directory_name})"
        label_counts[label] += 1
        if label_counts[label] > 1 or (kind_counts[kind] > 1 and label == _GROUP_LABELS[kind]):
            label += f" {label_counts[label]}"
        labels.append(label)
    return labels


def _select_groups(groups: Sequence[Group], task: str) -> list[Group]:
    """Return the groups of `task`, and those of other data sets of one `paradigm` that compare with them."""
    if not (named := [group for group in groups if group.task_label == task]):
        raise InputError(f"No subject has trials of the task '{task}' yet.")
    return [
        group
        for group in groups
        if group in named or (not group.task and any(map(group.is_comparable, named)))
    ]


def _link_yoke_source(group: Group, groups: Sequence[Group]) -> Group:
    candidates = (
        other
        for other in groups
        if other.sample is not group.sample and group.is_comparable(other) and group.match_twins(other)
    )
    return replace(group, yoke_source=next(candidates, None))


def _check_overrides_applied(groups: Sequence[Group], overrides: Mapping[str, Any]) -> None:
    """Raise InputError if a setting in `overrides` cannot be applied to any of `groups`."""
    measures = {measure.column for group in groups for measure in group.prepared.declaration.measures}
    for key in MEASURE_KEYS if groups else ():
        for column in overrides.get(key, {}).keys() - measures:
            raise InputError(
                f"analysis.{key}.{column}: unknown measure. {format_suggestion(column, sorted(measures))}"
            )
    requested = {*overrides}
    if overrides.get("exclusions", {}).get("non_responders"):
        requested.add("responders")
    for (key, name), message in groups[0].prepared.skipped.items() if groups else ():
        if key in requested and all((key, name) in group.prepared.skipped for group in groups):
            raise InputError(message)
