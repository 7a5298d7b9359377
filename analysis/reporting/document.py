"""The named and numbered items of all sections, from which the page and results.json are built."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, zip_longest
from typing import Any, Generic

from ... import __version__
from ...dataset.reader import hash_trials
from ...support.text_formatting import format_count, format_list, lowercase_first
from ..result import to_jsonable
from .apa_format import strip_markup
from .content import Figure, Finding, Item, ItemT, Method, Omission, ReportWarning, Summary, Table, Topic
from .groups import Group, SubjectSample
from .scopes import Scope
from .tables import FormattedColumn, format_columns

RESULTS_VERSION = 1
_PARTS = ("results", "quality", "methods", "exported", "files")
_PAPER_LIMITS = {Table: 4, Figure: 3}
"""Further tables and figures move from the paper to the supplement, unless they are a task's first."""
TASK_TOPICS: tuple[Topic, ...] = ("design", "procedure")
"""The topics of the methods that each of several tasks has under its own heading."""


@dataclass(frozen=True)
class ReportEntry(Generic[ItemT]):
    """An item with its scope, section, name and number in the report."""

    scope: Scope
    section: str
    section_order: int
    item: ItemT
    name: str = ""
    """The unique, file-safe name of a table or figure."""
    number: str = ""
    """The number of a table or figure: such as `2` in the paper, and `S2` in the supplement."""

    @property
    def in_paper(self) -> bool:
        """Whether this is a finding, table or figure of the paper."""
        return self.number.isdigit() if self.name else getattr(self.item, "in_paper", False)

    @property
    def caption(self) -> str:
        """The item type and number, such as `Table 2`."""
        return f"{type(self.item).__name__} {self.number}"

    @property
    def title(self) -> str:
        """The title of a table or figure, prefixed with the label of its scope."""
        title = getattr(self.item, "title", "")
        return f"{self.scope.label}: {title}" if self.scope.label else title

    @property
    def note(self) -> str:
        """The note of a table or figure, prefixed with the watermark for simulated or demo data."""
        note = getattr(self.item, "note", "")
        return f"{self.scope.watermark}. {note}".strip() if self.scope.watermark else note

    @cached_property
    def columns(self) -> list[FormattedColumn]:
        """The columns of a table, formatted for display."""
        assert isinstance(self.item, Table)
        return format_columns(self.item, self.scope.groups[0].names.headers)


