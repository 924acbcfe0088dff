"""The default preset's score.

With w the weights of an answer's words, scaled to length 1:

    fit(t, m) = a · sn(t, m) + Σ wᵢ · (b · nearness(i, m) + c · likeness(i, m) + learnt(i, m))

Everything under the sum is worked out once for each distinct word. The score is the fit, corrected for length.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from textsim.assignment.default.discounts import Discounts, code
from textsim.assignment.default.features import Keywords, Words
from textsim.assignment.default.learnt import Learnt
from textsim.assignment.default.neural import NeuralSignal
from textsim.assignment.evidence import spectral_shares, strongest_words
from textsim.assignment.scores import Scores, best_milieus
from textsim.kernels.arrays import Floats, Indices, read_only
from textsim.kernels.hashing import merge_repeats
from textsim.kernels.products import dot_products, weighted_sums
from textsim.kernels.rowcache import RowCache
from textsim.lexicons.informal import InformalLexicon
from textsim.measures.spectral import Matrices, SpectralNorm
from textsim.text.texts import Texts

_WORDS_AT_ONCE = 4_096
# A word that has no vector still makes its answer scorable if its likeness, or what was learnt for it, is this large.
_TELLING_LIKENESS, _TELLING_LEARNT = 0.25, 0.12
_UNSEEN_CONTEST = 0.5  # The factor on what was learnt, for a contest that the fit has not seen.
_LONG_POWER, _VAGUE_POWER = -0.2, 0.25
_WEIGHT, _USABLE, _OFFSET, _TERMS = range(4)  # The columns of a word's row. The terms for the milieus come last.


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The weights of the signals. The benchmark sets them to 0 in turn."""

    spectral: float = 0.5
    nearness: float = 0.5
    likeness: float = 0.4


@dataclass(frozen=True, kw_only=True, eq=False)
class Reading:
    """Each answer as its distinct words that have a weight."""

    texts: Texts
    places: Indices  # For each such word, its place in `texts.word_ids`.
    scales: Floats  # The words' weights, scaled so that each answer's have length 1.
    owners: Indices  # For each such word, the number of its answer.
    offsets: Indices
    sizes: Floats  # For each answer, the sum of its words' weights.
    usable: np.ndarray
    table: Floats
    rows: Indices  # For each such word, its row of `table`.
    embeddings: Floats | None


