"""The commands under `milieu review`."""

from pathlib import Path
from typing import Annotated

import typer

from worker.cli.options import Format, Output
from worker.progress import note

app = typer.Typer(no_args_is_help=True, help="Correct the least certain answers in a spreadsheet.")

Segmentation = Annotated[str | None, typer.Option("--segmentation", "-s", help="Needed only if there are several.")]


@app.command()
def export(
    segmentation: Segmentation = None,
    contest: Annotated[str | None, typer.Option(help="Only this contest.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many answers.")] = 100,
    format: Format = None,
    output: Output = None,
) -> None:
    """List the answers with the narrowest margins, with an empty column `milieu` to fill in."""
    from worker.files.writing import write_table
    from worker.service.connect import connect
    from worker.service.reviewing import COLUMNS, review_rows

    with connect() as service:
        rows, milieus = review_rows(service.database, segmentation, contest, limit)
    write_table(COLUMNS, rows, format, output)
    note(f"Fill the column `milieu` with {', '.join(milieus)}, or leave it empty. Then run `milieu review import`.")


@app.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(help="The file with the column `milieu` filled in.")],
    segmentation: Segmentation = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
) -> None:
    """Take the milieus back. They override the computed ones, and train the next scoring."""
    from worker.files.tables import Table
    from worker.service.connect import connect
    from worker.service.reviewing import EXPECTED, import_reviews

    table = Table(file, EXPECTED, sheet=sheet)
    with connect() as service:
        note(import_reviews(service.database, table, segmentation))
