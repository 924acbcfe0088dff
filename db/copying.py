"""COPY in its binary format, the fastest way into a table.

Each value follows its length, and an array starts with its shape and the type of its items. Values are encoded a
column at a time, which is several times as fast as a loop over the rows.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache, partial
from io import BytesIO
from itertools import chain, repeat
from struct import Struct, calcsize, pack
from typing import Any

from pydantic_core import to_json
from sqlalchemy import Connection

from db.connection import copy

_HEADER, _TRAILER, _NULL = b"PGCOPY\n\xff\r\n\0" + bytes(8), pack(">h", -1), pack(">i", -1)
_REAL_TYPE, _TEXT_TYPE = 700, 25
_LENGTH, _SHAPE = Struct(">i").pack, Struct(">6i").pack
_SHAPE_BYTES = 20
_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
_BASE = 10_000


def copy_columns(
    connection: Connection, table: str, types: Mapping[str, str], columns: Sequence[Sequence[Any]]
) -> None:
    """`types` has each column's name and SQL type. None becomes NULL, and so does NaN."""
    if not columns[0]:
        return
    encoded = [_ENCODERS[name](column) for name, column in zip(types.values(), columns, strict=True)]
    rows = zip(repeat(pack(">h", len(columns)), len(columns[0])), *encoded, strict=True)
    data = b"".join([_HEADER, *map(b"".join, rows), _TRAILER])
    copy(connection, f"COPY {table} ({', '.join(types)}) FROM STDIN (FORMAT binary)", BytesIO(data))


def _repeating(encode: Callable[[Any], bytes], column: Sequence[Any]) -> Iterable[bytes]:
    """For a column with few distinct values."""
    encoded = {value: _NULL if value is None else encode(value) for value in set(column)}
    return map(encoded.__getitem__, column)


def _integer(code: str, value: int) -> bytes:
    return pack(f">i{code}", calcsize(code), value)


def _timestamp(moment: datetime) -> bytes:
    return pack(">iq", 8, (moment - _EPOCH) // timedelta.resolution)


def _naturals(column: Sequence[int]) -> Iterable[bytes]:
    """A numeric has digits to the base 10,000. All but the last repeat, as they do in the queue's positions."""

    @cache
    def start(value: int) -> bytes:
        digits: list[int] = []
        while value:
            value, digit = divmod(value, _BASE)
            digits.insert(0, digit)
        return pack(f">i{4 + len(digits)}h", 10 + 2 * len(digits), len(digits) + 1, len(digits), 0, 0, *digits)

    return [start(first) + last.to_bytes(2) for first, last in map(divmod, column, repeat(_BASE))]


def _reals(column: Sequence[float]) -> Iterable[bytes]:
    encode = Struct(">if").pack
    return [encode(4, value) if value == value else _NULL for value in column]  # NaN equals nothing.


def _texts(column: Sequence[str | None]) -> Iterable[bytes]:
    return [_NULL if value is None else _LENGTH(len(encoded := value.encode())) + encoded for value in column]


def _documents(column: Sequence[object]) -> Iterable[bytes]:
    return _texts([None if value is None else to_json(value).decode() for value in column])


def _arrays_of_reals(column: Sequence[list[float] | None]) -> Iterable[bytes]:
    """All arrays have one length."""
    arrays = list(filter(None, column))
    count = len(arrays[0]) if arrays else 0
    shape = _SHAPE(_SHAPE_BYTES + 8 * count, 1, 0, _REAL_TYPE, count, 1)
    items = chain.from_iterable((repeat(4), values) for values in zip(*arrays, strict=True))
    encoded = map(Struct(f">{len(shape)}s" + "if" * count).pack, repeat(shape), *items)
    return [next(encoded) if array else _NULL for array in column]


def _arrays_of_words(column: Sequence[list[str]]) -> Iterable[bytes]:
    joined = [b"".join(map(_word, words)) for words in column]
    pairs = zip(joined, map(len, column), strict=True)
    return [_SHAPE(_SHAPE_BYTES + len(words), 1, 0, _TEXT_TYPE, count, 1) + words for words, count in pairs]


@lru_cache(maxsize=10_000)
def _word(word: str) -> bytes:
    encoded = word.encode()
    return _LENGTH(len(encoded)) + encoded


_ENCODERS: dict[str, Callable[[Sequence[Any]], Iterable[bytes]]] = {
    "boolean": partial(_repeating, partial(_integer, "?")),
    "smallint": partial(_repeating, partial(_integer, "h")),
    "int": partial(_repeating, partial(_integer, "i")),
    "bigint": partial(_repeating, partial(_integer, "q")),
    "timestamptz": partial(_repeating, _timestamp),
    "numeric": _naturals,
    "real": _reals,
    "text": _texts,
    "json": _documents,
    "real[]": _arrays_of_reals,
    "text[]": _arrays_of_words,
}
