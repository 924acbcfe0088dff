"""Exports of survey tools. All of them are model-written, after the tools' layouts."""

import csv
import io
import random
from datetime import datetime, timedelta
from pathlib import Path

import pytest
import xlsxwriter

from textsim import InputError
from worker.examples import FOLDER
from worker.files.answers import AnswerFile

EXPORTS = Path(__file__).parent / "exports"
LAAX, MUSEUM, PARTY = "Snowboarden in Laax", "Ein Tag im Museum", "Party mit Freunden"
ASKED = "Wie sehen deine Traumferien aus?"
TEXTS = [row["text"] for row in csv.DictReader(io.StringIO((FOLDER / "answers.csv").read_text("utf-8")))]
START = datetime.fromisoformat("2026-11-13T09:20:46+01:00")


def fields(file, name):
    values = [getattr(answer, name) for answer in file]
    return [value.isoformat() if isinstance(value, datetime) else value for value in values]


@pytest.mark.parametrize(
    ("name", "field", "expected"),
    [
        ("surveymonkey-response", "answer_id", ["9001", "9002"]),
        ("surveymonkey-response", "text", [LAAX, MUSEUM]),
        ("sosci-labels", "answer_id", ["101", "102"]),
        ("sosci-labels", "text", [LAAX, PARTY]),
        ("sosci-labels", "submitted_at", ["2026-11-02T09:29:00+01:00", "2026-11-02T10:03:00+01:00"]),
        ("member-question", "member", [None] * 3),
        ("google-one-question", "text", [LAAX, MUSEUM]),
        ("limesurvey-wide", "text", [LAAX]),
        ("nextcloud-dates", "submitted_at", ["2027-01-04T09:15:02+01:00", "2026-07-03T18:01:40+02:00"]),
        (
            "google-zones",
            "submitted_at",
            [f"2026-10-28T{time}:00" for time in ("14:53:02+01", "15:53:02+02", "09:53:02-05", "14:53:02+01")],
        ),
        ("limesurvey-de", "submitted_at", ["2026-11-02T09:27:46+01:00"]),
        ("limesurvey-1980", "submitted_at", [None]),
    ],
)
def test_a_small_export_needs_no_option(name, field, expected):
    assert fields(AnswerFile(EXPORTS / f"{name}.csv", strict=True), field) == expected


def at(form, minutes=7):
    return lambda n: (START + timedelta(hours=n, minutes=minutes)).strftime(form)


def one_of(*choices):
    return lambda n: random.Random(f"{choices}{n}").choice(choices)


def same(cell):
    return lambda n: cell


def number(first):
    return lambda n: str(first + n)


def name(n):
    return f"{one_of('Anna', 'Luca', 'Mia', 'Noah', 'Lea', 'Elias')(n)} {TEXTS[-n].split()[-1].title()}"


def mail(n):
    return f"m{n}@example.com"


ISO, EMPTY, ANSWER = "%Y-%m-%d %H:%M:%S", same(""), TEXTS.__getitem__
SCALE = one_of("Stimme voll zu", "Stimme eher zu", "Stimme eher nicht zu", "Stimme gar nicht zu")
CANTON = one_of("Bern", "Zürich", "Aargau", "Luzern", "St. Gallen", "Basel-Stadt", "Zug", "Uri", "Wallis", "Thurgau")
CONSENT = same("Ja, ich bin mit den Bedingungen einverstanden")
BROWSER = one_of(
    *(f"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/1{n}.0.0.0" for n in range(40))
)

