"""Rows a second through the writer and the reader: `python -m benchmarks.files DATA [ROWS]`."""

import csv
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from python_calamine import CalamineWorkbook

from benchmarks.timing import cpu_seconds, print_table
from worker.files.answers import AnswerFile
from worker.files.writing import write_table

COLUMNS = ("id", "contest", "member", "text", "submitted_at")
START = datetime(2026, 1, 1, tzinfo=UTC)


def answers(texts: list[str], count: int) -> Iterator[tuple[int, str, str, str, datetime]]:
    for n in range(count):
        yield n, f"contest-{n % 20}", f"m{n % 50_000}", texts[n % len(texts)], START + timedelta(seconds=20 * n)


def read(path: Path, id_column: str | None = None) -> int:
    return sum(len(batch.rows) for batch in AnswerFile(path, id_column=id_column, strict=True).batches())


def parse_csv(path: Path) -> int:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return sum(1 for _ in csv.DictReader(file, delimiter=";"))


def parse_xlsx(path: Path) -> int:
    return len(CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python())


def main(data: Path, count: int) -> None:
    texts = [answer.text for answer in AnswerFile(data / "load/citizen-posts.csv")]
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder, f"answers.{name.lower()}") for name in ("CSV", "JSONL", "XLSX")}
        jobs: dict[str, Callable[[], object]] = {}
        for name, path in files.items():
            jobs[f"Write {name}"] = partial(write_table, COLUMNS, answers(texts, count), None, path)
            jobs[f"Read {name}"] = partial(read, path)
        jobs["Read CSV, deriving ids"] = partial(read, files["CSV"], "")
        jobs["`csv.DictReader` alone: no checks, no dates"] = partial(parse_csv, files["CSV"])
        jobs["python-calamine alone: no checks"] = partial(parse_xlsx, files["XLSX"])
        rates = ((name, f"{count / cpu_seconds(job):,.0f}") for name, job in jobs.items())
        print_table(f"{count:,} answers on one core", ["Work", "Rows/s"], rates)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 200_000)
