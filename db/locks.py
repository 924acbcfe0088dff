"""Advisory locks. To avoid deadlocks, take them in the order of `Lock`, and before any row lock."""

from enum import IntEnum

from sqlalchemy import Connection, func, select, text, update

from db.errors import OvertakenError
from db.models import State, changes

_NAMESPACE = 0x6D696C69  # "mili", to keep clear of other programs' locks.


class Lock(IntEnum):
    MIGRATION = 1
    SEGMENTATIONS = 2  # Versions, scorings, reviews, campaigns.
    TRIGGERS = 3  # One writer at a time, so that ids commit in order.
    GATE = 5  # Shared by whoever writes answers or assignments.
    REJECTS = 6  # The exception: it is taken last, after the rows of answers.


def take(connection: Connection, lock: Lock, timeout: str = "5min") -> None:
    connection.execute(select(func.set_config("lock_timeout", timeout, True)))
    connection.execute(select(func.pg_advisory_xact_lock(_NAMESPACE, int(lock))))


def try_to_take(connection: Connection, lock: Lock) -> bool:
    return bool(connection.scalar(select(func.pg_try_advisory_xact_lock(_NAMESPACE, int(lock)))))


def current_epoch(connection: Connection) -> int:
    return connection.execute(select(State.epoch)).scalar_one()


def pass_gate(connection: Connection, epoch: int) -> None:
    """Block switches and erasures until the commit. Raises if there has been one since `epoch` was read."""
    connection.execute(select(func.pg_advisory_xact_lock_shared(_NAMESPACE, int(Lock.GATE))))
    if current_epoch(connection) != epoch:
        raise OvertakenError


def close_gate(connection: Connection, timeout: str = "1s") -> int:
    """Wait for the batches under way and hold up new ones. Returns a number above that of every change so far.

    New batches are blocked during the wait too, so its time-out is short.
    """
    take(connection, Lock.GATE, timeout)
    return connection.execute(select(changes.next_value())).scalar_one()


def begin_epoch(connection: Connection) -> None:
    """Make batches that were read earlier, and have not passed the gate yet, start again."""
    connection.execute(update(State).values(epoch=text("epoch + 1")))
