import re
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from html.parser import HTMLParser

import pytest

from tests.commands import milieu
from tests.textsim.conftest import tiny_file, tiny_segmentation  # noqa: F401
from textsim.assignment.usage import keyword_use, lexicon_of, unknown_words
from worker.files.writing import write_table
from worker.report import ReportRow, charts, make_report, tally, write_report
from worker.report.accuracy import measure_accuracy
from worker.report.page import excerpt
from worker.report.tally import Tally

NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)
PARTY = ReportRow(
    "travel", "Party am Strand", NOON, "hedonists", "hedonists", 0.8, 0.5, 0.3, "assigned", ["Party"], 0.9
)
ROWS = [
    PARTY,
    PARTY._replace(text="<b>Disco</b> & xqzt", evidence=["Disco"], submitted_at=NOON + timedelta(days=2)),
    PARTY._replace(contest="<i>shoes</i>", text="Skaten", milieu="freestyle", evidence=["Skaten"], submitted_at=None),
    PARTY._replace(text="und", milieu="special", score=0.1, status="below_threshold", evidence=[]),
    ReportRow("travel", "xqzt", NOON, "special", None, None, None, None, "unscorable", None, None, True),
]
COLUMNS = (*ReportRow._fields[:-1], "foreign")


@pytest.fixture
def segmentation(request):
    return request.getfixturevalue("tiny_segmentation")


def report(rows, segmentation, path, campaigns={}):  # noqa: B006
    write_report(make_report(Tally.of_rows(rows), segmentation, campaigns), path)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.pieces = set(), [], []
        self.html = path.read_text("utf-8")
        self.feed(self.html)
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.pieces.append(data)


def test_the_page_shows_shares_thresholds_words_and_campaigns(tmp_path, segmentation):
    report(iter(ROWS), segmentation, tmp_path / "r.html", {"snow-camp": 1200})
    page = Page(tmp_path / "r.html")
    assert "hedonists 40% 2 answers freestyle 20% 1 answer conservative 0% 0 answers special 40%" in page.text
    assert "travel 2 0 0 2 4" in page.text
    assert "4 Jan 1 0 0 2 3 5 Jan 0 0 0 0 0 6 Jan 1 0 0 0 1" in page.text
    assert "threshold 0.300 · 1 of 3 below it" in page.text
    assert "<mark>Party</mark> am Strand" in page.html
    assert "Never mattered: feiern, Burning Man, Hip-Hop" in page.text
    assert "xqzt 2" in page.text
    assert "snow-camp 1,200" in page.text


def test_the_page_needs_no_other_file_and_answers_stay_text(tmp_path, segmentation):
    report(ROWS, segmentation, tmp_path / "r.html", {"<script>": 1})
    page = Page(tmp_path / "r.html")
    assert "&lt;b&gt;<mark>Disco</mark>&lt;/b&gt; &amp; xqzt" in page.html
    assert "<i>shoes</i>" in page.text
    assert not page.tags & {"script", "link", "img"}
    assert all(value.startswith("#") for name, value in page.attributes if name in ("href", "src"))


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ([], "No answer has been scored yet"),
        (ROWS[-1:], "No usable word 1 100%"),
        ([PARTY._replace(threshold=None, status="provisional")], "no threshold yet"),
        ([PARTY._replace(status="reviewed", milieu="freestyle")], "Set by a review 1 100%"),
    ],
)
def test_thin_results_are_explained(tmp_path, segmentation, rows, says):
    report(rows, segmentation, tmp_path / "r.html")
    assert says in Page(tmp_path / "r.html").text


