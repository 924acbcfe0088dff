"""A file of contest answers: each row checked, with its date and an id."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from datetime import datetime
from hashlib import blake2b
from itertools import chain, compress
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from textsim import InputError
from textsim.limits import MAX_ANSWER_CHARACTERS, MAX_ID_CHARACTERS
from worker.files import layout
from worker.files.dates import DateOrder, configured_zone, is_placeholder, parse_date, settle_order
from worker.files.kinds import MISSING_VALUES, is_value
from worker.files.tables import Batch, InputFormat, Refusal, Table
from worker.progress import counted, note

_NO_DATE = MISSING_VALUES | {"0000-00-00", "0000-00-00 00:00:00"}
_FORMULA_ERRORS = frozenset(("#NAME?", "#VALUE!", "#WERT!", "#REF!", "#BEZUG!"))
_TOTALS = frozenset(("Total", "Summe", "Gesamt", "Ergebnis", "Gesamtergebnis"))
_DATE_FIX = "write it as 2027-01-31 14:30, or give --date-column ''"
_rounded_by_spreadsheet = re.compile(r"\d(?:[.,]\d+)?E\+[1-9]\d").fullmatch

Causes = dict[int, str]  # Why rows are refused, by their position in a batch.


class AnswerRow(NamedTuple):
    row: int
    answer_id: str
    text: str
    member: str | None
    contest: str | None
    question: str | None
    submitted_at: datetime | None
    cells: dict[str, str]


class AnswerBatch(NamedTuple):
    """The fields of `AnswerRow` as columns."""

    rows: Sequence[int]
    answer_ids: Sequence[str]
    texts: Sequence[str]
    members: Sequence[str | None]
    contests: Sequence[str | None]
    questions: Sequence[str | None]
    dates: Sequence[datetime | None]
    cells: dict[str, Sequence[str]]

    @classmethod
    def joined(cls, parts: Sequence["AnswerBatch"]) -> "AnswerBatch":
        columns: list[Any] = [list(chain(*pieces)) for pieces in zip(*(part[:-1] for part in parts), strict=True)]
        columns.append({name: list(chain(*(part.cells[name] for part in parts))) for name in parts[0].cells})
        return cls(*columns)

    def row(self, place: int) -> AnswerRow:
        """Without its cells."""
        return AnswerRow._make([*map(itemgetter(place), self[:-1]), {}])

    def only(self, kept: Sequence[object]) -> "AnswerBatch":
        """The rows for which `kept` is true."""
        columns: list[Any] = [list(compress(column, kept)) for column in self[:-1]]
        columns.append({name: list(compress(cells, kept)) for name, cells in self.cells.items()})
        return AnswerBatch(*columns)


class AnswerFile:
    """The answers of a table. They are streamed, and can be iterated more than once.

    A column that is not named is found by its name or its content; the name "" says that there is none.
    `expect` lists further columns that the caller will look for. `question` is what the header of the answers asks.

    Answers that will be stored need `strict`. It refuses a row whose date cannot be read, or that gives an earlier
    row's id to another text with no date to say which is the later one. Otherwise such a row is kept.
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
        expect: Sequence[str] = (),
        strict: bool = False,
    ) -> None:
        given = filter(None, (text_column, id_column, member_column, contest_column, date_column))
        self.table = table = Table(path, (*given, *expect, *layout.NAMES), input_format=input_format, sheet=sheet)
        self.name, self.columns = table.name, table.columns
        self.column, self.require, self.refuse = table.column, table.require, table.refuse

        def chosen(option: str, given: str) -> str | None:
            return table.require((), option, given) if given else None

        text = chosen("--text-column", text_column or "")
        contests = (
            layout.find_identifiers(table, layout.CONTEST)
            if contest_column is None
            else chosen("--contest-column", contest_column)
        )
        found = (
            layout.find_ids(table) if id_column is None else chosen("--id-column", id_column),
            layout.find_identifiers(table, layout.MEMBER)
            if member_column is None
            else chosen("--member-column", member_column),
            contests,
            layout.find_dates(table) if date_column is None else chosen("--date-column", date_column),
            layout.find_questions(table, contests),
        )
        self.text_column = text or self._find_text([*found, *map(table.column, expect)])
        self.id_column, self.member_column, self.contest_column, self.date_column, self.question_column = (
            column if option or column != self.text_column else None
            for column, option in zip(found, (id_column, member_column, contest_column, date_column, None), strict=True)
        )
        self.has_ids = self.id_column is not None
        self.question = layout.find_question(table, self.text_column)
        self.undated: list[str] = []  # For each row that was kept without its date, why that cannot be read.

        self._guesses = [
            f"the {role} from {table.described([column])}"
            for role, column, option in (
                ("answers", self.text_column, text_column),
                ("dates", self.date_column, date_column),
            )
            if column and not option and not layout.has_usual_name(table, column)
        ]
        self._may_have_missed_members = self.member_column is None and member_column is None
        self._zone = (
            layout.find_zone(table, self.date_column or "", configured_zone(timezone))
            if self.date_column
            else configured_zone(timezone)
        )
        self._date_order: DateOrder | InputError | None = date_order
        self._strict = strict

    @property
    def read(self) -> int:
        return self.table.read

    @property
    def refused(self) -> list[Refusal]:
        return self.table.refused

    @property
    def other_columns(self) -> list[str]:
        """The columns that are no field of an answer."""
        used = (self.text_column, self.id_column, self.member_column, self.contest_column, self.date_column)
        return [column for column in self.columns if column not in used]

    def summary(self, verb: str = "used", *, outcome: str | None = None) -> str:
        """What became of the rows, which columns were guessed, and whether another might hold the members."""
        lines = [self.table.summary(verb, outcome=outcome), *self._remarks()]
        others = [column for column in self.other_columns if column != self.question_column]
        if self._may_have_missed_members and others:
            lines.append(
                f"no member column; if it is one of {self.table.described(others[:8])}, name it with --member-column"
            )
        return "\n  ".join(lines)

    def note_losses(self, verb: str = "used") -> None:
        """After a pass, say what was left out or guessed, if anything. That no row was usable is an error."""
        self.table.note_losses(verb)
        for remark in self._remarks():
            note(f"{self.name}: {remark}")

    def __iter__(self) -> Iterator[AnswerRow]:
        for batch in self.batches(self.columns):
            cells = (dict(zip(batch.cells, row, strict=True)) for row in zip(*batch.cells.values(), strict=True))
            yield from map(AnswerRow._make, zip(*batch[:-1], cells, strict=True))

    def batches(self, further: Sequence[str] = ()) -> Iterator[AnswerBatch]:
        """The answers by columns, which is several times faster. `cells` has the `further` columns."""
        unused = set(self.other_columns) - {self.question_column, *further}
        self.undated = []
        # Keyed by hashes, since the texts of a million rows would take too much memory.
        repeats: Counter[int] = Counter()
        text_of_id: dict[int, int] = {}
        for rows in self.table.batches([column for column in self.columns if column not in unused]):
            causes: Causes = {}
            batch = self._without(self._answers(rows, further, causes), causes)
            if not MISSING_VALUES.isdisjoint(batch.answer_ids):
                batch = batch._replace(answer_ids=list(_with_derived_ids(batch, repeats)))
            yield self._without(batch, _reused_ids(batch, text_of_id)) if self._strict and self.has_ids else batch

    def _answers(self, batch: Batch, further: Sequence[str], causes: Causes) -> AnswerBatch:
        def cells(column: str | None) -> Sequence[str]:
            return batch.cells[column] if column else [""] * len(batch.numbers)

        texts = cells(self.text_column)
        _check_length(texts, "answer", MAX_ANSWER_CHARACTERS, causes)
        for place in compress(range(len(texts)), map(_FORMULA_ERRORS.__contains__, texts)):
            causes[place] = (
                f"a spreadsheet took the answer for a formula and left {texts[place]}; use the original export"
            )
        for labels in map(cells, (self.id_column, self.member_column, self.contest_column, self.date_column)):
            for place in compress(range(len(texts)), map(_TOTALS.__contains__, labels)):
                if not texts[place] or is_value(texts[place]):
                    causes[place] = f"is a row of totals, {labels[place]!r}, and no answer"
        answer_ids = _without_decimals(_checked_ids(cells(self.id_column), "id", causes))
        members = _without_decimals(_checked_ids(cells(self.member_column), "member", causes))
        return AnswerBatch(
            batch.numbers,
            answer_ids,
            texts,
            [None if member in MISSING_VALUES else member for member in members],
            [contest or None for contest in _checked_ids(cells(self.contest_column), "contest", causes)],
            [question or None for question in cells(self.question_column)],
            self._dates(cells(self.date_column), batch.numbers, causes),
            {column: batch.cells[column] for column in further},
        )

    def _dates(self, cells: Sequence[str], rows: Sequence[int], causes: Causes) -> list[datetime | None]:
        dates: list[datetime | None] = [None] * len(cells)
        for place, cell in enumerate(cells):
            if cell in _NO_DATE:
                continue
            try:
                date = parse_date(cell, self._zone, self._settled_order)
            except InputError as error:
                if self._strict:
                    raise
                self.undated.append(str(error).removeprefix(f"{self.name}: "))
                continue
            if date is None:
                cause = f"{cell[:40]!r} in the column {self.date_column!r} is not a date; {_DATE_FIX}"
                if self._strict:
                    causes.setdefault(place, cause)
                else:
                    self.undated.append(f"row {rows[place]}: {cause}")
            elif not is_placeholder(date):
                dates[place] = date
        return dates

    def _without(self, batch: AnswerBatch, causes: Causes) -> AnswerBatch:
        for place, cause in causes.items():
            self.refuse(batch.rows[place], cause)
        return batch.only([place not in causes for place in range(len(batch.rows))]) if causes else batch

    def _remarks(self) -> list[str]:
        remarks = [f"took {' and '.join(self._guesses)}"] if self._guesses else []
        if self.undated:
            remarks.append(f"{counted(len(self.undated), 'answer')} kept without a date; {self.undated[0]}")
        return remarks

    def _find_text(self, taken: Sequence[str | None]) -> str:
        try:
            return layout.find_text(self.table, taken)
        except InputError as error:
            if not self.table.may_be_lines:
                raise
            raise InputError(f"{error}, or give --input-format lines if there is no header") from None

    def _settled_order(self) -> DateOrder:
        """Reads the whole column, so the outcome is remembered even if it is an error."""
        if self._date_order is None:
            column = self.date_column or ""
            batches = copy(self.table).batches([column])
            dates = (pair for batch in batches for pair in zip(batch.numbers, batch.cells[column], strict=True))
            try:
                self._date_order = settle_order(dates, self.name)
            except InputError as error:
                self._date_order = error
        if isinstance(self._date_order, InputError):
            raise self._date_order.with_traceback(None)
        return self._date_order


