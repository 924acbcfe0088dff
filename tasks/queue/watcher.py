"""The bootstep that looks for work and wakes the pool for it."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple

from celery import bootsteps
from celery.worker.state import reserved_requests

from db import jobs, presence
from db.deliveries import campaigns_to_deliver
from db.turns import resting
from tasks import app as tasks
from tasks import refitting
from tasks.chores import due_chores
from tasks.errors import describe
from tasks.queue.broker import Pool
from tasks.service import Service

log = logging.getLogger(__name__)

POLL = timedelta(seconds=1)
PAUSE = timedelta(milliseconds=20)  # Time for a task to take the work that it was woken for.


class WakeUp(NamedTuple):
    task: str
    arguments: tuple[str, ...] = ()


# Waits for work, and returns the tasks to wake. It is told how many of the pool's processes or threads are free.
Look = Callable[[Service, int], list[WakeUp]]


def _look_in_stream(name: str, task: Any, service: Service, free: int) -> list[WakeUp]:
    return [WakeUp(task.name)] if service.streams[name].wait_for_work(2 * POLL) else []


def _look_for_jobs(service: Service, free: int) -> list[WakeUp]:
    time.sleep(POLL.total_seconds() / 2)
    with service.database.transaction() as connection:
        return [WakeUp(tasks.run_jobs.name)] * jobs.count_claimable(connection, free)


def _look_for_upkeep(service: Service, free: int) -> list[WakeUp]:
    time.sleep(POLL.total_seconds())
    with service.database.transaction() as connection:
        wake_ups = [WakeUp(tasks.do_chore.name, (name,)) for name in due_chores(connection)]
        if refitting.CHORE not in resting(connection):
            wake_ups.append(WakeUp(tasks.refit.name))
        wake_ups += [WakeUp(tasks.deliver_webhooks.name, (name,)) for name in campaigns_to_deliver(connection)]
    return wake_ups


# Each runs in a thread of its own, so that webhooks and chores go on while Redis is down.
_LOOKS: dict[Pool, list[Look]] = {
    Pool.INTAKE: [partial(_look_in_stream, "milieu:answers", tasks.take_in_answers)],
    Pool.JOBS: [_look_for_jobs],
    Pool.UPKEEP: [
        _look_for_upkeep,
        partial(_look_in_stream, "milieu:translations", tasks.take_in_translations),
        partial(_look_in_stream, "milieu:members", tasks.take_in_members),
    ],
}


def watcher_for(pool: Pool) -> type:
    class Watcher(bootsteps.StartStopStep):  # type: ignore[misc]
        requires = ("celery.worker.consumer.tasks:Tasks",)

        def start(self, consumer: Any) -> None:
            self._stopped = threading.Event()
            steps = [(partial(_wake_for_work, pool, look, consumer), PAUSE) for look in _LOOKS[pool]]
            for step, pause in [*steps, (partial(_announce, pool), presence.INTERVAL)]:
                threading.Thread(target=_repeat, args=(step, pause, self._stopped), daemon=True).start()

        def stop(self, consumer: Any) -> None:
            if hasattr(self, "_stopped"):
                self._stopped.set()

        shutdown = stop

    return Watcher


def _repeat(step: Callable[[], None], pause: timedelta, stopped: threading.Event) -> None:
    while not stopped.is_set():
        try:
            step()
        except Exception as error:
            log.warning("cannot look for work", extra={"cause": describe(error)})
            stopped.wait(POLL.total_seconds())
        stopped.wait(pause.total_seconds())


def _announce(pool: Pool) -> None:
    with tasks.service().database.transaction() as connection:
        presence.announce(connection, pool)


def _wake_for_work(pool: Pool, look: Look, consumer: Any) -> None:
    free = consumer.pool.num_processes - len(reserved_requests)
    wake_ups = look(tasks.service(), free) if free > 0 else []
    if pool == Pool.UPKEEP:
        running = {WakeUp(request.name, tuple(request.args)) for request in list(reserved_requests)}
        wake_ups = [wake_up for wake_up in wake_ups if wake_up not in running]
    if not wake_ups:
        return
    handed_over = threading.Event()

    def hand_over() -> None:
        for task, arguments in wake_ups[:free]:
            tasks.app.send_task(task, arguments, queue=pool.value)
            with suppress(TimeoutError):  # A pool that is stopping takes no message.
                consumer.connection.drain_events(timeout=0)
        handed_over.set()

    consumer.hub.call_soon(hand_over)  # Only the event loop's thread may touch the pool.
    handed_over.wait(5 * POLL.total_seconds())
