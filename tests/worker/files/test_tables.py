import csv
import io
import json
import os
import sys
import tracemalloc

import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from textsim.errors import InputError
from worker.files.tables import Table, as_read, parse_number
from worker.files.writing import write_table

seeded = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck), database=None)
cells = st.text("aZ09 üß€.,;|\t\n\"'=-+@<>&👍", max_size=12)
tables = st.lists(st.tuples(cells, cells, cells), max_size=8)
COLUMNS = ("id", "text", "note")


@pytest.fixture
def table(tmp_path):
    def open_table(content, name="a.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Table(tmp_path / name, COLUMNS, **options)

    return open_table


def values(table):
    return [tuple(row.cells.values()) for row in table]


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


@seeded
@given(
    rows=tables,
    delimiter=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from(["", "Export, Januar\n\n", "sep=;\n"]),
    name=st.sampled_from(["a.csv", "a.txt"]),
)
def test_any_table_in_any_dialect_is_read_cell_for_cell(
    table, rows, delimiter, line_end, quoting, encoding, title, name
):
    rows = [tuple(cell.replace("'", "") for cell in row) for row in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=line_end, quoting=quoting).writerows([COLUMNS, *rows])
    expected = [tuple(map(as_read, row)) for row in rows]
    assert values(table((title + text.getvalue()).encode(encoding), name)) == list(filter(any, expected))


@settings(seeded, max_examples=60)
@given(rows=tables, ending=st.sampled_from([".csv", ".tsv", ".xlsx", ".jsonl"]))
def test_whatever_the_writer_writes_the_reader_reads_back(tmp_path, rows, ending):
    rows = [(str(number), as_read(text), as_read(note)) for number, (_, text, note) in enumerate(rows, start=1)]
    write_table(COLUMNS, [("007", "=1+1", "'007"), *rows], None, tmp_path / f"a{ending}")
    assert values(Table(tmp_path / f"a{ending}", COLUMNS)) == [("007", "=1+1", "'007"), *rows]


@settings(seeded, max_examples=300)
@given(
    start=st.sampled_from([b"", b"id,text\n", b"text\n", b'{"text": "a"}\n', b"PK\x03\x04", b"\xff\xfe"]),
    rest=st.binary(max_size=40) | st.text('a1,;"\n{}[]: \0', max_size=40).map(str.encode),
    name=st.sampled_from(["a.csv", "a.txt", "a.jsonl", "a.xlsx"]),
)
def test_any_bytes_give_rows_that_add_up_or_a_one_line_message(table, start, rest, name):
    try:
        file = table(start + rest, name)
        rows = list(file)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert len(rows) + len(file.refused) == file.read


def test_a_quote_that_is_never_closed_costs_only_its_row(table):
    file = table('id,text\n1,"offen\n2,gut\n3,"auch, gut"\n4,"Faust" im Theater\n5,"abgeschnitt')
    assert values(file) == [("2", "gut"), ("3", "auch, gut"), ("4", "Faust im Theater")]
    assert [refusal.row for refusal in file.refused] == [2, 6]


def test_two_stray_quotes_do_not_swallow_the_rows_between_them(table):
    file = table('id,text\n1,"offen\n2,gut\n3,"zu\n4,gut\n')
    assert values(file) == [("2", "gut"), ("4", "gut")]
    assert [refusal.row for refusal in file.refused] == [2, 4]


def test_a_file_of_quotes_that_never_pair_up_is_given_up(table, monkeypatch):
    monkeypatch.setattr("worker.files.source._MOST_LINES_READ_AGAIN", 1000)
    with pytest.raises(InputError, match="do not pair up"):
        list(table("id,text\n" + 'a","b\n' * 1000))


def test_rows_of_another_width_are_refused_unless_nothing_is_missing(table):
    file = table("Export\nid,text,note\n1,Sonne, Strand,x\n2\n3,kurz\n4,lang,x,,\nid,text,note\n")
    file.require(["text"])
    assert values(file) == [("3", "kurz", ""), ("4", "lang", "x")]
    assert file.summary("published").splitlines() == [
        f"{file.name}: 4 rows read, 2 published, 2 refused (2 title or header rows skipped)",
        "  row 3: has 4 cells and the header 3; put a text that holds the separator in quotes",
        "  row 4: ends before the column 'text'",
    ]


def test_a_file_without_a_usable_row_is_an_error(table):
    file = table("id,text\n1,a,b\n")
    assert values(file) == []
    with pytest.raises(InputError, match="no usable row; row 2"):
        file.note_losses()


def test_a_single_column_is_not_split_at_commas(table):
    file = table('text\nSonne, Strand\nBerge, Schnee\n"zwei\nZeilen"\n"Faust" lesen\n')
    assert values(file) == [("Sonne, Strand",), ("Berge, Schnee",), ("zwei\nZeilen",), ('"Faust" lesen',)]


@pytest.mark.parametrize("lines", [["Sonne, Strand", "Berge, Schnee"], ["Party", "Text", '"offen'], ["a,b"]])
def test_plain_lines_stay_whole_and_have_no_header(table, lines):
    assert values(table("\n".join(lines), "a.txt")) == [(line,) for line in lines]


def test_the_format_can_be_named(table):
    assert values(table("text\na,b\n", input_format="lines")) == [("text",), ("a,b",)]


def test_standard_input_and_pipes_can_be_read_twice(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"id;text\n1;Party\n")))
    reading, writing = os.pipe()
    os.write(writing, b'{"id": 1, "text": "Party"}')
    os.close(writing)
    for file in (Table("-", COLUMNS), Table(f"/dev/fd/{reading}", COLUMNS)):
        assert values(file) == values(file) == [("1", "Party")]
    os.close(reading)


