"""The report, from what the service has stored."""

from db import reports
from db.campaigns import count_triggers
from db.reviews import judged_reviews
from db.scorings import require_active
from db.versions import choose_segmentation
from tasks.service import Service
from textsim import Segmentation
from worker.report import Report, ReportRow, Tally, make_report
from worker.report.accuracy import measure_accuracy
from worker.report.tally import SAMPLED_ANSWERS
from worker.service.reviewing import require_contest


def service_report(service: Service, segmentation: str | None, contest: str | None) -> Report:
    tally = Tally()
    with service.database.reading() as connection:
        scoring = require_active(connection, choose_segmentation(connection, segmentation))
        require_contest(connection, contest)
        for group in reports.count_groups(connection, scoring.id, contest, service.settings.timezone.key):
            tally.count(*group)
        share = SAMPLED_ANSWERS / max(tally.answers, 1)
        tally.quote(
            map(ReportRow._make, reports.sample_assignments(connection, scoring.id, contest, share, ReportRow._fields))
        )
        reviews = judged_reviews(connection, scoring.id, contest).values()
        campaigns = count_triggers(connection, scoring.version.segmentation, contest)
    sample = [(review.reviewed, review.computed) for review in reviews if review.at_random]
    accuracy = measure_accuracy(sample, tally, scoring.version.names)
    return make_report(tally, Segmentation.model_validate(scoring.version.definition), campaigns, accuracy)
