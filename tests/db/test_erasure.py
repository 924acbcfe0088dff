import io
import time
from datetime import UTC, datetime, timedelta
from zipfile import ZipFile, is_zipfile

import numpy as np
import pytest

from tasks.intake import Intake
from tests.commands import milieu
from tests.platform import eventually, running, varied_texts


def readable(value):
    """A stored value as text. Bytes are decoded, and archives, such as what was fitted, are unpacked first."""
    if isinstance(value, list):
        return " ".join(map(readable, value))
    if not isinstance(value, bytes | memoryview):
        return str(value)
    if is_zipfile(file := io.BytesIO(value)):
        with ZipFile(file) as archive:
            return readable([archive.read(name) for name in archive.namelist()])
    return bytes(value).replace(b"\0", b"").decode(errors="replace")  # NumPy pads each character with NULs.


def everything(platform):
    """All stored rows as lower-case text."""
    tables = platform.column("SELECT tablename FROM pg_tables WHERE schemaname = 'store' AND tablename !~ '_[0-9]+$'")
    return readable([list(row) for table in tables for row in platform.sql(f"TABLE store.{table}")]).lower()


def test_the_search_for_traces_sees_into_refused_messages_and_what_was_fitted(platform):
    platform.publish(platform.answer("bad", b"Geheimnis \xff"))
    platform.apply()
    assert "geheimnis" in everything(platform)
    file = io.BytesIO()
    np.savez_compressed(file, words=np.array(["Wombat"]))
    platform.sql("UPDATE store.scorings SET fitted = :fitted", fitted=file.getvalue())
    assert "wombat" in everything(platform)


def test_a_forgotten_member_leaves_no_trace_and_the_others_stay(marketed):
    marketed.campaign()
    marketed.publish(
        marketed.answer(1, "Snowboard Surfen", member="member-x"),
        marketed.answer(2, b"Geheimnis \xff", member="member-x"),
        marketed.answer(3, "Snowboard"),
    )
    milieu("review", "import", marketed.file("review.csv", "contest,id,milieu\ntravel,1,freestyle"))
    marketed.apply(quantile=0.01)
    marketed.settle()
    erased = milieu("forget", "--member", "member-x").err
    assert erased == "Erased: 2 assignments, 1 review, 1 answer, 1 reject, 1 trigger.\n"
    assert "member-x" not in everything(marketed)
    assert "surfen" not in everything(marketed)
    assert "geheimnis" not in everything(marketed)
    assert marketed.column("SELECT member FROM campaign_triggers") == ["m3"]
    assert "member-x" not in marketed.log.read_text()


def test_queued_messages_do_not_bring_back_what_was_forgotten_but_later_ones_are_accepted(idle):
    idle.send(idle.answer(1, "Party", member="x"), idle.answer(2, b"\xff", member="x"), idle.answer(3, "Party", "gone"))
    idle.send(idle.answer(4, "Party"), idle.answer("before", "Party", member="z"))
    idle.service.members.publish([{"member": "z", "forget": "1"}])
    time.sleep(0.01)
    idle.send(idle.answer("after", "Party", member="z"))
    milieu("forget", "--member", "x")
    milieu("forget", "--contest", "gone", "--yes")
    with idle.worker():
        idle.publish(idle.answer(5, "Party", member="x"))
    assert sorted(idle.column("SELECT answer_id FROM waiting_answers")) == ["4", "5", "after"]
    assert idle.sql("SELECT * FROM rejects") == []


def test_stream_ids_ahead_of_the_clock_let_no_queued_answer_through(idle):
    in_an_hour = round(time.time() * 1000) + 3_600_000
    idle.service.redis.xadd(idle.service.answers.name, idle.answer(1, "Party", member="x"), f"{in_an_hour}-0")
    idle.send(idle.answer(2, "Party", member="y"))
    milieu("forget", "--member", "x", "--member", "y")
    idle.send(idle.answer(3, "Party", member="x"))
    intake = Intake(idle.service)
    idle.service.answers.wait_for_work(timedelta(milliseconds=1))
    intake.work()
    assert idle.column("SELECT answer_id FROM waiting_answers") == ["3"]


@pytest.mark.parametrize("by_message", [False, True])
def test_old_messages_do_not_bring_a_forgotten_member_back(marketed, by_message):
    marketed.campaign(backfill=True)
    soon = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    kinds = [{}, {"submitted_at": "2026-01-01"}, {"submitted_at": soon}, {"imported": "1"}, {"replace": "1"}]
    old = [marketed.answer(i, "Snowboard", member="member-x", **kind) for i, kind in enumerate(kinds)]
    marketed.publish(*old, marketed.answer(0, "Skaten", member="member-x"))
    marketed.settle()
    if by_message:
        marketed.service.members.publish([{"member": "member-x", "forget": "1"}])
        marketed.drain()
    else:
        milieu("forget", "--member", "member-x")
    never_stored = [message | {"answer_id": f"unseen-{message['answer_id']}"} for message in (old[1], old[3])]
    marketed.publish(*old, *never_stored)
    marketed.settle()
    assert "member-x" not in everything(marketed)
    marketed.publish(marketed.answer(0, "Party", member="member-x"))
    assert marketed.answers()["0"].text == "Party"


