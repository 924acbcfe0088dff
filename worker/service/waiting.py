"""Waiting for the workers, with a progress bar."""

import time
from collections.abc import Iterator
from itertools import repeat

from db.errors import RefusedError
from db.models import JobKind, JobState
from db.presence import present
from db.views import read_job
from tasks.queue.broker import Pool
from tasks.service import Service
from worker.progress import note, track

POLL_SECONDS = 0.2


def has_workers(service: Service) -> bool:
    with service.database.transaction() as connection:
        return present(connection)[Pool.JOBS] > 0


def warn_if_no_worker(service: Service) -> None:
    if not has_workers(service):
        note("No worker is running; waiting for one. Ctrl-C leaves the job queued.")


def wait_for_job(service: Service, job_id: str, kind: JobKind, expected: int | None = None) -> int:
    """Wait until the job is done, and return its size. Raises if it ends in another way."""
    steps = _progress(service, job_id, kind)
    return sum(1 for _ in track(steps, "Scoring" if kind == JobKind.RESCORING else "Aligning", expected))


def _progress(service: Service, job_id: str, kind: JobKind) -> Iterator[None]:
    """An item for each answer or link that is done."""
    reported = 0
    while True:
        with service.database.transaction() as connection:
            job = read_job(connection, job_id, kind)
        if job is None or job.status == JobState.SUPERSEDED:
            raise RefusedError(f"the job {job_id} was superseded by a later request")
        if job.status == JobState.FAILED:
            raise RefusedError(f"the job {job_id} failed: {job.error}")
        yield from repeat(None, job.done - reported)
        reported = max(reported, job.done)
        if job.status == JobState.DONE:
            return
        time.sleep(POLL_SECONDS)
