"""A bounded cache for numbers that are worked out once for each word."""

from collections.abc import Callable
from threading import Lock
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from textsim.kernels.arrays import Indices, distinct

Number = TypeVar("Number", bound=np.generic)

_CACHE_LINE = 64  # Bytes.


class RowCache(Generic[Number]):
    """Rows of `width` numbers, by integer key. When it is full, it starts again."""

    def __init__(self, width: int, dtype: type[Number], megabytes: int = 32) -> None:
        self._width, self._dtype = width, dtype
        self._capacity = megabytes * 2**20 // (np.dtype(dtype).itemsize * max(width, 1))
        self._lock = Lock()
        self._space: object = None
        self._slots = np.zeros(0, np.int32)  # For each key its row of the table; row 0 is never used.
        self._table = _aligned(0, width, dtype)
        self._used = 0

    def get(
        self, space: object, keys: Indices, compute: Callable[[Indices], NDArray[Number]]
    ) -> tuple[NDArray[Number], Indices]:
        """A table, and each key's row in it. `compute` gets the distinct keys that are missing.

        `space` is what the keys index, such as `Texts.vocabulary` or `Texts.vectors`: another one empties the cache.
        """
        with self._lock:
            if (short := int(keys.max(initial=0)) + 1 - len(self._slots)) > 0:
                self._slots = np.pad(self._slots, (0, short + len(self._slots) // 2))
            missing = distinct(keys[self._slots[keys] == 0])
            if space is not self._space or self._used + len(missing) > len(self._table):
                missing = distinct(keys)
                # A new table, because an earlier caller may still be reading the old one.
                self._table = _aligned(max(self._capacity, len(missing)) + 1, self._width, self._dtype)
                self._space, self._used = space, 1
                self._slots[:] = 0
            if len(missing):
                self._table[self._used : self._used + len(missing)] = compute(missing)
                self._slots[missing] = np.arange(self._used, self._used + len(missing))
                self._used += len(missing)
            return self._table, self._slots[keys].astype(np.int64)


def _aligned(rows: int, width: int, dtype: type[Number]) -> NDArray[Number]:
    """An empty table that starts at a cache line: a vector load across two lines takes twice as long."""
    space = np.empty(rows * width + _CACHE_LINE, dtype)
    return space[-space.ctypes.data % _CACHE_LINE // space.itemsize :][: rows * width].reshape(rows, width)
