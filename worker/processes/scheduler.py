"""The scheduler, which has outdated scorings rebuilt and expired answers removed. A second one does no harm."""

import logging
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from cronsim import CronSim, CronSimError
from sqlalchemy.exc import SQLAlchemyError

from db import presence, refits
from tasks.errors import describe
from tasks.members import forget_some_older
from tasks.rescoring import RELEASE
from tasks.service import Service
from tasks.settings import Settings
from textsim import InputError

log = logging.getLogger(__name__)


def next_run(settings: Settings, after: datetime) -> datetime:
    try:
        return next(CronSim(settings.rescore_cron, after.astimezone(settings.timezone)))
    except (CronSimError, StopIteration):
        raise InputError("MILIEU_RESCORE_CRON must be a cron expression of five fields, such as '0 3 * * *'") from None


def run_scheduler(service: Service, stop_requested: threading.Event) -> None:
    due = next_run(service.settings, datetime.now(UTC))
    log.info("the scheduler has started", extra={"cron": service.settings.rescore_cron, "next_run": due})
    retention = timedelta(days=service.settings.retention_days or 0)
    is_forgetting = bool(retention)
    while not stop_requested.is_set():
        try:
            with service.database.transaction() as connection:
                presence.announce(connection, presence.SCHEDULER)
            if (now := datetime.now(UTC)) >= due:
                with service.database.transaction() as connection:
                    queued = refits.rescore_outdated(connection, RELEASE)
                log.info("looked for outdated scorings", extra={"jobs": queued})
                due = next_run(service.settings, now)  # Only now, so that a run that meets an outage is made up for.
                is_forgetting = bool(retention)
            if is_forgetting:
                is_forgetting = forget_some_older(service.database, retention)["answers"] > 0
                continue
        except SQLAlchemyError as error:
            log.warning("cannot schedule", extra={"cause": describe(error)})
        stop_requested.wait(presence.INTERVAL.total_seconds())
    with suppress(SQLAlchemyError), service.database.transaction() as connection:
        presence.leave(connection, presence.SCHEDULER)
