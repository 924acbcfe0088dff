"""`milieu assign`."""

from pathlib import Path
from typing import Annotated

import typer

from worker.cli.options import Examples, Format, Measure, Output, Preset, Question, SegmentationFile, Vectors
from worker.cli.reading import Reading, with_reading_options


@with_reading_options
def assign(
    file: Annotated[Path, typer.Argument(help="CSV, TSV, XLSX, JSON Lines or plain lines; - is stdin.")],
    segmentation: SegmentationFile,
    reading: Reading,
    question: Question = None,
    examples: Examples = None,
    preset: Preset = None,
    vectors: Vectors = None,
    measure: Measure = None,
    format: Format = None,
    output: Output = None,
) -> None:
    """Assign a file's answers to milieus. The file is one contest, unless it has a column `contest`."""
    from textsim import Segmentation
    from worker.files.answers import AnswerFile

    chosen = Segmentation.from_file(segmentation).overridden(preset=preset, measure=measure, vectors=vectors)
    answers = AnswerFile(file, **reading)

    from worker.offline.assigning import assign_file  # Only now, so that a mistake in either file is reported at once.

    assign_file(answers, chosen, question, examples, format, output)
