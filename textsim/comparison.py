"""Comparing texts with each other: two of them, given pairs, or all with all."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

import numpy as np
from more_itertools import chunked

from textsim.errors import InputError
from textsim.files.cache import cache_folder
from textsim.kernels.arrays import Floats
from textsim.lexicons.exact import Lexicon
from textsim.measures.base import Blend, Measure
from textsim.measures.registry import MEASURES, check_measure, make_measure
from textsim.presets import check_preset, make_lexicon
from textsim.vectors.models import Models, default_path
from textsim.vectors.names import ENDINGS

DEFAULT_BLEND = {"spectral-norm": 0.25, "centroid": 0.25, "ngrams": 0.5}
_TEXTS_AT_ONCE = 2_000


class ComparerOptions(TypedDict, total=False):
    measure: str | None
    preset: str
    vectors: str | None
    language: str


class Comparer:
    """A preset's text handling with one measure. Scores are the measure's own: for a distance, lower is nearer.

    A text in which the measure finds no word scores NaN. A measure that weighs words by idf takes that from the
    `corpus` it was fitted on, or else from the texts of the call. Two texts alone are no collection: their words
    weigh the same.

    Args:
        measure: One of the names in docs/measures.md. By default, the preset's blend.
        preset: "default" forgives spelling and weighs words; "paper" takes them as they are written.
        vectors: A model's name, a vector file or a sentence encoder. By default, the language's word vectors.
        language: The language of the texts, such as "de".

    Raises:
        InputError: There is no such measure or preset, or the vectors cannot be loaded.
    """

    def __init__(
        self, measure: str | None = None, preset: str = "default", vectors: str | None = None, language: str = "de"
    ) -> None:
        check_preset(preset)
        models = Models(language, vectors)
        self.name = measure or ("spectral-norm" if preset == "paper" else "default")
        if measure or preset == "paper":
            parts = {check_measure(self.name): 1.0}
        else:
            parts = DEFAULT_BLEND | ({"encoder": 1.0} if models.names_encoder else {})
        measures = [(weight, make_measure(name, models)) for name, weight in parts.items()]
        self.measure: Measure[Any] = Blend(*measures) if len(measures) > 1 else measures[0][1]
        uses_vectors = any(MEASURES[name].uses_word_vectors for name in parts)
        self.lexicon = make_lexicon(preset, models) if uses_vectors else Lexicon(None)
        models.require_used(self.name)
        self._is_fitted = not self.measure.learns

    def fit(self, corpus: Iterable[str]) -> Self:
        """A comparer with the idf of `corpus`."""
        fitted = copy(self)
        fitted.measure = self.measure.fitted(
            self.measure.count(map(self.lexicon.read, chunked(corpus, _TEXTS_AT_ONCE)))
        )
        fitted._is_fitted = True
        return fitted

    def pairs(self, texts: Sequence[str], others: Sequence[str]) -> Floats:
        """The score of `texts[i]` and `others[i]`, for each i. Lists of unequal length raise `InputError`."""
        if len(texts) != len(others):
            raise InputError(f"{len(texts):,} texts cannot be paired with {len(others):,}: give as many of each")
        measure = self._measure_for(texts, others)
        scores = [np.zeros(0, np.float32)]
        for part, other_part in zip(chunked(texts, _TEXTS_AT_ONCE), chunked(others, _TEXTS_AT_ONCE), strict=True):
            both, first = measure.read(self.lexicon, part + other_part), np.arange(len(part))
            scores.append(measure.pairs(both, both, first, first + len(part)))
        return self._signed(np.concatenate(scores))

    def matrix(self, texts: Sequence[str], others: Sequence[str] | None = None) -> Floats:
        """Shape [texts, others], by default of the texts against themselves."""
        measure = self._measure_for(texts, [] if others is None else others)
        columns = list(texts if others is None else others)
        scores = np.empty((len(texts), len(columns)), np.float32)
        prepared = measure.read(self.lexicon, columns)
        if others is None and len(texts) <= _TEXTS_AT_ONCE:
            return self._signed(measure.all_pairs(prepared, prepared))
        for number, part in enumerate(chunked(texts, _TEXTS_AT_ONCE)):
            start = number * _TEXTS_AT_ONCE
            scores[start : start + len(part)] = measure.all_pairs(measure.read(self.lexicon, part), prepared)
        return self._signed(scores)

    def distances(self, texts: Sequence[str]) -> Floats:
        """For scikit-learn's `metric="precomputed"`: symmetric, never negative or NaN, and 0 on the diagonal.

        A similarity s becomes (s(t, t) + s(u, u)) / 2 − s(t, u), which is 1 − s for all but `overlap`.
        A text without a usable word is as far from the others as any two are, and at least 1.
        """
        scores = self._signed(self.matrix(texts))
        distances = scores.diagonal()[:, None] - scores
        distances = np.maximum(distances + distances.T, 0) / 2
        distances[np.isnan(distances)] = np.nanmax(distances, initial=1)
        np.fill_diagonal(distances, 0)
        return np.asarray(distances)

    def rank(self, query: str, texts: Sequence[str]) -> list[tuple[int, float]]:
        """Each text's position and score, the nearest to `query` first and the unscorable last."""
        scores = self.matrix(texts, [query])[:, 0]
        order = np.argsort(scores if self.measure.is_distance else -scores, kind="stable")
        return list(zip(order.tolist(), scores[order].tolist(), strict=True))

    def _measure_for(self, texts: Sequence[str], others: Sequence[str]) -> Measure[Any]:
        if isinstance(texts, str) or isinstance(others, str):
            raise TypeError("expected a list of texts, not one text")
        alone = len(texts) + len(others) <= 2
        return self.measure if self._is_fitted or alone else self.fit([*texts, *others]).measure

    def _signed(self, scores: Floats) -> Floats:
        return np.subtract(0, scores, out=scores) if self.measure.is_distance else scores


def similarity(a: str, b: str, **settings: Unpack[ComparerOptions]) -> float:
    """The score of two texts, or NaN if one has no usable word. The settings and errors are those of `Comparer`."""
    return float(_comparer(settings).pairs([a], [b])[0])


def similarity_matrix(
    texts: Sequence[str], others: Sequence[str] | None = None, **settings: Unpack[ComparerOptions]
) -> Floats:
    """Scores of shape [texts, others], by default of the texts with each other. See `Comparer` for the settings."""
    return _comparer(settings).matrix(texts, others)


def distance_matrix(texts: Sequence[str], **settings: Unpack[ComparerOptions]) -> Floats:
    """Distances of shape [texts, texts], as `Comparer.distances` defines them. See `Comparer` for the settings."""
    return _comparer(settings).distances(texts)


def _comparer(settings: ComparerOptions) -> Comparer:
    """A comparer with these settings. It is kept for later calls, until a model's file changes."""
    files = [default_path(kind, settings.get("language", "de")) for kind in ENDINGS if kind == settings.get("measure")]
    files += [Path(vectors).expanduser()] if (vectors := settings.get("vectors")) else []
    stamps = tuple((file.stat().st_ino, file.stat().st_mtime_ns) for file in files if file.exists())
    return _recent_comparer((cache_folder(), stamps), **settings)


@lru_cache(maxsize=4)
def _recent_comparer(_stamps: object, **settings: Any) -> Comparer:
    return Comparer(**settings)
