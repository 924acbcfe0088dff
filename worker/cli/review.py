"""The commands under `milieu review`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from worker.cli.options import Format, Output
from worker.progress import note

app = typer.Typer(no_args_is_help=True, help="Correct answers in a spreadsheet.")

Segmentation = Annotated[str | None, typer.Option("--segmentation", "-s", help="Needed only if there are several.")]


@app.command()
def export(
    segmentation: Segmentation = None,
    contest: Annotated[str | None, typer.Option(help="Only this contest.")] = None,
    queue: Annotated[
        Literal["teach", "campaign", "held"],
        typer.Option(help="What teaches most, with random draws; who is about to be triggered; or what is held."),
    ] = "teach",
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many answers.")] = 100,
    format: Format = None,
    output: Output = None,
) -> None:
    """List answers to review, with an empty column `milieu` to fill in."""
    from worker.files.writing import write_table
    from worker.service.connect import connect
    from worker.service.reviewing import COLUMNS, review_queue

    with connect() as service:
        answers, version = review_queue(service.database, segmentation, contest, queue, limit)
    write_table(COLUMNS, (answer.row for answer in answers), format, output, choices={"milieu": version.names})
    if not answers:
        return note("This queue is empty.")
    note(f"Fill the column `milieu` with {', '.join(version.names)}. Then run `milieu review import`.")
    if any(answer.reason == "random" for answer in answers):
        note("The rows marked `random` measure the accuracy: fill them in even where `assigned` is right.")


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
