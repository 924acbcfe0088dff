"""Fit the default preset to a platform's answers and to a marketer's examples.

Self-training: the answers that the keywords place with confidence train a linear model, the model relabels the
answers, and so on. The keywords stay in the training data, which keeps each milieu from drifting off.
"""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from hashlib import blake2b
from typing import TypeVar, cast

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from textsim.assignment.default.discounts import shared_words
from textsim.assignment.default.features import Words
from textsim.assignment.default.learnt import Learnt, Linear
from textsim.assignment.default.ridge import Design
from textsim.assignment.default.scorer import DefaultScorer
from textsim.assignment.scores import batches_with_contests
from textsim.kernels.arrays import Floats, Indices, offsets_of
from textsim.lexicons.exact import Lexicon
from textsim.measures.spectral import SpectralNorm

Example = tuple[str, str, int]  # Contest, text, and the milieu's number or -1 for the fallback.
Row = TypeVar("Row", bound=tuple[str, str] | Example)

MAX_SAMPLE = 50_000
MIN_ANSWERS_TO_FIT = 50
_MAX_NEURAL_SAMPLE = 5_000
_MAX_CELLS = 1_000_000  # The largest sample size times the number of milieus.
_CHARACTERS_READ = 1_000
_MAX_WORDS = 80_000  # Distinct words in the sample. Each takes about 2 KB while fitting.
_MAX_KEYWORDS = 5_000  # The keywords that train, of all milieus together.

_ROUNDS = 4
_TEMPERATURE = 0.05
_PENALTY = 3.0  # The ridge penalty from 1,000 answers on.
_FULL_WEIGHT = 2_000  # More answers share the weight of this many, or the model would just copy its teacher.
_HALF_STRENGTH = 150  # With this many answers, what was learnt counts half.
_STRENGTH = 1.3
_KEYWORD_WEIGHT = 0.7
_DOMINANCE, _PRIORS = (0.27, 0.63), (0.15, 0.95)
_OWN_PULL = 1.5  # Estimates how far an answer's own label moves its prediction, for each unit of its dual.
_EXAMPLE_STRENGTH = 0.4
_EXAMPLE_WEIGHT = 2.0
# While the examples teach, keywords and unlabelled answers hold the model still elsewhere. Otherwise examples of only
# one milieu would pull every answer towards it.
_HOLDING_KEYWORD, _HOLDING_ANSWERS = 0.2, 100
_FALLBACK_TARGET = -1.0


