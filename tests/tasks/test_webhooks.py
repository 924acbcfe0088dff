import asyncio
import os
import socket
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from standardwebhooks.webhooks import Webhook

from db.campaigns import read_campaign
from tasks import webhooks
from tests.commands import milieu
from tests.endpoint import serving
from tests.platform import eventually


@pytest.fixture
def endpoint():
    with serving() as server:
        yield server


@pytest.fixture
def closed_port():
    """A port of our own on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def trigger(platform, campaign, attempts=1):
    query = "SELECT * FROM campaign_triggers WHERE campaign = :name AND attempts >= :attempts"
    return eventually(lambda: platform.sql(query, name=campaign, attempts=attempts))[0]


def test_each_trigger_is_delivered_once_and_signed(marketed, endpoint):
    marketed.campaign(webhook=f"{endpoint.url}/hook?from=milieu")
    marketed.publish(*(marketed.answer(i, "Snowboard") for i in range(20)))
    eventually(lambda: marketed.value("SELECT count(*) FROM campaign_triggers WHERE delivery = 'delivered'") == 20)
    events = [Webhook(marketed.WEBHOOK_SECRET).verify(body, headers) for _, headers, body in endpoint.calls]
    assert sorted(event["data"]["member"] for event in events) == sorted(f"m{i}" for i in range(20))
    assert {(event["type"], event["data"]["milieu"]) for event in events} == {("campaign.triggered", "freestyle")}
    assert {path for path, _, _ in endpoint.calls} == {"/hook?from=milieu"}


def test_failing_endpoints_back_off_and_hold_up_no_other(marketed, endpoint):
    in_two_hours = format_datetime(datetime.now(UTC) + timedelta(hours=2), usegmt=True)
    endpoint.replies = {
        "/moved": (307, {"Location": f"{endpoint.url}/elsewhere"}),
        "/busy": (429, {"Retry-After": "3600"}),
        "/later": (503, {"Retry-After": in_two_hours}),
        "/gone": (410, {}),
    }
    for name in ("trickle", "moved", "busy", "later", "gone", "working", "processing"):
        marketed.campaign(name=name, webhook=f"{endpoint.url}/{name}")
    marketed.campaign(
        name="unsigned", webhook=f"{endpoint.url}/unsigned", secret_variable="MILIEU_WEBHOOK_SECRET_UNSET"
    )
    marketed.publish(marketed.answer(1, "Snowboard"))

    def minutes_to_next(name):
        return round((trigger(marketed, name).next_attempt_at - datetime.now(UTC)) / timedelta(minutes=1))

    assert trigger(marketed, "working").delivery == "delivered"
    assert trigger(marketed, "processing").delivery == "delivered"
    assert (minutes_to_next("busy"), minutes_to_next("later")) == (60, 120)
    assert (trigger(marketed, "moved").delivery, trigger(marketed, "moved").error) == ("pending", "HTTP 307")
    assert trigger(marketed, "gone").delivery == "failed"
    assert "no answer" in trigger(marketed, "trickle").error
    assert "MILIEU_WEBHOOK_SECRET_UNSET" in trigger(marketed, "unsigned").error
    assert not {"/elsewhere", "/unsigned"} & {path for path, _, _ in endpoint.calls}


def test_a_delivery_that_keeps_failing_is_shown_and_can_be_retried_under_the_same_id(marketed, endpoint):
    endpoint.replies["/hook"] = (500, {})
    marketed.campaign(webhook=f"{endpoint.url}/hook")
    marketed.publish(marketed.answer(1, "Snowboard"))
    trigger(marketed, "winter")
    marketed.sql("UPDATE store.triggers SET attempts = 8, next_attempt_at = now()")
    assert trigger(marketed, "winter", attempts=9).delivery == "failed"
    (listed,) = milieu("campaigns", "list", "--format", "jsonl").rows
    assert (listed["failed"], listed["error"]) == (1, "HTTP 500")

    endpoint.replies.clear()
    milieu("campaigns", "retry", "winter")
    delivered = trigger(marketed, "winter")
    assert delivered.delivery == "delivered"
    assert [headers["webhook-id"] for _, headers, _ in endpoint.calls] == [str(delivered.webhook_id)] * 3


def deliveries(platform):
    platform.settle()
    return platform.sql("SELECT member, delivery FROM campaign_triggers ORDER BY member, id")


def test_waiting_calls_that_no_longer_hold_are_cancelled(marketed, endpoint, closed_port):
    marketed.campaign(webhook=closed_port)
    names = ("withdraws", "edits", "mistyped", "opts-out", "erased", "expires", "stays")
    marketed.publish(*(marketed.answer(name, "Snowboard", name, member=name) for name in names))
    eventually(lambda: marketed.value("SELECT count(*) FROM campaign_triggers WHERE attempts > 0") == len(names))
    marketed.service.members.publish([{"member": "opts-out", "contact": "0"}, {"member": "erased", "forget": "1"}])
    marketed.publish(
        marketed.answer("withdraws", "", "withdraws", withdrawn="1"),
        marketed.answer("edits", "Party", "edits", member="edits"),
        marketed.answer("mistyped", "Snowboard", "mistyped", member="corrected"),
    )
    milieu("forget", "--contest", "expires", "--yes")
    marketed.campaign(webhook=endpoint.url)
    milieu("campaigns", "retry", "winter")
    cancelled = [(name, "cancelled") for name in ("edits", "expires", "mistyped", "opts-out")]
    expected = [("corrected", "delivered"), *cancelled, ("stays", "delivered"), (None, "cancelled")]
    eventually(lambda: deliveries(marketed) == expected)
    assert sorted(endpoint.members()) == ["corrected", "stays"]

    # None of their calls had left, so they can still be reached.
    marketed.service.members.publish([{"member": "opts-out", "contact": "1"}])
    marketed.publish(marketed.answer("edits", "Skaten", "edits", member="edits"))
    eventually(lambda: sorted(endpoint.members()) == ["corrected", "edits", "opts-out", "stays"])


def test_each_call_is_checked_just_before_it_leaves(marketed, endpoint, closed_port):
    marketed.campaign(webhook=closed_port)
    marketed.publish(marketed.answer(1, "Snowboard"))
    trigger(marketed, "winter")
    # Changes of which no chore is told.
    marketed.sql("UPDATE store.campaigns SET webhook = :url, milieus = '{hedonists}'", url=endpoint.url)
    milieu("campaigns", "retry", "winter")
    eventually(lambda: deliveries(marketed) == [("m1", "cancelled")])
    assert endpoint.calls == []


def test_a_corrected_campaign_drops_its_wrong_calls_and_repeats_none_that_may_have_arrived(marketed, endpoint):
    endpoint.replies["/"] = (500, {"Retry-After": "3600"})
    marketed.campaign(webhook=endpoint.url, backfill=True)
    marketed.publish(marketed.answer(1, "Snowboard"))
    trigger(marketed, "winter")
    marketed.publish(marketed.answer(2, "Snowboard"), marketed.answer(3, "Party"))
    marketed.settle()
    corrected = marketed.campaign_file(webhook=endpoint.url, backfill=True, milieus=["hedonists"])
    assert "2 waiting calls" in milieu("campaigns", "apply", corrected).err
    assert deliveries(marketed) == [("m1", "cancelled"), ("m2", "cancelled"), ("m3", "pending")]
    assert "1 call cancelled" in milieu("campaigns", "cancel", "winter").err
    (listed,) = milieu("campaigns", "list", "--format", "jsonl").rows
    assert (listed["state"], listed["triggers"], listed["cancelled"]) == ("paused", 0, 3)

    endpoint.replies.clear()
    marketed.campaign(webhook=endpoint.url, backfill=True)
    milieu("campaigns", "retry", "winter")
    eventually(lambda: ("m2", "delivered") in deliveries(marketed))
    assert endpoint.members() == ["m1", "m2"]


def test_an_endpoint_that_is_gone_gets_no_call_until_a_retry(marketed, endpoint):
    endpoint.replies["/"] = (410, {})
    marketed.campaign(webhook=endpoint.url)
    marketed.publish(marketed.answer(1, "Snowboard"))
    eventually(lambda: milieu("campaigns", "list", "--format", "jsonl").rows[0]["state"] == "endpoint gone")
    marketed.sql("DELETE FROM store.turns")
    marketed.campaign(name="other", webhook=f"{endpoint.url}/other")
    marketed.publish(marketed.answer(2, "Snowboard"))
    trigger(marketed, "other")
    assert [path for path, _, _ in endpoint.calls] == ["/", "/other"]
    endpoint.replies.clear()
    milieu("campaigns", "retry", "winter")
    eventually(lambda: {delivery for _, delivery in deliveries(marketed)} == {"delivered"})


def test_hanging_endpoints_starve_no_other_campaign(idle, endpoint):
    secrets = [idle.WEBHOOK_SECRET, "whsec_" + "b" * 44]
    environment = {"MILIEU_WEBHOOK_SECRET": " ".join(secrets), "MILIEU_WEBHOOK_TIMEOUT_SECONDS": "60"}
    with idle.worker(environment):
        try:
            idle.apply(quantile=0.0)
            for number in range(24):
                idle.campaign(name=f"a{number}", webhook=f"{endpoint.url}/hang")
            idle.publish(
                idle.answer(1, "Snowboard"), *(idle.answer(f"old-{i}", "Garten", member="") for i in range(30))
            )
            eventually(lambda: len(endpoint.calls) == 24, 40)
            idle.campaign(name="working", webhook=endpoint.url, backfill=True)
            assert trigger(idle, "working").delivery == "delivered"
            assert idle.column("SELECT campaign FROM campaign_triggers WHERE attempts > 0") == ["working"]
        finally:
            endpoint.released.set()
    _, headers, body = endpoint.calls[-1]
    assert [Webhook(secret).verify(body, headers)["data"]["member"] for secret in secrets] == ["m1", "m1"]


def test_weak_secrets_and_proxies(marketed, endpoint, closed_port, monkeypatch):
    marketed.campaign()
    marketed.publish(marketed.answer(1, "Snowboard"))
    marketed.settle()

    def call(url, secret=marketed.WEBHOOK_SECRET):
        monkeypatch.setenv("MILIEU_WEBHOOK_SECRET", secret)
        with marketed.service.database.transaction() as connection:
            campaign = replace(read_campaign(connection, "winter"), webhook=url)
        return asyncio.run(webhooks._call_all(campaign, marketed.sql("TABLE store.triggers"), 30))[0]

    for secret in ("changeme", "whsec_ä", f"{marketed.WEBHOOK_SECRET} changeme"):
        assert "at least 24 bytes" in call(endpoint.url, secret).error
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HTTPS_PROXY", endpoint.url)
    monkeypatch.setenv("HTTP_PROXY", closed_port)
    assert call(endpoint.url).error is None
    assert not call(closed_port.replace("http", "https")).has_left
    assert endpoint.tunnels == [closed_port.removeprefix("http://")]