def test_the_verdict_is_counted_and_nothing_of_a_held_answer_is_quoted(tmp_path, segmentation):
    held = PARTY._replace(text="Geheimwort Party", milieu="special", status="held", evidence=["Geheimwort"], score=9)
    report([*ROWS, held, PARTY._replace(confidence=0.3), held._replace(score=None)], segmentation, tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert "A milieu fits 4 50% No milieu fits 1 12% No usable word 1 12% Held back from marketing 2 25%" in page.text
    assert "French or Italian: 1 answer" in page.text
    assert "80% or more for 3 answers, and under 50% for 1." in page.text
    assert "geheimwort" not in page.html.lower()


def test_random_reviews_give_the_accuracy_and_correct_the_shares(tmp_path, segmentation):
    counted = Tally.of_rows([PARTY] * 1000)
    sample = [("hedonists", "hedonists")] * 75 + [("freestyle", "hedonists")] * 25
    for reviews, says in (
        (sample, ["75% of all answers are right 66% to 82%", "hedonists 100% 75% 66% to 84% freestyle 0% 25%"]),
        (sample[:19], ["Not measured yet", "has 19 so far"]),
    ):
        write_report(make_report(counted, segmentation, {}, measure_accuracy(reviews, "special")), tmp_path / "r")
        for part in says:
            assert part in Page(tmp_path / "r").text


def test_the_page_stays_small_and_counts_every_answer(tmp_path, segmentation, monkeypatch):
    monkeypatch.setattr(tally, "SAMPLED_ANSWERS", 100)
    rows = (
        PARTY._replace(
            contest=f"c{n % 500}", text=f"Party {n} " * 300, score=n / 5000, submitted_at=NOON + timedelta(hours=n)
        )
        for n in range(5000)
    )
    report(rows, segmentation, tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert len(page.html) < 100_000
    assert "5,000 answers to 500 contests" in page.text
    assert "460 smaller contests 4,600 answers" in page.text


def test_examples_are_the_clearest_and_the_narrowest_and_each_text_once():
    rows = [PARTY._replace(text=f"Party {n % 50}", margin=n % 50 / 100) for n in range(0, 700, 7)]
    seen = Tally.of_rows(rows).milieus["hedonists"]
    assert [row.text for row in seen.typical.rows()] == ["Party 49", "Party 48", "Party 47", "Party 46"]
    assert [row.text for row in seen.narrow.rows()] == ["Party 0", "Party 1", "Party 2", "Party 3"]


def test_a_day_is_that_of_the_configured_zone(monkeypatch):
    monkeypatch.setenv("MILIEU_TIMEZONE", "Europe/Zurich")
    assert list(Tally.of_rows([PARTY._replace(submitted_at=NOON.replace(hour=23))]).days) == [
        (date(2027, 1, 5), "hedonists")
    ]


@pytest.mark.parametrize(
    ("days", "unit", "periods"), [(0, "day", 1), (70, "week", 11), (400, "month", 14), (20_000, "year", 2)]
)
def test_the_period_grows_with_the_time_covered(days, unit, periods):
    timeline = charts.timeline(Counter([(NOON.date(), "a"), (NOON.date() + timedelta(days=days), "a")]))
    assert (timeline.unit, len(timeline.periods)) == (unit, periods)
    assert sum(period.milieus.total() for period in timeline.periods) == 2


def test_evidence_counts_for_the_nearest_keyword(segmentation):
    evidence = Counter({"Disco": 3, "Schnee": 1, "Man": 2})
    use = keyword_use(lexicon_of(segmentation), ["Familie", "Disco", "Burning Man", "Ski", "xqzt"], evidence)
    assert use.carrying == [("Disco", 3, ["Disco"]), ("Burning Man", 2, ["Man"]), ("Ski", 1, ["Schnee"])]
    assert (use.idle, use.unknown) == (["Familie"], ["xqzt"])


def test_an_unknown_word_counts_once_an_answer(segmentation):
    texts = ["Chilbi chilbi party", "", "Disco Chilbi", "Grosi"]
    assert unknown_words(lexicon_of(segmentation), texts) == {"chilbi": 2, "grosi": 1}


def test_only_whole_words_are_marked_and_a_long_answer_is_cut_around_them():
    assert excerpt("Skiferien, SKI und Wu\u0308ste", ["Ski", "Wüste"]) == ["Skiferien, ", "SKI", " und ", "Wüste", ""]
    before, word, after = excerpt("bla " * 500 + "Party" + " bla" * 500, ["Party"])
    assert (before[0], word, after[-1]) == ("…", "Party", "…")
    assert len(before + after) < 250


@pytest.mark.parametrize("ending", ["jsonl", "csv", "xlsx"])
def test_a_result_file_of_each_format_gives_the_page_of_its_rows(tmp_path, ending):
    write_table(COLUMNS, ROWS, None, tmp_path / f"result.{ending}")
    report(ROWS, None, tmp_path / "expected.html")
    milieu("report", tmp_path / f"result.{ending}", "-o", tmp_path / "r.html")
    assert Page(tmp_path / "r.html").html == Page(tmp_path / "expected.html").html


def test_the_command_reports_on_one_contest(tmp_path):
    write_table(COLUMNS, ROWS, None, tmp_path / "result.csv")
    arguments = ("report", tmp_path / "result.csv", "-o", tmp_path / "r.html", "--contest")
    assert "no answer to the contest 'trvel'" in milieu(*arguments, "trvel", status=2).err
    assert not (tmp_path / "r.html").exists()
    milieu(*arguments, "travel")
    assert "4 answers to travel" in Page(tmp_path / "r.html").text


@pytest.fixture
def toml(tmp_path, segmentation):
    path = tmp_path / "s.toml"
    path.write_text(f"name = 'x'\nvectors = '{segmentation.vectors}'\n[milieus]\na = ['Party']\nb = ['Ski']\n")
    return path


def test_what_assign_writes_can_be_reported_on(tmp_path, toml):
    milieu("assign", "-", "-s", toml, "-o", tmp_path / "result.csv", stdin="Disco\nSchnee\nSki\nxqzt\n")
    milieu("report", tmp_path / "result.csv", "-s", toml, "-o", tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert "a 25% 1 answer b 50% 2 answers special 25% 1 answer" in page.text
    assert "<mark>Schnee</mark>" in page.html


def test_a_file_that_is_no_result_of_this_segmentation_is_refused(tmp_path, toml):
    write_table(COLUMNS, ROWS, None, tmp_path / "result.csv")
    write_table(["text"], [["Party"]], None, tmp_path / "answers.csv")
    options = ("-s", toml, "-o", tmp_path / "r.html")
    assert re.search("row 2.*no milieu 'hedonists'", milieu("report", tmp_path / "result.csv", *options, status=2).err)
    assert "no column 'milieu'" in milieu("report", tmp_path / "answers.csv", *options, status=2).err