def adapt(
    scorer: DefaultScorer, answers: Iterable[tuple[str, str]], examples: Iterable[Example], questions: Mapping[str, str]
) -> Learnt:
    """One pass over `answers`. The result does not depend on their order."""
    limit = min(_MAX_NEURAL_SAMPLE if scorer.neural else MAX_SAMPLE, _MAX_CELLS // len(scorer.keyword_lists))
    sample = _with_few_words(sample_of(answers, limit), scorer.lexicon)
    labelled = _with_few_words(sample_of(examples, limit), scorer.lexicon)
    learnt = Learnt(shared=shared_words(scorer.lexicon, sample))
    if len(sample) < MIN_ANSWERS_TO_FIT and not labelled:
        return learnt
    with threadpool_limits(1):  # The number of threads would change the rounding.
        training = _Training(scorer.using(learnt), sample, labelled, questions)
        learnt = replace(learnt, taught=training.teach())
        if len(training.unlabelled) >= MIN_ANSWERS_TO_FIT:
            learnt = replace(learnt, adapted=training.self_train(), contests=frozenset(row[0] for row in sample))
    return learnt


def sample_of(rows: Iterable[Row], limit: int) -> list[Row]:
    """A random sample of the distinct rows that does not depend on their order: those with the largest hashes."""
    heap: list[tuple[bytes, Row]] = []
    kept: set[Row] = set()
    for whole in rows:
        text = whole[1][:_CHARACTERS_READ]
        digest = blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
        if len(heap) == limit and digest < heap[0][0]:
            continue
        row = cast(Row, (whole[0], text, *whole[2:]))
        if row not in kept:
            kept.add(row)
            heapq.heappush(heap, (digest, row))
            if len(heap) > limit:
                kept.remove(heapq.heappop(heap)[1])
    return [row for _, row in sorted(heap)]


def _with_few_words(sample: list[Row], lexicon: Lexicon) -> list[Row]:
    """As much of the sample as has at most `_MAX_WORDS` distinct words, so that junk cannot fill the memory."""
    words: set[str] = set()
    for start in range(0, len(sample), MIN_ANSWERS_TO_FIT):
        words.update(lexicon.split([row[1] for row in sample[start : start + MIN_ANSWERS_TO_FIT]])[0])
        if len(words) > _MAX_WORDS:
            return sample[:start]
    return sample


class _Training:
    """The answers, the examples and the keywords as the rows of one design."""

    def __init__(
        self,
        scorer: DefaultScorer,
        sample: Sequence[tuple[str, str]],
        examples: Sequence[Example],
        questions: Mapping[str, str],
    ) -> None:
        reviewed = {example[:2] for example in examples}
        answers = [answer for answer in sample if answer not in reviewed]
        # No contest's name has a NUL, so nothing is discounted in a keyword.
        keywords = [
            ("\0", keyword, milieu)
            for milieu, keywords in enumerate(scorer.keyword_lists)
            for keyword in keywords[: _MAX_KEYWORDS // len(scorer.keyword_lists)]
        ]
        rows = [*((contest, text, -1) for contest, text in answers), *examples, *keywords]
        self._design, self._scores, usable = _read(
            scorer, [row[1] for row in rows], [row[0] for row in rows], questions
        )
        usable[len(answers) :] = np.diff(self._design.bags.indptr)[len(answers) :] > 0  # A label teaches new words.
        kinds = np.where(usable, np.repeat(np.arange(3), [len(answers), len(examples), len(keywords)]), -1)
        self.unlabelled, self._examples, self._keywords = (np.flatnonzero(kinds == kind) for kind in range(3))
        self._milieus = len(scorer.keyword_lists)
        self._labels = np.array([row[2] for row in rows])

    def teach(self) -> Linear | None:
        """Learn from the examples alone, and add that to the scores from which self-training starts."""
        if not len(self._examples):
            return None
        weights = np.zeros(len(self._labels), np.float32)
        weights[self._examples] = 1
        weights[self._keywords] = _HOLDING_KEYWORD
        weights[self.unlabelled] = min(_HOLDING_ANSWERS / max(len(self.unlabelled), 1), 0.5)
        strength = _EXAMPLE_STRENGTH * (1 + len(self._examples) / self._milieus / 16) ** 0.5
        model = self._design.model(strength * self._design.solve(self._targets(), weights))
        self._scores += self._design.predict(model)
        return model

    def self_train(self) -> Linear:
        count = len(self.unlabelled)
        penalty = _PENALTY * min(count / 1_000, 1) ** 0.5
        strength = _STRENGTH * count / (count + _HALF_STRENGTH)
        targets, weights = self._targets(), np.zeros(len(self._labels), np.float32)
        weights[self._examples], weights[self._keywords] = _EXAMPLE_WEIGHT / penalty, _KEYWORD_WEIGHT / penalty
        scores, prior = self._scores, _prior(self._scores[self.unlabelled])
        for _ in range(_ROUNDS):
            targets[self.unlabelled], confidence = _soft_labels(scores[self.unlabelled], prior)
            weights[self.unlabelled] = confidence * min(_FULL_WEIGHT / count, 1) / penalty
            duals = self._design.solve(targets, weights)
            model = self._design.model(strength * duals)
            # An answer's effect on its own prediction is taken off, or it would only confirm its label.
            scores = self._scores + self._design.predict(model) - strength * _OWN_PULL * duals
        return model

    def _targets(self) -> Floats:
        truth = (self._labels[:, None] == np.arange(self._milieus)).astype(np.float32)
        targets = truth - 1 / self._milieus
        targets[self._labels < 0] = _FALLBACK_TARGET
        targets[self.unlabelled] = 0
        return np.asarray(targets)


def _soft_labels(scores: Floats, prior: float) -> tuple[Floats, Floats]:
    """Soft labels and their weights. The smaller `prior` is, the more both are evened out between the milieus."""
    probabilities, weights = _softmax(scores)
    sizes = weights @ probabilities + max(5, len(scores) / 200)
    weights *= probabilities @ (sizes / sizes.mean()) ** (-0.5 * (1 - prior))
    shares = weights @ probabilities / weights.sum()
    return probabilities - (1 - prior) * shares - prior / len(shares), weights


def _softmax(scores: Floats) -> tuple[Floats, Floats]:
    """Each answer's probability of each milieu, and a weight that grows with its margin."""
    probabilities = np.exp((scores - scores.max(axis=1, keepdims=True)) / _TEMPERATURE)
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    ranked = np.sort(probabilities, axis=1)
    return probabilities, (ranked[:, -1] - ranked[:, -min(2, ranked.shape[1])]) ** 1.5 + 1e-3


def _prior(scores: Floats) -> float:
    """How far the milieus' shares are believed.

    Mildly uneven shares may come from uneven keywords, and that bias would feed on itself. But where one milieu holds
    most answers, evening out would hand many of them to the others.
    """
    probabilities, weights = _softmax(scores)
    even = 1 / scores.shape[1]
    dominance = ((weights @ probabilities).max() / weights.sum() - even) / max(1 - even, 0.5)
    return float(np.interp(dominance, _DOMINANCE, _PRIORS))


def _read(
    scorer: DefaultScorer, texts: Sequence[str], contests: Sequence[str], questions: Mapping[str, str]
) -> tuple[Design, Floats, np.ndarray]:
    """The design, the scores from the keywords, and whether each text is scorable."""
    numbers: dict[str, int] = {}
    columns: list[Indices] = []
    parts = []
    for strings, names in batches_with_contests(texts, contests):
        reading = scorer.read(strings, names, questions)
        words = map(reading.texts.vocabulary.__getitem__, reading.texts.word_ids[reading.places].tolist())
        columns.append(np.array([numbers.setdefault(word, len(numbers)) for word in words], np.int64))
        scores = scorer.fit_to_milieus(
            reading, SpectralNorm().prepare(reading.texts), np.zeros(len(strings), np.float32)
        )
        embeddings = np.zeros((len(strings), 0), np.float32) if reading.embeddings is None else reading.embeddings
        parts.append((reading.scales, np.diff(reading.offsets), scores, reading.usable, embeddings))
    scales, counts, scores, usable, embeddings = map(np.concatenate, zip(*parts, strict=True))
    known = Words(list(numbers), scorer.lexicon, scorer.buckets)
    matrix = csr_array((scales, np.concatenate(columns), offsets_of(counts)), shape=(len(texts), len(numbers)))
    return Design(matrix, known.vectors, known.ngrams, embeddings), scores, usable
