import json
from collections import defaultdict

import numpy as np
import pytest

from tests.commands import milieu
from tests.platform import MILIEUS, SWAPPED, varied_texts


def milieus(platform):
    return sorted(map(tuple, platform.sql("SELECT segmentation, member, milieu FROM member_milieus")))


def summed(platform):
    """The members' milieus, worked out slowly from the views of their answers."""
    totals = defaultdict(lambda: dict.fromkeys(MILIEUS, 0.0))
    fitting = """SELECT member, s.milieu, s.score FROM assignment_scores s
        JOIN current_assignments USING (contest, answer_id, member) WHERE status = 'assigned'"""
    for member, name, score in platform.sql(fitting):
        totals[member][name] += score
    best = {member: max(scores, key=scores.get) for member, scores in totals.items()}
    everyone = platform.column("SELECT DISTINCT member FROM current_assignments")
    return sorted(("youth", member, best.get(member, "special")) for member in everyone)


def test_members_and_their_feed_follow_every_kind_of_change(platform):
    def check(*causes):
        nonlocal last
        platform.settle()
        assert platform.replayed() == milieus(platform) == summed(platform)
        new = platform.sql("SELECT id, cause FROM member_changes WHERE id > :last ORDER BY id", last=last)
        assert set(causes) <= {cause for _, cause in new}
        last = new[-1].id

    last, texts = 0, varied_texts(400)
    platform.apply(quantile=0.3)
    platform.publish(*(platform.answer(i, texts[i], f"c{i % 3}", f"m{i % 100}") for i in range(200)))
    check("answer")
    platform.publish(*(platform.answer(f"new-{i}", "Party Disco feiern", "c0", "fan") for i in range(200)))
    check("threshold")
    platform.publish(*(platform.answer(i, texts[-i], f"c{i % 3}", f"n{i % 7}") for i in range(30)))
    platform.publish(*(platform.answer(i, "", f"c{i % 3}", withdrawn="1") for i in range(90, 200)))
    check("answer", "withdrawal")
    platform.apply(quantile=0.3, milieus=SWAPPED)
    check("rescoring")
    milieu("forget", "--contest", "c1", "--yes")
    milieu("forget", "--member", "n3")
    check("erasure")
    assert platform.sql("SELECT FROM member_changes WHERE member = 'n3'") == []
    unlinked = """SELECT FROM (SELECT previous_milieu, lag(milieu) OVER (PARTITION BY member ORDER BY id)
        FROM member_changes) AS c WHERE previous_milieu IS DISTINCT FROM lag"""
    assert platform.sql(unlinked) == []


def test_a_review_outweighs_the_other_answers_at_once(marketed):
    marketed.publish(*(marketed.answer(i, "Party", member="m") for i in range(4)))
    marketed.settle()
    query = "SELECT milieu, answers, agreement, confidence FROM member_milieus"
    milieu("review", "import", marketed.file("review.csv", "contest,id,milieu\ntravel,0,special"))
    assert marketed.sql(query) == [("hedonists", 4, 0.75, None)]
    milieu("review", "import", marketed.file("review.csv", "contest,id,milieu\ntravel,1,freestyle"))
    assert marketed.sql(query) == [("freestyle", 4, 0.25, 1)]
    changes = marketed.sql("SELECT previous_milieu, milieu, cause FROM member_changes ORDER BY id")
    assert changes == [(None, "hedonists", "answer"), ("hedonists", "freestyle", "review")]


def test_a_member_is_surer_when_answers_agree_and_less_sure_when_they_differ(marketed):
    texts = {"one": ["Party"], "agree": ["Party", "Disco"], "differ": ["Party", "Snowboard"], "none": ["xqzt"]}
    marketed.publish(*(marketed.answer(f"{m}{i}", text, member=m) for m in texts for i, text in enumerate(texts[m])))
    marketed.settle()
    marketed.sql("UPDATE store.assignments SET confidence = 0.7 WHERE score IS NOT NULL")
    marketed.sql("INSERT INTO store.stale_members (cause, members) VALUES ('answer', :m)", m=json.dumps(list(texts)))
    marketed.settle()
    confidence = dict(marketed.sql("SELECT member, confidence FROM member_milieus"))
    assert confidence["none"] is None
    assert confidence["one"] == pytest.approx(0.7)
    assert confidence["differ"] < 0.6 < 0.8 < confidence["agree"] < 1


def test_the_last_word_on_consent_counts_and_outlasts_an_erasure(marketed):
    def triggered():
        marketed.settle()
        return sorted(marketed.column("SELECT member FROM campaign_triggers"))

    say = marketed.service.members.publish
    marketed.campaign()
    (first,) = say([{"member": "m1", "contact": "1"}])
    say({"member": member, "contact": "0"} for member in ("m1", "m2", "m3"))
    say([{"member": "m1", "contact": "1", "retry_of": first}, {"member": "m3", "forget": "1"}])
    say([{"member": "m4"}, {"member": "m4", "contact": "maybe"}, {"contact": "0"}])
    marketed.drain()
    marketed.publish(*(marketed.answer(i, "Snowboard") for i in range(1, 5)))
    assert triggered() == ["m4"]
    assert marketed.column("SELECT cause FROM rejects WHERE stream = 'milieu:members' ORDER BY id") == [
        "the message needs contact 0, contact 1 or forget 1",
        "contact must be 1 or 0",
        "the field member is missing",
    ]
    say([{"member": "m2", "contact": "1"}])
    assert triggered() == ["m2", "m4"]


def test_cursors_do_not_step_back_after_a_restore(marketed):
    marketed.campaign()
    marketed.publish(*(marketed.answer(i, "Snowboard") for i in range(30)))
    marketed.settle()
    cursors = {view: marketed.value(f"SELECT max(id) FROM {view}") for view in ("campaign_triggers", "member_changes")}
    before = dict(marketed.sql("SELECT member, webhook_id FROM campaign_triggers"))
    marketed.sql("""TRUNCATE store.answers, store.assignments, store.members, store.member_changes, store.triggers
        RESTART IDENTITY""")  # As an earlier backup has them.
    marketed.publish(*(marketed.answer(i, "Snowboard") for i in range(30)))
    marketed.settle()
    for view, last in cursors.items():
        assert marketed.value(f"SELECT count(*) FROM {view} WHERE id > :last", last=last) == 30
    assert dict(marketed.sql("SELECT member, webhook_id FROM campaign_triggers")) == before


def test_an_export_has_all_about_one_member_and_nothing_about_others(marketed):
    marketed.campaign()
    marketed.publish(marketed.answer(1, "Snowboard"), marketed.answer(2, b"W\xfcste", member="m1"))
    marketed.publish(marketed.answer(3, "Skaten"))
    milieu("review", "import", marketed.file("review.csv", "contest,id,milieu\ntravel,1,freestyle"))
    marketed.settle()
    marketed.service.members.publish([{"member": "m1", "contact": "0"}])
    marketed.drain()
    printed = milieu("members", "export", "m1").out
    stored = json.loads(printed)
    assert (stored["contact"], stored["answers"][0]["text"]) == (False, "Snowboard")
    assert stored["rejects"][0]["fields"]["text"] == "W\\xfcste"
    assert np.argmax(list(stored["assignments"][0]["scores"].values())) == list(MILIEUS).index("freestyle")
    assert [len(stored[part]) for part in ("reviews", "milieus", "changes", "triggers")] == [1] * 4
    assert "Skaten" not in printed
    assert "Nothing is stored" in milieu("members", "export", "nobody").err
