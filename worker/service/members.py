"""Erasing members, contests and old answers on request. Each function returns the rows removed, by kind."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from db import erasure
from db.erasure import Moment
from tasks.members import forget_some_older, moments
from tasks.service import Service


def forget_members(service: Service, members: Sequence[str]) -> Counter[str]:
    with service.database.transaction() as connection:
        return erasure.forget_members(connection, _now(service, members))


def forget_contests(service: Service, contests: Sequence[str]) -> Counter[str]:
    with service.database.transaction() as connection:
        return erasure.forget_contests(connection, _now(service, contests))


def forget_older(service: Service, age: timedelta) -> Counter[str]:
    removed: Counter[str] = Counter()
    while True:
        removed.update(part := forget_some_older(service.database, age))
        if not part["answers"]:
            return removed


def _now(service: Service, names: Sequence[str]) -> dict[str, Moment]:
    return moments(service, dict.fromkeys(names, service.answers.clock()))
