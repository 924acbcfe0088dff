"""How kernels are compiled: serial, so that a fork is safe, and cached on disk.

numba notices a change only in a kernel's own file. After editing one that others call, delete the `*.nbi` files.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from textsim.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_config: Any = numba.config


def kernel(function: Function) -> Function:
    """Cache where numba does (beside the source, or in the user's folder), else under MILIEU_CACHE, else not at all."""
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
