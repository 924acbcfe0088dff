import csv
import io
from datetime import datetime

import pytest

from db.views import VIEWS, read_view
from tests.commands import milieu
from worker.files.writing import write_table

TEXTS = ["=1+1", 'Party; "Disco",\r\nBier\t\\N \\n\x0b', "", "007", "'007", "Ski 🎉", "mai-27", "1.5"]


def parsed(cell):
    """PostgreSQL prints 1 for 1.0, and no zeros at the end of a fraction of a second."""
    for parse in (datetime.fromisoformat, lambda text: ("." in text, float(text.replace(",", ".")))):
        try:
            value = parse(cell)
        except ValueError:
            continue
        return value[1] if isinstance(value, tuple) and value[1].is_integer() else value
    return cell


def cells(path, delimiter):
    return [list(map(parsed, row)) for row in csv.reader(io.StringIO(path.read_bytes().decode()), delimiter=delimiter)]


@pytest.mark.parametrize(("ending", "delimiter"), [("csv", ";"), ("tsv", "\t")])
def test_the_server_s_text_gives_the_same_file_as_its_values(platform, tmp_path, ending, delimiter):
    platform.apply(preset="default")
    platform.publish(*(platform.answer(f"{n:03}", TEXTS[n % len(TEXTS)], "100% 'sure'") for n in range(450)))
    platform.publish({"contest": "no id"})
    platform.settle()
    fast, slow = tmp_path / f"fast.{ending}", tmp_path / f"slow.{ending}"
    for view in VIEWS:
        milieu("export", view, "-o", fast)
        with platform.service.database.reading() as connection:
            rows = read_view(connection, view)
            write_table(list(rows.keys()), rows, None, slow)
        assert sorted(cells(fast, delimiter), key=str) == sorted(cells(slow, delimiter), key=str), view
    milieu("export", "--contest", "100% 'sure'", "-o", fast)
    header, *rows = cells(fast, delimiter)
    assert len(rows) == 450
    assert {"confidence", "status"} < set(header)
    assert "'=1+1" in [row[header.index("text")] for row in rows]


def test_rows_that_are_longer_than_the_buffer_stay_whole(platform, tmp_path, monkeypatch):
    monkeypatch.setattr("db.views._COPIED_AT_ONCE", 101)
    texts = ["🎉" * length for length in range(1, 200)]
    platform.publish(*(platform.answer(len(text), text) for text in texts))
    milieu("export", "waiting_answers", "-o", tmp_path / "all.tsv")
    header, *rows = cells(tmp_path / "all.tsv", "\t")
    assert sorted(row[header.index("text")] for row in rows) == texts


def test_an_export_that_cannot_be_written_says_why(platform):
    platform.publish(*(platform.answer(n, "Party " * 20) for n in range(900)))
    platform.drain()
    assert "No space left" in milieu("export", "waiting_answers", "--format", "csv", "-o", "/dev/full", status=2).err
