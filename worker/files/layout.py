"""Which column of a table holds the answers, and which their ids, members, contests and dates."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from operator import sub
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from textsim import InputError
from worker.files.dates import is_placeholder, parse_date
from worker.files.headers import marks_free_text, name_key
from worker.files.kinds import Text, filled, is_code, is_value, is_yes_or_no, text_kind
from worker.files.tables import Table

Names = tuple[str, ...]

# If a file has two of a column's names, the one listed first wins.
TEXT: Names = ("text", "answer", "Antwort", "answer text", "Antworttext", "Freitext")
REMARK: Names = ("response", "réponse", "risposta", "Beitrag", "comment", "Kommentar")  # Unless a question is asked.
ID: Names = ("answer id", "Antwort-ID", "id", "response id", "submission id", "entry id", "respondent id", "Nr")
ID += ("Nummer", "case")
MEMBER: Names = ("member", "member id", "Mitglied", "Mitglied-ID", "Mitglieds-ID", "Mitglieder-ID", "Mitgliedsnummer")
MEMBER += ("Mitgliedsnr", "Mitgliedernummer", "user id", "user", "Benutzer", "Benutzer-ID", "Teilnehmer")
MEMBER += ("Teilnehmer-ID", "participant", "participant id")
CONTEST: Names = ("contest", "contest id", "Wettbewerb", "Wettbewerb-ID", "Gewinnspiel")
QUESTION: Names = ("question", "Frage", "Wettbewerbsfrage")
DATE: Names = ("submitted at", "submitted", "date submitted", "eingereicht am", "eingereicht", "timestamp")
DATE += ("Zeitstempel", "recorded date", "end date", "created at")
ANY_DATE: Names = ("Zeitpunkt", "date", "Datum")  # Unless another column has the date of the submission.
NAMES = (*TEXT, *REMARK, *ID, *MEMBER, *CONTEST, *QUESTION, *DATE, *ANY_DATE)

_is_personal = re.compile(r"name\b|\bnom\b|mail|adress|address|\b(?:wohn)?ort\b|heisst", re.IGNORECASE).search
_is_submission = re.compile("submi|abgeschickt|abgesendet|fertig|complet", re.IGNORECASE).search
_has_time = re.compile(r":|\A4\d{4}[.,]\d{3}").search  # On a clock, or as the fraction of a spreadsheet's day number.
_ZONE_NAME = re.compile(r'\bUTC\b(?![+-])|"timeZone":"Z"|[("]([A-Z][a-z]+/[A-Z]\w+)[)"]')
_DATES_JUDGED = 20
_WORDS_TO_RULE_OUT_CHOICES = 20  # In fewer cells, a list of choices need not repeat itself.


def is_question(title: str) -> bool:
    return "?" in title


def has_usual_name(table: Table, column: str) -> bool:
    return not {name_key(column), name_key(table.title(column))}.isdisjoint(map(name_key, NAMES))


def find_text(table: Table, taken: Sequence[str | None]) -> str:
    """The column with a usual name, or else the only one of free text among those that are not `taken`."""
    if table.column(*TEXT):
        return table.require(TEXT)
    named = table.column(*REMARK)
    candidates = _free_text_columns(table, [column for column in table.columns if column not in taken])
    if named and not any(is_question(table.title(column)) for column in candidates):
        candidates = [named]
    if len(candidates) == 1 and (named or _has_header(table)):
        return table.require((), given=candidates[0])
    if len(candidates) > 1:
        raise InputError(
            f"{table.name} has {len(candidates)} columns of free text, {table.described(candidates)}: "
            "name the one with the answers, or its beginning, with --text-column"
        )
    raise InputError(
        f"{table.name} has no column 'text', and none that clearly holds free text, only "
        f"{table.described(table.columns)}: name the right one with --text-column"
    )


def find_question(table: Table, text_column: str) -> str | None:
    """What the form asked, if the header of the answers says so. A code or a programmer's `body` does not."""
    title = table.title(text_column)
    is_name = has_usual_name(table, text_column) or (title.islower() and " " not in title)
    return None if is_name or is_code(title) or not table.is_named(text_column) else title


def find_questions(table: Table, contest_column: str | None) -> str | None:
    """The column with each row's question. Microsoft Forms also puts `Frage` above the answers to an untitled one."""
    column = table.column(*QUESTION)
    if not column or any(name_key(name) in map(name_key, TEXT) for name in table.columns):
        return column
    cells = set(filled(table.sample[column]))
    contests = len(set(table.sample[contest_column])) if contest_column else 1
    return column if len(cells) <= contests or sum(map(is_question, cells)) > len(cells) / 2 else None


def find_identifiers(table: Table, names: Names) -> str | None:
    """The column with one of `names`, unless it is a question to the members, as `Mitglied?` is."""
    for name in names:
        if column := table.column(name):
            cells = filled(table.sample[column])
            holds_ids = len(set(cells)) > len(cells) / 2 and all(len(cell) > 2 and is_code(cell) for cell in cells)
            is_label = column in table.labels and name_key(column) != name_key(name)
            is_flag = names is MEMBER and len(cells) > 2 and set(cells) == {"0", "1"}  # Contests may be 0 and 1.
            if not (is_flag or is_yes_or_no(cells)) and (holds_ids or not (is_question(column) or is_label)):
                return column
    return None


