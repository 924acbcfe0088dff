"""Character n-grams, hashed into short dense vectors. They match names, numbers, inflections and compounds."""

from collections.abc import Sequence

import numpy as np

from textsim.kernels.arrays import Floats, Indices, indices, unit_rows
from textsim.kernels.compiled import kernel
from textsim.text.ngrams import ngram_rows

_BUCKETS = 2**20


def idf(counts: np.ndarray, sentences: int) -> Floats:
    """The idf of what occurs in `counts` of the sentences, smoothed so that a short text has no common words."""
    return np.asarray(np.log((sentences + 10) / (counts + 0.5)), np.float32)


class Grams:
    """The n-grams of each word of a vocabulary."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        rows = ngram_rows(vocabulary, _BUCKETS)
        self._grams, self._offsets = indices(rows.indices), indices(rows.indptr)

    def of_words(self, size: int) -> Floats:
        every = np.arange(len(self._offsets))
        return unit_rows(_sketch(self._grams, self._offsets, every[:-1], every, np.ones(_BUCKETS, np.float32), size))

    def of_sentences(self, words: Indices, offsets: Indices, size: int) -> Floats:
        """Rows whose cosine is that of the sentences' tf-idf vectors, give or take `size ** -0.5`."""
        weights = idf(_count_sentences(self._grams, self._offsets, words, offsets), len(offsets) - 1)
        return unit_rows(_sketch(self._grams, self._offsets, words, offsets, weights, size))


@kernel
def _count_sentences(grams: Indices, gram_offsets: Indices, words: Indices, offsets: Indices) -> np.ndarray:
    counts, last_seen = np.zeros(_BUCKETS, np.int32), np.full(_BUCKETS, -1, np.int32)
    for sentence in range(len(offsets) - 1):
        for word in words[offsets[sentence] : offsets[sentence + 1]]:
            for gram in grams[gram_offsets[word] : gram_offsets[word + 1]]:
                counts[gram] += last_seen[gram] != sentence
                last_seen[gram] = sentence
    return counts


@kernel
def _sketch(
    grams: Indices, gram_offsets: Indices, words: Indices, offsets: Indices, weights: Floats, size: int
) -> Floats:
    """Each distinct n-gram of a sentence adds its weight to one column, with a sign that makes collisions cancel."""
    sketches, last_seen = np.zeros((len(offsets) - 1, size), np.float32), np.full(_BUCKETS, -1, np.int32)
    for sentence in range(len(offsets) - 1):
        for word in words[offsets[sentence] : offsets[sentence + 1]]:
            for gram in grams[gram_offsets[word] : gram_offsets[word + 1]]:
                if last_seen[gram] != sentence:
                    last_seen[gram] = sentence
                    sketches[sentence, (gram >> 1) % size] += weights[gram] if gram & 1 else -weights[gram]
    return sketches
