"""What the report needs to know about the answers, gathered in one pass."""

import math
import random
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import NamedTuple

from worker.files.dates import configured_zone, wall_clock

EXAMPLES = 4
SAMPLED_TEXTS = 20_000
_EVIDENCE_WORDS = 10_000  # Kept for each milieu. When twice as many are counted, the rarest are dropped.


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


@dataclass
class ContestTally:
    milieus: Counter[str] = field(default_factory=Counter)
    scores: "array[float]" = field(default_factory=lambda: array("f"))
    threshold: float | None = None


@dataclass
class MilieuTally:
    typical: BottomRows = field(default_factory=BottomRows)
    narrow: BottomRows = field(default_factory=BottomRows)  # Close to another milieu.
    weak: BottomRows = field(default_factory=BottomRows)  # Close to the threshold.
    evidence: Counter[str] = field(default_factory=Counter)


class Tally:
    """Counts, a few examples and a sample of the texts. Of every other answer only its score stays, in 4 bytes."""

    def __init__(self, rows: Iterable[ReportRow]) -> None:
        self.answers = 0
        self.statuses: Counter[str] = Counter()
        self.contests: defaultdict[str, ContestTally] = defaultdict(ContestTally)
        self.milieus: defaultdict[str, MilieuTally] = defaultdict(MilieuTally)
        self.days: Counter[tuple[date, str]] = Counter()
        self.texts: list[str] = []
        self.fallback: str | None = None
        self._random = random.Random(0)
        zone = configured_zone()
        for row in rows:
            self.answers += 1
            self.statuses[row.status] += 1
            contest = self.contests[row.contest]
            contest.milieus[row.milieu] += 1
            if row.submitted_at:
                self.days[wall_clock(row.submitted_at, zone).date(), row.milieu] += 1
            if row.status in ("below_threshold", "unscorable"):
                self.fallback = row.milieu
            if row.score is not None:
                contest.scores.append(row.score)
                contest.threshold = row.threshold
                self._consider(row, row.score)
            self._sample(row.text)

    def totals(self) -> Counter[str]:
        return sum((contest.milieus for contest in self.contests.values()), Counter())

    def _consider(self, row: ReportRow, score: float) -> None:
        milieu = self.milieus[row.milieu]
        if row.status == "below_threshold":
            milieu.typical.offer(score, row)
            milieu.weak.offer((row.threshold or 0) - score, row)
        elif row.status != "reviewed":  # A review says nothing about how well the keywords work.
            margin = row.margin or 0
            milieu.typical.offer(-score - margin, row)
            milieu.narrow.offer(margin, row)
            milieu.weak.offer(score - (row.threshold or 0), row)
            for word in row.evidence or ():
                milieu.evidence[word] += 1
            if len(milieu.evidence) > 2 * _EVIDENCE_WORDS:
                milieu.evidence = Counter(dict(milieu.evidence.most_common(_EVIDENCE_WORDS)))

    def _sample(self, text: str) -> None:
        """Reservoir sampling: every answer has the same chance."""
        if len(self.texts) < SAMPLED_TEXTS:
            self.texts.append(text)
        elif (place := int(self._random.random() * self.answers)) < SAMPLED_TEXTS:
            self.texts[place] = text
