"""Reading the views, and running a user's own SQL."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import tzinfo
from io import BufferedWriter, RawIOBase
from itertools import chain, groupby
from typing import Any

from sqlalchemy import Connection, CursorResult, Row, Select, column, func, literal_column, select, table, text
from sqlalchemy.exc import DBAPIError

from db.connection import copy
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
    "campaign_holdouts",
    "member_changes",
    "job_status",
)
_ORDER = {
    "aligned_sentences": ("job_id", "position"),
    "rejects": ("id",),
    "campaign_triggers": ("id",),
    "member_changes": ("id",),
}
_STREAMED = {"yield_per": 5000}
_OPEN_QUERY = text("""
    SET LOCAL cursor_tuple_fraction = 1;
    DO $$ DECLARE rows refcursor := 'query';
    BEGIN OPEN rows NO SCROLL FOR EXECUTE current_setting('milieu.query'); END $$
""")
_FETCH = text("FETCH 5000 FROM query")
_NO_PLAIN_QUERY = ("42P11", "25006")  # SQLSTATE: invalid cursor definition, read-only transaction.

_COLUMN_TYPES = text("""
    SELECT attname, typname FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
    WHERE attrelid = CAST(:view AS regclass) AND attnum > 0 ORDER BY attnum
""")
# By a column's type: its kind, and the expression that prints it.
_PRINTED = {
    **dict.fromkeys(("text", "varchar", "uuid"), ("text", "{}")),
    **dict.fromkeys(("_text", "_varchar", "_int4"), ("text", "array_to_string({}, ', ')")),
    **dict.fromkeys(("int2", "int4", "int8"), ("plain", "{}")),
    **dict.fromkeys(("float4", "float8", "numeric"), ("fraction", "nullif({}, 'NaN')")),
    "bool": ("plain", "{}::text"),
    "timestamptz": ("date", "to_json({}) #>> '{{}}'"),
}
_LOCAL_TIME = "date_trunc('second', {}::timestamp)"
_ESCAPES = dict(zip("bfnrtv\\", "\b\f\n\r\t\v\\", strict=True))
_COPIED_AT_ONCE = 2**17  # So many bytes fit the socket's buffer, so the server goes on while they are written.

Rows = CursorResult[*tuple[Any, ...]]


def read_view(connection: Connection, view: str, columns: Sequence[str] = (), **equal: str | None) -> Rows:
    """Stream the rows of a view whose columns equal the given values. None means any value."""
    present = _column_types(connection, view)
    return connection.execute(_select(view, present, columns or list(present), equal), execution_options=_STREAMED)


class ViewCopy:
    """The rows of `read_view` as PostgreSQL prints them, by COPY. `kinds` says what each column holds."""

    def __init__(self, connection: Connection, view: str, **equal: str | None) -> None:
        self._connection, self._view, self._equal = connection, view, equal
        self._types = _column_types(connection, view)
        self.kinds = {name: _PRINTED.get(type_name, ("", ""))[0] for name, type_name in self._types.items()}
        self.is_possible = all(self.kinds.values())

    def run(self, take: Callable[[list[tuple[str, list[str]]]], None], local_zone: tzinfo | None, joint: str) -> None:
        """Hand over some hundred rows at a time, as each column's kind and cells.

        Dates are ISO 8601, or whole seconds in `local_zone`. Neighbouring columns of one kind other than text come
        as one, with `joint` between them, since every cell costs the caller time.
        """
        kinds, printed = [], []
        for kind, names in groupby(self.kinds, self.kinds.get):
            form = _LOCAL_TIME if local_zone and kind == "date" else None
            parts = [(form or _PRINTED[self._types[name]][1]).format(f'"{name}"') for name in names]
            if kind != "text" and len(parts) > 1 and joint.isprintable():  # COPY would escape a tab.
                parts = ["concat(" + f", '{joint}', ".join(parts) + ")"]
            kinds += [str(kind)] * len(parts)
            printed += parts
        # More of the server's processes would outrun `take`, and on one machine would take its core.
        self._connection.execute(text("SET LOCAL max_parallel_workers_per_gather = 1"))
        if local_zone:
            self._connection.execute(select(func.set_config("timezone", str(local_zone), True)))
        query = _select(self._view, self._types, printed, self._equal).compile(self._connection)
        lines = _CopyLines(len(printed), lambda columns: take(list(zip(kinds, columns, strict=True))))
        buffer = BufferedWriter(lines, _COPIED_AT_ONCE)
        cursor: Any = self._connection.connection.cursor()
        try:
            copy(self._connection, cursor.mogrify(f"COPY ({query}) TO STDOUT (NULL '')", query.params).decode(), buffer)
            buffer.flush()
        except BaseException:
            self._connection.invalidate()  # A rollback would wait for the rest of the rows.
            raise
        finally:
            lines.close()  # Or the buffer would hand over its rows after an error.


class _CopyLines(RawIOBase):
    """The file that COPY writes its rows to, through a buffer."""

    def __init__(self, width: int, take: Callable[[list[list[str]]], None]) -> None:
        self._width, self._take, self._rest = width, take, b""

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        lines, end, self._rest = (self._rest + data).rpartition(b"\n")
        if end:
            self._hand_over(lines.replace(b"\n", b"\t").decode())
        return len(data)

    def _hand_over(self, block: str) -> None:
        cells = block.split("\t")
        columns = [cells[first :: self._width] for first in range(self._width)]
        if "\\" in block:
            columns = [list(map(_unescaped, column)) if "\\" in "".join(column) else column for column in columns]
        self._take(columns)


def _unescaped(cell: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES[match[1]], cell) if "\\" in cell else cell


def _column_types(connection: Connection, view: str) -> dict[str, str]:
    if view not in VIEWS:
        raise RefusedError(f"there is no view {view!r}; the views are {', '.join(VIEWS)}")
    return {row.attname: row.typname for row in connection.execute(_COLUMN_TYPES, {"view": f"public.{view}"})}


def _select(
    view: str, present: Collection[str], columns: Sequence[str], equal: Mapping[str, str | None]
) -> Select[*tuple[Any, ...]]:
    query: Select[*tuple[Any, ...]] = select(*map(literal_column, columns))
    query = query.select_from(table(view, schema="public")).order_by(*map(column, _ORDER.get(view, ())))
    for name, value in equal.items():
        if value is not None and name not in present:
            raise RefusedError(f"{view} has no column {name}; leave that option out")
        query = query if value is None else query.where(column(name) == value)
    return query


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


def run_sql(connection: Connection, sql: str) -> Rows:
    """Run any statements. The rows are those of the last one."""
    return connection.exec_driver_sql(sql, execution_options={"no_parameters": True})
