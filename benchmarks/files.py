"""Rows a second through the writer, the reader and the report: `python -m benchmarks.files DATA [ROWS]`."""

import csv
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from python_calamine import CalamineWorkbook

from benchmarks.timing import cpu_seconds, print_table
from textsim.segmentation import Segmentation
from worker.files.answers import AnswerFile
from worker.files.writing import write_table
from worker.report import ReportRow, write_report

COLUMNS = ("id", "contest", "member", "text", "submitted_at")
START = datetime(2026, 1, 1, tzinfo=UTC)


def answers(texts: list[str], count: int) -> Iterator[tuple[int, str, str, str, datetime]]:
    for n in range(count):
        yield n, f"contest-{n % 20}", f"m{n % 50_000}", texts[n % len(texts)], START + timedelta(seconds=20 * n)


def results(texts: list[str], count: int, milieus: list[str]) -> Iterator[ReportRow]:
    """Random results: the report's work does not depend on their being right."""
    draw = random.Random(0)
    for _, contest, _, text, submitted_at in answers(texts, count):
        best, score = draw.choice(milieus), draw.gauss(0.5, 0.15)
        milieu, status = (best, "assigned") if score >= 0.31 else ("special", "below_threshold")
        evidence = text.split()[:3]
        yield ReportRow(contest, text, submitted_at, milieu, best, score, draw.random() / 4, 0.31, status, evidence)


def read(path: Path, id_column: str | None = None) -> int:
    return sum(1 for _ in AnswerFile(path, id_column=id_column, strict=True))


def parse_csv(path: Path) -> int:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return sum(1 for _ in csv.DictReader(file, delimiter=";"))


def parse_xlsx(path: Path) -> int:
    return len(CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python())


def main(data: Path, count: int) -> None:
    texts = [answer.text for answer in AnswerFile(data / "load/citizen-posts.csv")]
    segmentation = Segmentation.from_file(data / "load/five-milieus.toml")
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder, f"answers.{name.lower()}") for name in ("CSV", "JSONL", "XLSX")}
        page = Path(folder, "report.html")
        write_report([], segmentation, page)  # Prepares the vectors, which happens once on a machine.
        jobs: dict[str, Callable[[], object]] = {}
        for name, path in files.items():
            jobs[f"Write {name}"] = partial(write_table, COLUMNS, answers(texts, count), None, path)
            jobs[f"Read {name}"] = partial(read, path)
        jobs["Read CSV, deriving ids"] = partial(read, files["CSV"], "")
        jobs["`csv.DictReader` alone: no checks, no dates"] = partial(parse_csv, files["CSV"])
        jobs["python-calamine alone: no checks"] = partial(parse_xlsx, files["XLSX"])
        jobs["Report"] = partial(write_report, results(texts, count, list(segmentation.milieus)), segmentation, page)
        rates = ((name, f"{count / cpu_seconds(job):,.0f}") for name, job in jobs.items())
        print_table(f"{count:,} answers on one core", ["Work", "Rows/s"], rates)
        print(f"\nThe report has {page.stat().st_size / 1000:.0f} kB.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 200_000)
