"""Forgetting a member or a contest, for good."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, delete, func, select, tuple_, update
from sqlalchemy.dialects.postgresql import insert

from db import locks
from db.models import Answer, Assignment, Contest, Erasure, Exclusion, Reject, Review, Share, State, Threshold, Trigger
from db.thresholds import mark_stale

Subject = Literal["member", "contest"]


@dataclass(frozen=True)
class Erasures:
    key: bytes
    queued_until: dict[bytes, datetime]

    def cover(self, member: str | None, contest: str | None, queued_at: datetime) -> bool:
        """Whether a message was queued before its member or contest was forgotten."""
        times = (
            self.queued_until.get(_digest(self.key, "member", member or "")),
            self.queued_until.get(_digest(self.key, "contest", contest or "")),
        )
        return any(until is not None and queued_at <= until for until in times)


def _digest(key: bytes, subject: Subject, name: str) -> bytes:
    return hmac.digest(key, f"{subject}:{name}".encode(), "sha256")


def _key(connection: Connection) -> bytes:
    return connection.execute(select(State.erasure_key)).scalar_one()


def erasures_since(connection: Connection, queued_at: datetime) -> Erasures | None:
    rows = connection.execute(select(Erasure.digest, Erasure.queued_until).where(Erasure.queued_until >= queued_at))
    queued_until = dict(rows.all())
    return Erasures(_key(connection), queued_until) if queued_until else None


def count_in_contest(connection: Connection, contest: str) -> int:
    query = select(func.count()).where(Answer.contest == contest, Answer.text.is_not(None))
    return connection.execute(query).scalar_one()


def forget(connection: Connection, subject: Subject, name: str, queue_time: Callable[[], datetime]) -> dict[str, int]:
    """Remove all rows about the subject, and bar the messages queued so far. Returns the rows removed, by kind."""
    for lock in (locks.Lock.SEGMENTATIONS, locks.Lock.TRIGGERS, locks.Lock.THRESHOLDS):
        locks.take(connection, lock)
    locks.close_gate(connection, timeout="1min")
    locks.begin_epoch(connection)
    barred = {"queued_until": queue_time(), "erased_at": func.clock_timestamp()}
    connection.execute(
        insert(Erasure)
        .values(digest=_digest(_key(connection), subject, name), **barred)
        .on_conflict_do_update(index_elements=[Erasure.digest], set_=barred)
    )

    theirs = getattr(Answer, subject) == name
    mark_stale(connection, connection.scalars(select(Answer.contest).where(theirs).distinct()).all())
    keys = select(Answer.contest, Answer.answer_id).where(theirs)
    removals = {
        "assignments": delete(Assignment).where(tuple_(Assignment.contest, Assignment.answer_id).in_(keys)),
        "reviews": delete(Review).where(tuple_(Review.contest, Review.answer_id).in_(keys)),
        "answers": delete(Answer).where(theirs),
        "rejects": delete(Reject).where(getattr(Reject, subject) == name),
    }
    if subject == "member":
        removals["triggers"] = delete(Trigger).where(Trigger.member == name)
        connection.execute(delete(Exclusion).where(Exclusion.member == name))
    else:
        _strip_triggers(connection, name)
        connection.execute(delete(Share).where(Share.contest == name))
        connection.execute(delete(Threshold).where(Threshold.contest == name))
        connection.execute(delete(Contest).where(Contest.name == name))
    return {kind: connection.execute(removal).rowcount for kind, removal in removals.items()}


def _strip_triggers(connection: Connection, contest: str) -> None:
    """The triggers stay, or their members could be reached a second time. They no longer name the answer."""
    connection.execute(
        update(Trigger).where(Trigger.contest == contest).values(contest=None, answer_id=None, score=None)
    )
