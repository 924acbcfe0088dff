"""The Celery app and its tasks. A task's message is only a wake-up: the work waits in a stream or in Postgres."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any

from celery import Celery

from tasks import chores, refitting, webhooks
from tasks.errors import describe, is_contention, is_outage
from tasks.intake import Intake
from tasks.jobs import JobRunner
from tasks.members import MemberIntake
from tasks.queue.consumer import TASK_DURATION
from tasks.service import Service
from tasks.settings import read_settings
from tasks.translations import TranslationIntake

log = logging.getLogger(__name__)

PAUSE_IN_OUTAGE = 1.0
WARM_UP_INTERVAL = 2.0

app = Celery("milieu")


@cache
def service() -> Service:
    return Service(read_settings())


@cache
def _intake() -> Intake:
    return Intake(service())


@cache
def _translation_intake() -> TranslationIntake:
    return TranslationIntake(service())


@cache
def _member_intake() -> MemberIntake:
    return MemberIntake(service())


@cache
def _job_runner() -> JobRunner:
    return JobRunner(service())


def keep_intake_warm() -> None:
    intake = _intake()

    def warm_up() -> None:
        while True:
            with suppress(Exception):  # The next task meets the same fault, and reports it.
                intake.warm_up()
            time.sleep(WARM_UP_INTERVAL)

    threading.Thread(target=warm_up, daemon=True).start()


def _task(function: Callable[..., None]) -> Any:
    """Register a task that logs its own failure: Celery would log the error's message, which may quote an answer."""

    @wraps(function)
    def guarded(*arguments: str) -> None:
        try:
            function(*arguments)
        except Exception as error:
            details = {"task": function.__name__, "cause": describe(error)}
            if is_contention(error):
                log.info("other work holds a lock; this work waits", extra=details)
            elif is_outage(error):
                log.warning("a server is not available; the work waits", extra=details)
            else:
                log.exception("a task failed; the work waits", extra=details)
            time.sleep(PAUSE_IN_OUTAGE)

    return app.task(name=f"milieu.{function.__name__}", typing=False)(guarded)


@_task
def take_in_answers() -> None:
    _intake().work()


@_task
def take_in_translations() -> None:
    _translation_intake().work()


@_task
def take_in_members() -> None:
    _member_intake().work()


@_task
def run_jobs() -> None:
    end = time.monotonic() + TASK_DURATION.total_seconds()
    while _job_runner().run_next() and time.monotonic() < end:
        pass


@_task
def do_chore(name: str) -> None:
    chores.do_chore(service().database, name)


@_task
def deliver_webhooks(campaign: str) -> None:
    webhooks.start_delivering(service(), campaign)


@_task
def refit() -> None:
    refitting.refit_if_due(service())
