"""The index for Explicit Semantic Analysis: for each word, its tf-idf in the documents that it matters most to."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from more_itertools import constrained_batches
from scipy.sparse import csr_array, hstack

from textsim.errors import InputError
from textsim.kernels.arrays import Floats, Indices, offsets_of
from textsim.text.counts import Bags, count_words, document_frequencies, find_keys, inverse_frequency
from textsim.text.words import SplitTexts, Vocabulary
from textsim.vectors.archive import read_arrays, write_arrays

MAX_WORDS = 100_000
CONCEPTS_A_WORD = 100
_CHARACTERS_AT_ONCE = 4_000_000


class EsaIndex:
    """`concepts` has a row for each of the ascending word `keys`, and a column for each document."""

    def __init__(self, path: Path) -> None:
        arrays, self.hash = read_arrays(path, "esa", ("keys", "idf", "data", "indices", "indptr"))
        self.keys: Indices = arrays["keys"]
        self.idf: Floats = arrays["idf"]
        self.concepts = csr_array((arrays["data"], arrays["indices"], arrays["indptr"]))


def tfidf_matrix(counts: Bags, keys: Indices, idf: Floats) -> csr_array:
    """(1 + ln tf) × idf, with a row for each text and a column for each of `keys`."""
    columns = find_keys(keys, counts.keys)[counts.columns]
    known, texts = columns >= 0, len(counts.offsets) - 1
    values = (1 + np.log(counts.values[known])) * idf[columns[known]]
    offsets = offsets_of(np.bincount(counts.owners()[known], minlength=texts))
    parts = (values.astype(np.float32), columns[known].astype(np.int32), offsets.astype(np.int32))
    return csr_array(parts, (texts, len(keys)))


def build_index(documents: Iterable[str], path: Path, min_count: int) -> int:
    """Index the words that stand in at least `min_count` documents, in two passes. Returns their number."""
    keys, frequencies, count = document_frequencies(_batches(documents))
    usable = np.flatnonzero((frequencies >= min_count) & (frequencies < count))
    kept = np.sort(usable[np.argsort(-frequencies[usable], kind="stable")[:MAX_WORDS]])
    if not len(kept):
        raise InputError(f"no word stands in {min_count} documents but not in all: add text, or lower --min-count")
    keys, idf = keys[kept], inverse_frequency(count, frequencies[kept]).astype(np.float32)

    concepts = csr_array((len(keys), 0), dtype=np.float32)
    for texts in _batches(documents):
        weights = tfidf_matrix(count_words(texts), keys, idf)
        weights.data /= np.repeat(np.sqrt(weights.power(2).sum(axis=1)), np.diff(weights.indptr))
        concepts = _strongest(hstack([concepts, weights.T.tocsr()], format="csr"))
    parts = {"data": concepts.data, "indices": concepts.indices, "indptr": concepts.indptr}
    write_arrays(path, {"keys": keys, "idf": idf, **parts})
    return len(keys)


def _strongest(concepts: csr_array) -> csr_array:
    for start, end in pairwise(concepts.indptr.tolist()):
        if end - start > CONCEPTS_A_WORD:
            weights = concepts.data[start:end]
            weights[np.argsort(-weights, kind="stable")[CONCEPTS_A_WORD:]] = 0
    concepts.eliminate_zeros()
    return concepts


def _batches(documents: Iterable[str]) -> Iterator[SplitTexts]:
    batches = constrained_batches(documents, _CHARACTERS_AT_ONCE, get_len=lambda text: len(text) + 1, strict=False)
    return (Vocabulary().split(batch) for batch in batches)
