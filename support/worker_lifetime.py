"""The lifetime of joblib's processes: they ignore Ctrl-C, and exit silently when their parent ends."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from .gc_tuning import raise_gc_threshold

_POLL_INTERVAL_S = 0.5


def initialize_worker(parent_pid: int) -> None:
    """Make this worker ignore Ctrl-C, and exit when the process `parent_pid` has ended.

    It polls, because joblib gives `multiprocessing.parent_process()` a sentinel only on Windows.
    """

    def watch_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_POLL_INTERVAL_S)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise_gc_threshold()
    threading.Thread(target=watch_parent, daemon=True).start()
    if sys.platform == "win32":
        sys.stderr = sys.stdout  # `protect_worker_start` gave this process no standard error.


@contextmanager
def protect_worker_start() -> Iterator[None]:
    """Make the processes that start in this block ignore Ctrl-C from their first instruction.

    A terminal sends Ctrl-C to all processes of a command, but only the parent should act on it.
    `initialize_worker` is too late for that, because a worker first imports its libraries.

    joblib's resource trackers get no standard error, where they would list what a killed parent left for them
    to delete.
    """
    with ExitStack() as stack:
        null_file = stack.enter_context(Path(os.devnull).open("wb"))
        if sys.platform == "win32":
            import _winapi
            import ctypes
            import msvcrt

            kernel32, handle_id = ctypes.windll.kernel32, _winapi.STD_ERROR_HANDLE
            # Children inherit this attribute. Windows discards a Ctrl-C that arrives while it is set.
            kernel32.SetConsoleCtrlHandler(None, True)
            stack.callback(kernel32.SetConsoleCtrlHandler, None, False)
            # Here a starting worker also prints a traceback if its parent is killed.
            stack.callback(kernel32.SetStdHandle, handle_id, ctypes.c_void_p(_winapi.GetStdHandle(handle_id)))
            kernel32.SetStdHandle(handle_id, ctypes.c_void_p(msvcrt.get_osfhandle(null_file.fileno())))
        else:
            stack.enter_context(_defer_interrupts())
            _start_resource_trackers(null_file.fileno())  # first, because it unblocks SIGINT
            # Children inherit the mask, as does the thread with which joblib replaces a worker.
            previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, previous_mask)
        yield


def _start_resource_trackers(stderr_descriptor: int) -> None:
    import multiprocessing.resource_tracker

    from joblib.externals.loky.backend import resource_tracker

    original_descriptor = os.dup(2)
    os.dup2(stderr_descriptor, 2)
    try:
        multiprocessing.resource_tracker.ensure_running()
        resource_tracker.ensure_running()
    finally:
        os.dup2(original_descriptor, 2)
        os.close(original_descriptor)


@contextmanager
def _defer_interrupts() -> Iterator[None]:
    """Postpone SIGINT to the end of the block, so that no worker is left partly started.

    A signal mask is not enough, because any thread may receive the signal.
    """
    if threading.current_thread() is not threading.main_thread():  # Only the main thread is interrupted.
        yield
        return
    interrupts = []
    previous_handler = signal.signal(signal.SIGINT, lambda *signal_info: interrupts.append(signal_info))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)
        if interrupts:
            signal.raise_signal(signal.SIGINT)
