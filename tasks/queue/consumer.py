"""Getting every message of a stream into Postgres once, stored or refused, whatever crashes on the way."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection

from db import locks, rejects
from db.erasure import erasures_since
from db.errors import OvertakenError
from tasks import metrics
from tasks.queue.messages import MessageError, as_reject, origin
from tasks.queue.streams import Message, Stream
from tasks.service import Service, describe, is_outage

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
TASK_DURATION = timedelta(seconds=3)  # A task then ends, so that a shutdown need not wait long.
READ_TIMEOUT = timedelta(milliseconds=500)
BATCH_INTERVAL = timedelta(milliseconds=25)  # At a low rate, answers share a commit instead of costing one each.
_TAKEN_OVER_AT_ONCE = 50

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
        """Runs before each read, so that messages stay unread while Postgres is down."""
        with self.database.transaction() as connection:
            for message_id in self._interrupted:
                rejects.excuse_attempt(connection, self.stream.name, message_id)
            self.epoch = locks.current_epoch(connection)
        self._interrupted.clear()

    def work(self) -> None:
        """Take in messages until there are none or the task has run for `TASK_DURATION`."""
        end = time.monotonic() + TASK_DURATION.total_seconds()
        while (started := time.monotonic()) < end:
            self.prepare()
            abandoned = self.stream.abandoned(_TAKEN_OVER_AT_ONCE)
            for message_id in abandoned:
                self._take_over(message_id)
            batch = self.stream.read(self._batch_size, timedelta(0) if abandoned else READ_TIMEOUT)
            if batch:
                self._settle(batch)
                self.stream.acknowledge(batch)  # Only after the commit: a crash before this line redelivers the batch.
            elif not abandoned:
                return
            if len(batch) < self._batch_size and not abandoned:
                time.sleep(max(0, started + BATCH_INTERVAL.total_seconds() - time.monotonic()))

    def refuse(self, connection: Connection, refusals: Sequence[Refusal]) -> None:
        """Keep refused messages, but not those of forgotten members. The gate must have been passed."""
        kept = []
        for message, cause in refusals:
            reject = as_reject(self.stream.name, message, cause)
            if not _is_forgotten(connection, message, reject):
                kept.append(reject)
        if count := rejects.store_rejects(connection, kept):
            metrics.REJECTS.labels(self.stream.name).inc(count)
            log.warning("refused messages", extra={"stream": self.stream.name, "count": count})

    def _take_over(self, message_id: bytes) -> None:
        """Retry a dead worker's message alone, so that a second crash can be blamed on it and on no other."""
        message = self.stream.take_over(message_id)
        if message is None:
            return
        with self.database.transaction() as connection:
            attempts = rejects.begin_attempt(connection, self.stream.name, message_id.decode())
        try:
            crashed = f"a worker process crashed on this message {attempts} times"
            self._settle([message], crashed if attempts >= MAX_ATTEMPTS else None)
            with self.database.transaction() as connection:
                rejects.clear_attempts(connection, self.stream.name, message_id.decode())
        except Exception:  # Only an outage gets past `_settle`, and that is not the message's fault.
            self._interrupted.append(message_id.decode())
            raise
        self.stream.acknowledge([message])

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
            if is_outage(error) or cause is not None:
                raise
            if len(messages) == 1:
                log.exception("a message failed", extra={"message_id": messages[0].id.decode()})
                self._settle(messages, f"processing it raised {describe(error)}")
            else:
                self._settle(messages[: len(messages) // 2])
                self._settle(messages[len(messages) // 2 :])


def _is_forgotten(connection: Connection, message: Message, reject: rejects.NewReject) -> bool:
    try:
        queued_at, _ = origin(message)
    except MessageError:
        return False
    erasures = erasures_since(connection, queued_at)
    return erasures is not None and erasures.cover(reject["member"], reject["contest"], queued_at)
