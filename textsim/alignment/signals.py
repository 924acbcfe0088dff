"""Signals: the ways to compare sentences, singly and in groups.

Sentences are numbered through both texts, the source first. A signal scores given pairs, or every link in a tile:
an array [i, j, a - 1, b - 1] for the `a` sources from `sources[i]` and the `b` targets from `targets[j]`.
Groups that run over the end of a tile get some finite value.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from textsim.kernels.arrays import Floats, Indices
from textsim.kernels.compiled import kernel
from textsim.measures.base import Measure

LONGEST_GROUP = 4
_PAIRS_AT_ONCE = 256
_CHANCE_PARTNERS = 20
_PRIOR_WEIGHT = 0.5  # Added to a sentence's weight: a word or two are weak evidence.


class Signal(Protocol):
    def pairs(self, sources: Indices, targets: Indices) -> Floats: ...

    def links(self, sources: Indices, targets: Indices) -> dict[str, Floats]:
        """Any of `whole` (group against group), `each` (the mean over the sentences) and `worst` (their minimum)."""


@dataclass(frozen=True)
class VectorSignal:
    """The cosine of unit rows. A group's vector is the sum of its sentences' vectors, each times its `size`."""

    vectors: Floats
    sizes: Floats

    def pairs(self, sources: Indices, targets: Indices) -> Floats:
        scores = np.empty(len(sources), np.float32)
        for start in range(0, len(scores), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            scores[part] = np.vecdot(self.vectors[sources[part]], self.vectors[targets[part]])
        return scores

    def link(self, sources: Indices, targets: Indices) -> Floats:
        a, b = (self.sizes[side] @ self.vectors[side] for side in (sources, targets))
        return np.asarray(a @ b / max(np.sqrt(a @ a * (b @ b)), 1e-6), np.float32)

    def links(self, sources: Indices, targets: Indices) -> dict[str, Floats]:
        a, b = (self.vectors[side] * self.sizes[side, None] for side in (sources, targets))
        return {"whole": _group_cosines(a @ b.T, _group_lengths(a @ a.T), _group_lengths(b @ b.T))}


@dataclass(frozen=True)
class WordMatch:
    """How well each word finds a partner on the other side: the weighted mean of its best cosine, squared."""

    vectors: np.ndarray  # Rows of length `norm`, which lets bytes stand in for floats.
    norm: float
    rows: Indices
    weights: Floats
    offsets: Indices

    def pairs(self, sources: Indices, targets: Indices) -> Floats:
        """The worse of the two directions, so that a sentence does not match one that merely contains it."""
        scores = np.empty(len(sources), np.float32)
        for start, end in pairwise([*np.flatnonzero(np.diff(sources, prepend=-1)), len(sources)]):
            forward, backward = self._fits(sources[start : start + 1], targets[start:end])
            scores[start:end] = np.minimum(forward[0][0, :, 0], backward[0][:, 0, 0])
        return scores

    def links(self, sources: Indices, targets: Indices) -> dict[str, Floats]:
        forward, backward = self._fits(sources, targets)
        return dict(zip(("whole", "each", "worst"), _summarise(*forward, *backward), strict=True))

    def _fits(self, sources: Indices, targets: Indices) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
        words = self.vectors, np.float32(1 / self.norm), self.rows, self.weights, self.offsets
        (a, a_weights, a_offsets), (b, b_weights, b_offsets) = _gather(*words, sources), _gather(*words, targets)
        forward, backward = _best_cosines(a @ b.T, a_offsets, b_offsets)
        return _fit_words(forward, a_weights, a_offsets), _fit_words(backward, b_weights, b_offsets)


@dataclass(frozen=True)
class PairScores:
    """Any measure. In a group, each sentence counts with its best partner."""

    measure: Measure[Any]
    prepared: Any
    baselines: Floats  # For each sentence, what is taken off its scores. A pair that cannot be scored gets 0.

    @classmethod
    def above_chance(cls, measure: Measure[Any], prepared: Any, sources: int, sentences: int) -> "PairScores":
        """Some measures favour long or bland sentences. So a sentence's mean score by chance becomes its zero."""
        sides = np.arange(sources), np.arange(sources, sentences)
        baselines = []
        for own, other in (sides, sides[::-1]):
            sample = other[np.linspace(0, len(other) - 1, min(len(other), _CHANCE_PARTNERS), dtype=np.int64)]
            pairs = own.repeat(len(sample)), np.tile(sample, len(own))
            scores = np.ma.masked_invalid(measure.pairs(prepared, prepared, *pairs).reshape(len(own), -1))
            typical = np.quantile(scores.compressed(), 0.25) if scores.count() else 0.0
            own_means = scores.mean(axis=1).filled(typical) - (scores.mean() if scores.count() else 0.0)
            # In a short text the true partner is a large part of the sample, so the sentence's own mean is not used.
            baselines.append(typical / 2 + own_means * (len(sample) == _CHANCE_PARTNERS))
        return cls(measure, prepared, np.concatenate(baselines).astype(np.float32))

    def pairs(self, sources: Indices, targets: Indices) -> Floats:
        scores = self.measure.pairs(self.prepared, self.prepared, sources, targets)
        return np.nan_to_num(scores - self.baselines[sources] - self.baselines[targets])

    def links(self, sources: Indices, targets: Indices) -> dict[str, Floats]:
        scores = self.pairs(sources.repeat(len(targets)), np.tile(targets, len(sources))).reshape(len(sources), -1)
        sides = [(_running_best(np.ascontiguousarray(x)), np.ones(len(x), np.float32)) for x in (scores, scores.T)]
        _, each, worst = _summarise(*sides[0], *sides[1])
        return {"each": each, "worst": worst}


