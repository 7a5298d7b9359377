"""Garbage collector tuning for commands, worker processes and long jobs."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_THRESHOLD = 200_000


def raise_gc_threshold() -> None:
    """Make garbage collection less frequent, and skip it at exit.

    Imports, tables and figures create many long-lived objects, and scanning them repeatedly is slow.
    """
    gc.set_threshold(_THRESHOLD)
    atexit.register(gc.freeze)


@contextmanager
def defer_gc() -> Iterator[None]:
    """Make garbage collection less frequent in this context, and exempt the objects that exist already.

    statsmodels runs a full collection for each Holm correction, which would otherwise scan all of them.
    """
    thresholds = gc.get_threshold()
    gc.set_threshold(_THRESHOLD)
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
        gc.set_threshold(*thresholds)