def _check_length(cells: Sequence[str], kind: str, limit: int, causes: Causes) -> None:
    if max(map(len, cells), default=0) > limit:
        cause = f"the {kind} is longer than {limit:,} characters"
        causes |= {place: cause for place, cell in enumerate(cells) if len(cell) > limit}


def _checked_ids(cells: Sequence[str], kind: str, causes: Causes) -> Sequence[str]:
    _check_length(cells, kind, MAX_ID_CHARACTERS, causes)
    if "E+" in "".join(cells):
        for place, cell in enumerate(cells):
            if _rounded_by_spreadsheet(cell):
                causes.setdefault(place, f"a spreadsheet has rounded the {kind} to {cell}; use the original export")
    return cells


def _without_decimals(cells: Sequence[str]) -> Sequence[str]:
    """pandas writes 81 as 81.0 as soon as one cell of the column is empty."""
    if ".0" not in "".join(cells):
        return cells
    return [cell[:-2] if cell.endswith(".0") and cell[:-2].isdecimal() else cell for cell in cells]


def _with_derived_ids(batch: AnswerBatch, repeats: Counter[int]) -> Iterator[str]:
    for answer_id, contest, member, text in zip(
        batch.answer_ids, batch.contests, batch.members, batch.texts, strict=True
    ):
        if answer_id in MISSING_VALUES:
            key = hash((contest, member, text))
            repeats[key] = count = repeats.get(key, 0) + 1
            answer_id = derive_id(member or "", text, count)
        yield answer_id


def _reused_ids(batch: AnswerBatch, text_of_id: dict[int, int]) -> Causes:
    keys = map(hash, zip(batch.contests, batch.answer_ids, batch.dates, strict=True))
    texts = list(map(hash, zip(batch.texts, batch.members, strict=True)))
    earlier = list(map(text_of_id.setdefault, keys, texts))
    if earlier == texts:
        return {}
    places = (place for place, text in enumerate(texts) if earlier[place] != text)
    return {place: f"an earlier row has the id {batch.answer_ids[place]!r} too; give each its own" for place in places}


def derive_id(member: str, text: str, repeat: int) -> str:
    """An id that an answer keeps in a longer or re-sorted export. Stored answers depend on it: never change it."""
    digest = blake2b(f"{member}\0{text}".encode(), digest_size=8).hexdigest()
    return f"h{digest}" if repeat == 1 else f"h{digest}-{repeat}"
