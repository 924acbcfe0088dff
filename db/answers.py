"""Answers and their contests."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import takewhile
from typing import Any, NamedTuple, NotRequired, TypedDict

from psycopg2.errorcodes import UNIQUE_VIOLATION
from sqlalchemy import Connection, Row, func, or_, select, text
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import IntegrityError

from db.connection import incoming, recordset
from db.copying import copy_columns
from db.errors import OvertakenError
from db.models import Answer, Contest, changes
from db.ordering import UNKNOWN_TEXT, Entry, accepted, shortened, text_digest

AnswerKey = tuple[str, str]


class IncomingAnswer(TypedDict):
    contest: str
    answer_id: str
    member: str | None
    text: str | None  # None withdraws the answer.
    submitted_at: datetime | None
    message_at: datetime | None  # The date by which the message is ordered, if it has one.
    position: int
    replaces: NotRequired[bool]


class Stored(NamedTuple):
    """What a batch of messages has changed."""

    revisions: dict[AnswerKey, int]  # Of the answers that are new, or have a new text.
    texts: dict[AnswerKey, str | None]  # Of the answers whose message had to be chosen from several.
    members: set[str | None]  # Who has gained, changed or lost an answer.
    withdrawers: set[str | None]


class StoredAnswer(NamedTuple):
    member: str | None
    text: str | None  # None if it is withdrawn.
    submitted_at: datetime | None
    revision: int


class Question(NamedTuple):
    text: str | None
    asked_at: datetime


class ChangeRange(NamedTuple):
    first: int
    end: int
    size: int


_TYPES = {
    "contest": "text",
    "answer_id": "text",
    "member": "text",
    "text": "text",
    "submitted_at": "timestamptz",
    "message_at": "timestamptz",
    "position": "numeric",
    "history": "json",
}

_UPDATE = text(f"""
    UPDATE store.answers old SET
        member = incoming.member, message_at = incoming.message_at, position = incoming.position,
        history = incoming.history,
        (text, revision, change, submitted_at, received_at) = (
            SELECT incoming.text, old.revision + 1, :change, incoming.submitted_at, now()
            WHERE incoming.text IS DISTINCT FROM old.text
            UNION ALL
            SELECT old.text, old.revision, old.change, old.submitted_at, old.received_at
            WHERE incoming.text IS NOT DISTINCT FROM old.text)
    FROM {incoming(_TYPES)} WHERE old.contest = incoming.contest AND old.answer_id = incoming.answer_id
""")

_WANTED = "json_to_recordset(:keys) AS wanted (contest text, answer_id text)"

_PLAN = text("""
    SELECT min(change), max(change) + 1, sum(answers)::int FROM (
        SELECT change, count(*) AS answers, sum(count(*)) OVER (ORDER BY change) AS so_far
        FROM store.answers WHERE change >= :first AND change < :end AND contest LIKE ANY (:patterns)
        GROUP BY change) AS batches
    GROUP BY div(so_far - 1, :size) ORDER BY 1
""")


def next_change(connection: Connection) -> int:
    """A number for this batch. Call it after `pass_gate`, so that `close_gate` knows which batches have committed."""
    return connection.execute(select(changes.next_value())).scalar_one()


def store_answers(connection: Connection, messages: Sequence[IncomingAnswer], change: int) -> Stored:
    """Apply messages to their answers. They must be sorted by key, so that two batches cannot deadlock."""
    by_key: dict[AnswerKey, list[IncomingAnswer]] = {}
    for message in messages:
        by_key.setdefault((message["contest"], message["answer_id"]), []).append(message)
    stored, updates = Stored({}, {}, set(), set()), []
    query = f"""SELECT answers.* FROM store.answers JOIN {_WANTED} USING (contest, answer_id)
        ORDER BY contest, answer_id FOR UPDATE OF answers"""
    for old in connection.execute(text(query), _wanted(by_key)):
        key = old.contest, old.answer_id
        updates.append(new := _merged(old, by_key.pop(key)))
        stored.texts[key] = new["text"]
        if new["text"] != old.text:
            stored.revisions[key] = old.revision + 1
        if (new["text"], new["member"]) != (old.text, old.member):
            (stored.withdrawers if new["text"] is None else stored.members).update((old.member, new["member"]))

    rows: list[Mapping[str, Any]] = []
    for key, own in by_key.items():
        if len(own) == 1 and own[0]["text"] is not None and "replaces" not in own[0]:
            rows.append(own[0])  # The usual case, which needs no history.
        else:
            rows.append(_merged(None, own))
            stored.texts[key] = rows[-1]["text"]
    stored.revisions.update(dict.fromkeys(by_key, 1))
    stored.members.update([row["member"] for row in rows])
    # In this order: an insert waits for another batch's update, but not for its lock, so no two wait for each other.
    _insert(connection, rows, change)
    if updates:
        connection.execute(_UPDATE, {"rows": recordset(updates), "change": change})
    return stored


def _insert(connection: Connection, rows: Sequence[Mapping[str, Any]], change: int) -> None:
    columns = [[row.get(name) for row in rows] for name in _TYPES] + [[1] * len(rows), [change] * len(rows)]
    try:
        copy_columns(connection, "store.answers", _TYPES | {"revision": "int", "change": "bigint"}, columns)
    except IntegrityError as error:
        if getattr(error.orig, "pgcode", None) != UNIQUE_VIOLATION:
            raise
        raise OvertakenError from None  # Another batch has stored one of these answers meanwhile.


def history_of(row: Row[*tuple[Any, ...]]) -> list[Entry]:
    """The messages that a stored answer has had."""
    if row.history is not None:
        return [Entry(*entry) for entry in row.history]
    only = _entry(row._mapping)
    return [only] if row.text is not None else [Entry(0, UNKNOWN_TEXT, None), only]


def _entry(message: Mapping[Any, Any]) -> Entry:
    date = message["message_at"] and message["message_at"].timestamp()
    return Entry(int(message["position"]), text_digest(message["text"]), date, message.get("replaces", False))


def _merged(old: Row[*tuple[Any, ...]] | None, messages: Sequence[IncomingAnswer]) -> dict[str, Any]:
    """An answer's row after further messages."""
    at_hand: dict[Entry, Mapping[str, Any]] = {_entry(message): message for message in messages}
    history = {entry.position: entry for entry in (*at_hand, *(history_of(old) if old else ()))}
    entries = sorted(history.values())
    taken = accepted(entries)
    # The first message with the final text says when that was submitted, and the last one by whom.
    final = list(takewhile(lambda entry: entry.digest == taken[-1].digest, reversed(taken)))
    if old is not None and int(old.position) in history:
        at_hand[history[int(old.position)]] = old._asdict()
    same = [at_hand[entry] for entry in final if entry in at_hand]
    if same:
        row = {**same[0], "submitted_at": same[-1]["submitted_at"]}
    elif taken[-1].digest is None:
        row = {**messages[0], "member": None, "text": None, "message_at": None, "position": taken[-1].position}
    else:  # A message that had lost counts after all, but its text was not kept.
        row = old._asdict() if old else dict(messages[-1])
    return row | {"position": int(row["position"]), "history": shortened(entries)}


