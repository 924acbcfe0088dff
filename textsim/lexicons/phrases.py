"""Keywords of several words. Where an answer has such a phrase, its words become one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from textsim.kernels.arrays import Flags
from textsim.text.negation import is_negator
from textsim.text.words import SplitTexts, Vocabulary, stem


class Phrase(NamedTuple):
    """`parts` are the keys whose vectors stand for the phrase. Without any, only the phrase itself matches it.

    That is so where a single word would stand for it (`Leben im Hier und Jetzt`), or its opposite (`keine Regeln`).
    """

    keys: tuple[str, ...]
    parts: tuple[str, ...]
    pause: int  # The strongest punctuation in it.

    @classmethod
    def of(cls, keys: Sequence[str], pause: int, is_stop_word: Callable[[str], bool]) -> "Phrase":
        parts = tuple(key for key in keys if not is_stop_word(key))
        return cls(tuple(keys), () if len(parts) < 2 or any(map(is_negator, keys)) else parts, pause)

    def matches(self, keys: Sequence[str], is_stop_word: Callable[[str], bool]) -> bool:
        """Endings may differ, and so may a stop word between parts: `Zeit mit meiner Familie`."""
        return len(keys) == len(self.keys) and all(
            stem(own) == stem(key) or (self.parts and is_stop_word(own) and is_stop_word(key) and not is_negator(key))
            for own, key in zip(self.keys, keys, strict=True)
        )


class Phrases:
    def __init__(self, phrases: Iterable[Phrase], is_stop_word: Callable[[str], bool]) -> None:
        self._is_stop_word = is_stop_word
        self._by_start: dict[str, list[Phrase]] = {}
        for phrase in sorted(set(phrases), key=lambda phrase: (-len(phrase.keys), phrase)):
            self._by_start.setdefault(stem(phrase.keys[0]), []).append(phrase)

    def __bool__(self) -> bool:
        return bool(self._by_start)

    def may_start(self, key: str) -> bool:
        return stem(key) in self._by_start

    def find(self, keys: Sequence[str]) -> Phrase | None:
        """The longest phrase with which these words begin."""
        candidates = self._by_start.get(stem(keys[0]), ())
        return next((p for p in candidates if p.matches(keys[: len(p.keys)], self._is_stop_word)), None)

    def joined(self, texts: SplitTexts, keys: Sequence[str], starts: Flags, vocabulary: Vocabulary) -> SplitTexts:
        """The texts with each phrase as one word. `keys` and `starts` describe the vocabulary's words."""
        places = np.flatnonzero(starts[texts.word_ids])
        ends = texts.word_offsets[np.searchsorted(texts.word_offsets, places, "right")]
        ids, kept = texts.word_ids, np.ones(len(texts.word_ids), bool)
        for place, end in zip(places.tolist(), ends.tolist(), strict=True):
            longest = len(self._by_start[stem(keys[ids[place]])][0].keys)
            following = ids[place : min(end, place + longest)].tolist()
            if kept[place] and (phrase := self.find([keys[word_id] for word_id in following])):
                others = slice(place + 1, place + len(phrase.keys))
                if texts.pauses[others].max() <= phrase.pause:
                    written = " ".join(vocabulary.words[word_id] for word_id in following[: len(phrase.keys)])
                    ids[place], kept[others] = vocabulary.number_of(written), False
        if kept.all():
            return texts
        offsets = np.searchsorted(np.flatnonzero(kept), texts.word_offsets)
        return replace(texts, word_ids=ids[kept], word_offsets=offsets, pauses=texts.pauses[kept])
