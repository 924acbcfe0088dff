"""Opening a file that a user names, where `-` is standard input."""

import sys
from pathlib import Path
from typing import IO

from textsim import InputError
from textsim.files import read_whole

STDIN = "-"


def name_of(path: Path | str) -> str:
    return "standard input" if str(path) == STDIN else str(path)


def open_bytes(path: Path | str) -> IO[bytes]:
    if str(path) == STDIN:
        return sys.stdin.buffer
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None


def read_text(path: Path | str) -> str:
    with open_bytes(path) as file:
        return read_whole(file, name_of(path))
