"""What speaks for each link in the corridor. `constants.ORDERED_WEIGHTS` says what the features are."""

from collections.abc import Iterator

import numpy as np

from textsim.alignment.bitext import Bitext, Scales, length_mismatch
from textsim.alignment.corridor import Corridor, find_anchors
from textsim.alignment.form import Form, Groups, Paragraphs
from textsim.alignment.lattice import LINKS, LONGEST_GROUP, SHAPES
from textsim.kernels.arrays import Floats, Indices
from textsim.kernels.compiled import kernel

# Among more sentences a word finds a better partner by chance.
_CHANCE_BY_SIZE = np.arange(1, LONGEST_GROUP + 1, dtype=np.float32) ** 0.3
_FRAGMENT = 25  # A sentence of this many characters counts half when it is unmatched.


class StepFeatures:
    def __init__(self, bitext: Bitext, paragraph_ends: np.ndarray) -> None:
        self.bitext, n = bitext, bitext.sources
        rows, columns = find_anchors(bitext.vectors[:n], bitext.vectors[n:])
        self.corridor = Corridor.around(rows, columns, (n + 1, bitext.targets + 1))
        self.scales = Scales(bitext, rows, n + columns, limits=(0.5, np.inf))
        self._form = Form(bitext.sentences)
        self._paragraphs = Paragraphs(paragraph_ends, self._form.title_like, n, rows, n + columns)

    def scores(self, weights: dict[str, float]) -> Floats:
        """[cell, shape]: each link's log-likelihood ratio against leaving its sentences alone. Gaps have 0."""
        scores = np.zeros((self.corridor.offsets[-1], len(SHAPES)), np.float32)
        for cells, features in self.tiles():
            scores[cells, :LINKS] = sum((w * features[name] for name, w in weights.items()), features["paragraphs"])
        return scores

    def tiles(self) -> Iterator[tuple[Indices, dict[str, Floats]]]:
        """For each tile: its cells [i, j], and features that broadcast to [i, j, shape]."""
        n, m = self.bitext.sources, self.bitext.targets
        for rows, columns, cells in self.corridor.tiles():
            # Groups reach past the tile. Past a text's end they repeat its last sentence, and no path takes them.
            sources = np.minimum(np.arange(rows.start, rows.stop + LONGEST_GROUP - 1), n - 1)
            targets = np.minimum(np.arange(columns.start, columns.stop + LONGEST_GROUP - 1), m - 1) + n
            yield cells, self._features(sources, targets)

    def _features(self, sources: Indices, targets: Indices) -> dict[str, Floats]:
        bitext, scales = self.bitext, self.scales
        groups = Groups(*(np.lib.stride_tricks.sliding_window_view(side, LONGEST_GROUP) for side in (sources, targets)))
        a, b = groups.sums(scales.lengths)
        length = np.minimum((a + b) / 200, 10)  # Longer links are stronger evidence, up to a point.
        root = np.sqrt(length)
        by_chance = 0 if bitext.by_measure else scales.words.chance * (_CHANCE_BY_SIZE - 1)
        forward, backward = (scales.words.scaled(x - by_chance) for x in bitext.words.coverage(sources, targets))
        words, worse, unmatched = _summarise(forward, scales.lengths[sources], backward, scales.lengths[targets])
        if bitext.by_measure:
            vector = worse
        else:
            vector = scales.vector.scaled(bitext.vector.links(sources, targets)[: len(a), : len(b)])
        return self._form.features(groups) | {
            "length": length,
            "root length": root,
            "length mismatch": length_mismatch(a, b),
            "vector": vector * root,
            "words": words,
            "words both ways": worse * length,
            "unmatched": unmatched,
            "paragraphs": self._paragraphs.log_odds(groups),
        }


@kernel
def _summarise(forward: Floats, a_lengths: Floats, backward: Floats, b_lengths: Floats) -> Floats:
    """From each sentence's coverage to three arrays [i, j, shape]: `words`, the worse side's mean, and `unmatched`."""
    a, b = _running_sums(forward, a_lengths), _running_sums(backward, b_lengths)
    out = np.empty((3, len(a), len(b), LINKS), np.float32)
    for i in range(len(a)):
        for j in range(len(b)):
            for shape in range(LINKS):
                x, y = SHAPES[shape, 0] - 1, SHAPES[shape, 1] - 1
                out[0, i, j, shape] = a[i, 0, x, j, y] + b[j, 0, y, i, x]
                out[1, i, j, shape] = min(a[i, 1, x, j, y], b[j, 1, y, i, x])
                out[2, i, j, shape] = a[i, 2, x, j, y] + b[j, 2, y, i, x]
    return out


@kernel
def _running_sums(coverage: Floats, lengths: Floats) -> Floats:
    """[i, feature, a - 1, j, b - 1]: one side's part of the three features, for its `a` sentences from `i`."""
    flat = coverage.reshape(len(coverage), -1)
    out = np.empty((len(flat) - LONGEST_GROUP + 1, 3, LONGEST_GROUP, flat.shape[1]), np.float32)
    words, weighted, unmatched = np.empty((3, flat.shape[1]), np.float32)
    for i in range(len(out)):
        words[:], weighted[:], unmatched[:], total = 0, 0, 0, np.float32(3)
        for a in range(LONGEST_GROUP):
            length = min(lengths[i + a], np.float32(1000))
            root, share = np.float32(np.sqrt(length / 100)), np.float32(length / (length + _FRAGMENT))
            total += length
            for k in range(flat.shape[1]):
                value = flat[i + a, k]
                words[k] += root * value
                weighted[k] += length * value
                unmatched[k] += share * max(np.float32(0.5) - value, np.float32(0))
                out[i, 0, a, k], out[i, 1, a, k], out[i, 2, a, k] = words[k], weighted[k] / total, unmatched[k]
    return out.reshape(len(out), 3, LONGEST_GROUP, coverage.shape[1], LONGEST_GROUP)
