"""Assign answers to the milieus of a segmentation."""

import difflib
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from textsim.arrays import Floats, Indices
from textsim.errors import InputError
from textsim.evidence import strongest_words
from textsim.measures.spectral import SpectralNorm
from textsim.presets import make_lexicon, make_preset_measure
from textsim.segmentation import Segmentation
from textsim.texts import Texts
from textsim.thresholds import statuses, thresholds
from textsim.vectors.models import Models
from textsim.words import words_of

MAX_CHARACTERS = 20_000
_TEXTS_AT_ONCE = 1_000
_CHARACTERS_AT_ONCE = 500_000
_SPELLINGS_SEARCHED = 100_000
_KEYWORDS_WITH_SPELLINGS = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Scores:
    """A row for each answer. Where it is unscorable, `best` is -1 and the numbers are NaN."""

    scores: Floats  # [answers, milieus]
    best: Indices
    score: Floats
    margin: Floats
    spectral_norm: Floats
    evidence: list[list[str]]
    words: int
    unknown_words: int


@dataclass(frozen=True, slots=True)
class Assignment:
    id: str  # The text's position, from 1.
    milieu: str
    best_milieu: str | None
    score: float | None
    status: str
    scores: dict[str, float]
    evidence: list[str]
    margin: float | None
    threshold: float | None
    spectral_norm: float | None


