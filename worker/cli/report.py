"""`milieu report`."""

from pathlib import Path
from typing import Annotated

import typer

from textsim import InputError
from worker.cli.options import Preset, Vectors
from worker.progress import note


def report(
    result: Annotated[
        Path | None, typer.Argument(help="A file that `milieu assign` wrote. Without it: the service's results.")
    ] = None,
    segmentation: Annotated[
        str | None,
        typer.Option("--segmentation", "-s", help="With a result, its TOML file; with the service, its name."),
    ] = None,
    contest: Annotated[str | None, typer.Option(help="Only this contest.")] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The page to write.")] = Path("report.html"),
    preset: Preset = None,
    vectors: Vectors = None,
) -> None:
    """Write an HTML page of shares, typical answers and keywords, from the service or from a result file."""
    if (preset or vectors) and not (result and segmentation):
        raise InputError("--preset and --vectors say how a result file was made: give that file, and -s")
    if output.suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(f"the report is an HTML page: end {output} in .html")
    from worker.report import Tally, make_report, write_report

    if result is None:
        from worker.service.connect import connect
        from worker.service.reporting import service_report

        with connect() as service:
            write_report(service_report(service, segmentation, contest), output)
    else:
        from textsim import Segmentation
        from worker.report.results import read_results

        used = Segmentation.from_file(segmentation).overridden(preset=preset, vectors=vectors) if segmentation else None
        write_report(make_report(Tally.of_rows(read_results(result, used, contest)), used), output)
        if used is None:
            note("Add -s SEGMENTATION.toml for the keywords and the unknown words.")
    note(f"Wrote {output}")
