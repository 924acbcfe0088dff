"""The demo: the whole service on a throwaway data folder, from the queue to SQL."""

import shlex
import signal
import sys
import time
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory

from db import rescorings
from db.errors import RefusedError
from db.views import run_sql
from tasks.service import Service
from tasks.settings import Settings
from textsim import Assigner, Segmentation
from worker.examples import FOLDER
from worker.files.answers import AnswerFile
from worker.files.writing import write_table
from worker.local.service import whole_service
from worker.progress import note
from worker.report import write_report
from worker.service.publishing import Publication, publish
from worker.service.reporting import service_report
from worker.service.segmenting import follow
from worker.service.submitting import submit_translation

TIMEOUT_SECONDS = 300

_ANSWERS = "SELECT text, milieu, round(confidence::numeric, 2) AS confidence, evidence FROM current_assignments a"
_QUERIES = {
    "The surest answer of each milieu": f"""
        SELECT DISTINCT ON (milieu) * FROM ({_ANSWERS} WHERE status = 'assigned') AS a
        ORDER BY milieu, confidence DESC""",
    "The least sure, for a marketer to review": f"{_ANSWERS} WHERE status = 'assigned' ORDER BY a.confidence LIMIT 3",
    "What an answer rejects counts for nothing": rf"""
        {_ANSWERS} WHERE status IN ('assigned', 'below_threshold')
        AND text ~* '\m(keine?|hasse|ausser)\M' ORDER BY length(text) LIMIT 3""",
    "No milieu fits, so they get the fallback": """
        SELECT text, milieu FROM current_assignments WHERE status = 'below_threshold' ORDER BY score LIMIT 3""",
    "Held, so that no campaign acts on them": "SELECT text, milieu FROM current_assignments WHERE status = 'held'",
    "All answers": """
        SELECT milieu, status, count(*) AS answers FROM current_assignments GROUP BY 1, 2 ORDER BY 2, 3 DESC""",
    "Two renderings of a passage, aligned by the same worker": """
        SELECT source_text, target_text, round(score::numeric, 2) AS score FROM aligned_sentences ORDER BY position""",
}


def run_demo(report: Path) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    segmentation = Segmentation.from_file(FOLDER / "youth.toml")
    note("Loading the German word vectors.")
    assigner = Assigner(segmentation)
    with TemporaryDirectory(prefix="milieu-demo-") as home:
        # The defaults, whatever the environment says: the demo must not reach the user's servers.
        settings = Settings.model_construct(home=Path(home), log_level="ERROR")
        note("Starting PostgreSQL, Redis and a Celery worker.")
        with whole_service(settings, concurrency=1, commands=[]) as (service, _):
            _feed(service, assigner)
            for title, query in _QUERIES.items():
                print(f"\n{title}:", flush=True)
                with service.database.reading() as connection:
                    rows = run_sql(connection, query)
                    write_table(list(rows.keys()), rows, "table", None)
            write_report(service_report(service, None, None), report)
    _say_what_is_next(report)


def _feed(service: Service, assigner: Assigner) -> None:
    definition = assigner.segmentation.model_dump(mode="json")
    note(publish(service, AnswerFile(FOLDER / "answers.csv"), Publication()))
    _wait_until_stored(service)
    with service.database.transaction() as connection:
        build = rescorings.apply(connection, definition, assigner.vectors_hash, switches=True)
    follow(service, build, wait=True)
    options = {"job_id": "passage", "lines": "0"}
    submit_translation(service, FOLDER / "passage-a.txt", FOLDER / "passage-b.txt", options, wait=True)


def _wait_until_stored(service: Service) -> None:
    end = time.monotonic() + TIMEOUT_SECONDS
    while service.answers.backlog()[0]:
        if time.monotonic() > end:
            raise RefusedError("the worker did not take the answers in; its log lines above say why")
        time.sleep(0.1)


def _say_what_is_next(report: Path) -> None:
    milieu = "milieu" if which("milieu") == sys.argv[0] else _short(Path(sys.executable).with_name("milieu"))
    youth, answers = _short(FOLDER / "youth.toml"), _short(FOLDER / "answers.csv")
    print(f"""
The examples are model-written. Everything has been stopped again.
The report: {report.resolve()}

Next, without a server:
  {milieu} assign {answers} -s {youth}
Or run the service with `{milieu} up`, which prints a link to the web page, and in a second terminal:
  {milieu} segmentations apply {youth}
  {milieu} publish {answers}
  {milieu} sql "SELECT * FROM contest_shares\"""")


def _short(path: Path) -> str:
    return shlex.quote(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))
