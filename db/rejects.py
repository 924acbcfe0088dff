"""Refused messages, and the attempts on messages that may have crashed a process."""

from collections.abc import Sequence
from typing import TypedDict

from sqlalchemy import Connection, Row, delete, select, text, update
from sqlalchemy.dialects.postgresql import insert

from db.errors import RefusedError
from db.models import Attempt, Reject

# The count of attempts must survive a crash of the worker, but not one of Postgres, so it need not wait for the disk.
_WITHOUT_FLUSH = text("SET LOCAL synchronous_commit = off")


class NewReject(TypedDict):
    stream: str
    message_id: str
    cause: str
    fields: list[bytes]
    contest: str | None
    answer_id: str | None
    member: str | None
    job_id: str | None


def store_rejects(connection: Connection, rejects: Sequence[NewReject]) -> int:
    """Store refused messages, and return how many of them are new."""
    if not rejects:
        return 0
    return len(connection.execute(insert(Reject).on_conflict_do_nothing().returning(Reject.id), rejects).all())


def find_rejects(connection: Connection, wanted: Sequence[int] | None) -> list[int]:
    """The ids of all rejects, or the wanted ones if each of them exists."""
    stored = list(connection.scalars(select(Reject.id).order_by(Reject.id)))
    if unknown := set(wanted or ()).difference(stored):
        raise RefusedError(f"there is no reject {min(unknown)}; `milieu rejects list` shows them")
    return sorted(set(wanted or stored))


def take_reject(connection: Connection, reject_id: int) -> Row[str, str, list[bytes]] | None:
    taken = delete(Reject).where(Reject.id == reject_id).returning(Reject.stream, Reject.message_id, Reject.fields)
    return connection.execute(taken).first()


def begin_attempt(connection: Connection, stream: str, message_id: str) -> int:
    """Count an attempt, and return how many came before it."""
    connection.execute(_WITHOUT_FLUSH)
    counted = (
        insert(Attempt)
        .values(stream=stream, message_id=message_id, count=1)
        .on_conflict_do_update(index_elements=[Attempt.stream, Attempt.message_id], set_={"count": Attempt.count + 1})
    )
    return connection.execute(counted.returning(Attempt.count)).scalar_one() - 1


def excuse_attempt(connection: Connection, stream: str, message_id: str) -> None:
    """Take back an attempt that failed through no fault of the message."""
    this = (Attempt.stream == stream) & (Attempt.message_id == message_id)
    connection.execute(update(Attempt).where(this).values(count=Attempt.count - 1))


def clear_attempts(connection: Connection, stream: str, message_id: str) -> None:
    connection.execute(_WITHOUT_FLUSH)
    connection.execute(delete(Attempt).where(Attempt.stream == stream, Attempt.message_id == message_id))
