"""The largest singular value of many small non-negative matrices, by power iteration with an error bound."""

import numpy as np

from textsim.kernels.arrays import Floats, Indices
from textsim.kernels.compiled import kernel
from textsim.kernels.lanes import (
    WIDTH,
    divide,
    largest,
    load,
    load_first,
    maximum,
    multiply,
    multiply_add,
    prefetch,
    spread,
    store,
    total,
)
from textsim.kernels.products import fill_products, padded

TOLERANCE = 2e-6  # The relative error allowed in the square of the singular value.
_MAX_STEPS = 300
_ACCELERATED_STEPS = 40  # Later steps are plain power steps, which are slower but sure to converge.
_FLOOR = 1e-12  # Keeps the iterate positive, and its products clear of the slow subnormal numbers.


@kernel
def iterate(
    table: Floats, starts: Indices, scales: Floats, shift: int, width: int, x: Floats, z: Floats, left: Floats
) -> float:
    """‖A‖₂, or -1 if it does not converge. Row i of A is `scales[i] * table[starts[i] + shift :][:width]`.

    `width` is whole lanes. `left` receives a multiple of the top left singular vector; `x` and `z` are scratch.

    With B = AᵀA and x > 0, the Rayleigh quotient ρ is at most B's top eigenvalue λ. Iteration ends when one of
    two upper bounds meets it. Kato–Temple: λ ≤ ρ + ‖Bx − ρx‖² / (ρ − λ₂) for unit x, where λ₂ ≤ tr B − ρ; this is
    quick when one value dominates. Collatz–Wielandt: λ ≤ max (Bx)ⱼ / xⱼ, for any non-negative B.
    """
    count, zero = len(starts), spread(0.0)
    squares, mass = zero, zero
    for j in range(0, width, WIDTH):
        column_sums, column_squares = zero, zero
        for i in range(count):
            entries = multiply(spread(scales[i]), load(table, starts[i] + shift + j))
            column_squares = multiply_add(entries, entries, column_squares)
            column_sums = multiply_add(spread(scales[i]), entries, column_sums)
        store(z, j, column_sums)
        squares = multiply_add(spread(1.0), column_squares, squares)
        mass = multiply_add(column_sums, column_sums, mass)
    trace = total(squares)
    if trace < 1e-16:
        for i in range(count):
            left[i] = 0
        return 0.0

    shrink, second, last_residual = 1 / np.sqrt(total(mass)), 0.0, 0.0
    for step in range(_MAX_STEPS):
        mass = zero
        for j in range(0, width, WIDTH):
            part = multiply_add(spread(-second), load(x, j), load(z, j)) if second else load(z, j)
            part = maximum(multiply(part, spread(shrink)), spread(_FLOOR))
            store(x, j, part)
            mass = multiply_add(part, part, mass)

        image = 0.0  # ‖Ax‖², while z becomes Bx.
        if width <= 2 * WIDTH:  # The usual case: one pass, in registers. With one lane, x1 is zero and z1 is not read.
            x0, x1, z0, z1 = load(x, 0), load_first(x, WIDTH, width - WIDTH), zero, zero
            for i in range(count):
                start, scale = starts[i] + shift, scales[i]
                a0, a1 = load(table, start), load(table, start + width - WIDTH)
                left[i] = value = total(multiply_add(a0, x0, multiply(a1, x1))) * scale
                z0, z1 = multiply_add(spread(value * scale), a0, z0), multiply_add(spread(value * scale), a1, z1)
                image += value * value
            store(z, 0, z0)
            store(z, WIDTH, z1)
        else:
            for j in range(0, width, WIDTH):
                store(z, j, zero)
            for i in range(count):
                start, scale, sums = starts[i] + shift, scales[i], zero
                for j in range(0, width, WIDTH):
                    sums = multiply_add(load(table, start + j), load(x, j), sums)
                left[i] = value = total(sums) * scale
                for j in range(0, width, WIDTH):
                    store(z, j, multiply_add(spread(value * scale), load(table, start + j), load(z, j)))
                image += value * value
        squared_length = total(mass)
        rayleigh = image / squared_length

        residuals, ratios = zero, zero
        for j in range(0, width, WIDTH):
            sums = load(z, j)
            residual = multiply_add(spread(-rayleigh), load(x, j), sums)
            residuals = multiply_add(residual, residual, residuals)
            ratios = maximum(divide(sums, load(x, j)), ratios)
        slack, squared_residual = TOLERANCE * rayleigh, total(residuals) / squared_length
        if squared_residual < slack * (2 * rayleigh - trace) or largest(ratios) <= rayleigh + slack:
            return float(np.sqrt(rayleigh))
        # The residual shrinks by about λ₂ / λ a step, so every other step can take the second eigenvector out.
        second = (
            rayleigh * min(np.sqrt(squared_residual / last_residual), 0.9)
            if step % 2 and step < _ACCELERATED_STEPS
            else 0.0
        )
        shrink, last_residual = 1 / ((rayleigh - second) * np.sqrt(squared_length)), squared_residual
    return -1.0


