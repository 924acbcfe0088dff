"""The hash table of a model's words, searched for many words at once. `store` has its layout."""

import numpy as np

from textsim.arrays import Indices
from textsim.compiled import kernel


@kernel
def find_ranks(keys: np.ndarray, hashes: Indices, slots: np.ndarray, starts: Indices, words: np.ndarray) -> Indices:
    """Each key's rank, or -1. `keys` are UTF-8, each followed by a line feed."""
    ranks, start = np.full(len(hashes), -1, np.int64), 0
    for number in range(len(hashes)):
        end, slot = start, hashes[number] & (len(slots) - 1)
        while keys[end] != ord("\n"):
            end += 1
        while ranks[number] < 0 and slots[slot] >= 0:
            rank, same = slots[slot], 0
            if starts[rank + 1] - starts[rank] == end - start:
                while start + same < end and words[starts[rank] + same] == keys[start + same]:
                    same += 1
                if start + same == end:
                    ranks[number] = rank
            slot = (slot + 1) & (len(slots) - 1)
        start = end + 1
    return ranks
