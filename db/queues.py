"""Which answers to review next."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, text

from db.answers import AnswerKey
from db.assignments import partition
from db.reviews import DRAW_ORDER
from db.scorings import StoredScoring

_SPARE = 2_000  # Further candidates, since some turn out to be withdrawn or to repeat a text.

# The candidates come from the scores alone, reviewed ones included. That is several times faster than any join.
_CANDIDATES = """
    SELECT contest, answer_id, {order} AS rank FROM {partition}
    WHERE {condition} AND (:contest IS NULL OR contest = :contest)
    ORDER BY rank LIMIT :limit + :spare + (SELECT count(*) FROM store.reviews WHERE segmentation = :segmentation)
"""

_UNREVIEWED = """
    SELECT a.contest, a.answer_id, a.text, a.milieu, a.best_milieu, a.margin, a.evidence, a.confidence, a.status
    FROM ({candidates}) AS x, LATERAL (
        SELECT * FROM store.scored_answers
        WHERE scoring_id = :scoring_id AND contest = x.contest AND answer_id = x.answer_id AND status <> 'reviewed'
        OFFSET 0) AS a
    ORDER BY {first} x.rank LIMIT :limit
"""

# A text that is reviewed already, or stands earlier in the queue, has little more to teach.
_NEW_TEXTS_FIRST = """
    lower(a.text) IN (
        SELECT lower(text) FROM store.reviews JOIN store.answers USING (contest, answer_id, revision)
        WHERE segmentation = :segmentation AND text IS NOT NULL),
    row_number() OVER (PARTITION BY lower(a.text) ORDER BY x.rank, x.contest, x.answer_id),
"""


class Unreviewed(NamedTuple):
    contest: str
    answer_id: str
    text: str
    milieu: str
    best_milieu: str | None
    margin: float | None
    evidence: list[str]
    confidence: float | None
    status: str


def least_certain(connection: Connection, scoring: StoredScoring, contest: str | None, limit: int) -> list[Unreviewed]:
    condition, order = "NOT held AND score IS NOT NULL", "coalesce(confidence, margin)"
    return _first(connection, scoring, contest, limit, condition, order, _NEW_TEXTS_FIRST)


def drawn(connection: Connection, scoring: StoredScoring, contest: str | None, limit: int) -> list[Unreviewed]:
    """A random sample of the answers that are not held."""
    return _first(connection, scoring, contest, limit, "NOT held", DRAW_ORDER.format("answer_id", "contest"))


def held(connection: Connection, scoring: StoredScoring, contest: str | None, limit: int) -> list[Unreviewed]:
    """Those that fit a milieu best come first: they are the likeliest to be held by mistake."""
    return _first(connection, scoring, contest, limit, "held", "-score")


def unreviewed(connection: Connection, scoring: StoredScoring, keys: Sequence[AnswerKey]) -> list[Unreviewed]:
    """These answers in this order, without the reviewed ones."""
    listed = """
        SELECT * FROM unnest(CAST(:contests AS text[]), CAST(:ids AS text[]))
        WITH ORDINALITY AS listed (contest, answer_id, rank)
    """
    parameters = {"contests": [contest for contest, _ in keys], "ids": [answer_id for _, answer_id in keys]}
    query = text(_UNREVIEWED.format(candidates=listed, first=""))
    rows = connection.execute(query, parameters | {"scoring_id": scoring.id, "limit": len(keys)})
    return [Unreviewed(*row) for row in rows]


def _first(
    connection: Connection,
    scoring: StoredScoring,
    contest: str | None,
    limit: int,
    condition: str,
    order: str,
    first: str = "",
) -> list[Unreviewed]:
    candidates = _CANDIDATES.format(partition=partition(scoring.id), condition=condition, order=order)
    parameters = {"scoring_id": scoring.id, "segmentation": scoring.version.segmentation, "contest": contest}
    query = text(_UNREVIEWED.format(candidates=candidates, first=first))
    return [Unreviewed(*row) for row in connection.execute(query, parameters | {"limit": limit, "spare": _SPARE})]
