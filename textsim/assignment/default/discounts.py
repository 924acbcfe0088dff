"""Words that count less than their rarity says.

Some come from the contest and not from the member: the question's words, and those that most answers share. Others
name what the member rejects, and count for nothing.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np
from more_itertools import map_reduce

from textsim.assignment.sampling import MIN_MEMBERS, Sample
from textsim.assignment.scores import batches
from textsim.kernels.arrays import Floats, Indices, distinct, flags, indices
from textsim.kernels.rowcache import RowCache
from textsim.lexicons.informal import InformalLexicon
from textsim.text import negation
from textsim.text.texts import Texts
from textsim.text.words import stem

Shared = Mapping[str, Sequence[tuple[int, float]]]  # For each contest, the codes of stems with their factors.

# The factor on a word of the question. It is not 0, so that `Party` still answers "Party oder Museum?".
# A word counts by the root of its weight, so this is a fiftieth.
FLOOR = 0.0004
# The share of a contest's answers from which a word counts less, and at which it reaches the floor. A keyword in
# half the answers may just mean that its milieu holds half of the contest.
_ORDINARY_SHARES, _KEYWORD_SHARES = (0.3, 0.6), (0.65, 0.9)
_MIN_ANSWERS = 10
_CODE_BITS = 30
KEY, _STEM, _ROLE, _IS_KEYWORD = range(4)  # The columns of `Discounts.codes`.


class Discounts:
    def __init__(self, lexicon: InformalLexicon, *, negating: bool) -> None:
        self._lexicon, self._negating = lexicon, negating
        self._codes = RowCache(4, np.int32, megabytes=4)
        self._asked = lru_cache(maxsize=4096)(self._stems_of)

    def codes(self, texts: Texts) -> np.ndarray:
        """For each word: hashes of its key and of its stem, its role in negation, and whether it is a keyword."""
        table, rows = self._codes.get(texts.vocabulary, texts.word_ids, lambda ids: self._coded(texts, ids))
        return np.asarray(table.take(rows, axis=0))

    def factors(
        self, texts: Texts, codes: np.ndarray, contests: Sequence[str], questions: Mapping[str, str], shared: Shared
    ) -> Floats:
        """For each word, the factor on its weight."""
        numbers = {contest: number for number, contest in enumerate(dict.fromkeys(contests))}
        listed = {
            number << _CODE_BITS | code: factor
            for contest, number in numbers.items()
            for code, factor in (*shared.get(contest, ()), *self._asked(questions.get(contest) or ""))
        }
        factors = np.ones(len(codes), np.float32)
        if listed:
            keys, values = (np.array(column) for column in zip(*sorted(listed.items()), strict=True))
            wanted = indices([numbers[contest] for contest in contests])[texts.word_owners()] << _CODE_BITS
            wanted |= codes[:, _STEM]
            found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
            factors = np.where(keys[found] == wanted, values[found], 1).astype(np.float32)
        if self._negating:
            factors[negation.rejected(codes[:, _ROLE].astype(np.uint8), texts.pauses, texts.word_offsets)] = 0
        return factors

    def shared_words(self, sample: Sample) -> Shared:
        """The sample's texts are distinct, so a hundred members who answer `Party` have not copied a question."""
        places = map_reduce(range(len(sample)), sample.contests.__getitem__)
        large = {contest: indices(own) for contest, own in places.items() if len(own) >= _MIN_ANSWERS}
        found = {contest: self._shared_in(sample.select(own)) for contest, own in large.items()}
        return {contest: factors for contest, factors in found.items() if factors}

    def _shared_in(self, answers: Sample) -> list[tuple[int, float]]:
        parts, first = [], 0
        for texts in map(self._lexicon.read, batches(answers.texts)):
            counts = ~texts.known() | (np.bincount(texts.sources, texts.weights, len(texts.word_ids)) > 0)
            parts.append(np.column_stack([self.codes(texts), first + texts.word_owners()])[counts])
            first += len(texts)
        words = np.concatenate(parts)
        stems, owners = words[:, _STEM], words[:, -1]
        codes, counts = np.unique(distinct(stems << 32 | owners) >> 32, return_counts=True)
        shares = counts / len(answers)
        shares -= np.sqrt(shares * (1 - shares) / len(answers))  # In a small contest, a high share may be chance.
        common, factors = shares > _ORDINARY_SHARES[0], []
        for code, share in zip(codes[common].tolist(), shares[common].tolist(), strict=True):
            own = stems == code
            low, high = _KEYWORD_SHARES if words[own, _IS_KEYWORD].any() else _ORDINARY_SHARES
            if share > low and len(distinct(answers.members[owners[own]])) >= MIN_MEMBERS:
                factors.append((code, max(FLOOR, max(0.0, (high - share) / (high - low)) ** 2)))
        return factors

    def _coded(self, texts: Texts, ids: Indices) -> np.ndarray:
        keys = [key for key, _ in self._lexicon.spellings([texts.vocabulary[word_id] for word_id in ids.tolist()])]
        is_keyword, ignored = flags(map(self._lexicon.is_keyword, keys)), self._lexicon.ignores_each(keys)
        roles = np.frombuffer(negation.roles_of(keys).encode(), np.uint8)
        is_plain = (roles == ord(negation.CONTENT)) | (is_keyword & negation.IS_NEGATOR[roles])
        roles = np.where(is_plain, np.where(ignored, ord(negation.FUNCTION_WORD), ord(negation.CONTENT)), roles)
        return np.column_stack([_codes(keys), _codes(map(stem, keys)), roles, is_keyword])

    def _stems_of(self, question: str) -> list[tuple[int, float]]:
        return [(code, FLOOR) for code in self.codes(self._lexicon.read([question]))[:, _STEM].tolist()]


def _codes(keys: Iterable[str]) -> Indices:
    return np.fromiter(map(crc32, map(str.encode, keys)), np.int64) >> (32 - _CODE_BITS)
