"""Encoding of a report's files as bytes."""

import base64
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ... import __version__
from ...dataset.bids import encode_json
from . import apa_format, content, layout
from .document import Document
from .r_script import encode_script
from .tables import encode_csv, escape_latex
from .word import encode_paper, encode_supplement, format_runs

PAGE_FILE = "report.html"
WORD_FILE = "report.docx"
SUPPLEMENT_FILE = "supplement.docx"
_HTML_TAGS = str.maketrans(
    {
        apa_format.ITALIC: "<i>",
        apa_format.END_ITALIC: "</i>",
        apa_format.SUBSCRIPT: "<sub>",
        apa_format.END_SUBSCRIPT: "</sub>",
    }
)


def encode_text_files(document: Document, results: Mapping[str, Any]) -> dict[str, bytes]:
    """Return a report's tables of results, R script and results.json, by path relative to its directory."""
    files = {}
    for entry in document.get_entries(content.Table):
        if entry.item.part != "files":
            files[f"tables/{entry.name}.csv"] = encode_csv(entry.item.rows)
            tex = _get_template_environment().get_template("table.tex.jinja").render(entry=entry)
            files[f"tables/{entry.name}.tex"] = tex.encode()
    if script := encode_script(document):
        files["analysis.R"] = script
    files["results.json"] = encode_json(results)
    return files


def encode_remaining_files(
    document: Document, encoded_items: Mapping[content.Item, Any], formats: Sequence[str]
) -> dict[str, bytes]:
    """Return a report's data files, figures, Word files and page.

    The page is last, so that it exists only once all other files have been written.

    Args:
        document: The report.
        encoded_items: Each data table's CSV file, and each figure's files by format. The page uses `svg`, and
            the Word files `png`.
        formats: The formats that are also written to the directory `figures`.

    Returns:
        The content of each file, by path relative to the report's directory.
    """
    figure_files = {entry.name: encoded_items[entry.item] for entry in document.get_entries(content.Figure)}
    files = {f"data/{entry.name}.csv": encoded_items[entry.item] for entry in document.get_tables("files")}
    files |= {
        f"figures/{name}.{format_name}": figure_files[name][format_name]
        for name in figure_files
        for format_name in formats
    }
    png_images = {name: files_by_format["png"] for name, files_by_format in figure_files.items()}
    macros = _get_template_environment().get_template("word.xml.jinja").module
    files[WORD_FILE] = encode_paper(document, png_images, macros)
    files[SUPPLEMENT_FILE] = encode_supplement(document, png_images, macros)
    page = _get_template_environment().get_template("page.html.jinja")
    context = {
        "content": content,
        "layout": layout,
        "figure_files": figure_files,
        "formats": formats,
        "version": __version__,
    }
    files[PAGE_FILE] = page.render(document=document, **context).encode()
    return files


@cache
def _get_template_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(str(__package__), "."),
        autoescape=lambda name: str(name).endswith((".html.jinja", ".xml.jinja")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        typeset=_format_html,
        base64=lambda data: base64.b64encode(data).decode(),
        latex=escape_latex,
        runs=format_runs,
    )
    return environment


def _format_html(text: str) -> Markup:
    return Markup(str(escape(apa_format.insert_nonbreaking_spaces(text))).translate(_HTML_TAGS))
