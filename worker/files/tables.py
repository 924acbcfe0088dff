"""The one reader of tables: CSV, TSV, XLSX, JSON Lines or plain lines, from a file or standard input."""

import math
import re
import string
import unicodedata
from bisect import insort
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property, partial
from itertools import compress, islice, zip_longest
from operator import itemgetter, not_
from pathlib import Path
from typing import Literal, NamedTuple, cast

from more_itertools import chunked

from textsim import InputError
from worker.files.guards import unguard
from worker.files.headers import Head, Header, find_header, find_titles, name_key, read_head, usual_width
from worker.files.kinds import is_code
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
_COLUMNS_SHOWN = 40
_ROWS_AT_ONCE = 250
_SAMPLE_BATCHES = 4
_BLANKS = string.whitespace + "\0\xa0\ufeff"


class Row(NamedTuple):
    number: int
    cells: dict[str, str]


class Batch(NamedTuple):
    numbers: Sequence[int]
    cells: dict[str, Sequence[str]]  # By column.


class Table:
    """Rows of text cells under a header. They are streamed, and can be iterated more than once.

    `expect` lists column names by which the header is told from titles above it. Plain lines are a table
    with the one column `text`. `labels` has the cells of the header's further rows, by column. After a pass, every
    row that is not empty has been yielded, is listed in `refused`, or is counted in `skipped` as part of the header.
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
        self.is_json = False
        self._has_guards = self._source.is_workbook  # It may have been saved from one of our CSV files.
        self._records: Callable[[], Iterator[Record]]
        if self._source.is_workbook:
            self._header = self._open_sheet(sheet)
        else:
            self._header = self._open_text(input_format or _FORMAT_OF_ENDING.get(self._source.ending))
        names, below = self._header.names, [cells for _, cells in self._header.below]
        labels = [[as_read(cell) for cell in cells] for cells in zip_longest(*below, fillvalue="")]
        self.columns = _distinct_names(names, [cells[0] for cells in labels])
        self.labels = dict(zip(self.columns, labels, strict=False))
        self._titles = find_titles(self.columns, self.labels)
        self._title_keys = {column: name_key(title) for column, title in self._titles.items()}
        self._keys = {
            column: (name_key(column), name_key(name)) for column, name in zip(self.columns, names, strict=True)
        }
        is_guessed = self._source.ending not in _FORMAT_OF_ENDING or len(self.columns) == 1
        self.may_be_lines = is_guessed and not self._source.is_workbook and not self.is_json

    @cached_property
    def sample(self) -> dict[str, list[str]]:
        """The first cells of each column."""
        batches = list(islice(copy(self).batches(self.columns), _SAMPLE_BATCHES))
        return {column: [cell for batch in batches for cell in batch.cells[column]] for column in self.columns}

    def title(self, column: str) -> str:
        """What a person calls the column: its label or question, if its name is a code."""
        return self._titles.get(column, column)

    def is_named(self, column: str) -> bool:
        return bool(self._header.names[self.columns.index(column)].strip())

    def column(self, *names: str) -> str | None:
        """The column with the first of `names` as its name or title, whatever the case, spaces and punctuation."""
        for name in names:
            key = name_key(name)
            found = [column for column, keys in self._keys.items() if key in keys]
            if len(found) > 1:
                raise InputError(f"{self.name} has {len(found)} columns named {name!r}: rename all but one")
            found = found or [column for column, title in self._title_keys.items() if key == title]
            if len(found) == 1:
                return found[0]
        return None

    def require(self, names: Sequence[str], option: str | None = None, given: str | None = None) -> str:
        """The column `given` by the user's `option`, or else one of `names`. Rows that lack it are refused."""
        found = self._columns_meant_by(given) if given else list(filter(None, [self.column(*names)]))
        fix = f"name the right one with {option}" if option else "rename the right one"
        if len(found) > 1:
            raise InputError(f"in {self.name}, {given!r} can mean {self.described(found)}: {fix}")
        if not found:
            raise InputError(
                f"{self.name} has no column {given or names[0]!r}, only {self.described(self.columns)}: {fix}"
            )
        self._required.add(found[0])
        return found[0]

    def described(self, columns: Sequence[str]) -> str:
        """The columns for a message, with their titles."""
        titles = {column: f" ({title[:70]!r})" for column, title in self._titles.items() if title not in column}
        shown = [_quoted(column) + titles.get(column, "") for column in columns[:_COLUMNS_SHOWN]]
        return ", ".join(shown) + (f" and {len(columns) - len(shown)} more" if columns[len(shown) :] else "")

    def __iter__(self) -> Iterator[Row]:
        for batch in self.batches(self.columns):
            for number, *cells in zip(batch.numbers, *batch.cells.values(), strict=True):
                yield Row(number, dict(zip(self.columns, cells, strict=True)))

    def batches(self, columns: Sequence[str]) -> Iterator[Batch]:
        """The cells of these columns, for some hundred rows at a time."""
        self.read = self.skipped = 0
        self.refused = []
        getters = {column: itemgetter(self.columns.index(column)) for column in columns}
        for records in chunked(self._records(), _ROWS_AT_ONCE):
            numbers, rows = self._usable(records)
            cells: dict[str, Sequence[str]] = {
                column: self._cleaned(list(map(getter, rows))) for column, getter in getters.items()
            }
            if not all(map(_is_decoded, map("".join, cells.values()))):
                kept = [_is_decoded("".join(row)) for row in zip(*cells.values(), strict=True)]
                for number in compress(numbers, map(not_, kept)):
                    self.refuse(number, "is not in the encoding of the other rows; save all of the file as UTF-8")
                numbers = list(compress(numbers, kept))
                cells = {column: list(compress(values, kept)) for column, values in cells.items()}
            yield Batch(numbers, cells)

    def refuse(self, row: int, cause: str) -> None:
        insort(self.refused, Refusal(row, cause))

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

    def _columns_meant_by(self, given: str) -> list[str]:
        """By the whole name or label; else by a question's code, as in `Q1. Where to?`; else by the beginning."""
        if given in self.columns:
            return [given]
        key = name_key(given)
        names = {column: [column, self.title(column), *self.labels.get(column, ())[:1]] for column in self.columns}
        tests: list[Callable[[str], bool]] = [
            lambda name: name_key(name) == key,
            lambda name: name_key(name.partition(" ")[0]) == key and is_code(given),
            lambda name: name_key(name).startswith(key),
        ]
        for test in tests:
            if found := [column for column in self.columns if any(map(test, names[column]))]:
                return found
        return []

    def _usable(self, records: list[Record]) -> tuple[list[int], list[list[str]]]:
        """The numbers and cells of the rows that are neither empty, nor part of the header, nor refused."""
        numbers, rows = [], []
        header, width, last_header_row = self._header, len(self.columns), self._header.last_row
        names = list(map(as_read, header.names)) if header.row and width > 1 else [""]
        for number, cells in records:
            # One cell is enough to tell that a row is neither empty nor a header, which spares cleaning all of them.
            first = cells[0].strip(_BLANKS) if cells else ""
            if type(cells) is str or not first or first == names[0] or len(cells) != width or number <= last_header_row:
                if not isinstance(cells, str) and not any(map(as_read, cells)) and not self.is_json:
                    continue
                if number <= last_header_row or list(map(as_read, cells)) == names != [""]:
                    self.skipped += number != header.row  # Exports that were joined repeat their header.
                    continue
                if not isinstance(cells, str):
                    cells = self._fitted(cells)
                if isinstance(cells, str):
                    self.read += 1
                    self.refuse(number, cells)
                    continue
            numbers.append(number)
            rows.append(cells)
        self.read += len(rows)
        return numbers, cast(list[list[str]], rows)

    def _cleaned(self, cells: list[str]) -> list[str]:
        joined = " ".join(cells)
        if any(map(joined.__contains__, "\0\r\xa0\ufeff")) or not unicodedata.is_normalized("NFC", joined):
            cells = list(map(as_read, cells))
        else:
            cells = list(map(str.strip, cells))
        if self._has_guards and "'" in joined:
            return [unguard(cell).strip() if cell[:1] == "'" else cell for cell in cells]
        return cells

    def _fitted(self, cells: list[str]) -> list[str] | str:
        width = len(self.columns)
        if any(map(as_read, cells[width:])):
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

        self._records, self.is_json = records, True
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


def _quoted(name: str) -> str:
    """A long name loses its middle, since the parts of one question differ only at the end."""
    return repr(name if len(name) <= 70 else f"{name[:45]}…{name[-24:]}")


def _is_decoded(text: str) -> bool:
    """Bytes that do not fit the file's encoding have become lone surrogates, which no encoding takes."""
    try:
        text.encode("utf-32")
    except UnicodeEncodeError:
        return False
    return True


def _distinct_names(names: list[str], labels: list[str]) -> list[str]:
    """A column without a name is one more choice of the question to its left, if it has a label."""
    columns: dict[str, None] = {}
    question = ""
    for position, name in enumerate(names, start=1):
        name = unguard(as_read(name))
        question = name or question
        if not name:
            label = "".join(labels[position - 1 : position])
            name = f"{question} [{label}]" if label else f"column {position}"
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
