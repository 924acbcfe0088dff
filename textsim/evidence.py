"""The words that carry an assignment."""

from itertools import pairwise

import numpy as np

from textsim.arrays import Floats, Indices
from textsim.compiled import kernel
from textsim.texts import Texts

MAX_WORDS = 3
_MIN_SHARE = 0.3  # Of the strongest word's share.


def strongest_words(texts: Texts, entries: Indices, shares: Floats, offsets: Indices) -> list[list[str]]:
    """For each text its words with the largest shares, as written. `offsets` divides `entries` and `shares`."""
    ids, bounds = _strongest(texts.word_ids[texts.sources[entries]], shares, offsets)
    words, ends = list(map(texts.vocabulary.__getitem__, ids.tolist())), bounds.tolist()
    return [words[start:end] for start, end in pairwise(ends)]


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