def delete_rows(connection: Connection, keys: Collection[AnswerKey], tables: Sequence[str]) -> dict[str, int]:
    """Delete some answers' rows from these tables, and count them."""
    wanted, theirs = _wanted(keys), "t.contest = wanted.contest AND t.answer_id = wanted.answer_id"
    return {
        table: connection.execute(text(f"DELETE FROM store.{table} t USING {_WANTED} WHERE {theirs}"), wanted).rowcount
        for table in tables
    }


def _wanted(keys: Iterable[AnswerKey]) -> dict[str, object]:
    return {"keys": recordset([{"contest": contest, "answer_id": answer_id} for contest, answer_id in keys])}


def read_questions(connection: Connection, contests: Collection[str] | None = None) -> dict[str, Question]:
    query = select(Contest.name, Contest.question, Contest.asked_at)
    if contests is not None:
        query = query.where(Contest.name.in_(contests))
    return {name: Question(question, asked_at) for name, question, asked_at in connection.execute(query)}


def question_texts(questions: Mapping[str, Question]) -> dict[str, str]:
    return {contest: question.text for contest, question in questions.items() if question.text}


def store_questions(connection: Connection, questions: Mapping[str, Question]) -> None:
    """Record new contests, and the questions that are later than the stored ones."""
    new = insert(Contest).values(
        [{"name": name, "question": text, "asked_at": at} for name, (text, at) in sorted(questions.items())]
    )
    connection.execute(
        new.on_conflict_do_update(
            index_elements=[Contest.name],
            set_={
                "question": new.excluded.question,
                "asked_at": new.excluded.asked_at,
                "question_changed_at": func.now(),
            },
            where=new.excluded.question.is_not(None)
            & or_(
                Contest.question.is_(None),
                (Contest.question != new.excluded.question) & (Contest.asked_at <= new.excluded.asked_at),
            ),
        )
    )


def plan_ranges(connection: Connection, patterns: list[str], first: int, end: int, size: int) -> list[ChangeRange]:
    """Cut the changes from `first` to before `end` into ranges of about `size` answers of the matching contests."""
    rows = connection.execute(_PLAN, {"patterns": patterns, "first": first, "end": end, "size": size})
    return [ChangeRange(*row) for row in rows]


def read_range(
    connection: Connection, patterns: list[str], changed: ChangeRange
) -> Sequence[Row[str, str, int, str | None, str | None]]:
    """Contest, id, revision, text and member of the answers in a range, withdrawn ones too, in key order."""
    return connection.execute(
        select(Answer.contest, Answer.answer_id, Answer.revision, Answer.text, Answer.member)
        .where(Answer.change >= changed.first, Answer.change < changed.end, Answer.contest.like(func.any(patterns)))
        .order_by(Answer.contest, Answer.answer_id)
    ).all()


def count_answers(connection: Connection, patterns: list[str]) -> int:
    query = select(func.count()).where(Answer.text.is_not(None), Answer.contest.like(func.any(patterns)))
    return connection.execute(query).scalar_one()


def stored_answers(connection: Connection, keys: Collection[AnswerKey]) -> dict[AnswerKey, StoredAnswer]:
    query = f"""SELECT contest, answer_id, member, text, submitted_at, revision
        FROM store.answers JOIN {_WANTED} USING (contest, answer_id)"""
    rows = connection.execute(text(query), _wanted(keys))
    return {(contest, answer_id): StoredAnswer(*rest) for contest, answer_id, *rest in rows}
