"""The order of the paper and of the supplement. The page and the Word files render the same blocks."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

from ...support.text_formatting import capitalize_first, format_count, format_list
from .content import Figure, Finding, ItemT, Method, Omission, ReportWarning, Summary, Table, Topic
from .document import TASK_TOPICS, Document, ReportEntry
from .references import list_references
from .scopes import ALL_TASKS, Scope


@dataclass(frozen=True)
class Heading:
    """The heading of a section (`level` 1) or of a subsection (`level` 2 or 3)."""

    text: str
    level: int = 2
    anchor: str = ""


@dataclass(frozen=True)
class Paragraph:
    """A paragraph, with the figures and tables that it cites."""

    text: str
    sources: Sequence[ReportEntry[Any]] = ()
    style: Literal["body", "item", "reference"] = "body"


Block = Heading | Paragraph | ReportEntry[Any]


def _add_prefix(label: str, text: str) -> str:
    return f"{label}. {text}" if label else text


def _add_scope_prefix(entry: ReportEntry[Any], text: str) -> str:
    return _add_prefix(entry.scope.label, text)


def _add_heading(heading: Heading, blocks: Iterable[Block]) -> list[Block]:
    """Return `blocks` after `heading`, or nothing if there are no blocks."""
    content = list(blocks)
    return [heading, *content] if content else []


def list_summary(document: Document) -> list[str]:
    """Return the plain sentences that open the page: those of the hypotheses, and then the others."""
    entries = document.get_entries(Summary)
    if document.has_tasks:
        entries.sort(key=lambda entry: _get_hypothesis_key(document, entry))
    return [
        _add_scope_prefix(
            entry, entry.item.text if entry.item.is_confirmatory else f"Exploratory: {entry.item.text}"
        )
        for entry in entries
    ]


def _get_hypothesis_key(document: Document, entry: ReportEntry[Any]) -> tuple[float, ...]:
    """Sort hypotheses first, by their sample and number, which need not follow the order of the tasks."""
    match = entry.item.is_confirmatory and re.match(r"H(\d+)", entry.item.text)
    return (document.samples.index(entry.scope.samples[0]), int(match[1])) if match else (math.inf,)


def format_notice(document: Document) -> str:
    """Return the number of warnings and omissions, such as `2 warnings and 1 omitted result`."""
    nouns = {ReportWarning: "warning", Omission: "omitted result"}
    counts = {noun: len(document.get_entries(item_type)) for item_type, noun in nouns.items()}
    return format_list(format_count(count, noun) for noun, count in counts.items() if count)


def _make_task_heading(scope: Scope, level: int = 2) -> Heading:
    """Return the heading of the task of `scope`, or of the results that belong to no single task."""
    if not scope.tasks:
        return Heading("Across tasks" if scope.role == "relation" else "Tasks without data", level)
    title = next(
        group for group in reversed(scope.groups) if group.task_label in scope.tasks
    ).declaration.title
    return Heading(f"{capitalize_first(scope.task_label)}: {title}", level)


def _split_by_task(
    document: Document, entries: Iterable[ReportEntry[ItemT]]
) -> list[list[ReportEntry[ItemT]]]:
    """Return the `entries` of each task in the protocol's order, followed by those of no single task."""
    names = (name for sample in document.samples for name in sample.dataset.tasks)
    parts: dict[Any, list[ReportEntry[ItemT]]] = {(name,): [] for name in names}
    for entry in entries:
        parts.setdefault(entry.scope.tasks or entry.scope.role, []).append(entry)
    return list(filter(None, parts.values()))


