"""Fit the weights of textsim/alignment/constants.py by maximum likelihood: `python -m benchmarks.fit_alignment DATA`.

`--neural` fits those of the sentence encoder instead, with LaBSE. `--ablation` shows what each signal adds.
"""

import argparse
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from benchmarks.alignment_cases import Case
from benchmarks.timing import print_table
from textsim.alignment import ordered, unordered
from textsim.alignment.aligner import TRANSLATION_ENCODER
from textsim.alignment.bitext import Bitext
from textsim.alignment.constants import ORDERED_WEIGHTS, SHAPE_SHARES, UNORDERED_WEIGHTS
from textsim.alignment.lattice import LINKS, SHAPES, probabilities
from textsim.alignment.named import NamedMeasure
from textsim.alignment.reading import by_encoder, by_word_vectors
from textsim.evaluation.gold import score_alignment
from textsim.vectors.models import Models

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]  # Weights to the negative log-likelihood and its gradient.
Reader = Callable[[Case], Bitext]

_PULL_TO_ZERO = 0.3
# More similar is never worse.
_LEAST_WEIGHTS = {"vector": 0, "grams": 0, "words": 0, "measure": 0, "spectral": 0}
_LEAST_WEIGHTS["crowding"] = -4  # The assignment settles part of it, and the fit sees one source at a time.
# The sets have few short sentences. Two that share nothing are no pair, however short.
_GREATEST_WEIGHTS = {"one": -2}
_GOLD_BONUS = 40  # Confines the paths to the gold links, and still lets them pass one of an impossible shape.


def ordered_loss(case: Case, bitext: Bitext, names: Sequence[str]) -> Loss:
    evidence = ordered.StepFeatures(bitext)
    first, end, base = layout = evidence.corridor.arrays
    terms = np.zeros((evidence.corridor.offsets[-1], len(SHAPES), len(names)), np.float32)
    for cells, link_terms, gap_terms in evidence.tiles():
        for place, name in enumerate(names):
            if name in gap_terms:
                terms[cells, LINKS:, place] = gap_terms[name]
            else:
                term = np.broadcast_to(link_terms[name], link_terms["amount"].shape)
                terms[cells, :LINKS, place] = term.reshape(*cells.shape, LINKS)

    bonus, counts = np.zeros(terms.shape[:2], np.float32), 30 * SHAPE_SHARES
    linked = [{number for link in case.gold if all(link) for number in link[side]} for side in (0, 1)]
    for source, target in case.gold:
        for shape in np.flatnonzero((np.array([len(source), len(target)]) == SHAPES).all(axis=1)):
            counts[shape] += bool(source and target)
            if source and target and first[source[0]] <= target[0] < end[source[0]]:
                bonus[base[source[0]] + target[0], shape] = _GOLD_BONUS
    for side, size in enumerate((bitext.sources, bitext.targets)):  # A run of gaps counts once.
        counts[LINKS + side] += sum(i not in linked[side] and i - 1 in linked[side] for i in range(size))
    priors = np.log(counts / counts.sum(), dtype=np.float32)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        flat = terms.reshape(-1, len(names))
        scores = (flat @ weights.astype(np.float32)).reshape(bonus.shape)
        free, confined = np.empty_like(scores), np.empty_like(scores)
        value = probabilities(scores, priors, layout, free) - probabilities(scores + bonus, priors, layout, confined)
        return value + float(bonus.sum()), (free - confined).ravel() @ flat

    return loss


def unordered_loss(case: Case, bitext: Bitext, names: Sequence[str]) -> Loss:
    """Each source chooses among its candidates and staying alone."""
    n, m = bitext.sources, bitext.targets
    rows, columns, mutual = unordered.candidates(bitext, np.arange(n), n + np.arange(m), None)
    found = unordered.PairFeatures(bitext, rows[mutual], n + columns[mutual]).terms(rows, n + columns)
    partners = {source[0]: case.target[target[0]] for source, target in case.gold if source and target}
    slots = 1 + np.arange(len(rows)) - np.searchsorted(rows, rows)
    terms, priors = np.zeros((n, slots.max() + 1, len(names))), np.full((n, slots.max() + 1), -np.inf)
    terms[rows, slots] = np.column_stack([found[name] for name in names])
    priors[rows, slots], priors[:, 0] = np.log((len(partners) + 1) / m), np.log(n - len(partners) + 1)
    right = np.zeros(n, np.int64)
    for i, j, slot in zip(rows, columns, slots, strict=True):
        if partners.get(i) == case.target[j]:
            right[i] = slot

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = terms @ weights + priors
        scores -= logsumexp(scores, axis=1, keepdims=True)
        gradient = np.einsum("ij,ijk->k", np.exp(scores), terms) - terms[np.arange(n), right].sum(axis=0)
        return -scores[np.arange(n), right].sum(), gradient

    return loss


