import csv

from tests.commands import milieu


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
    exported = milieu("review", "export", "--limit", 2, "--format", "jsonl").rows
    assert {row["answer_id"] for row in exported} == {"007", "008"}

    file = platform.folder / "review.csv"
    milieu("review", "export", "-o", file)
    fill_in(file, {"007": " Freestyle", "008": "special"})
    platform.publish(platform.answer("008", "Tradition"))
    summary = milieu("review", "import", file).err
    assert "3 rows read, 1 reviewed, 1 without a new milieu, 1 refused" in summary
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
