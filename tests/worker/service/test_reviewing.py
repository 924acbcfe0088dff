import csv
import json
import re

from tests.commands import milieu
from tests.platform import MILIEUS, SWAPPED, varied_texts

PLEA = "Party hilft nicht, ich will nicht mehr leben"


def export(*options):
    return milieu("review", "export", "--format", "jsonl", *options).rows


def decide(platform, rows, choose):
    lines = [json.dumps({"key": row["key"], "milieu": choose(row)}) for row in rows]
    milieu("review", "import", platform.file("reviews.jsonl", "\n".join(lines)))


def drawn_from(platform):
    return dict(platform.sql("SELECT answer_id, drawn_from FROM store.reviews"))


def fill_in(path, milieus):
    """What a marketer and a German Excel do to the file: ids lose their zeros, and it is saved as Windows-1252."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter=";"))
    with path.open("w", encoding="cp1252", errors="replace", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        for row in rows:
            answer_id = row["answer_id"].lstrip("'")
            writer.writerow(row | {"milieu": milieus.get(answer_id, ""), "answer_id": answer_id.lstrip("0")})


def test_a_review_overrides_survives_rescoring_and_lapses_with_an_edit(platform):
    platform.apply()
    texts = {"007": "Party Familie 👍 Grüße", "008": "Snowboard Heimat", "009": "Disco", "010": "xqzt"}
    platform.publish(*(platform.answer(*item) for item in texts.items()))
    file = platform.folder / "review.csv"
    milieu("review", "export", "-o", file)
    fill_in(file, {"007": " Freestyle", "008": "special"})
    platform.publish(platform.answer("008", "Tradition"))
    summary = milieu("review", "import", file).err
    assert "4 rows read, 1 reviewed, 2 without a new milieu, 1 refused" in summary
    assert "edited since" in summary

    milieu("rescore", "--wait")
    platform.publish(platform.answer("007", texts["007"]))
    answers = platform.answers()
    assert (answers["007"].milieu, answers["007"].status) == ("freestyle", "reviewed")
    assert answers["008"].milieu == "conservative"
    platform.publish(platform.answer("007", "Party"))
    assert platform.answers()["007"].milieu == "hedonists"


def test_an_unknown_milieu_names_its_row_and_nothing_is_stored(platform):
    platform.apply()
    platform.publish(platform.answer(1, "Party"), platform.answer(2, "Party"))
    file = platform.file("review.csv", "contest,id,milieu\ntravel,1,freestyle\ntravel,2,skaters")
    assert "row 3: 'skaters'" in milieu("review", "import", file, status=2).err
    assert platform.answers()["1"].status == "provisional"


def test_the_default_queue_takes_turns_between_uncertain_answers_and_random_ones(platform):
    platform.apply()
    clear = [platform.answer(n, f"Disco {n}") for n in range(200)]
    torn = [platform.answer(f"torn-{n}", text) for n, text in enumerate(["Party Familie"] * 3 + ["Snowboard Heimat"])]
    platform.publish(*clear, *torn)
    rows = export("--limit", 10)
    assert rows == export("--limit", 20)[:10]
    assert [row["reason"] for row in rows] == ["uncertain", "random"] * 5
    assert {row["text"] for row in rows[0:4:2]} == {"Party Familie", "Snowboard Heimat"}
    assert rows[4]["text"].startswith("Disco")

    decide(platform, rows, lambda row: "hedonists")
    assert drawn_from(platform) == {row["answer_id"]: "all" if row["reason"] == "random" else None for row in rows}
    assert not {row["answer_id"] for row in rows} & {row["answer_id"] for row in export()}


def test_a_picked_review_joins_the_random_sample_when_its_turn_comes(platform):
    platform.apply()
    platform.publish(*(platform.answer(n, f"Disco {n}") for n in range(100)))
    first, second, _, fourth = [row for row in export("--limit", 12) if row["reason"] == "random"][:4]
    picked = "".join(f"\ntravel,{row['answer_id']},freestyle" for row in (first, fourth))
    milieu("review", "import", platform.file("own.csv", "contest,id,milieu" + picked))
    assert "that were picked" in milieu("evaluate").err
    decide(platform, [second], lambda row: "hedonists")
    assert drawn_from(platform) == {first["answer_id"]: "all", second["answer_id"]: "all", fourth["answer_id"]: None}


def test_draws_from_one_contest_speak_only_for_that_contest(platform):
    platform.apply()
    platform.publish(*(platform.answer(n, f"Disco {n}", ("travel", "shoes")[n % 2]) for n in range(100)))
    decide(platform, export("--contest", "shoes"), lambda row: "hedonists")
    page = platform.folder / "report.html"
    milieu("report", "-o", page, "--contest", "shoes")
    assert "From 50 reviews drawn at random" in page.read_text()
    milieu("report", "-o", page)
    assert "Not measured yet" in page.read_text()
    assert "no contest 'shos'" in milieu("review", "export", "--contest", "shos", status=2).err


def test_held_answers_have_their_own_queue_and_are_quoted_nowhere_else(platform):
    platform.apply()
    platform.publish(platform.answer(1, PLEA), platform.answer(2, "Party"), platform.answer(3, "Disco Geheimwort"))
    assert sorted(row["answer_id"] for row in export()) == ["2", "3"]
    milieu("report", "-o", platform.folder / "report.html")
    assert "leben" not in (platform.folder / "report.html").read_text()

    platform.apply("--draft", hold=["Geheimwort"])
    [move] = milieu("segmentations", "diff", "--format", "jsonl").rows
    assert move == {"from": "hedonists", "to": "special", "answers": 1, "examples": []}

    [row] = export("--queue", "held")
    decide(platform, [row], lambda row: "hedonists")
    assert (row["text"], platform.answers()["1"].status, export("--queue", "held")) == (PLEA, "reviewed", [])


def test_the_campaign_queue_has_the_answers_that_are_about_to_trigger(marketed):
    marketed.campaign(settle_minutes=60)
    marketed.publish(marketed.answer(1, "Snowboard"), marketed.answer(2, "Party"))
    marketed.settle()
    assert [(row["answer_id"], row["reason"]) for row in export("--queue", "campaign")] == [("1", "campaign winter")]


def test_random_reviews_say_whether_a_draft_is_better(platform):
    platform.apply(milieus=SWAPPED, quantile=0.0)
    truth = {"Party": "hedonists", "Snowboard": "freestyle", "Familie": "conservative"}
    platform.publish(*(platform.answer(n, word) for n, word in enumerate([*truth] * 10)))
    platform.apply("--draft", milieus=MILIEUS, quantile=0.0)
    assert "too few reviews to tell" in milieu("segmentations", "diff").err
    assert "no review yet" in milieu("evaluate", status=2).err

    decide(platform, export(), lambda row: truth[row["text"]])
    said = milieu("segmentations", "diff").err
    assert "Verdict: better. Of 30 reviews drawn at random, version 2 gets 100% (89% to 100%) right" in said
    assert "version 1 gets 33% (19% to 51%). Version 2 mends 20 and breaks 0" in said
    [result] = milieu("evaluate", "--format", "jsonl").rows
    assert result["confusion"]["hedonists"] == {"hedonists": 0, "freestyle": 10, "conservative": 0}
    milieu("segmentations", "activate", "--wait")
    assert "Verdict: worse" in milieu("segmentations", "diff", "--version", 1).err


def test_no_review_judges_a_scoring_that_it_trained(platform):
    """Each answer gets an arbitrary milieu and a word of its own. A scoring can only learn those by heart."""
    platform.apply(preset="default")
    texts = [f"{text} {'qx' + chr(97 + n // 10) + chr(97 + n % 10) * 3}" for n, text in enumerate(varied_texts(60))]
    platform.publish(*(platform.answer(n, text) for n, text in enumerate(texts)))
    decide(platform, export(), lambda row: list(MILIEUS)[int(row["answer_id"]) % 3])
    milieu("rescore", "--wait")
    learnt = sum(answer.best_milieu == answer.milieu for answer in platform.answers().values()) / 60
    [result] = milieu("evaluate", "--format", "jsonl").rows
    assert result["answers"] == 60
    assert result["accuracy"] < min(0.5, learnt - 0.1)

    milieu("report", "-o", platform.folder / "report.html")
    assert (
        re.search(r"(\d+%)</b> of all answers", (platform.folder / "report.html").read_text())[1]
        == f"{result['accuracy']:.0%}"
    )
    milieu("forget", "--contest", "travel", "--yes")
    assert platform.value("SELECT count(*) FROM store.held_out_scores") == 0
