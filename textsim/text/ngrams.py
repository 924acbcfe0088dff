"""Words as sets of character 3-, 4- and 5-grams, which match across dialects, endings and compounds."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from textsim.kernels.arrays import Indices, offsets_of
from textsim.kernels.compiled import kernel
from textsim.kernels.hashing import extend_hash

_SHORTEST, _LONGEST = 3, 5
_LETTERS = 60


def ngram_rows(words: Sequence[str], buckets: int) -> csr_array:
    """A unit row for each word, with its n-grams hashed into `buckets` columns."""
    padded = [f" {word[:_LETTERS]} ".encode() for word in words]
    columns, offsets = _hashed(b"".join(padded), offsets_of([len(word) for word in padded]), buckets)
    counts = np.diff(offsets)
    values = np.repeat((1 / np.sqrt(np.maximum(counts, 1))).astype(np.float32), counts)
    return csr_array((values, columns.astype(np.int32), offsets.astype(np.int32)), shape=(len(words), buckets))


@kernel
def _hashed(letters: bytes, bounds: Indices, buckets: int) -> tuple[Indices, Indices]:
    columns = np.empty(len(letters) * (_LONGEST - _SHORTEST + 1), np.int64)
    offsets, last_word = np.zeros(len(bounds), np.int64), np.full(buckets, -1, np.int32)
    count = 0
    for word in range(len(bounds) - 1):
        for size in range(_SHORTEST, _LONGEST + 1):
            for start in range(bounds[word], bounds[word + 1] - size + 1):
                column = extend_hash(size, letters, start, start + size) % buckets
                if last_word[column] != word:
                    last_word[column], columns[count] = word, column
                    count += 1
        offsets[word + 1] = count
    return columns[:count], offsets
