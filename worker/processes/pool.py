"""One Celery worker, for one pool: `python -m worker.processes.pool POOL SIZE`."""

import gc
import os
import sys
import warnings
from contextlib import suppress

import billiard.util
from celery import signals
from celery.exceptions import SecurityWarning
from sqlalchemy.exc import SQLAlchemyError

from db import presence
from tasks import app as tasks
from tasks.queue.broker import Pool, configure
from tasks.queue.watcher import watcher_for
from worker.processes.logs import log_as_json

JOB_NICENESS = 10


def _keep_our_logging(**_: object) -> None:
    """Handling this signal stops Celery from setting up logging. The pool's own logger is routed to ours."""
    billiard.util.get_logger().propagate = True


def run_pool(pool: Pool, size: int) -> None:
    service = tasks.service()
    log_as_json(pool, service.settings.log_level)
    signals.setup_logging.connect(_keep_our_logging)
    configure(tasks.app)
    tasks.app.steps["consumer"].add(watcher_for(pool))

    def after_fork(**_: object) -> None:
        service.database.engine.dispose(close=False)
        if pool == Pool.INTAKE:
            tasks.keep_intake_warm()
        elif pool == Pool.JOBS:
            os.nice(JOB_NICENESS)

    signals.worker_process_init.connect(after_fork, weak=False)
    warnings.simplefilter("ignore", SecurityWarning)  # About root; `running_pools` says it once, not for each pool.
    gc.set_threshold(50_000)  # A batch makes thousands of objects and hardly any cycles.
    gc.freeze()  # Keeps the collector from copying memory that forked processes share.
    tasks.app.Worker(
        hostname=f"{pool}-{os.getpid()}@%h",
        queues=[pool.value],
        pool_cls="threads" if pool == Pool.UPKEEP else "prefork",
        concurrency=size,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        redirect_stdouts=False,
        quiet=True,
    ).start()
    with suppress(SQLAlchemyError), service.database.transaction() as connection:
        presence.leave(connection, pool)


if __name__ == "__main__":
    run_pool(Pool(sys.argv[1]), int(sys.argv[2]))
