"""Alignment in any order: the best one-to-one assignment, which leaves out sentences without a counterpart."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from textsim.alignment.bitext import Bitext, length_mismatch
from textsim.alignment.constants import UNORDERED_WEIGHTS
from textsim.alignment.links import Match
from textsim.kernels.arrays import Floats, Indices
from textsim.kernels.compiled import kernel

FirstGuess = Callable[[Indices], Callable[[Indices], Floats]]  # Targets, then sources, to [sources, targets].

_CANDIDATES = 12
_CELLS_AT_ONCE = 8 * 2**20
_ROUNDS = 8
_LEAST_LOG_ODDS = -1.5  # A doubtful link, which its score marks, is worth more than two sentences left alone.


def align_unordered(bitext: Bitext, first_guess: FirstGuess | None = None) -> list[Match]:
    """Copies of a sentence take part as one, and pair up in order. What is left over goes into another round."""
    n = bitext.sources
    matches: dict[int, tuple[int, float]] = {}
    waiting = _copies(bitext, range(n)), _copies(bitext, range(n, len(bitext.sentences)))
    evidence = None
    for _ in range(_ROUNDS):
        sources, targets = (np.array(list(side), np.int64) for side in waiting)
        if not len(sources) or not len(targets):
            break
        rows, columns, mutual = candidates(bitext, sources, targets, first_guess)
        a, b = sources[rows], targets[columns]
        evidence = evidence or PairFeatures(bitext, a[mutual], b[mutual])
        terms = evidence.terms(a, b)
        scores = np.sum([weight * terms[name] for name, weight in UNORDERED_WEIGHTS[bitext.kind].items()], axis=0)
        odds, chances = _weigh(rows, columns, scores, len(sources), len(targets), len(matches))
        chosen = _best_assignment(rows, columns, odds - _LEAST_LOG_ODDS, len(sources), len(targets))
        for source, target, chance in zip(a[chosen].tolist(), b[chosen].tolist(), chances[chosen], strict=True):
            while waiting[0][source] and waiting[1][target]:
                matches[waiting[0][source].pop()] = waiting[1][target].pop() - n, float(chance)
        if not len(chosen):
            break
        waiting = _unfinished(waiting[0]), _unfinished(waiting[1])

    alone = sorted(set(range(bitext.targets)) - {target for target, _ in matches.values()})
    links: list[Match] = [((i,), matches[i][:1], matches[i][1]) if i in matches else ((i,), (), None) for i in range(n)]
    return links + [((), (j,), None) for j in alone]


class PairFeatures:
    """What speaks for a pair. The weighted sum of the terms is a log-likelihood ratio."""

    def __init__(self, bitext: Bitext, sources: Indices, targets: Indices) -> None:
        self.signals = bitext.signals
        self.levels, self.lengths = bitext.levels(sources, targets), bitext.even_lengths(sources, targets)

    def terms(self, sources: Indices, targets: Indices) -> dict[str, Floats]:
        a, b = self.lengths[sources], self.lengths[targets]
        root = np.sqrt(np.minimum((a + b) / 200, 3))
        terms = {"one": np.ones_like(a), "length": length_mismatch(a, b), "root": root}
        for name, signal in self.signals.items():
            terms[name] = self.levels[name].scaled(signal.pairs(sources, targets))
            terms[f"{name} by root"] = terms[name] * root
            terms[f"{name} at all"] = np.minimum(terms[name], 0.5)
        similarity = np.mean([terms[name] for name in self.signals], axis=0)
        return terms | {"crowding": _crowding(sources, similarity) + _crowding(targets, similarity)}


def candidates(
    bitext: Bitext, sources: Indices, targets: Indices, first_guess: FirstGuess | None
) -> tuple[Indices, Indices, np.ndarray]:
    """Places in `sources` and `targets` of each sentence's best few partners, and which pairs are best both ways."""

    def by_guide(columns: Indices) -> Callable[[Indices], Floats]:
        guide = bitext.guide[columns].T
        return lambda rows: bitext.guide[rows] @ guide

    guess = (first_guess or by_guide)(targets)
    best_rows, best_columns = np.full((len(targets), _CANDIDATES), -1), np.full((len(sources), _CANDIDATES), -1)
    column_scores, row_scores = (np.full(best.shape, -np.inf, np.float32) for best in (best_rows, best_columns))
    for block in row_blocks(len(sources), len(targets)):
        _keep_best(guess(sources[block]), block[0], row_scores, best_columns, column_scores, best_rows)

    rows = np.r_[np.arange(len(sources)).repeat(_CANDIDATES), best_rows.ravel()]
    columns = np.r_[best_columns.ravel(), np.arange(len(targets)).repeat(_CANDIDATES)]
    rows, columns = np.divmod(np.unique((rows * len(targets) + columns)[(rows >= 0) & (columns >= 0)]), len(targets))
    return rows, columns, (best_columns[rows, 0] == columns) & (best_rows[columns, 0] == rows)


