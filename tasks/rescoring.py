"""Building a scoring beside the active one, and switching to it.

Intake scores new answers for both, and chunks score the older ones. So the switch has nothing left to score.
"""

import logging
from collections.abc import Iterator
from importlib.metadata import version as installed_version
from math import ceil

from sqlalchemy import Connection, func, select

from db import jobs, locks, members, scorings, triggers
from db.answers import ChangeRange, plan_ranges, question_texts, read_questions, read_range
from db.assignments import NewAssignments, store_assignments, update_statistics
from db.connection import Database
from db.jobs import LeasedJob
from db.refits import GROWTH
from db.rescorings import queue_chunks
from db.reviews import read_examples, review_digest, store_held_out
from db.scorings import NewScoring, StoredScoring
from db.thresholds import mark_stale
from db.versions import StoredVersion, read_version, renaming
from tasks.crossvalidation import held_out_scores
from tasks.scorers import Scorers, load_assigner, score
from tasks.thresholds import compute_thresholds, refresh_thresholds
from textsim import Assigner
from textsim.assignment import MIN_ANSWERS_TO_FIT

log = logging.getLogger(__name__)

RELEASE = installed_version("milieu-worker")
CHUNK_SIZE = 5000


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
                keys = list(zip(assignments.contest, assignments.answer_id, strict=True))
                mark_stale(connection, set(assignments.contest))
                members.mark_stale(connection, members.members_of(connection, keys))

    def advance(self, job: LeasedJob) -> None:
        """Take the next step: fit, hand out the chunks, or, once those are done, conclude."""
        if job.scoring_id is None:
            self._fit(job)
            return
        with self._database.transaction() as connection:
            scoring = scorings.read_scoring(connection, job.scoring_id)
        if job.end_change:
            self._conclude(job, scoring)
        else:
            self._hand_out(job, scoring)

    def _fit(self, job: LeasedJob) -> None:
        with self._database.transaction() as connection:
            fitted_at = connection.execute(select(func.now())).scalar_one()
            version = read_version(connection, job.version_id)
            active = scorings.active_scorings(connection).get(version.segmentation)
            names = renaming(connection, active.version, version) if active else {}
            examples = [e._replace(milieu=names.get(e.milieu, e.milieu)) for e in read_examples(connection, version)]
            questions = question_texts(read_questions(connection))
        assigner = load_assigner(version, job.vectors_hash)
        ranges, end = self._changed_since(version, 0)
        count = 0

        def answers() -> Iterator[tuple[str, str, str | None]]:
            nonlocal count
            for changed in ranges:
                with self._database.transaction() as connection:
                    rows = read_range(connection, version.contest_patterns, changed)
                present = [(contest, text, member) for contest, _, _, text, member in rows if text is not None]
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
            fitted_below=end,
            first_fit_size=_first_fit_size(count, fitted) if assigner.learns else None,
            fitted_reviews=review_digest(examples),
            fitted_at=fitted_at,
            quantile=assigner.segmentation.quota,
            threshold=assigner.threshold,
        )
        with self._database.transaction() as connection:
            locks.take(connection, locks.Lock.SEGMENTATIONS)
            scoring_id = scorings.create_scoring(connection, version, scoring)
            store_held_out(connection, scoring_id, held_out)
            jobs.end_step(connection, job, scoring_id=scoring_id)

    def _hand_out(self, job: LeasedJob, scoring: StoredScoring) -> None:
        self._load(scoring)  # If no worker can, the job fails here, before anything waits for it.
        ranges, end = self._changed_since(scoring.version, scoring.scored_below, new_epoch=True)
        with self._database.transaction() as connection:
            jobs.end_step(connection, job, end_change=end, size=sum(changed.size for changed in ranges))
            queue_chunks(connection, scoring, ranges, job.id)

    def _conclude(self, job: LeasedJob, scoring: StoredScoring) -> None:
        """In one transaction: the thresholds and, unless this is a draft, the switch."""
        with self._database.transaction() as connection:
            update_statistics(connection)
        with self._database.transaction() as connection:
            locks.take(connection, locks.Lock.SEGMENTATIONS)  # Keeps erasures out, too.
            jobs.check(connection, job)
            compute_thresholds(connection, scoring, list(read_questions(connection)))
            if job.switches:
                self._switch(connection, scoring)
            else:
                scorings.set_aside(connection, scoring, locks.close_gate(connection))
            jobs.finish(connection, job)
        log.info("built a scoring", extra={"scoring_id": scoring.id, "answers": job.size, "active": job.switches})

    def _switch(self, connection: Connection, scoring: StoredScoring) -> None:
        locks.take(connection, locks.Lock.TRIGGERS)
        refresh_thresholds(connection)  # Or members whom they are about to let in would count as moved by the switch.
        old = scorings.active_scorings(connection).get(scoring.version.segmentation)
        triggers.hand_over(connection, old, scoring, scorings.switch_cause(old, scoring) if old else "rescoring")
        scorings.record_shares(connection, scoring)
        end = locks.close_gate(connection, timeout="5s")  # Longer than usual, since a retry repeats all of the above.
        scorings.switch(connection, old, scoring, end)

    def _changed_since(
        self, version: StoredVersion, first: int, new_epoch: bool = False
    ) -> tuple[list[ChangeRange], int]:
        """The answers that changed from number `first` on, and the number at which later changes begin.

        With `new_epoch`, intake scores all those later changes for the scorings that are being built.
        """
        with self._database.transaction() as connection:
            end = locks.close_gate(connection)
            if new_epoch:
                locks.begin_epoch(connection)
        with self._database.transaction() as connection:
            return plan_ranges(connection, version.contest_patterns, first, end, CHUNK_SIZE), end

    def _score(self, scoring: StoredScoring, changed: ChangeRange) -> NewAssignments:
        assigner = self._load(scoring)
        with self._database.transaction() as connection:
            rows = read_range(connection, scoring.version.contest_patterns, changed)
            revisions = {(contest, answer_id): revision for contest, answer_id, revision, *_ in rows}
            questions = question_texts(read_questions(connection, {contest for contest, _ in revisions}))
        return score(assigner, list(revisions), (row[3] for row in rows), questions).assignments(revisions)

    def _load(self, scoring: StoredScoring) -> Assigner:
        self._scorers.keep_only([scoring])
        return self._scorers.get(scoring)


def _first_fit_size(answers: int, fitted: bytes | None) -> int | None:
    """At how many answers to try again, if these were too few, or too few of them were of use."""
    if answers < MIN_ANSWERS_TO_FIT:
        return MIN_ANSWERS_TO_FIT
    return ceil((1 + GROWTH) * answers) if fitted is None else None
