"""An apostrophe before each CSV cell that a spreadsheet would run or rewrite, and its removal on reading."""

import re

_FORMULA = r"\s*[=+@-]|[\t\r]"
_MONTH = r"(?:jan|feb|m[aä]r|mrz|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}"
# Excel drops leading zeros, rounds from 12 digits on, and takes 1.5, 3-4 or mai-27 for a date.
_REWRITTEN = (
    r"(?![1-9]\d{0,10}\Z|0\Z)"
    rf"(?:[ ($€.,]*\d(?:[\d .:/%€)e+-]|,(?! ))*|(?:\d+[ ./-]*)?{_MONTH}[ ./-]*\d+|\d+[ ./-]*{_MONTH}"
    r"|true|false|wahr|falsch)\Z"
)
# Most cells are ids or prose, and are told by their first characters.
_HARMLESS = r"[1-9][0-9]{0,10}(?![^\0])|[A-Za-z](?:[0-9]|[^0-9\0]{12})"

needs_guard = re.compile(rf"(?!{_HARMLESS})(?i:'*(?:{_FORMULA}|{_REWRITTEN}))").match
suspects = re.compile(rf"\0(?!{_HARMLESS})([^\0]*)").findall  # Among many cells, each with a NUL before it.
# Also text whose own apostrophe the reader would take for a guard.
is_formula = re.compile(rf"{_FORMULA}|'+(?:{_FORMULA}|{_REWRITTEN})", re.IGNORECASE).match


def guard(text: str) -> str:
    """Keep formulas, and text that looks like a number or a date, as they are."""
    return "'" + text if needs_guard(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and needs_guard(text) else text
