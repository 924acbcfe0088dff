"""The sample of answers that is fitted on. It does not depend on the order in which they are given."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Self

from more_itertools import interleave_longest

from textsim.kernels.arrays import Indices, indices

Answer = tuple[str, str] | tuple[str, str, str | None]  # Contest, text, and the member if there is one.
Example = tuple[str, str, int]  # Contest, text, and the milieu's number or -1 for the fallback.

MAX_SAMPLE = 50_000
MAX_A_CONTEST = 6_000
MIN_MEMBERS = 5  # What is fitted holds nothing of a word that fewer members wrote.
CHARACTERS_FITTED = 1_000


@dataclass(frozen=True, eq=False)
class Sample:
    """Distinct answers in a random order in which the contests take turns, so that any beginning is a fair sample."""

    contests: list[str]
    texts: list[str]
    members: Indices  # A hash of each answer's member.

    def __len__(self) -> int:
        return len(self.texts)

    def select(self, rows: Indices) -> Self:
        places = rows.tolist()
        return type(self)([self.contests[i] for i in places], [self.texts[i] for i in places], self.members[rows])


def sample_of(answers: Iterable[Answer], limit: int = MAX_SAMPLE) -> Sample:
    """The answers with the largest hashes, equally many of each contest that has enough, and at most `limit`."""
    heaps: dict[str, list[tuple[int, str]]] = {}
    members: dict[tuple[str, str], str] = {}
    cap = min(MAX_A_CONTEST, limit)
    for answer in answers:
        contest, text = answer[0], answer[1][:CHARACTERS_FITTED]
        member = member_of(answer) or text  # An anonymous text counts as a member of its own.
        if (contest, text) in members:
            members[contest, text] = min(member, members[contest, text])
            continue
        heap, entry = heaps.setdefault(contest, []), (hashed(text), text)
        if len(heap) < cap:
            heapq.heappush(heap, entry)
        elif entry > heap[0]:
            del members[contest, heapq.heapreplace(heap, entry)[1]]
        else:
            continue
        members[contest, text] = member
        while len(members) > limit and cap > 1:
            cap -= 1 + cap // 20
            for name, other in heaps.items():
                while len(other) > cap:
                    del members[name, heapq.heappop(other)[1]]
    rows = list(interleave_longest(*([(name, text) for _, text in sorted(heaps[name])] for name in sorted(heaps))))
    return Sample([row[0] for row in rows], [row[1] for row in rows], indices([hashed(members[row]) for row in rows]))


def member_of(answer: Answer) -> str | None:
    return answer[2] if len(answer) > 2 else None


def hashed(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=7).digest())
