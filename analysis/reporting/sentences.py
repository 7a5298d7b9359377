"""The sentence that states a test. The findings have it with statistics, and the summary without."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...support.text_formatting import capitalize_first, format_list, lowercase_first
from ..effects.table_of_tests import EffectTest, choose_focal_column
from .apa_format import (
    ALPHA,
    PAIRED_EFFECT_SYMBOL,
    WELCH_EFFECT_SYMBOL,
    choose_decimals,
    format_mean,
    format_quantity,
    format_test,
    format_unit,
)
from .factor_labels import FactorFormatter
from .outcomes import Outcome

_MAX_LISTED_FOLLOW_UPS = 6


def get_decimals(outcome: Outcome, test: EffectTest) -> int:
    """Return the decimal places of the estimate of `test`. A slope can be far smaller than the measure."""
    if test.kind not in ("slope", "trend"):
        return outcome.decimals
    width = test.row["high"] - test.row["low"]
    return choose_decimals(abs(test.row["mean"]) if math.isnan(width) else width)


def get_effect_symbol(outcome: Outcome, test: EffectTest) -> str:
    """Return the symbol of the standardized effect size of `test`."""
    is_between = test.kind == "difference" and test.term[0] in outcome.between
    return WELCH_EFFECT_SYMBOL if is_between else PAIRED_EFFECT_SYMBOL


def format_term_name(outcome: Outcome, test: EffectTest) -> str:
    """Format the factors and covariates of `test`, such as `group × session`."""
    return outcome.names.format_term(
        test.label if test.kind == "term" and test.label else ":".join(test.term)
    )


def format_where(names: FactorFormatter, where: Mapping[str, Any]) -> str:
    """Format the levels `where` as a phrase, such as `with the eyes open and at distance 10 cm`."""
    phrases = [names.format_phrase(factor, level) for factor, level in where.items()]
    clauses = [phrase.removeprefix("where ") for phrase in phrases if phrase.startswith("where ")]
    others = [phrase for phrase in phrases if not phrase.startswith("where ")]
    return (format_list(others) + (f" where {format_list(clauses)}" if clauses else "")).strip()


@dataclass(frozen=True)
class SentenceWriter:
    """The writer of the sentences about one measure. They lack their final full stop."""

    outcome: Outcome
    has_statistics: bool

    def format_test(
        self, test: EffectTest, is_qualified: bool = False, p_adjusted: float | None = None
    ) -> str:
        """State the result of `test`.

        Args:
            test: The test.
            is_qualified: Whether a significant interaction contains its term.
            p_adjusted: A corrected p value to give beside that of the test, whose verdict is stated.
        """
        formatters = {
            "difference": self._format_difference,
            "levels": self._format_levels,
            "zero": self._format_zero,
            "interaction": self._format_interaction,
        }
        text = formatters.get(test.kind, self._format_dependence)(test)
        if test.where and test.kind != "zero":
            text = f"{format_where(self.outcome.names, test.where)}, {text}"
        elif is_qualified:
            text = f"overall, {text}"
        return capitalize_first(text + self._format_statistics(test, p_adjusted))

    def format_zero_tests(self, tests: Sequence[EffectTest]) -> str:
        """State several tests against zero in one sentence."""
        clauses = [self._format_zero_predicate(test) + self._format_statistics(test) for test in tests]
        return f"{self.outcome.aligned_label} {_join_clauses(clauses)}"

    def format_follow_ups(self, test: EffectTest) -> list[str]:
        """State the simple effects of an interaction, or the trend or pairwise differences of a factor."""
        if not test.follow_ups:
            return []
        if test.kind == "interaction":
            return [capitalize_first(self._format_simple_effects(test))]
        if test.follow_ups[0].kind == "trend":
            return [self.format_test(test.follow_ups[0])] if self.has_statistics else []
        if not self.has_statistics:
            return []
        if not (significant := [member for member in test.follow_ups if member.is_significant]):
            return ["No pairwise difference was significant after Holm’s correction"]
        if len(significant) > _MAX_LISTED_FOLLOW_UPS:
            pairs = format_list(map(self._format_pair, significant))
            return [f"The pairwise differences were significant for {pairs}"]
        clauses = [
            f"{self._format_pair(member)}, {self._format_estimate(member)}{self._format_statistics(member)}"
            for member in significant
        ]
        subject = "differences were" if len(clauses) > 1 else "difference was"
        return [f"The significant pairwise {subject} {_join_clauses(clauses)}"]

    @property
    def _label(self) -> str:
        return lowercase_first(self.outcome.aligned_label)

    def _negate(self, verb: str) -> str:
        return f"did not {verb} significantly" if self.has_statistics else f"did not clearly {verb}"

    def _format_statistics(self, test: EffectTest, p_adjusted: float | None = None) -> str:
        if not self.has_statistics:
            return ""
        row = test.row | ({"low": math.nan} if test.kind == "interaction" else {})
        if "p_adjusted" in row:  # A follow-up test's other statistics are only in the table.
            row |= {"p": math.nan, "bayes_factor": math.nan}
        elif p_adjusted is not None:
            row["p_adjusted"] = p_adjusted
        decimals = get_decimals(self.outcome, test)
        return f", {format_test(row, decimals, get_effect_symbol(self.outcome, test))}"

    def _format_mean(self, mean: float, sd: float) -> str:
        outcome = self.outcome
        if self.has_statistics:
            return format_mean(mean, sd, outcome.decimals, outcome.unit)
        return outcome.format_value(mean)

    def _format_level_means(self, test: EffectTest) -> tuple[str, str]:
        """Format the two levels of `test.contrast`, each with its mean."""
        assert test.contrast
        first, second = (
            f"{self.outcome.names.format_phrase(test.contrast.factor, getattr(test.contrast, name))} "
            f"({self._format_mean(test.row[name], test.row[f'{name}_sd'])})"
            for name in ("first", "second")
        )
        return first, second

    def _format_pair(self, test: EffectTest) -> str:
        assert test.contrast
        return self.outcome.names.format_contrast(test.contrast)

    def _format_estimate(self, test: EffectTest) -> str:
        return format_quantity(
            test.row["mean"], get_decimals(self.outcome, test), self.outcome.difference_unit
        )

    def _format_slope_unit(self, test: EffectTest) -> str:
        unit = format_unit(self.outcome.prepared.get_factor(test.term[0]).units)
        return test.label if test.kind == "trend" and test.label else f"per {unit or 'unit'}"

    def _get_comparatives(self) -> tuple[str, str]:
        """Return the stems of the words for a greater and a smaller value."""
        return ("long", "short") if self.outcome.unit in ("s", "ms") else ("high", "low")

    def _format_difference(self, test: EffectTest) -> str:
        assert test.contrast
        first, second = self._format_level_means(test)
        if math.isnan(test.p):
            return f"{self._label} was measured {first} and {second}"
        if test.is_significant:
            comparative = self._get_comparatives()[int(test.row["mean"] < 0)]
            text = f"{self._label} was {comparative}er {first} than {second}"
        else:
            text = f"{self._label} {first} {self._negate('differ')} from that {second}"
        return (
            f"{text}, a {test.contrast.name} of {self._format_estimate(test)}"
            if self.has_statistics
            else text
        )

    def _format_extremes(self, test: EffectTest) -> str:
        greater, smaller = self._get_comparatives()
        first, second = self._format_level_means(test)
        return f"{greater}est {first} and {smaller}est {second}"

    def _format_levels(self, test: EffectTest) -> str:
        text = self._format_dependence(test)
        return f"{text}, and was {self._format_extremes(test)}" if test.is_significant else text

    def _format_dependence(self, test: EffectTest) -> str:
        name = format_term_name(self.outcome, test)
        if test.term and test.term[0] in self.outcome.covariates:
            name = f"the covariate {name}"
        label = self._label if test.kind != "term" else lowercase_first(self.outcome.label)
        has_slope = test.kind in ("slope", "trend") and not math.isnan(test.p)
        if not test.is_significant and test.kind == "trend":
            verb = f"did not have a significant {'log-' * bool(test.label)}linear trend"
        elif not test.is_significant:
            verb = self._negate("vary")
        elif has_slope:
            verb = "increased" if test.row["mean"] > 0 else "decreased"
        else:
            verb = "varied"
        slope = (
            f", at a slope of {self._format_estimate(test)} {self._format_slope_unit(test)}"
            if has_slope
            else ""
        )
        return f"{label} {verb} with {name}{slope}"

    def _format_zero(self, test: EffectTest) -> str:
        return f"{self._label} {self._format_zero_predicate(test)}"

    def _format_zero_predicate(self, test: EffectTest) -> str:
        verb = f"{self._negate('differ')} from"
        if math.isnan(test.p):
            verb = "could not be compared with"
        elif test.is_significant:
            verb = "was above" if test.row["mean"] > 0 else "was below"
        text = f"{verb} zero {format_where(self.outcome.names, test.where)}".strip()
        return f"{text} ({self._format_mean(test.row['mean'], test.row['sd'])})"

    def _format_interaction(self, test: EffectTest) -> str:
        names = self.outcome.names
        focal = choose_focal_column(self.outcome, test.term)
        moderators = [names.get_label(name) for name in test.term if name != focal]
        verb = "depended" if test.is_significant else self._negate("depend")
        target = f"the combination of {format_list(moderators)}" if len(moderators) > 1 else moderators[0]
        if focal in self.outcome.factors:
            return f"the effect of {names.get_label(focal)} on {self._label} {verb} on {target}"
        return f"the association of {self._label} with {names.get_label(focal)} {verb} on {target}"

    def _format_simple_effects(self, test: EffectTest) -> str:
        """List the simple effects if they are few and have statistics, or else give their range."""

        def format_cell(member: EffectTest) -> str:
            where = {name: level for name, level in member.where.items() if name not in test.where}
            return format_where(self.outcome.names, where)

        is_listed = self.has_statistics and len(test.follow_ups) <= _MAX_LISTED_FOLLOW_UPS
        members = [member for member in test.follow_ups if not math.isnan(member.row.get("mean", math.nan))]
        if len(members) < 2:
            return self._format_simple_levels(test.follow_ups, is_listed)
        if contrast := members[0].contrast:
            subject = f"the {contrast.name} ({self._format_pair(members[0])})"
        else:
            subject = f"the slope {self._format_slope_unit(members[0])}"
        has_significant = any(member.is_significant for member in members)
        if is_listed and has_significant:
            clauses = [
                f"{'a non-significant ' if member.p >= ALPHA else ''}{self._format_estimate(member)} "
                f"{format_cell(member)}{self._format_statistics(member)}"
                for member in members
            ]
            return f"{subject} was {_join_clauses(clauses)}"
        lowest, *_, highest = (
            f"{self._format_estimate(member)} {format_cell(member)}"
            for member in sorted(members, key=lambda member: member.row["mean"])
        )
        caveat = ", but no simple effect was significant" * (self.has_statistics and not has_significant)
        return f"{subject} ranged from {lowest} to {highest}{caveat}"

    def _format_simple_levels(self, members: Sequence[EffectTest], is_listed: bool) -> str:
        """State simple effects that have no estimate: all if `is_listed`, or else the clearest ones."""
        tested = sorted(
            (member for member in members if member.contrast),
            key=lambda member: np.nan_to_num(member.row["p"], nan=1),
        )
        significant = [member for member in tested if member.is_significant]
        if tested and not significant:
            largest = max(tested, key=lambda member: member.row["first"] - member.row["second"])
            cell, extremes = format_where(self.outcome.names, largest.where), self._format_extremes(largest)
            return f"no simple effect was significant, but {cell}, the mean was {extremes}"
        stated = [member for member in members if not math.isnan(member.p)] if is_listed else significant[:3]
        clauses = [lowercase_first(self.format_test(member)) for member in stated]
        return _join_clauses(clauses) or "its simple effects could not be tested"


def _join_clauses(clauses: list[str]) -> str:
    return "; and ".join(filter(None, ["; ".join(clauses[:-1]), *clauses[-1:]]))
