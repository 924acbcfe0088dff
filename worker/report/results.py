"""Reading back what `milieu assign` wrote."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from textsim import InputError, Segmentation
from worker.files.answers import AnswerFile
from worker.files.tables import parse_number
from worker.progress import track
from worker.report.tally import ReportRow

_NEEDED = ("milieu", "status", "score")
_OPTIONAL = ("margin", "threshold", "confidence", "best_milieu", "evidence", "foreign")
_STATUSES = ("assigned", "below_threshold", "provisional", "unscorable", "held", "reviewed")
_TRUE = ("true", "wahr", "1")  # A German Excel saves TRUE as WAHR.


def read_results(path: Path, segmentation: Segmentation | None, contest: str | None) -> Iterator[ReportRow]:
    """The rows of a result file; with `contest`, only that one's."""
    file = AnswerFile(path, expect=_NEEDED + _OPTIONAL)
    if missing := [name for name in _NEEDED if not file.column(name)]:
        raise InputError(
            f"{file.name} has no column {missing[0]!r}: give a file that `milieu assign -o RESULT.jsonl` wrote"
        )
    known = {*segmentation.milieus, segmentation.fallback} if segmentation else set()
    unnamed, found = Path(file.name).stem, False
    for row, name, text, date, milieu, status, *cells in track(_cells(file), "Reading results"):
        if contest not in (None, name or unnamed):
            continue
        if status not in _STATUSES or not milieu:
            file.refuse(row, f"needs a milieu, and one of the statuses {', '.join(_STATUSES)}")
            continue
        if segmentation and milieu not in known:
            raise InputError(
                f"{file.name}, row {row}: {segmentation.name!r} has no milieu {milieu!r}; "
                "give -s the file that the result was made with"
            )
        *numbers, best, evidence, foreign = cells
        try:
            score, margin, threshold, confidence = [parse_number(cell) if cell else None for cell in numbers]
        except ValueError as error:
            file.refuse(row, str(error))
            continue
        found = True
        verdict = (status, evidence.split(", ") if evidence else [], confidence, foreign.lower() in _TRUE)
        yield ReportRow(name or unnamed, text, date, milieu, best or None, score, margin, threshold, *verdict)
    file.note_losses()
    if contest and not found:
        raise InputError(f"{file.name} has no answer to the contest {contest!r}: check the name")


def _cells(file: AnswerFile) -> Iterator[tuple[Any, ...]]:
    """Each row's number, contest, text and date, and then the needed and the optional columns."""
    columns = [file.column(name) for name in _NEEDED + _OPTIONAL]
    for batch in file.batches(list(filter(None, columns))):
        cells = (batch.cells[column] if column else [""] * len(batch.rows) for column in columns)
        yield from zip(batch.rows, batch.contests, batch.texts, batch.dates, *cells, strict=True)
