"""Signals: the ways to compare sentences, singly and in groups.

Sentences are numbered through both texts, the source first. A signal scores given pairs, or everything in a tile of
consecutive `sources` and `targets`. Groups that run over the end of a tile get some finite value.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from textsim.alignment.lattice import LINKS, LONGEST_GROUP, SHAPES
from textsim.kernels.arrays import Floats, Indices
from textsim.kernels.compiled import kernel
from textsim.measures.base import Measure

_PAIRS_AT_ONCE = 256
_CHANCE_PARTNERS = 20
_PRIOR_WEIGHT = 0.5  # Added to a sentence's weight: a word or two are weak evidence.


@dataclass(frozen=True)
class VectorSignal:
    """The cosine of unit rows. A group's vector is the sum of its sentences' vectors, each times its `size`."""

    vectors: Floats
    sizes: Floats

    def pairs(self, sources: Indices, targets: Indices) -> Floats:
        return paired_products(self.vectors, sources, self.vectors, targets)

    def link(self, sources: Indices, targets: Indices) -> float:
        a, b = (self.sizes[side] @ self.vectors[side] for side in (sources, targets))
        return float(a @ b / max(np.sqrt(a @ a * (b @ b)), 1e-6))

    def links(self, sources: Indices, targets: Indices) -> Floats:
        """[i, j, shape]: the cosine of the groups that start at `sources[i]` and `targets[j]`."""
        a, b = (self.vectors[side] * self.sizes[side, None] for side in (sources, targets))
        return _group_cosines(a @ b.T, _group_lengths(a @ a.T), _group_lengths(b @ b.T))


@dataclass(frozen=True)
class WordMatch:
    """How well a sentence's words find partners on the other side: the weighted mean of their best cosines."""

    vectors: np.ndarray  # Rows of length `norm`, which lets bytes stand in for floats.
    norm: float
    rows: Indices
    weights: Floats
    offsets: Indices

    def pairs(self, sources: Indices, targets: Indices) -> Floats:
        """The worse of the two directions, so that a sentence does not match one that merely contains it."""
        scores = np.empty(len(sources), np.float32)
        for start, end in pairwise([*np.flatnonzero(np.diff(sources, prepend=-1)), len(sources)]):
            forward, backward = self.coverage(sources[start : start + 1], targets[start:end])
            scores[start:end] = np.minimum(forward[0, :, 0], backward[:, 0, 0])
        return scores

    def coverage(self, sources: Indices, targets: Indices) -> tuple[Floats, Floats]:
        """For either side, [i, j, b - 1]: how well its sentence `i` is matched by the other side's `b` from `j`."""
        words = self.vectors, np.float32(1 / self.norm), self.rows, self.weights, self.offsets
        (a, a_weights, a_offsets), (b, b_weights, b_offsets) = _gather(*words, sources), _gather(*words, targets)
        forward, backward = _best_cosines(a @ b.T, a_offsets, b_offsets)
        return _mean_best(forward, a_weights, a_offsets), _mean_best(backward, b_weights, b_offsets)


@dataclass(frozen=True)
class PairScores:
    """Any measure, in the place of `WordMatch`. Against a group, a sentence counts with its best partner."""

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

    def coverage(self, sources: Indices, targets: Indices) -> tuple[Floats, Floats]:
        scores = self.pairs(sources.repeat(len(targets)), np.tile(targets, len(sources))).reshape(len(sources), -1)
        return _running_best(scores), _running_best(np.ascontiguousarray(scores.T))


def paired_products(a: Floats, a_rows: Indices, b: Floats, b_rows: Indices) -> Floats:
    products = np.empty(len(a_rows), np.float32)
    for start in range(0, len(products), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        products[part] = np.vecdot(a[a_rows[part]], b[b_rows[part]])
    return products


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
    cosines = np.zeros((n, m, LINKS), np.float32)
    for i in range(n):
        for j in range(m):
            for shape in range(LINKS):
                a, b, total = SHAPES[shape, 0], SHAPES[shape, 1], np.float32(0)
                for row in range(i, min(i + a, n)):
                    for column in range(j, min(j + b, m)):
                        total += products[row, column]
                cosines[i, j, shape] = total / (a_lengths[i, a - 1] * b_lengths[j, b - 1])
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
def _mean_best(cosines: Floats, weights: Floats, offsets: Indices) -> Floats:
    """From [word, j] to [sentence, j, b - 1]: the weighted mean of the words' best cosines in `b` columns from `j`."""
    best = _running_best(cosines).reshape(len(cosines), cosines.shape[1] * LONGEST_GROUP)
    means = np.zeros((len(offsets) - 1, best.shape[1]), np.float32)
    for i in range(len(means)):
        total = weights[offsets[i] : offsets[i + 1]].sum() + _PRIOR_WEIGHT
        for word in range(offsets[i], offsets[i + 1]):
            share = np.float32(weights[word] / total)
            for k in range(best.shape[1]):
                means[i, k] += share * best[word, k]
    return means.reshape(len(means), cosines.shape[1], LONGEST_GROUP)
