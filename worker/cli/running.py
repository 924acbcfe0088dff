"""Commands that start the service, or look at it."""

from pathlib import Path
from typing import Annotated

import typer

from worker.cli.options import Format, Output
from worker.progress import note

Concurrency = Annotated[
    int | None,
    typer.Option(min=1, help="Processes for answers, and as many for jobs. By default one a core, at most 4."),
]


def demo(report: Annotated[Path, typer.Option(help="Where to write the report.")] = Path("demo-report.html")) -> None:
    """Run example answers through a service of its own, and show the results."""
    from worker.service.demo import run_demo

    run_demo(report)


def up(concurrency: Concurrency = None) -> None:
    """Run everything in the foreground: PostgreSQL, Redis, a worker, the scheduler and the web page."""
    from tasks.settings import read_settings
    from worker.local.service import whole_service
    from worker.processes.children import stop_requests, supervise
    from worker.processes.logs import log_as_json
    from worker.service.connect import server_errors_explained
    from worker.web.settings import read_web_settings

    settings = read_settings()
    read_web_settings()  # A mistake is reported here, not by a child that keeps dying.
    log_as_json("up", settings.log_level)
    stop_requested = stop_requests()
    with server_errors_explained(), whole_service(settings, concurrency, ["scheduler", "web"]) as (_, children):
        place = "the configured servers" if settings.database_url else settings.home
        note(f"The service is up, on {place}. `milieu env` prints its URLs; Ctrl-C stops it.")
        supervise(children, stop_requested)


def env() -> None:
    """Print the URLs of the two servers."""
    from worker.service.connect import settings_with_servers

    settings = settings_with_servers()
    print(f"MILIEU_DATABASE_URL={settings.database_url}\nMILIEU_REDIS_URL={settings.redis_url}")


def migrate() -> None:
    """Create or upgrade the database's tables and views."""
    from db.scorings import active_scorings
    from migrations import upgrade
    from worker.service.connect import connect

    with connect(migrated=False) as service, service.database.transaction() as connection:
        changed = upgrade(connection)
        obsolete = [name for name, scoring in active_scorings(connection).items() if scoring.obsolete]
    note("The database is migrated." if changed else "The database is up to date.")
    if obsolete:
        note(f"The workers will re-score {', '.join(obsolete)}. Until then the old results stay, and campaigns wait.")


def worker(concurrency: Concurrency = None) -> None:
    """Run a worker: it scores answers, re-scores, aligns and fires campaigns."""
    from tasks.queue.client import check_server
    from worker.processes.children import stop_requests, supervise
    from worker.processes.logs import log_as_json
    from worker.processes.worker import running_pools
    from worker.service.connect import connect

    with connect() as service:
        check_server(service.redis)
    service.database.engine.dispose()
    log_as_json("worker", service.settings.log_level)
    stop_requested = stop_requests()
    with running_pools(service, concurrency) as pools:
        supervise(pools, stop_requested)


def scheduler() -> None:
    """Run the scheduler, which has outdated scorings rebuilt every night."""
    from worker.processes.children import stop_requests
    from worker.processes.logs import log_as_json
    from worker.processes.scheduler import run_scheduler
    from worker.service.connect import connect

    stop_requested = stop_requests()
    with connect() as service:
        log_as_json("scheduler", service.settings.log_level)
        run_scheduler(service, stop_requested)


def status(format: Format = None, output: Output = None) -> None:
    """Show the backlog, workers, scorings, jobs and rejects. Exit status 1 means unhealthy."""
    from worker.files.writing import write_table
    from worker.processes.health import Check, count_held_and_foreign, examine
    from worker.service.connect import connect

    with connect() as service:
        findings = [*examine(service), *count_held_and_foreign(service)]
    write_table(Check._fields, findings, format, output)
    if any(finding.state == "unhealthy" for finding in findings):
        raise typer.Exit(1)
