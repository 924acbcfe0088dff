"""A table for reading in a terminal. It streams, and takes its widths from the first rows."""

import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, islice, zip_longest
from typing import IO, Any

from rich.cells import cell_len, chop_cells

from worker.files.cells import as_text
from worker.files.dates import configured_zone, wall_clock

_SAMPLE_ROWS = 1000
_NARROWEST_WRAPPED = 12
_WIDEST_PADDED = 120
_GAP = "  "
# Line breaks, and the control characters that a terminal would execute.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")


def write_terminal_table(columns: Sequence[str], rows: Iterator[Sequence[Any]], file: IO[str]) -> None:
    """On a terminal, long texts wrap. In a pipe or a file, each row is one line, for grep."""
    sample = list(islice(rows, _SAMPLE_ROWS))
    header = [_shown(column) for column in columns]
    numeric = [any(type(row[index]) in (int, float) for row in sample) for index in range(len(header))]
    texts = [[_shown(value) for value in row] for row in sample]
    widths = [max(1, *map(cell_len, column)) for column in zip(header, *texts, strict=True)]
    shown = chain(texts, ([_shown(value) for value in row] for row in rows))

    if not file.isatty():
        widths = [min(width, _WIDEST_PADDED) for width in widths]
        lines: Iterable[str] = (_line(row, widths, numeric) for row in chain([header, _rules(widths)], shown))
    else:
        screen = shutil.get_terminal_size().columns
        limit = _widest_column(widths, screen - len(_GAP) * (len(widths) - 1))
        lines = _wrapped(header, shown, widths, numeric, limit) if limit else _records(header, shown, screen)
    file.writelines(line + "\n" for line in lines)


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, datetime):
        return f"{wall_clock(value, configured_zone()):%Y-%m-%d %H:%M:%S}"
    if isinstance(value, dict):
        return ", ".join(f"{_shown(key)} {_shown(item)}" for key, item in value.items())
    text = as_text(value)
    return text if text.isprintable() else _CONTROLS.sub(" ", text)


def _widest_column(widths: list[int], room: int) -> int | None:
    """The width to which the widest columns must shrink; None if no readable width will do."""
    limits = range(room, _NARROWEST_WRAPPED - 1, -1)
    return next((limit for limit in limits if sum(min(width, limit) for width in widths) <= room), None)


def _rules(widths: list[int]) -> list[str]:
    return ["─" * width for width in widths]


def _line(cells: Sequence[str], widths: list[int], numeric: list[bool]) -> str:
    padded = []
    for cell, width, right in zip(cells, widths, numeric, strict=True):
        padding = " " * (width - cell_len(cell))
        padded.append(padding + cell if right else cell + padding)
    return _GAP.join(padded).rstrip()


def _wrap(text: str, width: int) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    lines = [""]
    for word in text.split():
        longer = f"{lines[-1]} {word}" if lines[-1] else word
        if cell_len(longer) <= width:
            lines[-1] = longer
        else:
            lines += chop_cells(word, width)
    return lines if lines[0] else lines[1:]


def _wrapped(
    header: list[str], rows: Iterable[list[str]], widths: list[int], numeric: list[bool], limit: int
) -> Iterator[str]:
    widths = [min(width, limit) for width in widths]
    for row in chain([header, _rules(widths)], rows):
        for cells in zip_longest(*(_wrap(cell, limit) for cell in row), fillvalue=""):
            yield _line(cells, widths, numeric)


def _records(header: list[str], rows: Iterable[list[str]], screen: int) -> Iterator[str]:
    """Too many columns to stand side by side: a block of lines for each row."""
    widths = [max(map(cell_len, header)), 0]
    room = max(screen - widths[0] - len(_GAP), _NARROWEST_WRAPPED)
    for row in rows:
        for name, cell in zip(header, row, strict=True):
            for cells in zip_longest([name], _wrap(cell, room), fillvalue=""):
                yield _line(cells, widths, [False, False])
        yield ""
