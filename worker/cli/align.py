"""`milieu align` and `milieu tmx`."""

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

SkipDoubtful = Annotated[bool, typer.Option("--skip-doubtful", help="Leave out the links marked as doubtful.")]


def align(
    source: Annotated[Path, typer.Argument(help="One translation, as text, DOCX, EPUB, HTML or PDF.")],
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
    skip_doubtful: SkipDoubtful = False,
) -> None:
    """Link the sentences of two translations."""
    from worker.offline.aligning import Method, align_files

    method = Method(lines, unordered, language, target_language, preset, vectors, measure)
    align_files(source, target, method, format, output, skip_doubtful)


def tmx(
    links: Annotated[Path, typer.Argument(help="Links from `milieu align`, as XLSX, CSV or JSON Lines.")],
    language: Language = "de",
    target_language: TargetLanguage = None,
    output: Output = None,
    skip_doubtful: SkipDoubtful = False,
) -> None:
    """Turn a corrected table of links into a translation memory."""
    from worker.offline.aligning import convert_to_tmx

    convert_to_tmx(links, output, language, target_language, skip_doubtful)
