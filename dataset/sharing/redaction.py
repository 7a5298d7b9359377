"""Redaction of the sentences that an author wrote for publication, such as the reason for an exclusion.

Everything else is shared only if it is on an allowlist.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any

PLACEHOLDER = "[redacted]"
_YEAR, _DAY = r"(?:19|20)\d\d", r"\d\d?(?:st|nd|rd|th|\.)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_PRIVATE_PATTERNS = (
    r"(?<![\w/.)\]<%])(?:[a-z]:[\\/]|\\\\|~?/(?=[^\s\d]))(?:[^\\/\n\"]{1,80}[\\/]+)+[^\s\",;)]*",  # path
    r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+",  # e-mail address
    rf"(?<![\d.])(?:{_YEAR}[-/._x]\d\d?[-/._x]\d\d?|\d\d?[-/._x]\d\d?[-/._x]{_YEAR})(?!\d)",
    rf"(?<![\d.])(?:\d\d/\d\d/\d\d|\d\d\.\d\d\.\d\d|{_YEAR}[01]\d[0-3]\d|\d\d?[:h][0-5]\d)(?!\d)",
    rf"\b(?:{_DAY}[ -]{_MONTH},?[ -]|{_MONTH} (?:{_DAY},? )?){_YEAR}\b",
)
_PRIVATE_TEXT = re.compile("|".join(_PRIVATE_PATTERNS), re.IGNORECASE)
_ABSOLUTE_PATH = re.compile(r"([A-Za-z]:|~)?[\\/]+\w.*", re.DOTALL)
_CLASS_NAME = re.compile(r"(?:.*\.py|[^\W\d][\w.]*):([^\W\d][\w.]*)")


def redact_text(text: str) -> str:
    """Replace each absolute path, e-mail address, date and clock time in `text` by `PLACEHOLDER`."""
    return _PRIVATE_TEXT.sub(PLACEHOLDER, text)


def redact_setting(text: str) -> str:
    """Return a setting's value with `redact_text` applied, and without the file or module of a class."""
    if match := _CLASS_NAME.fullmatch(text):
        return f"file.py:{match[1]}"
    return PLACEHOLDER if _ABSOLUTE_PATH.fullmatch(text) else redact_text(text)


def map_strings(value: Any, function: Callable[[str], str]) -> Any:
    """Return the JSON `value` with `function` applied to each string that is not a key."""
    if isinstance(value, Mapping):
        return {key: map_strings(item, function) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(item, function) for item in value]
    return function(value) if isinstance(value, str) else value