@kernel
def _group_lengths(products: Floats) -> Floats:
    """[i, a - 1]: the length of the sum of `a` vectors from `i`, given their dot products."""
    lengths = np.empty((len(products), LONGEST_GROUP), np.float32)
    for i in range(len(products)):
        for a in range(LONGEST_GROUP):
            lengths[i, a] = np.sqrt(max(products[i : i + a + 1, i : i + a + 1].sum(), 1e-6))
    return lengths


@kernel
def _group_cosines(products: Floats, a_lengths: Floats, b_lengths: Floats) -> Floats:
    n, m = products.shape
    cosines = np.zeros((n, m, LONGEST_GROUP, LONGEST_GROUP), np.float32)
    sums = np.empty(LONGEST_GROUP, np.float32)
    for i in range(n):
        for j in range(m):
            sums[:] = 0
            for a in range(min(LONGEST_GROUP, n - i)):
                row = np.float32(0)
                for b in range(min(LONGEST_GROUP, m - j)):
                    row += products[i + a, j + b]
                    sums[b] += row
                    cosines[i, j, a, b] = sums[b] / (a_lengths[i, a] * b_lengths[j, b])
    return cosines


@kernel
def _gather(
    vectors: np.ndarray, scale: np.float32, rows: Indices, weights: Floats, offsets: Indices, sentences: Indices
) -> tuple[Floats, Floats, Indices]:
    """The unit vectors, weights and offsets of the words of some sentences."""
    ends = np.zeros(len(sentences) + 1, np.int64)
    for place, sentence in enumerate(sentences):
        ends[place + 1] = ends[place] + offsets[sentence + 1] - offsets[sentence]
    own_vectors, own_weights = np.empty((ends[-1], vectors.shape[1]), np.float32), np.empty(ends[-1], np.float32)
    for place, sentence in enumerate(sentences):
        for word in range(ends[place], ends[place + 1]):
            entry = offsets[sentence] + word - ends[place]
            own_weights[word], source, target = weights[entry], vectors[rows[entry]], own_vectors[word]
            for k in range(len(target)):
                target[k] = scale * source[k]
    return own_vectors, own_weights, ends


@kernel
def _best_cosines(cosines: Floats, a_offsets: Indices, b_offsets: Indices) -> tuple[Floats, Floats]:
    """For either side, [word, sentence of the other side]: the word's best cosine there, or 0."""
    forward = np.zeros((cosines.shape[0], len(b_offsets) - 1), np.float32)
    backward = np.zeros((len(a_offsets) - 1, cosines.shape[1]), np.float32)
    for i in range(len(a_offsets) - 1):
        for word in range(a_offsets[i], a_offsets[i + 1]):
            row, best = cosines[word], backward[i]
            for other in range(len(row)):
                best[other] = max(best[other], row[other])
            for j in range(len(b_offsets) - 1):
                largest = np.float32(0)
                for cosine in row[b_offsets[j] : b_offsets[j + 1]]:
                    largest = max(largest, cosine)
                forward[word, j] = largest
    return forward, backward.T.copy()


@kernel
def _running_best(scores: Floats) -> Floats:
    """[i, j, b - 1]: the largest of `scores[i, j : j + b]`."""
    n, m = scores.shape
    best = np.empty((n, m, LONGEST_GROUP), np.float32)
    for i in range(n):
        for j in range(m):
            largest = scores[i, j]
            for b in range(LONGEST_GROUP):
                best[i, j, b] = largest = max(largest, scores[i, min(j + b, m - 1)])
    return best


@kernel
def _fit_words(cosines: Floats, weights: Floats, offsets: Indices) -> tuple[Floats, Floats]:
    """[i, j, b - 1]: how well sentence `i` is matched by the `b` sentences from `j`; and each sentence's weight."""
    best = _running_best(cosines).reshape(len(cosines), cosines.shape[1] * LONGEST_GROUP)
    fits, masses = np.zeros((len(offsets) - 1, best.shape[1]), np.float32), np.empty(len(offsets) - 1, np.float32)
    for i in range(len(fits)):
        masses[i] = weights[offsets[i] : offsets[i + 1]].sum() + _PRIOR_WEIGHT
        for word in range(offsets[i], offsets[i + 1]):
            share = weights[word] / masses[i]
            for k in range(best.shape[1]):
                fits[i, k] += share * best[word, k] * best[word, k]
    return fits.reshape(len(fits), cosines.shape[1], LONGEST_GROUP), masses


@kernel
def _summarise(forward: Floats, a_masses: Floats, backward: Floats, b_masses: Floats) -> tuple[Floats, Floats, Floats]:
    """The weighted mean, the mean and the minimum of the fits of a link's sentences."""
    n, m = len(forward), len(backward)
    whole = np.zeros((n, m, LONGEST_GROUP, LONGEST_GROUP), np.float32)
    each, worst = np.zeros_like(whole), np.zeros_like(whole)
    for i in range(n):
        for j in range(m):
            for a in range(min(LONGEST_GROUP, n - i)):
                for b in range(min(LONGEST_GROUP, m - j)):
                    weighted, mass, plain, least = 0.0, 0.0, 0.0, np.inf
                    for k in range(a + b + 2):
                        if k <= a:
                            fit, weight = forward[i + k, j, b], a_masses[i + k]
                        else:
                            fit, weight = backward[j + k - a - 1, i, a], b_masses[j + k - a - 1]
                        weighted, mass, plain, least = (
                            weighted + weight * fit,
                            mass + weight,
                            plain + fit,
                            min(least, fit),
                        )
                    whole[i, j, a, b], each[i, j, a, b], worst[i, j, a, b] = weighted / mass, plain / (a + b + 2), least
    return whole, each, worst
