import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks.webhooks import Webhook

from tests.commands import milieu
from tests.platform import eventually


@pytest.fixture
def endpoint():
    """A real HTTP server. `replies` holds a status and headers for each path; other paths get 204."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            server.calls.append((self.path, dict(self.headers), body))
            if self.path == "/trickle":
                with suppress(OSError):
                    for byte in b"HTTP/1.1 200 OK" + b" " * 100:
                        self.wfile.write(bytes([byte]))
                        time.sleep(0.3)
                return
            status, headers = server.replies.get(self.path, (204, {}))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.replies, server.url = [], {}, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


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
    for name in ("trickle", "moved", "busy", "later", "gone", "working"):
        marketed.campaign(name=name, webhook=f"{endpoint.url}/{name}")
    marketed.campaign(
        name="unsigned", webhook=f"{endpoint.url}/unsigned", secret_variable="MILIEU_WEBHOOK_SECRET_UNSET"
    )
    marketed.publish(marketed.answer(1, "Snowboard"))

    def minutes_to_next(name):
        return round((trigger(marketed, name).next_attempt_at - datetime.now(UTC)) / timedelta(minutes=1))

    assert trigger(marketed, "working").delivery == "delivered"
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
