"""The recurring chores. Workers take turns at them, and only when there is something to do."""

import time
from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from db import locks, members, scorings, thresholds, triggers
from db.connection import Database
from db.turns import end_turn, resting, take_turn
from tasks.thresholds import refresh_thresholds

SHORTEST_PAUSE = timedelta(seconds=1)
LONGEST_PAUSE = timedelta(seconds=30)
PAUSE_FACTOR = 30  # A chore rests this many times as long as it ran, so that it costs intake little.
QUICK_RUN = timedelta(milliseconds=200)  # So much of a run is not counted.


class Chore(NamedTuple):
    is_needed: Callable[[Connection], object]
    run: Callable[[Connection], object]


def _is_behind(connection: Connection) -> bool:
    return thresholds.any_stale(connection) or members.any_stale(connection) or triggers.any_to_derive(connection)


def catch_up(connection: Connection) -> None:
    """Carry the changes of answers on to thresholds, members and triggers."""
    if locks.try_to_take(connection, locks.Lock.TRIGGERS):
        refresh_thresholds(connection)
        if changed := members.pool_stale(connection):
            triggers.follow(connection, changed)
        triggers.derive(connection, changed)


CHORES = {
    "members": Chore(_is_behind, catch_up),
    "pruning": Chore(scorings.unneeded_scorings, scorings.prune),
}


def due_chores(connection: Connection) -> list[str]:
    not_due = resting(connection)
    return [name for name, chore in CHORES.items() if name not in not_due and chore.is_needed(connection)]


def do_chore(database: Database, name: str) -> None:
    with database.transaction() as connection:
        if not take_turn(connection, name, LONGEST_PAUSE):
            return
    started = time.monotonic()
    with database.transaction() as connection:
        CHORES[name].run(connection)
    pause = PAUSE_FACTOR * (timedelta(seconds=time.monotonic() - started) - QUICK_RUN)
    with database.transaction() as connection:
        end_turn(connection, name, min(max(pause, SHORTEST_PAUSE), LONGEST_PAUSE))
