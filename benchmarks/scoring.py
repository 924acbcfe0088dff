"""From text to scores on one core, beside the formula in NumPy and gensim's centroid.

python -m benchmarks.scoring DATA
"""

import multiprocessing
import random
import string
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from benchmarks.timing import cpu_seconds, load_answers, print_table
from textsim import Assigner, Segmentation
from textsim.text.negation import _scopes_in
from textsim.vectors.loading import load_vectors

PRESETS = ("paper", "default")
FORMULA_ANSWERS = 2_000


def against_peers(answers: list[str], segmentation: Segmentation) -> Iterator[tuple[str, ...]]:
    from benchmarks import formulas

    keyed, keywords = formulas.keyed_vectors(), [" ".join(words) for words in segmentation.milieus.values()]
    sample, expected = answers[:FORMULA_ANSWERS], []

    def formula() -> None:
        lists = [formulas.embedded(keyed, text) for text in keywords]
        passes = ([formulas.embedded(keyed, text, capitals) for text in sample] for capitals in (False, True))
        expected.append(np.fmax(*(formulas.normalised(formulas.spectral, texts, lists) for texts in passes)))

    numpy_time = cpu_seconds(formula, 2) / len(sample)
    gensim_time = cpu_seconds(partial(formulas.gensim_centroid, keyed, answers, keywords), 3) / len(answers)

    def row(name: str, seconds: float) -> tuple[str, ...]:
        return name, f"{seconds * 1e6:,.1f}", f"{numpy_time / seconds:.1f}×", f"{gensim_time / seconds:.1f}×"

    yield row("The formula in NumPy: an SVD for each pair, both passes", numpy_time)
    yield row("gensim `get_mean_vector` and cosine, vectors in memory", gensim_time)
    half = len(answers) // 2
    for preset in PRESETS:
        chosen = segmentation.overridden(preset=preset)
        fitted = Assigner(chosen).fit(("", answer) for answer in answers[:half])
        scores = fitted.score(sample).scores  # Loads the kernels.
        if preset == "paper":
            np.testing.assert_allclose(scores, expected[0], atol=1e-5)
        times = []
        for _ in range(3):
            _scopes_in.cache_clear()
            score = Assigner(chosen, fitted.fitted).score
            parts = (answers[:half], answers[half:], answers)
            times.append([cpu_seconds(partial(score, part)) / len(part) for part in parts])
        states = ("empty word caches", f"new answers after {half:,} others", "every word cached")
        for state, seconds in zip(states, np.min(times, axis=0), strict=True):
            yield row(f"Preset `{preset}`, {state}", seconds)
        times = []
        for _ in range(3):
            _scopes_in.cache_clear()
            assign = Assigner(chosen, fitted.fitted).assign
            assign(answers[:half])
            times.append(cpu_seconds(partial(assign, answers[half:])) / len(answers[half:]))
        yield row(f"Preset `{preset}`, `assign` on new answers", min(times))


def growth(data: Path, segmentation: Segmentation) -> Iterator[tuple[str, ...]]:
    answers, common = load_answers(data), [w for w in load_vectors("de_core_news_lg").words(30_000) if w.isalpha()]

    def milieus(count: int, keywords: int) -> Segmentation:
        lists = {f"m{number}": random.Random(number).sample(common[500:], keywords) for number in range(count)}
        return Segmentation(name="large", milieus=lists)

    cases = {
        "20 words, 5 × 25 keywords": (answers, segmentation),
        "10 times the answers": (answers * 10, segmentation),
        "200 words": (load_answers(data, 200), segmentation),
        "2,000 words": (load_answers(data, 2_000), segmentation),
        "50 × 25 keywords": (answers, milieus(50, 25)),
        "5 × 250 keywords": (answers, milieus(5, 250)),
        "200 × 1,000 keywords, the limit": (answers[:200], milieus(200, 1_000)),
    }
    for name, (texts, chosen) in cases.items():
        texts = [text[:20_000] for text in texts]
        scorers = (Assigner(chosen.overridden(preset=preset)).score for preset in PRESETS)
        yield name, *(f"{cpu_seconds(partial(score, texts), 2) / len(texts) * 1e6:,.0f}" for score in scorers)
    junk = ["".join(random.Random(seed).choices(string.ascii_lowercase + "   ", k=20_000)) for seed in range(100)]
    scorers = (Assigner(segmentation.overridden(preset=preset)).score for preset in PRESETS)
    yield "20,000 characters of new junk", *(f"{cpu_seconds(partial(score, junk)) * 1e4:,.0f}" for score in scorers)


def anonymous_memory(segmentation: Segmentation, answers: list[str]) -> list[float]:
    """Megabytes that no file backs: after real answers, and at their highest under a million distinct junk words."""

    def megabytes() -> float:
        memory = psutil.Process().memory_info()
        return (memory.rss - getattr(memory, "shared", 0)) / 1e6

    assigner, choose = Assigner(segmentation), random.Random(0)
    assigner.score(answers)
    usual, highest = megabytes(), 0.0
    for _ in range(100):
        assigner.score(
            [" ".join("".join(choose.choices(string.ascii_lowercase, k=8)) for _ in range(20)) for _ in range(500)]
        )
        highest = max(highest, megabytes())
    return [usual, highest]


def footprint(answers: list[str], segmentation: Segmentation, path: Path) -> Iterator[tuple[str, ...]]:
    for preset in PRESETS:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            memory = pool.apply(anonymous_memory, (segmentation.overridden(preset=preset), answers))
        command = [sys.executable, "-m", "worker", "assign", "-", "-s", str(path), "--preset", preset]
        start = time.perf_counter()
        subprocess.run(command, input=f"text\n{answers[0]}".encode(), capture_output=True, check=True)
        yield f"`{preset}`", *(f"{size:.0f} MB" for size in memory), f"{time.perf_counter() - start:.2f} s"


def main(data: Path) -> None:
    path = data / "load/five-milieus.toml"
    answers, segmentation = load_answers(data), Segmentation.from_file(path)
    print_table(
        f"{len(answers):,} answers of 20 words, 5 × 25 keywords. Our rows include evidence; `default` is fitted.",
        ("", "µs an answer", "against NumPy", "against gensim"),
        against_peers(answers, segmentation),
    )
    print_table(
        "The same for answers of 8 words.",
        ("", "µs an answer", "against NumPy", "against gensim"),
        against_peers(load_answers(data, 8)[: len(answers)], segmentation),
    )
    print_table("µs an answer as the job grows, on a second run.", ("", *PRESETS), growth(data, segmentation))
    print_table(
        "A process of its own, interpreter and libraries included.",
        ("Preset", "Private memory", "Under a million junk words", "`milieu assign`, one answer"),
        footprint(answers, segmentation, path),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main(Path(sys.argv[1]))
