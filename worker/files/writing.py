"""The one writer of tables: for the terminal, or as CSV, TSV, JSON Lines or XLSX."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

from more_itertools import chunked

from textsim import InputError
from worker.files.cells import plain_batch, to_json
from worker.files.dates import configured_zone
from worker.files.delimited import CsvWriter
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
_ROWS_AT_ONCE = 500
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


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
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    format: str | None,
    output: Path | None,
    choices: Mapping[str, Sequence[str]] | None = None,
) -> int:
    """Stream `rows` to `output`, or to stdout, and return their number.

    In XLSX, `choices` gives columns a drop-down list.
    """
    format = choose_format(format, output)
    count = 0

    def batches() -> Iterator[list[Sequence[object]]]:
        nonlocal count
        for batch in chunked(rows, _ROWS_AT_ONCE):
            count += len(batch)
            yield batch

    plain_rows = chain.from_iterable(map(plain_batch, batches()))
    if format == "xlsx":
        from worker.files.workbook import write_workbook

        with open_output(output) as binary:
            write_workbook(columns, plain_rows, binary, choices or {})
    elif format == "table":
        from worker.files.terminal import write_terminal_table

        with open_text_output(output) as file:
            write_terminal_table(columns, plain_rows, file)
    elif format == "jsonl":
        with open_text_output(output) as file:
            write = _writer_to(file)
            for row in plain_rows:
                write(to_json(dict(zip(columns, row, strict=True))) + "\n")
    else:
        with open_csv(columns, format, output) as writer:
            for batch in batches():
                writer.write_rows(batch)
    return count


@contextmanager
def open_csv(columns: Sequence[str], format: str, output: Path | None) -> Iterator[CsvWriter]:
    """A CSV file is for Excel; stdout and TSV are for programs."""
    zone = configured_zone() if format == "csv" and not is_stdout(output) else None
    with open_text_output(output, "utf-8-sig" if zone else "utf-8") as file:
        writer = CsvWriter(_writer_to(file), ";" if zone else "\t" if format == "tsv" else ",", zone)
        writer.write_rows([columns])
        yield writer


def _writer_to(file: IO[str]) -> Callable[[str], object]:
    """A terminal would execute control characters, so it gets them as JSON escapes them."""
    if not file.isatty():
        return file.write
    return lambda text: file.write(_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text))
