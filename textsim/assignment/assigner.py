"""Assign answers to the milieus of a segmentation."""

import io
import json
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, fields
from hashlib import sha256
from itertools import chain, count, repeat
from typing import Any
from zipfile import BadZipFile

import numpy as np

from textsim.assignment.default.constants import THRESHOLD
from textsim.assignment.default.discounts import Discounts
from textsim.assignment.default.neural import NeuralSignal
from textsim.assignment.default.scorer import DefaultScorer
from textsim.assignment.holding import HoldList
from textsim.assignment.keywords import unknown_keywords
from textsim.assignment.sampling import Answer, Example
from textsim.assignment.scorers import BlendScorer, MeasureScorer, Scorer
from textsim.assignment.scores import Scores, batches_with_contests
from textsim.assignment.thresholds import statuses, thresholds
from textsim.errors import InputError
from textsim.kernels.arrays import Floats
from textsim.lexicons.informal import InformalLexicon
from textsim.measures.registry import MEASURES, make_measure
from textsim.presets import make_lexicon
from textsim.segmentation import Segmentation
from textsim.vectors.models import Models

_FORMAT = 2  # Of what is fitted. A new number whenever old bytes would be read wrongly.
_RECORDS_AT_ONCE = 10_000


@dataclass(slots=True)  # Not frozen, which would make building one four times as slow.
class Assignment:
    """One answer's result. The numbers are None where it is unscorable."""

    id: str  # The text's position, from 1.
    milieu: str  # What to act on: `best_milieu`, the fallback, or the milieu of a review.
    best_milieu: str | None
    score: float | None  # That of `best_milieu`.
    status: str
    scores: dict[str, float]  # For each milieu.
    evidence: list[str]  # The words that carry the score, the strongest first.
    confidence: float | None  # The estimated chance that `best_milieu` is right, where the method has one.
    foreign: bool  # The answer is in French or Italian, and the segmentation is not.
    margin: float | None  # The best score less the second best.
    threshold: float | None  # A score strictly below this gets the fallback.
    spectral_norm: float | None  # Of the answer and the keywords of `best_milieu`.


