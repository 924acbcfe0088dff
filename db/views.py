"""Reading the views, and running a user's own SQL."""

import re
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, CursorResult, Row, Select, column, select, table, text

from db.errors import RefusedError

VIEWS = (
    "current_assignments",
    "assignment_scores",
    "member_milieus",
    "contest_shares",
    "share_history",
    "aligned_sentences",
    "waiting_answers",
    "rejects",
    "campaign_triggers",
    "job_status",
)
_ORDER = {"aligned_sentences": ("job_id", "position"), "rejects": ("id",), "campaign_triggers": ("id",)}
_STREAMED = {"yield_per": 5000}
_is_query = re.compile(r"\s*(select|with|table|values)\b[^;]*;?\s*", re.IGNORECASE).fullmatch

Rows = CursorResult[*tuple[Any, ...]]


def read_view(connection: Connection, view: str, columns: Sequence[str] = (), **equal: str | None) -> Rows:
    """Stream the rows of a view whose columns equal the given values. None means any value."""
    if view not in VIEWS:
        raise RefusedError(f"there is no view {view!r}; the views are {', '.join(VIEWS)}")
    present = connection.execute(text(f"SELECT * FROM public.{view} LIMIT 0")).keys()
    query: Select[*tuple[Any, ...]] = select(*map(column, columns or present))
    query = query.select_from(table(view, schema="public")).order_by(*map(column, _ORDER.get(view, ())))
    for name, value in equal.items():
        if value is not None and name not in present:
            raise RefusedError(f"{view} has no column {name}; leave that option out")
        query = query if value is None else query.where(column(name) == value)
    return connection.execute(query, execution_options=_STREAMED)


def read_job(connection: Connection, job_id: str, kind: str) -> Row[*tuple[Any, ...]] | None:
    query = text("SELECT * FROM public.job_status WHERE job_id = :job_id AND kind = :kind")
    return connection.execute(query, {"job_id": job_id, "kind": kind}).first()


def run_sql(connection: Connection, sql: str, stream: bool) -> Rows:
    options = _STREAMED if stream and _is_query(sql) else {}  # A server-side cursor can only run a query.
    return connection.exec_driver_sql(sql, execution_options={"no_parameters": True, **options})
