"""The default preset's text handling, for what people really type."""

import html
import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, dropwhile
from string import ascii_lowercase
from unicodedata import normalize

import numpy as np

from textsim.kernels.arrays import Flags, flags, indices, owners_of
from textsim.lexicons.exact import Entries, Found, Lexicon
from textsim.lexicons.phrases import Phrase, Phrases
from textsim.lexicons.spelling import Speller, Spelling
from textsim.text import emojis
from textsim.text.negation import is_negator
from textsim.text.stopwords import english_words, filler_words, romance_words, stop_words
from textsim.text.words import SplitTexts, Vocabulary, each, folded, words_of
from textsim.vectors.store import WordVectors
from textsim.vectors.whitening import whitened

# Frequent words say less: the 300th most frequent counts half as much as a rare one.
_HALF_WEIGHT_RANK = 300
_NOTHING = -1  # In place of a rank, this gives an entry the weight 0.
_WORDS_KEPT = 40_000
_INVISIBLE = "\x00\xad\u200b\u200c\u2060\ufeff"
_UNUSUAL = re.compile(f"[{_INVISIBLE}\u200d{emojis.PICTURE}]")
_WITHOUT_INVISIBLE = str.maketrans("", "", _INVISIBLE)
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|(?<!\S)[^\s@]+@[\w-]+\.\S+")
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{2,8};)")
_SHORT_NOT = re.compile(r"(?<=\wn)['’´`]t\b", re.IGNORECASE)


