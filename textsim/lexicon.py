"""From strings to `Texts`. Each distinct word is looked up once."""

from array import array
from collections.abc import Callable, Sequence
from threading import Lock

import numpy as np

from textsim.arrays import Floats, Indices, offsets_of, ranges, read_only
from textsim.texts import Texts
from textsim.vectors.store import WordVectors
from textsim.words import capitalised, split_words

Entries = Sequence[tuple[int, float]]  # Rows of the matrix, each with its weight.

_CACHE_BYTES = 32 * 2**20
_BYTES_A_WORD = 200


class Lexicon:
    """Exact look-up. A subclass changes `split`, `look_up` or `readings`.

    `matrix` stands in for the vectors' own, row for row. Without vectors, texts have words but no entries.
    """

    def __init__(self, vectors: WordVectors | None, matrix: Floats | None = None) -> None:
        self.vectors = vectors
        if matrix is None:
            matrix = np.zeros((0, 1), np.float32) if vectors is None else vectors.matrix
        self.matrix = read_only(matrix)
        self._lock = Lock()
        self._seen = _SeenWords(self.look_up)

    def split(self, strings: Sequence[str]) -> tuple[list[str], Indices]:
        return split_words(strings)

    def look_up(self, word: str) -> Entries:
        row = -1 if self.vectors is None else self.vectors.row(word)
        return () if row < 0 else ((row, 1.0),)

    def read(self, strings: Sequence[str]) -> Texts:
        with self._lock:
            return self._read(strings)

    def readings(self, strings: Sequence[str]) -> list[Texts]:
        """The ways to read an answer. For each milieu the best of them counts."""
        return [self.read(strings)]

    def _read(self, strings: Sequence[str]) -> Texts:
        if self._seen.size > _CACHE_BYTES:
            self._seen = _SeenWords(self.look_up)
        words, word_offsets = self.split(strings)
        ids = np.fromiter(map(self._seen.__getitem__, words), np.int64, len(words))
        return self._texts(strings, ids, word_offsets, ids)

    def _texts(self, strings: Sequence[str], ids: Indices, word_offsets: Indices, looked_up: Indices) -> Texts:
        seen = self._seen
        starts = np.frombuffer(seen.starts, np.int64)[looked_up]
        counts = np.frombuffer(seen.starts, np.int64)[looked_up + 1] - starts
        entries = ranges(starts, counts)
        return Texts(
            strings=strings,
            read=self.read,
            vocabulary=seen.words,
            word_ids=ids,
            word_offsets=word_offsets,
            vectors=self.matrix,
            rows=np.frombuffer(seen.rows, np.int64)[entries],
            weights=np.frombuffer(seen.weights, np.float32)[entries],
            sources=np.repeat(np.arange(len(ids)), counts),
            offsets=offsets_of(counts)[word_offsets],
        )


class PaperLexicon(Lexicon):
    """Reads an answer as written and with capitals, because keywords are mostly nouns."""

    def readings(self, strings: Sequence[str]) -> list[Texts]:
        with self._lock:
            written = self._read(strings)
            seen = self._seen
            while len(seen.capitals) < len(seen.words):
                seen.capitals.append(seen[capitalised(seen.words[len(seen.capitals)])])
            capitals = np.frombuffer(seen.capitals, np.int64)[written.word_ids]
            return [written, self._texts(strings, written.word_ids, written.word_offsets, capitals)]


class _SeenWords(dict[str, int]):
    """Numbers words as they come, and keeps their entries in flat arrays."""

    def __init__(self, look_up: Callable[[str], Entries]) -> None:
        self._look_up = look_up
        self.words: list[str] = []
        self.starts, self.rows, self.weights = array("q", [0]), array("q"), array("f")
        self.capitals = array("q")
        self.size = 0

    def __missing__(self, word: str) -> int:
        for row, weight in self._look_up(word):
            self.rows.append(row)
            self.weights.append(weight)
        self.starts.append(len(self.rows))
        self[word] = number = len(self.words)
        self.words.append(word)
        self.size += _BYTES_A_WORD + 4 * len(word)
        return number
