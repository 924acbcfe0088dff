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
    """out[i * stride + j] = a[a_rows[i]] · b[b_rows[j]], in tiles of 4 × 4 that stay in registers."""
    size, last_i, last_j = a.shape[1], len(a_rows) - 1, len(b_rows) - 1
    zero = spread(0.0)
    for i0 in range(0, last_i + 1, 4):
        i1, i2, i3 = min(i0 + 1, last_i), min(i0 + 2, last_i), min(i0 + 3, last_i)
        a0, a1, a2, a3 = a_rows[i0] * size, a_rows[i1] * size, a_rows[i2] * size, a_rows[i3] * size
        for j0 in range(i0 if symmetric else 0, last_j + 1, 4):
            j1, j2, j3 = min(j0 + 1, last_j), min(j0 + 2, last_j), min(j0 + 3, last_j)
            b0, b1, b2, b3 = b_rows[j0] * size, b_rows[j1] * size, b_rows[j2] * size, b_rows[j3] * size
            s0 = s1 = s2 = s3 = (zero, zero, zero, zero)
            for k in range(0, size, WIDTH):
                left = size - k
                columns = (
                    load_first(b, b0 + k, left),
                    load_first(b, b1 + k, left),
                    load_first(b, b2 + k, left),
                    load_first(b, b3 + k, left),
                )
                s0 = _accumulate(load_first(a, a0 + k, left), columns, s0)
                s1 = _accumulate(load_first(a, a1 + k, left), columns, s1)
                s2 = _accumulate(load_first(a, a2 + k, left), columns, s2)
                s3 = _accumulate(load_first(a, a3 + k, left), columns, s3)
            for i, sums in ((i0, _totals(s0)), (i1, _totals(s1)), (i2, _totals(s2)), (i3, _totals(s3))):
                for j, product in ((j0, sums[0]), (j1, sums[1]), (j2, sums[2]), (j3, sums[3])):
                    out[np.uint64(i * stride + j)] = product
                    if symmetric:
                        out[np.uint64(j * stride + i)] = product


Four = tuple[object, object, object, object]


@kernel
def _accumulate(row: object, columns: Four, sums: Four) -> Four:
    return (
        multiply_add(row, columns[0], sums[0]),
        multiply_add(row, columns[1], sums[1]),
        multiply_add(row, columns[2], sums[2]),
        multiply_add(row, columns[3], sums[3]),
    )


@kernel
def _totals(sums: Four) -> tuple[float, float, float, float]:
    return total(sums[0]), total(sums[1]), total(sums[2]), total(sums[3])


@kernel
def _add_rows(table: Floats, rows: Indices, weights: Floats, offsets: Indices, sums: Floats) -> None:
    width = table.shape[1]
    for text in range(len(offsets) - 1):
        for entry in range(offsets[text], offsets[text + 1]):
            weight, source, target = spread(weights[entry]), rows[entry] * width, text * width
            for k in range(0, width, WIDTH):  # The last step overlaps the next text's sum, and adds zeros there.
                added = multiply_add(weight, load_first(table, source + k, width - k), load(sums, target + k))
                store(sums, target + k, added)
