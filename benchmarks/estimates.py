"""How near the measured accuracy and the corrected shares come to the truth: `python -m benchmarks.estimates DATA`.

A set's labels play the reviewer, who works through the default queue. Nothing is learnt from the reviews.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table, read_rows
from textsim import Assigner, Segmentation
from textsim.evaluation import corrected_shares, proportion

DRAWS = 300


def review(uncertain: np.ndarray, drawn: np.ndarray, count: int) -> tuple[set[int], list[int]]:
    """All reviewed answers, and the random sample among them."""
    reviewed: set[int] = set()
    turn = 0
    while len(reviewed) < count:
        reviewed |= {uncertain[turn], drawn[turn]}
        turn += 1
    return reviewed, drawn[:turn].tolist()


def measure(file: Path) -> Iterator[list[object]]:
    segmentation, rows = Segmentation.from_file(file), read_rows(file.with_suffix(".csv"))
    results = Assigner(segmentation).assign([row["text"] for row in rows])
    pairs = [(row["label"], r.milieu) for row, r in zip(rows, results, strict=True) if r.status != "held"]
    uncertain = np.argsort([2 if r.confidence is None else r.confidence for r in results if r.status != "held"])
    names = [*segmentation.milieus, segmentation.fallback]
    truth, computed = (np.array([side.count(name) for name in names]) / len(pairs) for side in zip(*pairs, strict=True))
    accuracy, draw = np.mean([label == milieu for label, milieu in pairs]), np.random.default_rng(0)
    for count in (100, 300):
        figures = []
        for _ in range(DRAWS):
            reviewed, drawn = review(uncertain, draw.permutation(len(pairs)), count)
            sample = [pairs[place] for place in drawn]
            known = Counter(pairs[place][0] for place in reviewed)
            rest = Counter(milieu for place, (_, milieu) in enumerate(pairs) if place not in reviewed)
            share, low, high = np.array(list(corrected_shares(known, rest, sample, names).values())).T
            measured = proportion(sum(label == milieu for label, milieu in sample), len(sample))
            covered = ((low <= truth) & (truth <= high))[:-1]  # No label is the fallback.
            figures.append((np.abs(share - truth).mean(), covered.mean(), measured.low <= accuracy <= measured.high))
        error, shares_covered, accuracy_covered = np.mean(figures, axis=0)
        points = (f"{100 * value:.1f}" for value in (np.abs(computed - truth).mean(), error))
        yield [file.stem, count, *points, f"{shares_covered:.0%}", f"{accuracy_covered:.0%}"]


if __name__ == "__main__":
    files = sorted(Path(sys.argv[1], "assignment").glob("*.toml"))
    columns = ["Set", "Reviews", "Share's error, points", "Corrected", "Shares in range", "Accuracy in range"]
    print_table("Estimates from reviews", columns, (row for file in files for row in measure(file)))
