"""Where the local servers of a data folder listen, and whether they do."""

import fcntl
import json
import os
import secrets
import socket
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

HOST = "127.0.0.1"
OWNER_LOCK = "owner.lock"  # Held by the process that runs the servers.
_FILE = "servers.json"


@dataclass(frozen=True, kw_only=True)
class Address:
    postgres_port: int
    postgres_password: str
    redis_port: int
    redis_password: str

    @property
    def database_url(self) -> str:
        return f"postgresql://milieu:{self.postgres_password}@{HOST}:{self.postgres_port}/postgres"

    @property
    def redis_url(self) -> str:
        return f"redis://default:{self.redis_password}@{HOST}:{self.redis_port}/0"


def running_address(home: Path) -> Address | None:
    try:
        with (home / OWNER_LOCK).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return _stored(home)
    except FileNotFoundError:
        pass
    return None


def choose_address(home: Path) -> Address:
    """Keep the passwords, and the ports where they are still free."""
    old = _stored(home)
    with ExitStack() as held:
        address = Address(
            postgres_port=_free_port(old.postgres_port if old else 0, held),
            postgres_password=old.postgres_password if old else secrets.token_hex(16),
            redis_port=_free_port(old.redis_port if old else 0, held),
            redis_password=old.redis_password if old else secrets.token_hex(16),
        )
    write_secret(home / _FILE, json.dumps(asdict(address)))
    return address


def write_secret(path: Path, content: str) -> None:
    partial = path.with_suffix(".partial")
    with open(partial, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def _stored(home: Path) -> Address | None:
    path = home / _FILE
    return Address(**json.loads(path.read_text())) if path.exists() else None


def _free_port(wanted: int, held: ExitStack) -> int:
    try:
        listener = socket.create_server((HOST, wanted))
    except OSError:
        listener = socket.create_server((HOST, 0))
    return int(held.enter_context(listener).getsockname()[1])
