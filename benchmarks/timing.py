"""Timing and printing, for the benchmarks."""

import csv
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path


def cpu_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least processor time of the runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def load_answers(data: Path, words: int = 20) -> list[str]:
    """The citizens' posts, cut into answers of equal length."""
    every = " ".join(row["text"] for row in read_rows(data / "load/citizen-posts.csv")).split()
    return [" ".join(every[start : start + words]) for start in range(0, len(every) - words + 1, words)]
