"""What reviews teach: python -m benchmarks.reviews DATA [--neural]

The labels of the public sets stand in for a marketer's reviews. Chosen reviews come as the default queue offers them:
by turns the least confident answer and a random one, with a refit after every 50.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.accuracy import assigner, encoded, shown
from benchmarks.accuracy_cases import ABSTRACT, PUBLIC, TOPICS, Case, load_cases
from benchmarks.timing import print_table
from benchmarks.verdict import calibration_error
from textsim import Scores
from textsim.kernels.arrays import Indices

COUNTS = (0, 50, 100, 200, 300)
_ROUND, _DRAWS = 50, 3

Curve = Callable[[Case, Indices], Iterator[tuple[Indices, Indices]]]  # For each count: the reviewed, and all guesses.


def taught(case: Case, reviewed: Indices) -> Scores:
    examples = [(case.contests[i], case.texts[i], case.milieus[case.labels[i]]) for i in reviewed]
    return assigner(case).fit(case.answers, examples).score(case.texts, case.contests)


def at_random(case: Case, pool: Indices) -> Iterator[tuple[Indices, Indices]]:
    return ((pool[:count], taught(case, pool[:count]).best) for count in COUNTS)


def from_the_queue(case: Case, pool: Indices) -> Iterator[tuple[Indices, Indices]]:
    reviewed = pool[:0]
    for count in range(0, COUNTS[-1] + 1, _ROUND):
        found = taught(case, reviewed)
        if count in COUNTS:
            yield reviewed, found.best
        for order in (pool[np.argsort(found.confidence[pool], kind="stable")], pool):
            reviewed = np.r_[reviewed, order[~np.isin(order, reviewed)][: _ROUND // 2]]


def minilm(case: Case, pool: Indices) -> Iterator[tuple[Indices, Indices]]:
    for count in COUNTS:
        model = LogisticRegression(C=10).fit(encoded(case)[pool[:count]], case.labels[pool[:count]]) if count else None
        yield pool[:count], model.predict(encoded(case)) if model else np.full(len(case), np.nan)


def accuracies(case: Case, curve: Curve) -> np.ndarray:
    """[2, counts]: on all answers whose text was not reviewed, and on a third that no review could be taken from."""
    draws, texts = [], np.array(case.texts, object)
    for seed in range(_DRAWS):
        aside, pool = np.split(np.random.default_rng(seed).permutation(len(case)), [len(case) // 3])
        draws.append([])
        for reviewed, best in curve(case, pool):
            right = np.where(np.isnan(best), np.nan, best == case.labels)
            draws[-1].append([right[~np.isin(texts, texts[reviewed])].mean(), right[aside].mean()])
    return np.mean(draws, axis=0).T


def calibration_after(case: Case, count: int) -> float:
    reviewed, others = np.split(np.random.default_rng(0).permutation(len(case)), [count])
    found = taught(case, reviewed)
    others = others[found.best[others] >= 0]
    return calibration_error(found.confidence[others], found.best[others] == case.labels[others])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--neural", action="store_true", help="add multilingual MiniLM with logistic regression")
    arguments = parser.parse_args()
    sets = load_cases(arguments.data)
    curves: dict[str, Curve] = {"Random reviews": at_random, "The default queue": from_the_queue}
    if arguments.neural:
        curves["MiniLM + logistic regression, random reviews"] = minilm
    for group, names in (("topic", TOPICS), ("abstract", ABSTRACT)):
        means = {
            title: np.mean([accuracies(sets[name], each) for name in names], axis=0) for title, each in curves.items()
        }
        rows = ([title, *map(" / ".join, zip(*map(shown, both), strict=True))] for title, both in means.items())
        print_table(f"The {group} sets: all other answers / a third set aside", ["Reviews", *map(str, COUNTS)], rows)
    errors = ([count, *shown(calibration_after(sets[name], count) for name in PUBLIC)] for count in (0, 100, 300))
    print_table("Calibration error after random reviews", ["Reviews", *PUBLIC], errors)


if __name__ == "__main__":
    main()