class InformalLexicon(Lexicon):
    """Forgives spelling, splits compounds, reads emoji, and weighs words by their rarity, over whitened vectors.

    With `keywords` it reads contest answers: filler counts as a stop word, as do the function words of the languages
    that turn up in German contests, and a keyword never does. With `phrases`, a keyword of several words is one word.
    """

    def __init__(
        self, vectors: WordVectors, language: str, keywords: Iterable[str] | None = None, *, phrases: bool = False
    ) -> None:
        super().__init__(vectors, whitened(vectors))
        self.vectors: WordVectors = vectors
        self.language, self.speller = language, Speller(vectors)
        self._half_weight_rank = _HALF_WEIGHT_RANK * min(len(vectors) / 100_000, 1)
        self._spellings: dict[str, Spelling] = {}
        self._guessed: dict[str, list[int]] = {}
        self._ignored = stop_words(language).union(ascii_lowercase)
        self._keywords: set[str] = set()
        self._phrases = Phrases((), self.ignores)
        if keywords is not None:
            self._learn(list(keywords), phrases)

    def spellings(self, words: Sequence[str]) -> list[Spelling]:
        """For each word its key, which is what its spellings have in common, and the rank of the commonest or -1."""
        if len(self._spellings) > _WORDS_KEPT:
            self._spellings = {}
        known = self._spellings
        if new := [word for word in words if word not in known]:
            known.update(zip(new, self.speller.read(new), strict=True))
            known.update((word, (" ".join(self.phrase(word).keys), -1)) for word in new if " " in word)
        return list(map(known.__getitem__, words))

    def key(self, word: str) -> str:
        return self.spellings([word])[0][0]

    def phrase(self, word: str) -> Phrase:
        """The phrase that a word with spaces stands for."""
        phrase = self._phrases.find([key for key, _ in self.speller.read(word.split())])
        assert phrase is not None
        return phrase

    def ignores(self, key: str) -> bool:
        return key in self._ignored

    def ignores_each(self, keys: Iterable[str]) -> Flags:
        return flags(map(self._ignored.__contains__, keys))

    def is_keyword(self, key: str) -> bool:
        return key in self._keywords

    def look_up(self, word: str) -> Entries:
        _, rows, weights = self.look_up_all([word])
        return list(zip(rows.tolist(), weights.tolist(), strict=True))

    def look_up_all(self, words: Sequence[str]) -> Found:
        spellings = self.spellings(words)
        ranks = indices([rank for _, rank in spellings])
        ignored = self.ignores_each([key for key, _ in spellings])
        unknown = np.flatnonzero((ranks < 0) & ~ignored)
        parts = self._parts([words[place] for place in unknown.tolist()])
        counts = np.ones(len(words), np.int64)
        counts[unknown] = list(map(len, parts))
        owners = owners_of(counts)
        ranks = np.where(ignored, _NOTHING, ranks)[owners]
        ranks[np.isin(owners, unknown)] = list(chain.from_iterable(parts))
        # Squared, because a weight counts like repeats, and c repeats scale a vector by √c.
        weights = ((ranks + 1) / (ranks + 1 + self._half_weight_rank)) ** 2 / counts[owners]
        return counts, self.vectors.rows[np.maximum(ranks, 0)], weights.astype(np.float32)

    def _parts(self, words: list[str]) -> list[list[int]]:
        """For words that the vectors lack, the ranks of those that stand in for them."""
        if len(self._guessed) > _WORDS_KEPT:
            self._guessed = {}
        known = self._guessed
        new = [word for word in words if word not in known]
        typed = list(map(self.speller.unstretched, each(partial(normalize, "NFKC"), new)))
        for word, ranks in zip(new, self.speller.guess_all(typed, swiss=self.language == "de"), strict=True):
            if " " in word:
                known[word] = self._ranks_of(self.phrase(word).parts)
            elif emojis.is_emoji(word):
                known[word] = self._ranks_of(words_of(emojis.name_of(word, self.language))) or [_NOTHING]
            else:
                known[word] = [rank for rank in ranks if folded(self.vectors.word(rank)) not in self._ignored]
        return list(map(known.__getitem__, words))

    def _ranks_of(self, words: Sequence[str]) -> list[int]:
        spellings = zip(words, self.spellings(words), strict=True)
        wanted = [(word, rank) for word, (key, rank) in spellings if key not in self._ignored]
        return [part for word, rank in wanted for part in ([rank] if rank >= 0 else self._parts([word])[0])]

    def _learn(self, keywords: list[str], with_phrases: bool) -> None:
        texts, phrases = Vocabulary(emoji=True).split(_cleaned(keywords)), []
        for number in range(len(texts)):
            keys = [key for key, _ in self.spellings(texts.words(number))]
            # `ins Kino` is the keyword `Kino`.
            keys = list(dropwhile(lambda key: self.ignores(key) and not is_negator(key), keys)) or keys
            if with_phrases and len(keys) > 1:
                pause = texts.pauses[texts.word_offsets[number] + 1 : texts.word_offsets[number + 1]].max()
                phrases.append(Phrase.of(keys, int(pause), self.ignores))
                self._keywords.add(" ".join(keys))
            else:
                self._keywords |= {key for key in keys if not self.ignores(key)} or set(keys)
        foreign = romance_words() | english_words() if self.language == "de" else frozenset()
        self._ignored = (self._ignored | filler_words(self.language) | foreign) - self._keywords
        self._phrases = Phrases(phrases, self.ignores)

    def _forget(self) -> None:
        super()._forget()
        self._vocabulary = Vocabulary(emoji=True)
        self._keys: list[str] = []  # Of the vocabulary's words, kept only if there are phrases to look for.
        self._starts = bytearray()

    def _split(self, strings: Sequence[str]) -> SplitTexts:
        texts = self._vocabulary.split(_cleaned(strings))
        if not self._phrases:
            return texts
        keys = [key for key, _ in self.spellings(self._vocabulary.words[len(self._keys) :])]
        self._keys += keys
        self._starts.extend(map(self._phrases.may_start, keys))
        return self._phrases.joined(texts, self._keys, np.array(self._starts, bool), self._vocabulary)


def _cleaned(strings: Sequence[str]) -> Sequence[str]:
    """Without entities, invisible marks and addresses. Most batches have none, which one search of all shows."""
    batch = " ".join(strings)
    if "&" in batch:
        strings = [_ENTITY.sub(lambda found: html.unescape("&" + found[1]), s) if "&" in s else s for s in strings]
        batch = " ".join(strings)
    if _UNUSUAL.search(batch):
        strings = [emojis.set_apart(s.translate(_WITHOUT_INVISIBLE)) if _UNUSUAL.search(s) else s for s in strings]
    if "://" in batch or "www." in batch or "@" in batch:
        strings = [_ADDRESS.sub(" ", s) if "://" in s or "www." in s or "@" in s else s for s in strings]
    if any(mark in batch for mark in "'’´`"):
        strings = [_SHORT_NOT.sub("t", s) if "'" in s or "’" in s or "´" in s or "`" in s else s for s in strings]
    return strings
