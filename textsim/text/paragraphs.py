"""From lines to paragraphs: which line ends are mere wraps, and which hyphens only break a word."""

import re
from collections.abc import Iterator

from textsim.text.stopwords import stop_words
from textsim.text.words import folded

_WIDEST_WRAP = 200  # Nobody wraps lines wider than this.
_MANY_LINES = 30
_SOFT_HYPHENS = "\xad¬"
_BROKEN_WORD = re.compile(r"[^\W\d_]+[-‐]$")
_FIRST_WORD = re.compile(r"[^\W\d_]*")
_HYPHENATED = re.compile(r"\b[^\W\d_]{1,40}-(?=([^\W\d_]+))")
_AFTER_ELLIPSIS = {"und", "oder", "bzw", "sowie", "bis", "noch", "als", "wie", "u", "and", "or", "et", "ou"}
_CLOSED = re.compile(r"[.?!…。？！]\W{0,4}$")


def each_paragraph(text: str, language: str) -> Iterator[tuple[str, set[int]]]:
    """Each paragraph as one line with single spaces; and the places in it where a line ended although it had room.

    An empty line always ends a paragraph. So does a line without a stop that has room to spare, such as a heading.
    A few lines say little about the room, so there it must also start after a sentence.
    """
    lines = [" ".join(line.split()) for line in re.split(r"\r\n|[\n\r]", text.replace("\u2029", "\n\n"))]
    is_long = len(lines) >= _MANY_LINES
    width = _wrap_width(lines) * (0.85 if is_long else 1)
    compounds = {(match[0] + match[1]).lower() for match in _HYPHENATED.finditer(text)} if "-\n" in text else set()
    parts: list[str] = []
    early_ends: set[int] = set()
    length, after_sentence = 0, True
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if not line:
            continue
        has_room = len(line) + 1 + len(following.partition(" ")[0]) <= width
        may_end, closed = not following[:1].islower(), bool(_CLOSED.search(line[-6:]))
        stops_short = has_room and not closed and not _goes_on(line, language)
        stops_short = stops_short and (is_long or (after_sentence and line[-1] not in ",;:"))
        if not following or (may_end and (stops_short or len(line) > _WIDEST_WRAP)):
            if paragraph := "".join([*parts, line]).replace("\xad", "").strip():
                yield paragraph, early_ends
            parts, early_ends, length, after_sentence = [], set(), 0, True
            continue
        parts.append(_wrapped(line, following, compounds).replace("\xad", ""))
        length, after_sentence = length + len(parts[-1]), closed
        if has_room:
            early_ends.add(length)


def _wrap_width(lines: list[str]) -> float:
    """A length up to which a line certainly had room. In a proportional font, full lines differ in their lengths."""
    lengths = sorted(len(line) for line in lines if " " in line)
    widest = lengths[len(lengths) * 95 // 100] if lengths else 0
    return widest - max(widest - 40, 0) / 4


def _goes_on(line: str, language: str) -> bool:
    last = line.rpartition(" ")[2]
    return last[-1] in "-‐" + _SOFT_HYPHENS or (last.islower() and folded(last) in stop_words(language))


def _wrapped(line: str, following: str, compounds: set[str]) -> str:
    """The line with what joins it to the next. `compounds` stand elsewhere in the text with their hyphen."""
    if line[-1] in _SOFT_HYPHENS:
        return line[:-1]
    if line[-1] in "-‐" and (head := _BROKEN_WORD.search(line[-40:])) and following[0].isalnum():
        tail = _FIRST_WORD.match(following)[0]  # type: ignore[index]
        if tail in _AFTER_ELLIPSIS:  # Ein- und Ausgang
            return line + " "
        return line[:-1] if tail[:1].islower() and (head[0] + tail).lower() not in compounds else line
    return line + " "
