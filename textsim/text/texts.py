"""A batch of texts as ragged arrays: what every measure starts from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from textsim.kernels.arrays import Floats, Indices, offsets_of, owners_of, ranges, read_only
from textsim.text.words import SplitTexts


@dataclass(frozen=True, kw_only=True, eq=False)
class Texts(SplitTexts):
    """Texts with the vectors of their words. Text `i` has the entries `offsets[i]:offsets[i + 1]`.

    An entry is a vector with a weight. A word gives no entry if it is unknown, and several if it is a compound.
    A weight of 2 counts as the word written twice, and a weight of 0 as no word.
    """

    strings: Sequence[str]
    # The method of the lexicon that read these texts, for measures that read their sentences one by one.
    read: "Callable[[Sequence[str]], Texts] | None" = None

    vectors: Floats  # Unit rows.
    rows: Indices  # For each entry, its row of `vectors`.
    weights: Floats
    sources: Indices  # For each entry, its word's place in `word_ids`.
    offsets: Indices

    @classmethod
    def of_vectors(cls, vectors: Floats, rows: Indices, weights: Floats, offsets: Indices) -> Self:
        """Texts that are only their entries, with no strings behind them."""
        return cls(
            strings=[""] * (len(offsets) - 1),
            vocabulary=[""],
            word_ids=np.zeros_like(rows),
            word_offsets=offsets,
            pauses=np.zeros(len(rows), np.uint8),
            vectors=read_only(vectors),
            rows=rows,
            weights=weights,
            sources=np.arange(len(rows)),
            offsets=offsets,
        )

    def owners(self) -> Indices:
        """For each entry, the number of its text."""
        return owners_of(np.diff(self.offsets))

    def known(self) -> np.ndarray:
        """For each word, whether it has an entry."""
        return np.bincount(self.sources, minlength=len(self.word_ids)) > 0

    def select(self, texts: Indices) -> Self:
        word_counts, counts = np.diff(self.word_offsets)[texts], np.diff(self.offsets)[texts]
        entries, word_offsets = ranges(self.offsets[texts], counts), offsets_of(word_counts)
        words = ranges(self.word_offsets[texts], word_counts)
        return replace(
            self,
            strings=[self.strings[text] for text in texts.tolist()],
            word_ids=self.word_ids[words],
            pauses=self.pauses[words],
            word_offsets=word_offsets,
            rows=self.rows[entries],
            weights=self.weights[entries],
            sources=self.sources[entries] + np.repeat(word_offsets[:-1] - self.word_offsets[texts], counts),
            offsets=offsets_of(counts),
        )
