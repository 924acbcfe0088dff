"""Writing XLSX, row by row."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import IO, Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from textsim import InputError
from worker.files.cells import as_text
from worker.files.dates import configured_zone, wall_clock
from worker.files.guards import guard

MAX_ROWS = 1_048_575  # Below the header.
MAX_CELL_CHARACTERS = 32_767
_LARGEST_EXACT_NUMBER = 10**15
_SAMPLE_ROWS = 200
_WIDEST_COLUMN = 70


def write_workbook(
    columns: Sequence[str], rows: Iterator[Sequence[Any]], file: IO[bytes], choices: Mapping[str, Sequence[str]]
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = book.add_worksheet()
        with sheet.row_data_fh:  # XlsxWriter would leave this temporary file open after an error.
            count = _fill(book, sheet, columns, rows)
            for column, values in choices.items():
                _add_drop_down(book, sheet, columns.index(column), count, values)
            try:
                book.close()
            except FileCreateError as error:
                raise error.args[0] from None


def _add_drop_down(book: Any, sheet: Any, column: int, rows: int, values: Sequence[str]) -> None:
    """The values go on a hidden sheet, since a list inside the rule holds only 255 characters and no comma."""
    source = book.add_worksheet(f"Choices{column + 1}")
    source.hide()
    for row, value in enumerate(values):
        source.write_string(row, 0, value)
    rule = {"validate": "list", "source": f"={source.name}!$A$1:$A${len(values)}"}
    sheet.data_validation(1, column, max(rows, 1), column, rule)


def _fill(book: Any, sheet: Any, columns: Sequence[str], rows: Iterator[Sequence[Any]]) -> int:
    zone = configured_zone()
    # The format "@" keeps a cell text when someone edits it.
    text_style = book.add_format({"num_format": "@", "valign": "top"})
    prose_style = book.add_format({"text_wrap": True, "valign": "top"})
    whole_style = book.add_format({"num_format": "0", "valign": "top"})
    fraction_style = book.add_format({"num_format": "0.000", "valign": "top"})
    time_style = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss", "valign": "top"})
    header_style = book.add_format({"bold": True, "bottom": 1})

    def write_text(row: int, column: int, text: str, style: Any) -> None:
        if len(text.encode("utf-16-le", "replace")) > 2 * MAX_CELL_CHARACTERS:
            raise InputError(
                f"row {row + 1}, column {columns[column]}: an XLSX cell holds at most "
                f"{MAX_CELL_CHARACTERS:,} characters, and an emoji counts as two; write CSV or JSON Lines instead"
            )
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this for its own markup.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
        elif text:
            sheet.write_string(row, column, text.encode(errors="replace").decode(), style)

    sample = list(islice(rows, _SAMPLE_ROWS))
    for index, name in enumerate(columns):
        lengths = (6 if isinstance(row[index], float) else len(as_text(row[index])) for row in sample)
        sheet.set_column(index, index, min(max(len(name) + 2, 10, *lengths) + 2, _WIDEST_COLUMN))
        write_text(0, index, name, header_style)

    number = 0
    for number, row in enumerate(chain(sample, rows), start=1):
        if number > MAX_ROWS:
            raise InputError(f"XLSX holds at most {MAX_ROWS:,} rows: write CSV or JSON Lines instead")
        for index, value in enumerate(row):
            if type(value) is float:
                sheet.write_number(number, index, value, fraction_style)
            elif type(value) is int and abs(value) < _LARGEST_EXACT_NUMBER:
                sheet.write_number(number, index, value, whole_style)
            elif isinstance(value, datetime):
                sheet.write_datetime(number, index, wall_clock(value, zone), time_style)
            else:
                text = as_text(value)
                if text.startswith("'"):  # Our reader removes a leading apostrophe, so it gets a second one.
                    text = guard(text)
                is_prose = len(text) > _WIDEST_COLUMN or "\n" in text
                write_text(number, index, text, prose_style if is_prose else text_style)

    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, number, len(columns) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    return number
