"""What managed servers do to a service: fill up, turn read-only, fail over, and refuse things for good."""

from datetime import timedelta

import pytest
from sqlalchemy import make_url, text
from sqlalchemy.exc import DBAPIError

from db.connection import Database
from tasks import chores, rescoring
from tasks.intake import Intake
from tasks.jobs import JobRunner
from tests.commands import milieu
from tests.patient import PATIENCE, patient_service
from tests.platform import SWAPPED, Platform, free_port
from tests.servers import redis_server
from tests.steps import findings, refuse_with, run_jobs


def send(platform, count, first=0):
    platform.send(*(platform.answer(first + i, "Party") for i in range(count)))
    platform.service.answers.wait_for_work(timedelta(seconds=1))


def test_a_new_worker_drains_a_redis_that_filled_up_before_any_had_run(idle, monkeypatch):
    with redis_server(idle.folder, "maxmemory 100mb") as port:
        service = patient_service(idle.service.settings.model_copy(update={"redis_url": f"redis://127.0.0.1:{port}"}))
        full = Platform(service, idle.vectors, idle.folder).named_in(monkeypatch)
        assert findings(1)["Redis memory"]["state"] == "ok"
        full.send(*(full.answer(i, "Party " * 100) for i in range(3000)))
        service.redis.config_set("maxmemory", "2mb")
        assert "Redis is full" in milieu("publish", "-", "--contest", "travel", stdin="Party\n", status=2).err
        assert findings(1)["Redis memory"]["state"] == "unhealthy"
        with full.worker():
            full.drain()
    assert full.value("SELECT count(*) FROM waiting_answers") == 3000


@pytest.mark.parametrize(
    ("forbidden", "settings"),
    [("-config", "appendonly is no, not yes"), ("-@dangerous", "the server hides some; make sure of appendonly yes")],
)
def test_status_says_what_it_can_of_a_redis_that_hides_its_settings(idle, monkeypatch, forbidden, settings):
    with redis_server(idle.folder, f"user default on nopass ~* +@all {forbidden}") as port:
        monkeypatch.setenv("MILIEU_REDIS_URL", f"redis://127.0.0.1:{port}")
        assert findings(1)["Redis settings"]["detail"].startswith(settings)


def test_nothing_is_read_on_a_read_only_server_and_its_sessions_are_given_up(idle):
    url = idle.service.settings.database_url
    idle.sql(f"ALTER DATABASE {make_url(url).database} SET default_transaction_read_only = on")
    intake = Intake(patient_service(idle.service.settings))  # Its sessions stay read-only, as on a standby.
    send(idle, 10)
    with pytest.raises(DBAPIError, match="read-only"):
        intake.work()
    assert idle.service.redis.xpending("milieu:answers", "milieu")["pending"] == 0
    assert "read-only" in milieu("status", status=2).err
    idle.sql(f"ALTER DATABASE {make_url(url).database} RESET ALL")
    intake.work()
    assert idle.value("SELECT count(*) FROM waiting_answers") == 10


def test_of_several_hosts_only_a_writable_one_is_taken(idle):
    url = idle.service.settings.database_url
    several = Database(url.replace("@", f"@127.0.0.1:{free_port()},"), PATIENCE)
    with several.transaction() as connection:
        assert connection.scalar(text("SELECT current_database()")) == make_url(url).database
    several.engine.dispose()
    idle.sql(f"ALTER DATABASE {make_url(url).database} SET default_transaction_read_only = on")
    with pytest.raises(DBAPIError, match="session is read-only"), several.transaction():
        pass


@pytest.mark.parametrize(("default", "ours"), [("off", "on"), ("remote_apply", "remote_apply")])
def test_commits_are_durable_whatever_the_default(idle, default, ours):
    url = idle.service.settings.database_url
    idle.sql(f"ALTER DATABASE {make_url(url).database} SET synchronous_commit = {default}")
    with Database(url, PATIENCE).transaction() as connection:
        assert connection.scalar(text("SHOW synchronous_commit")) == ours


