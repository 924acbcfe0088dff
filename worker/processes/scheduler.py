"""The scheduler: Celery beat, which asks for the scheduled re-scoring. A second one only asks twice."""

import logging
import threading
import time
from contextlib import suppress

from celery import Celery
from celery.beat import Scheduler
from celery.schedules import ParseException, crontab
from redis import RedisError

from tasks.queue.broker import RESCORE_OUTDATED, configure
from tasks.queue.presence import SCHEDULER, Pool, announce, leave
from tasks.service import Service
from textsim import InputError

log = logging.getLogger(__name__)

TICK_SECONDS = 1.0


def make_scheduler(service: Service) -> Scheduler:
    app = Celery("milieu")
    configure(app, service.settings)
    try:
        minute, hour, day, month, weekday = service.settings.rescore_cron.split()
        schedule = crontab(minute, hour, day_of_month=day, month_of_year=month, day_of_week=weekday, app=app)
        schedule.remaining_estimate(app.now())
    except (ValueError, ParseException, RuntimeError):
        raise InputError("MILIEU_RESCORE_CRON must be a cron expression of five fields, such as '0 3 * * *'") from None
    app.conf.beat_schedule = {
        "rescore": {"task": RESCORE_OUTDATED, "schedule": schedule, "options": {"queue": Pool.UPKEEP.value}}
    }
    return Scheduler(app)


def run_scheduler(service: Service, stop_requested: threading.Event) -> None:
    scheduler = make_scheduler(service)
    log.info("the scheduler has started", extra={"cron": service.settings.rescore_cron})
    while not stop_requested.is_set():
        # While Redis is down there is no tick, so a run that falls into an outage happens after it.
        with suppress(RedisError):
            announce(service.redis, SCHEDULER)
            scheduler.tick()
        time.sleep(TICK_SECONDS)
    with suppress(RedisError):
        leave(service.redis, SCHEDULER)
