"""Re-scoring, SQL and the commands on 100,000 and on 1,000,000 stored answers.

python -m benchmarks.million DATA [SIZE ...]
"""

import re
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import psutil

from benchmarks.rig import Rig, percentiles, rig, wait_until
from benchmarks.timing import print_table
from tasks.chores import catch_up

SIZES = (100_000, 1_000_000)
QUERIES = {
    "A member's answers": "SELECT * FROM current_assignments WHERE member = 'm7919'",
    "A member's milieu": "SELECT * FROM member_milieus WHERE member = 'm7919'",
    "By contest and answer id": "SELECT * FROM current_assignments WHERE contest = 'contest-1' AND answer_id = '71'",
    "By answer id alone": "SELECT * FROM current_assignments WHERE answer_id = '71'",
    "One contest's shares": "SELECT * FROM contest_shares WHERE contest = 'contest-1'",
    "The shares of a contest newer than the statistics": "SELECT * FROM contest_shares WHERE contest = 'new'",
    "All contests' shares": "SELECT * FROM contest_shares",
}
BEHIND = """SELECT (SELECT count(*) FROM store.stale_members)
    + (SELECT count(*) FROM store.jobs WHERE state IN ('queued', 'running'))"""
CAMPAIGN = """
name = "all"
segmentation = "five-milieus"
milieus = ["postmodern", "performers", "freestyle", "hedonists", "conservative", "special"]
min_confidence = 0
backfill = true
settle_minutes = 0
"""


def job_memory(worker: psutil.Process) -> float:
    pool = [process for child in worker.children() for process in child.children() if "jobs" in process.cmdline()]
    return max(process.memory_info().rss - process.memory_info().shared for process in pool) / 1e6


def measure_members(service: Rig) -> Iterator[tuple[str, str]]:
    def caught_up() -> float:
        start = time.perf_counter()
        wait_until(lambda: service.sql(BEHIND) == [(0,)])
        return time.perf_counter() - start

    yield "Until members, the first fit and its switch have caught up", f"{caught_up():.0f} s"
    service.sql("ANALYZE")
    campaign = service.service.settings.home / "campaign.toml"
    campaign.write_text(CAMPAIGN)
    yield "`campaigns preview`", f"{service.milieu('campaigns', 'preview', campaign):.1f} s"

    def look_for_triggers() -> float:
        with service.service.database.transaction() as connection:
            start = time.perf_counter()
            catch_up(connection)
        return time.perf_counter() - start

    service.sql("UPDATE store.turns SET due_at = now() + interval '1 hour' WHERE chore = 'members'")  # It runs here.
    service.milieu("campaigns", "apply", campaign)
    yield "A backfill campaign's triggers", f"{look_for_triggers():.1f} s"
    for count in (10, 1000):
        service.fill(count)
        wait_until(lambda: not service.backlog())
        yield f"Members and triggers after {count:,} new answers", f"{look_for_triggers() * 1000:.0f} ms"
    service.sql("DELETE FROM store.turns; UPDATE store.campaigns SET paused = true")


def measure(service: Rig, worker: psutil.Process, size: int) -> Iterator[tuple[str, str]]:
    home = service.service.settings.home
    with ThreadPoolExecutor() as threads:
        rescoring, peak = threads.submit(service.milieu, "rescore", "--wait"), 0.0
        while not rescoring.done():
            peak = max(peak, job_memory(worker))
            time.sleep(0.2)
        yield "`rescore --wait`, fitting and switch included", f"{size / rescoring.result():,.0f} answers/s"
        yield "Peak memory of a job process", f"{peak:.0f} MB"

        rescoring = threads.submit(service.milieu, "rescore", "--wait")
        seen = service.latencies(1000, lambda: not rescoring.done())
        yield "The same while 1,000 answers/s arrive", f"{size / rescoring.result():,.0f} answers/s"
        yield "Intake meanwhile: median, p99, most", ", ".join(percentiles(seen))

    service.milieu("forget", "--contest", "live", "--yes")
    draft = home / "draft.toml"
    draft.write_text(
        f"quantile = {0.2 + size / 1e7}\n" + (service.data / "load/five-milieus.toml").read_text("utf-8"), "utf-8"
    )
    service.milieu("segmentations", "apply", draft, "--draft", "--wait")
    service.sql("VACUUM ANALYZE")
    service.service.answers.publish(service.messages(9_000, "new"))
    wait_until(lambda: not service.backlog())
    service.sql("CHECKPOINT")
    for name, query in QUERIES.items():
        plans = ["\n".join(row[0] for row in service.sql(f"EXPLAIN ANALYZE {query}")) for _ in range(3)]
        milliseconds = min(sum(map(float, re.findall(r"(?:Planning|Execution) Time: ([\d.]+)", p))) for p in plans)
        scans = re.search(r"Seq Scan on (answers|assignments)\S* .*actual", plans[0])
        yield name, f"{milliseconds:,.1f} ms" + (", scans a table" if scans else "")

    commands = {
        "segmentations diff": ["segmentations", "diff"],
        "review export": ["review", "export"],
        "export -o all.csv": ["export", "-o", home / "all.csv"],
        "report": ["report", "-o", home / "report.html"],
        "publish all.csv, all known": ["publish", home / "all.csv"],
        "forget --member": ["forget", "--member", "m15838"],
    }
    for name, arguments in commands.items():
        yield f"`{name}`", f"{service.milieu(*arguments):.1f} s"


def main(data: Path, sizes: Sequence[int]) -> None:
    results: dict[str, list[str]] = {}
    for size in sizes:
        with rig(data) as service, service.workers() as (worker,):
            service.milieu("segmentations", "apply", data / "load/five-milieus.toml", "--wait")
            start = time.perf_counter()
            service.fill(size)
            wait_until(lambda: not service.backlog())
            intake = (
                "Intake, with the publisher on the same cores",
                f"{size / (time.perf_counter() - start):,.0f} answers/s",
            )
            for name, figure in chain([intake], measure_members(service), measure(service, worker, size)):
                print(f"{size:,}: {name}: {figure}", file=sys.stderr)
                results.setdefault(name, []).append(figure)
    columns = ("", *(f"{size:,} answers" for size in sizes))
    print_table(
        "Contests of 10,000 answers, preset `default`.", columns, ((name, *row) for name, row in results.items())
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(size) for size in sys.argv[2:]] or SIZES)
