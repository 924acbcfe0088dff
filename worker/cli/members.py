"""`milieu forget` and `milieu members export`."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from textsim import InputError
from worker.cli.options import Output
from worker.progress import counted, note


def forget(
    member: Annotated[list[str] | None, typer.Option(help="Remove this member's data. May be repeated.")] = None,
    contest: Annotated[list[str] | None, typer.Option(help="Remove this contest. May be repeated.")] = None,
    older_than: Annotated[str | None, typer.Option(help="Remove all answers older than this, such as 365d.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Remove contests or old answers without asking.")] = False,
) -> None:
    """Erase members or contests, with the messages that are still queued; or all old answers."""
    from db import erasure
    from tasks.queue.messages import check_id
    from worker.service import members
    from worker.service.connect import connect

    if sum(given is not None for given in (member, contest, older_than)) != 1:
        raise InputError("give one of --member, --contest and --older-than")
    for name in member or contest or ():
        check_id("--member" if member else "--contest", name)
    age = None if older_than is None else _age(older_than)
    with connect() as service:
        if not member and not yes:
            with service.database.transaction() as connection:
                if age is None:
                    answers = counted(erasure.count_in_contests(connection, contest or ()), "answer")
                    what = f"{', '.join(contest or ())} with {'its' if len(contest or ()) == 1 else 'their'} {answers}"
                else:
                    answers = counted(erasure.count_older(connection, datetime.now(UTC) - age), "answer")
                    what = f"{answers} older than {counted(age.days, 'day')}"
            _confirm(f"Erase {what} for good?")
        if age is not None:
            removed = members.forget_older(service, age)
        else:
            removed = (
                members.forget_members(service, member) if member else members.forget_contests(service, contest or ())
            )
    note("Erased: " + ", ".join(counted(count, kind.removesuffix("s")) for kind, count in removed.items()) + ".")


def _age(written: str) -> timedelta:
    if not (match := re.fullmatch(r"([0-9]{1,5}) ?d", written.strip())):
        raise InputError("write --older-than as a number of days, such as 365d")
    return timedelta(days=int(match[1]))


def _confirm(question: str) -> None:
    with suppress(typer.Abort):  # Raised when there is no input.
        if typer.confirm(question, err=True):
            return
    raise InputError("nothing was erased; answer y, or give --yes")


def export_member(member: Annotated[str, typer.Argument(help="The member's id.")], output: Output = None) -> None:
    """Write everything that is stored about a member as JSON, for an access request."""
    from pydantic_core import to_json

    from db.access import read_member
    from tasks.queue.messages import check_id
    from worker.files.output import is_stdout, open_output
    from worker.service.connect import connect

    check_id("the member's id", member)
    if output and not is_stdout(output) and output.suffix.lower() not in ("", ".json", ".txt"):
        raise InputError(f"the export is JSON; end {output.name} in .json")
    with connect() as service, service.database.reading() as connection:
        stored = read_member(connection, member)
    with open_output(output) as file:
        file.write(to_json(stored, indent=2) + b"\n")
    if all(value in (None, []) for name, value in stored.items() if name != "member"):
        note("Nothing is stored about this member.")
