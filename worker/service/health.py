"""What `milieu status` looks at."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any, Literal, NamedTuple

from redis import ResponseError

from db import listings
from db.scorings import active_scorings
from tasks.queue.presence import SCHEDULER, Pool, present
from tasks.service import Service
from worker.progress import counted

LONGEST_WAIT = timedelta(minutes=5)
_DURABLE = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}

State = Literal["ok", "warning", "unhealthy"]


class Check(NamedTuple):
    check: str
    state: State
    detail: str


def examine(service: Service) -> list[Check]:
    """`unhealthy` means that answers are stuck or at risk; `warning`, that something waits for a person."""
    return [*_queue(service), *_processes(service), *_stored(service), _durability(service.redis)]


def _queue(service: Service) -> Iterator[Check]:
    for name, stream in service.streams.items():
        messages, age = stream.backlog()
        detail = counted(messages, "message") + (f", the oldest {age.total_seconds():,.0f} s old" if messages else "")
        yield Check(f"backlog of {name}", "unhealthy" if age > LONGEST_WAIT else "ok", detail)


def _processes(service: Service) -> Iterator[Check]:
    running = present(service.redis)
    workers, schedulers = min(running[pool] for pool in Pool), running[SCHEDULER]
    yield Check("workers", "ok" if workers else "unhealthy", f"{workers or 'none'} running")
    yield Check("schedulers", "ok" if schedulers else "warning", f"{schedulers or 'none'} running")


def _stored(service: Service) -> Iterator[Check]:
    with service.database.transaction() as connection:
        scorings, counts = active_scorings(connection), listings.counts(connection)
    active = [f"{name}: version {each.version.number}, scoring {each.id}" for name, each in scorings.items()]
    yield Check("active scorings", "ok" if active else "warning", "; ".join(active) or "none")

    waiting = f"{counts.uncovered:,} without a segmentation, {counts.unscored:,} for a worker with the right vectors"
    is_stuck = counts.unscored and counts.unscored_for > LONGEST_WAIT
    yield Check("waiting answers", "unhealthy" if is_stuck else _warn(counts.uncovered + counts.unscored), waiting)
    yield Check("jobs", _warn(counts.failed_jobs), f"{counts.open_jobs:,} under way, {counts.failed_jobs:,} failed")
    yield Check("rejects", _warn(counts.rejects), f"{counts.rejects:,}")
    undelivered = f"{counts.pending_triggers:,} pending, {counts.failed_triggers:,} failed"
    yield Check("undelivered triggers", _warn(counts.failed_triggers), undelivered)


def _warn(count: int) -> State:
    return "warning" if count else "ok"


def _durability(redis: Any) -> Check:
    try:
        settings = redis.config_get(*_DURABLE)
    except ResponseError:
        needed = ", ".join(f"{name} {value}" for name, value in _DURABLE.items())
        return Check("Redis settings", "warning", f"the server hides them; make sure of {needed}")
    unsafe = [
        f"{name} is {settings.get(name)}, not {safe}" for name, safe in _DURABLE.items() if settings.get(name) != safe
    ]
    return Check("Redis settings", "unhealthy" if unsafe else "ok", "; ".join(unsafe) or "durable")
