"""Explicit Semantic Analysis: the cosine of two texts in a space with an axis for each document of a corpus."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from textsim.kernels.arrays import Floats, Indices
from textsim.measures.base import Measure
from textsim.text.counts import count_words
from textsim.text.texts import Texts
from textsim.vectors.esa import tfidf_matrix
from textsim.vectors.models import Models

_TEXTS_AT_ONCE = 500
_OTHERS_AT_ONCE = 128


class Esa(Measure[csr_array]):
    """A prepared text is a row of word weights, scaled so that its concept vector has length 1.

    Concept vectors are a hundred times as large, so they exist only for a few texts at a time.
    """

    def __init__(self, models: Models) -> None:
        self._index = models.esa

    def prepare(self, texts: Texts) -> csr_array:
        words = tfidf_matrix(count_words(texts), self._index.keys, self._index.idf)
        squares = np.zeros(len(texts), np.float32)
        for part in _parts(len(texts), _TEXTS_AT_ONCE):
            concepts = words[part] @ self._index.concepts
            concepts.data **= 2
            squares[part] = concepts.sum(axis=1)
        words.data /= np.repeat(np.sqrt(squares), np.diff(words.indptr))
        return words

    def all_pairs(self, a: csr_array, b: csr_array) -> Floats:
        scores = np.empty((a.shape[0], b.shape[0]), np.float32)
        distinct, columns = np.unique(a.indices, return_inverse=True)
        own_words = csr_array((a.data, columns, a.indptr), (a.shape[0], len(distinct)))
        own_concepts = self._index.concepts[distinct]
        for part in _parts(b.shape[0], _OTHERS_AT_ONCE):
            scores[:, part] = own_words @ (own_concepts @ (b[part] @ self._index.concepts).T).toarray()
        scores[_empty(a)] = scores[:, _empty(b)] = np.nan
        return scores

    def pairs(self, a: csr_array, b: csr_array, a_texts: Indices, b_texts: Indices) -> Floats:
        scores = np.empty(len(a_texts), np.float32)
        for part in _parts(len(scores), _TEXTS_AT_ONCE):
            one, other = a[a_texts[part]] @ self._index.concepts, b[b_texts[part]] @ self._index.concepts
            scores[part] = one.multiply(other).sum(axis=1)
        scores[_empty(a)[a_texts] | _empty(b)[b_texts]] = np.nan
        return scores


def _parts(count: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def _empty(texts: csr_array) -> np.ndarray:
    return np.asarray(np.diff(texts.indptr) == 0)
