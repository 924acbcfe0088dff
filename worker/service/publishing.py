"""Putting a file's answers, or refused messages, on the queue."""

import pickle
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, pairwise
from tempfile import TemporaryFile
from typing import Literal

from more_itertools import chunked

from db import rejects
from db.answers import AnswerKey, IncomingAnswer, question_texts, read_questions
from db.comparing import Stored, unequal_answers
from db.erasure import without_erased
from tasks.queue.messages import RETRY_OF, MessageError, check_id, parse_answer
from tasks.service import Service
from textsim import InputError
from worker.files.answers import AnswerBatch, AnswerFile, AnswerRow
from worker.files.tables import as_read
from worker.progress import counted, track

_BATCHES_AT_ONCE = 16
_SHORT_BACKLOG = 20_000  # So many queued answers are simply held in memory.
_AFTER_ALL_MESSAGES = 10**50  # As a position in the queue.

Relation = Literal["new", "known", "withdrawn", "differing", "erased"]  # Of a row to what the service has.


@dataclass(frozen=True, kw_only=True)
class Publication:
    """How to publish a file. `contest` and `question` serve the rows that have none."""

    contest: str | None = None
    question: str | None = None
    replace: bool = False
    live: bool = False


def publish(service: Service, file: AnswerFile, how: Publication) -> str:
    """Publish all usable rows, or none if they clash with stored answers. Returns what became of them."""
    if how.contest is None and file.contest_column is None:
        raise InputError(f"{file.name} has no contest column; name the contest with --contest")
    if how.contest is not None:
        check_id("--contest", how.contest)
    counts: Counter[Relation] = Counter()
    wanted = ("new", "withdrawn", "differing") if how.replace else ("new",)
    first_clash = parts = 0
    with TemporaryFile() as spool:  # Holds the messages until the whole file is checked.
        for size, rows in track(_compare(service, file, how), "Checking", size=lambda part: part[0]):
            counts["known"] += size - len(rows)
            counts.update(relation for _, relation in rows)
            first_clash = first_clash or next((row.row for row, relation in rows if relation == "differing"), 0)
            pickle.dump([_fields(row, how, relation != "new") for row, relation in rows if relation in wanted], spool)
            parts += 1
        if first_clash and not how.replace:
            raise InputError(
                f"{file.name} would replace {counted(counts['differing'], 'stored answer')} with another text or "
                f"member (first in row {first_clash}), so nothing was published; use another --contest, or --replace"
            )
        if file.refused and len(file.refused) == file.read:
            file.note_losses()
        spool.seek(0)
        published = sum(count for relation, count in counts.items() if relation in wanted)
        for messages in track((pickle.load(spool) for _ in range(parts)), "Publishing", published, size=len):
            service.answers.publish(messages)

    outcome = [f"{published:,} published"]
    if counts["known"]:
        outcome.append(f"{counts['known']:,} known already")
    if counts["withdrawn"] and not how.replace:
        outcome.append(f"{counts['withdrawn']:,} left out as withdrawn")
    if counts["erased"]:
        outcome.append(f"{counts['erased']:,} left out as erased")
    return file.summary(outcome=", ".join(outcome))


def _batches(file: AnswerFile, how: Publication) -> Iterator[AnswerBatch]:
    """Some thousand rows at a time, each with a contest."""
    for parts in chunked(file.batches(), _BATCHES_AT_ONCE):
        batch = AnswerBatch.joined(parts)
        batch = batch._replace(contests=[contest or how.contest for contest in batch.contests])
        if not all(batch.contests):
            for row in batch.only([not contest for contest in batch.contests]).rows:
                file.refuse(row, "has no contest; fill it in, or give --contest")
            batch = batch.only(batch.contests)
        yield batch


