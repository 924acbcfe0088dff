from datetime import date, timedelta
from zoneinfo import ZoneInfo

import pytest

from db.audiences import upcoming
from tasks.campaigns import read_campaign_file, rules_from, values_of
from tests.commands import milieu
from tests.platform import MILIEUS, SWAPPED, eventually, toml, varied_texts
from textsim import InputError

JSONL = ("--format", "jsonl")


def members(platform, campaign="winter"):
    platform.settle()
    return sorted(platform.column("SELECT member FROM campaign_triggers WHERE campaign = :name", name=campaign))


def test_a_member_who_goes_from_a_to_b_and_back_is_triggered_once(marketed):
    marketed.campaign()
    for text in ("Snowboard", "Party", "Skaten"):
        marketed.publish(marketed.answer(1, text))
        assert members(marketed) == ["m1"]
    (trigger,) = marketed.sql("SELECT * FROM campaign_triggers")
    assert (trigger.contest, trigger.answer_id, trigger.milieu, trigger.delivery) == (
        "travel",
        "1",
        "freestyle",
        "none",
    )
    assert trigger.scoring_id == marketed.answers()["1"].scoring_id
    assert 0.3 < trigger.score <= 1


def test_a_campaign_goes_by_the_member_unless_it_asks_for_any_answer(marketed):
    marketed.campaign()
    marketed.campaign(name="any", by="answer")
    marketed.campaign(name="shoes", by="answer", contests=["shoes-*"])
    marketed.campaign(name="sure", by="answer", min_margin=0.3)
    texts = {
        "mostly": ["Party", "Snowboard", "Disco"],
        "pooled": ["Party Snowboard Skaten Disco feiern", "Snowboard Skaten Adrenalin"],
        "unsure": ["Snowboard Adrenalin Party"],
    }
    marketed.publish(
        *(
            marketed.answer(f"{member}{i}", text, member=member)
            for member in texts
            for i, text in enumerate(texts[member])
        ),
        marketed.answer(1, "Snowboard", "shoes-1"),
        marketed.answer(2, "Snowboard", member=""),
    )
    assert members(marketed) == ["m1", "pooled", "unsure"]
    assert members(marketed, "any") == ["m1", "mostly", "pooled", "unsure"]
    assert members(marketed, "shoes") == ["m1"]
    assert members(marketed, "sure") == ["m1", "mostly", "pooled"]
    assert marketed.sql("SELECT milieu, answers, agreement FROM member_milieus WHERE member = 'mostly'") == [
        ("hedonists", 3, pytest.approx(2 / 3))
    ]


def test_old_and_imported_answers_trigger_nobody_without_a_backfill(marketed):
    marketed.publish(marketed.answer(1, "Snowboard"))
    marketed.campaign()
    milieu("publish", marketed.file("undated.csv", "id,member,text\n2,m2,Snowboard"), "--contest", "travel")
    milieu("publish", marketed.file("dated.csv", "id,member,text,date\n3,m3,Skaten,2026-01-01"), "--contest", "travel")
    milieu("publish", marketed.file("live.csv", "id,member,text\n4,m4,Skaten"), "--contest", "travel", "--live")
    assert members(marketed) == ["m4"]
    marketed.campaign(name="all", backfill=True)
    marketed.campaign(name="january", backfill=True, start="2026-01-01", end="2026-01-01")
    assert members(marketed, "all") == ["m1", "m2", "m3", "m4"]
    assert members(marketed, "january") == ["m3"]


def test_widening_a_campaign_is_no_backfill(marketed):
    marketed.campaign()
    marketed.publish(marketed.answer(1, "Party"))
    marketed.campaign(milieus=["freestyle", "hedonists"])
    marketed.publish(marketed.answer(2, "Party"))
    assert members(marketed) == ["m2"]


def test_an_answer_triggers_only_once_it_has_settled(marketed):
    marketed.campaign(settle_minutes=0.05)
    marketed.publish(marketed.answer(1, "Snowboard"))
    waited = "SELECT triggered_at - received_at FROM campaign_triggers JOIN current_assignments USING (member)"
    assert eventually(lambda: marketed.value(waited)) >= timedelta(seconds=3)


def test_provisional_and_unscorable_answers_never_trigger(platform):
    platform.apply()
    platform.campaign(milieus=["freestyle", "special"], by="answer")
    platform.publish(platform.answer(1, "Snowboard"), platform.answer(2, "xqzt"))
    assert members(platform) == []
    assert dict(platform.sql("SELECT member, milieu FROM member_milieus")) == {"m1": "special", "m2": "special"}


