"""What a printed or downloaded text holds besides itself: page numbers, running headers, Project Gutenberg's frame."""

import re
from collections import Counter, defaultdict
from itertools import compress, pairwise
from statistics import median
from typing import Any

_GUTENBERG_START = re.compile(r"^[ \t]*\*\*\* ?START OF TH(?:E|IS) PROJECT GUTENBERG[^*]{0,400}\*\*\*", re.MULTILINE)
_GUTENBERG_END = re.compile(r"^[ \t]*(?:\*\*\* ?END OF TH(?:E|IS) |End of (?:the |this )?)(?i:Project Gutenberg)", re.M)
_PAGE_NUMBER = re.compile(
    r"\W{0,3}(?:(?i:seite|page|pagina|[sp]\.) ?)?(?:\d{1,4}|[ivx]{1,6})(?: ?(?:/|von|of|sur|di) ?\d+)?[^\w.]{0,3}"
)
_OUTER_NUMBER = re.compile(r"^\d{1,4}\b|\b\d{1,4}$")
_DIGITS = re.compile(r"\d+")
_LONGEST_HEADER = 120
_HEADER_LINES = 3
_NEARBY_PAGES = 4
_LINES_A_PAGE = range(8, 200)


def body_of(text: str) -> tuple[str, list[str]]:
    """The text without those, with line feeds as its line ends; and a phrase for each kind that was left out."""
    text, left_out = re.sub("\r\n?", "\n", text), []
    if start := _GUTENBERG_START.search(text):
        end = _GUTENBERG_END.search(text, start.end())
        text = text[start.end() : end.start() if end else None]
        left_out.append("what stands outside Project Gutenberg's markers")
    pages = [[" ".join(line.split()) for line in page.split("\n")] for page in text.split("\f")]
    pages, dropped = _without_edges(pages) if len(pages) > 1 else _split_at_headers(pages[0])
    if dropped:
        left_out.append(f"page numbers and running headers ({len(dropped):,}, such as {dropped[0]!r})")
    # A page break is no more than a line end.
    return "\n".join(filter(None, ("\n".join(page).strip("\n") for page in pages))), left_out


def _without_edges(pages: list[list[str]]) -> tuple[list[list[str]], list[str]]:
    """Peel off each page's first and last lines, where they hold its number or recur on the pages nearby."""
    dropped, numbered = [], set()
    for edge in (0, -1) * _HEADER_LINES:
        pages = ["\n".join(page).strip("\n").split("\n") for page in pages]
        lines = [page[edge] if len(page[edge]) <= _LONGEST_HEADER and len(page) > 1 else "" for page in pages]
        patterns = [_DIGITS.sub("0", line) for line in lines]
        # `Kapitel 3` at the top of a page is a heading, unless lines like it also stand in the middle of sentences.
        cuts = [bool(edge) or next(filter(None, page[1:]), "")[:1].islower() for page in pages]
        totals, cutting = Counter(patterns), Counter(compress(patterns, cuts))
        texts = [{own if cutting[own] > totals[own] / 5 else line} for line, own in zip(lines, patterns, strict=True)]
        offsets = [{int(number) - k for number in _OUTER_NUMBER.findall(line)} for k, line in enumerate(lines)]
        needed = 1 if sum(map(any, pages)) <= 2 else 2
        for k, line in enumerate(lines):
            if k not in numbered and (_PAGE_NUMBER.fullmatch(line) or _recurs(offsets, k) >= needed):
                numbered.add(k)
            elif not line or _recurs(texts, k) < needed:
                continue
            dropped.append(pages[k].pop(edge))
    return pages, dropped


def _recurs(marks: list[set[Any]], page: int) -> int:
    """How many of the pages nearby share a mark with this one."""
    nearby = marks[max(page - _NEARBY_PAGES, 0) : page] + marks[page + 1 : page + _NEARBY_PAGES + 1]
    return sum(bool(marks[page] & other) for other in nearby)


def _split_at_headers(lines: list[str]) -> tuple[list[list[str]], list[str]]:
    """Without form feeds, a header is a line that recurs at even distances and, unlike a heading, cuts sentences."""
    filled = [number for number, line in enumerate(lines) if line]
    places = defaultdict(list)
    for place, number in enumerate(filled):
        if len(lines[number]) <= _LONGEST_HEADER:
            places[_DIGITS.sub("0", lines[number])].append(place)
    recurring = [own for own in places.values() if len(own) > 2 and _is_even(own)]
    suspects = {place for own in recurring for place in own}

    def cuts_sentence(place: int) -> bool:
        before = next((k for k in range(place, max(place - 2 * _HEADER_LINES, -1), -1) if k not in suspects), None)
        return before is not None and bool(re.search(r"[^\W\d]-?$", lines[filled[before]]))

    headers = sorted(filled[k] for own in recurring if sum(map(cuts_sentence, own)) >= len(own) / 4 for k in own)
    pages = [lines[start + 1 : end] for start, end in zip([-1, *headers], [*headers, len(lines)], strict=True)]
    return pages, [lines[number] for number in headers]


def _is_even(places: list[int]) -> bool:
    distances = [b - a for a, b in pairwise(places)]
    typical = median(distances)
    return int(typical) in _LINES_A_PAGE and median(abs(d - typical) for d in distances) <= typical / 8
