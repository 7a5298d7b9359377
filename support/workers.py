"""Execution of independent chunks of work in-process, in worker processes or on a Dask cluster."""

import itertools
import os
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from .errors import InputError
from .extras import require_extra

ChunkT = TypeVar("ChunkT")
ResultT = TypeVar("ResultT")
CLUSTER_KEY_VARIABLE = "YOKELAB_CLUSTER_KEY"
"""The environment variable that names a PEM file with the cluster's shared key and certificate."""
_CLUSTER_CHUNK_COUNT = 32
"""The approximate number of chunks for a cluster, whose worker count can change during a job."""
PARALLEL_THRESHOLD_S = 10.0
"""The job duration above which worker processes outweigh the cost of importing their libraries."""
_DEFAULT_WORKERS = 2
"""More workers are opt-in, because each needs its own memory and the machine may be shared."""
MAX_MEMORY_BYTES = 1500 * 2**20
"""By default, a job stays in-process if this process and two of equal size would exceed this limit."""


def get_worker_count(jobs: int, scheduler: str | None = None) -> int:
    """Return the number of chunks to run concurrently. `jobs=-1` means one process per core."""
    if scheduler:
        if jobs != 1:
            raise InputError("Give --jobs or --scheduler, not both.")
        return _CLUSTER_CHUNK_COUNT
    if jobs == -1:
        import joblib

        return joblib.cpu_count()
    if not 1 <= jobs <= 1024:
        raise InputError(f"--jobs must be from 1 to 1024, or -1 for all cores, not {jobs}.")
    return jobs


def map_unordered(
    function: Callable[[ChunkT], ResultT], chunks: Sequence[ChunkT], jobs: int, scheduler: str | None = None
) -> Iterator[ResultT]:
    """Yield `function(chunk)` for each of `chunks`, in completion order.

    A cluster reruns the chunks of a lost worker.
    """
    worker_count = get_worker_count(jobs, scheduler)
    if scheduler:
        return _map_on_cluster(function, chunks, scheduler)
    if worker_count == 1 or len(chunks) < 2:
        return map(function, chunks)
    return _map_in_processes(function, chunks, min(worker_count, len(chunks)))


@dataclass
class Executor:
    """An executor for the chunks of one job, which uses worker processes only if they are faster.

    Attributes:
        jobs: The number of processes. With None, the job starts in-process, and moves to two workers
            once its estimated duration exceeds `PARALLEL_THRESHOLD_S`.
        scheduler: The address of a Dask scheduler to use instead of local processes.
        threshold_factor: The factor on that threshold, for a job that also uses a second core in-process.
        elapsed_s: The total duration of the chunks that ran in-process.
        is_long: Whether the estimated duration has exceeded `PARALLEL_THRESHOLD_S`.
    """

    jobs: int | None = 1
    scheduler: str | None = None
    threshold_factor: float = 1.0
    elapsed_s: float = 0.0
    is_long: bool = False

    def __post_init__(self) -> None:
        if self.jobs is None and self.scheduler:
            self.jobs = 1
        if self.jobs is not None:
            get_worker_count(self.jobs, self.scheduler)

    @property
    def worker_count(self) -> int:
        """The number of chunks that run concurrently at the start."""
        return 1 if self.jobs is None else get_worker_count(self.jobs, self.scheduler)

    def map_unordered(
        self,
        function: Callable[[ChunkT], ResultT],
        chunks: Sequence[ChunkT],
        local_function: Callable[[ChunkT], ResultT] | None = None,
    ) -> Iterator[ResultT]:
        """Yield `function(chunk)` for each of `chunks`, in arbitrary order.

        Args:
            function: Processes one chunk.
            chunks: Sorted by duration. This process starts with the shortest, and workers with the longest.
            local_function: An in-process equivalent of `function`, which may report progress.
        """
        local_function = local_function or function
        pending_chunks = list(reversed(chunks))
        if self.jobs is not None and self.worker_count > 1:
            yield from map_unordered(function, pending_chunks, self.jobs, self.scheduler)
            return
        durations_s = []
        while pending_chunks and not self.is_long:
            cpu_start_s = time.process_time()
            wall_start_s = time.perf_counter()
            result = local_function(pending_chunks.pop())
            # CPU time overestimates a multithreaded chunk, and wall time overestimates on a busy machine.
            durations_s.append(min(time.process_time() - cpu_start_s, time.perf_counter() - wall_start_s))
            self.elapsed_s += durations_s[-1]
            # One may include imports or compilation.
            chunk_duration_s = min(durations_s[-2:]) if len(durations_s) > 1 else 0
            total_s = self.elapsed_s + chunk_duration_s * len(pending_chunks)
            self.is_long = total_s > self.threshold_factor * PARALLEL_THRESHOLD_S
            yield result
        if (
            self.jobs is None
            and len(pending_chunks) > 1
            and _has_free_memory()
            and _is_picklable(function, pending_chunks)
        ):
            yield from map_unordered(function, pending_chunks, min(_DEFAULT_WORKERS, get_worker_count(-1)))
        else:
            yield from map(local_function, reversed(pending_chunks))


