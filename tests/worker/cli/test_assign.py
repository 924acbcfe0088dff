"""`assign`, `evaluate` and `segmentations check`."""

import csv
import io

import pytest

from tests.commands import milieu
from textsim import Assigner, Segmentation
from worker.examples import FOLDER
from worker.files.answers import AnswerFile


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def run(write, vectors_file):
    milieus = 'hedonists = ["Party", "Disco"]\nfreestyle = ["Ski", "Surfen", "xqzt"]\n[renamed]\nsporty = "freestyle"'
    segmentation = write("s.toml", f"name = 's'\nvectors = '{vectors_file}'\n[milieus]\n{milieus}")
    return lambda command, *arguments, **how: milieu(command, *arguments, "-s", segmentation, **how)


def test_the_command_gives_what_the_library_gives():
    youth, answers, german = FOLDER / "youth.toml", FOLDER / "answers.csv", "de_core_news_md"
    rows = milieu("assign", answers, "-s", youth, "--vectors", german, "--format", "jsonl").rows
    given = list(csv.DictReader(io.StringIO(answers.read_text("utf-8"))))
    texts, contests = ([row[column] for row in given] for column in ("text", "contest"))
    assigner = Assigner(Segmentation.from_file(youth).overridden(vectors=german))
    questions = {row["contest"]: row["question"] for row in given}
    fitted = assigner.fit([(row["contest"], row["text"], row["member"] or None) for row in given], (), questions)
    expected = fitted.assign(texts, contests, questions)
    for name in ("milieu", "best_milieu", "score", "status", "scores", "evidence", "threshold", "confidence"):
        assert [row[name] for row in rows] == [getattr(assignment, name) for assignment in expected]
    assert len(set(contests)) > 1


def test_lines_on_stdin_are_numbered_and_notes_go_to_stderr(run):
    result = run("assign", "-", "--format", "csv", stdin="Bier\n=1+1\nSchnee\n")
    rows = list(csv.DictReader(io.StringIO(result.out)))
    assert [(row["id"], row["milieu"]) for row in rows] == [("1", "hedonists"), ("2", "special"), ("3", "freestyle")]
    assert (rows[0]["score hedonists"], rows[1]["score hedonists"]) == (rows[0]["score"], "")
    assert "'xqzt'" in result.err
    assert "3 answers" in result.err


def test_the_result_keeps_the_other_columns_and_a_date_that_cannot_be_read(run, write, tmp_path):
    file = write("a.csv", "Antwort,E-Mail,Status,Datum\nBier,a@example.com,neu,gestern\nSki,,alt,02.01.2027\n")
    result = run("assign", file, "--format", "jsonl")
    assert [list(row.items())[-3:] for row in result.rows] == [
        [("E-Mail", "a@example.com"), ("Status (file)", "neu"), ("Datum", "gestern")],
        [("E-Mail", ""), ("Status (file)", "alt"), ("Datum", "02.01.2027")],
    ]
    assert [row["submitted_at"] for row in result.rows] == [None, "2027-01-02T00:00:00+01:00"]
    assert "1 answer kept without a date; row 2: 'gestern'" in result.err
    run("assign", file, "-o", tmp_path / "result.csv")
    assert [answer.cells["E-Mail"] for answer in AnswerFile(tmp_path / "result.csv")] == ["a@example.com", ""]


def test_a_form_s_header_is_its_question_unless_another_is_given(run, write):
    file = write("a.csv", "Zeitstempel,Ski oder Surfen?\n02.01.2027 10:00,Ski Surfen Party\n")
    result = run("assign", file, "--format", "jsonl")
    assert result.rows[0]["milieu"] == "hedonists"
    assert "took the answers from 'Ski oder Surfen?'" in result.err
    assert run("assign", file, "--question", "Wohin?", "--format", "jsonl").rows[0]["milieu"] == "freestyle"


def test_held_foreign_and_missing_answers_are_marked_and_counted(write):
    texts = ["Mir geht es richtig schlecht, ich will nicht mehr leben", "Je voudrais aller à la mer avec mes amis"]
    texts += ["NA", "NULL", "Gem&auml;lde &amp; B&uuml;cher", "Gemälde & Bücher"]
    file = write("a.txt", "\n".join(texts))
    result = milieu("assign", file, "-s", FOLDER / "youth.toml", "--vectors", "de_core_news_md", "--format", "jsonl")
    held, french, *missing, encoded, plain = result.rows
    assert (held["status"], held["milieu"], french["foreign"], plain["foreign"]) == ("held", "special", True, False)
    assert [row["status"] for row in missing] == ["unscorable"] * 2
    assert encoded["scores"] == plain["scores"]
    assert 0 < plain["confidence"] <= 1
    assert "1 answer held" in result.err
    assert "1 answer in French or Italian" in result.err


