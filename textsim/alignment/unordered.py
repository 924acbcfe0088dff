"""Alignment in any order: the best one-to-one assignment, which leaves out sentences without a counterpart."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from scipy.ndimage import convolve1d
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from textsim.alignment.bitext import Bitext, Scales, length_mismatch
from textsim.alignment.constants import UNORDERED_WEIGHTS
from textsim.alignment.form import telling_marks
from textsim.alignment.links import Match
from textsim.alignment.signals import paired_products
from textsim.kernels.arrays import Doubles, Floats, Indices, distinct
from textsim.kernels.compiled import kernel

FirstGuess = Callable[[Indices], Callable[[Indices], Floats]]  # Targets, then sources, to [sources, targets].

_CANDIDATES = 12
_CELLS_AT_ONCE = 8 * 2**20
_ROUNDS = 8
_SETTLED = 0.95  # Sentences without a partner of this probability get a second, longer shortlist among themselves.
_SECOND_CANDIDATES = 24
_PLACES_SAMPLED = 500
_NEIGHBOURS = np.exp(-np.abs(np.arange(-10, 11)) / 4) * (np.arange(-10, 11) != 0)  # Their weights, by distance.
_WORTH_OF_ALONE = 0.15  # A doubtful link, which its score marks, is worth more than two sentences left alone.


def align_unordered(bitext: Bitext, first_guess: FirstGuess | None = None) -> list[Match]:
    """Copies of a sentence take part as one, and pair up in order. Spare copies go into another round."""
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
        scores = evidence.scores(a, b)
        chances = _weigh(rows, columns, scores, len(sources), len(targets), len(matches))

        settled = chances > _SETTLED
        rest = np.delete(np.arange(len(sources)), rows[settled]), np.delete(np.arange(len(targets)), columns[settled])
        if all(map(len, rest)):
            more = candidates(bitext, sources[rest[0]], targets[rest[1]], first_guess, _SECOND_CANDIDATES)
            new = np.setdiff1d(rest[0][more[0]] * len(targets) + rest[1][more[1]], rows * len(targets) + columns)
            new_rows, new_columns = np.divmod(new, len(targets))
            scores = np.r_[scores, evidence.scores(sources[new_rows], targets[new_columns])]
            rows, columns = np.r_[rows, new_rows], np.r_[columns, new_columns]
            a, b = sources[rows], targets[columns]
            chances = _weigh(rows, columns, scores, len(sources), len(targets), len(matches))
        alone = 2 - np.bincount(rows, chances)[rows] - np.bincount(columns, chances)[columns]
        chosen = _best_assignment(rows, columns, chances - _WORTH_OF_ALONE * alone - 0.01, len(sources), len(targets))
        for source, target, chance in zip(a[chosen].tolist(), b[chosen].tolist(), chances[chosen], strict=True):
            while waiting[0][source] and waiting[1][target]:
                matches[waiting[0][source].pop()] = waiting[1][target].pop() - n, float(chance)
        if not any(waiting[0][i] for i in a[chosen].tolist()) and not any(waiting[1][j] for j in b[chosen].tolist()):
            break
        waiting = _unfinished(waiting[0]), _unfinished(waiting[1])

    spare = sorted(set(range(bitext.targets)) - {target for target, _ in matches.values()})
    links: list[Match] = [((i,), matches[i][:1], matches[i][1]) if i in matches else ((i,), (), None) for i in range(n)]
    return links + [((), (j,), None) for j in spare]


class PairFeatures:
    """What speaks for a pair. `sources` and `targets` are pairs that are mostly right."""

    def __init__(self, bitext: Bitext, sources: Indices, targets: Indices) -> None:
        # The best of all targets is a far better chance match than the best of a few neighbours. And a pair that
        # is merely typical cannot outweigh many thousand rivals, so there a close translation counts as closer.
        limits = 0.9, max(1.1, 4000 / bitext.targets)
        self._bitext, self._scales = bitext, Scales(bitext, sources, targets, limits)
        self._marks = telling_marks(bitext.sentences)
        self._crowding: Floats | None = None
        self._contexts = []
        if not bitext.by_measure and len(sources) > 2 * len(_NEIGHBOURS):
            self._contexts = [
                _Context(bitext.vectors, slice(0, bitext.sources), sources, targets),
                _Context(bitext.vectors, slice(bitext.sources, None), targets, sources),
            ]

    def scores(self, sources: Indices, targets: Indices) -> Floats:
        """Log-likelihood ratios."""
        features = self.features(sources, targets)
        return np.asarray(sum(weight * features[name] for name, weight in UNORDERED_WEIGHTS.items()))

    def features(self, sources: Indices, targets: Indices) -> dict[str, Floats]:
        """The first call must have every sentence's shortlist, which is what crowding is measured on."""
        bitext, scales = self._bitext, self._scales
        a, b = scales.lengths[sources], scales.lengths[targets]
        root = np.sqrt(np.minimum((a + b) / 200, 3))
        words = scales.words.scaled(bitext.words.pairs(sources, targets))
        vector = words if bitext.by_measure else scales.vector.scaled(bitext.vector.pairs(sources, targets))
        if self._crowding is None:
            similarity, count = (words + vector) / 2, len(bitext.sentences)
            self._crowding = _crowding(sources, similarity, count) + _crowding(targets, similarity, count)
        context = np.zeros_like(a)
        for own, pairs in zip(self._contexts, ((sources, targets), (targets, sources)), strict=False):
            context += own.log_odds(*pairs)
        return {
            "pair": np.ones_like(a),
            "root length": root,
            "length mismatch": length_mismatch(a, b),
            "vector": vector * root,
            "words": words * root,
            "anything shared": np.minimum(words, 0.5) + np.minimum(vector, 0.5),
            "marks differ": (self._marks[sources] != self._marks[targets]).sum(axis=1, dtype=np.float32),
            "crowding": self._crowding[sources] + self._crowding[targets],
            "context": context,
        }


