"""Running PostgreSQL and Redis on a data folder, on loopback, with durable settings."""

import fcntl
import os
import pwd
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import IO, Any

from redis import RedisError
from sqlalchemy.exc import OperationalError

from tasks.service import Service
from tasks.settings import Settings
from textsim import InputError
from worker.local.address import HOST, OWNER_LOCK, Address, choose_address, write_secret
from worker.local.programs import server_programs
from worker.processes.children import Child, stop

START_TIMEOUT = timedelta(minutes=5)  # Recovery after a crash can take a while.
LOCALE_OPTIONS = ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
POSTGRES_SETTINGS = {
    "max_connections": "200",
    "shared_buffers": "512MB",
    "work_mem": "32MB",
    "max_wal_size": "4GB",
    "random_page_cost": "1.1",
    # A failed statement, and an error's detail, would put answers into the log.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
}


@dataclass(frozen=True)
class LocalServers:
    service: Service
    postgres: Child
    redis: Child


@contextmanager
def local_servers(settings: Settings) -> Iterator[LocalServers]:
    """Run the servers of `settings.home`, whatever servers the settings name."""
    home = settings.home.expanduser().resolve()
    programs = server_programs()
    with ExitStack() as stack:
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            owner = stack.enter_context((home / OWNER_LOCK).open("w"))
        except OSError as error:
            raise InputError(f"cannot use {home}: {error.strerror}; set MILIEU_HOME to another folder") from None
        _lock(owner, timedelta(seconds=1), f"the service is already running on {home}")
        # The servers inherit this lock, so it is free only when the last process of an earlier run is gone.
        in_use = stack.enter_context((home / "servers.lock").open("w"))
        _lock(in_use, timedelta(minutes=1), f"servers of an earlier run still use {home}; end them and try again")

        address = choose_address(home)
        write_secret(home / "servers.log", "")
        log = stack.enter_context((home / "servers.log").open("a"))
        options: dict[str, Any] = {"stdout": log, "stderr": log, "pass_fds": [in_use.fileno()]}
        postgres = _postgres(programs, home / "postgres", address, options, stack)
        redis = _redis(programs, home / "redis", address, options)
        for server in (postgres, redis):
            server.start()
            stack.callback(stop, [server])

        urls = {"database_url": address.database_url, "redis_url": address.redis_url}
        servers = LocalServers(Service(settings.model_copy(update=urls)), postgres, redis)
        stack.callback(servers.service.database.engine.dispose)
        _wait_until_ready(servers, home / "servers.log")
        yield servers


def _lock(file: IO[str], timeout: timedelta, complaint: str) -> None:
    end = time.monotonic() + timeout.total_seconds()
    while time.monotonic() < end:
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(0.1)
    raise InputError(complaint)


def _postgres(programs: Path, folder: Path, address: Address, options: dict[str, Any], stack: ExitStack) -> Child:
    folder.mkdir(mode=0o700, exist_ok=True)
    seen_as = folder
    options = options | {"cwd": "/", "env": {"PATH": os.defpath}}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        # That user may be barred from the folders above, so it gets this one as an open descriptor.
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        seen_as = Path(f"/proc/self/fd/{descriptor}")
        options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        options["pass_fds"] = [*options["pass_fds"], descriptor]

    if not (folder / "data").exists():
        # Renamed when it is complete, so that an interrupted start leaves no half-made database.
        shutil.rmtree(folder / "new", ignore_errors=True)
        write_secret(folder / "password", address.postgres_password)
        os.chown(folder / "password", folder.stat().st_uid, -1)
        initdb = [f"{programs}/initdb", f"--pgdata={seen_as}/new", "--username=milieu", f"--pwfile={seen_as}/password"]
        initdb += ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", *LOCALE_OPTIONS]
        if subprocess.run(initdb, check=False, **options).returncode:
            raise InputError(f"PostgreSQL could not create its data folder; see {options['stdout'].name}")
        (folder / "password").unlink()
        (folder / "new").rename(folder / "data")
    (folder / "data" / "postmaster.pid").unlink(missing_ok=True)  # Stale: we hold the lock, so no server runs.

    command = [str(programs / "postgres"), "-D", str(seen_as / "data"), "-p", str(address.postgres_port)]
    command += [f"--listen_addresses={HOST}", "--unix_socket_directories="]
    command += [f"--{name}={value}" for name, value in POSTGRES_SETTINGS.items()]
    fast_shutdown = signal.SIGINT
    return Child(
        name="postgres", command=command, options=options, stop_signal=fast_shutdown, orphan_signal=fast_shutdown
    )


def _redis(programs: Path, folder: Path, address: Address, options: dict[str, Any]) -> Child:
    folder.mkdir(mode=0o700, exist_ok=True)
    lines = [f"bind {HOST}", f"port {address.redis_port}", f"requirepass {address.redis_password}", 'save ""']
    lines += ["appendonly yes", "appendfsync always", "maxmemory-policy noeviction"]
    write_secret(folder / "redis.conf", "\n".join(lines))
    command = [str(programs / "redis-server"), "redis.conf"]
    return Child(name="redis", command=command, options=options | {"cwd": folder}, orphan_signal=signal.SIGTERM)


def _wait_until_ready(servers: LocalServers, log: Path) -> None:
    end = time.monotonic() + START_TIMEOUT.total_seconds()
    while time.monotonic() < end and all(each.process.poll() is None for each in (servers.postgres, servers.redis)):
        with suppress(OperationalError, RedisError), servers.service.database.transaction():
            servers.service.redis.dbsize()
            return
        time.sleep(0.05)
    raise InputError(f"the local servers did not start; see {log}")
