import io
import json
import os
import re
import subprocess
import sys
import zipfile
from datetime import UTC, datetime
from decimal import Decimal
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook
from rich.cells import cell_len

from textsim.errors import InputError
from worker.files import workbook
from worker.files.guards import guard, unguard
from worker.files.tables import Table
from worker.files.terminal import write_terminal_table
from worker.files.writing import write_table

COLUMNS = ("id", "text", "score", "count", "at", "evidence")
ROWS = [
    ("007", "=1+1", np.float32(0.213), Decimal(3), datetime(2027, 1, 2, 13, 30, tzinfo=UTC), ["Wüste", "Meer"]),
    ("81", "<r>a; b</r>", float("nan"), np.int64(-4), None, []),
]
AWKWARD = [" a ", "&amp;", "]]>", "</t>", "_x0041_", "_x0041", "\0", "\x1b", "\r\n", "\t", "\uffff", "=1+1", "🎉"]


@pytest.fixture(autouse=True)
def default_zone(monkeypatch):
    monkeypatch.delenv("MILIEU_TIMEZONE", raising=False)


def test_csv_on_stdout_is_plain_but_runs_no_formula(capsys):
    assert write_table(COLUMNS, ROWS, "csv", None) == 2
    assert capsys.readouterr().out == (
        "id,text,score,count,at,evidence\n"
        '007,\'=1+1,0.213,3,2027-01-02T13:30:00+00:00,"Wüste, Meer"\n'
        "81,<r>a; b</r>,,-4,,\n"
    )


def test_a_csv_file_is_in_the_form_of_a_german_excel(tmp_path):
    write_table(COLUMNS, ROWS, None, tmp_path / "a.CSV")
    assert (tmp_path / "a.CSV").read_bytes().decode() == (
        "\ufeffid;text;score;count;at;evidence\r\n"
        "'007;'=1+1;0,213;3;2027-01-02 14:30:00;Wüste, Meer\r\n"
        '81;"<r>a; b</r>";;-4;;\r\n'
    )


@pytest.mark.parametrize(
    "text", ["007", "123456789012", "1.5", "3-4", "12e5", "14:30", "mai-27", "wahr", "+41", " =1", "@a", "'007"]
)
def test_text_that_a_spreadsheet_would_change_is_guarded(text):
    assert guard(text) == "'" + text
    assert unguard(guard(text)) == text


@pytest.mark.parametrize("text", ["", "0", "81", "m42", "travel-2027", "4, 5", "'s isch schön", "3 Tage Malle"])
def test_other_text_is_left_alone(text):
    assert guard(text) == unguard(text) == text


def test_json_lines_keep_every_value_exactly(capsys):
    write_table(COLUMNS, ROWS, "jsonl", None)
    assert [list(json.loads(line).values()) for line in capsys.readouterr().out.splitlines()] == [
        ["007", "=1+1", 0.213, 3, "2027-01-02T13:30:00+00:00", ["Wüste", "Meer"]],
        ["81", "<r>a; b</r>", None, -4, None, []],
    ]


def test_xlsx_holds_text_as_text_and_numbers_as_numbers(tmp_path):
    write_table(COLUMNS, ROWS, None, tmp_path / "a.xlsx")
    sheet = CalamineWorkbook.from_path(tmp_path / "a.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    assert sheet.to_python() == [
        list(COLUMNS),
        ["007", "=1+1", 0.213, 3, datetime.fromisoformat("2027-01-02 14:30"), "Wüste, Meer"],
        ["81", "<r>a; b</r>", "", -4, "", ""],
    ]


