"""The service on throwaway local servers with their durable settings, and a platform that publishes to it."""

import itertools
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from sqlalchemy import text

from benchmarks.timing import load_answers
from db.presence import present
from migrations import upgrade
from tasks.queue.broker import Pool
from tasks.settings import Settings
from worker.local.servers import LocalServers, local_servers
from worker.processes.worker import child_environment, module_command


def wait_until(condition: Callable[[], object], seconds: float = 900) -> None:
    end = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > end:
            raise TimeoutError
        time.sleep(0.02)


def cpu_time(pids: list[int]) -> float:
    """Seconds used by these processes and all their descendants, ended ones too."""
    roots = [psutil.Process(pid) for pid in pids]
    return sum(sum(process.cpu_times()[:4]) for root in roots for process in (root, *root.children(recursive=True)))


class Rig:
    def __init__(self, servers: LocalServers, data: Path) -> None:
        self.servers, self.service, self.data = servers, servers.service, data
        self.environment = child_environment(self.service.settings)
        self._texts, self._numbers = load_answers(data), itertools.count()
        self.open_contests = 10

    def sql(self, query: str, **parameters: object) -> Any:
        with self.service.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            rows = connection.execute(text(query), parameters)
            return rows.all() if rows.returns_rows else None

    def milieu(self, *arguments: object) -> float:
        """Run a command from a cold start, and return its seconds."""
        start = time.perf_counter()
        command = module_command("worker", *map(str, arguments))
        subprocess.run(command, env=self.environment, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return time.perf_counter() - start

    def messages(self, count: int, contest: str | None = None) -> list[dict[str, str]]:
        """New answers of 20 words. Contests close after each 100,000, and there are 250,000 members."""
        return [
            {
                "contest": contest or f"contest-{number // 100_000 * self.open_contests + number % self.open_contests}",
                "answer_id": str(number),
                "member": f"m{number * 7919 % 250_007}",
                "text": self._texts[number % len(self._texts)],
            }
            for number in itertools.islice(self._numbers, count)
        ]

    def fill(self, count: int) -> None:
        for start in range(0, count, 5000):
            self.service.answers.publish(self.messages(min(5000, count - start)))

    def backlog(self) -> int:
        return int(self.service.redis.xlen(self.service.answers.name))

    @contextmanager
    def process(self, *command: str, environment: dict[str, str] | None = None) -> Iterator[psutil.Popen]:
        process = psutil.Popen(command, env=environment or self.environment, stdout=subprocess.DEVNULL)
        try:
            yield process
        finally:
            process.terminate()
            process.wait()

    @contextmanager
    def workers(self, count: int = 1, concurrency: int = 2) -> Iterator[list[psutil.Popen]]:
        command = module_command("worker", "worker", "--concurrency", str(concurrency))
        with ExitStack() as stack:
            workers = [stack.enter_context(self.process(*command)) for _ in range(count)]
            wait_until(lambda: self._running_workers() >= count)
            time.sleep(3)
            yield workers

    def _running_workers(self) -> int:
        with self.service.database.transaction() as connection:
            return min(present(connection)[pool] for pool in Pool)

    def latencies(self, rate: float, going_on: Callable[[], bool]) -> np.ndarray:
        """Publish at `rate`, and return the seconds from XADD until a query of the view shows the answer.

        At most 50 answers a second are followed, so that the polling does not become the load.
        """
        waiting: dict[str, float] = {}
        seen: list[float] = []
        query = "SELECT answer_id FROM current_assignments WHERE contest = 'live' AND answer_id = ANY (:ids)"

        def publish() -> None:
            start, sent = time.perf_counter(), 0
            while going_on():
                time.sleep(max(0.02, 1 / rate))
                if batch := self.messages(int((time.perf_counter() - start) * rate) - sent, "live"):
                    waiting[batch[0]["answer_id"]] = time.perf_counter()
                    sent += len(self.service.answers.publish(batch))

        publisher = threading.Thread(target=publish)
        publisher.start()
        while publisher.is_alive() or waiting:
            time.sleep(0.01)
            if ids := list(waiting):
                visible = self.sql(query, ids=ids)
                seen += [time.perf_counter() - waiting.pop(answer_id) for (answer_id,) in visible]
        return np.array(seen)


@contextmanager
def rig(data: Path) -> Iterator[Rig]:
    with (
        TemporaryDirectory(prefix="milieu-benchmark-") as home,
        local_servers(Settings.model_construct(home=Path(home), log_level="WARNING")) as servers,
    ):
        with servers.service.database.transaction() as connection:
            upgrade(connection)
        yield Rig(servers, data)


def percentiles(seconds: np.ndarray) -> list[str]:
    return [f"{value * 1000:,.0f} ms" for value in np.percentile(seconds, [50, 99, 100])]