class DefaultScorer:
    def __init__(
        self,
        keyword_lists: Sequence[Sequence[str]],
        lexicon: InformalLexicon,
        neural: NeuralSignal | None = None,
        recipe: Recipe | None = None,
    ) -> None:
        self.keyword_lists, self.lexicon, self.neural, self.recipe = keyword_lists, lexicon, neural, recipe or Recipe()
        self.buckets = min(2**17, 2**22 // len(keyword_lists))
        self._keywords = Keywords(keyword_lists, lexicon, self.buckets)
        self._matrices = SpectralNorm().prepare_keywords(lexicon, keyword_lists)
        self._codes = RowCache(1, np.int64, megabytes=2)
        self._use(Learnt())

    def using(self, learnt: Learnt) -> "DefaultScorer":
        scorer = copy(self)
        scorer._use(learnt)
        return scorer

    def score(self, strings: Sequence[str], contests: Sequence[str], questions: Mapping[str, str]) -> Scores:
        reading = self.read(strings, contests, questions)
        matrices = SpectralNorm().prepare(reading.texts)
        trust = np.array(
            [1 if contest in self.learnt.contests else _UNSEEN_CONTEST for contest in contests], np.float32
        )
        scores = _comparable(
            self.fit_to_milieus(reading, matrices, trust), self._taught_offsets(reading), reading.sizes
        )
        scores[~reading.usable] = np.nan
        best = best_milieus(scores)

        norms, shares = spectral_shares(reading.texts, matrices, self._matrices, best)
        norms = np.where(
            reading.usable, np.nan_to_num(norms), np.float32(np.nan)
        )  # Scorable, but without any vector: 0.
        shares *= np.repeat(np.nan_to_num(norms) * self.recipe.spectral, np.diff(reading.texts.word_offsets))
        owners = reading.owners
        columns = _TERMS + best[owners]
        terms = (
            reading.table[reading.rows, columns]
            + trust[owners] * reading.table[reading.rows, columns + scores.shape[1]]
        )
        shares[reading.places] += reading.scales * terms * reading.usable[owners]
        known = reading.texts.known()
        return Scores(
            scores=scores,
            best=best,
            spectral_norm=norms,
            confidence=np.full(len(best), np.nan, np.float32),
            held=np.zeros(len(best), bool),
            foreign=np.zeros(len(best), bool),
            evidence=strongest_words(reading.texts, shares),
            words=len(known),
            unknown_words=int(np.count_nonzero(~known)),
        )

    def read(self, strings: Sequence[str], contests: Sequence[str], questions: Mapping[str, str]) -> Reading:
        texts = self.lexicon.read(strings)
        factors = self._discounts.factors(texts, contests, questions)
        table, rows = self._cache.get(texts.vocabulary, texts.word_ids, lambda ids: self._rows(texts.vocabulary, ids))
        codes, code_rows = self._codes.get(texts.vocabulary, texts.word_ids, lambda ids: self._coded(texts, ids))
        keys = codes[code_rows, 0]
        places, weights, offsets = merge_repeats(keys, read_only(table[rows, _WEIGHT] * factors), texts.word_offsets)
        owners, rows = np.repeat(np.arange(len(texts)), np.diff(offsets)), rows[places]
        sizes = np.bincount(owners, weights, len(texts)).astype(np.float32)
        usable = np.bincount(owners, table[rows, _USABLE], len(texts)) > 0
        embeddings = None
        if self.neural:
            embeddings = self.neural.embed(texts, factors)
            usable |= (sizes > 0) & self.neural.understands(embeddings)
        return Reading(
            texts=replace(texts, weights=texts.weights * factors[texts.sources]),
            places=places,
            scales=np.sqrt(weights / sizes[owners]),
            owners=owners,
            offsets=offsets,
            sizes=sizes,
            usable=usable,
            table=table,
            rows=rows,
            embeddings=embeddings,
        )

    def fit_to_milieus(self, reading: Reading, matrices: Matrices, trust: Floats) -> Floats:
        """`trust` is each answer's factor on what adapting has learnt."""
        sums = weighted_sums(reading.table, reading.rows, reading.scales, reading.offsets)[:, _TERMS:]
        norms = np.nan_to_num(SpectralNorm().all_pairs(matrices, self._matrices))
        fixed, adapted = np.hsplit(sums, 2)
        fixed = fixed + self.recipe.spectral * norms
        if self.neural and reading.embeddings is not None:
            fixed += self.neural.scores(reading.embeddings)
            fixed, adapted = (
                part + dot_products(reading.embeddings, model.embeddings.T) if model else part
                for part, model in ((fixed, self.learnt.taught), (adapted, self.learnt.adapted))
            )
        return np.asarray(fixed + trust[:, None] * adapted)

    def _taught_offsets(self, reading: Reading) -> Floats:
        """What examples of the fallback take off an answer's fit to every milieu."""
        offsets = np.bincount(reading.owners, reading.scales * reading.table[reading.rows, _OFFSET], len(reading.texts))
        if self.learnt.taught and reading.embeddings is not None:
            offsets += dot_products(reading.embeddings, self.learnt.taught.embeddings.T).mean(axis=1)
        return offsets.astype(np.float32)

    def _use(self, learnt: Learnt) -> None:
        self.learnt = learnt
        self._discounts = Discounts(self.lexicon, learnt.shared)
        self._cache = RowCache(_TERMS + 2 * len(self.keyword_lists), np.float32)

    def _coded(self, texts: Texts, ids: Indices) -> Indices:
        spellings = self.lexicon.speller.read([texts.vocabulary[word_id] for word_id in ids.tolist()])
        return np.array([code(key) for key, _ in spellings], np.int64)[:, None]

    def _rows(self, vocabulary: list[str], ids: Indices) -> Floats:
        parts = (ids[start : start + _WORDS_AT_ONCE].tolist() for start in range(0, len(ids), _WORDS_AT_ONCE))
        return np.vstack([self._describe([vocabulary[i] for i in part]) for part in parts])

    def _describe(self, strings: list[str]) -> Floats:
        words = Words(strings, self.lexicon, self.buckets)
        likeness = self._keywords.likeness(words)
        fixed = self.recipe.nearness * self._keywords.nearness(words)
        fixed += self.recipe.likeness * words.trust_in_spelling[:, None] * likeness
        taught, adapted = (model.terms(words) if model else 0 * fixed for model in self.learnt.models)
        usable = words.has_vector | (likeness.max(axis=1) >= _TELLING_LIKENESS)
        usable |= (taught + adapted).max(axis=1) >= _TELLING_LEARNT
        if self.neural:
            usable[~usable] = [self.neural.knows(strings[word]) for word in np.flatnonzero(~usable).tolist()]
            usable &= [not self.neural.is_empty(key) or self.lexicon.is_keyword(key) for key in words.keys]
        offsets = taught.mean(axis=1)
        return np.column_stack([words.weights, usable.astype(np.float32), offsets, fixed + taught, adapted])


def _comparable(fits: Floats, offsets: Floats, sizes: Floats) -> Floats:
    """Scores that can be compared between answers. The order of an answer's milieus stays.

    Every word is a little near every milieu, and each further word is another chance to come near a keyword. So the
    mean over the milieus is taken off, and long answers are damped. An answer that weighs less than one
    telling word is vague or only repeats the question, and is damped too.
    """
    common = (fits.mean(axis=1) - offsets)[:, None] if fits.shape[1] > 1 else np.float32(0)
    factors = np.power(sizes, np.where(sizes < 1, _VAGUE_POWER, _LONG_POWER), dtype=np.float64).astype(np.float32)
    return np.asarray((fits - common) * factors[:, None])
