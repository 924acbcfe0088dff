"""Leased jobs. Each write locks the job's row and checks its lease, so a worker that lost it changes nothing."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import timedelta
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import Connection, case, delete, exists, func, select, update
from sqlalchemy.orm import aliased

from db import locks
from db.errors import LeaseLostError
from db.models import Job, JobKind, JobState, Scoring

IS_OPEN = Job.state.in_([JobState.QUEUED, JobState.RUNNING])
_CLAIMABLE = select(Job.id).where(
    IS_OPEN,
    Job.due_at <= func.now(),
    ~exists().where(aliased(Job).parent_id == Job.id),
    ~exists().where(Scoring.id == Job.scoring_id, Scoring.obsolete),
)


@dataclass(frozen=True, kw_only=True)
class LeasedJob:
    id: int
    kind: str
    lease: UUID
    attempts: int
    translation_id: str
    parent_id: int | None
    version_id: int
    scoring_id: int | None
    vectors_hash: str | None
    switches: bool
    first_change: int
    end_change: int
    size: int


def count_claimable(connection: Connection, limit: int) -> int:
    return len(connection.execute(_CLAIMABLE.limit(limit)).all())


def claim(connection: Connection, duration: timedelta, avoided_scorings: Collection[int]) -> LeasedJob | None:
    """Lease the next job. A re-scoring is next only when its chunks are done; chunks come after everything else."""
    is_chunk = Job.kind == JobKind.CHUNK
    next_job = (
        _CLAIMABLE.where(~(is_chunk & Job.scoring_id.in_(avoided_scorings)))
        .order_by(is_chunk, Job.id)
        .limit(1)
        .with_for_update(skip_locked=True, key_share=True)
    )
    # A lease that ran out counts as a failed attempt, unless Postgres was restarted meanwhile.
    abandoned = (Job.state == JobState.RUNNING) & (Job.due_at - duration > func.pg_postmaster_start_time())
    row = connection.execute(
        update(Job)
        .where(Job.id == next_job.correlate(None).scalar_subquery())
        .values(
            state=JobState.RUNNING,
            lease=uuid4(),
            due_at=func.now() + duration,
            attempts=Job.attempts + case((abandoned, 1), else_=0),
            tried_since=func.coalesce(Job.tried_since, func.now()),
            started_at=func.coalesce(Job.started_at, func.now()),
        )
        .returning(*(getattr(Job, field.name) for field in fields(LeasedJob)))
    ).first()
    return None if row is None else LeasedJob(**row._asdict())


def update_leased(connection: Connection, job: LeasedJob, **values: object) -> None:
    """Change the job and lock its row until the commit, if the lease is still ours."""
    ours = update(Job).where(Job.id == job.id, Job.lease == job.lease).values({"kind": job.kind} | values)
    if connection.execute(ours).rowcount == 0:
        raise LeaseLostError


def check(connection: Connection, job: LeasedJob) -> None:
    """Raise if the lease is lost. Takes no lock."""
    if not connection.scalar(select(exists().where(Job.id == job.id, Job.lease == job.lease))):
        raise LeaseLostError


def renew(connection: Connection, job: LeasedJob, duration: timedelta) -> None:
    update_leased(connection, job, due_at=func.now() + duration)


def release(connection: Connection, job: LeasedJob, delay: timedelta = timedelta(0), **values: object) -> None:
    update_leased(connection, job, state=JobState.QUEUED, lease=None, due_at=func.now() + delay, **values)


def end_step(connection: Connection, job: LeasedJob, **values: Any) -> None:
    """Record progress, and queue the job for its next step."""
    release(connection, job, attempts=0, error=None, tried_since=None, **values)


def finish(connection: Connection, job: LeasedJob, **values: object) -> None:
    update_leased(
        connection, job, state=JobState.DONE, lease=None, error=None, finished_at=func.clock_timestamp(), **values
    )
    if job.kind == JobKind.CHUNK:
        connection.execute(delete(Job).where(Job.id == job.id))


def fail(connection: Connection, job: LeasedJob, error: str) -> None:
    """End the job, or for a chunk the re-scoring that it belongs to."""
    update_leased(connection, job)
    abort(connection, [job.parent_id or job.id], JobState.FAILED, error)


def abort(connection: Connection, job_ids: Collection[int], state: JobState, error: str | None = None) -> None:
    ended = {"state": state, "lease": None, "error": error, "finished_at": func.now()}
    aborted = update(Job).where(Job.id.in_(job_ids), IS_OPEN).values(ended).returning(Job.kind, Job.scoring_id)
    if unwanted := [id_ for kind, id_ in connection.execute(aborted) if kind == JobKind.RESCORING and id_]:
        connection.execute(delete(Job).where(Job.kind == JobKind.CHUNK, Job.scoring_id.in_(unwanted)))
        locks.begin_epoch(connection)  # Intake stops writing to these scorings.
