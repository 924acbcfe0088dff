"""`milieu similarity`: two texts, a file of pairs, or a file's texts against a query."""

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from textsim import InputError
from worker.cli import options
from worker.cli.reading import Reading, with_reading_options
from worker.progress import counted, note

if TYPE_CHECKING:
    from textsim import Comparer

Result = tuple[list[str], Sequence[Sequence[object]]]  # Columns and rows.

_FIRST = ("text_a", "a", "text 1", "sentence 1", "Satz 1", "source", "Quelle")
_SECOND = ("text_b", "b", "text 2", "sentence 2", "Satz 2", "target", "Ziel")
_FILE_NAME = re.compile(r"\S+\.(txt|md)")


@with_reading_options
def similarity(
    reading: Reading,
    a: Annotated[str | None, typer.Argument(help="A text or a text file; with --rank, the query.")] = None,
    b: Annotated[str | None, typer.Argument(help="The text or text file to compare it with.")] = None,
    pairs: Annotated[Path | None, typer.Option(help="Score each row of this table: columns text_a and text_b.")] = None,
    rank: Annotated[Path | None, typer.Option(help="List this file's texts, the nearest to A first.")] = None,
    top: Annotated[int | None, typer.Option(min=1, help="With --rank: only this many.")] = None,
    corpus: Annotated[Path | None, typer.Option(help="Take idf from here, not from the texts compared.")] = None,
    measure: options.Measure = None,
    preset: options.Preset = None,
    vectors: options.Vectors = None,
    language: options.Language = "de",
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Say how similar two texts are, score a file of pairs, or rank a file's texts against a query."""
    given = tuple(argument is not None for argument in (a, b, pairs, rank))
    if given not in ((True, True, False, False), (False, False, True, False), (True, False, False, True)):
        raise InputError("give two texts, or --pairs FILE, or one text and --rank FILE")

    from textsim import Comparer
    from worker.files.corpus import Corpus
    from worker.files.writing import choose_format, write_table

    choose_format(format, output)
    comparer = Comparer(measure, preset or "default", vectors, language)
    if corpus:
        comparer = comparer.fit(Corpus([corpus], reading["text_column"]))
    elif comparer.measure.learns and b is not None:
        note("Two texts alone give no idf, so all words weigh the same. --corpus FILE supplies it.")
    if pairs:
        columns, rows = _score_pairs(comparer, pairs, reading)
    elif rank:
        columns, rows = _rank(comparer, _text(a or ""), rank, reading)
    else:
        score = comparer.pairs([_text(a or "")], [_text(b or "")])[0]
        columns, rows = ["measure", "score"], [(comparer.name, _rounded(score))]
    if unscorable := sum(row[columns.index("score")] is None for row in rows):
        note(f"No score for {counted(unscorable, 'pair')}: in one of the texts the measure finds no word it can use.")
    write_table(columns, rows[:top] if rank else rows, format, output)


def _text(argument: str) -> str:
    """The argument itself, or the file's text if it is a path. A bare word is never taken for a path."""
    from worker.files.text import STDIN, read_text

    is_file = ("." in argument or os.sep in argument) and os.path.isfile(argument)  # noqa: PTH113 (Path raises on long text)
    return read_text(argument) if is_file or argument == STDIN or _FILE_NAME.fullmatch(argument) else argument


def _rounded(score: float) -> float | None:
    return None if math.isnan(score) else round(float(score), 6)


def _score_pairs(comparer: "Comparer", path: Path, reading: Reading) -> Result:
    from worker.files.layout import ID
    from worker.files.tables import Table

    table = Table(path, (*_FIRST, *_SECOND, *ID), input_format=reading["input_format"], sheet=reading["sheet"])
    first, second = table.require(_FIRST), table.require(_SECOND)
    ids = table.require(ID, "--id-column", reading["id_column"]) if reading["id_column"] else table.column(*ID)
    rows = [
        (row.cells[ids] if ids else str(number), row.cells[first], row.cells[second])
        for number, row in enumerate(table, 1)
    ]
    table.note_losses()
    scores = comparer.pairs([row[1] for row in rows], [row[2] for row in rows])
    scored = [(name, comparer.name, _rounded(s), a, b) for (name, a, b), s in zip(rows, scores, strict=True)]
    return ["id", "measure", "score", "text_a", "text_b"], scored


def _rank(comparer: "Comparer", query: str, path: Path, reading: Reading) -> Result:
    from worker.files.answers import AnswerFile

    file = AnswerFile(path, **reading)
    ids, texts = [], []
    for number, answer in enumerate(file, 1):
        ids.append(answer.answer_id if file.has_ids else str(number))
        texts.append(answer.text)
    file.note_losses()
    ranked = enumerate(comparer.rank(query, texts), 1)
    rows = [(place, ids[text], comparer.name, _rounded(score), texts[text]) for place, (text, score) in ranked]
    return ["rank", "id", "measure", "score", "text"], rows
