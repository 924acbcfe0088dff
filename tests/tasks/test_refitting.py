import pytest

from db import refits
from tasks.intake import Intake
from tests.platform import eventually, varied_texts
from tests.steps import findings, refuse_with, run_jobs
from textsim.assignment import MIN_ANSWERS_TO_FIT as ENOUGH


def messages(platform, count, contest):
    first = platform.value("SELECT count(*) FROM store.answers")
    return [platform.answer(first + i, text, contest) for i, text in enumerate(varied_texts(count, seed=first))]


def fill(idle, count, contest="travel"):
    idle.send(*messages(idle, count, contest))
    idle.service.answers.wait_for_work(refits.SHORTEST_REST)
    Intake(idle.service).work()


def refit(idle, only_urgent=False):
    """Whether a refit was due. If so, it is carried out."""
    with idle.service.database.transaction() as connection:
        queued = refits.refit_due(connection, ENOUGH, only_urgent)
        assert refits.refit_due(connection, ENOUGH, only_urgent) == []
    run_jobs(idle)
    return bool(queued)


def an_hour_passes(idle):
    idle.sql("UPDATE store.jobs SET started_at = started_at - interval '1h', finished_at = finished_at - interval '1h'")


@pytest.fixture
def unfitted(idle):
    idle.apply("--no-wait", preset="default")
    run_jobs(idle)
    return idle


def test_the_first_fit_comes_by_itself_and_campaigns_are_triggered_only_from_it(platform):
    platform.apply(preset="default")
    platform.campaign(min_confidence=0)
    platform.publish(*messages(platform, 4 * ENOUGH, "travel"))
    fitted = eventually(lambda: platform.value("SELECT id FROM store.scorings WHERE state = 'active' AND fitted <> ''"))
    audience = set(platform.column("SELECT member FROM member_milieus WHERE milieu = 'freestyle'"))
    assert len(audience) > 10
    eventually(lambda: set(platform.column("SELECT member FROM campaign_triggers")) == audience)
    assert platform.column("SELECT DISTINCT scoring_id FROM campaign_triggers") == [fitted]


def test_status_says_when_the_first_fit_is_due_and_when_it_fails(unfitted):
    def first_fit():
        return findings(1).get("first fit of youth")

    fill(unfitted, ENOUGH - 1)
    assert not refit(unfitted)
    assert first_fit()["detail"] == f"comes by itself at {ENOUGH} answers"
    fill(unfitted, 1)
    assert first_fit()["state"] == "warning"

    refuse_with(unfitted, "scorings", "insufficient_privilege")
    assert refit(unfitted, only_urgent=True)
    assert first_fit()["state"] == "unhealthy"
    assert not refit(unfitted)
    unfitted.sql("DROP TRIGGER refuse ON store.scorings")
    fill(unfitted, ENOUGH)  # Some of the first ones are repeats or filler.
    an_hour_passes(unfitted)
    assert refit(unfitted)
    assert first_fit() is None


def test_the_first_fit_is_tried_again_if_too_few_answers_were_of_use(unfitted):
    unfitted.send(*(unfitted.answer(f"ad-{i}", "Gratis Follower! Jetzt klicken: www.example.com") for i in range(100)))
    fill(unfitted, 0)
    assert refit(unfitted)
    assert findings(1)["first fit of youth"]["detail"] == "comes by itself at 120 answers"
    assert not refit(unfitted)


def test_a_refit_follows_growth_or_a_new_contest_but_waits_for_an_import_and_for_a_rest(unfitted):
    fill(unfitted, 10 * ENOUGH)
    assert refit(unfitted)
    an_hour_passes(unfitted)
    fill(unfitted, 2 * ENOUGH - 1)
    assert not refit(unfitted)
    fill(unfitted, 1)
    assert not refit(unfitted, only_urgent=True)
    assert refit(unfitted)

    fill(unfitted, ENOUGH - 1, "music")
    an_hour_passes(unfitted)
    assert not refit(unfitted)
    fill(unfitted, 1, "music")
    assert refit(unfitted)
    fill(unfitted, ENOUGH, "music")
    assert not refit(unfitted)
    an_hour_passes(unfitted)
    assert refit(unfitted)


def test_status_counts_held_and_foreign_answers(platform):
    platform.apply(preset="default", hold=["Gratis Follower"])
    texts = ["Party", "Gratis Follower", "Gratis Follower hier", "Je voudrais faire la fête avec mes amis et danser"]
    platform.publish(*(platform.answer(i, text) for i, text in enumerate(texts)))
    assert findings(0)["answers of youth"]["detail"] == "2 held, 1 in French or Italian"
