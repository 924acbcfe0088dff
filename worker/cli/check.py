"""`milieu segmentations check`."""

from pathlib import Path
from typing import Annotated

import typer

from worker.cli.options import Format, Output, Question, Vectors
from worker.cli.reading import Reading, with_reading_options
from worker.progress import counted, note


@with_reading_options
def check(
    file: Annotated[Path, typer.Argument(help="The TOML file of milieus and keywords.")],
    reading: Reading,
    answers: Annotated[Path | None, typer.Option(help="Also suggest keywords from this file of answers.")] = None,
    question: Question = None,
    suggestions: Annotated[int, typer.Option(min=0, help="How many keywords to suggest for each milieu.")] = 8,
    vectors: Vectors = None,
    format: Format = None,
    output: Output = None,
) -> None:
    """Find unknown and misplaced keywords and milieus that overlap, and suggest keywords. Needs no server."""
    from textsim import Segmentation
    from textsim.assignment import SUGGESTIONS, Finding, check_segmentation
    from worker.files.answers import AnswerFile
    from worker.files.writing import choose_format, write_table
    from worker.offline.assigning import Answers, read_answers

    segmentation, format_name = Segmentation.from_file(file).overridden(vectors=vectors), choose_format(format, output)
    given = read_answers(AnswerFile(answers, **reading), question) if answers else Answers()
    pairs = list(zip(given.contests, given.texts, strict=True))
    findings = check_segmentation(segmentation, pairs, given.questions, suggestions)
    write_table(Finding._fields, findings, format_name, output)
    faults = sum(finding.kind not in SUGGESTIONS for finding in findings)
    note(f"{segmentation.name}: {counted(faults, 'finding')}, {counted(len(findings) - faults, 'suggestion')}")