def list_results(document: Document) -> list[Block]:
    """Return the paper's results: all hypotheses, and then the exploratory findings of each task."""

    def make_paragraph(entry: ReportEntry[Finding]) -> Paragraph:
        label = entry.scope.label if entry.item.is_confirmatory else entry.scope.sample_label
        return Paragraph(_add_prefix(label, entry.item.text), document.get_sources(entry.item))

    entries = [entry for entry in document.get_entries(Finding) if entry.in_paper]
    hypotheses = [entry for entry in entries if entry.item.is_confirmatory]
    hypotheses.sort(key=lambda entry: _get_hypothesis_key(document, entry))
    others = [entry for entry in entries if not entry.item.is_confirmatory]
    exploratory: Iterable[Block] = map(make_paragraph, others)
    if document.has_tasks:
        exploratory = (
            block
            for members in _split_by_task(document, others)
            for block in (_make_task_heading(members[0].scope, 3), *map(make_paragraph, members))
        )
    blocks = [
        *_add_heading(Heading("Hypotheses"), map(make_paragraph, hypotheses)),
        *_add_heading(Heading("Exploratory analyses"), exploratory),
    ]
    return [Heading("Results", 1, "results"), *(blocks or [Paragraph("These data give no findings.")])]


def list_exhibits(document: Document) -> list[Block]:
    """Return the paper's figures and tables."""
    entries = [*document.get_entries(Figure), *document.get_entries(Table)]
    return [entry for entry in entries if entry.in_paper]


def _select_methods(document: Document, *topics: Topic) -> list[ReportEntry[Method]]:
    entries = [entry for entry in document.get_entries(Method) if entry.item.topic in topics]
    # One paragraph may have sentences of the sample, of its tasks and of their relations.
    return sorted(entries, key=lambda entry: entry.section_order) if document.has_tasks else entries


def _iter_sample_texts(
    entries: Sequence[ReportEntry[Method]], sample_count: int
) -> Iterator[tuple[str, str]]:
    """Yield the label and the text of each sample. The sentences that all samples share come once."""
    texts: dict[str, list[str]] = {}
    for entry in sorted(entries, key=lambda entry: entry.scope.is_comparison):
        texts.setdefault(entry.scope.sample_label, []).append(entry.item.text)
    all_texts = [text for scope_texts in texts.values() for text in dict.fromkeys(scope_texts)]
    shared = [text for text in dict.fromkeys(all_texts) if all_texts.count(text) >= sample_count > 1]
    if entries and entries[0].item.topic == "participants":
        shared = []  # A shared sample size would be read as the total.
    for label, scope_texts in {"": shared, **texts}.items():
        if own_texts := [text for text in scope_texts if not label or text not in shared]:
            yield label, " ".join(own_texts)


def _iter_method_paragraphs(
    document: Document, entries: Iterable[ReportEntry[Method]]
) -> Iterator[Paragraph]:
    """Yield one paragraph for each sample and set of tasks, beginning with what holds for all tasks."""
    parts: dict[str, list[ReportEntry[Method]]] = {"": []}
    for entry in entries:
        # A count of exclusions that all tasks share would be read as the total.
        is_general = entry.scope.has_all_tasks and entry.item.topic != "exclusions"
        is_general |= all(len(sample.reported_tasks) == 1 for sample in document.samples)
        parts.setdefault("" if is_general else entry.scope.task_label, []).append(entry)
    for task_label in sorted(parts, key=lambda label: (bool(label), label != ALL_TASKS)):
        for label, text in _iter_sample_texts(parts[task_label], len(document.samples)):
            yield Paragraph(_add_prefix(capitalize_first(", ".join(filter(None, [label, task_label]))), text))


def _iter_task_methods(document: Document) -> Iterator[Block]:
    """Yield each task's design and procedure under its heading. A repeated text refers to its first task."""
    first_labels: dict[tuple[Topic, tuple[tuple[str, str], ...]], str] = {}
    entries = [entry for entry in _select_methods(document, *TASK_TOPICS) if entry.scope.tasks]
    for members in _split_by_task(document, entries):
        scope, sample_count = members[0].scope, len(document.samples)
        yield _make_task_heading(scope)
        repeated_topics: dict[str, list[str]] = {}
        for topic in TASK_TOPICS:
            texts = tuple(
                _iter_sample_texts([item for item in members if item.item.topic == topic], sample_count)
            )
            first_label = first_labels.setdefault((topic, texts), scope.task_label)
            if texts and first_label != scope.task_label:
                repeated_topics.setdefault(first_label, []).append(topic)
            else:
                yield from (Paragraph(_add_prefix(label, text)) for label, text in texts)
        for label, topics in repeated_topics.items():
            verb = "were" if len(topics) > 1 else "was"
            yield Paragraph(f"The {format_list(topics)} {verb} as described for the {label}.")


