"""The steps of a report: loading its data sets, running its sections, and writing its files."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from ...dataset.reader import Dataset, load, open_all_tasks
from ...numerics.threads import limit_blas_threads
from ...support.errors import InputError, ProtocolWarning
from ...support.gc_tuning import defer_gc
from ...support.output_directory import open_result
from ...support.plausible_range import iter_range_warnings
from ...support.progress import show_progress_bar
from ..inputs import require_choice, to_name_list
from ..result import to_jsonable
from .content import Figure, Item, Omission, Table, catch_omission
from .document import Document
from .drawing import DOTS_PER_INCH, render_figure
from .group_building import build_groups
from .groups import Group, SubjectSample
from .page import PAGE_FILE, WORD_FILE, encode_remaining_files, encode_text_files
from .scopes import Role, Scope, list_scopes
from .sections import load_sections
from .tables import encode_csv
from .worker import Task, Worker, collect_results

DatasetSource = str | Path | Dataset
_WORD_DOTS_PER_INCH = 160
"""The resolution of the figures in the Word file, unless PNG files are requested."""


@dataclass(frozen=True, eq=False)
class Report:
    """A report that has been written."""

    path: Path
    """The path of report.html. The other files are in the same directory."""
    results: Mapping[str, Any] = field(repr=False)
    """The content of results.json."""

    def __str__(self) -> str:
        notices = [
            f"Left out{f' of {tasks}' if (tasks := ', '.join(item.get('tasks', ()))) else ''}: "
            f"{item['what']}. {item['reason']}"
            for item in self.results["left_out"]
        ]
        return "\n".join([*notices, f"Word file: {self.path.with_name(WORD_FILE)}", f"Report: {self.path}"])


def write_report(
    worker: Worker,
    datasets: DatasetSource | Iterable[DatasetSource],
    out: str | Path | None,
    overrides: Mapping[str, Any],
    task_overrides: Mapping[str, Mapping[str, Any]],
    task: str | None,
    figures: Sequence[str],
    progress: bool,
) -> Report:
    """Write a report with the help of `worker`. `report` describes the other arguments."""
    sources = [datasets] if isinstance(datasets, DatasetSource) else list(datasets)
    loaded = [source if isinstance(source, Dataset) else load(source) for source in sources]
    if not loaded:
        raise InputError("`datasets` is empty, but a report needs at least one data set.")
    selected_tasks = {task, *(item.study.task for item in sources if isinstance(item, Dataset))} - {None}
    if len(selected_tasks) > 1:
        raise InputError("`task` and `datasets` select different tasks, but a report has one task or all.")
    task = next(iter(selected_tasks), None)
    loaded = [open_all_tasks(dataset) for dataset in loaded]
    if len({dataset.path.resolve() for dataset in loaded}) < len(loaded):
        raise InputError(
            "`datasets` lists the same data set twice, and it cannot be compared with itself: "
            f"{', '.join(str(dataset.path) for dataset in loaded)}."
        )
    formats = list(dict.fromkeys(["svg", *(format_name.lower() for format_name in to_name_list(figures))]))
    for format_name in formats:
        require_choice("A figure format", format_name, DOTS_PER_INCH)
    resolutions = {"png": _WORD_DOTS_PER_INCH} | {
        format_name: DOTS_PER_INCH[format_name] for format_name in formats
    }
    groups = build_groups(loaded, overrides, task_overrides, task, worker)
    _check_overrides(groups, overrides, [group.sample for group in groups])
    for name, values in task_overrides.items():
        task_groups = [group for group in groups if group.task_label == name]
        _check_overrides(task_groups, values, task_groups)
    default_directory = loaded[0].path / "derivatives" / (f"report-{task}" if task else "report")
    identity = {
        "command": "report",
        "datasets": _list_dataset_paths(loaded, out or default_directory),
        "analysis": overrides,
        **({"task_analysis": task_overrides, "task": task} if task_overrides or task else {}),
    }
    sections = load_sections()
    with (
        open_result(out, default_directory, to_jsonable(identity), regenerate=True) as output_directory,
        show_progress_bar("Writing the report", 1, progress) as progress_callback,
        limit_blas_threads(),
        defer_gc(),
    ):
        tasks: dict[Item, Task] = {}

        def submit_item(scope: Scope, item: Item) -> None:
            if isinstance(item, Figure):
                tasks[item] = worker.submit_task(partial(render_figure, item, scope.watermark, resolutions))
            elif isinstance(item, Table) and item.part == "files" and item not in tasks:
                tasks[item] = worker.submit_task(partial(encode_csv, item.rows))

        items = _collect_items(groups, sections, submit_item, progress_callback)
        document = Document(groups, items)
        results = document.build_results()
        files = encode_text_files(document, results)
        output_directory.finish(files | encode_remaining_files(document, collect_results(tasks), formats))
        progress_callback(1)
    return Report(output_directory.path / PAGE_FILE, results)


def _list_dataset_paths(datasets: Sequence[Dataset], out: str | Path) -> list[str]:
    """Return each data set's path, or `.` if it contains `out`, so that both can be moved together."""
    paths = [dataset.path.resolve() for dataset in datasets]
    return ["." if Path(out).resolve().is_relative_to(path) else path.as_posix() for path in paths]