# Each column's header cells, and its cell in row n. The answers are submitted 7 minutes after they are begun.
TOOLS = {
    "Google Forms": [
        (["Zeitstempel"], at("%Y/%m/%d %I:%M:%S %p MEZ")),
        (["Nutzername"], mail),
        (["Wie heisst du?"], name),
        (["Mitglied"], one_of("Ja, seit langem", "Nein")),
        (["Wo wohnst du?"], CANTON),
        ([ASKED], ANSWER),
        (["Kommentar"], EMPTY),
        (["Gewinnspiel"], CONSENT),
    ],
    "Microsoft Forms": [
        (["ID"], number(1)),
        (["Startzeit"], at("%m/%d/%y %H:%M:%S", 0)),
        (["Fertigstellungszeit"], at("%m/%d/%y %H:%M:%S")),
        (["E-Mail"], same("anonymous")),
        (["Name"], EMPTY),
        (["Zeitpunkt der letzten Änderung"], EMPTY),
        (["Geburtstag"], lambda n: f"2009-03-{n % 28 + 1:02}T00:00:00"),
        ([ASKED], ANSWER),
    ],
    "LimeSurvey": [
        (["id. Antwort ID"], number(1)),
        (["submitdate. Datum Abgeschickt"], at(ISO)),
        (["lastpage. Letzte Seite"], same("2")),
        (["startlanguage. Start-Sprache"], same("de-informal")),
        (["datestamp. Datum letzte Aktivität"], at(ISO, 8)),
        (["refurl. Weiterleitungs-URL"], lambda n: f"https://example.com/los/{n}"),
        *(([f"G01Q01[SQ00{item}]. Wie sehr stimmst du zu? [Aussage {item}]"], SCALE) for item in range(4)),
        ([f"G01Q02. {ASKED}"], ANSWER),
    ],
    "KoboToolbox": [
        (["start"], at("%Y-%m-%dT%H:%M:%S.120+01:00", 0)),
        (["end"], at("%Y-%m-%dT%H:%M:%S.000+01:00", 6.9)),
        ([ASKED], ANSWER),
        (["Mitglied?"], one_of("1", "2")),
        (["_id"], number(1)),
        (["_uuid"], lambda n: f"48583952-1892-4931-8d9c-869e7b49b{n:03}"),
        (["_submission_time"], at("%Y-%m-%dT%H:%M:%S", 7 - 60)),
        (["_status"], same("submitted_via_web")),
        (["_submitted_by"], EMPTY),
        (["_index"], number(1)),
    ],
    "SoSci": [
        (["CASE", "Interview-Nummer (fortlaufend)"], number(1)),
        (["SERIAL", "Seriennummer (sofern verwendet)"], EMPTY),
        (["MODE", "Interview-Modus"], same("interview")),
        (["STARTED", "Zeitpunkt zu dem das Interview begonnen hat (Europe/Berlin)"], at(ISO, 0)),
        (["SD01", "Mitglied"], one_of("1", "2", "-9")),
        (["SD02", "Nummer"], one_of("1", "2")),
        (["TF01_01", ASKED], ANSWER),
        (["DV01_01", "Browser"], BROWSER),
        (["LASTDATA", "Zeitpunkt als der Datensatz das letzte mal geändert wurde"], at(ISO)),
        (["TIME_RSI", "Ausfüll-Geschwindigkeit (relativ)"], same("1,15")),
    ],
    "SurveyMonkey": [
        (["Befragten-ID", ""], number(1)),
        (["collector_id", ""], same("4711")),
        (["date_created", ""], at("%m/%d/%Y %I:%M:%S %p", 0)),
        (["date_modified", ""], at("%m/%d/%Y %I:%M:%S %p")),
        (["ip_address", ""], lambda n: f"192.0.2.{n}"),
        (["Wer bist du?", "Mitglied"], one_of("Mitglied", "")),
        (["", "Teilnehmer"], one_of("Teilnehmer", "")),
        (["", "Gast auf der Seite"], same("Gast auf der Seite")),
        (["Wie viele Sterne?", "5"], same("5")),
        ([ASKED, "Beantwortung"], ANSWER),
    ],
    "Qualtrics": [
        (["StartDate", "Startdatum", '{"ImportId":"startDate"}'], at(ISO, 0)),
        (
            ["RecordedDate", "Aufzeichnungsdatum", '{"ImportId":"recordedDate","timeZone":"America/Denver"}'],
            at(ISO, 7 - 480),
        ),
        (["ResponseId", "Antwort-ID", '{"ImportId":"_recordId"}'], number(1)),
        (["Q1", "Vorname", '{"ImportId":"QID1_TEXT"}'], name),
        (["Q2", "Wie alt bist du?", '{"ImportId":"QID2_TEXT"}'], one_of("16", "17", "18")),
        (["Q10", ASKED, '{"ImportId":"QID10_TEXT"}'], ANSWER),
    ],
    "Typeform": [
        (["#"], lambda n: f"k3j4h5g6f7d8s9a{n}"),
        ([ASKED], ANSWER),
        (["Response Type"], same("completed")),
        (["Start Date (UTC)"], at(ISO, -60)),
        (["Submit Date (UTC)"], at(ISO, 7 - 60)),
    ],
    "Nextcloud": [
        (["Anzeigename"], same("Anonymer Benutzer")),
        (["Zeitstempel"], at("Freitag, %d. November %Y um %H:%M:%S Mitteleuropäische Normalzeit")),
        ([ASKED], ANSWER),
    ],
}


