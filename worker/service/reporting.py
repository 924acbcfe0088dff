"""The report, from what the service has stored."""

from pathlib import Path

from db.answers import read_questions
from db.campaigns import count_triggers
from db.errors import RefusedError
from db.scorings import require_active
from db.versions import choose_segmentation
from db.views import read_view
from tasks.service import Service
from textsim import Segmentation
from worker.report import ReportRow, write_report


def write_service_report(service: Service, segmentation: str | None, contest: str | None, output: Path) -> None:
    with service.database.reading() as connection:
        version = require_active(connection, choose_segmentation(connection, segmentation)).version
        if contest is not None and not read_questions(connection, [contest]):
            raise RefusedError(f"there is no contest {contest!r}; `milieu export contest_shares` lists them")
        campaigns = count_triggers(connection, version.segmentation, contest)
        rows = read_view(
            connection, "current_assignments", ReportRow._fields, segmentation=version.segmentation, contest=contest
        )
        write_report(map(ReportRow._make, rows), Segmentation.model_validate(version.definition), output, campaigns)
