"""lme4 formulas. They are parsed and never evaluated, so a formula from a file cannot run code."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...support.errors import InputError
from .expression import Expression
from .expression_parser import ExpressionParser

MAX_TERMS = 256

Term = tuple[Expression, ...]
"""A product of variables. The empty tuple is the intercept."""


def format_term(term: Term) -> str:
    """Return the display label of `term`, such as `congruent:soa`."""
    return ":".join(variable.label for variable in term) or "(Intercept)"


def _format_terms(terms: tuple[Term, ...]) -> list[str]:
    return ["1" if () in terms else "0", *(":".join(map(str, term)) for term in terms if term)]


@dataclass(frozen=True)
class RandomPart:
    """A random-effects part of a formula, such as `(1 + congruent | subject)`."""

    terms: tuple[Term, ...]
    group: Term
    correlated: bool = True

    def __str__(self) -> str:
        bar = "|" if self.correlated else "||"
        return f"({' + '.join(_format_terms(self.terms))} {bar} {':'.join(map(str, self.group))})"


@dataclass(frozen=True)
class Formula:
    """A model formula, with crossings and nestings expanded into terms."""

    response: Expression
    fixed: tuple[Term, ...]
    random: tuple[RandomPart, ...] = ()

    @property
    def predictors(self) -> list[Expression]:
        """The distinct variables of the fixed terms, the random terms and the groups."""
        terms = [*self.fixed, *(term for part in self.random for term in (*part.terms, part.group))]
        return list(dict.fromkeys(variable for term in terms for variable in term))

    @property
    def variables(self) -> list[Expression]:
        """The response and the predictors."""
        return list(dict.fromkeys([self.response, *self.predictors]))

    @property
    def columns(self) -> list[str]:
        """The names of the columns that the formula reads."""
        return list(dict.fromkeys(column for variable in self.variables for column in variable.columns))

    def __str__(self) -> str:
        right = " + ".join([*_format_terms(self.fixed), *map(str, self.random)])
        return f"{self.response} ~ {right.removeprefix('1 + ') if len(self.fixed) > 1 else right}"


def _deduplicate_terms(terms: Iterable[Term]) -> list[Term]:
    unique_terms: dict[frozenset[Expression], Term] = {}
    for term in terms:
        unique_terms.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
        if len(unique_terms) > MAX_TERMS:
            raise InputError(f"The formula has more than {MAX_TERMS} terms.")
    return list(unique_terms.values())


def cross_terms(first: list[Term], second: list[Term]) -> list[Term]:
    """Return the terms of `first * second`, with lower-order terms first."""
    return sorted(_deduplicate_terms([*first, *second, *(a + b for a in first for b in second)]), key=len)


class _FormulaParser(ExpressionParser):
    """A formula parser. In ascending precedence, the right side's operators are + -, * /, :, ^."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.random: list[RandomPart] = []

    def parse_model(self) -> Formula:
        response = self.finish_expression(self.parse_arithmetic())
        if response.function == "poly":
            self.raise_syntax_error("poly() is allowed only on the right side of '~'.")
        self.expect_token("~", "'~'")
        fixed = self.parse_terms_with_intercept()
        self.expect_end()
        return Formula(response, fixed, tuple(dict.fromkeys(self.random)))

    def parse_terms_with_intercept(self) -> tuple[Term, ...]:
        return tuple(sorted(self.parse_sum([()]), key=len))

    def parse_sum(self, terms: list[Term]) -> list[Term]:
        sign = self.accept_token("[+-]") or "+"
        while sign:
            if number := self.accept_token("[01]"):
                operand = [()]
                is_added = (sign == "+") == (number == "1")
            else:
                random_part_count = len(self.random)
                operand = self.parse_product()
                is_added = sign == "+"
                if len(self.random) > random_part_count and (operand or not is_added):
                    self.raise_syntax_error("a random part such as (1 | subject) can only be added.")
            removed = [] if is_added else [set(term) for term in operand]
            terms = [term for term in _deduplicate_terms([*terms, *operand]) if set(term) not in removed]
            sign = self.accept_token("[+-]")
        return terms

    def parse_product(self) -> list[Term]:
        terms = self.parse_interaction()
        while operator := self.accept_token("[*/]"):
            right = self.parse_interaction()
            outer = sum(terms, ())
            terms = (
                cross_terms(terms, right) if operator == "*" else [*terms, *(outer + term for term in right)]
            )
        return _deduplicate_terms(terms)

    def parse_interaction(self) -> list[Term]:
        terms = self.parse_power()
        while self.accept_token(":"):
            right = self.parse_power()
            if not (terms and right):
                self.raise_syntax_error("':' needs a column on each side.")
            terms = _deduplicate_terms(a + b for a in terms for b in right)
        return terms

    def parse_power(self) -> list[Term]:
        terms = base = self.parse_atom()
        if self.accept_token(r"\^"):
            for _ in range(int(self.expect_token("[1-9]", "an order from 1 to 9")) - 1):
                terms = cross_terms(terms, base)
        return terms

    def parse_atom(self) -> list[Term]:
        if not self.accept_token(r"\("):
            return [(self.parse_variable(),)]
        self.enter_brackets()
        terms = self.parse_terms_with_intercept()
        if bar := self.accept_token(r"\|\|?"):
            groups = self.parse_product()
            if self.depth > 1 or not terms:
                self.raise_syntax_error("a random part needs a term, and cannot be nested in other brackets.")
            self.random += [RandomPart(terms, group, bar == "|") for group in groups]
        elif () not in terms:
            self.raise_syntax_error("0 or -1 must be outside the brackets.")
        self.exit_brackets()
        return [] if bar else [term for term in terms if term]

    def parse_variable(self) -> Expression:
        variable = self.finish_expression(self.parse_column_or_call())
        if variable.function == "cbind":
            self.raise_syntax_error("cbind() is allowed only on the left side of '~'.")
        return variable


def parse_formula(text: str) -> Formula:
    """Parse a formula in the notation of lme4 (Bates, Mächler, Bolker & Walker, 2015).

    Args:
        text: A formula such as `-1000/rt ~ congruent * soa + (1 + congruent | subject)`.

    Returns:
        The response, the fixed terms and the random parts.
    """
    formula = _FormulaParser(text).parse_model()
    if not formula.fixed:
        raise InputError(f"The formula '{text}' needs an intercept or another fixed term.")
    if any(formula.response in term for term in formula.fixed):
        raise InputError(f"The formula '{text}' has its response on both sides.")
    return formula
