"""From release 0.1.0 to this one.

That release wrote the dump, from the example answers. Only what it had fitted is cut short, to keep the file small.
"""

import gzip
import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tasks.intake import Intake
from tests.commands import milieu
from tests.platform import Platform, eventually
from tests.steps import findings

DUMP = Path(__file__).with_name("release-0.1.0.sql.gz")
KEPT = {
    "answers": "SELECT contest, answer_id, member, text, revision, submitted_at, received_at FROM store.answers",
    "reviews": "SELECT segmentation, answer_id, milieu FROM current_assignments WHERE status = 'reviewed'",
    "versions": "SELECT segmentation, number, milieus, definition ->> 'milieus' FROM store.versions",
    "campaigns": "SELECT name, segmentation, milieus, backfill, trigger_on_rescoring, applied_at FROM store.campaigns",
    "triggers": "SELECT id, campaign, member, answer_id, milieu, webhook_id, triggered_at FROM campaign_triggers",
    "delivered": "SELECT id, delivered_at FROM campaign_triggers WHERE delivery = 'delivered'",
    "rejects": "SELECT id, cause, member, fields::text FROM rejects",
    "links": "SELECT job_id, position, source_text, target_text, score FROM aligned_sentences",
    "erasures": "SELECT digest::text FROM store.erasures",
    "history": "SELECT segmentation, milieu, answers, switched_at FROM share_history",
}
RESULTS = "SELECT segmentation, answer_id, milieu, status, score, threshold, evidence FROM current_assignments"


def rows(platform, query):
    return {repr(row) for row in platform.sql(query)}


@pytest.fixture
def endpoint():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.server.called.add(json.loads(self.rfile.read(int(self.headers["content-length"])))["data"]["id"])
            self.send_response(204)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.called = set()
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def released(new_service, endpoint, tmp_path, monkeypatch):
    platform = Platform(new_service(template="template0"), None, tmp_path).named_in(monkeypatch)
    with platform.service.database.transaction() as connection:
        connection.connection.cursor().execute(gzip.decompress(DUMP.read_bytes()).decode())
    platform.service.database.engine.dispose()  # The dump changes the session's settings.
    url = f"http://127.0.0.1:{endpoint.server_port}/hook"
    platform.sql("UPDATE store.campaigns SET webhook = :url WHERE webhook IS NOT NULL", url=url)
    return platform


def test_everything_comes_through_scoring_goes_on_and_nobody_is_triggered_by_it(released, endpoint):
    before = {name: rows(released, query) for name, query in KEPT.items()}
    assert all(before.values())
    results = rows(released, RESULTS)
    undelivered = set(released.column("SELECT id FROM campaign_triggers WHERE delivery = 'pending'"))
    members = dict(released.sql("SELECT member, milieu FROM member_milieus WHERE segmentation = 'youth'"))
    last_trigger = released.value("SELECT max(id) FROM campaign_triggers")
    stream = released.service.answers
    released.send(released.answer("read", "Snowboarden und Surfen"), released.answer("unread", "Skaten und Klettern"))
    stream.wait_for_work(timedelta(seconds=1))
    stream.hand_back(stream.read(1, timedelta(0)), deliveries=1)  # As a worker that was killed leaves it.

    assert "re-score" in milieu("migrate").err
    assert {name: rows(released, query) for name, query in KEPT.items()} == before
    Intake(released.service).work()
    assert rows(released, RESULTS) == results
    assert set(released.column("SELECT answer_id FROM waiting_answers")) == {"read", "unread"}
    assert "after the upgrade" in findings(1)["first fit of youth"]["detail"]

    with released.worker({"MILIEU_WEBHOOK_SECRET": Platform.WEBHOOK_SECRET}):
        eventually(lambda: released.value("SELECT bool_and(status = 'done') FROM job_status"), 180)
        new_triggers = "SELECT campaign, member FROM campaign_triggers WHERE id > :last ORDER BY member"
        eventually(lambda: len(released.sql(new_triggers, last=last_trigger)) >= 2)
        released.settle()
        assert released.sql(new_triggers, last=last_trigger) == [("winter", "mread"), ("winter", "munread")]
        eventually(lambda: not released.value("SELECT count(*) FROM campaign_triggers WHERE delivery = 'pending'"))
        eventually(lambda: not released.value("SELECT count(*) FROM store.scorings WHERE obsolete"))

        # Members did move into the audience of the campaign that takes those whom a re-scoring moves.
        now = dict(released.sql("SELECT member, milieu FROM member_milieus WHERE segmentation = 'youth'"))
        audience = ("hedonists", "postmodern")
        assert [member for member in members if now[member] in audience and members[member] not in audience]
        cancelled = set(released.column("SELECT id FROM campaign_triggers WHERE delivery = 'cancelled'"))
        assert undelivered - cancelled == {id_ for id_ in endpoint.called if id_ <= last_trigger} != set()
        assert [name for name, query in KEPT.items() if not before[name] <= rows(released, query)] == []
        assert len(rows(released, RESULTS)) == len(results) + 4
        quantiles = released.sql("SELECT segmentation, quantile FROM store.scorings WHERE state = 'active'")
        assert dict(quantiles) == {"youth": None, "paper": 0.2}

        keywords = released.value("SELECT definition -> 'milieus' FROM store.versions WHERE number = 2")
        unchanged = released.file("youth.toml", {"name": "youth", "vectors": "de_core_news_md", "milieus": keywords})
        assert "nothing to do" in milieu("segmentations", "apply", unchanged).err
        assert (
            "Version 1 of youth is active" in milieu("segmentations", "activate", "youth", "--version", 1, "--wait").err
        )
