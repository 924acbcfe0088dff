"""`milieu publish`."""

from pathlib import Path
from typing import Annotated

import typer

from worker.cli.reading import Reading, with_reading_options
from worker.progress import note


@with_reading_options
def publish(
    file: Annotated[Path, typer.Argument(help="CSV, TSV, XLSX, JSON Lines or plain lines; - is stdin.")],
    reading: Reading,
    contest: Annotated[str | None, typer.Option(help="The contest of rows that name none.")] = None,
    question: Annotated[str | None, typer.Option(help="The question that the members answered.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite stored answers that have these ids.")] = False,
    live: Annotated[
        bool, typer.Option("--live", help="Count undated rows as submitted now, so that they can trigger campaigns.")
    ] = False,
) -> None:
    """Put a file's answers on the queue."""
    from worker.files.answers import AnswerFile
    from worker.service import publishing
    from worker.service.connect import connect

    answers = AnswerFile(file, **reading, strict=True)
    how = publishing.Publication(contest=contest, question=question, replace=replace, live=live)
    with connect() as service:
        note(publishing.publish(service, answers, how))
