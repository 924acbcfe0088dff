"""The hold list: answers in distress, abuse and advertising, which no campaign should act on.

It keeps marketing away from such answers. It is no moderation and no safeguarding: it misses what it does not list.
"""

import re
from collections.abc import Sequence
from functools import cache, reduce
from importlib.resources import files
from operator import or_
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from textsim.kernels.arrays import Flags, Indices, flags
from textsim.kernels.compiled import kernel
from textsim.kernels.rowcache import RowCache
from textsim.text.texts import Texts
from textsim.text.words import folded

_GAP = ".."
_START = 4  # Words with any ending are found by this many first letters.
_TERMS_FILTERED = 3
_WORD = re.compile(r"[^\W\d_]+")
_PLAIN = re.compile(r"[^\W\d_]+(?:[ -]+[^\W\d_]+)*")
_STRETCHED = re.compile(r"(\w)\1\1+")
_DOMAINS = "com|net|org|ch|de|at|io|ly|gg|me|shop|info|xyz|example"
# Each starts with a fixed character, because searching for that is many times as fast.
_LINKS = re.compile("://"), re.compile(rf"\.(?:(?<=[wW]{{3}}\.)\w|(?<=\w\w\.)(?:{_DOMAINS})(?![\w-]))")


class _Rule:
    """Terms in a row. A term has alternatives after `|`, `*` stands for any ending, and `..` for up to four words."""

    def __init__(self, terms: Sequence[str]) -> None:
        self._terms = terms
        choices = [term.split("|") for term in terms if term != _GAP]
        # The terms with the longest words are likely to be the rarest. An answer that lacks one is not searched.
        choices.sort(key=lambda words: -min(map(len, words)))
        self.needed = (choices * _TERMS_FILTERED)[:_TERMS_FILTERED]
        self._whole_words = [words for words in choices if "*" not in "".join(words)]
        self._pattern: re.Pattern[str] | None = None

    def is_in(self, line: str, words: set[str]) -> bool:
        """`line` has the folded `words` in their order, each with a space before and after it."""
        if any(map(words.isdisjoint, self._whole_words)):
            return False
        if self._pattern is None:  # Compiling all rules would take longer than a small command does.
            parts = ("(?:\\w+ ){0,4}" if term == _GAP else f"(?:{term}) " for term in self._terms)
            self._pattern = re.compile(" " + "".join(parts).replace("*", "\\w*"))
        return self._pattern.search(line) is not None


class HoldList:
    """`setting` is a segmentation's `hold`: whether to hold at all, or phrases to hold beside the shipped ones."""

    def __init__(self, setting: bool | Sequence[str]) -> None:
        self._is_on, own = setting is not False, () if isinstance(setting, bool) else setting
        own = [normalize("NFKC", phrase) for phrase in own]
        # A phrase with digits or signs is looked for as it stands.
        self._literals = [phrase.casefold() for phrase in own if not _PLAIN.fullmatch(phrase)]
        self._rules = [
            *_shipped(),
            *(_Rule(_WORD.findall(_forms(phrase)[0])) for phrase in own if _PLAIN.fullmatch(phrase)),
        ]
        # A word's marks have a bit for each rule in each needed term. Every 64th rule shares its bit.
        self._marks: dict[str, int] = {}
        self._starts: dict[str, list[str]] = {}
        for number, rule in enumerate(self._rules):
            for term, words in enumerate(rule.needed):
                for word in words:
                    self._marks[word] = self._marks.get(word, 0) | 1 << (64 * term + number % 64)
        for word in self._marks:
            if word.endswith("*"):
                self._starts.setdefault(word[:_START], []).append(word)
        self._cache = RowCache(_TERMS_FILTERED, np.uint64, megabytes=4)

    def matches(self, strings: Sequence[str], texts: Texts) -> Flags:
        """For each string, whether it is held. `texts` has the words of the strings, or of their beginnings."""
        held = np.zeros(len(strings), bool)
        if not self._is_on:
            return held
        table, rows = self._cache.get(texts.vocabulary, texts.word_ids, lambda ids: self._marked(texts, ids))
        possible = _complete_rules(table, rows, texts.word_offsets)
        if strings != texts.strings:
            possible[flags(map(str.__ne__, strings, texts.strings))] = 2**64 - 1
        for number in np.flatnonzero(possible).tolist():
            held[number] = any(self._has_rule(form, int(possible[number])) for form in _forms(strings[number]))
        batch = "\n".join(strings)
        if links := [link.start() for pattern in _LINKS for link in pattern.finditer(batch)]:
            held[np.searchsorted(np.cumsum([len(string) + 1 for string in strings]), links, side="right")] = True
        if self._literals:
            lowered = (normalize("NFKC", string).casefold() for string in strings)
            held |= flags(any(literal in string for literal in self._literals) for string in lowered)
        return held

    def _has_rule(self, form: str, bits: int) -> bool:
        words = _WORD.findall(form)
        text = f" {' '.join(words)} ", set(words)
        while bits:
            bit = bits.bit_length() - 1
            if any(rule.is_in(*text) for rule in self._rules[bit::64]):
                return True
            bits ^= 1 << bit
        return False

    def _marked(self, texts: Texts, ids: Indices) -> NDArray[np.uint64]:
        table = np.zeros((len(ids), _TERMS_FILTERED), np.uint64)
        for form in _forms("\n".join(map(texts.vocabulary.__getitem__, ids.tolist()))):
            for place, word in enumerate(form.split("\n")):
                if word in self._marks or word[:_START] in self._starts or " " in word:
                    marks = reduce(or_, map(self._marks_of, word.split()), 0)
                    table[place] |= np.frombuffer(marks.to_bytes(8 * _TERMS_FILTERED, "little"), "<u8")
        return table

    def _marks_of(self, word: str) -> int:
        endings = (other for other in self._starts.get(word[:_START], ()) if word.startswith(other[:-1]))
        return reduce(or_, map(self._marks.__getitem__, endings), self._marks.get(word, 0))


@kernel
def _complete_rules(marks: NDArray[np.uint64], rows: Indices, offsets: Indices) -> NDArray[np.uint64]:
    """For each text, the bits that its words have in every term."""
    found = np.zeros((len(offsets) - 1, _TERMS_FILTERED), np.uint64)
    for text in range(len(offsets) - 1):
        for word in range(offsets[text], offsets[text + 1]):
            for term in range(_TERMS_FILTERED):
                found[text, term] |= marks[rows[word], term]
        for term in range(1, _TERMS_FILTERED):
            found[text, 0] &= found[text, term]
    return found[:, 0].copy()


def _forms(string: str) -> list[str]:
    """Folded. A stretched letter may stand for one, as in `Idioooot`, or for two, as in `Fresssse`."""
    plain = folded(string if string.isascii() else normalize("NFKC", string))
    single, stretched = _STRETCHED.subn(r"\1", plain)
    return [single, _STRETCHED.sub(r"\1\1", plain)] if stretched else [plain]


@cache
def _shipped() -> list[_Rule]:
    lines = (files(__package__) / "hold.txt").read_text(encoding="utf-8").splitlines()
    return [_Rule(folded(line).split()) for line in lines if line and not line.startswith("#")]
