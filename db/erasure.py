"""Forgetting members, contests and old answers for good, and keeping their old messages out."""

import hmac
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, exists, func, select, text, update

from db import locks, members, thresholds, triggers
from db.answers import IncomingAnswer, delete_rows, history_of
from db.connection import recordset
from db.members import LISTED, listed, pseudonym
from db.models import Answer, Cause, Contest, Erasure, Reject, Scoring, ScoringState, Share, State, Threshold
from db.ordering import text_digest

Subject = tuple[Literal["member", "contest", "answer"], str]

_AGE = func.coalesce(Answer.submitted_at, Answer.received_at)
_HAS_NO_ANSWER = "NOT EXISTS (SELECT FROM store.answers a WHERE a.member = t.member)"


class Moment(NamedTuple):
    """When an erasure was asked for."""

    at: datetime  # By the queue's clock.
    position: int  # Of the last answer that was queued by then.


def _digests(connection: Connection, subjects: Iterable[Subject]) -> dict[bytes, Subject]:
    key = connection.execute(select(State.erasure_key)).scalar_one()
    return {hmac.digest(key, ":".join(subject).encode(), "sha256"): subject for subject in subjects}


def _answer(member: str | None, contest: str, answer_id: str, digest: str | None) -> Subject:
    return "answer", f"{member}\0{contest}\0{answer_id}\0{digest}"


def look_up(connection: Connection, subjects: Iterable[Subject]) -> dict[Subject, Moment]:
    """Which of these have been erased, and when. Costs next to nothing while there has been no erasure."""
    if not connection.scalar(select(exists().select_from(Erasure))):
        return {}
    digests = _digests(connection, set(subjects))
    query = f"SELECT digest, queued_until, position FROM store.erasures JOIN {LISTED} AS wanted (hex)"
    rows = connection.execute(text(f"{query} ON digest = decode(hex, 'hex')"), listed(map(bytes.hex, digests)))
    return {digests[bytes(digest)]: Moment(at, int(position)) for digest, at, position in rows}


def erased_members(connection: Connection, names: Iterable[str]) -> dict[str, datetime]:
    return {name: moment.at for (_, name), moment in look_up(connection, (("member", name) for name in names)).items()}


def subjects_of(member: str | None, contest: str | None) -> tuple[Subject, Subject]:
    return ("member", member or ""), ("contest", contest or "")


def was_queued_before(erased: Mapping[Subject, Moment], member: str | None, contest: str | None, position: int) -> bool:
    return any(position <= erased[subject].position for subject in subjects_of(member, contest) if subject in erased)


def without_erased(connection: Connection, answers: Sequence[IncomingAnswer]) -> Sequence[IncomingAnswer]:
    """Leave out what was queued before an erasure, and whatever an erased member did not write after it."""
    erased = look_up(connection, (each for new in answers for each in subjects_of(new["member"], new["contest"])))
    if not erased:
        return answers

    def as_subject(new: IncomingAnswer) -> Subject:
        return _answer(new["member"], new["contest"], new["answer_id"], text_digest(new["text"]))

    repeats = look_up(connection, (as_subject(new) for new in answers if ("member", new["member"]) in erased))

    def is_old(new: IncomingAnswer) -> bool:
        if was_queued_before(erased, new["member"], new["contest"], new["position"]):
            return True
        if (moment := erased.get(("member", new["member"] or ""))) is None:
            return False
        return new["submitted_at"] is None or new["submitted_at"] < moment.at or as_subject(new) in repeats

    return [new for new in answers if not is_old(new)]


def _stop_writers(connection: Connection) -> None:
    for lock in (locks.Lock.SEGMENTATIONS, locks.Lock.TRIGGERS):
        locks.take(connection, lock)
    locks.close_gate(connection, timeout="1min")
    locks.begin_epoch(connection)


def _record(connection: Connection, moments: Mapping[Subject, Moment]) -> None:
    statement = """
        INSERT INTO store.erasures AS old (digest, queued_until, position, erased_at)
        SELECT decode(digest, 'hex'), at, position, clock_timestamp()
        FROM json_to_recordset(:rows) AS incoming (digest text, at timestamptz, position numeric)
        ON CONFLICT (digest) DO UPDATE SET erased_at = excluded.erased_at,
            queued_until = greatest(old.queued_until, excluded.queued_until),
            position = greatest(old.position, excluded.position)
    """
    digests = _digests(connection, moments)
    rows = [{"digest": digest.hex()} | moments[subject]._asdict() for digest, subject in digests.items()]
    connection.execute(text(statement), {"rows": recordset(rows)})


def _delete_answers(connection: Connection, keys: Sequence[tuple[str, str]]) -> Counter[str]:
    removed = delete_rows(connection, keys, ("assignments", "reviews", "answers"))
    thresholds.mark_stale(connection, {contest for contest, _ in keys})
    return Counter(removed)


def _update_members(connection: Connection, changed: set[str]) -> None:
    members.pool_everywhere(connection, changed, Cause.ERASURE)
    triggers.follow(connection, changed)


def _delete_members(connection: Connection, names: Collection[str]) -> None:
    for table in ("members", "member_changes", "exclusions"):
        connection.execute(text(f"DELETE FROM store.{table} WHERE member IN {LISTED}"), listed(names))
    unmark = f"UPDATE store.stale_members SET members = members - ARRAY{LISTED} WHERE members ?| ARRAY{LISTED}"
    connection.execute(text(unmark), listed(names))


