"""What `milieu status` and the metrics endpoint look at."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any, Literal, NamedTuple

from redis import ResponseError
from sqlalchemy import Connection, text

from db import listings
from db.connection import require_writable
from db.presence import SCHEDULER, present
from db.scorings import StoredScoring, active_scorings, awaits_fit
from tasks.queue.broker import Pool
from tasks.queue.client import check_server, server_info
from tasks.service import Service
from worker.progress import counted

LONGEST_WAIT = timedelta(minutes=5)
NEARLY_FULL = 0.8
FULL = 0.98  # Memory in use varies a little between two commands.
_DURABLE = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}

State = Literal["ok", "warning", "unhealthy"]


class Check(NamedTuple):
    check: str
    state: State
    detail: str


def examine(service: Service) -> list[Check]:
    """`unhealthy` means that answers are stuck or at risk; `warning`, that something waits for a person.

    Raises if a server cannot be reached, is read-only or is of a kind that does not work.
    """
    check_server(service.redis)
    service.answers.require_primary()
    checks = list(_queue(service))
    with service.database.transaction() as connection:
        require_writable(connection)
        checks += [*_processes(connection), *_scorings(connection), *_stored(connection), _progress(connection)]
        checks.append(_postgres_settings(connection))
    info = server_info(service.redis)
    return [*checks, _redis_settings(service.redis, info), _redis_memory(info)]


def count_held_and_foreign(service: Service) -> Iterator[Check]:
    """Never a fault, and kept apart from `examine` because it reads every assignment."""
    with service.database.transaction() as connection:
        counts = {
            name: listings.held_and_foreign(connection, each) for name, each in active_scorings(connection).items()
        }
    for name, (held, foreign) in counts.items():
        yield Check(f"answers of {name}", "ok", f"{held:,} held, {foreign:,} in French or Italian")


def _queue(service: Service) -> Iterator[Check]:
    for name, stream in service.streams.items():
        messages, age = stream.backlog()
        detail = counted(messages, "message") + (f", the oldest {age.total_seconds():,.0f} s old" if messages else "")
        yield Check(f"backlog of {name}", "unhealthy" if age > LONGEST_WAIT else "ok", detail)


def _processes(connection: Connection) -> Iterator[Check]:
    running = present(connection)
    workers, schedulers = min(running[pool] for pool in Pool), running[SCHEDULER]
    yield Check("workers", "ok" if workers else "unhealthy", f"{workers or 'none'} running")
    yield Check("schedulers", "ok" if schedulers else "warning", f"{schedulers or 'none'} running")


def _scorings(connection: Connection) -> Iterator[Check]:
    scorings = active_scorings(connection)
    active = [f"{name}: version {each.version.number}, scoring {each.id}" for name, each in scorings.items()]
    yield Check("active scorings", "ok" if active else "warning", "; ".join(active) or "none")
    for name, scoring in scorings.items():
        if scoring.obsolete or scoring.first_fit_size:
            yield Check(f"first fit of {name}", *_first_fit(connection, scoring))


def _first_fit(connection: Connection, scoring: StoredScoring) -> tuple[State, str]:
    if not awaits_fit(connection, scoring):
        return "ok", f"comes by itself at {scoring.first_fit_size:,} answers"
    if error := listings.last_failure(connection, scoring):
        return "unhealthy", f"failed, so campaigns wait: {error}"
    return "warning", f"is due{' after the upgrade' if scoring.obsolete else ''}; campaigns wait for it"


def _stored(connection: Connection) -> Iterator[Check]:
    counts = listings.counts(connection)
    waiting = f"{counts.uncovered:,} without a segmentation, {counts.unscored:,} for a worker that can score them"
    is_stuck = counts.unscored and counts.unscored_for > LONGEST_WAIT
    yield Check("waiting answers", "unhealthy" if is_stuck else _warn(counts.uncovered + counts.unscored), waiting)
    yield Check("jobs", _warn(counts.failed_jobs), f"{counts.open_jobs:,} under way, {counts.failed_jobs:,} failed")
    yield Check("rejects", _warn(counts.rejects), f"{counts.rejects:,}")
    undelivered = f"{counts.pending_triggers:,} pending, {counts.failed_triggers:,} failed"
    yield Check("undelivered triggers", _warn(counts.failed_triggers), undelivered)


def _progress(connection: Connection) -> Check:
    stalled = listings.stalled(connection, LONGEST_WAIT)
    details = [
        f"{each.work}: none for {each.duration.total_seconds() / 60:,.0f} min ({each.cause})" for each in stalled
    ]
    state = "unhealthy" if any(each.is_failing for each in stalled) else _warn(len(stalled))
    return Check("progress", state, "; ".join(details) or "nothing is stalled")


def _warn(count: int) -> State:
    return "warning" if count else "ok"


def _postgres_settings(connection: Connection) -> Check:
    if connection.scalar(text("SHOW fsync")) == "off":
        return Check("PostgreSQL settings", "unhealthy", "fsync is off, not on")
    return Check("PostgreSQL settings", "ok", "durable")


def _redis_settings(redis: Any, info: dict[str, Any]) -> Check:
    try:
        settings = redis.config_get(*_DURABLE)
    except ResponseError:  # Managed servers often forbid CONFIG, but tell two of the three through INFO.
        settings = {
            "appendonly": {0: "no", 1: "yes"}.get(info.get("aof_enabled", -1)),
            "maxmemory-policy": info.get("maxmemory_policy"),
        }
    hidden = [f"{name} {safe}" for name, safe in _DURABLE.items() if settings.get(name) is None]
    unsafe = [
        f"{name} is {settings[name]}, not {safe}"
        for name, safe in _DURABLE.items()
        if settings.get(name) not in (None, safe)
    ]
    if hidden and not unsafe:
        return Check("Redis settings", "warning", f"the server hides some; make sure of {', '.join(hidden)}")
    return Check("Redis settings", "unhealthy" if unsafe else "ok", "; ".join(unsafe) or "durable")


def _redis_memory(info: dict[str, Any]) -> Check:
    if "used_memory" not in info:
        return Check("Redis memory", "warning", "the server hides it; allow this user INFO")
    used, limit = info["used_memory"] - info.get("mem_not_counted_for_evict", 0), info.get("maxmemory")
    if not limit:
        return Check("Redis memory", "ok", f"{used / 1e6:,.0f} MB in use, no limit")
    detail = f"{max(0, limit - used) / 1e6:,.0f} of {limit / 1e6:,.0f} MB free"
    if used >= FULL * limit:
        return Check("Redis memory", "unhealthy", f"{detail}; publishers are refused until the backlog drains")
    return Check("Redis memory", "warning" if used >= NEARLY_FULL * limit else "ok", detail)