def _check_overrides(
    groups: Sequence[Group], overrides: Mapping[str, Any], owners: Sequence[Group | SubjectSample]
) -> None:
    """Warn about an implausible value in `overrides`, and raise InputError for one that cannot be used.

    `owners` are the samples or the groups whose hypotheses `overrides` may replace.
    """
    if groups and "exclusions" in overrides:
        for message in iter_range_warnings(groups[0].settings, ("analysis",)):
            warnings.warn(message, ProtocolWarning, stacklevel=3)
    _check_models(groups, overrides.get("models", {}))
    if groups and overrides.get("hypotheses"):
        _check_hypotheses([owner.hypothesis_results[1] for owner in owners])


def _check_models(groups: Sequence[Group], formulas: Mapping[str, str]) -> None:
    """Raise InputError if one of the `formulas` requested in this call cannot be fitted."""
    for outcome in (group.outcomes[name] for group in groups for name in formulas if name in group.outcomes):
        try:
            _ = outcome.model
        except InputError as error:
            raise InputError(f"analysis.models.{outcome.column}: {error}") from None


def _check_hypotheses(failure_reasons: Sequence[Mapping[int, str]]) -> None:
    """Raise InputError if the number of a requested hypothesis is in each of `failure_reasons`."""
    first, *others = failure_reasons
    for number, reason in first.items():
        if all(number in failures for failures in others):
            raise InputError(f"analysis.hypotheses, entry {number}: {reason}")


def _collect_items(
    groups: Sequence[Group],
    sections: Sequence[ModuleType],
    submit_item: Callable[[Scope, Item], None],
    progress_callback: Callable[[float], None],
) -> list[tuple[Scope, str, int, Item]]:
    """Return each section's items in report order, and submit each item as soon as it is yielded."""
    roles_by_scope = list_scopes(groups)
    items = {(scope, section): [] for scope in roles_by_scope for section in sections}
    steps = sorted(items, key=lambda step: getattr(step[1], "RUN_ORDER", 0))
    for completed_count, (scope, section) in enumerate(steps, 1):
        for role in roles_by_scope[scope]:
            for item in catch_omission(section.TITLE, _iter_section_items(section, role, scope)):
                if isinstance(item, Omission):  # An error message may name a file.
                    item = replace(item, reason=scope.groups[0].dataset.redact_text(item.reason))
                items[scope, section].append(item)
                submit_item(scope, item)
        progress_callback(0.9 * completed_count / len(steps))
    return [
        (scope, section.TITLE, section.ORDER, item)
        for (scope, section), section_items in items.items()
        for item in section_items
    ]


def _iter_section_items(section: ModuleType, role: Role, scope: Scope) -> Iterator[Item]:
    """Yield the items of the function that `section` may have for `role`."""
    function_name, arguments = {
        "sample": ("describe_sample", scope.samples),
        "group": ("describe_group", scope.groups),
        "comparison": ("compare_groups", scope.groups),
        "relation": ("relate_tasks", [scope.groups]),
    }[role]
    if hasattr(section, function_name):
        yield from getattr(section, function_name)(*arguments)
