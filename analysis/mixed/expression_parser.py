"""The parser of arithmetic on columns in R syntax. The text becomes a tree, and is never run as code."""

import math
import re
from typing import NoReturn

from ...support.errors import InputError, format_suggestion
from .expression import NAME_PATTERN, Expression

MAX_NESTING_DEPTH = 20
MAX_FORMULA_LENGTH = 10_000
MAX_OPERANDS = 100
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_TOKEN = re.compile(rf"`(?:[^`\\]|\\.)*`|{NAME_PATTERN}|{_NUMBER}|\|\||\*\*|\S", re.DOTALL)
_NON_SCALAR_FUNCTIONS = ("factor", "poly", "cbind")
"""Functions whose result is not one number per row, so that they cannot be operands."""
FUNCTIONS = (
    "I",
    "abs",
    "exp",
    "log",
    "log10",
    "log1p",
    "log2",
    "sqrt",
    "scale",
    "mean",
    "sd",
    *_NON_SCALAR_FUNCTIONS,
)


class ExpressionParser:
    """A recursive-descent parser. In ascending precedence, the operators are + -, * /, unary -, ^."""

    def __init__(self, text: str) -> None:
        if not isinstance(text, str) or len(text) > MAX_FORMULA_LENGTH:
            raise InputError(f"A formula must be text of at most {MAX_FORMULA_LENGTH} characters.")
        self.text = text
        # Word processors substitute typographic minus and tilde characters.
        replacements = {"−": "-", "–": "-", "∼": "~", "˜": "~", "×": "*", "**": "^"}
        self.tokens = [
            (replacements.get(match[0], match[0]), match.start()) for match in _TOKEN.finditer(text)
        ]
        self.tokens.append(("", len(text)))
        self.position = 0
        self.depth = 0
        self.operand_count = 0

    def raise_syntax_error(self, reason: str) -> NoReturn:
        """Raise `InputError` with `reason` and the character position of the current token."""
        column = self.tokens[self.position][1] + 1
        raise InputError(f"The formula '{self.text}' cannot be parsed at character {column}: {reason}")

    def accept_token(self, pattern: str) -> str:
        """Consume and return the next token if it matches `pattern`, or else return an empty string."""
        token = self.tokens[self.position][0]
        if not re.fullmatch(pattern, token, re.DOTALL):
            return ""
        self.position += 1
        return token

    def expect_token(self, pattern: str, description: str) -> str:
        """Consume and return a token that matches `pattern`, or raise an error that names `description`."""
        return self.accept_token(pattern) or self.raise_syntax_error(
            f"{description} is expected. Put column names with special characters in `backticks`."
        )

    def expect_end(self) -> None:
        """Raise an error if unparsed tokens remain."""
        if self.tokens[self.position][0]:
            self.expect_token(r"\+", "an operator")

    def enter_brackets(self) -> None:
        """Increment the nesting depth, and raise an error if it exceeds `MAX_NESTING_DEPTH`."""
        self.depth += 1
        if self.depth > MAX_NESTING_DEPTH:
            self.raise_syntax_error(f"brackets may be nested to a depth of at most {MAX_NESTING_DEPTH}.")

    def exit_brackets(self) -> None:
        """Consume a closing bracket and decrement the nesting depth."""
        self.expect_token(r"\)", "')'")
        self.depth -= 1

    def build_call(self, function: str, *arguments: Expression) -> Expression:
        """Apply `function` to `arguments`, each of which must give one number per row."""
        for argument in arguments:
            if argument.function in _NON_SCALAR_FUNCTIONS:
                self.raise_syntax_error(f"{argument.function}() cannot be part of a calculation.")
        return Expression.from_call(function, *arguments)

    def parse_arithmetic(self) -> Expression:
        """Parse a sequence of additions and subtractions."""
        result = self.parse_quotient()
        while operator := self.accept_token("[+-]"):
            result = self.build_call(operator, result, self.parse_quotient())
        return result

    def parse_quotient(self) -> Expression:
        """Parse a sequence of multiplications and divisions."""
        result = self.parse_unary()
        while operator := self.accept_token("[*/]"):
            result = self.build_call(operator, result, self.parse_unary())
        return result

    def parse_unary(self) -> Expression:
        """Parse a negation, a power or a single operand."""
        self.operand_count += 1
        if self.operand_count > MAX_OPERANDS:
            self.raise_syntax_error(f"an expression may have at most {MAX_OPERANDS} operands.")
        if self.accept_token("-"):
            return self.build_call("negative", self.parse_unary())
        base = self.parse_operand()
        return self.build_call("^", base, self.parse_unary()) if self.accept_token(r"\^") else base

    def parse_operand(self) -> Expression:
        """Parse a number, a bracketed expression, a column name or a function call."""
        if number := self.accept_token(_NUMBER):
            if not math.isfinite(float(number)):
                self.raise_syntax_error(f"{number} is too large.")
            return Expression(number=float(number))
        if not self.accept_token(r"\("):
            return self.parse_column_or_call()
        self.enter_brackets()
        inner = self.parse_arithmetic()
        self.exit_brackets()
        return inner

    def parse_column_or_call(self) -> Expression:
        """Parse a column name or a function call with its arguments."""
        token = self.expect_token(f"`.+`|{NAME_PATTERN}", "a column name")
        name = re.sub(r"\\(.)", r"\1", token[1:-1], flags=re.DOTALL) if token[0] == "`" else token
        if not self.accept_token(r"\("):
            return Expression(name)
        function = "factor" if name in ("as.factor", "ordered") else name
        if function not in FUNCTIONS:
            self.raise_syntax_error(f"there is no function '{name}'. {format_suggestion(name, FUNCTIONS)}")
        self.enter_brackets()
        arguments = [self.parse_arithmetic()]
        if function == "factor" and not arguments[0].name:
            self.raise_syntax_error("factor() takes the name of a column.")
        if function == "cbind":
            self.expect_token(",", "a count of failures after a comma")
            arguments.append(self.parse_arithmetic())
        if function == "poly":
            self.expect_token(",", "a degree after a comma")
            if self.accept_token("degree"):
                self.expect_token("=", "'='")
            arguments.append(Expression(number=float(self.expect_token("[1-9]", "a degree from 1 to 9"))))
        while function in ("scale", "centre") and self.accept_token(","):
            option = self.expect_token("center|scale", "'center' or 'scale'")
            self.expect_token("=", "'='")
            if option == "center":
                self.expect_token("T|TRUE", "TRUE")
            elif self.expect_token("T|TRUE|F|FALSE", "TRUE or FALSE").startswith("F"):
                function = "centre"
        self.exit_brackets()
        return self.build_call(function, *arguments)

    def finish_expression(self, expression: Expression) -> Expression:
        """Check that `expression` reads a column, reset the operand count, and return `expression`."""
        if not expression.columns:
            self.raise_syntax_error(f"{expression} names no column.")
        self.operand_count = 0
        return expression


def parse_expression(text: str) -> Expression:
    """Parse an arithmetic expression such as `(ownership - control) / 2` or `log(rt + 1)`.

    Args:
        text: Columns, numbers, `+ - * / ^`, brackets, and the functions allowed in a model formula.

    Returns:
        The expression. `.columns` lists its input columns, and `.evaluate(table)` returns one number
        per row.
    """
    parser = ExpressionParser(text)
    expression = parser.finish_expression(parser.parse_arithmetic())
    if expression.function in _NON_SCALAR_FUNCTIONS:
        parser.raise_syntax_error(f"{expression.function}() is allowed only in a model formula.")
    parser.expect_end()
    return expression
