"""Every path through the corridor at once: how probable each link is, and the path with the most right links.

Cell (i, j) means that `i` sources and `j` targets are done. A step is one of `SHAPES`, or one more sentence of a
passage that the other side lacks. A passage has one cost for opening it and a lower one for each further sentence.
"""

from typing import NamedTuple

import numpy as np

from textsim.alignment.corridor import Layout
from textsim.kernels.arrays import Doubles, Floats
from textsim.kernels.compiled import kernel

LONGEST_GROUP = 6
# How many sources and targets a step takes: first the links, then the two gaps.
SHAPES = np.array([*((a + 1, b + 1) for a, b in np.ndindex(4, 4)), (1, 5), (5, 1), (1, 6), (6, 1), (1, 0), (0, 1)])
LINKS = len(SHAPES) - 2
# Priors and counts have an entry for each shape, then for opening a passage on either side, then for extending it.
_OPEN, _EXTEND = len(SHAPES), len(SHAPES) + 2

_SIZES = SHAPES[:LINKS]
_USUAL_LINKS = 0.7 * 0.15 ** (_SIZES.sum(axis=1) - 2) * np.where(_SIZES.min(axis=1) > 1, 1.5, 1)
_USUAL_SHARES = np.r_[_USUAL_LINKS, 0.015, 0.015, 0.003, 0.003]
_USUAL_EXTENSION = 0.8
_PRIOR_STEPS, _PRIOR_EXTENSIONS = 60, 10  # The usual shares weigh as much as this many observed steps.

_IMPOSSIBLE = -1e30
_NEGLIGIBLE = 20.0
_HOPELESS = -25.0  # A link that scores less is far behind leaving its sentences alone.
# A link raises the expected F1 if its probability exceeds about half of that F1.
_WORTHWHILE = 0.4


class Posterior(NamedTuple):
    chances: Floats  # [cell, shape]: the probability that the path takes this step.
    counts: Doubles  # How often the path is expected to take each kind of step.
    log_weight: float  # Of all paths together.


def priors_from(counts: Doubles | None = None) -> Floats:
    """The log probability of each kind of step, from how often it was taken. Without counts, the usual ones."""
    counts = np.zeros(_EXTEND + 2) if counts is None else counts
    steps = counts[:_EXTEND] + _PRIOR_STEPS * _USUAL_SHARES
    extended = counts[_EXTEND:] + _PRIOR_EXTENSIONS * _USUAL_EXTENSION
    extension = extended / (counts[_EXTEND:] + counts[_OPEN:_EXTEND] + _PRIOR_EXTENSIONS)
    return np.asarray(np.log(np.r_[steps / steps.sum(), extension]), np.float32)


def forward_backward(scores: Floats, priors: Floats, layout: Layout) -> Posterior:
    """A path weighs e to the sum of `scores[cell, shape] + priors[shape]` over its steps."""
    ahead, passages = _forward(scores, priors, layout)
    return Posterior(*_backward(scores, priors, layout, ahead, passages), float(ahead[-1]))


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


@kernel
def _forward(scores: Floats, priors: Floats, layout: Layout) -> tuple[Doubles, Doubles]:
    """The log weight of all paths to each cell, and of those that are inside a passage of either side there."""
    first, end, base = layout
    ahead, passages = np.full(len(scores), _IMPOSSIBLE), np.full((len(scores), 2), _IMPOSSIBLE)
    ahead[0] = 0
    for i in range(len(first)):
        for j in range(first[i], end[i]):
            cell = base[i] + j
            ahead[cell] = _add(ahead[cell], _add(passages[cell, 0], passages[cell, 1]))
            for shape in range(len(SHAPES)):
                to, side = _step(layout, i, j, shape) if scores[cell, shape] > _HOPELESS else -1, shape - LINKS
                if to < 0:
                    continue
                ahead[to] = _add(ahead[to], ahead[cell] + scores[cell, shape] + priors[shape])
                if side >= 0:
                    extended = passages[cell, side] + priors[_EXTEND + side]
                    passages[to, side] = _add(ahead[cell] + priors[_OPEN + side], extended)
    return ahead, passages


@kernel
def _backward(
    scores: Floats, priors: Floats, layout: Layout, ahead: Doubles, passages_ahead: Doubles
) -> tuple[Floats, Doubles]:
    first, end, base = layout
    behind, passages = np.full(len(scores), _IMPOSSIBLE), np.full((len(scores), 2), _IMPOSSIBLE)
    behind[-1] = 0
    chances, counts = np.zeros_like(scores), np.zeros(len(priors))
    for i in range(len(first) - 1, -1, -1):
        for j in range(end[i] - 1, first[i] - 1, -1):
            cell = base[i] + j
            for shape in range(len(SHAPES)):
                to, side = _step(layout, i, j, shape) if scores[cell, shape] > _HOPELESS else -1, shape - LINKS
                if to < 0:
                    continue
                rest = behind[to] + scores[cell, shape] + priors[shape]
                behind[cell] = _add(behind[cell], rest)
                chances[cell, shape] = _chance(ahead[cell] + rest - ahead[-1])
                counts[shape] += chances[cell, shape]
                if side >= 0:
                    opened = passages[to, side] + priors[_OPEN + side]
                    behind[cell] = _add(behind[cell], opened)
                    passages[cell, side] = passages[to, side] + priors[_EXTEND + side]
                    counts[_OPEN + side] += _chance(ahead[cell] + opened - ahead[-1])
                    counts[_EXTEND + side] += _chance(passages_ahead[cell, side] + passages[cell, side] - ahead[-1])
            for side in range(2):
                passages[cell, side] = _add(passages[cell, side], behind[cell])
    return chances, counts


@kernel
def _chance(log_chance: float) -> float:
    return np.exp(log_chance) if log_chance > -_NEGLIGIBLE else 0.0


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