def find_ids(table: Table) -> str | None:
    """Survey tools that label their columns number the responses in the first, under any name."""
    first = table.columns[0]
    cells = table.sample[first]
    is_numbered = table.labels and all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)
    return find_identifiers(table, ID) or (first if is_numbered else None)


def find_dates(table: Table) -> str | None:
    """The column with a usual name. Else one of timestamps: that of the submission, or the latest."""

    def named(names: Names) -> str | None:
        columns = filter(None, map(table.column, names))
        return next((column for column in columns if not is_question(table.title(column))), None)

    if column := named(DATE):
        return column
    found = {column: times for column in table.columns if (times := _timestamps(table, column))}
    submitted = [column for column in found if _is_submission(column)]
    if not submitted and (column := named(ANY_DATE)):
        return column
    # Columns that few rows fill, such as "last edited", come last.
    return max(
        submitted or found,
        key=lambda column: (len(found[column]), sum(map(datetime.timestamp, found[column]))),
        default=None,
    )


def find_zone(table: Table, date_column: str, zone: tzinfo) -> tzinfo:
    """The zone of a column's dates that name none: the one in its header, or UTC if other timestamps say so.

    KoboToolbox writes the submission in UTC without saying so, seconds after an `end` that has its offset.
    """
    if named := _ZONE_NAME.search(" ".join([date_column, *table.labels.get(date_column, ())]).replace("\\", "")):
        with suppress(ZoneInfoNotFoundError):
            return ZoneInfo(named[1] or "UTC")
    zoned = [
        cells
        for column, cells in table.sample.items()
        if column != date_column and cells and re.fullmatch(r"\d.*:.*[+-]\d\d:?\d\d", cells[0])
    ]

    def nearest(zone: tzinfo) -> float:
        own = _instants(table.sample[date_column], zone)
        pairs = (pair for cells in zoned for pair in zip(own, _instants(cells, zone), strict=True))
        return min((abs(sub(*pair).total_seconds()) for pair in pairs if all(pair)), default=0)

    return UTC if zoned and nearest(UTC) < min(nearest(zone), 300) else zone


def _instants(cells: Sequence[str], zone: tzinfo) -> list[datetime | None]:
    return [
        parse_date(cell, zone, lambda: "day-first") or parse_date(cell, zone, lambda: "month-first")
        for cell in cells[:_DATES_JUDGED]
    ]


def _timestamps(table: Table, column: str) -> list[datetime]:
    """The first dates of a column that the survey tool filled. Birthdays have no time of day."""
    cells = filled(table.sample[column])[:_DATES_JUDGED]
    # The header of the submission vouches for any form of date but whole numbers, which may be its ids.
    is_submission = _is_submission(column) and not all(map(str.isdecimal, cells))
    if is_question(table.title(column)) or not all(
        is_value(cell) and (is_submission or _has_time(cell)) for cell in cells
    ):
        return []
    moments = [moment for moment in _instants(cells, UTC) if moment and not is_placeholder(moment)]
    has_times = is_submission or any(moment.hour or moment.minute for moment in moments)
    return moments if has_times else []


def _free_text_columns(table: Table, columns: list[str]) -> list[str]:
    """The columns that could hold the answers: prose if there is any, else single words."""
    sample = table.sample
    marked = [column for column in columns if any(map(marks_free_text, table.labels.get(column, ())))]
    if len(marked) == 1 and not any(map(is_value, sample[marked[0]][:1])):
        return marked
    # A choice that is ticked repeats its label.
    elsewhere = Counter(cell for column in sample for cell in (*set(sample[column]), *table.labels.get(column, ())))
    kinds = {column: text_kind(sample[column], elsewhere) for column in marked or columns}
    prose = [column for column, kind in kinds.items() if kind is Text.PROSE and not _is_about_person(table, column)]
    words = [column for column, kind in kinds.items() if kind is Text.WORDS and not _is_personal(table.title(column))]
    # Remarks that few members make are not clearly the answers, beside a word that most of them gave.
    most = max((len(filled(sample[column])) for column in prose), default=0)
    rivals = [column for column in words if len(filled(sample[column])) > 2 * most]
    if not prose and not marked and len(rivals) == 1:
        # A few single words may be choices or language codes, so they need to answer the form's only question.
        asked = [
            column for column in columns if is_question(table.title(column)) and not _is_about_person(table, column)
        ]
        if len(filled(sample[rivals[0]])) < _WORDS_TO_RULE_OUT_CHOICES and asked != rivals:
            return []
    return [column for column in columns if column in prose or column in rivals]


def _is_about_person(table: Table, column: str) -> bool:
    """Whether a short header asks for a name or an address. A longer one may ask for the name of a film."""
    title = table.title(column)
    return len(title.split()) <= 4 and bool(_is_personal(title))


def _has_header(table: Table) -> bool:
    """Whether the first row is surely no answer, which would be lost if it were taken for the header."""
    if table.is_json or table.labels:
        return True
    above_values = [name for name, cells in table.sample.items() if cells and is_value(cells[0])]
    asks = any(is_question(name) or _is_about_person(table, name) for name in table.columns)
    return bool(asks or above_values or table.column(*NAMES)) and not any(map(is_value, above_values))