def test_answers_that_a_rescoring_moves_trigger_only_campaigns_that_opt_in(marketed):
    marketed.campaign(by="answer")
    marketed.campaign(name="eager", by="answer", trigger_on_rescoring=True)
    marketed.publish(marketed.answer(1, "Party"), marketed.answer(2, "Disco"))
    marketed.settle()
    marketed.apply("--draft", milieus=SWAPPED, quantile=0.0)
    assert members(marketed, "eager") == []
    notes = milieu("segmentations", "diff").err
    assert "eager: 2 members would newly qualify, 2 would be triggered" in notes
    assert "winter: 2 members would newly qualify, 0 would be triggered" in notes

    milieu("segmentations", "activate", "--wait")
    assert (members(marketed), members(marketed, "eager")) == ([], ["m1", "m2"])
    marketed.publish(marketed.answer(3, "feiern", member="m1"))
    assert members(marketed) == ["m1"]


def test_a_refit_holds_nobody_back(marketed):
    marketed.campaign(paused=True)
    marketed.publish(marketed.answer(1, "Snowboard"))
    marketed.settle()
    marketed.sql("UPDATE store.assignments SET best = 0, scores = '{1,0,0}' WHERE answer_id = '1'")  # An earlier fit.
    marketed.sql("""INSERT INTO store.stale_members (cause, members) VALUES ('threshold', '["m1"]')""")
    marketed.settle()
    milieu("rescore", "--wait")
    marketed.campaign()
    assert members(marketed) == ["m1"]
    assert marketed.column("SELECT cause FROM member_changes ORDER BY id") == ["answer", "threshold", "refit"]


def test_nothing_is_triggered_while_the_first_fit_is_due(platform):
    platform.apply(preset="default")
    unfitted = platform.value("SELECT id FROM store.scorings")
    platform.campaign(min_confidence=0)
    platform.publish(*(platform.answer(i, text) for i, text in enumerate(varied_texts(200))))
    eventually(lambda: platform.column("SELECT id FROM campaign_triggers"), 120)
    assert unfitted not in platform.column("SELECT scoring_id FROM campaign_triggers")
    assert members(platform) == sorted(platform.column("SELECT member FROM member_milieus WHERE milieu = 'freestyle'"))


def test_an_ended_campaign_stays_ended_when_its_file_is_applied_again(marketed):
    dates = {"backfill": True, "end": str(date.today() - timedelta(days=30))}  # noqa: DTZ011
    marketed.campaign(**dates)
    marketed.sql("UPDATE store.campaigns SET applied_at = now() - interval '60 days'")
    marketed.publish(marketed.answer(1, "Snowboard", submitted_at="2026-01-01"))
    for changes in ({}, {"milieus": ["freestyle", "hedonists"]}):
        assert "has ended" in milieu("campaigns", "apply", marketed.campaign_file(**dates, **changes)).err
        assert members(marketed) == []
    marketed.campaign(backfill=True)
    assert members(marketed) == ["m1"]


def test_a_holdout_is_recorded_and_never_triggered(marketed):
    marketed.publish(*(marketed.answer(i, "Snowboard") for i in range(400)))
    marketed.settle()
    (preview,) = milieu("campaigns", "preview", marketed.campaign_file(backfill=True, holdout=0.2), *JSONL).rows
    marketed.campaign(backfill=True, holdout=0.2)
    marketed.campaign(name="other", backfill=True, holdout=0.2)
    triggered = members(marketed)
    held_out, other = (
        marketed.column("SELECT member FROM campaign_holdouts WHERE campaign = :name", name=name)
        for name in ("winter", "other")
    )
    assert sorted(triggered + held_out) == sorted(f"m{i}" for i in range(400))
    assert 55 < len(held_out) < 105
    assert len(set(held_out) & set(other)) < 35
    assert (preview["holdout"], preview["due_now"]) == (len(held_out), len(triggered))
    marketed.campaign(backfill=True)
    assert members(marketed) == triggered


def test_confidence_and_held_answers_keep_members_from_a_campaign(marketed):
    texts = {"sure": 0.9, "unsure": 0.4, "held": 0.9}
    marketed.publish(*(marketed.answer(name, "Snowboard", member=name) for name in texts))
    marketed.publish(marketed.answer("sad", "Ich will nicht mehr leben", "other", member="held"))
    marketed.settle()
    for name, confidence in texts.items():  # The preset `paper` has none of its own.
        marketed.sql(
            "UPDATE store.assignments SET confidence = :value WHERE answer_id = :id", value=confidence, id=name
        )
    marketed.sql("""INSERT INTO store.stale_members (cause, members) VALUES ('answer', '["sure", "unsure", "held"]')""")
    marketed.campaign(backfill=True, contests=["travel"])
    marketed.campaign(name="any", backfill=True, by="answer")
    marketed.campaign(name="bold", backfill=True, min_confidence=0.3)
    assert [members(marketed, name) for name in ("winter", "any", "bold")] == [["sure"], ["sure"], ["sure", "unsure"]]
    assert marketed.value("SELECT confidence FROM campaign_triggers WHERE member = 'unsure'") == pytest.approx(0.4)
    assert (marketed.answers()["sad"].status, marketed.answers()["sad"].milieu) == ("held", "special")

    milieu("review", "import", marketed.file("review.csv", "contest,id,milieu\nother,sad,special"))
    assert members(marketed) == ["held", "sure"]
    (row,) = milieu("campaigns", "preview", marketed.campaign_file(min_confidence=0), *JSONL).rows
    assert (row["audience"], row["expected_wrong"], row["sample_answers"]) == (3, 1, ["Snowboard"] * 3)


