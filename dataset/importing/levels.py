"""Readers for categorical columns, with task-defined or user-defined levels."""

import difflib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...numerics import BoolArray
from ..cells import MISSING
from ..tables.grid import CellArray, map_cells
from ..tables.text_matching import LEVEL_TOKENS, MISSING_TOKENS, normalize_text, parse_any_number
from ..tables.value_checks import find_respellings
from .table import RawTable


def read_recoded(table: RawTable, role: str, column_name: str, *, use_value_labels: bool = True) -> CellArray:
    """Return a column with `--level` replacements applied, and SPSS labels if `use_value_labels`."""
    replacements = table.get_replacements(role, column_name)

    def recode_texts(texts: CellArray, value_labels: Mapping[Any, str]) -> CellArray:
        if not (
            mapping := {normalize_text(str(code)): value_labels[code] for code in value_labels} | replacements
        ):
            return texts
        return map_cells(texts, lambda text: mapping.get(text, mapping.get(normalize_text(text), text)))

    texts = table.read_column(column_name)
    if not use_value_labels:
        return recode_texts(texts, {})
    labels_by_file = [sheet.grid.value_labels.get(column_name, {}) for sheet in table.sheets]
    recoded_texts = recode_texts(texts, labels_by_file[0])
    for index, value_labels in enumerate(labels_by_file):
        if value_labels and value_labels != labels_by_file[0]:
            rows = table.file_indices == index
            recoded_texts[rows] = recode_texts(texts[rows], value_labels)
    return recoded_texts


def find_missing_levels(table: RawTable, role: str, column_name: str) -> BoolArray:
    """Return a mask of missing cells. In a user-defined factor, `none` and `-` count as levels.

    An answer such as `-` or `?` is a key, provided that its row has a measurement.
    """
    role_spec = table.task.get_role(role)
    is_user_defined = not role_spec.vocabulary and role_spec.kind != "answer"
    missing_tokens = MISSING_TOKENS - (LEVEL_TOKENS if is_user_defined else role_spec.vocabulary.keys())
    is_missing = table.find_missing(role, column_name, missing_tokens)
    if role_spec.kind == "answer" and not role_spec.vocabulary and is_missing.any():
        is_key = map_cells(
            table.peek_column(column_name), lambda text: len(text) == 1 and text in MISSING_TOKENS, bool
        )
        is_missing &= ~(is_key & table.find_measured_rows()) | table.find_missing_codes(role, column_name)
    return is_missing


def read_fixed_levels(
    table: RawTable, role: str, column_name: str, custom_vocabulary: Mapping[str, str] | None = None
) -> CellArray:
    """Return each cell as one of the levels of `role`, or None if it is missing."""
    role_spec = table.task.get_role(role)
    vocabulary = custom_vocabulary or role_spec.vocabulary
    is_missing = find_missing_levels(table, role, column_name)
    recoded_texts = read_recoded(table, role, column_name)
    levels = map_cells(recoded_texts, lambda text: vocabulary.get(normalize_text(text.strip("[]'"))))
    if role_spec.signs and ((signs := np.sign(map_cells(recoded_texts, parse_any_number, float))) < 0).any():
        for sign, level in enumerate(role_spec.signs, -1):
            levels[signs == sign] = level
    levels[is_missing] = None
    if (is_unknown := pd.isna(levels) & ~is_missing).any():
        texts = table.read_column(column_name)[is_unknown]
        valid_levels = sorted(dict.fromkeys(vocabulary.values()), key=set(levels).__contains__)
        similar_words = difflib.get_close_matches(normalize_text(texts[0]), list(vocabulary), 1, 0.75)
        valid_levels = list(dict.fromkeys([*map(vocabulary.__getitem__, similar_words), *valid_levels]))
        answers = [f"--level {role}:{texts[0]}={level}" for level in valid_levels]
        if (texts != texts[0]).any() or not pd.isna(levels).all():
            answers.insert(
                max(len(set(valid_levels) - set(levels)), len(similar_words)), f"--missing {role}={texts[0]}"
            )
            answers.append(f"--where {column_name}!={texts[0]}")
        known_texts = pd.unique(table.read_column(column_name)[~is_unknown])
        if len(set(texts)) > 6 >= len(known_texts) > 0:  # rows of another kind, rather than a code
            answers.insert(0, f"--where {column_name}={','.join(known_texts)}")
        if role not in table.settings.columns and role in table.roles:
            other_roles = [f"--column condition={column_name}"] if role_spec.kind == "factor" else []
            index = len(answers) if len(set(texts)) <= 6 else 0
            answers[index:index] = [*other_roles, f"--column {role}="]
        problem = (
            f"what does {texts[0][:60]!r} mean for '{role}', which is {' or '.join(sorted(valid_levels))}?"
        )
        raise table.make_ambiguity_error(column_name, is_unknown, problem, *answers)
    return levels


def to_boolean_array(levels: CellArray) -> pd.arrays.BooleanArray:
    """Convert the levels `true` and `false` to a nullable boolean array."""
    return pd.arrays.BooleanArray(levels == "true", pd.isna(levels))


def read_user_levels(table: RawTable, role: str, column_name: str) -> CellArray:
    """Return each cell as it was typed, or None if it is missing."""
    texts = read_recoded(table, role, column_name)
    texts[find_missing_levels(table, role, column_name)] = None
    check_spellings(table, role, column_name, texts)
    if (is_reserved := texts == MISSING).any():
        problem = f"'{MISSING}' cannot be stored as a level, because it marks a missing value."
        raise table.make_ambiguity_error(column_name, is_reserved, problem, f"--level {role}:{MISSING}=none")
    return texts


def check_spellings(table: RawTable, role: str, column_name: str, texts: CellArray) -> None:
    """Raise if two of `texts` may be spellings of one value, or if a text spans several rows."""
    for text in set(texts) - table.genuine_values:
        if text and "\n" in text:
            problem = f"{text[:60]!r} spans several lines. Look for a stray double quote."
            raise table.make_ambiguity_error(column_name, texts == text, problem)
    for text, usual_spelling in find_respellings(texts, table.genuine_values).items():
        answers = (f"--level {role}:{text}={usual_spelling}", f"--genuine {text}")
        raise table.make_ambiguity_error(
            column_name, texts == text, f"is '{text}' the same as '{usual_spelling}'?", *answers
        )
