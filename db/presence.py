"""Which parts of the service are running, as each records every few seconds."""

import os
import socket
from collections import Counter
from datetime import timedelta

from sqlalchemy import Connection, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from db.models import Presence

SCHEDULER = "scheduler"
INTERVAL = timedelta(seconds=3)
_IS_RECENT = Presence.seen_at > func.now() - 5 * INTERVAL


def _this_process() -> str:
    return f"{socket.gethostname()} {os.getpid()}"


def announce(connection: Connection, part: str) -> None:
    new = insert(Presence).values(part=part, process=_this_process())
    connection.execute(new.on_conflict_do_update(index_elements=["part", "process"], set_={"seen_at": func.now()}))


def leave(connection: Connection, part: str) -> None:
    """Remove this process, and those that ended without leaving."""
    connection.execute(
        delete(Presence).where(Presence.part == part, (Presence.process == _this_process()) | ~_IS_RECENT)
    )


def present(connection: Connection) -> Counter[str]:
    """How many processes of each part have been heard of lately."""
    return Counter(connection.scalars(select(Presence.part).where(_IS_RECENT)))
