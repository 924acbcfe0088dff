"""Keeping the thresholds in step with the stored scores."""

from sqlalchemy import Connection

from db import members, thresholds
from db.models import Cause
from db.scorings import StoredScoring, active_scorings
from textsim.assignment import MIN_ANSWERS


def compute_thresholds(connection: Connection, scoring: StoredScoring, contests: list[str]) -> None:
    if scoring.quantile is not None:
        thresholds.compute_thresholds(connection, scoring.id, scoring.quantile, MIN_ANSWERS, contests)


def refresh_thresholds(connection: Connection) -> None:
    """Recompute the thresholds of the contests that changed. Marks that commit meanwhile stay for the next time."""
    if contests := thresholds.take_stale(connection):
        for scoring in active_scorings(connection).values():
            if scoring.quantile is not None:
                before = thresholds.read_thresholds(connection, scoring.id)
                compute_thresholds(connection, scoring, contests)
                after = thresholds.read_thresholds(connection, scoring.id)
                passed = thresholds.members_passed(connection, scoring.id, before, after)
                members.mark_stale(connection, passed, Cause.THRESHOLD)
