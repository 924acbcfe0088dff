"""Splitting running text into sentences."""

import re
from collections.abc import Iterator

import sentencex

# sentencex never splits inside quotes or brackets, so one unclosed mark would swallow pages: hide them all.
_HIDE_QUOTES = str.maketrans(dict.fromkeys("\"'„“”‚‘’«»‹›()[]", " "))
# Its time grows with the square of its input, so it gets windows, with some context on either side.
_WINDOW, _CONTEXT = 4000, 60
# Nobody wraps lines this wide: such a line is a paragraph, and a short line next to it a heading.
_WIDEST_WRAP = 200

# What still belongs to a sentence after its last mark. French sets its closing quote off with a space.
_CLOSERS = re.compile(r"""(?:["'“”‘’«»‹›)\]]| [»›)\]](?![\w„"‚]))*""")
_INITIAL = re.compile(r"(?:^|[ (])[A-ZÄÖÜÉ]\.$")
_GERMAN_ORDINAL = re.compile(
    r"(?:^|\b(?:[aiu]m|beim|vom|zu[mr]|[ai]ns|de[mnrs]|die|das|(?:[dkms]?ein|ihr|unser|jed|dies)(?:e[mnrs]?)?) )"
    r"(?:\d{1,3}\.?(?: (?:und|bis|oder) |[-–/]))?\d{1,3}\.$",
    re.IGNORECASE,
)
_COUNTED_NOUN = re.compile(r"(?<=\d\.) (?:Jahrhundert|Jahrtausend|Jh\b)")


def split_sentences(text: str, language: str = "de") -> list[str]:
    """The sentences of a text, with runs of white space as single spaces. An empty line always ends a sentence."""
    return [sentence for sentence, _ in each_sentence(text, language)]


def each_sentence(text: str, language: str) -> Iterator[tuple[str, bool]]:
    language = re.split("[-_]", language)[0].lower()
    for paragraph in _paragraphs(text):
        start = 0
        for end in _proposed_ends(paragraph, language):
            if end > start and _ends_sentence(paragraph, start, end, language):
                yield paragraph[start:end].strip(), False
                start = end
        yield paragraph[start:].strip(), True


def _paragraphs(text: str) -> Iterator[str]:
    lines: list[str] = []
    for raw in [*re.split(r"\r\n|[\n\r]", text.replace("\u2029", "\n\n")), ""]:
        line = " ".join(raw.split())
        if lines and (not line or (max(len(line), len(lines[-1])) > _WIDEST_WRAP and not line[0].islower())):
            yield " ".join(lines)
            lines = []
        if line:
            lines.append(line)


def _proposed_ends(paragraph: str, language: str) -> Iterator[int]:
    """The library's sentence ends, as positions after any closing quotes."""
    for start in range(0, len(paragraph), _WINDOW):
        offset = max(0, start - _CONTEXT)
        window = paragraph[offset : start + _WINDOW + _CONTEXT].translate(_HIDE_QUOTES)
        for sentence in sentencex.get_sentence_boundaries(language, window)[:-1]:
            end = offset + sentence["start_index"] + len(sentence["text"].rstrip())
            if start < end <= start + _WINDOW and (closers := _CLOSERS.match(paragraph, end)):
                yield closers.end()


def _ends_sentence(paragraph: str, start: int, end: int, language: str) -> bool:
    before, after = paragraph[max(start, end - _CONTEXT) : end].lstrip(), paragraph[end : end + _CONTEXT].lstrip()
    if not after or after[0].islower() or after[0] in ",;:.!?" or _INITIAL.search(before):
        return False
    return language != "de" or not (_GERMAN_ORDINAL.search(before) or _COUNTED_NOUN.match(paragraph, end))
