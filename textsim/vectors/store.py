"""Word vectors on disk, in a form that loads in a millisecond and that all processes share.

A folder holds gensim's `KeyedVectors` and, beside it, a hash table of the words. Scoring maps the matrix and
that table into memory, so it needs neither gensim nor a dictionary of its own.
"""

import difflib
import hashlib
import mmap
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from unicodedata import normalize

import numpy as np

from textsim.errors import InputError
from textsim.files.cache import build_once
from textsim.kernels.arrays import Floats, Indices, offsets_of, unit_rows
from textsim.kernels.hashing import look_up, look_up_lines, table_of

KEYED_VECTORS = "vectors.kv"
_MATRIX = KEYED_VECTORS + ".vectors.npy"
_INDEX = "ranks-1"  # Raise the number when the index's format changes, so that caches rebuild it.
_SPELLINGS_SEARCHED = 100_000
_ROWS_AT_ONCE = 10_000


class WordVectors:
    """Unit vectors for words. Words are in the model's order, as a rule the most frequent first.

    `matrix[rows[rank]]` is the vector of `word(rank)`. In a pruned model several words share a row.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._transformed: dict[str, Floats] = {}
        try:
            self.hash = (folder / "sha256").read_text()
            self.matrix: Floats = _mapped(folder / _MATRIX)
            self.rows = _mapped(folder / "rows.npy")
            # A memoryview gives plain integers, several times as fast as an array does.
            self._rows = self.rows.data
            self._starts = _mapped(folder / "starts.npy").data
            with (folder / "words.bin").open("rb") as file:
                self._words = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self._table = _mapped(build_once(folder / _INDEX, self._write_index) / "table.npy")
        except InputError:
            raise
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"the vectors in {folder} are damaged ({error}): delete that folder") from error

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, word: str) -> bool:
        return self.rank(word) >= 0

    def rank(self, word: str) -> int:
        """The word's place in the model, or -1."""
        return look_up(self._table, _encode(word))

    def row(self, word: str) -> int:
        """The word's row of `matrix`, or -1."""
        rank = self.rank(word)
        return self._rows[rank] if rank >= 0 else -1

    def rows_of(self, words: Sequence[str]) -> Indices:
        """`row` for each of the words. No word may contain a line feed."""
        ranks = look_up_lines(self._table, _encode("\n".join([*words, ""])), len(words))
        return np.where(ranks < 0, -1, self.rows[ranks])

    def word(self, rank: int) -> str:
        return self._words[self._starts[rank] : self._starts[rank + 1]].decode(errors="surrogatepass")

    def words(self, limit: int | None = None) -> list[str]:
        return [self.word(rank) for rank in range(len(self))[:limit]]

    def neighbours(self, word: str, count: int) -> list[tuple[str, float]]:
        """The other words with the largest cosine to this one."""
        word = normalize("NFC", word)
        if word not in self:
            close = difflib.get_close_matches(word, self.words(_SPELLINGS_SEARCHED), n=3, cutoff=0.7)
            fix = f"did you mean {' or '.join(map(repr, close))}?" if close else "try a more common one"
            raise InputError(f"the vectors lack the word {word!r}; {fix}")
        cosines, own = (self.matrix @ self.matrix[self.row(word)])[self.rows], self.rank(word)
        ranks = np.argsort(-cosines, kind="stable")[: count + 1]
        return [(self.word(rank), float(cosines[rank])) for rank in ranks[ranks != own][:count]]

    def transformed(self, name: str, transform: Callable[[Floats], Floats]) -> Floats:
        """`matrix` put through a row-wise `transform` and normalised again: cached on disk under `name`."""

        def build(folder: Path) -> None:
            _write_unit_rows(folder / _MATRIX, self.matrix, transform)

        if name not in self._transformed:
            self._transformed[name] = _mapped(build_once(self.folder / name, build) / _MATRIX)
        return self._transformed[name]

    def _write_index(self, folder: Path) -> None:
        keys = [self._words[start:end] for start, end in pairwise(self._starts)]
        np.save(folder / "table.npy", table_of(keys, np.arange(len(keys))))


def write_vectors(folder: Path, words: Sequence[str], rows: Indices, matrix: Floats) -> str:
    """Fill `folder` for `WordVectors`, and return its hash. A word whose vector is zero or not finite is left out."""
    squares = np.einsum("ij,ij->i", matrix, matrix)
    usable = (np.isfinite(squares) & (squares > 0)).tolist()
    row_of: dict[str, int] = {}
    for word, row in zip(words, rows.tolist(), strict=True):
        if word and usable[row]:
            row_of.setdefault(word, row)
    if not row_of:
        raise InputError("the vectors hold no word with a usable vector: choose other vectors")

    keys = [_encode(word) for word in row_of]
    tables = {
        "starts": offsets_of([len(key) for key in keys]),
        "rows": np.array(list(row_of.values()), np.int64),
    }
    for name, table in tables.items():
        np.save(folder / f"{name}.npy", table)
    (folder / "words.bin").write_bytes(b"".join(keys))
    _write_unit_rows(folder / _MATRIX, matrix, lambda block: np.where(np.isfinite(block), block, np.float32(0)))
    _write_keyed_vectors(folder, row_of, matrix.shape)

    # Hash the vectors as given, since normalising may round differently on another processor.
    digest = hashlib.sha256(b"".join(keys))
    for array in (tables["starts"], tables["rows"], np.ascontiguousarray(matrix, np.float32)):
        digest.update(array.data)
    (folder / "sha256").write_text(digest.hexdigest())
    return digest.hexdigest()


def _encode(word: str) -> bytes:
    return word.encode("utf-8", "surrogatepass")


def _mapped(path: Path) -> np.ndarray:
    return np.asarray(np.load(path, mmap_mode="r"))


def _write_unit_rows(path: Path, matrix: Floats, transform: Callable[[Floats], Floats]) -> None:
    shape = (len(matrix), transform(matrix[:1]).shape[1])
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        for start in range(0, len(matrix), _ROWS_AT_ONCE):
            file.write(unit_rows(transform(matrix[start : start + _ROWS_AT_ONCE])).tobytes())


def _write_keyed_vectors(folder: Path, row_of: dict[str, int], shape: tuple[int, ...]) -> None:
    from gensim.models import KeyedVectors

    first_words = {row: word for word, row in reversed(row_of.items())}
    keyed = KeyedVectors(shape[1])
    keyed.key_to_index = row_of
    keyed.index_to_key = [first_words.get(row, "") for row in range(shape[0])]
    # gensim writes its still empty matrix to a file of its own, and ours then takes that file's place.
    ours = (folder / _MATRIX).rename(folder / "matrix")
    keyed.save(str(folder / KEYED_VECTORS), separately=["vectors"])
    ours.replace(folder / _MATRIX)
