"""A table's bytes as raw records: delimited text, plain lines, JSON or a spreadsheet."""

import codecs
import csv
import json
import math
import os
import shutil
import tempfile
import weakref
from collections import deque
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from textsim import InputError
from textsim.files import find_encoding
from textsim.limits import MAX_READ_AT_ONCE
from worker.files.cells import as_text
from worker.files.text import STDIN, name_of, open_bytes

ONE_COLUMN = "\x1f"  # A delimiter that no text holds, so that lines are never split.
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SAMPLE_BYTES = 1 << 20
_MOST_LINES_READ_AGAIN = 2_000_000  # Without a limit, many unclosed quotes would take quadratic time.

csv.field_size_limit(20_000_000)


class Refusal(NamedTuple):
    row: int
    cause: str

    def __str__(self) -> str:
        return f"row {self.row}: {self.cause}"


# A row's number as a spreadsheet shows it, and its cells or else why it cannot be read.
Record = tuple[int, list[str] | str]


class Source:
    """A file that can be read more than once. What comes from a pipe is kept in a temporary file."""

    def __init__(self, path: Path | str) -> None:
        self.name = name_of(path)
        self.ending = Path(path).suffix.lower()
        self.path = Path(path)
        with open_bytes(path) as file:
            if str(path) == STDIN or not self.path.is_file():
                handle, copy = tempfile.mkstemp(prefix="milieu-")
                self.path = Path(copy)
                weakref.finalize(self, self.path.unlink, missing_ok=True)
                with os.fdopen(handle, "wb") as spool:
                    shutil.copyfileobj(file, spool)
        with self.path.open("rb") as file:
            self._start = file.read(4)
        self.is_workbook = self._start in _WORKBOOK_SIGNATURES

    @cached_property
    def _encoding(self) -> str:
        """Detected from the first block that is not ASCII, so that a large file need not be in memory."""
        if self._start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            return "utf_16"
        with self.path.open("rb") as file:
            while (sample := file.read(_SAMPLE_BYTES)).isascii() and file.peek(1):
                pass
            return find_encoding(sample + file.readline(MAX_READ_AT_ONCE), self.name)

    def lines(self) -> Iterator[str]:
        """Bytes that do not fit the encoding become lone surrogates, so that only their row is refused."""
        try:
            with self.path.open(encoding=self._encoding, errors="surrogateescape") as file:
                for number, line in enumerate(iter(partial(file.readline, MAX_READ_AT_ONCE), ""), start=1):
                    if len(line) == MAX_READ_AT_ONCE:
                        limit = f"the limit of {MAX_READ_AT_ONCE:,} characters"
                        raise InputError(f"line {number} of {self.name} is past {limit}: remove it, or split it up")
                    yield line
        except UnicodeDecodeError:
            raise InputError(f"{self.name} is damaged or cut off: export it again") from None

    def plain_records(self) -> Iterator[Record]:
        return ((number, [line]) for number, line in enumerate(self.lines(), start=1))

    def delimited_records(self, delimiter: str) -> Iterator[Record]:
        """A row with an unclosed quote is refused, and the lines after it are read again as rows of their own."""
        lines = self.lines()
        again: deque[str] = deque()
        taken: list[str] = []

        def feed() -> Iterator[str]:
            while line := (again.popleft() if again else next(lines, "")):
                taken.append(line)
                yield line

        read_quoted = partial(csv.reader, delimiter=delimiter, skipinitialspace=True, strict=True)
        reader = read_quoted(feed())
        number = read_again = 0
        while line := (again.popleft() if again else next(lines, "")):
            number += 1
            if '"' not in line:  # Splitting is four times as fast as the csv module.
                yield number, line.rstrip("\n").split(delimiter)
                continue
            again.appendleft(line)
            taken.clear()
            try:
                yield number, next(reader)
            except csv.Error:
                yield number, _loosely_quoted(line, delimiter)
                read_again += len(taken) - 1
                if read_again > _MOST_LINES_READ_AGAIN + 10 * number:
                    raise InputError(f"the quotes in {self.name} do not pair up: export it again") from None
                again.extendleft(reversed(taken[1:]))
                reader = read_quoted(feed())

    @cached_property
    def _json_list(self) -> list[Any]:
        if self.path.stat().st_size > MAX_READ_AT_ONCE:
            limit = f"the limit of {MAX_READ_AT_ONCE // 10**6} MB for a JSON list"
            raise InputError(f"{self.name} is past {limit}: write one object a line, which has no limit")
        items = _parse_json("".join(self.lines()))
        if not isinstance(items, list):
            raise InputError(f"{self.name} is not valid JSON: write one object a line, or one list of objects")
        return items

    def json_objects(self) -> Iterator[tuple[int, dict[str, Any] | str]]:
        """JSON Lines, or one JSON list of objects."""
        if next(filter(str.strip, self.lines()), "").lstrip().startswith("["):
            numbered: Iterator[tuple[int, Any]] = enumerate(self._json_list, start=1)
        else:
            numbered = ((number, _parse_json(line)) for number, line in enumerate(self.lines(), 1) if line.strip())
        for number, item in numbered:
            yield number, _flat(item) if isinstance(item, dict) else "is not a JSON object on one line"

    def sheets(self) -> dict[str, Any]:
        """The visible sheets that hold anything, by name."""
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

        try:
            with self.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
                sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        except CalamineError as error:
            raise InputError(
                f"cannot open {self.name} as a spreadsheet ({error}): save it as XLSX without a password, or as CSV"
            ) from None
        return {name: sheet for name, sheet in sheets.items() if sheet.height}


def sheet_records(sheet: Any) -> Iterator[Record]:
    for number, values in enumerate(sheet.iter_rows(preserve_errors=True), start=1):
        yield number, [value if type(value) is str else cell_text(getattr(value, "value", value)) for value in values]


def cell_text(value: object) -> str:
    """A spreadsheet's or JSON value as text. Whole numbers lose their `.0`, since ids are stored as floats."""
    if type(value) is str:
        return value
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        if value.is_integer() and abs(value) < 1e15:
            return str(int(value))
        return f"{value:E}" if abs(value) >= 1e15 else repr(value)
    return as_text(value)


def _loosely_quoted(line: str, delimiter: str) -> list[str] | str:
    """The cells of a line such as `7,"Faust" im Theater`."""
    if len(line) > csv.field_size_limit():
        return f"is longer than {csv.field_size_limit():,} characters"
    if line.count('"') % 2:
        return 'opens a quote that it does not close; inside a quoted cell, write " twice'
    if delimiter == ONE_COLUMN:
        return [line]
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _flat(item: dict[str, Any]) -> dict[str, Any]:
    """`{"member": {"id": 7}}` has the column `member.id`."""
    nested = [key for key, value in item.items() if type(value) is dict]
    item = dict(item) if nested else item  # A JSON list is kept for the next pass.
    for key in nested:
        item.update((f"{key}.{inner}", value) for inner, value in item.pop(key).items())
    return item


def _parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
