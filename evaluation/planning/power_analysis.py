"""The `power` function, which estimates the power of the report's tests from simulated studies."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...analysis.reporting.content import Figure, Item, Table
from ...analysis.reporting.fits.figures import draw_rates
from ...analysis.reporting.panels import compute_grid_size
from ...analysis.result import TAIL_PROBABILITY, Result
from ...dataset.record_fields import to_dataframe
from ...dataset.records import REPEAT_ADVICE, read_record
from ...fitting.job import Job
from ...paradigms.design.settings import MAX_TRIALS
from ...protocols.loading import ProtocolSource
from ...protocols.protocol import MAX_SUBJECTS
from ...support.errors import InputError
from ...support.progress import show_progress_bar
from ...support.text_formatting import format_list
from .records import PowerRecord
from .sample_size import TARGET_POWER, SampleSize, estimate_sample_size, format_power_tables
from .scenario import PowerScenario, select_null_values
from .sweeps import Sweep, require_between

_RESULTS_FILE = "power.json"
_MAX_STUDIES = 1_000_000
_MAX_PANELS = 18


class Power(Result):
    """The rate at which each of the report's tests was significant. It prints one line per test.

    Attributes:
        studies: The number of simulated studies of each size.
        alpha: The significance level of each test.
        needed: For each `term` and trial count, the number of `subjects` that gives 80% power, how that
            number was estimated (`basis`), and the mean simulated `effect` with its `unit`. A main effect is
            omitted if a contrast tests the same hypothesis. A test without a p value in most studies, as of
            a constant measure, has the basis `undefined` and no `subjects`.
        power: For each test (`term` and `kind`) and study size, the fraction of studies with p < `alpha`
            (`rate`) and its 95% interval. The report's primary contrast comes first.
        false_positives: The same rates under the null agent, at the largest subject and trial counts.
        null: The parameters of the null agent.
        swept: The swept protocol key, which is also a column of the tables.
        flags: Warnings about tests that could not be computed.
        path: The directory of the tables and figures.
    """

    studies: int
    alpha: float
    needed: pd.DataFrame
    power: pd.DataFrame
    false_positives: pd.DataFrame | None
    null: Mapping[str, float]
    swept: str | None
    flags: tuple[str, ...]
    path: Path = field(repr=False)

    def __repr__(self) -> str:
        header = (
            f"Power at p < {self.alpha:g} in {self.studies:,} simulated studies. Subject counts are totals "
            "over all groups."
        )
        notes = list(self.flags)
        if self.needed["basis"].isin(["extrapolated", "over"]).any():
            notes.append("For a number beyond the simulated sizes, run it again with larger --subjects.")
        if (self.needed["basis"] == "undefined").any():
            notes.append(
                "A test is undefined if most studies give it no p value, as when the simulated values are "
                "constant or missing. These simulations then say nothing about its sample size."
            )
        if self.false_positives is not None:
            first_row = self.false_positives.iloc[0]
            null = format_list(f"{name} = {value:g}" for name, value in self.null.items())
            notes.append(
                f"False positives for {first_row['measure']}, {first_row['term']}: {first_row['rate']:.0%}.\n"
                f"  Expect {100 * self.alpha:g}%, if that effect is gone with {null}."
            )
        parts = [header, *format_power_tables(self.needed, self.power, self.swept), "\n".join(notes)]
        return "\n\n".join(parts).strip()


class _TestKey(NamedTuple):
    """The identity of one test at one study size. Keys sort in the row order of the tables."""

    is_null: bool
    measure: str
    term: str
    kind: str
    variant: int
    subjects: int
    repetitions: int
    trials: int


@dataclass
class _TestCounts:
    """The accumulated outcomes of one test over the simulated studies."""

    significant_count: int = 0
    defined_count: int = 0
    """The number of studies in which the test had a p value."""
    estimates: list[float] = field(default_factory=list)
    unit: str = ""
    duplicates_contrast: bool = False


def power(
    protocol: ProtocolSource,
    out: str | Path | None = None,
    *,
    task: str | None = None,
    studies: int = 200,
    subjects: Sequence[int] = (),
    repetitions: Sequence[int] = (),
    measures: Sequence[str] = (),
    alpha: float = 0.05,
    null: Mapping[str, float] | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    overrides: Mapping[str, Any] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Power:
    """Estimate power by simulating studies and analysing each one as the report does.

    Args:
        protocol: A protocol file, or the name of a built-in protocol.
        out: The output directory. Defaults to a new `results/NAME-power`. Repeating a call resumes it.
        task: The only one of several tasks whose measures are tested, and whose repetitions vary.
        studies: The number of studies to simulate.
        subjects: The total subject counts to evaluate. Each is combined with each of `repetitions`.
        repetitions: The trial counts per cell to evaluate. If both this and `subjects` are empty, the sizes
            are the protocol's own, half its subjects, and half its repetitions.
        measures: The columns of the trial table to test. Defaults to the paradigm's first measure, or to the
            threshold if the design has staircases. Among several tasks, write TASK.MEASURE; the default is
            then each task's hypothesized measures, and the correlations.
        alpha: The significance level of each test.
        null: The agent's parameter values that remove the effect. Defaults to those that it declares.
        sweep: A dotted key with the values to evaluate, such as `{"design.blocks": [1, 2]}`.
        overrides: Dotted keys to set in the protocol.
        seed: The random seed. Defaults to the protocol's seed.
        jobs: The number of processes. Defaults to two for a long job. It does not affect the result.
        scheduler: The address of a Dask scheduler to use instead of local processes.
        progress: Whether to show a progress bar.

    Returns:
        The required sample size of each test, its power at each size, and its false-positive rate.
    """
    subjects, repetitions, measures = (
        np.atleast_1d(values).tolist() for values in (subjects, repetitions, measures)
    )
    require_between("studies", [studies], 1, _MAX_STUDIES)
    require_between("subjects", subjects, 2, MAX_SUBJECTS)
    require_between("repetitions", repetitions, 1, MAX_TRIALS)
    require_between("alpha", [alpha], 1e-12, 0.5)
    parsed_sweep = Sweep.load(protocol, overrides, sweep, seed, task)
    task_nulls = select_null_values(parsed_sweep.base, null)
    null = {
        f"{name}.{key}" if parsed_sweep.base.has_tasks else key: value
        for name, values in task_nulls.items()
        for key, value in values.items()
    }
    scenarios = [
        PowerScenario.from_battery(battery, task, subjects, repetitions, measures, task_nulls, alpha)
        for battery in parsed_sweep.batteries
    ]
    # All variants then have the same null agent.
    if parsed_sweep.key in [f"agent.parameters.{name}" for name in null]:
        scenarios[1:] = [replace(scenario, null=None) for scenario in scenarios[1:]]

    options = {"studies": studies, "alpha": alpha, "null": null}
    sizes = {"task": task, "subjects": subjects, "repetitions": repetitions, "measures": measures}
    with parsed_sweep.open_job("power", out, options | sizes, jobs, scheduler) as (output_directory, job):
        if not output_directory.finished:
            counts_by_test, problems = _count_significant_tests(scenarios, studies, alpha, job, progress)
            flags = [
                f"The simulated subjects do not differ by {factor}, so its tests can only find false "
                f"positives. Give them the difference that you expect, in agent.groups.{factor}."
                for factor in dict.fromkeys(
                    factor for scenario in scenarios for factor in scenario.factors_without_effect
                )
            ]
            flags += dict.fromkeys(omission for scenario in scenarios for omission in scenario.omissions)
            flags += problems
            if not null:
                flags.append(
                    "The agent declares no null, so false positives were not counted. Give one with --null."
                )
            rates, false_positive_rates = (
                _build_rate_table(counts_by_test, is_null, scenarios, parsed_sweep, studies)
                for is_null in (False, True)
            )
            sample_sizes = _build_sample_size_table(counts_by_test, scenarios, parsed_sweep, studies, alpha)
            items = [
                Table("needed", "needed", sample_sizes),
                *_iter_report_items("power", rates, TARGET_POWER, parsed_sweep.key),
                *_iter_report_items("false-positives", false_positive_rates, alpha, parsed_sweep.key),
            ]
            results = {
                **options,
                "needed": sample_sizes,
                "power": rates,
                "false_positives": false_positive_rates,
                "flags": flags,
            }
            output_directory.finish(parsed_sweep.encode_files(_RESULTS_FILE, PowerRecord, results, items))
        record = read_record(PowerRecord, output_directory.path / _RESULTS_FILE, advice=REPEAT_ADVICE)
        return Power(
            studies=studies,
            alpha=alpha,
            needed=to_dataframe(record.needed),
            power=to_dataframe(record.power),
            false_positives=to_dataframe(record.false_positives) if record.false_positives else None,
            null=null,
            swept=parsed_sweep.key,
            flags=record.flags,
            path=output_directory.path,
        )


def _analyze_studies(scenarios: Sequence[PowerScenario], chunk: Sequence[int]) -> list[dict[str, Any]]:
    variant, first, stop = chunk
    return scenarios[variant].analyze_studies(first, stop)


def _count_significant_tests(
    scenarios: Sequence[PowerScenario], study_count: int, alpha: float, job: Job, progress: bool
) -> tuple[dict[_TestKey, _TestCounts], list[str]]:
    """Return the counts of each test in the report's order, and a warning for each analysis problem."""
    chunks = [
        (variant, first, min(first + size, study_count))
        for variant, size in enumerate(scenario.studies_per_batch for scenario in scenarios)
        for first in range(0, study_count, size)
    ]
    counts_by_test: dict[_TestKey, _TestCounts] = defaultdict(_TestCounts)
    term_order: dict[tuple[str, str], int] = defaultdict(int)
    problems, main_problems = Counter[str](), Counter[str]()
    completed_count = 0
    analysis_count = 0
    with show_progress_bar(
        f"Simulating {study_count:,} studies", study_count * len(scenarios), progress
    ) as progress_callback:
        for index, analyses in job.iter_results(partial(_analyze_studies, scenarios), chunks):
            variant, first, stop = chunks[index]
            main_analyses = [analysis for analysis in analyses if not analysis["is_null"]]
            main_problems.update(problem for analysis in main_analyses for problem in analysis["problems"])
            if index == 0 and len(scenarios) == 1 and _is_untestable(main_analyses):
                raise _make_no_test_error(main_problems)
            for analysis in analyses:
                prefix = "With the null values, for the false positives: " * analysis["is_null"]
                problems.update(prefix + problem for problem in analysis["problems"])
                analysis_count += 1
                for term_index, (term, kind, estimate, p) in enumerate(analysis["tests"]):
                    test = _TestKey(
                        analysis["is_null"],
                        analysis["measure"],
                        term,
                        kind,
                        variant,
                        analysis["subjects"],
                        analysis["repetitions"],
                        analysis["trials"],
                    )
                    counts = counts_by_test[test]
                    counts.significant_count += p is not None and p < alpha
                    counts.defined_count += p is not None
                    counts.unit = analysis["unit"]
                    counts.duplicates_contrast |= term in analysis["contrasted"]
                    if estimate is not None:
                        counts.estimates.append(estimate)
                    term_order[test.measure, term] = max(term_index, term_order[test.measure, term])
            completed_count += stop - first
            progress_callback(completed_count)
    if not any(not test.is_null for test in counts_by_test):
        raise _make_no_test_error(main_problems)
    order = sorted(counts_by_test, key=lambda test: (test.measure, term_order[test.measure, test.term], test))
    flags = [
        f"In {count:,} of {analysis_count:,} analyses: {problem}"
        for problem, count in sorted(problems.items())
    ]
    return {test: counts_by_test[test] for test in order}, flags