def export(folder, columns, count, ending=".csv"):
    rows = [*zip(*(header for header, _ in columns), strict=True)]
    rows += ([cell(n) for _, cell in columns] for n in range(count))
    path = folder / f"export{ending}"
    if ending == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    else:
        with xlsxwriter.Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
            sheet = book.add_worksheet()
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
    return path


@pytest.mark.parametrize(("count", "ending"), [(1, ".csv"), (3, ".csv"), (12, ".xlsx"), (60, ".csv")])
@pytest.mark.parametrize("tool", TOOLS)
def test_a_whole_export_needs_no_option(tmp_path, tool, count, ending):
    file = AnswerFile(export(tmp_path, TOOLS[tool], count, ending), strict=True)
    assert fields(file, "text") == TEXTS[:count]
    assert [answer.submitted_at for answer in file] == [START + timedelta(hours=n, minutes=7) for n in range(count)]
    assert file.question == ASKED
    assert (file.member_column, file.contest_column) == (None, None)
    if tool not in ("Google Forms", "Typeform", "Nextcloud"):
        assert fields(file, "answer_id") == [str(n + 1) for n in range(count)]


@pytest.mark.parametrize("tool", TOOLS)
def test_the_order_of_the_columns_does_not_matter(tmp_path, tool):
    columns = [(list(header), cell) for header, cell in reversed(TOOLS[tool])]
    columns[0][0][-1] = columns[0][0][-1].replace("Beantwortung", "Response")
    file = AnswerFile(export(tmp_path, columns, 12))
    assert fields(file, "text") == TEXTS[:12]
    assert (file.question, file.member_column) == (ASKED, None)


def test_of_several_free_texts_the_message_lists_just_those_however_far_right(tmp_path):
    scales = [([f"Skala{n}"], SCALE) for n in range(60)]
    second = (["G01Q20. Wie sehr magst du uns?"], lambda n: TEXTS[-n - 1])
    path = export(tmp_path, [*TOOLS["LimeSurvey"], *scales, second], 30)
    with pytest.raises(
        InputError, match=r"2 columns of free text, 'G01Q02\. Wie sehen .*', 'G01Q20\. Wie sehr [^,]*: "
    ):
        AnswerFile(path)
    for given in ("G01Q02", "g01q02. wie", "Wie sehen"):
        assert fields(AnswerFile(path, given), "text") == TEXTS[:30]
    with pytest.raises(InputError, match="'Wie seh' can mean"):
        AnswerFile(path, "Wie seh")


def test_a_code_is_not_taken_for_the_beginning_of_a_longer_one(tmp_path):
    path = export(tmp_path, [(["Q1. Wohin?"], ANSWER), (["Q10. Warum?"], ANSWER)], 3)
    assert AnswerFile(path, "Q1").question == "Wohin?"


