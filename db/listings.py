"""What the commands `list`, `diff` and `status` show."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row, text

from db.assignments import partition
from db.scorings import StoredScoring
from db.views import Rows

_VERSIONS = """
    SELECT v.segmentation, v.number AS version,
           CASE WHEN s.state = 'active' THEN 'active'
                WHEN j.state IN ('queued', 'running') THEN 'building'
                WHEN s.state = 'ready' THEN 'ready'
                WHEN j.state = 'failed' THEN 'failed' ELSE 'not built' END AS state,
           s.id AS scoring_id, s.method, v.milieus, v.created_at
    FROM store.versions v
    LEFT JOIN LATERAL (SELECT * FROM store.scorings WHERE version_id = v.id AND state <> 'building'
                       ORDER BY state = 'active' DESC, id DESC LIMIT 1) s ON true
    LEFT JOIN LATERAL (SELECT state FROM store.jobs WHERE version_id = v.id AND kind = 'rescoring'
                       ORDER BY id DESC LIMIT 1) j ON true
    ORDER BY v.segmentation, v.number
"""

_COUNTS = """
    SELECT (SELECT count(*) FROM public.waiting_answers WHERE segmentation IS NULL) AS uncovered,
           (SELECT count(*) FROM public.waiting_answers WHERE segmentation IS NOT NULL) AS unscored,
           (SELECT now() - min(created_at) FROM store.jobs WHERE kind = 'chunk' AND parent_id IS NULL) AS unscored_for,
           (SELECT count(*) FROM store.rejects) AS rejects,
           (SELECT count(*) FROM public.job_status WHERE status IN ('queued', 'running')) AS open_jobs,
           (SELECT count(*) FROM public.job_status WHERE status = 'failed') AS failed_jobs,
           (SELECT count(*) FROM store.triggers WHERE delivery = 'pending') AS pending_triggers,
           (SELECT count(*) FROM store.triggers WHERE delivery = 'failed') AS failed_triggers
"""

# A job without an error may only be long. Pruning waits for analysts' queries, which holds up no answer.
# A chore counts only while it is still being tried.
_STALLED = """
    SELECT coalesce('alignment ' || translation_id, 'rescoring-' || coalesce(parent_id, id)) AS work,
           now() - min(tried_since) AS duration, coalesce(max(error), 'still running') AS cause,
           max(error) IS NOT NULL AS is_failing
    FROM store.jobs WHERE state IN ('queued', 'running') AND tried_since < now() - :limit GROUP BY 1
    UNION ALL
    SELECT 'queued jobs', now() - min(due_at), 'no worker takes them', false
    FROM store.jobs WHERE state IN ('queued', 'running') AND (kind <> 'chunk' OR parent_id IS NOT NULL)
    HAVING bool_and(state = 'queued') AND max(due_at) < now() - :limit
    UNION ALL
    SELECT chore, now() - tried_since, 'the worker''s log says why', chore <> 'pruning'
    FROM store.turns WHERE tried_since < now() - :limit AND due_at > now() - interval '1 minute'
    ORDER BY is_failing DESC, duration DESC LIMIT 5
"""

_HELD_AND_FOREIGN = """
    SELECT count(*) FILTER (WHERE held AND r.milieu IS NULL), count(*) FILTER (WHERE is_foreign)
    FROM {partition} x LEFT JOIN store.reviews r
        ON (r.contest, r.answer_id, r.revision, r.segmentation) = (x.contest, x.answer_id, x.revision, :segmentation)
    WHERE held OR is_foreign
"""

_LAST_FAILURE = """
    SELECT error FROM store.jobs WHERE kind = 'rescoring' AND version_id = :version_id AND state IN ('done', 'failed')
    ORDER BY id DESC LIMIT 1
"""


def versions(connection: Connection) -> Rows:
    return connection.execute(text(_VERSIONS))


def counts(connection: Connection) -> Row[*tuple[Any, ...]]:
    return connection.execute(text(_COUNTS)).one()


def stalled(connection: Connection, limit: timedelta) -> Sequence[Row[*tuple[Any, ...]]]:
    """The jobs and chores that have been tried for longer than `limit` without finishing a step."""
    return connection.execute(text(_STALLED), {"limit": limit}).all()


def held_and_foreign(connection: Connection, scoring: StoredScoring) -> Row[int, int]:
    """How many answers are held, and how many are in French or Italian."""
    query = text(_HELD_AND_FOREIGN.format(partition=partition(scoring.id)))
    return connection.execute(query, {"segmentation": scoring.version.segmentation}).one()


def last_failure(connection: Connection, scoring: StoredScoring) -> str | None:
    """Why the last re-scoring of this version failed, if it did."""
    error: str | None = connection.scalar(text(_LAST_FAILURE), {"version_id": scoring.version.id})
    return error
