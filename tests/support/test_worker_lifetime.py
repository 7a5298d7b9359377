"""Tests that workers ignore Ctrl-C from their start, and exit silently when their parent is killed."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from yokelab.support.worker_lifetime import protect_worker_start
from yokelab.support.workers import map_unordered

# The first argument is the moment at which the process kills itself.
KILLED_PARENT = """
import sys, time, joblib, psutil
from yokelab.support.workers import map_unordered

def kill_self(*arguments):
    print(*(child.pid for child in psutil.Process().children()), flush=True)
    psutil.Process().kill()

if sys.argv[1] == "starting":
    joblib.Parallel._retrieve = kill_self
for _ in map_unordered(time.sleep, [0, 60], jobs=2):
    kill_self()
"""
needs_posix = pytest.mark.skipif(os.name != "posix", reason="sends SIGINT to single processes")


@pytest.mark.integration
@pytest.mark.parametrize("moment", ["starting", "working"])
def test_map_unordered_workers_exit_silently_when_parent_is_killed(moment):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, "-P", "-c", KILLED_PARENT, moment], **pipes) as parent:
        child_pids = list(map(int, parent.stdout.readline().split()))
        try:
            output, _ = parent.communicate(timeout=30)  # The pipe closes once every child has exited.
        except subprocess.TimeoutExpired:
            for pid in child_pids:
                with suppress(psutil.NoSuchProcess):
                    psutil.Process(pid).kill()
            raise
    assert (len(child_pids) >= 2, output) == (True, "")


@needs_posix
def test_protect_worker_start_makes_child_ignore_interrupt_during_its_imports():
    with protect_worker_start():
        child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(0.1)"])
    while child.poll() is None:
        child.send_signal(signal.SIGINT)
        time.sleep(0.002)
    assert child.returncode == 0


@needs_posix
def test_protect_worker_start_postpones_interrupt_of_parent():
    events = []
    previous_handler = signal.signal(signal.SIGINT, lambda *signal_info: events.append("interrupt"))
    try:
        with protect_worker_start():
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.01)
            events.append("end of block")
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert events == ["end of block", "interrupt"]


@needs_posix
def test_map_unordered_starts_workers_with_interrupt_blocked():
    masks = map_unordered(lambda chunk: signal.pthread_sigmask(signal.SIG_BLOCK, []), [1, 2], jobs=2)
    assert [signal.SIGINT in mask for mask in masks] == [True, True]
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])
