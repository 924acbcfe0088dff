"""The commands under `milieu rejects`."""

from typing import Annotated

import typer

from textsim import InputError
from worker.cli.options import Format, Output
from worker.progress import counted, note

app = typer.Typer(no_args_is_help=True, help="See, retry and discard refused messages.")

Ids = Annotated[list[int] | None, typer.Argument(help="Ids from `milieu rejects list`.")]
All = Annotated[bool, typer.Option("--all", help="Every reject.")]


@app.command("list")
def list_rejects(format: Format = None, output: Output = None) -> None:
    """List the refused messages with their causes. `milieu export rejects` has their bytes too."""
    from db.views import read_view
    from worker.files.writing import write_table
    from worker.service.connect import connect

    columns = ["id", "rejected_at", "contest", "answer_id", "job_id", "cause"]
    with connect() as service, service.database.reading() as connection:
        write_table(columns, read_view(connection, "rejects", columns), format, output)


@app.command()
def retry(ids: Ids = None, everything: All = False) -> None:
    """Put refused messages back on the queue."""
    from worker.service.connect import connect
    from worker.service.publishing import retry_rejects

    with connect() as service:
        count = retry_rejects(service, _chosen(ids, everything))
    note(f"{counted(count, 'message')} put back on the queue.")


@app.command()
def discard(ids: Ids = None, everything: All = False) -> None:
    """Delete refused messages for good."""
    from db import rejects
    from worker.service.connect import connect

    with connect() as service, service.database.transaction() as connection:
        chosen = rejects.find_rejects(connection, _chosen(ids, everything))
        for reject_id in chosen:
            rejects.take_reject(connection, reject_id)
    note(f"{counted(len(chosen), 'message')} deleted.")


def _chosen(ids: list[int] | None, everything: bool) -> list[int] | None:
    if bool(ids) == everything:
        raise InputError("give either ids from `milieu rejects list`, or --all")
    return ids or None
