import itertools
import shutil
import time
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tests.commands import milieu
from tests.platform import eventually, varied_texts
from textsim import Assigner, Segmentation


def test_an_answer_goes_from_the_queue_into_the_view(platform):
    platform.apply()
    platform.publish(platform.answer("007", "Party!👍🏿 in der Disco"))
    row = platform.answers()["007"]
    assert (row.segmentation, row.contest, row.member, row.text) == (
        "youth",
        "travel",
        "m007",
        "Party!👍🏿 in der Disco",
    )
    assert (row.milieu, row.status, row.method, row.version) == ("hedonists", "provisional", "paper", 1)
    assert set(row.evidence[:2]) == {"Party", "Disco"}
    scores = dict(platform.sql("SELECT milieu, score FROM assignment_scores"))
    assert row.score == row.spectral_norm == max(scores.values())
    assert row.margin == pytest.approx(row.score - sorted(scores.values())[-2], abs=1e-6)


@pytest.mark.parametrize("sizes", [(29,), (20, 10), (31, 5), (41, 300, 29)])
def test_the_fallback_rule_is_the_same_in_sql_and_in_numpy(platform, sizes):
    platform.apply()
    contests = [f"contest-{number}" for number, size in enumerate(sizes) for _ in range(size)]
    texts = [*varied_texts(len(contests)), "", "   ", "xqzt", "!!!"]
    contests += ["contest-0"] * 4
    platform.send(*(platform.answer(i, text, contests[i]) for i, text in enumerate(texts)))
    platform.settle()

    expected = Assigner(Segmentation.from_file(platform.segmentation())).assign(texts, contests)
    stored = platform.answers()
    for i, assignment in enumerate(expected):
        row = stored[str(i)]
        assert (row.milieu, row.status) == (assignment.milieu, assignment.status)
        assert np.float32(row.score or 0) == np.float32(assignment.score or 0)
        if row.score is not None:
            assert np.float32(row.threshold or 0) == np.float32(assignment.threshold or 0)
    assert {row.status for row in stored.values()} == (
        {"unscorable", "provisional"} if sum(sizes) < 30 else {"unscorable", "assigned", "below_threshold"}
    )


def test_the_default_verdict_is_the_same_in_sql_and_in_numpy_from_the_first_answer_on(platform):
    platform.apply(preset="default", hold=["Schnee schaufeln"])
    texts = [*varied_texts(20), "Schnee schaufeln und Party", "xqzt", "und", "Je voudrais faire la fête avec mes amis"]
    platform.publish(*(platform.answer(i, text) for i, text in enumerate(texts)))

    assigner = Assigner(Segmentation.from_file(platform.folder / "segmentation.toml"))
    contests = ["travel"] * len(texts)
    stored = platform.answers()
    for i, expected in enumerate(assigner.decide(assigner.score(texts, contests), contests, {})):
        row = stored[str(i)]
        assert (row.milieu, row.status, row.is_foreign) == (expected.milieu, expected.status, expected.foreign)
        assert row.evidence == expected.evidence
        for column in ("score", "margin", "spectral_norm", "confidence", "threshold"):
            assert getattr(row, column) == pytest.approx(getattr(expected, column))
    assert {"assigned", "held", "unscorable"} <= {row.status for row in stored.values()}
    assert stored["23"].is_foreign


def test_equal_answers_all_keep_their_best_milieu(platform):
    platform.apply()
    platform.send(*(platform.answer(i, "Party und Bier") for i in range(40)))
    platform.settle()
    assert {(row.milieu, row.status) for row in platform.answers().values()} == {("hedonists", "assigned")}


def test_bad_messages_are_kept_with_their_bytes_and_spare_their_neighbours(platform):
    platform.apply()
    platform.publish(
        platform.answer(1, "Party"),
        platform.answer(2, "Ski\0fahren"),
        platform.answer(3, b"W\xfcste"),
        {"contest": "travel", "answer_id": "4"},
        platform.answer(5, '\'); DROP TABLE store.answers; -- \\N "{a,b}" %s :text \\u0000'),
    )
    assert {key: row.text for key, row in platform.answers().items()} == {
        "1": "Party",
        "2": "Skifahren",
        "5": '\'); DROP TABLE store.answers; -- \\N "{a,b}" %s :text \\u0000',
    }
    listed = milieu("rejects", "list", "--format", "jsonl").rows
    assert {row["answer_id"]: row["cause"] for row in listed} == {
        "3": "text is not UTF-8 at byte 1",
        "4": "the field member is missing",
    }
    assert b"W\xfcste" in map(bytes, platform.value("SELECT fields FROM rejects WHERE answer_id = '3'"))


def test_a_retried_reject_that_is_still_bad_comes_back_once_and_can_be_discarded(platform):
    platform.publish(platform.answer(1, b"\xff"))
    first = platform.value("SELECT id FROM rejects")
    assert "no reject 0" in milieu("rejects", "retry", 0, status=2).err
    milieu("rejects", "retry", first)
    platform.drain()
    (second,) = platform.column("SELECT id FROM rejects")
    assert second != first
    milieu("rejects", "discard", "--all")
    assert platform.sql("SELECT * FROM rejects") == []


def dated(text, date):
    return {"text": text, "submitted_at": date}


