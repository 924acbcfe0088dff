"""The web page and the report on many stored answers.

python -m benchmarks.web DATA [ANSWERS]
"""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from html import unescape
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from benchmarks.rig import Rig, percentiles, rig, wait_until
from benchmarks.timing import print_table
from worker.processes.worker import module_command

SCREENS = ("/", "/review", "/review?queue=campaign", "/review?queue=held", "/milieus", "/campaigns")


class Visitor:
    def __init__(self, link: str) -> None:
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
        self._address, _, login = link.partition("/login")
        self._token = ""
        self.ask(f"/login{login}")
        self._token = re.findall(r'csrf-token" content="([^"]+)', self.ask("/milieus/new")[1])[0]

    def ask(self, path: str, form: dict[str, str] | None = None) -> tuple[float, str]:
        """The seconds until the whole page is there, and the page."""
        headers = {"X-CSRFToken": self._token, "X-Requested-With": "fetch"}
        request = Request(self._address + path, form and urlencode(form).encode(), headers)
        start = time.perf_counter()
        page = self._opener.open(request).read().decode()
        return time.perf_counter() - start, page

    def until_complete(self, path: str, form: dict[str, str] | None = None) -> tuple[float, float, str]:
        """The slowest response and the seconds in all, while the page says that it is still counting."""
        start, slowest = time.perf_counter(), 0.0
        while True:
            seconds, page = self.ask(path, form)
            slowest = max(slowest, seconds)
            if not re.search(r'(?<!hidden) role="status"><progress|counting again', page):
                return slowest, time.perf_counter() - start, page


def measure(service: Rig, visitor: Visitor) -> Iterator[tuple[str, str, str]]:
    def row(name: str, path: str, form: dict[str, str] | None = None) -> tuple[tuple[str, str, str], str]:
        slowest, in_all, page = visitor.until_complete(path, form)
        return (name, f"{slowest * 1000:,.0f} ms", f"{in_all:.1f} s"), page

    report = service.service.settings.home / "report.html"
    yield "`milieu report`", "", f"{service.milieu('report', '-o', report):.1f} s"
    form = {"name": "all", "milieus": "freestyle", "backfill": "on"}
    result, page = row("A campaign's audience", "/campaigns/new", form)
    yield result
    visitor.ask("/campaigns/new", form | {"paused": re.findall(r'name="paused" value="(\w+)', page)[0]})
    for path in (*SCREENS, "/campaigns/follow?name=all", "/milieus/compare?version=2"):
        yield row(f"`{path}`", path)[0]

    seconds = []
    for _ in range(5):
        for key in re.findall(r'data-key="([^"]+)', visitor.ask("/review")[1]):
            seconds.append(visitor.ask("/review/decide", {"key": unescape(key), "milieu": "freestyle"})[0])
    yield f"{len(seconds)} reviews: median, p99, most", ", ".join(percentiles(seconds)), ""
    yield row("`/` with these reviews", "/")[0]
    yield "`milieu report` with these reviews", "", f"{service.milieu('report', '-o', report):.1f} s"


def visit(service: Rig) -> None:
    command = module_command("worker", "web")
    with subprocess.Popen(command, env=service.environment, stderr=subprocess.PIPE, text=True) as web:
        try:
            visitor = Visitor(next(line.strip() for line in web.stderr if line.startswith("http")))
            print_table("The web page", ["", "Slowest response", "Complete after"], measure(service, visitor))
        finally:
            web.terminate()


def fill(service: Rig, size: int) -> None:
    """Answers, an active version and a draft."""
    file, draft = service.data / "load/five-milieus.toml", service.service.settings.home / "draft.toml"
    draft.write_text(file.read_text("utf-8").replace('= ["', '= ["Velo", "', 1), "utf-8")
    service.fill(size)
    wait_until(lambda: not service.backlog())
    service.milieu("segmentations", "apply", file, "--wait")
    service.milieu("segmentations", "apply", draft, "--draft", "--wait")
    service.sql("VACUUM ANALYZE")


def main(data: Path, size: int) -> None:
    with rig(data) as service, service.workers():
        fill(service, size)
        visit(service)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000)
