"""The cosine of two texts' character n-grams, which match across dialects, endings and compounds."""

import numpy as np
from scipy.sparse import csr_array

from textsim.kernels.arrays import indices
from textsim.measures.bags import Cosine
from textsim.text.counts import Bags
from textsim.text.ngrams import ngram_rows
from textsim.text.texts import Texts
from textsim.text.words import folded

_BUCKETS = 2**18
_LEAST_WEIGHT = 0.15  # So that texts made of stop words can still be compared.


class Ngrams(Cosine):
    """A word counts as much as the lexicon says, and an unknown one in full."""

    def _counts(self, texts: Texts) -> Bags:
        distinct, places = np.unique(texts.word_ids, return_inverse=True)
        grams = ngram_rows([folded(texts.vocabulary[word_id]) for word_id in distinct.tolist()], _BUCKETS)
        keys, columns = np.unique(grams.indices, return_inverse=True)
        grams = csr_array((grams.data, columns, grams.indptr), (len(distinct), len(keys)))
        weights = np.where(texts.known(), np.sqrt(np.bincount(texts.sources, texts.weights, len(places))), 1)
        words = csr_array((np.maximum(weights, _LEAST_WEIGHT), places, texts.word_offsets), (len(texts), len(distinct)))
        sums = (words @ grams).tocsc().tocsr()  # Converting twice sorts each row's columns in linear time.
        return Bags(indices(keys), indices(sums.indices), sums.data, indices(sums.indptr))
