"""Fit the weights of textsim/alignment/constants.py: `python -m benchmarks.fit_alignment DATA`.

It needs the extra `neural`. It prints the weights of greatest likelihood on all sets,
and each set's figures with weights fitted without it.
"""

import argparse
import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import root
from scipy.special import expit

from benchmarks.alignment_cases import Case, calibration
from benchmarks.timing import print_table
from textsim.alignment import ordered, unordered
from textsim.alignment.aligner import TRANSLATION_ENCODER
from textsim.alignment.bitext import Bitext
from textsim.alignment.constants import MEASURE_WEIGHTS, ORDERED_WEIGHTS, SCORE_WEIGHTS, UNORDERED_WEIGHTS
from textsim.alignment.lattice import LINKS, SHAPES, forward_backward, priors_from
from textsim.alignment.named import NamedMeasure
from textsim.alignment.reading import by_encoder, by_word_vectors
from textsim.alignment.steps import StepFeatures
from textsim.evaluation.gold import score_alignment
from textsim.vectors.models import Models

Gradient = Callable[[np.ndarray], np.ndarray]  # From weights to the gradient of the negative log-likelihood.
Weights = dict[str, float]

_GOLD_BONUS = 40  # Confines the paths to the gold links, and still lets them pass one of an impossible shape.
# The sets have few short sentences, and two that share nothing are no pair however short.
_FIXED = {"pair"}


class Sample(NamedTuple):
    origin: str  # The set that it was cut from.
    label: str
    case: Case
    bitext: Bitext
    importance: float = 1


def ordered_gradient(sample: Sample) -> Gradient:
    case, steps = sample.case, _steps(sample)
    first, end, base = layout = steps.corridor.arrays
    features = np.zeros((steps.corridor.offsets[-1], len(SHAPES), len(ORDERED_WEIGHTS)), np.float32)
    for cells, found in steps.tiles():
        for place, name in enumerate(ORDERED_WEIGHTS):
            features[cells, :LINKS, place] = found[name]
    bonus = np.zeros(features.shape[:2], np.float32)
    for source, target in case.gold:
        unbroken = source and target and all(side[-1] - side[0] < len(side) for side in (source, target))
        if unbroken and first[source[0]] <= target[0] < end[source[0]]:
            bonus[base[source[0]] + target[0], ((len(source), len(target)) == SHAPES).all(axis=1)] = _GOLD_BONUS

    start = features @ np.float32(list((MEASURE_WEIGHTS if sample.bitext.by_measure else ORDERED_WEIGHTS).values()))
    priors = priors_from(forward_backward(start + bonus, priors_from(), layout).counts)
    # Steps that are hopeless even at a third of the weights are left out, for speed.
    kept = sum(forward_backward(start / 3 + b, priors, layout).chances for b in (0, bonus)) > 1e-6
    kept[:, LINKS:] = True
    features = features[kept]

    def gradient(weights: np.ndarray) -> np.ndarray:
        scores = np.full(kept.shape, -1e4, np.float32)
        scores[kept] = features @ weights.astype(np.float32)
        free, confined = (forward_backward(scores + b, priors, layout) for b in (0, bonus))
        return sample.importance * (free.chances - confined.chances)[kept] @ features

    return gradient


def unordered_gradient(sample: Sample) -> Gradient:
    """The likelihood of the whole matching, with belief propagation for the sum over all matchings."""
    bitext, gold = sample.bitext, [(i[0], j[0]) for i, j in sample.case.gold if i and j]
    n, m = bitext.sources, bitext.targets
    rows, columns, mutual = unordered.candidates(bitext, np.arange(n), n + np.arange(m), None)
    pairs = unordered.PairFeatures(bitext, rows[mutual], n + columns[mutual])
    found = pairs.features(rows, n + columns)
    features = np.column_stack([found[name] for name in UNORDERED_WEIGHTS]).astype(float)
    right = np.isin(rows * m + columns, [i * m + j for i, j in gold])
    prior = unordered.prior_odds(right.sum(), n - right.sum(), m - right.sum())

    def gradient(weights: np.ndarray) -> np.ndarray:
        odds, messages = prior * np.exp(features @ weights), np.ones(len(rows))
        for _ in range(40):
            messages, chances = unordered.propagate(rows, columns, odds, messages)
        return (chances - right) @ features

    return gradient


def logistic_gradient(features: dict[str, np.ndarray], right: np.ndarray) -> Gradient:
    """Each text counts as 300 links."""
    matrix = np.column_stack([features[name] for name in SCORE_WEIGHTS])

    def gradient(weights: np.ndarray) -> np.ndarray:
        odds = matrix @ weights
        return 300 * (expit(odds) - right) @ matrix / len(right)

    return gradient


def fit(gradients: Sequence[Gradient], start: Weights) -> Weights:
    """Where the gradient is zero, with a standard normal prior on each weight."""
    fixed = [place for place, name in enumerate(start) if name in _FIXED]

    def summed(weights: np.ndarray) -> np.ndarray:
        total = sum(gradient(weights) for gradient in gradients) + weights
        total[fixed] = weights[fixed] - np.array(list(start.values()))[fixed]
        return total

    best = root(summed, list(start.values()), options={"eps": 1e-4, "xtol": 1e-3, "factor": 0.3})
    if np.abs(best.fun).max() > 0.5:
        raise RuntimeError(f"the fit did not converge: {best.fun}")
    return {name: round(float(weight), 2) for name, weight in zip(start, best.x, strict=True)}


