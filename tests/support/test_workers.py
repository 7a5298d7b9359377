"""Tests that, by default, only a long job is moved to worker processes."""

import os
import threading

import pytest

from yokelab.support import workers


def collect_process_ids(function):
    return dict(workers.Executor(None).map_unordered(function, range(4)))


def test_executor_runs_short_job_in_process():
    assert collect_process_ids(lambda chunk: (chunk, os.getpid())) == dict.fromkeys(range(4), os.getpid())


@pytest.mark.skipif(workers.get_worker_count(-1) < 2, reason="needs two cores")
def test_executor_moves_long_job_to_workers_unless_large_or_unpicklable(monkeypatch):
    monkeypatch.setattr(workers, "PARALLEL_THRESHOLD_S", -1)
    monkeypatch.setattr(workers, "MAX_MEMORY_BYTES", 2**20)
    assert collect_process_ids(lambda chunk: (chunk, os.getpid())) == dict.fromkeys(range(4), os.getpid())
    monkeypatch.setattr(workers, "MAX_MEMORY_BYTES", 2**40)
    process_ids = collect_process_ids(lambda chunk: (chunk, os.getpid()))
    assert [process_ids[chunk] == os.getpid() for chunk in range(4)] == [True, False, False, False]
    lock = threading.Lock()
    unpicklable_process_ids = collect_process_ids(lambda chunk: (chunk, lock and os.getpid()))
    assert unpicklable_process_ids == dict.fromkeys(range(4), os.getpid())
