"""From sentences to signals: by word vectors, by a sentence encoder, or by one named measure."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from textsim.alignment.bitext import Bitext, Kind
from textsim.alignment.grams import Grams, idf
from textsim.alignment.signals import PairScores, Signal, VectorSignal, WordMatch
from textsim.kernels.arrays import Floats, Indices, offsets_of, read_only, unit_rows
from textsim.kernels.products import weighted_sums
from textsim.lexicons.spelling import Speller
from textsim.measures.dense import DenseCosine
from textsim.measures.spectral import SpectralNorm
from textsim.text.texts import Texts
from textsim.text.words import folded, split_words
from textsim.vectors.encoder import SentenceEncoder
from textsim.vectors.store import WordVectors
from textsim.vectors.whitening import whitened

_GRAM_COLUMNS = 512
_MOST_WORDS = 128  # Only a sentence's rarest words are matched, because matching is quadratic in their number.
_SPELLING_SHARE = 0.5
_HALF_WEIGHT_RANK = 100
_TOKEN_COLUMNS, _TOKEN_NORM = 256, 400.0  # At this length, the entries of a unit vector just fit into bytes.
_ROWS_AT_ONCE = 1024


def by_word_vectors(sentences: list[str], sources: int, vectors: WordVectors) -> Bitext:
    words = _Words(sentences)
    meanings, informative = _meanings(words.spellings, vectors)
    ids, weights, offsets = _rarest(words.ids, words.offsets, informative)
    guide = _guide(weighted_sums(meanings, ids, weights, offsets), words, sources)
    # Spelling ties inflections together, and is all there is for a name or a number.
    meanings += _SPELLING_SHARE * words.grams.of_words(meanings.shape[1])
    meanings = read_only(unit_rows(meanings))
    # Unweighted: with weights, the top singular value is little more than the match of the rarest word.
    texts = Texts.of_vectors(meanings, ids, np.ones_like(weights), offsets)
    signals = _cosines(guide, sentences)
    signals["words"] = WordMatch(meanings, 1.0, ids, weights, offsets)
    signals["spectral"] = PairScores(SpectralNorm(), SpectralNorm().prepare(texts), np.zeros(len(texts), np.float32))
    return Bitext(sentences=sentences, sources=sources, kind="words", signals=signals, guide=guide)


def by_encoder(sentences: list[str], sources: int, encoder: SentenceEncoder, two_languages: bool) -> Bitext:
    """Each distinct sentence is encoded once. That one pass gives its vector and the vectors of its tokens."""
    batches = encoder.batches(set(sentences))
    places = {sentence: place for place, sentence in enumerate(chain.from_iterable(batches))}
    order = np.array([places[sentence] for sentence in sentences])
    vectors, token_ids, counts, tokens = map(np.concatenate, zip(*(_encode(encoder, b) for b in batches), strict=True))
    guide = _guide(vectors[order], _Words(sentences), sources)
    rows = np.concatenate([np.arange(start, end) for start, end in _spans(offsets_of(counts))[order]])
    offsets = offsets_of(counts[order])
    weights = _idfs(token_ids[rows], offsets)[token_ids[rows]]
    words = WordMatch(tokens, _TOKEN_NORM, rows, weights / weights.mean() if len(rows) else weights, offsets)
    signals = _cosines(guide, sentences) | {"words": words}
    kind: Kind = "two languages" if two_languages else "encoder"
    return Bitext(sentences=sentences, sources=sources, kind=kind, signals=signals, guide=guide)


def by_measure(texts: Texts, sources: int, scores: PairScores) -> Bitext:
    sentences = list(texts.strings)
    if isinstance(scores.measure, DenseCosine):
        vectors = np.nan_to_num(scores.prepared)
    else:
        vectors = weighted_sums(texts.vectors, texts.rows, texts.weights, texts.offsets)
    guide = _guide(vectors, _Words(sentences), sources)
    return Bitext(sentences=sentences, sources=sources, kind="measure", signals={"measure": scores}, guide=guide)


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


def _encode(encoder: SentenceEncoder, sentences: list[str]) -> tuple[Floats, Indices, Indices, np.ndarray]:
    """The sentences' vectors; and their tokens' ids, number, and vectors as bytes."""
    outputs = encoder.model.encode(sentences, output_value=None, show_progress_bar=False)
    vectors, ids, tokens = [], [], []
    for output in outputs:
        present = output["attention_mask"].bool()
        own = unit_rows(output["token_embeddings"][present].float().cpu().numpy())
        vectors.append(output["sentence_embedding"].float().cpu().numpy())
        ids.append(output["input_ids"][present].cpu().numpy()[1:-1])  # Without the start and end marks.
        tokens.append((own - own.mean(axis=0))[1:-1])  # What sets a token apart from the rest of its sentence.
    stacked = np.concatenate(tokens)
    small = np.rint(unit_rows(stacked @ _projection(stacked.shape[1])) * _TOKEN_NORM).clip(-127, 127).astype(np.int8)
    return np.array(vectors), np.concatenate(ids), np.array(list(map(len, ids))), small


@cache
def _projection(dimensions: int) -> Floats:
    """A random one keeps cosines, and spreads a vector evenly enough over its entries to round them."""
    return np.linalg.qr(np.random.default_rng(0).standard_normal((dimensions, _TOKEN_COLUMNS), np.float32)).Q


def _guide(vectors: Floats, words: _Words, sources: int) -> Floats:
    """A unit vector of each sentence's meaning, less what its whole text has in common, beside one of its spelling."""
    guide = np.empty((len(vectors), vectors.shape[1] + _GRAM_COLUMNS), np.float32)
    guide[:, -_GRAM_COLUMNS:] = words.grams.of_sentences(words.ids, words.offsets, _GRAM_COLUMNS)
    for side in (slice(sources), slice(sources, None)):
        units = unit_rows(vectors[side])
        units[units.any(axis=1)] -= units.sum(axis=0) / (len(units) + 20)  # The mean, shrunk for a short text.
        guide[side, :-_GRAM_COLUMNS] = unit_rows(units)
    return guide


def _cosines(guide: Floats, sentences: list[str]) -> dict[str, Signal]:
    sizes = np.sqrt(np.array(list(map(len, sentences)), np.float32))
    return {
        "vector": VectorSignal(guide[:, :-_GRAM_COLUMNS], sizes),
        "grams": VectorSignal(guide[:, -_GRAM_COLUMNS:], sizes),
    }
