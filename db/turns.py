"""Whose turn it is to do a recurring chore, so that many workers do it once."""

from datetime import timedelta

from sqlalchemy import Connection, func, select, update
from sqlalchemy.dialects.postgresql import insert

from db.models import Turn


def resting(connection: Connection) -> set[str]:
    """The chores that are under way, or not due yet."""
    return set(connection.scalars(select(Turn.chore).where(Turn.due_at > func.now())))


def take_turn(connection: Connection, chore: str, duration: timedelta) -> bool:
    """Claim the chore if it is due. If this worker dies, the chore is due again after `duration`."""
    claim = insert(Turn).values(chore=chore, due_at=func.now() + duration, tried_since=func.now())
    claim = claim.on_conflict_do_update(
        index_elements=[Turn.chore],
        set_={"due_at": claim.excluded.due_at, "tried_since": func.coalesce(Turn.tried_since, func.now())},
        where=Turn.due_at <= func.now(),
    )
    return connection.execute(claim).rowcount > 0


def end_turn(connection: Connection, chore: str, pause: timedelta) -> None:
    connection.execute(update(Turn).where(Turn.chore == chore).values(due_at=func.now() + pause, tried_since=None))
