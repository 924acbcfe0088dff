"""Commands that read the views."""

from typing import Annotated

import typer

from worker.cli.options import Format, Output
from worker.progress import note


def sql(
    query: Annotated[str, typer.Argument(help="The statement, or - to read it from stdin.")],
    write: Annotated[bool, typer.Option("--write", help="Allow it to change the database.")] = False,
    format: Format = None,
    output: Output = None,
) -> None:
    """Run one read-only query or, with --write, any SQL."""
    from db.views import read_query, run_sql
    from textsim import InputError
    from worker.files.text import read_text
    from worker.files.writing import write_table
    from worker.service.connect import connect

    query = read_text("-") if query == "-" else query
    if not query.strip():
        raise InputError('the query is empty; try "SELECT * FROM current_assignments LIMIT 10"')
    with connect() as service, service.database.transaction() if write else service.database.reading() as connection:
        if not write:
            write_table(*read_query(connection, query), format, output)
        elif (rows := run_sql(connection, query)).returns_rows:
            write_table(list(rows.keys()), rows, format, output)
        else:
            note("Done.")


def export(
    view: Annotated[str, typer.Argument(help="Any of the views.")] = "current_assignments",
    segmentation: Annotated[str | None, typer.Option("--segmentation", "-s", help="Only its rows.")] = None,
    contest: Annotated[str | None, typer.Option(help="Only its rows.")] = None,
    format: Format = None,
    output: Output = None,
) -> None:
    """Stream a view to CSV, XLSX or JSON Lines."""
    from worker.service.connect import connect
    from worker.service.exporting import export_view

    with connect() as service, service.database.reading() as connection:
        export_view(connection, view, format, output, segmentation=segmentation, contest=contest)
