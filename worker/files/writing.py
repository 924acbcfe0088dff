"""The one writer of tables: for the terminal, or as CSV, TSV, JSON Lines or XLSX."""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path
from types import NoneType
from typing import Any

from more_itertools import chunked

from textsim import InputError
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
_ROWS_AT_ONCE = 500
_HASHABLE = {str, int, float, datetime}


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

    def cells(convert: Callable[[Any], Any]) -> Iterator[Sequence[Any]]:
        nonlocal count
        for batch in chunked(rows, _ROWS_AT_ONCE):
            count += len(batch)
            yield from zip(*(_converted(column, convert) for column in zip(*batch, strict=True)), strict=True)

    if format == "xlsx":
        from worker.files.workbook import write_workbook

        with open_output(output) as binary:
            write_workbook(columns, cells(plain), binary, choices or {})
        return count

    for_excel = format == "csv" and not is_stdout(output)
    with open_text_output(output, "utf-8-sig" if for_excel else "utf-8") as file:
        if format == "table":
            from worker.files.terminal import write_terminal_table

            write_terminal_table(columns, cells(plain), file)
        elif format == "jsonl":
            file.writelines(to_json(dict(zip(columns, row, strict=True))) + "\n" for row in cells(plain))
        else:
            cell = partial(_excel_cell, configured_zone()) if for_excel else _program_cell
            delimiter = ";" if for_excel else "\t" if format == "tsv" else ","
            writer = csv.writer(file, delimiter=delimiter, lineterminator="\r\n" if for_excel else "\n")
            writer.writerow(map(cell, columns))
            writer.writerows(cells(cell))
    return count


def _converted(column: Sequence[object], convert: Callable[[Any], Any]) -> Iterable[Any]:
    """Convert each distinct value once. A column of mixed types cannot do that, since 1 == 1.0 == True."""
    kinds = set(map(type, column)) - {NoneType}
    if len(kinds) > 1 or not kinds <= _HASHABLE or len(distinct := set(column)) > len(column) / 2:
        return map(convert, column)
    return map({value: convert(value) for value in distinct}.__getitem__, column)


def _program_cell(value: Any) -> object:
    if type(value) is not str:
        value = plain(value)
        if type(value) in (int, float):
            return value
    return guard_formula(as_text(value).replace("\r\n", "\n").replace("\r", "\n"))


def _excel_cell(zone: tzinfo, value: Any) -> object:
    """A cell for a German Excel, which needs decimal commas: it reads 0.213 as 213."""
    if type(value) is str:
        return guard(value)
    if isinstance(value, datetime):
        return wall_clock(value, zone).isoformat(" ", "seconds")
    value = plain(value)
    if type(value) is float:
        return repr(value).replace(".", ",")
    return value if type(value) is int else guard(as_text(value))
