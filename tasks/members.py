"""What the platform says about members, and retention."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from redis import ResponseError

from db import erasure, locks
from db.connection import Database
from db.erasure import Moment
from db.members import NewConsent, store_consents
from db.ordering import POSITIONS_PER_MILLISECOND
from tasks.queue.consumer import Consumer, Refusal
from tasks.queue.messages import MessageError, parse_member
from tasks.queue.streams import Message, locate
from tasks.service import Service

MESSAGES_AT_ONCE = 500
EXPIRED_AT_ONCE = 10_000  # Intake waits while so many answers are removed.


class MemberIntake(Consumer):
    def __init__(self, service: Service) -> None:
        super().__init__(service, service.members, MESSAGES_AT_ONCE)
        self._service = service

    def store(self, messages: Sequence[Message]) -> None:
        consents: list[NewConsent] = []
        forgotten: dict[str, datetime] = {}
        refusals: list[Refusal] = []
        for message in messages:
            try:
                member, contact, forget, queued_at, position = parse_member(message)
            except MessageError as error:
                refusals.append((message, str(error)))
                continue
            if contact is not None:
                consents.append({"member": member, "contact": contact, "position": position})
            if forget:
                forgotten[member] = max(queued_at, forgotten.get(member, queued_at))

        # In two transactions, since an erasure may have to wait for a switch, and an opt-out should not.
        with self.database.transaction() as connection:
            locks.pass_gate(connection, self.epoch)
            store_consents(connection, consents)
            self.refuse(connection, refusals)
        if forgotten:
            with self.database.transaction() as connection:
                erasure.forget_members(connection, moments(self._service, forgotten))


def moments(service: Service, asked: dict[str, datetime]) -> dict[str, Moment]:
    """For each erasure, where the queue of answers stood when it was asked for."""
    try:
        last_time, last = locate(service.redis.xinfo_stream(service.answers.name)["last-generated-id"])
    except ResponseError:  # There is no stream yet.
        last_time, last = locate(b"0-0")
    # Ids that run ahead of the clock do not say when they were queued, so all of them count as earlier.
    ahead = last if last_time > service.answers.clock() else 0
    return {
        name: Moment(at, max(ahead, (round(at.timestamp() * 1000) + 1) * POSITIONS_PER_MILLISECOND - 1))
        for name, at in asked.items()
    }


def forget_some_older(database: Database, age: timedelta) -> Counter[str]:
    """Remove a part of what is older than `age`. Call it until it removes no answer."""
    cutoff = datetime.now(UTC) - age
    with database.transaction() as connection:
        removed = erasure.forget_older(connection, cutoff, EXPIRED_AT_ONCE)
    if not removed["answers"]:
        with database.transaction() as connection:
            removed["rejects"] = erasure.forget_old_records(connection, cutoff)
    return removed
