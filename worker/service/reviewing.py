"""The spreadsheet in which a marketer corrects milieus."""

from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import quote, unquote

from db import locks
from db.answers import AnswerKey, stored_answers
from db.connection import Database
from db.reviews import NewReview, least_certain, store_reviews
from db.scorings import require_active
from db.versions import choose_segmentation
from textsim import InputError, Segmentation
from worker.files.answers import CONTEST, ID, TEXT
from worker.files.tables import Table, as_read
from worker.offline.names import MilieuNames

COLUMNS = ("contest", "answer_id", "text", "assigned", "best_fit", "margin", "evidence", "milieu", "key")
EXPECTED = (*COLUMNS, *CONTEST, *ID, *TEXT)


class _FilledRow(NamedTuple):
    row: int
    segmentation: str | None
    key: AnswerKey
    fingerprint: str | None  # Of the text that the marketer saw.
    milieu: str


def _fingerprint(text: str) -> str:
    return sha256(as_read(text).encode()).hexdigest()[:10]


def review_rows(
    database: Database, segmentation: str | None, contest: str | None, limit: int
) -> tuple[list[tuple[object, ...]], list[str]]:
    """The least certain answers, and the milieus to choose from. `key` repeats the ids, which spreadsheets alter."""
    with database.transaction() as connection:
        version = require_active(connection, choose_segmentation(connection, segmentation)).version
        answers = least_certain(connection, version.segmentation, contest, limit)
    rows = []
    for answer in answers:
        parts = ("review", version.segmentation, answer.contest, answer.answer_id, _fingerprint(answer.text))
        rows.append((*answer, None, "/".join(quote(part, safe="") for part in parts)))
    return rows, version.names


def import_reviews(database: Database, table: Table, segmentation: str | None) -> str:
    """Store the milieus that are filled in. Returns what became of the rows."""
    filled = list(_filled_rows(table))
    named = {each.segmentation or segmentation for each in filled} | ({segmentation} - {None})
    if len(named) > 1:
        raise InputError(f"{table.name} was exported for another segmentation, or for several; import one at a time")
    reviews: dict[AnswerKey, NewReview] = {}
    with database.transaction() as connection:
        locks.take(connection, locks.Lock.SEGMENTATIONS)
        version = require_active(connection, choose_segmentation(connection, next(iter(named), None))).version
        names = MilieuNames(Segmentation.model_validate(version.definition))
        answers = stored_answers(connection, {each.key for each in filled})
        for row, _, key, fingerprint, written in filled:
            milieu, answer = names.find(written, f"{table.name}, row {row}"), answers.get(key)
            if key in reviews and reviews[key]["milieu"] != milieu:
                raise InputError(f"{table.name}, row {row}: an earlier row gives this answer another milieu; keep one")
            if answer is None or answer.text is None:
                table.refuse(row, "names no stored answer; it may have been withdrawn")
            elif fingerprint not in (None, _fingerprint(answer.text)):
                table.refuse(row, "the answer has been edited since; review its new text")
            else:
                reviews[key] = {"contest": key[0], "answer_id": key[1], "revision": answer.revision, "milieu": milieu}
        store_reviews(connection, version.segmentation, list(reviews.values()))
    blank = table.read - len(table.refused) - len(reviews)
    return table.summary(outcome=f"{len(reviews):,} reviewed, {blank:,} without a new milieu")


def _filled_rows(table: Table) -> Iterator[_FilledRow]:
    """Rows name their answer by `key` or, in a file of the marketer's own, by contest and id."""
    milieu, key, text = table.require(["milieu"]), table.column("key"), table.column(*TEXT)
    contest, answer_id = ("", "") if key else (table.require(CONTEST), table.require(ID))
    for row, cells in table:
        if not cells[milieu]:
            continue
        if key is None:
            fingerprint = _fingerprint(cells[text]) if text else None
            yield _FilledRow(row, None, (cells[contest], cells[answer_id]), fingerprint, cells[milieu])
        elif len(parts := [unquote(part) for part in cells[key].split("/")]) == 5:
            yield _FilledRow(row, parts[1], (parts[2], parts[3]), parts[4], cells[milieu])
        else:
            table.refuse(row, "its key is damaged; leave that column as it was exported")