def row_blocks(rows: int, columns: int) -> list[Indices]:
    """The rows of a matrix that is too large to hold, in blocks that are not."""
    return np.array_split(np.arange(rows), min(rows, rows * columns // _CELLS_AT_ONCE + 1))


def _crowding(sentences: Indices, similarity: Floats) -> Floats:
    """For each pair, how much more than others its sentence resembles its runners-up, as a stock phrase does."""
    order = np.lexsort((-similarity, sentences))
    _, starts, owners, counts = np.unique(sentences[order], True, True, True)
    crowded = counts >= _CANDIDATES
    levels, crowding = np.zeros(len(starts), np.float32), np.zeros_like(similarity)
    if crowded.any():
        levels[crowded] = similarity[order][starts[crowded, None] + np.arange(2, _CANDIDATES)].mean(axis=1)
        levels[crowded] -= levels[crowded].mean()
    crowding[order] = levels[owners]
    return crowding


def _copies(bitext: Bitext, numbers: range) -> dict[int, list[int]]:
    """For each distinct sentence's first number, the numbers of all its copies, the last one first."""
    copies = defaultdict(list)
    for number in numbers:
        copies[bitext.sentences[number]].append(number)
    return {own[0]: own[::-1] for own in copies.values()}


def _unfinished(copies: dict[int, list[int]]) -> dict[int, list[int]]:
    return {first: own for first, own in copies.items() if own}


def _weigh(rows: Indices, columns: Indices, scores: Floats, n: int, m: int, done: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's log-odds against leaving both its sentences alone, and its probability given all its rivals.

    Belief propagation for matchings (Williams and Lau 2014). The prior odds follow from how many sentences turn out
    to have a partner: where nearly all do, the last few are paired on little evidence.
    """
    ratios = np.exp(scores.astype(np.float64))
    matched, from_columns = min(n, m) / 2, np.ones(len(rows))
    for _ in range(60):
        prior = (done + matched + 1) / ((n - matched + 2) * (m - matched + 2))
        odds = prior * ratios
        claims = odds * from_columns
        from_rows = odds / (1 + np.maximum(np.bincount(rows, claims)[rows] - claims, 0))
        from_columns = 1 / (1 + np.maximum(np.bincount(columns, from_rows)[columns] - from_rows, 0))
        chances = from_rows * from_columns / (1 + from_rows * from_columns)
        matched = min(chances.sum(), n, m)
    return np.log(odds), chances


def _best_assignment(rows: Indices, columns: Indices, odds: np.ndarray, n: int, m: int) -> Indices:
    """The pairs with the largest sum of log-odds. Each source also has a column of its own, for staying alone."""
    useful = np.flatnonzero(odds > 0)
    # Whole numbers, because the solver can cycle on rounding errors; and none is 0, which would be no edge.
    gains = np.r_[np.ceil(odds[useful] * 100), np.zeros(n)]
    edges = np.r_[rows[useful], np.arange(n)], np.r_[columns[useful], m + np.arange(n)]
    _, partners = min_weight_full_bipartite_matching(csr_array((gains.max() + 1 - gains, edges), shape=(n, m + n)))
    return np.asarray(useful[partners[rows[useful]] == columns[useful]])


@kernel
def _keep_best(
    scores: Floats, start: int, row_scores: Floats, best_columns: Indices, column_scores: Floats, best_rows: Indices
) -> None:
    """Update the sorted shortlists of every row and column with the rows from `start`. NaN never enters one."""
    to_beat = column_scores[:, -1].copy()
    for i in range(start, start + len(scores)):
        row, last = scores[i - start], row_scores[i, -1]
        for j in range(len(row)):
            if row[j] > last:
                last = _insert(row_scores[i], best_columns[i], row[j], j)
            if row[j] > to_beat[j]:
                to_beat[j] = _insert(column_scores[j], best_rows[j], row[j], i)


@kernel
def _insert(scores: Floats, numbers: Indices, score: np.float32, number: int) -> np.float32:
    """Returns the shortlist's new last score."""
    place = len(scores) - 1
    while place and scores[place - 1] < score:
        scores[place], numbers[place] = scores[place - 1], numbers[place - 1]
        place -= 1
    scores[place], numbers[place] = score, number
    return np.float32(scores[-1])