@kernel
def _in_lapack(table: Floats, starts: Indices, scales: Floats, shift: int, width: int, left: Floats) -> float:
    """For the rare matrix whose top two singular values nearly coincide."""
    count = len(starts)
    matrix = np.empty((count, width), np.float64)
    for i in range(count):
        for j in range(width):
            matrix[i, j] = table[starts[i] + shift + j] * scales[i]
    vectors, values, _ = np.linalg.svd(matrix, full_matrices=False)
    for i in range(count):
        left[i] = abs(vectors[i, 0])
    return float(values[0])


@kernel
def _entry_sum(table: Floats, starts: Indices, scales: Floats, shift: int, width: int) -> float:
    """The L₁,₁ norm of the same matrix."""
    result = 0.0
    for i in range(len(starts)):
        sums = spread(0.0)
        for j in range(0, width, WIDTH):
            sums = multiply_add(spread(scales[i]), load(table, starts[i] + shift + j), sums)
        result += total(sums)
    return result


@kernel
def table_norms(
    table: Floats,
    starts: Indices,
    scales: Floats,
    offsets: Indices,
    columns: Indices,
    chosen: Indices,
    summed: bool,
    norms: Floats,
    left: Floats,
) -> None:
    """norms[t, u], from a table that holds each word's rectified cosines to the words of every text u.

    Text u has the columns `columns[u]:columns[u + 1]`. Where `chosen[t]` is not negative, only that u is scored.
    With `summed`, the norm is L₁,₁.
    """
    x, z = _scratch(columns[-1]), _scratch(columns[-1])
    for t in range(len(offsets) - 1):
        first, end = offsets[t], offsets[t + 1]
        own_starts, own_scales, own_left = starts[first:end], scales[first:end], left[first:end]
        first_u, end_u = (0, len(columns) - 1) if chosen[t] < 0 else (chosen[t], min(chosen[t] + 1, len(columns) - 1))
        for u in range(first_u, end_u):
            shift, width = columns[u], columns[u + 1] - columns[u]
            if summed:
                norms[t, u] = _entry_sum(table, own_starts, own_scales, shift, width)
            else:
                norms[t, u] = iterate(table, own_starts, own_scales, shift, width, x, z, own_left)
        for u in range(first_u, end_u):
            if norms[t, u] < 0:
                shift, width = columns[u], columns[u + 1] - columns[u]
                norms[t, u] = _in_lapack(table, own_starts, own_scales, shift, width, own_left)


@kernel
def _scratch(size: int) -> Floats:
    """At least two whole lanes, starting at a cache line."""
    space = np.empty(size + 3 * WIDTH, np.float32)
    return space[WIDTH - np.int64(space.ctypes.data) // 4 % WIDTH :]


Side = tuple[Floats, Indices, Floats, Indices]  # Vectors, rows, scales and offsets.


@kernel
def pair_norms(a: Side, b: Side, a_texts: Indices, b_texts: Indices, same: bool, summed: bool, lefts: Floats) -> Floats:
    """‖R(E(t)ᵀE(u))‖₂ for each pair of texts, or with `summed` the L₁,₁ norm. `same` promises that each t is its u.

    `lefts` has a place for each row of `a`, and receives the left singular vectors.
    """
    a_vectors, a_rows, a_scales, a_offsets = a
    b_vectors, b_rows, b_scales, b_offsets = b
    most_cells = most_rows = most_columns = 0
    for pair in range(len(a_texts)):
        count = a_offsets[a_texts[pair] + 1] - a_offsets[a_texts[pair]]
        width = padded(b_offsets[b_texts[pair] + 1] - b_offsets[b_texts[pair]])
        most_cells = max(most_cells, count * width)
        most_rows, most_columns = max(most_rows, count), max(most_columns, width)
    table, starts = _scratch(most_cells), np.empty(most_rows, np.int64)
    x, z = _scratch(most_columns), _scratch(most_columns)

    shift = len(starts) * 0  # A literal 0 would have the callees compiled a second time.
    norms = np.empty(len(a_texts), np.float32)
    for pair in range(len(a_texts)):
        first, end = a_offsets[a_texts[pair]], a_offsets[a_texts[pair] + 1]
        b_first, b_end = b_offsets[b_texts[pair]], b_offsets[b_texts[pair] + 1]
        count, width = end - first, padded(b_end - b_first)
        # The next text's vectors are prefetched, because waiting for memory takes as long as the products.
        following = a_texts[min(pair + 1, len(a_texts) - 1)]
        for row in a_rows[a_offsets[following] : a_offsets[following + 1]]:
            for k in range(row * a_vectors.shape[1], (row + 1) * a_vectors.shape[1], WIDTH):
                prefetch(a_vectors, k)
        fill_products(a_vectors, a_rows[first:end], b_vectors, b_rows[b_first:b_end], table, width, same)
        for i in range(count):
            starts[i] = i * width
            for j in range(0, width, WIDTH):
                known = b_end - b_first - j
                rectified = maximum(load_first(table, i * width + j, known), spread(0.0))
                store(table, i * width + j, multiply(rectified, load_first(b_scales, b_first + j, known)))
        own_starts, own_scales, left = starts[:count], a_scales[first:end], lefts[first:end]
        if summed:
            norms[pair] = _entry_sum(table, own_starts, own_scales, shift, width)
        else:
            norm = iterate(table, own_starts, own_scales, shift, width, x, z, left)
            norms[pair] = norm if norm >= 0 else _in_lapack(table, own_starts, own_scales, shift, width, left)
    return norms
