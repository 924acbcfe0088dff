"""Find the words of a model behind what people type: other case, no umlauts or ß, stretched letters, typos, compounds.

The index is a hash table on disk that all processes map. Spellings one edit away are looked up in it, so there is
no dictionary of deletions to build at start-up and to hold in each process.
"""

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from textsim.files.cache import build_once
from textsim.kernels.arrays import Flags, Indices, flags, indices
from textsim.kernels.compiled import kernel
from textsim.kernels.hashing import SEED, extend_hash, get, look_up, look_up_lines, mix, table_of
from textsim.text.words import each, folded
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
    (re.compile(swiss, re.MULTILINE), standard)
    for swiss, standard in {
        "ä": "e",
        "ii|y": "ei",
        "(?<=[aei])u(?![aeiou])": "l",
        "uu": "au",
        "üü": "eu",
        "ue": "u",
        "üe": "ü",
        "^ch": "k",
        "sch(?=[tp])": "s",
        "^g(?=[^aeiouäöülr\\n])": "ge",
        "ig$": "ung",
        "(e[lr])e$": r"\1n",
        "e$": "en",
    }.items()
]
_LONGEST_SWISS = 14  # Each shift can double the forms of a word.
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
        lowers = each(lambda lines: normalize("NFKC", lines).lower(), words)  # NFKC undoes fancy letters like 𝓟𝓪𝓻𝓽𝔂.
        keys = each(folded, lowers)
        ranks, stretched = _look_up_plain(self._table, _lines(lowers), len(words))
        ranks = np.where(ranks < 0, look_up_lines(self._table, _lines(keys), len(words)), ranks)
        spellings = list(zip(keys, ranks.tolist(), strict=True))
        for place in np.flatnonzero(stretched).tolist():
            spellings[place] = self._respelled(lowers[place])
        return spellings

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

    def guess(self, word: str) -> list[int]:
        return self.guess_all([word])[0]

    def guess_all(self, words: Sequence[str], *, swiss: bool = False) -> list[list[int]]:
        """For words that the model lacks: the rank of a word one edit away, else the ranks of its parts, else none.

        With `swiss`, a word in standard German comes first: `chlättere` gives `klettern`.
        """
        standard = self._standard_german(words) if swiss else np.full(len(words), _COMMON)
        lengths = indices(list(map(len, words)))
        ranks, ends = _guess_all(self._table, self._starts, _lines(each(folded, words)), lengths, standard)
        found = ranks.tolist()
        return [found[start:end] for start, end in pairwise(ends.tolist())]

    def _standard_german(self, words: Sequence[str]) -> Indices:
        """For each word, the least rank among its forms with sounds shifted, and at most `_COMMON`."""
        owners = np.flatnonzero([len(word) <= _LONGEST_SWISS for word in words])
        forms = each(str.lower, [words[owner] for owner in owners.tolist()])
        unshifted = len(forms)
        for swiss, standard in _SOUND_SHIFTS:
            shifted = each(partial(swiss.sub, standard), forms)
            new = np.flatnonzero(flags(map(str.__ne__, forms, shifted)))
            forms, owners = forms + [shifted[place] for place in new.tolist()], np.append(owners, owners[new])
        ranks, best = look_up_lines(self._table, _lines(forms), len(forms)), np.full(len(words), _COMMON)
        np.minimum.at(best, owners[unshifted:], np.where(ranks < 0, _COMMON, ranks)[unshifted:])
        return best


def _lines(words: Sequence[str]) -> bytes:
    return "\n".join([*words, ""]).encode()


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
def _look_up_plain(table: Indices, lines: bytes, count: int) -> tuple[Indices, Flags]:
    """The rank of each line's word or -1, and whether it may have the same letter three times running."""
    stretched, start, word = np.zeros(count, np.bool_), 0, 0
    for at in range(len(lines)):
        if lines[at] == _NEWLINE:
            start, word = at + 1, word + 1
        elif at >= start + 2 and lines[at] == lines[at - 2] and word < count:
            two_bytes = lines[at] >= 0x80 and at >= start + 4 and lines[at] == lines[at - 4]
            stretched[word] |= lines[at] == lines[at - 1] or two_bytes
    return look_up_lines(table, lines, count), stretched


@kernel
def _guess_all(table: Indices, starts: Bits, lines: bytes, lengths: Indices, known: Indices) -> tuple[Indices, Indices]:
    """The ranks for all lines, and the offsets of each line's. A rank in `known` that is below `_COMMON` is kept."""
    ranks, ends, start, word = np.empty(len(lines), np.int64), np.zeros(len(lengths) + 1, np.int64), 0, 0
    for at in range(len(lines)):
        if lines[at] == _NEWLINE and word < len(lengths):
            key, rank, count = lines[start:at], known[word], ends[word]
            if rank >= _COMMON and _SHORTEST_TYPO <= lengths[word] <= _LONGEST_WORD and len(key):
                rank = _one_edit_away(table, starts, key)
            if rank < _COMMON:
                ranks[count], count = rank, count + 1
            elif lengths[word] <= _LONGEST_WORD:
                for part in _parts(table, starts, key):
                    ranks[count], count = part, count + 1
            ends[word + 1] = count
            start, word = at + 1, word + 1
    return ranks[: ends[-1]], ends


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
