"""Word counts and inverse document frequencies. A word is known by a 64-bit key, whatever its case and umlauts."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from textsim.kernels.arrays import Doubles, Indices, flags, offsets_of, owners_of
from textsim.kernels.rowcache import RowCache
from textsim.text.words import SplitTexts, folded

_KEYS = RowCache(1, np.int64, megabytes=2)


class Bags(NamedTuple):
    """Text `t` has `values[e]` of the word `keys[columns[e]]`, for `e` in `offsets[t]:offsets[t + 1]`.

    Keys ascend, and so do the columns of a text.
    """

    keys: Indices
    columns: Indices
    values: Doubles
    offsets: Indices

    def owners(self) -> Indices:
        return owners_of(np.diff(self.offsets))

    def sums(self, values: Doubles) -> Doubles:
        """`values`, one for each entry, added up for each text."""
        return np.bincount(self.owners(), values, len(self.offsets) - 1).astype(np.float64)


def word_keys(texts: SplitTexts) -> tuple[Indices, Indices]:
    """The distinct keys in order, and each word's place among them."""

    def digests(word_ids: Indices) -> Indices:
        words = (folded(texts.vocabulary[word_id]).encode() for word_id in word_ids.tolist())
        joined = b"".join([blake2b(word, digest_size=8).digest() for word in words])
        return np.frombuffer(joined, "<i8")[:, None]

    present = np.flatnonzero(np.bincount(texts.word_ids) > 0)
    table, rows = _KEYS.get(texts.vocabulary, present, digests)
    keys, places = np.unique(table[rows, 0], return_inverse=True)
    place_of = np.zeros(present.max(initial=0) + 1, np.int64)
    place_of[present] = places
    return keys, place_of[texts.word_ids]


def count_words(texts: SplitTexts) -> Bags:
    keys, places = word_keys(texts)
    cells, counts = np.unique(texts.word_owners() * len(keys) + places, return_counts=True)
    owners, columns = np.divmod(cells, max(len(keys), 1))
    return Bags(keys, columns, counts.astype(np.float64), offsets_of(np.bincount(owners, minlength=len(texts))))


def find_keys(known: Indices, keys: Indices) -> Indices:
    """The place of each of `keys` in the ascending `known`, or -1."""
    if not len(known):
        return np.full(len(keys), -1)
    places = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return np.where(known[places] == keys, places, -1)


def document_frequencies(batches: Iterable[SplitTexts]) -> tuple[Indices, Indices, int]:
    """Ascending keys, in how many texts each stands, and the number of texts."""
    keys, frequencies, documents = np.zeros(0, np.int64), np.zeros(0, np.int64), 0
    for texts in batches:
        bags = count_words(texts)
        counts, places = np.bincount(bags.columns, minlength=len(bags.keys)), find_keys(keys, bags.keys)
        new = places < 0
        frequencies[places[~new]] += counts[~new]
        before = np.searchsorted(keys, bags.keys[new])
        keys, frequencies = np.insert(keys, before, bags.keys[new]), np.insert(frequencies, before, counts[new])
        documents += len(texts)
    return keys, frequencies, documents


def inverse_frequency(documents: int, frequencies: Indices) -> Doubles:
    """log₁₀(N / df)"""
    return np.log10(documents / frequencies)


class CommonWords:
    """Finds the words that at least `minimum` writers used, in one pass."""

    def __init__(self, minimum: int) -> None:
        self._minimum = minimum
        self._common: set[int] = set()
        self._writers: defaultdict[int, set[Hashable]] = defaultdict(set)  # Of the words that are not common yet.

    def add(self, texts: SplitTexts, writers: Sequence[Hashable]) -> None:
        bags = count_words(texts)
        rare = np.flatnonzero(~flags(map(self._common.__contains__, bags.keys.tolist()))[bags.columns])
        for key, text in zip(bags.keys[bags.columns[rare]].tolist(), bags.owners()[rare].tolist(), strict=True):
            if key not in self._common:
                self._writers[key].add(writers[text])
                if len(self._writers[key]) == self._minimum:
                    self._common.add(key)
                    del self._writers[key]

    def keys(self) -> Indices:
        return np.array(sorted(self._common), np.int64)
