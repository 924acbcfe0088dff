"""A file of answers, assigned to milieus without a server."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from textsim import Assigner, Assignment, InputError, Scores, Segmentation
from worker.files.answers import AnswerFile, AnswerRow
from worker.files.headers import name_key
from worker.files.writing import choose_format, write_table
from worker.progress import counted, note, track

MILIEU = ("milieu", "label", "gold", "segment", "Zielgruppe", "category", "Kategorie", "class", "Klasse")

_ANSWER_COLUMNS = ("id", "contest", "member", "submitted_at", "text")
_RESULT_COLUMNS = ("milieu", "best_milieu", "score", "margin", "threshold", "spectral_norm", "status", "evidence")
_TERMINAL_COLUMNS = ("id", "milieu", "score", "margin", "status", "evidence", "text")
_SCORED_AT_ONCE = 5_000


@dataclass
class Answers:
    """A file's answers as columns, which take far less memory than its rows."""

    ids: list[str] = field(default_factory=list)
    contests: list[str] = field(default_factory=list)
    members: list[str | None] = field(default_factory=list)
    dates: list[datetime | None] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    questions: dict[str, str] = field(default_factory=dict)

    def add(self, row: AnswerRow, question: str | None = None) -> None:
        """`question` is for the contests whose rows name none."""
        contest = sys.intern(row.contest or "")
        self.ids.append(row.answer_id)
        self.contests.append(contest)
        self.members.append(row.member)
        self.dates.append(row.submitted_at)
        self.texts.append(row.text)
        if asked := row.question or self.questions.get(contest) or question:
            self.questions[contest] = asked


class Examples(NamedTuple):
    rows: Sequence[tuple[str, str, str]] = ()  # Contest, text and milieu.
    reviewed: dict[int, str] = {}  # Position of an answer -> its milieu.  # noqa: RUF012


class MilieuNames:
    """Finds a milieu as people type it: in any case, with stray spaces, or by its former name."""

    def __init__(self, segmentation: Segmentation) -> None:
        self._names = [*segmentation.milieus, segmentation.fallback]
        exact = {name: name for name in self._names} | segmentation.renamed
        self._known = {name_key(written): name for written, name in exact.items()} | exact

    def find(self, written: str, file: AnswerFile, row: AnswerRow) -> str:
        name = self._known.get(written) or self._known.get(name_key(written))
        if name is None:
            choice = ", ".join(self._names)
            raise InputError(f"{file.name}, row {row.row}: {written[:60]!r} is no milieu; choose from {choice}")
        return name


def load_assigner(segmentation: Segmentation) -> Assigner:
    assigner = Assigner(segmentation)
    for line in assigner.notes:
        note(line)
    return assigner


def read_answers(file: AnswerFile, question: str | None = None) -> Answers:
    answers = Answers()
    for row in track(file, "Reading"):
        answers.add(row, question)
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
    labelled = [(row, names.find(row.cells[column], file, row)) for row in file if row.cells[column]]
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
    fitted = assigner.fit(track(zip(contests, texts, strict=True), "Adapting", len(texts)), examples.rows, questions)
    parts = []
    for place in track(range(max(len(texts), 1)), "Scoring"):
        if place % _SCORED_AT_ONCE == 0:
            part = slice(place, place + _SCORED_AT_ONCE)
            parts.append(fitted.score(texts[part], contests[part], questions))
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
    answers = read_answers(file, question)
    known = read_examples(examples, segmentation, answers, file.text_column)
    assigner = load_assigner(segmentation)
    if known.rows and (segmentation.measure or segmentation.preset == "paper"):
        note(f"{assigner.method} does not learn from examples; they only override their own answers.")
    shares: Counter[str] = Counter()

    def counting(assignments: Iterable[Assignment]) -> Iterator[Assignment]:
        for assignment in track(assignments, "Writing", len(answers.texts)):
            shares[assignment.milieu] += 1
            yield assignment

    columns, rows = _table(answers, counting(assign_answers(assigner, answers, known)), segmentation, format, file)
    total = write_table(columns, rows, format, output)
    listed = ", ".join(f"{milieu} {count / total:.0%}" for milieu, count in shares.most_common())
    note(counted(total, "answer") + (listed and f": {listed}"))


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
        shown = ((row[0], a.milieu, a.score, a.margin, a.status, a.evidence, row[-1]) for row, a in pairs)
        return list(_TERMINAL_COLUMNS), shown
    results, columns = attrgetter(*_RESULT_COLUMNS), [*_ANSWER_COLUMNS, *_RESULT_COLUMNS]
    if format == "jsonl":
        return [*columns, "scores"], ((*row, *results(a), a.scores) for row, a in pairs)
    milieus = segmentation.milieus
    spread = ((*row, *results(a), *map(a.scores.get, milieus)) for row, a in pairs)
    return [*columns, *(f"score {milieu}" for milieu in milieus)], spread
