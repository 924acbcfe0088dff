"""Connections to Postgres, and how rows are handed to it in bulk."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import timedelta
from typing import IO, Any

import psycopg2
from psycopg2.errorcodes import READ_ONLY_SQL_TRANSACTION
from pydantic_core import to_json
from sqlalchemy import Connection, create_engine, event, make_url, text
from sqlalchemy.dialects.postgresql.psycopg2 import dialect as psycopg2_dialect
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError

from db.errors import RefusedError

DEFAULT_TIMEOUT = timedelta(seconds=10)
OLDEST_POSTGRES = 14
_COPIED_AT_ONCE = 2**20  # Bytes.

_CONNECTION_DEFAULTS = {
    "application_name": "milieu",
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
}

# The time-outs make a frozen worker lose its session, and with it its locks.
# A message is acknowledged after its commit, so a commit must be on disk whatever the server's default is.
_SESSION_SETTINGS = """
    SET lock_timeout = %(timeout)s;
    SET idle_in_transaction_session_timeout = %(timeout)s;
    SET tcp_user_timeout = %(timeout)s;
    SET jit = off;
    SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false)
"""


class Database:
    def __init__(self, url: str, timeout: timedelta = DEFAULT_TIMEOUT) -> None:
        """`timeout` bounds how long a session may wait for a lock, or stay idle in a transaction."""
        self.engine = create_engine(
            "postgresql+psycopg2://", hide_parameters=True, max_overflow=32, connect_args=_connect_arguments(url)
        )

        @event.listens_for(self.engine, "connect")
        def set_up_session(connection: Any, _: object) -> None:
            if (major := connection.server_version // 10_000) < OLDEST_POSTGRES:
                raise RefusedError(f"the server is PostgreSQL {major}; version {OLDEST_POSTGRES} or newer is needed")
            with closing(connection.cursor()) as cursor:
                cursor.execute(_SESSION_SETTINGS, {"timeout": round(timeout.total_seconds() * 1000)})
            connection.commit()

        @event.listens_for(self.engine, "do_execute_no_params")
        def run_copy(cursor: Any, statement: str, context: Any) -> bool:
            if file := context.execution_options.get("copy_file"):
                cursor.copy_expert(statement, file, _COPIED_AT_ONCE)
            return bool(file)

        @event.listens_for(self.engine, "handle_error")
        def leave_a_standby(context: ExceptionContext) -> None:
            # After a failover, only new connections reach the new primary.
            if getattr(context.original_exception, "pgcode", None) == READ_ONLY_SQL_TRANSACTION:
                context.is_disconnect = True

    def transaction(self) -> AbstractContextManager[Connection]:
        return self.engine.begin()

    @contextmanager
    def rehearsal(self) -> Iterator[Connection]:
        """A dry run: a transaction that is always rolled back."""
        with self.engine.connect() as connection:
            yield connection

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One read-only snapshot that may be consumed as slowly as its reader likes."""
        with self.engine.connect() as connection:
            connection.execute(text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"))
            connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
            yield connection


def _connect_arguments(url: str) -> dict[str, Any]:
    try:
        given = _parse(url)
    except (ArgumentError, psycopg2.Error):
        raise RefusedError("MILIEU_DATABASE_URL must look like postgresql://user:password@host:5432/database") from None
    if "," in given.get("host", ""):
        given.setdefault("target_session_attrs", "read-write")
    return _CONNECTION_DEFAULTS | given | {"client_encoding": "utf8"}


def _parse(url: str) -> dict[str, Any]:
    try:
        parsed = make_url(url)
    except ValueError:  # Only libpq reads host1:5432,host2:5432. It is stricter about a password's characters.
        return dict(psycopg2.extensions.parse_dsn(url))
    if parsed.get_backend_name() not in ("postgres", "postgresql"):
        raise ArgumentError
    return dict(psycopg2_dialect().create_connect_args(parsed)[1])  # type: ignore[no-untyped-call]


def require_writable(connection: Connection) -> None:
    """Raise on a standby or a read-only database. Writes nothing."""
    connection.execute(text("UPDATE store.state SET epoch = epoch WHERE false"))


def copy(connection: Connection, statement: str, file: IO[bytes]) -> None:
    """COPY from or to `file`. It goes through SQLAlchemy, so that a lost or read-only connection is dropped."""
    connection.exec_driver_sql(statement, execution_options={"no_parameters": True, "copy_file": file})


def recordset(rows: Sequence[Mapping[str, object]]) -> str:
    """Rows as one parameter for `json_to_recordset`, which is many times faster than one for each value."""
    return to_json(rows, inf_nan_mode="null").decode()


def incoming(types: Mapping[str, str]) -> str:
    """SQL for the `recordset` in the parameter `rows`, as the table `incoming` with these columns and types."""
    return f"json_to_recordset(:rows) AS incoming ({', '.join(map(' '.join, types.items()))})"


def like_patterns(globs: Sequence[str]) -> list[str]:
    """Contest patterns, in which only * and ? are special, for SQL's LIKE."""
    table = str.maketrans({"*": "%", "?": "_", "%": r"\%", "_": r"\_", "\\": "\\\\"})
    return [glob.translate(table) for glob in globs]
