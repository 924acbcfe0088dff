"""Measures on the words themselves: set overlap, and angles and distances between count vectors."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from textsim.kernels.arrays import Doubles, Floats, Indices, checked_pairs, offsets_of
from textsim.kernels.compiled import kernel
from textsim.measures.base import Measure
from textsim.measures.idf import WeighsByIdf
from textsim.text.counts import Bags, count_words, find_keys
from textsim.text.texts import Texts

_SCORES_AT_ONCE = 2**16

Sparse = tuple[Indices, Doubles, Indices]  # Columns, values and offsets.


class _Weighed:
    def __init__(self, bags: Bags) -> None:
        self.bags = bags
        # NaN marks a text without words.
        self.sizes = np.where(np.diff(bags.offsets) > 0, bags.sums(bags.values), np.nan)

    @cached_property
    def by_word(self) -> Sparse:
        """For each word, the texts that have it."""
        order = np.argsort(self.bags.columns, kind="stable")
        counts = np.bincount(self.bags.columns, minlength=len(self.bags.keys))
        return self.bags.owners()[order], self.bags.values[order], offsets_of(counts)

    @cached_property
    def by_key(self) -> Sparse:
        return self.bags.keys[self.bags.columns], self.bags.values, self.bags.offsets


class _BagMeasure(Measure[_Weighed]):
    """A function of the sum of each text's values, and of a sum over the words that two texts share."""

    _sums_minima = False  # Whether a shared word adds the smaller of its two values, and not their product.

    def _counts(self, texts: Texts) -> Bags:
        return count_words(texts)

    @abstractmethod
    def _values(self, counts: Bags) -> Doubles: ...

    def _score(self, shared: Doubles, a_sizes: Doubles, b_sizes: Doubles) -> Doubles:
        return shared

    def prepare(self, texts: Texts) -> _Weighed:
        counts = self._counts(texts)
        return _Weighed(counts._replace(values=self._values(counts)))

    def all_pairs(self, a: _Weighed, b: _Weighed) -> Floats:
        scores = np.empty((len(a.sizes), len(b.sizes)), np.float32)
        columns = find_keys(b.bags.keys, a.bags.keys)[a.bags.columns]
        step = max(1, _SCORES_AT_ONCE // max(len(b.sizes), 1))
        for start in range(0, len(scores), step):
            rows = (columns, a.bags.values, a.bags.offsets[start : start + step + 1])
            shared = _shared_by_all(rows, b.by_word, len(b.sizes), self._sums_minima)
            scores[start : start + step] = self._score(shared, a.sizes[start : start + step, None], b.sizes)
        scores[np.isnan(a.sizes)] = scores[:, np.isnan(b.sizes)] = np.nan
        return scores

    def pairs(self, a: _Weighed, b: _Weighed, a_texts: Indices, b_texts: Indices) -> Floats:
        a_texts, b_texts = checked_pairs(a_texts, len(a.sizes), b_texts, len(b.sizes))
        shared = _shared_by_pairs(a.by_key, b.by_key, a_texts, b_texts, self._sums_minima)
        a_sizes, b_sizes = a.sizes[a_texts], b.sizes[b_texts]
        return np.where(np.isnan(a_sizes + b_sizes), np.nan, self._score(shared, a_sizes, b_sizes)).astype(np.float32)


class Overlap(_BagMeasure):
    """|A ∩ B|, of distinct words."""

    def _values(self, counts: Bags) -> Doubles:
        return np.ones_like(counts.values)


class Jaccard(Overlap):
    """|A ∩ B| / |A ∪ B|"""

    def _score(self, shared: Doubles, a_sizes: Doubles, b_sizes: Doubles) -> Doubles:
        return shared / (a_sizes + b_sizes - shared)


class Dice(Overlap):
    """2 |A ∩ B| / (|A| + |B|)"""

    def _score(self, shared: Doubles, a_sizes: Doubles, b_sizes: Doubles) -> Doubles:
        return 2 * shared / (a_sizes + b_sizes)


class Cosine(_BagMeasure):
    """The cosine of the count vectors."""

    def _values(self, counts: Bags) -> Doubles:
        return counts.values / np.sqrt(counts.sums(counts.values**2))[counts.owners()]


class Tfidf(WeighsByIdf[_Weighed], Cosine):
    """The cosine of the vectors of tf × log(N / df)."""

    def _values(self, counts: Bags) -> Doubles:
        return super()._values(counts._replace(values=counts.values * self.idf(counts.keys)[counts.columns]))


class Euclidean(Cosine):
    """−‖a − b‖₂, for count vectors of length 1."""

    is_distance = True

    def _score(self, shared: Doubles, a_sizes: Doubles, b_sizes: Doubles) -> Doubles:
        # Rounded, so that equal texts are at exactly 0.
        return 0 - np.sqrt(np.round(2 - 2 * shared, 12))


class Manhattan(Cosine):
    """−‖a − b‖₁, for count vectors of length 1."""

    is_distance = True
    _sums_minima = True

    def _score(self, shared: Doubles, a_sizes: Doubles, b_sizes: Doubles) -> Doubles:
        return 2 * shared - (a_sizes + b_sizes)


@kernel
def _shared_by_all(a: Sparse, by_word: Sparse, b_count: int, minima: bool) -> Doubles:
    (columns, values, offsets), (b_texts, b_values, b_offsets) = a, by_word
    shared = np.zeros((len(offsets) - 1, b_count))
    for text in range(len(offsets) - 1):
        for entry in range(offsets[text], offsets[text + 1]):
            column, value = columns[entry], values[entry]
            if column >= 0:
                for other in range(b_offsets[column], b_offsets[column + 1]):
                    shared[text, b_texts[other]] += min(value, b_values[other]) if minima else value * b_values[other]
    return shared


@kernel
def _shared_by_pairs(a: Sparse, b: Sparse, a_texts: Indices, b_texts: Indices, minima: bool) -> Doubles:
    (a_keys, a_values, a_offsets), (b_keys, b_values, b_offsets) = a, b
    shared = np.zeros(len(a_texts))
    for pair in range(len(a_texts)):
        j, end = b_offsets[b_texts[pair]], b_offsets[b_texts[pair] + 1]
        for i in range(a_offsets[a_texts[pair]], a_offsets[a_texts[pair] + 1]):
            while j < end and b_keys[j] < a_keys[i]:
                j += 1
            if j < end and b_keys[j] == a_keys[i]:
                shared[pair] += min(a_values[i], b_values[j]) if minima else a_values[i] * b_values[j]
    return shared
