"""Bytes to text, for files as editors and spreadsheets save them."""

import math
import re
from typing import IO

from charset_normalizer import from_bytes

from textsim.errors import InputError
from textsim.limits import MAX_READ_AT_ONCE

# Among all code pages, short German text is often taken for Czech or Turkish.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_UTF8_UMLAUT = re.compile(b"\xc3[\xa4\xb6\xbc]")


def find_encoding(data: bytes, name: object) -> str:
    """The codec of `data`; `name` says in a message which file is meant."""
    # The library's check for garbled text is off, because it takes emoji and rows of punctuation for garbage.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    fitting = {encoding for match in matches for encoding in match.could_be_from_charset}
    encoding = next((encoding for encoding in _ENCODINGS if encoding in fitting), None)
    if encoding is None or (encoding != "utf_16" and data.count(0) > 2 + len(data) // 4):
        raise InputError(f"{name} is not text in UTF-8, Windows-1252 or UTF-16 with a BOM: save it as UTF-8")
    if encoding == "cp1252" and _UTF8_UMLAUT.search(data):
        raise InputError(f"{name} mixes UTF-8 with another encoding: save all of it as UTF-8")
    return "utf_8_sig" if encoding == "utf_8" else encoding


def decode(data: bytes, name: object) -> str:
    """The text of a file, without its byte-order mark."""
    return data.decode(find_encoding(data, name))


def read_whole(file: IO[bytes], name: object) -> str:
    """The text of a file, with every kind of line end as a line feed."""
    data = file.read(MAX_READ_AT_ONCE + 1)
    if len(data) > MAX_READ_AT_ONCE:
        raise InputError(f"{name} is over the limit of {MAX_READ_AT_ONCE // 10**6} MB for such a file: split it")
    return decode(data, name).replace("\r\n", "\n").replace("\r", "\n")
