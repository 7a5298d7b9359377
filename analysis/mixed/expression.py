"""Expression trees for arithmetic on columns, and their numerical evaluation."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...numerics.arrays import FloatArray
from ...support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

NAME_PATTERN = r"[^\W\d][\w.]*"
PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "negative": 3, "^": 4}

_ELEMENTWISE_FUNCTIONS = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "negative": np.negative,
    "I": np.positive,
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "sqrt": np.sqrt,
}


def quote_name(name: str) -> str:
    """Return the column `name` as written in a formula: in backticks, unless it is an identifier."""
    return name if re.fullmatch(NAME_PATTERN, name) else "`" + re.sub(r"([`\\])", r"\\\1", name) + "`"


@dataclass(frozen=True)
class Expression:
    """A column, a number, or a function or operator with its arguments."""

    name: str = ""
    """The column name, if the expression is a column."""
    function: str = ""
    arguments: tuple["Expression", ...] = ()
    number: float | None = None

    @classmethod
    def from_call(cls, function: str, *arguments: "Expression") -> "Expression":
        """Create the expression that applies `function` to `arguments`."""
        return cls(function=function, arguments=arguments)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that the expression reads."""
        if self.name:
            return (self.name,)
        return tuple(dict.fromkeys(column for argument in self.arguments for column in argument.columns))

    @property
    def label(self) -> str:
        """The display text for tables, without backticks or `factor()`."""
        unwrapped = self.arguments[0] if self.function == "factor" else self
        return unwrapped.to_text({column: column for column in self.columns})

    def __str__(self) -> str:
        return self.to_text({column: quote_name(column) for column in self.columns})

    def to_text(self, names: Mapping[str, str]) -> str:
        """Format the expression as text, with each column renamed according to `names`."""
        if not self.function:
            return names[self.name] if self.name else repr(self.number).removesuffix(".0")
        parts = [argument.to_text(names) for argument in self.arguments]
        if self.function == "centre":
            return f"scale({parts[0]}, scale = FALSE)"
        if self.function not in PRECEDENCE:
            return f"{self.function}({', '.join(parts)})"
        for index, argument in enumerate(self.arguments):
            precedence_difference = PRECEDENCE.get(argument.function, 5) - PRECEDENCE[self.function]
            is_associative_side = index == (1 if self.function == "^" else 0)
            is_signed_power = self.function == "^" and index == 1 and argument.function == "negative"
            if (
                precedence_difference < 0 or (precedence_difference == 0 and not is_associative_side)
            ) and not is_signed_power:
                parts[index] = f"({parts[index]})"
        if self.function == "negative":
            return f"-{parts[0]}"
        return (f" {self.function} " if self.function in "+-" else self.function).join(parts)

    def evaluate(self, table: "pd.DataFrame") -> FloatArray:
        """Evaluate the expression for each row of `table`, with NaN where an input is missing.

        Raises:
            InputError: If the result is undefined for a row with complete inputs.
        """
        # A local import, so that validating a protocol's formulas does not load pandas.
        from ..inputs import require_columns, to_numbers

        require_columns(table, self.columns)
        numbers = {column: to_numbers(table[column], column) for column in self.columns}
        values = compute_expression(self, numbers, len(table))
        require_defined(self, values, numbers)
        return values


def require_defined(expression: Expression, values: FloatArray, numbers: Mapping[str, FloatArray]) -> None:
    """Raise `InputError` if `values` is infinite or NaN in a row whose inputs are all present."""
    has_inputs = ~np.isnan([numbers[column] for column in expression.columns]).any(axis=0)
    undefined = has_inputs & ~np.isfinite(values).reshape(len(values), -1).all(axis=1)
    if undefined.any():
        input_description = " and ".join(
            f"{name} is {numbers[name][undefined][0]:g}" for name in expression.columns
        )
        raise InputError(f"{expression.label} is undefined where {input_description}.")


@np.errstate(all="ignore")
def compute_expression(
    expression: Expression, numbers: Mapping[str, FloatArray], sample_size: int
) -> FloatArray:
    """Compute `expression` for each row. Means, SDs and polynomials use the first `sample_size` rows."""
    if not expression.function:
        return (
            numbers[expression.name]
            if expression.name
            else np.full(len(next(iter(numbers.values()))), expression.number)
        )
    values = [compute_expression(argument, numbers, sample_size) for argument in expression.arguments]
    if function := _ELEMENTWISE_FUNCTIONS.get(expression.function):
        return function(*values)
    first = values[0]
    sample = first[:sample_size][np.isfinite(first[:sample_size])]
    mean = sample.sum() / len(sample)
    sd = np.sqrt(np.sum((sample - mean) ** 2) / (len(sample) - 1))
    match expression.function:
        case "mean":
            return np.full_like(first, mean)
        case "sd":
            return np.full_like(first, sd)
        case "centre":
            return first - mean
        case "scale":
            return (first - mean) / sd
        case "cbind":
            return np.column_stack(values)
    degree = int(values[1][0])
    if len(np.unique(sample)) <= degree:
        raise InputError(
            f"{expression.label} needs more than {degree} distinct values, but has {len(np.unique(sample))}."
        )
    r_factor = np.asarray(np.linalg.qr(np.vander((sample - mean) / sd, degree + 1, True), mode="r"))
    basis = np.vander((first - mean) / sd, degree + 1, True) @ np.linalg.inv(r_factor)
    return (basis * np.sign(np.diag(r_factor)))[:, 1:]
