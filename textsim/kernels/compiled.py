"""How kernels are compiled: serial, so that a fork is safe, and cached on disk."""

import re
import sys
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from textsim.files.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(r"^from ([\w.]+) import ", re.MULTILINE)

_config: Any = numba.config


def kernel(function: Function) -> Function:
    """Cache where numba does (beside the source, or in the user's folder), else under MILIEU_CACHE, else not at all."""
    # numba notices only a change in the kernel's own file. But it names the cache file after the function.
    function.__qualname__ += f"_{_digest_of_imports(function.__module__)}"
    configured = _config.CACHE_DIR
    for folder in (configured, str(cache_folder() / "kernels")):
        _config.CACHE_DIR = folder
        try:
            return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
        except RuntimeError:  # No writable folder.
            continue
        finally:
            _config.CACHE_DIR = configured
    return cast(Function, numba.njit(nogil=True, error_model="numpy")(function))


@cache
def _digest_of_imports(module: str) -> str:
    """Changes with the source of any module of the same package that this one imports, directly or not."""
    digest = sha256()
    for name in _IMPORT.findall(_source(module)):
        if name.partition(".")[0] == module.partition(".")[0]:
            digest.update((_source(name) + _digest_of_imports(name)).encode())
    return digest.hexdigest()[:12]


def _source(module: str) -> str:
    return Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
