"""The one writer of tables: for the terminal, or as CSV, TSV, JSON Lines or XLSX."""

import csv
import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from textsim.errors import InputError
from worker.files.cells import as_text, plain, to_json
from worker.files.dates import configured_zone, wall_clock
from worker.files.guards import guard, guard_formula
from worker.files.output import is_stdout, open_output, open_text_output

_FORMAT_OF_ENDING = {
    "": "table",
    ".txt": "table",
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".xlsx": "xlsx",
}


def choose_format(format: str | None, output: Path | None) -> str:
    """The format that `write_table` will use. Call it before long work, to report a mistake at once."""
    if format is None:
        format = _FORMAT_OF_ENDING.get(output.suffix.lower() if output else "")
    if format not in _FORMAT_OF_ENDING.values():
        raise InputError(f"cannot tell what to write to {output}: end it in .csv, .xlsx or .jsonl, or give --format")
    if format == "xlsx" and is_stdout(output) and sys.stdout.isatty():
        raise InputError("XLSX cannot be shown in a terminal: add -o FILE.xlsx")
    return str(format)


def write_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], format: str | None, output: Path | None
) -> int:
    """Stream `rows` to `output`, or to stdout, and return their number."""
    format = choose_format(format, output)
    count = 0

    def plain_rows() -> Iterator[list[Any]]:
        nonlocal count
        for row in rows:
            count += 1
            yield [value if type(value) is str else plain(value) for value in row]

    if format == "xlsx":
        from worker.files.workbook import write_workbook

        with open_output(output) as binary:
            write_workbook(columns, plain_rows(), binary)
        return count

    for_excel = format == "csv" and not is_stdout(output)
    with open_text_output(output, "utf-8-sig" if for_excel else "utf-8") as file:
        if format == "table":
            from worker.files.terminal import write_terminal_table

            write_terminal_table(columns, plain_rows(), file)
        elif format == "jsonl":
            file.writelines(to_json(dict(zip(columns, row, strict=True))) + "\n" for row in plain_rows())
        elif for_excel:
            _write_excel_csv(columns, plain_rows(), file)
        else:
            _write_plain_csv(columns, plain_rows(), file, "\t" if format == "tsv" else ",")
    return count


def _write_plain_csv(columns: Sequence[str], rows: Iterable[list[Any]], file: IO[str], delimiter: str) -> None:
    def cell(value: Any) -> object:
        if type(value) in (int, float):
            return value
        return guard_formula(as_text(value).replace("\r\n", "\n").replace("\r", "\n"))

    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(cell, columns))
    writer.writerows(map(cell, row) for row in rows)


def _write_excel_csv(columns: Sequence[str], rows: Iterable[list[Any]], file: IO[str]) -> None:
    """Semicolons and decimal commas: a German Excel reads 0.213 as 213."""
    zone = configured_zone()

    def cell(value: Any) -> object:
        if type(value) is int:
            return value
        if type(value) is float:
            return repr(value).replace(".", ",")
        if isinstance(value, datetime):
            return wall_clock(value, zone).isoformat(" ", "seconds")
        return guard(as_text(value))

    writer = csv.writer(file, delimiter=";")
    writer.writerow(map(cell, columns))
    writer.writerows(map(cell, row) for row in rows)
