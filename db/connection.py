"""Connections to Postgres, and how rows are handed to it in bulk."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import timedelta

from pydantic_core import to_json
from sqlalchemy import Connection, create_engine, event, make_url, text
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import ArgumentError

from db.errors import RefusedError

DEFAULT_TIMEOUT = timedelta(seconds=10)


class Database:
    def __init__(self, url: str, timeout: timedelta = DEFAULT_TIMEOUT) -> None:
        """`timeout` bounds how long a session may wait for a lock, or stay idle in a transaction."""
        try:
            parsed = make_url(url)
        except (ArgumentError, ValueError):
            parsed = None
        if parsed is None or parsed.get_backend_name() not in ("postgres", "postgresql"):
            raise RefusedError("MILIEU_DATABASE_URL must look like postgresql://user:password@host:5432/database")
        self.engine = create_engine(
            parsed.set(drivername="postgresql+psycopg2"),  # SQLAlchemy would pick psycopg 3.
            hide_parameters=True,
            max_overflow=32,
            connect_args={"connect_timeout": 5, "client_encoding": "utf8", "tcp_user_timeout": 20_000}
            | {"keepalives_idle": 10, "keepalives_interval": 5, "application_name": "milieu"},
        )
        milliseconds = round(timeout.total_seconds() * 1000)

        @event.listens_for(self.engine, "connect")
        def limit_waits(connection: DBAPIConnection, _: object) -> None:
            # A frozen worker loses its session, and with it its locks.
            with closing(connection.cursor()) as cursor:
                cursor.execute(
                    f"SET lock_timeout = {milliseconds}; SET idle_in_transaction_session_timeout = {milliseconds};"
                    f"SET tcp_user_timeout = {milliseconds}; SET jit = off;"
                    "SET default_transaction_isolation = 'read committed'"
                )
            connection.commit()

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


def recordset(rows: Sequence[Mapping[str, object]]) -> str:
    """Rows as one parameter for `json_to_recordset`, which is many times faster than one for each value."""
    return to_json(rows, inf_nan_mode="null").decode()


def like_patterns(globs: Sequence[str]) -> list[str]:
    """Contest patterns, in which only * and ? are special, for SQL's LIKE."""
    table = str.maketrans({"*": "%", "?": "_", "%": r"\%", "_": r"\_", "\\": "\\\\"})
    return [glob.translate(table) for glob in globs]
