"""Redis servers of a test's own, for faults that the shared one must not have."""

import socket
import subprocess
from contextlib import contextmanager

from tests.platform import eventually, free_port
from worker.local import servers


@contextmanager
def redis_server(folder, *lines, options=(), programs=None):
    """Yields the port. `lines` are its configuration, which a Sentinel needs in a file."""
    port = free_port()
    file = folder / f"redis-{port}.conf"
    file.write_text("\n".join(["bind 127.0.0.1", f"port {port}", 'save ""', *lines]))

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = [(programs or servers.server_programs()) / "redis-server", file, *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(listens)
            yield port
        finally:
            process.kill()
