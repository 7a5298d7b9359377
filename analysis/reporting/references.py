"""The reference list of a report."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from ...support.yaml_file import read_document
from .apa_format import END_ITALIC, ITALIC

REFERENCES_FILE = Path(__file__).with_suffix(".yaml")


def list_references(texts: Iterable[str]) -> list[str]:
    """Return the APA reference of each work that `texts` cite, in alphabetical order."""
    text = "\n".join(texts).replace("\u00a0", " ")
    references = [
        re.sub(r"\*(.+?)\*", rf"{ITALIC}\1{END_ITALIC}", reference)
        for key, reference in read_document(REFERENCES_FILE).content.items()
        if re.search(_build_citation_pattern(key), text)
    ]
    return sorted(references, key=lambda reference: unicodedata.normalize("NFKD", reference).casefold())


def _build_citation_pattern(key: str) -> str:
    """Return a pattern for the citations of `key`, such as `Holm, 1979` and `Holm’s (1979)`."""
    *surnames, year = map(re.escape, key.split(", "))
    authors = "(?:,? (?:&|and) |, |–)".join(surnames)
    if len(surnames) > 2:
        authors = rf"(?:{authors}|{surnames[0]} et al\.)"
    return rf"\b{authors}(?:['’]s)?(?:, | \(){year}\b"
