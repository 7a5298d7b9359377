"""Reports of 500 generated designs with one planted effect, and their tests when there is none.

Each fault is printed with its seed. To select cases:

    python -m benchmarks.accuracy.report_accuracy START STOP
"""

import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from yokelab.analysis import measure_effects, report
from yokelab.analysis.effects.table_of_tests import list_tests
from yokelab.analysis.settings import AnalysisSettings

from ..harness import Measurement
from .report_cases.designs import Case, generate_case
from .report_cases.oracle import is_planted_effect_significant, iter_faults

SEEDS = range(60_000, 60_500)  # The tests use lower seeds.


def _list_null_p_values(case: Case) -> list[float]:
    settings = AnalysisSettings(covariates=tuple(case.covariates))
    effects = measure_effects(case.null_trials, "score", declaration=case.declaration, settings=settings)
    return [test.p for test in list_tests(effects) if not np.isnan(test.p)]


def run_benchmarks(seeds: Iterable[int] = SEEDS) -> Iterator[Measurement]:
    """Yield the number of reports that detect the effect or have a fault, and the false-positive rate."""
    cases = [generate_case(seed) for seed in seeds]
    detected_count = faulty_count = 0
    for case in cases:
        with tempfile.TemporaryDirectory() as directory:
            results = report(case.store(Path(directory)), analysis={"covariates": case.covariates}).results
        detected_count += is_planted_effect_significant(case, results)
        if faults := list(iter_faults(case, results)):
            faulty_count += 1
            print(case.seed, faults, file=sys.stderr)
    job = f"report {len(cases)} generated designs"
    yield Measurement(f"{job}: the planted effect is significant", detected_count, "reports")
    yield Measurement(f"{job}: a sentence is wrong or missing", faulty_count, "reports")
    p_values = np.concatenate([_list_null_p_values(case) for case in cases])
    yield Measurement(
        f"{len(p_values):,} tests with no effect: significant", 100 * np.mean(p_values < 0.05), "%"
    )


if __name__ == "__main__":
    for measurement in run_benchmarks(range(*map(int, sys.argv[1:]))):
        print(f"{measurement.job}: {measurement.value:,.4g} {measurement.unit}")
