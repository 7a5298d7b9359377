"""The allowlist of the columns of the trial tables and of `participants.tsv`."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from ...paradigms.declaration import Declaration
from ..bids import build_trial_columns
from ..columns import AGE_COLUMN, KEPT_COLUMN_DESCRIPTION
from ..pseudonyms import is_short_code
from .redaction import PLACEHOLDER

DEMOGRAPHIC_COLUMNS = (AGE_COLUMN, "sex", "gender", "handedness")
MAX_PLAUSIBLE_AGE = 125
"""A higher age is a missing-value code, which a cap would turn into data."""
_MAX_MAGNITUDE = 1000
"""The limit on an undeclared number. Years, dates, time stamps, postcodes and long IDs exceed it."""
_ANSWER_PATTERN = re.compile(r"\S?|[^\W\d]{1,15}([ /-][a-z]+){0,3}|[-+]?\d{1,3}([.,]\d+)?\+?")


def list_analysis_columns(analysis: Mapping[str, Any]) -> set[str]:
    """Return every name in a protocol's `analysis` section that may refer to a column."""
    measures = analysis.get("measures", {})
    formulas = [
        *analysis.get("models", {}).values(),
        *(measure.get("formula") for measure in measures.values()),
    ]
    responders = analysis.get("responders", {})
    return {
        *analysis.get("factors", ()),
        *analysis.get("covariates", ()),
        *measures,
        *(responders.get("where") or ()),
        *re.findall(r"[\w.]+", json.dumps([formulas, responders.get("measure")], ensure_ascii=False)),
        *re.findall(r"`(.+?)`", json.dumps(formulas, ensure_ascii=False)),
    }


def list_task_columns(declaration: Declaration) -> list[str]:
    """Return the columns that the task defines, without those that an import only kept."""
    return [
        name
        for name, column in build_trial_columns(declaration).items()
        if not column.description.startswith(KEPT_COLUMN_DESCRIPTION)
    ]


def is_small_number_column(values: pd.Series) -> bool:
    """Return whether `values` are booleans, or numbers that are too short to be dates or IDs."""
    return values.dtype.kind == "b" or (
        values.dtype.kind in "iuf" and not (values.abs() >= _MAX_MAGNITUDE).any()
    )


def redact_answer(text: str, options: Iterable[str] = ()) -> str:
    """Return `text` if it is one of `options`, a key, a small number or a short phrase of no proper name."""
    is_shared = text in options or _ANSWER_PATTERN.fullmatch(text) or is_short_code(text)
    return text if is_shared else PLACEHOLDER
