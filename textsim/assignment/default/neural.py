"""A sentence encoder as one more signal of the default preset."""

import re
from collections.abc import Sequence
from threading import Lock

import numpy as np

from textsim.kernels.arrays import Floats, unit_rows
from textsim.kernels.products import dot_products
from textsim.text.stopwords import filler_words, stop_words
from textsim.text.texts import Texts
from textsim.text.words import words_of
from textsim.vectors.encoder import SentenceEncoder

_WEIGHT = 0.35
_DISCOUNTED = 0.25  # A word whose weight has a smaller factor is taken out of the text.
_TELLING_COSINE = 0.5
_LETTERS_A_TOKEN = 2.5
_LANGUAGES = ("de", "fr", "it", "en")
_REMEMBERED = 20_000  # Vectors are kept, because fitting and scoring encode the same answers.


class NeuralSignal:
    def __init__(self, encoder: SentenceEncoder, keyword_lists: Sequence[Sequence[str]]) -> None:
        self._encoder = encoder
        self._remembered: dict[int, Floats] = {}
        self._lock = Lock()
        self._empty_words = frozenset[str]().union(*map(stop_words, _LANGUAGES), *map(filler_words, _LANGUAGES))
        means = np.array([encoder.encode(keywords).mean(axis=0) for keywords in keyword_lists])
        # What all milieus have in common, such as being single nouns, says nothing about any of them.
        self._centre = means.sum(axis=0) / (len(means) + 1)
        self._milieus = unit_rows(means - self._centre)

    def embed(self, texts: Texts, factors: Floats) -> Floats:
        """A unit vector for each text, read without its discounted words."""
        strings = list(texts.strings)
        for place in np.flatnonzero(factors < _DISCOUNTED).tolist():
            text, word = (
                np.searchsorted(texts.word_offsets, place, "right") - 1,
                texts.vocabulary[texts.word_ids[place]],
            )
            strings[text] = re.sub(rf"\b{word}\b ?", "", strings[text])
        return self._encode(
            [short if words_of(short) else whole for short, whole in zip(strings, texts.strings, strict=True)]
        )

    def scores(self, embeddings: Floats) -> Floats:
        return np.float32(_WEIGHT) * dot_products(embeddings, self._milieus)

    def is_empty(self, key: str) -> bool:
        """A stop word or filler in any of the languages, which to the word vectors may be a rare and telling word."""
        return key in self._empty_words

    def knows(self, word: str) -> bool:
        """The encoder reads a word of any language in long pieces, and junk letter by letter."""
        return len(word) >= _LETTERS_A_TOKEN * len(self._encoder.model.tokenizer.tokenize(word))

    def understands(self, embeddings: Floats) -> np.ndarray:
        """Whether a text is near enough to a milieu to be scored, even if the word vectors know none of its words."""
        return np.asarray(dot_products(embeddings, self._milieus).max(axis=1) >= _TELLING_COSINE)

    def _encode(self, strings: Sequence[str]) -> Floats:
        with self._lock:
            if len(self._remembered) > _REMEMBERED:
                self._remembered.clear()
            if new := [string for string in strings if hash(string) not in self._remembered]:
                self._remembered.update(zip(map(hash, new), self._encoder.encode(new), strict=True))
            rows = [self._remembered[hash(string)] for string in strings]
        return np.array(rows, np.float32).reshape(len(strings), len(self._centre))
