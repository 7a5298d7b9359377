"""A priority queue of stimulus requests that are not yet due. Every `Stage` has one."""

import heapq
import itertools
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..numerics import BoolArray
from .messages import Request


class Timetable:
    """The pending requests of a batch of `size` rows, ordered by due time."""

    def __init__(self, size: int) -> None:
        self._heap: list[tuple[float, int, Request]] = []
        self._sequence_numbers = itertools.count()
        self._valid_from = np.zeros(size, int)  # the sequence number of each row's latest withdrawal

    def add(self, requests: Iterable[Request]) -> None:
        """Enqueue `requests`. One with `withdraws` set cancels all pending requests of its rows."""
        for request in requests:
            sequence_number = next(self._sequence_numbers)
            if request.withdraws:
                self._valid_from[request.rows] = sequence_number
            self._enqueue_request(sequence_number, request)

    def take(self, before: float, finished: BoolArray) -> list[Request]:
        """Remove and return the requests that are due before `before`, in submission order.

        Rows that are true in `finished` are dropped.
        """
        due_requests = []
        while self._heap and self._heap[0][0] < before:
            _, sequence_number, request = heapq.heappop(self._heap)
            is_active = ~finished[request.rows] & (self._valid_from[request.rows] <= sequence_number)
            is_due = request.due < before
            if not is_due.all():
                self._enqueue_request(sequence_number, _select_rows(request, is_active & ~is_due))
            due_requests.append((sequence_number, _select_rows(request, is_active & is_due)))
        return [request for _, request in sorted(due_requests, key=lambda pair: pair[0]) if len(request.rows)]

    def _enqueue_request(self, sequence_number: int, request: Request) -> None:
        if len(request.rows):
            heapq.heappush(self._heap, (float(request.due.min()), sequence_number, request))


def _select_rows(request: Request, mask: BoolArray) -> Request:
    return replace(request, rows=request.rows[mask], due=request.due[mask])
