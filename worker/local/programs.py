"""Getting programs, such as PostgreSQL and Redis, from conda-forge."""

import asyncio
import os
import stat
from pathlib import Path

from filelock import FileLock

from textsim import InputError
from textsim.files import cache_folder
from worker.progress import note

POSTGRES_MAJOR = 17  # A data folder opens only with the major version that made it.
_PACKAGES = [f"postgresql {POSTGRES_MAJOR}.*", "redis-server 8.*"]
_CACHE_FOR_ROOT = Path("/var/cache/milieu")


def server_programs() -> Path:
    """The folder that holds `postgres`, `initdb` and `redis-server`."""
    return conda_programs(f"servers-{POSTGRES_MAJOR}", _PACKAGES)


def conda_programs(name: str, packages: list[str]) -> Path:
    """The `bin` folder of these packages, which are installed into the cache under `name` on first use."""
    cache = cache_folder().resolve()
    if os.geteuid() == 0 and not _open_to_all(cache):
        cache = _CACHE_FOR_ROOT  # PostgreSQL will not run as root, and no other user can look into /root.
    prefix = cache / name
    complete = prefix / ".complete"
    if not complete.exists():
        mask = os.umask(0o022)
        try:
            prefix.mkdir(parents=True, exist_ok=True)
            with FileLock(prefix / ".lock"):
                if not complete.exists():
                    _install(packages, prefix, cache / "conda")
                    complete.touch()
        finally:
            os.umask(mask)
    return prefix / "bin"


def _open_to_all(folder: Path) -> bool:
    return all(each.stat().st_mode & stat.S_IXOTH for each in (folder, *folder.parents) if each.exists())


def _install(packages: list[str], prefix: Path, downloads: Path) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    async def solve_and_install() -> None:
        gateway = Gateway(cache_dir=downloads)
        records = await solve(["conda-forge"], packages, gateway, virtual_packages=VirtualPackage.detect())
        await install(records, prefix, cache_dir=downloads, show_progress=False)

    names = " and ".join(package.split()[0] for package in packages)
    note(f"Getting {names} from conda-forge, once.")
    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # rattler's errors have no common base.
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"cannot get {names} from conda-forge: {cause}") from None
