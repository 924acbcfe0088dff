"""What the default preset knows about single words, and how near each is to the keywords of each milieu."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array

from textsim.kernels.arrays import Floats, read_only, unit_rows
from textsim.kernels.products import dot_products, weighted_sums
from textsim.lexicons.informal import InformalLexicon
from textsim.text.ngrams import ngram_rows

_CHANCE_OVERLAP = 0.05  # Unrelated words share about this much of their n-grams.
# Spelling counts for more where the vector is poor or missing, as for dialect.
_TRUST_COMMON, _TRUST_RARE, _TRUST_UNKNOWN = 0.4, 1.0, 2.0
_RARE_RANK = 30_000


class Words:
    """Words, each with a unit vector (zero if it has none), a weight and a unit row of n-grams."""

    def __init__(self, words: Sequence[str], lexicon: InformalLexicon, buckets: int) -> None:
        texts = lexicon.read(words)
        spellings = lexicon.speller.read(words)
        self.keys = [key for key, _ in spellings]
        self.vectors = read_only(unit_rows(weighted_sums(texts.vectors, texts.rows, texts.weights, texts.offsets)))
        self.ngrams = ngram_rows(self.keys, buckets)
        weights = np.bincount(texts.owners(), texts.weights, len(words)).astype(np.float32)
        self.has_vector = weights > 0
        self.weights: Floats = np.where(np.diff(texts.offsets) > 0, weights, np.float32(1))
        ranks = np.array([rank for _, rank in spellings], np.float32)
        known = _TRUST_COMMON + (_TRUST_RARE - _TRUST_COMMON) * ranks / (ranks + _RARE_RANK)
        self.trust_in_spelling = np.where(ranks < 0, np.float32(_TRUST_UNKNOWN), known)


class Keywords:
    """The words of each milieu's keywords."""

    def __init__(self, keyword_lists: Iterable[Sequence[str]], lexicon: InformalLexicon, buckets: int) -> None:
        self._vectors: list[Floats] = []
        self._ngrams: list[csr_array] = []
        self._scales: list[np.float32] = []
        for keywords in keyword_lists:
            distinct = {lexicon.key(word): word for word in lexicon.split(keywords)[0]}
            words = Words([word for key, word in distinct.items() if not lexicon.ignores(key)], lexicon, buckets)
            self._vectors.append(words.vectors)
            self._ngrams.append(words.ngrams.T.tocsr())
            # Ten near-synonyms should not make a milieu ten times as near.
            crowding = _fourth_powers(dot_products(words.vectors, words.vectors)).sum(axis=1)[words.has_vector].mean()
            self._scales.append(np.float32(crowding ** (-1 / 8)))

    def nearness(self, words: Words) -> Floats:
        """[words, milieus]: the 4-norm of the rectified cosines to the keywords, which is a soft maximum."""
        sums = [_fourth_powers(dot_products(words.vectors, vectors)).sum(axis=1) for vectors in self._vectors]
        return np.asarray(np.sqrt(np.sqrt(np.column_stack(sums))) * np.array(self._scales))

    def likeness(self, words: Words) -> Floats:
        """[words, milieus]: the largest cosine of n-grams with a keyword, beyond chance."""
        cosines = np.column_stack([(words.ngrams @ ngrams).toarray().max(axis=1) for ngrams in self._ngrams])
        return np.asarray(np.maximum(cosines - np.float32(_CHANCE_OVERLAP), 0))


def _fourth_powers(cosines: Floats) -> Floats:
    return np.square(np.square(np.maximum(cosines, 0)))
