"""From sentences to signals: by word vectors, by a sentence encoder, or by one named measure."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from textsim.alignment.bitext import Bitext
from textsim.alignment.grams import Grams, idf
from textsim.alignment.signals import PairScores, WordMatch
from textsim.kernels.arrays import Floats, Indices, offsets_of, read_only, unit_rows
from textsim.kernels.products import weighted_sums
from textsim.lexicons.spelling import Speller
from textsim.measures.dense import DenseCosine
from textsim.text.texts import Texts
from textsim.text.words import folded, split_words
from textsim.vectors.encoder import SentenceEncoder
from textsim.vectors.store import WordVectors
from textsim.vectors.whitening import whitened

_GRAM_COLUMNS = 512
_MOST_WORDS = 128  # Only a sentence's rarest words are matched, because matching is quadratic in their number.
_SPELLING_SHARE = 0.5  # The length of a vector's part for spelling, beside 1 for meaning.
_HALF_WEIGHT_RANK = 100
_TOKEN_COLUMNS, _TOKEN_NORM = 256, 400.0  # At this length, the entries of a unit vector just fit into bytes.
_ROWS_AT_ONCE = 1024


def by_word_vectors(sentences: list[str], sources: int, vectors: WordVectors) -> Bitext:
    words = _Words(sentences)
    meanings, informative = _meanings(words.spellings, vectors)
    ids, weights, offsets = _rarest(words.ids, words.offsets, informative)
    centroids = _sentence_vectors(weighted_sums(meanings, ids, weights, offsets), words, sources)
    # Spelling ties inflections together, and is all there is for a name or a number.
    meanings += _SPELLING_SHARE * words.grams.of_words(meanings.shape[1])
    match = WordMatch(read_only(unit_rows(meanings)), 1.0, ids, weights, offsets)
    return Bitext(sentences=sentences, sources=sources, vectors=centroids, words=match)


def by_encoder(sentences: list[str], sources: int, encoder: SentenceEncoder, halfway: bool) -> Bitext:
    """One pass over each distinct sentence. With `halfway` it stops at the tokens, whose centroid then stands in."""
    encoded = {
        text: (ids, _as_bytes(tokens @ _projection(tokens.shape[1])), vector)
        for text, ids, tokens, vector in encoder.read_tokens(sentences, halfway)
    }
    own_ids, own_tokens, own_vectors = zip(*map(encoded.__getitem__, sentences), strict=True)
    ids, tokens, offsets = np.concatenate(own_ids), np.concatenate(own_tokens), offsets_of(list(map(len, own_ids)))
    for side in np.split(tokens, [offsets[sources]]):  # What all tokens of a text share is mostly its language.
        mean = side.sum(axis=0, dtype=np.float32) / (len(side) + 1)
        for start in range(0, len(side), _ROWS_AT_ONCE):
            side[start : start + _ROWS_AT_ONCE] = _as_bytes(side[start : start + _ROWS_AT_ONCE] - mean)
    weights = _idfs(ids, offsets)[ids]
    weights /= weights.mean() if len(ids) else 1
    meanings = np.array([weights[a:b] @ tokens[a:b] for a, b in _spans(offsets)] if halfway else own_vectors)
    vectors = _sentence_vectors(meanings, _Words(sentences), sources)
    match = WordMatch(tokens, _TOKEN_NORM, np.arange(len(ids)), weights, offsets)
    return Bitext(sentences=sentences, sources=sources, vectors=vectors, words=match, encoder=encoder)


def by_measure(texts: Texts, sources: int, scores: PairScores) -> Bitext:
    sentences = list(texts.strings)
    if isinstance(scores.measure, DenseCosine):
        meanings = np.nan_to_num(scores.prepared)
    else:
        meanings = weighted_sums(texts.vectors, texts.rows, texts.weights, texts.offsets)
    vectors = _sentence_vectors(meanings, _Words(sentences), sources)
    return Bitext(sentences=sentences, sources=sources, vectors=vectors, words=scores)


class _Words:
    """The words and numbers of all sentences. Spellings that fold alike are one word."""

    def __init__(self, sentences: Sequence[str]) -> None:
        numbers: dict[str, int] = {}
        ids, counts = [], []
        for start in range(0, len(sentences), _ROWS_AT_ONCE):
            # A soft hyphen is no word's end; and a line of marks, such as `* * *`, matches a line of the same marks.
            part = [sentence.replace("\xad", "") for sentence in sentences[start : start + _ROWS_AT_ONCE]]
            part = [s if any(map(str.isalnum, s)) else " ".join(f"u{ord(c)}" for c in s[:20]) for s in part]
            words, offsets = split_words(part, digits=True)
            ids.append(np.array([numbers.setdefault(word, len(numbers)) for word in words], np.int64))
            counts.append(np.diff(offsets))
        keys, firsts, merged = np.unique(np.array(list(map(folded, numbers)), object), True, True)
        spellings = list(numbers)
        self.spellings = [spellings[first] for first in firsts]
        self.ids: Indices = merged[np.concatenate(ids)]
        self.offsets = offsets_of(np.concatenate(counts))
        self.grams = Grams(keys.tolist())


def _meanings(spellings: list[str], vectors: WordVectors) -> tuple[Floats, Floats]:
    """Each word's unit vector, or zeros, and a weight that is low for the language's most frequent words."""
    speller = Speller(vectors)
    parts = []
    for word in spellings:
        rank = speller.rank(word)
        # The vectors of 1955 and 1956 are nearly the same, and their difference is what counts here.
        parts.append([] if not word.isalpha() else [rank] if rank >= 0 else speller.guess(word))
    ranks = np.array([rank for own in parts for rank in own], np.int64)
    offsets = offsets_of(list(map(len, parts)))
    sums = weighted_sums(whitened(vectors), vectors.rows[ranks], np.ones(len(ranks), np.float32), offsets)
    rarest = np.array([max(own, default=len(vectors)) + 1 for own in parts], np.float32)
    half = _HALF_WEIGHT_RANK * min(len(vectors) / 100_000, 1)
    return unit_rows(sums), (rarest + half / 2) / (rarest + half * 1.5)


def _idfs(ids: Indices, offsets: Indices) -> Floats:
    return idf(np.bincount(_distinct(ids, offsets).indices), len(offsets) - 1)


def _distinct(ids: Indices, offsets: Indices) -> Any:
    bags = csr_array(
        (np.ones(len(ids), np.float32), ids, offsets), (len(offsets) - 1, ids.max(initial=0) + 1), copy=True
    )
    bags.sum_duplicates()
    return bags


def _rarest(ids: Indices, offsets: Indices, informative: Floats) -> tuple[Indices, Floats, Indices]:
    """Each sentence's distinct words, their weights around 1, and the offsets."""
    bags = _distinct(ids, offsets)
    bags.data = (_idfs(ids, offsets) * informative)[bags.indices]
    for start, end in _spans(bags.indptr)[np.diff(bags.indptr) > _MOST_WORDS]:
        bags.data[start + np.argsort(bags.data[start:end], kind="stable")[:-_MOST_WORDS]] = 0
    bags.eliminate_zeros()
    return bags.indices.astype(np.int64), bags.data / bags.data.mean(), bags.indptr.astype(np.int64)


