"""Where links can lie: a corridor of constant width, found from coarse to fine in linear time.

Runs of sentences are pooled until the texts are small enough to compare whole. The best chain of similar runs gives
a corridor for the next finer level. Skipping is free, so the chain jumps over a chapter that one side lacks.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textsim.kernels.arrays import Floats, Indices, offsets_of, unit_rows
from textsim.kernels.compiled import kernel

_CELLS_COMPARED_WHOLE = 4_000_000
_POOL = 4
_MARGIN = 8
_TILE_ROWS, _TILE_COLUMNS = 16, 64


@dataclass(frozen=True)
class Corridor:
    """Row `i` has the columns `first[i]:end[i]`. An array over the corridor holds its cells row after row."""

    first: Indices
    end: Indices

    @classmethod
    def around(cls, rows: Indices, columns: Indices, shape: tuple[int, int]) -> "Corridor":
        """From corner to corner along a rising chain of cells. The rows of a tile share their columns."""
        n, m = shape
        chain = np.r_[-1, rows, n], np.r_[-1, columns, m]
        top = np.arange(n) // _TILE_ROWS * _TILE_ROWS
        bottom = top + _TILE_ROWS
        first = np.minimum(np.interp(top - _MARGIN, *chain), np.interp(top, *chain) - _MARGIN)
        end = np.maximum(np.interp(bottom + _MARGIN, *chain), np.interp(bottom, *chain) + _MARGIN)
        return cls(first.clip(0, m).astype(np.int64), end.clip(0, m).astype(np.int64))

    @cached_property
    def offsets(self) -> Indices:
        return offsets_of(self.end - self.first)

    @property
    def arrays(self) -> "Layout":
        return self.first, self.end, self.offsets - np.r_[self.first, 0]

    def tiles(self) -> Iterator[tuple[slice, slice, Indices]]:
        """Rectangles of bounded size that cover the corridor: rows, columns, and the cells' numbers."""
        for top in range(0, len(self.first), _TILE_ROWS):
            rows, first, end = slice(top, min(top + _TILE_ROWS, len(self.first))), self.first[top], self.end[top]
            for left in range(first, end, _TILE_COLUMNS):
                right = min(left + _TILE_COLUMNS, end)
                yield rows, slice(left, right), self.offsets[rows, None] + np.arange(left - first, right - first)


Layout = tuple[Indices, Indices, Indices]  # For kernels: first, end and base, where cell (i, j) is `base[i] + j`.


def find_anchors(a: Floats, b: Floats) -> tuple[Indices, Indices]:
    """Rows of `a` and of `b`, both rising, whose squared cosines have about the largest sum."""
    if len(a) * len(b) <= _CELLS_COMPARED_WHOLE:
        corridor, cosines = Corridor(np.zeros(len(a), np.int64), np.full(len(a), len(b))), (a @ b.T).reshape(-1)
    else:
        rows, columns = find_anchors(_pooled(a), _pooled(b))
        corridor = Corridor.around(rows * _POOL, columns * _POOL, (len(a), len(b)))
        cosines = np.empty(corridor.offsets[-1], np.float32)
        for tile_rows, tile_columns, cells in corridor.tiles():
            cosines[cells] = a[tile_rows] @ b[tile_columns].T
    return _best_chain(cosines, corridor.arrays)


def _pooled(vectors: Floats) -> Floats:
    pooled = vectors[::_POOL].copy()
    for shift in range(1, _POOL):
        pooled[: len(vectors[shift::_POOL])] += vectors[shift::_POOL]
    return unit_rows(pooled - pooled.sum(axis=0) / (len(pooled) + 10))


@kernel
def _best_chain(cosines: Floats, layout: Layout) -> tuple[Indices, Indices]:
    first, end, base = layout
    # For each number of columns, the best chain within them: its sum, and its last cell.
    sums, lasts = np.zeros(end[-1] + 1), np.full(end[-1] + 1, -1)
    before = np.empty(len(cosines), np.int64)
    for i in range(len(first)):
        if i:
            sums[end[i - 1] : end[i] + 1], lasts[end[i - 1] : end[i] + 1] = sums[end[i - 1]], lasts[end[i - 1]]
        diagonal, diagonal_last = sums[first[i]], lasts[first[i]]
        for j in range(first[i], end[i]):
            cell = base[i] + j
            extended, before[cell] = diagonal + max(cosines[cell], 0.0) ** 2, diagonal_last
            diagonal, diagonal_last = sums[j + 1], lasts[j + 1]
            if sums[j] > sums[j + 1]:
                sums[j + 1], lasts[j + 1] = sums[j], lasts[j]
            if extended > sums[j + 1]:
                sums[j + 1], lasts[j + 1] = extended, cell

    rows, columns = np.empty(len(first), np.int64), np.empty(len(first), np.int64)
    cell, i, place = lasts[-1], len(first) - 1, len(first)
    while cell >= 0:
        while cell < base[i] + first[i]:
            i -= 1
        place -= 1
        rows[place], columns[place], cell = i, cell - base[i], before[cell]
    return rows[place:], columns[place:]
