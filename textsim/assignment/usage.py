"""Which keywords do the work, and which of the members' words the vectors do not know."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textsim.kernels.arrays import Floats, Indices
from textsim.lexicons.exact import Lexicon
from textsim.presets import make_lexicon
from textsim.segmentation import Segmentation
from textsim.vectors.models import Models

_TEXTS_AT_ONCE = 1_000
_WORDS_OF_A_KEYWORD = 4


class KeywordUse(NamedTuple):
    keyword: str
    uses: int
    words: list[str]
    """The most frequent of the evidence words that are nearest to it."""


class MilieuKeywords(NamedTuple):
    carrying: list[KeywordUse]
    idle: list[str]
    unknown: list[str]


def lexicon_of(segmentation: Segmentation) -> Lexicon:
    keywords = [keyword for keywords in segmentation.milieus.values() for keyword in keywords]
    return make_lexicon(segmentation.preset, Models(segmentation.language, segmentation.vectors), keywords)


def keyword_use(lexicon: Lexicon, keywords: Sequence[str], evidence: Counter[str]) -> MilieuKeywords:
    """Credit each of a milieu's evidence words to the keyword that it is most similar to."""
    keywords = list(dict.fromkeys(keywords))
    keyword_vectors, keyword_of = _vectors(lexicon, keywords)
    known = {keywords[index] for index in keyword_of}
    attracted: dict[str, Counter[str]] = {keyword: Counter() for keyword in keywords if keyword in known}
    words = sorted(evidence) if known else []
    for start in range(0, len(words), _TEXTS_AT_ONCE):
        batch = words[start : start + _TEXTS_AT_ONCE]
        vectors, word_of = _vectors(lexicon, batch)
        cosines = vectors @ keyword_vectors.T
        order = np.argsort(cosines.max(axis=1))  # The best of a word's vectors comes last, and so stays.
        nearest = dict(zip(word_of[order].tolist(), keyword_of[cosines.argmax(axis=1)[order]].tolist(), strict=True))
        for word, keyword in sorted(nearest.items()):
            attracted[keywords[keyword]][batch[word]] = evidence[batch[word]]
    uses = [KeywordUse(keyword, found.total(), _commonest(found)) for keyword, found in attracted.items() if found]
    return MilieuKeywords(
        carrying=sorted(uses, key=lambda use: -use.uses),
        idle=[keyword for keyword, found in attracted.items() if not found],
        unknown=[keyword for keyword in keywords if keyword not in known],
    )


def unknown_words(lexicon: Lexicon, texts: Sequence[str]) -> Counter[str]:
    """For each word that gives the scoring nothing, in lower case, the number of texts that hold it."""
    counts: Counter[str] = Counter()
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        readings = lexicon.readings(texts[start : start + _TEXTS_AT_ONCE])
        written = readings[0]
        places = np.flatnonzero(~np.any([reading.known() for reading in readings], axis=0))
        words = (written.vocabulary[word_id].lower() for word_id in written.word_ids[places])
        owners = np.searchsorted(written.word_offsets, places, side="right").tolist()
        counts.update(word for word, _ in dict.fromkeys(zip(words, owners, strict=True)))
    return counts


def _vectors(lexicon: Lexicon, strings: Sequence[str]) -> tuple[Floats, Indices]:
    """Every vector that counts in some reading of the strings, and the position of its string."""
    vectors, owners = [], []
    for texts in lexicon.readings(strings):
        counts = texts.weights > 0
        vectors.append(texts.vectors[texts.rows[counts]])
        owners.append(texts.owners()[counts])
    return np.concatenate(vectors), np.concatenate(owners)


def _commonest(words: Counter[str]) -> list[str]:
    spellings: dict[str, str] = {}
    for word, _ in words.most_common(3 * _WORDS_OF_A_KEYWORD):
        spellings.setdefault(word.lower(), word)
    return list(spellings.values())[:_WORDS_OF_A_KEYWORD]
