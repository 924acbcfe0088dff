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
    strings = [normalize("NFC", string) for string in strings]
    codes = np.frombuffer(" ".join(["", *strings]).encode("utf-32-le", "surrogatepass"), np.uint32)
    is_letter = _letters(digits).take(codes)
    before_words = np.flatnonzero(is_letter[1:] > is_letter[:-1])
    bounds = offsets_of([len(string) + 1 for string in strings])
    spaced = np.where(is_letter, codes, np.uint32(ord(" "))).tobytes().decode("utf-32-le")
    return spaced.split(), indices(np.searchsorted(before_words, bounds))


def words_of(string: str) -> list[str]:
    return split_words([string])[0]


def capitalised(word: str) -> str:
    return word[:1].upper() + word[1:]


@cache
def _letters(digits: bool) -> np.ndarray:
    characters = np.arange(sys.maxunicode + 1, dtype=np.uint32).view("U1")
    return np.strings.isalpha(characters) | (digits and np.strings.isdecimal(characters))