class _Context:
    """Where one side is a running text, a sentence's partner resembles its neighbours too, if only in topic.

    How much is measured on the given pairs, so a side in random order adds nothing.
    """

    def __init__(self, vectors: Floats, side: slice, own: Indices, partners: Indices) -> None:
        self._vectors, self._start = vectors, side.start
        self._around = convolve1d(vectors[side], _NEIGHBOURS, axis=0, mode="constant")
        self._around /= np.sqrt(np.vecdot(self._around, self._around)).clip(1e-6)[:, None]
        true, chance = self._cosines(own, partners), self._cosines(own, np.roll(partners, len(own) // 2))
        # The slope of the log-likelihood ratio of two normal distributions with one variance.
        self._around *= max(true.mean() - chance.mean(), 0) / ((true.var() + chance.var()) / 2 + 1e-3)
        # Each sentence's odds are relative to its mean over all places, since a bland one fits no place well.
        places = self._around[:: len(self._around) // _PLACES_SAMPLED + 1]
        self._baselines = np.zeros(len(vectors), np.float32)
        others = np.delete(np.arange(len(vectors)), side)
        for block in row_blocks(len(others), len(places) * 16):
            self._baselines[others[block]] = np.log(np.exp(vectors[others[block]] @ places.T, dtype=float).mean(axis=1))

    def log_odds(self, own: Indices, partners: Indices) -> Floats:
        return np.asarray(np.clip(self._cosines(own, partners) - self._baselines[partners], -3, 3))

    def _cosines(self, own: Indices, partners: Indices) -> Floats:
        return paired_products(self._around, own - self._start, self._vectors, partners)


def candidates(
    bitext: Bitext, sources: Indices, targets: Indices, first_guess: FirstGuess | None, count: int = _CANDIDATES
) -> tuple[Indices, Indices, np.ndarray]:
    """Places in `sources` and `targets` of each sentence's best few partners, and which pairs are best both ways."""

    def by_vectors(columns: Indices) -> Callable[[Indices], Floats]:
        vectors = bitext.vectors[columns].T
        return lambda rows: bitext.vectors[rows] @ vectors

    guess = (first_guess or by_vectors)(targets)
    best_rows, best_columns = np.full((len(targets), count), -1), np.full((len(sources), count), -1)
    column_scores, row_scores = (np.full(best.shape, -np.inf, np.float32) for best in (best_rows, best_columns))
    for block in row_blocks(len(sources), len(targets)):
        _keep_best(guess(sources[block]), block[0], row_scores, best_columns, column_scores, best_rows)

    rows = np.r_[np.arange(len(sources)).repeat(count), best_rows.ravel()]
    columns = np.r_[best_columns.ravel(), np.arange(len(targets)).repeat(count)]
    rows, columns = np.divmod(distinct((rows * len(targets) + columns)[(rows >= 0) & (columns >= 0)]), len(targets))
    return rows, columns, (best_columns[rows, 0] == columns) & (best_rows[columns, 0] == rows)


def row_blocks(rows: int, columns: int) -> list[Indices]:
    """The rows of a matrix that is too large to hold, in blocks that are not."""
    return np.array_split(np.arange(rows), min(rows, rows * columns // _CELLS_AT_ONCE + 1))


def _crowding(sentences: Indices, similarity: Floats, count: int) -> Floats:
    """For each of `count` sentences, how much more than others it resembles its runners-up, as a stock phrase does."""
    order = np.lexsort((-similarity, sentences))
    numbers, starts, sizes = np.unique(sentences[order], return_index=True, return_counts=True)
    crowded, crowding = sizes >= _CANDIDATES, np.zeros(count, np.float32)
    if crowded.any():
        levels = similarity[order][starts[crowded, None] + np.arange(2, _CANDIDATES)].mean(axis=1)
        crowding[numbers[crowded]] = levels - levels.mean()
    return crowding


def _copies(bitext: Bitext, numbers: range) -> dict[int, list[int]]:
    """For each distinct sentence's first number, the numbers of all its copies, the last one first."""
    copies = defaultdict(list)
    for number in numbers:
        copies[bitext.sentences[number]].append(number)
    return {own[0]: own[::-1] for own in copies.values()}


def _unfinished(copies: dict[int, list[int]]) -> dict[int, list[int]]:
    return {first: own for first, own in copies.items() if own}


def _weigh(rows: Indices, columns: Indices, scores: Floats, n: int, m: int, done: int) -> Doubles:
    """Each pair's probability given all its rivals.

    The prior odds follow from how many sentences turn out to have a partner: where nearly all do, the last few are
    paired on little evidence.
    """
    ratios = np.exp(scores.astype(np.float64))
    # From a low first guess, a long text can settle on having few pairs.
    matched, from_columns = 0.8 * min(n, m), np.ones(len(rows))
    for _ in range(60):
        odds = prior_odds(done + matched, n - matched, m - matched) * ratios
        from_columns, chances = propagate(rows, columns, odds, from_columns)
        matched = min(chances.sum(), n, m)
    return chances


def prior_odds(pairs: float, sources_alone: float, targets_alone: float) -> float:
    return (pairs + 1) / ((sources_alone + 2) * (targets_alone + 2))


def propagate(rows: Indices, columns: Indices, odds: Doubles, from_columns: Doubles) -> tuple[Doubles, Doubles]:
    """One round of belief propagation (Williams and Lau 2014): the columns' new messages, and each pair's chance."""
    claims = odds * from_columns
    from_rows = odds / (1 + np.maximum(np.bincount(rows, claims)[rows] - claims, 0))
    from_columns = 1 / (1 + np.maximum(np.bincount(columns, from_rows)[columns] - from_rows, 0))
    return from_columns, from_rows * from_columns / (1 + from_rows * from_columns)


def _best_assignment(rows: Indices, columns: Indices, gains: Doubles, n: int, m: int) -> Indices:
    """The pairs with the largest sum of gains. Each source also has a column of its own, for staying alone."""
    useful = np.flatnonzero(gains > 0)
    # Whole numbers, because the solver can cycle on rounding errors; and none is 0, which would be no edge.
    gains = np.r_[np.ceil(gains[useful] * 1000), np.zeros(n)]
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
