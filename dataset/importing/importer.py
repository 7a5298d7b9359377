"""The public `import_tables` function, which stores external tables as a dataset."""

import dataclasses
import functools
import importlib
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from ...support.errors import InputError, format_suggestion
from ...support.text_formatting import format_list
from ...support.yaml_file import validate_settings
from ..reader import Dataset
from ..tables.text_matching import normalize_column_name
from .ambiguities import OPTION_NAMES, UnresolvedImportError, run_or_report_ambiguities, write_draft
from .design import make_stored_name
from .files import read_bytes
from .participant_table import ParticipantTable, join_participant_columns, read_participant_table
from .recognition import FormatRecognizer, Role, TaskReader, read_mapping
from .settings import ImportSettings
from .sheets import Sheet, find_files, read_sheet
from .storage import store_import
from .table import RawTable
from .tasks import TASKS
from .trials import ImportedTrials, read_trials

_SETTINGS_CHECKED_FOR_EFFECT = (
    "levels",
    "practice",
    "misses",
    "missing",
    "genuine",
    "fill_down",
    "scale",
    "join_files",
)
_SETTINGS_CHECKED_FOR_EFFECT += ("rt_unit", "length_unit", "positive", "hand", "encoding", "sheet")


def import_tables(
    files: str | Path | Iterable[str | Path] | pd.DataFrame,
    task: str | None,
    out: str | Path,
    mapping: str | Path | None = None,
    **settings: Any,
) -> Dataset:
    """Import tables of participants' trials, typed by hand or exported by other software, as a dataset.

    Args:
        files: One or more files, directories, or glob patterns such as `data/*.csv`; or a DataFrame.
        task: The task of the tables, as listed in `docs/import-data.md`. None if the mapping file sets it.
        out: A new or empty directory. Repeating an import into the same directory does nothing.
        mapping: The path of a mapping file.
        settings: The keys of a mapping file, such as `columns={"subject": "Who"}`, `missing=[99]` and
            `where=["outlier=0"]`. They extend the file's lists and mappings, and replace its scalars.

    Returns:
        The dataset. Its `account` describes how the tables were interpreted, and what to check.

    Raises:
        InputError: If the input is invalid or ambiguous. The message lists every ambiguity. No data are
            written, but a draft mapping file is saved next to `out`.
    """
    try:
        imported = interpret_tasks(files, task, mapping, **settings)
    except UnresolvedImportError as error:
        draft_path = shlex.quote(str(write_draft(Path(out), error.settings, error.questions)))
        raise InputError(
            f"{error}\n\nAdd one option for each question, or choose them in {draft_path} and add --mapping "
            f"{draft_path}."
        ) from None
    return store_import(imported, Path(out))


