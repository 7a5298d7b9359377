"""Runs the benchmark modules of a package, and prints their measurements as a Markdown table."""

import importlib
import pkgutil
import sys
import time
import traceback
from collections.abc import Sequence

from .harness import Measurement


def format_row(measurement: Measurement) -> str:
    """Return the row of `measurement` in the Markdown table."""
    value, peer_value, unit = measurement.value, measurement.peer_value, measurement.unit
    baseline_text = "" if peer_value is None else f"{peer_value:,.4g} {unit}"
    ratio = "" if peer_value is None or not value else f"{peer_value / value:,.1f}"
    return f"| {measurement.job} | {value:,.3g} {unit} | {measurement.peer} | {baseline_text} | {ratio} |"


def list_benchmarks(package: str) -> list[str]:
    """Return the names of the public modules of `package`, without its subpackages and the harness."""
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return [
        name for _, name, is_package in modules if not (is_package or name[0] == "_" or name == "harness")
    ]


def run_modules(package: str, names: Sequence[str]) -> None:
    """Run the modules `names` of `package`, or all of them if `names` is empty.

    A module that fails does not stop the others. The exit status is then 1.
    """
    print("| Job | yokelab | Peer or baseline | Baseline value | Ratio |\n|---|---|---|---|---|")
    failed_names: list[str] = []
    for name in names or list_benchmarks(package):
        start_time = time.perf_counter()
        try:
            for measurement in importlib.import_module(f"{package}.{name}").run_benchmarks():
                print(format_row(measurement), flush=True)
        except Exception:
            traceback.print_exc()
            failed_names.append(name)
        print(f"{name} took {time.perf_counter() - start_time:.0f} s", file=sys.stderr)
    if failed_names:
        sys.exit(f"These benchmarks failed: {', '.join(failed_names)}.")
