"""Requests for re-scorings. Of a segmentation's requests to switch, the latest supersedes the others."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, insert, select

from db import jobs, locks
from db.answers import ChangeRange
from db.models import Job, JobKind, JobState, Version
from db.scorings import StoredScoring, active_scorings, complete_scoring, require_active
from db.versions import StoredVersion, choose_segmentation, find_version, read_version, renaming, store_version

KEPT_JOBS = 20


class Build(NamedTuple):
    version: StoredVersion
    switches: bool
    job_id: int | None  # None if there is nothing to do.


def apply(connection: Connection, definition: dict[str, Any], vectors_hash: str, switches: bool) -> Build:
    """Store a segmentation file as a version, and have it built."""
    locks.take(connection, locks.Lock.SEGMENTATIONS)
    version = store_version(connection, definition)
    return Build(version, switches, _request_build(connection, version, vectors_hash, switches))


def activate(connection: Connection, segmentation: str | None, number: int | None) -> Build:
    locks.take(connection, locks.Lock.SEGMENTATIONS)
    version = find_version(connection, choose_segmentation(connection, segmentation), number)
    return Build(version, True, _request_build(connection, version, None, switches=True))


def rescore(connection: Connection, segmentation: str | None) -> list[Build]:
    """Build a new scoring of the version that is active, or about to be; with no name, of each segmentation's."""
    locks.take(connection, locks.Lock.SEGMENTATIONS)
    names = [] if segmentation else list(active_scorings(connection))
    builds = []
    for name in names or [choose_segmentation(connection, segmentation)]:
        switching = [job for job in open_jobs(connection, name) if job.switches]
        version = (
            read_version(connection, switching[0].version_id) if switching else require_active(connection, name).version
        )
        jobs.abort(connection, [job.id for job in switching], JobState.SUPERSEDED)
        builds.append(Build(version, True, queue(connection, version, switches=True)))
    return builds


def _request_build(connection: Connection, version: StoredVersion, vectors: str | None, switches: bool) -> int | None:
    """The job that builds the version and, if asked, switches to it: an open one, a new one, or None if not needed."""
    active = active_scorings(connection).get(version.segmentation)
    if active is not None:
        renaming(connection, active.version, version)  # Raises if a milieu that is in use would vanish.
    under_way = open_jobs(connection, version.segmentation)
    for job in under_way:
        same_vectors = None in (vectors, job.vectors_hash) or vectors == job.vectors_hash
        if job.version_id == version.id and same_vectors and (job.switches or not switches):
            return int(job.id)
    outdated = [job.id for job in under_way if job.version_id == version.id or (switches and job.switches)]
    jobs.abort(connection, outdated, JobState.SUPERSEDED)

    scoring = complete_scoring(connection, version)
    if scoring is None or vectors not in (None, scoring.vectors_hash):
        return queue(connection, version, switches=switches, vectors_hash=vectors)
    if scoring.active or not switches:
        return None
    return queue(connection, version, switches=True, vectors_hash=scoring.vectors_hash, scoring_id=scoring.id)


def open_jobs(connection: Connection, segmentation: str) -> Sequence[Row[*tuple[Any, ...]]]:
    return connection.execute(
        select(Job.id, Job.version_id, Job.switches, Job.vectors_hash)
        .join(Version)
        .where(Job.kind == JobKind.RESCORING, jobs.IS_OPEN, Version.segmentation == segmentation)
    ).all()


def queue(connection: Connection, version: StoredVersion, **values: object) -> int:
    old = (
        select(Job.id)
        .join(Version)
        .where(Job.kind == JobKind.RESCORING, ~jobs.IS_OPEN, Version.segmentation == version.segmentation)
        .order_by(Job.id.desc())
        .offset(KEPT_JOBS)
    )
    connection.execute(delete(Job).where(Job.id.in_(old.correlate(None))))
    new = insert(Job).values(kind=JobKind.RESCORING, version_id=version.id, end_change=0, **values)
    return connection.execute(new.returning(Job.id)).scalar_one()


def queue_chunks(
    connection: Connection, scoring: StoredScoring, ranges: Sequence[ChangeRange], parent_id: int | None
) -> None:
    chunk = {"kind": JobKind.CHUNK, "parent_id": parent_id, "version_id": scoring.version.id, "scoring_id": scoring.id}
    rows = [chunk | {"first_change": first, "end_change": end, "size": size} for first, end, size in ranges]
    if rows:
        connection.execute(insert(Job), rows)
