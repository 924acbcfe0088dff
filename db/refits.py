"""The re-scorings that nobody asks for: refits as answers arrive, and the scheduled ones."""

from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import Connection, exists, func, select, text

from db import jobs, locks
from db.models import Contest, Erasure, Job, JobKind, JobState, Scoring
from db.rescorings import open_jobs, queue
from db.reviews import read_examples, review_digest
from db.scorings import StoredScoring, active_scorings, awaits_fit

GROWTH = 0.2
SHORTEST_REST = timedelta(seconds=30)
REST_FACTOR = 5  # A refit waits this many times as long as the last one took, so that refits cost little.
REST_AFTER_FAILURE = timedelta(minutes=10)

# Reads only the answers since the fit, and of a contest at most twice as many.
_HAS_GROWN = text("""
    WITH since AS (
        SELECT contest, count(*) AS answers FROM store.answers
        WHERE change >= :fitted_below AND text IS NOT NULL AND contest LIKE ANY (:patterns) GROUP BY contest)
    SELECT (SELECT sum(answers) FROM since) >= :growth OR EXISTS (
        SELECT FROM since WHERE answers >= :contest_size / 2.0 AND (
            SELECT count(*) FROM (
                SELECT FROM store.answers a WHERE a.contest = since.contest AND a.text IS NOT NULL
                LIMIT 2 * since.answers + 1) AS of_contest
        ) BETWEEN :contest_size AND 2 * since.answers)
""")


def refit_due(connection: Connection, contest_size: int, only_urgent: bool) -> list[int]:
    """Queue the first fits that are due, and refits where the answers have grown. Returns the jobs.

    A contest counts as grown once it has `contest_size` answers, and half of them came after the fit.
    """

    def is_due(scoring: StoredScoring) -> bool:
        failed, rested = _last_rescoring(connection, scoring)
        if awaits_fit(connection, scoring):
            return rested or not failed
        return rested and not only_urgent and _has_grown(connection, scoring, contest_size)

    return _queue_where(connection, is_due)


def rescore_outdated(connection: Connection, release: str) -> list[int]:
    """Queue a re-scoring for each active scoring that is out of date. Doing so twice queues nothing more."""
    return _queue_where(connection, lambda scoring: _is_outdated(connection, scoring, release))


def _queue_where(connection: Connection, is_due: Callable[[StoredScoring], bool]) -> list[int]:
    def replaceable() -> list[StoredScoring]:
        scorings = active_scorings(connection).items()
        return [each for name, each in scorings if not any(job.switches for job in open_jobs(connection, name))]

    due = [scoring for scoring in replaceable() if is_due(scoring)]
    if not due:
        return []
    locks.take(connection, locks.Lock.SEGMENTATIONS)
    return [
        queue(connection, each.version, switches=True, vectors_hash=None if each.obsolete else each.vectors_hash)
        for each in replaceable()
        if each in due
    ]


def _last_rescoring(connection: Connection, scoring: StoredScoring) -> tuple[bool, bool]:
    """Whether the version's last re-scoring failed, and whether it is long enough ago for another."""
    last = connection.execute(
        select(Job.state, Job.started_at, Job.finished_at, func.now().label("now"))
        .where(Job.kind == JobKind.RESCORING, Job.version_id == scoring.version.id)
        .where(Job.state.in_([JobState.DONE, JobState.FAILED]))
        .order_by(Job.id.desc())
        .limit(1)
    ).first()
    if last is None:
        return False, True
    duration, since = last.finished_at - last.started_at, last.now - last.finished_at
    failed = last.state == JobState.FAILED
    return failed, since >= (REST_AFTER_FAILURE if failed else max(SHORTEST_REST, REST_FACTOR * duration))


def _has_grown(connection: Connection, scoring: StoredScoring, contest_size: int) -> bool:
    fit = select(Scoring.learns, Scoring.fitted_answers, Scoring.fitted_below).where(Scoring.id == scoring.id)
    learns, fitted_answers, fitted_below = connection.execute(fit).one()
    if not learns or scoring.first_fit_size:
        return False
    parameters = {"fitted_below": fitted_below, "growth": GROWTH * fitted_answers, "contest_size": contest_size}
    return bool(connection.scalar(_HAS_GROWN, parameters | {"patterns": scoring.version.contest_patterns}))


def _is_outdated(connection: Connection, scoring: StoredScoring, release: str) -> bool:
    patterns = scoring.version.contest_patterns
    made = connection.execute(
        select(
            Scoring.learns,
            Scoring.fitted_reviews,
            exists().where(Job.scoring_id == scoring.id, Job.kind == JobKind.CHUNK, ~jobs.IS_OPEN).label("has_gaps"),
            exists().where(Erasure.erased_at > Scoring.fitted_at).label("erased"),
            exists()
            .where(Contest.question_changed_at > Scoring.fitted_at, Contest.name.like(func.any(patterns)))
            .label("question_changed"),
        ).where(Scoring.id == scoring.id)
    ).one()
    if scoring.release != release or made.has_gaps:
        return True
    return bool(made.learns) and (
        made.erased
        or made.question_changed
        or review_digest(read_examples(connection, scoring.version)) != made.fitted_reviews
    )
