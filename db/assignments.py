"""Assignments, each scoring's in a partition of its own."""

from collections.abc import Sequence
from typing import TypedDict

from sqlalchemy import Connection, text

from db.connection import recordset


class NewAssignment(TypedDict):
    contest: str
    answer_id: str
    revision: int
    best: int | None
    score: float  # NaN is stored as NULL.
    spectral_norm: float
    margin: float
    scores: list[float] | None
    evidence: list[str]
    confidence: float
    held: bool
    is_foreign: bool


def partition(scoring_id: int) -> str:
    return f"store.assignments_{scoring_id:d}"


def create_partition(connection: Connection, scoring_id: int) -> None:
    # Attaching, unlike CREATE ... PARTITION OF, does not wait for readers of the views.
    name = partition(scoring_id)
    connection.execute(text(f"CREATE TABLE {name} (LIKE store.assignments INCLUDING DEFAULTS)"))
    connection.execute(text(f"ALTER TABLE {name} ALTER contest SET STATISTICS 0"))  # See 0001_views.sql.
    connection.execute(text(f"ALTER TABLE store.assignments ATTACH PARTITION {name} FOR VALUES IN ({scoring_id:d})"))


def drop_partition(connection: Connection, scoring_id: int) -> None:
    connection.execute(text(f"DROP TABLE {partition(scoring_id)}"))


def update_statistics(connection: Connection) -> None:
    """Give the planner statistics. Autovacuum skips partitioned tables, and is too late for a new partition."""
    connection.execute(text("ANALYZE (SKIP_LOCKED) store.assignments (answer_id, scoring_id, revision)"))


def store_assignments(connection: Connection, scoring_id: int, assignments: Sequence[NewAssignment]) -> None:
    """Store assignments, which must be sorted by key. A stored one for a later text of the answer is kept."""
    statement = f"""
        INSERT INTO {partition(scoring_id)} AS old
            (contest, answer_id, revision, best, score, spectral_norm, margin, scores, evidence,
             confidence, held, is_foreign, scoring_id)
        SELECT *, :scoring_id FROM json_to_recordset(:rows) AS incoming (
            contest text, answer_id text, revision int, best smallint,
            score real, spectral_norm real, margin real, scores real[], evidence text[],
            confidence real, held boolean, is_foreign boolean)
        ON CONFLICT (contest, answer_id, scoring_id) DO UPDATE SET
            revision = excluded.revision, best = excluded.best, score = excluded.score,
            spectral_norm = excluded.spectral_norm, margin = excluded.margin, scores = excluded.scores,
            evidence = excluded.evidence, confidence = excluded.confidence, held = excluded.held,
            is_foreign = excluded.is_foreign, scored_at = now()
        WHERE excluded.revision > old.revision
    """
    connection.execute(text(statement), {"rows": recordset(assignments), "scoring_id": scoring_id})
