"""A file of answers, assigned to milieus without a server."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from operator import add, attrgetter
from pathlib import Path
from typing import NamedTuple

from textsim import Assigner, Assignment, InputError, Scores, Segmentation
from worker.files.answers import AnswerFile
from worker.files.headers import name_key
from worker.files.writing import choose_format, write_table
from worker.offline.names import MilieuNames
from worker.progress import counted, note, track

MILIEU = ("milieu", "label", "gold", "segment", "Zielgruppe", "category", "Kategorie", "class", "Klasse")

_ANSWER_COLUMNS = ("id", "contest", "member", "submitted_at", "text")
_RESULT_COLUMNS: tuple[str, ...] = (
    "milieu",
    "best_milieu",
    "score",
    "margin",
    "threshold",
    "spectral_norm",
    "status",
    "evidence",
)
_RESULT_COLUMNS += ("confidence", "foreign")
_TERMINAL_COLUMNS = ("id", "milieu", "confidence", "score", "margin", "status", "evidence", "text")
_SCORED_AT_ONCE = 5_000


@dataclass
class Answers:
    """A file's answers as columns, which take far less memory than its rows."""

    rows: list[int] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    contests: list[str] = field(default_factory=list)
    members: list[str | None] = field(default_factory=list)
    dates: list[datetime | None] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    questions: dict[str, str] = field(default_factory=dict)
    cells: dict[str, list[str]] = field(default_factory=dict)  # Of further columns.


class Examples(NamedTuple):
    rows: Sequence[tuple[str, str, str]] = ()  # Contest, text and milieu.
    reviewed: dict[int, str] = {}  # Position of an answer -> its milieu.  # noqa: RUF012


def load_assigner(segmentation: Segmentation) -> Assigner:
    assigner = Assigner(segmentation)
    for line in assigner.notes:
        note(line)
    return assigner


def read_answers(file: AnswerFile, question: str | None = None, further: Sequence[str] = ()) -> Answers:
    """`question` is for the contests whose rows name none. `further` columns are kept in `cells`."""
    answers = Answers(cells={column: [] for column in further})
    for batch in track(file.batches(further), "Reading", size=lambda batch: len(batch.rows)):
        contests = [sys.intern(contest or "") for contest in batch.contests]
        answers.rows += batch.rows
        answers.ids += batch.answer_ids
        answers.contests += contests
        answers.members += batch.members
        answers.dates += batch.dates
        answers.texts += batch.texts
        answers.questions |= {contest: own for contest, own in zip(contests, batch.questions, strict=True) if own}
        for column, cells in batch.cells.items():
            answers.cells[column] += cells
    if asked := question or file.question:
        answers.questions = dict.fromkeys(answers.contests, asked) | answers.questions
    file.note_losses()
    return answers


def read_examples(path: Path | None, segmentation: Segmentation, answers: Answers, text_column: str | None) -> Examples:
    """An example overrides the answers that have its text. Its contest and id, if it has them, narrow those down."""
    if path is None:
        return Examples()
    try:
        file = AnswerFile(path, date_column="", expect=MILIEU)
    except InputError:
        if not text_column:
            raise
        file = AnswerFile(path, text_column, date_column="", expect=MILIEU)
    column, names = file.require(MILIEU), MilieuNames(segmentation)
    labelled = [
        (row, names.find(row.cells[column], f"{file.name}, row {row.row}")) for row in file if row.cells[column]
    ]
    file.note_losses()
    if not labelled:
        raise InputError(f"{file.name} has no example: fill in the column {column!r}")

    places: dict[str, list[int]] = {row.text: [] for row, _ in labelled}
    for place, text in enumerate(answers.texts):
        if text in places:
            places[text].append(place)
    rows, reviewed = [], dict[int, str]()
    for row, milieu in labelled:
        same = [p for p in places[row.text] if row.contest is None or answers.contests[p] in ("", row.contest)]
        named = [p for p in same if file.has_ids and answers.ids[p] == row.answer_id]
        for place in named or same:
            if reviewed.setdefault(place, milieu) != milieu:
                raise InputError(
                    f"{file.name}, row {row.row}: an earlier row gives this answer another milieu; keep one"
                )
        contests = {answers.contests[place] for place in named or same} or {row.contest or ""}
        rows += [(contest, row.text, milieu) for contest in contests]
    return Examples(rows, reviewed)