def interpret_tasks(
    files: str | Path | Iterable[str | Path] | pd.DataFrame,
    task: str | None,
    mapping: str | Path | None = None,
    **settings: Any,
) -> list[ImportedTrials]:
    """Return the trials of each task that `import_tables` would store, without writing any file."""
    options = validate_settings(ImportSettings, {"task": task, **settings}, "import")
    mapping_settings = read_mapping(Path(mapping)) if mapping else ImportSettings()
    if mapping_settings.identified_by:
        mapping_settings = ImportSettings(format=str(mapping), task=mapping_settings.task)
    merged_settings = options.merge_onto(mapping_settings.dump_explicit())
    reader, item_columns = _build_task_reader(merged_settings)
    if isinstance(files, pd.DataFrame):
        contents = [(Path("DataFrame"), files.to_csv(index=any(files.index.names)).encode())]
    else:
        paths = find_files([files] if isinstance(files, str | Path) else files)
        contents = [(path, read_bytes(path)) for path in paths]

    @functools.cache
    def read_sheets(
        sheet_name: str | None, file_name: re.Pattern[str] | None
    ) -> tuple[list[Sheet], ParticipantTable | None]:
        """Parse the files. These two arguments are the only answers that change the result."""
        sheet_settings = merged_settings.model_copy(update={"sheet": sheet_name, "file_name": file_name})
        recognizer = FormatRecognizer(sheet_settings.merge_onto({"columns": item_columns}), reader)
        sheets = [read_sheet(path, content, recognizer) for path, content in contents]
        if participants := read_participant_table(sheets):
            sheets = [join_participant_columns(sheet, participants) for sheet in sheets]
        return sheets, participants

    def try_import(assumed_settings: ImportSettings) -> list[ImportedTrials]:
        assumed_settings = assumed_settings.merge_onto({"columns": item_columns})
        sheets, participants = read_sheets(assumed_settings.sheet, assumed_settings.file_name)
        first = read_trials(RawTable(sheets, assumed_settings, reader))
        others = [
            read_trials(RawTable(sheets, assumed_settings, reader), name) for name in first.task_names[1:]
        ]
        tasks = [first, *others]
        for imported in tasks:
            _check_duplicate_files(imported.table)
        if unused_settings := _list_unused_settings(tasks, options):
            advice = f"Correct or remove them. The recognised roles are {format_list(first.column_names)}."
            raise InputError(f"These options have no effect: {format_list(unused_settings)}. {advice}")
        return [dataclasses.replace(imported, participants=participants) for imported in tasks]

    tasks = run_or_report_ambiguities(try_import, merged_settings)
    if unused_settings := _list_unused_settings(tasks, mapping_settings):
        tasks[0].table.notes.append(
            f"These settings of {Path(mapping or '').name} change nothing: {format_list(unused_settings)}."
        )
    return [dataclasses.replace(imported, settings=merged_settings) for imported in tasks]


def _build_task_reader(settings: ImportSettings) -> tuple[TaskReader, dict[str, str]]:
    """Return the task's reader with a role for each extra measure, and those measures' item columns."""
    if settings.task not in TASKS:
        problem = (
            f"--task {settings.task} is not a task that can be imported."
            if settings.task
            else "Specify the task of the tables with --task."
        )
        raise InputError(f"{problem} {format_suggestion(settings.task or '', TASKS)}")
    reader: TaskReader = importlib.import_module(f"{__package__}.tasks.{TASKS[settings.task]}").READER
    columns = {}
    for entry in settings.measures:
        column_name, _, items = entry.partition("=")
        name = (
            column_name if reader.get_role(column_name).is_measure else make_stored_name(column_name, reader)
        )
        role = reader.roles.get(name, Role(kind="number", headings=(normalize_column_name(column_name),)))
        roles = {**reader.roles, name: role.model_copy(update={"needed": True})}
        reader = dataclasses.replace(reader, roles=roles)
        if items:
            columns[name] = items
    return reader, columns


def _check_duplicate_files(table: RawTable) -> None:
    sheets_by_hash: dict[str, Sheet] = {}
    for sheet in (table.sheets[file_index] for file_index in sorted(set(table.file_indices.tolist()))):
        if (first_sheet := sheets_by_hash.setdefault(sheet.sha256, sheet)) is not sheet:
            raise InputError(
                f"{sheet.path} has the same content as {first_sheet.path}. Remove one of them from the "
                "import."
            )


def _list_unused_settings(tasks: list[ImportedTrials], settings: ImportSettings) -> list[str]:
    first, *others = ([*_iter_unused_settings(imported.table, settings)] for imported in tasks)
    return [option for option in first if all(option in unused for unused in others)]


def _iter_unused_settings(table: RawTable, settings: ImportSettings) -> Iterator[str]:
    """Yield the command-line form of each entry in `settings` that had no effect on `table`."""
    applied = table.applied_settings | {
        ("encoding" if sheet.grid.encoding else "sheet", "") for sheet in table.sheets
    }
    for text in settings.genuine:
        if any(table.find_value(column_name, text).any() for column_name in table.used_columns):
            applied.add(("genuine", text))
    for name in _SETTINGS_CHECKED_FOR_EFFECT:
        entries = getattr(settings, name)
        if name == "levels":
            entries = tuple(f"{role}:{value}" for role, levels in entries.items() for value in levels)
        elif not isinstance(entries, tuple):
            entries = ("",) if entries else ()
        yield from (
            f"{OPTION_NAMES[name]} {entry}".strip() for entry in entries if (name, entry) not in applied
        )
