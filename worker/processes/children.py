"""Child processes that are restarted when they die, and that never outlive their parent."""

import ctypes
import logging
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

log = logging.getLogger(__name__)

CHECK_INTERVAL = timedelta(milliseconds=500)
LONGEST_BACK_OFF = timedelta(seconds=30)  # A child that has run for this long counts as having started well.
_PR_SET_PDEATHSIG = 1


@dataclass(kw_only=True)
class Child:
    name: str
    command: Sequence[str]
    options: dict[str, Any] = field(default_factory=dict)  # For Popen.
    stop_signal: signal.Signals = signal.SIGTERM
    orphan_signal: signal.Signals = signal.SIGKILL
    grace: timedelta = timedelta(seconds=25)
    process: subprocess.Popen[bytes] = field(init=False)
    _started_at: float = field(init=False)
    _back_off: float = field(init=False, default=0)
    _restart_at: float | None = field(init=False, default=None)

    def start(self) -> None:
        """Linux signals the child when the calling thread ends, so call this from the main thread."""
        # In a group of its own, Ctrl-C reaches the child only through us, in the right order.
        self.process = subprocess.Popen(
            self.command, stdin=subprocess.DEVNULL, process_group=0, preexec_fn=self._tie_to_parent(), **self.options
        )
        self._started_at, self._restart_at = time.monotonic(), None

    def restart_if_ended(self) -> None:
        """At once the first time; while it keeps dying early, after a pause that doubles."""
        if (status := self.process.poll()) is None:
            return
        now, longest = time.monotonic(), LONGEST_BACK_OFF.total_seconds()
        if self._restart_at is None:
            pause = self._back_off if now - self._started_at < longest else 0
            self._restart_at, self._back_off = now + pause, min(max(1, 2 * pause), longest)
            log.error("a process ended; starting it again", extra={"child": self.name, "status": status, "in": pause})
        if now >= self._restart_at:
            self.start()

    def _tie_to_parent(self) -> Callable[[], object] | None:
        if sys.platform != "linux":
            return None
        prctl = ctypes.CDLL(None).prctl
        return lambda: prctl(_PR_SET_PDEATHSIG, int(self.orphan_signal))


def stop(children: Sequence[Child]) -> None:
    started = time.monotonic()
    for child in children:
        child.process.send_signal(child.stop_signal)
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(max(0, started + child.grace.total_seconds() - time.monotonic()))
        child.process.kill()
        child.process.wait()


def stop_requests() -> threading.Event:
    """An event that Ctrl-C, SIGTERM or a closed terminal sets."""
    requested = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # Ignored under nohup.
            signal.signal(number, lambda *_: requested.set())
    return requested


def supervise(children: Sequence[Child], stop_requested: threading.Event) -> None:
    while not stop_requested.is_set():
        for child in children:
            child.restart_if_ended()
        time.sleep(CHECK_INTERVAL.total_seconds())
