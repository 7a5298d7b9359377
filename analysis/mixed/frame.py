"""The model frame: the values of a formula's variables, extracted from a table."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...numerics.arrays import FloatArray, IntArray
from ...support.errors import InputError
from ..inputs import require_columns, to_numbers
from .expression import Expression, compute_expression, require_defined
from .formula import Formula


@dataclass(frozen=True)
class ModelFrame:
    """The complete rows. A covariate holds numbers; a factor holds level indices or per-level weights."""

    size: int
    values: Mapping[Expression, np.ndarray]
    levels: Mapping[Expression, list[Any]]
    at_means: Mapping[Expression, FloatArray] = field(default_factory=dict)
    """Each covariate evaluated at its columns' means: log(mean(x)) for log(x), not mean(log(x))."""
    weighted_by: Expression | None = None
    n_dropped: int = 0
    unordered: Collection[Expression] = ()
    """The text factors whose levels have only an alphabetical order."""

    @property
    def weights(self) -> FloatArray:
        """The weight of each row."""
        return np.ones(self.size) if self.weighted_by is None else self.values[self.weighted_by]

    def compute_group_index(self, term: Iterable[Expression]) -> IntArray:
        """Return the index of each row's combination of values of `term`, in order of first appearance."""
        return factorize_rows([self.values[variable] for variable in term], self.size)

    def count_groups(self, *variables: Expression) -> int:
        """Return the number of distinct combinations of the values of `variables`."""
        return int(self.compute_group_index(variables).max()) + 1

    def select_rows(self, row_indices: IntArray) -> "ModelFrame":
        """Return a frame with only the rows at `row_indices`."""
        values = {variable: column[row_indices] for variable, column in self.values.items()}
        return replace(self, size=len(row_indices), values=values)


def factorize_rows(arrays: Iterable[np.ndarray], size: int) -> IntArray:
    """Return one code per row, equal for rows that are identical in all `arrays`."""
    index = np.zeros(size, np.int64)
    for array in arrays:
        for column in array.reshape(size, -1).T:
            codes, unique_values = pd.factorize(column)
            index = pd.factorize(index * len(unique_values) + codes)[0]
    return index


def find_first_rows(index: IntArray) -> IntArray:
    """Return the position of the first row of each group in `index`."""
    return np.unique(index, return_index=True)[1]


def _is_factor(variable: Expression, table: pd.DataFrame, is_response: bool) -> bool:
    if variable.function:
        return variable.function == "factor"
    column = table[variable.name].infer_objects()
    if is_response:
        is_labeled = pd.api.types.infer_dtype(column) in ("string", "categorical")
        return is_labeled and pd.to_numeric(column.astype(object), errors="coerce").count() == 0
    return column.dtype.kind not in "iuf"


def _is_alphabetical(column: pd.Series) -> bool:
    """Return whether `column` is text without an explicit order, as after `astype("category")`."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.dtype.categories
        return (
            not column.dtype.ordered and levels.inferred_type == "string" and levels.is_monotonic_increasing
        )
    return pd.api.types.infer_dtype(column) == "string"


def build_model_frame(
    table: pd.DataFrame, formulas: Sequence[Formula], weights: str | None = None
) -> ModelFrame:
    """Build the frame of rows that are complete for all `formulas`, with a positive weight or count."""
    weighted_by = None if weights is None else Expression.from_call("I", Expression(weights))
    variables = [variable for formula in formulas for variable in formula.variables]
    variables = list(dict.fromkeys(variables if weighted_by is None else [*variables, weighted_by]))
    columns = list(dict.fromkeys(column for variable in variables for column in variable.columns))
    require_columns(table, columns)
    factors = [
        variable for variable in variables if _is_factor(variable, table, variable == formulas[0].response)
    ]
    covariates = [variable for variable in variables if variable not in factors]
    numbers = {name: to_numbers(table[name], name) for covariate in covariates for name in covariate.columns}
    complete = np.all([table[name].notna().to_numpy() for name in columns], axis=0)
    if weights is not None:
        if (numbers[weights] < 0).any():
            raise InputError(f"The weights in '{weights}' cannot be negative.")
        complete &= numbers[weights] > 0
    if (response := formulas[0].response).function == "cbind":
        complete &= compute_expression(response, numbers, len(table)).any(axis=1)
    if (size := int(complete.sum())) < 2:
        raise InputError(f"Fewer than two rows have a value for each of {', '.join(map(repr, columns))}.")

    values = {}
    levels = {}
    for factor in factors:
        values[factor], unique_values = pd.factorize(
            table[factor.columns[0]].infer_objects()[complete], sort=True
        )
        levels[factor] = unique_values.tolist()
    numbers = {name: column[complete] for name, column in numbers.items()}
    with_means = {name: np.append(column, column.mean()) for name, column in numbers.items()}
    at_means = {}
    for covariate in covariates:
        values[covariate], at_means[covariate] = np.split(
            compute_expression(covariate, with_means, size), [size]
        )
        require_defined(covariate, values[covariate], numbers)
    unordered = [factor for factor in factors if _is_alphabetical(table[factor.columns[0]])]
    return ModelFrame(size, values, levels, at_means, weighted_by, len(table) - size, unordered)
