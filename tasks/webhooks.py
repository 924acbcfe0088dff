"""Delivering triggers as Standard Webhooks."""

import asyncio
import base64
import logging
import os
import random
import ssl
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cache
from http import HTTPStatus
from typing import Any, NamedTuple

import httpx2
from pydantic_core import to_json
from redis import RedisError
from sqlalchemy import Row
from standardwebhooks.webhooks import Webhook

from db import deliveries
from db.campaigns import StoredCampaign, read_campaign
from db.turns import end_turn, take_turn
from tasks import metrics
from tasks.errors import describe
from tasks.queue.consumer import TASK_DURATION
from tasks.service import Service

log = logging.getLogger(__name__)

BACK_OFF = tuple(timedelta(seconds=seconds) for seconds in (5, 30, 300, 1800, 7200, 18_000, 36_000, 86_400))
JITTER = 0.2  # A wait is up to this share longer, so that calls that failed together do not return together.
CALLS_AT_ONCE = 8
PAUSE_WHEN_DOWN = timedelta(seconds=2)
MAX_QUEUE_WAIT = timedelta(seconds=2)
MIN_SECRET_BYTES = 24

Trigger = Row[*tuple[Any, ...]]


class Outcome(NamedTuple):
    error: str | None = None
    has_left: bool = True  # False only if the endpoint cannot have seen the call.
    retry_after: timedelta = timedelta(0)
    is_gone: bool = False


def start_delivering(service: Service, name: str) -> None:
    """Call a campaign's webhook in a thread of its own, so that hanging endpoints cannot use up the pool's."""

    def deliver() -> None:
        end = time.monotonic() + TASK_DURATION.total_seconds()
        try:
            while _call_next(service, name) and time.monotonic() < end and threading.main_thread().is_alive():
                pass
        except Exception as error:
            log.warning("webhooks were interrupted", extra={"campaign": name, "cause": describe(error)})

    threading.Thread(target=deliver, daemon=False).start()  # A worker that stops lets the calls under way end.


def _call_next(service: Service, name: str) -> bool:
    """Make the next few calls. Returns whether to go on."""
    if _is_behind(service):
        return False
    timeout = service.settings.webhook_timeout_seconds
    chore = deliveries.CHORE_PREFIX + name
    with service.database.transaction() as connection:
        if not take_turn(connection, chore, timedelta(seconds=timeout) + service.settings.takeover):
            return False
        campaign = read_campaign(connection, name)
        triggers = deliveries.begin_calls(connection, campaign, CALLS_AT_ONCE)
        if not triggers:
            end_turn(connection, chore, timedelta(0))
            return triggers is not None
    outcomes = asyncio.run(_call_all(campaign, triggers, timeout))

    pause = max(outcome.retry_after for outcome in outcomes)
    if all(outcome.error for outcome in outcomes):
        pause = max(pause, PAUSE_WHEN_DOWN)
    with service.database.transaction() as connection:
        for trigger, outcome in zip(triggers, outcomes, strict=True):
            retry_in = None
            if not outcome.is_gone and trigger.attempts < len(BACK_OFF):
                retry_in = max(BACK_OFF[trigger.attempts] * random.uniform(1, 1 + JITTER), outcome.retry_after)
            deliveries.record_attempt(connection, trigger.id, outcome.error, outcome.has_left, retry_in)
            metrics.WEBHOOKS.labels(name, "failed" if outcome.error else "delivered").inc()
        end_turn(connection, chore, pause)
    if any(outcome.is_gone for outcome in outcomes):
        with service.database.transaction() as connection:
            deliveries.mark_gone(connection, campaign.webhook or "")
    return not pause


def _is_behind(service: Service) -> bool:
    """Whether messages are waiting in the queue, as after a restart. One of them may be a withdrawal."""
    with suppress(RedisError):
        return any(wait > MAX_QUEUE_WAIT for wait in (service.answers.unread_for(), service.members.backlog()[1]))
    return False


def _signers(variable: str) -> list[Webhook]:
    """One for each secret in the variable, or none if any of them is unfit."""
    try:
        secrets = [
            base64.b64decode(each.removeprefix("whsec_") + "==") for each in os.environ.get(variable, "").split()
        ]
    except ValueError:
        return []
    return [] if any(len(secret) < MIN_SECRET_BYTES for secret in secrets) else list(map(Webhook, secrets))


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


async def _call_all(campaign: StoredCampaign, triggers: Sequence[Trigger], timeout: float) -> list[Outcome]:
    if not (signers := _signers(campaign.secret_variable)):
        needed = f"a whsec_ secret of at least {MIN_SECRET_BYTES} bytes"
        return [Outcome(f"set {campaign.secret_variable} to {needed} in the worker's environment", False)] * len(
            triggers
        )
    # A plain call is for the internal network. A proxy could read it, so only encrypted ones go through one.
    is_encrypted = (campaign.webhook or "").lower().startswith("https:")
    try:
        client = httpx2.AsyncClient(verify=_tls(), trust_env=is_encrypted, timeout=None)
    except (ValueError, ImportError, httpx2.InvalidURL):
        return [Outcome("the worker's HTTPS_PROXY or ALL_PROXY is no http:// or https:// URL", False)] * len(triggers)
    async with client:
        return await asyncio.gather(*(_call(client, campaign, trigger, signers, timeout) for trigger in triggers))


async def _call(
    client: httpx2.AsyncClient, campaign: StoredCampaign, trigger: Trigger, signers: list[Webhook], timeout: float
) -> Outcome:
    """One request. No redirect is followed, and no body is read."""
    fields = ("id", "campaign", "member", "contest", "answer_id", "milieu", "score", "confidence", "scoring_id")
    data = {field: getattr(trigger, field) for field in fields} | {"segmentation": campaign.segmentation}
    body = to_json({"type": "campaign.triggered", "timestamp": trigger.triggered_at, "data": data})
    webhook_id, now = str(trigger.webhook_id), datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "user-agent": "milieu-worker",
        "webhook-id": webhook_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signer.sign(webhook_id, now, body) for signer in signers),
    }
    has_left = False

    async def trace(event: str, details: dict[str, Any]) -> None:
        nonlocal has_left
        if event.endswith("send_request_headers.started") and details["request"].method == b"POST":
            has_left = True

    request = client.stream("POST", campaign.webhook or "", content=body, headers=headers, extensions={"trace": trace})
    try:
        # The library's own time-outs start anew with each byte, so they would not stop a trickle.
        async with asyncio.timeout(timeout), request as response:
            status, retry_after = response.status_code, response.headers.get("retry-after", "")
    except (OSError, ValueError, httpx2.HTTPError, httpx2.InvalidURL) as error:
        return Outcome(f"no answer from the endpoint ({type(error).__name__})", has_left)
    if 200 <= status < 300:
        return Outcome()
    return Outcome(f"HTTP {status}", retry_after=_retry_after(retry_after), is_gone=status == HTTPStatus.GONE)


def _retry_after(header: str) -> timedelta:
    try:
        wait = timedelta(seconds=int(header)) if header.isdigit() else parsedate_to_datetime(header) - datetime.now(UTC)
    except (ValueError, TypeError, OverflowError):
        return timedelta(0)
    return min(max(wait, timedelta(0)), BACK_OFF[-1])
