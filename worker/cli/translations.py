"""The commands under `milieu translations`."""

from pathlib import Path
from typing import Annotated

import typer

from worker.cli.align import SkipDoubtful
from worker.cli.options import Language, Lines, LinkFormat, Measure, Output, Preset, TargetLanguage, Unordered

app = typer.Typer(no_args_is_help=True, help="Have the workers align two translations.")


@app.command()
def submit(
    source: Annotated[Path, typer.Argument(help="One translation, as text, DOCX, EPUB, HTML or PDF.")],
    target: Annotated[Path, typer.Argument(help="The other.")],
    job_id: Annotated[
        str | None, typer.Option(help="By default the two file names. New text replaces old links.")
    ] = None,
    lines: Lines = False,
    unordered: Unordered = False,
    preset: Preset = None,
    measure: Measure = None,
    language: Language = "de",
    target_language: TargetLanguage = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait until the links are stored.")] = False,
) -> None:
    """Put two translations on the queue."""
    from worker.service.connect import connect
    from worker.service.submitting import submit_translation

    options = {
        "job_id": job_id or f"{source.stem}+{target.stem}",
        "mode": "unordered" if unordered else "ordered",
        "lines": str(int(lines)),
        "preset": preset,
        "measure": measure,
        "language": language,
        "target_language": target_language,
    }
    with connect() as service:
        submit_translation(service, source, target, options, wait)


@app.command()
def export(
    job_id: Annotated[str, typer.Argument(help="A finished alignment.")],
    format: LinkFormat = None,
    output: Output = None,
    skip_doubtful: SkipDoubtful = False,
) -> None:
    """Write an alignment's links as a table, as TMX or as a side-by-side page."""
    from db.translations import read_alignment
    from textsim import Link
    from worker.files.links import write_links
    from worker.service.connect import connect

    with connect() as service, service.database.reading() as connection:
        options, rows = read_alignment(connection, job_id)
    links = [
        Link(tuple(k.source_numbers), tuple(k.target_numbers), k.score, k.source_text, k.target_text, k.doubtful)
        for k in rows
    ]
    write_links(links, format, output, (options["language"], options.get("target_language")), skip_doubtful)