class Document:
    """The ordered entries of one report."""

    def __init__(self, groups: Sequence[Group], items: Iterable[tuple[Scope, str, int, Item]]) -> None:
        self.groups = groups
        self.samples = list(dict.fromkeys(group.sample for group in groups))
        self.has_tasks = any(group.task for group in groups)
        unique_entries = _merge_duplicate_entries(dict.fromkeys(ReportEntry(*fields) for fields in items))
        unique_entries = sorted(_merge_across_tasks(unique_entries), key=_get_sort_key)
        paper_entries = self._select_exhibits(unique_entries)
        self.entries: list[ReportEntry[Any]] = []
        counts = Counter[tuple[str, str]]()
        used_names = set()
        for entry in unique_entries:
            if isinstance(entry.item, Table | Figure):
                kind = type(entry.item).__name__
                prefix = "" if entry in paper_entries else "S"
                counts[kind, prefix] += 1
                name = _to_file_stem(
                    " ".join([entry.scope.sample_label, *entry.scope.tasks, entry.item.name])
                )
                while (kind, name) in used_names:
                    name += f"-{counts[kind, prefix]}"
                used_names.add((kind, name))
                entry = replace(entry, name=name, number=f"{prefix}{counts[kind, prefix]}")
            self.entries.append(entry)

    def _select_exhibits(self, entries: Sequence[ReportEntry[Any]]) -> list[ReportEntry[Any]]:
        """Return the paper's tables and figures, taken in turn from each task and from their relations."""
        selected = []
        replacements = {
            (entry.scope, Figure, entry.item.replaces): entry
            for entry in entries
            if isinstance(entry.item, Figure) and entry.item.in_paper
        }
        for kind, limit in _PAPER_LIMITS.items():
            queues = defaultdict(list)
            for entry in entries:
                if isinstance(entry.item, kind) and entry.item.in_paper:
                    queue = queues[entry.scope.tasks, entry.scope.role == "relation"]
                    if (shown := replacements.get((entry.scope, kind, entry.item.name), entry)) not in queue:
                        queue.append(shown)
            for queue in queues.values() if self.has_tasks else ():
                queue.sort(key=_get_measure_rank)
            in_turn = filter(None, chain.from_iterable(zip_longest(*queues.values())))
            selected += islice(in_turn, max(limit, len(queues)))
        return selected

    @property
    def title(self) -> str:
        """The name of all data sets if it has several words, and otherwise the titles of the tasks."""
        name, *other_names = {_get_study_name(sample) for sample in self.samples}
        # The name of a run may have a second word that a sweep appended.
        studies = (sample.dataset.study for sample in self.samples)
        if (
            " " in name
            and not other_names
            and all(item.has_title or item.origin != "run" for item in studies)
        ):
            return name
        return "; ".join(dict.fromkeys(group.declaration.title for group in self.groups))

    def format_sample_details(self, sample: SubjectSample) -> list[str]:
        """Return the data set name, subject count, task count and trial count of `sample` as text."""
        study, name = sample.dataset.study, _get_study_name(sample)
        if name == self.title:
            name = "" if study.tasks else study.declaration.title
        if len(self.samples) > 1:
            name = ": ".join(filter(None, [sample.label, name]))
        subjects = sample.format_subject_count(len(sample.subjects))
        if (analyzed_count := len(sample.analyzed_subjects)) < len(sample.subjects):
            subjects += f" ({analyzed_count:,} analysed)"
        tasks = format_count(len(study.tasks), "task") if study.tasks else ""
        if sample.selected_task:
            tasks = f"“{sample.selected_task}”, one of {tasks}"
        trials = format_count(sum(len(group.trials) for group in sample.reported_groups), "trial")
        return [text for text in (name, subjects, tasks, trials) if text and text != self.title]

    def get_entries(self, item_type: type[ItemT]) -> list[ReportEntry[ItemT]]:
        """Return the entries whose item is an instance of `item_type`."""
        return [entry for entry in self.entries if isinstance(entry.item, item_type)]

    def get_tables(self, *parts: str) -> list[ReportEntry[Table]]:
        """Return the tables that belong to `parts` of the page."""
        return [entry for entry in self.get_entries(Table) if entry.item.part in parts]

    def get_sources(self, finding: Finding) -> list[ReportEntry[Any]]:
        """Return the figures and tables that `finding` cites, those of the paper first."""
        entries = [*self.get_entries(Figure), *self.get_entries(Table)]
        return sorted(
            (entry for entry in entries if entry.item in finding.sources),
            key=lambda entry: not entry.in_paper,
        )

    def build_results(self) -> dict[str, Any]:
        """Build the content of results.json."""

        def serialize_entry(entry: ReportEntry[Any], *fields: str) -> dict[str, Any]:
            texts = {name: strip_markup(getattr(entry.item, name)).replace("\u00a0", " ") for name in fields}
            tasks = {"tasks": list(entry.scope.tasks)} if self.has_tasks else {}
            return {"groups": [sample.label for sample in entry.scope.samples], **tasks, **texts}

        def list_cited_tables(finding: Finding) -> list[str]:
            return [entry.name for entry in self.get_sources(finding) if isinstance(entry.item, Table)]

        return {
            "format_version": RESULTS_VERSION,
            "yokelab": __version__,
            "groups": [
                {
                    "label": group.label,
                    "dataset": group.dataset.study.name,
                    "task": group.declaration.task,
                    **({"task_name": group.task_label} if self.has_tasks else {}),
                    "kind": group.kind,
                    "subjects": len(group.subjects),
                    "analysed_subjects": len(group.analyzed_subjects),
                    "trials_hash": hash_trials(group.dataset.trials),
                    "analysis": group.settings.model_dump(mode="json"),
                }
                for group in self.groups
            ],
            "summary": [
                {**serialize_entry(entry, "text"), "confirmatory": entry.item.is_confirmatory}
                for entry in self.get_entries(Summary)
            ],
            "findings": [
                {
                    **serialize_entry(entry, "text"),
                    "headline": entry.in_paper,
                    "confirmatory": entry.item.is_confirmatory,
                    "tables": list_cited_tables(entry.item),
                }
                for entry in self.get_entries(Finding)
            ],
            "tables": {
                entry.name: {**serialize_entry(entry, "title", "note"), "rows": to_jsonable(entry.item.rows)}
                for entry in self.get_tables("results", "quality", "methods", "exported")
            },
            "figures": {
                entry.name: serialize_entry(entry, "title", "note") for entry in self.get_entries(Figure)
            },
            "warnings": [serialize_entry(entry, "text") for entry in self.get_entries(ReportWarning)],
            "left_out": [serialize_entry(entry, "what", "reason") for entry in self.get_entries(Omission)],
            "methods": [serialize_entry(entry, "text") for entry in self.get_entries(Method)],
        }


