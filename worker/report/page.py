"""Renders the report from the tally of the answers."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from textsim import Segmentation
from textsim.assignment import MIN_ANSWERS, MilieuKeywords, keyword_use, lexicon_of, unknown_words
from worker.files.dates import configured_zone
from worker.files.output import open_text_output
from worker.progress import counted
from worker.report import charts
from worker.report.accuracy import MIN_REVIEWS, Accuracy
from worker.report.tally import EXAMPLES, SAMPLED_ANSWERS, MilieuTally, ReportRow, Tally

# Dark and light take turns, so that neighbours differ for colour-blind readers too.
_COLOURS: tuple[str, ...] = (
    "#6246b5",
    "#f0b429",
    "#0b7583",
    "#f590b4",
    "#37752f",
    "#8fc1f7",
    "#b23f17",
    "#c2d465",
    "#6d4a39",
)
_COLOURS += tuple(f"hsl({place * 137.5 % 360:.0f} 55% {72 if place % 2 else 33}%)" for place in range(9, 30))
_UNKNOWN_WORDS = 40


class Milieu(NamedTuple):
    name: str
    style: str  # The CSS class with its colour.
    is_fallback: bool
    typical: list[ReportRow]
    borderline: list[ReportRow]
    keywords: MilieuKeywords | None


@dataclass(frozen=True, kw_only=True)
class Report:
    """All that the template shows."""

    segmentation: Segmentation | None
    written: datetime
    tally: Tally
    milieus: list[Milieu]
    fallback: str | None
    contests: list[charts.Shares]
    timeline: charts.Timeline | None
    histograms: list[charts.Histogram]
    confidences: list[int]
    unknown: list[tuple[str, int]] | None
    campaigns: Mapping[str, int]
    accuracy: Accuracy | None


class Words(NamedTuple):
    keywords: dict[str, MilieuKeywords]
    unknown: list[tuple[str, int]] | None


def study_words(tally: Tally, segmentation: Segmentation | None) -> Words:
    """The part of the report that needs the word vectors. It reads only the tally's sample."""
    if segmentation is None:
        return Words({}, None)
    lexicon, lists = lexicon_of(segmentation), segmentation.milieus
    uses = {name: keyword_use(lexicon, keywords, tally.milieus[name].evidence) for name, keywords in lists.items()}
    return Words(uses, unknown_words(lexicon, tally.texts).most_common(_UNKNOWN_WORDS))


def make_report(
    tally: Tally,
    segmentation: Segmentation | None,
    campaigns: Mapping[str, int] = {},
    accuracy: Accuracy | None = None,
    words: Words | None = None,
) -> Report:
    """Without a segmentation, the report says nothing about words."""
    keywords, unknown = words or study_words(tally, segmentation)
    fallback = segmentation.fallback if segmentation else tally.fallback
    names = sorted({**keywords, **dict(tally.totals().most_common())}, key=lambda name: name == fallback)
    milieus = [
        Milieu(name, style, name == fallback, *_examples(tally.milieus[name]), keywords.get(name))
        for name, style in styles(names, fallback).items()
    ]
    return Report(
        segmentation=segmentation,
        written=datetime.now(configured_zone()),
        tally=tally,
        milieus=milieus,
        fallback=fallback,
        contests=charts.contest_shares(tally.contests),
        timeline=charts.timeline(tally.days),
        histograms=charts.histograms(tally.contests),
        confidences=charts.confidence_bins(tally.confidences),
        unknown=unknown,
        campaigns=campaigns,
        accuracy=accuracy,
    )


def write_report(report: Report, output: Path) -> None:
    with open_text_output(output) as file:
        file.write(_environment().get_template("report.html").render(report=report))


def styles(milieus: Sequence[str], fallback: str | None) -> dict[str, str]:
    """The CSS class that gives each milieu its colour."""
    return {name: "fallback" if name == fallback else f"m{place % len(_COLOURS)}" for place, name in enumerate(milieus)}


def excerpt(text: str, evidence: Sequence[str] | None, length: int = 240) -> list[str]:
    """A text around its first evidence word, in pieces: every second one is an evidence word."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    words = "|".join(map(re.escape, filter(None, evidence or ()))) or "(?!)"
    pattern = re.compile(rf"(?<![^\W\d_])({words})(?![^\W\d_])", re.IGNORECASE)
    if len(text) > length:
        first = pattern.search(text)
        start = first.start() - length // 3 if first and first.end() > length else 0
        start = max(start, 0)
        end = start + length
        text = ("… " if start else "") + text[start:end] + (" …" if end < len(text) else "")
    return pattern.split(text)


def _examples(seen: MilieuTally) -> tuple[list[ReportRow], list[ReportRow]]:
    """Typical answers, and borderline ones: by turns those nearest to another milieu and to the threshold."""
    typical = seen.typical.rows()
    shown = {row.text.casefold(): row for row in typical}
    for row in filter(None, chain(*zip_longest(seen.narrow.rows(), seen.weak.rows()))):
        shown.setdefault(row.text.casefold(), row)
    return typical, list(shown.values())[len(typical) :][:EXAMPLES]


def _percent(share: float) -> str:
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _size(part: float, whole: float) -> str:
    """The CSS class for a bar's length in percent. A strict Content-Security-Policy allows no `style` attribute."""
    return f"p{max(round(100 * part / whole), 1) if part else 0}"


def prepare_templates(environment: Environment) -> None:
    """Give a Jinja environment the settings and the names that the report's templates use."""
    environment.autoescape = environment.trim_blocks = environment.lstrip_blocks = True
    environment.undefined = StrictUndefined
    environment.filters |= {"percent": _percent, "number": "{:,}".format, "counted": counted, "excerpt": excerpt}
    environment.filters |= {"size": _size}
    environment.globals |= {"colours": _COLOURS, "min_answers": MIN_ANSWERS, "min_reviews": MIN_REVIEWS}
    environment.globals |= {"most_histograms": charts.MOST_HISTOGRAMS, "sampled_answers": SAMPLED_ANSWERS}


def _environment() -> Environment:
    environment = Environment(loader=PackageLoader(__package__))
    prepare_templates(environment)
    return environment
