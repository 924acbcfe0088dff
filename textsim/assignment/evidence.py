"""The words that carry an assignment."""

from itertools import pairwise

import numpy as np

from textsim.kernels.arrays import Floats, Indices
from textsim.kernels.compiled import kernel
from textsim.measures.spectral import Matrices, SpectralNorm
from textsim.text.texts import Texts

MAX_WORDS = 3
_MIN_SHARE = 0.3  # A word with less than this part of the strongest word's share is left out.


def strongest_words(texts: Texts, shares: Floats) -> list[list[str]]:
    """For each text its words with the largest shares, as written. There is a share for each of `texts.word_ids`."""
    ids, bounds = _strongest(texts.word_ids, shares, texts.word_offsets)
    words, ends = list(map(texts.vocabulary.__getitem__, ids.tolist())), bounds.tolist()
    return [words[start:end] for start, end in pairwise(ends)]


def spectral_shares(texts: Texts, matrices: Matrices, keywords: Matrices, best: Indices) -> tuple[Floats, Floats]:
    """Each text's spectral norm with its `best` milieu, and each word's share in it by the top singular vector."""
    norms, shares = SpectralNorm().explain(matrices, keywords, best)
    return norms, np.bincount(texts.sources[matrices.entries], shares, len(texts.word_ids)).astype(np.float32)


@kernel
def _strongest(word_ids: Indices, shares: Floats, offsets: Indices) -> tuple[Indices, Indices]:
    ids, bounds = np.empty(MAX_WORDS * len(offsets), np.int64), np.zeros(len(offsets), np.int64)
    shares, count = shares.copy(), 0
    for text in range(len(offsets) - 1):
        floor = 0.0
        for _ in range(MAX_WORDS):
            top, top_share = -1, floor
            for entry in range(offsets[text], offsets[text + 1]):
                if shares[entry] > top_share:
                    top, top_share = entry, shares[entry]
            if top < 0:
                break
            floor, ids[count] = max(floor, _MIN_SHARE * top_share), word_ids[top]
            count += 1
            for entry in range(offsets[text], offsets[text + 1]):
                if word_ids[entry] == word_ids[top]:
                    shares[entry] = 0
        bounds[text + 1] = count
    return ids[:count], bounds
