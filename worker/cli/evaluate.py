"""`milieu evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from worker.cli.options import Examples, Format, Measure, Output, Preset, Question, SegmentationFile, Vectors
from worker.cli.reading import Reading, with_reading_options


@with_reading_options
def evaluate(
    file: Annotated[Path, typer.Argument(help="Answers with a column `label`, or one for each annotator.")],
    segmentation: SegmentationFile,
    reading: Reading,
    label_column: Annotated[
        list[str] | None, typer.Option("--label-column", help="A column of milieus; repeat it for each annotator.")
    ] = None,
    question: Question = None,
    examples: Examples = None,
    preset: Preset = None,
    vectors: Vectors = None,
    measure: Measure = None,
    format: Format = None,
    output: Output = None,
) -> None:
    """Compare the assigned milieus with the ones that people chose."""
    from textsim.segmentation import Segmentation
    from worker.assigning import MILIEU, read_examples
    from worker.evaluating import evaluate_file, read_labelled
    from worker.files.answers import AnswerFile

    chosen = Segmentation.from_file(segmentation).overridden(preset=preset, measure=measure, vectors=vectors)
    answers = AnswerFile(file, **reading, expect=[*MILIEU, *(label_column or ())])
    labelled = read_labelled(answers, chosen, label_column or (), question)
    known = read_examples(examples, chosen, labelled.answers, answers.text_column)
    evaluate_file(labelled, chosen, known, format, output)