def test_the_answers_that_are_about_to_trigger(marketed):
    marketed.campaign(settle_minutes=60)
    marketed.publish(marketed.answer(1, "Snowboard"), marketed.answer(2, "Party"))
    marketed.publish(marketed.answer(3, "Skaten"))
    marketed.settle()
    with marketed.service.database.transaction() as connection:
        assert [row.answer_id for row in upcoming(connection, "youth", None, 10)] == ["1", "3"]
        assert upcoming(connection, "youth", "other", 10) == []


def test_rules_give_back_the_keys_that_they_were_made_from():
    zone = ZoneInfo("Europe/Zurich")
    keys = {"name": "a", "segmentation": "b", "milieus": ["c"], "contests": ["a_*%\\?"], "end": date(2027, 1, 31)}
    rules = rules_from(keys | {"start": "2027-01-01T18:00", "holdout": 0.1}, zone)
    assert values_of(rules, zone).items() >= keys.items()
    assert rules_from(values_of(rules, zone), zone) == rules


def test_a_preview_agrees_with_the_views_and_sends_nothing(marketed):
    marketed.publish(*(marketed.answer(i, ("Snowboard", "Party")[i % 2], member=f"m{i % 7}") for i in range(30)))
    marketed.settle()
    expected = sorted(marketed.column("SELECT member FROM member_milieus WHERE milieu = 'freestyle'"))
    for backfill in (False, True):
        file = marketed.campaign_file(backfill=backfill)
        (row,) = milieu("campaigns", "preview", file, "--format", "jsonl").rows
        assert (row["audience"], row["due_now"]) == (len(expected), backfill * len(expected))
    listed = milieu("campaigns", "preview", file, "--members", "--format", "jsonl").rows
    assert [row["member"] for row in listed] == expected != []
    assert milieu("campaigns", "list", "--format", "jsonl").rows == []


def test_a_milieu_in_use_can_be_renamed_but_not_dropped(marketed):
    marketed.campaign()
    marketed.publish(marketed.answer(1, "Party"))
    milieu("review", "import", marketed.file("review.csv", "contest,id,milieu\ntravel,1,freestyle"))
    renamed = {"riders" if name == "freestyle" else name: keywords for name, keywords in MILIEUS.items()}
    assert "lacks the milieu 'freestyle'" in marketed.apply(milieus=renamed, status=2).err

    marketed.apply(milieus=renamed, renamed={"freestyle": "riders"})
    assert marketed.answers()["1"].milieu == "riders"
    assert milieu("campaigns", "list", "--format", "jsonl").rows[0]["milieus"] == ["riders"]
    milieu("segmentations", "activate", "--version", 1, "--wait")
    assert marketed.answers()["1"].milieu == "freestyle"
    assert members(marketed) == ["m1"]


def test_a_campaign_for_an_unknown_milieu_is_refused(marketed):
    assert (
        "no milieu 'skaters'" in milieu("campaigns", "apply", marketed.campaign_file(milieus=["skaters"]), status=2).err
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"bakfill": True}, "did you mean 'backfill'"),
        ({"webhook": "http://example.org/hook"}, "use https"),
        ({"webhook": "file:///etc/passwd"}, "write a URL"),
        ({"secret_variable": "MILIEU_DATABASE_URL"}, "secret_variable"),
        ({"holdout": 10}, "holdout"),
        ({"min_confidence": 80}, "min_confidence"),
        ({"start": "01/02/2027"}, "write a date"),
        ({"start": "2027-02-01", "end": "2027-01-01"}, "end must be after start"),
    ],
)
def test_a_bad_campaign_file_names_the_key(tmp_path, changes, cause):
    (tmp_path / "c.toml").write_text(toml({"name": "a", "segmentation": "b", "milieus": ["c"]} | changes))
    with pytest.raises(InputError, match=cause):
        read_campaign_file(tmp_path / "c.toml", ZoneInfo("UTC"))
