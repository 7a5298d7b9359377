"""Construction of design matrices from a formula's terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import linalg

from ...numerics.arrays import BoolArray, FloatArray, IntArray
from ...support.errors import InputError
from .expression import Expression
from .formula import Formula, Term, format_term
from .frame import ModelFrame

Coding = Literal["treatment", "sum", "orthogonal", "indicator"]
MAX_FIXED_COLUMNS = 500
MAX_RANDOM_COLUMNS = 32


@dataclass(frozen=True)
class DesignMatrix:
    """A design matrix, with the name and the term of each column."""

    matrix: FloatArray
    names: list[str]
    terms: list[Term]

    def get_term_mask(self, term: Term) -> BoolArray:
        """Return a mask of the columns that belong to `term`."""
        return np.array([column_term == term for column_term in self.terms])

    def select_columns(self, column_mask: BoolArray) -> "DesignMatrix":
        """Return the design matrix with only the columns in `column_mask`."""
        indices = np.flatnonzero(column_mask)
        return DesignMatrix(
            self.matrix[:, indices],
            [self.names[index] for index in indices],
            [self.terms[index] for index in indices],
        )


def _encode_variable(frame: ModelFrame, variable: Expression, coding: Coding) -> tuple[FloatArray, list[str]]:
    values = frame.values[variable]
    if variable not in frame.levels:
        if values.ndim == 1:
            return values[:, None], [variable.label]
        return values, [f"{variable.label}[{degree + 1}]" for degree in range(values.shape[1])]
    levels = frame.levels[variable]
    if not 2 <= len(levels) <= MAX_FIXED_COLUMNS:
        raise InputError(
            f"The factor '{variable.label}' needs 2 to {MAX_FIXED_COLUMNS} levels, but has {len(levels)}. "
            "A column of text counts as a factor."
        )
    identity = np.eye(len(levels))
    codes, names = {
        "indicator": (identity, levels),
        "treatment": (identity[:, 1:], levels[1:]),
        "orthogonal": (linalg.helmert(len(levels)).T * np.sqrt(len(levels)), levels[1:]),
        "sum": (identity[:, :-1] - identity[:, -1:], [f"{level} - mean" for level in levels[:-1]]),
    }[coding]
    coded = codes[values] if values.ndim == 1 else values @ codes
    return coded, [f"{variable.label}[{name}]" for name in names]


def determine_contrast_usage(
    frame: ModelFrame, terms: Sequence[Term], margins_assumed: bool
) -> dict[Term, list[bool]]:
    """Return whether each variable of each term is coded by contrasts rather than by indicators.

    As in R, a factor is coded by contrasts if the model already spans the term without that factor.
    """
    spanned = {frozenset(term) for term in terms}
    contrasted: dict[Term, list[bool]] = {term: [] for term in terms}
    for term in terms:
        for variable in term:
            margin = frozenset(term) - {variable}
            contrasted[term].append(margin in spanned or (margins_assumed and len(term) > 1))
            if variable in frame.levels:
                spanned.add(margin)
    return contrasted


def build_design_matrix(
    frame: ModelFrame, terms: Sequence[Term], coding: Coding, margins_assumed: bool = False
) -> DesignMatrix:
    """Build the design matrix of `terms`."""
    blocks = []
    names = []
    column_terms = []
    for term, contrasted in determine_contrast_usage(frame, terms, margins_assumed).items():
        block = np.ones((frame.size, 1))
        name_parts = [()]
        for variable, takes_contrasts in zip(term, contrasted, strict=True):
            codes, labels = _encode_variable(frame, variable, coding if takes_contrasts else "indicator")
            if len(names) + len(name_parts) * len(labels) > MAX_FIXED_COLUMNS:
                raise InputError(
                    f"With '{format_term(term)}' the model has over {MAX_FIXED_COLUMNS} columns."
                )
            block = (codes[:, :, None] * block[:, None, :]).reshape(frame.size, -1)
            name_parts = [(*part, label) for label in labels for part in name_parts]
        blocks.append(block)
        names += [":".join(part) or format_term(()) for part in name_parts]
        column_terms += [term] * len(name_parts)
    return DesignMatrix(np.hstack(blocks), names, column_terms)


def find_independent_columns(matrix: FloatArray) -> BoolArray:
    """Return a mask of the columns that are not linear combinations of earlier columns."""
    r_factor = np.asarray(np.linalg.qr(matrix, mode="r"))
    basis = np.zeros_like(r_factor)
    for index, column in enumerate(r_factor.T):
        residual = column - basis @ (basis.T @ column)
        if (norm := np.linalg.norm(residual)) > 1e-7 * np.linalg.norm(column):
            basis[:, index] = residual / norm
    return np.asarray(basis.any(axis=0))


def compute_whitening_matrix(matrix: FloatArray) -> FloatArray:
    """Return W such that the columns of `matrix @ W` are orthogonal, with mean square 1."""
    return np.linalg.inv(np.linalg.qr(matrix, mode="r")) * np.sqrt(len(matrix))


@dataclass(frozen=True)
class RandomBlock:
    """Random effects with one covariance matrix."""

    group: Term
    index: IntArray
    """The group index of each row."""
    columns: DesignMatrix

    @property
    def n_groups(self) -> int:
        """The number of levels of the grouping factor."""
        return int(self.index.max()) + 1

    @property
    def width(self) -> int:
        """The number of random effects per group."""
        return len(self.columns.names)


def build_random_blocks(frame: ModelFrame, formula: Formula, coding: Coding) -> list[RandomBlock]:
    """Build one block for each correlated random part, and one for each term of an uncorrelated part.

    Uncorrelated parts use sum-to-zero contrasts regardless of `coding`. Otherwise the model would depend on
    the reference level.
    """
    blocks = []
    for part in formula.random:
        index = frame.compute_group_index(part.group)
        if not index.any():
            raise InputError(f"{part} needs at least two levels of '{format_term(part.group)}'.")
        columns = build_design_matrix(
            frame, part.terms, coding if part.correlated else "sum", not part.correlated
        )
        usable = find_independent_columns(columns.matrix)
        for column_mask in (
            [usable] if part.correlated else [usable & columns.get_term_mask(term) for term in part.terms]
        ):
            if column_mask.sum() > MAX_RANDOM_COLUMNS:
                raise InputError(
                    f"{part} has more than {MAX_RANDOM_COLUMNS} correlated effects. "
                    "For a factor with many levels, write (1 | group) + (1 | group:factor)."
                )
            if column_mask.any():
                blocks.append(RandomBlock(part.group, index, columns.select_columns(column_mask)))
    return blocks
