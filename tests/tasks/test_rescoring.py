import csv
import shutil
import threading
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from db import refits
from tasks.rescoring import RELEASE
from tests.commands import milieu
from tests.platform import MILIEUS, SWAPPED, eventually, running, varied_texts
from tests.sabotage import sabotaged, slow_chunks


def fill(platform, count, first=0):
    texts = varied_texts(count, seed=first)
    platform.publish(*(platform.answer(first + i, text, f"contest-{i % 3}") for i, text in enumerate(texts)))


def states():
    return [row["state"] for row in milieu("segmentations", "list", "--format", "jsonl").rows]


def outdated(platform, release=RELEASE):
    with platform.service.database.rehearsal() as connection:
        queued = refits.rescore_outdated(connection, release)
        assert refits.rescore_outdated(connection, release) == []
    return bool(queued)


def test_the_same_file_again_does_nothing_and_a_bad_one_changes_nothing(platform):
    platform.apply()
    assert "nothing to do" in platform.apply().err
    assert "'empty'" in platform.apply(milieus=MILIEUS | {"empty": ["xqzt"]}, status=2).err
    assert "'quantil'" in platform.apply(quantil=0.2, status=2).err
    assert states() == ["active"]
    assert platform.value("SELECT count(*) FROM job_status") == 1


def test_a_draft_is_compared_activated_and_rolled_back_with_the_answers_that_came_meanwhile(platform):
    platform.apply()
    platform.publish(platform.answer(1, "Party"), platform.answer(2, "Disco"), platform.answer(3, "Familie"))
    platform.apply("--draft", milieus=SWAPPED)
    assert states() == ["active", "ready"]
    assert platform.answers()["1"].milieu == "hedonists"
    (move,) = milieu("segmentations", "diff", "--format", "jsonl").rows
    assert (move["from"], move["to"], move["answers"]) == ("hedonists", "freestyle", 2)
    assert set(move["examples"]) == {"Party", "Disco"}

    platform.publish(platform.answer(3, "Snowboard"), platform.answer(4, "Party"))
    assert "2 answers scored" in milieu("segmentations", "activate", "--wait").err
    assert {key: row.milieu[0] for key, row in platform.answers().items()} == dict(zip("1234", "ffhf", strict=True))

    platform.publish(platform.answer(5, "Party"), platform.answer(1, "", withdrawn="1"))
    milieu("segmentations", "activate", "youth", "--version", 1, "--wait")
    assert {key: row.milieu[0] for key, row in platform.answers().items()} == dict(zip("2345", "hfhh", strict=True))
    history = platform.sql("SELECT version, answers FROM share_history WHERE milieu = 'hedonists' ORDER BY switched_at")
    assert history == [(2, 1), (1, 3)]


def test_readers_see_one_whole_scoring_while_answers_keep_arriving(platform):
    platform.apply()
    fill(platform, 12_000)
    done, sent, seen = threading.Event(), [], []

    def keep_busy():
        while not done.is_set():
            sent.extend(platform.send(*(platform.answer(f"new-{len(sent) + i}", "Party") for i in range(20))))
            seen.extend(
                platform.sql("""SELECT count(DISTINCT scoring_id), count(*) - (SELECT count(*) FROM store.answers)
                    FROM current_assignments""")
            )

    busy = threading.Thread(target=keep_busy)
    busy.start()
    try:
        platform.apply(milieus=SWAPPED)
    finally:
        done.set()
        busy.join()
    platform.drain()
    assert set(seen) == {(1, 0)}
    assert platform.sql("SELECT version, count(*) FROM current_assignments GROUP BY 1") == [(2, 12_000 + len(sent))]


def test_a_rescoring_gives_what_assign_gives_for_the_same_answers_and_reviews(platform):
    file = platform.folder / "answers.csv"
    rows = [(i, f"contest-{i % 2}", text) for i, text in enumerate(varied_texts(400))]
    with file.open("w", newline="", encoding="utf-8") as output:
        csv.writer(output).writerows([("id", "contest", "text"), *rows])
    reviewed = [f"{i},{contest},{text},freestyle" for i, contest, text in rows[:12]]
    reviews = platform.file("reviews.csv", "\n".join(["id,contest,text,milieu", *reviewed]))
    platform.apply(preset="default")
    milieu("publish", file, "--question", "Was ist deine Musik?")
    platform.drain()
    milieu("review", "import", reviews)
    milieu("rescore", "--wait")

    options = ("--examples", reviews, "--question", "Was ist deine Musik?", "--format", "jsonl")
    expected = milieu("assign", file, "-s", platform.segmentation(preset="default"), *options).rows
    stored = platform.answers()
    assert platform.value("SELECT fitted IS NOT NULL FROM store.scorings WHERE state = 'active'")
    assert len(expected) == len(stored) == 400
    for row in expected:
        ours = stored[row["id"]]
        assert (ours.milieu, ours.status, ours.evidence) == (row["milieu"], row["status"], row["evidence"])
        assert np.float32(ours.score or 0) == pytest.approx(row["score"] or 0, abs=1e-6)


