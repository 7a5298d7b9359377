"""The view of a dataset from which reports and exports are written."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from ...support.errors import InputError
from ...support.text_formatting import sort_naturally
from ..columns import AGE_COLUMN, MAX_AGE
from ..pseudonyms import is_short_code, read_key
from ..reader import Dataset
from ..recruitment import read_recruitment_ids
from ..study import Study
from ..trial_tables import EVENT_COLUMNS
from .columns import (
    DEMOGRAPHIC_COLUMNS,
    MAX_PLAUSIBLE_AGE,
    is_small_number_column,
    list_task_columns,
    redact_answer,
)
from .record import SharedRecord
from .redaction import PLACEHOLDER, redact_text
from .settings import share_study

_SUBJECT_LIST = re.compile(r"(?<=\bsubject) (\w+)|(?<=\bsubjects) (\w+(?:(?:,? and |, )\w+\b(?! more))*)")


@dataclass(frozen=True, repr=False)
class SharedDataset(Dataset):
    """A dataset that exposes only what may be shared. Create it with `share_dataset`."""

    source: Dataset
    labels: Mapping[str, str] = field(compare=False)
    """The shared label of each stored label."""
    keep: Collection[str] = field(compare=False)
    """The columns that are shared even though they are not on the allowlist."""
    is_export: bool
    """Whether ages are capped, and the slots and the user's columns of `participants.tsv` are omitted."""
    parent: "SharedDataset | None" = field(default=None, compare=False)
    """The view of all tasks, if this is the view of one of several."""

    def select_task(self, name: str | None) -> "SharedDataset":
        """Return the view of the task `name`, as `Dataset.select_task` does."""
        if (source := self.source.select_task(name)) is self.source:
            return self
        study = self.study.studies_by_task[source.study.task_label]
        return replace(self, study=study, source=source, parent=self)

    @cached_property
    def stored_labels(self) -> dict[str, str]:
        """The stored label of each shared label."""
        return {self.labels[label]: label for label in self.source.subjects}

    @cached_property
    def participant_record(self) -> SharedRecord:
        """The shared facts about each participant."""
        return SharedRecord(self.source.participant_record, self.labels, self.keep, self.is_export)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """The trials, with the task's columns, those in `keep`, and any other that has only small numbers."""
        trials, declaration = self.source.trials, self.declaration
        names = {"subject", *list_task_columns(declaration), *self.keep}
        names |= {
            name for name in DEMOGRAPHIC_COLUMNS if name in trials and trials[name].dtype.kind not in "iuf"
        }
        trials = trials.loc[:, [name in names or is_small_number_column(trials[name]) for name in trials]]
        for name, column in declaration.columns.items():
            is_free_text = column.kind in ("text", "level") and not column.levels and name not in self.keep
            if is_free_text and name in trials and self.study.origin != "run":
                answers = {text: redact_answer(text) for text in trials[name].dropna().unique()}
                trials[name] = trials[name].map(answers).astype(trials[name].dtype)
        if self.is_export and AGE_COLUMN in trials and (ages := trials[AGE_COLUMN]).dtype.kind in "iuf":
            trials[AGE_COLUMN] = ages.mask(ages.between(MAX_AGE, MAX_PLAUSIBLE_AGE).fillna(False), MAX_AGE)
        return self._translate_rows(trials)

    @cached_property
    def events(self) -> pd.DataFrame:
        """The events, with only the standard columns."""
        with self._redact_errors():
            events = self.source.events.filter([*self.keys[:-2], *EVENT_COLUMNS])
        return self._translate_rows(events)

    def traces(
        self, recording: str, subjects: Iterable[str] | None = None, columns: Collection[str] | None = None
    ) -> pd.DataFrame:
        """Return the samples of `recording`, as `Dataset.traces` does."""
        with self._redact_errors():
            return super().traces(recording, subjects, columns)

    def get_source(self) -> Dataset:
        """Return the dataset as it is stored."""
        return self.source

    def file(self, label: str, suffix: str, session: str | None = None) -> Path:
        """Return the path of a stored file of the subject with the shared `label`."""
        return self.source.file(self.stored_labels[label], suffix, session)

    def _translate_rows(self, table: pd.DataFrame) -> pd.DataFrame:
        if all(label == stored_label for label, stored_label in self.stored_labels.items()):
            return table
        indices = {label: index for index, label in enumerate(self.subjects)}
        return table.assign(subject=table["subject"].map(self.labels)).sort_values(
            "subject", key=lambda labels: labels.map(indices), kind="stable", ignore_index=True
        )

    @contextmanager
    def _redact_errors(self) -> Iterator[None]:
        """Remove the directory and the private labels from an error, because a report quotes it."""
        try:
            yield
        except InputError as error:
            raise InputError(self.redact_text(str(error).replace(f"{self.path}{os.sep}", ""))) from None

    @cached_property
    def labels_by_id(self) -> dict[str, str]:
        """The stored label of each ID under which a subject was imported or recruited, and of each label."""
        if self.parent:  # A text of one task may name a subject who has only another.
            return self.parent.labels_by_id
        recorded = self.source.participant_record.recorded
        original_ids = {metadata.get("original_id", label): label for label, metadata in recorded.items()}
        imported_ids = {
            text: label for text, label in read_key(self.path).imported.items() if label in recorded
        }
        recruited_ids = {text: label for label, text in read_recruitment_ids(self.path).items()}
        return {**recruited_ids, **imported_ids, **original_ids, **{label: label for label in recorded}}

    def translate_id(self, text: str) -> str:
        """Return the shared label of the subject whose stored label or imported ID is `text`."""
        unknown_label = text if is_short_code(text) and text not in self.labels_by_id else PLACEHOLDER
        return self.labels.get(self.labels_by_id.get(text, text), unknown_label)

    def redact_text(self, text: str) -> str:
        """Return a sentence with its subjects' IDs translated, and with no absolute path or date."""

        def translate_list(match: re.Match[str]) -> str:
            words = re.findall(r"\w+", match[0])
            labels = iter(sort_naturally(self.labels[word] for word in words if word in self.labels))
            return re.sub(r"\w+", lambda word: next(labels) if word[0] in self.labels else word[0], match[0])

        text = _SUBJECT_LIST.sub(translate_list, redact_text(text))
        # A number or a letter is a label only in a list of subjects.
        for private_id in sorted(self.labels_by_id, key=len, reverse=True):
            if private_id in text and not re.fullmatch(r"\d{1,4}|.", private_id):
                pattern = rf"(?<![^\W_]){re.escape(private_id)}(?![^\W_])"
                text = re.sub(pattern, self.translate_id(private_id), text)
        return text


