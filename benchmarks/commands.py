"""`assign`, `publish` and `report` beside an earlier release, and `export` beside psql.

python -m benchmarks.commands DATA EARLIER_MILIEU [ANSWERS]

EARLIER_MILIEU is the `milieu` program of the release to compare with, in an environment of its own.
"""

import csv
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.rig import Rig, rig, wait_until
from benchmarks.timing import print_table, read_rows
from worker.local.programs import server_programs

COMMENTS, WORDS = 37_000, 12
MILIEU = Path(sys.executable).with_name("milieu")
STORED = "contest, answer_id, member, text, revision, change, submitted_at, position"


def run(command: Sequence[object], environment: dict[str, str]) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), env=environment, check=True, capture_output=True, text=True)
    return time.perf_counter() - start, done.stderr


def write_comments(data: Path, path: Path) -> None:
    """Overlapping stretches of the citizens' posts, so that they differ from each other."""
    words = " ".join(row["text"] for row in read_rows(data / "load/citizen-posts.csv")).split()
    starts = (number * (len(words) - WORDS) // COMMENTS for number in range(COMMENTS))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *((at, " ".join(words[at : at + WORDS])) for at in starts)])


def prepare(service: Rig, earlier: Path, size: int) -> dict[str, str]:
    """Store the answers, and have the earlier release score a copy of them. Returns that release's environment."""
    apply = ["segmentations", "apply", service.data / "load/five-milieus.toml", "--wait"]
    with service.workers():
        service.milieu(*apply)
        service.fill(size)
        wait_until(lambda: not service.backlog())
    service.sql("CREATE DATABASE earlier")
    url, copied = service.environment["MILIEU_DATABASE_URL"], service.service.settings.home / "answers.copy"
    other = url.rpartition("/")[0] + "/earlier"
    environment = service.environment | {"MILIEU_DATABASE_URL": other}
    run([earlier, "migrate"], environment)
    psql = server_programs() / "psql"
    for database, copy in (
        (url, rf"\copy (SELECT {STORED}, received_at FROM store.answers) to {copied}"),
        (other, rf"\copy store.answers ({STORED}, message_at) from {copied}"),
    ):
        run([psql, database, "-c", copy], environment)
    names = "INSERT INTO store.contests (name, asked_at) SELECT DISTINCT contest, now() FROM store.answers"
    run([psql, other, "-c", names, "-c", "SELECT setval('store.changes', max(change)) FROM store.answers"], environment)
    with service.process(str(earlier), "worker", environment=environment):
        run([earlier, *apply], environment)
    for database in (url, other):
        run([psql, database, "-c", "VACUUM ANALYZE", "-c", "CHECKPOINT"], environment)
    return environment


def measure(service: Rig, earlier: Path, its_environment: dict[str, str], size: int) -> Iterator[list[str]]:
    home, environment = service.service.settings.home, service.environment

    def compare(name: str, ours: list[object], peer: str, theirs: list[object], repeats: int, says: str) -> list[str]:
        """The two take turns, and each one's best time counts."""
        runs = [(run(ours, environment), run(theirs, its_environment)) for _ in range(repeats)]
        assert all(says in printed for pair in runs for _, printed in pair), runs
        own, other = (min(seconds for seconds, _ in side) for side in zip(*runs, strict=True))
        return [name, f"{own:.1f} s", peer, f"{other:.1f} s", f"{own / other:.2f}"]

    write_comments(service.data, home / "comments.csv")
    assign = ["assign", home / "comments.csv", "-s", service.data / "load/five-milieus.toml", "-o", home / "result.csv"]
    name = f"`assign` of {COMMENTS:,} comments"
    yield compare(name, [MILIEU, *assign], "earlier release", [earlier, *assign], 3, f"{COMMENTS:,} answers")

    copy = rf"\copy (SELECT * FROM current_assignments) to {home / 'psql.csv'} csv header"
    psql = [server_programs() / "psql", environment["MILIEU_DATABASE_URL"], "-c", copy]
    yield compare(
        f"`export` of {size:,} answers", [MILIEU, "export", "-o", home / "all.csv"], r"psql's `\copy`", psql, 3, ""
    )

    report = ["report", "-o", home / "report.html"]
    yield compare("`report` on them", [MILIEU, *report], "earlier release", [earlier, *report], 3, "report.html")
    assert f"{size:,}" in (home / "report.html").read_text("utf-8")

    publish = ["publish", home / "all.csv"]
    name = "`publish` of that file, all known"
    yield compare(name, [MILIEU, *publish], "earlier release", [earlier, *publish], 1, f"{size:,} known already")


def main(data: Path, earlier: Path, size: int) -> None:
    with rig(data) as service:
        rows = measure(service, earlier, prepare(service, earlier, size), size)
        print_table("From a cold start, by the clock", ["Command", "Time", "Beside", "Its time", "Ratio"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) > 3 else 1_000_000)