def test_storage_does_not_grow_with_rescorings_or_versions(platform):
    fill(platform, 10)
    for quantile in (0.1, 0.2, 0.3, 0.4, 0.5):
        platform.apply(quantile=quantile)
    for _ in range(2):
        milieu("rescore", "--wait")
    eventually(lambda: platform.value("SELECT count(*) FROM store.assignments") == 40)
    assert states() == ["not built", "ready", "ready", "ready", "active"]
    milieu("segmentations", "activate", "--version", 1, "--wait")
    assert {row.version for row in platform.answers().values()} == {1}


def test_only_what_is_out_of_date_is_rescored_on_schedule(platform):
    fill(platform, 100)
    platform.apply(preset="default")
    assert not outdated(platform)
    assert outdated(platform, release="99")
    changes = [
        lambda: milieu("review", "import", platform.file("r.csv", "contest,id,milieu\ncontest-0,0,freestyle")),
        lambda: platform.publish(platform.answer(0, "Anders", "contest-0")),
        lambda: platform.publish(platform.answer(0, "Anders", "contest-0", question="Warum?")),
        lambda: milieu("forget", "--member", "m5"),
    ]
    for change in changes:
        change()
        assert outdated(platform)
        milieu("rescore", "--wait")
        assert not outdated(platform)
    platform.apply(preset="paper")
    milieu("forget", "--member", "m6")
    assert not outdated(platform)


def test_two_schedulers_start_one_rescoring(platform):
    platform.apply()
    platform.sql("UPDATE store.scorings SET release = '0.0.1'")
    options = {"environment": {"MILIEU_RESCORE_CRON": "* * * * * *"}}  # With a sixth field, every second.
    logs = [platform.folder / name for name in "ab"]
    with (
        running(platform.service, "scheduler", log=logs[0], **options),
        running(platform.service, "scheduler", log=logs[1], **options),
    ):
        eventually(lambda: all("looked for outdated" in log.read_text() for log in logs))
    eventually(lambda: platform.column("SELECT status FROM job_status") == ["done", "done"])
    assert platform.value("SELECT release FROM store.scorings WHERE state = 'active'") == RELEASE


def test_a_failed_job_says_why_and_leaves_the_active_scoring_alone(platform):
    vectors = shutil.copy(platform.vectors, platform.folder / "ours.vec")
    platform.publish(platform.answer(1, "Party"))
    platform.apply(vectors=str(vectors))
    before = platform.answers()
    vectors.unlink()
    assert "ours.vec" in milieu("rescore", "--wait", status=2).err
    assert "ours.vec" in platform.value("SELECT error FROM job_status WHERE status = 'failed'")
    assert platform.answers() == before


def test_the_file_applied_last_wins_and_chunks_resume_after_a_kill(idle):
    idle.apply("--no-wait", quantile=0.3)
    idle.apply("--no-wait")
    assert idle.column("SELECT status FROM job_status ORDER BY version") == ["superseded", "queued"]
    slowly = sabotaged(idle.folder, slow_chunks) | {"MILIEU_BATCH_SIZE": "100"}
    with idle.worker(slowly) as worker:
        idle.apply()
        fill(idle, 2000)
        idle.apply("--no-wait", milieus=SWAPPED)
        eventually(lambda: idle.value("SELECT done >= 500 FROM job_status WHERE version = 3"))
        worker.kill()
    killed_at = datetime.now(UTC) + timedelta(milliseconds=500)
    assert {row.version for row in idle.answers().values()} == {2}
    with idle.worker(slowly, concurrency=2):
        eventually(lambda: idle.value("SELECT status = 'done' FROM job_status WHERE version = 3"))
    answers = idle.answers().values()
    assert [row.version for row in answers] == [3] * 2000
    assert 500 <= sum(row.scored_at < killed_at for row in answers) < 2000