@pytest.mark.parametrize(
    "columns",
    [
        [(["Zeitstempel"], at(ISO)), (["Wie findest du uns?"], SCALE), (["Wie heisst du?"], name)],
        [(["Zeitstempel"], at(ISO)), (["Was nutzt du?"], one_of("die App", "die App;das Heft", "das Heft;die Seite"))],
        [([ASKED], ANSWER), (["Kommentar"], lambda n: TEXTS[-n - 1])],
        [
            (["Wohin?"], lambda n: f"Ort{'abcdefghijklmnopqrstuvwxyz'[n]}"),
            (["Noch etwas?"], lambda n: "" if n else LAAX),
        ],
        [(["1"], number(2)), ([LAAX], ANSWER)],
        [(["anna"], lambda n: name(n).lower().replace(" ", "_")), ([LAAX], ANSWER)],
    ],
    ids=["choices", "several choices", "a comment too", "a rare remark", "no header", "no header and no number"],
)
def test_no_column_is_taken_when_none_is_clearly_the_answer(tmp_path, columns):
    with pytest.raises(InputError, match="--text-column"):
        AnswerFile(export(tmp_path, columns, 20))


@pytest.mark.parametrize(
    "content",
    [
        "id,text,date\nabc,Party,gestern\n2,Ski,2027-01-01\n",
        "id,text,date\n,Party,\n2,Ski,2027-01-01\n",
        "Antwort,Q1,Q2,Q3\nParty,,,\nSki,1,2,3\n",
        "Antwort,Q1,Q2,Q3\nParty,k. A.,k. A.,k. A.\nSki,1,2,3\n",
        ",Wer,Wohin?\n0,m1,Party\n1,m2,Ski\n",
    ],
)
def test_an_odd_first_answer_is_no_row_of_labels(tmp_path, content):
    (tmp_path / "a.csv").write_text(content)
    assert fields(AnswerFile(tmp_path / "a.csv"), "text") == ["Party", "Ski"]


def test_a_row_of_questions_below_names_is_labels(tmp_path):
    columns = [(["place", "Wo wohnst du?"], CANTON), (["liking", "Magst du uns?"], SCALE), (["dream", ASKED], ANSWER)]
    file = AnswerFile(export(tmp_path, columns, 12))
    assert (fields(file, "text"), file.question) == (TEXTS[:12], ASKED)


def test_zeros_and_ones_are_contests_but_no_members(tmp_path):
    columns = [(["contest"], lambda n: str(n % 2)), (["Mitglied"], lambda n: str(n % 2)), (["text"], ANSWER)]
    file = AnswerFile(export(tmp_path, columns, 4))
    assert (fields(file, "contest"), fields(file, "member")) == (["0", "1"] * 2, [None] * 4)


def test_a_question_that_asks_for_the_member_s_number_gives_members(tmp_path):
    path = export(tmp_path, [(["Mitgliedsnummer?"], number(1000)), (["Antwort"], ANSWER)], 2)
    assert fields(AnswerFile(path), "member") == ["1000", "1001"]


def day_number(n):
    return str(46339 + (9 + n) / 24 + 27 / 1440 + 46 / 86400)


