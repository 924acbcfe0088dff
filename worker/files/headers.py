"""Finding a table's header among titles and export details, and the extra header rows of survey tools."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from worker.files.source import Record

Head = list[tuple[int, list[str]]]

_HEAD_ROWS = 40
_LONGEST_NAME = 500
_SURVEY_COLUMNS = ("startdate", "respondentid", "responseid")
_QUALTRICS_MARK = '{"ImportId"'
_OPEN_ENDED = ("openendedresponse", "offeneantwort", "antwortmitoffenemende")


class Header(NamedTuple):
    names: list[str]
    row: int
    known: int = 0
    """How many of the names were expected."""
    below: Sequence[tuple[int, list[str]]] = ()
    """Further header rows."""

    @property
    def last_row(self) -> int:
        return self.below[-1][0] if self.below else self.row

    @property
    def rank(self) -> tuple[int, int, int]:
        return self.known, _filled(self.names), -self.row


def name_key(name: str) -> str:
    """A name without case, spaces or punctuation, so that ` Member ID ` equals `member_id`."""
    key = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name[:_LONGEST_NAME]).casefold()))
    return key or name.strip()


def read_head(records: Iterable[Record]) -> Head:
    rows = ((number, cells) for number, cells in records if not isinstance(cells, str) and _filled(cells))
    return list(islice(rows, _HEAD_ROWS))


def find_header(head: Head, expected: Collection[str]) -> Header:
    """The row with the most `expected` name keys; without any, the first that is as wide as the table."""
    width = usual_width(head)
    headers: list[Header] = []
    for number, cells in head:
        known = len({name_key(cell) for cell in cells}.intersection(expected))
        # In a wide table, one expected word may be the title "Gewinnspiel", or an answer that reads "Text".
        if known == 1 and width > 1:
            is_title = len(cells) > 1 and not _filled(cells[1:])
            is_answer = any(_filled(above.names) >= len(cells) > 2 for above in headers)
            known = 0 if is_title or is_answer else 1
        headers.append(Header(cells, number, known))
    header = max(headers, key=lambda header: header.rank)
    if not header.known:
        header = next(header for header in headers if _filled(header.names) >= width)
    following = [row for row in head if row[0] > header.row]
    return header._replace(below=_survey_rows(header.names, following[:2]))


def usual_width(head: Head) -> int:
    return Counter(_filled(cells) for _, cells in reversed(head)).most_common(1)[0][0]


def is_free_text(cell: str) -> bool:
    """Whether a survey tool's extra header cell marks its column as typed text."""
    return name_key(cell) in _OPEN_ENDED or (cell.startswith(_QUALTRICS_MARK) and '_TEXT"' in cell)


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _survey_rows(names: list[str], following: Head) -> Head:
    for index, (_, cells) in enumerate(following):
        if any(cell.startswith(_QUALTRICS_MARK) for cell in cells):
            return following[: index + 1]
    if not following or len(names) < 2:
        return []
    keys = [name_key(cell) for cell in following[0][1]]
    if any(key in _OPEN_ENDED for key in keys):
        return following[:1]
    if any(key[:1].isdigit() for key in keys):
        return []
    repeats_a_name = any(
        key in _SURVEY_COLUMNS and key == name_key(name) for key, name in zip(keys, names, strict=False)
    )
    first = name_key(names[0])
    lacks_id_or_date = first in _SURVEY_COLUMNS and (first == "startdate" or not keys[0])
    return following[:1] if repeats_a_name or lacks_id_or_date else []
