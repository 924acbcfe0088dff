"""Find the words of a model behind what people type: other case, no umlauts or ß, stretched letters, typos, compounds.

The index is a hash table on disk that all processes map. Spellings one edit away are looked up in it, so there is
no dictionary of deletions to build at start-up and to hold in each process.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from textsim.files.cache import build_once
from textsim.kernels.arrays import Indices, indices
from textsim.kernels.compiled import kernel
from textsim.kernels.hashing import SEED, extend_hash, get, look_up, mix, table_of
from textsim.text.words import folded
from textsim.vectors.store import WordVectors

Bits = NDArray[np.uint8]
Spelling = tuple[str, int]  # What the spellings of a word have in common, and the rank of the commonest one or -1.

_INDEX = "spelling-3"  # A new number whenever the index would come out differently.
_FILES = ("table.npy", "starts.npy")
_STRETCHED = re.compile(r"(.)\1\1+")

# `Fussball` gives way to the far more common `Fußball`; `Masse` is about as common as `Maße`, and stays.
_RESPELLING_HANDICAP = 2
_COMMON = 150_000  # Only a word this common is taken as the intended one, or as part of a compound.
_VERY_COMMON = 15_000  # Parts of three letters turn up in any string, so they must be this common.
_SHORTEST_TYPO = 6  # A shorter string is one edit away from too many words.
_LONGEST_WORD = 60
_SOUND_SHIFTS = [
    (re.compile(swiss), standard)
    for swiss, standard in {
        "ä": "e",
        "ii": "ei",
        "uu": "au",
        "üü": "eu",
        "ue": "u",
        "üe": "ü",
        "^ch": "k",
        "sch(?=[tp])": "s",
        "^g(?=[^aeiouäöülr])": "ge",
        "ig$": "ung",
        "(?<=e[lr])e$": "n",
        "(?<=e)$": "n",
    }.items()
]
_MOST_FORMS = 16
_LINKS, _NEWLINE = tuple(b"sn"), ord("\n")


class Speller:
    def __init__(self, vectors: WordVectors) -> None:
        folder = build_once(vectors.folder / _INDEX, lambda folder: _write_index(vectors, folder))
        self._table, self._starts = (np.asarray(np.load(folder / name, mmap_mode="r")) for name in _FILES)

    def rank(self, word: str) -> int:
        """The rank of the word's most common spelling, or -1."""
        lower = word.lower()
        rank = look_up(self._table, lower.encode())
        return rank if rank >= 0 or lower.isascii() else look_up(self._table, folded(word).encode())

    def read(self, words: Sequence[str]) -> list[Spelling]:
        """Most words are in the index as they stand, and one compiled pass finds those."""
        lowers = [normalize("NFKC", word).lower() for word in words]  # NFKC undoes fancy letters such as 𝓟𝓪𝓻𝓽𝔂.
        ranks = _look_up_plain(self._table, "\n".join([*lowers, ""]).encode(), len(words)).tolist()
        return [
            (folded(lower), rank) if rank >= 0 else self._respelled(lower)
            for lower, rank in zip(lowers, ranks, strict=True)
        ]

    def _respelled(self, word: str) -> Spelling:
        word = self.unstretched(word)
        return folded(word), self.rank(word)

    def unstretched(self, word: str) -> str:
        """`paaaarty` gives `party`, `cooool` gives `cool`, and `Schifffahrt` stays."""
        if not _STRETCHED.search(lower := word.lower()):
            return word
        if len(set(lower)) == 1:  # `aaaaa` is no word, though `AA` is one.
            return lower[0]
        forms = [_STRETCHED.sub(r"\1\1", lower), _STRETCHED.sub(r"\1", lower)]
        known = [(rank, form) for form in [lower, *forms] if len(form) > 1 and (rank := self.rank(form)) >= 0]
        return min(known)[1] if known else forms[0]

    def standard_german(self, word: str) -> int:
        """The rank of the commonest word that a Swiss spelling may stand for, or -1: `chlättere` gives `klettern`."""
        forms = [word.lower()]
        for swiss, standard in _SOUND_SHIFTS if len(word) <= _LONGEST_WORD else ():
            if swiss.search(forms[0]):
                forms += [swiss.sub(standard, form) for form in forms[:_MOST_FORMS]]
        return min((rank for form in forms[1:] if 0 <= (rank := self.rank(form)) < _COMMON), default=-1)

    def guess(self, word: str) -> list[int]:
        """For a word that the model lacks: the rank of a word one edit away, else the ranks of its parts, else none."""
        if len(word) > _LONGEST_WORD:
            return []
        ranks = _guess(self._table, self._starts, folded(word).encode(), len(word) >= _SHORTEST_TYPO)
        return list(ranks.tolist())