def share_dataset(
    dataset: Dataset,
    labels: Mapping[str, str],
    keep: Collection[str] = (),
    *,
    is_export: bool = False,
    yoke_source: Study | None = None,
) -> SharedDataset:
    """Return the view of `dataset`. `SharedDataset` and `share_study` describe the other arguments."""
    view = SharedDataset(dataset.path, dataset.study, dataset, labels, keep, is_export)
    return replace(view, study=share_study(dataset.study, labels, view.redact_text, keep, yoke_source))


def assign_report_labels(datasets: Sequence[Dataset]) -> dict[str, str]:
    """Return the label in a report of each subject of `datasets`, which is equal for twins.

    A label that is not a short code is replaced by the subject's row number in `participants.tsv`, as in
    `row5`. This needs no key, so a report never writes to the private directory.
    """
    used_labels = {label for dataset in datasets for label in dataset.subjects}
    labels: dict[str, str] = {}
    for dataset in sorted(datasets, key=lambda dataset: dataset.study.origin == "run"):
        declaration = dataset.study.declaration
        levels = [level for name in declaration.between for level in declaration.factors[name]]
        for label in (label for label in dataset.subjects if label not in labels):
            if is_short_code(label, levels):
                labels[label] = label
                continue
            number = dataset.participant_record.file.row_numbers.get(label, 0)
            candidates = (f"row{number}{f'x{index}' if index > 1 else ''}" for index in range(1, 10**6))
            labels[label] = next(candidate for candidate in candidates if candidate not in used_labels)
            used_labels.add(labels[label])
    return labels
