"""The queries behind the report, the comparison of two versions and the web page. None of them quotes a held answer."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from struct import unpack
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, text

from db.assignments import partition
from db.reviews import DRAW_ORDER
from db.scorings import StoredScoring

# The scores travel as bytes: a million rows would take several times as long to fetch as to count.
_COUNTS = """
    SELECT contest, CAST(submitted_at AT TIME ZONE :zone AS date) - DATE '0001-01-01' AS day, milieu, status, threshold,
           count(*), count(*) FILTER (WHERE is_foreign),
           coalesce(string_agg(float4send(score), ''), ''), coalesce(string_agg(float4send(confidence), ''), '')
    FROM store.scored_answers WHERE scoring_id = :scoring_id AND (:contest IS NULL OR contest = :contest)
    GROUP BY 1, 2, 3, 4, 5
"""

# The answers with the lowest hashes, so that the same answers give the same sample. OFFSET 0 keeps the look-ups by key.
_SAMPLE = """
    SELECT {columns} FROM (
        SELECT contest, answer_id FROM {partition} WHERE :contest IS NULL OR contest = :contest
        ORDER BY {order} LIMIT :limit) AS x,
    LATERAL (
        SELECT * FROM store.scored_answers
        WHERE scoring_id = :scoring_id AND contest = x.contest AND answer_id = x.answer_id OFFSET 0) AS a
    WHERE a.status <> 'held'
"""

# The planner has no statistics on contests. It expects many groups, and would sort a million rows.
_HASH_INSTEAD_OF_SORTING = text(
    "SET LOCAL enable_sort = off; SET LOCAL enable_incremental_sort = off; SET LOCAL enable_mergejoin = off"
)

_MOVES = """
    WITH moved AS (
        SELECT old.milieu AS was, new.milieu AS becomes, new.margin,
               CASE WHEN 'held' NOT IN (old.status, new.status) THEN new.text END AS text
        FROM store.scored_answers old JOIN store.scored_answers new USING (contest, answer_id)
        WHERE old.scoring_id = :old AND new.scoring_id = :new AND old.milieu <> new.milieu
    ), ranked AS (
        SELECT *, dense_rank() OVER (PARTITION BY was, becomes ORDER BY text IS NULL, margin DESC, text) AS rank
        FROM moved
    )
    SELECT was, becomes, count(*),
           array_agg(left(text, 120) ORDER BY rank) FILTER (WHERE rank <= :examples AND text IS NOT NULL)
    FROM ranked GROUP BY was, becomes ORDER BY count(*) DESC, was, becomes
"""


class Group(NamedTuple):
    """Answers that have the first five values in common."""

    contest: str
    day: date | None
    milieu: str
    status: str
    threshold: float | None
    answers: int
    foreign: int
    scores: Sequence[float]
    confidences: Sequence[float]


class Move(NamedTuple):
    was: str
    becomes: str
    answers: int
    examples: list[str]


def count_groups(connection: Connection, scoring_id: int, contest: str | None, zone: str) -> Iterator[Group]:
    connection.execute(_HASH_INSTEAD_OF_SORTING)
    rows = connection.execute(text(_COUNTS), {"scoring_id": scoring_id, "contest": contest, "zone": zone})
    for name, day, milieu, status, threshold, answers, foreign, scores, confidences in rows:
        day = None if day is None else date.fromordinal(min(max(day + 1, 1), date.max.toordinal()))
        yield Group(name, day, milieu, status, threshold, answers, foreign, _floats(scores), _floats(confidences))


def sample_assignments(
    connection: Connection, scoring_id: int, contest: str | None, limit: int, columns: Sequence[str]
) -> Sequence[Row[*tuple[Any, ...]]]:
    """Up to `limit` random answers, with these columns of `current_assignments`."""
    listed, order = ", ".join(f'a."{name}"' for name in columns), DRAW_ORDER.format("answer_id", "contest")
    query = _SAMPLE.format(columns=listed, partition=partition(scoring_id), order=order)
    return connection.execute(text(query), {"scoring_id": scoring_id, "contest": contest, "limit": limit}).all()


def moves(
    connection: Connection, old: StoredScoring, new: StoredScoring, renamed: Mapping[str, str], examples: int
) -> list[Move]:
    """How many answers go from which milieu to which, with the clearest of them. A new name alone is no move."""
    connection.execute(text("SET LOCAL max_parallel_workers_per_gather = 0"))  # Each would read one side whole.
    rows = connection.execute(text(_MOVES), {"old": old.id, "new": new.id, "examples": examples})
    return [
        Move(was, becomes, count, list(dict.fromkeys(texts or ())))
        for was, becomes, count, texts in rows
        if renamed.get(was) != becomes
    ]


def latest_triggers(connection: Connection, campaign: str, limit: int) -> Sequence[Row[*tuple[Any, ...]]]:
    query = text("SELECT * FROM public.campaign_triggers WHERE campaign = :campaign ORDER BY id DESC LIMIT :limit")
    return connection.execute(query, {"campaign": campaign, "limit": limit}).all()


def switched_versions(connection: Connection, segmentation: str) -> set[int]:
    """The numbers of the versions that have been active."""
    query = text("""
        SELECT version FROM public.share_history WHERE segmentation = :segmentation
        UNION SELECT number FROM store.jobs j JOIN store.versions v ON v.id = j.version_id
        WHERE segmentation = :segmentation AND switches AND state = 'done'
    """)
    return set(connection.scalars(query, {"segmentation": segmentation}))


def _floats(packed: bytes) -> Sequence[float]:
    return unpack(f">{len(packed) // 4}f", packed)
