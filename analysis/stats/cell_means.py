"""Per-subject cell means, which are the input of the tests over subjects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from ...numerics.arrays import BoolArray, FloatArray, IntArray
from ...support.errors import InputError
from ..inputs import require_columns, to_numbers

MAX_CELLS = 2000


def list_terms(factors: Sequence[str]) -> list[tuple[str, ...]]:
    """Return the intercept (the empty term), the main effects and the interactions, by order."""
    return [term for order in range(len(factors) + 1) for term in combinations(factors, order)]


def average_by_cell(values: FloatArray, codes: Sequence[IntArray], shape: Sequence[int]) -> FloatArray:
    """Return a subjects × cells matrix of the means of `values`, with NaN for an empty cell.

    Args:
        values: One value per trial.
        codes: Each trial's subject index, then its level index of each factor. The last varies fastest.
        shape: The number of subjects, then the number of levels of each factor.
    """
    flat_indices = np.ravel_multi_index(codes, shape)
    counts = np.bincount(flat_indices, minlength=prod(shape))
    sums = np.bincount(flat_indices, values, minlength=prod(shape))
    return (sums / np.where(counts > 0, counts, np.nan)).reshape(shape[0], -1)


@dataclass(frozen=True)
class CodedTrials:
    """The complete trials, with each subject and factor level coded as an index into `levels`."""

    subject: str
    values: FloatArray
    codes: Mapping[str, IntArray]
    levels: Mapping[str, list[Any]]
    covariates: Mapping[str, FloatArray]

    @property
    def subjects(self) -> list[Any]:
        """The subjects' labels."""
        return self.levels[self.subject]

    def get_subject_values(self, column: np.ndarray) -> np.ndarray:
        """Return one value of `column` for each subject."""
        values = np.empty(len(self.subjects), column.dtype)
        values[self.codes[self.subject]] = column
        return values

    def is_between(self, column: np.ndarray) -> bool:
        """Return whether `column` is constant within each subject."""
        return np.array_equal(self.get_subject_values(column)[self.codes[self.subject]], column)

    def compute_cell_means(self, within: Sequence[str]) -> FloatArray:
        """Return a subjects × cells matrix of means, with NaN for an empty cell.

        The last factor of `within` varies fastest.
        """
        names = [self.subject, *within]
        shape = [len(self.levels[name]) for name in names]
        if prod(shape[1:]) > MAX_CELLS:
            raise InputError(
                f"{' × '.join(within)} has {prod(shape[1:]):,} cells, but at most {MAX_CELLS:,} can be "
                "tested."
            )
        return average_by_cell(self.values, [self.codes[name] for name in names], shape)

    def get_subject_labels(self, subject_mask: BoolArray) -> tuple[str, ...]:
        """Return the labels of the subjects in `subject_mask`."""
        return tuple(str(self.subjects[index]) for index in np.flatnonzero(subject_mask))


def encode_trials(
    table: pd.DataFrame, measure: str, subject: str, factors: Sequence[str], covariates: Sequence[str]
) -> CodedTrials:
    """Encode the named columns of `table`, dropping the rows with a missing value in any of them."""
    names = [measure, subject, *factors, *covariates]
    require_columns(table, names)
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"The column '{name}' is named twice in the design.")
    numbers = {name: to_numbers(table[name], name) for name in (measure, *covariates)}
    coded = {name: pd.factorize(table[name], sort=True) for name in (subject, *factors)}
    present = np.all([~np.isnan(column) for column in numbers.values()], axis=0)
    present &= np.all([indices >= 0 for indices, _ in coded.values()], axis=0)
    if present.sum() < 2:
        raise InputError(f"Fewer than two rows have a value for each of {', '.join(map(repr, names))}.")
    codes = {}
    levels = {}
    for name, (indices, unique_values) in coded.items():
        used = np.bincount(indices[present], minlength=len(unique_values)) > 0
        codes[name] = (np.cumsum(used) - 1)[indices[present]]
        levels[name] = unique_values[used].tolist()
    covariate_values = {name: numbers[name][present] for name in covariates}
    return CodedTrials(subject, numbers[measure][present], codes, levels, covariate_values)
