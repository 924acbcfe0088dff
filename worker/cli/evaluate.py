"""`milieu evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from textsim import InputError
from worker.cli.options import (
    Examples,
    Format,
    Language,
    Lines,
    Measure,
    Output,
    Preset,
    Question,
    TargetLanguage,
    Unordered,
    Vectors,
)
from worker.cli.reading import Reading, with_reading_options


@with_reading_options
def evaluate(
    reading: Reading,
    file: Annotated[
        Path | None,
        typer.Argument(
            help="Answers with a column `label` for each annotator. With --gold: a text, or links. "
            "Without it: the service's reviews."
        ),
    ] = None,
    target: Annotated[Path | None, typer.Argument(help="With --gold: the other translation.")] = None,
    segmentation: Annotated[
        Path | None, typer.Option("--segmentation", "-s", help="With a file, the TOML file; with the service, a name.")
    ] = None,
    gold: Annotated[
        Path | None, typer.Option("--gold", help="Score an alignment against these links (JSON Lines).")
    ] = None,
    label_column: Annotated[
        list[str] | None, typer.Option("--label-column", help="A column of milieus; repeat it for each annotator.")
    ] = None,
    question: Question = None,
    examples: Examples = None,
    lines: Lines = False,
    unordered: Unordered = False,
    language: Language = "de",
    target_language: TargetLanguage = None,
    preset: Preset = None,
    vectors: Vectors = None,
    measure: Measure = None,
    measures: Annotated[
        str | None, typer.Option(help="Compare measures side by side: `all`, or names with commas between them.")
    ] = None,
    figure: Annotated[
        Path | None, typer.Option(help="Where to draw the spectral measures against the centroid.")
    ] = None,
    svm: Annotated[
        bool, typer.Option("--svm", help="Cross-validate an SVM on the spectral kernel against the default.")
    ] = False,
    format: Format = None,
    output: Output = None,
) -> None:
    """Compare the assigned milieus with the ones that people chose, or an alignment with gold links."""
    if file is None:
        if gold or label_column or question or examples or preset or vectors or measure or measures or figure or svm:
            raise InputError("without a file, the service's reviews are used: give a file, or drop all options but -s")
        from worker.service.connect import connect
        from worker.service.evaluating import evaluate_reviews

        with connect() as service:
            return evaluate_reviews(service.database, str(segmentation) if segmentation else None, format, output)
    if (measures and measure) or (examples and (measures or svm)):
        raise InputError("--measures and --svm choose their own measures and examples: drop --measure or --examples")
    if (svm and gold) or (figure and (gold or not measures)):
        raise InputError("--svm and --figure are for labelled answers, and --figure goes with --measures")
    if gold and not segmentation:
        from worker.offline.aligning import Method, evaluate_links

        method = Method(lines, unordered, language, target_language, preset, vectors, measure)
        if measures:
            from worker.offline.comparing import compare_on_links

            return compare_on_links(file, target, gold, method, measures, format, output)
        return evaluate_links(file, target, gold, method, format, output)
    if gold or target or not segmentation:
        raise InputError("give either answers and -s SEGMENTATION, or two translations and --gold LINKS")

    from textsim import Segmentation
    from worker.files.answers import AnswerFile
    from worker.offline.assigning import MILIEU, read_examples
    from worker.offline.evaluating import evaluate_file, read_labelled

    chosen = Segmentation.from_file(segmentation).overridden(preset=preset, measure=measure, vectors=vectors)
    answers = AnswerFile(file, **reading, expect=[*MILIEU, *(label_column or ())])
    labelled = read_labelled(answers, chosen, label_column or (), question)
    if measures or svm:
        from worker.offline.comparing import compare_on_answers

        return compare_on_answers(labelled, chosen, measures, svm, figure, format, output)
    known = read_examples(examples, chosen, labelled.answers, answers.text_column)
    evaluate_file(labelled, chosen, known, format, output)
