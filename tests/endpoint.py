"""The platform's webhook endpoint: a real HTTP server."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Endpoint(ThreadingHTTPServer):
    """`replies` holds a status and headers for each path; other paths get 204."""

    request_queue_size = 200

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls, self.tunnels, self.replies = [], [], {}
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.released = threading.Event()  # Ends the calls to /hang.

    def members(self):
        return [json.loads(body)["data"]["member"] for _, _, body in self.calls]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers["content-length"])
        if len(body := self.rfile.read(length)) < length:  # The caller was killed.
            return
        self.server.calls.append((self.path, dict(self.headers), body))
        with suppress(OSError):
            if self.path == "/trickle":
                for byte in b"HTTP/1.1 200 OK" + b" " * 100:
                    self.wfile.write(bytes([byte]))
                    time.sleep(0.3)
                return
            if self.path == "/hang":
                self.server.released.wait()
            if self.path == "/processing":
                self.wfile.write(b"HTTP/1.1 102 Processing\r\n\r\n")
            status, headers = self.server.replies.get(self.path, (204, {}))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

    def do_CONNECT(self):
        """As a proxy, it refuses."""
        self.server.tunnels.append(self.path)
        self.send_error(403)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()
