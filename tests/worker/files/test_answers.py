import unicodedata
from datetime import UTC, datetime

import pytest
import xlsxwriter

from textsim.errors import InputError
from worker.files.answers import AnswerFile

CLEAN = 'id,member,text,submitted_at\n007,m1,"Crème, Wüste\nund Meer",2027-01-02T14:30:00+01:00\n81,m2,=1+1,\n'
GERMAN = 'Nr;Mitglied;Antwort;Datum\n007;m1;"Crème, Wüste\nund Meer";02.01.2027 14:30\n81;m2;=1+1;\n'
EXPECTED = [
    ("007", "m1", "Crème, Wüste\nund Meer", datetime(2027, 1, 2, 13, 30, tzinfo=UTC)),
    ("81", "m2", "=1+1", None),
]


@pytest.fixture
def answers(tmp_path, monkeypatch):
    monkeypatch.delenv("MILIEU_TIMEZONE", raising=False)

    def open_file(content, **options):
        (tmp_path / "a.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return AnswerFile(tmp_path / "a.csv", **options)

    return open_file


def essentials(file):
    return [(answer.answer_id, answer.member, answer.text, answer.submitted_at) for answer in file]


VARIANTS = {
    "clean": CLEAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "Windows-1252": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16 with tabs": GERMAN.replace(";", "\t").encode("utf-16"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "no-break spaces and NUL": CLEAN.replace("und Meer", "und\xa0Me\0er"),
    "empty rows": GERMAN.replace("\n81", "\n\n  \n;;;\n81") + ";;;\n",
    "title": "Antworten\n\n" + GERMAN,
    "export details": "Wettbewerb;Reisen\nDatum;03.01.2027\n\n" + GERMAN,
    "group names": "Person;;Beitrag;\n" + GERMAN,
    "other names": CLEAN.replace("id,member,text,submitted_at", "Answer ID,Member ID, TEXT ,Submitted At"),
    "spaces after commas": CLEAN.replace(",m", ", m").replace(',"', ', "'),
    "ids as fractions": CLEAN.replace("81,", "81.0,"),
    "missing values": CLEAN.replace("=1+1,", "=1+1,NULL"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(answers, name):
    file = answers(VARIANTS[name])
    assert essentials(file) == EXPECTED
    assert (file.read, file.refused) == (2, [])


def test_a_workbook_reads_like_the_clean_file(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([("ID", "Mitglied", "Answer", "Datum"), EXPECTED[0][:3], (81, "m2", "=1+1")]):
            sheet.write_row(number, 0, row)
        sheet.write(1, 3, 46389 + 14.5 / 24, book.add_format({"num_format": "dd.mm.yyyy hh:mm"}))
    assert essentials(AnswerFile(tmp_path / "a.xlsx", timezone="Europe/Zurich")) == EXPECTED


QUALTRICS = "StartDate,EndDate,ResponseId,Q1\nStart Date,End Date,Response ID,Wohin?\n"
IMPORT_IDS = ",".join(f'"{{""ImportId"":""{name}""}}"' for name in ("startDate", "endDate", "_recordId", "QID1_TEXT"))
MONKEY = "Start Date,End Date,Respondent ID,Wohin?\n,,,Open-Ended Response\n"


@pytest.mark.parametrize(
    ("header", "text_column"),
    [
        (f"{QUALTRICS}{IMPORT_IDS}\n", None),
        (f"{QUALTRICS}{IMPORT_IDS}\n", "Wohin?"),
        (QUALTRICS, "Q1"),
        ("StartDate,EndDate,ResponseId,Q1\nStartdatum,Enddatum,Beantwortungs-ID,Wohin?\n", "q1"),
        ("x,y,ResponseId,Antwort\nVon,Bis,Response ID,Wohin?\n", None),
        (MONKEY, None),
        (MONKEY.replace("Open-Ended ", ""), "Wohin?"),
    ],
)
def test_the_extra_header_rows_of_a_survey_are_not_answers(answers, header, text_column):
    file = answers(header + "2027-01-02 14:00,2027-01-02 14:30,R_1,Ibiza\n", text_column=text_column)
    assert [(answer.answer_id, answer.text) for answer in file] == [("R_1", "Ibiza")]
    assert file.refused == []


@pytest.mark.parametrize("title", ["", "Antworten,,\n"])
def test_without_a_known_header_the_message_lists_the_columns(answers, title):
    content = title + "Wer,Wo,Lieblingsreise\nm1,Bern,Ibiza\nm2,Chur,Text\n"
    with pytest.raises(InputError, match=r"free text, 'Wo', 'Lieblingsreise'.*--text-column"):
        answers(content)
    file = answers(content, text_column="lieblingsreise")
    assert [answer.text for answer in file] == ["Ibiza", "Text"]
    assert "if it is one of 'Wer', 'Wo', name it with --member-column" in file.summary()


def test_a_single_column_without_a_header_does_not_lose_its_first_answer(answers):
    with pytest.raises(InputError, match="--input-format lines"):
        answers("Party\nSki\n")
    assert [answer.text for answer in answers("Party\nSki\n", input_format="lines")] == ["Party", "Ski"]


def test_a_first_answer_that_reads_like_its_header_is_kept(answers):
    assert [answer.text for answer in answers("member,text\nanna,Text\nbeat,Party\n")] == ["Text", "Party"]


def test_derived_ids_last_through_a_longer_and_reordered_export(answers):
    short = answers("member,text\nm1,Party\nm1,Party\nm2,Party\n")
    ids = [answer.answer_id for answer in short]
    longer = [answer.answer_id for answer in answers("Antwort;Mitglied\nSki;m3\nParty;m2\nParty;m1\nParty;m1\n")]
    assert not short.has_ids
    assert len(set(ids)) == 3
    assert set(ids) < set(longer)


def test_the_derivation_of_ids_never_changes(answers):
    assert [answer.answer_id for answer in answers("member,text\nm1,Party\nm1,Party\n")] == [
        "hdbfee44f80c17775",
        "hdbfee44f80c17775-2",
    ]


def test_a_column_can_be_switched_off(answers):
    (answer,) = answers("id,text,Datum\n1,Party,bald\n", id_column="", date_column="")
    assert answer.answer_id != "1"
    assert answer.submitted_at is None


def test_a_date_that_reads_two_ways_needs_another_row_or_the_option(answers):
    content = "text,date\na,01/02/2027\n"
    with pytest.raises(InputError, match=r"01/02/2027 in row 2 .* --date-order"):
        list(answers(content, strict=True))
    kept = answers(content)
    assert [(answer.text, answer.submitted_at) for answer in kept] == [("a", None)]
    assert "1 answer kept without a date; the date 01/02/2027 in row 2 can be read two" in kept.summary()
    assert [answer.submitted_at.month for answer in answers(content, date_order="month-first")] == [1]
    settled = answers(content + "b,13/02/2027\n")
    assert [answer.submitted_at.month for answer in settled] == [2, 2]
    assert settled.read == 2


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f"2;{'a' * 20_001};", "longer than 20,000 characters"),
        (f"{'2' * 201};a;", "id is longer than 200 characters"),
        ("1,23457E+15;a;", "rounded the id"),
        ("2;#NAME?;", "for a formula"),
        ("2;a;gestern", "'gestern' in the column 'date' is not a date"),
        ("1;anders;", "an earlier row has the id '1'"),
    ],
    ids=range(6),
)
def test_an_unusable_row_is_refused_with_its_cause_and_spares_its_neighbours(answers, row, cause):
    file = answers(f"id;text;date\n1;a;\n{row}\n3;;\n", strict=True)
    assert [answer.answer_id for answer in file] == ["1", "3"]
    ((number, given),) = file.refused
    assert number == 3
    assert cause in given


def test_an_id_may_return_in_another_contest_or_as_a_dated_edit(answers):
    file = answers("contest,id,text,date\na,1,x,2027-01-01\nb,1,y,2027-01-01\na,1,z,2027-01-02\n", strict=True)
    assert [answer.text for answer in file] == ["x", "y", "z"]