def _has_free_memory() -> bool:
    import psutil

    return (1 + _DEFAULT_WORKERS) * psutil.Process().memory_info().rss < MAX_MEMORY_BYTES


def _is_picklable(*objects: object) -> bool:
    """Return whether `objects` can be pickled. A user's class may hold an open file, for example."""
    import cloudpickle

    try:
        cloudpickle.dumps(objects)
    except Exception:  # the exception type depends on the object
        return False
    return True


def _map_in_processes(
    function: Callable[[ChunkT], ResultT], chunks: Sequence[ChunkT], worker_count: int
) -> Iterator[ResultT]:
    import joblib
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    from .worker_lifetime import initialize_worker, protect_worker_start

    # joblib restarts a worker whose memory has grown, without losing results. If its warning were raised as
    # an error, the job would hang.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    # After an error or an interrupt, the remaining chunks are cancelled on purpose.
    warnings.filterwarnings("ignore", ".*You could benefit from adjusting the input task iterator")
    parallel = joblib.Parallel(
        worker_count, return_as="generator_unordered", initializer=initialize_worker, initargs=(os.getpid(),)
    )
    try:
        with ExitStack() as stack:
            with protect_worker_start():
                results = parallel(joblib.delayed(function)(chunk) for chunk in chunks)
                stack.enter_context(closing(cast(Any, results)))
            yield from cast(Iterator[ResultT], results)
    except TerminatedWorkerError:
        raise InputError(
            "A worker process was killed, perhaps for lack of memory. The finished chunks are kept: repeat "
            "the command to resume, with fewer --jobs if it happens again."
        ) from None


def _unpickle_and_call(function: bytes, chunk: bytes) -> Any:
    import cloudpickle

    return cloudpickle.loads(function)(cloudpickle.loads(chunk))


def _map_on_cluster(
    function: Callable[[ChunkT], ResultT], chunks: Sequence[ChunkT], address: str
) -> Iterator[ResultT]:
    require_extra("cluster", "distributed", "--scheduler")
    import cloudpickle
    from distributed import Client, KilledWorker, Security, as_completed

    security = None
    if key_file := os.environ.get(CLUSTER_KEY_VARIABLE):
        security = Security(tls_ca_file=key_file, tls_client_cert=key_file, require_encryption=True)
    try:
        client = Client(address, timeout=20, security=security, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"--scheduler {address}: no Dask scheduler answers there ({error}). A tls:// address requires a "
            f"key file, named in {CLUSTER_KEY_VARIABLE}."
        ) from None
    with client:
        # Pickled here, so that user-defined classes are sent by value.
        pickled_function = cloudpickle.dumps(function)
        pending_futures = (
            client.submit(_unpickle_and_call, pickled_function, cloudpickle.dumps(chunk), pure=False)
            for chunk in chunks
        )
        max_in_flight = max(_CLUSTER_CHUNK_COUNT, 2 * sum(cast(dict[str, int], client.nthreads()).values()))
        running_futures = as_completed(
            list(itertools.islice(pending_futures, max_in_flight)), loop=client.loop
        )
        for future in running_futures:
            try:
                yield cast(Any, future).result()
            except KilledWorker:
                raise InputError(
                    "The cluster's workers died repeatedly on one chunk. Give them more memory."
                ) from None
            running_futures.update(list(itertools.islice(pending_futures, 1)))
