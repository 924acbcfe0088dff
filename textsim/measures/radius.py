"""The spectral radius: ρ(R(E(t)ᵀE(u))) / sqrt(ρ(R(E(t)ᵀE(t))) · ρ(R(E(u)ᵀE(u)))).

The shorter text is padded with its unit centroid, and the columns are permuted for the largest trace. The
denominator is that of the padded texts too: otherwise padding alone would make a very short text the best match.

For n words against m < n, the padded matrix has only m + 1 distinct columns: it is G·S, with G of shape
n × (m + 1) and S picking a column for each word. S·G has the same radius and is only (m + 1) × (m + 1), so a long
answer costs little.
"""

from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from textsim.errors import InputError
from textsim.kernels.arrays import Doubles, Floats, Indices, checked_pairs, read_only, unit_rows
from textsim.kernels.compiled import kernel
from textsim.kernels.products import dot_products, fill_products
from textsim.measures.base import Blend, Measure
from textsim.measures.dense import Centroid
from textsim.measures.spectral import MAX_WORDS, Matrices
from textsim.text.texts import Texts

MAX_SHORTER_WORDS = 2_000  # Finding the permutation takes cubic time.
_TOLERANCE = 1e-6
_MAX_STEPS = 200


class _Text:
    """A text's entries, the vector to pad it with, and the root of its own radius."""

    def __init__(self, vectors: Floats, rows: Indices, scales: Floats, centroid: Floats, root: float) -> None:
        self.arrays, self.length = (vectors, rows, scales, centroid), len(rows)
        self._roots = {self.length: root}

    def root(self, length: int) -> float:
        """When padded to `length`. The c copies of the centroid act as one row times √c."""
        if length not in self._roots:
            scales = np.append(self.arrays[2], np.sqrt(length - self.length))
            self._roots[length] = _largest_eigenvalue(self._cosines * scales * scales[:, None]) ** 0.5
        return self._roots[length]

    @cached_property
    def _cosines(self) -> Floats:
        vectors, rows, _, centroid = self.arrays
        own = np.vstack([vectors[rows], centroid])
        return np.maximum(dot_products(own, own), 0)


class _Padded:
    def __init__(self, texts: Texts) -> None:
        self.roots = Matrices(texts).roots  # For a symmetric matrix, radius and norm agree.
        self.vectors, self.centroids = read_only(texts.vectors), read_only(unit_rows(Centroid().embed(texts)))
        # Sorted, so that where permutations tie, the order of the words does not choose among them.
        owners = texts.owners()
        order = np.lexsort((texts.weights, texts.rows, owners))
        order = order[texts.weights[order] > 0]
        self.rows, self.scales = texts.rows[order], np.sqrt(texts.weights[order])
        self.offsets = np.searchsorted(owners[order], np.arange(len(texts) + 1))

    def __len__(self) -> int:
        return len(self.roots)

    def text(self, number: int) -> _Text:
        entries = slice(self.offsets[number], self.offsets[number + 1])
        centroid = self.centroids[number : number + 1]
        return _Text(self.vectors, self.rows[entries], self.scales[entries], centroid, float(self.roots[number]))


class SpectralRadius(Measure[_Padded]):
    def prepare(self, texts: Texts) -> _Padded:
        return _Padded(texts)

    def all_pairs(self, a: _Padded, b: _Padded) -> Floats:
        scores = np.empty((len(a), len(b)), np.float32)
        others = [b.text(number) for number in range(len(b))]
        for number, row in enumerate(scores):
            text = a.text(number)
            row[:] = [_score(text, other) for other in others]
        return scores

    def pairs(self, a: _Padded, b: _Padded, a_texts: Indices, b_texts: Indices) -> Floats:
        a_texts, b_texts = checked_pairs(a_texts, len(a), b_texts, len(b))
        scores = (_score(a.text(one), b.text(other)) for one, other in zip(a_texts, b_texts, strict=True))
        return np.fromiter(scores, np.float32, len(a_texts))


def radius_and_centroid() -> Blend:
    return Blend((0.5, SpectralRadius()), (0.5, Centroid()))


def _score(longer: _Text, shorter: _Text) -> float:
    if longer.length < shorter.length:
        longer, shorter = shorter, longer
    if not shorter.length:
        return np.nan
    if shorter.length > MAX_SHORTER_WORDS or shorter.length * longer.length > MAX_SHORTER_WORDS * MAX_WORDS:
        raise InputError(
            f"texts of {longer.length:,} and {shorter.length:,} words are too long for the spectral radius: "
            "use the measure sentence-spectral-radius"
        )
    gains, padding = _gains(*longer.arrays, *shorter.arrays)
    radius = _largest_eigenvalue(_reduced(gains, padding, linear_sum_assignment(gains, maximize=True)[1]))
    return radius / (longer.root(longer.length) * shorter.root(longer.length))


def _largest_eigenvalue(square: Doubles) -> float:
    radius = _perron_root(square)
    return radius if radius >= 0 else float(np.abs(np.linalg.eigvals(square)).max())


@kernel
def _gains(
    vectors: Floats,
    rows: Indices,
    scales: Floats,
    _: Floats,
    short_vectors: Floats,
    short_rows: Indices,
    short_scales: Floats,
    centroid: Floats,
) -> tuple[Doubles, Doubles]:
    """What a word of the longer text adds to the trace with the padding, and with each other word beyond that."""
    m, n = len(short_rows), len(rows)
    cosines = np.empty((m + 1) * n, np.float32)
    fill_products(short_vectors, short_rows, vectors, rows, cosines, n, False)
    fill_products(centroid, np.zeros(1, np.int64), vectors, rows, cosines[m * n :], n, False)
    gains, padding = np.empty((m, n)), np.empty(n)
    for j in range(n):
        padding[j] = max(cosines[m * n + j], 0) * scales[j]
    for i in range(m):
        for j in range(n):
            gains[i, j] = max(cosines[i * n + j], 0) * scales[j] * short_scales[i] - padding[j]
    return gains, padding


@kernel
def _reduced(gains: Doubles, padding: Doubles, partners: Indices) -> Doubles:
    """S·G: a row for the partner of each word of the shorter text, and one for all other words together."""
    m, n = gains.shape
    size = min(m + 1, n)
    targets = np.full(n, m)
    for i in range(m):
        targets[partners[i]] = i
    square = np.zeros((size, size))
    for j in range(n):
        for i in range(size):
            square[targets[j], i] += max(padding[j] + (gains[i, j] if i < m else 0.0), 0.0)
    return square


@kernel
def _perron_root(square: Doubles) -> float:
    """The radius of a non-negative matrix lies between the least and the largest (Ax)ᵢ / xᵢ. -1 if they stay apart."""
    size = len(square)
    x, image = np.ones(size), np.empty(size)
    for _ in range(_MAX_STEPS):
        low, high = np.inf, 0.0
        for i in range(size):
            value = 0.0
            for j in range(size):
                value += square[i, j] * x[j]
            image[i] = value
            if value > 0:  # A row of zeros takes no part in any cycle, and its x stays 0.
                low, high = min(low, value / x[i]), max(high, value / x[i])
            elif x[i] > 0:
                low = -np.inf
        if high == 0:
            return 0.0
        if high - low <= _TOLERANCE * high:
            return (low + high) / 2
        for i in range(size):
            x[i] = image[i] / high
    return -1.0