@settings(deadline=None, max_examples=30)
@given(st.lists(st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8"), min_size=1).map("".join), min_size=1))
@example(AWKWARD)
@example(["_x0041\x1b", "_x0041_x0042_"])
def test_xlsx_is_well_formed_and_keeps_any_text(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("book") / "a.xlsx"
    texts = [text.replace("'", "’") for text in texts]
    write_table(["<a & b>"], zip(texts), None, path)
    with zipfile.ZipFile(path) as book:
        sheet = ElementTree.fromstring(book.read("xl/worksheets/sheet1.xml"))
    assert sheet.find("{*}dimension").get("ref") == f"A1:A{len(texts) + 1}"
    cells = [cell.text for cell in sheet.iterfind(".//{*}t")]
    unescaped = [re.sub("_x([0-9A-F]{4})_", lambda match: chr(int(match[1], 16)), cell) for cell in cells]
    assert unescaped == ["<a & b>", *texts]


def test_each_kind_of_xlsx_cell_has_its_format(tmp_path):
    write_table("abcde", [["007", 0.5, 3, ROWS[0][4], "zwei\nZeilen \ud83c"]], None, tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as book:
        sheet, styles = (
            ElementTree.fromstring(book.read(f"xl/{name}.xml")) for name in ("worksheets/sheet1", "styles")
        )
    codes = {"0": "General", "1": "0", "49": "@"}  # Built in.
    codes |= {form.get("numFmtId"): form.get("formatCode") for form in styles.iterfind(".//{*}numFmt")}
    used = [styles.find("{*}cellXfs")[int(cell.get("s"))] for cell in sheet.find(".//{*}row[@r='2']")]
    assert [codes[style.get("numFmtId")] for style in used] == ["@", "0.000", "0", "yyyy-mm-dd hh:mm:ss", "General"]
    assert used[-1].find("{*}alignment").get("wrapText") == "1"


def test_a_drop_down_offers_any_names_and_does_not_get_in_the_reader_s_way(tmp_path):
    names = [f"=milieu, number {number}" for number in range(40)]
    write_table(["text", "milieu"], [["Party", None]] * 3, None, tmp_path / "a.xlsx", choices={"milieu": names})
    sheet = zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert 'sqref="B2:B4"><formula1>Choices2!$A$1:$A$40<' in sheet
    book = CalamineWorkbook.from_path(tmp_path / "a.xlsx")
    assert book.get_sheet_by_name("Choices2", load_merged_cells=False).to_python() == [[name] for name in names]
    assert [row.cells["text"] for row in Table(tmp_path / "a.xlsx")] == ["Party"] * 3


@pytest.mark.parametrize(
    ("rows", "limit"),
    [([["a"]] * 3, "2 rows"), ([["a" * 32_768]], "32,767 char"), ([["🎉" * 20_000]], "32,767 char")],
    ids=range(3),
)
def test_what_xlsx_cannot_hold_is_an_error_and_leaves_no_file(tmp_path, monkeypatch, rows, limit):
    monkeypatch.setattr(workbook, "MAX_ROWS", 2)
    with pytest.raises(InputError, match=f"at most {limit}"):
        write_table(["text"], rows, None, tmp_path / "a.xlsx")
    assert list(tmp_path.iterdir()) == []


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def rows():
        yield ["a"]
        raise ConnectionError

    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(ConnectionError):
        write_table(["text"], rows(), None, tmp_path / "a.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "cause"), [("absent/a.csv", "No such file"), (".", "Is a directory"), ("a.xls", "give --format")]
)
def test_an_output_that_cannot_be_written_is_named(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write_table(COLUMNS, ROWS, None, tmp_path / name)


def test_a_closed_pipe_ends_an_endless_command_quietly():
    command = (
        "import itertools, typer; from worker.files.writing import write_table;"
        "typer.run(lambda: write_table(['n'], zip(itertools.count()), 'csv', None))"
    )
    with subprocess.Popen([sys.executable, "-c", command], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"n\n"
        process.stdout.close()
        assert process.stderr.read() == b""


class Screen(io.StringIO):
    def isatty(self):
        return True


def shown(columns, rows, file):
    write_terminal_table(columns, iter(rows), file)
    return file.getvalue().splitlines()


def test_a_terminal_wraps_long_texts_between_words_and_obeys_none_of_them(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    lines = shown(["id", "text", "score"], [["7", "Wüste 👍 " * 20 + "\x1b[2J [b]x", 0.21349]], Screen())
    assert max(map(cell_len, lines)) <= 40
    assert lines[2].endswith("0.213")
    assert "".join(lines).count("Wüste") == 20
    assert "\x1b" not in "".join(lines)
    assert "[b]x" in lines[-1]


def test_too_many_columns_for_the_terminal_become_a_block_for_each_row(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    lines = shown([f"column {name}" for name in "abcdef"], [[1, 2, 3, 4, 5, None]], Screen())
    assert lines == ["column a  1", "column b  2", "column c  3", "column d  4", "column e  5", "column f", ""]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_no_format_passes_control_characters_to_a_terminal(format, capsys, monkeypatch):
    text = "a\x1b[2J\x9b\u202eb"
    leader, follower = os.openpty()
    with os.fdopen(follower, "w") as terminal, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", terminal)
        write_table(["text"], [[text]], format, None)
        assert r"a\u001b[2J\u009b\u202eb" in os.read(leader, 1000).decode()
    os.close(leader)
    write_table(["text"], [[text]], "csv", None)
    assert text in capsys.readouterr().out


def test_a_column_may_mix_numbers_texts_and_nothing(capsys):
    write_table(["value"], [[1], [0.5], ["a,b"], [None], [True], [float("inf")]], "csv", None)
    assert capsys.readouterr().out == 'value\n1\n0.5\n"a,b"\n""\ntrue\n""\n'


def test_in_a_pipe_each_row_is_one_line():
    assert shown(["id", "text"], [["7", "zwei\nZeilen " + "a" * 200]], io.StringIO())[2:] == [
        "7   zwei Zeilen " + "a" * 200
    ]
