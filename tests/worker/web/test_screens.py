"""The four screens, as a marketer uses them."""

import csv
import re

from selenium.webdriver.common.keys import Keys

from tests.commands import milieu
from tests.platform import MILIEUS, SWAPPED, eventually
from textsim import Segmentation

MARKUP = '<img src=x onerror="document.title=1"><b>Party</b>'
TRUTH = {"Party": "hedonists", "Snowboard": "freestyle", "Familie": "conservative"}


def reviews(platform):
    return dict(platform.sql("SELECT answer_id, milieu FROM store.reviews"))


def keywords_of(milieu):
    return f'textarea[aria-label="Keywords of {milieu}"]'


def test_a_first_segmentation_is_made_from_the_example(browser, platform):
    platform.publish(platform.answer(1, "Am liebsten ins Museum"))
    browser.open("/campaigns")
    browser.click("Start from the example")
    browser.type("[name=name]", "Jugend 27")
    browser.click("Save and activate")
    browser.sees("This version is active")
    browser.click("To the overview")
    browser.sees("postmodern 100% 1 answer")


def test_the_overview_shows_a_contest_and_what_needs_attention(browser, platform):
    platform.apply(hold=["Geheimwort"])
    browser.open("/")
    browser.sees("No answers yet")
    held, odd = platform.answer(2, "Disco Geheimwort"), platform.answer(3, "Snowboard", "a/b & <i>")
    platform.publish(platform.answer(1, MARKUP), held, odd)
    browser.open("/")
    browser.sees("3 answers to 2 contests")
    browser.sees(MARKUP)
    assert "geheimwort" not in browser.driver.page_source.lower()
    assert browser.find(".contests .stack span").size["width"] > 100  # The style sheet passes the security policy.
    assert browser.fits_a_phone()
    browser.click("See what is held")
    browser.sees("Disco Geheimwort")
    browser.click("Overview")
    browser.choose("[name=contest]", "a/b & <i>")
    browser.sees("1 answer to a/b & <i>")


def test_reviewing_by_keyboard_with_skip_and_undo(browser, platform):
    platform.apply()
    platform.publish(platform.answer(1, MARKUP + " Familie"), platform.answer(2, "Disco " + "x" * 300))
    browser.open("/review")
    browser.sees(MARKUP, "#answers")
    assert "Party" in browser.text("article:not([hidden]) mark")
    browser.press("2")
    eventually(lambda: reviews(platform) == {"1": "freestyle"})
    assert browser.fits_a_phone()
    browser.press("u")
    eventually(lambda: reviews(platform) == {})
    browser.press("s" + Keys.ENTER)
    browser.sees("What you skipped comes back")
    eventually(lambda: reviews(platform) == {"2": "hedonists"})

    browser.open("/review")
    platform.publish(platform.answer(1, "Heimat"))
    browser.click("special")
    browser.sees("edited since")
    assert reviews(platform) == {"2": "hedonists"}


def test_reviews_measure_the_accuracy_and_a_better_draft_is_activated_and_rolled_back(browser, platform):
    platform.apply(milieus=SWAPPED, quantile=0.0)
    platform.publish(*(platform.answer(n, f"{word} {n}") for n, word in enumerate([*TRUTH] * 16)))
    browser.open("/review")
    for _ in range(48):  # More than one page of answers.
        word = eventually(lambda: browser.text("article:not([hidden]) blockquote")).split()[0]
        browser.press(str(list(MILIEUS).index(TRUTH[word]) + 1))
    browser.sees("Nothing left to review")
    eventually(lambda: len(reviews(platform)) == 48)
    browser.open("/")
    browser.sees("of all answers are right")
    assert re.search(r"From 4\d reviews drawn at random.* 3\d% of all answers are right", browser.text("#accuracy"))

    browser.click("Milieus")
    browser.type(keywords_of("hedonists"), "Party\nDisco\nxqzt")
    browser.type(keywords_of("freestyle"), "Snowboard; Skaten")
    browser.sees("xqzt:", ".findings")
    browser.type("[name=sentence]", "Disco" + Keys.ENTER)
    browser.sees("hedonists Disco", "#verdict")
    assert browser.fits_a_phone()
    browser.click("Save as a draft")
    browser.sees("Better", "h2")
    browser.sees("+ Snowboard")
    assert browser.fits_a_phone()
    browser.click("Activate version 2")
    browser.sees("This version is active")

    browser.click("Milieus")
    saved = Segmentation.from_file(browser.download("Download TOML", "youth.toml"))
    assert (saved.milieus["freestyle"], saved.vectors) == (("Snowboard", "Skaten"), platform.vectors)
    browser.click("Compare and roll back")
    browser.sees("Worse", "h2")
    browser.click("Roll back to version 1")
    browser.sees("This version is active")
    assert platform.value("SELECT max(version) FROM current_assignments") == 1


