"""The spectral norm: sn(t, u) = ‖R(E(t)ᵀE(u))‖₂ / sqrt(‖R(E(t)ᵀE(t))‖₂ · ‖R(E(u)ᵀE(u))‖₂).

E(t) has a unit vector for each word of t, and R replaces negative entries by 0. The result is within 1e-5 of
LAPACK's. Where cosines are negative it can exceed 1.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from textsim.errors import InputError
from textsim.kernels.arrays import Floats, Indices, checked_pairs, indices, offsets_of, owners_of, ranges, read_only
from textsim.kernels.hashing import merge_repeats
from textsim.kernels.lanes import WIDTH
from textsim.kernels.power import pair_norms, table_norms
from textsim.kernels.products import dot_products
from textsim.kernels.rowcache import RowCache
from textsim.measures.base import Measure
from textsim.text.texts import Texts

MAX_WORDS = 10_000  # Distinct words in a text. Its matrix of cosines with itself then takes 400 MB.
_COLUMNS_AT_ONCE = 2048
_KEYWORDS_WORTH_A_TABLE = 400  # With more, a table of cosines to all of them costs more than one list for each text.
_CELLS_AT_ONCE = 4 * 2**20


class Matrices:
    """E(t) for each text. A word that stands c times is one row times √c, which leaves the norms as they are.

    With `summed`, the norm is the sum of all entries, and that row is multiplied by c.
    """

    def __init__(self, texts: Texts, *, summed: bool = False) -> None:
        rows = indices(texts.rows)
        self.entries, weights, self.offsets = merge_repeats(rows, read_only(texts.weights), indices(texts.offsets))
        if (longest := np.diff(self.offsets).max(initial=0)) > MAX_WORDS:
            raise InputError(
                f"a text has {longest:,} distinct words, and spectral measures take {MAX_WORDS:,}: "
                "use the measure sentence-spectral-norm"
            )
        self.vectors, self.rows, self.summed = texts.vectors, rows[self.entries], summed
        self.scales = weights if summed else np.sqrt(weights)
        self.side = (read_only(self.vectors), self.rows, self.scales, self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def roots(self) -> Floats:
        """sqrt(‖R(E(t)ᵀE(t))‖₂) for each text; NaN for one without a vector."""
        every = np.arange(len(self))
        norms = pair_norms(self.side, self.side, every, every, True, self.summed, np.empty_like(self.scales))
        return np.sqrt(np.where(norms > 0, norms, np.float32(np.nan)))

    @cached_property
    def blocks(self) -> list["_Block"]:
        widths = -(-np.diff(self.offsets) // WIDTH) * WIDTH
        spans = list(_spans(offsets_of(widths), _COLUMNS_AT_ONCE))
        return [_Block(self, span, widths[span], cached=len(spans) == 1) for span in spans]


class _Block:
    """Some texts side by side as the columns of a table, each padded to whole lanes."""

    def __init__(self, matrices: Matrices, texts: slice, widths: Indices, *, cached: bool) -> None:
        self.texts, self.columns = texts, offsets_of(widths)
        self.width = int(self.columns[-1])
        offsets = matrices.offsets[texts.start : texts.stop + 1]
        entries, places = slice(offsets[0], offsets[-1]), ranges(self.columns[:-1], np.diff(offsets))
        self._vectors = matrices.vectors
        self._rows, distinct_places = np.unique(matrices.rows[entries], return_inverse=True)
        self._sources, self._scales = np.zeros(self.width, np.int64), np.zeros(self.width, np.float32)
        self._sources[places], self._scales[places] = distinct_places, matrices.scales[entries]
        self._cache = RowCache(self.width, np.float32, megabytes=32 + self.width // 16) if cached else None

    def cosines(self, vectors: Floats, rows: Indices) -> tuple[Floats, Indices]:
        """A table of rectified, scaled cosines to the columns, and the place of each of `rows` in it."""

        def compute(distinct: Indices) -> Floats:
            products = dot_products(vectors, self._vectors, distinct, self._rows)
            table = np.maximum(products, 0, out=products).take(self._sources, axis=1)
            table *= self._scales
            return table

        if self._cache is not None:
            return self._cache.get(vectors, rows, compute)
        distinct, places = np.unique(rows, return_inverse=True)
        return compute(distinct), places


class SpectralNorm(Measure[Matrices]):
    def prepare(self, texts: Texts) -> Matrices:
        return Matrices(texts)

    def all_pairs(self, a: Matrices, b: Matrices) -> Floats:
        return _norms(a, b, np.full(len(a), -1))[0] / (a.roots[:, None] * b.roots)

    def pairs(self, a: Matrices, b: Matrices, a_texts: Indices, b_texts: Indices) -> Floats:
        a_texts, b_texts = checked_pairs(a_texts, len(a), b_texts, len(b))
        roots = a.roots[a_texts] * b.roots[b_texts]
        return pair_norms(a.side, b.side, a_texts, b_texts, False, a.summed, np.empty_like(a.scales)) / roots

    def explain(self, a: Matrices, b: Matrices, chosen: Indices) -> tuple[Floats, Floats]:
        """Each text's score against its `chosen` text of `b` (NaN for -1), and each row's share in that score.

        The shares are the squares of the top left singular vector. Share `k` belongs to entry `a.entries[k]`.
        """
        if b.offsets[-1] <= _KEYWORDS_WORTH_A_TABLE:
            table, left = _norms(a, b, np.where(chosen < 0, len(b), chosen))
            norms = table[np.arange(len(a)), chosen]
        else:
            norms, left, wanted = np.zeros(len(a), np.float32), np.zeros_like(a.scales), np.flatnonzero(chosen >= 0)
            norms[wanted] = pair_norms(a.side, b.side, wanted, chosen[wanted], False, a.summed, left)
        scores = norms / (a.roots * b.roots[chosen])
        owners, squares = owners_of(np.diff(a.offsets)), left * left
        sums = np.bincount(owners, squares, len(a)).astype(np.float32)
        return np.where(chosen < 0, np.float32(np.nan), scores), squares / np.maximum(sums, 1e-30)[owners]


class EntrySum(SpectralNorm):
    """The same formula with the L₁,₁ norm, the sum of all entries, in which small cosines add up."""

    def prepare(self, texts: Texts) -> Matrices:
        return Matrices(texts, summed=True)


def _norms(a: Matrices, b: Matrices, chosen: Indices) -> tuple[Floats, Floats]:
    """The numerators, worked out in tables of bounded size, and the left singular vectors of the last of them."""
    norms, left = np.zeros((len(a), len(b)), np.float32), np.zeros_like(a.scales)
    for block in b.blocks:
        if not block.width:
            continue
        shifted = chosen - block.texts.start
        wanted = np.where(chosen < 0, -1, np.where(shifted < 0, len(b), shifted))
        for texts in _spans(a.offsets, _CELLS_AT_ONCE // block.width):
            offsets = a.offsets[texts.start : texts.stop + 1]
            entries = slice(offsets[0], offsets[-1])
            table, places = block.cosines(a.vectors, a.rows[entries])
            part = np.zeros((len(offsets) - 1, len(block.columns) - 1), np.float32)
            rows = (places * block.width, a.scales[entries], offsets - offsets[0])
            table_norms(table.reshape(-1), *rows, block.columns, wanted[texts], a.summed, part, left[entries])
            norms[texts, block.texts] = part
    return norms, left


def _spans(offsets: Indices, size: int) -> Iterator[slice]:
    """Runs of texts with at most `size` items each; a longer text is a run of its own."""
    bounds = [0]
    while bounds[-1] < len(offsets) - 1:
        end = int(np.searchsorted(offsets, offsets[bounds[-1]] + size, side="right")) - 1
        bounds.append(max(end, bounds[-1] + 1))
    return (slice(start, end) for start, end in pairwise(bounds))
