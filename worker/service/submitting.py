"""Putting two translations on the queue, and getting their links back."""

import time
from collections.abc import Mapping
from pathlib import Path

from db.errors import RefusedError
from db.models import JobKind
from db.translations import has_arrived, refusal_of
from tasks.queue.messages import MessageError, parse_translation
from tasks.queue.streams import Message, locate
from tasks.service import Service
from textsim import InputError
from worker.offline.aligning import read_translations
from worker.progress import counted, note
from worker.service.waiting import POLL_SECONDS, wait_for_job, warn_if_no_worker


def submit_translation(
    service: Service, source: Path, target: Path, options: Mapping[str, str | None], wait: bool
) -> None:
    """`options` are the message's further fields."""
    texts = dict(zip(("source", "target"), read_translations(source, target, options["lines"] == "1"), strict=True))
    given = texts | {name: value for name, value in options.items() if value}
    fields = {name.encode(): value.encode(errors="surrogateescape") for name, value in given.items()}
    try:
        job_id = parse_translation(Message(b"0-0", fields)).job_id
    except MessageError as error:
        raise InputError(str(error)) from None
    (message_id,) = service.translations.publish([fields])
    if not wait:
        note(f"The alignment {job_id} is queued; the view job_status follows it.")
        return
    warn_if_no_worker(service)
    while not _has_arrived(service, job_id, message_id):
        time.sleep(POLL_SECONDS)
    note(f"The alignment {job_id} is done: {counted(wait_for_job(service, job_id, JobKind.ALIGNMENT), 'link')}.")


def _has_arrived(service: Service, job_id: str, message_id: bytes) -> bool:
    with service.database.transaction() as connection:
        if cause := refusal_of(connection, service.translations.name, message_id.decode()):
            raise RefusedError(f"the workers refused {job_id}: {cause}; `milieu rejects list` shows it")
        return has_arrived(connection, job_id, position=locate(message_id)[1])
