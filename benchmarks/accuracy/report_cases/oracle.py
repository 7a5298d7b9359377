"""Checks that read a report's sentences, and compare them with its tables and with the planted effect."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .designs import Case

_NEGATION = re.compile(
    r"did not|non-significant|\b[Nn]o (other |simple |pairwise )?(effect|difference)|could not"
)
_P_VALUE = re.compile(r"\bp(_Holm)? ([=<>]) (\.\d+)")
_NUMBER = re.compile(r"−?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)")
Results = Mapping[str, Any]


def _split_sentences(text: str) -> list[str]:
    return re.split(r"(?<=\.) (?=[A-Z])", re.sub(r"^H\d+: ", "", text))


def _get_term_tests(results: Results) -> dict[frozenset[str], float]:
    rows = results["tables"].get("score-model-tests", {"rows": []})["rows"]
    return {frozenset(row["term"].split(" × ")): row["p"] for row in rows if row["p"] is not None}


def _find_levels(case: Case, text: str) -> list[Any]:
    """Return the levels that `text` names, in their order of occurrence."""
    levels = {str(level): level for factor_levels in case.levels.values() for level in factor_levels}
    return [levels[word] for word in re.findall(r"(?<![\d.])\w+", text) if word in levels]


def _find_asserted_term(case: Case, sentence: str) -> frozenset[str]:
    """Return the term that `sentence` says has an effect over all cells, which is empty for any other."""
    if _NEGATION.search(sentence) or not re.match(
        r"(Overall, s|S)core (was \w+er|varied|\w+creased)|(Overall, t|T)he .* depended", sentence
    ):
        return frozenset()
    levels = _find_levels(case, sentence)
    if " than " in sentence:
        (name,) = {name for name, factor_levels in case.levels.items() if {*levels} & {*factor_levels}}
        return frozenset([name] if len(case.levels[name]) == 2 else [])
    return frozenset(name for name in [*case.levels, *case.covariates] if name in sentence)


def is_planted_effect_significant(case: Case, results: Results) -> bool:
    """Return whether the report's table of terms has a significant test of the planted effect."""
    return _get_term_tests(results).get(frozenset(case.term), 1) < 0.05


def iter_faults(case: Case, results: Results) -> Iterator[str]:
    """Yield each way in which `results`, from results.json, misstates its tables or the truth."""
    sentences = [sentence for entry in results["summary"] for sentence in _split_sentences(entry["text"])]
    asserted = {_find_asserted_term(case, sentence): index for index, sentence in enumerate(sentences)}
    for term, p in _get_term_tests(results).items():
        # A factor may have lost levels, so that a difference is its whole term.
        is_asserted = term in asserted or (p < 0.05 and _is_stated_as_difference(case, term, sentences))
        if (p < 0.05) != is_asserted:
            yield f"{sorted(term)} has p={p:.4f}, but the summary {'asserts' if is_asserted else 'omits'} it"
    index = asserted.get(frozenset(case.term))
    if index is not None and not _has_right_direction(
        case, " ".join(sentences[index : index + len(case.term)])
    ):
        yield f"the direction of {case.term} is wrong or missing"
    for finding in results["findings"]:
        yield from _iter_finding_faults(case, finding, results)
    if re.search(
        r"\b(nan|None|inf)\b|—",
        " ".join(entry["text"] for entry in [*results["summary"], *results["findings"]]),
    ):
        yield "a sentence has a missing value"


def _is_stated_as_difference(case: Case, term: frozenset[str], sentences: list[str]) -> bool:
    name, *others = term
    if others or name not in case.levels or case.null_trials[name].nunique() > 2:
        return False
    return any(" than " in text and {*_find_levels(case, text)} <= {*case.levels[name]} for text in sentences)


def _has_right_direction(case: Case, text: str) -> bool:
    """Return whether `text`, which states the planted term and any simple effects, agrees with the truth."""
    weights = [case.weights[level] for level in _find_levels(case, text)]
    slope = np.prod([case.weights[name] for name in case.term if name in case.covariates])
    if not weights:
        return len(case.term) == 1 and ("increased" if slope > 0 else "decreased") in text
    if len(case.term) == 1:
        return (weights[0] - weights[1]) * (-1 if "was lower" in text else 1) > 0
    if "the slope" in text.lower():
        return slope * (weights[1] - weights[0]) > 0
    if "ranged from" in text:
        first, second, lowest, highest = weights
        return (first - second) * (highest - lowest) > 0
    return "highest" in text and weights[0] * (weights[1] - weights[2]) > 0


def _iter_finding_faults(case: Case, finding: Mapping[str, Any], results: Results) -> Iterator[str]:
    tables = [
        pd.DataFrame(results["tables"][name]["rows"]).select_dtypes("number") for name in finding["tables"]
    ]
    values = np.concatenate([[np.inf], *(table.to_numpy(float).ravel() for table in tables)])
    levels = {str(level) for factor_levels in case.levels.values() for level in factor_levels}
    for index, sentence in enumerate(_split_sentences(finding["text"])):
        for number in _NUMBER.findall(re.sub(r"95% CI|p(_Holm)? [<>] \.\d+|and \d+ more", "", sentence)):
            error = np.nanmin(abs(values - float(number.replace("−", "-").replace(",", ""))))
            if number not in levels and error > 0.5001 * 10.0 ** -len(number.partition(".")[2]):
                yield f"{number} is in no cited table: {sentence}"
        for clause in sentence.split("; "):
            if p_values := [float(p) - 1e-9 * (sign == "<") for _, sign, p in _P_VALUE.findall(clause)]:
                p = p_values[0 if finding["confirmatory"] and index == 0 else -1]
                if (p < 0.05) == bool(_NEGATION.search(clause)):
                    yield f"the verdict contradicts p: {clause}"
