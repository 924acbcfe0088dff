"""The default preset's scores, which answer two questions apart.

With w the weights of an answer's words, scaled to length 1, and sn the spectral norm with the best milieu:

    which milieu:  preference(m) = Σ wᵢ · (nearness + centroid + likeness + learnt)(i, m)
    does any fit:  fit = maxₘ Σ wᵢ · (centroid + likeness)(i, m) + sn + Σ wᵢ · learnt(i)

Each signal has its weight in `Constants`. Everything under a sum is worked out once for each distinct word. The best
milieu's score is the fit, and every other milieu's is lower by what its preference lacks.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from textsim.assignment.default import confidence, languages
from textsim.assignment.default.constants import THRESHOLD, Constants
from textsim.assignment.default.discounts import KEY, Discounts
from textsim.assignment.default.features import Keywords, Words
from textsim.assignment.default.learnt import Learnt
from textsim.assignment.default.neural import NeuralSignal, in_doubt
from textsim.assignment.evidence import spectral_shares, strongest_words
from textsim.assignment.holding import HoldList
from textsim.assignment.scores import Scores
from textsim.kernels.arrays import Doubles, Flags, Floats, Indices, indices, read_only
from textsim.kernels.hashing import merge_repeats
from textsim.kernels.products import dot_products, weighted_sums
from textsim.kernels.rowcache import RowCache
from textsim.lexicons.informal import InformalLexicon
from textsim.measures.spectral import SpectralNorm
from textsim.text.texts import Texts

CHARACTERS_SCORED = 4_000  # Of an answer. This bounds what junk can cost.
# A word that has no vector still makes its answer scorable if its likeness, or what was learnt for it, is this large.
_USABLE_LIKENESS, _USABLE_LEARNT = 0.25, 0.12
_TELLING = 0.55  # In a French or Italian answer, only a word with this nearness or likeness counts.
_MIXED = 0.05  # From this share of French and Italian answers on, a contest is mixed.
_UNSEEN_CONTEST = 0.3  # The factor on learnt preferences in a contest that the fit has not seen.
_LONG_POWER, _VAGUE_POWER = -0.2, 0.25
_DIMENSIONS = 300  # The constants are for vectors of this length. In fewer dimensions, chance gives larger cosines.

# The columns of a word's row. From `_TERMS` on, three blocks with a column for each milieu follow: the preference from
# the keywords, the closeness from which the fit is taken, and what was learnt. The last has one more, for the fit.
_WEIGHT, _USABLE, _IS_TELLING, _ROMANCE, _ENGLISH, _TERMS = range(6)


@dataclass(frozen=True, kw_only=True, eq=False)
class Reading:
    """Each answer as its distinct words that have a weight, and the sums over those."""

    texts: Texts
    places: Indices  # For each such word, its place in `texts.word_ids`.
    scales: Floats  # The words' weights, scaled so that each answer's have length 1.
    offsets: Indices
    table: Floats
    rows: Indices  # For each such word, its row of `table`.

    sizes: Floats  # For each answer, the sum of its words' weights.
    usable: Flags
    held: Flags
    foreign: Flags
    embeddings: Floats  # Zero where the sentence encoder was not needed; without columns if there is none.
    preferences: Floats  # From the keywords alone.
    closeness: Floats
    learnt: Floats

    def word_preferences(self, words: Indices) -> Floats:
        """From the keywords alone, for some of the words that have a weight."""
        return self.table[self.rows[words], _TERMS : _TERMS + self.preferences.shape[1]]


class DefaultScorer:
    def __init__(
        self,
        keyword_lists: Sequence[Sequence[str]],
        lexicon: InformalLexicon,
        discounts: Discounts,
        hold_list: HoldList,
        neural: NeuralSignal | None = None,
        constants: Constants | None = None,
    ) -> None:
        self.keyword_lists, self.lexicon, self.discounts, self.neural = keyword_lists, lexicon, discounts, neural
        self.constants = constants or Constants()
        self.buckets = min(2**17, 2**22 // len(keyword_lists))
        self._hold_list = hold_list
        self._keywords = Keywords(keyword_lists, lexicon, self.buckets)
        self._matrices = SpectralNorm().prepare_keywords(lexicon, keyword_lists)
        self._use(Learnt())

    def using(self, learnt: Learnt) -> "DefaultScorer":
        scorer = copy(self)
        scorer._use(learnt)
        return scorer

    def score(self, strings: Sequence[str], contests: Sequence[str], questions: Mapping[str, str]) -> Scores:
        reading = self.read(strings, contests, questions)
        preferences, learnt_fit, groups = self.adapted(reading, contests)
        best = np.where(reading.usable, preferences.argmax(axis=1), -1)
        norms, shares = self.spectral_norms(reading, best)
        fits = self.fits(reading, norms, learnt_fit)
        slope, shift = self.learnt.calibration
        chances = confidence.probability(slope * self.log_odds(preferences, reading.preferences, groups) + shift)

        # Each further word is another chance to come near a keyword, so the leads of long answers are damped.
        damping = _powers(reading.sizes, np.where(reading.sizes < 1, _VAGUE_POWER, _LONG_POWER))
        scores = fits[:, None] + (preferences - preferences.max(axis=1, keepdims=True)) * damping[:, None]
        scores[~reading.usable] = np.nan
        known = reading.texts.known()
        return Scores(
            scores=scores,
            best=best,
            spectral_norm=np.where(reading.usable, norms, np.float32(np.nan)),
            confidence=np.where(reading.usable, chances, np.nan).astype(np.float32),
            held=reading.held,
            foreign=reading.foreign,
            evidence=self._evidence(reading, best, norms, shares),
            words=len(known),
            unknown_words=int(np.count_nonzero(~known)),
        )

    def read(
        self, strings: Sequence[str], contests: Sequence[str], questions: Mapping[str, str], *, to_fit: bool = False
    ) -> Reading:
        texts = self.lexicon.read([string[:CHARACTERS_SCORED] for string in strings])
        codes = self.discounts.codes(texts)
        factors = self.discounts.factors(texts, codes, contests, questions, self.learnt.shared)
        table, rows = self._cache.get(texts.vocabulary, texts.word_ids, lambda ids: self._rows(texts.vocabulary, ids))
        owners, facts = texts.word_owners(), table[rows, :_TERMS]
        votes = [np.bincount(owners, facts[:, language], len(texts)) for language in (_ROMANCE, _ENGLISH)]
        foreign = votes[0] > 0
        weights = factors * np.where(foreign[owners], facts[:, _IS_TELLING], np.float32(1))

        keys = indices(codes[:, KEY])
        places, totals, offsets = merge_repeats(keys, read_only(facts[:, _WEIGHT] * weights), texts.word_offsets)
        sizes = np.bincount(owners[places], totals, len(texts)).astype(np.float32)
        scales = np.sqrt(totals / sizes[owners[places]])
        sums = weighted_sums(table, rows[places], scales, offsets)
        count = len(self.keyword_lists)
        preferences, closeness, learnt = np.hsplit(sums[:, _TERMS:], [count, 2 * count])
        usable, embeddings = sums[:, _USABLE] > 0, np.zeros((len(texts), 0), np.float32)

        if self.neural:
            meaningful = np.bincount(owners, facts[:, _WEIGHT] * factors, len(texts)).astype(np.float32)
            balance = np.maximum(*votes)
            not_german = (balance > 0) | ~usable
            has_foreign_word = np.bincount(owners, facts[:, [_ROMANCE, _ENGLISH]].max(axis=1) >= 1, len(texts)) > 0
            may_be_foreign = has_foreign_word | ((balance == 0) & (self.lexicon.language == "de"))
            # In a mixed contest, the clear German answers teach what the others mean, so fitting encodes them too.
            wanted = not_german | may_be_foreign | in_doubt(preferences) | (to_fit and foreign.mean() > _MIXED)
            encoded = self.neural.read(texts, factors, wanted & (meaningful > 0), not_german)
            embeddings, usable = encoded.embeddings, usable | encoded.understood
            preferences, closeness = preferences + encoded.preferences, np.maximum(closeness, encoded.closeness)
            sizes = np.where(foreign, meaningful, sizes)
        return Reading(
            texts=replace(texts, weights=texts.weights * weights[texts.sources]),
            places=places,
            scales=scales,
            offsets=offsets,
            table=table,
            rows=rows[places],
            sizes=sizes,
            usable=usable,
            held=self._hold_list.matches(strings, texts),
            foreign=foreign,
            embeddings=embeddings,
            preferences=preferences,
            closeness=closeness,
            learnt=learnt,
        )

    def adapted(self, reading: Reading, contests: Sequence[str]) -> tuple[Floats, Floats, Indices]:
        """The preferences with what was learnt, what that adds to the fit, and the place of each answer's contest."""
        groups, learnt = indices([self._groups.get(contest, -1) for contest in contests]), reading.learnt
        if self.neural and self.learnt.model:
            learnt = learnt + dot_products(reading.embeddings, self.learnt.model.embeddings.T)
        trust = np.where(groups < 0, np.float32(_UNSEEN_CONTEST), np.float32(1))[:, None]
        return np.asarray(reading.preferences + trust * learnt[:, :-1]), learnt[:, -1], groups

    def spectral_norms(self, reading: Reading, best: Indices) -> tuple[Floats, Floats]:
        """Each answer's spectral norm with its `best` milieu, 0 without a vector, and each word's share in it."""
        norms, shares = spectral_shares(reading.texts, SpectralNorm().prepare(reading.texts), self._matrices, best)
        return np.nan_to_num(norms), shares

    def fits(self, reading: Reading, norms: Floats, learnt: Floats) -> Floats:
        """How well any milieu fits. An answer that weighs less than one telling word is vague, and is damped."""
        constants = self.constants
        sums = reading.closeness.max(axis=1) + np.float32(constants.fit_spectral) * norms + learnt
        sums *= _powers(np.minimum(reading.sizes, 1), _VAGUE_POWER)
        return np.asarray(sums + np.float32(THRESHOLD - constants.fit_needed))

    def confidence_features(self, preferences: Floats, unadapted: Floats, groups: Indices) -> Floats:
        clarities = np.array(self.learnt.clarities or [0], np.float32)
        return confidence.features(preferences, unadapted, clarities[np.minimum(groups, len(clarities) - 1)])

    def log_odds(self, preferences: Floats, unadapted: Floats, groups: Indices) -> Doubles:
        """That the best milieu is right, before any calibration by examples."""
        weights = self.constants.fitted_odds if self.learnt.self_trained else self.constants.unfitted_odds
        found = self.confidence_features(preferences, unadapted, groups)
        return confidence.log_odds(found, weights, len(self.keyword_lists))

    def _evidence(self, reading: Reading, best: Indices, norms: Floats, shares: Floats) -> list[list[str]]:
        texts, count = reading.texts, len(self.keyword_lists)
        shares *= np.repeat(norms * self.constants.fit_spectral, np.diff(texts.word_offsets))
        chosen = np.repeat(best, np.diff(reading.offsets))
        terms = reading.table[reading.rows, _TERMS + chosen] + reading.table[reading.rows, _TERMS + 2 * count + chosen]
        shares[reading.places] += reading.scales * terms * (chosen >= 0)
        return strongest_words(texts, shares)

    def _use(self, learnt: Learnt) -> None:
        self.learnt = learnt
        self._groups = {contest: number for number, contest in enumerate(learnt.contests)}
        self._cache = RowCache(_TERMS + 3 * len(self.keyword_lists) + 1, np.float32)

    def _rows(self, vocabulary: list[str], ids: Indices) -> Floats:
        strings, step = [vocabulary[word_id] for word_id in ids.tolist()], min(self._keywords.words_at_once, 4_096)
        return np.vstack([self._describe(strings[start : start + step]) for start in range(0, len(strings), step)])

    def _describe(self, strings: list[str]) -> Floats:
        words = Words(strings, self.lexicon, self.buckets)
        constants, (nearness, centroid, likeness) = self.constants, self._keywords.signals(words)
        spelling = words.trust_in_spelling[:, None] * likeness
        preferences = constants.nearness * nearness + constants.centroid * centroid + constants.likeness * spelling
        closeness = (words.vectors.shape[1] / _DIMENSIONS) ** 0.5 * centroid + constants.fit_likeness * spelling
        closeness -= constants.fit_chance
        learnt = np.zeros((len(strings), len(self.keyword_lists) + 1), np.float32)
        usable = words.has_vector | (likeness.max(axis=1) >= _USABLE_LIKENESS)
        if model := self.learnt.model:
            learnt = dot_products(words.vectors, model.vectors.T) + words.ngrams @ model.ngrams
            usable |= learnt[:, :-1].max(axis=1) >= _USABLE_LEARNT
            learnt[:, :-1] += model.gains * (preferences - words.has_vector[:, None] * model.biases) - preferences
        is_telling = np.maximum(nearness, likeness).max(axis=1) >= _TELLING
        votes = languages.votes(strings, words, self.lexicon.language)
        columns = [words.weights, usable, is_telling, votes, preferences, closeness, learnt]
        return np.column_stack(columns).astype(np.float32, copy=False)


def _powers(bases: Floats, exponents: np.ndarray | float) -> Floats:
    """In double precision, because NumPy's single-precision power rounds differently in different batches."""
    return np.asarray(np.power(bases, exponents, dtype=np.float64), np.float32)
