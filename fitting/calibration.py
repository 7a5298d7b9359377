"""Recognition of the published data to which an agent's equations and defaults were calibrated."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from ..agent.contract import Agent
from ..dataset.fit_record import MEAN
from ..protocols.finding import HumanFinding, list_builtin_findings, read_findings
from .cells import FitData

_TOLERANCE = 0.005
"""The largest difference from a published mean, as a fraction of the range of those means."""


@cache
def _read_calibration_findings(names: tuple[str, ...]) -> list[HumanFinding]:
    """Return those findings of `names` that are built in."""
    builtin = list_builtin_findings()
    return [read_findings([name])[0].content for name in names if name in builtin]


def find_calibration_sources(agent: type[Agent[Any]], data: FitData) -> Iterator[str]:
    """Yield the citation of each finding in `agent.calibrated_on` whose cell means are those of `data`.

    Names, order and a constant offset are ignored, because they depend on how the data were imported.
    """
    means: dict[str, list[float]] = {}
    for cell, values in data.compute_statistics().items() if agent.calibrated_on else ():
        if cell.statistic == MEAN:
            means.setdefault(cell.measure, []).append(values.mean())
    for finding in _read_calibration_findings(tuple(agent.calibrated_on)):
        cells = [cell for cell in finding.cells.values() if cell.mean is not None]
        published = np.sort(np.array([cell.mean for cell in cells], float))
        if len(cells) > 1 and cells[0].subjects == len(data.subjects):
            differences = [
                np.sort(values) - published for values in means.values() if len(values) == len(cells)
            ]
            if any(np.ptp(difference) <= _TOLERANCE * np.ptp(published) for difference in differences):
                yield finding.sources[0].cite
