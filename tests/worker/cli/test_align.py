import csv
import json

import pytest
import xlsxwriter
from translate.storage.tmx import tmxfile

from tests.commands import milieu

SOURCE = ["Party in der Disco & A <3\x0b feiern.", "=1+1 mit <b>Snowboard</b> und Ski.", "Familie und Garten."]
TARGET = ["Party mit Disco & A <3 feiern.", "=1+1 und <b>Snowboard</b> mit Ski.", "Familie im Garten."]


@pytest.fixture
def align(tmp_path, vectors_file):
    (tmp_path / "a.txt").write_text("\r\n".join(SOURCE), "utf-16")
    (tmp_path / "b.txt").write_text("\n".join(TARGET), "utf-8")

    def run(*options, command="align", status=0):
        files = tmp_path / "a.txt", tmp_path / "b.txt"
        return milieu(command, *files, "--lines", "--vectors", vectors_file, *options, status=status)

    return run


def test_json_lines_have_the_numbers_the_score_and_the_texts(align):
    result = align("--format", "jsonl")
    last = {"source": [2], "target": [2], "source_text": SOURCE[2], "target_text": TARGET[2], "doubtful": False}
    assert result.rows[2] == last | {"score": pytest.approx(0.9, abs=0.1)}
    assert result.err == "3 links, 0 doubtful; 0 sentences without a counterpart\n"


def test_an_independent_reader_opens_the_tmx(align, tmp_path):
    align("-o", tmp_path / "links.tmx")
    units = tmxfile.parsestring((tmp_path / "links.tmx").read_bytes()).units
    expected = [(a.replace("\x0b", " "), b) for a, b in zip(SOURCE, TARGET, strict=True)]
    assert [(unit.source, unit.target) for unit in units] == expected


def test_one_language_on_both_sides_can_be_told_apart(align):
    (unit, *_) = tmxfile.parsestring(align("--format", "tmx").out.encode()).units
    assert (unit.gettarget("de"), unit.gettarget("de-x-target")) == (unit.source, TARGET[0])


def test_doubtful_links_are_marked_and_can_be_left_out(align, tmp_path):
    (tmp_path / "b.txt").write_text("\n".join(TARGET[:2]), "utf-8")
    paper = "--unordered", "--preset", "paper", "--format"
    assert sum(row["doubtful"] for row in align(*paper, "jsonl").rows) == 2
    assert align(*paper, "tmx").out.count("x-doubtful") == 2
    assert align(*paper, "tmx", "--skip-doubtful").out.count("<tu>") == 1


@pytest.mark.parametrize("ending", ["xlsx", "csv", "jsonl"])
def test_an_unchanged_table_gives_the_same_memory(align, tmp_path, ending):
    align("-o", tmp_path / f"links.{ending}")
    assert milieu("tmx", tmp_path / f"links.{ending}").out == align("--format", "tmx").out


def test_corrections_reach_the_memory(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "links.xlsx") as book:
        sheet = book.add_worksheet()
        rows = [
            ["source", "target", "score", "source_text", "target_text", "doubtful"],
            ["0", "0", 0.5, "Es ist kalt.", "Il fait\nfroid.", ""],
            ["1", "1", 0.4, "Wir bleiben.", "Nous partons.", True],
            [],
            ["3", "3", 0.9, "", "Il pleut.", False],
            ["", "4", "", "", "Il neige.", False],
            ["4", "", "", "Ende.", "", False],
            ["", "", "", "Neu.", "Nouveau."],
        ]
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        sheet.merge_range("D5:D6", "Es regnet und schneit.")
    result = milieu("tmx", tmp_path / "links.xlsx", "--target-language", "fr", "--skip-doubtful")
    assert [(unit.source, unit.gettarget("fr")) for unit in tmxfile.parsestring(result.out.encode()).units] == [
        ("Es ist kalt.", "Il fait froid."),
        ("Es regnet und schneit.", "Il pleut. Il neige."),
        ("Neu.", "Nouveau."),
    ]
    assert result.err == "3 links written, 1 doubtful left out; 1 row with one side only left out\n"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("source_text;Ziel\na;b", "no column 'target_text'"),
        ("source_text;target_text\na;", "has both"),
        ("source_text;target_text;doubtful\na;b;vielleicht", "row 2 of"),
        ("source_text;target_text\nDer Hund und die Katze sind im Haus;Le chien et le chat sont dans la maison", "fr"),
    ],
)
def test_a_table_that_would_give_a_wrong_memory_is_refused(tmp_path, table, cause):
    (tmp_path / "links.csv").write_text(table)
    assert cause in milieu("tmx", tmp_path / "links.csv", status=2).err


def test_what_is_left_out_of_a_text_gets_a_note(tmp_path, vectors_file):
    marker = "OF THE PROJECT GUTENBERG EBOOK X ***"
    frame = f"Licence.\n*** START {marker}\n{{}}\n*** END {marker}\nMore."
    (tmp_path / "a.txt").write_text(frame.format("Party in der Disco. Familie im Garten."))
    result = milieu("align", tmp_path / "a.txt", tmp_path / "a.txt", "--vectors", vectors_file, "--format", "jsonl")
    assert [row["target_text"] for row in result.rows] == ["Party in der Disco.", "Familie im Garten."]
    assert "outside Project Gutenberg's markers" in result.err


def test_text_stays_text_in_csv_and_html(align, tmp_path):
    align("-o", tmp_path / "links.csv")
    with (tmp_path / "links.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.DictReader(file, delimiter=";"))[1]["source_text"] == "'" + SOURCE[1]
    page = align("--format", "html").out
    assert "&lt;b&gt;Snowboard&lt;/b&gt;" in page
    assert "<b>Snowboard" not in page


def test_the_page_marks_links_that_share_a_target(align, tmp_path):
    (tmp_path / "b.txt").write_text("\n".join(TARGET[:2]), "utf-8")
    page = align("--format", "html", "--unordered", "--preset", "paper").out
    assert (page.count('<tr class="doubtful">'), page.count('<tr class="sure">')) == (2, 1)


def test_evaluate_scores_against_a_gold_file(align, tmp_path):
    gold = [{"source": [0], "target": [0]}, {"source": [1, 2], "target": [1, 2]}]
    (tmp_path / "gold.jsonl").write_text("\n".join(map(json.dumps, gold)), "utf-8")
    (row,) = align("--gold", tmp_path / "gold.jsonl", "--format", "jsonl", command="evaluate").rows
    assert row == pytest.approx({"links": 3, "gold_links": 2, "precision": 1 / 3, "recall": 1 / 2, "f1": 0.4})
    (tmp_path / "gold.jsonl").write_text('{"source": [0], "target": [0]}\n{"source": 1}', "utf-8")
    assert "line 2 of" in align("--gold", tmp_path / "gold.jsonl", command="evaluate", status=2).err


def test_an_empty_translation_is_named(align, tmp_path):
    (tmp_path / "b.txt").write_bytes(b"")
    assert "the target is empty" in align(status=2).err
