"""Splitting text into words, which are runs of letters after NFC, and the forms in which words are compared."""

import re
import secrets
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from unicodedata import normalize

import numpy as np

from textsim.kernels.arrays import Indices, offsets_of
from textsim.kernels.compiled import kernel
from textsim.kernels.hashing import empty_table, find_slot, grown, mix, put

_ACCENTS = re.compile("[\u0300-\u036f]")
# Words are known by their hashes. The seed is random, so that nobody can write two words that collide.
_SEED = secrets.randbits(63)


@dataclass(frozen=True, kw_only=True, eq=False)
class SplitTexts:
    """A batch of texts as numbered words. Text `i` has the words `word_offsets[i]:word_offsets[i + 1]`."""

    vocabulary: list[str]  # Shared between batches, and only ever appended to.
    word_ids: Indices  # For each word, its place in `vocabulary`.
    word_offsets: Indices

    def __len__(self) -> int:
        return len(self.word_offsets) - 1

    def words(self, text: int) -> list[str]:
        ids = self.word_ids[self.word_offsets[text] : self.word_offsets[text + 1]]
        return [self.vocabulary[word_id] for word_id in ids.tolist()]


class Vocabulary:
    """Splits texts and numbers their words in one compiled pass, so that only a new word becomes a string.

    `words` lists the words in the order in which they were first seen. With `digits`, those count as letters.
    """

    def __init__(self, *, digits: bool = False) -> None:
        self.words: list[str] = []
        self.letters = 0
        self._is_letter = _letter_table(digits)
        self._table = empty_table(32)

    def split(self, strings: Sequence[str]) -> SplitTexts:
        strings = [normalize("NFC", string) for string in strings]
        codes = np.frombuffer(" ".join(["", *strings]).encode("utf-32-le", "surrogatepass"), np.uint32)
        bounds = offsets_of([len(string) + 1 for string in strings])
        ids, offsets, new, self._table = _number(codes, bounds, self._is_letter, self._table, len(self.words), _SEED)
        self.words += new.tobytes().decode("utf-32-le").split()
        self.letters += len(new)
        return SplitTexts(vocabulary=self.words, word_ids=ids, word_offsets=offsets)


def split_words(strings: Sequence[str], *, digits: bool = False) -> tuple[list[str], Indices]:
    """All words of all strings, and the offsets at which each string's words start and end."""
    texts = Vocabulary(digits=digits).split(strings)
    return list(map(texts.vocabulary.__getitem__, texts.word_ids.tolist())), texts.word_offsets


def words_of(string: str) -> list[str]:
    return split_words([string])[0]


def capitalised(word: str) -> str:
    return word[:1].upper() + word[1:]


def folded(word: str) -> str:
    """Lower case without umlauts, ß and accents: `WÜSTE` and `Wueste` both give `wueste`."""
    if word.isascii():
        return word.lower()
    word = word.casefold().replace("ä", "ae").replace("ö", "oe").replace("ü", "ue")
    return word if word.isascii() else _ACCENTS.sub("", normalize("NFD", word)).replace("œ", "oe").replace("æ", "ae")


@cache
def _letter_table(digits: bool) -> np.ndarray:
    """For each code point, whether it can be part of a word."""
    characters = np.arange(sys.maxunicode + 1, dtype=np.uint32).view("U1")
    return np.strings.isalpha(characters) | (digits and np.strings.isdecimal(characters))


@kernel
def _number(
    codes: np.ndarray, bounds: Indices, is_letter: np.ndarray, table: Indices, count: int, seed: int
) -> tuple[Indices, Indices, np.ndarray, Indices]:
    """The words' numbers, each text's offset in them, the new words (each after a space), and the table."""
    ids, offsets = np.empty(len(codes) // 2, np.int64), np.zeros(len(bounds), np.int64)
    new, words, new_letters = np.empty(len(codes), np.uint32), 0, 0
    text = at = 0
    while text < len(bounds) - 1:
        if 2 * count >= len(table):  # The inner loop is much faster if it never replaces the table.
            table = grown(table)
        end = bounds[text + 1]
        while at < end and 2 * count < len(table):
            start, state = at, seed
            while at < end and is_letter[codes[np.uint64(at)]]:
                state = mix(state, codes[np.uint64(at)])
                at += 1
            if at > start:
                slot = find_slot(table, state)
                if not table[slot, 0]:
                    put(table, slot, state, count)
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
