"""Readers that convert delimited text, JSON, workbooks and SPSS files to rows of text."""

import io
import itertools
import re
import zipfile
from dataclasses import replace
from pathlib import Path

from python_calamine import CalamineError, CellError, load_workbook

from ...support.errors import InputError, format_suggestion
from ..tables.grid import (
    HEADER_SEARCH_ROWS,
    MAX_BYTES,
    FileCells,
    build_grid,
    decode_text,
    find_header_row,
    find_separator,
    split_text,
)
from .ambiguities import AmbiguousInputError
from .event_log import pair_responses
from .json_results import read_json_records
from .recognition import FormatRecognizer

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def read_bytes(path: Path) -> bytes:
    """Read `path`, rejecting a file whose uncompressed size exceeds `MAX_BYTES`."""
    if path.suffix.lower() in (".mat", ".psydat", ".numbers", ".edat2", ".edat3", ".emrg2", ".emrg3", ".zip"):
        raise InputError(f"{path}: {path.suffix} files cannot be read. Export or unpack the table as CSV.")
    try:
        size = path.stat().st_size
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(entry.file_size for entry in archive.infolist())
        if size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes. Split the table.")
        with path.open("rb") as file:
            return file.read(path.stat().st_size or MAX_BYTES)
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}.") from None


def read_grid(path: Path, content: bytes, recognizer: FormatRecognizer) -> FileCells:
    """Parse `content` into rows, choosing the parser by the suffix of `path` and by the content."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _read_workbook(path, content, recognizer)
    if path.suffix.lower() == ".sav":
        return _read_spss_file(path)
    text, encoding = decode_text(path, content, recognizer.settings.encoding)
    is_json = path.suffix.lower() == ".json" or re.match(r'[\s\[]*\{\s*"', text)
    grid = _parse_json(path, text) if is_json else _parse_delimited_text(path, text, recognizer)
    return replace(grid, encoding=encoding)


def _parse_delimited_text(path: Path, text: str, recognizer: FormatRecognizer) -> FileCells:
    separator, header = find_separator(text, recognizer.score_header)
    export_format = recognizer.detect_format(path, header)
    if export_format.refusal:
        raise InputError(f"{path} {export_format.refusal}")
    if export_format.backslash_quotes:
        text = re.sub(r'\\"(?!,"|[\r\n]|\Z)', '""', text)
    grid = split_text(path, text, separator)
    return pair_responses(path, grid) if export_format.event_log else grid


def _parse_json(path: Path, text: str) -> FileCells:
    records = read_json_records(path, text)
    column_names = list(dict.fromkeys(name for record in records for name in record))
    rows = ([_format_cell(record.get(name, ""), "null") for name in column_names] for record in records)
    return build_grid(path, itertools.chain([column_names], rows))


def _read_workbook(path: Path, content: bytes, recognizer: FormatRecognizer) -> FileCells:
    def read_worksheet(title: str, row_limit: int | None = None) -> FileCells:
        sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
        cells = sheet.to_python(skip_empty_area=False, nrows=row_limit, preserve_errors=True)
        return build_grid(path, (list(map(_format_cell, row)) for row in cells))

    sheet_name = recognizer.settings.sheet
    try:
        workbook = load_workbook(io.BytesIO(content))
        titles = workbook.sheet_names
        if sheet_name and sheet_name not in titles:
            raise InputError(f"{path} has no sheet '{sheet_name}'. {format_suggestion(sheet_name, titles)}")
        if not sheet_name and len(titles) > 1:
            scores = {
                title: find_header_row(
                    read_worksheet(title, HEADER_SEARCH_ROWS).rows, recognizer.score_header
                )[0]
                for title in titles
            }
            ranked_titles = sorted(titles, key=scores.__getitem__, reverse=True)
            titles = [title for title in ranked_titles if scores[title][0]] or ranked_titles[:1]
            if len(titles) > 1:
                raise AmbiguousInputError(
                    f"{path} has tables on several sheets.", *(f"--sheet {title}" for title in titles)
                )
        return read_worksheet(sheet_name or titles[0])
    except CalamineError as error:
        raise InputError(f"{path}: cannot be read as a workbook: {error!s:.200}") from None


def _read_spss_file(path: Path) -> FileCells:
    import pyreadstat

    try:
        columns, spss_metadata = pyreadstat.read_sav(path, output_format="dict")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"{path}: cannot be read as an SPSS file: {error!s:.200}") from None
    rows = (list(map(_format_cell, row)) for row in zip(*columns.values(), strict=True))
    return replace(
        build_grid(path, itertools.chain([list(columns)], rows)),
        value_labels=spss_metadata.variable_value_labels,
    )


def _format_cell(value: object, null_text: str = "") -> str:
    if isinstance(value, float):
        # A fourth decimal prevents the point in a value such as 1.234 from being read as a thousands
        # separator.
        return re.sub(r"^(-?[1-9]\d{0,2}\.\d{3})$", r"\g<1>0", f"{value:.15g}")
    if isinstance(value, CellError):
        return value.value
    return null_text if value is None else str(value)