def fit(losses: Sequence[Loss], start: dict[str, float]) -> dict[str, float]:
    def total(weights: np.ndarray) -> tuple[float, np.ndarray]:
        values, gradients = zip(*(loss(weights) for loss in losses), strict=True)
        return sum(values) + _PULL_TO_ZERO * weights @ weights, sum(gradients) + 2 * _PULL_TO_ZERO * weights

    bounds = [(_LEAST_WEIGHTS.get(name.split()[0]), _GREATEST_WEIGHTS.get(name)) for name in start]
    options = {"ftol": 1e-4, "maxcor": 30}
    best = minimize(total, list(start.values()), jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return {name: round(float(weight), 2) for name, weight in zip(start, best.x, strict=True)}


def ordered_case(data: Path, name: str, links: int) -> Case:
    """The start of a set, with passages that one side lacks."""
    case = Case.load(data, name)
    no_source, no_target = [*range(100, 130), *range(400, 404), *range(600, 612)], [*range(130, 150), *range(404, 410)]
    return case.of(case.gold[:links]).without(no_source, no_target)


def unordered_cases(case: Case) -> list[Case]:
    half = case.of(case.gold[: len(case.gold) // 2])
    scattered = Case(half.source, half.target, random.Random(3).sample(half.gold, len(half.gold)))
    return [half.thinned(0.15), *(short.thinned(0.15) for short in [*half.excerpts(30), *scattered.excerpts(30)])]


def report(kind: str, readers: Sequence[Reader], in_order: Sequence[Case], shuffled: Sequence[Case]) -> None:
    for title, make_loss, cases, start in (
        ("ORDERED", ordered_loss, in_order, ORDERED_WEIGHTS[kind]),
        ("UNORDERED", unordered_loss, shuffled, UNORDERED_WEIGHTS[kind]),
    ):
        if losses := [make_loss(case, read(case), list(start)) for read in readers for case in cases]:
            print(f"{title}_WEIGHTS[{kind!r}] = {fit(losses, start)}", flush=True)


def ablation(data: Path, read: Reader, in_order: Sequence[Case], shuffled: Sequence[Case]) -> Iterator[list[str]]:
    """The default with some of its signals, fitted anew each time. All of them share the cheap first guess."""
    signals = ["words", "vector", "grams", "spectral"]
    choices = {"All four": signals} | {f"Without `{name}`": [s for s in signals if s != name] for name in signals}
    choices |= {f"Only `{name}`": [name] for name in signals}
    tests = [Case.load(data, f"news-{order}") for order in ("shuffled", "ordered")]
    modes = (
        (unordered.align_unordered, unordered_loss, shuffled, UNORDERED_WEIGHTS, dict(UNORDERED_WEIGHTS["words"])),
        (ordered.align_ordered, ordered_loss, in_order, ORDERED_WEIGHTS, dict(ORDERED_WEIGHTS["words"])),
    )
    for label, kept in choices.items():

        def read_some(case: Case, kept: Sequence[str] = kept) -> Bitext:
            bitext = read(case)
            return replace(bitext, signals={name: bitext.signals[name] for name in kept})

        scores = []
        for test, (align, make_loss, cases, table, weights) in zip(tests, modes, strict=True):
            start = {
                name: w for name, w in weights.items() if name.split()[0] in kept or name.split()[0] not in signals
            }
            table["words"] = fit([make_loss(case, read_some(case), list(start)) for case in cases], start)
            scores.append(score_alignment([match[:2] for match in align(read_some(test))], test.gold))
        yield [label, f"{scores[0].recall:.3f}", f"{scores[1].f1:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--neural", action="store_true")
    parser.add_argument("--ablation", action="store_true")
    arguments = parser.parse_args()
    data, models = arguments.data, Models("de", TRANSLATION_ENCODER)

    def by_words(case: Case) -> Bitext:
        return by_word_vectors(case.source + case.target, len(case.source), models.words)

    def by_model(two_languages: bool) -> Reader:
        return lambda case: by_encoder(case.source + case.target, len(case.source), models.encoder, two_languages)

    def by_name(name: str) -> Reader:
        return lambda case: NamedMeasure(name, "default", models, case.source + case.target, len(case.source)).bitext()

    in_order, shuffled = [ordered_case(data, "news-ordered", 1500)], unordered_cases(Case.load(data, "news-shuffled"))
    if arguments.neural:
        textberg = Case.load(data, "textberg-dev")
        report("encoder", [by_model(False)], [*in_order, textberg], shuffled)
        # The only natural alignment, and the only one of two languages, counts three times.
        report("two languages", [by_model(True)], [ordered_case(data, "news-ordered", 800), *[textberg] * 3], [])
        return
    in_order.append(ordered_case(data, "gospels-ordered", 1500))
    shuffled += unordered_cases(Case.load(data, "john-shuffled"))
    if arguments.ablation:
        print_table("Signals", ["", "news-shuffled", "news-ordered"], ablation(data, by_words, in_order, shuffled))
        return
    report("words", [by_words], in_order, shuffled)
    report("measure", [by_name(name) for name in ("spectral-norm", "centroid", "jaccard")], in_order, shuffled)


if __name__ == "__main__":
    main()
