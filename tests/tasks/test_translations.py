from datetime import timedelta
from types import SimpleNamespace

import pytest

import textsim
from db import jobs
from db.errors import LeaseLostError
from tasks.translations import TranslationIntake
from tests.commands import milieu
from tests.platform import eventually
from worker.examples import FOLDER
from worker.service import submitting

SOURCE, TARGET = FOLDER / "passage-a.txt", FOLDER / "passage-b.txt"


def ended(platform, job_id):
    platform.drain()
    query = "SELECT * FROM job_status WHERE job_id = :job_id AND status IN ('done', 'failed')"
    return eventually(lambda: platform.sql(query, job_id=job_id), seconds=300)[0]


@pytest.mark.parametrize("options", [(), ("--unordered", "--preset", "paper")])
def test_the_workers_store_what_align_prints(platform, options):
    milieu("translations", "submit", SOURCE, TARGET, "--job-id", "passage", "--wait", *options)
    stored = milieu("translations", "export", "passage", "--format", "jsonl").rows
    expected = milieu("align", SOURCE, TARGET, "--format", "jsonl", *options).rows
    assert stored == [row | {"score": row["score"] and pytest.approx(row["score"], abs=1e-4)} for row in expected]
    assert ended(platform, "passage").total == platform.value("SELECT count(*) FROM aligned_sentences") == len(stored)
    assert "<tmx" in milieu("translations", "export", "passage", "--format", "tmx").out


def test_new_text_replaces_the_links_and_a_repeat_does_nothing(platform):
    def submit(text):
        platform.service.translations.publish([{"job_id": "a", "source": text, "target": text, "lines": "1"}])
        return ended(platform, "a")

    submit("Die Sonne scheint\nEs regnet\nEs schneit")
    second = submit("Der Hund bellt\nDie Katze schläft")
    assert platform.sql("SELECT position, source_numbers, target_text FROM aligned_sentences ORDER BY 1") == [
        (0, [0], "Der Hund bellt"),
        (1, [1], "Die Katze schläft"),
    ]
    assert submit("Der Hund bellt\nDie Katze schläft") == second


def test_a_job_that_cannot_work_says_why(platform):
    good = {"source": "Hallo.", "target": "Hallo."}
    platform.service.translations.publish(
        [
            good | {"job_id": "empty", "target": " "},
            good | {"job_id": "measure", "measure": "nonsense"},
            good | {"job_id": "mode", "mode": "sideways"},
        ]
    )
    with pytest.raises(textsim.InputError, match="target") as refusal:
        textsim.align("Hallo.", " ")
    assert ended(platform, "empty").error == str(refusal.value)
    assert "nonsense" in ended(platform, "measure").error
    assert platform.sql("SELECT job_id, cause FROM rejects") == [("mode", "mode must be ordered or unordered")]
    assert "is failed" in milieu("translations", "export", "empty", status=2).err


def test_waiting_ends_when_the_workers_refuse_the_message(platform, monkeypatch):
    # As when the workers are of another release than the command.
    monkeypatch.setattr(submitting, "parse_translation", lambda message: SimpleNamespace(job_id="a"))
    result = milieu("translations", "submit", SOURCE, TARGET, "--job-id", "x" * 300, "--wait", status=2)
    assert "job_id is over the limit" in result.err


def test_a_worker_whose_lease_ran_out_writes_nothing(idle):
    idle.service.translations.publish([{"job_id": "a", "source": "Hallo.", "target": "Hallo."}])
    idle.service.translations.wait_for_work(timedelta(seconds=1))
    TranslationIntake(idle.service).work()
    transaction = idle.service.database.transaction
    with transaction() as connection:
        slow = jobs.claim(connection, timedelta(0), [])
    with transaction() as connection:
        successor = jobs.claim(connection, timedelta(minutes=1), [])
        assert successor.id == slow.id
        assert jobs.claim(connection, timedelta(minutes=1), []) is None
    with pytest.raises(LeaseLostError), transaction() as connection:
        jobs.finish(connection, slow)
