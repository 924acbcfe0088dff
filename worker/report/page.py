"""Renders the report from the assigned answers."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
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
from worker.report.tally import EXAMPLES, MilieuTally, ReportRow, Tally

# Dark and light take turns, so that neighbours differ for colour-blind readers too.
_COLOURS = ("#6246b5", "#f0b429", "#0b7583", "#f590b4", "#37752f", "#8fc1f7", "#b23f17", "#c2d465", "#6d4a39")
_FALLBACK_COLOUR = "#c3c8d1"
_EXCERPT_CHARACTERS = 240
_UNKNOWN_WORDS = 40


class Milieu(NamedTuple):
    name: str
    colour: str
    is_light: bool
    is_fallback: bool
    typical: list[ReportRow]
    borderline: list[ReportRow]
    keywords: MilieuKeywords | None


def write_report(
    rows: Iterable[ReportRow], segmentation: Segmentation | None, output: Path, campaigns: Mapping[str, int] = {}
) -> int:
    """Write the page and return the number of answers. Without a segmentation, it says nothing about words."""
    with open_text_output(output) as file:
        lexicon = lexicon_of(segmentation) if segmentation else None
        tally = Tally(rows)
        totals = tally.totals()
        keywords = segmentation.milieus if segmentation else {}
        fallback = segmentation.fallback if segmentation else tally.fallback
        names = sorted({**keywords, **dict(totals.most_common())}, key=lambda name: name == fallback)
        milieus = []
        for position, name in enumerate(names):
            seen = tally.milieus[name]
            use = keyword_use(lexicon, keywords[name], seen.evidence) if lexicon and name in keywords else None
            colour, is_light = (_FALLBACK_COLOUR, True) if name == fallback else (_colour(position), position % 2 == 1)
            milieus.append(Milieu(name, colour, is_light, name == fallback, *_examples(seen), use))
        template = _environment().get_template("report.html")
        file.write(
            template.render(
                segmentation=segmentation,
                written=datetime.now(configured_zone()),
                tally=tally,
                totals=totals,
                milieus=milieus,
                fallback=fallback,
                contests=charts.contest_shares(tally.contests),
                timeline=charts.timeline(tally.days),
                histograms=charts.histograms(tally.contests),
                unknown=unknown_words(lexicon, tally.texts).most_common(_UNKNOWN_WORDS) if lexicon else None,
                campaigns=campaigns,
                min_answers=MIN_ANSWERS,
                most_histograms=charts.MOST_HISTOGRAMS,
            )
        )
    return tally.answers


def excerpt(text: str, evidence: Sequence[str] | None) -> list[str]:
    """A text around its first evidence word, in pieces: every second one is an evidence word."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    words = "|".join(map(re.escape, filter(None, evidence or ()))) or "(?!)"
    pattern = re.compile(rf"(?<![^\W\d_])({words})(?![^\W\d_])", re.IGNORECASE)
    if len(text) > _EXCERPT_CHARACTERS:
        first = pattern.search(text)
        start = first.start() - _EXCERPT_CHARACTERS // 3 if first and first.end() > _EXCERPT_CHARACTERS else 0
        start = max(start, 0)
        end = start + _EXCERPT_CHARACTERS
        text = ("… " if start else "") + text[start:end] + (" …" if end < len(text) else "")
    return pattern.split(text)


def _examples(seen: MilieuTally) -> tuple[list[ReportRow], list[ReportRow]]:
    """Typical answers, and borderline ones: by turns those nearest to another milieu and to the threshold."""
    typical = seen.typical.rows()
    shown = {row.text.casefold(): row for row in typical}
    for row in filter(None, chain(*zip_longest(seen.narrow.rows(), seen.weak.rows()))):
        shown.setdefault(row.text.casefold(), row)
    return typical, list(shown.values())[len(typical) :][:EXAMPLES]


def _colour(position: int) -> str:
    if position < len(_COLOURS):
        return _COLOURS[position]
    return f"hsl({position * 137.5 % 360:.0f} 55% {72 if position % 2 else 33}%)"


def _percent(share: float) -> str:
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": _percent, "number": "{:,}".format, "counted": counted, "excerpt": excerpt}
    return environment
