"""Delivering triggers as Standard Webhooks."""

import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pydantic_core import to_json
from sqlalchemy import Row
from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook

from db import deliveries
from db.campaigns import StoredCampaign, read_campaign
from db.turns import end_turn, take_turn
from tasks import metrics
from tasks.service import Service

BACK_OFF = tuple(timedelta(seconds=seconds) for seconds in (5, 30, 300, 1800, 7200, 18_000, 36_000, 86_400))
CALLS_AT_ONCE = 8
PAUSE_WHEN_DOWN = timedelta(seconds=2)
ROUNDS_A_TURN = 20

Trigger = Row[*tuple[Any, ...]]


class Outcome(NamedTuple):
    error: str | None = None
    retry_after: timedelta = timedelta(0)
    is_final: bool = False


def deliver(service: Service, name: str) -> None:
    """Call one campaign's webhook for its due triggers. A failing endpoint ends the turn, and so holds up no other."""
    timeout = service.settings.webhook_timeout_seconds
    chore = deliveries.CHORE_PREFIX + name
    for _ in range(ROUNDS_A_TURN):
        with service.database.transaction() as connection:
            if not take_turn(connection, chore, timedelta(seconds=2 * timeout) + service.settings.takeover):
                return
            campaign = read_campaign(connection, name)
            triggers = deliveries.due_triggers(connection, name, CALLS_AT_ONCE)
        with ThreadPoolExecutor(CALLS_AT_ONCE) as calls:
            futures = [calls.submit(_call, campaign, trigger, timeout) for trigger in triggers]
        outcomes = [future.result() for future in futures]

        pause = max((outcome.retry_after for outcome in outcomes), default=timedelta(0))
        if outcomes and all(outcome.error for outcome in outcomes):
            pause = max(pause, PAUSE_WHEN_DOWN)
        with service.database.transaction() as connection:
            for trigger, outcome in zip(triggers, outcomes, strict=True):
                gives_up = outcome.is_final or trigger.attempts >= len(BACK_OFF)
                retry_in = None if gives_up else max(BACK_OFF[trigger.attempts], outcome.retry_after)
                deliveries.record_attempt(connection, trigger.id, outcome.error, retry_in)
                metrics.WEBHOOKS.labels(name, "failed" if outcome.error else "delivered").inc()
            end_turn(connection, chore, pause)
        if pause or len(triggers) < CALLS_AT_ONCE:
            return


def _call(campaign: StoredCampaign, trigger: Trigger, timeout: float) -> Outcome:
    try:
        signer = Webhook(os.environ.get(campaign.secret_variable, ""))
    except (EmptyWebhookSecretError, ValueError):
        return Outcome(f"set {campaign.secret_variable} to a whsec_ secret in the worker's environment")
    fields = ("id", "campaign", "member", "contest", "answer_id", "milieu", "score", "scoring_id")
    data = {field: getattr(trigger, field) for field in fields} | {"segmentation": campaign.segmentation}
    body = to_json({"type": "campaign.triggered", "timestamp": trigger.triggered_at, "data": data})
    webhook_id, now = str(trigger.webhook_id), datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "user-agent": "milieu-worker",
        "webhook-id": webhook_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signer.sign(webhook_id, now, body),
    }
    try:
        response = _post(campaign.webhook or "", body, headers, timeout)
    except (OSError, HTTPException, ValueError) as error:
        return Outcome(f"no answer from the endpoint ({type(error).__name__})")
    if 200 <= response.status < 300:
        return Outcome()
    retry_after = _retry_after(response.getheader("retry-after", ""))
    return Outcome(f"HTTP {response.status}", retry_after, is_final=response.status == HTTPStatus.GONE)


def _post(url: str, body: bytes, headers: dict[str, str], timeout: float) -> HTTPResponse:
    """One request: no redirect is followed, and no body is read."""
    parts = urlsplit(url)
    connect = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    with closing(connect(parts.netloc, timeout=timeout)) as connection:
        connection.connect()
        # The socket's time-out starts anew with each byte, so it alone would not stop a trickle.
        deadline = threading.Timer(timeout, _hang_up, [connection.sock])
        deadline.start()
        try:
            connection.request("POST", parts._replace(scheme="", netloc="", fragment="").geturl() or "/", body, headers)
            with connection.getresponse() as response:
                return response
        finally:
            deadline.cancel()


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _retry_after(header: str) -> timedelta:
    try:
        wait = timedelta(seconds=int(header)) if header.isdigit() else parsedate_to_datetime(header) - datetime.now(UTC)
    except (ValueError, TypeError, OverflowError):
        return timedelta(0)
    return min(max(wait, timedelta(0)), BACK_OFF[-1])
