"""The rows that the default preset is fitted on: answers, examples, keywords and random words, as one design."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy.sparse import csr_array

from textsim.assignment.default.features import Words
from textsim.assignment.default.ridge import Design
from textsim.assignment.default.scorer import DefaultScorer
from textsim.assignment.sampling import MIN_MEMBERS, Sample
from textsim.assignment.scores import batches_with_contests
from textsim.kernels.arrays import Flags, Floats, Indices, indices, offsets_of, owners_of

MIN_ANSWERS_TO_FIT = 50
_MAX_KEYWORDS = 5_000  # The keywords that train, of all milieus together.
_MAX_WORDS = 80_000  # Distinct words. Each takes about 2 KB while fitting, so junk could fill the memory.
_BACKGROUND_TEXTS, _BACKGROUND_WORDS, _BACKGROUND_RANKS = 400, 8, (100, 30_000)
_NO_CONTEST = "\0"  # No contest's name has a NUL, so nothing is discounted in a text of this one.


class Kind(IntEnum):
    KEYWORD = 0
    BACKGROUND = 1
    EXAMPLE = 2
    ANSWER = 3


@dataclass(frozen=True, kw_only=True, eq=False)
class TrainingSet:
    design: Design
    buckets: Indices  # The n-gram that each column of the design's stands for.
    word_terms: Floats  # For each word of the design, its preferences from the keywords alone.
    contests: list[str]

    # For each row:
    kinds: Indices
    groups: Indices  # The place in `contests`, or -1.
    labels: Indices  # The milieu of a keyword or an example; -1 for the fallback, and for other rows.
    preferences: Floats
    fits: Floats

    def rows(self, *kinds: Kind) -> Indices:
        return np.flatnonzero(np.isin(self.kinds, kinds))


def training_set(
    scorer: DefaultScorer, answers: Sample, examples: Sample, labels: Indices, questions: Mapping[str, str]
) -> TrainingSet:
    """Without the answers that are held or unscorable. An example need not be either: its label settles that."""
    lists = [own[: _MAX_KEYWORDS // len(scorer.keyword_lists)] for own in scorer.keyword_lists]
    keywords, background = [word for own in lists for word in own], _background(scorer)
    counts = [len(keywords), len(background), len(examples), len(answers)]
    kinds, own = np.repeat(list(Kind), counts), counts[0] + counts[1]
    names = [_NO_CONTEST] * own + examples.contests + answers.contests
    all_labels = np.full(len(kinds), -1)
    all_labels[kinds == Kind.KEYWORD] = owners_of(list(map(len, lists)))
    all_labels[kinds == Kind.EXAMPLE] = labels

    numbers: dict[str, int] = {}
    parts, word_terms = [], []
    for strings, contests in batches_with_contests(keywords + background + examples.texts + answers.texts, names):
        if len(numbers) > _MAX_WORDS:
            break
        reading = scorer.read(strings, contests, questions, to_fit=True)
        ids, firsts, places = np.unique(reading.texts.word_ids[reading.places], return_index=True, return_inverse=True)
        known = len(numbers)
        columns = indices([numbers.setdefault(reading.texts.vocabulary[i], len(numbers)) for i in ids.tolist()])
        word_terms.append(reading.word_preferences(firsts[columns >= known]))
        norms, _ = scorer.spectral_norms(reading, reading.preferences.argmax(axis=1))
        fits = scorer.fits(reading, norms, np.zeros_like(norms))
        rows = (np.diff(reading.offsets), reading.usable & ~reading.held, reading.embeddings, reading.preferences)
        parts.append((reading.scales, columns[places], *rows, fits, reading.sizes))
    scales, columns, lengths, usable, embeddings, preferences, fits, sizes = map(
        np.concatenate, zip(*parts, strict=True)
    )
    kept = np.flatnonzero(usable | ((kinds[: len(sizes)] == Kind.EXAMPLE) & (sizes > 0)))

    words = Words(list(numbers), scorer.lexicon, scorer.buckets)
    bags = csr_array((scales, columns, offsets_of(lengths)), shape=(len(lengths), len(numbers)))[kept]
    members = np.concatenate([np.full(own, -1), examples.members, answers.members])[kept]
    buckets = _common_buckets(bags, words.ngrams, members, kinds[kept] == Kind.KEYWORD)
    contests = sorted({names[row] for row in kept.tolist()} - {_NO_CONTEST})
    places_of = {contest: place for place, contest in enumerate(contests)}
    groups = indices([places_of.get(names[row], -1) for row in kept.tolist()])
    ngrams = words.ngrams[:, buckets] * np.float32(scorer.constants.ngram_scale)
    return TrainingSet(
        design=Design(bags, words.vectors, ngrams, embeddings[kept]),
        buckets=buckets,
        word_terms=np.vstack(word_terms),
        contests=contests,
        kinds=kinds[kept],
        groups=groups,
        labels=all_labels[kept],
        preferences=preferences[kept],
        fits=fits[kept],
    )


def _background(scorer: DefaultScorer) -> list[str]:
    """Texts of random words, as frequent as Zipf's law says. They show the model what being about nothing is like."""
    vectors = scorer.lexicon.vectors
    low, high = np.minimum(_BACKGROUND_RANKS, [len(vectors) // 10 + 1, len(vectors)])
    draws = np.random.default_rng(0).random((_BACKGROUND_TEXTS, _BACKGROUND_WORDS))
    return [" ".join(map(vectors.word, ranks)) for ranks in (low * (high / low) ** draws - 1).astype(int).tolist()]


def _common_buckets(bags: csr_array, ngrams: csr_array, members: Indices, is_keyword: Flags) -> Indices:
    """The n-grams that stand in a keyword, or that enough members wrote."""
    written = np.flatnonzero(members >= 0)
    numbers, owners = np.unique(members[written], return_inverse=True)
    by_member = csr_array((np.ones(len(written), np.float32), (owners, written)), shape=(len(numbers), len(members)))
    writers = np.bincount((by_member @ bags @ ngrams).indices, minlength=ngrams.shape[1])
    writers[ngrams[bags[np.flatnonzero(is_keyword)].indices].indices] = MIN_MEMBERS
    return np.flatnonzero(writers >= MIN_MEMBERS)