def _compare(
    service: Service, file: AnswerFile, how: Publication
) -> Iterator[tuple[int, list[tuple[AnswerRow, Relation]]]]:
    """For each batch its size, and those of its rows that may differ from what the service has."""
    # Read the queue first: an answer that leaves it is then in the database.
    queued, queued_questions = _queued(service, file, how)
    with service.database.transaction() as connection:
        questions = question_texts(read_questions(connection)) | queued_questions
    for batch, unequal in _with_stored(service, _batches(file, how)):
        if queued:
            keys = enumerate(zip(batch.contests, batch.answer_ids, strict=True))
            unequal |= {place: queued[key] for place, key in keys if key in queued}
        # The header's question serves only contests that have none yet.
        asked = {
            (contest, own): own or how.question or (None if contest in questions else file.question)
            for contest, own in set(zip(batch.contests, batch.questions, strict=True))
        }
        asks_anew = {pair for pair, question in asked.items() if question not in (None, questions.get(pair[0] or ""))}
        rows = []
        for place in range(len(batch.rows)) if asks_anew else sorted(unequal):
            row = batch.row(place)
            old = unequal.get(place, Stored(row.member, row.text, None))
            relation = _relation(row, old, (row.contest, row.question) in asks_anew)
            rows.append((row._replace(question=asked[row.contest, row.question]), relation))
        erased = _erased(service, [row for row, relation in rows if relation != "known"], how)
        yield len(batch.rows), [(row, "erased" if row.row in erased else relation) for row, relation in rows]


def _erased(service: Service, rows: list[AnswerRow], how: Publication) -> set[int]:
    """The numbers of the rows that intake would drop, because their member has been erased since."""
    if not rows:
        return set()
    now = datetime.now(UTC)
    answers = [
        IncomingAnswer(
            contest=row.contest or "",
            answer_id=row.answer_id,
            member=row.member,
            text=row.text,
            submitted_at=row.submitted_at or (now if how.live else None),
            message_at=now,
            position=_AFTER_ALL_MESSAGES + row.row,
        )
        for row in rows
    ]
    with service.database.transaction() as connection:
        kept = {answer["position"] - _AFTER_ALL_MESSAGES for answer in without_erased(connection, answers)}
    return {row.row for row in rows} - kept


def _with_stored(
    service: Service, batches: Iterator[AnswerBatch]
) -> Iterator[tuple[AnswerBatch, dict[int, Stored | None]]]:
    """The database compares one batch while the next is read."""

    def look_up(batch: AnswerBatch) -> tuple[AnswerBatch, dict[int, Stored | None]]:
        with service.database.transaction() as connection:
            return batch, unequal_answers(
                connection,
                contests=batch.contests,
                answer_ids=batch.answer_ids,
                members=batch.members,
                texts=batch.texts,
            )

    with ThreadPoolExecutor(2) as threads:
        for earlier, _ in pairwise(chain((threads.submit(look_up, batch) for batch in batches), [None])):
            assert earlier
            yield earlier.result()


def _relation(row: AnswerRow, old: Stored | None, asks_anew: bool) -> Relation:
    if old is None:
        return "new"
    if old.text is None:
        return "withdrawn"
    is_earlier = row.submitted_at is not None and old.submitted_at is not None and row.submitted_at < old.submitted_at
    if old.member != row.member or not (as_read(old.text) == row.text or is_earlier):
        return "differing"
    return "new" if asks_anew and old.text == row.text else "known"  # Its message then carries the question.


def _queued(service: Service, file: AnswerFile, how: Publication) -> tuple[dict[AnswerKey, Stored], dict[str, str]]:
    """The answers and questions that wait in the queue. Of a long backlog, only those with one of the file's ids."""
    ids = None
    if service.answers.backlog()[0] > _SHORT_BACKLOG:
        pairs = (pair for batch in _batches(file, how) for pair in zip(batch.contests, batch.answer_ids, strict=True))
        ids = {hash(((contest or "").encode(), answer_id.encode())) for contest, answer_id in pairs}
    answers, questions = {}, {}
    for message in service.answers.peek():
        if ids is None or hash((message.fields.get(b"contest"), message.fields.get(b"answer_id"))) in ids:
            with suppress(MessageError):
                parsed = parse_answer(message, service.settings.timezone)
                new = parsed.answer
                answers[new["contest"], new["answer_id"]] = Stored(new["member"], new["text"], new["submitted_at"])
                if parsed.question:
                    questions[new["contest"]] = parsed.question
    return answers, questions


def _fields(row: AnswerRow, how: Publication, replaces: bool) -> dict[str, str]:
    fields = {"contest": row.contest or "", "answer_id": row.answer_id, "member": row.member or "", "text": row.text}
    if row.question:
        fields["question"] = row.question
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