def test_the_second_of_two_editors_is_told_and_loses_nothing(browser, platform):
    platform.apply(quantile=0.0)
    platform.publish(platform.answer(1, "Party"), platform.answer(2, "Familie"))
    milieu("review", "import", platform.file("own.csv", "contest,id,milieu\ntravel,1,hedonists"))
    browser.open("/milieus")
    browser.type(keywords_of("freestyle"), ", Ski", replace=False)
    browser.click("Remove")
    browser.click("Save as a draft")
    browser.sees("which a review uses")
    browser.choose(".gone:not([hidden]) select", "freestyle")

    platform.apply("--draft", quantile=0.0, milieus=MILIEUS | {"conservative": ["Familie", "Garten"]})
    browser.click("Save as a draft")
    browser.sees("Someone saved version 2 while you were editing")
    browser.sees("+ Garten")
    browser.click("both our changes")
    browser.sees("Too few reviews to tell")
    definition = platform.value("SELECT definition FROM store.versions WHERE number = 3")
    assert definition["milieus"] == {"freestyle": [*MILIEUS["freestyle"], "Ski"], "conservative": ["Familie", "Garten"]}
    assert definition["renamed"] == {"hedonists": "freestyle"}

    milieu("segmentations", "activate", "--version", 2, "--wait")
    browser.click("Activate version 3")
    browser.sees("Someone has activated version 2 meanwhile")


def test_a_campaign_is_previewed_confirmed_followed_paused_and_cancelled(browser, marketed):
    marketed.publish(marketed.answer(1, "Snowboard <b>", member="=1+1"), marketed.answer(2, "Party"))
    marketed.settle()
    browser.open("/campaigns")
    browser.click("New campaign")
    browser.type("[name=name]", "Winter/27")
    browser.click("See the audience")
    browser.sees("Tick at least one milieu")
    browser.click("freestyle")
    browser.click("Also reach members")
    browser.type("[name=settle_minutes]", "0")
    browser.click("See the audience")
    browser.sees("Fit today 1 Triggered at the start 1")
    browser.sees("Snowboard <b>")
    assert browser.fits_a_phone()
    assert milieu("campaigns", "list", "--format", "jsonl").rows == []

    browser.click("Start the campaign")
    browser.sees("=1+1 freestyle", "table")
    assert browser.fits_a_phone()
    with browser.download("Download the triggered members", "Winter_27-triggered.csv").open(
        encoding="utf-8-sig"
    ) as file:
        assert [row["member"] for row in csv.DictReader(file, delimiter=";")] == ["'=1+1"]
    browser.click("Pause")
    browser.sees("paused", "h1")
    browser.driver.execute_script("window.confirm = () => true")
    browser.click("Cancel the campaign")
    browser.sees("0 calls cancelled")

    marketed.publish(marketed.answer(3, "Skaten"))
    marketed.settle()
    browser.click("Review who is next")
    browser.sees("campaign Winter/27 Skaten")


def test_the_page_chooses_among_known_webhooks_and_starts_only_what_was_previewed(client, marketed):
    marketed.campaign(
        name="old", paused=True, webhook="https://crm.example.org/in", secret_variable="MILIEU_WEBHOOK_SECRET_CRM"
    )
    page = client.get("/campaigns/new").text
    assert "private-token" not in page
    offered, known = re.findall(r'value="(\w+)">(?:hooks|crm).example.org', page)
    form = {"name": "new", "milieus": "freestyle", "webhook": known}

    def post(**changes):
        return eventually(
            lambda: (reply := client.post("/campaigns/new", data=form | changes)).status_code != 202 and reply
        )

    assert "listed webhooks" in post(webhook="https://elsewhere.example.org").text
    assert "already" in post(name="old").text
    digest = re.search(r'name="paused" value="(\w+)"', post().text)[1]
    assert post(webhook=offered, paused=digest).status_code == 200
    assert post(paused=digest).status_code == 204
    stored = marketed.sql("SELECT webhook, secret_variable, paused FROM store.campaigns WHERE name = 'new'")
    assert stored == [("https://crm.example.org/in", "MILIEU_WEBHOOK_SECRET_CRM", True)]
