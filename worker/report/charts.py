"""The numbers behind the report's charts. The template draws them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from worker.report.tally import ContestTally

MOST_CONTESTS = 40
MOST_HISTOGRAMS = 12
_MOST_PERIODS = 26
_FEW_ANSWERS = 5

# For each unit, two functions: from a day to the first day of its period, and from that to a label.
_PERIODS: dict[str, tuple[Callable[[date], date], Callable[[date], str]]] = {
    "day": (lambda day: day, lambda day: f"{day.day} {day:%b}"),
    "week": (lambda day: day - timedelta(days=day.weekday()), lambda day: f"{day.day} {day:%b}"),
    "month": (lambda day: day.replace(day=1), lambda day: f"{day:%b %Y}"),
    "quarter": (
        lambda day: date(day.year, day.month - (day.month - 1) % 3, 1),
        lambda day: f"Q{(day.month + 2) // 3} {day.year}",
    ),
    "year": (lambda day: date(day.year, 1, 1), lambda day: str(day.year)),
}


class Shares(NamedTuple):
    label: str
    milieus: Counter[str]

    @property
    def is_thin(self) -> bool:
        return 0 < self.milieus.total() < _FEW_ANSWERS


class Timeline(NamedTuple):
    unit: str
    first: date
    last: date
    answers: int
    periods: list[Shares]


class Histogram(NamedTuple):
    contest: str
    counts: list[int]
    low: float
    high: float
    threshold: float | None
    below: int


def contest_shares(contests: Mapping[str, ContestTally]) -> list[Shares]:
    """The largest contests, and the rest as one."""
    names = _by_size(contests)
    shown = len(names) if len(names) <= MOST_CONTESTS + 1 else MOST_CONTESTS
    shares = [Shares(name, contests[name].milieus) for name in names[:shown]]
    if rest := names[shown:]:
        milieus = sum((contests[name].milieus for name in rest), Counter[str]())
        shares.append(Shares(f"{len(rest):,} smaller contests", milieus))
    return shares


def timeline(days: Counter[tuple[date, str]]) -> Timeline | None:
    """Shares by day, or by the shortest longer unit that keeps the number of columns small."""
    if not days:
        return None
    first, last = min(days)[0], max(days)[0]
    span = [first + timedelta(days=number) for number in range((last - first).days + 1)]
    fitting = (unit for unit, (start, _) in _PERIODS.items() if len(set(map(start, span))) <= _MOST_PERIODS)
    unit = next(fitting, None)
    start, label = _PERIODS[unit or "year"]
    periods: defaultdict[date, Counter[str]] = defaultdict(Counter)
    for (day, milieu), count in days.items():
        periods[start(day)][milieu] += count
    starts = sorted(set(map(start, span)) if unit else periods)  # One stray date must not add decades of gaps.
    return Timeline(unit or "year", first, last, days.total(), [Shares(label(day), periods[day]) for day in starts])


def histograms(contests: Mapping[str, ContestTally]) -> list[Histogram]:
    """The best scores of the largest contests, all on one axis."""
    names = [name for name in _by_size(contests) if contests[name].scores][:MOST_HISTOGRAMS]
    if not names:
        return []
    scores = {name: np.frombuffer(contests[name].scores, np.float32) for name in names}
    thresholds = [limit for name in names if (limit := contests[name].threshold) is not None]
    ends = [*thresholds, *(float(end) for values in scores.values() for end in (values.min(), values.max()))]
    low, high = min(ends), max(ends)
    if high - low < 0.01:
        low, high = low - 0.05, high + 0.05
    charts = []
    for name, values in scores.items():
        counts, _ = np.histogram(values.astype(np.float64), 20 if len(values) < 500 else 40, (low, high))
        limit = contests[name].threshold
        below = 0 if limit is None else int(np.count_nonzero(values < np.float32(limit)))
        charts.append(Histogram(name, counts.tolist(), low, high, limit, below))
    return charts


def confidence_bins(confidences: Sequence[float]) -> list[int]:
    """The number of answers in each tenth from 0 to 1; empty if the method gives no confidence."""
    return np.histogram(np.asarray(confidences), 10, (0, 1))[0].tolist() if confidences else []


def _by_size(contests: Mapping[str, ContestTally]) -> list[str]:
    return sorted(contests, key=lambda name: (-contests[name].milieus.total(), name))
