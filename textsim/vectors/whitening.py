"""Vectors with the directions that all words share damped, so that a cosine says more about the topic."""

from functools import cache

import numpy as np

from textsim.kernels.arrays import Floats
from textsim.vectors.store import WordVectors

_NAME = "whitened-1"  # Names the cached matrix: change it whenever the computation changes.
_POWER = 0.45  # Each axis is divided by its variance to this power; 0.5 would be full whitening.
_FUNCTION_WORDS = 200
_WORDS = 60_000
_PRIOR_WORDS = 1_000  # A small vocabulary says little about the language, so its vectors stay nearly as they are.


def whitened(vectors: WordVectors) -> Floats:
    """`vectors.matrix`, centred and whitened over running text as Zipf's law predicts it. Made once, then shared."""

    @cache
    def moments() -> tuple[Floats, Floats]:
        ranks = np.arange(min(_FUNCTION_WORDS, len(vectors) // 100), min(_WORDS, len(vectors)))
        ranks = ranks[[vectors.word(rank).isalpha() for rank in ranks.tolist()]]
        sample = vectors.matrix[vectors.rows[ranks]].astype(np.float64)
        shares = 1 / (ranks + 100)
        trust = len(ranks) / (len(ranks) + _PRIOR_WORDS)
        shares *= trust / max(shares.sum(), 1e-9)
        mean = shares @ sample
        sample -= mean
        prior = (1 - trust) / sample.shape[1] * np.eye(sample.shape[1])
        values, axes = np.linalg.eigh((sample.T * shares) @ sample + prior)
        return mean.astype(np.float32), ((axes * values**-_POWER) @ axes.T).astype(np.float32)

    return vectors.transformed(_NAME, lambda block: (block - moments()[0]) @ moments()[1])
