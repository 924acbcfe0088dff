"""Reading a table of links back, after a translator has corrected it."""

from contextlib import suppress
from pathlib import Path

from textsim import InputError, Link
from worker.files.tables import Row, Table, parse_number

_TEXTS = "source_text", "target_text"
_NO = {"", "false", "falsch", "faux", "falso", "0", "no", "nein", "non", "ok"}
_YES = {"true", "wahr", "vrai", "vero", "1", "yes", "ja", "oui", "x", "?"}


def read_corrected_links(path: Path) -> list[Link]:
    """Only the texts, the score and the mark count, so rows can be changed, added and deleted freely.

    Rows that share a merged cell are one link.
    """
    table = Table(path, _TEXTS)
    columns = [table.require([name]) for name in _TEXTS]
    score_column, mark_column = table.column("score"), table.column("doubtful")
    continued = _merged_rows(path)
    groups: list[list[Row]] = []
    for row in table:
        if groups and row.number in continued:
            groups[-1].append(row)
        else:
            groups.append([row])
    table.note_losses()

    links = []
    for rows in groups:
        source, target = (_one_line("\n".join(row.cells[column] for row in rows)) for column in columns)
        score = None
        if score_column and len(rows) == 1:
            with suppress(ValueError):
                score = parse_number(rows[0].cells[score_column])
        doubtful = bool(mark_column) and any(_is_marked(row, str(mark_column), table.name) for row in rows)
        links.append(Link((), (), score, source, target, doubtful))
    return links


def _one_line(text: str) -> str:
    return " ".join(filter(None, map(str.strip, text.split("\n"))))


def _is_marked(row: Row, column: str, name: str) -> bool:
    mark = row.cells[column].strip().lower()
    if mark not in _YES and mark not in _NO:
        raise InputError(f"row {row.number} of {name} has {mark[:20]!r} as `doubtful`: write true, false or nothing")
    return mark in _YES


def _merged_rows(path: Path) -> set[int]:
    """The numbers of the rows in which a merged cell goes on from the row above."""
    from python_calamine import CalamineError, CalamineWorkbook

    with suppress(CalamineError, OSError), CalamineWorkbook.from_path(path) as book:  # CSV has no such cells.
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            if any(_TEXTS[0] in str(row).lower() for row in sheet.to_python(nrows=50)):
                return {row + 1 for (top, _), (end, _) in sheet.merged_cell_ranges for row in range(top + 1, end + 1)}
    return set()
