"""Tests of the reference list."""

import ast
import re
from pathlib import Path

import pytest

import yokelab
from yokelab.analysis.reporting.apa_format import END_ITALIC, ITALIC, strip_markup
from yokelab.analysis.reporting.references import REFERENCES_FILE, list_references
from yokelab.support.yaml_file import read_document

CITATION = re.compile(r"(?:[A-Z][\w-]+|et al\.)(?:['’]s)?(?:, | \()((?:19|20)\d\d)[);,]")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("adjusted (Holm, 1979).", ["Holm"]),
        ("Holm (1979) and Holm’s (1979) method", ["Holm"]),
        ("Welch's (1947) test with Greenhouse and Geisser’s (1959) correction", ["Greenhouse", "Welch"]),
        ("(Rouder et al.,\u00a02009; Brown & Forsythe, 1974)", ["Brown", "Rouder"]),
        ("Rood, van Gerven & Lanillos, 2020; Pérez-Cruz (2008)", ["Pérez-Cruz", "Rood"]),
        ("Holm’s method, Holm (1980), Lindholm (1979) and Brown (1974)", []),
    ],
)
def test_list_references_finds_each_form_of_citation(text, expected):
    assert [reference.split(",")[0] for reference in list_references(["", text])] == expected


def test_list_references_italicizes_journal_and_volume():
    (reference,) = list_references(["(Holm, 1979)"])
    assert f"{ITALIC}Scandinavian Journal of Statistics{END_ITALIC}, {ITALIC}6{END_ITALIC}(2)" in reference


def test_references_file_keys_match_their_entries():
    for key, reference in read_document(REFERENCES_FILE).content.items():
        *surnames, year = key.split(", ")
        assert re.match(".*".join([*surnames, rf"\({year}\)\. "]), reference), key


def test_list_references_has_every_citation_in_report_texts():
    cited_years = []
    for package in ("analysis", "agent", "dataset", "paradigms", "fitting"):
        for path in Path(yokelab.__file__).with_name(package).rglob("*.py"):
            if not CITATION.search(source := path.read_text(encoding="utf-8")):
                continue
            nodes = list(ast.walk(ast.parse(source)))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            for node in nodes:
                if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
                    years = {match[1] for match in CITATION.finditer(node.value)}
                    listed = strip_markup(" ".join(list_references([node.value]))) if years else ""
                    assert all(f"({year})" in listed for year in years), f"{path.name}: {node.value}"
                    cited_years += years
    assert len(cited_years) > 10
