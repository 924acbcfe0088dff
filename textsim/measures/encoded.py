"""The cosine of two sentence vectors, from an encoder or a skip-thought model.

These models heed word order, and the order of keywords is arbitrary. So a beam search builds each list up keyword
by keyword and keeps the best few orders, and a text gets its highest cosine to any of them. The paper searches
anew for every answer. That takes thousands of encodings an answer, so this search runs once for each list, and
aims at the mean of the keywords' own vectors.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from textsim.files.cache import build_once, cache_folder
from textsim.kernels.arrays import Floats, Indices
from textsim.lexicons.exact import Lexicon
from textsim.measures.dense import DenseCosine
from textsim.text.texts import Texts
from textsim.vectors.models import Models

BEAM_WIDTH = 3
_KEYWORDS_SEARCHED = 30  # The search is quadratic. Further keywords follow, the most typical first.


class Encoder(Protocol):
    @property
    def hash(self) -> str: ...

    def encode(self, strings: Sequence[str]) -> Floats: ...


class Encoded(DenseCosine):
    """Prepared keywords have the shape [orders, lists, dimensions]."""

    def __init__(self, model: Encoder) -> None:
        self._model = model

    def embed(self, texts: Texts) -> Floats:
        return self._model.encode(texts.strings)

    def prepare_keywords(self, lexicon: Lexicon, keyword_lists: Iterable[Sequence[str]]) -> Floats:
        orders = [self._orders(sorted(keywords)) for keywords in keyword_lists]
        return np.stack([self.read(lexicon, [own[k % len(own)] for own in orders]) for k in range(BEAM_WIDTH)])

    def all_pairs(self, a: Floats, b: Floats) -> Floats:
        if b.ndim == 2:
            return super().all_pairs(a, b)
        return np.asarray(np.max([self.all_pairs(a, order) for order in b], axis=0))

    def pairs(self, a: Floats, b: Floats, a_texts: Indices, b_texts: Indices) -> Floats:
        if b.ndim == 2:
            return super().pairs(a, b, a_texts, b_texts)
        return np.asarray(np.max([self.pairs(a, order, a_texts, b_texts) for order in b], axis=0))

    def _orders(self, keywords: list[str]) -> list[str]:
        """Kept on disk, so that the processes of a worker search only once."""

        def search(folder: Path) -> None:
            (folder / "orders.json").write_text(json.dumps(order_keywords(keywords, self._model.encode)))

        name = hashlib.sha256(json.dumps([self._model.hash, BEAM_WIDTH, keywords]).encode()).hexdigest()[:32]
        return list(json.loads((build_once(cache_folder() / "orders" / name, search) / "orders.json").read_text()))


def order_keywords(keywords: Sequence[str], encode: Callable[[Sequence[str]], Floats]) -> list[str]:
    """The orders that the beam search ends with, the best first, each as one string."""
    vectors = encode(keywords)
    aim = vectors.mean(axis=0)
    ranked = [keywords[place] for place in np.argsort(-(vectors @ aim), kind="stable")]
    searched = range(min(len(ranked), _KEYWORDS_SEARCHED))
    beam: list[tuple[int, ...]] = [()]
    for _ in searched:
        longer = [(*order, place) for order in beam for place in searched if place not in order]
        fits = encode([" ".join(ranked[place] for place in order) for order in longer]) @ aim
        beam = [longer[best] for best in np.argsort(-fits, kind="stable")[:BEAM_WIDTH]]
    return [" ".join([ranked[place] for place in order] + ranked[len(searched) :]) for order in beam]


def encoder(models: Models) -> Encoded:
    return Encoded(models.encoder)


def skip_thought(models: Models) -> Encoded:
    return Encoded(models.skip_thought)