def assign_answers(assigner: Assigner, answers: Answers, examples: Examples) -> Iterator[Assignment]:
    """`Assigner.assign`, with progress bars, and without holding every record."""
    texts, contests, questions = answers.texts, answers.contests, answers.questions
    written = track(zip(contests, texts, answers.members, strict=True), "Adapting", len(texts))
    fitted = assigner.fit(written, examples.rows, questions)
    slices = [slice(start, start + _SCORED_AT_ONCE) for start in range(0, max(len(texts), 1), _SCORED_AT_ONCE)]
    parts = [
        fitted.score(texts[part], contests[part], questions)
        for part in track(slices, "Scoring", len(texts), size=lambda part: len(texts[part]))
    ]
    return fitted.decide(Scores.joined(parts), contests, examples.reviewed)


def assign_file(
    file: AnswerFile,
    segmentation: Segmentation,
    question: str | None,
    examples: Path | None,
    format: str | None,
    output: Path | None,
) -> None:
    format = choose_format(format, output)
    further = [] if format == "table" else [*file.other_columns, *filter(None, [file.date_column])]
    answers = read_answers(file, question, further)
    if not file.undated:  # Otherwise the file's own column keeps what could not be read.
        answers.cells.pop(file.date_column or "", None)
    known = read_examples(examples, segmentation, answers, file.text_column)
    assigner = load_assigner(segmentation)
    if known.rows and (segmentation.measure or segmentation.preset == "paper"):
        note(f"{assigner.method} does not learn from examples; they only override their own answers.")
    shares: Counter[str] = Counter()
    held = foreign = 0

    def counting(assignments: Iterable[Assignment]) -> Iterator[Assignment]:
        nonlocal held, foreign
        for assignment in track(assignments, "Writing", len(answers.texts)):
            shares[assignment.milieu] += 1
            held += assignment.status == "held"
            foreign += assignment.foreign
            yield assignment

    columns, rows = _table(answers, counting(assign_answers(assigner, answers, known)), segmentation, format, file)
    total = write_table(columns, rows, format, output)
    listed = ", ".join(f"{milieu} {count / total:.0%}" for milieu, count in shares.most_common())
    note(counted(total, "answer") + (listed and f": {listed}"))
    if held:
        note(f"{counted(held, 'answer')} held for a person to read: look for the status `held`.")
    if foreign:
        note(f"{counted(foreign, 'answer')} in French or Italian, which needs a multilingual encoder to be understood.")


def _table(
    answers: Answers, assignments: Iterable[Assignment], segmentation: Segmentation, format: str, file: AnswerFile
) -> tuple[list[str], Iterable[Sequence[object]]]:
    # Without an id column, an answer's number is easier to find again than a hash of its text.
    ids = answers.ids if file.has_ids else map(str, range(1, len(answers.ids) + 1))
    contests = (contest or None for contest in answers.contests)
    pairs = zip(
        zip(ids, contests, answers.members, answers.dates, answers.texts, strict=True), assignments, strict=True
    )
    if format == "table":
        shown = ((row[0], a.milieu, a.confidence, a.score, a.margin, a.status, a.evidence, row[-1]) for row, a in pairs)
        return list(_TERMINAL_COLUMNS), shown
    results, columns = attrgetter(*_RESULT_COLUMNS), [*_ANSWER_COLUMNS, *_RESULT_COLUMNS]
    if format == "jsonl":
        columns.append("scores")
        rows = ((*row, *results(a), a.scores) for row, a in pairs)
    else:
        milieus = segmentation.milieus
        columns += [f"score {milieu}" for milieu in milieus]
        rows = ((*row, *results(a), *map(a.scores.get, milieus)) for row, a in pairs)
    if not answers.cells:
        return columns, rows
    taken = set(map(name_key, columns))
    for name in answers.cells:
        while name in columns or name_key(name) in taken:
            name += " (file)"
        columns.append(name)
    return columns, map(add, rows, zip(*answers.cells.values(), strict=True))
