"""From the queue to Postgres: throughput beside a task for each answer, latency, memory and idle cost.

python -m benchmarks.service DATA [throughput | latency]
"""

import itertools
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks import task_each
from benchmarks.alignment_cases import Case
from benchmarks.rig import Rig, cpu_time, percentiles, rig, wait_until
from benchmarks.timing import print_table

ANSWERS = 200_000
PEER_ANSWERS = 8_000
RUNS = (  # Preset, concurrency, and contests that are open at a time.
    ("default", 2, 10),
    ("default", 1, 10),
    ("default", 2, 1000),
    ("paper", 2, 10),
)


def peer_rate(service: Rig) -> float:
    service.sql(task_each.TABLE)
    task_each.app.conf.broker_url = service.service.settings.redis_url
    for message in service.messages(PEER_ANSWERS):
        task_each.insert.delay(message)

    def stored() -> int:
        time.sleep(0.2)
        return int(service.sql("SELECT count(*) FROM plain_answers")[0][0])

    celery = [sys.executable, "-W", "ignore", "-m", "celery", "--quiet", "--app", "benchmarks.task_each"]
    with service.process(*celery, "worker", "--concurrency", "2"):
        wait_until(stored)
        first, start = stored(), time.perf_counter()
        wait_until(lambda: stored() == PEER_ANSWERS)
        return (PEER_ANSWERS - first) / (time.perf_counter() - start)


def is_caught_up(service: Rig) -> bool:
    time.sleep(0.1)
    return not service.sql("SELECT FROM store.stale_members UNION ALL SELECT FROM store.stale_contests LIMIT 1")


def drain(service: Rig, concurrency: int) -> tuple[float, list[float]]:
    """Answers a second, and the CPU seconds of one in the worker, Postgres and Redis. The queue is filled first.

    The rate is that of storing, while members are pooled as usual. The CPU time runs until the last member is.
    """
    redis, stream = service.service.redis, service.service.answers.name
    service.fill(ANSWERS)
    redis.rename(stream, "filled")
    service.sql("CHECKPOINT")
    with service.workers(concurrency=concurrency) as (worker,):
        parts = [worker.pid, service.servers.postgres.process.pid, service.servers.redis.process.pid]
        before, start = [cpu_time([part]) for part in parts], time.perf_counter()
        redis.rename("filled", stream)
        wait_until(lambda: not service.backlog())
        rate = ANSWERS / (time.perf_counter() - start)
        service.sql("UPDATE store.turns SET due_at = now() + interval '1 h' WHERE chore = 'refitting'")
        service.sql("UPDATE store.turns SET due_at = now() WHERE chore = 'members'")  # Its rest costs no CPU.
        wait_until(lambda: is_caught_up(service))
        return rate, [(cpu_time([part]) - earlier) / ANSWERS for part, earlier in zip(parts, before, strict=True)]


def start_afresh(service: Rig, preset: str) -> None:
    """Leave 20,000 answers, and a scoring that is fitted on them."""
    file = service.service.settings.home / "segmentation.toml"
    file.write_text(f'preset = "{preset}"\n' + (service.data / "load/five-milieus.toml").read_text("utf-8"), "utf-8")
    service.sql("TRUNCATE store.answers, store.assignments, store.members, store.member_changes")
    service.sql("DELETE FROM store.turns")
    with service.workers():
        service.fill(20_000)
        wait_until(lambda: not service.backlog())
        service.milieu("segmentations", "apply", file, "--no-wait")
        service.milieu("rescore", "--wait")


def throughput(service: Rig) -> Iterator[tuple[str, ...]]:
    peer = peer_rate(service)
    yield "A Celery task for each answer that only inserts a row, 2 processes", f"{peer:,.0f}", "1×", "", "", ""
    for preset, concurrency, contests in RUNS:
        service.open_contests = contests
        start_afresh(service, preset)
        rate, costs = drain(service, concurrency)
        assert service.sql("SELECT count(*) FROM current_assignments") == [(20_000 + ANSWERS,)]
        name = f"Preset `{preset}`, `milieu worker --concurrency {concurrency}`, {contests:,} contests"
        yield name, f"{rate:,.0f}", f"{rate / peer:.1f}×", *(f"{cost * 1e6:.0f}" for cost in costs)


def latency(service: Rig) -> Iterator[tuple[str, ...]]:
    for name, rate, seconds in (("A lone answer every 1.3 s", 1 / 1.3, 26), ("1,000 answers/s", 1000, 30)):
        end = time.monotonic() + seconds
        seen = service.latencies(rate, lambda end=end: time.monotonic() < end)
        yield name, f"{len(seen):,}", *percentiles(seen)

    # The paper's matching of all pairs makes a job that outlasts its lease.
    source, target = Case.load(service.data, "gospels-ordered").texts
    options = {"lines": "1", "mode": "unordered", "preset": "paper"}
    service.service.translations.publish([{"job_id": "book", "source": source, "target": target} | options])
    start, done = time.monotonic(), "SELECT FROM job_status WHERE job_id = 'book' AND finished_at IS NOT NULL"
    seen = service.latencies(1000, lambda: not service.sql(done))
    assert service.sql("SELECT count(*) FROM aligned_sentences") == [(source.count("\n") + 1,)]
    yield f"The same during an alignment of {time.monotonic() - start:.0f} s", f"{len(seen):,}", *percentiles(seen)


def footprint(service: Rig, worker: psutil.Process) -> Iterator[tuple[str, str]]:
    pool = [process for child in worker.children() for process in child.children() if "intake" in process.cmdline()]
    private = (sum(part.private_dirty for part in process.memory_maps()) for process in pool)
    yield "Private memory of a pool process, after these answers", f"{max(private) / 1e6:.0f} MB"
    wait_until(lambda: is_caught_up(service) and not service.sql("SELECT FROM job_status WHERE finished_at IS NULL"))
    service.sql("VACUUM ANALYZE")
    everything = [worker.pid, service.servers.postgres.process.pid, service.servers.redis.process.pid]
    before = cpu_time(everything)
    time.sleep(10)
    yield "Idle worker, Postgres and Redis together", f"{(cpu_time(everything) - before) / 10:.1%} of a core"
    for command in (["--help"], ["status"], ["sql", "SELECT 1"]):
        seconds = min(itertools.starmap(service.milieu, [command] * 3))
        yield f"`milieu {command[0]}` from a cold start", f"{seconds:.2f} s"


def main(data: Path, parts: list[str]) -> None:
    with rig(data) as service:
        if "throughput" in parts:
            print_table(
                f"Draining a queue of {ANSWERS:,} answers of 20 words, with the CPU µs of an answer in each part.",
                ("", "answers/s", "against the peer", "worker", "Postgres", "Redis"),
                throughput(service),
            )
        if "latency" in parts:
            service.open_contests = 10
            start_afresh(service, "default")
            with service.workers() as (worker,):
                columns = ("", "followed", "median", "p99", "most")
                print_table("From XADD to a row in the view.", columns, latency(service))
                print_table("Footprint.", ("", ""), footprint(service, worker))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["throughput", "latency"])
