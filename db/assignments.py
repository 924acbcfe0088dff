"""Assignments, each scoring's in a partition of its own."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

from sqlalchemy import Connection, text
from sqlalchemy.exc import IntegrityError

from db.connection import incoming, recordset
from db.copying import copy_columns


class NewAssignments(NamedTuple):
    """Columns, whose rows are sorted by key. NaN is stored as NULL."""

    contest: Sequence[str]
    answer_id: Sequence[str]
    revision: Sequence[int]
    best: Sequence[int | None]
    score: Sequence[float]
    spectral_norm: Sequence[float]
    margin: Sequence[float]
    scores: Sequence[list[float] | None]
    evidence: Sequence[list[str]]
    confidence: Sequence[float]
    held: Sequence[bool]
    is_foreign: Sequence[bool]

    def only(self, kept: Sequence[object]) -> "NewAssignments":
        """The rows for which `kept` is true."""
        columns: list[Any] = list(self) if all(kept) else [list(compress(column, kept)) for column in self]
        return NewAssignments(*columns)


_TYPES = {
    "contest": "text",
    "answer_id": "text",
    "revision": "int",
    "best": "smallint",
    "score": "real",
    "spectral_norm": "real",
    "margin": "real",
    "scores": "real[]",
    "evidence": "text[]",
    "confidence": "real",
    "held": "boolean",
    "is_foreign": "boolean",
}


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


def store_assignments(connection: Connection, scoring_id: int, assignments: NewAssignments) -> None:
    """A stored assignment for a later text of the answer is kept."""
    try:
        with connection.begin_nested():
            _copy(connection, scoring_id, assignments)
    except IntegrityError:  # Rare, since a job's answers have an assignment only if they have been edited.
        _upsert(connection, scoring_id, assignments)


def store_at_intake(connection: Connection, scoring_id: int, assignments: NewAssignments) -> None:
    """The same, for answers that this transaction has written. A new answer can have no assignment yet."""
    if max(assignments.revision, default=1) > 1:
        _upsert(connection, scoring_id, assignments.only([revision > 1 for revision in assignments.revision]))
    _copy(connection, scoring_id, assignments.only([revision == 1 for revision in assignments.revision]))


def _copy(connection: Connection, scoring_id: int, assignments: NewAssignments) -> None:
    """Takes a fifth of the time of `_upsert`, but fails on a key that is there."""
    columns = [*assignments, [scoring_id] * len(assignments.revision)]
    copy_columns(connection, partition(scoring_id), _TYPES | {"scoring_id": "bigint"}, columns)


def _upsert(connection: Connection, scoring_id: int, assignments: NewAssignments) -> None:
    names = NewAssignments._fields
    statement = f"""
        INSERT INTO {partition(scoring_id)} AS old ({", ".join(names)}, scoring_id)
        SELECT *, :scoring_id FROM {incoming(_TYPES)}
        ON CONFLICT (contest, answer_id, scoring_id) DO UPDATE
        SET {", ".join(f"{name} = excluded.{name}" for name in names[2:])}, scored_at = now()
        WHERE excluded.revision > old.revision
    """
    rows = [dict(zip(names, row, strict=True)) for row in zip(*assignments, strict=True)]
    connection.execute(text(statement), {"rows": recordset(rows), "scoring_id": scoring_id})
