"""What the report needs to know about the answers: exact counts, and examples from a random sample."""

import math
import random
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import NamedTuple, Self

from worker.files.dates import configured_zone, wall_clock

EXAMPLES = 4
SAMPLED_ANSWERS = 20_000
FALLBACK_STATUSES = ("below_threshold", "unscorable", "held")


class ReportRow(NamedTuple):
    contest: str
    text: str
    submitted_at: datetime | None
    milieu: str
    best_milieu: str | None
    score: float | None
    margin: float | None
    threshold: float | None
    status: str
    evidence: Sequence[str] | None
    confidence: float | None = None
    is_foreign: bool = False


class BottomRows:
    """The few rows with the lowest keys, each text once."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[float, str, ReportRow]] = {}
        self._cutoff = math.inf

    def offer(self, key: float, row: ReportRow) -> None:
        if key >= self._cutoff:
            return
        text = row.text.casefold()
        if text not in self._kept or key < self._kept[text][0]:
            self._kept[text] = (key, text, row)
        if len(self._kept) > EXAMPLES:
            *kept, dropped = sorted(self._kept.values())
            del self._kept[dropped[1]]
            self._cutoff = kept[-1][0]

    def rows(self) -> list[ReportRow]:
        return [row for _, _, row in sorted(self._kept.values())]


def _floats() -> "array[float]":
    return array("f")


@dataclass
class ContestTally:
    milieus: Counter[str] = field(default_factory=Counter)
    scores: "array[float]" = field(default_factory=_floats)
    threshold: float | None = None


@dataclass
class MilieuTally:
    typical: BottomRows = field(default_factory=BottomRows)
    narrow: BottomRows = field(default_factory=BottomRows)  # Close to another milieu.
    weak: BottomRows = field(default_factory=BottomRows)  # Close to the threshold.
    evidence: Counter[str] = field(default_factory=Counter)


class Tally:
    """Every answer is counted, and keeps 8 bytes here. Examples and words come from the sampled answers."""

    def __init__(self) -> None:
        self.answers = 0
        self.foreign = 0
        self.statuses: defaultdict[str, Counter[str]] = defaultdict(Counter)  # By status, the milieus' counts.
        self.contests: defaultdict[str, ContestTally] = defaultdict(ContestTally)
        self.milieus: defaultdict[str, MilieuTally] = defaultdict(MilieuTally)
        self.days: Counter[tuple[date, str]] = Counter()
        self.confidences = _floats()  # Of the answers that got their best milieu.
        self.texts: list[str] = []
        self.fallback: str | None = None

    @classmethod
    def of_rows(cls, rows: Iterable[ReportRow]) -> Self:
        """Count the rows in one pass. Reservoir sampling gives each the same chance to be in the sample."""
        tally, zone, draw = cls(), configured_zone(), random.Random(0)
        sample: list[ReportRow] = []
        for row in rows:
            day = row.submitted_at and wall_clock(row.submitted_at, zone).date()
            scores, confidences = (() if number is None else (number,) for number in (row.score, row.confidence))
            tally.count(row.contest, day, row.milieu, row.status, row.threshold, 1, row.is_foreign, scores, confidences)
            if len(sample) < SAMPLED_ANSWERS:
                sample.append(row)
            elif (place := int(draw.random() * tally.answers)) < SAMPLED_ANSWERS:
                sample[place] = row
        tally.quote(sample)
        return tally

    def count(
        self,
        contest: str,
        day: date | None,
        milieu: str,
        status: str,
        threshold: float | None,
        answers: int,
        foreign: int,
        scores: Sequence[float],
        confidences: Sequence[float],
    ) -> None:
        """Count answers that have the first five values in common."""
        self.answers += answers
        self.foreign += foreign
        self.statuses[status][milieu] += answers
        own = self.contests[contest]
        own.milieus[milieu] += answers
        if day:
            self.days[day, milieu] += answers
        if scores:
            own.scores.extend(scores)
            own.threshold = threshold
        if status in FALLBACK_STATUSES:
            self.fallback = milieu
        elif status != "reviewed":
            self.confidences.extend(confidences)

    def quote(self, sample: Iterable[ReportRow]) -> None:
        """Take examples and words from these answers. Nothing of a held answer is kept."""
        for row in sample:
            if row.status == "held":
                continue
            self.texts.append(row.text)
            if row.score is None or row.status == "reviewed":  # A review says nothing about how the keywords work.
                continue
            milieu = self.milieus[row.milieu]
            if row.status == "below_threshold":
                milieu.typical.offer(row.score, row)
                milieu.weak.offer((row.threshold or 0) - row.score, row)
            else:
                margin = row.margin or 0
                milieu.typical.offer(-row.score - margin, row)
                milieu.narrow.offer(margin, row)
                milieu.weak.offer(row.score - (row.threshold or 0), row)
                milieu.evidence.update(row.evidence or ())

    def totals(self) -> Counter[str]:
        return sum(self.statuses.values(), Counter())

    def with_status(self, status: str) -> int:
        return self.statuses[status].total()
