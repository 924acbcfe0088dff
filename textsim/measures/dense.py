"""Measures that turn each text into one vector and take cosines."""

from abc import abstractmethod

import numpy as np

from textsim.kernels.arrays import Floats, Indices, unit_rows
from textsim.kernels.products import dot_products, weighted_sums
from textsim.measures.base import Measure
from textsim.measures.idf import WeighsByIdf
from textsim.text.counts import word_keys
from textsim.text.texts import Texts

_PAIRS_AT_ONCE = 1024


class DenseCosine(Measure[Floats]):
    """Prepared texts are unit rows, with NaN for a text whose vector is zero."""

    @abstractmethod
    def embed(self, texts: Texts) -> Floats: ...

    def prepare(self, texts: Texts) -> Floats:
        vectors = unit_rows(self.embed(texts))
        vectors[~vectors.any(axis=1)] = np.nan
        return vectors

    def all_pairs(self, a: Floats, b: Floats) -> Floats:
        return dot_products(a, b)

    def pairs(self, a: Floats, b: Floats, a_texts: Indices, b_texts: Indices) -> Floats:
        scores = np.empty(len(a_texts), np.float32)
        for start in range(0, len(scores), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            scores[part] = np.einsum("ij,ij->i", a[a_texts[part]], b[b_texts[part]])
        return scores


class Centroid(DenseCosine):
    """The cosine of the mean unit vectors: the paper's W2VC."""

    def embed(self, texts: Texts) -> Floats:
        return weighted_sums(texts.vectors, texts.rows, texts.weights, texts.offsets)


class TfidfCentroid(WeighsByIdf[Floats], DenseCosine):
    """The cosine of the means weighted by tf-idf: the paper's WW2VC."""

    def embed(self, texts: Texts) -> Floats:
        keys, places = word_keys(texts)
        weights = texts.weights * self.idf(keys).astype(np.float32)[places[texts.sources]]
        return weighted_sums(texts.vectors, texts.rows, weights, texts.offsets)
