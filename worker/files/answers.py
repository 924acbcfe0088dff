"""A file of contest answers: which column is which, and an id for each answer."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from copy import copy
from datetime import datetime
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from textsim import InputError
from textsim.limits import MAX_ANSWER_CHARACTERS, MAX_ID_CHARACTERS
from worker.files.dates import DateOrder, configured_zone, parse_date, settle_order
from worker.files.tables import InputFormat, Refusal, Row, Table

Names = tuple[str, ...]

# If a file has two of a column's names, the one listed first wins.
TEXT: Names = ("text", "answer", "Antwort", "answer text", "Antworttext", "Freitext", "response", "réponse", "risposta")
TEXT += ("Beitrag", "comment", "Kommentar")
ID = ("answer id", "Antwort-ID", "id", "response id", "submission id", "entry id", "respondent id", "Nr", "Nummer")
MEMBER: Names = ("member", "member id", "Mitglied", "Mitglied-ID", "Mitglieds-ID", "Mitglieder-ID", "Mitgliedsnummer")
MEMBER += ("Mitgliedsnr", "Mitgliedernummer", "user id", "user", "Benutzer", "Benutzer-ID", "Teilnehmer")
MEMBER += ("Teilnehmer-ID", "participant", "participant id")
CONTEST = ("contest", "contest id", "Wettbewerb", "Wettbewerb-ID", "Gewinnspiel")
QUESTION = ("question", "Frage", "Wettbewerbsfrage")
DATE: Names = (
    "submitted at",
    "submitted",
    "date submitted",
    "eingereicht am",
    "eingereicht",
    "timestamp",
    "Zeitstempel",
)
DATE += ("recorded date", "end date", "created at", "Zeitpunkt", "date", "Datum")

_MISSING_VALUES = frozenset(("", "-", "NULL", "null", "\\N", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "None"))
_FORMULA_ERRORS = frozenset(("#NAME?", "#VALUE!", "#WERT!", "#REF!", "#BEZUG!"))
_DATE_FIX = "write it as 2027-01-31 14:30, or give --date-column ''"
_rounded_by_spreadsheet = re.compile(r"\d(?:[.,]\d+)?E\+[1-9]\d").fullmatch


class AnswerRow(NamedTuple):
    row: int
    answer_id: str
    text: str
    member: str | None
    contest: str | None
    question: str | None
    submitted_at: datetime | None
    cells: dict[str, str]


class AnswerFile:
    """The answers of a table. They are streamed, and can be iterated more than once.

    A column that is not named is found by its usual names; the name "" says that there is none.
    `expect` lists further columns that the caller will look for. With `unique_ids`, a row is refused if it
    gives an earlier row's id to another text and no date says which is the later one.
    """

    def __init__(
        self,
        path: Path | str,
        text_column: str | None = None,
        id_column: str | None = None,
        member_column: str | None = None,
        contest_column: str | None = None,
        date_column: str | None = None,
        *,
        date_order: DateOrder | None = None,
        timezone: str | None = None,
        input_format: InputFormat | None = None,
        sheet: str | None = None,
        expect: Iterable[str] = (),
        unique_ids: bool = False,
    ) -> None:
        given = filter(None, (text_column, id_column, member_column, contest_column, date_column))
        names = (*given, *expect, *TEXT, *ID, *MEMBER, *CONTEST, *QUESTION, *DATE)
        self.table = table = Table(path, names, input_format=input_format, sheet=sheet)
        self.name, self.columns = table.name, table.columns
        self.column, self.require, self.refuse = table.column, table.require, table.refuse
        self.note_losses = table.note_losses

        self.text_column = self._find_text(text_column)
        self.id_column = self._find(ID, "--id-column", id_column)
        self.member_column = self._find(MEMBER, "--member-column", member_column)
        self.contest_column = self._find(CONTEST, "--contest-column", contest_column)
        self.date_column = self._find(DATE, "--date-column", date_column)
        self.question_column = self._find(QUESTION, "", None)
        self.has_ids = self.id_column is not None
        self._may_have_missed_members = self.member_column is None and member_column is None
        self._zone = configured_zone(timezone)
        self._date_order = date_order
        self._unique_ids = unique_ids

    @property
    def read(self) -> int:
        return self.table.read

    @property
    def refused(self) -> list[Refusal]:
        return self.table.refused

    def summary(self, verb: str = "used", *, outcome: str | None = None) -> str:
        """What became of the rows, and whether a column that was passed over might hold the members."""
        summary = self.table.summary(verb, outcome=outcome)
        used = (self.text_column, self.id_column, self.contest_column, self.date_column, self.question_column)
        others = [repr(column[:40]) for column in self.columns if column not in used]
        if self._may_have_missed_members and others:
            summary += f"\n  no member column; if it is one of {', '.join(others[:8])}, name it with --member-column"
        return summary

    def __iter__(self) -> Iterator[AnswerRow]:
        # Keyed by hashes, since the texts of a million rows would take too much memory.
        repeats: Counter[int] = Counter()
        text_of_id: dict[int, int] = {}
        for row in self.table:
            answer = self._answer(row, repeats)
            if isinstance(answer, str):
                self.refuse(row.number, answer)
                continue
            if self._unique_ids and self.has_ids:
                text = hash((answer.text, answer.member))
                if text_of_id.setdefault(hash((answer.contest, answer.answer_id, answer.submitted_at)), text) != text:
                    self.refuse(row.number, f"an earlier row has the id {answer.answer_id!r} too; give each its own")
                    continue
            yield answer

    def _answer(self, row: Row, repeats: Counter[int]) -> AnswerRow | str:
        """The row's answer, or why it has none."""
        cells = row.cells
        text = cells[self.text_column]
        if len(text) > MAX_ANSWER_CHARACTERS:
            return f"the answer is longer than {MAX_ANSWER_CHARACTERS:,} characters"
        if text in _FORMULA_ERRORS:
            return f"a spreadsheet took the answer for a formula and left {text}; use the original export"
        answer_id = _without_decimal(cells[self.id_column]) if self.id_column else ""
        member = _without_decimal(cells[self.member_column]) if self.member_column else ""
        contest = cells[self.contest_column] if self.contest_column else ""
        for kind, value in (("id", answer_id), ("member", member), ("contest", contest)):
            if len(value) > MAX_ID_CHARACTERS:
                return f"the {kind} is longer than {MAX_ID_CHARACTERS} characters"
            if "E+" in value and _rounded_by_spreadsheet(value):
                return f"a spreadsheet has rounded the {kind} to {value}; use the original export"
        submitted_at = None
        if self.date_column and (date := cells[self.date_column]) not in _MISSING_VALUES:
            submitted_at = parse_date(date, self._zone, self._settled_order)
            if submitted_at is None:
                return f"{date[:40]!r} in the column {self.date_column!r} is not a date; {_DATE_FIX}"
        if member in _MISSING_VALUES:
            member = ""
        if answer_id in _MISSING_VALUES:
            key = hash((contest, member, text))
            repeats[key] += 1
            answer_id = derive_id(member, text, repeats[key])
        question = cells[self.question_column] if self.question_column else ""
        return AnswerRow(
            row.number, answer_id, text, member or None, contest or None, question or None, submitted_at, cells
        )

    def _find_text(self, given: str | None) -> str:
        typed = self.table.free_text_columns()
        if not given and len(typed) == 1 and not self.column(*TEXT):
            given = typed[0]
        try:
            return self.require(TEXT, "--text-column", given)
        except InputError as error:
            if not self.table.may_be_lines:
                raise
            raise InputError(f"{error}, or give --input-format lines if there is no header") from None

    def _find(self, names: Names, option: str, given: str | None) -> str | None:
        if given:
            return self.require(names, option, given)
        column = self.column(*names) if given is None else None
        return None if column == self.text_column else column

    def _settled_order(self) -> DateOrder:
        if self._date_order is None:
            assert self.date_column
            dates = ((row.number, row.cells[self.date_column]) for row in copy(self.table))
            self._date_order = settle_order(dates, self.name)
        return self._date_order


def _without_decimal(identifier: str) -> str:
    """pandas writes 81 as 81.0 as soon as one cell of the column is empty."""
    return identifier[:-2] if identifier.endswith(".0") and identifier[:-2].isdecimal() else identifier


def derive_id(member: str, text: str, repeat: int) -> str:
    """An id that an answer keeps in a longer or re-sorted export. Stored answers depend on it: never change it."""
    digest = blake2b(f"{member}\0{text}".encode(), digest_size=8).hexdigest()
    return f"h{digest}" if repeat == 1 else f"h{digest}-{repeat}"
