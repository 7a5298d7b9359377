import pytest

from yokelab.support.text_formatting import describe_first_difference

ITEMS = [{"text": f"Statement number {number} of a long list."} for number in range(5)]


@pytest.mark.parametrize(
    ("stored", "requested", "expected"),
    [
        ([1, 2], [1, 3], "items was [1, 2], and is now [1, 3]"),
        (ITEMS, [*ITEMS[:3], {"text": "New."}, ITEMS[4]], "items.3.text was 'Statement number 3 of a long"),
        (ITEMS, ITEMS[:4], "items: the number of entries was 5, and is now 4"),
        ("word " * 50 + "old", "word " * 50 + "new", "word old', and is now ...word word"),
    ],
)
def test_describe_first_difference_quotes_the_part_that_differs(stored, requested, expected):
    assert expected in describe_first_difference({"items": stored}, {"items": requested})
