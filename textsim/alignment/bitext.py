"""Two texts, ready to be compared."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from textsim.alignment.constants import USUAL_LEVELS
from textsim.alignment.signals import Signal
from textsim.kernels.arrays import Floats, Indices

Kind = Literal["words", "encoder", "two languages", "measure"]

_SAMPLE = 2000
_PRIOR_PAIRS = 5  # The usual level weighs as much as this many observed pairs, so it prevails in a short text.
# As a share of the usual contrast. Unrelated texts have best pairs too, and those must not pass for matches.
_LEAST_CONTRAST = 0.75


class Level(NamedTuple):
    """What a signal says of a typical true pair, and how far above a chance pair that is."""

    match: float
    contrast: float

    def scaled(self, scores: Floats) -> Floats:
        """0 for chance and 1 for a typical true pair."""
        return np.asarray(np.clip(1 + (scores - self.match) / self.contrast, -1, 2))


@dataclass(frozen=True, kw_only=True)
class Bitext:
    sentences: list[str]  # The source's, then the target's.
    sources: int
    kind: Kind
    signals: dict[str, Signal]
    guide: Floats  # A row for each sentence. Their dot products are a cheap first guess at the pairs.

    @property
    def targets(self) -> int:
        return len(self.sentences) - self.sources

    @cached_property
    def lengths(self) -> Floats:
        return np.array([len(sentence) - sentence.count(" ") for sentence in self.sentences], np.float32)

    def levels(self, sources: Indices, targets: Indices) -> dict[str, Level]:
        """Each signal's scale in these texts, from pairs that are mostly right. So any vectors and measure will do."""
        stride = len(sources) // _SAMPLE + 1
        sources, targets = sources[::stride], targets[::stride]
        others = self.sources + (targets - self.sources + self.targets // 2) % self.targets
        chance_pairs = sources[others != targets], others[others != targets]
        levels = {}
        for name, signal in self.signals.items():
            matches, chances = signal.pairs(sources, targets), signal.pairs(*chance_pairs)
            if usual := USUAL_LEVELS[self.kind].get(name):
                match, chance = _shrunk_median(usual[0], matches), _shrunk_median(usual[1], chances)
                contrast = max(match - chance, _LEAST_CONTRAST * (usual[0] - usual[1]))
                levels[name] = Level(chance + contrast, contrast)
            else:
                match = float(np.median(matches)) if len(matches) else 0.0
                contrast = match - float(np.median(chances)) if len(chances) else 0.0
                levels[name] = Level(match, contrast if contrast > 1e-6 else 1.0)
        return levels

    def even_lengths(self, sources: Indices, targets: Indices) -> Floats:
        """`lengths`, with the source's scaled by how much wordier the target is in the given pairs."""
        ratio = np.exp(_shrunk_median(0.0, np.log((self.lengths[targets] + 10) / (self.lengths[sources] + 10))))
        return np.concatenate([self.lengths[: self.sources] * float(ratio), self.lengths[self.sources :]])


def length_mismatch(a: Floats, b: Floats) -> Floats:
    """Gale and Church's variance that grows with the length, with heavy tails for a translator who digresses."""
    return np.asarray(np.log1p((a - b) ** 2 / (8 * (a + b) + 160)))


def _shrunk_median(usual: float, values: Floats) -> float:
    """The median, shrunk towards `usual` when there are few values."""
    if not len(values):
        return usual
    return usual + (float(np.median(values)) - usual) * len(values) / (len(values) + _PRIOR_PAIRS)
