"""The paper and the supplement as Word files, in APA style."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import docx
import numpy as np
from docx.document import Document as WordFile
from docx.enum.section import WD_ORIENT
from docx.oxml import parse_xml
from docx.shared import Cm, Inches, Length, Pt, RGBColor
from markupsafe import Markup, escape

from . import apa_format, layout
from .content import Figure
from .document import Document, ReportEntry
from .layout import Block, Heading, Paragraph
from .panels import PAGE_WIDTH_INCHES
from .tables import FormattedColumn

_FONT = "Times New Roman"
_A4 = (Cm(21), Cm(29.7))
_MARGIN = Cm(2.2)
_TEXT_INCHES = 6.5
_MIN_PADDING_TWIPS, _CHARACTER_TWIPS = 260, 90
_MIN_TEXT_LENGTH = 20
"""The number of characters below which a column of text shrinks only together with the numeric columns."""
_EPOCH = (1980, 1, 1, 0, 0, 0)
"""The timestamp of every archive member, so that equal data produce identical bytes."""
_MARKUP_PATTERN = re.compile(
    f"({apa_format.ITALIC}.*?{apa_format.END_ITALIC}|{apa_format.SUBSCRIPT}.*?{apa_format.END_SUBSCRIPT})"
)
_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def format_runs(text: str, run_properties: str = "") -> Markup:
    """Convert `text` to Word runs, with symbols in italics and `run_properties` added to each run."""
    parts = []
    for part in filter(
        None,
        _MARKUP_PATTERN.split(_INVALID_XML_CHARACTERS.sub(" ", apa_format.insert_nonbreaking_spaces(text))),
    ):
        part_properties = run_properties
        if part[0] == apa_format.ITALIC and "<w:i/>" not in run_properties:
            part_properties = f"<w:i/>{run_properties}"
        if part[0] == apa_format.SUBSCRIPT:
            part_properties = f'{run_properties}<w:vertAlign w:val="subscript"/>'
        escaped_text = escape(part.strip(apa_format.MARKUP_CHARACTERS))
        parts.append(
            f'<w:r><w:rPr>{part_properties}</w:rPr><w:t xml:space="preserve">{escaped_text}</w:t></w:r>'
        )
    return Markup("".join(parts))


def encode_paper(document: Document, png_images: Mapping[str, bytes], macros: Any) -> bytes:
    """Return the bytes of report.docx, in the order of a manuscript.

    Args:
        document: The report.
        png_images: The PNG bytes of each figure, by name.
        macros: The macros of word.xml.jinja.
    """
    notice = layout.format_notice(document)
    text = [*layout.list_methods(document), *layout.list_results(document)]
    exhibits = layout.list_exhibits(document)
    blocks = [
        *([Paragraph(f"The supplement lists {notice}. Read it before you use this text.")] if notice else []),
        *text,
        *layout.list_reference_blocks([*text, *exhibits], ""),
        *exhibits,
    ]
    return _encode_blocks(document, _create_blank_document(document.title, False), blocks, png_images, macros)


def encode_supplement(document: Document, png_images: Mapping[str, bytes], macros: Any) -> bytes:
    """Return the bytes of supplement.docx, in landscape format. The arguments are those of `encode_paper`."""
    file = _create_blank_document(f"{document.title}: supplement", True)
    return _encode_blocks(document, file, layout.list_supplement(document), png_images, macros)


def _encode_blocks(
    document: Document, file: WordFile, blocks: Iterable[Block], png_images: Mapping[str, bytes], macros: Any
) -> bytes:
    last_element = file.element.body[-1]
    text_width = (file.sections[0].page_width or 0) - 2 * _MARGIN

    def append_elements(*elements: str) -> None:
        for element in elements:
            last_element.addprevious(parse_xml(str(element)))

    append_elements(macros.paragraph(file.core_properties.title, "Title"))
    for sample in document.samples:
        details = [*document.format_sample_details(sample), sample.watermark]
        append_elements(macros.paragraph(" · ".join(filter(None, details))))
    for block in blocks:
        if isinstance(block, Heading):
            append_elements(macros.paragraph(block.text, f"Heading{block.level}"))
        elif isinstance(block, Paragraph):
            text = block.text
            if block.sources:
                text = f"{text.removesuffix('.')} ({layout.format_citations(block.sources)})."
            style = "ListBullet" if block.style == "item" else "Normal"
            append_elements(macros.paragraph(text, style, block.style == "reference"))
        elif isinstance(block.item, Figure):
            _add_figure(file, append_elements, macros, block, png_images[block.name])
        else:
            table = macros.table(
                block.columns, compute_column_widths(block.columns, Length(text_width).twips)
            )
            append_elements(macros.number(block), macros.title(block), table, macros.note(block))
    return _save_without_timestamps(file)


def compute_column_widths(columns: Sequence[FormattedColumn], max_width: int) -> list[int]:
    """Return widths in twips that sum to at most `max_width`.

    The padding shrinks first. Then the text columns wrap, then the numeric ones, and words break last.
    """

    def measure_longest_word(column: FormattedColumn) -> int:
        text = " ".join(map(apa_format.insert_nonbreaking_spaces, [column.header, *column.cells]))
        return max(map(len, apa_format.strip_markup(text).split(" ")))

    lengths = np.array([column.width for column in columns])
    word_lengths = np.array([measure_longest_word(column) for column in columns])
    wrapped_lengths = np.where(
        [item.numeric for item in columns], lengths, word_lengths.clip(_MIN_TEXT_LENGTH)
    )
    widths = 320.0 + 100 * lengths
    for min_lengths in (lengths, wrapped_lengths, word_lengths, 0):
        slack = (widths - _MIN_PADDING_TWIPS - _CHARACTER_TWIPS * min_lengths).clip(0)
        widths -= slack * np.clip((widths.sum() - max_width) / (slack.sum() or 1), 0, 1)
    return widths.astype(int).tolist()


def _add_figure(
    file: WordFile, append_elements: Callable[..., None], macros: Any, entry: ReportEntry[Figure], png: bytes
) -> None:
    append_elements(macros.number(entry), macros.title(entry))
    paragraph = file.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    paragraph.add_run().add_picture(
        io.BytesIO(png), width=Inches(entry.item.size[0] * _TEXT_INCHES / PAGE_WIDTH_INCHES)
    )
    append_elements(macros.note(entry))


def _create_blank_document(title: str, is_landscape: bool) -> WordFile:
    """Create an empty A4 document with black text in a single font."""
    file = docx.Document()
    section = file.sections[0]
    section.orientation = WD_ORIENT.LANDSCAPE if is_landscape else WD_ORIENT.PORTRAIT
    section.page_width, section.page_height = sorted(_A4, reverse=is_landscape)
    section.left_margin = _MARGIN
    section.right_margin = _MARGIN
    for name, size in (
        ("Normal", 11),
        ("Title", 18),
        ("Heading 1", 13),
        ("Heading 2", 11),
        ("Heading 3", 10),
    ):
        style: Any = file.styles[name]
        style.element.get_or_add_rPr().remove_all("w:rFonts")  # theme fonts would override `_FONT`
        style.font.name = _FONT
        style.font.size = Pt(size)
        style.font.color.rgb = RGBColor(0, 0, 0)
    properties = file.core_properties
    properties.title = _INVALID_XML_CHARACTERS.sub(" ", title)[:250]
    properties.author = "yokelab"
    properties.comments = ""
    properties.modified = datetime(*_EPOCH, tzinfo=UTC)
    return file


def _save_without_timestamps(file: WordFile) -> bytes:
    original_buffer = io.BytesIO()
    file.save(original_buffer)
    output_buffer = io.BytesIO()
    with zipfile.ZipFile(original_buffer) as source, zipfile.ZipFile(output_buffer, "w") as target:
        for name in source.namelist():
            compression = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
            target.writestr(zipfile.ZipInfo(name, _EPOCH), source.read(name), compression)
    return output_buffer.getvalue()