class Assigner:
    """Scores answers against a segmentation's keywords. It never changes: `fit` returns a new one."""

    def __init__(self, segmentation: Segmentation, fitted: bytes | None = None) -> None:
        self.segmentation, self.fitted = segmentation, fitted
        self.method = "/".join(filter(None, [segmentation.preset, segmentation.measure]))
        models = Models(segmentation.language, segmentation.vectors)
        self._lexicon = make_lexicon(segmentation.preset, models)
        self._measure = make_preset_measure(segmentation.preset, segmentation.measure, models)
        if fitted is not None:
            self._measure = self._measure.fitted(dict(np.load(io.BytesIO(fitted))))
        self.learns = self._measure.learns
        self.notes = self._check_keywords(models)
        self.vectors_hash = models.hash
        self._keywords = self._measure.prepare_keywords(self._lexicon, segmentation.milieus.values())
        self._plain = SpectralNorm()
        self._is_plain = type(self._measure) is SpectralNorm
        self._plain_keywords = (
            self._keywords
            if self._is_plain
            else self._plain.prepare_keywords(self._lexicon, segmentation.milieus.values())
        )

    def score(
        self, texts: Sequence[str], contests: Sequence[str] | None = None, questions: Mapping[str, str] | None = None
    ) -> Scores:
        """An answer's scores do not depend on the other texts."""
        parts = [self._score(batch) for batch in _batches(texts)] or [self._score([])]
        return Scores(
            scores=np.concatenate([part.scores for part in parts]),
            best=np.concatenate([part.best for part in parts]),
            score=np.concatenate([part.score for part in parts]),
            margin=np.concatenate([part.margin for part in parts]),
            spectral_norm=np.concatenate([part.spectral_norm for part in parts]),
            evidence=[words for part in parts for words in part.evidence],
            words=sum(part.words for part in parts),
            unknown_words=sum(part.unknown_words for part in parts),
        )

    def fit(
        self,
        answers: Iterable[tuple[str, str]],
        examples: Iterable[tuple[str, str, str]] = (),
        questions: Mapping[str, str] | None = None,
    ) -> "Assigner":
        """Learn from `(contest, text)` answers, in one pass and whatever their order."""
        if not self.learns:
            return self
        state = self._measure.count(map(self._lexicon.read, _batches(text for _, text in answers)))
        file = io.BytesIO()
        np.savez_compressed(file, allow_pickle=False, **state)
        return Assigner(self.segmentation, file.getvalue() if state else None)

    def assign(
        self,
        texts: Sequence[str],
        contests: Sequence[str] | None = None,
        questions: Mapping[str, str] | None = None,
        examples: Iterable[tuple[str, str, str]] = (),
    ) -> list[Assignment]:
        """Fit on the texts unless already fitted, score them, and apply the fallback rule."""
        answers = zip([""] * len(texts) if contests is None else contests, texts, strict=True)
        assigner = self if self.fitted else self.fit(answers, examples, questions)
        found = assigner.score(texts, contests, questions)
        limits = thresholds(found.score, contests, self.segmentation.quantile)
        milieus, fallback = list(self.segmentation.milieus), self.segmentation.fallback
        numbers = np.column_stack([found.score, found.margin, limits, found.spectral_norm])
        columns = (
            found.best.tolist(),
            statuses(found.score, limits),
            found.scores.tolist(),
            found.evidence,
            np.where(np.isnan(numbers), np.array(None), numbers).tolist(),
        )
        return [
            Assignment(
                str(number),
                milieus[best] if status in ("assigned", "provisional") else fallback,
                milieus[best] if best >= 0 else None,
                score,
                status,
                dict(zip(milieus, scores, strict=True)) if best >= 0 else {},
                evidence,
                *rest,
            )
            for number, (best, status, scores, evidence, (score, *rest)) in enumerate(zip(*columns, strict=True), 1)
        ]

    def _score(self, strings: Sequence[str]) -> Scores:
        readings = self._lexicon.readings(strings)
        prepared = [self._measure.prepare(reading) for reading in readings]
        scores = np.fmax.reduce([self._measure.all_pairs(texts, self._keywords) for texts in prepared])
        unscorable = np.isnan(scores).all(axis=1)
        # A milieu that the measure cannot compare with a scorable answer ranks last.
        scores = np.where(np.isnan(scores), np.fmin.reduce(scores, axis=1, keepdims=True) - 1, scores)
        best = np.where(unscorable, -1, scores.argmax(axis=1))
        ranked = np.sort(scores, axis=1)

        matrices = prepared if self._is_plain else [self._plain.prepare(reading) for reading in readings]
        spectral_norm = np.full(len(strings), np.nan, np.float32)
        evidence: list[list[str]] = []
        for reading, side in zip(readings, matrices, strict=True):
            norms, shares = self._plain.explain(side, self._plain_keywords, best)
            words = strongest_words(reading, side.entries, shares, side.offsets)
            better = (np.isnan(spectral_norm) | (norms > spectral_norm)).tolist()
            evidence = [new if wins else old for wins, new, old in zip(better, words, evidence or words, strict=True)]
            spectral_norm = np.fmax(spectral_norm, norms)
        known = np.any([reading.known() for reading in readings], axis=0)
        return Scores(
            scores=scores,
            best=best,
            score=ranked[:, -1],
            margin=ranked[:, -1] - ranked[:, -min(2, ranked.shape[1])],
            spectral_norm=spectral_norm,
            evidence=evidence,
            words=len(known),
            unknown_words=int(np.count_nonzero(~known)),
        )

    def _check_keywords(self, models: Models) -> list[str]:
        notes: list[str] = []
        for milieu, keywords in self.segmentation.milieus.items():
            texts: Texts = self._lexicon.read(keywords)
            if not len(texts.rows):
                raise InputError(f"the vectors know no keyword of milieu {milieu!r}: add more common words")
            unknown = [texts.vocabulary[word_id] for word_id in texts.word_ids[~texts.known()]]
            for word in dict.fromkeys(unknown + [keyword for keyword in keywords if not words_of(keyword)]):
                close = _near_spellings(word, models) if len(notes) < _KEYWORDS_WITH_SPELLINGS else []
                fix = f"; did you mean {' or '.join(map(repr, close))}?" if close else ""
                notes.append(f"milieu {milieu!r}: the vectors lack the keyword {word!r}{fix}")
        return notes


def _near_spellings(word: str, models: Models) -> list[str]:
    start = word[:2].lower()
    candidates = [known for known in models.words.words(_SPELLINGS_SEARCHED) if known[:2].lower() == start]
    return difflib.get_close_matches(word, candidates, n=2, cutoff=0.75)


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    """Batches that are bounded in texts and in characters."""
    remaining = iter(texts)
    while batch := list(islice(remaining, _TEXTS_AT_ONCE)):
        longest = max(map(len, batch))
        if longest > MAX_CHARACTERS:
            raise InputError(f"an answer has {longest:,} characters, and the limit is {MAX_CHARACTERS:,}: shorten it")
        step = len(batch) if sum(map(len, batch)) <= _CHARACTERS_AT_ONCE else _CHARACTERS_AT_ONCE // longest
        yield from (batch[start : start + step] for start in range(0, len(batch), step))
