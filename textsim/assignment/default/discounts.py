"""Words that come from the contest and not from the member: its question's, and those that most answers share."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

import numpy as np

from textsim.assignment.scores import batches
from textsim.kernels.arrays import Floats, Indices
from textsim.kernels.rowcache import RowCache
from textsim.lexicons.informal import InformalLexicon
from textsim.text.texts import Texts

Shared = Mapping[str, Mapping[str, float]]  # For each contest, the factor on each stem's weight.

# The factor on a word of the question. It is not 0, so that `Party` still answers "Party oder Museum?".
# A word counts by the root of its weight, so this is a fiftieth.
FLOOR = 0.0004
# The share of a contest's answers from which a word counts less, and at which it reaches the floor. A keyword in
# half the answers may just mean that its milieu holds half of the contest.
_ORDINARY_SHARES, _KEYWORD_SHARES = (0.3, 0.6), (0.65, 0.9)
_MIN_ANSWERS = 10
_STEM_LETTERS = 4
_CODE_BITS = 30


def stem(key: str) -> str:
    """Enough to join `Schuh`, `Schuhe` and `Schuhen`, or `Sneaker` and `Sneakers`."""
    return key[:_STEM_LETTERS] + key[_STEM_LETTERS:].rstrip("emnrs")


class Discounts:
    def __init__(self, lexicon: InformalLexicon, shared: Shared) -> None:
        self._lexicon, self._shared = lexicon, shared
        self._codes = RowCache(1, np.int64, megabytes=2)
        self._table = lru_cache(maxsize=4096)(self._make_table)

    def factors(self, texts: Texts, contests: Sequence[str], questions: Mapping[str, str]) -> Floats:
        """For each word of `texts`, the factor on its weight."""
        numbers = {contest: number for number, contest in enumerate(dict.fromkeys(contests))}
        tables = [self._table(contest, questions.get(contest) or "") for contest in numbers]
        if not any(len(codes) for codes, _ in tables):
            return np.ones(len(texts.word_ids), np.float32)
        listed = np.concatenate([number << _CODE_BITS | codes for number, (codes, _) in enumerate(tables)])
        factors = np.concatenate([factors for _, factors in tables])

        def compute(ids: Indices) -> Indices:
            spellings = self._lexicon.speller.read([texts.vocabulary[word_id] for word_id in ids.tolist()])
            return np.array([code(stem(key)) for key, _ in spellings], np.int64)[:, None]

        table, places = self._codes.get(texts.vocabulary, texts.word_ids, compute)
        owners = np.repeat(np.fromiter(map(numbers.__getitem__, contests), np.int64), np.diff(texts.word_offsets))
        wanted = owners << _CODE_BITS | table[places, 0]
        found = np.minimum(np.searchsorted(listed, wanted), len(listed) - 1)
        return np.where(listed[found] == wanted, factors[found], np.float32(1))

    def _make_table(self, contest: str, question: str) -> tuple[Indices, Floats]:
        asked = {stem(self._lexicon.key(word)): FLOOR for word in self._lexicon.split([question])[0]}
        pairs = sorted((code(key), factor) for key, factor in {**self._shared.get(contest, {}), **asked}.items())
        return np.array([pair[0] for pair in pairs], np.int64), np.array([pair[1] for pair in pairs], np.float32)


def code(key: str) -> int:
    return crc32(key.encode()) >> (32 - _CODE_BITS)


def shared_words(lexicon: InformalLexicon, answers: Iterable[tuple[str, str]]) -> Shared:
    """From distinct `(contest, text)` pairs: a hundred members who answer `Party` have not copied a question."""
    by_contest: defaultdict[str, list[str]] = defaultdict(list)
    for contest, text in answers:
        by_contest[contest].append(text)
    found = {name: _shared_in(lexicon, texts) for name, texts in by_contest.items() if len(texts) >= _MIN_ANSWERS}
    return {contest: factors for contest, factors in found.items() if factors}


def _shared_in(lexicon: InformalLexicon, texts: Sequence[str]) -> dict[str, float]:
    stems: dict[str, str] = {}
    keywords: set[str] = set()
    counts: Counter[str] = Counter()
    for batch in batches(texts):
        words, offsets = lexicon.split(batch)
        new = list(set(words).difference(stems))
        for word, (key, _) in zip(new, lexicon.speller.read(new), strict=True):
            stems[word] = "" if lexicon.ignores(key) else stem(key)
            if lexicon.is_keyword(key):
                keywords.add(stems[word])
        for start, end in pairwise(offsets.tolist()):
            counts.update(set(map(stems.__getitem__, words[start:end])))
    factors = {}
    for key, count in counts.items():
        share = count / len(texts)
        share -= (share * (1 - share) / len(texts)) ** 0.5  # In a small contest, a high share may be chance.
        low, high = _KEYWORD_SHARES if key in keywords else _ORDINARY_SHARES
        if key and share > low:
            factors[key] = max(FLOOR, max(0.0, (high - share) / (high - low)) ** 2)
    return factors
