"""The one reader of tables: CSV, TSV, XLSX, JSON Lines or plain lines, from a file or standard input."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from textsim import InputError
from worker.files.guards import unguard
from worker.files.headers import Head, Header, find_header, is_free_text, name_key, read_head, usual_width
from worker.files.source import ONE_COLUMN, Record, Source, cell_text, sheet_records
from worker.files.source import Refusal as Refusal
from worker.progress import counted, note

InputFormat = Literal["csv", "jsonl", "lines"]

_FORMAT_OF_ENDING: dict[str, InputFormat] = {
    ".csv": "csv",
    ".tsv": "csv",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
_DELIMITERS = (ONE_COLUMN, "\t", ";", ",", "|")
_REFUSALS_SHOWN = 10
_needs_cleaning = re.compile("[\0\r'\xa0\ufeff\ud800-\udfff]").search
_undecodable = re.compile("[\ud800-\udfff]").search


class Row(NamedTuple):
    number: int
    cells: dict[str, str]


class Table:
    """Rows of text cells under a header. They are streamed, and can be iterated more than once.

    `expect` lists column names by which the header is told from titles above it. Plain lines are a table
    with the one column `text`. After a pass, every row that is not empty has been yielded, is listed in
    `refused`, or is counted in `skipped` as part of the header.
    """

    def __init__(
        self,
        path: Path | str,
        expect: Iterable[str] = (),
        *,
        input_format: InputFormat | None = None,
        sheet: str | None = None,
    ) -> None:
        self._source = Source(path)
        self.name = self._source.name
        self.read = 0
        self.skipped = 0
        self.refused: list[Refusal] = []
        self._expected = {name_key(name) for name in expect}
        self._required: set[str] = set()
        self._is_json = False
        self._has_guards = self._source.is_workbook  # It may have been saved from one of our CSV files.
        self._records: Callable[[], Iterator[Record]]
        if self._source.is_workbook:
            self._header = self._open_sheet(sheet)
        else:
            self._header = self._open_text(input_format or _FORMAT_OF_ENDING.get(self._source.ending))
        self.columns = _distinct_names(self._header.names)
        is_guessed = self._source.ending not in _FORMAT_OF_ENDING or len(self.columns) == 1
        self.may_be_lines = is_guessed and not self._source.is_workbook and not self._is_json

    def column(self, *names: str) -> str | None:
        """The column with the first of `names` that the table has, whatever its case, spaces and punctuation."""
        for name in names:
            pairs = zip(self.columns, self._header.names, strict=True)
            found = [column for column, cell in pairs if name_key(name) in (name_key(cell), name_key(column))]
            if len(found) > 1:
                raise InputError(f"{self.name} has {len(found)} columns named {name!r}: rename all but one")
            if found:
                return found[0]
        return None

    def require(self, names: Sequence[str], option: str | None = None, given: str | None = None) -> str:
        """The column `given` by the user's `option`, or else one of `names`. Rows that lack it are refused."""
        column = (self.column(given) or self._subtitled(given)) if given else self.column(*names)
        if column is None:
            listed = ", ".join(repr(column[:60]) for column in self.columns[:40])
            fix = f"name the right one with {option}" if option else "rename the right one"
            raise InputError(f"{self.name} has no column {given or names[0]!r}, only {listed}: {fix}")
        self._required.add(column)
        return column

    def free_text_columns(self) -> list[str]:
        """The columns that a survey tool marks as typed text."""
        return list(dict.fromkeys(column for column, subtitle in self._subtitles() if is_free_text(subtitle)))

    def __iter__(self) -> Iterator[Row]:
        self.read = self.skipped = 0
        self.refused = []
        columns, width, header = self.columns, len(self.columns), self._header
        last_header_row = header.last_row
        names = [name.strip() for name in header.names] if header.row and width > 1 else None
        for number, cells in self._records():
            if not isinstance(cells, str):
                cells = self._cleaned(cells)
                if not any(cells) and not self._is_json:
                    continue
            if number <= last_header_row or cells == names:  # Exports that were joined repeat their header.
                self.skipped += number != header.row
                continue
            self.read += 1
            if len(cells) != width and not isinstance(cells, str):
                cells = self._fitted(cells)
            if isinstance(cells, str):
                self.refuse(number, cells)
            else:
                yield Row(number, dict(zip(columns, cells, strict=False)))

    def refuse(self, row: int, cause: str) -> None:
        self.refused.append(Refusal(row, cause))

    def summary(self, verb: str = "used", *, outcome: str | None = None) -> str:
        """What became of the rows in the last pass: `5 rows read, 4 published, 1 refused`, then the causes."""
        refused = len(self.refused)
        outcome = outcome or f"{self.read - refused:,} {verb}"
        line = f"{self.name}: {counted(self.read, 'row')} read, {outcome}, {refused:,} refused"
        if self.skipped:
            line += f" ({counted(self.skipped, 'title or header row')} skipped)"
        lines = [line, *(f"  {refusal}" for refusal in self.refused[:_REFUSALS_SHOWN])]
        if refused > _REFUSALS_SHOWN:
            lines.append(f"  and {refused - _REFUSALS_SHOWN:,} more")
        return "\n".join(lines)

    def note_losses(self, verb: str = "used") -> None:
        """After a pass, say which rows were left out, if any. That none was usable is an error."""
        if self.refused and len(self.refused) == self.read:
            raise InputError(f"{self.name} has no usable row; {self.refused[0]}")
        if self.refused or self.skipped:
            note(self.summary(verb))

    def _subtitles(self) -> list[tuple[str, str]]:
        return [pair for _, cells in self._header.below for pair in zip(self.columns, cells, strict=False)]

    def _subtitled(self, name: str) -> str | None:
        found = [column for column, subtitle in self._subtitles() if name_key(subtitle) == name_key(name)]
        return found[0] if len(found) == 1 else None

    def _cleaned(self, cells: list[str]) -> list[str] | str:
        joined = " ".join(cells)
        if not _needs_cleaning(joined) and unicodedata.is_normalized("NFC", joined):
            return list(map(str.strip, cells))
        if _undecodable(joined):
            return "is not in the encoding of the other rows; save all of the file as UTF-8"
        cells = [as_read(cell) for cell in cells]
        return [unguard(cell).strip() for cell in cells] if self._has_guards else cells

    def _fitted(self, cells: list[str]) -> list[str] | str:
        width = len(self.columns)
        if any(cells[width:]):
            return f"has {len(cells)} cells and the header {width}; put a text that holds the separator in quotes"
        if missing := self._required.intersection(self.columns[len(cells) :]):
            return f"ends before the column {min(missing)!r}"
        return cells[:width] + [""] * (width - len(cells))

    def _open_sheet(self, wanted: str | None) -> Header:
        sheets = self._source.sheets()
        heads = {name: head for name, sheet in sheets.items() if (head := read_head(sheet_records(sheet)))}
        if not heads:
            raise self._empty()
        headers = {name: find_header(head, self._expected) for name, head in heads.items()}
        if wanted:
            fitting = [name for name in headers if name_key(name) == name_key(wanted)]
        else:
            most = max(header.known for header in headers.values())
            fitting = [name for name, header in headers.items() if header.known >= min(most, 2)]
        if len(fitting) != 1:
            raise InputError(f"{self.name} has the sheets {', '.join(map(repr, headers))}: choose one with --sheet")
        self._records = partial(sheet_records, sheets[fitting[0]])
        return headers[fitting[0]]

    def _open_text(self, format: InputFormat | None) -> Header:
        first_line = next(filter(str.strip, self._source.lines()), None)
        if first_line is None:
            raise self._empty()
        if format == "jsonl" or (format is None and re.match(r'\s*(\[\s*)?\{\s*"|\s*\[\s*$', first_line)):
            return self._open_json()
        if format != "lines" and (header := self._open_delimited(is_csv=format == "csv")):
            return header
        self._records = self._source.plain_records
        return Header(["text"], row=0)

    def _open_delimited(self, is_csv: bool) -> Header | None:
        """Try each delimiter: the right one brings out the expected names, or else rows of one width."""
        heads = {mark: head for mark in _DELIMITERS if (head := read_head(self._source.delimited_records(mark)))}
        headers = {mark: find_header(head, self._expected) for mark, head in heads.items()}
        if not headers:
            return None
        delimiter = max(headers, key=lambda mark: _delimiter_rank(headers[mark], heads[mark]))
        header = headers[delimiter]
        if not is_csv and not _looks_tabular(header, heads[delimiter], delimiter, self._source.lines()):
            return None
        self._has_guards = True
        self._records = partial(self._source.delimited_records, delimiter if len(header.names) > 1 else ONE_COLUMN)
        return header

    def _open_json(self) -> Header:
        # A key may first appear in the last line, so this takes a pass of its own.
        keys = {key: None for _, item in self._source.json_objects() if not isinstance(item, str) for key in item}
        if not keys:
            raise InputError(f'{self.name} holds no JSON object with keys: write one a line, as in {{"text": "..."}}')
        spellings: dict[str, str] = {}
        column_of = {key: spellings.setdefault(name_key(key), as_read(key)) for key in keys}
        columns = list(spellings.values())
        has_variant_keys = columns != list(keys)

        def records() -> Iterator[Record]:
            for number, item in self._source.json_objects():
                if isinstance(item, str):
                    yield number, item
                    continue
                if has_variant_keys:
                    item = {column_of[key]: value for key, value in item.items()}
                if missing := self._required.difference(item):
                    yield number, f"lacks the key {min(missing)!r}"
                else:
                    yield number, [cell_text(item.get(column)) for column in columns]

        self._records, self._is_json = records, True
        return Header(columns, row=0)

    def _empty(self) -> InputError:
        return InputError(f"{self.name} is empty: export it again")


