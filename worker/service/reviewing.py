"""Reviews: the queues of answers, and taking decisions back from the web page or from a spreadsheet."""

from collections.abc import Iterator, Mapping
from hashlib import sha256
from itertools import takewhile
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from more_itertools import interleave_longest, unique_everseen
from sqlalchemy import Connection

from db import audiences, locks, queues
from db.answers import AnswerKey, StoredAnswer, question_texts, read_questions, stored_answers
from db.connection import Database
from db.errors import RefusedError
from db.models import DrawnFrom
from db.queues import Unreviewed
from db.reviews import NewReview, delete_review, store_reviews
from db.scorings import StoredScoring, require_active
from db.versions import StoredVersion, choose_segmentation
from textsim import InputError, Segmentation
from worker.files.layout import CONTEST, ID, TEXT
from worker.files.tables import Table, as_read
from worker.offline.names import MilieuNames

Queue = Literal["teach", "campaign", "held"]

COLUMNS = (
    *("contest", "answer_id", "text", "assigned", "best_fit", "margin", "evidence", "milieu", "key"),
    *("confidence", "reason"),
)
EXPECTED = (*COLUMNS, *CONTEST, *ID, *TEXT)


class ToReview(NamedTuple):
    answer: Unreviewed
    question: str | None
    reason: str  # uncertain, random, held, or campaign and its name.
    key: str  # Names the answer and its text in a way that spreadsheets leave alone, unlike ids.

    @property
    def row(self) -> tuple[object, ...]:
        """The values of `COLUMNS`."""
        return (*self.answer[:7], None, self.key, self.answer.confidence, self.reason)


class _Subject(NamedTuple):
    """The answer that a decision is about."""

    segmentation: str | None
    key: AnswerKey
    fingerprint: str | None  # Of the text that the marketer saw.
    drawn_from: DrawnFrom | None = None


def require_contest(connection: Connection, contest: str | None) -> None:
    if contest is not None and not read_questions(connection, [contest]):
        raise RefusedError(f"there is no contest {contest!r}; `milieu export contest_shares` lists them")


def upcoming_answers(database: Database, segmentation: str, contest: str | None, limit: int) -> dict[AnswerKey, str]:
    """The answers that are about to trigger, each with its campaign. This may have to read all answers."""
    with database.reading() as connection:
        rows = audiences.upcoming(connection, segmentation, contest, limit)
    return {(row.contest, row.answer_id): row.campaign for row in rows}


def review_queue(
    database: Database,
    segmentation: str | None,
    contest: str | None,
    queue: Queue,
    limit: int,
    upcoming: Mapping[AnswerKey, str] | None = None,
) -> tuple[list[ToReview], StoredVersion]:
    """The next answers of a queue, and the version whose milieus are to choose from.

    An earlier result of `upcoming_answers` spares the queue `campaign` its slow part.
    """
    with database.reading() as connection:
        scoring = require_active(connection, choose_segmentation(connection, segmentation))
        require_contest(connection, contest)
        if queue == "teach":
            chosen = _uncertain_and_random(connection, scoring, contest, limit)
        elif queue == "held":
            chosen = [(answer, "held") for answer in queues.held(connection, scoring, contest, limit)]
        else:
            if upcoming is None:
                upcoming = upcoming_answers(database, scoring.version.segmentation, contest, limit)
            waiting = queues.unreviewed(connection, scoring, list(upcoming))[:limit]
            chosen = [(answer, f"campaign {upcoming[answer[:2]]}") for answer in waiting]
        questions = question_texts(read_questions(connection))
    population = DrawnFrom.ALL if contest is None or len(questions) == 1 else DrawnFrom.CONTEST
    answers = []
    for answer, reason in chosen:
        parts = ["review", scoring.version.segmentation, answer.contest, answer.answer_id, _fingerprint(answer.text)]
        key = "/".join(quote(part, safe="") for part in ([*parts, population] if reason == "random" else parts))
        answers.append(ToReview(answer, questions.get(answer.contest), reason, key))
    return answers, scoring.version


def _uncertain_and_random(
    connection: Connection, scoring: StoredScoring, contest: str | None, limit: int
) -> list[tuple[Unreviewed, str]]:
    """By turns, so that someone who stops anywhere has reviewed as many of one kind as of the other."""
    drawn = queues.drawn(connection, scoring, contest, limit)
    turns = interleave_longest(queues.least_certain(connection, scoring, contest, limit), drawn)
    chosen = list(unique_everseen(turns, key=lambda answer: answer[:2]))[:limit]
    keys = {answer[:2] for answer in chosen}
    at_random = {answer[:2] for answer in takewhile(lambda answer: answer[:2] in keys, drawn)}
    return [(answer, "random" if answer[:2] in at_random else "uncertain") for answer in chosen]


