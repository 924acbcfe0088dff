"""Applying, comparing and switching versions of a segmentation."""

from typing import Any

from sqlalchemy import Row

from db import campaigns, listings, rescorings
from db.answers import count_answers
from db.connection import Database
from db.errors import RefusedError
from db.models import JobKind
from db.scorings import complete_scoring, require_active
from db.versions import choose_segmentation, find_version, renaming
from tasks.service import Service
from worker.progress import counted, note
from worker.service.waiting import has_workers, wait_for_job, warn_if_no_worker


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


def compare(
    database: Database, segmentation: str | None, number: int | None, examples: int
) -> tuple[list[Row[*tuple[Any, ...]]], list[str]]:
    """The moves from the active version to another, and notes on what that would mean for campaigns."""
    with database.rehearsal() as connection:
        old = require_active(connection, choose_segmentation(connection, segmentation))
        version = find_version(connection, old.version.segmentation, number)
        if version.id == old.version.id:
            raise RefusedError(f"version {version.number} is active; apply a --draft, or name another --version")
        new = complete_scoring(connection, version)
        if new is None:
            raise RefusedError(f"version {version.number} has no scoring; build one with `segmentations apply --draft`")
        moves = listings.moves(connection, old, new, renaming(connection, old.version, version), examples)
        newcomers = campaigns.carry_over(connection, old, new)
    moved = counted(sum(move.answers for move in moves), "answer")
    notes = [f"From version {old.version.number} to {version.number} of {version.segmentation}, {moved} would move."]
    for each in newcomers:
        members = len(each.qualifying)
        triggered = f"{members if each.campaign.trigger_on_rescoring else 0:,} would be triggered"
        notes.append(f"Campaign {each.campaign.name}: {counted(members, 'member')} would newly qualify, {triggered}.")
    return moves, notes
