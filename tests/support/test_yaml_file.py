import pytest

from yokelab.support.errors import InputError
from yokelab.support.yaml_file import parse_yaml, read_document


def test_read_document_is_independent_of_earlier_reads(tmp_path):
    path = tmp_path / "settings.yaml"
    path.write_text("design: {sessions: [pre]}\n")
    first = read_document(path)
    first.content["design"]["sessions"].append("post")
    first.locations.clear()
    second = read_document(path)
    assert second.content == {"design": {"sessions": ["pre"]}}
    assert second.locations["design", "sessions"] == f"{path}, line 1"
    path.write_text("design: {sessions: [mid]}\n")
    assert read_document(path).content == {"design": {"sessions": ["mid"]}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rhi:\n    hand: left\n   probes: 1", "line 3: .*Indent this line exactly"),
        ("seed: 1\nprobes:1\nname: a", "line 2: .*a space after the colon"),
        ("heading: Part 1: How", "line 1: .*text with a colon in quotes"),
        ("levels: [1, 2\nseed: 1", "line 2: .*is not closed"),
        ("seed: 1\noffset_cm: [7,5, 15]", "line 2: .*decimal commas"),
        ("delay_s: [-0,05, 0, 0,4]", "line 1: .*decimal commas"),
    ],
)
def test_parse_yaml_names_line_and_remedy_of_typing_error(text, expected):
    with pytest.raises(InputError, match=expected):
        parse_yaml(text, "study.yaml")


@pytest.mark.parametrize("text", ["[7,5,15]", "[7, 5, 15]", "[7,5,15, 20]", "[7,5, 1.5]", "[7,5]"])
def test_parse_yaml_accepts_lists_without_decimal_commas(text):
    assert parse_yaml(text, "study.yaml")[0][:2] == [7, 5]
