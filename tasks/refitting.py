"""Having scorings fitted as their answers arrive."""

import logging
import time
from datetime import timedelta

from redis import RedisError

from db.refits import refit_due
from db.turns import end_turn, take_turn
from tasks.service import Service
from textsim.assignment import MIN_ANSWERS_TO_FIT

log = logging.getLogger(__name__)

CHORE = "refitting"
SHORTEST_PAUSE = timedelta(seconds=5)
LONGEST_PAUSE = timedelta(seconds=30)
PAUSE_FACTOR = 100


def refit_if_due(service: Service) -> None:
    with service.database.transaction() as connection:
        if not take_turn(connection, CHORE, LONGEST_PAUSE):
            return
    is_busy = _is_busy(service)
    started = time.monotonic()
    with service.database.transaction() as connection:
        queued = refit_due(connection, MIN_ANSWERS_TO_FIT, only_urgent=is_busy)
        pause = PAUSE_FACTOR * timedelta(seconds=time.monotonic() - started)
        end_turn(connection, CHORE, min(max(pause, SHORTEST_PAUSE), LONGEST_PAUSE))
    if queued:
        log.info("queued a refit", extra={"jobs": queued})


def _is_busy(service: Service) -> bool:
    """A refit would slow a large import down, and be out of date at its end."""
    try:
        return service.answers.backlog()[0] > service.settings.batch_size
    except RedisError:
        return False
