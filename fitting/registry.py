"""The registry of published analyses that `fit` can replicate."""

from collections.abc import Callable
from dataclasses import dataclass

from ..protocols.protocol import Protocol
from .cells import FitData
from .job import Job, ProgressCallback
from .result import EstimationResult


@dataclass(frozen=True)
class PublishedAnalysis:
    """A published fitting method, with the name of the agent that it fits."""

    agent: str
    replicate: Callable[[FitData, Protocol, Job, ProgressCallback], EstimationResult]


def _replicate_weigert(
    data: FitData, protocol: Protocol, job: Job, progress_callback: ProgressCallback
) -> EstimationResult:
    from .weigert.analysis import replicate_analysis

    return replicate_analysis(data, protocol, job, progress_callback)


PUBLISHED_ANALYSES = {"acce-weigert2021": PublishedAnalysis("free_energy", _replicate_weigert)}
