"""Writing CSV and TSV a column at a time, which is several times faster than a cell at a time."""

from collections.abc import Callable, Sequence
from datetime import datetime, tzinfo
from itertools import chain
from types import NoneType
from typing import Any

from pydantic_core import to_json

from worker.files.cells import as_text, plain
from worker.files.dates import wall_clock
from worker.files.guards import is_formula, needs_guard, suspects


class CsvWriter:
    """With an `excel_zone`, it writes for a German Excel: semicolons, decimal commas, local times and more guards."""

    def __init__(self, write: Callable[[str], object], delimiter: str, excel_zone: tzinfo | None) -> None:
        self._write, self.delimiter, self.excel_zone = write, delimiter, excel_zone
        self._needs_guard = needs_guard if excel_zone else is_formula
        self._line_end = "\r\n" if excel_zone else "\n"

    def write_rows(self, rows: Sequence[Sequence[Any]]) -> None:
        self.write_cells([self._cells(column) for column in zip(*rows, strict=True)])

    def write_cells(self, columns: Sequence[Sequence[str]]) -> None:
        """Write columns that `texts` or `numbers` has prepared."""
        lines = list(map(self.delimiter.join, zip(*columns, strict=True)))
        if len(columns) == 1:
            lines = [line or '""' for line in lines]  # An empty line would be no row.
        self._write(self._line_end.join([*lines, ""]))

    def texts(self, cells: Sequence[str]) -> Sequence[str]:
        """Guarded and quoted. Only the few cells that change are touched by Python code."""
        distinct = set(cells)
        joined = "\0".join(["", *distinct])
        guarded = filter(self._needs_guard, suspects(joined) if joined.count("\0") == len(distinct) else distinct)
        changed = {cell: "'" + cell for cell in guarded}
        marks = [mark for mark in (self.delimiter, '"', "\n", "\r") if mark in joined]
        for cell in {cell for mark in marks for cell in distinct if mark in cell}:
            text = changed.get(cell, cell).replace('"', '""')
            changed[cell] = '"' + (text if self.excel_zone else text.replace("\r\n", "\n").replace("\r", "\n")) + '"'
        return list(map(changed.get, cells, cells)) if changed else cells

    def numbers(self, cells: Sequence[str]) -> Sequence[str]:
        """A German Excel would read 0.213 as 213."""
        return " ".join(cells).replace(".", ",").split(" ") if self.excel_zone else cells

    def _cells(self, values: Sequence[Any]) -> Sequence[str]:
        kinds = set(map(type, values)) - {NoneType}
        if kinds <= {int, float}:  # As JSON, floats are printed ten times as fast as by `repr`.
            return self.numbers(to_json(values, inf_nan_mode="null").decode()[1:-1].replace("null", "").split(","))
        if kinds == {str}:
            return self.texts([value or "" for value in values])
        if kinds == {bool}:
            return ["" if value is None else "true" if value else "false" for value in values]
        if kinds == {datetime}:
            written = {value: self._date(value) if value else "" for value in set(values)}
            return list(map(written.__getitem__, values))
        if kinds == {list} and set(map(type, chain.from_iterable(filter(None, values)))) <= {str}:
            return self.texts([", ".join(value or ()) for value in values])
        values = list(map(plain, values))
        if {int, float, bool, datetime}.isdisjoint(map(type, values)):
            return self.texts(list(map(as_text, values)))
        return [self._cells([value])[0] for value in values]

    def _date(self, moment: datetime) -> str:
        return wall_clock(moment, self.excel_zone).isoformat(" ", "seconds") if self.excel_zone else moment.isoformat()