def _is_untestable(analyses: Sequence[Mapping[str, Any]]) -> bool:
    """Return whether `analyses` have no test, and the design lacks a factor for each of their measures."""
    untestable = {analysis["measure"] for analysis in analyses if analysis.get("lacks_factors")}
    return bool(untestable) and all(
        analysis["measure"] in untestable and not analysis["tests"] for analysis in analyses
    )


def _make_no_test_error(problems: Counter[str]) -> InputError:
    """Return the error for studies without any test, with the two most frequent `problems`."""
    return InputError(" ".join(["No study could be analysed.", *dict(problems.most_common(2))]))


def _build_rate_table(
    counts_by_test: Mapping[_TestKey, _TestCounts],
    is_null: bool,
    scenarios: Sequence[PowerScenario],
    parsed_sweep: Sweep,
    study_count: int,
) -> pd.DataFrame:
    """Return the rate of significant results of each test, with Clopper-Pearson (1934) intervals."""
    from statsmodels.stats.proportion import proportion_confint

    rows = []
    for test, counts in counts_by_test.items():
        count = counts.significant_count
        if test.is_null == is_null:
            low, high = proportion_confint(count, study_count, 2 * TAIL_PROBABILITY, method="beta")
            rows.append(
                {
                    "measure": test.measure,
                    "term": test.term,
                    "kind": test.kind,
                    **(
                        {} if is_null and scenarios[-1].null is None else parsed_sweep.get_label(test.variant)
                    ),
                    "subjects": test.subjects,
                    "repetitions": test.repetitions,
                    "trials": test.trials,
                    "rate": count / study_count,
                    "low": low,
                    "high": high,
                }
            )
    return pd.DataFrame(rows)


