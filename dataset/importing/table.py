"""The rows of all input files as one text table that tracks their origin and skipped rows."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...numerics import BoolArray, FloatArray, IntArray
from ...support.errors import InputError, format_suggestion
from ...support.text_formatting import format_count
from ..tables.grid import CellArray, map_cells
from ..tables.numbers import parse_any_numbers
from ..tables.text_matching import (
    MISSING_TOKENS,
    clean_text,
    is_clean_ascii,
    normalize_text,
    parse_any_number,
)
from .ambiguities import AmbiguousInputError
from .recognition import TaskReader, get_measure_name
from .settings import ImportSettings
from .sheets import Sheet


def encode_combinations(columns: Iterable[NDArray[Any]], row_count: int) -> IntArray:
    """Return a code for each row, which is equal for rows with equal values in all `columns`."""
    codes = np.zeros(row_count, int)
    for values in columns:
        value_codes, unique_values = pd.factorize(values)
        codes = pd.factorize(codes * len(unique_values) + value_codes)[0]
    return codes


class RawTable:
    """The concatenated cells of all files. Array arguments and results cover only unskipped rows.

    Attributes:
        roles: The column names for each role. Only a measure can have several, which are averaged.
        factor_names: The names under which the factors are stored.
        ids: The participant ID of each row, set after the trials have been selected.
        results: A code for each row's result, which is one run of the experiment. It is set with `ids`.
        is_declared_miss: Whether a rule marks each row as a miss, for skipped rows too.
        summary: Sentences on how the table was read.
        notes: Sentences on what the user should check.
        used_columns: The names of the columns that were read.
        pooled_columns: The columns whose different values the user has accepted as one kind of trial.
        applied_settings: The settings that had an effect, as (key, entry) pairs.
    """

    def __init__(self, sheets: Sequence[Sheet], settings: ImportSettings, task: TaskReader) -> None:
        self.sheets = sheets
        self.task = task
        self.format = next((sheet.format for sheet in sheets if sheet.format.name), sheets[0].format)
        self.settings = settings.merge_onto(self.format.dump_explicit("columns", "name"))
        self.name = str(sheets[0].path) if len(sheets) == 1 else f"{sheets[0].path} and the other files"
        self.genuine_values = {clean_text(text) for text in settings.genuine}
        self.roles: dict[str, tuple[str, ...]] = {}
        self.factor_names: list[str] = []
        self.ids: CellArray = np.array([], object)
        self.results: IntArray = np.array([], int)
        self.summary: list[str] = []
        self.notes: list[str] = []
        self.skipped = sum((sheet.skipped for sheet in sheets), Counter())
        self.used_columns: set[str] = set()
        self.applied_settings: set[tuple[str, str]] = set()
        spellings = {normalize_text(name): name for sheet in reversed(sheets) for name in sheet.cells.columns}
        self._cells = pd.concat([_unify_column_names(sheet.cells, spellings) for sheet in sheets])
        self.column_names: list[str] = list(self._cells.columns)
        self._file_indices = np.repeat(np.arange(len(sheets)), [len(sheet.cells) for sheet in sheets])
        self._active_rows = np.arange(len(self._cells))
        self._cleaned_columns: dict[str, CellArray] = {}
        self._parsed_columns: dict[str, FloatArray] = {}
        self.is_declared_miss = np.zeros(len(self), bool)
        self.row_count = len(self) + self.skipped.total()
        if not len(self):
            raise InputError(f"{self.name} is empty, or has no rows below the header.")
        self.pooled_columns = {self.require_column(name, "--pool") for name in settings.pool}

    def __len__(self) -> int:
        return len(self._active_rows)

    @property
    def file_indices(self) -> NDArray[np.intp]:
        """The index of each row's sheet."""
        return self._file_indices[self._active_rows]

    @property
    def row_numbers(self) -> IntArray:
        """The number of each row in its file."""
        return self._cells.index.to_numpy()[self._active_rows]

    def expand_mask(self, rows: BoolArray) -> BoolArray:
        """Return the mask `rows` as one that also covers the skipped rows."""
        mask = np.zeros(len(self._cells), bool)
        mask[self._active_rows] = rows
        return mask

    def get_declared_misses(self) -> BoolArray:
        """Return a mask of the rows that a rule marks as misses."""
        return self.is_declared_miss[self._active_rows]

    def list_role_columns(self, *kinds: str) -> list[tuple[str, str]]:
        """Return the (role, column name) pairs for roles of `kinds`, or for the measures by default."""
        return [
            (get_measure_name(name), column_name)
            for name, column_names in self.roles.items()
            if (self.task.get_role(name).kind in kinds if kinds else self.task.get_role(name).is_measure)
            for column_name in column_names
        ]

    def find_measured_rows(self) -> BoolArray:
        """Return a mask of the rows that have a value of any measure."""
        return ~np.all([self.find_missing(role, name) for role, name in self.list_role_columns()], axis=0)

    def encode_rows(self, column_names: Iterable[str]) -> IntArray:
        """Return a code for each row's combination of values in `column_names`."""
        return encode_combinations(map(self.peek_column, column_names), len(self))

    def find_column(self, name: str) -> str | None:
        """Return the column that `name` refers to by name, or else by number or letter; or None."""
        matches = (
            [name]
            if name in self.column_names
            else [
                column_name
                for column_name in self.column_names
                if normalize_text(column_name) == normalize_text(name)
            ]
        )
        if matches:
            return matches[0]
        position = 0
        if re.fullmatch(r"\d{1,4}", name):
            position = int(name)
        elif re.fullmatch(r"[A-G]?[A-Z]", name):
            position = sum(
                (ord(letter) - ord("A") + 1) * 26**exponent for exponent, letter in enumerate(name[::-1])
            )
        return self.column_names[position - 1] if 0 < position <= len(self.column_names) else None

    def require_column(self, name: str, option: str) -> str:
        """Return the column as `find_column` does, but raise an error naming `option` if there is none."""
        if column_name := self.find_column(name.strip()):
            return column_name
        raise InputError(
            f"{option}: {self.name} has no column '{name}'. {format_suggestion(name, self.column_names)}"
        )

    def find_rows_without_column(self, column_name: str) -> BoolArray:
        """Return a mask of the rows that come from a file without `column_name`."""
        if len(self.sheets) == 1:
            return np.zeros(len(self), bool)
        return self._cells[column_name].isna().to_numpy()[self._active_rows]

    def peek_column(self, column_name: str, indices: IntArray | None = None) -> CellArray:
        """Return a column, or its rows at `indices`, without requiring it or marking it as used."""
        if column_name not in self._cleaned_columns:
            texts = self._cells[column_name].to_numpy(object, copy=True, na_value="")
            self._cleaned_columns[column_name] = (
                texts if is_clean_ascii("".join(texts.tolist())) else map_cells(texts, clean_text)
            )
        rows = self._active_rows if indices is None else self._active_rows[indices]
        return self._cleaned_columns[column_name][rows]

    def read_column(self, column_name: str) -> CellArray:
        """Return a column that every file must have, and mark it as used."""
        if (lacks_column := self.find_rows_without_column(column_name)).any():
            path = self.sheets[self.file_indices[lacks_column][0]].path
            message = f"{path} has no column '{column_name}', which other files have. Is it of another task?"
            raise AmbiguousInputError(message, f"--where {column_name}!=")
        self.used_columns.add(column_name)
        return self.peek_column(column_name)

    def replace_column(self, column_name: str, texts: CellArray) -> None:
        """Replace the cells of a previously read column with `texts`."""
        self._cleaned_columns[column_name][self._active_rows] = texts
        self._parsed_columns.pop(column_name, None)

    def find_missing_codes(self, role: str, column_name: str) -> BoolArray:
        """Return a mask of the cells that hold a `--missing` code.

        A code given for all columns does not apply where it is a level of `role`.
        """
        is_coded = np.zeros(len(self), bool)
        for entry in self.settings.missing:
            scope, code = entry.split("=", 1) if "=" in entry else ("", entry)
            is_level = normalize_text(code) in self.task.get_role(role).vocabulary
            if normalize_text(scope) in (normalize_text(role), normalize_text(column_name)) or not (
                scope or is_level
            ):
                rows = self.find_value(column_name, code)
                is_coded |= rows
                if rows.any():
                    self.applied_settings.add(("missing", entry))
        return is_coded

    def peek_numbers(self, column_name: str) -> FloatArray:
        """Return a column as numbers, with NaN for any other text."""
        if column_name not in self._parsed_columns:
            self.peek_column(column_name)
            self._parsed_columns[column_name] = parse_any_numbers(self._cleaned_columns[column_name])
        return self._parsed_columns[column_name][self._active_rows]

    def find_value(self, column_name: str, value: str) -> BoolArray:
        """Return a mask of the cells that equal `value` as text or as a number."""
        numbers = self.peek_numbers(column_name)
        is_equal = numbers == parse_any_number(value)
        texts = self.peek_column(column_name)[is_text := np.isnan(numbers)]
        is_equal[is_text] = map_cells(texts, lambda text: normalize_text(text) == normalize_text(value), bool)
        return is_equal

    def get_replacements(self, role: str, column_name: str) -> dict[str, str]:
        """Return the `--level` replacements of a column, keyed by both the exact and the normalized value."""
        replacements = {}
        for name, levels in self.settings.levels.items():
            if normalize_text(name) == normalize_text(role) or self.find_column(name) == column_name:
                for get_key in (normalize_text, clean_text):
                    replacements |= {get_key(value): clean_text(text) for value, text in levels.items()}
                present_values = set(map(normalize_text, set(self.peek_column(column_name))))
                self.applied_settings |= {
                    ("levels", f"{name}:{value}")
                    for value in levels
                    if normalize_text(value) in present_values
                }
        return replacements

    def find_missing(
        self,
        role: str,
        column_name: str,
        missing_tokens: Container[str] = MISSING_TOKENS,
        recode: bool = True,
    ) -> BoolArray:
        """Return a mask of the cells that are in `missing_tokens`, or hold a `--missing` code.

        If `recode`, a cell that `--level` replaces is missing only if its replacement is empty.
        """
        texts = self.read_column(column_name)
        genuine_values = () if self.task.get_role(role).is_measure else self.genuine_values
        is_missing = ~np.strings.isdigit(texts.astype("U1"))
        is_missing[is_missing] = map_cells(
            texts[is_missing],
            lambda text: normalize_text(text) in missing_tokens and text not in genuine_values,
            bool,
        )
        is_missing |= self.find_missing_codes(role, column_name)
        if recode and (replacements := self.get_replacements(role, column_name)):
            recoded = map_cells(
                texts, lambda text: replacements.get(text, replacements.get(normalize_text(text)))
            )
            return np.where(pd.isna(recoded), is_missing, recoded == "")
        return is_missing

    def format_location(self, rows: BoolArray) -> str:
        """Return the file and row number of the first row in the mask `rows`."""
        first_row = self._active_rows[rows][0]
        return f"{self.sheets[int(self._file_indices[first_row])].path}, row {self._cells.index[first_row]}"

    def format_rows(self, rows: BoolArray) -> str:
        """Return the range of the masked `rows` in their first file, as `--cell` and `--skip-row` take it."""
        file_index = self.file_indices[rows][0]
        numbers = self.row_numbers[rows & (self.file_indices == file_index)]
        range_text = "-".join(dict.fromkeys(map(str, numbers[[0, -1]])))
        if len(self.sheets) == 1:
            return range_text
        path = self.sheets[file_index].path
        is_unique = [sheet.path.name for sheet in self.sheets].count(path.name) == 1
        return f"{path.name if is_unique else path.as_posix()}:{range_text}"

    def make_ambiguity_error(
        self, column_name: str, rows: BoolArray, problem: str, *answers: str
    ) -> AmbiguousInputError:
        """Return an error that locates `problem` at the first row in the mask `rows`."""
        return AmbiguousInputError(
            f"{self.format_location(rows)}, column '{column_name}': {problem}", *answers
        )

    def skip_rows(self, rows: BoolArray, reason: str) -> None:
        """Exclude the masked `rows`, and count them under `reason`."""
        if rows.all():
            raise InputError(
                f"{self.name}: no trial is left after skipping the {format_count(len(self), 'row')} {reason}."
            )
        if rows.any():
            self.skipped[reason] += int(rows.sum())
            self._active_rows = self._active_rows[~rows]
            if len(self.ids):
                self.ids, self.results = self.ids[~rows], self.results[~rows]


def _unify_column_names(cells: pd.DataFrame, spellings: dict[str, str]) -> pd.DataFrame:
    """Rename the columns of `cells` to their spelling in the first file that has them."""
    renames = {
        name: spellings[normalize_text(name)]
        for name in map(str, cells)
        if spellings[normalize_text(name)] not in cells
    }
    return cells.rename(columns=renames) if renames else cells
