import json
import re
import signal
import socket
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import make_url

from tests.commands import milieu
from tests.patient import patient_service
from tests.platform import Platform, eventually, free_port, running, start, varied_texts
from tests.steps import findings, run_jobs

ROOT = Path(__file__).parents[3]


def ended(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, processes))


def test_status_is_healthy_with_a_worker_and_shows_what_waits(platform):
    platform.publish(platform.answer(1, "Party"), {"text": "Party"})
    eventually(lambda: start("status").returncode == 0)
    found = findings(0)
    assert found["waiting answers"]["detail"].startswith("1 without a segmentation")
    assert (found["rejects"]["state"], found["rejects"]["detail"]) == ("warning", "1")


def test_status_is_unhealthy_without_workers_with_an_old_backlog_or_with_unsafe_redis(idle):
    idle.service.redis.xadd("milieu:answers", idle.answer(1, "Party"), id="1000-0")
    idle.service.redis.config_set("appendfsync", "everysec")
    try:
        found = findings(1)
    finally:
        idle.service.redis.config_set("appendfsync", "always")
    unhealthy = {check for check, row in found.items() if row["state"] == "unhealthy"}
    assert unhealthy == {"workers", "backlog of milieu:answers", "Redis settings"}
    assert found["Redis settings"]["detail"] == "appendfsync is everysec, not always"


def test_metrics_add_up_over_processes_logs_are_json_and_sigterm_finishes_the_batch(idle):
    port = free_port()
    (idle.folder / "tasks.py").write_text("raise SystemExit('the wrong tasks')")
    with idle.worker({"MILIEU_METRICS_PORT": str(port)}, concurrency=2, cwd=idle.folder) as worker:
        idle.apply()
        idle.publish(*(idle.answer(i, "Party xqzt" if i % 4 else "xqzt") for i in range(8000)), {"text": "Party"})
        page = build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics").read().decode()
        values = {
            sample.name: sample.value for family in text_string_to_metric_families(page) for sample in family.samples
        }
        counts = ("answers", "scored_answers", "unscorable_answers", "words", "unknown_words", "rejects")
        assert [values[f"milieu_{name}_total"] for name in counts] == [8000, 8000, 2000, 14_000, 8000, 1]
        assert values["milieu_lag_seconds_count"] == values["milieu_batch_seconds_count"] >= 8
        assert values["milieu_backlog"] == 0
        assert {'milieu_health{check="servers"} 0.0', 'milieu_health{check="rejects"} 1.0'} <= set(page.splitlines())

        children = worker.children(recursive=True)
        idle.send(*(idle.answer(f"more-{i}", text) for i, text in enumerate(varied_texts(20_000))))
        worker.terminate()
        assert worker.wait(30) == 0
    assert ended(children)
    assert idle.service.redis.xpending("milieu:answers", "milieu")["pending"] == 0
    assert idle.value("SELECT count(*) FROM current_assignments") + idle.service.answers.backlog()[0] == 28_000
    events = [json.loads(line)["event"] for line in idle.log.read_text().splitlines()]
    assert events[-1] == "the worker has stopped"


def test_up_comes_back_with_its_data_after_a_kill_and_ctrl_c_stops_everything(tmp_path):
    assert "start `milieu up`" in milieu("env", status=2).err
    log = tmp_path / "log"
    with running(None, "up", "--concurrency", "1", log=log) as up:
        eventually(lambda: "The service is up" in log.read_text())
        assert "already running" in start("up").stderr
        urls = milieu("env").out
        milieu("publish", "-", "--contest", "travel", stdin="Party\n")
        up.kill()
    with running(None, "up", "--concurrency", "1", log=log) as up:
        eventually(lambda: log.read_text().count("The service is up") == 2)
        assert milieu("env").out == urls
        link = eventually(lambda: re.findall(r"http://\S+/login", log.read_text().rpartition("The service is up")[2]))
        assert build_opener(ProxyHandler({})).open(link[0]).status == 200
        assert eventually(lambda: milieu("export", "waiting_answers", "--format", "jsonl").rows)[0]["text"] == "Party"
        children = up.children(recursive=True)
        listening = {c.laddr.ip for child in children for c in child.net_connections() if c.status == "LISTEN"}
        assert listening == {"127.0.0.1"}
        up.send_signal(signal.SIGINT)
        assert up.wait(60) == 0
    assert ended(children)
    assert urls.split(":")[2].partition("@")[0] not in log.read_text()


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"MILIEU_REDIS_URL": ""}, "set both MILIEU_DATABASE_URL and MILIEU_REDIS_URL"),
        ({"MILIEU_DATABASE_URL": "mysql://u:secret@h/d"}, "must look like postgresql://"),
        ({"MILIEU_DATABASE_URL": "postgres://u:secret@127.0.0.1:{port}/d"}, "check MILIEU_DATABASE_URL"),
        ({"MILIEU_REDIS_URL": "redis://:secret@127.0.0.1:{port}"}, "check MILIEU_REDIS_URL"),
        ({"MILIEU_REDIS_URL": "secret"}, "must look like redis://"),
        ({"MILIEU_TIMEZONE": "Mars/Olympus"}, "MILIEU_TIMEZONE"),
        ({"MILIEU_RESCORE_CRON": "nightly"}, "MILIEU_RESCORE_CRON"),
    ],
)
def test_a_wrong_setting_gets_one_line_without_the_password(idle, monkeypatch, variables, cause):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name, value in variables.items():
            monkeypatch.setenv(name, value.format(port=closed.getsockname()[1]))
        result = start(
            "worker" if variables.get("MILIEU_REDIS_URL") else "scheduler", timeout=60
        )  # Only it uses Redis.
    (line,) = result.stderr.splitlines()
    assert result.returncode == 2
    assert cause in line
    assert "secret" not in line


def test_sql_is_read_only_unless_told_otherwise(idle):
    assert milieu("sql", "SELECT '100%' AS a, 1::int AS b", "--format", "jsonl").rows == [{"a": "100%", "b": 1}]
    assert "read-only" in milieu("sql", "CREATE TABLE mine ()", status=2).err
    assert 'relation "mine" does not exist' in milieu("sql", "TABLE mine", status=2).err
    milieu("sql", "--write", "CREATE TABLE mine AS SELECT 1 AS one")
    assert "Seq Scan" in milieu("sql", "-", stdin="EXPLAIN TABLE mine").out


def test_the_documented_privileges_are_enough_and_a_missing_one_is_named(
    new_service, vectors_file, tmp_path, monkeypatch
):
    owner = Platform(new_service(template="template0"), vectors_file, tmp_path)
    url = make_url(owner.service.settings.database_url)
    owner.sql("CREATE ROLE plain LOGIN PASSWORD 'plain'; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    changes = {"database_url": url.set(username="plain", password="plain").render_as_string(hide_password=False)}
    plain = Platform(patient_service(owner.service.settings.model_copy(update=changes)), vectors_file, tmp_path)
    plain.named_in(monkeypatch)
    for grant in re.findall(r"^GRANT CREATE .*", (ROOT / "docs/operating.md").read_text("utf-8"), re.MULTILINE):
        assert "granted CREATE on it and on its schema public" in milieu("migrate", status=2).err
        owner.sql(grant.replace("DATABASE milieu", f"DATABASE {url.database}").replace("TO milieu", "TO plain"))
    milieu("migrate")
    plain.apply("--no-wait")
    run_jobs(plain)
    assert plain.column("SELECT status FROM job_status") == ["done"]