def test_json_lines_may_differ_in_their_keys(table):
    lines = ['{"id": 81.0, "text": "a"}', "", "{kaputt", '{"Text": "b", "member": {"id": 7}}', '{"id": 3}']
    file = table("\n".join([*lines, r'{"text": "\ud83d"}', '{"text": null}']), "a.jsonl")
    file.require(["text"])
    assert file.columns == ["id", "text", "member.id"]
    assert values(file) == [("81", "a", ""), ("", "b", "7"), ("", "", "")]
    assert [refusal.row for refusal in file.refused] == [3, 5, 6]


def test_a_json_list_is_a_table_too(table):
    assert values(table(json.dumps([{"text": "a"}, {"text": "b"}], indent=2), "a.json")) == [("a",), ("b",)]


def test_a_json_list_past_the_limit_is_refused_before_it_is_read(table, monkeypatch):
    monkeypatch.setattr("worker.files.source.MAX_READ_AT_ONCE", 1000)
    with pytest.raises(InputError, match="for a JSON list: write one object a line"):
        table(json.dumps([{"text": "a"}] * 100, indent=2), "a.json")


def test_a_workbook_gives_whole_numbers_and_its_own_row_numbers(table):
    content = workbook(Hinweise=[["Bitte lesen"]], Daten=[[], [None, "Titel"], [None, "id", "text"], [None, 81, 1.5]])
    ((number, row),) = table(content, "a.xlsx")
    assert (number, row["id"], row["text"]) == (4, "81", "1.5")


def test_guards_go_when_a_csv_file_was_saved_as_a_workbook(table):
    assert values(table(workbook(a=[["id", "text"], ["'007", "'=1+1"]]), "a.xlsx")) == [("007", "=1+1")]


def test_of_two_sheets_with_answers_none_is_dropped_silently(table):
    content = workbook(Mai=[["id", "text"], [1, "a"]], Juni=[["id", "text"], [2, "b"]])
    with pytest.raises(InputError, match="'Mai', 'Juni': choose one with --sheet"):
        table(content, "a.xlsx")
    assert values(table(content, "a.xlsx", sheet="juni")) == [("2", "b")]


def test_two_columns_of_one_name_are_an_error_only_if_it_is_needed(table):
    file = table("id,text,note,Note\n1,a,b,c\n")
    assert file.column("text") == "text"
    with pytest.raises(InputError, match="2 columns named 'note'"):
        file.column("note")


@pytest.mark.parametrize("content", ["", "\n \n", "\ufeff", workbook(Leer=[])], ids=range(4))
def test_an_empty_file_is_named(table, content):
    with pytest.raises(InputError, match=r"a\.csv is empty"):
        table(content)


def test_the_encoding_is_found_far_into_a_file_and_a_stray_row_is_refused(table):
    filler = b"1,%s\n" % (b"a" * 1000) * 1100
    assert values(table(b"id,text\n" + filler + "2,Wüste".encode("cp1252")))[-1] == ("2", "Wüste")
    file = table("id,text\n0,Wüste\n".encode() + filler + "2,Wüste".encode("cp1252"))
    assert len(values(file)) == 1101
    assert "encoding" in file.refused[0].cause


def test_a_large_file_is_not_held_in_memory(table):
    file = table("id,text\n" + f"1,{'Wüste ' * 200}\n" * 10_000)
    tracemalloc.start()
    count = sum(1 for _ in file)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 10_000
    assert peak < 4_000_000  # The file has 14 MB.


def test_numbers_may_have_a_decimal_comma():
    assert parse_number("-0,25") == parse_number("-0.25") == -0.25
    for text in ("nan", "1.234,5", "viel"):
        with pytest.raises(ValueError, match="is not a number"):
            parse_number(text)
