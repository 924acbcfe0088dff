"""Alignment in reading order: links of up to four sentences a side, and gaps."""

from collections.abc import Iterator

import numpy as np

from textsim.alignment.bitext import Bitext, length_mismatch
from textsim.alignment.constants import ORDERED_WEIGHTS, SHAPE_SHARES
from textsim.alignment.corridor import Corridor, find_anchors
from textsim.alignment.form import Form
from textsim.alignment.lattice import LINKS, SHAPES, best_path, probabilities
from textsim.alignment.links import Match, Numbers
from textsim.alignment.signals import LONGEST_GROUP, VectorSignal
from textsim.kernels.arrays import Floats, Indices

_ROUNDS = 2
_PRIOR_LINKS = 30  # The usual shares of the shapes weigh as much as this many observed links.
_UNRELATED, _CLEARLY_RELATED = 0.05, 0.4  # Where 0 is chance and 1 a typical link.
_SIZES = np.arange(1, LONGEST_GROUP + 1, dtype=np.float32)
_MEAN_SIZES = (_SIZES[:, None] + _SIZES) / 2


def align_ordered(bitext: Bitext) -> list[Match]:
    evidence, weights = StepFeatures(bitext), ORDERED_WEIGHTS[bitext.kind]
    layout = evidence.corridor.arrays
    scores = np.zeros((evidence.corridor.offsets[-1], len(SHAPES)), np.float32)
    for cells, link_terms, gap_terms in evidence.tiles():
        for shapes, terms in ((slice(LINKS), link_terms), (slice(LINKS, None), gap_terms)):
            total = sum(weights[name] * term for name, term in terms.items() if name in weights)
            scores[cells, shapes] = np.reshape(total, (*cells.shape, -1))

    # How often this translator merges, splits and drops is learnt from the texts themselves.
    chances, shares = np.empty_like(scores), SHAPE_SHARES
    for _ in range(_ROUNDS):
        probabilities(scores, np.log(shares, dtype=np.float32), layout, chances)
        counts = chances.sum(axis=0) + _PRIOR_LINKS * SHAPE_SHARES
        shares = counts / counts.sum()
    probabilities(scores, np.log(shares, dtype=np.float32), layout, chances)

    matches: list[Match] = []
    for i, j, shape in best_path(chances, layout):
        source, target = (tuple(range(start, start + size)) for start, size in zip((i, j), SHAPES[shape], strict=True))
        if shape >= LINKS:
            matches.append((source, target, None))
            continue
        # Between two sure links, any two sentences are probably a link. Whether they say the same is another matter.
        resemblance = evidence.resemblance(source, target)
        if resemblance < _UNRELATED:
            matches += [((i,), (), None) for i in source] + [((), (j,), None) for j in target]
        else:
            chance = min(float(chances[layout[2][i] + j, shape]), 1.0)
            matches.append((source, target, chance * min(resemblance / _CLEARLY_RELATED, 1.0)))
    return matches


class StepFeatures:
    """What speaks for each step through the corridor. The weighted sum of the terms is a log-likelihood ratio."""

    def __init__(self, bitext: Bitext) -> None:
        self.bitext, n = bitext, bitext.sources
        rows, columns = find_anchors(bitext.guide[:n], bitext.guide[n:])
        self.corridor = Corridor.around(rows, columns, (n + 1, bitext.targets + 1))
        self.levels = bitext.levels(rows, n + columns)
        self.lengths = bitext.even_lengths(rows, n + columns)
        self.form = Form(bitext.sentences)

    def resemblance(self, source: Numbers, target: Numbers) -> float:
        """Of a link's two sides, by whichever of meaning and spelling says more."""
        a, b = np.array(source), self.bitext.sources + np.array(target)
        cosines = {name: signal for name, signal in self.bitext.signals.items() if isinstance(signal, VectorSignal)}
        return max(
            (float(self.levels[name].scaled(signal.link(a, b))) for name, signal in cosines.items()), default=1.0
        )

    def tiles(self) -> Iterator[tuple[Indices, dict[str, Floats], dict[str, Floats]]]:
        """For each tile: its cells, the terms of their links [i, j, a - 1, b - 1], and of their gaps [i, j, side]."""
        n, m = self.bitext.sources, self.bitext.targets
        for rows, columns, cells in self.corridor.tiles():
            # Groups reach past the tile. Past a text's end they repeat its last sentence, and no path takes them.
            sources = np.minimum(np.arange(rows.start, rows.stop + LONGEST_GROUP - 1), n - 1)
            targets = np.minimum(np.arange(columns.start, columns.stop + LONGEST_GROUP - 1), m - 1) + n
            yield cells, self._link_terms(sources, targets), self._gap_terms(sources, targets)

    def _link_terms(self, sources: Indices, targets: Indices) -> dict[str, Floats]:
        a, b = _windows(sources)[:, None, :, None], _windows(targets)[None, :, None, :]
        a_lengths, b_lengths = self.lengths[a].cumsum(axis=2), self.lengths[b].cumsum(axis=3)
        amount = np.minimum((a_lengths + b_lengths) / 200, 10)  # Longer links are stronger evidence, up to a point.
        root = np.sqrt(amount)
        terms = self.form.terms(a, b) | {
            "length": length_mismatch(a_lengths, b_lengths),
            "amount": amount,
            "root": root,
            "merged": 2 * _MEAN_SIZES - 2,
            "merged on both sides": amount * (np.minimum(_SIZES[:, None], _SIZES) > 1),
        }
        for name, signal in self.bitext.signals.items():
            for how, scores in signal.links(sources, targets).items():
                scaled = self.levels[name].scaled(scores[: len(a), : b.shape[1]])
                if how == "whole":
                    terms |= {name: scaled, f"{name} by root": scaled * root, f"{name} by amount": scaled * amount}
                elif how == "each":
                    terms |= {f"{name} each": scaled * _MEAN_SIZES, f"{name} each by root": scaled * root}
                else:  # Capped, since it only has to show that each sentence has some part in the link.
                    terms[f"{name} worst"] = np.minimum(scaled, 0.5)
        return terms

    def _gap_terms(self, sources: Indices, targets: Indices) -> dict[str, Floats]:
        a, b = (np.log(self.lengths[side[: 1 - LONGEST_GROUP]] / 100 + 0.05) for side in (sources, targets))
        return {"gap length": np.stack(np.broadcast_arrays(a[:, None], b), axis=-1)}


def _windows(sentences: Indices) -> Indices:
    return np.lib.stride_tricks.sliding_window_view(sentences, LONGEST_GROUP)