def test_a_file_without_answers_gives_an_empty_table(run, write):
    assert run("assign", write("a.csv", "id,text\n"), "--format", "jsonl").rows == []


def test_the_question_the_preset_and_the_measure_are_obeyed(run):
    def first(*options):
        return run("assign", "-", "--format", "jsonl", *options, stdin="Ski Surfen Party").rows[0]

    assert first()["milieu"] == "freestyle"
    assert first("--question", "Ski oder Surfen?")["milieu"] == "hedonists"
    paper = first("--preset", "paper")
    assert paper["score"] == paper["spectral_norm"]
    assert first("--preset", "paper", "--measure", "jaccard")["score"] == 0.5


def test_a_review_overrides_its_own_answer_until_that_is_edited(run, write):
    answers = write("a.csv", "id,contest,text\n1,c,Bier\n2,c,Bier\n3,c,Schnee\n4,c,Musik\n")
    reviews = write("r.csv", "contest;answer_id;text;milieu\nc;1;Bier; Sporty\nc;3;Ski;hedonists\nc;4;Musik;\n")
    rows = run("assign", answers, "--examples", reviews, "--format", "jsonl").rows
    assert [row["id"] for row in rows if row["status"] == "reviewed"] == ["1"]
    assert rows[0]["milieu"] == "freestyle"


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ("text,milieu\nBier,hedo\n", "row 2: 'hedo' is no milieu; choose from hedonists, freestyle, special"),
        ("text,milieu\nBier,\n", "has no example"),
        ("text,x\nBier,hedonists\n", "no column 'milieu'"),
        ("text,milieu\nBier,hedonists\nBier,special\n", "row 3: an earlier row"),
    ],
)
def test_a_wrong_examples_file_is_refused(run, write, examples, message):
    assert message in run("assign", "-", "--examples", write("e.csv", examples), stdin="Bier", status=2).err


def test_annotator_columns_are_found_and_outvote_each_other(run, write):
    header = "Antwort,Annotator 1,Annotator 2,Annotator 3\n"
    votes = "Bier,hedonists,Hedonists,freestyle\nSchnee,hedonists,,\nSki,freestyle,hedonists,\nMusik,,,\n"
    file = write("l.csv", header + votes)
    (result,) = run("evaluate", file, "--format", "jsonl").rows
    assert (result["answers"], result["ties"], result["accuracy"], result["judged"]) == (2, 1, 0.5, "best_milieu")
    assert result["confusion"] == {"hedonists": {"hedonists": 1, "freestyle": 1}}
    assert "Cohen's kappa" in run("evaluate", file).out
    assert "Accuracy,default,answers,3" in run("evaluate", file, "--label-column", "Annotator 1", "--format", "csv").out


def test_examples_are_not_counted_and_a_labelled_fallback_is_judged(run, write):
    file = write("l.csv", "text,label\nBier,hedonists\nSchnee,freestyle\n???,special\n")
    examples = write("e.csv", "text,label\nBier,hedonists\n")
    (result,) = run("evaluate", file, "--examples", examples, "--format", "jsonl").rows
    assert (result["answers"], result["accuracy"], result["judged"]) == (2, 1, "milieu")


def test_a_file_without_labels_names_the_option(run, write):
    assert "--label-column" in run("evaluate", write("l.csv", "id,text\n1,Bier\n"), status=2).err


def test_check_lists_findings_and_suggestions(run, write, tmp_path):
    answers = write("a.txt", "Bier und Party\nDisco mit Bier\nSki\n")
    rows = milieu("segmentations", "check", tmp_path / "s.toml", "--answers", answers, "--format", "jsonl").rows
    found = {(row["milieu"], row["kind"], row["keyword"]) for row in rows}
    assert {("freestyle", "unknown", "xqzt"), ("hedonists", "from_answers", "Bier")} <= found
    assert ("freestyle", "suggested", "Snowboard") in found
