"""Telling French, Italian and English answers from German ones, by their function words and accents."""

import re

import numpy as np

from textsim.assignment.default.features import Words
from textsim.kernels.arrays import Floats
from textsim.text.stopwords import english_words, romance_words, stop_words

_COMMON_RANK = 10_000  # The vectors also have foreign words, but hardly among those this common.
_NOUN_RANK = 50_000  # A rarer word counts half if it has a capital, as German nouns do.
_ROMANCE_ACCENT = re.compile("[àèìòùêâîôûç]|é.")  # Not a final é, which German has in `Café`.


def votes(strings: list[str], words: Words, language: str) -> Floats:
    """[words, 2]: 1 for French or Italian in the first column, 1 for English in the second, -1 in both for German.

    An answer is in another language if its votes add up to more than 0.
    """
    result = np.zeros((len(strings), 2), np.float32)
    if language != "de":
        return result
    german, romance, english = stop_words("de"), romance_words(), english_words()
    result[(words.ranks >= 0) & (words.ranks < _COMMON_RANK) & words.has_vector] = -1
    for place, (string, key) in enumerate(zip(strings, words.keys, strict=True)):
        if not string.isascii() and _ROMANCE_ACCENT.search(string):
            result[place] = 1, 0
        elif key in romance or key in english:
            if key not in german and (len(key) > 1 or key in "jl"):  # Swiss German has `d`, `i` and `e` too.
                vote = 0.4 if string.istitle() else 1  # A capital may begin a name: `La Palma`.
                result[place] = vote * (key in romance), vote * (key in english)
        elif key in german:
            result[place] = -1
        elif string.istitle() and 0 <= words.ranks[place] < _NOUN_RANK:
            result[place] = min(result[place, 0], -0.5)
    return result
