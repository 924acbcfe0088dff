"""What a cell or a column holds, judged by its content: numbers, dates, choices or text that people typed."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum

MISSING_VALUES = frozenset(("", "-", "NULL", "null", "\\N", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "None"))

_CELLS_JUDGED = 50
_CHARACTERS_JUDGED = 300
# Choices repeat their words. In typed text, at least this share of the cells has a word that no other cell has.
_SHARE_WITH_NEW_WORD = 0.4
_SHARE_OF_PHRASES = 0.25

_VALUE = re.compile(r"[-+]?\d[\d .,:/+-]*\Z|[^?]{0,25}\d[^?]{0,20}[ T]\d\d?:\d\d[^?]{0,50}\Z|[^\s@]+@[^\s@]+\Z|https?:")
_YES_OR_NO = re.compile(
    r"(?:ja|nein|yes|no|oui|non|s[iì]|true|false|wahr|falsch)(?:\Z|[,.!]| [a-zäöü])|[yjnx]\Z", re.IGNORECASE
)
_WORD = re.compile(r"\w+")
_LOWER_CASE_WORD = re.compile(r"(?:\A|\s)[a-zà-ÿ]{2}")
_CODE = re.compile(r"\S*[\d_]\S*|.|[A-Z]{2,3}")
_is_upload = re.compile(r".*\.(?:jpe?g|png|heic|gif|pdf|docx?|mp[34]|mov)", re.IGNORECASE).fullmatch


class Text(IntEnum):
    """How much a column looks like free text."""

    NONE = 0  # Numbers, dates, codes, addresses, choices, or nothing.
    WORDS = 1  # Typed, but names or single words.
    PROSE = 2


def is_value(cell: str) -> bool:
    """Whether a cell is a number, a date, an e-mail address or a link, and so neither a label nor an answer."""
    return bool(_VALUE.match(cell.strip()))


def is_code(cell: str) -> bool:
    """Such as `TF01_01`, `m42` or `ZH`."""
    return bool(_CODE.fullmatch(cell[:_CHARACTERS_JUDGED]))


def filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell not in MISSING_VALUES]


def is_yes_or_no(cells: Sequence[str]) -> bool:
    """Whether a column answers a yes-or-no question. A few letters may as well be ids."""
    cells = filled(cells)
    if all(len(cell) == 1 for cell in cells):
        return len(cells) > 2 and set("".join(cells).lower()) in ({"y", "n"}, {"j", "n"})
    return sum(map(bool, map(_YES_OR_NO.match, cells))) > len(cells) / 2


def text_kind(cells: Sequence[str], elsewhere: Counter[str]) -> Text:
    """`elsewhere` counts the columns in which each cell occurs: the steps of a scale occur in several."""
    cells = filled(cells)[:_CELLS_JUDGED]
    typed = [cell[:_CHARACTERS_JUDGED] for cell in cells if elsewhere[cell] < 2 and _is_wording(cell)]
    if len(typed) < len(cells) / 2 or all(map(_YES_OR_NO.match, typed)):
        return Text.NONE
    words = [set(_WORD.findall(cell.casefold())) for cell in typed]
    counts = Counter(word for cell in words for word in cell)
    if sum(any(counts[word] == 1 for word in cell) for cell in words) < _SHARE_WITH_NEW_WORD * len(typed):
        return Text.NONE
    # Names, places and addresses have capitals throughout.
    phrases = sum(" " in cell and bool(_LOWER_CASE_WORD.search(cell)) for cell in typed)
    return Text.PROSE if phrases >= _SHARE_OF_PHRASES * len(typed) else Text.WORDS


def _is_wording(cell: str) -> bool:
    cell = cell[:_CHARACTERS_JUDGED]
    if is_value(cell) or is_code(cell) or _is_upload(cell) or cell[0] in "{[":
        return False
    return sum(map(str.isdigit, cell)) * 5 <= sum(map(str.isalpha, cell))  # Not a browser's name, for one.
