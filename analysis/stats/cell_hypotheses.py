"""The hypotheses and marginal means of a factorial design in which cells may be empty."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ...numerics.arrays import BoolArray, FloatArray, IntArray
from ...support.errors import InputError
from ...support.text_formatting import format_list
from ..inputs import require_choice
from .anova import build_helmert_basis

_TOLERANCE = 1e-8


@dataclass(frozen=True)
class CellGrid:
    """The crossed factors of a design. In a vector over the cells, the last factor varies fastest."""

    levels: Mapping[str, Sequence[Any]]

    @property
    def shape(self) -> list[int]:
        """The number of levels of each factor."""
        return [len(levels) for levels in self.levels.values()]

    @cached_property
    def basis(self) -> FloatArray:
        """An orthonormal basis of the cells, with one Helmert contrast per row."""
        return np.asarray(reduce(np.kron, map(build_helmert_basis, self.shape), np.ones((1, 1))), float)

    @cached_property
    def contrasted(self) -> BoolArray:
        """A matrix of whether each row of `basis` contrasts the levels of each factor."""
        return np.array(list(np.ndindex(*self.shape))) > 0

    def build_hypothesis(self, term: Collection[str], is_present: BoolArray) -> FloatArray:
        """Return orthonormal weights on the cells, one row for each testable degree of freedom of `term`.

        The weights are zero on empty cells, and cancel every term that does not contain `term`. They
        average the remaining comparisons equally, which is the type III hypothesis of SAS and lmerTest.
        """
        in_term = np.array([name in term for name in self.levels], bool)
        is_containing = self.contrasted[:, in_term].all(axis=1)
        containing = self.basis[is_containing]
        weights = self.basis[(self.contrasted == in_term).all(axis=1)]
        if is_present.all():
            return weights
        inestimable = _find_row_space(containing[:, ~is_present].T) @ containing
        return _find_row_space(weights - weights @ inestimable.T @ inestimable) * is_present

    def scale_contrast(self, term: Collection[str], weights: FloatArray) -> FloatArray:
        """Scale the only row of a hypothesis to a mean of differences: first level minus second."""
        first_weight = weights[np.abs(weights) > _TOLERANCE][0]
        return weights * np.sign(first_weight) * 2 ** len(term) / np.abs(weights).sum()


def _find_row_space(matrix: FloatArray) -> FloatArray:
    """Return an orthonormal basis of the rows of `matrix`, whose singular values are at most 1."""
    _, singular_values, right_vectors = np.linalg.svd(matrix, full_matrices=False)
    return right_vectors[singular_values > _TOLERANCE]


def flag_empty_cells(
    terms: Iterable[Sequence[str]], levels: Mapping[str, Sequence[Any]], codes: Mapping[str, IntArray]
) -> list[str]:
    """Return a warning that names the level combinations of `terms` that no row of `codes` has, if any."""
    empty: list[dict[str, Any]] = []
    for term in filter(None, terms):
        present = set(zip(*(codes[name].tolist() for name in term), strict=True))
        for indices in product(*(range(len(levels[name])) for name in term)):
            if indices not in present:
                cell = {name: levels[name][index] for name, index in zip(term, indices, strict=True)}
                if not any(known.items() <= cell.items() for known in empty):
                    empty.append(cell)
    if not empty:
        return []
    labels = [" with ".join(f"{name} {level}" for name, level in cell.items()) for cell in empty]
    return [
        f"There is an empty cell for {format_list(labels, 5)}. Each term is tested only at the levels of "
        "the other factors where its own levels can be compared."
    ]


@dataclass(frozen=True)
class CellEstimates:
    """A model's mean in each cell of `grid` at the covariates' means, with NaN if it is not estimable."""

    grid: CellGrid
    means: FloatArray

    def compute_marginal_means(self, factors: Sequence[str]) -> pd.DataFrame:
        """Compute the means that `TermTests.estimate_means` describes."""
        names = list(self.grid.levels)
        for name in factors:
            require_choice("The factor", name, names)
        if len(set(factors)) < len(factors):
            raise InputError(f"A factor is named twice in {', '.join(factors)}.")
        is_present = ~np.isnan(self.means)
        is_tested = (np.abs(self.grid.build_hypothesis(factors, is_present)) > _TOLERANCE).any(axis=0)
        rows = list(np.ndindex(*(len(self.grid.levels[name]) for name in factors)))
        # One row per combination of `factors`, and one column per combination of the other factors.
        indices = np.moveaxis(
            np.arange(len(self.means)).reshape(self.grid.shape),
            [names.index(name) for name in factors],
            range(len(factors)),
        ).reshape(len(rows), -1)
        is_used = np.asarray(is_tested if is_tested.any() else is_present)[indices]
        shared = self.means[indices[:, is_used[is_used.any(axis=1)].all(axis=0)]]
        columns = {
            name: [self.grid.levels[name][row[axis]] for row in rows] for axis, name in enumerate(factors)
        }
        means = shared.mean(axis=1) if shared.size else np.full(len(rows), np.nan)
        return pd.DataFrame({**columns, "mean": means})
