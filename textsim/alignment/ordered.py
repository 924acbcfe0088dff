"""Alignment in reading order: links of several sentences, gaps, and sentences that were moved a little."""

import numpy as np
from scipy.special import expit, logit

from textsim.alignment.bitext import USUAL_VECTOR, Bitext
from textsim.alignment.constants import MEASURE_WEIGHTS, ORDERED_WEIGHTS, SCORE_WEIGHTS
from textsim.alignment.lattice import LINKS, SHAPES, best_path, forward_backward, priors_from
from textsim.alignment.links import Match, Numbers
from textsim.alignment.moves import with_moves
from textsim.alignment.steps import StepFeatures
from textsim.kernels.arrays import Floats

_ROUNDS = 3
_SHARPNESS = np.float32(2)  # Shapes are counted on sharpened probabilities, or rare ones would keep each other alive.
_UNRELATED = 0.05  # Where 0 is chance and 1 a typical link.
_TOO_SHORT_TO_TELL = 50  # Characters on both sides together. `Geschafft!` and `Ouf !` share nothing.

_IN_DOUBT = 0.05  # A link's probability is at least this far from 0 and 1.
_SECOND_LOOK_SHARE, _SECOND_LOOK_CHARACTERS = 0.25, 1500  # Its budget: this share of the texts, and this much more.
_SECOND_LOOK_WEIGHT = 7.0


def align_ordered(bitext: Bitext, paragraph_ends: np.ndarray) -> list[Match]:
    steps = StepFeatures(bitext, paragraph_ends)
    scores = steps.scores(MEASURE_WEIGHTS if bitext.by_measure else ORDERED_WEIGHTS)
    return calibrated(steps, find_links(steps, scores), SCORE_WEIGHTS)


def find_links(steps: StepFeatures, scores: Floats) -> list[Match]:
    """Each link with its probability among all paths."""
    layout, lengths, n = steps.corridor.arrays, steps.bitext.lengths, steps.bitext.sources
    # How often this translator merges, splits and drops is learnt from the texts themselves.
    priors = priors_from()
    for _ in range(_ROUNDS):
        priors = priors_from(forward_backward(scores * _SHARPNESS, priors * _SHARPNESS, layout).counts)
    chances = forward_backward(scores, priors, layout).chances
    if steps.bitext.encoder:
        _look_again(steps, scores, chances)
        chances = forward_backward(scores, priors, layout).chances

    matches: list[Match] = []
    for i, j, shape in best_path(chances, layout):
        source, target = _sentences(i, j, shape)
        # Between two sure links, any two sentences are probably a link. Whether they say the same is another matter.
        is_short = lengths[[*source, *(n + k for k in target)]].sum() < _TOO_SHORT_TO_TELL
        if shape < LINKS and (is_short or _resemblance(steps, source, target) >= _UNRELATED):
            matches.append((source, target, float(chances[layout[2][i] + j, shape])))
        else:
            matches += [((i,), (), None) for i in source] + [((), (j,), None) for j in target]
    return with_moves(steps.bitext, steps.scales, matches)


def score_features(steps: StepFeatures, matches: list[Match]) -> dict[str, np.ndarray]:
    """For each link but the gaps: its log-odds among the paths, how alike its sides are, and how close the texts are.

    The paths alone are too sure of themselves where a text is retold freely.
    """
    links = [match for match in matches if match[2] is not None]
    closeness = min(np.log(steps.scales.vector.contrast / USUAL_VECTOR.contrast), 0)
    return {
        "intercept": np.ones(len(links)),
        "path": logit(np.clip(np.array([chance for _, _, chance in links], float), 0.01, 0.999)),
        "resemblance": np.log(np.clip([_resemblance(steps, i, j) for i, j, _ in links], _UNRELATED, 1)),
        "closeness": np.full(len(links), closeness),
    }


def calibrated(steps: StepFeatures, matches: list[Match], weights: dict[str, float]) -> list[Match]:
    odds = sum(weights[name] * values for name, values in score_features(steps, matches).items())
    scores = iter(expit(odds).tolist())
    return [(source, target, None if chance is None else next(scores)) for source, target, chance in matches]


def _sentences(i: int, j: int, shape: int) -> tuple[Numbers, Numbers]:
    return tuple(range(i, i + SHAPES[shape, 0])), tuple(range(j, j + SHAPES[shape, 1]))


def _cosine(bitext: Bitext, source: Numbers, target: Numbers) -> float:
    return bitext.vector.link(np.array(source), bitext.sources + np.array(target))


def _resemblance(steps: StepFeatures, source: Numbers, target: Numbers) -> float:
    """A named measure has its own idea of that, so its links all pass."""
    return 1.0 if steps.bitext.by_measure else float(steps.scales.vector.scaled(_cosine(steps.bitext, source, target)))


def _look_again(steps: StepFeatures, scores: Floats, chances: Floats) -> None:
    """Encode each side of the most doubtful links as one text, and add what that says to `scores`."""
    bitext, corridor = steps.bitext, steps.corridor
    assert bitext.encoder
    doubt = np.minimum(chances[:, :LINKS], 1 - chances[:, :LINKS])
    cells, shapes = np.nonzero(doubt > _IN_DOUBT)
    rows = np.searchsorted(corridor.offsets, cells, "right") - 1
    columns = cells - corridor.arrays[2][rows]

    budget = _SECOND_LOOK_SHARE * sum(map(len, bitext.sentences)) + _SECOND_LOOK_CHARACTERS
    chosen, cosines, texts, seen = [], [], [], set[str]()
    for place in np.argsort(-doubt[cells, shapes], kind="stable"):
        source, target = _sentences(rows[place], columns[place], shapes[place])
        sides = [
            " ".join(bitext.sentences[start + k] for k in side)
            for start, side in ((0, source), (bitext.sources, target))
        ]
        budget -= sum(map(len, set(sides) - seen))
        if budget < 0:
            break
        seen.update(sides)
        if all(any(map(str.isalnum, side)) for side in sides):
            chosen.append(place)
            cosines.append(_cosine(bitext, source, target))
            texts += sides
    if len(chosen) > 2:
        vectors = bitext.encoder.encode(texts)
        whole = np.vecdot(vectors[::2], vectors[1::2])
        # Only what the first look did not predict is news: the residual of a regression on it.
        known = np.column_stack([cosines, np.ones(len(chosen))])
        scores[cells[chosen], shapes[chosen]] += _SECOND_LOOK_WEIGHT * (
            whole - known @ np.linalg.lstsq(known, whole)[0]
        )
