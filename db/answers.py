"""Answers and their contests."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, TypedDict

from sqlalchemy import Connection, Row, func, or_, select, text
from sqlalchemy.dialects.postgresql import insert

from db.connection import recordset
from db.models import Answer, Contest, changes

AnswerKey = tuple[str, str]


class IncomingAnswer(TypedDict):
    contest: str
    answer_id: str
    member: str | None
    text: str | None  # None withdraws the answer.
    submitted_at: datetime | None
    message_at: datetime
    position: int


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


_UPSERT = text("""
    INSERT INTO store.answers AS old
        (contest, answer_id, member, text, submitted_at, message_at, position, revision, change)
    SELECT *, 1, :change FROM json_to_recordset(:rows) AS incoming (
        contest text, answer_id text, member text, text text,
        submitted_at timestamptz, message_at timestamptz, position numeric)
    ON CONFLICT (contest, answer_id) DO UPDATE SET
        message_at = excluded.message_at, position = excluded.position, member = excluded.member,
        (text, revision, change, submitted_at, received_at) = (
            SELECT excluded.text, old.revision + 1, excluded.change, excluded.submitted_at, now()
            WHERE excluded.text IS DISTINCT FROM old.text
            UNION ALL
            SELECT old.text, old.revision, old.change, old.submitted_at, old.received_at
            WHERE excluded.text IS NOT DISTINCT FROM old.text)
    WHERE (excluded.message_at, excluded.position) > (old.message_at, old.position)
    RETURNING contest, answer_id, revision, change
""")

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


def store_answers(connection: Connection, answers: Sequence[IncomingAnswer], change: int) -> dict[AnswerKey, int]:
    """Store the answers that are later than what is there. Returns the revisions that are new.

    Keys must be distinct, and sorted so that two batches cannot deadlock.
    """
    rows = connection.execute(_UPSERT, {"rows": recordset(answers), "change": change}).all()
    return {(contest, answer_id): revision for contest, answer_id, revision, at in rows if at == change}


def delete_results(connection: Connection, withdrawn: Sequence[AnswerKey]) -> None:
    """Remove the reviews of withdrawn answers, and their words from the scorings that intake does not write to."""
    contests, answer_ids = zip(*withdrawn, strict=True)
    for table in ("assignments", "reviews"):
        statement = f"""DELETE FROM store.{table}
            WHERE (contest, answer_id) IN (SELECT * FROM unnest(:contests, :answer_ids))"""
        connection.execute(text(statement), {"contests": list(contests), "answer_ids": list(answer_ids)})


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
    rows = connection.execute(
        text("""SELECT contest, answer_id, member, text, submitted_at, revision FROM store.answers
            JOIN json_to_recordset(:keys) AS wanted (contest text, answer_id text) USING (contest, answer_id)"""),
        {"keys": recordset([{"contest": contest, "answer_id": answer_id} for contest, answer_id in keys])},
    )
    return {(contest, answer_id): StoredAnswer(*rest) for contest, answer_id, *rest in rows}
