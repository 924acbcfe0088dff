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
    from textsim import Segmentation
    from worker.service import segmenting
    from worker.service.connect import connect

    segmentation = Segmentation.from_file(file)
    with connect() as service:
        build, remarks = segmenting.apply(service.database, segmentation, draft)
        for remark in remarks:
            note(remark)
        segmenting.follow(service, build, wait)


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
    verdict = f"Verdict: {comparison.test.verdict}. {comparison.evidence}"
    note("\n".join([comparison.summary, verdict, *comparison.campaigns]))


def activate(name: Name = None, version: Number = None, wait: Wait = None) -> None:
    """Switch to a draft, or roll back. Answers that are new or edited since are scored first."""
    from worker.service import segmenting
    from worker.service.connect import connect

    with connect() as service:
        segmenting.follow(service, segmenting.activate(service.database, name, version), wait)


def rescore(
    name: Annotated[str | None, typer.Argument(help="The segmentation; by default all.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the switch.")] = False,
) -> None:
    """Fit and score everything anew, whether or not it is out of date."""
    from worker.service import segmenting
    from worker.service.connect import connect

    with connect() as service:
        for build in segmenting.rescore(service.database, name):
            segmenting.follow(service, build, wait)
