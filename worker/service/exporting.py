"""Writing a view to a file."""

from pathlib import Path

from sqlalchemy import Connection

from db.views import ViewCopy, read_view
from worker.files.writing import choose_format, open_csv, write_table
from worker.progress import counter, track


def export_view(
    connection: Connection, view: str, format: str | None, output: Path | None, **equal: str | None
) -> None:
    """CSV is made from the server's own text, since making Python objects of the cells would take most of the time."""
    format = choose_format(format, output)
    copy = ViewCopy(connection, view, **equal)
    if format not in ("csv", "tsv") or not copy.is_possible:
        rows = read_view(connection, view, (), **equal)
        write_table(list(rows.keys()), track(rows, "Exporting") if output else rows, format, output)
        return
    with open_csv(list(copy.kinds), format, output) as writer, counter("Exporting", shown=bool(output)) as advance:
        prepare = {"text": writer.texts, "fraction": writer.numbers}

        def write(columns: list[tuple[str, list[str]]]) -> None:
            writer.write_cells([prepare[kind](cells) if kind in prepare else cells for kind, cells in columns])
            advance(len(columns[0][1]))

        copy.run(write, writer.excel_zone, writer.delimiter)
