"""The `report` function. It starts its worker first, so that both processes import libraries at once."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .worker import Worker

if TYPE_CHECKING:
    from .builder import DatasetSource, Report

_WORKER_MODULES = ("seaborn", f"{__package__}.drawing", f"{__package__}.groups")


def report(
    datasets: "DatasetSource | Iterable[DatasetSource]",
    out: str | Path | None = None,
    *,
    analysis: Mapping[str, Any] | None = None,
    task_analysis: Mapping[str, Mapping[str, Any]] | None = None,
    task: str | None = None,
    figures: Sequence[str] = (),
    progress: bool = False,
) -> "Report":
    """Write the statistical report of one data set, or of several with their comparison.

    Args:
        datasets: Data set directories or loaded data sets.
        out: The output directory. The default is `derivatives/report` in the first data set. A report of the
            same data sets and `analysis` is overwritten there, unless one of its files has been edited. Any
            other result is kept: the default then becomes `report-2`, and an explicit `out` is rejected.
        analysis: Overrides of the protocol's `analysis` section, such as `{"exclusions": {"rt_sd": 3}}`.
            Among several tasks, they apply to each one that they fit.
        task_analysis: Further overrides for single tasks, by task name.
        task: The only one of several tasks to report, by default in `derivatives/report-TASK`. Its hypotheses
            keep their numbers and corrected p values. A data set from `load(path, task=...)` implies it.
        figures: Formats to write in addition to SVG: `pdf`, and `png` at 300 dpi.
        progress: Whether to show a progress bar.

    Returns:
        The path of the page, and the content of results.json.
    """
    with Worker(_WORKER_MODULES) as worker:
        from .builder import write_report

        return write_report(
            worker, datasets, out, analysis or {}, task_analysis or {}, task, figures, progress
        )
