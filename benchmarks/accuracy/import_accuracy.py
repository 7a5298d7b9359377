"""Import of 5,000 generated studies with known values, in every format and with ordinary irregularities.

Each failure is printed with its seed, format, irregularities and cause. To select cases, or to keep their
files for inspection, run this module directly:

    python -m benchmarks.accuracy.import_accuracy 1000 1200 --format psychopy
    python -m benchmarks.accuracy.import_accuracy 1017 1018 --keep cases
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..harness import Measurement
from .import_cases.cases import FORMAT_CYCLE, generate_case
from .import_cases.oracle import ImportOutcome, evaluate_seed

SEEDS = range(200_000, 205_000)  # The tests use lower seeds.


def run_benchmarks(seeds: Iterable[int] = SEEDS) -> Iterator[Measurement]:
    """Yield the count of each outcome, and the percentage of clean cases that are not imported at once."""
    verdicts = []
    for verdict in map(evaluate_seed, seeds):
        verdicts.append(verdict)
        if not verdict.is_right:
            print(verdict, file=sys.stderr)
    counts = Counter(verdict.outcome for verdict in verdicts)
    for outcome in ImportOutcome:
        yield Measurement(
            f"import {len(verdicts):,} generated studies: {outcome}", counts[outcome], "studies"
        )
    if clean_outcomes := [verdict.outcome for verdict in verdicts if not verdict.irregularities]:
        questions = (ImportOutcome.UNRELATED_QUESTION, ImportOutcome.NO_RIGHT_OPTION, ImportOutcome.REFUSAL)
        percentage = 100 * sum(outcome in questions for outcome in clean_outcomes) / len(clean_outcomes)
        yield Measurement(
            f"import {len(clean_outcomes):,} clean studies: question or refusal", percentage, "%"
        )


def main() -> None:
    """Run the cases that the command line selects."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("start", type=int, help="the first seed")
    parser.add_argument("stop", type=int, help="the seed after the last one")
    parser.add_argument("--format", default="", help="run only the formats whose names contain this text")
    parser.add_argument("--keep", type=Path, help="also write each case's files into a subdirectory of this")
    arguments = parser.parse_args()
    seeds = range(arguments.start, arguments.stop)
    seeds = [seed for seed in seeds if arguments.format in FORMAT_CYCLE[seed % len(FORMAT_CYCLE)]]
    for seed in seeds if arguments.keep else ():
        (directory := arguments.keep / str(seed)).mkdir(parents=True)
        study = generate_case(seed, directory).study
        print(f"{directory}: task={study.task!r}, settings={study.settings}")
    for measurement in run_benchmarks(seeds):
        print(f"{measurement.job}: {measurement.value:,.4g} {measurement.unit}")


if __name__ == "__main__":
    main()
