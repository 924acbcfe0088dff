"""Writing XLSX, row by row."""

import html
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import IO, Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from textsim import InputError
from worker.files.cells import as_text
from worker.files.dates import configured_zone, day_number
from worker.files.guards import guard

MAX_ROWS = 1_048_575  # Below the header.
MAX_CELL_CHARACTERS = 32_767
_LARGEST_EXACT_NUMBER = 10**15
_SAMPLE_ROWS = 200
_WIDEST_COLUMN = 70
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_STYLES = {
    "header": {"bold": True, "bottom": 1},
    "text": {"num_format": "@", "valign": "top"},  # The format "@" keeps a cell text when someone edits it.
    "prose": {"text_wrap": True, "valign": "top"},
    "whole": {"num_format": "0", "valign": "top"},
    "fraction": {"num_format": "0.000", "valign": "top"},
    "time": {"num_format": "yyyy-mm-dd hh:mm:ss", "valign": "top"},
}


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
    """The rows go straight into XlsxWriter's file of rows, since its call for each cell takes most of the time."""
    zone = configured_zone()
    style = {name: str(book.add_format(properties)._get_xf_index()) for name, properties in _STYLES.items()}
    letters = list(map(xl_col_to_name, range(len(columns))))

    def text_cell(place: str, text: str, style: str) -> str:
        if len(text) > MAX_CELL_CHARACTERS // 2 and len(text.encode("utf-16-le", "replace")) > 2 * MAX_CELL_CHARACTERS:
            row, column = xl_cell_to_rowcol(place)
            raise InputError(
                f"row {row + 1}, column {columns[column]}: an XLSX cell holds at most "
                f"{MAX_CELL_CHARACTERS:,} characters, and an emoji counts as two; write CSV or JSON Lines instead"
            )
        return f'<c r="{place}" s="{style}" t="inlineStr"><is><t xml:space="preserve">{_escaped(text)}</t></is></c>'

    def cell(place: str, value: Any) -> str:
        if type(value) is float:
            return f'<c r="{place}" s="{style["fraction"]}"><v>{value}</v></c>'
        if type(value) is int and abs(value) < _LARGEST_EXACT_NUMBER:
            return f'<c r="{place}" s="{style["whole"]}"><v>{value}</v></c>'
        if isinstance(value, datetime):
            return f'<c r="{place}" s="{style["time"]}"><v>{day_number(value, zone)}</v></c>'
        text = as_text(value)
        if text.startswith("'"):  # Our reader removes a leading apostrophe, so it gets a second one.
            text = guard(text)
        return text and text_cell(place, text, style["prose" if len(text) > _WIDEST_COLUMN or "\n" in text else "text"])

    sample = list(islice(rows, _SAMPLE_ROWS))
    for index, name in enumerate(columns):
        lengths = (6 if isinstance(row[index], float) else len(as_text(row[index])) for row in sample)
        sheet.set_column(index, index, min(max(len(name) + 2, 10, *lengths) + 2, _WIDEST_COLUMN))
    header = (text_cell(f"{letter}1", name, style["header"]) for letter, name in zip(letters, columns, strict=True))
    sheet.row_data_fh.write(f'<row r="1">{"".join(header)}</row>')

    count = 0
    for count, row in enumerate(chain(sample, rows), start=1):
        if count > MAX_ROWS:
            raise InputError(f"XLSX holds at most {MAX_ROWS:,} rows: write CSV or JSON Lines instead")
        number = str(count + 1)
        cells = map(cell, [letter + number for letter in letters], row)
        sheet.row_data_fh.write(f'<row r="{number}">{"".join(cells)}</row>')

    sheet.dim_rowmin, sheet.dim_rowmax, sheet.dim_colmin, sheet.dim_colmax = 0, count, 0, len(columns) - 1
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, count, len(columns) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    return count


def _escaped(text: str) -> str:
    """XLSX writes a character that XML forbids as `_x001B_`, and likewise the `_` of a text that looks like that."""
    if "_x" in text or not text.isprintable():
        text = _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", text.encode(errors="replace").decode())
    return html.escape(text, quote=False)
