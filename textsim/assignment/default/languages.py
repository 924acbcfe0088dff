"""Telling French, Italian and English answers from German ones, by their function words and accents."""

import re
from functools import cache
from string import ascii_lowercase

import numpy as np

from textsim.assignment.default.features import Words
from textsim.kernels.arrays import Floats, flags, indices
from textsim.text.stopwords import english_words, romance_words, stop_words

_COMMON_RANK = 10_000  # The vectors also have foreign words, but hardly among those this common.
_NOUN_RANK = 50_000  # A rarer word counts half if it has a capital, as German nouns do.
_ROMANCE_ACCENT = re.compile("[àèìòùêâîôûç]|é.")  # Not a final é, which German has in `Café`.


def votes(strings: list[str], words: Words, language: str) -> Floats:
    """[words, 2]: 1 for French or Italian in the first column, 1 for English in the second, -1 in both for German.

    An answer is in another language if its votes add up to more than 0.
    """
    if language != "de":
        return np.zeros((len(strings), 2), np.float32)
    numbers, listed = _function_words()
    rows, has_capital = indices([numbers.get(key, 0) for key in words.keys]), flags(map(str.istitle, strings))
    result = listed[rows]
    result[has_capital] = np.minimum(result[has_capital], 0.4)  # A capital may begin a name: `La Palma`.
    known = (rows == 0) & (words.ranks >= 0) & words.has_vector
    result[known & has_capital & (words.ranks < _NOUN_RANK)] = -0.5
    result[known & (words.ranks < _COMMON_RANK)] = -1
    if _ROMANCE_ACCENT.search("\n".join(strings)):
        result[flags(map(_ROMANCE_ACCENT.search, strings))] = 1, 0
    return result


@cache
def _function_words() -> tuple[dict[str, int], Floats]:
    """Each function word's row in a table of votes, whose first row is for all other words."""
    german, romance, english = stop_words("de"), romance_words(), english_words()
    found = {key: (key in romance, key in english) for key in romance | english} | dict.fromkeys(german, (-1, -1))
    # Some say nothing, because German has them too, and Swiss German has `d`, `i` and `e`.
    unclear = german & (romance | english) | set(ascii_lowercase) - {"j", "l"}
    found |= dict.fromkeys(unclear, (0, 0))
    return {key: row for row, key in enumerate(found, 1)}, np.array([(0, 0), *found.values()], np.float32)