def review(database: Database, key: str, milieu: str) -> None:
    """Store one decision about an answer from `review_queue`."""
    subject = _read_key(key)
    with database.transaction() as connection:
        version = _locked_version(connection, subject.segmentation)
        name = MilieuNames(Segmentation.model_validate(version.definition)).find(milieu, "the review")
        found = _review_of(subject, name, stored_answers(connection, [subject.key]))
        store_reviews(connection, version.segmentation, [found])


def undo_review(database: Database, key: str, milieu: str) -> None:
    subject = _read_key(key)
    with database.transaction() as connection:
        delete_review(connection, _locked_version(connection, subject.segmentation).segmentation, subject.key, milieu)


def import_reviews(database: Database, table: Table, segmentation: str | None) -> str:
    """Store the milieus that are filled in. Returns what became of the rows."""
    filled = list(_filled_rows(table))
    named = {subject.segmentation or segmentation for _, subject, _ in filled} | ({segmentation} - {None})
    if len(named) > 1:
        raise InputError(f"{table.name} was exported for another segmentation, or for several; import one at a time")
    reviews: dict[AnswerKey, NewReview] = {}
    with database.transaction() as connection:
        version = _locked_version(connection, next(iter(named), None))
        names = MilieuNames(Segmentation.model_validate(version.definition))
        answers = stored_answers(connection, {subject.key for _, subject, _ in filled})
        for row, subject, written in filled:
            milieu = names.find(written, f"{table.name}, row {row}")
            if subject.key in reviews and reviews[subject.key]["milieu"] != milieu:
                raise InputError(f"{table.name}, row {row}: an earlier row gives this answer another milieu; keep one")
            try:
                reviews[subject.key] = _review_of(subject, milieu, answers)
            except InputError as error:
                table.refuse(row, str(error))
        store_reviews(connection, version.segmentation, list(reviews.values()))
    blank = table.read - len(table.refused) - len(reviews)
    return table.summary(outcome=f"{len(reviews):,} reviewed, {blank:,} without a new milieu")


def _locked_version(connection: Connection, segmentation: str | None) -> StoredVersion:
    """The active version. The lock keeps a switch from renaming its milieus before the commit."""
    locks.take(connection, locks.Lock.SEGMENTATIONS)
    return require_active(connection, choose_segmentation(connection, segmentation)).version


def _review_of(subject: _Subject, milieu: str, answers: Mapping[AnswerKey, StoredAnswer]) -> NewReview:
    answer, (contest, answer_id) = answers.get(subject.key), subject.key
    if answer is None or answer.text is None:
        raise InputError(f"the contest {contest[:60]!r} has no answer {answer_id[:60]!r}; it may have been withdrawn")
    if subject.fingerprint not in (None, _fingerprint(answer.text)):
        raise InputError("the answer has been edited since; review its new text")
    return NewReview(
        contest=contest, answer_id=answer_id, revision=answer.revision, milieu=milieu, drawn_from=subject.drawn_from
    )


def _fingerprint(text: str) -> str:
    return sha256(as_read(text).encode()).hexdigest()[:10]


def _read_key(key: str) -> _Subject:
    match [unquote(part) for part in key.split("/")] if "%00" not in key else []:
        case [_, segmentation, contest, answer_id, fingerprint]:
            return _Subject(segmentation, (contest, answer_id), fingerprint)
        case [_, segmentation, contest, answer_id, fingerprint, "all" | "contest" as drawn_from]:
            return _Subject(segmentation, (contest, answer_id), fingerprint, DrawnFrom(drawn_from))
    raise InputError("its key is damaged; leave that column as it was exported")


def _filled_rows(table: Table) -> Iterator[tuple[int, _Subject, str]]:
    """Rows name their answer by `key` or, in a file of the marketer's own, by contest and id."""
    milieu, key, text = table.require(["milieu"]), table.column("key"), table.column(*TEXT)
    contest, answer_id = ("", "") if key else (table.require(CONTEST), table.require(ID))
    for row, cells in table:
        if not cells[milieu]:
            continue
        if key is None:
            fingerprint = _fingerprint(cells[text]) if text else None
            yield row, _Subject(None, (cells[contest], cells[answer_id]), fingerprint), cells[milieu]
            continue
        try:
            yield row, _read_key(cells[key]), cells[milieu]
        except InputError as error:
            table.refuse(row, str(error))
