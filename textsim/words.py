"""Words are runs of letters, after NFC."""

import sys
from collections.abc import Sequence
from functools import cache
from unicodedata import normalize

import numpy as np

from textsim.arrays import Indices, indices, offsets_of


def split_words(strings: Sequence[str], *, digits: bool = False) -> tuple[list[str], Indices]:
    """All words of all strings, and the offsets at which each string's words start and end.

    With `digits`, those count as letters. A batch at once takes a third of the time of a regular expression.
    """
    codes, bounds = code_points(strings)
    is_letter = letter_table(digits).take(codes)
    before_words = np.flatnonzero(is_letter[1:] > is_letter[:-1])
    spaced = np.where(is_letter, codes, np.uint32(ord(" "))).tobytes().decode("utf-32-le")
    return spaced.split(), indices(np.searchsorted(before_words, bounds))


def code_points(strings: Sequence[str]) -> tuple[np.ndarray, Indices]:
    """The strings in NFC, each after a space, as one array; and the offsets of those spaces and of the end."""
    strings = [normalize("NFC", string) for string in strings]
    codes = np.frombuffer(" ".join(["", *strings]).encode("utf-32-le", "surrogatepass"), np.uint32)
    return codes, offsets_of([len(string) + 1 for string in strings])


def words_of(string: str) -> list[str]:
    return split_words([string])[0]


def capitalised(word: str) -> str:
    return word[:1].upper() + word[1:]


@cache
def letter_table(digits: bool) -> np.ndarray:
    """For each code point, whether it can be part of a word."""
    characters = np.arange(sys.maxunicode + 1, dtype=np.uint32).view("U1")
    return np.strings.isalpha(characters) | (digits and np.strings.isdecimal(characters))
