"""The bootstep that looks for work and wakes the pool for it."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple

from celery import bootsteps
from celery.worker.state import reserved_requests

from db import jobs
from db.deliveries import campaigns_to_deliver
from tasks import app as tasks
from tasks.chores import due_chores
from tasks.queue.broker import KEY_PREFIX
from tasks.queue.presence import Pool, announce
from tasks.service import Service, describe

log = logging.getLogger(__name__)

POLL = timedelta(seconds=1)
RESEND_DELAY = timedelta(milliseconds=20)  # Time for a wake-up to reach the pool before it is sent again.


class WakeUp(NamedTuple):
    task: str
    arguments: tuple[str, ...] = ()


def _look_for_answers(service: Service, free: int) -> list[WakeUp]:
    return [WakeUp(tasks.take_in_answers.name)] if service.answers.wait_for_work(2 * POLL) else []


def _look_for_jobs(service: Service, free: int) -> list[WakeUp]:
    time.sleep(POLL.total_seconds() / 2)
    with service.database.transaction() as connection:
        return [WakeUp(tasks.run_jobs.name)] * jobs.count_claimable(connection, free)


def _look_for_upkeep(service: Service, free: int) -> list[WakeUp]:
    wake_ups = []
    if service.translations.wait_for_work(POLL):
        wake_ups.append(WakeUp(tasks.take_in_translations.name))
        time.sleep(POLL.total_seconds() / 10)
    with service.database.transaction() as connection:
        wake_ups += [WakeUp(tasks.do_chore.name, (name,)) for name in due_chores(connection)]
        wake_ups += [WakeUp(tasks.deliver_webhooks.name, (name,)) for name in campaigns_to_deliver(connection)]
    running = {WakeUp(request.name, tuple(request.args)) for request in list(reserved_requests)}
    return [wake_up for wake_up in wake_ups if wake_up not in running][:free]


_LOOK: dict[Pool, Callable[[Service, int], list[WakeUp]]] = {
    Pool.INTAKE: _look_for_answers,
    Pool.JOBS: _look_for_jobs,
    Pool.UPKEEP: _look_for_upkeep,
}


def watcher_for(pool: Pool) -> type:
    class Watcher(bootsteps.StartStopStep):  # type: ignore[misc]
        """Runs while the worker is connected to the broker."""

        requires = ("celery.worker.consumer.tasks:Tasks",)

        def start(self, consumer: Any) -> None:
            self._stopped = threading.Event()
            arguments = (pool, consumer.pool.num_processes, self._stopped)
            threading.Thread(target=_watch, args=arguments, daemon=True).start()

        def stop(self, consumer: Any) -> None:
            if hasattr(self, "_stopped"):
                self._stopped.set()

        shutdown = stop

    return Watcher


def _watch(pool: Pool, size: int, stopped: threading.Event) -> None:
    service = tasks.service()
    announced = 0.0
    while not stopped.wait(RESEND_DELAY.total_seconds()):
        try:
            if time.monotonic() - announced > 2 * POLL.total_seconds():
                announce(service.redis, pool)
                announced = time.monotonic()
            free = size - len(reserved_requests)
            if free <= 0:
                continue
            wake_ups = _LOOK[pool](service, free)
            # Send no more while earlier wake-ups are still in the queue.
            if wake_ups and not service.redis.llen(KEY_PREFIX + pool):
                for task, arguments in wake_ups:
                    tasks.app.send_task(task, arguments, queue=pool.value, retry=False)
        except Exception as error:
            log.warning("cannot look for work", extra={"cause": describe(error)})
            stopped.wait(POLL.total_seconds())
