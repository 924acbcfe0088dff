"""Where results go: stdout, or a file that appears whole or not at all."""

import errno
import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from textsim import InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def is_stdout(output: Path | None) -> bool:
    return output is None or str(output) in ("-", "/dev/stdout")


@contextmanager
def open_output(output: Path | None) -> Iterator[IO[bytes]]:
    try:
        if output is None or is_stdout(output):
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()  # Inside the command, typer ends quietly when the pipe has closed.
        elif os.path.exists(output) and not output.is_file():  # noqa: PTH110 (Path.exists raises on a locked folder)
            with _create(output, output) as file:
                yield file
        else:
            with _replacing(output) as file:
                yield file
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise InputError(f"cannot write {output or 'the output'}: {error.strerror}; make room first") from None


@contextmanager
def open_text_output(output: Path | None, encoding: str = "utf-8") -> Iterator[IO[str]]:
    with open_output(output) as file:
        text = io.TextIOWrapper(file, encoding=encoding, errors="replace", newline="")
        try:
            yield text
        finally:
            text.detach()  # Flushes, and leaves stdout open.


@contextmanager
def _replacing(output: Path) -> Iterator[IO[bytes]]:
    target = output.resolve()
    temporary = target.with_name(f".{target.name[:100]}.{os.getpid()}.part")
    file = _create(temporary, output)
    try:
        with file:
            if target.exists():
                shutil.copymode(target, temporary)
            yield file
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _create(path: Path, output: Path) -> IO[bytes]:
    try:
        return path.open("wb")
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}; give -o a file in a writable folder") from None