def list_methods(document: Document) -> list[Block]:
    """Return the paper's methods, with one paragraph for each topic."""

    def iter_paragraphs(*topics: Topic) -> Iterator[Paragraph]:
        entries = _select_methods(document, *topics)
        general = (item for item in entries if not (item.scope.tasks and item.item.topic in TASK_TOPICS))
        return _iter_method_paragraphs(document, general)

    procedure = [*iter_paragraphs("design"), *iter_paragraphs("procedure", "apparatus")]
    blocks = [
        *_add_heading(Heading("Sample"), iter_paragraphs("participants")),
        *_add_heading(Heading("Session" if document.has_tasks else "Design and procedure"), procedure),
        *_iter_task_methods(document),
        *_add_heading(
            Heading("Data analysis"), [*iter_paragraphs("exclusions"), *iter_paragraphs("analysis")]
        ),
    ]
    return _add_heading(Heading("Method", 1, "methods"), blocks)


def list_reference_blocks(blocks: Iterable[Block], anchor: str) -> list[Block]:
    """Return the reference list of the works that `blocks` cite."""
    texts = (block.note if isinstance(block, ReportEntry) else block.text for block in blocks)
    references = (Paragraph(text, style="reference") for text in list_references(texts))
    return _add_heading(Heading("References", 1, anchor), references)


def list_supplement(document: Document) -> list[Block]:
    """Return everything that is not in the paper, beginning with the warnings."""
    warnings = [_add_scope_prefix(entry, entry.item.text) for entry in document.get_entries(ReportWarning)]
    omissions = [
        _add_scope_prefix(entry, f"{entry.item.what}: {entry.item.reason}")
        for entry in document.get_entries(Omission)
    ]
    blocks: list[Block] = [Heading("Warnings", 1, "warnings")]
    blocks += [Paragraph(text, style="item") for text in warnings or ["No model or check gave a warning."]]
    blocks += _add_heading(Heading("Omitted results"), (Paragraph(text, style="item") for text in omissions))
    blocks += _add_heading(
        Heading("Further exploratory results", 1, "further"), _iter_sections(document, "results")
    )
    blocks += _add_heading(Heading("Data quality", 1, "quality"), _iter_sections(document, "quality"))
    details = [
        *_iter_method_paragraphs(document, _select_methods(document, "details")),
        *document.get_tables("methods"),
    ]
    blocks += _add_heading(Heading("Further methods", 1, "details"), details)
    return [*blocks, *list_reference_blocks(blocks, "further-references")]


def _iter_sections(document: Document, part: str) -> Iterator[Block]:
    """Yield the supplement's findings, figures and tables of `part`, under the title of their section."""
    entries = [
        entry
        for entry in document.entries
        if isinstance(entry.item, Finding | Figure | Table) and not entry.in_paper and entry.item.part == part
    ]
    for (scope, section), members in groupby(entries, lambda entry: (entry.scope, entry.section)):
        yield Heading(f"{scope.label}: {section}" if scope.label else section)
        for entry in sorted(members, key=lambda entry: not isinstance(entry.item, Finding)):
            is_finding = isinstance(entry.item, Finding)
            yield Paragraph(entry.item.text, document.get_sources(entry.item)) if is_finding else entry


def format_citations(entries: Sequence[ReportEntry[Any]]) -> str:
    """Format references to `entries`, such as `Figure 1; Tables 2 and S4`."""
    parts = []
    for kind in (Figure, Table):
        if numbers := [entry.number for entry in entries if isinstance(entry.item, kind)]:
            parts.append(f"{kind.__name__}{'s' if len(numbers) > 1 else ''} {format_list(numbers)}")
    return "; ".join(parts)
