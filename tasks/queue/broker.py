"""Celery's broker. A pool wakes only itself, so its messages stay in its process and no server can refuse them."""

from enum import StrEnum

from celery import Celery
from kombu.transport import memory


class Pool(StrEnum):
    """A worker's three Celery pools, each with the queue of its name."""

    INTAKE = "intake"  # Processes that score answers.
    JOBS = "jobs"  # Processes at lower priority that re-score and align.
    UPKEEP = "upkeep"  # Threads that wait for Postgres or a webhook.


class Transport(memory.Transport):
    """Makes Celery run its event loop. Without it, pool processes share one lock, which a killed one never frees."""

    implements = memory.Transport.implements.extend(asynchronous=True)


def configure(app: Celery) -> None:
    app.conf.update(
        broker_url="memory://localhost",
        broker_transport=f"{__name__}:{Transport.__name__}",
        task_ignore_result=True,
        worker_cancel_long_running_tasks_on_connection_loss=True,  # Only silences a warning.
        worker_enable_remote_control=False,
        worker_lost_wait=0.5,  # Seconds until a killed process counts as free again. No result is worth waiting for.
        worker_prefetch_multiplier=0,  # No limit: the watcher sends only what the pool has room for.
        worker_proc_alive_timeout=60,
    )
