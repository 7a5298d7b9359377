"""The summary and the findings of one measure, which state the rows of its table of tests."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...support.text_formatting import format_list, lowercase_first
from ..effects.confirmatory import HypothesisResult
from ..effects.table_of_tests import EffectTest
from .apa_format import format_interval, format_number, format_p_value, format_quantity, format_symbol
from .outcomes import Outcome
from .sentences import SentenceWriter, format_term_name

_MAX_DETAILED_TERMS = 3
"""With more terms than this, the non-significant ones share one sentence."""


def join_sentences(outcome: Outcome, sentences: Sequence[str]) -> str:
    """Return `sentences` as a paragraph, with a caveat if they describe a single subject."""
    caveat = ["This holds for the trials of one subject"] if outcome.is_single and sentences else []
    return " ".join(f"{sentence}." for sentence in [*sentences, *caveat])


def _list_qualifiers(outcome: Outcome, test: EffectTest) -> list[EffectTest]:
    return [other for other in outcome.table_of_tests if other.is_significant and other.contains(test)]


def iter_hypothesis_sentences(result: HypothesisResult[Outcome], has_statistics: bool) -> Iterator[str]:
    """Yield the result of a hypothesis, the verdict after the correction, and what qualifies it."""
    outcome, test, row = result.effects, result.test, result.row
    writer = SentenceWriter(outcome, has_statistics)
    qualifiers = _list_qualifiers(outcome, test)
    if "margin" in row:
        yield writer.format_test(test, bool(qualifiers))
        margin = format_quantity(row["margin"], outcome.decimals, outcome.difference_unit)
        verdict = "was" if result.is_significant else "could not be shown to be"
        statistics = f", 90% CI {format_interval(row, outcome.decimals)}, {format_p_value(row['p'])}"
        if "p_adjusted" in row:
            statistics += f", {format_p_value(row['p_adjusted'], 'Holm')}"
        yield f"The effect {verdict} equivalent to zero, within ±{margin}{statistics * has_statistics}"
    else:
        yield writer.format_test(test, bool(qualifiers), row.get("p_adjusted"))
        if test.is_significant and not result.is_significant:
            yield "This was not significant after the correction for several hypotheses"
        elif test.is_significant and result.hypothesis.expect:
            yield (
                "This was the predicted direction"
                if result.is_as_expected
                else "This was opposite to the prediction"
            )
    yield from writer.format_follow_ups(test)
    if names := [name for other in qualifiers for name in other.term if name not in test.term]:
        moderators = format_list(map(outcome.names.get_label, dict.fromkeys(names)))
        yield f"An interaction with {moderators} qualified this result"


def iter_exploratory_sentences(
    outcome: Outcome, hypothesis_tests: Sequence[EffectTest], has_statistics: bool
) -> Iterator[str]:
    """Yield the result of each test in the table of `outcome` that is not one of `hypothesis_tests`.

    Each significant test is stated. The plain version omits the other results, except for a comparison of
    groups and the primary contrast, and states the tests against zero only if there is nothing else. It
    also omits a test whose sentence would repeat the two means of a hypothesis.
    """
    writer = SentenceWriter(outcome, has_statistics)
    stated_questions = {test.question for test in hypothesis_tests}
    tests = [test for test in outcome.table_of_tests if test.question not in stated_questions]
    if not has_statistics:
        tests = [test for test in tests if not any(_has_same_means(test, item) for item in hypothesis_tests)]
    term_count = sum(test.kind != "zero" for test in outcome.table_of_tests)
    remaining = []
    for test in (test for test in tests if test.kind != "zero"):
        is_qualified = bool(_list_qualifiers(outcome, test))
        if test.kind == "difference" and test.term[0] not in outcome.prepared.direction_factors:
            is_central = test.term[0] in (outcome.contrast, *outcome.between[:1])
            is_detailed = is_central or term_count <= _MAX_DETAILED_TERMS
            is_stated = test.is_significant or (
                is_detailed if has_statistics else is_central and not is_qualified
            )
        else:
            is_detailed = has_statistics and term_count <= _MAX_DETAILED_TERMS and not math.isnan(test.p)
            is_stated = test.is_significant or is_detailed
        if is_stated:
            yield writer.format_test(test, is_qualified)
            yield from writer.format_follow_ups(test)
        else:
            remaining.append(test)
    is_alone = len(remaining) == term_count
    if has_statistics or is_alone:
        yield from _iter_remaining_sentences(outcome, remaining, is_alone, has_statistics)
    if (zero_tests := [test for test in tests if test.kind == "zero"]) and (has_statistics or not term_count):
        yield writer.format_zero_tests(zero_tests)


def _has_same_means(test: EffectTest, hypothesis_test: EffectTest) -> bool:
    """Return whether a significant `hypothesis_test` compares the highest and the lowest level of `test`."""
    as_difference = replace(test, kind="difference")
    return hypothesis_test.is_significant and as_difference.question == hypothesis_test.question


def _iter_remaining_sentences(
    outcome: Outcome, tests: Sequence[EffectTest], is_alone: bool, has_statistics: bool
) -> Iterator[str]:
    """Account for `tests`, none of which is significant. `is_alone` means that the measure has no others."""
    label = lowercase_first(outcome.aligned_label)
    if p_values := [test.p for test in tests if not math.isnan(test.p)]:
        statistics = f" (smallest {format_p_value(min(p_values))})" if has_statistics else ""
        yield f"No{'' if is_alone else ' other'} effect on {label} was significant{statistics}"
    if untested := [format_term_name(outcome, test) for test in tests if math.isnan(test.p)]:
        yield f"The effect of {format_list(untested, 4)} on {label} could not be tested"


def format_overall_mean(outcome: Outcome) -> str:
    """State the mean of a measure that has no factors, or the range of its cell means if it has no tests."""
    table = outcome.cells.table
    if outcome.factors:
        low, high = (outcome.format_value(value) for value in table["mean"].agg(["min", "max"]))
        return f"Mean {lowercase_first(outcome.aligned_label)} ranged over the cells from {low} to {high}"
    row = table.to_dict("records")[0]
    sd = f" ({format_symbol('SD')} = {format_number(row['sd'], outcome.decimals)})" * math.isfinite(row["sd"])
    interval = f", 95% CI {format_interval(row, outcome.decimals)}" * math.isfinite(row["low"])
    return (
        f"Mean {lowercase_first(outcome.aligned_label)} was {outcome.format_value(row['mean'])}{sd}{interval}"
    )
