"""A marketer's own milieus for answers. A review counts only for the revision that it was made on."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from pydantic_core import to_json
from sqlalchemy import Connection, delete, text

from db.answers import AnswerKey
from db.connection import recordset
from db.members import reviews_changed
from db.models import DrawnFrom, Review
from db.versions import StoredVersion

# Random draws take the answers in the order of this hash of id and contest. So asking again gives the same draws,
# and an answer that is skipped is not quietly replaced by an easier one.
DRAW_ORDER = "hashtextextended({}, hashtext({}))"

_STORE = """
    INSERT INTO store.reviews AS old (contest, answer_id, revision, milieu, segmentation)
    SELECT *, :segmentation
    FROM json_to_recordset(:rows) AS incoming (contest text, answer_id text, revision int, milieu text)
    ON CONFLICT (contest, answer_id, segmentation) DO UPDATE
    SET revision = excluded.revision, milieu = excluded.milieu, reviewed_at = now(),
        drawn_from = CASE WHEN old.revision = excluded.revision THEN old.drawn_from END
    WHERE (old.revision, old.milieu) <> (excluded.revision, excluded.milieu)
"""

# The draws pass over answers that are reviewed already. Those are the hard ones, so the sample would flatter the
# scoring unless they joined it as their turn comes.
_MARK_DRAWN = f"""
    WITH reached AS (
        SELECT CASE WHEN drawn_from = 'contest' THEN contest END AS contest,
               max({DRAW_ORDER.format("answer_id", "contest")}) AS rank
        FROM json_to_recordset(:rows) AS incoming (contest text, answer_id text, drawn_from text)
        WHERE drawn_from = :drawn_from GROUP BY 1
    )
    UPDATE store.reviews r SET drawn_from = :drawn_from FROM reached
    WHERE r.segmentation = :segmentation AND coalesce(r.drawn_from, '') NOT IN ('all', :drawn_from)
      AND r.contest = coalesce(reached.contest, r.contest)
      AND {DRAW_ORDER.format("r.answer_id", "r.contest")} <= reached.rank
"""

# A review that is newer than the fit has trained nothing, so the stored score is a fair one.
_JUDGED = """
    SELECT r.contest, r.answer_id, r.milieu,
           CASE WHEN a.held OR fair.score IS NULL OR fair.score < a.threshold THEN a.fallback ELSE fair.best END,
           NOT a.held AND coalesce(r.drawn_from = 'all' OR r.drawn_from = 'contest' AND :contest IS NOT NULL, false)
    FROM store.scorings s
    JOIN store.reviews r ON r.segmentation = s.segmentation
    CROSS JOIN LATERAL (
        SELECT * FROM store.scored_answers
        WHERE scoring_id = :scoring_id AND contest = r.contest AND answer_id = r.answer_id AND status = 'reviewed'
        OFFSET 0) AS a
    LEFT JOIN store.held_out_scores h ON (h.contest, h.answer_id, h.segmentation, h.scoring_id, h.revision)
                                       = (r.contest, r.answer_id, r.segmentation, s.id, r.revision)
    CROSS JOIN LATERAL (
        SELECT CASE WHEN h.scoring_id IS NULL THEN a.best_milieu ELSE a.milieus[h.best + 1] END AS best,
               CASE WHEN h.scoring_id IS NULL THEN a.score ELSE h.score END AS score) AS fair
    WHERE s.id = :scoring_id AND (:contest IS NULL OR r.contest = :contest)
      AND (h.scoring_id IS NOT NULL OR NOT s.learns OR r.reviewed_at > s.fitted_at)
