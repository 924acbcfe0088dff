"""What the commands `list`, `diff` and `status` show."""

from typing import Any

from sqlalchemy import Connection, Row, text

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

_CAMPAIGNS = """
    SELECT c.name AS campaign, c.segmentation, c.milieus,
           CASE WHEN c.paused THEN 'paused' WHEN c.ends_at < now() THEN 'ended'
                WHEN c.starts_at > now() THEN 'scheduled' ELSE 'running' END AS state,
           count(t.id) AS triggers, count(*) FILTER (WHERE t.delivery = 'delivered') AS delivered,
           count(*) FILTER (WHERE t.delivery = 'pending') AS pending,
           count(*) FILTER (WHERE t.delivery = 'failed') AS failed, max(t.error) AS error, c.applied_at
    FROM store.campaigns c LEFT JOIN store.triggers t ON t.campaign = c.name GROUP BY c.name ORDER BY c.name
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


def versions(connection: Connection) -> Rows:
    return connection.execute(text(_VERSIONS))


def campaigns(connection: Connection) -> Rows:
    return connection.execute(text(_CAMPAIGNS))


def counts(connection: Connection) -> Row[*tuple[Any, ...]]:
    return connection.execute(text(_COUNTS)).one()
