"""Spectral measures for long documents: a row of the matrix is a sentence, not a word."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from textsim.kernels.arrays import Floats, Indices, offsets_of, unit_rows
from textsim.lexicons.exact import Lexicon
from textsim.measures.base import Measure
from textsim.measures.dense import Centroid
from textsim.measures.spectral import SpectralNorm
from textsim.text.sentences import split_sentences
from textsim.text.texts import Texts
from textsim.vectors.models import Models

MAX_ROWS = 1_000  # In a longer document, neighbouring sentences share a row.
_SENTENCES_AT_ONCE = 2_000

Read = Callable[[Sequence[str]], Texts]


class OverSentences(Measure[Any]):
    """A sentence's vector comes from the encoder or skip-thought model that `vectors` names, or is its centroid."""

    def __init__(self, measure: Measure[Any], models: Models) -> None:
        self._measure, self._language = measure, models.language
        self._encode: Callable[[Sequence[str]], Floats] | None = None
        if models.names_encoder or models.names_skip_thought:
            self._encode = (models.encoder if models.names_encoder else models.skip_thought).encode

    def prepare(self, texts: Texts) -> Any:
        assert texts.read is not None
        return self._prepare(texts.read, (split_sentences(string, self._language) for string in texts.strings))

    def read(self, lexicon: Lexicon, strings: Sequence[str]) -> Any:
        return self._prepare(lexicon.read, (split_sentences(string, self._language) for string in strings))

    def prepare_keywords(self, lexicon: Lexicon, keyword_lists: Iterable[Sequence[str]]) -> Any:
        """Each keyword is a sentence."""
        return self._prepare(lexicon.read, keyword_lists)

    def all_pairs(self, a: Any, b: Any) -> Floats:
        return self._measure.all_pairs(a, b)

    def pairs(self, a: Any, b: Any, a_texts: Indices, b_texts: Indices) -> Floats:
        return self._measure.pairs(a, b, a_texts, b_texts)

    def _prepare(self, read: Read, documents: Iterable[Sequence[str]]) -> Any:
        sentences: list[str] = []
        counts, rows = [], []
        row_count = 0
        for document in documents:
            count = min(len(document), MAX_ROWS)
            sentences += document
            rows += [row_count + number * count // len(document) for number in range(len(document))]
            counts.append(count)
            row_count += count

        sums = np.zeros((row_count, self._vectors(read, []).shape[1]), np.float32)
        for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
            part = slice(start, start + _SENTENCES_AT_ONCE)
            for row, vector in zip(rows[part], self._vectors(read, sentences[part]), strict=True):
                sums[row] += vector
        weights = np.asarray(sums.any(axis=1), np.float32)
        return self._measure.prepare(
            Texts.of_vectors(unit_rows(sums), np.arange(row_count), weights, offsets_of(counts))
        )

    def _vectors(self, read: Read, sentences: Sequence[str]) -> Floats:
        return self._encode(sentences) if self._encode else unit_rows(Centroid().embed(read(sentences)))


def sentence_norm(models: Models) -> OverSentences:
    return OverSentences(SpectralNorm(), models)


def sentence_radius(models: Models) -> OverSentences:
    from textsim.measures.radius import SpectralRadius

    return OverSentences(SpectralRadius(), models)
