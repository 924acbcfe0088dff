"""Does any milieu fit, which, how surely and how steadily: python -m benchmarks.verdict DATA

Each public set is reported with the constants that do best on the other sets, among the shipped ones and some drawn
at random around them. The weights of the confidence are fitted without the set too.
"""

import sys
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import cache, lru_cache
from itertools import product
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks import accuracy_cases as cases
from benchmarks.accuracy import assigner, shown
from benchmarks.accuracy_cases import ABSTRACT, PUBLIC, TOPICS, YOUTH, Case
from benchmarks.timing import print_table, read_rows
from textsim import Assigner, Scores, Segmentation
from textsim.assignment.default import confidence
from textsim.assignment.default.adaptation import adapt
from textsim.assignment.default.constants import THRESHOLD, Constants
from textsim.assignment.default.learnt import Learnt
from textsim.assignment.default.scorer import DefaultScorer
from worker.examples import FOLDER as EXAMPLES

_WHICH = ("nearness", "centroid", "likeness", "temperature", "strength", "penalty", "ngram_scale", "own_pull")
_WHICH += ("debiasing", "coherence", "half_belief")
_FIT = ("fit_likeness", "fit_spectral", "fit_smoothing", "fit_chance", "fit_needed", "fit_penalty", "background")
_CANDIDATES = 12
_MOST_PASSING = 0.25  # Of off-topic answers. The constants for the fit keep most on-topic ones within this.


def candidates(names: tuple[str, ...], spread: float) -> list[Constants]:
    draw, shipped = np.random.default_rng(0), Constants()
    changes = (
        {name: getattr(shipped, name) * spread ** draw.uniform(-1, 1) for name in names} for _ in range(_CANDIDATES)
    )
    return [shipped, *(replace(shipped, **change) for change in changes)]


def unfitted(case: Case, constants: Constants) -> DefaultScorer:
    scorer = copy(assigner(case)._scorer.blend)
    scorer.constants = constants
    return scorer.using(Learnt())


@lru_cache(maxsize=32)
def fitted(case: Case, constants: Constants) -> DefaultScorer:
    scorer = unfitted(case, constants)
    return scorer.using(adapt(scorer, case.answers, (), {}))


def scores(case: Case, constants: Constants, seen: Case | None = None) -> Scores:
    return fitted(seen or case, constants).score(case.texts, case.contests, {})


def verdicts(found: Scores) -> np.ndarray:
    return np.where((found.score >= THRESHOLD) & ~found.held, found.best, -1)


def chosen_constants(sets: dict[str, Case], data: Path) -> dict[str, Constants]:
    """For each set, those that do best on the others: first for whether any milieu fits, and then for which."""
    fits, whichs = candidates(_FIT, 1.25), candidates(_WHICH, 1.5)
    mixed = np.array([[kept_and_passing(sets[name], constants, data) for name in TOPICS] for constants in fits])
    right = np.array([[accuracy(sets[name], constants) for name in PUBLIC] for constants in whichs])
    chosen = dict.fromkeys(sets, Constants())
    for name in PUBLIC:
        kept, passing = mixed[:, [other != name for other in TOPICS]].mean(axis=1).T
        fit = fits[np.argmax(kept - (passing > _MOST_PASSING))]
        which = whichs[right[:, [other != name for other in PUBLIC]].mean(axis=1).argmax()]
        chosen[name] = replace(which, **{key: getattr(fit, key) for key in _FIT})
    return chosen


def accuracy(case: Case, constants: Constants) -> float:
    return float(np.mean(scores(case, constants).best == case.labels))


def kept_and_passing(case: Case, constants: Constants, data: Path) -> np.ndarray:
    got = [verdicts(scores(mixed, constants)) >= 0 for mixed in cases.off_topic(case, data)]
    return np.mean([(each[: len(case)].mean(), each[len(case) :].mean()) for each in got], axis=0)


def right_among_assigned(case: Case, constants: Constants, data: Path) -> float:
    pairs = [(verdicts(scores(mixed, constants)), mixed.labels) for mixed in cases.off_topic(case, data)]
    return float(np.mean([np.mean((got == labels)[got >= 0]) for got, labels in pairs]))


@cache
def growth(case: Case, constants: Constants) -> tuple[float, float, float]:
    """After 20% growth: the share of the earlier answers that moved, and what the refit adds for the later ones."""
    order = np.random.default_rng(0).permutation(len(case))
    earlier, later = np.split(order, [round(len(case) / 1.2)])
    before, after = scores(case, constants, case.select(earlier)), scores(case, constants)
    gained = np.mean(verdicts(after)[later] >= 0) - np.mean(verdicts(before)[later] >= 0)
    moved = np.mean((verdicts(before) != verdicts(after))[earlier])
    return moved, gained, np.nanmean((after.confidence - before.confidence)[later])


