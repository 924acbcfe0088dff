"""Dot products and weighted sums of vectors. Unlike BLAS, these give the same bits in any batch."""

import numpy as np

from textsim.kernels.arrays import Floats, Indices, indices, read_only
from textsim.kernels.compiled import kernel
from textsim.kernels.lanes import WIDTH, load, load_first, multiply_add, spread, store, total


def dot_products(a: Floats, b: Floats, a_rows: Indices | None = None, b_rows: Indices | None = None) -> Floats:
    """`a[a_rows] @ b[b_rows].T`, by default of all rows."""
    if a.shape[1] != b.shape[1]:
        raise ValueError(f"vectors of {a.shape[1]} and of {b.shape[1]} dimensions cannot be compared")
    a_rows = np.arange(len(a)) if a_rows is None else indices(a_rows)
    b_rows = np.arange(len(b)) if b_rows is None else indices(b_rows)
    products = np.empty((len(a_rows), len(b_rows)), np.float32)
    fill_products(read_only(a), a_rows, read_only(b), b_rows, products.reshape(-1), len(b_rows), False)
    return products


def weighted_sums(table: Floats, rows: Indices, weights: Floats, offsets: Indices) -> Floats:
    """For each text, the sum of `weights[e] * table[rows[e]]` over its entries `e`."""
    width = table.shape[1]
    sums = np.zeros((len(offsets) - 1) * width + WIDTH, np.float32)
    _add_rows(read_only(table), indices(rows), read_only(weights), indices(offsets), sums)
    return sums[:-WIDTH].reshape(len(offsets) - 1, width)


@kernel
def padded(count: int) -> int:
    """`count` rounded up to whole lanes."""
    return (count + WIDTH - 1) // WIDTH * WIDTH


@kernel
def fill_products(
    a: Floats, a_rows: Indices, b: Floats, b_rows: Indices, out: Floats, stride: int, symmetric: bool
) -> None:
    """out[i * stride + j] = a[a_rows[i]] · b[b_rows[j]], in tiles of 3 × 2: the most that AVX2's registers hold."""
    size, last_i, last_j = a.shape[1], len(a_rows) - 1, len(b_rows) - 1
    whole, zero = size // WIDTH * WIDTH, spread(0.0)
    rest = size - whole
    for i0 in range(0, last_i + 1, 3):
        i1, i2 = min(i0 + 1, last_i), min(i0 + 2, last_i)
        a0, a1, a2 = a_rows[i0] * size, a_rows[i1] * size, a_rows[i2] * size
        for j0 in range(i0 if symmetric else 0, last_j + 1, 2):
            j1 = min(j0 + 1, last_j)
            b0, b1 = b_rows[j0] * size, b_rows[j1] * size
            s0 = s1 = s2 = (zero, zero)
            for k in range(0, whole, WIDTH):
                columns = load(b, b0 + k), load(b, b1 + k)
                s0 = _accumulate(load(a, a0 + k), columns, s0)
                s1 = _accumulate(load(a, a1 + k), columns, s1)
                s2 = _accumulate(load(a, a2 + k), columns, s2)
            columns = load_first(b, b0 + whole, rest), load_first(b, b1 + whole, rest)
            for i, start, sums in ((i0, a0, s0), (i1, a1, s1), (i2, a2, s2)):
                sums = _accumulate(load_first(a, start + whole, rest), columns, sums)
                for j, product in ((j0, total(sums[0])), (j1, total(sums[1]))):
                    out[np.uint64(i * stride + j)] = product
                    if symmetric:
                        out[np.uint64(j * stride + i)] = product


Two = tuple[object, object]


@kernel
def _accumulate(row: object, columns: Two, sums: Two) -> Two:
    return multiply_add(row, columns[0], sums[0]), multiply_add(row, columns[1], sums[1])


@kernel
def _add_rows(table: Floats, rows: Indices, weights: Floats, offsets: Indices, sums: Floats) -> None:
    width = table.shape[1]
    for text in range(len(offsets) - 1):
        for entry in range(offsets[text], offsets[text + 1]):
            weight, source, target = spread(weights[entry]), rows[entry] * width, text * width
            for k in range(0, width, WIDTH):  # The last step overlaps the next text's sum, and adds zeros there.
                added = multiply_add(weight, load_first(table, source + k, width - k), load(sums, target + k))
                store(sums, target + k, added)
