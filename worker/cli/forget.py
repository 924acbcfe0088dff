"""`milieu forget`."""

from contextlib import suppress
from typing import Annotated

import typer

from textsim import InputError
from worker.progress import counted, note


def forget(
    member: Annotated[str | None, typer.Option(help="Remove this member's data.")] = None,
    contest: Annotated[str | None, typer.Option(help="Remove this contest.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Remove a contest without asking.")] = False,
) -> None:
    """Erase a member or a contest, with the messages that are still queued."""
    from db import erasure
    from worker.service.connect import connect

    if bool(member) == bool(contest):
        raise InputError("give either --member or --contest")
    with connect() as service:
        if contest and not yes:
            with service.database.transaction() as connection:
                answers = counted(erasure.count_in_contest(connection, contest), "answer")
            with suppress(typer.Abort):  # Raised when there is no input.
                yes = typer.confirm(f"Erase {contest} with its {answers} for good?", err=True)
            if not yes:
                raise InputError("nothing was erased; answer y, or give --yes")
        with service.database.transaction() as connection:
            subject: erasure.Subject = "member" if member else "contest"
            removed = erasure.forget(connection, subject, member or contest or "", service.answers.clock)
    note("Erased: " + ", ".join(counted(count, kind.removesuffix("s")) for kind, count in removed.items()) + ".")