def moved_by_advertising(case: Case, constants: Constants) -> float:
    """By a second contest of model-written advertisements, in pairs. Holding is off, or it would take nearly all."""
    case = case.changed(hold=False)
    single = [row["text"] for row in read_rows(YOUTH / "holds.csv") if row["kind"] == "advertising"]
    pairs = np.random.default_rng(0).permutation([" ".join(pair) for pair in product(single, single)])
    seen = case.joined(pairs[: len(case) * 2 // 3].tolist(), "advertising")
    return float(np.mean(verdicts(scores(case, constants, seen)) != verdicts(scores(case, constants))))


def calibration_error(chances: np.ndarray, is_right: np.ndarray) -> float:
    """The expected calibration error over ten bins of equal width."""
    return float(np.abs(np.bincount(np.minimum(chances * 10, 9).astype(int), chances - is_right)).sum() / len(chances))


def calibration(sets: dict[str, Case], make: Callable[[Case, str], DefaultScorer]) -> tuple[list[float], np.ndarray]:
    """Each set's calibration error with weights from the other public sets, and the weights from all of those."""
    rows = {}
    for name, case in sets.items():
        scorer = make(case, name)
        reading = scorer.read(case.texts, case.contests, {})
        preferences, _, groups = scorer.adapted(reading, case.contests)
        features = scorer.confidence_features(preferences, reading.preferences, groups)
        if not scorer.learnt.self_trained:  # Without adapting, the two leads say the same.
            features[:, 1] = 0
        is_right = preferences.argmax(axis=1) == case.labels
        rows[name] = features[reading.usable], is_right[reading.usable], len(case.milieus)

    def weights_from(names: list[str]) -> np.ndarray:
        def loss(weights: np.ndarray) -> float:
            odds = ((confidence.log_odds(x, weights, count), y) for x, y, count in map(rows.__getitem__, names))
            return float(np.mean([np.logaddexp(0, np.where(y, -each, each)).mean() for each, y in odds]))

        return minimize(loss, np.zeros(4)).x

    errors = []
    for name, (features, is_right, count) in rows.items():
        odds = confidence.log_odds(features, weights_from([other for other in PUBLIC if other != name]), count)
        errors.append(calibration_error(confidence.probability(odds), is_right))
    return errors, weights_from(list(PUBLIC))


def public_sets(data: Path) -> Iterator[list[str]]:
    sets = cases.load_cases(data)
    chosen = chosen_constants(sets, data)

    def row(title: str, values: list[float | None]) -> list[str]:
        cells = ["" if value is None else shown([value])[0] for value in values]
        parts = values[: len(TOPICS)], values[len(TOPICS) : len(PUBLIC)]
        means = ["" if None in part else f"**{shown([np.mean(part)])[0]}**" for part in parts]
        return [
            title,
            *cells[: len(TOPICS)],
            means[0],
            *cells[len(TOPICS) : len(PUBLIC)],
            means[1],
            *cells[len(PUBLIC) :],
        ]

    def each(title: str, measure: Callable[[Case, Constants], float], skipping: tuple[str, ...] = ()) -> list[str]:
        return row(title, [None if name in skipping else measure(case, chosen[name]) for name, case in sets.items()])

    yield each("Best milieu is right", accuracy)
    yield each("The same with `negation = true`", lambda case, own: accuracy(case.changed(negation=True), own))
    yield each("Keeps a milieu, in a clean contest", lambda case, own: np.mean(verdicts(scores(case, own)) >= 0))
    yield each(
        "40% off topic: on-topic answers keep a milieu", lambda *both: kept_and_passing(*both, data)[0], ABSTRACT
    )
    yield each("40% off topic: off-topic answers get one", lambda *both: kept_and_passing(*both, data)[1], ABSTRACT)
    yield each("40% off topic: assigned answers are right", lambda *both: right_among_assigned(*both, data), ABSTRACT)
    for title, make in (("", fitted), (", before any fit", unfitted)):
        errors, _ = calibration(sets, lambda case, name, make=make: make(case, chosen[name]))
        _, weights = calibration(sets, lambda case, _, make=make: make(case, Constants()))
        yield row(f"Calibration error{title}", errors)
        print(f"With the shipped constants, the weights of the confidence{title}: {weights.round(2)}", file=sys.stderr)
    yield each("Moved by a refit after 20% growth", lambda *both: growth(*both)[0])
    yield each("Later answers that only the refit gives a milieu, net", lambda *both: growth(*both)[1])
    yield each("Confidence that the refit adds to those", lambda *both: growth(*both)[2])
    yield each("Moved by 40% advertising in another contest", moved_by_advertising, ("values",))


def rules() -> Iterator[list[str]]:
    """Negation and the hold list, among the example answers. The rules were written without seeing the test part."""
    examples = read_rows(EXAMPLES / "answers.csv")
    youth = Assigner(Segmentation.from_file(EXAMPLES / "youth.toml"))
    youth = youth.fit((row["contest"], row["text"]) for row in examples)
    for name, title in (("negations", "Right milieu"), ("holds", "Held")):
        rows = read_rows(YOUTH / f"{name}.csv")
        found = youth.assign([row["text"] for row in rows])
        hits = [
            got.milieu == row["label"] if "label" in row else got.status == "held"
            for row, got in zip(rows, found, strict=True)
        ]
        for kind in sorted({row["kind"] for row in rows}):
            parts = [
                [hit for hit, row in zip(hits, rows, strict=True) if (row["kind"], row["part"]) == (kind, part)]
                for part in ("development", "test")
            ]
            yield [f"{title}: {kind}", *(f"{sum(part)} of {len(part)}" for part in parts)]


def main(data: Path) -> None:
    columns = ["", *TOPICS, "topics", *ABSTRACT, "abstract", "youth", "youth, abstract"]
    print_table("Constants chosen without the set", columns, public_sets(data))
    print_table("Model-written sentences", ["", "Development", "Test"], rules())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
