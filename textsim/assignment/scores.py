"""What scoring answers gives, and the batches in which it is done."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from more_itertools import chunked

from textsim.errors import InputError
from textsim.kernels.arrays import Flags, Floats, Indices
from textsim.limits import MAX_ANSWER_CHARACTERS

_TEXTS_AT_ONCE = 1_000
_CHARACTERS_AT_ONCE = 500_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Scores:
    """A row for each answer. Where it is unscorable, `best` is -1 and the numbers are NaN."""

    scores: Floats  # [answers, milieus]
    best: Indices
    spectral_norm: Floats
    confidence: Floats  # The estimated chance that `best` is right; NaN where the method has none.
    held: Flags  # The answer matches the hold list. It keeps its scores.
    foreign: Flags  # The answer is in French or Italian, and the segmentation is not.
    evidence: list[list[str]]
    words: int
    unknown_words: int

    @cached_property
    def score(self) -> Floats:
        return np.asarray(self.scores.max(axis=1))

    @cached_property
    def margin(self) -> Floats:
        """The best score less the second."""
        return margins(self.scores)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            scores=np.concatenate([part.scores for part in parts]),
            best=np.concatenate([part.best for part in parts]),
            spectral_norm=np.concatenate([part.spectral_norm for part in parts]),
            confidence=np.concatenate([part.confidence for part in parts]),
            held=np.concatenate([part.held for part in parts]),
            foreign=np.concatenate([part.foreign for part in parts]),
            evidence=[words for part in parts for words in part.evidence],
            words=sum(part.words for part in parts),
            unknown_words=sum(part.unknown_words for part in parts),
        )


def margins(scores: Floats) -> Floats:
    """Each row's best score less the second."""
    ranked = np.sort(scores, axis=1)
    return np.asarray(ranked[:, -1] - ranked[:, -min(2, ranked.shape[1])])


def best_milieus(scores: Floats) -> Indices:
    """Of equal scores the first wins. A row of NaN gives -1."""
    return np.where(np.isnan(scores[:, 0]), -1, scores.argmax(axis=1))


def batches(texts: Iterable[str]) -> Iterator[list[str]]:
    """Batches that are bounded in texts and in characters."""
    for batch in chunked(texts, _TEXTS_AT_ONCE):
        longest = max(map(len, batch))
        if longest > MAX_ANSWER_CHARACTERS:
            limit = f"the limit is {MAX_ANSWER_CHARACTERS:,}"
            raise InputError(f"an answer has {longest:,} characters, and {limit}: shorten it")
        step = len(batch) if sum(map(len, batch)) <= _CHARACTERS_AT_ONCE else _CHARACTERS_AT_ONCE // longest
        yield from chunked(batch, step)


def batches_with_contests(texts: Sequence[str], contests: Sequence[str]) -> Iterator[tuple[list[str], Sequence[str]]]:
    start = 0
    for batch in batches(texts):
        yield batch, contests[start : start + len(batch)]
        start += len(batch)
