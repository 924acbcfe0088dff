"""A worker: three Celery pools and the metrics endpoint."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from tempfile import TemporaryDirectory

from tasks.queue.broker import Pool
from tasks.service import Service
from tasks.settings import Settings
from worker.processes.children import Child, stop
from worker.processes.exporter import serve_metrics

log = logging.getLogger(__name__)

UPKEEP_THREADS = 16
JOB_GRACE = timedelta(seconds=8)  # A longer job goes to another worker when its lease ends.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def default_concurrency() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, 4)


def module_command(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, *arguments]  # -P: a `tasks.py` in the user's folder is not ours.


def child_environment(settings: Settings) -> dict[str, str]:
    """This process's environment plus `settings`, without CELERY_* variables meant for another app."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CELERY_")}
    ours = {f"MILIEU_{name.upper()}": "" if value is None else str(value) for name, value in settings}
    return _ONE_THREAD | inherited | ours | {"C_FORCE_ROOT": "1"}


@contextmanager
def running_pools(service: Service, concurrency: int | None) -> Iterator[list[Child]]:
    size = concurrency or default_concurrency()
    sizes = {Pool.INTAKE: size, Pool.JOBS: size, Pool.UPKEEP: UPKEEP_THREADS}
    environment = child_environment(service.settings)
    with TemporaryDirectory(prefix="milieu-metrics-") as folder:
        if service.settings.metrics_port:
            serve_metrics(service, folder)
            environment["PROMETHEUS_MULTIPROC_DIR"] = folder
        pools = [
            Child(
                name=pool,
                command=module_command("worker.processes.pool", pool, str(sizes[pool])),
                options={"env": environment, "stdout": subprocess.DEVNULL},  # Celery prints its shutdown there.
                grace=JOB_GRACE if pool == Pool.JOBS else Child.grace,
            )
            for pool in Pool
        ]
        for child in pools:
            child.start()
        log.info("the worker has started", extra={"concurrency": size, "as_root": os.geteuid() == 0})
        try:
            yield pools
        finally:
            stop(pools)
            log.info("the worker has stopped")
