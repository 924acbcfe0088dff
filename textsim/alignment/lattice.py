"""Every way through the corridor at once: how probable each link is, and the path with most right links.

Cell (i, j) means that `i` sources and `j` targets are done. A step is one of `SHAPES`, or one more sentence of a
passage that the other side lacks. A passage is dear to open and then nearly free, however long it is.
"""

import numpy as np

from textsim.alignment.corridor import Layout
from textsim.alignment.signals import LONGEST_GROUP
from textsim.kernels.arrays import Floats
from textsim.kernels.compiled import kernel

LINKS = LONGEST_GROUP**2  # The first shapes; the two gaps follow.
SHAPES = np.array([(a + 1, b + 1) for a, b in np.ndindex(LONGEST_GROUP, LONGEST_GROUP)] + [(1, 0), (0, 1)])

_OPEN_PASSAGE, _EXTEND_PASSAGE = -7.0, -0.3
_IMPOSSIBLE = -1e30
_NEGLIGIBLE = 20.0
# A link raises the expected F1 if its probability exceeds about half of that F1.
_WORTHWHILE = 0.4


@kernel
def _add(x: float, y: float) -> float:
    """log(eˣ + eʸ)"""
    distance = abs(x - y)
    return max(x, y) + (np.log1p(np.exp(-distance)) if distance < _NEGLIGIBLE else 0.0)


@kernel
def _step(layout: Layout, i: int, j: int, shape: int) -> int:
    """The cell that a shape leads to, or -1 outside the corridor."""
    first, end, base = layout
    row, column = i + SHAPES[shape, 0], j + SHAPES[shape, 1]
    return base[row] + column if row < len(first) and first[row] <= column < end[row] else -1


def probabilities(scores: Floats, priors: Floats, layout: Layout, out: Floats) -> float:
    """Forward-backward. A path weighs e to the sum of `scores[cell, shape] + priors[shape]` over its steps.

    `out[cell, shape]` receives the share of the weight that takes this step. Returns the log of all the weight.
    """
    ahead = _forward(scores, priors, layout)
    out[:] = 0
    _backward(scores, priors, layout, ahead, out)
    return float(ahead[-1])


@kernel
def _forward(scores: Floats, priors: Floats, layout: Layout) -> np.ndarray:
    """The log weight of all paths to each cell."""
    first, end, base = layout
    ahead, in_passage = np.full(len(scores), _IMPOSSIBLE), np.full((len(scores), 2), _IMPOSSIBLE)
    ahead[0] = 0
    for i in range(len(first)):
        for j in range(first[i], end[i]):
            cell = base[i] + j
            ahead[cell] = _add(ahead[cell], _add(in_passage[cell, 0], in_passage[cell, 1]))
            for shape in range(len(SHAPES)):
                to = _step(layout, i, j, shape)
                if to < 0:
                    continue
                ahead[to] = _add(ahead[to], ahead[cell] + scores[cell, shape] + priors[shape])
                if shape >= LINKS:
                    extended = in_passage[cell, shape - LINKS] + _EXTEND_PASSAGE
                    in_passage[to, shape - LINKS] = _add(ahead[cell] + _OPEN_PASSAGE, extended)
    return ahead


@kernel
def _backward(scores: Floats, priors: Floats, layout: Layout, ahead: np.ndarray, out: Floats) -> None:
    first, end, base = layout
    behind, in_passage = np.full(len(scores), _IMPOSSIBLE), np.full((len(scores), 2), _IMPOSSIBLE)
    behind[-1] = 0
    for i in range(len(first) - 1, -1, -1):
        for j in range(end[i] - 1, first[i] - 1, -1):
            cell = base[i] + j
            for shape in range(len(SHAPES)):
                to = _step(layout, i, j, shape)
                if to < 0:
                    continue
                rest = behind[to] + scores[cell, shape] + priors[shape]
                behind[cell] = _add(behind[cell], rest)
                if ahead[cell] + rest - ahead[-1] > -_NEGLIGIBLE:
                    out[cell, shape] = np.exp(ahead[cell] + rest - ahead[-1])
                if shape >= LINKS:
                    behind[cell] = _add(behind[cell], in_passage[to, shape - LINKS] + _OPEN_PASSAGE)
                    in_passage[cell, shape - LINKS] = in_passage[to, shape - LINKS] + _EXTEND_PASSAGE
            for side in range(2):
                in_passage[cell, side] = _add(in_passage[cell, side], behind[cell])


def best_path(chances: Floats, layout: Layout) -> list[tuple[int, int, int]]:
    """The steps (i, j, shape) of the path with the largest expected number of right links."""
    first, end, base = layout
    taken = _last_steps(chances, layout, *_chances_alone(chances, layout))
    i, j, path = len(first) - 1, int(end[-1]) - 1, []
    while i or j:
        shape = int(taken[base[i] + j])
        i, j = i - int(SHAPES[shape, 0]), j - int(SHAPES[shape, 1])
        path.append((i, j, shape))
    return path[::-1]


@kernel
def _chances_alone(chances: Floats, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """For each source and each target, the probability that it is in no link."""
    first, end, base = layout
    sources, targets = np.ones(len(first)), np.ones(end[-1])
    for i in range(len(first)):
        for j in range(first[i], end[i]):
            for shape in range(LINKS):
                if chances[base[i] + j, shape] > 0:
                    sources[i : i + SHAPES[shape, 0]] -= chances[base[i] + j, shape]
                    targets[j : j + SHAPES[shape, 1]] -= chances[base[i] + j, shape]
    return sources, targets


@kernel
def _last_steps(chances: Floats, layout: Layout, sources_alone: np.ndarray, targets_alone: np.ndarray) -> np.ndarray:
    """The shape by which the best path enters each cell."""
    first, end, base = layout
    gains, taken = np.full(len(chances), _IMPOSSIBLE), np.zeros(len(chances), np.int8)
    gains[0] = 0
    for i in range(len(first)):
        for j in range(first[i], end[i]):
            cell = base[i] + j
            for shape in range(len(SHAPES)):
                to = _step(layout, i, j, shape)
                if shape < LINKS:
                    gain = chances[cell, shape] - _WORTHWHILE
                else:  # A gap counts for precision only.
                    gain = ((sources_alone[i] if shape == LINKS else targets_alone[j]) - _WORTHWHILE) / 2
                # The allowance keeps rounding from shuffling the gaps of the two sides: the source's come first.
                if to >= 0 and gains[cell] + gain > gains[to] - 1e-7:
                    gains[to], taken[to] = gains[cell] + gain, shape
    return taken
