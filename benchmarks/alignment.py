"""Accuracy, speed and size of the aligner: `python -m benchmarks.alignment DATA [--neural]`.

Times are processor seconds on one core. `--neural` adds the sentence encoders, and takes about five minutes more.
"""

import argparse
import multiprocessing
import random
import re
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from threadpoolctl import threadpool_limits

import textsim
from benchmarks.alignment_cases import Case, calibration
from benchmarks.timing import cpu_seconds, print_table, read_rows
from textsim.alignment.aligner import TRANSLATION_ENCODER
from textsim.evaluation.gold import score_alignment
from textsim.lexicons.exact import Lexicon
from textsim.measures.spectral import SpectralNorm
from textsim.vectors.encoder import DEFAULT_ENCODER
from textsim.vectors.models import Models

GERMAN_SETS = ("news-shuffled", "john-shuffled", "news-ordered", "gospels-ordered", "deplain-ordered", "deplain-free")
METHODS: dict[str, dict[str, Any]] = {
    "Default": {},
    "`--preset paper`": {"preset": "paper"},
    "`--measure centroid`": {"measure": "centroid"},
    "`--measure ngrams`": {"measure": "ngrams"},
}


def run(case: Case, shuffled: bool, **options: Any) -> tuple[float, float]:
    """The share of gold links found, or in reading order the strict F1; and the seconds."""
    start = time.process_time()
    links = textsim.align(*case.texts, lines=True, mode="unordered" if shuffled else "ordered", **options)
    seconds = time.process_time() - start
    found = score_alignment([(link.source, link.target) for link in links], case.gold)
    return found.recall if shuffled else found.f1, seconds


def row(label: str, data: Path, names: tuple[str, ...], **options: Any) -> list[str]:
    results = [run(Case.load(data, name), name.endswith("shuffled"), **options) for name in names]
    return [label, *(f"{score:.3f} ({seconds:.1f} s)" for score, seconds in results)]


def calibrations(data: Path) -> Iterator[list[str]]:
    for name in GERMAN_SETS:
        case = Case.load(data, name)
        links = textsim.align(*case.texts, lines=True, mode="unordered" if name.endswith("shuffled") else "ordered")
        yield [name, *calibration([(link.source, link.target, link.score) for link in links], case.gold)]


def hard_cases(data: Path) -> Iterator[tuple[str, str]]:
    gospels, shuffled = Case.load(data, "gospels-ordered"), Case.load(data, "news-shuffled")
    unseen = gospels.of(gospels.gold[2300:])
    for label, cases, in_any_order in (
        ("gospels, a tenth of the sentences broken in two", [unseen.fragmented(0.1)], False),
        ("gospels, 100 excerpts of two to ten links", unseen.excerpts(100), False),
        ("gospels, the source without its first 1,000 links", [gospels.without(range(1000), ())], False),
        ("gospels, each side without another 400", [gospels.without(range(2000, 2400), range(2400, 2800))], False),
        (
            "gospels, 30 links of the source in all the target",
            [gospels.without([*range(2000), *range(2030, 9999)], ())],
            False,
        ),
        ("shuffled news, a tenth of each side without a counterpart", [shuffled.thinned(0.1)], True),
    ):
        found, gold = [], []
        for number, case in enumerate(cases):
            links = textsim.align(*case.texts, lines=True, mode="unordered" if in_any_order else "ordered")
            for pairs, into in (([(link.source, link.target) for link in links], found), (case.gold, gold)):
                into += [tuple(tuple(n + 10_000 * number for n in side) for side in pair) for pair in pairs]
        yield label, f"{score_alignment(found, gold).f1:.3f}"


