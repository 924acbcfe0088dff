"""The interface of a measure, and blends of measures."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Generic, Self, TypeVar

import numpy as np

from textsim.kernels.arrays import Floats, Indices, State
from textsim.lexicons.exact import Lexicon
from textsim.text.texts import Texts

Prepared = TypeVar("Prepared")


class Measure(ABC, Generic[Prepared]):
    """Prepares texts once, then scores all pairs or given pairs.

    Higher is always more similar. A pair with a text in which the measure finds nothing scores NaN.
    A score depends on its two texts and on what was fitted, never on the rest of the batch.
    """

    is_distance = False  # The scores are negated distances.
    learns = False  # The measure learns from a collection, through `count` and `fitted`.

    @abstractmethod
    def prepare(self, texts: Texts) -> Prepared: ...

    @abstractmethod
    def all_pairs(self, a: Prepared, b: Prepared) -> Floats:
        """Scores of shape [texts of a, texts of b]. Pass as `b` the side that comes again, such as keywords."""

    @abstractmethod
    def pairs(self, a: Prepared, b: Prepared, a_texts: Indices, b_texts: Indices) -> Floats:
        """`all_pairs(a, b)[a_texts, b_texts]`, without the other pairs."""

    def read(self, lexicon: Lexicon, strings: Sequence[str]) -> Prepared:
        """Strings straight to prepared texts. A measure overrides this if it need not hold all their words."""
        return self.prepare(lexicon.read(strings))

    def prepare_keywords(self, lexicon: Lexicon, keyword_lists: Iterable[Sequence[str]]) -> Prepared:
        """Each list as one text, to pass as `b`."""
        return self.read(lexicon, ["\n".join(keywords) for keywords in keyword_lists])

    def count(self, batches: Iterable[Texts]) -> State:
        """What the measure learns from a collection, in one pass and whatever the order."""
        return {}

    def only(self, state: State, keys: Indices) -> State:
        """What `count` returned, as if it had not seen the words that are not among `keys`."""
        return state

    def fitted(self, state: State) -> Self:
        """A measure that uses what `count` returned."""
        return self


class Blend(Measure[list[Any]]):
    """The weighted mean of those measures that can score a pair. They must need no fitting."""

    def __init__(self, *parts: tuple[float, Measure[Any]]) -> None:
        self.weights = [weight for weight, _ in parts]
        self.measures = [measure for _, measure in parts]

    def prepare(self, texts: Texts) -> list[Any]:
        return [measure.prepare(texts) for measure in self.measures]

    def prepare_keywords(self, lexicon: Lexicon, keyword_lists: Iterable[Sequence[str]]) -> list[Any]:
        keyword_lists = list(keyword_lists)
        return [measure.prepare_keywords(lexicon, keyword_lists) for measure in self.measures]

    def all_pairs(self, a: list[Any], b: list[Any]) -> Floats:
        return self._mean(measure.all_pairs(*sides) for measure, *sides in zip(self.measures, a, b, strict=True))

    def pairs(self, a: list[Any], b: list[Any], a_texts: Indices, b_texts: Indices) -> Floats:
        parts = zip(self.measures, a, b, strict=True)
        return self._mean(measure.pairs(one, other, a_texts, b_texts) for measure, one, other in parts)

    def _mean(self, parts: Iterable[Floats]) -> Floats:
        total: Any = 0
        weights: Any = 0
        for weight, scores in zip(self.weights, parts, strict=True):
            scored = ~np.isnan(scores)
            total = total + np.float32(weight) * np.where(scored, scores, 0)
            weights = weights + np.float32(weight) * scored
        return np.asarray(total / np.where(weights > 0, weights, np.float32(np.nan)))
