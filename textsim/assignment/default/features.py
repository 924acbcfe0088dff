"""What the default preset knows about single words, and how near each is to the keywords of each milieu."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from textsim.assignment.sampling import hashed
from textsim.kernels.arrays import Floats, offsets_of, owners_of, read_only, unit_rows
from textsim.kernels.products import dot_products, weighted_sums
from textsim.lexicons.informal import InformalLexicon
from textsim.text.ngrams import ngram_rows

_CHANCE_OVERLAP = 0.05  # Unrelated words share about this much of their n-grams.
# Spelling counts for more where the vector is poor or missing, as for dialect.
_TRUST_COMMON, _TRUST_RARE, _TRUST_UNKNOWN = 0.4, 1.0, 2.0
_RARE_RANK = 30_000
_CELLS_AT_ONCE = 2**21


class Words:
    """Words, each with a unit vector (zero if it has none), a weight and a unit row of n-grams."""

    def __init__(self, words: Sequence[str], lexicon: InformalLexicon, buckets: int) -> None:
        counts, rows, weights = lexicon.look_up_all(words)
        spellings = lexicon.spellings(words)
        self.keys = [key for key, _ in spellings]
        self.ranks = np.array([rank for _, rank in spellings], np.float32)
        self.vectors = read_only(unit_rows(weighted_sums(lexicon.matrix, rows, weights, offsets_of(counts))))
        # A phrase is spelt as its hash, so that it resembles itself and none of its words.
        self.ngrams = ngram_rows([str(hashed(key)) if " " in key else key for key in self.keys], buckets)
        sums = np.bincount(owners_of(counts), weights, len(words)).astype(np.float32)
        self.has_vector = sums > 0
        self.weights: Floats = np.where(counts > 0, sums, np.float32(1))
        known = _TRUST_COMMON + (_TRUST_RARE - _TRUST_COMMON) * self.ranks / (self.ranks + _RARE_RANK)
        self.trust_in_spelling = np.where(self.ranks < 0, np.float32(_TRUST_UNKNOWN), known)


class Signals(NamedTuple):
    """Each of shape [words, milieus]."""

    nearness: Floats  # The 4-norm of the rectified cosines to the keywords, which is a soft maximum.
    centroid: Floats  # The cosine to the mean of the keywords.
    likeness: Floats  # The largest cosine of n-grams with a keyword, beyond chance.


class Keywords:
    """The keywords of all milieus, one list after the other."""

    def __init__(self, keyword_lists: Sequence[Sequence[str]], lexicon: InformalLexicon, buckets: int) -> None:
        lists = [_words_of(keywords, lexicon) for keywords in keyword_lists]
        words = Words([word for own in lists for word in own], lexicon, buckets)
        self._starts = offsets_of([len(own) for own in lists])[:-1]
        self._ngrams: csr_array = words.ngrams.T.tocsr()
        # One word of a phrase matches only its share of it.
        self._vectors = (
            words.vectors * np.array([share for own in lists for share in own.values()], np.float32)[:, None]
        )
        self._centroids = unit_rows(np.add.reduceat(self._vectors, self._starts))
        # Ten near-synonyms should not make a milieu ten times as near.
        crowding = [
            _fourth_powers(dot_products(own, own)).sum() / max(own.any(axis=1).sum(), 1)
            for own in np.split(words.vectors, self._starts[1:])
        ]
        self._scales = np.maximum(np.array(crowding, np.float32), 1) ** (-1 / 8)
        self.words_at_once = max(_CELLS_AT_ONCE // len(self._vectors), 1)

    def signals(self, words: Words) -> Signals:
        powers = np.add.reduceat(_fourth_powers(dot_products(words.vectors, self._vectors)), self._starts, axis=1)
        overlaps = np.maximum.reduceat((words.ngrams @ self._ngrams).toarray(), self._starts, axis=1)
        return Signals(
            nearness=np.asarray(np.sqrt(np.sqrt(powers)) * self._scales, np.float32),
            centroid=dot_products(words.vectors, self._centroids),
            likeness=np.maximum(overlaps - np.float32(_CHANCE_OVERLAP), 0),
        )


def _words_of(keywords: Sequence[str], lexicon: InformalLexicon) -> dict[str, float]:
    """The distinct words and phrases that count, each with the share of it that one word can match."""
    texts, found = lexicon.read(keywords), {}
    for number, keyword in enumerate(keywords):
        for word in texts.words(number):
            if not lexicon.ignores(key := lexicon.key(word)):
                is_loose = " " in word and " " in keyword  # `Hip-Hop` is a phrase to us, but one word to its writer.
                found[key] = word, 1 / max(len(lexicon.phrase(word).parts), 1) if is_loose else 1.0
    return dict(found.values())


def _fourth_powers(cosines: Floats) -> Floats:
    powers = np.maximum(cosines, 0, out=cosines)
    return np.square(np.square(powers, out=powers), out=powers)
