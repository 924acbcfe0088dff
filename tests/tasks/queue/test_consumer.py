import json
from datetime import timedelta

import pytest
from sqlalchemy.exc import OperationalError

from tasks.intake import Intake
from tasks.queue.consumer import MAX_ATTEMPTS
from tests.commands import milieu
from tests.platform import eventually
from tests.sabotage import KILLER, RAISER, poison, sabotaged


def test_a_message_that_kills_or_fails_is_refused_alone_and_keeps_its_place_in_time(idle):
    with idle.worker(sabotaged(idle.folder, poison) | {"MILIEU_TAKEOVER_SECONDS": "1"}):
        idle.apply()
        idle.service.translations.publish([{"job_id": "fatal", "source": KILLER, "target": "Party"}])
        texts = ["Party"] * 10 + [KILLER, RAISER, RAISER] + ["Familie"] * 10
        idle.publish(*(idle.answer(i, text) for i, text in enumerate(texts)))
        assert len(idle.answers()) == 20
        assert dict(idle.sql("SELECT answer_id, cause FROM rejects")) == {
            "10": "a worker process crashed on this message 3 times",
            "11": "processing it raised ValueError",
            "12": "processing it raised ValueError",
        }
        idle.publish(idle.answer(12, "Snowboard"))
        failed = eventually(lambda: idle.value("SELECT error FROM job_status WHERE status = 'failed'"))
        assert "died on this job 5 times" in failed
    assert "ValueError" in {json.loads(line).get("error") for line in idle.log.read_text().splitlines()}
    assert RAISER not in idle.log.read_text()

    with idle.worker():
        milieu("rejects", "retry", "--all")
        idle.drain()
    answers = idle.answers()
    assert [answers[key].text for key in ("10", "11", "12")] == [KILLER, RAISER, "Snowboard"]
    assert idle.sql("SELECT * FROM rejects") == idle.sql("SELECT * FROM store.attempts") == []


def test_an_outage_is_never_blamed_on_a_message(idle):
    stream, intake = idle.service.answers, Intake(idle.service)
    (message_id,) = idle.send(idle.answer(1, "Party"))
    stream.wait_for_work(timedelta(seconds=1))
    stream.read(1, timedelta(0))

    def abandon():
        idle.service.redis.xclaim(stream.name, "milieu", "worker", 0, [message_id], idle=60_000)

    # The server ends the session in the middle of each attempt.
    idle.sql("""CREATE FUNCTION cut() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NULL; END';
        CREATE TRIGGER cut BEFORE INSERT ON store.answers EXECUTE FUNCTION cut()""")
    for _ in range(MAX_ATTEMPTS + 1):
        abandon()
        with pytest.raises(OperationalError):
            intake.work()
    idle.sql("DROP TRIGGER cut ON store.answers")
    abandon()
    intake.work()
    assert idle.column("SELECT text FROM waiting_answers") == ["Party"]
    assert idle.sql("SELECT * FROM rejects") == []


def test_the_workers_go_on_after_the_stream_was_deleted(platform):
    platform.publish(platform.answer(1, "Party"))
    platform.service.redis.delete("milieu:answers")
    platform.publish(platform.answer(2, "Party"))
    assert len(platform.sql("SELECT * FROM waiting_answers")) == 2
