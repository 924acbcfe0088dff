"""Sentences that changed places. A path can only leave them alone, or take two swapped ones as one link."""

import numpy as np

from textsim.alignment.bitext import Bitext, Scales
from textsim.alignment.links import Match
from textsim.kernels.arrays import Floats, Indices, indices, ranges

_FARTHEST = 20  # In links and gaps.
_CLEAR_MOVE, _CLEAR_SWAP = 0.75, 0.65  # How alike pairs out of order must be, where 1 is a typical link.
_CHANCE_OF_MOVED = 0.9


def with_moves(bitext: Bitext, scales: Scales, matches: list[Match]) -> list[Match]:
    """The links stay in the source's order."""

    def likeness(sources: Indices, targets: Indices) -> Floats:
        """By meaning or by words, whichever says less."""
        values = scales.vector.scaled(bitext.vector.pairs(sources, bitext.sources + targets))
        some = values > _CLEAR_SWAP / 2  # Matching words is the dear part.
        words = bitext.words.pairs(sources[some], bitext.sources + targets[some])
        values[some] = np.minimum(values[some], scales.words.scaled(words))
        return values

    def swapped(sources: Indices, targets: Indices) -> bool:
        crossed = likeness(sources, targets[::-1]).min()
        return bool(crossed >= _CLEAR_SWAP and likeness(sources, targets).max() < crossed / 2)

    sources, targets = _nearby_gaps(matches)
    values = likeness(sources, targets)
    moved: dict[int, int] = {}
    taken = set()
    for place in np.argsort(-values, kind="stable")[: np.count_nonzero(values >= _CLEAR_MOVE)]:
        if (i := int(sources[place])) not in moved and (j := int(targets[place])) not in taken:
            moved[i] = j
            taken.add(j)

    result: list[Match] = []
    for source, target, chance in matches:
        if len(source) == len(target) == 2 and swapped(indices(source), indices(target)):
            result += [(source[:1], target[1:], chance), (source[1:], target[:1], chance)]
        elif source and source[0] in moved:
            result.append((source, (moved[source[0]],), _CHANCE_OF_MOVED))
        elif source or target[0] not in taken:
            result.append((source, target, chance))
    return result


def _nearby_gaps(matches: list[Match]) -> tuple[Indices, Indices]:
    """All pairs of a lone source and a lone target that are near each other."""
    a_places, a = indices([(k, i[0]) for k, (i, j, _) in enumerate(matches) if not j]).reshape(-1, 2).T
    b_places, b = indices([(k, j[0]) for k, (i, j, _) in enumerate(matches) if not i]).reshape(-1, 2).T
    starts, ends = np.searchsorted(b_places, [a_places - _FARTHEST, a_places + _FARTHEST + 1])
    return a.repeat(ends - starts), b[ranges(starts, ends - starts)]
