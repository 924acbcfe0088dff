"""Applying, comparing and switching versions of a segmentation."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import Connection

from db import audiences, listings, locks, reports, rescorings
from db.answers import count_answers, read_questions
from db.connection import Database
from db.errors import RefusedError
from db.models import JobKind, JobState, Version
from db.reviews import judged_reviews
from db.scorings import StoredScoring, active_scorings, complete_scoring, require_active
from db.versions import StoredVersion, choose_segmentation, find_version, read_versions, renaming
from db.views import read_view
from tasks.service import Service
from textsim import Segmentation
from worker.progress import counted, note
from worker.service.waiting import has_workers, wait_for_job, warn_if_no_worker

if TYPE_CHECKING:
    from textsim.evaluation import PairedTest


class ChangedMeanwhileError(RefusedError):
    """Someone else has stored the version `number` since the caller looked."""

    def __init__(self, number: int) -> None:
        super().__init__(f"someone has saved version {number} meanwhile")
        self.number = number


class Catalogue(NamedTuple):
    segmentations: dict[str, StoredVersion | None]  # Each one's active version.
    contests: list[str]
    epoch: int  # It rises with every switch and erasure.


class VersionState(NamedTuple):
    number: int
    state: str  # active, draft, earlier, building, failed or not built.
    scoring_id: int | None
    created_at: datetime
    is_building: bool  # Also while the active version is scored anew.
    done: int
    total: int
    error: str | None


class Comparison(NamedTuple):
    """What would change if another version became active."""

    moves: list[reports.Move]
    test: "PairedTest"  # On the reviews that were drawn at random.
    summary: str
    evidence: str  # For the test's verdict.
    campaigns: list[str]


def read_catalogue(database: Database) -> Catalogue:
    with database.reading() as connection:
        active = {name: scoring.version for name, scoring in active_scorings(connection).items()}
        names = sorted({row.segmentation for row in listings.versions(connection)}, key=lambda n: (n not in active, n))
        contests = sorted(read_questions(connection))
        return Catalogue({name: active.get(name) for name in names}, contests, locks.current_epoch(connection))


def read_version_states(database: Database, segmentation: str) -> list[VersionState]:
    """The latest first."""
    with database.reading() as connection:
        versions = [row for row in listings.versions(connection) if row.segmentation == segmentation]
        switched = reports.switched_versions(connection, segmentation)
        jobs = sorted(read_view(connection, "job_status", segmentation=segmentation), key=lambda job: job.created_at)
    last_jobs, states = {job.version: job for job in jobs}, []
    for row in reversed(versions):
        state = ("earlier" if row.version in switched else "draft") if row.state == "ready" else row.state
        job = last_jobs.get(row.version)
        is_building = job is not None and job.status in (JobState.QUEUED, JobState.RUNNING)
        progress = (job.done, job.total, job.error) if job else (0, 0, None)
        states.append(VersionState(row.version, state, row.scoring_id, row.created_at, is_building, *progress))
    return states


def apply(
    database: Database, segmentation: Segmentation, draft: bool, latest: int | None = None
) -> tuple[rescorings.Build, list[str]]:
    """Store a version and have it built. Also returns notes on its keywords.

    `latest` is the number of the last version that the caller knows of, or 0 for a new segmentation.
    """
    from textsim import Assigner

    assigner = Assigner(segmentation)
    with database.transaction() as connection:
        locks.take(connection, locks.Lock.SEGMENTATIONS)
        stored = len(read_versions(connection, Version.segmentation == segmentation.name))
        if latest == 0 < stored:
            raise RefusedError(f"there is a segmentation {segmentation.name!r} already; choose another name")
        if latest not in (None, stored):
            raise ChangedMeanwhileError(stored)
        definition = segmentation.model_dump(mode="json")
        return rescorings.apply(connection, definition, assigner.vectors_hash, not draft), assigner.notes


def activate(
    database: Database, segmentation: str | None, number: int | None, active: int | None = None
) -> rescorings.Build:
    """`active` is the version that the caller takes to be active, or 0 for none."""
    with database.transaction() as connection:
        build = rescorings.activate(connection, segmentation, number)
        scoring = active_scorings(connection).get(build.version.segmentation)
        if active is not None and scoring and scoring.version.number not in (active, build.version.number):
            raise RefusedError(f"someone has activated version {scoring.version.number} meanwhile; reload and compare")
        return build


def rescore(database: Database, segmentation: str | None) -> list[rescorings.Build]:
    with database.transaction() as connection:
        return rescorings.rescore(connection, segmentation)


def follow(service: Service, build: rescorings.Build, wait: bool | None) -> None:
    """Say what becomes of a request. Unless told otherwise, wait for it if a worker is there to do it."""
    version, job_id = build.version, f"rescoring-{build.job_id}"
    title = f"Version {version.number} of {version.segmentation}"
    if build.job_id is None:
        note(f"{title} is {'active' if build.switches else 'built'} already; nothing to do.")
    elif has_workers(service) if wait is None else wait:
        warn_if_no_worker(service)
        with service.database.transaction() as connection:
            expected = count_answers(connection, version.contest_patterns)
        scored = counted(wait_for_job(service, job_id, JobKind.RESCORING, expected), "answer")
        note(f"{title} is {'active' if build.switches else 'ready as a draft'}; {scored} scored.")
    else:
        note(f"{title} is queued for the workers as {job_id}; the view job_status follows it.")


def compare(database: Database, segmentation: str | None, number: int | None, examples: int) -> Comparison:
    with database.rehearsal() as connection, database.reading() as beside, ThreadPoolExecutor(1) as thread:
        old = require_active(connection, choose_segmentation(connection, segmentation))
        version = find_version(connection, old.version.segmentation, number)
        if version.id == old.version.id:
            raise RefusedError(f"version {version.number} is active; apply a --draft, or name another --version")
        new = complete_scoring(connection, version)
        if new is None:
            raise RefusedError(f"version {version.number} has no scoring; build one with `segmentations apply --draft`")
        renamed = renaming(connection, old.version, version)
        moving = thread.submit(reports.moves, beside, old, new, renamed, examples)
        test = _test_on_reviews(connection, old, new, renamed)
        newcomers = audiences.count_newcomers(connection, old, new)
    moves = moving.result()
    moved = counted(sum(move.answers for move in moves), "answer")
    summary = f"From version {old.version.number} to {version.number} of {version.segmentation}, {moved} would move."
    notes = []
    for campaign, members in newcomers:
        triggered = f"{members if campaign.trigger_on_rescoring else 0:,} would be triggered"
        notes.append(f"Campaign {campaign.name}: {counted(members, 'member')} would newly qualify, {triggered}.")
    return Comparison(moves, test, summary, _in_words(test, old.version.number, version.number), notes)


def _test_on_reviews(
    connection: Connection, old: StoredScoring, new: StoredScoring, renamed: dict[str, str]
) -> "PairedTest":
    from textsim.evaluation import paired_test

    before, after = judged_reviews(connection, old.id), judged_reviews(connection, new.id)
    return paired_test(
        [
            (review.computed == review.reviewed, after[key].computed == renamed.get(review.reviewed, review.reviewed))
            for key, review in before.items()
            if review.at_random and key in after
        ]
    )


def _in_words(test: "PairedTest", old: int, new: int) -> str:
    from textsim.evaluation import proportion

    def accuracy(right: int) -> str:
        return "{:.0%} ({:.0%} to {:.0%})".format(*proportion(right, test.answers))

    if not test.answers:
        return "No answer that was drawn at random is reviewed yet."
    return (
        f"Of {counted(test.answers, 'review')} drawn at random, version {new} gets {accuracy(test.new_right)} right "
        f"and version {old} gets {accuracy(test.old_right)}. Version {new} mends {test.gained:,} "
        f"and breaks {test.lost:,}."
    )
