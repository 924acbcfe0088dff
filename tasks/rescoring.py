"""Building a scoring beside the active one, in chunks, and switching to it."""

import logging
from collections.abc import Iterator
from importlib.metadata import version as installed_version

from sqlalchemy import Connection, func, select

from db import campaigns, jobs, locks, scorings
from db.answers import ChangeRange, plan_ranges, question_texts, read_questions, read_range
from db.assignments import NewAssignment, store_assignments, update_statistics
from db.connection import Database
from db.jobs import LeasedJob
from db.rescorings import queue_chunks
from db.reviews import read_examples, review_digest, store_held_out
from db.scorings import NewScoring, StoredScoring
from db.thresholds import mark_stale
from db.versions import StoredVersion, read_version, renaming
from tasks.crossvalidation import held_out_scores
from tasks.scorers import Scorers, load_assigner, score
from tasks.thresholds import compute_thresholds
from textsim import Assigner

log = logging.getLogger(__name__)

RELEASE = installed_version("milieu-worker")
CHUNK_SIZE = 5000
MAX_REMAINDER = 2000  # The most answers that are scored in the step that switches.
CATCH_UP_ROUNDS = 5


class Rescoring:
    def __init__(self, database: Database, scorers: Scorers) -> None:
        self._database = database
        self._scorers = scorers

    def score_chunk(self, job: LeasedJob) -> None:
        with self._database.transaction() as connection:
            epoch = locks.current_epoch(connection)
            scoring = scorings.read_scoring(connection, job.scoring_id or 0)
        assignments = self._score(scoring, ChangeRange(job.first_change, job.end_change, job.size))
        with self._database.transaction() as connection:
            locks.pass_gate(connection, epoch)
            jobs.finish(connection, job)
            store_assignments(connection, scoring.id, assignments)
            if job.parent_id is None:
                mark_stale(connection, {assignment["contest"] for assignment in assignments})

    def advance(self, job: LeasedJob) -> None:
        """Take the next step: fit, hand out the answers that changed since the last step, or conclude."""
        if job.scoring_id is None:
            self._fit(job)
            return
        with self._database.transaction() as connection:
            scoring = scorings.read_scoring(connection, job.scoring_id)
        ranges, end = self._changed_since(scoring.version, max(job.end_change, scoring.scored_below))
        size = sum(changed.size for changed in ranges)
        if size > MAX_REMAINDER:
            with self._database.transaction() as connection:
                jobs.release(connection, job, end_change=end, size=job.size + size, attempts=0, error=None)
                queue_chunks(connection, scoring, ranges, job.id)
        else:
            self._conclude(job, scoring, ranges, end)

    def _fit(self, job: LeasedJob) -> None:
        with self._database.transaction() as connection:
            fitted_at = connection.execute(select(func.now())).scalar_one()
            version = read_version(connection, job.version_id)
            active = scorings.active_scorings(connection).get(version.segmentation)
            names = renaming(connection, active.version, version) if active else {}
            examples = [e._replace(milieu=names.get(e.milieu, e.milieu)) for e in read_examples(connection, version)]
            questions = question_texts(read_questions(connection))
        assigner = load_assigner(version, job.vectors_hash)
        ranges, _ = self._changed_since(version, 0)
        count = 0

        def answers() -> Iterator[tuple[str, str]]:
            nonlocal count
            for changed in ranges:
                with self._database.transaction() as connection:
                    rows = read_range(connection, version.contest_patterns, changed)
                present = [(contest, text) for contest, _, _, text in rows if text is not None]
                count += len(present)
                yield from present

        fitted = assigner.fit(answers(), examples, questions).fitted if assigner.learns else None
        held_out = held_out_scores(self._database, version, assigner, names, questions)
        scoring = NewScoring(
            vectors_hash=assigner.vectors_hash,
            method=assigner.method,
            release=RELEASE,
            learns=assigner.learns,
            fitted=fitted,
            fitted_answers=count,
            fitted_reviews=review_digest(examples),
            fitted_at=fitted_at,
            quantile=assigner.segmentation.quota,
            threshold=assigner.threshold,
        )
        with self._database.transaction() as connection:
            locks.take(connection, locks.Lock.SEGMENTATIONS)
            scoring_id = scorings.create_scoring(connection, version, scoring)
            store_held_out(connection, scoring_id, held_out)
            jobs.release(connection, job, scoring_id=scoring_id, attempts=0)

    def _conclude(self, job: LeasedJob, scoring: StoredScoring, ranges: list[ChangeRange], end: int) -> None:
        """In one transaction: the remaining answers, the thresholds and, unless this is a draft, the switch."""
        self._load(scoring)
        with self._database.transaction() as connection:
            update_statistics(connection)
        with self._database.transaction() as connection:
            locks.take(connection, locks.Lock.SEGMENTATIONS)  # Keeps erasures out, too.
            jobs.check(connection, job)
            size = job.size + self._fill(connection, scoring, ranges)
            compute_thresholds(connection, scoring, list(read_questions(connection)))
            if job.switches:
                size += self._switch(connection, scoring, end)
            else:
                scorings.mark_ready(connection, scoring.id, end)
            jobs.finish(connection, job, size=size)
        log.info("built a scoring", extra={"scoring_id": scoring.id, "answers": size, "active": job.switches})

    def _switch(self, connection: Connection, scoring: StoredScoring, first: int) -> int:
        locks.take(connection, locks.Lock.TRIGGERS)
        old = scorings.active_scorings(connection).get(scoring.version.segmentation)
        for newcomers in campaigns.carry_over(connection, old, scoring) if old else ():
            campaigns.hold_back(connection, newcomers)
        scorings.record_shares(connection, scoring)

        size = 0
        for _ in range(CATCH_UP_ROUNDS):
            ranges, first = self._changed_since(scoring.version, first)
            size += (caught_up := self._fill(connection, scoring, ranges))
            if caught_up <= MAX_REMAINDER:
                break
        end = locks.close_gate(connection)
        size += self._fill(
            connection, scoring, plan_ranges(connection, scoring.version.contest_patterns, first, end, CHUNK_SIZE)
        )
        scorings.switch(connection, old, scoring, end)
        return size

    def _changed_since(self, version: StoredVersion, first: int) -> tuple[list[ChangeRange], int]:
        """The answers that changed from number `first` on, and the number at which later changes begin."""
        with self._database.transaction() as connection:
            end = locks.close_gate(connection)
        with self._database.transaction() as connection:
            return plan_ranges(connection, version.contest_patterns, first, end, CHUNK_SIZE), end

    def _fill(self, connection: Connection, scoring: StoredScoring, ranges: list[ChangeRange]) -> int:
        for changed in ranges:
            store_assignments(connection, scoring.id, self._score(scoring, changed))
        return sum(changed.size for changed in ranges)

    def _score(self, scoring: StoredScoring, changed: ChangeRange) -> list[NewAssignment]:
        assigner = self._load(scoring)
        with self._database.transaction() as connection:
            rows = read_range(connection, scoring.version.contest_patterns, changed)
            revisions = {(contest, answer_id): revision for contest, answer_id, revision, _ in rows}
            questions = question_texts(read_questions(connection, {contest for contest, _ in revisions}))
        return score(assigner, list(revisions), (row[3] for row in rows), questions).assignments(revisions)

    def _load(self, scoring: StoredScoring) -> Assigner:
        self._scorers.keep_only([scoring])
        return self._scorers.get(scoring)
