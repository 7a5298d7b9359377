"""The predictive check, which tests whether a fitted model reproduces the observed statistics."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..dataset.fit_record import (
    BETWEEN_SUBJECTS,
    KINDS,
    MEAN,
    MISFIT_BY_STATUS,
    PLANNED,
    WITHIN_SUBJECTS,
    CheckedStatistic,
    is_required,
)
from ..protocols.protocol import Protocol
from ..support.text_formatting import format_list
from .cells import FitData
from .checking.samples import MeasureSamples
from .checking.significance import TestResult, run_test
from .checking.statistics import Statistic, list_statistics
from .predictive import TrialSamples
from .result import EstimationResult

MISFIT_ALPHA = 0.05
"""The upper bound on the probability of rejecting a true model, over all statistics (weighted Bonferroni)."""
_PLANNED_FRACTION = 0.8
"""The fraction of `MISFIT_ALPHA` for the planned contrasts. The other kinds share the rest equally."""
_PRIMARY_WEIGHT = 20
"""The level of a measure's first contrast, relative to that of a later planned contrast."""
_NOT_PRODUCED = "the fitted model does not predict this measure"
_NO_POWER = "there are too few data for the test to fail"


def add_predictive_check(
    result: EstimationResult, data: FitData, protocol: Protocol, unmodeled: Sequence[str] = ()
) -> EstimationResult:
    """Return `result` with its `checks`, their warnings, and a `predictions` table unless it has its own.

    Args:
        result: The output of any estimator.
        data: The fitted data.
        protocol: The protocol that was fitted.
        unmodeled: The measures that were removed from `data` because the agent has no model of them.
    """
    replicates = result.predictor.sample_replicates() if result.predictor else {}
    checks, predictions = check_replicates(data, replicates, is_adaptive=bool(protocol.layout.adapted))
    checks += map(_make_unproduced_check, unmodeled)
    return replace(
        result,
        checks=tuple(checks),
        tables={"predictions": predictions, **result.tables},
        flags=[*_list_warnings(checks), *result.flags],
    )


def check_replicates(
    data: FitData, replicates: TrialSamples, *, is_adaptive: bool = False
) -> tuple[list[CheckedStatistic], pd.DataFrame]:
    """Compare every measure of `data` with `replicates`, and return the checks and `predictions`."""
    produced = [name for name in data.effects if np.isfinite(replicates.get(name, np.nan)).any()]
    measures = [MeasureSamples.from_replicates(data, name, replicates[name]) for name in produced]
    statistics = list_statistics(measures, is_adaptive=is_adaptive)
    alphas = _allocate_alpha([statistic for statistic in statistics if not statistic.skip_reason])
    checks = []
    predictions: list[dict[str, Any]] = []
    for statistic in statistics:
        cell = statistic.cell
        names: dict[str, Any] = {"measure": cell.measure, "statistic": cell.statistic}
        check = CheckedStatistic(
            **names, kind=statistic.kind, cell=cell.levels_label, reason=statistic.skip_reason
        )
        if not check.reason:
            test = run_test(statistic, len(data.subjects))
            check = check.model_copy(update=_evaluate_test(test, alphas[statistic]))
            if cell.statistic in (MEAN, WITHIN_SUBJECTS, BETWEEN_SUBJECTS):
                values = check.model_dump(include={"predicted", "low", "high"})
                values |= {"missed": MISFIT_BY_STATUS.get(check.status)}
                predictions.append(
                    names | dict(cell.levels) | {"observed": test.observed, "se": test.se} | values
                )
        checks.append(check)
    checks += [_make_unproduced_check(name) for name in data.effects if name not in produced]
    predictions.sort(key=lambda row: (produced.index(row["measure"]), KINDS.index(row["statistic"])))
    return checks, pd.DataFrame(predictions)


def _make_unproduced_check(measure: str) -> CheckedStatistic:
    return CheckedStatistic(measure=measure, kind=MEAN, statistic=MEAN, reason=_NOT_PRODUCED)


def _allocate_alpha(statistics: Sequence[Statistic]) -> dict[Statistic, float]:
    """Divide `MISFIT_ALPHA` between the kinds of `statistics`, and then within each kind."""
    weights = {statistic: _PRIMARY_WEIGHT if statistic.is_primary else 1 for statistic in statistics}
    totals: Counter[str] = Counter()
    for statistic, weight in weights.items():
        totals[statistic.kind] += weight
    planned_fraction = _PLANNED_FRACTION * (PLANNED in totals)
    other_fraction = (1 - planned_fraction) / max(len(totals.keys() - {PLANNED}), 1)
    return {
        statistic: MISFIT_ALPHA
        * (planned_fraction if statistic.kind == PLANNED else other_fraction)
        * (weight / totals[statistic.kind])
        for statistic, weight in weights.items()
    }


def _evaluate_test(test: TestResult, alpha: float) -> Mapping[str, Any]:
    """Return the fields of a `CheckedStatistic`, which fails only if it also lies outside its interval."""
    has_failed = test.p < alpha and abs(test.observed - test.predicted) > test.margin
    can_fail = has_failed or test.min_p < alpha
    return {
        "observed": float(test.observed),
        "predicted": test.predicted,
        "low": float(test.predicted - test.margin),
        "high": float(test.predicted + test.margin),
        "p": float(test.p),
        "alpha": alpha,
        "status": "failed" if has_failed else "passed" if can_fail else "not checked",
        "reason": "" if can_fail else _NO_POWER,
    }


def _format_failure(check: CheckedStatistic) -> str:
    name = f"contrast '{check.statistic}'" if check.kind == PLANNED else check.statistic
    location = f" in the cell {check.cell}" if check.cell else ""
    return (
        f"For {check.measure}{location}, the {name} is {check.observed:.3g}, but the model predicts "
        f"{check.predicted:.3g}."
    )


def _list_warnings(checks: Sequence[CheckedStatistic]) -> list[str]:
    """Return a warning about any misfit, followed by one for each reason why a measure was not checked."""
    flags = []
    if failed := [check for check in checks if check.status == "failed"]:
        worst = [
            min((check for check in failed if check.kind == kind), key=lambda check: check.p)
            for kind in sorted({check.kind for check in failed}, key=KINDS.index)[:2]
        ]
        checked_count = sum(check.status != "not checked" for check in checks)
        flags.append(
            f"Misfit: the model misses {len(failed)} of {checked_count} statistics by more than sampling "
            f"error, so its parameters may mean little. {' '.join(map(_format_failure, worst))}"
        )
    skipped = [check for check in checks if check.reason and is_required(check)]
    for reason in dict.fromkeys(check.reason for check in skipped):
        measures = format_list(dict.fromkeys(check.measure for check in skipped if check.reason == reason))
        scope = "" if reason == _NOT_PRODUCED else "some means or contrasts of "
        flags.append(f"Not checked: {scope}{measures}, because {reason}.")
    return flags
