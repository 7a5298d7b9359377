"""The table of tests of a measure. It has one test for each question, and the findings state only these."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Literal

import numpy as np

from ...paradigms.declaration import Contrast
from ..hypotheses import ALPHA
from ..stats.level_spacing import is_log_spaced
from ..stats.t_tests import compute_t_tests
from .measure import Effects
from .modeled import UNTESTED_ROW, TestedTerms
from .tables import Row, adjust_family, average_by_subject, iter_cells, select_cell

MAX_PAIRWISE_LEVELS = 6
_MAX_SIMPLE_EFFECTS = 64
TestKind = Literal["difference", "levels", "slope", "trend", "interaction", "zero", "term"]


@dataclass(frozen=True, eq=False)
class EffectTest:
    """The test of one question about a measure."""

    kind: TestKind
    """`levels` compares three or more levels, and `slope` is that of a covariate.

    `term` is any other term of a user's model, whose direction is not known.
    """
    term: tuple[str, ...]
    """The factors and covariates that are tested."""
    row: Row
    """The statistics, by column name."""
    where: Mapping[str, Any] = field(default_factory=dict)
    """The levels of other factors to which the test is restricted."""
    contrast: Contrast | None = None
    """The levels whose means are `first` and `second` in `row`. For `levels`, the highest and the lowest."""
    follow_ups: tuple["EffectTest", ...] = ()
    """If the test is significant, its simple effects, pairwise differences or trend."""
    label: str = ""
    """The model's name for a `term` or `slope`, and `per doubling` for a `trend` over log-spaced levels."""

    @property
    def p(self) -> float:
        """The p value, adjusted within its family if it is one of several follow-up tests."""
        return self.row.get("p_adjusted", self.row["p"])

    @property
    def is_significant(self) -> bool:
        """Whether `p` is below the significance level."""
        return self.p < ALPHA

    @property
    def question(self) -> tuple[Any, ...]:
        """A key that is equal for two tests if they test the same null hypothesis."""
        levels = (
            {self.contrast.first, self.contrast.second} if self.contrast and self.kind == "difference" else ()
        )
        return self.kind, self.label, frozenset(self.term), frozenset(self.where.items()), frozenset(levels)

    def contains(self, other: "EffectTest") -> bool:
        """Return whether this is an interaction that qualifies the effect that `other` tests."""
        return bool(other.term) and {*other.term} < {*self.term} and not other.where


def list_tests(effects: Effects) -> list[EffectTest]:
    """Return the tests of every term, the planned contrasts, and the tests against zero.

    The significant terms come first, the strongest leading, but each after the significant interactions that
    contain it.
    """
    tests = []
    if tested := effects.tested_terms if effects.factors or effects.covariates or effects.formula else None:
        for label, term in tested.tests.factors.items():
            is_design_term = effects.is_model_aligned and {*term} <= {*effects.factors, *effects.covariates}
            if is_design_term and tested.find_label(term) == label:
                tests.append(run_test(effects, term))
            else:
                tests.append(EffectTest("term", term, tested.get_row(label), label=label))
    for contrast in (difference.contrast for difference in effects.contrasts):
        tests.append(run_test(effects, [contrast.factor], levels=(contrast.first, contrast.second)))
    tests = list({test.question: test for test in tests}.values())
    significant = sorted((test for test in tests if test.is_significant), key=lambda test: test.p)
    ordered = [
        leader
        for test in significant
        for leader in sorted(significant, key=lambda other: (-len(other.term), other.kind == "difference"))
        if leader is test or leader.contains(test)
    ]
    zero_tests = [
        EffectTest("zero", (), row, {name: row[name] for name in filter(None, [effects.contrast])})
        for row in (effects.zero_rows() if effects.measure.against_zero else ())
    ]
    return list(dict.fromkeys([*ordered, *tests, *zero_tests]))


def run_test(
    effects: Effects,
    term: Sequence[str],
    where: Mapping[str, Any] | None = None,
    levels: tuple[Any, Any] | None = None,
) -> EffectTest:
    """Test `term`, with its follow-up tests if it is significant.

    Args:
        effects: The measure.
        term: Factors and covariates. If it is empty, the mean is tested against zero.
        where: The levels of other factors to which the test is restricted.
        levels: For one factor, the two levels to compare. By default, all levels are compared.
    """
    test = _run_single_test(effects, tuple(term), where or {}, levels)
    if not test.is_significant or (effects.is_single and effects.measure.kind == "yes_no"):
        return test
    return replace(test, follow_ups=tuple(_iter_follow_ups(effects, test)))


