"""Two texts, ready to be compared, and the scale of each signal in them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textsim.alignment.signals import PairScores, VectorSignal, WordMatch
from textsim.kernels.arrays import Floats, Indices
from textsim.vectors.encoder import SentenceEncoder

Limits = tuple[float, float]

_SAMPLE = 2000
_PRIOR_PAIRS = 5  # The usual level weighs as much as this many observed pairs, so it prevails in a short text.
_COPY = 0.93  # A cosine above this means that a sentence was copied, which says nothing about rewritten ones.


class Level(NamedTuple):
    """What a signal says of a chance pair, and how far above that a typical true pair is."""

    chance: float
    contrast: float

    def scaled(self, scores: Floats | float) -> Floats:
        """0 for chance and 1 for a typical true pair."""
        return np.asarray(np.clip((scores - self.chance) / self.contrast, -1, 2), np.float32)


USUAL_VECTOR, _USUAL_WORDS = Level(0.03, 0.55), Level(0.14, 0.38)


@dataclass(frozen=True, kw_only=True)
class Bitext:
    sentences: list[str]  # The source's, then the target's.
    sources: int
    vectors: Floats  # A unit row for each sentence. Their dot products are also the cheap first guess at the pairs.
    words: WordMatch | PairScores
    encoder: SentenceEncoder | None = None  # For a second look at doubtful links.

    @property
    def targets(self) -> int:
        return len(self.sentences) - self.sources

    @property
    def by_measure(self) -> bool:
        """Then the measure decides alone, and `vectors` only says where to look."""
        return isinstance(self.words, PairScores)

    @cached_property
    def lengths(self) -> Floats:
        return np.array([len(sentence) - sentence.count(" ") for sentence in self.sentences], np.float32)

    @cached_property
    def vector(self) -> VectorSignal:
        return VectorSignal(self.vectors, np.sqrt(self.lengths))


class Scales:
    """What true and chance pairs look like in these texts, learnt from pairs that are mostly right.

    So one set of weights serves any vectors, any measure, and literal as well as free translations. Unrelated
    texts have best pairs too, which must not pass for matches: `limits` bound the contrast, as a share of the usual.
    """

    def __init__(self, bitext: Bitext, sources: Indices, targets: Indices, limits: Limits) -> None:
        n, stride = bitext.sources, len(sources) // _SAMPLE + 1
        sources, targets = sources[::stride], targets[::stride]
        others = n + (targets - n + bitext.targets // 2) % bitext.targets
        samples = [(sources, targets), (sources[others != targets], others[others != targets])]
        if not bitext.by_measure:
            samples = [(a[kept], b[kept]) for a, b in samples for kept in [bitext.vector.pairs(a, b) < _COPY]]
        matches, chances = (bitext.vector.pairs(*sample) for sample in samples)
        self.vector = _level(matches, chances, USUAL_VECTOR, limits)
        matches, chances = (bitext.words.pairs(*sample) for sample in samples)
        self.words = _level(matches, chances, None if bitext.by_measure else _USUAL_WORDS, limits)

        lengths = bitext.lengths
        ratio = np.exp(_shrunk_median(0.0, np.log((lengths[targets] + 10) / (lengths[sources] + 10))))
        self.lengths = np.concatenate([lengths[:n] * float(ratio), lengths[n:]])  # As if both were equally wordy.


def length_mismatch(a: Floats, b: Floats) -> Floats:
    """Gale and Church's variance that grows with the length, with heavy tails for a translator who digresses."""
    return np.asarray(np.log1p((a - b) ** 2 / (8 * (a + b) + 160)))


def _level(matches: Floats, chances: Floats, usual: Level | None, limits: Limits) -> Level:
    if usual:
        match, chance = _shrunk_median(sum(usual), matches), _shrunk_median(usual.chance, chances)
        return Level(chance, float(np.clip((match - chance) / usual.contrast, *limits)) * usual.contrast)
    match = float(np.median(matches)) if len(matches) else 0.0
    contrast = match - float(np.median(chances)) if len(chances) else 0.0
    return Level(match - contrast, contrast) if contrast > 1e-6 else Level(match - 1, 1.0)


def _shrunk_median(usual: float, values: Floats) -> float:
    """The median, shrunk towards `usual` when there are few values."""
    if not len(values):
        return usual
    return usual + (float(np.median(values)) - usual) * len(values) / (len(values) + _PRIOR_PAIRS)
