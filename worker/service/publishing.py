"""Putting a file's answers, or refused messages, on the queue."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from more_itertools import chunked

from db import rejects
from db.answers import AnswerKey, StoredAnswer, question_texts, read_questions, stored_answers
from tasks.queue.messages import RETRY_OF, MessageError, check_id, parse_answer
from tasks.service import Service
from textsim import InputError
from worker.files.answers import AnswerFile, AnswerRow
from worker.files.tables import as_read
from worker.progress import counted, track

ROWS_AT_ONCE = 2000


@dataclass(frozen=True, kw_only=True)
class Publication:
    """How to publish a file. `contest` and `question` serve the rows that have none."""

    contest: str | None = None
    question: str | None = None
    replace: bool = False
    live: bool = False


@dataclass
class _Comparison:
    """Row numbers, by how the row relates to what the service has."""

    known: set[int] = field(default_factory=set)
    withdrawn: set[int] = field(default_factory=set)
    differing: set[int] = field(default_factory=set)


def publish(service: Service, file: AnswerFile, how: Publication) -> str:
    """Publish all usable rows, or none if they clash with stored answers. Returns what became of them."""
    if how.contest is None and file.contest_column is None:
        raise InputError(f"{file.name} has no contest column; name the contest with --contest")
    if how.contest is not None:
        check_id("--contest", how.contest)
    found = _compare(service, file, how)
    if found.differing and not how.replace:
        raise InputError(
            f"{file.name} would replace {counted(len(found.differing), 'stored answer')} with another text or member "
            f"(first in row {min(found.differing)}), so nothing was published; use another --contest, or --replace"
        )
    left_out = found.known | (set() if how.replace else found.withdrawn)
    rows = (row for row in track(_with_contest(file, how), "Publishing", file.read) if row.row not in left_out)
    published = 0
    for batch in chunked(rows, ROWS_AT_ONCE):
        replacing = (row.row in found.differing or row.row in found.withdrawn for row in batch)
        published += len(service.answers.publish(map(_fields, batch, [how] * len(batch), replacing)))
    if file.refused and len(file.refused) == file.read:
        file.note_losses()

    outcome = [f"{published:,} published"]
    if found.known:
        outcome.append(f"{len(found.known):,} known already")
    if found.withdrawn and not how.replace:
        outcome.append(f"{len(found.withdrawn):,} left out as withdrawn")
    return file.summary(outcome=", ".join(outcome))


def _with_contest(file: AnswerFile, how: Publication) -> Iterator[AnswerRow]:
    for row in file:
        if row.contest or how.contest:
            yield row if row.contest else row._replace(contest=how.contest)
        else:
            file.refuse(row.row, "has no contest; fill it in, or give --contest")


def _compare(service: Service, file: AnswerFile, how: Publication) -> _Comparison:
    queued = _queued_answers(service)  # Read the queue first: an answer that leaves it is then in the database.
    with service.database.transaction() as connection:
        questions = question_texts(read_questions(connection))
    found = _Comparison()
    for batch in chunked(track(_with_contest(file, how), "Checking"), ROWS_AT_ONCE):
        keys = [(row.contest or "", row.answer_id) for row in batch]
        with service.database.transaction() as connection:
            stored = stored_answers(connection, keys)
        for key, row in zip(keys, batch, strict=True):
            old = queued.get(key) or stored.get(key)
            if old is None:
                continue
            question = row.question or how.question
            if old.text is None:
                found.withdrawn.add(row.row)
            elif old.member != row.member or not (as_read(old.text) == row.text or _is_earlier(row, old)):
                found.differing.add(row.row)
            elif question in (None, questions.get(key[0])) or old.text != row.text:
                found.known.add(row.row)
    return found


def _is_earlier(row: AnswerRow, old: StoredAnswer) -> bool:
    return row.submitted_at is not None and old.submitted_at is not None and row.submitted_at < old.submitted_at


def _queued_answers(service: Service) -> dict[AnswerKey, StoredAnswer]:
    queued = {}
    for message in service.answers.peek():
        with suppress(MessageError):
            new = parse_answer(message, service.settings.timezone).answer
            queued[new["contest"], new["answer_id"]] = StoredAnswer(new["member"], new["text"], new["submitted_at"], 0)
    return queued


def _fields(row: AnswerRow, how: Publication, replaces: bool) -> dict[str, str]:
    fields = {"contest": row.contest or "", "answer_id": row.answer_id, "member": row.member or "", "text": row.text}
    if question := row.question or how.question:
        fields["question"] = question
    if row.submitted_at:
        fields["submitted_at"] = row.submitted_at.isoformat()
    elif not how.live:
        fields["imported"] = "1"
    if replaces:
        fields["replace"] = "1"
    return fields


def retry_rejects(service: Service, wanted: Sequence[int] | None) -> int:
    """Put refused messages back on their stream, marked with the id that says when they first arrived."""
    with service.database.transaction() as connection:
        reject_ids = rejects.find_rejects(connection, wanted)
    for reject_id in reject_ids:
        with service.database.transaction() as connection:  # If XADD fails, the reject is not deleted.
            if taken := rejects.take_reject(connection, reject_id):
                stream, message_id, values = taken
                fields = dict(zip(map(bytes, values[::2]), map(bytes, values[1::2]), strict=True))
                service.streams[stream].publish([{RETRY_OF: message_id.encode()} | fields])
    return len(reject_ids)
