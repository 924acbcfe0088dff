"""Finding a table's header among titles and export details, and the rows of labels that survey tools put below it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

from worker.files.kinds import MISSING_VALUES, is_value
from worker.files.source import Record

Head = list[tuple[int, list[str]]]

_HEAD_ROWS = 40
_LONGEST_NAME = 500
_SURVEY_COLUMNS = ("startdate", "respondentid", "responseid")
_QUALTRICS_MARK = '{"ImportId"'
_OPEN_ENDED = ("openendedresponse", "offeneantwort", "antwortmitoffenemende")
_is_question_code = re.compile(r"[A-Za-z_]{1,3}\d[\w\[\].#]*").fullmatch


class Header(NamedTuple):
    names: list[str]
    row: int
    known: int = 0
    """How many of the names were expected."""
    below: Sequence[tuple[int, list[str]]] = ()
    """Rows of labels."""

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
    """The row with the most `expected` name keys; without any, the first that is as wide as the table.

    If that row turns out to be data or labels, the header is above it.
    """
    width = usual_width(head)
    headers: list[Header] = []
    for number, cells in head:
        known = len({name_key(cell) for cell in cells}.intersection(expected))
        # In a wide table, one expected word may be the title "Gewinnspiel", or an answer that reads "Text".
        if known == 1 and width > 1:
            is_title = len(cells) > 1 and not _filled(cells[1:])
            is_answer = any(_filled(above.names) >= len(cells) > 2 for above in headers)
            known = 0 if is_title or is_answer else 1
        if is_value(cells[0]) and any(_filled(above.names) > len(cells) / 2 for above in headers):
            known = 0
        headers.append(Header(cells, number, known))
    best = max(headers, key=lambda header: header.rank)
    place = headers.index(best)
    if not best.known:
        place = next(place for place, header in enumerate(headers) if _filled(header.names) >= width)
        while place and is_value(head[place][1][0]) and _filled(head[place - 1][1]) > 1:
            place -= 1
    for top in range(max(place - 2, 0), place):
        names, labels = head[top][1], _label_rows(head[top][1], head[top + 1 :])
        # A row that only names groups of columns has more gaps than the header below it, and fills none of its gaps.
        pairs = zip(names, head[top + 1][1], strict=False)
        is_whole = _filled(names) >= _filled(head[top + 1][1]) or any(
            name.strip() and not cell.strip() for name, cell in pairs
        )
        if top + len(labels) >= place and is_whole and _filled(names) > 1:
            return headers[top]._replace(known=best.known, below=labels)
    return headers[place]._replace(below=_label_rows(head[place][1], head[place + 1 :]))


def find_titles(columns: Sequence[str], labels: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """What people call the columns that have a code for a name: its label, or the rest of `Q1. Where to?`."""
    first = {column: cells[0] for column, cells in labels.items() if cells[0][:1] not in ("", "{")}
    if first and (len(first) == len(columns) or any(map(_is_question_code, columns))):  # Else they label choices.
        return first
    parts = {column: column.split(" ", 1) for column in columns if " " in column}
    all_coded = len(parts) == len(columns) > 1 and all(code.endswith(".") for code, _ in parts.values())
    return {
        column: rest.lstrip()
        for column, (code, rest) in parts.items()
        if all_coded or _is_question_code(code.rstrip(":"))
    }


def usual_width(head: Head) -> int:
    return Counter(_filled(cells) for _, cells in reversed(head)).most_common(1)[0][0]


def marks_free_text(label: str) -> bool:
    """Whether a survey tool's label says that its column is typed text."""
    return name_key(label) in _OPEN_ENDED or (label.startswith(_QUALTRICS_MARK) and '_TEXT"' in label)


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _label_rows(names: list[str], following: Head) -> Head:
    """Those of the rows that follow a header which continue it."""
    for index, (_, cells) in enumerate(following[:2]):
        if any(cell.startswith(_QUALTRICS_MARK) for cell in cells):
            return following[: index + 1]
    if following and len(names) > 1:
        rows = [[cell.strip() for cell in cells] for _, cells in following]
        if _is_labels([name.strip() for name in names], list(zip_longest(*rows, fillvalue=""))):
            return following[:1]
    return []


def _is_labels(names: list[str], columns: list[tuple[str, ...]]) -> bool:
    """Whether the first cells of the columns are labels: they lack the ids and dates that every later row has.

    One odd cell is not enough, since an answer that is taken for a label is lost.
    """
    row = [column[0] for column in columns]
    keys = [name_key(cell) for cell in row]
    if any(key in _OPEN_ENDED for key in keys):
        return True
    numeric = [column[0] for column in columns if column[1:] and all(map(is_value, column[1:]))]
    labels = {cell for cell in numeric if not is_value(cell)} - MISSING_VALUES
    if len(labels) >= max(3, len(numeric) / 2) or ("response" in keys and "" in numeric):
        return True
    if sum("?" in cell and " " in cell for cell in set(row)) >= 3 and "?" not in "".join(names):
        return not any(map(is_value, numeric))
    if not row[0]:  # SurveyMonkey labels only the questions.
        starts_numeric = all(map(is_value, columns[0][1:]))
        return starts_numeric and (name_key(names[0]) in _SURVEY_COLUMNS or numeric.count("") >= 3)
    if (
        is_value(row[0])
        or any(map(is_value, numeric))
        or any(cell in column[1:] for cell, column in zip(row, columns, strict=True) if cell)
    ):
        return False
    if any(key in _SURVEY_COLUMNS and key == name_key(name) for key, name in zip(keys, names, strict=False)):
        return True
    return any(map(_is_question_code, names)) and (row[0] in labels or name_key(names[0]) in _SURVEY_COLUMNS)