def test_what_was_fitted_keeps_no_word_of_a_forgotten_member_or_contest(platform):
    platform.publish(*(platform.answer(i, text) for i, text in enumerate(varied_texts(100))))
    platform.publish(
        *(platform.answer(f"x{i}", f"Quokka {text}", "own", "x") for i, text in enumerate(varied_texts(40)))
    )
    platform.publish(*(platform.answer(f"z{i}", f"Wombat {text}", "zoo") for i, text in enumerate(varied_texts(60))))
    platform.apply(preset="default")
    platform.apply(preset="default", fallback="other")
    milieu("forget", "--member", "x")
    assert platform.value("SELECT count(fitted) FROM store.scorings") >= 2
    assert "quok" not in everything(platform)
    milieu("forget", "--contest", "zoo", "--yes")
    milieu("rescore", "--wait")
    eventually(lambda: platform.value("SELECT count(*) FROM store.scorings") == 1)
    assert "womb" not in everything(platform)


def test_a_withdrawal_leaves_nothing_in_triggers_or_rejects_and_allows_no_second_trigger(marketed):
    marketed.campaign()
    marketed.publish(marketed.answer(1, "Snowboard"))
    marketed.settle()
    (late,) = marketed.send(marketed.answer(1, b"Geheimnis \xff"))
    marketed.drain()
    marketed.publish(marketed.answer(1, "", withdrawn="1"))
    assert marketed.sql("TABLE campaign_triggers") == []
    marketed.publish(marketed.answer(1, b"Geheimnis \xff", retry_of=late))  # From a slower worker.
    marketed.settle()
    assert marketed.sql("SELECT member, answer_id, score FROM store.triggers") == [(None, None, None)]
    assert "geheimnis" not in everything(marketed)
    marketed.publish(marketed.answer(2, "Skaten", member="m1"))
    marketed.settle()
    assert marketed.value("SELECT count(*) FROM store.triggers") == 1
    assert "1 trigger" in milieu("forget", "--member", "m1").err


@pytest.mark.parametrize("by_scheduler", [False, True])
def test_old_answers_expire_with_the_members_who_have_no_other(marketed, by_scheduler):
    marketed.campaign(backfill=True)
    old = {"submitted_at": (datetime.now(UTC) - timedelta(days=400)).isoformat()}
    marketed.publish(
        marketed.answer(1, "Snowboard Surfen", member="member-x", **old),
        marketed.answer(2, "Snowboard Skaten Adrenalin", member="both", **old),
        marketed.answer(3, "Party Bier Garten", member="both"),
        marketed.answer(4, b"Geheimnis \xff"),
    )
    marketed.settle()
    marketed.sql("UPDATE store.rejects SET rejected_at = now() - interval '400 days'")
    if by_scheduler:
        with running(marketed.service, "scheduler", environment={"MILIEU_RETENTION_DAYS": "365"}):
            eventually(lambda: not marketed.sql("TABLE rejects"))
    else:
        assert "365d" in milieu("forget", "--older-than", "365", status=2).err
        assert "Erase 2 answers older than 365 days" in milieu("forget", "--older-than", "365d", status=2).err
        assert "2 answers, 1 reject" in milieu("forget", "--older-than", "365d", "--yes").err
    assert not any(trace in everything(marketed) for trace in ("member-x", "surfen", "geheimnis"))
    assert marketed.sql("SELECT member, milieu, answers FROM member_milieus") == [("both", "hedonists", 1)]
    marketed.publish(marketed.answer(5, "Snowboard", member="member-x"))
    marketed.settle()
    assert marketed.value("SELECT count(*) FROM store.triggers") == 2


def test_a_contest_is_erased_after_a_confirmation_and_its_members_are_not_triggered_again(marketed):
    marketed.campaign()
    marketed.publish(marketed.answer(1, "Snowboard", "winter-games"))
    marketed.settle()
    assert "with its 1 answer" in milieu("forget", "--contest", "winter-games", stdin="", status=2).err
    assert "winter-games" in everything(marketed)
    milieu("forget", "--contest", "winter-games", stdin="y\n")
    marketed.publish(marketed.answer(2, "Snowboard", member="m1"))
    marketed.settle()
    assert "winter-games" not in everything(marketed)
    assert marketed.sql("SELECT member, contest FROM campaign_triggers") == [("m1", None)]
