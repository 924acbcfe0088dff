"""Numbers for words. Texts are split and looked up in one compiled pass, so only a new word becomes a string."""

import secrets
from collections.abc import Sequence

import numpy as np

from textsim.arrays import Indices
from textsim.compiled import kernel
from textsim.words import code_points, letter_table


class Vocabulary:
    """`words` lists the words in the order in which they were first seen.

    A word is known by a 64-bit hash. Its seed is random, so that nobody can write two words that collide.
    """

    def __init__(self) -> None:
        self.words: list[str] = []
        self.letters = 0
        self._seed = secrets.randbits(63)
        self._table = np.zeros((1024, 2), np.int64)  # Hash and number. Open addressing; hash 0 marks a free slot.

    def number(self, strings: Sequence[str]) -> tuple[Indices, Indices]:
        """The numbers of all words of all strings, and the offsets at which each string's words start and end."""
        codes, bounds = code_points(strings)
        ids, offsets, new, self._table = _number(
            codes, bounds, letter_table(False), self._table, len(self.words), self._seed
        )
        self.words += new.tobytes().decode("utf-32-le").split()
        self.letters += len(new)
        return ids, offsets


@kernel
def _number(
    codes: np.ndarray, bounds: Indices, is_letter: np.ndarray, table: Indices, count: int, seed: int
) -> tuple[Indices, Indices, np.ndarray, Indices]:
    """Also returns the new words, each after a space, and the table, which may have grown."""
    ids, offsets = np.empty(len(codes) // 2, np.int64), np.zeros(len(bounds), np.int64)
    new, words, new_letters = np.empty(len(codes), np.uint32), 0, 0
    text = at = 0
    while text < len(bounds) - 1:
        if 2 * count >= len(table):  # Out here, because replacing an array slows the loop that does it.
            table = _doubled(table)
        end = bounds[text + 1]
        while at < end and 2 * count < len(table):
            start, state = at, np.uint64(seed)
            while at < end and is_letter[codes[np.uint64(at)]]:
                state = (state ^ codes[np.uint64(at)]) * np.uint64(0x9E3779B97F4A7C15)
                state ^= state >> np.uint64(32)
                at += 1
            if at > start:
                key = np.int64(state) | np.int64(1)
                slot = _slot(table, key)
                if not table[slot, 0]:
                    table[slot, 0], table[slot, 1] = key, count
                    count += 1
                    new[new_letters] = ord(" ")
                    for letter in range(start, at):
                        new[new_letters + 1 + letter - start] = codes[letter]
                    new_letters += 1 + at - start
                ids[words] = table[slot, 1]
                words += 1
            at += 1
        if at >= end:
            text, at = text + 1, end
            offsets[text] = words
    return ids[:words].copy(), offsets, new[:new_letters], table


@kernel
def _slot(table: Indices, key: np.int64) -> int:
    slot = (key >> 1) & (len(table) - 1)
    while table[slot, 0] and table[slot, 0] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot  # type: ignore[return-value]


@kernel
def _doubled(table: Indices) -> Indices:
    larger = np.zeros((2 * len(table), 2), np.int64)
    for old in range(len(table)):
        if table[old, 0]:
            slot = _slot(larger, table[old, 0])
            larger[slot, 0], larger[slot, 1] = table[old, 0], table[old, 1]
    return larger
