"""Commands that change which scoring is active."""

from pathlib import Path
from typing import Annotated

import typer

from worker.cli.options import Format, Output
from worker.progress import note

Name = Annotated[str | None, typer.Argument(help="The segmentation; needed only if there are several.")]
Number = Annotated[int | None, typer.Option("--version", help="By default the latest.")]
Wait = Annotated[bool | None, typer.Option("--wait/--no-wait", help="By default it waits if a worker is running.")]


def apply(
    file: Annotated[Path, typer.Argument(help="A segmentation file.")],
    draft: Annotated[bool, typer.Option("--draft", help="Build it without switching to it.")] = False,
    wait: Wait = None,
) -> None:
    """Score all answers with this file, and switch when that is complete."""
    from db import rescorings
    from textsim import Segmentation
    from worker.service.connect import connect
    from worker.service.segmenting import follow

    segmentation = Segmentation.from_file(file)
    with connect() as service:
        from textsim import Assigner

        assigner = Assigner(segmentation)
        for remark in assigner.notes:
            note(remark)
        with service.database.transaction() as connection:
            build = rescorings.apply(connection, segmentation.model_dump(mode="json"), assigner.vectors_hash, not draft)
        follow(service, build, wait)


def list_versions(format: Format = None, output: Output = None) -> None:
    """List the versions of each segmentation."""
    from db import listings
    from worker.files.writing import write_table
    from worker.service.connect import connect

    with connect() as service, service.database.reading() as connection:
        rows = listings.versions(connection)
        write_table(list(rows.keys()), rows, format, output)


def diff(
    name: Name = None,
    version: Number = None,
    examples: Annotated[int, typer.Option(min=0, help="Answers to show for each move.")] = 2,
    format: Format = None,
    output: Output = None,
) -> None:
    """Show which answers would move if another version became active, and whether it is better."""
    from worker.files.writing import write_table
    from worker.service.connect import connect
    from worker.service.segmenting import compare

    with connect() as service:
        comparison = compare(service.database, name, version, examples)
    write_table(["from", "to", "answers", "examples"], comparison.moves, format, output)
    note("\n".join([comparison.summary, comparison.verdict, *comparison.campaigns]))


def activate(name: Name = None, version: Number = None, wait: Wait = None) -> None:
    """Switch to a draft, or roll back. Answers that are new or edited since are scored first."""
    from db import rescorings
    from worker.service.connect import connect
    from worker.service.segmenting import follow

    with connect() as service:
        with service.database.transaction() as connection:
            build = rescorings.activate(connection, name, version)
        follow(service, build, wait)


def rescore(
    name: Annotated[str | None, typer.Argument(help="The segmentation; by default all.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the switch.")] = False,
) -> None:
    """Fit and score everything anew, whether or not it is out of date."""
    from db import rescorings
    from worker.service.connect import connect
    from worker.service.segmenting import follow

    with connect() as service:
        with service.database.transaction() as connection:
            builds = rescorings.rescore(connection, name)
        for build in builds:
            follow(service, build, wait)
