import os
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest

from yokelab.analysis.reporting import chunked_fits
from yokelab.analysis.reporting.sections.diffusion import _fit_conflict_model, _fit_simple_model
from yokelab.analysis.reporting.worker import Worker, collect_results


def test_worker_runs_tasks_in_child_process():
    with Worker(["json"]) as worker:
        tasks = {"pid": worker.submit_task(os.getpid), "large": worker.submit_task(partial(bytes, 2**22))}
        tasks["large"].future.result()
        assert collect_results(tasks) == {"pid": worker._process.pid, "large": bytes(2**22)}


def test_collect_results_runs_queued_task_in_parent():
    with Worker([]) as worker:
        worker.submit_task(partial(time.sleep, 60))
        assert collect_results({"pid": worker.submit_task(os.getpid)}) == {"pid": os.getpid()}
    assert worker._process.poll() is not None


def test_collect_results_raises_exception_of_task():
    with Worker([]) as worker, pytest.raises(ValueError, match="nothing"):
        task = worker.submit_task(partial(int, "nothing"))
        task.future.exception()
        collect_results({"number": task})


def test_collect_results_repeats_tasks_of_killed_child():
    with Worker([]) as worker:
        worker._process.kill()
        task = worker.submit_task(partial(len, bytes(2**22)))
        assert task.future.exception()
        assert collect_results({"length": task}) == {"length": 2**22}


@pytest.mark.parametrize("fit", [partial(_fit_simple_model, by={"v": "agrees"}), _fit_conflict_model])
def test_fit_in_chunks_equals_one_fit_despite_failed_chunk(fit, monkeypatch):
    rng = np.random.default_rng(0)
    trials = pd.DataFrame(
        {"subject": list("abc") * 80, "agrees": np.arange(240) % 2 == 0, "deadline_s": np.inf}
    )
    trials = trials.assign(response_time=0.3 + rng.gamma(3, 0.05, 240), correct=rng.random(240) < 0.85)
    trials.loc[trials["subject"] == "a", "response_time"] = np.nan
    monkeypatch.setattr(chunked_fits, "_CHUNK_SUBJECTS", 1)
    with Worker([]) as worker:
        worker.submit_task(partial(time.sleep, 60))
        result = chunked_fits.fit_in_chunks(fit, trials, worker)
        quantiles = chunked_fits.compute_quantile_tables([*result.fits.values()], worker)
    monkeypatch.undo()
    expected = chunked_fits.fit_in_chunks(fit, trials, None)
    pd.testing.assert_frame_equal(result.table, expected.table)
    assert list(result.fits) == ["b", "c"] and quantiles[1].equals(expected.fits["c"].quantiles)
