"""The default preset's text handling, for what people really type."""

import re
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import numpy as np

from textsim.lexicons.exact import Entries, Found, Lexicon
from textsim.lexicons.spelling import Speller
from textsim.text.stopwords import filler_words, stop_words
from textsim.text.words import folded, words_of
from textsim.vectors.store import WordVectors
from textsim.vectors.whitening import whitened

# Frequent words say less: the 300th most frequent counts half as much as a rare one.
_HALF_WEIGHT_RANK = 300
_INVISIBLE = re.compile("[\x00\xad\u200b-\u200d\u2060\ufeff]")
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|(?<!\S)[^\s@]+@[\w-]+\.\S+")


class InformalLexicon(Lexicon):
    """Forgives spelling, splits compounds, gives stop words no weight and frequent words less, over whitened vectors.

    With `keywords` it reads contest answers: filler counts as a stop word, and a keyword always counts in full.
    """

    def __init__(self, vectors: WordVectors, language: str, keywords: Iterable[str] | None = None) -> None:
        super().__init__(vectors, whitened(vectors))
        self.vectors: WordVectors = vectors
        self.speller = Speller(vectors)
        self._half_weight_rank = _HALF_WEIGHT_RANK * min(len(vectors) / 100_000, 1)
        self._ignored = stop_words(language)
        self._keywords: set[str] = set()
        if keywords is not None:
            for keyword in keywords:
                keys = {self.key(word) for word in words_of(keyword)}
                self._keywords |= {key for key in keys if not self.ignores(key)} or keys
            self._ignored = (self._ignored | filler_words(language)) - self._keywords

    def key(self, word: str) -> str:
        """What the spellings of a word have in common."""
        return folded(self.speller.unstretched(normalize("NFKC", word)))

    def ignores(self, key: str) -> bool:
        return key in self._ignored or (len(key) == 1 and key.isascii() and key not in self._keywords)

    def is_keyword(self, key: str) -> bool:
        return key in self._keywords

    def cleaned(self, strings: Sequence[str]) -> Sequence[str]:
        # Searching the whole batch once is far quicker than substituting in each string.
        batch = " ".join(strings)
        if _INVISIBLE.search(batch):
            strings = [_INVISIBLE.sub("", string) for string in strings]
            batch = " ".join(strings)
        if "://" in batch or "www." in batch or "@" in batch:
            strings = [_ADDRESS.sub(" ", s) if "://" in s or "www." in s or "@" in s else s for s in strings]
        return strings

    def look_up(self, word: str) -> Entries:
        _, rows, weights = self.look_up_all([word])
        return list(zip(rows.tolist(), weights.tolist(), strict=True))

    def look_up_all(self, words: Sequence[str]) -> Found:
        counts: list[int] = []
        ranks: list[int] = []
        weights: list[float] = []
        for word, (key, rank) in zip(words, self.speller.read(words), strict=True):
            if self.ignores(key):
                parts, own = [max(rank, 0)], [0.0]
            elif rank >= 0:
                parts, own = [rank], [1.0 if key in self._keywords else self._weight(rank)]
            else:
                guessed = self.speller.guess(self.speller.unstretched(normalize("NFKC", word)))
                parts = [rank for rank in guessed if not self.ignores(folded(self.vectors.word(rank)))]
                own = [self._weight(rank) / len(parts) for rank in parts]
            counts.append(len(parts))
            ranks += parts
            weights += own
        return np.array(counts, np.int64), self.vectors.rows[np.array(ranks, np.int64)], np.array(weights, np.float32)

    def _weight(self, rank: int) -> float:
        """Squared, because a weight counts like repeats, and c repeats scale a vector by √c."""
        return ((rank + 1) / (rank + 1 + self._half_weight_rank)) ** 2