def parse_number(text: str) -> float:
    """A number with a decimal point or a decimal comma. Raises ValueError."""
    try:
        number = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{text[:40]!r} is not a number")
    return number


def as_read(cell: str) -> str:
    """A text as the reader would return it, for comparing stored texts with a file's."""
    cell = cell.replace("\0", "").replace("\ufeff", "").replace("\xa0", " ")
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", cell).strip()


def _distinct_names(names: list[str]) -> list[str]:
    columns: dict[str, None] = {}
    for position, name in enumerate(names, start=1):
        name = unguard(as_read(name)) or f"column {position}"
        while name in columns:
            name += f" ({position})"
        columns[name] = None
    return list(columns)


def _delimiter_rank(header: Header, head: Head) -> tuple[int, int]:
    width = len(header.names)
    rows = [cells for number, cells in head if number >= header.row]
    fitting = sum(len(cells) == width for cells in rows)
    is_regular = width > 1 and fitting >= 0.8 * len(head) - 3 and fitting > len(rows) / 2
    return header.known, fitting * width if is_regular else 0


def _looks_tabular(header: Header, head: Head, delimiter: str, lines: Iterator[str]) -> bool:
    """Whether a file without a telling name is a table. Plain lines can hold commas too."""
    if header.known > 1 or (header.known == len(header.names) and header.row == head[0][0]):
        return True
    is_prose = f"{delimiter} " in next(filter(str.strip, lines))
    widths = {len(cells) for number, cells in head if number >= header.row}
    is_regular = len(widths) == 1 and usual_width(head) > 1 and head[-1][0] > header.row
    return is_regular and not is_prose and (header.known > 0 or header.row == head[0][0])
