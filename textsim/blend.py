"""The default preset's score.

With w the weights of an answer's words, scaled to length 1:

    fit(t, m) = a · sn(t, m) + Σ wᵢ · (b · nearness(i, m) + c · likeness(i, m) + learnt(i, m))

Everything under the sum is worked out once for each distinct word. The score is the fit, corrected for length.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from textsim.arrays import Floats, Indices, read_only
from textsim.discounts import Discounts, as_column, code
from textsim.evidence import spectral_shares, strongest_words
from textsim.features import Keywords, Words
from textsim.informal import InformalLexicon
from textsim.learnt import Learnt
from textsim.measures.power import merge_repeats
from textsim.measures.products import dot_products, weighted_sums
from textsim.measures.spectral import Matrices, SpectralNorm
from textsim.neural import NeuralSignal
from textsim.rowcache import RowCache
from textsim.scores import Scores, best_milieus
from textsim.texts import Texts

_WORDS_AT_ONCE = 4_096
# From here on, a word without a vector makes its answer scorable.
_TELLING_LIKENESS, _TELLING_LEARNT = 0.25, 0.12
_UNSEEN_CONTEST = 0.5  # What other contests taught counts this much.
_LONG_POWER, _VAGUE_POWER = -0.2, 0.25
_KEY, _WEIGHT, _USABLE, _OFFSET, _TERMS = range(5)  # The columns of a word's row; the terms run on from there.


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The weights of the signals. The benchmark sets them to 0 in turn."""

    spectral: float = 0.5
    nearness: float = 0.5
    likeness: float = 0.4


@dataclass(frozen=True, kw_only=True, eq=False)
class Bags:
    """Each answer as its distinct words that have a weight."""

    texts: Texts
    places: Indices  # For each such word, its place in `texts.word_ids`.
    scales: Floats  # Of length 1 in each answer.
    owners: Indices
    offsets: Indices
    sizes: Floats
    usable: np.ndarray
    table: Floats
    rows: Indices  # For each such word, its row of `table`.
    embeddings: Floats | None


class Blend:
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
        self._use(Learnt())

    def using(self, learnt: Learnt) -> "Blend":
        blend = copy(self)
        blend._use(learnt)
        return blend

    def score(self, strings: Sequence[str], contests: Sequence[str], questions: Mapping[str, str]) -> Scores:
        bags = self.read(strings, contests, questions)
        matrices = SpectralNorm().prepare(bags.texts)
        trust = np.array(
            [1 if contest in self.learnt.contests else _UNSEEN_CONTEST for contest in contests], np.float32
        )
        scores = _comparable(self.fit_to_milieus(bags, matrices, trust), self._taught_offsets(bags), bags.sizes)
        scores[~bags.usable] = np.nan
        best = best_milieus(scores)

        norms, shares = spectral_shares(bags.texts, matrices, self._matrices, best)
        norms = np.where(bags.usable, np.nan_to_num(norms), np.float32(np.nan))  # No vector at all is no similarity.
        shares *= np.repeat(np.nan_to_num(norms) * self.recipe.spectral, np.diff(bags.texts.word_offsets))
        owners = bags.owners
        columns = _TERMS + best[owners]
        terms = bags.table[bags.rows, columns] + trust[owners] * bags.table[bags.rows, columns + scores.shape[1]]
        shares[bags.places] += bags.scales * terms * bags.usable[owners]
        known = bags.texts.known()
        return Scores(
            scores=scores,
            best=best,
            spectral_norm=norms,
            evidence=strongest_words(bags.texts, shares),
            words=len(known),
            unknown_words=int(np.count_nonzero(~known)),
        )

    def read(self, strings: Sequence[str], contests: Sequence[str], questions: Mapping[str, str]) -> Bags:
        texts = self.lexicon.read(strings)
        factors = self._discounts.factors(texts, contests, questions)
        table, rows = self._cache.get(texts.vocabulary, texts.word_ids, lambda ids: self._rows(texts.vocabulary, ids))
        keys = table.view(np.int32)[rows, _KEY].astype(np.int64)
        places, weights, offsets = merge_repeats(keys, read_only(table[rows, _WEIGHT] * factors), texts.word_offsets)
        owners, rows = np.repeat(np.arange(len(texts)), np.diff(offsets)), rows[places]
        sizes = np.bincount(owners, weights, len(texts)).astype(np.float32)
        usable = np.bincount(owners, table[rows, _USABLE], len(texts)) > 0
        embeddings = None
        if self.neural:
            embeddings = self.neural.embed(texts, factors)
            usable |= (sizes > 0) & self.neural.understands(embeddings)
        return Bags(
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

    def fit_to_milieus(self, bags: Bags, matrices: Matrices, trust: Floats) -> Floats:
        """`trust` is each answer's factor on what adapting has learnt."""
        sums = weighted_sums(bags.table, bags.rows, bags.scales, bags.offsets)[:, _TERMS:]
        norms = np.nan_to_num(SpectralNorm().all_pairs(matrices, self._matrices))
        fixed, adapted = np.hsplit(sums, 2)
        fixed = fixed + self.recipe.spectral * norms
        if self.neural and bags.embeddings is not None:
            fixed += self.neural.scores(bags.embeddings)
            fixed, adapted = (
                part + dot_products(bags.embeddings, model.embeddings.T) if model else part
                for part, model in ((fixed, self.learnt.taught), (adapted, self.learnt.adapted))
            )
        return np.asarray(fixed + trust[:, None] * adapted)

    def _taught_offsets(self, bags: Bags) -> Floats:
        """What examples of the fallback take off an answer's fit to every milieu."""
        offsets = np.bincount(bags.owners, bags.scales * bags.table[bags.rows, _OFFSET], len(bags.texts))
        if self.learnt.taught and bags.embeddings is not None:
            offsets += dot_products(bags.embeddings, self.learnt.taught.embeddings.T).mean(axis=1)
        return offsets.astype(np.float32)

    def _use(self, learnt: Learnt) -> None:
        self.learnt = learnt
        self._discounts = Discounts(self.lexicon, learnt.shared)
        self._cache = RowCache(_TERMS + 2 * len(self.keyword_lists))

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
        keys = as_column([code(key) for key in words.keys])
        offsets = taught.mean(axis=1)
        return np.column_stack([keys, words.weights, usable.astype(np.float32), offsets, fixed + taught, adapted])


def _comparable(fits: Floats, offsets: Floats, sizes: Floats) -> Floats:
    """Scores that can be compared between answers. The order of an answer's milieus stays.

    Every word is a little near every milieu, and each further word is another chance to come near a keyword. So the
    mean over the milieus is taken off, and long answers are damped. An answer that weighs less than one
    telling word is vague or only repeats the question, and is damped too.
    """
    common = (fits.mean(axis=1) - offsets)[:, None] if fits.shape[1] > 1 else np.float32(0)
    factors = np.power(sizes, np.where(sizes < 1, _VAGUE_POWER, _LONG_POWER), dtype=np.float64).astype(np.float32)
    return np.asarray((fits - common) * factors[:, None])
