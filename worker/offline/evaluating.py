"""A file of labelled answers, compared with the milieus that they are assigned."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from textsim import Assigner, Segmentation
from textsim.evaluation import Evaluation, evaluate, judged_milieus, uses_fallback
from worker.files.answers import AnswerFile
from worker.files.headers import name_key
from worker.files.output import open_text_output
from worker.files.terminal import write_terminal_table
from worker.files.writing import choose_format, write_table
from worker.offline.assigning import MILIEU, Answers, Examples, assign_answers, load_assigner, read_answers
from worker.offline.names import MilieuNames
from worker.progress import counted, note

_ANNOTATOR = re.compile(
    r"(annotator(in)?|rater(in)?|coder|marketer|bewerter(in)?|expert(e|in)?|label|milieu)(\d+|[a-z])?"
)


@dataclass(frozen=True)
class LabelledAnswers:
    answers: Answers
    annotations: dict[str, list[str | None]]  # For each annotator's column, each answer's milieu.


class Section(NamedTuple):
    """One of the tables of a result. Its first column names the rows."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


def read_labelled(
    file: AnswerFile, segmentation: Segmentation, label_columns: Sequence[str], question: str | None
) -> LabelledAnswers:
    """Rows without a label are kept, because adapting and the thresholds use every answer."""
    numbered = [column for column in file.columns if _ANNOTATOR.fullmatch(name_key(column))]
    wanted: Sequence[str | None] = label_columns or (numbered if len(numbered) > 1 else [next(iter(numbered), None)])
    columns = [file.require(MILIEU, "--label-column", column) for column in wanted]
    answers, names = read_answers(file, question, columns), MilieuNames(segmentation)
    annotations = {
        column: [
            names.find(written, f"{file.name}, row {row}") if written else None
            for row, written in zip(answers.rows, cells, strict=True)
        ]
        for column, cells in answers.cells.items()
    }
    return LabelledAnswers(answers, annotations)


def evaluate_assigner(assigner: Assigner, labelled: LabelledAnswers, examples: Examples) -> Evaluation:
    """An answer with the text of an example is left out, because the assigner has learnt its milieu."""
    segmentation, learnt = assigner.segmentation, {text for _, text, _ in examples.rows}
    annotations = {
        name: [None if text in learnt else label for text, label in zip(labelled.answers.texts, labels, strict=True)]
        for name, labels in labelled.annotations.items()
    }
    assignments = list(assign_answers(assigner, labelled.answers, examples))
    predicted = judged_milieus(assignments, labelled.annotations, segmentation.fallback)
    return evaluate(predicted, annotations, [*segmentation.milieus, segmentation.fallback])


def evaluate_file(
    labelled: LabelledAnswers,
    segmentation: Segmentation,
    examples: Examples,
    format: str | None,
    output: Path | None,
) -> None:
    format = choose_format(format, output)
    assigner = load_assigner(segmentation)
    result = evaluate_assigner(assigner, labelled, examples)
    judged = "milieu" if uses_fallback(labelled.annotations, segmentation.fallback) else "best_milieu"
    ties = f"; {counted(result.ties, 'tie')} left out" if result.ties else ""
    note(f"Compared `{judged}` with {', '.join(labelled.annotations)} on {counted(result.answers, 'answer')}{ties}.")
    write_evaluation(result, assigner.method, judged, format, output)


def write_evaluation(result: Evaluation, method: str, judged: str, format: str | None, output: Path | None) -> None:
    """`judged` names the column that was compared with the labels."""
    format = choose_format(format, output)
    if format == "jsonl":
        record = {"method": method, "judged": judged, **asdict(result)}
        write_table(list(record), [list(record.values())], format, output)
    else:
        write_sections(list(_sections(method, result)), format, output)


def write_sections(sections: Sequence[Section], format: str, output: Path | None) -> None:
    """For reading, one table after the other. For a program or a spreadsheet, a row for each cell."""
    if format != "table":
        cells = (
            (title, row[0], column, value)
            for title, columns, rows in sections
            for row in rows
            for column, value in zip(columns[1:], row[1:], strict=True)
        )
        write_table(("table", "row", "column", "value"), cells, format, output)
        return
    with open_text_output(output) as file:
        for number, (title, columns, rows) in enumerate(sections):
            file.write("\n" * bool(number) + f"{title}\n")
            write_terminal_table(columns, (list(row) for row in rows), file)


def _sections(method: str, result: Evaluation) -> Iterator[Section]:
    yield Section(
        "Accuracy",
        ("method", "answers", "accuracy", "95% from", "95% to", "macro-F1", "kappa"),
        [(method, result.answers, result.accuracy, *result.interval, result.macro_f1, result.kappa)],
    )
    yield Section(
        "Milieus",
        ("milieu", "answers", "precision", "recall", "F1"),
        [(name, *asdict(row).values()) for name, row in result.milieus.items()],
    )
    yield Section(
        "Confusion",
        ("labelled \\ assigned", *result.milieus),
        [(name, *counts.values()) for name, counts in result.confusion.items()],
    )
    if len(result.annotators) > 1:
        yield Section(
            "Cohen's kappa",
            ("annotator", "answers", "with the others", "with the method"),
            [(name, *asdict(row).values()) for name, row in result.annotators.items()],
        )
