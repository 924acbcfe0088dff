"""Reading the views, and running a user's own SQL."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from sqlalchemy import Connection, CursorResult, Row, Select, column, select, table, text
from sqlalchemy.exc import DBAPIError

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
_OPEN_QUERY = text("""
    SET LOCAL cursor_tuple_fraction = 1;
    DO $$ DECLARE rows refcursor := 'query';
    BEGIN OPEN rows NO SCROLL FOR EXECUTE current_setting('milieu.query'); END $$
""")
_FETCH = text("FETCH 5000 FROM query")
_NO_PLAIN_QUERY = ("42P11", "25006")  # SQLSTATE: invalid cursor definition, read-only transaction.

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


def read_query(connection: Connection, sql: str) -> tuple[list[str], Iterator[Row[*tuple[Any, ...]]]]:
    """The columns and streamed rows of a user's query, which cannot end the read-only transaction that it runs in.

    The query reaches the server as a string for PL/pgSQL, which opens a cursor only for a single statement that
    returns rows. So PostgreSQL's own parser decides what a statement is.
    """
    try:
        connection.execute(text("SELECT set_config('milieu.query', :sql, true)"), {"sql": sql})
        connection.execute(_OPEN_QUERY)
        first = connection.execute(_FETCH)
    except DBAPIError as error:
        if getattr(error.orig, "pgcode", None) not in _NO_PLAIN_QUERY:
            raise
        raise RefusedError("without --write, only a single read-only query is run") from None
    return list(first.keys()), chain(first, chain.from_iterable(iter(lambda: connection.execute(_FETCH).all(), [])))


def run_sql(connection: Connection, sql: str, stream: bool = False) -> Rows:
    """Run any statements. The rows are those of the last one."""
    return connection.exec_driver_sql(sql, execution_options={"no_parameters": True})