"""


class Example(NamedTuple):
    contest: str
    text: str
    milieu: str


class NewReview(TypedDict):
    contest: str
    answer_id: str
    revision: int
    milieu: str
    drawn_from: DrawnFrom | None


class NewHeldOutScore(TypedDict):
    contest: str
    answer_id: str
    revision: int
    best: int | None
    score: float


class Judged(NamedTuple):
    """A review beside the milieu that a scoring gives the answer without having learnt from it."""

    reviewed: str
    computed: str
    at_random: bool


def store_reviews(connection: Connection, segmentation: str, reviews: Sequence[NewReview]) -> None:
    parameters = {"segmentation": segmentation, "rows": recordset(reviews)}
    connection.execute(text(_STORE), parameters)
    for drawn_from in filter(None, {review["drawn_from"] for review in reviews}):
        connection.execute(text(_MARK_DRAWN), parameters | {"drawn_from": drawn_from})
    reviews_changed(connection, [(review["contest"], review["answer_id"]) for review in reviews])


def delete_review(connection: Connection, segmentation: str, key: AnswerKey, milieu: str) -> None:
    """Nothing happens if someone has given the answer another milieu since."""
    own = {"segmentation": segmentation, "contest": key[0], "answer_id": key[1], "milieu": milieu}
    connection.execute(delete(Review).filter_by(**own))
    reviews_changed(connection, [key])


def read_reviews(connection: Connection, version: StoredVersion) -> dict[tuple[str, str, int], Example]:
    """By contest, answer id and revision."""
    query = text("""
        SELECT contest, answer_id, revision, text, milieu
        FROM store.reviews JOIN store.answers USING (contest, answer_id, revision)
        WHERE segmentation = :segmentation AND contest LIKE ANY (:patterns) ORDER BY contest, answer_id
    """)
    rows = connection.execute(query, {"segmentation": version.segmentation, "patterns": version.contest_patterns})
    return {(contest, answer_id, revision): Example(contest, *rest) for contest, answer_id, revision, *rest in rows}


def read_examples(connection: Connection, version: StoredVersion) -> list[Example]:
    return list(read_reviews(connection, version).values())


def review_digest(examples: Sequence[Example]) -> str:
    return hashlib.sha256(to_json(examples)).hexdigest()


def count_unlearnt(connection: Connection, scoring_id: int) -> int:
    """The reviews that a scoring would learn from if it were fitted again."""
    query = text("""
        SELECT count(*) FROM store.scorings s JOIN store.reviews r USING (segmentation)
        WHERE s.id = :scoring_id AND s.learns AND r.reviewed_at > s.fitted_at
    """)
    return int(connection.execute(query, {"scoring_id": scoring_id}).scalar_one())


def store_held_out(connection: Connection, scoring_id: int, scores: Sequence[NewHeldOutScore]) -> None:
    """The caller holds the lock on segmentations, so no review is deleted meanwhile."""
    statement = text("""
        INSERT INTO store.held_out_scores (contest, answer_id, segmentation, scoring_id, revision, best, score)
        SELECT contest, answer_id, segmentation, s.id, revision, best, score
        FROM json_to_recordset(:rows) AS incoming (contest text, answer_id text, revision int, best int, score real)
        JOIN store.reviews USING (contest, answer_id, revision) JOIN store.scorings s USING (segmentation)
        WHERE s.id = :scoring_id
    """)
    connection.execute(statement, {"scoring_id": scoring_id, "rows": recordset(scores)})


def judged_reviews(connection: Connection, scoring_id: int, contest: str | None = None) -> dict[AnswerKey, Judged]:
    rows = connection.execute(text(_JUDGED), {"scoring_id": scoring_id, "contest": contest})
    return {(name, answer_id): Judged(*rest) for name, answer_id, *rest in rows}


def sample_answers(connection: Connection, patterns: Sequence[str], limit: int) -> list[tuple[str, str, str | None]]:
    """The contest, text and member of some answers, drawn at random."""
    query = text(f"""
        SELECT contest, text, member FROM store.answers WHERE contest LIKE ANY (:patterns) AND text IS NOT NULL
        ORDER BY {DRAW_ORDER.format("answer_id", "contest")} LIMIT :limit
    """)
    return list(connection.execute(query, {"patterns": list(patterns), "limit": limit}).tuples())