def _build_sample_size_table(
    counts_by_test: Mapping[_TestKey, _TestCounts],
    scenarios: Sequence[PowerScenario],
    parsed_sweep: Sweep,
    study_count: int,
    alpha: float,
) -> pd.DataFrame:
    by_question: dict[_TestKey, dict[int, _TestCounts]] = defaultdict(dict)
    for test, counts in counts_by_test.items():
        if not test.is_null:
            by_question[test._replace(subjects=0)][test.subjects] = counts
    rows = []
    for test, counts_by_size in by_question.items():
        largest = counts_by_size[max(counts_by_size)]
        if largest.duplicates_contrast:
            continue
        scenario = scenarios[test.variant]
        rates = {
            subjects: counts.significant_count / study_count for subjects, counts in counts_by_size.items()
        }
        size = estimate_sample_size(rates, study_count, alpha, scenario.battery.slot_count)
        if size.basis in ("over", "extrapolated") and 2 * largest.defined_count <= study_count:
            size = SampleSize(None, "undefined")
        rows.append(
            {
                "measure": test.measure,
                "term": test.term,
                **parsed_sweep.get_label(test.variant),
                "trials": test.trials,
                **size._asdict(),
                "effect": statistics.fmean(largest.estimates) if largest.estimates else math.nan,
                "unit": largest.unit,
            }
        )
    return pd.DataFrame(rows)


def _iter_report_items(
    name: str, table: pd.DataFrame, reference_rate: float, key: str | None
) -> Iterator[Item]:
    if table.empty:
        return
    yield Table(name, name, table)
    x_column, *line_columns = [key, "subjects", "trials"] if key and key in table else ["subjects", "trials"]
    panel = table.groupby(["measure", "term"], sort=False).ngroup()
    plotted_rows = table.loc[panel < _MAX_PANELS]
    size = compute_grid_size(min(panel.max() + 1, _MAX_PANELS))
    yield Figure(
        name, name, partial(draw_rates, plotted_rows, x_column, line_columns, reference_rate), size=size
    )
