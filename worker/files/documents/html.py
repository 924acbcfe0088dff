"""The text that a browser shows of an HTML page."""

import re
from collections import Counter
from html.parser import HTMLParser

SUPERSCRIPT = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")  # So that a footnote's mark is no part of a word or number.

_BLOCKS = re.compile(
    "p|div|h[1-6r]|li|[oud]l|d[td]|t[rdh]|table|blockquote|pre|section|article|aside|header|footer|main|figure"
    "|(fig)?caption|address|summary|center|body"
)
_UNSHOWN = {"script", "style", "title", "template", "noscript", "nav", "svg", "rt", "select", "button"}
_EMPTY = {"br", "hr", "img", "input", "link", "meta", "wbr"}  # They have no end tag.
_PAGE_MARK = re.compile(r"\b(?:pagebreak|pagenum)\b")
_HIDDEN_STYLE = re.compile(r"display: *none")
_SPACES = re.compile(r"[ \t\r\n\f]+")


def html_paragraphs(markup: str) -> list[str]:
    """A `<br>` is a line end inside its paragraph."""
    parser = _TextParser()
    parser.feed(markup)
    parser.close()
    return ["".join(parts) for parts in parser.paragraphs]


class _TextParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.paragraphs: list[list[str]] = [[]]
        self._open: list[tuple[str, bool]] = []  # The open elements, and whether each is hidden.
        self._counts: Counter[str] = Counter()
        self._hidden = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("p", "li", "td", "tr") and self._open and self._open[-1][0] == tag:  # Their end tags are optional.
            self.handle_endtag(tag)
        if _BLOCKS.fullmatch(tag):
            self.paragraphs.append([])
        elif tag == "br":
            self.paragraphs[-1].append("\n")
        if tag not in _EMPTY:
            given = {name: value or "" for name, value in attrs}
            is_page_mark = _PAGE_MARK.search(" ".join(given.get(name, "") for name in ("class", "role", "epub:type")))
            hidden = tag in _UNSHOWN or "hidden" in given or bool(_HIDDEN_STYLE.search(given.get("style", "")))
            hidden = hidden or (tag in ("span", "a") and bool(is_page_mark))
            self._open.append((tag, hidden))
            self._counts[tag] += 1
            self._hidden += hidden

    def handle_endtag(self, tag: str) -> None:
        if _BLOCKS.fullmatch(tag):
            self.paragraphs.append([])
        closed = None
        while self._counts[tag] and closed != tag:
            closed, hidden = self._open.pop()
            self._counts[closed] -= 1
            self._hidden -= hidden

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            text = data if self._counts["pre"] else _SPACES.sub(" ", data)
            self.paragraphs[-1].append(text.translate(SUPERSCRIPT) if self._counts["sup"] and "[" not in text else text)
