"""Serving the application with Waitress."""

import errno
import logging
import signal
import socket
from contextlib import suppress
from pathlib import Path

from waitress.server import create_server

from tasks.service import Service
from textsim import InputError
from worker.progress import note
from worker.web.app import MAX_REQUEST_BYTES, create_app
from worker.web.settings import DEFAULT_PORT, Secret, WebSettings

_THREADS = 8


def serve(service: Service, settings: WebSettings) -> None:
    """Run until Ctrl-C or SIGTERM."""
    home = service.settings.home.expanduser()
    secret, listener = Secret(settings, home), _listen(settings)
    port = listener.getsockname()[1]
    app = create_app(service, settings, secret, port)
    server = create_server(app, sockets=[listener], threads=_THREADS, max_request_body_size=MAX_REQUEST_BYTES, ident="")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns whenever a request waits for a thread.
    with suppress(OSError):
        (home / "web-address").write_text(settings.address(port))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    note(f"The web page is up. For 24 hours, this link logs in:\n{secret.login_link(settings.address(port))}")
    server.run()


def login_link(settings: WebSettings, home: Path) -> str:
    """A new link to the page that was started last, unless the settings say where it is."""
    address = settings.address(settings.port or DEFAULT_PORT)
    if not (settings.url or settings.port):
        with suppress(OSError):
            address = (home / "web-address").read_text()
    return Secret(settings, home).login_link(address)


def _listen(settings: WebSettings) -> socket.socket:
    """If no port is set and the usual one is taken, any free one."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    port = settings.port or DEFAULT_PORT
    try:
        return socket.create_server((settings.host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and not (settings.port or settings.url):
            return socket.create_server((settings.host, 0), family=family)
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"cannot listen on {settings.host}, port {port}: {cause}; change --host or --port") from None
