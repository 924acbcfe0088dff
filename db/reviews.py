"""A marketer's own milieus for answers. A review counts only for the revision that it was made on."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict

from pydantic_core import to_json
from sqlalchemy import Connection, Row, text

from db.connection import recordset
from db.thresholds import mark_stale
from db.versions import StoredVersion


class Example(NamedTuple):
    contest: str
    text: str
    milieu: str


class NewReview(TypedDict):
    contest: str
    answer_id: str
    revision: int
    milieu: str


def least_certain(
    connection: Connection, segmentation: str, contest: str | None, limit: int
) -> Sequence[Row[*tuple[Any, ...]]]:
    query = """
        SELECT contest, answer_id, text, milieu, best_milieu, margin, evidence FROM public.current_assignments
        WHERE segmentation = :segmentation AND (:contest IS NULL OR contest = :contest)
          AND status NOT IN ('reviewed', 'unscorable')
        ORDER BY margin, contest, answer_id LIMIT :limit
    """
    return connection.execute(text(query), {"segmentation": segmentation, "contest": contest, "limit": limit}).all()


def store_reviews(connection: Connection, segmentation: str, reviews: Sequence[NewReview]) -> None:
    statement = """
        INSERT INTO store.reviews AS old (contest, answer_id, revision, milieu, segmentation)
        SELECT *, :segmentation
        FROM json_to_recordset(:rows) AS incoming (contest text, answer_id text, revision int, milieu text)
        ON CONFLICT (contest, answer_id, segmentation) DO UPDATE
        SET revision = excluded.revision, milieu = excluded.milieu, reviewed_at = now()
        WHERE (old.revision, old.milieu) <> (excluded.revision, excluded.milieu)
    """
    connection.execute(text(statement), {"segmentation": segmentation, "rows": recordset(reviews)})
    mark_stale(connection, {review["contest"] for review in reviews})


def read_examples(connection: Connection, version: StoredVersion) -> list[Example]:
    query = text("""
        SELECT contest, text, milieu FROM store.reviews JOIN store.answers USING (contest, answer_id, revision)
        WHERE segmentation = :segmentation AND contest LIKE ANY (:patterns) ORDER BY contest, answer_id
    """)
    rows = connection.execute(query, {"segmentation": version.segmentation, "patterns": version.contest_patterns})
    return [Example(*row) for row in rows]


def review_digest(examples: Sequence[Example]) -> str:
    return hashlib.sha256(to_json(examples)).hexdigest()