def _spans(offsets: Indices) -> Indices:
    return np.column_stack([offsets[:-1], offsets[1:]])


def _as_bytes(vectors: Floats) -> np.ndarray:
    return np.asarray(np.rint(unit_rows(vectors) * _TOKEN_NORM).clip(-127, 127), np.int8)


@cache
def _projection(dimensions: int) -> Floats:
    """A random one keeps cosines, and spreads a vector evenly enough over its entries to round them."""
    random = np.random.default_rng(0).standard_normal((max(dimensions, _TOKEN_COLUMNS), _TOKEN_COLUMNS), np.float32)
    return np.linalg.qr(random).Q[:dimensions]


def _sentence_vectors(meanings: Floats, words: _Words, sources: int) -> Floats:
    """Unit rows: a sentence's meaning, less what its whole text has in common, and beside it its spelling."""
    vectors = np.empty((len(meanings), meanings.shape[1] + _GRAM_COLUMNS), np.float32)
    vectors[:, -_GRAM_COLUMNS:] = words.grams.of_sentences(words.ids, words.offsets, _GRAM_COLUMNS)
    vectors[:, -_GRAM_COLUMNS:] *= _SPELLING_SHARE
    for side in (slice(sources), slice(sources, None)):
        units = unit_rows(meanings[side])
        units[units.any(axis=1)] -= units.sum(axis=0) / (len(units) + 20)  # The mean, shrunk for a short text.
        vectors[side, :-_GRAM_COLUMNS] = unit_rows(units)
    vectors /= np.sqrt(np.vecdot(vectors, vectors)).clip(1e-6)[:, None]
    return vectors
