"""Tests that the gallery covers the built-in protocols."""

import re
from pathlib import Path

from yokelab.protocols.loading import list_builtin_protocols

DOCS = Path(__file__).parents[1] / "docs"


def test_gallery_has_section_and_pictures_for_each_builtin_protocol():
    sections = (DOCS / "gallery.md").read_text("utf-8").split("\n### ")[1:]
    names = [re.search(r"^yokelab run (\S+)", section, re.MULTILINE)[1] for section in sections]
    assert sorted(names) == sorted(list_builtin_protocols())
    for name, section in zip(names, sections, strict=True):
        assert f"\nProtocol: [{name}.yaml](../protocols/{name}.yaml)\n" in section
        for path in (f"images/gallery/{name}-screen.png", f"images/gallery/{name}-figure.png"):
            assert f"]({path})" in section
            assert (DOCS / path).stat().st_size < 40_000