def _run_single_test(
    effects: Effects, term: tuple[str, ...], where: Mapping[str, Any], levels: tuple[Any, Any] | None = None
) -> EffectTest:
    if not term:
        return EffectTest("zero", (), effects.compute_zero_row(where), where)
    factor = term[0] if len(term) == 1 and term[0] in effects.factors else None
    if factor and (levels or len(effects.levels(factor)) == 2):
        difference = effects.find_difference(factor, levels)
        return EffectTest("difference", term, difference.compute_test_row(where), where, difference.contrast)
    tested = effects.tested_terms
    if where:
        factors = [name for name in effects.factors if name not in where]
        tested = effects.test_cell_means(select_cell(effects.subject_cells, where), factors)
    label = tested and tested.find_label(term)
    row = tested.get_row(label) if tested and label else UNTESTED_ROW
    if factor:
        return _compare_levels(effects, factor, row, where, tested)
    estimate = compute_t_tests(*(np.array(value) for value in (row["mean"], row["se"] ** 2, row["df"])))
    row = row | {name: float(estimate[name]) for name in ("low", "high")}
    if len(term) > 1:
        return EffectTest("interaction", term, row, where)
    return EffectTest("slope" if math.isfinite(row["mean"]) else "term", term, row, where, label=label or "")


def _compare_levels(
    effects: Effects, factor: str, row: Row, where: Mapping[str, Any], tested: TestedTerms | None
) -> EffectTest:
    """Return the F test in `row`, with the highest and the lowest mean of `factor`."""
    cells = average_by_subject(select_cell(effects.subject_cells, where), ["value"], [factor])
    summary = cells.groupby(factor, observed=True)["value"].agg(["mean", "std"])
    estimated_means = tested.estimate_means(factor) if tested and math.isfinite(row["p"]) else None
    if estimated_means is not None and estimated_means.count() > 1:
        estimated_means = estimated_means.reindex(summary.index.tolist()).to_numpy()
        if not np.allclose(estimated_means, summary["mean"], rtol=1e-9):
            summary = summary.assign(mean=estimated_means, std=math.nan)
    row = {name: value for name, value in row.items() if name not in ("mean", "se")}
    if summary.empty:
        return EffectTest("levels", (factor,), row, where)
    levels = summary.index.tolist()
    first, second = levels[summary["mean"].argmax()], levels[summary["mean"].argmin()]
    for name, level in (("first", first), ("second", second)):
        row |= {name: summary.loc[level, "mean"], f"{name}_sd": summary.loc[level, "std"]}
    return EffectTest("levels", (factor,), row, where, Contrast(factor=factor, first=first, second=second))


def _iter_follow_ups(effects: Effects, test: EffectTest) -> Iterator[EffectTest]:
    family = []
    if test.kind == "interaction":
        focal = choose_focal_column(effects, test.term)
        moderators = [name for name in test.term if name != focal]
        if {*moderators} <= {*effects.factors}:
            cells = [
                where for where, _ in iter_cells(select_cell(effects.subject_cells, test.where), moderators)
            ]
            if len(cells) <= _MAX_SIMPLE_EFFECTS:
                family = [_run_single_test(effects, (focal,), {**test.where, **where}) for where in cells]
    elif test.kind == "levels" and not test.where:
        (factor,) = test.term
        if factor in effects.series and factor in effects.within:
            is_log = is_log_spaced(effects.levels(factor))
            row = effects.compute_trend_row(factor, is_log)
            yield EffectTest("trend", test.term, row, label="per doubling" * is_log)
        family = [
            _run_single_test(effects, test.term, {}, pair) for pair in list_level_pairs(effects, factor)
        ]
    rows = adjust_family([member.row for member in family])
    yield from (replace(member, row=row) for member, row in zip(family, rows, strict=True))


def list_level_pairs(effects: Effects, factor: str) -> list[tuple[Any, Any]]:
    """Return the pairs of levels to compare, if `factor` has a few named levels and no planned contrast."""
    levels = effects.levels(factor)
    has_contrast = any(difference.contrast.factor == factor for difference in effects.contrasts)
    if has_contrast or effects.is_numeric(factor) or not 2 < len(levels) <= MAX_PAIRWISE_LEVELS:
        return []
    return list(combinations(levels, 2))


def choose_focal_column(effects: Effects, term: Sequence[str]) -> str:
    """Return the member of an interaction whose effect is described at each level of the other members."""

    def get_priority(name: str) -> tuple[bool, int, bool, bool]:
        if name not in effects.factors:
            return False, 0, False, False
        is_side = name in effects.prepared.direction_factors
        return is_side, len(effects.levels(name)), name != effects.contrast, name not in effects.within

    return min(term, key=get_priority)
