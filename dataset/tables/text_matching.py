"""Normalization and matching of cells and column names, and the built-in vocabularies."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from ..cells import BOOLEAN_WORDS

MISSING_TOKENS = {"", "na", "n/a", "n.a", "#n/a", "#na", "#nv", "<na>", "nan", "null", "#null!", "none"}
MISSING_TOKENS |= {"undefined", "missing", ".", "-", "--", "–", "—", "?", "[]"}
LEVEL_TOKENS = {"none", "-"}
"""The `MISSING_TOKENS` that are missing values among numbers, but ordinary levels among words."""
BOOLEAN_LEVELS = {word: str(value).lower() for word, value in BOOLEAN_WORDS.items()}
BOOLEAN_LEVELS |= {"yes": "true", "ja": "true", "oui": "true", "no": "false", "nein": "false", "non": "false"}
UNITS = {"ms": "ms", "msec": "ms", "s": "s", "sec": "s", "cm": "cm", "mm": "mm", "m": "m"}
UNITS |= {"inch": "in", "inches": "in"}
_INVISIBLE_PATTERN = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\u200e\u200f\u2060\ufeff\ud800-\udfff]"
)
_INSIGNIFICANT_PATTERN = re.compile(r"[\s_]+|(?<![\d.,])0+(?=\d)|(?<=\d)[.,]0+$|(?<=\w)\.$")
_NUMBER_PATTERN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")
_GROUPED_NUMBER_PATTERNS = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([, '’]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([. '’]\d{3})+(,\d*)?"),
}


def is_clean_ascii(text: str) -> bool:
    """Return whether `text` is printable ASCII without spaces, which `clean_text` leaves unchanged."""
    return text.isascii() and text.isprintable() and " " not in text


def clean_text(text: str) -> str:
    """Remove invisible characters from `text` and collapse whitespace, keeping inner line breaks."""
    return re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFC", _INVISIBLE_PATTERN.sub("", text))).strip()


@lru_cache(maxsize=20_000)
def normalize_text(text: str) -> str:
    """Return a comparison key that ignores case, character width, spaces and insignificant zeros."""
    return _INSIGNIFICANT_PATTERN.sub(
        "", unicodedata.normalize("NFKC", clean_text(text)).casefold().replace("−", "-")
    )


def is_missing_token(text: str) -> bool:
    """Return whether `text` is empty, or a word such as `NA` that stands for no value."""
    return len(text) < 20 and not text[-1:].isdigit() and normalize_text(text) in MISSING_TOKENS


def parse_number(text: str, decimal_mark: str) -> float:
    """Parse `text` as a number with `decimal_mark`, returning NaN on failure."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-").replace("٫", decimal_mark)
    if _GROUPED_NUMBER_PATTERNS[decimal_mark].fullmatch(text):
        text = re.sub(rf"[^-\d{decimal_mark}]", "", text)
    elif decimal_mark == "," and "." in text:
        return math.nan
    text = text.replace(decimal_mark, ".")
    return float(text) if len(text) < 100 and _NUMBER_PATTERN.fullmatch(text) else math.nan


def parse_any_number(text: str) -> float:
    """Parse `text` with a decimal point or else a decimal comma, returning NaN on failure."""
    value = parse_number(text, ".")
    return parse_number(text, ",") if math.isnan(value) else value


def tokenize_column_name(column_name: str) -> list[str]:
    """Split a name such as `meanForce (N)` into words, ignoring a position suffix such as ` #2`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])| #\d+$", " ", column_name[:200])
    return re.findall(r"[^\W_]+", spaced.casefold())


def parse_unit(column_name: str) -> str | None:
    """Return the unit in a column name such as `RT (ms)`, or None."""
    return next(
        (UNITS[word] for word in reversed(tokenize_column_name(column_name)[1:]) if word in UNITS), None
    )


@lru_cache(maxsize=20_000)
def normalize_column_name(column_name: str) -> str:
    """Return the case-folded letters and digits of `column_name`, without its unit."""
    words = tokenize_column_name(column_name)
    return "".join(words[:1] + [word for word in words[1:] if word not in UNITS])


@lru_cache(maxsize=1000)
def _compile_wildcard(pattern: str) -> re.Pattern[str]:
    return re.compile("(.*)".join(map(re.escape, re.split(r"\*+", pattern))), re.IGNORECASE | re.DOTALL)


def match_wildcard(pattern: str, text: str) -> re.Match[str] | None:
    """Match all of `text` against `pattern`, ignoring case. `*` matches any characters."""
    return _compile_wildcard(pattern).fullmatch(text)


def match_columns(patterns: Iterable[str], column_names: Iterable[str]) -> list[str]:
    """Return the `column_names` that match any of `patterns`, by normalized name or wildcard."""
    patterns = tuple(patterns)
    return [name for name in column_names if _matches_column(patterns, name)] if patterns else []


@lru_cache(maxsize=20_000)
def _matches_column(patterns: tuple[str, ...], column_name: str) -> bool:
    return any(
        match_wildcard(pattern.replace(" ", ""), column_name.replace(" ", ""))
        if "*" in pattern
        else normalize_column_name(pattern) == normalize_column_name(column_name) != ""
        for pattern in patterns
    )


def to_ascii(text: str) -> str:
    """Return `text` without accents and other non-ASCII characters."""
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
