"""Names for the kinds of array in use, and arithmetic on ragged batches."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]
State = dict[str, NDArray[np.generic]]  # What fitting has learnt, ready for an npz file.


def indices(values: ArrayLike) -> Indices:
    return np.require(values, np.int64, ["C", "W"])


def flags(values: Iterable[object]) -> Flags:
    return np.fromiter(values, np.bool_)


def checked_pairs(a_texts: ArrayLike, a_count: int, b_texts: ArrayLike, b_count: int) -> tuple[Indices, Indices]:
    """Text numbers that are safe to give to a kernel, which checks no bounds."""
    a, b = indices(a_texts), indices(b_texts)
    if a.shape != b.shape or np.any((a < 0) | (a >= a_count) | (b < 0) | (b >= b_count)):
        raise IndexError("pairs need two equally long lists of text numbers that exist")
    return a, b


def distinct(values: Indices) -> Indices:
    """`numpy.unique`, which for integers is several times slower than a sort."""
    ordered = np.sort(values)
    return np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))


def offsets_of(lengths: ArrayLike) -> Indices:
    """[2, 0, 3] gives [0, 2, 2, 5]."""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths, dtype=np.int64)])


def owners_of(lengths: ArrayLike) -> Indices:
    """[2, 0, 3] gives [0, 0, 2, 2, 2]."""
    counts = indices(lengths)
    return np.repeat(np.arange(len(counts)), counts)


def ranges(starts: Indices, lengths: Indices) -> Indices:
    """The concatenation of `arange(start, start + length)`."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def unit_rows(matrix: ArrayLike) -> Floats:
    """Each row scaled to length 1. A row of zeros stays one."""
    rows = np.asarray(matrix, np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return np.asarray(rows / np.where(lengths > 0, lengths, 1), np.float32)


def read_only(matrix: ArrayLike) -> Floats:
    """A view with the type of a memory-mapped matrix, so that a kernel is compiled only once."""
    view = np.ascontiguousarray(matrix, np.float32).view()
    view.flags.writeable = False
    return view
