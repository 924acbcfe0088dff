"""Assignments, each scoring's in a partition of its own."""

from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache
from io import BytesIO
from math import isnan
from struct import Struct, pack
from typing import TypedDict

import psycopg2
from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError

from db.connection import recordset

_COLUMNS = """contest, answer_id, revision, best, score, spectral_norm, margin, scores, evidence,
    confidence, held, is_foreign, scoring_id"""

# COPY's binary format: each value follows its length, and an array starts with its shape and the type of its items.
_HEADER, _ROW, _TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), pack(">h", 13), pack(">h", -1)
_NULL = pack(">i", -1)
_REAL_TYPE, _TEXT_TYPE = 700, 25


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
        INSERT INTO {partition(scoring_id)} AS old ({_COLUMNS})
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


def store_at_intake(connection: Connection, scoring_id: int, assignments: Sequence[NewAssignment]) -> None:
    """The same, for answers that this transaction has written.

    A new answer can have no assignment yet, so the usual ones go by COPY, which takes a fifth of the time.
    """
    usual: list[NewAssignment] = []
    others: list[NewAssignment] = []
    for row in assignments:
        is_usual = row["revision"] == 1 and not isnan(row["score"] + row["spectral_norm"] + row["margin"])
        (usual if is_usual else others).append(row)
    if others:
        store_assignments(connection, scoring_id, others)
    if usual:
        rows = _as_binary(usual, scoring_id)
        statement = f"COPY {partition(scoring_id)} ({_COLUMNS}) FROM STDIN (FORMAT binary)"
        try:
            with closing(connection.connection.cursor()) as cursor:
                cursor.copy_expert(statement, BytesIO(rows), len(rows))
        except psycopg2.Error as error:  # As SQLAlchemy would raise it, so that an outage is known as one.
            raise DBAPIError.instance(statement, None, error, psycopg2.Error) from None


def _as_binary(rows: Sequence[NewAssignment], scoring_id: int) -> bytes:
    milieus = len(rows[0]["scores"] or ())
    numbers = Struct(">ii ih if if if").pack
    shape, scores = pack(">6i", 20 + 8 * milieus, 1, 0, _REAL_TYPE, milieus, 1), Struct(">" + "if" * milieus).pack
    with_lengths: list[float] = [4] * (2 * milieus)
    parts = [_HEADER]
    for row in rows:
        answer_id, words = row["answer_id"].encode(), b"".join(map(_text, row["evidence"]))
        with_lengths[1::2] = row["scores"] or ()
        parts += (
            _ROW + _text(row["contest"]) + pack(">i", len(answer_id)) + answer_id,
            numbers(4, 1, 2, row["best"], 4, row["score"], 4, row["spectral_norm"], 4, row["margin"]),
            shape + scores(*with_lengths),
            pack(">6i", 20 + len(words), 1, 0, _TEXT_TYPE, len(row["evidence"]), 1) + words,
            _NULL if isnan(row["confidence"]) else pack(">if", 4, row["confidence"]),
            pack(">i?i?iq", 1, row["held"], 1, row["is_foreign"], 8, scoring_id),
        )
    return b"".join([*parts, _TRAILER])


@lru_cache(maxsize=10_000)
def _text(value: str) -> bytes:
    encoded = value.encode()
    return pack(">i", len(encoded)) + encoded