def against_minilm(data: Path) -> Iterator[tuple[str, ...]]:
    """The peer's model is loaded before its clock starts; ours is not."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(DEFAULT_ENCODER)
    for name in GERMAN_SETS[:2]:
        case, start = Case.load(data, name), time.process_time()
        a, b = (model.encode(side, normalize_embeddings=True) for side in (case.source, case.target))
        found = [((int(i),), (int(j),)) for i, j in zip(*linear_sum_assignment(-a @ b.T), strict=True)]
        theirs, peer = time.process_time() - start, score_alignment(found, case.gold).recall
        score, ours = run(case, shuffled=True)
        yield name, f"{peer:.3f} ({theirs:.1f} s)", f"{score:.3f} ({ours:.2f} s)", f"{theirs / ours:.0f}×"


def spectral_scores(data: Path) -> list[str]:
    case, lexicon, measure = Case.load(data, "news-shuffled"), Lexicon(Models().words), SpectralNorm()
    sides = case.source[:200], case.target[:200]

    def ours() -> np.ndarray:
        return measure.all_pairs(*(measure.read(lexicon, side) for side in sides))

    def norm(a: np.ndarray, b: np.ndarray) -> float:
        return np.linalg.norm(np.maximum(a @ b.T, 0), 2) if len(a) and len(b) else np.nan

    start = time.process_time()
    a, b = (
        [texts.vectors[rows] for rows in np.split(texts.rows, texts.offsets[1:-1])]
        for texts in map(lexicon.read, sides)
    )
    a_roots, b_roots = (np.sqrt([norm(own, own) for own in side]) for side in (a, b))
    expected = np.array([[norm(one, other) for other in b] for one in a]) / np.outer(a_roots, b_roots)
    slow = time.process_time() - start
    np.testing.assert_allclose(ours(), expected, atol=1e-5)
    fast = cpu_seconds(ours, repeats=5)
    return [f"{slow:.2f} s", f"{fast:.3f} s", f"{slow / fast:.0f}×"]


def at_size(data: Path, count: int, shuffled: bool) -> list[str]:
    """Distinct real sentences against copies that lack a third of their words. Needs a process of its own."""
    threadpool_limits(1)
    posts = [" ".join(post["text"].split()) for post in read_rows(data / "load/citizen-posts.csv")]
    source = list(dict.fromkeys(Case.load(data, "gospels-ordered").source + posts))[:count]
    draw = random.Random(0)
    target = [" ".join(word for word in line.split() if draw.random() > 1 / 3) or line for line in source]
    case = Case(source, target, [((i,), (i,)) for i in range(count)])
    run(case.of(case.gold[:20]), shuffled)
    score, seconds = run(case.of(case.gold, shuffled), shuffled)
    kilobytes = dict(re.findall(r"(\w+):\s+(\d+) kB", Path("/proc/self/status").read_text()))
    megabytes = (int(kilobytes["VmHWM"]) - int(kilobytes["RssFile"])) / 1000
    return [
        f"{count:,}",
        "unordered" if shuffled else "ordered",
        f"{score:.3f}",
        f"{seconds:.1f} s",
        f"{megabytes:.0f} MB",
    ]


def sizes(data: Path) -> Iterator[list[str]]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for shuffled in (False, True):
            for count in (2_000, 20_000):
                yield pool.submit(at_size, data, count, shuffled).result()


def with_encoders(data: Path) -> Iterator[list[str]]:
    for label, encoder in (("LaBSE", TRANSLATION_ENCODER), ("MiniLM", DEFAULT_ENCODER)):
        yield row(f"{label}, textberg-dev", data, ("textberg-dev",), vectors=encoder, target_language="fr")
    yield row("MiniLM, news-shuffled", data, ("news-shuffled",), vectors=DEFAULT_ENCODER)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--neural", action="store_true")
    arguments = parser.parse_args()
    data = arguments.data
    threadpool_limits(1)
    for options in METHODS.values():  # Loads the kernels.
        for mode in ("ordered", "unordered"):
            textsim.align("Es regnet. Wir bleiben.", "Es gießt. Wir warten.", mode=mode, **options)

    rows = (row(label, data, GERMAN_SETS, **options) for label, options in METHODS.items())
    print_table("Share of links found (shuffled) or strict F1 (ordered)", ["", *GERMAN_SETS], rows)
    print_table("Scores", ["", "Mean score", "Share right", "Calibration error"], calibrations(data))
    print_table("Harder cases", ["", "F1"], hard_cases(data))
    print_table("All spectral scores of 200 × 200 sentences", ["NumPy's SVD", "Ours", "Ratio"], [spectral_scores(data)])
    print_table("Size", ["Sentences a side", "Mode", "Score", "Time", "Peak memory, less mapped files"], sizes(data))
    if arguments.neural:
        import torch

        torch.set_num_threads(1)
        print_table("Against multilingual MiniLM, one-to-one", ["", "MiniLM", "Default", "Ratio"], against_minilm(data))
        print_table("With `--vectors ENCODER`", ["", "Score"], with_encoders(data))


if __name__ == "__main__":
    main()
