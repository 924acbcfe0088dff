"""Translations to align, and their links."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypedDict

from pydantic_core import to_json
from sqlalchemy import Connection, Row, delete, exists, select, text, update
from sqlalchemy.dialects.postgresql import insert

from db.connection import recordset
from db.errors import RefusedError
from db.models import Job, JobKind, JobState, Link, Reject, Translation

_LINKS_AT_ONCE = 5000


@dataclass(frozen=True, kw_only=True)
class IncomingTranslation:
    job_id: str
    source: str
    target: str
    options: dict[str, Any]
    position: int


class NewLink(TypedDict):
    position: int
    source_numbers: Sequence[int]
    target_numbers: Sequence[int]
    source_text: str
    target_text: str
    score: float | None
    doubtful: bool


def store_translation(connection: Connection, incoming: IncomingTranslation) -> None:
    """Queue the alignment, unless a later message has, or the same texts are queued or aligned already."""
    digest = hashlib.sha256(to_json([incoming.source, incoming.target, incoming.options])).hexdigest()
    values = asdict(incoming) | {"digest": digest}
    if not connection.execute(insert(Translation).values(values).on_conflict_do_nothing()).rowcount:
        this = Translation.job_id == incoming.job_id
        its_job = Job.translation_id == incoming.job_id
        # FOR NO KEY UPDATE, because a worker that holds the job needs to reference this row.
        stored = connection.execute(
            select(Translation.position, Translation.digest).where(this).with_for_update(key_share=True)
        ).one()
        if stored.position >= incoming.position:
            return
        if stored.digest == digest and not connection.scalar(
            select(exists().where(its_job, Job.state == JobState.FAILED))
        ):
            connection.execute(update(Translation).where(this).values(position=incoming.position))
            return
        connection.execute(delete(Job).where(its_job))
        connection.execute(delete(Link).where(Link.job_id == incoming.job_id))
        del values["job_id"]
        connection.execute(update(Translation).where(this).values(values))
    connection.execute(insert(Job).values(kind=JobKind.ALIGNMENT, translation_id=incoming.job_id))


def read_translation(connection: Connection, job_id: str) -> Row[str, str, dict[str, Any]]:
    query = select(Translation.source, Translation.target, Translation.options).where(Translation.job_id == job_id)
    return connection.execute(query).one()


def has_arrived(connection: Connection, job_id: str, position: int) -> bool:
    arrived = exists().where(Translation.job_id == job_id, Translation.position >= position)
    return bool(connection.scalar(select(arrived)))


def refusal_of(connection: Connection, stream: str, message_id: str) -> str | None:
    return connection.scalar(select(Reject.cause).where(Reject.stream == stream, Reject.message_id == message_id))


def store_links(connection: Connection, job_id: str, links: Sequence[NewLink]) -> None:
    statement = text("""
        INSERT INTO store.links (
            position, source_numbers, target_numbers, source_text, target_text, score, doubtful, job_id)
        SELECT *, :job_id FROM json_to_recordset(:rows) AS incoming (
            position int, source_numbers bigint[], target_numbers bigint[],
            source_text text, target_text text, score real, doubtful boolean)
    """)
    for start in range(0, len(links), _LINKS_AT_ONCE):
        connection.execute(statement, {"job_id": job_id, "rows": recordset(links[start : start + _LINKS_AT_ONCE])})


def read_alignment(connection: Connection, job_id: str) -> tuple[dict[str, Any], Sequence[Row[*tuple[Any, ...]]]]:
    """The options and the links of a finished alignment."""
    job = connection.execute(
        select(Job.state, Job.error, Translation.options).join(Translation).where(Translation.job_id == job_id)
    ).first()
    if job is None:
        raise RefusedError(f"no translation has the job id {job_id!r}; `milieu export job_status` lists them")
    if job.state != JobState.DONE:
        raise RefusedError(f"the alignment {job_id!r} is {job.state}" + (f": {job.error}" if job.error else ""))
    return job.options, connection.execute(select(Link).where(Link.job_id == job_id).order_by(Link.position)).all()