def leave_out(
    name: str, samples: Sequence[Sample], gradients: Sequence[Gradient], start: Weights
) -> dict[str, Weights]:
    """Print the weights fitted on everything. Returns, for each set, those fitted without it."""
    weights = fit(gradients, start)
    print(f"{name.upper()}_WEIGHTS = {weights}", flush=True)
    return {
        origin: fit(
            [gradient for own, gradient in zip(samples, gradients, strict=True) if own.origin != origin], weights
        )
        for origin in {sample.origin for sample in samples}
    }


def in_order(samples: Sequence[Sample]) -> Iterator[list[str]]:
    weights = leave_out("ordered", samples, list(map(ordered_gradient, samples)), ORDERED_WEIGHTS)
    results, gradients = [], []
    for sample in samples:
        steps, gold = _steps(sample), set(sample.case.gold)
        matches = ordered.find_links(steps, steps.scores(weights[sample.origin]))
        right = np.array([(source, target) in gold for source, target, chance in matches if chance is not None])
        results.append((steps, matches))
        gradients.append(logistic_gradient(ordered.score_features(steps, matches), right))
    weights = leave_out("score", samples, gradients, SCORE_WEIGHTS)
    for sample, result in zip(samples, results, strict=True):
        matches, gold = ordered.calibrated(*result, weights[sample.origin]), sample.case.gold
        f1 = score_alignment([match[:2] for match in matches], gold).f1
        yield [sample.label, f"{f1:.3f}", *calibration(matches, gold)]


def in_any_order(samples: Sequence[Sample], tests: Sequence[Sample]) -> Iterator[list[str]]:
    weights = leave_out("unordered", samples, list(map(unordered_gradient, samples)), UNORDERED_WEIGHTS)
    for test in tests:
        UNORDERED_WEIGHTS.update(weights[test.origin])
        matches = unordered.align_unordered(test.bitext)
        found = score_alignment([match[:2] for match in matches], test.case.gold).recall
        yield [test.label, f"{found:.3f}", *calibration(matches, test.case.gold)]


def _steps(sample: Sample) -> StepFeatures:
    return StepFeatures(sample.bitext, np.zeros(len(sample.bitext.sentences), bool))


def ordered_samples(data: Path, models: Models) -> list[Sample]:
    names = "textberg-dev", "deplain-ordered", "deplain-free", "news-ordered", "gospels-ordered"
    berg, plain, free, news, gospels = (Case.load(data, name) for name in names)
    passages = [*range(100, 130), *range(400, 404)], [*range(130, 150), *range(304, 310)]
    dropped = random.Random(5).sample([place for place, link in enumerate(berg.gold) if all(link)], 12)
    samples = []
    for origin, label, case, neural, importance in (
        (0, "LaBSE", berg, True, 2),  # The only natural alignment of two languages.
        (0, "broken, LaBSE", berg.without(dropped[:6], dropped[6:]).fragmented(0.12), True, 1),
        (1, "", plain, False, 1),
        (1, "broken", plain.of(plain.gold[500:]).fragmented(0.1), False, 0.5),
        (2, "", free, False, 1),
        (2, "LaBSE", free, True, 0.5),
        (3, "passages missing", news.of(news.gold[:600]).without(*passages), False, 1),
        (3, "broken", news.of(news.gold[600:900]).fragmented(0.1), False, 1),
        (3, "broken, LaBSE", news.of(news.gold[:300]).fragmented(0.1), True, 1),
        (4, "start", gospels.of(gospels.gold[:600]), False, 1),
        (4, "broken", gospels.of(gospels.gold[2000:2300]).fragmented(0.1), False, 1),
    ):
        sentences = case.source + case.target, len(case.source)
        bitext = by_encoder(*sentences, models.encoder, True) if neural else by_word_vectors(*sentences, models.words)
        samples.append(Sample(names[origin], f"{names[origin]}, {label}".strip(", "), case, bitext, importance))
    return samples


def measure_weights(samples: Sequence[Sample], models: Models) -> Weights:
    gradients = []
    for sample in samples:
        if not sample.bitext.encoder and "broken" not in sample.label and "free" not in sample.label:
            for name, preset in ("spectral-norm", "paper"), ("centroid", "default"), ("ngrams", "default"):
                named = NamedMeasure(name, preset, models, sample.bitext.sentences, sample.bitext.sources)
                gradients.append(ordered_gradient(sample._replace(bitext=named.bitext())))
    return fit(gradients, MEASURE_WEIGHTS)


def unordered_samples(data: Path, models: Models) -> tuple[list[Sample], list[Sample]]:
    """To fit on, with short texts, unrelated ones and sentences without a counterpart; and the whole sets."""

    def read(name: str, case: Case) -> Sample:
        return Sample(name, name, case, by_word_vectors(case.source + case.target, len(case.source), models.words))

    samples, tests = [], []
    for name in ("news-shuffled", "john-shuffled", "deplain-ordered"):
        case = Case.load(data, name)
        case = case.of([link for link in case.gold if len(link[0]) == len(link[1]) == 1], shuffled=True)
        scattered = Case(case.source, case.target, random.Random(3).sample(case.gold, len(case.gold)))
        samples += [read(name, part.thinned(0.15)) for part in [case, *case.excerpts(30), *scattered.excerpts(30)]]
        samples.append(read(name, Case(case.source[:150], [case.target[j] for _, (j,) in case.gold[-150:]], [])))
        tests.append(read(name, case))
    return samples + tests, tests


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, models = parser.parse_args().data, Models("de", TRANSLATION_ENCODER)
    scores = ["Mean score", "Share right", "Calibration error"]
    samples = ordered_samples(data, models)
    print_table("In order, held out", ["", "F1", *scores], in_order(samples))
    print(f"MEASURE_WEIGHTS = {measure_weights(samples, models)}")
    print_table("Shuffled, held out", ["", "Found", *scores], in_any_order(*unordered_samples(data, models)))


if __name__ == "__main__":
    main()
