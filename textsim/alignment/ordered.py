"""Alignment in reading order: links of up to four sentences a side, and gaps."""

from collections.abc import Iterator

import numpy as np

from textsim.alignment.bitext import Bitext, length_mismatch
from textsim.alignment.constants import ORDERED_WEIGHTS, SHAPE_SHARES
from textsim.alignment.corridor import Corridor, find_anchors
from textsim.alignment.lattice import LINKS, SHAPES, best_path, probabilities
from textsim.alignment.links import Match
from textsim.alignment.signals import LONGEST_GROUP
from textsim.arrays import Floats, Indices

_ROUNDS = 2
_USUAL_SHARES_COUNT_AS = 30  # So many links.
_SIZES = np.arange(1, LONGEST_GROUP + 1, dtype=np.float32)
_MEAN_SIZES = (_SIZES[:, None] + _SIZES) / 2
_FULL_STOPS, _OTHER_STOPS = ".?!", ":;,"


def align_ordered(bitext: Bitext) -> list[Match]:
    evidence, weights = Evidence(bitext), ORDERED_WEIGHTS[bitext.kind]
    layout = evidence.corridor.arrays
    scores = np.zeros((evidence.corridor.offsets[-1], len(SHAPES)), np.float32)
    for cells, link_terms, gap_terms in evidence.tiles():
        for shapes, terms in ((slice(LINKS), link_terms), (slice(LINKS, None), gap_terms)):
            total = np.sum([weights[name] * term for name, term in terms.items() if name in weights], axis=0)
            scores[cells, shapes] = total.reshape(*cells.shape, -1)

    # How often this translator merges, splits and drops is learnt from the texts themselves.
    chances, shares = np.empty_like(scores), SHAPE_SHARES
    for _ in range(_ROUNDS):
        probabilities(scores, np.log(shares, dtype=np.float32), layout, chances)
        counts = chances.sum(axis=0) + _USUAL_SHARES_COUNT_AS * SHAPE_SHARES
        shares = counts / counts.sum()
    probabilities(scores, np.log(shares, dtype=np.float32), layout, chances)

    matches: list[Match] = []
    for i, j, shape in best_path(chances, layout):
        a, b = SHAPES[shape]
        chance = min(float(chances[layout[2][i] + j, shape]), 1.0) if shape < LINKS else None
        matches.append((tuple(range(i, i + a)), tuple(range(j, j + b)), chance))
    return matches


class Evidence:
    """What speaks for each step through the corridor. The weighted sum of the terms is a log-likelihood ratio."""

    def __init__(self, bitext: Bitext) -> None:
        self.bitext, n = bitext, bitext.sources
        rows, columns = find_anchors(bitext.guide[:n], bitext.guide[n:])
        self.corridor = Corridor.around(rows, columns, (n + 1, bitext.targets + 1))
        self.levels = bitext.levels(rows, n + columns)
        self.lengths = bitext.even_lengths(rows, n + columns)
        ends = [sentence.rstrip(" \"'»«›‹“”’‘)]")[-1:] or " " for sentence in bitext.sentences]
        self.stops = np.array([(_FULL_STOPS + _OTHER_STOPS).find(end) for end in ends])
        self.unfinished = np.array([end not in _FULL_STOPS for end in ends], np.float32)
        self.lower_case = np.array([sentence[:1].islower() for sentence in bitext.sentences])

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
        # Longer links are stronger evidence, up to a point.
        amount = np.minimum((a_lengths + b_lengths) / 200, 10)
        ones = np.ones_like(amount)
        a_open, b_open = self.unfinished[a], self.unfinished[b]
        terms = {
            "length": length_mismatch(a_lengths, b_lengths),
            "amount": amount,
            "merged": ones * (2 * _MEAN_SIZES - 2),
            "merged on both sides": ones * (np.minimum(_SIZES[:, None], _SIZES) - 1),
            "other stop": ones * (self.stops[a] != self.stops[b]),
            "other start": ones * (self.lower_case[a[:, :, :1]] != self.lower_case[b[..., :1]]),
            "unfinished inside": a_open.cumsum(axis=2) - a_open + b_open.cumsum(axis=3) - b_open,
        }
        for name, signal in self.bitext.signals.items():
            for how, scores in signal.links(sources, targets).items():
                scaled = terms[f"{name} {how}"] = self.levels[name].scaled(scores[: len(a), : b.shape[1]])
                if how == "whole":
                    terms[f"{name} by amount"] = scaled * amount
                elif how == "each":
                    terms[f"{name} each"] = scaled * _MEAN_SIZES
        return terms

    def _gap_terms(self, sources: Indices, targets: Indices) -> dict[str, Floats]:
        a, b = (np.log(self.lengths[side[: 1 - LONGEST_GROUP]] / 100 + 0.05) for side in (sources, targets))
        lengths = np.stack(np.broadcast_arrays(a[:, None], b), axis=-1)
        return {"gap": np.ones_like(lengths), "gap length": lengths}


def _windows(sentences: Indices) -> Indices:
    return np.lib.stride_tricks.sliding_window_view(sentences, LONGEST_GROUP)