SOON = (datetime.now(UTC) + timedelta(hours=2)).isoformat()
WITHDRAWAL = {"withdrawn": "1"}
# Messages in the order of the queue, and the text that is left.
HISTORIES = [
    ([dated("Party", "2026-03-01"), dated("Familie", "2026-03-03"), dated("Disco", "2026-03-02")], "Familie"),
    ([{"text": "Party"}, {"text": "Familie"}, {"text": "Party"}], "Party"),
    ([dated("Party", SOON), WITHDRAWAL], None),
    ([dated("Party", SOON), WITHDRAWAL, dated("Party", SOON)], None),
    ([dated("Party", SOON), {"text": "Familie"}, dated("Party", SOON)], "Familie"),
    ([dated("Party", "2026-03-01"), dated("Disco", "2026-03-02"), WITHDRAWAL | dated("", "2026-03-01")], None),
    ([{"text": "Party"}, WITHDRAWAL | dated("", "gestern")], None),
    ([{"text": "Party"}, WITHDRAWAL, {"text": "Party"}], None),
    ([{"text": "Party"}, {"text": "Disco"}, WITHDRAWAL, {"text": "Party"}], None),
    ([{"text": "Party"}, WITHDRAWAL, dated("Familie", "2026-03-01")], None),
    ([{"text": "Party"}, WITHDRAWAL, {"text": "Familie"}], "Familie"),
    ([{"text": "Party"}, WITHDRAWAL, {"text": "Party", "replace": "1"}], "Party"),
    ([dated("Party", "2026-03-01"), WITHDRAWAL | dated("", "2026-03-02"), dated("Party", "2026-03-03")], "Party"),
    ([dated("Party", "2026-10-25T02:50"), dated("Familie", "2026-10-25T02:10")], "Familie"),
    ([dated("Party", "2026-10-25T02:50+02:00"), dated("Familie", "2026-10-25T02:10+02:00")], "Party"),
]


@pytest.mark.parametrize("one_batch", [True, False])
def test_the_same_message_counts_in_whatever_order_workers_get_them(platform, one_batch):
    platform.apply()
    milliseconds = round(time.time() * 1000)
    turns, expected = [[] for _ in range(4)], {}
    for number, (history, text) in enumerate(HISTORIES):
        for order in itertools.permutations(range(len(history))):
            answer_id = f"{number}: {order}"
            expected |= {answer_id: (text, {"Party": "hedonists", "Familie": "conservative"}[text])} if text else {}
            for turn, place in zip(turns, order, strict=False):
                turn.append(platform.answer(answer_id, "", retry_of=f"{milliseconds}-{place}") | history[place])
    for batch in [list(itertools.chain(*turns))] if one_batch else turns * 2:
        platform.publish(*batch)
    assert {key: (row.text, row.best_milieu) for key, row in platform.answers().items()} == expected


def test_a_repeat_changes_nothing_but_outranks_an_edit_from_before_it(platform):
    platform.apply()
    platform.publish(platform.answer(1, "Party", submitted_at="2026-03-01"))
    before = platform.answers()
    platform.publish(platform.answer(1, "Party", submitted_at="2026-03-03"))
    platform.publish(platform.answer(1, "Familie", submitted_at="2026-03-02"))
    assert platform.answers() == before


def test_a_withdrawal_leaves_neither_text_nor_member_nor_words(platform):
    platform.apply()
    platform.publish(platform.answer(1, "Party"))
    platform.apply(quantile=0.2)
    platform.publish({"contest": "travel", "answer_id": "1", "withdrawn": "1"})
    assert platform.answers() == {}
    assert platform.sql("SELECT text, member FROM store.answers") == [(None, None)]
    assert platform.column("SELECT evidence FROM store.assignments") == [[]]


def test_answers_wait_for_a_segmentation_that_covers_their_contest(platform):
    platform.publish(platform.answer(1, "Party", "travel_1"), platform.answer(2, "Party", "travelx1"))
    assert len(platform.sql("SELECT * FROM waiting_answers")) == 2
    platform.apply(contests=["travel_*"])
    platform.publish(platform.answer(3, "Party", "travel_2"), platform.answer(4, "Party", "shoes"))
    assert sorted(platform.answers()) == ["1", "3"]
    assert sorted(platform.sql("SELECT answer_id, reason FROM waiting_answers")) == [
        (answer_id, "no active segmentation covers this contest") for answer_id in "24"
    ]


def test_each_segmentation_scores_each_answer(platform):
    platform.apply()
    platform.apply(name="seasons", milieus={"winter": ["Schnee"], "summer": ["Garten"]})
    platform.publish(platform.answer(1, "Snowboard"))
    assert dict(platform.sql("SELECT segmentation, milieu FROM current_assignments")) == {
        "youth": "freestyle",
        "seasons": "winter",
    }


def test_a_question_sent_once_holds_for_its_contest(platform):
    platform.apply(preset="default")
    platform.publish(platform.answer(1, "Bier", question="Was machst du mit deinem Snowboard?"))
    platform.publish(platform.answer(2, "Snowboard Party"), platform.answer(3, "Snowboard Party", "other"))
    scores = dict(platform.sql("SELECT answer_id, score FROM assignment_scores WHERE milieu = 'freestyle'"))
    assert scores["2"] < scores["3"]


def test_a_worker_with_other_vectors_stores_answers_but_leaves_the_scoring_to_another(idle):
    ours = shutil.copy(idle.vectors, idle.folder / "ours.vec")
    with idle.worker():
        idle.apply(vectors=str(ours))
    ours.write_text(ours.read_text().replace("Party ", "Fete "))
    with idle.worker():
        idle.publish(idle.answer(1, "Disco"))
        assert idle.answers() == {}
        assert "vectors" in idle.value("SELECT reason FROM waiting_answers")
    shutil.copy(idle.vectors, ours)
    with idle.worker():
        assert eventually(idle.answers)["1"].milieu == "hedonists"
    assert idle.sql("SELECT * FROM waiting_answers") == []
