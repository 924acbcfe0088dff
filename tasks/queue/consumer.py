"""Getting every message of a stream into Postgres once, stored or refused, whatever crashes on the way."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import groupby, islice
from math import isqrt

from more_itertools import chunked
from redis import RedisError
from sqlalchemy import Connection

from db import locks, rejects
from db.connection import require_writable
from db.errors import OvertakenError
from tasks import metrics
from tasks.errors import describe, may_be_due_to_input
from tasks.queue.messages import as_reject
from tasks.queue.streams import Message, Stream
from tasks.service import Service

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
TASK_DURATION = timedelta(seconds=3)  # A task then ends, so that a shutdown need not wait long.
READ_TIMEOUT = timedelta(milliseconds=500)
BATCH_INTERVAL = timedelta(milliseconds=25)  # At a low rate, answers share a commit instead of costing one each.
_TAKEOVERS_BETWEEN_READS = 50

Refusal = tuple[Message, str]


class Consumer(ABC):
    def __init__(self, service: Service, stream: Stream, batch_size: int) -> None:
        self.database = service.database
        self.stream = stream
        self.epoch = -1
        self._batch_size = batch_size
        self._interrupted: list[str] = []

    @abstractmethod
    def store(self, messages: Sequence[Message]) -> None:
        """Commit each message, as what it says or through `refuse`. Doing so twice must do no harm."""

    def prepare(self) -> None:
        """Runs before each read, so that messages stay unread while Postgres is down or read-only."""
        with self.database.transaction() as connection:
            require_writable(connection)
            for message_id in self._interrupted:
                rejects.excuse_attempt(connection, self.stream.name, message_id)
            self.epoch = locks.current_epoch(connection)
        self._interrupted.clear()

    def work(self) -> None:
        """Take in messages until there are none or the task has run for `TASK_DURATION`."""
        end = time.monotonic() + TASK_DURATION.total_seconds()
        while (started := time.monotonic()) < end:
            self.prepare()
            abandoned = list(islice(self._abandoned_batches(), _TAKEOVERS_BETWEEN_READS))
            for ids, deliveries in abandoned:
                if messages := self.stream.take_over(ids):
                    self._take_in(messages, deliveries)
            batch = self.stream.read(self._batch_size, timedelta(0) if abandoned else READ_TIMEOUT)
            if batch:
                self._take_in(batch, deliveries=0)
            elif not abandoned:
                return
            if len(batch) < self._batch_size and not abandoned:
                time.sleep(max(0, started + BATCH_INTERVAL.total_seconds() - time.monotonic()))

    def refuse(self, connection: Connection, refusals: Sequence[Refusal]) -> None:
        """Keep refused messages, but not those of forgotten members. The gate must have been passed."""
        refused = [as_reject(self.stream.name, message, cause) for message, cause in refusals]
        if count := rejects.store_rejects(connection, refused):
            metrics.REJECTS.labels(self.stream.name).inc(count)
            log.warning("refused messages", extra={"stream": self.stream.name, "count": count})

    def _abandoned_batches(self) -> Iterator[tuple[list[bytes], int]]:
        """The more often messages were lost with a process, the smaller their batches, until a culprit is alone."""
        sizes = {0: self._batch_size, 1: isqrt(self._batch_size)}
        for deliveries, alike in groupby(self.stream.abandoned(self._batch_size), lambda each: each.deliveries):
            for ids in chunked((each.id for each in alike), sizes.get(deliveries, 1)):
                yield ids, deliveries

    def _take_in(self, messages: Sequence[Message], deliveries: int) -> None:
        if deliveries and len(messages) == 1:
            self._settle_suspect(messages[0])
        else:
            try:
                self._settle(messages)
            except Exception:  # What gets past `_settle` is not the messages' fault.
                with suppress(RedisError):
                    self.stream.hand_back(messages, deliveries)
                raise
        self.stream.acknowledge(messages)  # Only after the commit: a crash before this line redelivers the batch.

    def _settle_suspect(self, message: Message) -> None:
        """Count the attempt first, so that a message which keeps killing its process is refused."""
        with self.database.transaction() as connection:
            attempts = rejects.begin_attempt(connection, self.stream.name, message.id.decode())
        try:
            crashed = f"a worker process crashed on this message {attempts} times"
            self._settle([message], crashed if attempts >= MAX_ATTEMPTS else None)
            with self.database.transaction() as connection:
                rejects.clear_attempts(connection, self.stream.name, message.id.decode())
        except Exception:
            self._interrupted.append(message.id.decode())
            raise

    def _settle(self, messages: Sequence[Message], cause: str | None = None) -> None:
        """Store the messages, or refuse them for `cause`. A batch that raises is halved until the culprit is alone."""
        try:
            if cause is None:
                self.store(messages)
            else:
                with self.database.transaction() as connection:
                    locks.pass_gate(connection, self.epoch)
                    self.refuse(connection, [(message, cause) for message in messages])
        except OvertakenError:
            self.prepare()
            self._settle(messages, cause)
        except Exception as error:
            if cause is not None or not may_be_due_to_input(error):
                raise
            if len(messages) == 1:
                log.exception("a message failed", extra={"message_id": messages[0].id.decode()})
                self._settle(messages, f"processing it raised {describe(error)}")
            else:
                self._settle(messages[: len(messages) // 2])
                self._settle(messages[len(messages) // 2 :])