@pytest.mark.parametrize("error", ["disk_full", "insufficient_privilege"])
def test_a_batch_that_the_server_refuses_is_tried_again_whole_and_at_once(idle, error):
    intake = Intake(idle.service)
    send(idle, 2500)
    refuse_with(idle, "answers", error)
    for _ in range(5):
        with pytest.raises(DBAPIError):
            intake.work()
    assert idle.service.redis.xpending("milieu:answers", "milieu")["pending"] == 1000
    idle.sql("DROP TRIGGER refuse ON store.answers")
    while idle.service.answers.backlog()[0]:
        intake.work()
    assert idle.sql("SELECT count(*), count(DISTINCT change) FROM store.answers") == [(2500, 3)]


def test_a_message_that_breaks_a_constraint_is_refused_alone(idle):
    idle.sql("ALTER TABLE store.answers ADD CONSTRAINT not_three CHECK (answer_id <> '3')")
    send(idle, 10)
    Intake(idle.service).work()
    assert idle.value("SELECT count(*) FROM waiting_answers") == 9
    assert "not_three" in idle.value("SELECT cause FROM rejects WHERE answer_id = '3'")


def test_a_rescoring_scores_nothing_inside_a_transaction_while_answers_keep_arriving(idle, monkeypatch):
    intake, score, open_transactions = Intake(idle.service), rescoring.score, []
    idle.apply("--no-wait")
    run_jobs(idle)
    send(idle, 10)
    intake.work()

    def score_while_more_arrive(*arguments):
        locks = "SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database WHERE locktype = 'advisory'"
        open_transactions.append(idle.value(f"{locks} AND datname = current_database()"))
        send(idle, 10, first=10 * len(open_transactions))
        intake.work()
        return score(*arguments)

    monkeypatch.setattr(rescoring, "score", score_while_more_arrive)
    idle.apply("--no-wait", milieus=SWAPPED)
    run_jobs(idle)
    assert open_transactions == [0]
    assert idle.sql("SELECT version, best_milieu, count(*) FROM current_assignments GROUP BY 1, 2") == [
        (2, "freestyle", 20)
    ]


def test_a_permanent_error_fails_the_job_and_says_why(idle, monkeypatch):
    refuse_with(idle, "scorings", "insufficient_privilege")
    idle.apply("--no-wait")
    run_jobs(idle)
    monkeypatch.setattr(rescoring, "load_assigner", lambda *_: (idle.folder / "gone").open())
    idle.apply("--no-wait")
    run_jobs(idle)
    first, second = idle.column("SELECT error FROM job_status WHERE status = 'failed' ORDER BY created_at")
    assert "InsufficientPrivilege" in first
    assert f"No such file or directory: {idle.folder}/gone" in second


def test_status_shows_a_job_or_chore_that_gets_nowhere(idle, monkeypatch):
    refuse_with(idle, "scorings", "disk_full")
    idle.apply("--no-wait")
    idle.sql("UPDATE store.jobs SET due_at = now() - interval '7 minutes'")
    assert findings(1)["progress"]["detail"] == "queued jobs: none for 7 min (no worker takes them)"
    assert JobRunner(idle.service).run_next()
    monkeypatch.setitem(chores.CHORES, "dividing", chores.Chore(bool, lambda c: c.execute(text("SELECT 1 / 0"))))
    with pytest.raises(DBAPIError):
        chores.do_chore(idle.service.database, "dividing")
    assert findings(1)["progress"]["state"] == "ok"

    for table in ("jobs", "turns"):
        idle.sql(f"UPDATE store.{table} SET tried_since = tried_since - interval '6 minutes', due_at = now()")
    assert JobRunner(idle.service).run_next()
    progress = findings(1)["progress"]
    assert progress["state"] == "unhealthy"
    assert "rescoring-1: none for 6 min (interrupted by psycopg2.errors.DiskFull" in progress["detail"]
    assert "dividing: none for 6 min" in progress["detail"]

    idle.sql("DROP TRIGGER refuse ON store.scorings; UPDATE store.jobs SET due_at = now()")
    run_jobs(idle)
    monkeypatch.setitem(chores.CHORES, "dividing", chores.Chore(bool, bool))
    chores.do_chore(idle.service.database, "dividing")
    assert findings(1)["progress"]["state"] == "ok"
