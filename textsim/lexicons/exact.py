"""From strings to `Texts`. Each distinct word is looked up once."""

from array import array
from collections.abc import Sequence
from dataclasses import replace
from threading import Lock
from typing import TypedDict

import numpy as np

from textsim.kernels.arrays import Floats, Indices, offsets_of, read_only
from textsim.kernels.compiled import kernel
from textsim.text.texts import Texts
from textsim.text.words import SplitTexts, Vocabulary, capitalised
from textsim.vectors.store import WordVectors

Entries = Sequence[tuple[int, float]]  # Rows of the matrix, each with its weight.
Found = tuple[Indices, Indices, Floats]  # For several words: the number of each one's entries, their rows and weights.

_CACHE_BYTES = 32 * 2**20
_BYTES_A_WORD = 200


class Lexicon:
    """Exact look-up. A subclass changes `_split`, `look_up` or `readings`, and for speed `look_up_all`.

    `matrix` stands in for the vectors' own, row for row. Without vectors, texts have words but no entries.
    """

    def __init__(self, vectors: WordVectors | None, matrix: Floats | None = None) -> None:
        self.vectors = vectors
        if matrix is None:
            matrix = np.zeros((0, 1), np.float32) if vectors is None else vectors.matrix
        self.matrix = read_only(matrix)
        self._lock = Lock()
        self._forget()

    def look_up(self, word: str) -> Entries:
        row = -1 if self.vectors is None else self.vectors.row(word)
        return () if row < 0 else ((row, 1.0),)

    def look_up_all(self, words: Sequence[str]) -> Found:
        found = [self.look_up(word) for word in words]
        return (
            np.array([len(entries) for entries in found], np.int64),
            np.array([row for entries in found for row, _ in entries], np.int64),
            np.array([weight for entries in found for _, weight in entries], np.float32),
        )

    def read(self, strings: Sequence[str]) -> Texts:
        with self._lock:
            return self._read(strings)

    def readings(self, strings: Sequence[str]) -> list[Texts]:
        """The ways to read an answer. For each milieu the best of them counts."""
        return [self.read(strings)]

    def _forget(self) -> None:
        self._vocabulary, self._entries = Vocabulary(), _EntryTable()

    def _split(self, strings: Sequence[str]) -> SplitTexts:
        return self._vocabulary.split(strings)

    def _read(self, strings: Sequence[str]) -> Texts:
        if _BYTES_A_WORD * len(self._vocabulary.words) + 4 * self._vocabulary.letters > _CACHE_BYTES:
            self._forget()
        split = self._split(strings)
        if new := self._vocabulary.words[len(self._entries) :]:
            self._entries.extend(self.look_up_all(new))
        return Texts(
            strings=strings,
            read=self.read,
            vocabulary=self._vocabulary.words,
            word_ids=split.word_ids,
            word_offsets=split.word_offsets,
            pauses=split.pauses,
            vectors=self.matrix,
            **self._entries.of(split.word_ids, split.word_offsets),
        )


class PaperLexicon(Lexicon):
    """Reads an answer as written and with capitals, because keywords are mostly nouns."""

    vectors: WordVectors

    def look_up_all(self, words: Sequence[str]) -> Found:
        rows = self.vectors.rows_of(words)
        known = rows[rows >= 0]
        return (rows >= 0).astype(np.int64), known, np.ones(len(known), np.float32)

    def readings(self, strings: Sequence[str]) -> list[Texts]:
        with self._lock:
            written = self._read(strings)
            if new := written.vocabulary[len(self._capitals) :]:
                self._capitals.extend(self.look_up_all([capitalised(word) for word in new]))
            return [written, replace(written, **self._capitals.of(written.word_ids, written.word_offsets))]

    def _forget(self) -> None:
        super()._forget()
        self._capitals = _EntryTable()


class _EntryFields(TypedDict):
    rows: Indices
    weights: Floats
    sources: Indices
    offsets: Indices


class _EntryTable:
    """The entries of each word of a vocabulary, in flat arrays that grow."""

    def __init__(self) -> None:
        self._starts, self._rows, self._weights = array("q", [0]), array("q"), array("f")

    def __len__(self) -> int:
        return len(self._starts) - 1

    def extend(self, found: Found) -> None:
        counts, rows, weights = found
        self._starts.frombytes((len(self._rows) + offsets_of(counts)[1:]).tobytes())
        self._rows.frombytes(rows.astype(np.int64).tobytes())
        self._weights.frombytes(weights.astype(np.float32).tobytes())

    def of(self, ids: Indices, word_offsets: Indices) -> _EntryFields:
        table = (np.frombuffer(self._starts, np.int64), np.frombuffer(self._rows, np.int64))
        rows, weights, sources, ends = _gather(*table, np.frombuffer(self._weights, np.float32), ids)
        return {"rows": rows, "weights": weights, "sources": sources, "offsets": ends[word_offsets]}


@kernel
def _gather(starts: Indices, rows: Indices, weights: Floats, ids: Indices) -> tuple[Indices, Floats, Indices, Indices]:
    ends = np.zeros(len(ids) + 1, np.int64)
    for word, word_id in enumerate(ids):
        ends[word + 1] = ends[word] + starts[word_id + 1] - starts[word_id]
    own_rows, sources = np.empty(ends[-1], np.int64), np.empty(ends[-1], np.int64)
    own_weights = np.empty(ends[-1], np.float32)
    for word, word_id in enumerate(ids):
        for entry in range(ends[word], ends[word + 1]):
            place = starts[word_id] + entry - ends[word]
            own_rows[entry], own_weights[entry], sources[entry] = rows[place], weights[place], word
    return own_rows, own_weights, sources, ends
