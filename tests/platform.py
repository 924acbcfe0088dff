"""The youth platform's side of the service: publishing, and reading the views."""

import json
import os
import random
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from sqlalchemy import text

from db import locks
from db.assignments import drop_partition
from db.models import Base
from tests.commands import milieu
from tests.textsim.conftest import TOPICS
from worker.processes.worker import child_environment, module_command

MILIEUS = {
    "hedonists": ["Party", "Disco", "feiern"],
    "freestyle": ["Snowboard", "Skaten", "Adrenalin"],
    "conservative": ["Familie", "Heimat", "Tradition"],
}
SWAPPED = MILIEUS | {"hedonists": MILIEUS["freestyle"], "freestyle": MILIEUS["hedonists"]}

# How much the chore for thresholds, members and triggers has left to do.
UNSETTLED = """SELECT (SELECT count(*) FROM store.stale_contests) + (SELECT count(*) FROM store.stale_members)
    + (SELECT count(*) FROM store.campaigns WHERE NOT paused AND derived_at IS NULL
       AND (greatest(ends_at, applied_at) + settling + interval '1 day' > now() OR ends_at IS NULL))"""


def eventually(condition, seconds=60):
    """The first true value of `condition`."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def toml(values):
    tables = {key: value for key, value in values.items() if isinstance(value, dict)}
    lines = [f"{key} = {json.dumps(value)}" for key, value in values.items() if key not in tables]
    return "\n".join(lines + [f"[{key}]\n{toml(table)}" for key, table in tables.items()])


@contextmanager
def running(service, *arguments, log=os.devnull, environment=None, cwd=None):
    """A `milieu` process that runs until the block ends."""
    variables = (child_environment(service.settings) if service else dict(os.environ)) | (environment or {})
    with Path(log).open("a") as output:
        process = psutil.Popen(module_command("worker", *arguments), env=variables, stderr=output, cwd=cwd)
    try:
        yield process
    finally:
        if process.poll() is None:
            process.terminate()
            process.wait(60)


def start(*arguments, **options):
    """`milieu` from a cold start."""
    return subprocess.run(module_command("worker", *map(str, arguments)), capture_output=True, text=True, **options)


class Platform:
    WEBHOOK_SECRET = "whsec_c2VjcmV0LWZvci10aGUtdGVzdHMtb25seQ=="

    def __init__(self, service, vectors, folder, log=None):
        self.service, self.vectors, self.folder, self.log = service, vectors, folder, log

    def named_in(self, monkeypatch):
        monkeypatch.setenv("MILIEU_DATABASE_URL", self.service.settings.database_url)
        monkeypatch.setenv("MILIEU_REDIS_URL", self.service.settings.redis_url)
        return self

    def worker(self, environment=None, concurrency=1, **options):
        self.log = self.folder / "worker.log"
        arguments = ("worker", "--concurrency", str(concurrency))
        return running(self.service, *arguments, log=self.log, environment=environment, **options)

    def empty(self):
        self.drain()
        with self.service.database.transaction() as connection:
            for lock in locks.Lock:
                locks.take(connection, lock)
            locks.begin_epoch(connection)
            for scoring_id in connection.scalars(text("SELECT id FROM store.scorings")).all():
                drop_partition(connection, scoring_id)
            for table in reversed(Base.metadata.sorted_tables):
                if table.name not in ("state", "presence"):
                    connection.execute(table.delete())

    def sql(self, query, **parameters):
        with self.service.database.transaction() as connection:
            result = connection.execute(text(query), parameters)
            return result.all() if result.returns_rows else None

    def column(self, query, **parameters):
        return [row[0] for row in self.sql(query, **parameters)]

    def value(self, query, **parameters):
        return next(iter(self.column(query, **parameters)), None)

    def answers(self):
        """The current assignments by answer id."""
        return {row.answer_id: row for row in self.sql("SELECT * FROM current_assignments")}

    def send(self, *messages):
        return self.service.answers.publish(messages)

    def answer(self, answer_id, text, contest="travel", member=None, **fields):
        member = f"m{answer_id}" if member is None else member
        return {"contest": contest, "answer_id": str(answer_id), "member": member, "text": text} | fields

    def publish(self, *messages):
        """Send, and wait until the messages are stored."""
        self.send(*messages)
        self.drain()

    def drain(self):
        eventually(lambda: not any(stream.backlog()[0] for stream in self.service.streams.values()))

    def settle(self):
        """Wait until thresholds, members and triggers have taken in all changes."""
        self.drain()
        eventually(lambda: not self.value(UNSETTLED))

    def replayed(self):
        """The members' milieus as a reader of `member_changes` has them."""
        rows = self.sql("SELECT segmentation, member, milieu FROM member_changes WHERE id > 0 ORDER BY id")
        latest = {(segmentation, member): milieu for segmentation, member, milieu in rows}
        return sorted((*key, milieu) for key, milieu in latest.items() if milieu is not None)

    def file(self, name, content):
        path = self.folder / name
        path.write_text(content if isinstance(content, str) else toml(content), encoding="utf-8")
        return path

    def segmentation(self, **changes):
        defaults = {"name": "youth", "preset": "paper", "vectors": self.vectors, "milieus": MILIEUS}
        return self.file("segmentation.toml", defaults | changes)

    def apply(self, *options, status=0, **changes):
        options = options if "--no-wait" in options else ("--wait", *options)
        return milieu("segmentations", "apply", self.segmentation(**changes), *options, status=status)

    def campaign_file(self, **changes):
        defaults = {"name": "winter", "segmentation": "youth", "milieus": ["freestyle"], "settle_minutes": 0}
        return self.file("campaign.toml", defaults | changes)

    def campaign(self, **changes):
        milieu("campaigns", "apply", self.campaign_file(**changes))


def varied_texts(count, seed=0):
    """Answers from the made-up vectors' words, whose scores differ."""
    words = " ".join(TOPICS.values()).split()
    generator = random.Random(seed)
    return [" ".join(generator.choices(words, k=generator.randint(1, 8))) for _ in range(count)]
