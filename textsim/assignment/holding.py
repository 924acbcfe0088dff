"""The hold list: answers in distress, abuse and advertising, which no campaign should act on.

It keeps marketing away from such answers. It is no moderation and no safeguarding: it misses what it does not list.
"""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from unicodedata import normalize

import numpy as np

from textsim.kernels.arrays import Flags, Indices, distinct
from textsim.kernels.rowcache import RowCache
from textsim.text.texts import Texts
from textsim.text.words import folded

_GAP = ".."
_START = 3  # Rules are found by this many first letters of their anchor.
_WORD = re.compile(r"[^\W\d_]+")
_PLAIN = re.compile(r"[^\W\d_]+(?:[ -]+[^\W\d_]+)*")
_STRETCHED = re.compile(r"(.)\1\1+")
_LINK = re.compile(r"https?://|www\.\w|\w\w\.(?:com|net|org|ch|de|at|io|ly|gg|me|shop|info|xyz|example)(?![\w-])")


class _Rule:
    """Terms in a row. A term has alternatives after `|`, `*` stands for any ending, and `..` for up to four words.

    The anchor is the term that is likely to be the rarest. Only an answer that has it is searched for the rest.
    """

    def __init__(self, terms: Sequence[str]) -> None:
        self._terms = terms
        choices = [term.split("|") for term in terms if term != _GAP]
        self.anchors = max(choices, key=lambda words: min(len(word.rstrip("*")) for word in words))
        self._pattern: re.Pattern[str] | None = None

    def is_in(self, words: str) -> bool:
        """`words` are folded, each with a space before and after it."""
        if self._pattern is None:  # Compiling all rules would take longer than a small command does.
            parts = ("(?:\\w+ ){0,4}" if term == _GAP else f"(?:{term}) " for term in self._terms)
            self._pattern = re.compile(" " + "".join(parts).replace("*", "\\w*"))
        return self._pattern.search(words) is not None


class HoldList:
    """`setting` is a segmentation's `hold`: whether to hold at all, or phrases to hold beside the shipped ones."""

    def __init__(self, setting: bool | Sequence[str]) -> None:
        self._is_on, own = setting is not False, () if isinstance(setting, bool) else setting
        own = [normalize("NFKC", phrase) for phrase in own]
        # A phrase with digits or signs is looked for as it stands.
        self._literals = [phrase.casefold() for phrase in own if not _PLAIN.fullmatch(phrase)]
        rules = [_Rule(_WORD.findall(folded(phrase))) for phrase in own if _PLAIN.fullmatch(phrase)]
        self._anchors: dict[str, list[tuple[str, _Rule]]] = {}
        for rule in (*_shipped(), *rules):
            for anchor in rule.anchors:
                self._anchors.setdefault(anchor[:_START], []).append((anchor, rule))
        self._is_anchor = RowCache(1, np.bool_, megabytes=1)

    def matches(self, strings: Sequence[str], texts: Texts) -> Flags:
        """For each string, whether it is held. `texts` has the words of the strings, or of their beginnings."""
        held = np.zeros(len(strings), bool)
        if not self._is_on:
            return held
        table, rows = self._is_anchor.get(texts.vocabulary, texts.word_ids, lambda ids: self._anchored(texts, ids))
        suspects = set(
            distinct(np.searchsorted(texts.word_offsets, np.flatnonzero(table[rows, 0]), "right") - 1).tolist()
        )
        if texts.strings is not strings:
            suspects.update(n for n, (a, b) in enumerate(zip(strings, texts.strings, strict=True)) if a is not b)
        for number in suspects:
            held[number] = self._has_phrase(strings[number])
        for number, string in enumerate(strings):
            # Looking for a dot inside the text first is much quicker than the search for a link.
            if "." in string.replace(". ", "")[:-1] and _LINK.search(string):
                held[number] = True
        if self._literals:
            lowered = (normalize("NFKC", string).casefold() for string in strings)
            held |= np.array([any(literal in string for literal in self._literals) for string in lowered], bool)
        return held

    def _anchored(self, texts: Texts, ids: Indices) -> Flags:
        words = (_plain(texts.vocabulary[word_id]) for word_id in ids.tolist())
        return np.array([" " in word or bool(self._rules_for(word)) for word in words], bool)[:, None]

    def _rules_for(self, word: str) -> list[_Rule]:
        found = self._anchors.get(word[:_START], ())
        return [
            rule for anchor, rule in found if word == anchor or (anchor[-1] == "*" and word.startswith(anchor[:-1]))
        ]

    def _has_phrase(self, string: str) -> bool:
        words = _WORD.findall(_plain(string))
        line = f" {' '.join(words)} "
        return any(rule.is_in(line) for word in set(words) for rule in self._rules_for(word))


def _plain(string: str) -> str:
    return _STRETCHED.sub(r"\1", folded(string if string.isascii() else normalize("NFKC", string)))


@cache
def _shipped() -> list[_Rule]:
    lines = (files(__package__) / "hold.txt").read_text(encoding="utf-8").splitlines()
    return [_Rule(folded(line).split()) for line in lines if line and not line.startswith("#")]