@pytest.mark.parametrize(
    "columns",
    [
        [(["Datum Abgeschickt"], day_number), (["Submission number"], number(46000))],
        [(["LASTDATA"], day_number), (["Lohn"], same("46000.50"))],
        [(["Datum"], same("01.08.2027")), (["Datum Abgeschickt"], at(ISO))],
        [(["Datum"], at(ISO)), (["Datum Abgeschickt"], same("1980-01-01 00:00:00"))],
        [(["Datum"], at(ISO)), (["Submission number"], number(46000)), (["Zuletzt geändert"], at(ISO, 90))],
    ],
    ids=["day numbers", "under any name", "beside another date", "a placeholder", "no submission"],
)
def test_the_date_is_that_of_the_submission(tmp_path, columns):
    file = AnswerFile(export(tmp_path, [*columns, (["Antwort"], ANSWER)], 3))
    assert [answer.submitted_at for answer in file] == [START + timedelta(hours=n, minutes=7) for n in range(3)]


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    "columns",
    [
        [(["Start-Sprache"], ("de", "fr", "it").__getitem__)],
        [(["Welche Filiale?"], ("Bern", "Thun", "Biel").__getitem__), ([ASKED], EMPTY)],
    ],
    ids=["language codes", "choices"],
)
def test_a_few_single_words_do_not_stand_in_for_missing_answers(tmp_path, columns, count):
    with pytest.raises(InputError, match="none that clearly holds free text"):
        AnswerFile(export(tmp_path, [(["Antwort ID"], number(1)), *columns], count))


def test_the_names_of_uploaded_files_are_no_free_text(tmp_path):
    photos = (["Dein Foto", "Open-Ended Response"], lambda n: f"ich in {TEXTS[n].split()[-1]}.JPG")
    columns = [(["Respondent ID", ""], number(1)), photos, ([ASKED, "Open-Ended Response"], ANSWER)]
    assert fields(AnswerFile(export(tmp_path, columns, 6)), "text") == TEXTS[:6]


def test_many_different_words_are_answers(tmp_path):
    words = sorted({word for text in TEXTS for word in text.split() if word.isalpha() and word.istitle()})[:30]
    columns = [(["id"], number(1)), (["Magst du uns?"], SCALE), (["Traumziel"], words.__getitem__)]
    assert fields(AnswerFile(export(tmp_path, columns, 30)), "text") == words


def test_an_untitled_question_of_microsoft_forms_holds_answers_and_no_questions(tmp_path):
    start = TOOLS["Microsoft Forms"][:-1]
    choices = (["Frage"], one_of("Ski;", "Ski;Kino;", "Kino;"))
    file = AnswerFile(export(tmp_path, [*start, choices, ([ASKED], ANSWER)], 12))
    assert (file.question, fields(file, "question")) == (ASKED, [None] * 12)
    file = AnswerFile(export(tmp_path, [*start, (["Frage"], ANSWER)], 12))
    assert (file.question, fields(file, "text")) == (None, TEXTS[:12])


@pytest.mark.parametrize(
    ("columns", "questions"),
    [
        ([(["Antwort"], ANSWER)], ["Erzähl von Ferien", "Erzähl von Musik"]),
        ([(["Beitrag"], ANSWER), (["contest"], number(1))], ["Erzähl von Ferien", "Erzähl von Musik"]),
        ([(["Beitrag"], ANSWER)], ["Wohin?", "Warum?"]),
    ],
)
def test_a_column_of_questions_gives_each_row_its_own(tmp_path, columns, questions):
    path = export(tmp_path, [*columns, (["Frage"], questions.__getitem__)], 2)
    assert fields(AnswerFile(path), "question") == questions


def test_a_row_of_totals_is_refused_but_never_an_answer(tmp_path):
    (tmp_path / "a.csv").write_text("Mitglied,Antwort,Punkte\nm1,Total,1\nTotal,Party,2\nm3,,3\nTotal,3,6\nSumme,,6\n")
    file = AnswerFile(tmp_path / "a.csv")
    assert fields(file, "text") == ["Total", "Party", ""]
    assert [(row, "totals" in cause) for row, cause in file.refused] == [(5, True), (6, True)]


def test_a_repeated_header_is_no_obstacle_once_the_answers_are_named(tmp_path):
    columns = [(["Zeitstempel"], at(ISO)), (["Kommentar"], EMPTY), (["Q2.  Wohin?"], ANSWER), (["Kommentar"], EMPTY)]
    file = AnswerFile(export(tmp_path, columns, 3), "Q2")
    assert (file.question, fields(file, "text")) == ("Wohin?", TEXTS[:3])