def forget_members(connection: Connection, asked: Mapping[str, Moment]) -> Counter[str]:
    """Remove all rows about some members, and bar their old messages. Returns the rows removed, by kind.

    Answers that a member wrote after their moment stay, and so does their consent. Doing this twice with the same
    moments changes nothing.
    """
    _stop_writers(connection)
    moments = dict(asked)
    for name, at in erased_members(connection, list(moments)).items():
        if at == moments[name].at:
            del moments[name]
    barred: dict[Subject, Moment] = {("member", name): moment for name, moment in moments.items()}
    keys, returned = [], set()
    for row in connection.execute(text(f"SELECT * FROM store.answers WHERE member IN {LISTED}"), listed(moments)):
        at, position = moment = moments[row.member]
        if row.position > position and row.received_at > at and row.submitted_at and row.submitted_at > at:
            returned.add(row.member)
        else:
            keys.append((row.contest, row.answer_id))
            barred |= {_answer(row.member, *keys[-1], entry.digest): moment for entry in history_of(row)}
    _record(connection, barred)

    removed = _delete_answers(connection, keys)
    removals = {
        "rejects": f"DELETE FROM store.rejects WHERE member IN {LISTED}",
        "triggers": f"""
            DELETE FROM store.triggers t WHERE (member = ANY (ARRAY{LISTED})
                OR recipient = ANY (ARRAY(SELECT {pseudonym("name")} FROM {LISTED} AS erased (name))))
            AND NOT EXISTS (SELECT FROM store.answers a
                            WHERE a.contest = t.contest AND a.answer_id = t.answer_id AND a.member = t.member)""",
    }
    for kind, statement in removals.items():
        removed[kind] = connection.execute(text(statement), listed(moments)).rowcount
    _delete_members(connection, moments)
    members.mark_stale(connection, returned, Cause.ERASURE)
    return removed


def forget_contests(connection: Connection, asked: Mapping[str, Moment]) -> Counter[str]:
    """Remove contests, and bar their queued messages. Triggers stay, or members could be reached a second time."""
    _stop_writers(connection)
    names = list(asked)
    _record(connection, {("contest", name): moment for name, moment in asked.items()})
    rows = connection.execute(select(Answer.contest, Answer.answer_id, Answer.member).where(Answer.contest.in_(names)))
    changed, keys = _split(rows.all())
    removed = _delete_answers(connection, keys)
    removed["rejects"] = connection.execute(delete(Reject).where(Reject.contest.in_(names))).rowcount
    for column in (Share.contest, Threshold.contest, Contest.name):
        connection.execute(delete(column.class_).where(column.in_(names)))
    thresholds.mark_stale(connection)

    # What was fitted may name the contest and its common words. The active scorings are fitted again by themselves;
    # those kept for a rollback are marked as unfinished, and so are dropped.
    kept = update(Scoring).where(Scoring.state == ScoringState.READY, Scoring.fitted.is_not(None))
    connection.execute(kept.values(state=ScoringState.BUILDING))
    _update_members(connection, changed)
    members.mark_stale(connection, changed, Cause.ERASURE)
    return removed


def forget_older(connection: Connection, cutoff: datetime, limit: int) -> Counter[str]:
    """Remove up to `limit` answers from before the cutoff, the members who then have none, and old records."""
    old = select(Answer.contest, Answer.answer_id, Answer.member).where(Answer.text.is_not(None), cutoff > _AGE)
    removed: Counter[str] = Counter(dict.fromkeys(("assignments", "reviews", "answers"), 0))
    if connection.execute(old.limit(1)).first():
        _stop_writers(connection)
        changed, keys = _split(connection.execute(old.limit(limit)).all())
        removed = _delete_answers(connection, keys)
        _update_members(connection, changed)
        query = f"SELECT member FROM {LISTED} AS t (member) WHERE {_HAS_NO_ANSWER}"
        gone = set(connection.scalars(text(query), listed(changed)))
        _delete_members(connection, gone)
        connection.execute(text(f"UPDATE store.triggers SET member = NULL WHERE member IN {LISTED}"), listed(gone))
        members.mark_stale(connection, changed - gone, Cause.ERASURE)
    return removed


def forget_old_records(connection: Connection, cutoff: datetime) -> int:
    """Remove rejects, and what old triggers and the feed say beyond members' present milieus. Returns the rejects."""
    locks.take(connection, locks.Lock.TRIGGERS)
    statements = (
        f"""UPDATE store.triggers t SET member = NULL
            WHERE triggered_at < :cutoff AND member IS NOT NULL AND {_HAS_NO_ANSWER}""",
        """DELETE FROM store.member_changes c WHERE changed_at < :cutoff AND (milieu IS NULL OR EXISTS (
            SELECT FROM store.member_changes later
            WHERE later.member = c.member AND later.segmentation = c.segmentation AND later.id > c.id))""",
    )
    for statement in statements:
        connection.execute(text(statement), {"cutoff": cutoff})
    return connection.execute(delete(Reject).where(Reject.rejected_at < cutoff)).rowcount


def _split(rows: Sequence[tuple[str, str, str | None]]) -> tuple[set[str], list[tuple[str, str]]]:
    """The members and the keys of some answers."""
    return {member for _, _, member in rows if member is not None}, [(contest, key) for contest, key, _ in rows]


def count_in_contests(connection: Connection, contests: Collection[str]) -> int:
    query = select(func.count()).where(Answer.contest.in_(contests), Answer.text.is_not(None))
    return connection.execute(query).scalar_one()


def count_older(connection: Connection, cutoff: datetime) -> int:
    return connection.execute(select(func.count()).where(Answer.text.is_not(None), cutoff > _AGE)).scalar_one()
