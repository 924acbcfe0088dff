"""Comparing a file's answers with the stored ones."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic_core import to_json
from sqlalchemy import Connection, text


class Stored(NamedTuple):
    member: str | None
    text: str | None  # None if it is withdrawn.
    submitted_at: datetime | None


_UNEQUAL = text("""
    SELECT given.place - 1, a.contest IS NOT NULL, a.member, a.text, a.submitted_at
    FROM ROWS FROM (json_array_elements_text(:contests), json_array_elements_text(:answer_ids),
                    json_array_elements_text(:members), json_array_elements_text(:texts))
        WITH ORDINALITY AS given (contest, answer_id, member, text, place)
    LEFT JOIN store.answers a USING (contest, answer_id)
    WHERE (a.text, a.member) IS DISTINCT FROM (given.text, given.member)
""")


def unequal_answers(connection: Connection, **columns: Sequence[str | None]) -> dict[int, Stored | None]:
    """What is stored, if anything, for the answers that are not stored exactly so, by their position.

    `columns` are `contests`, `answer_ids`, `members` and `texts`. The server compares them, because fetching a
    million rows takes longer than sending them.
    """
    rows = connection.execute(_UNEQUAL, {name: to_json(values).decode() for name, values in columns.items()})
    return {place: Stored(*stored) if exists else None for place, exists, *stored in rows}
