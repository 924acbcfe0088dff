"""A sentence encoder as one more signal of the default preset, for the answers that the words leave in doubt."""

from collections.abc import Sequence
from threading import Lock
from typing import NamedTuple

import numpy as np

from textsim.assignment.scores import margins
from textsim.kernels.arrays import Flags, Floats, unit_rows
from textsim.kernels.products import dot_products
from textsim.text.texts import Texts
from textsim.vectors.encoder import SentenceEncoder

_WEIGHT, _WEIGHT_ALONE = 0.35, 2.0  # Beside German words, and where those say little.
_CLEAR_LEAD = 0.1  # With this lead from the words alone, the encoder would hardly ever change the milieu.
_CHANCE_COSINE = 0.1  # Taken off a cosine to put it on the scale of the words' closeness.
_DISCOUNTED = 0.25  # A word whose weight has a smaller factor is taken out of the text.
_TELLING_COSINE = 0.5
_LETTERS_A_TOKEN = 2.5
_REMEMBERED = 20_000  # Vectors are kept, because fitting and scoring encode the same answers.


class Encoded(NamedTuple):
    """A row for each answer, of zeros where it was not encoded."""

    embeddings: Floats
    understood: Flags
    preferences: Floats
    closeness: Floats


class NeuralSignal:
    def __init__(self, encoder: SentenceEncoder, keyword_lists: Sequence[Sequence[str]]) -> None:
        self._encoder = encoder
        self._remembered: dict[int, Floats] = {}
        self._lock = Lock()
        means = np.array([encoder.encode(keywords).mean(axis=0) for keywords in keyword_lists])
        # What all milieus have in common, such as being single nouns, says nothing about any of them.
        self._milieus = unit_rows(means - means.sum(axis=0) / (len(means) + 1))

    def read(self, texts: Texts, factors: Floats, wanted: Flags, not_german: Flags) -> Encoded:
        """Encode the `wanted` answers. The encoder counts for more in those that are not German."""
        needed = np.flatnonzero(wanted)
        embeddings = np.zeros((len(texts), self._milieus.shape[1]), np.float32)
        embeddings[needed] = self._encode([_counting_part(texts, text, factors) for text in needed.tolist()])
        cosines = dot_products(embeddings, self._milieus)

        alone = embeddings.any(axis=1) & not_german
        understood = cosines.max(axis=1) >= _TELLING_COSINE
        for text in np.flatnonzero(alone & ~understood).tolist():
            understood[text] = self._knows(" ".join(texts.words(text)))
        weights = np.where(not_german, np.float32(_WEIGHT_ALONE), np.float32(_WEIGHT))[:, None]
        closeness = np.where(alone[:, None], cosines - np.float32(_CHANCE_COSINE), np.float32(-np.inf))
        return Encoded(embeddings, understood, weights * cosines, closeness)

    def _knows(self, words: str) -> bool:
        """The encoder reads the words of any language in long pieces, and junk letter by letter."""
        return len(words) >= _LETTERS_A_TOKEN * self._encoder.count_tokens([words])[0]

    def _encode(self, strings: Sequence[str]) -> Floats:
        with self._lock:
            if len(self._remembered) > _REMEMBERED:
                self._remembered.clear()
            if new := [string for string in strings if hash(string) not in self._remembered]:
                self._remembered.update(zip(map(hash, new), self._encoder.encode(new), strict=True))
            rows = [self._remembered[hash(string)] for string in strings]
        return np.array(rows, np.float32).reshape(len(strings), self._milieus.shape[1])


def in_doubt(preferences: Floats) -> Flags:
    """Whether the words alone give no milieu a clear lead."""
    return margins(preferences) < _CLEAR_LEAD


def _counting_part(texts: Texts, text: int, factors: Floats) -> str:
    """The text without its discounted and rejected words, unless it has no others."""
    counts = factors[texts.word_offsets[text] : texts.word_offsets[text + 1]] >= _DISCOUNTED
    if counts.all() or not counts.any():
        return texts.strings[text]
    return " ".join(word for word, kept in zip(texts.words(text), counts, strict=True) if kept)