class Assigner:
    """Scores answers against a segmentation's keywords. It never changes: `fit` returns a new one.

    Args:
        segmentation: The milieus and the settings.
        fitted: The attribute `fitted` of an assigner of the same segmentation, to restore what that one learnt.

    Raises:
        InputError: The vectors cannot be loaded, they know no keyword of some milieu, or `fitted` is damaged or
            belongs to another segmentation.
    """

    def __init__(self, segmentation: Segmentation, fitted: bytes | None = None) -> None:
        self.segmentation = segmentation
        self.method = "/".join(filter(None, [segmentation.preset, segmentation.measure]))
        models = Models(segmentation.language, segmentation.vectors)
        lists = list(segmentation.milieus.values())
        is_blend = segmentation.preset == "default" and segmentation.measure is None
        keywords = [word for own in lists for word in own]
        self.lexicon = lexicon = make_lexicon(segmentation.preset, models, keywords, phrases=is_blend)
        needs_vectors = segmentation.measure is None or MEASURES[segmentation.measure].uses_word_vectors
        self.notes = unknown_keywords(segmentation, lexicon) if needs_vectors else []
        hold_list = HoldList(segmentation.hold)
        discounts = Discounts(lexicon, negating=segmentation.negation) if isinstance(lexicon, InformalLexicon) else None
        self._scorer: Scorer
        if is_blend:
            assert isinstance(lexicon, InformalLexicon) and discounts
            neural = NeuralSignal(models.encoder, lists) if models.names_encoder else None
            self._scorer = BlendScorer(DefaultScorer(lists, lexicon, discounts, hold_list, neural))
        else:
            measure = make_measure(segmentation.measure or "spectral-norm", models)
            self._scorer = MeasureScorer(lists, lexicon, discounts, hold_list, measure)
        models.require_used(self.method)
        self.learns, self.vectors_hash = self._scorer.learns, models.hash
        self.threshold = THRESHOLD if segmentation.quota is None else None
        self.fitted: bytes | None = None
        if fitted is not None:
            self._load(fitted)

    def score(
        self, texts: Sequence[str], contests: Sequence[str] | None = None, questions: Mapping[str, str] | None = None
    ) -> Scores:
        """The scores of the texts as arrays. An answer's scores do not depend on the other texts.

        Args:
            texts: The answers, each of at most 20,000 characters.
            contests: Each text's contest. By default, all are in the contest "".
            questions: What was asked, by contest. The words of a question count less.

        Raises:
            InputError: A text is too long, or `contests` has another length than `texts`.
        """
        parts = batches_with_contests(texts, _contests_of(texts, contests))
        scored = [self._scorer.score(batch, names, questions or {}) for batch, names in parts]
        return Scores.joined(scored or [self._scorer.score([], [], {})])

    def fit(
        self,
        answers: Iterable[Answer],
        examples: Iterable[tuple[str, str, str]] = (),
        questions: Mapping[str, str] | None = None,
    ) -> "Assigner":
        """A new assigner that has learnt from these answers and examples alone, whatever their order.

        Args:
            answers: `(contest, text)` or `(contest, text, member)`. They are read once, so a generator will do.
                What is learnt holds nothing of a word that fewer than five members wrote.
            examples: `(contest, text, milieu)` for answers whose milieu is known. It may be the fallback.
            questions: As for `score`.

        Raises:
            InputError: An example names a milieu that the segmentation lacks.
        """
        numbered = self._numbered(examples)
        if not self.learns:
            return self
        state = self._scorer.fit(answers, numbered, {} if questions is None else questions)
        file = io.BytesIO()
        np.savez_compressed(file, allow_pickle=False, owner=np.array(self._fingerprint()), **state)
        assigner = copy(self)
        assigner._load(file.getvalue() if state else None)
        return assigner

    def assign(
        self,
        texts: Sequence[str],
        contests: Sequence[str] | None = None,
        questions: Mapping[str, str] | None = None,
        examples: Iterable[tuple[str, str, str]] = (),
    ) -> list[Assignment]:
        """Fit on the texts unless already fitted, score them, and apply the fallback rule.

        A text that is among its contest's `examples` gets that milieu, with the status `reviewed`.
        The parameters and errors are those of `score` and `fit`.
        """
        contests, examples = _contests_of(texts, contests), list(examples)
        assigner = self if self.fitted else self.fit(zip(contests, texts, strict=True), examples, questions)
        names = [*self.segmentation.milieus, self.segmentation.fallback]
        reviews = {(contest, text): names[milieu] for contest, text, milieu in self._numbered(examples)}
        answers = enumerate(zip(contests, texts, strict=True)) if reviews else ()
        reviewed = {place: reviews[answer] for place, answer in answers if answer in reviews}
        return list(self.decide(assigner.score(texts, contests, questions), contests, reviewed))

    def decide(self, found: Scores, contests: Sequence[str], reviewed: Mapping[int, str]) -> Iterator[Assignment]:
        """Apply the fallback rule to all answers' scores. `reviewed` has the milieus that override, by position."""
        quota = self.segmentation.quota
        fixed = np.full(len(contests), self.threshold, np.float32)
        limits = fixed if quota is None else thresholds(found.score, contests, quota)
        states = statuses(found.score, limits, found.held)
        milieus = list(self.segmentation.milieus)
        bests = np.array([*milieus, None], object)[found.best]
        results = np.where((states == "assigned") | (states == "provisional"), bests, self.segmentation.fallback)
        results[list(reviewed)], states[list(reviewed)] = list(reviewed.values()), "reviewed"

        def records(part: slice) -> Iterator[Assignment]:
            """Built column by column, which is several times as fast as a loop over the answers."""
            scores = list(map(dict, map(zip, repeat(milieus), found.scores[part].tolist())))
            for place in np.flatnonzero(found.best[part] < 0).tolist():
                scores[place] = {}
            columns: dict[str, Iterable[Any]] = {
                "id": map(str, count(part.start + 1)),
                "milieu": results[part].tolist(),
                "best_milieu": bests[part].tolist(),
                "score": _numbers(found.score[part]),
                "status": states[part].tolist(),
                "scores": scores,
                "evidence": found.evidence[part],
                "confidence": _numbers(found.confidence[part]),
                "foreign": found.foreign[part].tolist(),
                "margin": _numbers(found.margin[part]),
                "threshold": _numbers(limits[part]),
                "spectral_norm": _numbers(found.spectral_norm[part]),
            }
            return map(Assignment, *(columns[field.name] for field in fields(Assignment)))

        starts = range(0, len(limits), _RECORDS_AT_ONCE)
        return chain.from_iterable(records(slice(start, start + _RECORDS_AT_ONCE)) for start in starts)

    def _load(self, fitted: bytes | None) -> None:
        try:
            state = {} if fitted is None else dict(np.load(io.BytesIO(fitted)))
        except (BadZipFile, EOFError, TypeError, ValueError, zlib.error) as error:
            raise InputError("what was fitted is damaged: fit again") from error
        if fitted is not None and str(state.pop("owner", "")) != self._fingerprint():
            raise InputError("what was fitted belongs to other keywords, settings or vectors: fit again")
        self._scorer, self.fitted = self._scorer.using(state), fitted

    def _fingerprint(self) -> str:
        facts = [
            _FORMAT,
            self.method,
            self.vectors_hash,
            self.segmentation.language,
            *self.segmentation.milieus.values(),
        ]
        return sha256(json.dumps(facts).encode()).hexdigest()

    def _numbered(self, examples: Iterable[tuple[str, str, str]]) -> list[Example]:
        segmentation = self.segmentation
        numbers = {name: number for number, name in enumerate(segmentation.milieus)} | {segmentation.fallback: -1}
        try:
            return [(contest, text, numbers[segmentation.renamed.get(name, name)]) for contest, text, name in examples]
        except KeyError as error:
            raise InputError(f"an example has the milieu {error}: choose from {', '.join(numbers)}") from None


def _contests_of(texts: Sequence[str], contests: Sequence[str] | None) -> Sequence[str]:
    if isinstance(texts, str):
        raise InputError("the texts are one string: pass a list of answers")
    if contests is not None and (isinstance(contests, str) or len(contests) != len(texts)):
        raise InputError(f"there are {len(texts):,} texts: pass a list with a contest for each")
    return [""] * len(texts) if contests is None else contests


def _numbers(column: Floats) -> list[float | None]:
    numbers: list[float | None] = column.tolist()
    missing = np.flatnonzero(np.isnan(column)).tolist()
    if len(missing) == len(numbers):
        return [None] * len(numbers)
    for place in missing:
        numbers[place] = None
    return numbers
