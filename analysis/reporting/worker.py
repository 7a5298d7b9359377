"""A child process that shares the work of a report. It runs this module, which has no slow imports."""

import importlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, NamedTuple, Self, TypeVar, cast

from ...support.gc_tuning import raise_gc_threshold

KeyT = TypeVar("KeyT")


class Task(NamedTuple):
    """A pickled function without parameters, and the child's result."""

    message: bytes
    future: Future[Any]


class Worker:
    """Context manager that runs tasks in a child process, while the parent computes statistics.

    It uses a subprocess, not a process pool, so a user's script needs no `__main__` guard, and the child
    exits when its parent does.

    Args:
        modules: The modules that the child imports before it accepts a task.
    """

    def __init__(self, modules: Sequence[str]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, *modules],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        )
        self._sender = ThreadPoolExecutor(1)
        self._sender.submit(self._exchange_message, b"")  # Tasks can be cancelled until the child is ready.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._process.kill()
        self._sender.shutdown(cancel_futures=True)
        # Closing flushes input that the killed child did not read.
        with suppress(OSError), self._process:
            pass

    def submit_task(self, function: Callable[[], object]) -> Task:
        """Queue `function`. It is pickled now, so it must be a `partial` of plain data, not a closure."""
        message = pickle.dumps(function)
        return Task(message, self._sender.submit(self._exchange_message, message))

    def _exchange_message(self, message: bytes) -> Any:
        pipe = cast(IO[bytes], self._process.stdin)
        pipe.write(message)
        pipe.flush()
        return pickle.load(cast(IO[bytes], self._process.stdout))


def collect_results(tasks: Mapping[KeyT, Task]) -> dict[KeyT, Any]:
    """Return the result of each of `tasks`, running here, from the last, those that the child has not begun.

    A task that ended the child is also run here, so that its exception has a traceback.
    """
    return {
        key: pickle.loads(message)() if future.cancel() or future.exception() else future.result()
        for key, (message, future) in reversed([*tasks.items()])
    }


if __name__ == "__main__":
    raise_gc_threshold()
    for module_name in sys.argv[1:]:
        importlib.import_module(module_name)
    result = None
    while True:
        pickle.dump(result, sys.stdout.buffer)
        sys.stdout.flush()
        result = pickle.load(sys.stdin.buffer)()
