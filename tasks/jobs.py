"""Running leased jobs, and deciding what a failure means for them."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from sqlalchemy.exc import SQLAlchemyError

from db import jobs
from db.errors import LeaseLostError, OvertakenError, RefusedError
from db.jobs import LeasedJob
from db.models import JobKind
from tasks.errors import describe, is_outage
from tasks.rescoring import Rescoring
from tasks.scorers import Scorers, VectorsError
from tasks.service import Service
from tasks.translations import align
from textsim import InputError

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
RETRY_DELAY = timedelta(seconds=1)


class JobRunner:
    def __init__(self, service: Service) -> None:
        self._database = service.database
        self._lease = 2 * service.settings.takeover
        self._scorers = Scorers(service.database)
        self._rescoring = Rescoring(service.database, self._scorers)

    def run_next(self) -> bool:
        """Do one job, or one step of it. Returns whether there was one."""
        with self._database.transaction() as connection:
            job = jobs.claim(connection, self._lease, self._scorers.unavailable())
        if job is None:
            return False
        with suppress(LeaseLostError):
            try:
                with self._heartbeat(job):
                    self._run(job)
            except LeaseLostError:
                raise
            except Exception as error:
                self._give_up_or_retry(job, error)
        return True

    def _run(self, job: LeasedJob) -> None:
        if job.attempts >= MAX_ATTEMPTS:
            raise RefusedError(f"a worker process died on this job {job.attempts} times; it may need more memory")
        if job.kind == JobKind.ALIGNMENT:
            align(self._database, job)
        elif job.kind == JobKind.CHUNK:
            self._rescoring.score_chunk(job)
        else:
            self._rescoring.advance(job)

    def _give_up_or_retry(self, job: LeasedJob, error: Exception) -> None:
        with self._database.transaction() as connection:
            if isinstance(error, OvertakenError):
                jobs.release(connection, job)
            elif is_outage(error):
                log.warning("a job was interrupted", extra={"job": job.id, "cause": describe(error)})
                jobs.release(connection, job, RETRY_DELAY, error=f"interrupted by {describe(error)}; trying again")
            elif isinstance(error, VectorsError) and job.kind == JobKind.CHUNK:
                jobs.release(connection, job, error=str(error))  # The worker that fitted it has the vectors.
            elif isinstance(error, VectorsError) and job.attempts + 1 < MAX_ATTEMPTS:
                jobs.release(connection, job, RETRY_DELAY, error=str(error), attempts=job.attempts + 1)
            elif isinstance(error, InputError | RefusedError | VectorsError):
                jobs.fail(connection, job, str(error))
                log.warning("a job was refused", extra={"job": job.id})
            else:
                jobs.fail(connection, job, f"it raised {describe(error)}; the worker's log says where")
                log.error("a job failed", extra={"job": job.id}, exc_info=error)

    @contextmanager
    def _heartbeat(self, job: LeasedJob) -> Iterator[None]:
        """Renew the lease for as long as this process lives and works on the job."""
        done = threading.Event()

        def beat() -> None:
            while not done.wait(self._lease.total_seconds() / 5):
                with suppress(SQLAlchemyError, LeaseLostError), self._database.transaction() as connection:
                    jobs.renew(connection, job, self._lease)

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            done.set()
