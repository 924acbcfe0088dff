"""Translations: from the queue into a job, and from the job into links."""

from collections.abc import Sequence

import textsim
from db import jobs, locks
from db.connection import Database
from db.jobs import LeasedJob
from db.translations import NewLink, read_translation, store_links, store_translation
from tasks.queue.consumer import Consumer
from tasks.queue.messages import MessageError, parse_translation
from tasks.queue.streams import Message
from tasks.service import Service


class TranslationIntake(Consumer):
    def __init__(self, service: Service) -> None:
        super().__init__(service, service.translations, batch_size=1)  # One message may be two books.

    def store(self, messages: Sequence[Message]) -> None:
        for message in messages:
            with self.database.transaction() as connection:
                try:
                    store_translation(connection, parse_translation(message))
                except MessageError as error:
                    locks.pass_gate(connection, self.epoch)
                    self.refuse(connection, [(message, str(error))])


def align(database: Database, job: LeasedJob) -> None:
    with database.transaction() as connection:
        source, target, options = read_translation(connection, job.translation_id)
    links: list[NewLink] = [
        {
            "position": position,
            "source_numbers": link.source,
            "target_numbers": link.target,
            "source_text": link.source_text,
            "target_text": link.target_text,
            "score": link.score,
            "doubtful": link.doubtful,
        }
        for position, link in enumerate(textsim.align(source, target, **options))
    ]
    with database.transaction() as connection:
        jobs.finish(connection, job, size=len(links))
        store_links(connection, job.translation_id, links)
