"""Results that take longer than a page may: they are computed in a thread while the page asks again."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Generic, NamedTuple, TypeVar

Value = TypeVar("Value")

WAIT_SECONDS = 0.4
_REUSE = 5  # A slow result counts as current for this many times as long as it took.
_KEPT_SECONDS = 600  # Results quote answers, which members may withdraw.
_MOST_RESULTS = 32


class Result(NamedTuple, Generic[Value]):
    value: Value | None  # While pending: the previous value, if there is one.
    pending: bool


class _Computation:
    def __init__(self, threads: ThreadPoolExecutor, compute: Callable[[], object], previous: Any) -> None:
        self.previous = previous
        self.started_at = time.monotonic()
        self.finished_at: float | None = None
        self.outdated_at: float | None = None
        self.was_seen = False
        self.future: Future[Any] = threads.submit(self._run, compute)

    def is_current(self, now: float) -> bool:
        if self.finished_at is None:
            return True
        took = self.finished_at - self.started_at
        if now > self.finished_at + _REUSE * max(took, 1) or (self.outdated_at or 0) > self.finished_at:
            return False
        # One that was outdated while it ran is still shown once, or steady reviewing would keep a page waiting.
        return not self.was_seen or (took > WAIT_SECONDS and not self.outdated_at and not self.future.exception())

    def _run(self, compute: Callable[[], object]) -> object:
        try:
            return compute()
        finally:
            self.finished_at = time.monotonic()


class Background:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(3)
        self._computations: dict[Hashable, _Computation] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Result[Value]:
        """The result for `key`, if it is there within a moment. Raises what `compute` raises."""
        computation = self._current(key, compute)
        if not wait([computation.future], WAIT_SECONDS).done:
            return Result(computation.previous, True)
        computation.was_seen = True
        return Result(computation.future.result(), False)

    def outdate(self) -> None:
        """Something has changed: compute everything anew when it is next asked for."""
        with self._lock:
            for computation in self._computations.values():
                computation.outdated_at = computation.outdated_at or time.monotonic()

    def _current(self, key: Hashable, compute: Callable[[], object]) -> _Computation:
        now = time.monotonic()
        with self._lock:
            kept = [item for item in self._computations.items() if (item[1].finished_at or now) > now - _KEPT_SECONDS]
            self._computations = dict(kept[-_MOST_RESULTS:])
            found = self._computations.pop(key, None)
            if found is None or not found.is_current(now):
                previous = found.future.result() if found and not found.future.exception() else None
                found = _Computation(self._threads, compute, previous)
            self._computations[key] = found
            return found