def _write_index(vectors: WordVectors, folder: Path) -> None:
    entries = []
    for rank, word in enumerate(vectors.words()):
        if word.isalnum():
            entries.append((rank, word.lower(), rank))
            if not word.isascii():
                entries.append((rank * _RESPELLING_HANDICAP, folded(word), rank))
    entries.sort()
    table = table_of([key.encode() for _, key, _ in entries], indices([rank for _, _, rank in entries]))
    starts = np.zeros(len(table) // 2, np.uint8)
    _mark_starts(starts, "".join(f"{key}\n" for _, key, rank in entries if rank < _COMMON).encode())
    np.save(folder / _FILES[0], table)
    np.save(folder / _FILES[1], starts)


@kernel
def _mark_starts(starts: Bits, lines: bytes) -> None:
    """Set a bit for the hash of each prefix of each line: a Bloom filter with one hash."""
    state = SEED
    for letter in lines:
        if letter == _NEWLINE:
            state = SEED
        else:
            state = mix(state, letter)
            starts[(state >> 3) & (len(starts) - 1)] |= 1 << (state & 7)


@kernel
def _may_start(starts: Bits, state: int) -> bool:
    """False if no common word starts with the letters of this hash, which rules out most edits cheaply."""
    return bool((starts[(state >> 3) & (len(starts) - 1)] >> (state & 7)) & 1)


@kernel
def _look_up_plain(table: Indices, lines: bytes, count: int) -> Indices:
    """The rank of each line's word; -1 if it is not in the table, or has the same letter three times running."""
    ranks, start, word, stretched = np.full(count, -1, np.int64), 0, 0, False
    for at in range(len(lines)):
        if lines[at] == _NEWLINE and word < count:
            if not stretched:
                ranks[word] = get(table, extend_hash(SEED, lines, start, at), -1)
            start, word, stretched = at + 1, word + 1, False
        elif at >= start + 2 and lines[at] == lines[at - 2]:
            two_bytes = lines[at] >= 0x80 and at >= start + 4 and lines[at] == lines[at - 4]
            stretched = stretched or lines[at] == lines[at - 1] or two_bytes
    return ranks


@kernel
def _guess(table: Indices, starts: Bits, key: bytes, may_be_typo: bool) -> Indices:
    rank = _one_edit_away(table, starts, key) if may_be_typo else _COMMON
    return np.full(1, rank, np.int64) if rank < _COMMON else _parts(table, starts, key)


@kernel
def _one_edit_away(table: Indices, starts: Bits, key: bytes) -> int:
    """The most common word with one letter dropped, added, changed or swapped. People get the first letter right."""
    best, before = _COMMON, mix(SEED, key[0])
    for at in range(1, len(key) + 1):
        for letter in range(97, 123):
            changed = mix(before, letter)
            if _may_start(starts, changed):
                best = min(best, _ending(table, starts, changed, key, at), _ending(table, starts, changed, key, at + 1))
        best = min(best, _ending(table, starts, before, key, at + 1))
        if at + 1 < len(key):
            best = min(best, _ending(table, starts, mix(mix(before, key[at + 1]), key[at]), key, at + 2))
        if at < len(key):
            before = mix(before, key[at])
        if not _may_start(starts, before):
            break
    return best


@kernel
def _ending(table: Indices, starts: Bits, state: int, key: bytes, start: int) -> int:
    """The rank of the word that has the letters of this hash and then `key[start:]`, or `_COMMON`."""
    for position in range(start, len(key)):
        state = mix(state, key[position])
        if not _may_start(starts, state):
            return _COMMON
    return get(table, state, _COMMON)


@kernel
def _parts(table: Indices, starts: Bits, key: bytes) -> Indices:
    """The split into the fewest and most common words, with a linking `s` or `n` allowed between them."""
    size = len(key)
    costs = np.full(size + 1, np.inf)  # costs[n] is that of the best split of the first n letters.
    origins, ranks = np.zeros(size + 1, np.int64), np.zeros(size + 1, np.int64)
    costs[0] = 0
    for start in range(size - 3):
        if costs[start] == np.inf:
            continue
        state = extend_hash(SEED, key, start, start + 2)
        for end in range(start + 3, size + 1):
            state = mix(state, key[end - 1])
            if not _may_start(starts, state):
                break
            rank = get(table, state, _COMMON)
            if rank >= (_VERY_COMMON if end - start == 3 else _COMMON):
                continue
            cost = costs[start] + np.log(rank + 1000)
            linked = end + 1 < size and key[end] in _LINKS
            for following in range(end, end + (2 if linked else 1)):
                if cost < costs[following]:
                    costs[following], origins[following], ranks[following] = cost, start, rank
    parts, count, end = np.empty(size, np.int64), 0, size if costs[size] < np.inf else 0
    while end > 0:
        parts[count], end = ranks[end], origins[end]
        count += 1
    return parts[:count][::-1].copy()
