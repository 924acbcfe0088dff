"""The folder for downloads and whatever is derived from them."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from textsim.errors import InputError


def cache_folder() -> Path:
    return Path(os.environ.get("MILIEU_CACHE") or "~/.cache/milieu").expanduser().absolute()


def build_once(folder: Path, build: Callable[[Path], None]) -> Path:
    """Return `folder`, after `build` has filled it if it was missing.

    Of several processes one builds and the others wait. The folder appears whole or not at all.
    """
    if folder.exists():
        return folder
    from filelock import FileLock

    partial = folder.with_name(folder.name + ".partial")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(folder.name + ".lock")):
            if not folder.exists():
                shutil.rmtree(partial, ignore_errors=True)  # Left by a process that was killed.
                partial.mkdir()
                try:
                    build(partial)
                    _flush(partial)
                    partial.rename(folder)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
    except OSError as error:
        raise InputError(
            f"cannot write {folder} ({error.strerror or error}): set MILIEU_CACHE to a writable folder with room"
        ) from error
    return folder


def _flush(folder: Path) -> None:
    """Without this, a power cut could leave the final name on empty files."""
    for path in folder.iterdir():
        if path.is_file():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
