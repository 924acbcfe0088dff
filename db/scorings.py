"""Scorings: creating them, switching between them, and dropping those that nothing needs."""

from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, text, update

from db import locks
from db.assignments import create_partition, drop_partition
from db.errors import RefusedError
from db.jobs import IS_OPEN
from db.models import Job, JobKind, Scoring, ScoringState
from db.thresholds import mark_stale
from db.versions import StoredVersion, read_version

KEPT_VERSIONS = 3  # Beside the active one, for diff and rollback.


@dataclass(frozen=True, kw_only=True)
class StoredScoring:
    id: int
    version: StoredVersion
    vectors_hash: str
    scored_below: int
    quantile: float | None


@dataclass(frozen=True, kw_only=True)
class NewScoring:
    vectors_hash: str
    method: str
    release: str
    learns: bool
    fitted: bytes | None
    fitted_answers: int
    fitted_reviews: str
    fitted_at: datetime
    quantile: float | None
    threshold: float | None


def _read(connection: Connection, *conditions: ColumnElement[bool]) -> list[StoredScoring]:
    rows = connection.execute(
        select(Scoring.id, Scoring.version_id, Scoring.vectors_hash, Scoring.scored_below, Scoring.quantile)
        .where(*conditions)
        .order_by(Scoring.id)
    ).all()
    return [
        StoredScoring(
            id=id_,
            version=read_version(connection, version_id),
            vectors_hash=vectors,
            scored_below=below,
            quantile=quantile,
        )
        for id_, version_id, vectors, below, quantile in rows
    ]


def read_scoring(connection: Connection, scoring_id: int) -> StoredScoring:
    return _read(connection, Scoring.id == scoring_id)[0]


def read_fitted(connection: Connection, scoring_id: int) -> bytes | None:
    return connection.execute(select(Scoring.fitted).where(Scoring.id == scoring_id)).scalar_one()


def active_scorings(connection: Connection) -> dict[str, StoredScoring]:
    """The active scoring of each segmentation that has one."""
    return {
        scoring.version.segmentation: scoring for scoring in _read(connection, Scoring.state == ScoringState.ACTIVE)
    }


def require_active(connection: Connection, segmentation: str) -> StoredScoring:
    scoring = active_scorings(connection).get(segmentation)
    if scoring is None:
        raise RefusedError(f"{segmentation} has no active scoring yet; see `milieu segmentations list`")
    return scoring


def complete_scoring(connection: Connection, version: StoredVersion) -> StoredScoring | None:
    """The version's latest scoring that was built to its end."""
    scorings = _read(connection, Scoring.version_id == version.id, Scoring.state != ScoringState.BUILDING)
    return scorings[-1] if scorings else None


def create_scoring(connection: Connection, version: StoredVersion, scoring: NewScoring) -> int:
    new = insert(Scoring).values(
        segmentation=version.segmentation,
        version_id=version.id,
        state=ScoringState.BUILDING,
        scored_below=0,
        **asdict(scoring),
    )
    scoring_id = connection.execute(new.returning(Scoring.id)).scalar_one()
    create_partition(connection, scoring_id)
    return scoring_id


def mark_ready(connection: Connection, scoring_id: int, scored_below: int) -> None:
    ready = {"state": ScoringState.READY, "scored_below": scored_below, "used_at": func.now()}
    connection.execute(update(Scoring).where(Scoring.id == scoring_id).values(ready))


def record_shares(connection: Connection, scoring: StoredScoring) -> None:
    statement = text("""
        INSERT INTO store.shares (version_id, switched_at, contest, milieu, scoring_id, answers)
        SELECT :version_id, now(), contest, milieu, scoring_id, count(*)
        FROM store.scored_answers WHERE scoring_id = :scoring_id GROUP BY contest, milieu, scoring_id
    """)
    connection.execute(statement, {"version_id": scoring.version.id, "scoring_id": scoring.id})


def switch(connection: Connection, old: StoredScoring | None, new: StoredScoring, end_change: int) -> None:
    """Make `new` the active scoring. The gate must be closed, and `new` must have scored every change."""
    if old is not None:
        gaps = delete(Job).where(Job.kind == JobKind.CHUNK, Job.scoring_id == old.id).returning(Job.first_change)
        mark_ready(connection, old.id, min([end_change, *filter(None, connection.scalars(gaps))]))
    connection.execute(update(Scoring).where(Scoring.id == new.id).values(state=ScoringState.ACTIVE))
    locks.begin_epoch(connection)
    mark_stale(connection)


def unneeded_scorings(connection: Connection) -> list[int]:
    """All but the active ones, those being built, and the latest of each of the last few versions."""
    in_work = set(connection.scalars(select(Job.scoring_id).where(IS_OPEN)))
    rows = connection.execute(
        select(Scoring.id, Scoring.segmentation, Scoring.version_id, Scoring.state).order_by(
            Scoring.state != ScoringState.ACTIVE, Scoring.used_at.desc(), Scoring.id.desc()
        )
    )
    kept: dict[str, set[int]] = {}
    unneeded = []
    for scoring_id, segmentation, version_id, state in rows:
        versions = kept.setdefault(segmentation, set())
        if state != ScoringState.BUILDING and version_id not in versions and len(versions) <= KEPT_VERSIONS:
            versions.add(version_id)
        elif scoring_id not in in_work:
            unneeded.append(scoring_id)
    return unneeded


def prune(connection: Connection) -> None:
    """Drop the unneeded scorings. Gives up if a query is reading them, since a waiting DROP blocks all readers."""
    locks.take(connection, locks.Lock.SEGMENTATIONS, timeout="200ms")
    for scoring_id in unneeded_scorings(connection):
        drop_partition(connection, scoring_id)
        connection.execute(delete(Scoring).where(Scoring.id == scoring_id))