def _get_study_name(sample: SubjectSample) -> str:
    """Return the shared name of the data set, or an empty string if it only lists the titles of its tasks."""
    study = sample.dataset.study
    return "" if study.tasks and study.name == study.declaration.title else study.name


def _get_sort_key(entry: ReportEntry[Any]) -> tuple[int, bool]:
    """Sort items by their part, and the statements about hypotheses before all others."""
    is_confirmatory = getattr(entry.item, "is_confirmatory", False)
    return _PARTS.index(getattr(entry.item, "part", "results")), not is_confirmatory


def _get_measure_rank(entry: ReportEntry[Any]) -> float:
    """Rank an item by the measure in its name: that of a hypothesis first, then as declared."""
    if isinstance(entry.item, Table):  # A task's table of means comes first, and has all its measures.
        return 0
    group = entry.scope.groups[0]
    names = [*(result.hypothesis.measure for result in group.hypothesis_results[0]), *group.outcomes]
    return next((rank for rank, name in enumerate(names) if name in entry.item.name.split("-")), math.inf)


def _merge_across_tasks(entries: Iterable[ReportEntry[Any]]) -> list[ReportEntry[Any]]:
    """Return `entries`, with one entry for each method, warning or omission that several tasks have."""
    merged: dict[Any, ReportEntry[Any]] = {}
    for entry in entries:
        key, scope = entry, entry.scope
        is_mergeable = isinstance(entry.item, Method | ReportWarning | Omission)
        if is_mergeable and scope.tasks and getattr(entry.item, "topic", None) not in TASK_TOPICS:
            key = (scope.samples, entry.item)
            if earlier := merged.pop(key, None):
                scope = replace(scope, tasks=tuple(dict.fromkeys([*earlier.scope.tasks, *scope.tasks])))
        merged[key] = replace(entry, scope=scope)
    return list(merged.values())


def _merge_duplicate_entries(entries: Iterable[ReportEntry[Any]]) -> list[ReportEntry[Any]]:
    """Return `entries`, with identical methods or warnings of several measures merged into one."""
    measure_labels = defaultdict(list)
    merged = {}
    for entry in entries:
        if isinstance(entry.item, Method | ReportWarning) and entry.item.measure_label:
            key = (entry.scope, entry.item.text, getattr(entry.item, "topic", None))
            measure_labels[key].append(entry.item.measure_label)
            text = f"For {format_list(measure_labels[key])}, {lowercase_first(entry.item.text)}"
            if isinstance(entry.item, Method) and _has_all_measures(entry.scope, measure_labels[key]):
                text = entry.item.text
            merged.pop(key, None)  # A sentence follows those of each measure to which it refers.
            merged[key] = replace(entry, item=replace(entry.item, text=text, measure_label=""))
        else:
            merged[entry] = entry
    return list(merged.values())


def _has_all_measures(scope: Scope, labels: Sequence[str]) -> bool:
    outcomes = scope.groups[0].analyzed_measures.values()
    return {lowercase_first(outcome.label) for outcome in outcomes} <= {*labels}


def _to_file_stem(text: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", text.lower())[-100:].strip("-") or "unnamed"
