"""Splitting text into words, which are runs of letters after NFC, and the forms in which words are compared."""

import re
import secrets
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from textsim.kernels.arrays import Indices, offsets_of, owners_of
from textsim.kernels.compiled import kernel
from textsim.kernels.hashing import empty_table, find_slot, grown, mix, put
from textsim.text.emojis import CODE_POINTS

_STEM_LETTERS = 4
_ACCENTS = re.compile("[\u0300-\u036f]")
# Words are known by their hashes. The seed is random, so that nobody can write two words that collide.
_SEED = secrets.randbits(63)


class Pause(IntEnum):
    """What punctuation stands between two words."""

    NONE = 0
    COMMA = 1
    COLON = 2
    STOP = 3
    QUESTION = 4
    LINE = 5


_MARKS = {Pause.COMMA: ",;()–—", Pause.COLON: ":=", Pause.STOP: ".!…", Pause.QUESTION: "?", Pause.LINE: "\n\r"}
_LETTER = 255


@dataclass(frozen=True, kw_only=True, eq=False)
class SplitTexts:
    """A batch of texts as numbered words. Text `i` has the words `word_offsets[i]:word_offsets[i + 1]`."""

    vocabulary: list[str]  # Shared between batches, and only ever appended to.
    word_ids: Indices  # For each word, its place in `vocabulary`.
    word_offsets: Indices
    pauses: NDArray[np.uint8]  # For each word, the strongest `Pause` between it and the word before.

    def __len__(self) -> int:
        return len(self.word_offsets) - 1

    def word_owners(self) -> Indices:
        """For each word, the number of its text."""
        return owners_of(np.diff(self.word_offsets))

    def words(self, text: int) -> list[str]:
        ids = self.word_ids[self.word_offsets[text] : self.word_offsets[text + 1]]
        return [self.vocabulary[word_id] for word_id in ids.tolist()]


class Vocabulary:
    """Splits texts and numbers their words in one compiled pass, so that only a new word becomes a string.

    `words` lists the words in the order in which they were first seen. With `digits` or `emoji`, those count as
    letters.
    """

    def __init__(self, *, digits: bool = False, emoji: bool = False) -> None:
        self.words: list[str] = []
        self.letters = 0
        self._kinds = _character_kinds(digits, emoji)
        self._table = empty_table(32)
        self._phrases: dict[str, int] = {}

    def split(self, strings: Sequence[str]) -> SplitTexts:
        strings = [normalize("NFC", string) for string in strings]
        codes = np.frombuffer(" ".join(["", *strings]).encode("utf-32-le", "surrogatepass"), np.uint32)
        bounds = offsets_of([len(string) + 1 for string in strings])
        ids, offsets, pauses, new, self._table = _number(
            codes, bounds, self._kinds, self._table, len(self.words), _SEED
        )
        self.words += new.tobytes().decode("utf-32-le").split()
        self.letters += len(new)
        return SplitTexts(vocabulary=self.words, word_ids=ids, word_offsets=offsets, pauses=pauses)

    def number_of(self, phrase: str) -> int:
        """A number for several words that are to count as one."""
        if phrase not in self._phrases:
            self._phrases[phrase] = len(self.words)
            self.words.append(phrase)
        return self._phrases[phrase]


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


def each(change: Callable[[str], str], words: Sequence[str]) -> list[str]:
    """`change` applied to each word, in one call for all, which is several times as fast."""
    return change("\n".join(words)).split("\n") if words else []


def stem(key: str) -> str:
    """Enough to join the folded forms of `Schuh`, `Schuhe` and `Schuhen`, or of `Sneaker` and `Sneakers`."""
    return key[:_STEM_LETTERS] + key[_STEM_LETTERS:].rstrip("emnrs")


@cache
def _character_kinds(digits: bool, emoji: bool) -> NDArray[np.uint8]:
    """For each code point `_LETTER`, or the pause that it makes."""
    characters = np.arange(sys.maxunicode + 1, dtype=np.uint32).view("U1")
    is_letter = np.strings.isalpha(characters) | (digits and np.strings.isdecimal(characters))
    kinds = np.where(is_letter, np.uint8(_LETTER), np.uint8(Pause.NONE))
    for pause, marks in _MARKS.items():
        kinds[list(map(ord, marks))] = pause
    for first, last in CODE_POINTS if emoji else ():
        kinds[first : last + 1] = _LETTER
    return kinds


@kernel
def _number(
    codes: np.ndarray, bounds: Indices, kinds: np.ndarray, table: Indices, count: int, seed: int
) -> tuple[Indices, Indices, np.ndarray, np.ndarray, Indices]:
    """The words' numbers, each text's offset in them, the pauses, the new words (each after a space), and the table."""
    ids, offsets = np.empty(len(codes) // 2, np.int64), np.zeros(len(bounds), np.int64)
    new, words, new_letters = np.empty(len(codes), np.uint32), 0, 0
    pauses, pause = np.empty(len(ids), np.uint8), 0
    text = at = 0
    while text < len(bounds) - 1:
        if 2 * count >= len(table):  # The inner loop is much faster if it never replaces the table.
            table = grown(table)
        end = bounds[text + 1]
        while at < end and 2 * count < len(table):
            start, state = at, seed
            while at < end and kinds[codes[np.uint64(at)]] == _LETTER:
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
                ids[words], pauses[words] = table[slot, 1], pause
                words, pause = words + 1, 0
            if at < end:
                pause = max(pause, kinds[codes[np.uint64(at)]])
            at += 1
        if at >= end:
            text, at, pause = text + 1, end, 0
            offsets[text] = words
    return ids[:words].copy(), offsets, pauses[:words], new[:new_letters], table
