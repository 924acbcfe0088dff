"""Refused messages, and the attempts on messages that may have crashed a process."""

from collections.abc import Collection, Sequence
from typing import TypedDict

from sqlalchemy import Connection, Row, delete, select, text, update
from sqlalchemy.dialects.postgresql import insert

from db import locks
from db.connection import recordset
from db.erasure import look_up, subjects_of, was_queued_before
from db.errors import RefusedError
from db.models import Attempt, Reject

# The count of attempts must survive a crash of the worker, but not one of Postgres, so it need not wait for the disk.
_WITHOUT_FLUSH = text("SET LOCAL synchronous_commit = off")


class NewReject(TypedDict):
    stream: str
    message_id: str
    position: int
    cause: str
    fields: list[bytes]
    contest: str | None
    answer_id: str | None
    member: str | None
    job_id: str | None


def store_rejects(connection: Connection, rejects: Sequence[NewReject]) -> int:
    """Store refused messages, but none that an erasure or a withdrawal has followed. Returns how many are new."""
    if not rejects:
        return 0
    erased = look_up(connection, (each for new in rejects for each in subjects_of(new["member"], new["contest"])))
    kept = [new for new in rejects if not was_queued_before(erased, new["member"], new["contest"], new["position"])]
    if not kept:
        return 0
    locks.take(connection, locks.Lock.REJECTS)
    stored = connection.execute(insert(Reject).on_conflict_do_nothing().returning(Reject.id), kept).all()
    keys = [(new["contest"], new["answer_id"]) for new in kept]
    return max(0, len(stored) - delete_withdrawn(connection, keys))


def delete_withdrawn(connection: Connection, keys: Collection[tuple[str | None, str | None]]) -> int:
    """Delete the refused messages of those of these answers that were withdrawn afterwards. Call it last."""
    locks.take(connection, locks.Lock.REJECTS)  # Of a reject and a withdrawal at one time, the second sees the first.
    statement = """
        DELETE FROM store.rejects r USING json_to_recordset(:keys) AS wanted (contest text, answer_id text)
            JOIN store.answers a USING (contest, answer_id)
        WHERE r.contest = a.contest AND r.answer_id = a.answer_id AND a.text IS NULL AND r.position < a.position
    """
    rows = [{"contest": contest, "answer_id": answer_id} for contest, answer_id in set(keys)]
    return connection.execute(text(statement), {"keys": recordset(rows)}).rowcount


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
