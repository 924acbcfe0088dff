"""`milieu align`."""

from pathlib import Path
from typing import Annotated

import typer

from worker.cli.options import (
    Language,
    Lines,
    LinkFormat,
    Measure,
    Output,
    Preset,
    TargetLanguage,
    Unordered,
    Vectors,
)


def align(
    source: Annotated[Path, typer.Argument(help="One translation, as a text file.")],
    target: Annotated[Path, typer.Argument(help="The other.")],
    lines: Lines = False,
    unordered: Unordered = False,
    language: Language = "de",
    target_language: TargetLanguage = None,
    preset: Preset = None,
    vectors: Vectors = None,
    measure: Measure = None,
    format: LinkFormat = None,
    output: Output = None,
) -> None:
    """Link the sentences of two translations."""
    from worker.offline.aligning import Method, align_files

    align_files(
        source, target, Method(lines, unordered, language, target_language, preset, vectors, measure), format, output
    )
