"""Keeping the thresholds in step with the stored scores."""

from sqlalchemy import Connection

from db import locks, thresholds
from db.scorings import StoredScoring, active_scorings
from textsim.assignment import MIN_ANSWERS


def compute_thresholds(connection: Connection, scoring: StoredScoring, contests: list[str]) -> None:
    if scoring.quantile is not None:
        thresholds.compute_thresholds(connection, scoring.id, scoring.quantile, MIN_ANSWERS, contests)


def refresh_thresholds(connection: Connection) -> None:
    """Recompute the thresholds of the contests that changed. Marks that commit meanwhile stay for the next time."""
    if locks.try_to_take(connection, locks.Lock.THRESHOLDS):
        contests = thresholds.take_stale(connection)
        for scoring in active_scorings(connection).values():
            compute_thresholds(connection, scoring, contests)
        thresholds.mark_refreshed(connection)
