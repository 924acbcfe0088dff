"""Check a segmentation's keywords, and suggest more."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from textsim.assignment.assigner import Assigner
from textsim.assignment.keywords import lacking_words, what_to_do
from textsim.assignment.sampling import Sample, sample_of
from textsim.kernels.arrays import Floats, unit_rows
from textsim.kernels.products import weighted_sums
from textsim.lexicons.informal import InformalLexicon
from textsim.measures.spectral import SpectralNorm
from textsim.presets import make_lexicon
from textsim.segmentation import Segmentation
from textsim.text.words import stem
from textsim.vectors.models import Models

SUGGESTIONS = ("suggested", "from_answers")

_NEAREST = 3  # A keyword's nearness to a milieu is its mean cosine to that many of the milieu's keywords.
_CLEARLY_NEARER = 0.05
_OVERLAP = 0.5  # The spectral norm from which two keyword lists are reported.
_CANDIDATES = 30_000
_MIN_NEARNESS = 0.2
_MIN_ANSWERS, _MIN_PURITY = 2, 0.75
_SEARCHED = 10  # Near spellings are slow to find, so only a milieu's first unknown keywords get them.


class Finding(NamedTuple):
    milieu: str
    kind: str  # unknown, repeated, misplaced, overlap, suggested or from_answers
    keyword: str | None
    detail: str


def check_segmentation(
    segmentation: Segmentation,
    answers: Sequence[tuple[str, str]] = (),
    questions: Mapping[str, str] | None = None,
    suggestions: int = 8,
) -> list[Finding]:
    """Faults first, then suggestions. `answers` are `(contest, text)` pairs."""
    own = Assigner(segmentation).lexicon  # This refuses what could not be applied.
    findings = [
        Finding(milieu, "unknown", word, what_to_do(word, own, search=place < _SEARCHED) or "it has no vector")
        for milieu, keywords in segmentation.milieus.items()
        for place, word in enumerate(lacking_words(keywords, own))
    ]
    # Under any preset, meaning is judged in the default preset's vectors.
    every = [keyword for keywords in segmentation.milieus.values() for keyword in keywords]
    lexicon = make_lexicon("default", Models(segmentation.language, segmentation.vectors), every, phrases=True)
    assert isinstance(lexicon, InformalLexicon)
    space = _KeywordSpace(segmentation, lexicon)
    findings += [*space.repeated(), *space.misplaced(), *space.overlaps(), *space.suggested(suggestions)]
    if answers:
        findings += _from_answers(segmentation, space, sample_of(answers), questions, suggestions)
    return findings


class _KeywordSpace:
    def __init__(self, segmentation: Segmentation, lexicon: InformalLexicon) -> None:
        self.lexicon, self._lists = lexicon, segmentation.milieus
        self._names = list(self._lists)
        self._vectors = [self._embed(keywords) for keywords in self._lists.values()]
        words = lexicon.read(["\n".join(word for own in self._lists.values() for word in own)]).words(0)
        self._stems = {stem(lexicon.key(word)) for word in words}

    def repeated(self) -> Iterator[Finding]:
        first: dict[str, str] = {}
        for milieu, keywords in self._lists.items():
            for keyword in keywords:
                if (key := " ".join(map(self.lexicon.key, self.lexicon.read([keyword]).words(0))) or keyword) in first:
                    yield Finding(milieu, "repeated", keyword, f"it is already a keyword of {first[key]}")
                first.setdefault(key, milieu)

    def misplaced(self) -> Iterator[Finding]:
        for own, (milieu, keywords) in enumerate(self._lists.items()):
            if len(keywords) <= _NEAREST:
                continue
            nearness = self._nearness(self._vectors[own])
            cosines = self._vectors[own] @ self._vectors[own].T
            np.fill_diagonal(cosines, -1)
            nearness[:, own] = _mean_of_largest(cosines)
            for keyword, row in zip(keywords, nearness, strict=True):
                if row.max() > max(row[own] + _CLEARLY_NEARER, _MIN_NEARNESS):
                    detail = f"it is nearer to {self._names[row.argmax()]} ({row.max():.2f} against {row[own]:.2f})"
                    yield Finding(milieu, "misplaced", keyword, detail)

    def overlaps(self) -> Iterator[Finding]:
        lists = SpectralNorm().prepare_keywords(self.lexicon, self._lists.values())
        norms = SpectralNorm().all_pairs(lists, lists)
        for a, b in combinations(range(len(self._names)), 2):
            if norms[a, b] >= _OVERLAP:
                detail = f"its keywords resemble those of {self._names[b]} (spectral norm {norms[a, b]:.2f})"
                yield Finding(self._names[a], "overlap", None, detail)

    def suggested(self, count: int) -> Iterator[Finding]:
        """Common words that are near one milieu, and clearly nearer to it than to any other."""
        vectors = self.lexicon.vectors
        words = vectors.words(_CANDIDATES)
        nearness = self._nearness(self.lexicon.matrix[vectors.rows[: len(words)]])
        ranked = np.sort(nearness, axis=1)
        leads = ranked[:, -1] - (ranked[:, -2] if len(self._names) > 1 else 0)
        for own, milieu in enumerate(self._names):
            fitting = np.flatnonzero((nearness.argmax(axis=1) == own) & (ranked[:, -1] >= _MIN_NEARNESS))
            ranks = {words[rank]: rank for rank in fitting[np.argsort(-leads[fitting], kind="stable")]}
            for word in islice(self.new_words(ranks), count):
                yield Finding(milieu, "suggested", word, f"it is near the keywords ({ranked[ranks[word], -1]:.2f})")

    def new_words(self, words: Iterable[str]) -> Iterator[str]:
        """Without other forms and compounds of the keywords, which would add little, and without repeats."""
        taken = set(self._stems)
        for word in words:
            if not word.isalpha():
                continue
            key = self.lexicon.key(word)
            if not self.lexicon.ignores(key) and not any(_has(stem(key), s) for s in taken):
                taken.add(stem(key))
                yield word

    def _embed(self, keywords: Sequence[str]) -> Floats:
        texts = self.lexicon.read(keywords)
        return unit_rows(weighted_sums(texts.vectors, texts.rows, texts.weights, texts.offsets))

    def _nearness(self, vectors: Floats) -> Floats:
        return np.column_stack([_mean_of_largest(vectors @ keywords.T) for keywords in self._vectors])


def _has(word: str, part: str) -> bool:
    return word == part or (len(part) > 3 and (word.startswith(part) or word.endswith(part)))


def _mean_of_largest(cosines: Floats) -> Floats:
    return np.asarray(np.sort(cosines, axis=1)[:, -_NEAREST:].mean(axis=1))


def _from_answers(
    segmentation: Segmentation,
    space: _KeywordSpace,
    answers: Sample,
    questions: Mapping[str, str] | None,
    count: int,
) -> Iterator[Finding]:
    """Words that are evidence in the answers that fit one milieu, and hardly occur in other answers."""
    assignments = Assigner(segmentation).assign(answers.texts, answers.contests, questions)
    evidence = {milieu: Counter[str]() for milieu in segmentation.milieus}
    uses = {milieu: Counter[str]() for milieu in (*segmentation.milieus, segmentation.fallback)}
    texts = space.lexicon.read(answers.texts)
    for number, assignment in enumerate(assignments):
        uses[assignment.milieu].update(set(texts.words(number)))
        if assignment.milieu in evidence:
            evidence[assignment.milieu].update(assignment.evidence)
    everywhere = sum(uses.values(), Counter[str]())
    for milieu, counts in evidence.items():
        own = uses[milieu]
        telling = (w for w, _ in counts.most_common() if own[w] >= max(_MIN_ANSWERS, _MIN_PURITY * everywhere[w]))
        for word in islice(space.new_words(telling), count):
            yield Finding(
                milieu, "from_answers", word, f"{own[word]:,} of the {everywhere[word]:,} answers with it are here"
            )
