"""English text formatting for messages and reports."""

import re
from collections.abc import Iterable, Sequence

_MAX_QUOTE_LENGTH = 80


def format_list(items: Iterable[object], max_items: int | None = None, conjunction: str = "and") -> str:
    """Join `items` as in `a, b, and c`. Items after the first `max_items` are only counted."""
    texts = [str(item) for item in items]
    if max_items is not None and len(texts) > max_items:
        texts = [*texts[:max_items], f"{len(texts) - max_items:,} more"]
    if len(texts) <= 2:
        return f" {conjunction} ".join(texts)
    return f"{', '.join(texts[:-1])}, {conjunction} {texts[-1]}"


def sort_naturally(labels: Iterable[str]) -> list[str]:
    """Sort `labels` with their digits compared as numbers, so that `P2` precedes `P10`."""

    def get_key(label: str) -> tuple[list[str | int], str]:
        parts = re.split(r"(\d+)", str(label))
        return [int(part) if index % 2 else part for index, part in enumerate(parts)], str(label)

    return sorted(labels, key=get_key)


def format_subjects(subjects: Sequence[str], max_items: int = 10) -> str:
    """Format `subjects` in natural order, as in `subjects 2 and 10`."""
    return (
        f"{'subjects' if len(subjects) > 1 else 'subject'} {format_list(sort_naturally(subjects), max_items)}"
    )


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Format `count` with its noun, as in `1 trial` or `1,200 trials`."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def capitalize_first(text: str) -> str:
    """Return `text` with its first letter in upper case and the others unchanged."""
    return text[:1].upper() + text[1:]


def lowercase_first(label: str) -> str:
    """Return `label` with its first letter in lower case, unless it starts with an abbreviation."""
    return label if label[1:2].isupper() else label[:1].lower() + label[1:]


def describe_first_difference(stored: object, requested: object, key: str = "") -> str:
    """Describe where two unequal nested settings first differ, as in `seed was 0, and is now 1`."""
    if isinstance(stored, dict) and isinstance(requested, dict):
        name = next(
            name for name in {**stored, **requested} if stored.get(name, ...) != requested.get(name, ...)
        )
        return describe_first_difference(stored.get(name), requested.get(name), f"{key}.{name}")
    if isinstance(stored, list | tuple) and isinstance(requested, list | tuple):
        pairs = enumerate(zip(stored, requested, strict=False))
        index = next((index for index, (old, new) in pairs if old != new), None)
        if max(len(repr(stored)), len(repr(requested))) > _MAX_QUOTE_LENGTH:
            if index is not None:
                return describe_first_difference(stored[index], requested[index], f"{key}.{index}")
            stored, requested, key = len(stored), len(requested), f"{key}: the number of entries"
    texts = repr(stored), repr(requested)
    start = (
        next(
            (index for index, (old, new) in enumerate(zip(*texts, strict=False)) if old != new),
            min(map(len, texts)),
        )
        - _MAX_QUOTE_LENGTH // 2
    )
    if start > 0 and max(map(len, texts)) > _MAX_QUOTE_LENGTH:
        texts = tuple(f"...{text[start:]}" for text in texts)
    old, new = (text[:_MAX_QUOTE_LENGTH] for text in texts)
    return f"{key[1:].removeprefix('protocol.')} was {old}, and is now {new}"
