"""A trained model as one file of named arrays. Reading it runs no code."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from textsim.errors import InputError


def write_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_arrays(path: Path, kind: str, names: Iterable[str]) -> tuple[dict[str, np.ndarray], str]:
    """The named arrays, and a hash of their content."""
    try:
        with path.open("rb") as file:
            archive = np.load(file)
            arrays = {name: archive[name] for name in names}
    except (OSError, ValueError, LookupError, EOFError, BadZipFile) as error:
        raise InputError(f"cannot read {path}: make it again with `milieu vectors train --kind {kind}`") from error
    digest = hashlib.sha256()
    for array in arrays.values():
        digest.update(np.ascontiguousarray(array).data)
    return arrays, digest.hexdigest()
