"""Which parts of the service are running, as each tells Redis every few seconds."""

import os
import socket
from collections import Counter
from datetime import timedelta
from enum import StrEnum
from typing import Any

KEY = "milieu:presence"
SCHEDULER = "scheduler"
EXPIRY = timedelta(seconds=15)


class Pool(StrEnum):
    """A worker's three Celery pools, each with the queue of its name."""

    INTAKE = "intake"  # Processes that score answers.
    JOBS = "jobs"  # Processes at lower priority that re-score and align.
    UPKEEP = "upkeep"  # Threads that wait for Postgres or a webhook.


def _name(part: str) -> str:
    return f"{part} {socket.gethostname()} {os.getpid()}"


def announce(redis: Any, part: str) -> None:
    now, _ = redis.time()
    redis.pipeline().zadd(KEY, {_name(part): now}).zremrangebyscore(KEY, 0, now - EXPIRY.total_seconds()).execute()


def leave(redis: Any, part: str) -> None:
    redis.zrem(KEY, _name(part))


def present(redis: Any) -> Counter[str]:
    """How many of each pool, and how many schedulers, have been heard of lately."""
    now, _ = redis.time()
    names = redis.zrangebyscore(KEY, now - EXPIRY.total_seconds(), "+inf")
    return Counter(name.decode().split()[0] for name in names)
