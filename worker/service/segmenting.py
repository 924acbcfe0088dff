"""Applying, comparing and switching versions of a segmentation."""

from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import Connection

from db import audiences, reports, rescorings
from db.answers import count_answers
from db.connection import Database
from db.errors import RefusedError
from db.models import JobKind
from db.reviews import judged_reviews
from db.scorings import StoredScoring, complete_scoring, require_active
from db.versions import choose_segmentation, find_version, renaming
from tasks.service import Service
from worker.progress import counted, note
from worker.service.waiting import has_workers, wait_for_job, warn_if_no_worker

if TYPE_CHECKING:
    from textsim.evaluation import PairedTest


class Comparison(NamedTuple):
    """What would change if another version became active."""

    moves: list[reports.Move]
    test: "PairedTest"  # On the reviews that were drawn at random.
    summary: str
    verdict: str
    campaigns: list[str]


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
    with database.rehearsal() as connection:
        old = require_active(connection, choose_segmentation(connection, segmentation))
        version = find_version(connection, old.version.segmentation, number)
        if version.id == old.version.id:
            raise RefusedError(f"version {version.number} is active; apply a --draft, or name another --version")
        new = complete_scoring(connection, version)
        if new is None:
            raise RefusedError(f"version {version.number} has no scoring; build one with `segmentations apply --draft`")
        renamed = renaming(connection, old.version, version)
        moves = reports.moves(connection, old, new, renamed, examples)
        test = _test_on_reviews(connection, old, new, renamed)
        newcomers = audiences.count_newcomers(connection, old, new)
    moved = counted(sum(move.answers for move in moves), "answer")
    summary = f"From version {old.version.number} to {version.number} of {version.segmentation}, {moved} would move."
    notes = []
    for campaign, members in newcomers:
        triggered = f"{members if campaign.trigger_on_rescoring else 0:,} would be triggered"
        notes.append(f"Campaign {campaign.name}: {counted(members, 'member')} would newly qualify, {triggered}.")
    return Comparison(moves, test, summary, _verdict(test, old.version.number, version.number), notes)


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


def _verdict(test: "PairedTest", old: int, new: int) -> str:
    from textsim.evaluation import proportion

    def accuracy(right: int) -> str:
        return "{:.0%} ({:.0%} to {:.0%})".format(*proportion(right, test.answers))

    if not test.answers:
        return f"Version {new} against {old}: {test.verdict}. No answer that was drawn at random is reviewed yet."
    return (
        f"Version {new} against {old}: {test.verdict}. Of {counted(test.answers, 'review')} drawn at random, it gets "
        f"{accuracy(test.new_right)} right against {accuracy(test.old_right)}; it mends {test.gained:,} and breaks "
        f"{test.lost:,}."
    )
