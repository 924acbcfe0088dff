"""Reading back what `milieu assign` wrote."""

from collections.abc import Iterator
from pathlib import Path

from textsim import InputError, Segmentation
from worker.files.answers import AnswerFile
from worker.files.tables import parse_number
from worker.progress import track
from worker.report.tally import ReportRow

_NEEDED = ("milieu", "status", "score")
_OPTIONAL = ("best_milieu", "margin", "threshold", "evidence", "confidence", "foreign")
_STATUSES = ("assigned", "below_threshold", "provisional", "unscorable", "held", "reviewed")
_TRUE = ("true", "wahr", "1")  # A German Excel saves TRUE as WAHR.


def read_results(path: Path, segmentation: Segmentation | None, contest: str | None) -> Iterator[ReportRow]:
    """The rows of a result file; with `contest`, only that one's."""
    file = AnswerFile(path, expect=_NEEDED + _OPTIONAL)
    if missing := [name for name in _NEEDED if not file.column(name)]:
        raise InputError(
            f"{file.name} has no column {missing[0]!r}: give a file that `milieu assign -o RESULT.jsonl` wrote"
        )
    columns = [file.require([name]) for name in _NEEDED] + [file.column(name) or "" for name in _OPTIONAL]
    found = False
    for answer in track(file, "Reading results"):
        name = answer.contest or Path(file.name).stem
        if contest not in (None, name):
            continue
        cells = (answer.cells.get(key, "") for key in columns)
        milieu, status, score, best, margin, threshold, evidence, confidence, foreign = cells
        if status not in _STATUSES or not milieu:
            file.refuse(answer.row, f"needs a milieu, and one of the statuses {', '.join(_STATUSES)}")
            continue
        if segmentation and milieu not in segmentation.milieus and milieu != segmentation.fallback:
            raise InputError(
                f"{file.name}, row {answer.row}: {segmentation.name!r} has no milieu {milieu!r}; "
                "give -s the file that the result was made with"
            )
        try:
            numbers = [parse_number(cell) if cell else None for cell in (score, margin, threshold, confidence)]
        except ValueError as error:
            file.refuse(answer.row, str(error))
            continue
        found = True
        words = evidence.split(", ") if evidence else []
        yield ReportRow(
            name,
            answer.text,
            answer.submitted_at,
            milieu,
            best or None,
            numbers[0],
            numbers[1],
            numbers[2],
            status,
            words,
            numbers[3],
            foreign.lower() in _TRUE,
        )
    file.note_losses()
    if contest and not found:
        raise InputError(f"{file.name} has no answer to the contest {contest!r}: check the name")
