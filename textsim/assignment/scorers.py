"""The two ways to score answers: by one measure, or by the default preset's blend."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
from more_itertools import chunked

from textsim.assignment.default.adaptation import adapt
from textsim.assignment.default.discounts import Discounts
from textsim.assignment.default.learnt import Learnt
from textsim.assignment.default.scorer import DefaultScorer
from textsim.assignment.evidence import spectral_shares, strongest_words
from textsim.assignment.holding import HoldList
from textsim.assignment.sampling import MIN_MEMBERS, Answer, Example, member_of
from textsim.assignment.scores import Scores, batches_with_contests, best_milieus
from textsim.kernels.arrays import State
from textsim.lexicons.exact import Lexicon
from textsim.measures.base import Measure
from textsim.measures.spectral import SpectralNorm
from textsim.text.counts import CommonWords
from textsim.text.texts import Texts

Answers = Iterable[Answer]
Questions = Mapping[str, str]


class Scorer(Protocol):
    @property
    def learns(self) -> bool: ...

    def score(self, strings: Sequence[str], contests: Sequence[str], questions: Questions) -> Scores: ...

    def fit(self, answers: Answers, examples: Iterable[Example], questions: Questions) -> State: ...

    def using(self, state: State) -> Self: ...


@dataclass(frozen=True)
class BlendScorer:
    blend: DefaultScorer
    learns = True

    def score(self, strings: Sequence[str], contests: Sequence[str], questions: Questions) -> Scores:
        return self.blend.score(strings, contests, questions)

    def fit(self, answers: Answers, examples: Iterable[Example], questions: Questions) -> State:
        return adapt(self.blend, answers, examples, questions).to_state()

    def using(self, state: State) -> Self:
        return replace(self, blend=self.blend.using(Learnt.from_state(state) if state else Learnt()))


class MeasureScorer:
    def __init__(
        self,
        keyword_lists: Sequence[Sequence[str]],
        lexicon: Lexicon,
        discounts: Discounts | None,
        hold_list: HoldList,
        measure: Measure[Any],
    ) -> None:
        self._keyword_lists, self._lexicon = keyword_lists, lexicon
        self._discounts, self._hold_list = discounts, hold_list
        self._unfitted = self._measure = measure
        self._keywords = measure.prepare_keywords(lexicon, keyword_lists)
        self._is_plain = type(measure) is SpectralNorm
        self._matrices = self._keywords if self._is_plain else SpectralNorm().prepare_keywords(lexicon, keyword_lists)
        self.learns = measure.learns

    def score(self, strings: Sequence[str], contests: Sequence[str], questions: Questions) -> Scores:
        readings = self._lexicon.readings(strings)
        if self._discounts:
            factors = self._discounts.factors(readings[0], self._discounts.codes(readings[0]), contests, questions, {})
            readings = [replace(reading, weights=reading.weights * factors[reading.sources]) for reading in readings]
        prepared = [self._measure.prepare(reading) for reading in readings]
        by_reading = [self._measure.all_pairs(texts, self._keywords) for texts in prepared]
        scores = np.fmax.reduce(by_reading)
        # A milieu that the measure cannot compare with a scorable answer ranks last.
        scores = np.where(np.isnan(scores), np.fmin.reduce(scores, axis=1, keepdims=True) - 1, scores)
        best = best_milieus(scores)

        # The reading with the larger spectral norm gives the evidence.
        sides = prepared if self._is_plain else [SpectralNorm().prepare(reading) for reading in readings]
        wanted = [best] * len(readings)
        if self._is_plain:  # The scores already say which reading that is.
            winners = np.nan_to_num([each[np.arange(len(best)), best] for each in by_reading], nan=-1).argmax(axis=0)
            wanted = [np.where(winners == number, best, -1) for number in range(len(readings))]
        norms, shares = spectral_shares(readings[0], sides[0], self._matrices, wanted[0])
        for reading, side, own in zip(readings[1:], sides[1:], wanted[1:], strict=True):
            other_norms, other_shares = spectral_shares(reading, side, self._matrices, own)
            wins = np.repeat(np.isnan(norms) | (other_norms > norms), np.diff(reading.word_offsets))
            norms, shares = np.fmax(norms, other_norms), np.where(wins, other_shares, shares)
        known = np.any([reading.known() for reading in readings], axis=0)
        return Scores(
            scores=scores,
            best=best,
            spectral_norm=norms,
            confidence=np.full(len(best), np.nan, np.float32),
            held=self._hold_list.matches(strings, readings[0]),
            foreign=np.zeros(len(best), bool),
            evidence=strongest_words(readings[0], shares),
            words=len(known),
            unknown_words=int(np.count_nonzero(~known)),
        )

    def fit(self, answers: Answers, examples: Iterable[Example], questions: Questions) -> State:
        common = CommonWords(MIN_MEMBERS)

        def not_held() -> Iterator[Texts]:
            for part in chunked(enumerate(answers), 1_000):
                # An anonymous answer counts as a member of its own. No member's id has a NUL.
                members = [member_of(answer) or f"\0{number}" for number, answer in part]
                for strings, own in batches_with_contests([answer[1] for _, answer in part], members):
                    texts = self._lexicon.read(strings)
                    kept = np.flatnonzero(~self._hold_list.matches(strings, texts))
                    common.add(texts := texts.select(kept), [own[place] for place in kept.tolist()])
                    yield texts

        return self._unfitted.only(self._unfitted.count(not_held()), common.keys())

    def using(self, state: State) -> Self:
        scorer = copy(self)
        scorer._measure = self._unfitted.fitted(state) if state else self._unfitted
        scorer._keywords = scorer._measure.prepare_keywords(self._lexicon, self._keyword_lists)
        return scorer
