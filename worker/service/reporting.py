"""The report, from what the service has stored."""

from concurrent.futures import ThreadPoolExecutor

from db import reports
from db.campaigns import count_triggers
from db.reviews import judged_reviews
from db.scorings import require_active
from db.versions import choose_segmentation
from tasks.service import Service
from textsim import Segmentation
from worker.report import Report, ReportRow, Tally, make_report
from worker.report.accuracy import measure_accuracy
from worker.report.page import study_words
from worker.report.tally import SAMPLED_ANSWERS
from worker.service.reviewing import require_contest


def service_report(service: Service, segmentation: str | None, contest: str | None) -> Report:
    """One connection counts all answers while another fetches the sample."""
    tally = Tally()
    with service.database.reading() as connection, ThreadPoolExecutor(1) as thread:
        scoring = require_active(connection, choose_segmentation(connection, segmentation))
        require_contest(connection, contest)
        groups = thread.submit(_count, service, scoring.id, contest)
        rows = reports.sample_assignments(connection, scoring.id, contest, SAMPLED_ANSWERS, ReportRow._fields)
        tally.quote(map(ReportRow._make, rows))
        reviews = judged_reviews(connection, scoring.id, contest).values()
        campaigns = count_triggers(connection, scoring.version.segmentation, contest)
        definition = Segmentation.model_validate(scoring.version.definition)
        accuracy = measure_accuracy([review[:2] for review in reviews if review.at_random], definition.fallback)
        words = study_words(tally, definition)
    for group in groups.result():
        tally.count(*group)
    return make_report(tally, definition, campaigns, accuracy, words)


def _count(service: Service, scoring_id: int, contest: str | None) -> list[reports.Group]:
    with service.database.reading() as connection:
        return list(reports.count_groups(connection, scoring_id, contest, service.settings.timezone.key))
