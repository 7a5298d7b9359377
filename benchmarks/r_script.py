"""Checks of each built-in protocol's report against its R script and for consistency. Needs Rscript."""

import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from yokelab.analysis import report
from yokelab.protocols.loading import list_builtin_protocols
from yokelab.runner import run

from .harness import Measurement

REDUCED_DESIGN = {"design.repetitions": 3, "design.blocks": 1}
"""Overrides for the protocols of Rood (2020), whose full design takes minutes to simulate."""
R_DRIVER = """
for (step in parse("analysis.R")) {
  is_block <- identical(step[[1]], quote(local))
  if (is_block && !grepl("main effects and interactions", title)) next
  printed <- capture.output(value <- eval(step))
  if (identical(step[[1]], quote(cat))) title <- printed[2]
  if (is_block) {
    table <- value
    if (inherits(value, "lmerMod")) table <- anova(value)
    if (inherits(value, "lm")) table <- drop1(value, . ~ ., test = "F")
    cat(title, table[[grep("^F( value)?$", names(table))]], "\\n")
  }
}
"""
"""Runs the script except for its trial-level models, and prints the title and F values of each table."""


def compute_relative_errors(report_directory: Path, results: Mapping[str, Any]) -> np.ndarray:
    """Return the relative errors of the sorted F values of all main effects and interactions, against R's."""
    test_tables = [table for name, table in results["tables"].items() if name.endswith("-model-tests")]
    if not test_tables:  # A report without tests has no script.
        return np.zeros(0)
    process = subprocess.run(
        ["Rscript", "-e", R_DRIVER], cwd=report_directory, capture_output=True, text=True, check=True
    )
    # The script and the results order their tables differently, so both are sorted by their values.
    tables = sorted(sorted(pd.DataFrame(table["rows"])["F"].dropna()) for table in test_tables)
    r_lines = re.sub("== .* ==| NA", "", process.stdout).splitlines()
    r_tables = sorted(sorted(map(float, line.split())) for line in r_lines)
    pairs = (pair for both in zip(tables, r_tables, strict=True) for pair in zip(*both, strict=True))
    return np.array([abs(value / r_value - 1) for value, r_value in pairs])


def run_benchmarks() -> Iterator[Measurement]:
    """Yield each report's largest deviation from R, and its largest internal inconsistency."""
    if not shutil.which("Rscript"):
        return
    with TemporaryDirectory() as temporary_directory:
        for name in list_builtin_protocols():
            overrides = REDUCED_DESIGN if name.endswith("rood2020") else {}
            report_result = report(run(name, Path(temporary_directory, name), overrides=overrides))
            errors = compute_relative_errors(report_result.path.parent, report_result.results)
            yield Measurement(
                f"`{name}`: the largest relative gap of its {len(errors)} F values from R's",
                errors.max(initial=0),
                "",
            )
            tables = [pd.DataFrame(table["rows"]) for table in report_result.results["tables"].values()]
            discrepancies = [
                table[["first", "second", "mean"]].astype(float).eval("first - second - mean")
                for table in tables
                if {"first", "mean"} <= {*table}
            ]
            max_error = np.nanmax([0.0, *(discrepancy.abs().max() for discrepancy in discrepancies)])
            yield Measurement(
                f"`{name}`: the largest gap between a difference and its two means", max_error, ""
            )
